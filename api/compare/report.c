/* A comparison as a table with bars, or as JSON. */
#include <inttypes.h>
#include <math.h>

#include "api/compare/comparison.h"
#include "base/json.h"

#define COLUMNS_WIDTH 75
#define BAR_MIN 4
#define BAR_MAX 24

/* Writes a decimal point whatever the locale, as %f would not. */
static void
put_milliseconds(buffer *out, int width, double seconds)
{
    uint64_t micros = (uint64_t)(seconds * 1e6 + 0.5);
    buffer_printf(out, "%*" PRIu64 ".%03" PRIu64, MAX(width - 4, 1), micros / 1000, micros % 1000);
}

static void
put_verdict(buffer *out, const trivet_comparison *c)
{
    size_t finished = 0, same = 0;
    for (size_t i = 0; i < STRATEGY_COUNT; i++) {
        finished += c->outcomes[i].status == TRIVET_OK;
        same += c->outcomes[i].status == TRIVET_OK && c->outcomes[i].match == ANSWERS_SAME;
    }
    if (finished < 2)
        buffer_puts(out, "Too few strategies finished to compare their answers.");
    else if (!trivet_comparison_agrees(c))
        buffer_puts(out, "The answers DIFFER, which is a fault in Trivet.");
    else if (same == finished)
        buffer_printf(out, "All %zu answers agree.", finished);
    else if (c->allowed.row_count)
        buffer_printf(out, "The answers differ, as %s allows them to.", c->allowed.cause);
    else
        buffer_printf(out, "All %zu answers agree, apart from what %s leaves open.", finished,
                      c->allowed.cause);
}

/* JSON */

static void
put_outcome_json(json_output *j, const strategy_outcome *o)
{
    json_begin_object(j, NULL);
    json_put_text(j, "name", span_of(o->name));
    json_put_text(j, "status",
                  o->status == TRIVET_OK        ? SPAN("ok")
                  : o->status == TRIVET_TIMEOUT ? SPAN("timeout")
                                                : SPAN("no-memory"));
    json_put_number(j, "ms", o->seconds * 1e3, 3);
    json_put_count(j, "rows", o->answer.row_count);
    json_put_count(j, "probes", o->work.probes);
    json_put_count(j, "blocks", o->work.blocks);
    json_put_count(j, "edges", o->work.edges);
    json_put_count(j, "comparisons", o->work.comparisons);
    if (o->status == TRIVET_OK)
        json_put_bool(j, "agrees", o->match != ANSWERS_DIFFER);
    else
        json_put_text(j, "message", span_of(o->message));
    json_put_encoded(j, "plan", o->plan.size ? o->plan : SPAN("null"));
    json_end_object(j);
}

static void
put_json(buffer *out, const trivet_comparison *c)
{
    json_output j = {.out = out};
    buffer verdict = {.budget = out->budget};
    put_verdict(&verdict, c);
    json_begin_object(&j, NULL);
    json_put_bool(&j, "agree", trivet_comparison_agrees(c));
    json_put_text(&j, "check", buffer_span(&verdict));
    out->failed |= verdict.failed;
    buffer_free(&verdict);

    json_begin_object(&j, "arrays");
    json_put_bool(&j, "available", c->arrays.available);
    json_put_bool(&j, "built", c->arrays.built);
    json_put_count(&j, "bytes", c->arrays.bytes);
    json_put_number(&j, "ms", c->arrays.seconds * 1e3, 3);
    json_end_object(&j);
    json_put_number(&j, "timeout", c->time_limit, 3);
    json_begin_array(&j, "strategies");
    for (size_t i = 0; i < STRATEGY_COUNT; i++)
        put_outcome_json(&j, &c->outcomes[i]);
    json_end_array(&j);
    json_end_object(&j);
    buffer_put(out, '\n');
}

/* The table */

typedef struct {
    double fastest, slowest;
    unsigned cells;
    bool colour;
} bar_scale;

static bar_scale
scale_bars(const trivet_comparison *c, const trivet_write_options *options)
{
    bar_scale scale = {INFINITY, 0, BAR_MAX, options->colour};
    if (options->width)
        scale.cells = MIN(MAX(options->width, COLUMNS_WIDTH + BAR_MIN) - COLUMNS_WIDTH, BAR_MAX);
    FOR_EACH (o, c->outcomes, STRATEGY_COUNT)
        if (o->status != TRIVET_NO_MEMORY && o->seconds > 0) {
            scale.fastest = MIN(scale.fastest, o->seconds);
            scale.slowest = MAX(scale.slowest, o->seconds);
        }
    return scale;
}

/* Logarithmic, as the times may lie six orders of magnitude apart. */
static void
put_bar(buffer *out, const strategy_outcome *o, const bar_scale *scale)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double share =
        log(MAX(o->seconds / scale->fastest, 1)) / log(MAX(scale->slowest / scale->fastest, 10));
    unsigned length = 8 + (unsigned)(share * 8 * (scale->cells - 1) + 0.5);
    bool finished = o->status == TRIVET_OK;
    if (scale->colour)
        buffer_puts(out, !finished ? "\033[31m" : share == 0 ? "\033[32m" : "\033[34m");
    for (unsigned i = 0; i < length / 8; i++)
        buffer_puts(out, finished ? "█" : "░");
    buffer_puts(out, finished ? eighths[length % 8] : "");
    buffer_puts(out, scale->colour ? "\033[0m" : "");
}

static void
put_count(buffer *out, int width, uint64_t count)
{
    const char *unit = "";
    for (const char *next = "k\0M\0G\0T\0P"; count >= 100000; next += 2) {
        count = count / 1000 + (count % 1000 >= 500);
        unit = next;
    }
    buffer_printf(out, "%*" PRIu64 "%s", width - (int)strlen(unit), count, unit);
}

static void
put_outcome_row(buffer *out, const strategy_outcome *o, const bar_scale *scale)
{
    buffer_printf(out, "%-12s", o->name);
    if (o->status == TRIVET_NO_MEMORY || o->seconds == 0) {
        buffer_printf(out, " %s\n", o->message);
        return;
    }
    if (o->status == TRIVET_OK) {
        put_milliseconds(out, 11, o->seconds);
        put_count(out, 9, o->answer.row_count);
    } else {
        buffer_printf(out, "%11s%9s", "timed out", "");
    }
    put_count(out, 9, o->work.probes);
    put_count(out, 9, o->work.blocks);
    put_count(out, 9, o->work.edges);
    put_count(out, 13, o->work.comparisons);
    buffer_puts(out, "  ");
    put_bar(out, o, scale);
    buffer_puts(out, o->status == TRIVET_OK && o->match == ANSWERS_DIFFER ? " differs\n" : "\n");
}

static void
put_table(buffer *out, const trivet_comparison *c, const trivet_write_options *options)
{
    bar_scale scale = scale_bars(c, options);
    buffer_printf(out, "%-12s%11s%9s%9s%9s%9s%13s  %s\n", "strategy", "ms", "rows", "probes",
                  "blocks", "edges", "comparisons", scale.cells < 10 ? "time" : "time (log)");
    bool timed_out = false;
    for (size_t i = 0; i < STRATEGY_COUNT; i++) {
        put_outcome_row(out, &c->outcomes[i], &scale);
        timed_out |= c->outcomes[i].status == TRIVET_TIMEOUT;
    }
    buffer_put(out, '\n');
    put_verdict(out, c);
    if (timed_out)
        buffer_printf(out, " The time limit was %g s for each.", c->time_limit);
    if (c->arrays.available) {
        buffer_printf(out, "\nNative and auto ran with the adjacency arrays (%.1f MB) ",
                      (double)c->arrays.bytes / (1 << 20));
        if (c->arrays.built)
            buffer_printf(out, "built beforehand, in %.1f ms.", c->arrays.seconds * 1e3);
        else
            buffer_puts(out, "already in memory.");
    }
    buffer_put(out, '\n');
}

const char *
trivet_comparison_report(trivet_comparison *comparison, const trivet_write_options *options)
{
    trivet_write_options given = options ? *options : (trivet_write_options){0};
    buffer_free(&comparison->report);
    if (given.format == TRIVET_FORMAT_JSON)
        put_json(&comparison->report, comparison);
    else
        put_table(&comparison->report, comparison, &given);
    return buffer_string(&comparison->report);
}
