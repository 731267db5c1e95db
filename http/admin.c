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
    else /* This route needs no token, so the cause goes only to the log. */
        reply_borrowed(x, MHD_HTTP_SERVICE_UNAVAILABLE, "text/plain; charset=utf-8",
                       SPAN("the store cannot be read\n"));
    if (x->status != MHD_HTTP_OK)
        reply_record_failure(x, &err);
}

static void
put_index(void *j, const char *name)
{
    json_put_text(j, NULL, span_of(name));
}

static trivet_status
put_info(exchange *x, json_output *j, trivet_error *err)
{
    const server_options *options = &x->server->options;
    trivet_store_stats stats;
    TRY(trivet_store_get_stats(x->server->store, &stats, err));
    trivet_reasoning_stats reasoning;
    TRY(trivet_store_get_reasoning(x->server->store, &reasoning, err));
    json_begin_object(j, NULL);
    json_put_text(j, "version", SPAN(TRIVET_VERSION));
    json_put_bool(j, "writable", options->access.writable);
    json_put_bool(j, "hasToken", options->access.token != NULL);
    json_put_bool(j, "unionDefaultGraph", options->run.union_default_graph);
    json_put_number(j, "timeout", options->run.timeout, 3);

    json_begin_object(j, "store");
    json_put_count(j, "defaultTriples", stats.default_triples);
    json_put_count(j, "namedQuads", stats.named_quads);
    json_put_count(j, "namedGraphs", stats.named_graphs);
    json_put_count(j, "rules", reasoning.rules);
    json_put_count(j, "inferred", reasoning.conclusions);
    json_put_count(j, "predicates", stats.predicates);
    json_put_count(j, "terms", stats.terms);
    json_put_count(j, "commit", stats.commit);
    json_put_count(j, "bytes", stats.file_bytes + stats.wal_bytes);
    json_begin_array(j, "indexes");
    TRY(trivet_store_each_index(x->server->store, put_index, j, err));
    json_end_array(j);
    json_end_object(j);

    TRY(prefixes_put_json(x, "prefixes", err));
    json_end_object(j);
    return TRIVET_OK;
}

typedef struct {
    const char *name, *help;
    uint64_t value;
} metric_value;

static void
write_values(buffer *body, const char *type, const metric_value *values, size_t count)
{
    FOR_EACH (each, values, count)
        metrics_write_value(body, each->name, type, each->help, each->value);
}

static void
write_traffic(trivet_store *store, buffer *body)
{
    trivet_traffic t;
    if (!trivet_store_get_traffic(store, &t))
        return;
    const metric_value counters[] = {
        {"bucket_requests_total", "Requests to the object store.", t.requests},
        {"bucket_retries_total", "Those that failed and were sent again.", t.retries},
        {"bucket_round_trips_total", "Waits for requests that went together.", t.round_trips},
        {"bucket_received_bytes_total", "Bytes in their responses.", t.bytes_received},
        {"bucket_sent_bytes_total", "Bytes in their bodies.", t.bytes_sent},
        {"bucket_memory_hits_total", "Reads of a chunk in memory.", t.memory_hits},
        {"bucket_disk_hits_total", "Chunks read from the cache on disk.", t.disk_hits},
        {"bucket_misses_total", "Chunks fetched.", t.misses},
        {"bucket_conflicts_total", "Races for the head that another writer won.", t.conflicts},
    };
    write_values(body, "counter", counters, COUNT_OF(counters));
}

void
answer_info(exchange *x)
{
    trivet_error err;
    if (put_info(x, reply_begin_json(x), &err) == TRIVET_OK)
        reply_json(x, MHD_HTTP_OK);
    else
        reply_failure(x, &err);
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
    admission_load readers = admission_get_load(&s->readers),
                   writers = admission_get_load(&s->writers),
                   updates = admission_get_load(&s->small_updates);
    const metric_value gauges[] = {
        {"http_connections", "Open connections.", s->monitor.count},
        {"queries_running", "Queries that hold an execution slot.", readers.running},
        {"queries_queued", "Queries that wait for a slot.", readers.waiting},
        {"writes_running", "Updates and uploads that the store has taken on.",
         writers.running + updates.running},
        {"writes_queued", "Updates and uploads that wait for their turn.",
         writers.waiting + updates.waiting},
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
    write_values(&body, "gauge", gauges, COUNT_OF(gauges));
    write_traffic(s->store, &body);
    reply_buffer(x, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &body);
}

/* Returns the start of the text, cut to a length for listing and to valid UTF-8. */
static span
excerpt(span text)
{
    text.size = MIN(text.size, MAX_LISTED_TEXT);
    const char *bad = (const char *)u8_check((const uint8_t *)text.data, text.size);
    return bad ? (span){text.data, (size_t)(bad - text.data)} : text;
}

static void
put_job(void *context, const client *c)
{
    json_output *j = context;
    json_begin_object(j, NULL);
    json_put_count(j, "id", c->job.id);
    json_put_text(j, "kind", span_of(c->job.kind));
    json_put_text(j, "client", span_of(c->address));
    json_put_number(j, "seconds", clock_seconds() - c->job.started, 3);
    json_put_bool(j, "waitingForClient", !c->working);
    json_put_text(j, "text", excerpt(c->job.text));
    json_end_object(j);
}

void
answer_queries(exchange *x)
{
    const char *number = x->subpath + (x->subpath[0] == '/');
    char *end;
    uint64_t id = strtoull(number, &end, 10);
    if (x->method == METHOD_GET && !*number) {
        json_output *j = reply_begin_json(x);
        json_begin_array(j, NULL);
        monitor_each_job(&x->server->monitor, put_job, j);
        json_end_array(j);
        reply_json(x, MHD_HTTP_OK);
    } else if (x->method == METHOD_DELETE && !*end && monitor_cancel_job(&x->server->monitor, id)) {
        reply_empty(x, MHD_HTTP_NO_CONTENT);
    } else {
        reply_refusal(x, MHD_HTTP_NOT_FOUND,
                      "no such query: GET /queries lists them, and DELETE /queries/ID cancels one");
    }
}
