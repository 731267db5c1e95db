/* The SPARQL 1.1 Graph Store HTTP Protocol: /store. Every write is one transaction. */
#include <stdio.h>
#include <sys/random.h>

#include "base/machine.h"
#include "http/parameters.h"
#include "http/reply.h"
#include "http/routes.h"
#include "http/stream.h"

typedef struct {
    trivet_dump_scope scope;
    const char *graph; /* For TRIVET_DUMP_NAMED. A valid IRI, so safe to put into an update. */
    bool is_new;       /* The server chose the name. */
} target;

typedef struct {
    bool existed;
    trivet_changes dropped;
    trivet_load_progress loaded;
} outcome;

static trivet_status
name_graph(span iri, target *t, trivet_error *err)
{
    if (!iri.data)
        return out_of_memory(NULL, err);
    /* Fuseki's short forms of Jena's aliases. */
    if (span_equal(iri, SPAN("default")))
        iri = SPAN("urn:x-arq:DefaultGraph");
    else if (span_equal(iri, SPAN("union")))
        iri = SPAN("urn:x-arq:UnionGraph");
    *t = (target){.scope = TRIVET_DUMP_NAMED, .graph = iri.data};
    return parameters_check_iri("the graph", iri, err);
}

static trivet_status
name_by_path(exchange *x, const char *path, target *t, trivet_error *err)
{
    const char *url = exchange_url(x, path);
    return name_graph(url ? span_of(url) : (span){0}, t, err);
}

static trivet_status
name_new_graph(exchange *x, target *t, trivet_error *err)
{
    unsigned long long random[2];
    char path[64];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_errno(err, "cannot make up a name for the graph");
    snprintf(path, sizeof path, "/store/%016llx%016llx", random[0], random[1]);
    TRY(name_by_path(x, path, t, err));
    t->is_new = true;
    return TRIVET_OK;
}

/* Finds the target of a request that names none. A mistyped ?graph= must not become a write to the
 * whole dataset, so a write with any other parameter is refused. */
static trivet_status
find_bare_target(exchange *x, target *t, trivet_error *err)
{
    if (x->method == METHOD_GET)
        return TRIVET_OK;
    if (x->parameters.count || x->method == METHOD_DELETE ||
        (x->subpath[0] && x->method != METHOD_POST))
        return error_set(err, TRIVET_INVALID,
                         "name what to write to: ?graph=IRI, ?default, ?dataset or /store/PATH");
    if (upload_has_quads(&x->upload))
        return TRIVET_OK;
    if (x->method == METHOD_POST)
        return name_new_graph(x, t, err);
    return error_set(
        err, TRIVET_INVALID,
        "a PUT of triples must name what it replaces: ?graph=IRI, ?default or ?dataset");
}

static trivet_status
find_target(exchange *x, target *t, trivet_error *err)
{
    bool by_path = x->subpath[0] && x->subpath[1];
    size_t graphs = form_count(&x->parameters, "graph");
    size_t defaults = form_count(&x->parameters, "default");
    size_t datasets = form_count(&x->parameters, "dataset");
    *t = (target){.scope = defaults ? TRIVET_DUMP_DEFAULT : TRIVET_DUMP_ALL};
    if (by_path + graphs + defaults + datasets > 1)
        return error_set(err, TRIVET_INVALID, "the request names more than one graph");
    if (by_path)
        return name_by_path(x, x->path, t, err);
    if (graphs)
        return name_graph(form_find(&x->parameters, "graph")->value, t, err);
    return defaults || datasets ? TRIVET_OK : find_bare_target(x, t, err);
}

static void
refuse_missing(exchange *x, const target *t)
{
    reply_refusal(x, MHD_HTTP_NOT_FOUND, "there is no graph <%.300s>", t->graph);
}

static trivet_status
read_graph(exchange *x, const target *t, trivet_error *err)
{
    trivet_format format =
        stream_negotiate(x, t->scope == TRIVET_DUMP_ALL ? PAYLOAD_QUADS : PAYLOAD_TRIPLES);
    if (format == TRIVET_FORMAT_AUTO)
        return TRIVET_OK;
    trivet_run_options run = exchange_run_options(x);
    run.union_default_graph = false; /* GET must return exactly what PUT would replace. */
    trivet_result *result;
    trivet_status status = trivet_dump(x->server->store, t->scope, t->graph, &run, &result, err);
    if (status == TRIVET_OK)
        stream_reply(x, result, format);
    else if (status == TRIVET_NOT_FOUND && t->graph)
        refuse_missing(x, t);
    return x->status ? TRIVET_OK : status;
}

/* Runs DROP or CREATE on the target. */
static trivet_status
run_graph_operation(exchange *x, trivet_txn *txn, const char *verb, const target *t,
                    trivet_changes *changes, trivet_error *err)
{
    buffer text = {0};
    if (t->graph)
        buffer_printf(&text, "%s SILENT GRAPH <%s>", verb, t->graph);
    else
        buffer_printf(&text, "%s %s", verb, t->scope == TRIVET_DUMP_ALL ? "ALL" : "DEFAULT");

    trivet_prepare_options options = {.expect = TRIVET_EXPECT_UPDATE};
    trivet_run_options run = {.txn = txn, .interrupt = &x->client->interrupt};
    trivet_statement *statement = NULL;
    trivet_status status = buffer_status(&text, err);
    if (status == TRIVET_OK)
        status = trivet_prepare(text.data, text.size, &options, &statement, err);
    if (status == TRIVET_OK)
        status = trivet_update(x->server->store, statement, &run, changes, err);
    trivet_statement_free(statement);
    buffer_free(&text);
    return status;
}

static trivet_status
load(exchange *x, trivet_txn *txn, const target *t, outcome *done, trivet_error *err)
{
    const trivet_run_options *run = &x->server->options.run;
    trivet_load_options options = {.graph = t->graph,
                                   .triples_only = t->scope != TRIVET_DUMP_ALL,
                                   .memory = MIN(run->memory, default_load_memory()),
                                   .threads = run->threads,
                                   .txn = txn,
                                   .interrupt = &x->client->interrupt,
                                   .on_skip = reply_keep_warning,
                                   .context = x};
    const char *base = t->graph ? t->graph : exchange_url(x, "/store");
    if (!base)
        return out_of_memory(NULL, err);
    return upload_load(&x->upload, x->server->store, base, &options, &done->loaded, err);
}

static trivet_status
change(exchange *x, trivet_txn *txn, const target *t, outcome *done, trivet_error *err)
{
    if (t->graph)
        TRY(trivet_store_has_graph(x->server->store, txn, t->graph, &done->existed, err));
    if (x->method == METHOD_DELETE && !done->existed)
        return TRIVET_OK;
    if (x->method != METHOD_POST && done->existed)
        TRY(run_graph_operation(x, txn, "DROP", t, &done->dropped, err));
    if (x->method != METHOD_DELETE) {
        if (t->graph) /* The graph must exist afterwards, even if the body is empty. */
            TRY(run_graph_operation(x, txn, "CREATE", t, NULL, err));
        TRY(load(x, txn, t, done, err));
        /* Any JSON is valid JSON-LD, so a wrong body would otherwise empty the graph. */
        if (x->method == METHOD_PUT && !done->loaded.read && x->warning_count)
            return error_set(err, TRIVET_INVALID,
                             "the body gives no triples, so nothing is replaced: %s",
                             x->warnings[0]);
    }
    return trivet_txn_commit(txn, err);
}

static trivet_status
write_graph(exchange *x, const target *t, trivet_error *err)
{
    outcome done = {.existed = true};
    trivet_txn *txn;
    TRY(trivet_txn_begin(x->server->store, &x->client->interrupt, &txn, err));
    trivet_status status = change(x, txn, t, &done, err);
    trivet_txn_free(txn);
    if (status != TRIVET_OK)
        return status;

    if (x->method == METHOD_DELETE && !done.existed) {
        refuse_missing(x, t);
        return TRIVET_OK;
    }
    json_output *j = reply_begin_json(x);
    json_begin_object(j, NULL);
    json_put_count(j, "read", done.loaded.read);
    json_put_count(j, "added", done.loaded.added);
    json_put_count(j, "removed", done.dropped.removed);
    reply_put_warnings(x);
    json_end_object(j);
    reply_json(x, done.existed ? MHD_HTTP_OK : MHD_HTTP_CREATED);
    if (t->is_new)
        reply_add_header(x, "Location", t->graph);
    return TRIVET_OK;
}

void
answer_store(exchange *x)
{
    trivet_error err;
    target t;
    if (find_target(x, &t, &err) != TRIVET_OK) {
        reply_failure(x, &err);
        return;
    }
    bool reads = x->method == METHOD_GET;
    const char *name = t.graph ? t.graph : t.scope == TRIVET_DUMP_ALL ? "dataset" : "default";
    x->request_text = span_of(name);
    if (exchange_begin_work(x, reads ? &x->server->readers : &x->server->writers,
                            reads ? "download" : "write", x->request_text) &&
        (reads ? read_graph : write_graph)(x, &t, &err) != TRIVET_OK)
        reply_failure(x, &err);
}
