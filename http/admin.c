/* The routes that tell about the server: /health, /info, /metrics and /queries. */
#include <stdlib.h>
#include <unistr.h>

#include "http/reply.h"
#include "http/routes.h"

enum { MAX_LISTED_TEXT = 4096 };

void
answer_health(exchange *x)
{
    trivet_store_stats stats;
    trivet_error err;
    if (trivet_store_get_stats(x->server->store, &stats, &err) == TRIVET_OK)
        reply_borrowed(x, MHD_HTTP_OK, "text/plain; charset=utf-8", SPAN("ok\n"));
    else /* Anyone may ask, so the cause is for the log alone. */
        reply_borrowed(x, MHD_HTTP_SERVICE_UNAVAILABLE, "text/plain; charset=utf-8",
                       SPAN("the store cannot be read\n"));
    if (x->status != MHD_HTTP_OK)
        reply_note_failure(x, &err);
}

static void
add_prefix(void *prefixes, trivet_text name, trivet_text iri)
{
    json_object_setn_new(prefixes, name.size ? name.data : "", name.size,
                         json_stringn(iri.data, iri.size));
}

void
answer_info(exchange *x)
{
    const server_options *options = &x->server->options;
    trivet_store_stats stats;
    trivet_error err;
    json_t *prefixes = json_object();
    if (trivet_store_get_stats(x->server->store, &stats, &err) != TRIVET_OK ||
        trivet_store_each_prefix(x->server->store, add_prefix, prefixes, &err) != TRIVET_OK) {
        json_decref(prefixes);
        reply_failure(x, &err);
        return;
    }
    uint64_t bytes = stats.file_bytes + stats.wal_bytes;
    json_t *store = json_pack(
        "{sIsIsIsIsIsIsI}", "defaultTriples", (json_int_t)stats.default_triples, "namedQuads",
        (json_int_t)stats.named_quads, "namedGraphs", (json_int_t)stats.named_graphs, "predicates",
        (json_int_t)stats.predicates, "terms", (json_int_t)stats.terms, "commit",
        (json_int_t)stats.commit, "bytes", (json_int_t)bytes);
    reply_json(x, MHD_HTTP_OK,
               json_pack("{sssbsbsbsfsoso}", "version", TRIVET_VERSION, "writable",
                         options->access.writable, "hasToken", options->access.token != NULL,
                         "unionDefaultGraph", options->run.union_default_graph, "timeout",
                         options->run.timeout, "store", store, "prefixes", prefixes));
}

void
answer_metrics(exchange *x)
{
    server *s = x->server;
    trivet_store_stats stats;
    trivet_error err;
    if (trivet_store_get_stats(s->store, &stats, &err) != TRIVET_OK) {
        reply_failure(x, &err);
        return;
    }
    gate_load readers = gate_get_load(&s->readers), writers = gate_get_load(&s->writers);
    const struct {
        const char *name, *help;
        uint64_t value;
    } gauges[] = {
        {"http_connections", "Open connections.", s->monitor.count},
        {"queries_running", "Queries that hold an execution slot.", readers.running},
        {"queries_queued", "Queries that wait for a slot.", readers.waiting},
        {"writes_running", "Updates and uploads being applied.", writers.running},
        {"writes_queued", "Updates and uploads that wait for their turn.", writers.waiting},
        {"store_quads", "Statements in all graphs.", stats.default_triples + stats.named_quads},
        {"store_named_graphs", "Named graphs.", stats.named_graphs},
        {"store_terms", "Terms in the dictionary.", stats.terms},
        {"store_commit", "The number of the last commit.", stats.commit},
        {"store_file_bytes", "The size of the store's file.", stats.file_bytes},
        {"store_wal_bytes", "The size of its write-ahead log.", stats.wal_bytes},
        {"memory_bytes", "Memory charged to caches, arrays and queries.", stats.memory_used},
        {"adjacency_bytes", "Memory of the adjacency arrays.", stats.adjacency_bytes},
    };
    buffer body = {0};
    metrics_write(&s->metrics, &body);
    metrics_write_value(&body, "http_dropped_connections_total", "counter",
                        "Connections closed for being idle or too slow.", s->monitor.dropped);
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        metrics_write_value(&body, gauges[i].name, "gauge", gauges[i].help, gauges[i].value);
    reply_buffer(x, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &body);
}

/* The start of the text, as far as it is UTF-8. */
static span
excerpt(span text)
{
    text.size = MIN(text.size, MAX_LISTED_TEXT);
    const char *bad = (const char *)u8_check((const uint8_t *)text.data, text.size);
    return bad ? (span){text.data, (size_t)(bad - text.data)} : text;
}

static void
add_job(void *jobs, const client *c)
{
    span text = excerpt(c->job.text);
    json_array_append_new(jobs, json_pack("{sIsssssfsbss%}", "id", (json_int_t)c->job.id, "kind",
                                          c->job.kind, "client", c->address, "seconds",
                                          clock_seconds() - c->job.started, "waitingForClient",
                                          !c->working, "text", text.data, text.size));
}

void
answer_queries(exchange *x)
{
    const char *number = x->subpath + (x->subpath[0] == '/');
    char *end;
    uint64_t id = strtoull(number, &end, 10);
    if (x->method == METHOD_GET && !*number) {
        json_t *jobs = json_array();
        monitor_each_job(&x->server->monitor, add_job, jobs);
        reply_json(x, MHD_HTTP_OK, jobs);
    } else if (x->method == METHOD_DELETE && !*end && monitor_cancel_job(&x->server->monitor, id)) {
        reply_empty(x, MHD_HTTP_NO_CONTENT);
    } else {
        reply_refusal(x, MHD_HTTP_NOT_FOUND,
                      "no such query: GET /queries lists them, and DELETE /queries/ID cancels one");
    }
}
