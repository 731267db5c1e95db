/* /shacl replies with a validation report. As in Fuseki, the body of a POST is the shapes. A GET
 * takes them from the store. */
#include "http/parameters.h"
#include "http/reply.h"
#include "http/routes.h"
#include "http/stream.h"

/* The shapes go into a store of their own, which the server's memory does not count. */
enum { SHAPES_MEMORY = 64 << 20, MAX_SHAPE_TRIPLES = 2000000 };

/* A compressed body may be far larger than it looks, and a load has no time limit of its own. */
typedef struct {
    watch deadline;
    trivet_interrupt *interrupt;
    trivet_error failure; /* Why the load was stopped. */
} load_guard;

static void
guard_load(void *context, const trivet_load_progress *progress)
{
    load_guard *guard = context;
    if (progress->read > MAX_SHAPE_TRIPLES)
        error_describe(&guard->failure, TRIVET_LIMIT, "the shapes have more than %d triples",
                       MAX_SHAPE_TRIPLES);
    if (guard->failure.status || watch_check(&guard->deadline, &guard->failure) != TRIVET_OK)
        trivet_interrupt_raise(guard->interrupt);
}

/* Takes the time that it needs from the run's. */
static trivet_status
load_shapes(exchange *x, trivet_run_options *run, trivet_store **out, trivet_error *err)
{
    const char *base = exchange_url(x, "/shacl");
    if (!base)
        return out_of_memory(NULL, err);
    load_guard guard = {.deadline.limit = run->timeout, .interrupt = run->interrupt};
    trivet_load_options loading = {.memory = SHAPES_MEMORY,
                                   .threads = 1,
                                   .interrupt = run->interrupt,
                                   .on_progress = guard_load,
                                   .context = &guard};
    watch_resume(&guard.deadline);
    TRY(trivet_store_open(NULL, &(trivet_store_options){.memory = SHAPES_MEMORY}, out, err));
    trivet_status status = upload_load(&x->upload, *out, base, &loading, NULL, err);
    if (guard.failure.status) {
        *err = guard.failure;
        return err->status;
    }
    watch_pause(&guard.deadline);
    if (run->timeout > 0)
        run->timeout = MAX(run->timeout - guard.deadline.spent, 0.001);
    return status;
}

static trivet_status
choose_data_graph(exchange *x, trivet_run_options *run, trivet_error *err)
{
    const form_field *graph = form_find(&x->parameters, "graph");
    if (form_count(&x->parameters, "graph") + form_count(&x->parameters, "default") > 1)
        return error_set(err, TRIVET_INVALID, "the request names more than one graph");
    if (!graph || span_equal(graph->value, SPAN("default")))
        return TRIVET_OK;
    span iri =
        span_equal(graph->value, SPAN("union")) ? SPAN("urn:x-arq:UnionGraph") : graph->value;
    run->default_graphs = (trivet_strings){arena_copy(&x->arena, &iri.data, sizeof iri.data), 1};
    return run->default_graphs.items ? parameters_check_iri("the graph", iri, err)
                                     : out_of_memory(NULL, err);
}

static trivet_status
read_targets(exchange *x, trivet_strings *out, trivet_error *err)
{
    const char **names = arena_array(&x->arena, const char *, x->parameters.count);
    if (!names)
        return out_of_memory(NULL, err);
    *out = (trivet_strings){names, 0};
    for (size_t i = 0; i < x->parameters.count; i++) {
        const form_field *field = &x->parameters.fields[i];
        if (!span_equal(field->name, SPAN("target")))
            continue;
        if (strlen(field->value.data) != field->value.size)
            return error_set(err, TRIVET_INVALID, "the parameter target holds a NUL character");
        names[out->count++] = field->value.data;
    }
    return TRIVET_OK;
}

static trivet_status
validate(exchange *x, trivet_validate_options *what, trivet_format format, trivet_error *err)
{
    trivet_run_options run;
    trivet_result *report;
    bool infers;
    TRY(parameters_run_options(x, false, &run, err));
    TRY(choose_data_graph(x, &run, err));
    TRY(read_targets(x, &what->focus_nodes, err));
    TRY(parameters_flag(x, "lenient", &what->lenient, err));
    TRY(parameters_inference(x, &infers, err));
    what->no_inference = !infers;
    TRY(parameters_graphs(x, "shapes-graph", &what->shape_graphs, err));
    if (x->uploading)
        TRY(load_shapes(x, &run, &what->shapes, err));
    trivet_status status = trivet_validate(x->server->store, what, &run, NULL, &report, err);
    if (status == TRIVET_OK)
        stream_reply(x, report, format);
    else if (status == TRIVET_NOT_FOUND)
        reply_refusal(x, MHD_HTTP_NOT_FOUND, "%s", err->message);
    return x->status ? TRIVET_OK : status;
}

void
answer_shacl(exchange *x)
{
    const form_field *graph = form_find(&x->parameters, "graph");
    x->request_text = graph ? graph->value : SPAN("default");
    trivet_format format = stream_negotiate(x, PAYLOAD_TRIPLES);
    if (format == TRIVET_FORMAT_AUTO ||
        !exchange_begin_work(x, &x->server->readers, "validation", x->request_text))
        return;
    trivet_validate_options what = {.max_depth = x->server->options.limits.depth};
    trivet_error err;
    if (validate(x, &what, format, &err) != TRIVET_OK)
        reply_failure(x, &err);
    trivet_store_close(what.shapes);
}
