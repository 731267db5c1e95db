#include "http/metrics.h"

#include <inttypes.h>

/* The last bucket has no bound. */
static const double bounds[METRICS_BUCKETS - 1] = {0.0003, 0.001, 0.003, 0.01, 0.03, 0.1,
                                                   0.3,    1,     3,     10,   30};

void
metrics_record(metrics *m, unsigned status, double seconds, uint64_t bytes, bool complete)
{
    size_t bucket = 0;
    while (bucket < COUNT_OF(bounds) && seconds > bounds[bucket])
        bucket++;
    m->by_duration[bucket]++;
    m->by_status[MIN(status, METRICS_STATUSES - 1)]++;
    m->microseconds += (uint64_t)(seconds * 1e6);
    m->bytes_sent += bytes;
    if (!complete)
        m->incomplete++;
}

static void
write_heading(buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP trivet_%s %s\n# TYPE trivet_%s %s\n", name, help, name, type);
}

void
metrics_write_value(buffer *out, const char *name, const char *type, const char *help,
                    uint64_t value)
{
    write_heading(out, name, type, help);
    buffer_printf(out, "trivet_%s %" PRIu64 "\n", name, value);
}

static void
write_durations(const metrics *m, buffer *out)
{
    const char *name = "http_request_duration_seconds";
    uint64_t total = 0;
    write_heading(out, name, "histogram", "From the request line to the reply's last byte.");
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        total += m->by_duration[i];
        buffer_printf(out, "trivet_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, bounds[i], total);
    }
    total += m->by_duration[COUNT_OF(bounds)];
    buffer_printf(out, "trivet_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, total);
    buffer_printf(out, "trivet_%s_sum %.6f\n", name, (double)m->microseconds / 1e6);
    buffer_printf(out, "trivet_%s_count %" PRIu64 "\n", name, total);
}

void
metrics_write(const metrics *m, buffer *out)
{
    write_heading(out, "http_requests_total", "counter", "Finished requests, by status.");
    for (unsigned status = 0; status < METRICS_STATUSES; status++) {
        uint64_t count = m->by_status[status];
        if (count || status == 200)
            buffer_printf(out, "trivet_http_requests_total{code=\"%u\"} %" PRIu64 "\n", status,
                          count);
    }
    write_durations(m, out);
    metrics_write_value(out, "http_incomplete_total", "counter",
                        "Requests that ended without their whole reply.", m->incomplete);
    metrics_write_value(out, "http_sent_bytes_total", "counter", "Bytes in the bodies of replies.",
                        m->bytes_sent);
}
