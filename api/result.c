/* Running queries, dumps and validations. The time limit counts only the time spent inside these
 * functions. */
#include <stdlib.h>

#include "api/private.h"
#include "api/table/table.h"
#include "shacl/report.h"
#include "sparql/algebra/graph_alias.h"
#include "sparql/remote/contexts.h"
#include "sparql/results/row_decoder.h"
#include "sparql/results/sorted_graph.h"
#include "sparql/results/stream.h"

struct trivet_result {
    request_run run;
    shared_request *shared; /* NULL for a dump. */
    report *report;         /* Of a validation. */
    txn_use use;
    rows *rows;
    enum { UNTOUCHED, FORMATTED, READ, STEPPED } state;

    result_stream stream;
    context_rules context_rules;
    trivet_format format;
    trivet_layout layout;
    sorted_graph *sorted; /* If it is set, it gives the text in place of the stream. */
    report_table *table;  /* So does this. */
    row_decoder decoder;
    term *row;
    uint64_t steps;
    buffer plan;

    trivet_status ending; /* TRIVET_OK until the end or a failure, which later calls repeat. */
    trivet_error failure;
};

void
trivet_result_close(trivet_result *result)
{
    if (!result)
        return;
    buffer_free(&result->plan);
    row_decoder_free(&result->decoder);
    sorted_graph_free(result->sorted);
    result_stream_free(&result->stream);
    report_table_free(result->table);
    rows_close(result->rows);
    report_free(result->report);
    query_terms_close(result->run.settings.terms);
    txn_use_end_reading(&result->use);
    request_run_free(&result->run);
    shared_request_release(result->shared);
    mem_free(result);
}

/* Opening */

static trivet_status
start(trivet_store *s, const trivet_statement *statement, const trivet_run_options *options,
      trivet_result **out, trivet_error *err)
{
    trivet_run_options given = options ? *options : (trivet_run_options){0};
    trivet_result *result = *out = mem_calloc(NULL, 1, sizeof *result);
    if (!result)
        return out_of_memory(NULL, err);
    eval_settings *settings = &result->run.settings;
    result->shared = statement ? shared_request_retain(statement->shared) : NULL;
    TRY(request_run_start(&result->run, s, statement, &given, err));
    result->plan.budget = settings->budget;
    TRY(txn_use_for_reading(s, given.txn, &result->use, err));
    settings->txn = result->use.txn;
    return query_terms_open(settings->txn, settings->budget, &settings->terms, err);
}

static trivet_status
finish_opening(trivet_status status, trivet_result **result)
{
    if (status == TRIVET_OK) {
        watch_pause(&(*result)->run.watch);
    } else {
        trivet_result_close(*result);
        *result = NULL;
    }
    return status;
}

trivet_status
trivet_query(trivet_store *s, const trivet_statement *statement, const trivet_run_options *options,
             trivet_result **out, trivet_error *err)
{
    trivet_status status = start(s, statement, options, out, err);
    if (status == TRIVET_OK)
        status = rows_open_query(statement->shared->request, &(*out)->run.settings,
                                 &(*out)->run.arena, &(*out)->rows, err);
    return finish_opening(status, out);
}

static trivet_status
open_dump(trivet_result *result, trivet_dump_scope scope, const char *name, trivet_error *err)
{
    term_id graph = ID_NONE;
    graph_alias alias = ALIAS_NONE;
    if (scope == TRIVET_DUMP_NAMED) {
        TRY(find_named_graph(result->use.txn, name ? name : "", &graph, err));
        term iri = term_iri(span_of(name));
        alias = graph == ID_NONE ? graph_alias_spelled(&iri) : ALIAS_NONE;
        if (graph == ID_NONE && alias == ALIAS_NONE)
            return error_set(err, TRIVET_NOT_FOUND, "there is no graph <%.300s>", name);
    }
    return rows_open_dump(scope, graph, alias, &result->run.settings, &result->run.arena,
                          &result->rows, err);
}

trivet_status
trivet_dump_with(trivet_store *s, trivet_dump_scope scope, const char *graph,
                 const trivet_run_options *options, bool inferred, trivet_result **out,
                 trivet_error *err)
{
    trivet_status status = start(s, NULL, options, out, err);
    if (status == TRIVET_OK) {
        (*out)->run.settings.dumps_inferred = inferred;
        status = open_dump(*out, scope, graph, err);
    }
    return finish_opening(status, out);
}

trivet_status
trivet_dump(trivet_store *s, trivet_dump_scope scope, const char *graph,
            const trivet_run_options *options, trivet_result **out, trivet_error *err)
{
    return trivet_dump_with(s, scope, graph, options, false, out, err);
}

trivet_status
trivet_validate(trivet_store *s, const trivet_validate_options *options,
                const trivet_run_options *running, trivet_validation *summary, trivet_result **out,
                trivet_error *err)
{
    trivet_result *result;
    trivet_status status = start(s, NULL, running, &result, err);
    if (status == TRIVET_OK)
        status = validation_run(s, &result->run, options ? options : &(trivet_validate_options){0},
                                &result->report, err);
    if (status == TRIVET_OK)
        status = report_open_graph(result->report, &result->rows, err);
    if (summary)
        *summary = status == TRIVET_OK ? result->report->summary : (trivet_validation){0};
    finish_opening(status, &result);
    if (out)
        *out = result;
    else
        trivet_result_close(result);
    return status;
}

/* Pulling */

static trivet_status
remember(trivet_result *result, trivet_status status, const trivet_error *err)
{
    result->ending = status;
    if (status != TRIVET_OK && status != TRIVET_DONE)
        result->failure = *err;
    return status;
}

static trivet_status
check_running(const trivet_result *result, trivet_error *err)
{
    if (result->ending != TRIVET_OK && result->ending != TRIVET_DONE)
        *err = result->failure;
    return result->ending;
}

static trivet_status
start_stepping(trivet_result *result, trivet_error *err)
{
    if (result->state == READ)
        return error_set(err, TRIVET_INVALID, "the result is being read as text");
    if (!(result->row = arena_array(&result->run.arena, term, result->rows->width)))
        return out_of_memory(&result->run.budget, err);
    result->decoder =
        (row_decoder){.settings = &result->run.settings, .width = result->rows->width};
    result->state = STEPPED;
    return TRIVET_OK;
}

static trivet_status
decode_more_rows(trivet_result *result, trivet_error *err)
{
    if (!row_decoder_has_rows(&result->decoder)) {
        const batch *ids;
        TRY(result->rows->next(result->rows, &ids, err));
        row_decoder_start(&result->decoder, ids);
    }
    return row_decoder_read_slice(&result->decoder, err);
}

bool
result_has_ready_row(const trivet_result *result)
{
    return result->decoder.row != result->decoder.end;
}

trivet_status
trivet_result_step(trivet_result *result, const trivet_term **row, trivet_error *err)
{
    *row = NULL;
    if (result->state != STEPPED)
        TRY(start_stepping(result, err));
    TRY(check_running(result, err));
    if (!result_has_ready_row(result)) {
        watch_resume(&result->run.watch);
        trivet_status status = decode_more_rows(result, err);
        watch_pause(&result->run.watch);
        TRY(remember(result, status, err));
    }
    const term *cells;
    size_t stride;
    TRY(row_decoder_next(&result->decoder, &cells, &stride, err));
    for (size_t column = 0; column < result->rows->width; column++)
        result->row[column] = cells[column * stride];
    result->steps++;
    *row = result->row;
    return TRIVET_OK;
}

static trivet_status
fill_table(trivet_result *result, uint64_t most, table_builder *b, trivet_error *err)
{
    row_decoder *d = &result->decoder;
    TRY(table_builder_start(b, result->rows->names, d->width, eval_spill_bytes(d->settings) + 1,
                            err));
    while (b->table->rows < most) {
        trivet_status status = check_running(result, err);
        if (status == TRIVET_OK && !result_has_ready_row(result))
            status = remember(result, decode_more_rows(result, err), err);
        if (status != TRIVET_OK)
            return status == TRIVET_DONE ? TRIVET_OK : status;
        size_t count = MIN(d->end - d->row, most - b->table->rows);
        for (size_t column = 0; column < d->width; column++)
            table_builder_add(b, column,
                              d->slice + column * (d->end - d->first) + (d->row - d->first),
                              d->ids.columns[column] + d->row, count);
        d->row += count;
        result->steps += count;
        TRY(table_builder_end_rows(b, count, err));
    }
    return TRIVET_OK;
}

trivet_status
trivet_result_to_table(trivet_result *result, uint64_t most, trivet_table **out, trivet_error *err)
{
    *out = NULL;
    if (result->state != STEPPED)
        TRY(start_stepping(result, err));
    table_builder b = {0};
    watch_resume(&result->run.watch);
    trivet_status status = fill_table(result, most ? most : UINT64_MAX, &b, err);
    watch_pause(&result->run.watch);
    status = table_builder_finish(&b, status, out, err);
    return status == TRIVET_OK ? status : remember(result, status, err); /* Rows have been lost. */
}

typedef struct {
    span name, iri;
} named_prefix;

typedef struct {
    prefix_map *map;
    arena arena;
    named_prefix *held;
    size_t held_count, held_capacity;
    bool failed;
} prefix_gathering;

static void
gather_prefix(void *context, span name, span iri, bool ambiguous)
{
    prefix_gathering *gathering = context;
    if (!ambiguous && !gathering->failed)
        gathering->failed = !prefix_map_add(gathering->map, name, iri);
}

static void
hold_prefix(void *context, span name, span iri, bool ambiguous)
{
    prefix_gathering *g = context;
    if (!ambiguous &&
        arena_grow(&g->arena, &g->held, &g->held_capacity, g->held_count + 1, sizeof *g->held))
        g->held[g->held_count++] =
            (named_prefix){arena_span(&g->arena, name), arena_span(&g->arena, iri)};
}

/* Of two names for one namespace, the first is used. That must not depend on the order of loads. */
static trivet_status
gather_stored_prefixes_by_name(txn *t, prefix_gathering *g, trivet_error *err)
{
    trivet_status status = catalog_each_prefix(t, hold_prefix, g, err);
    g->failed |= g->arena.failed;
    if (g->held_count && !g->failed)
        qsort(g->held, g->held_count, sizeof *g->held, span_sort_order);
    for (size_t i = 0; i < g->held_count; i++)
        gather_prefix(g, g->held[i].name, g->held[i].iri, false);
    arena_free(&g->arena);
    return status;
}

/* The query's own prefixes are added first, so that they override the store's. */
static trivet_status
gather_prefixes(trivet_result *result, trivet_error *err)
{
    prefix_gathering gathering = {result->stream.prefixes, .arena.budget = &result->run.budget};
    const request *r = result->shared ? result->shared->request : NULL;
    for (size_t i = 0; r && i < r->prefix_count; i++)
        gather_prefix(&gathering, r->prefixes[i].name, r->prefixes[i].iri, false);
    const prefix_map *of_shapes = result->report ? result->report->shapes.prefixes : NULL;
    for (size_t i = 0; of_shapes && i < of_shapes->names.count; i++)
        gather_prefix(&gathering, of_shapes->names.strings[i], of_shapes->namespaces.strings[i],
                      false);
    if (result->layout == TRIVET_LAYOUT_SORTED)
        TRY(gather_stored_prefixes_by_name(result->use.txn, &gathering, err));
    TRY(each_known_prefix(result->use.txn, gather_prefix, &gathering, err));
    each_fixed_prefix(gather_prefix, &gathering);
    return gathering.failed ? out_of_memory(&result->run.budget, err) : TRIVET_OK;
}

static trivet_status
open_jsonld(trivet_result *result, const trivet_jsonld_layout *layout, trivet_error *err)
{
    const eval_settings *settings = &result->run.settings;
    result->context_rules = context_rules_of_run(settings);
    jsonld_settings shared = context_rules_settings(&result->context_rules);
    jsonld_writer_options options = {*layout,           result->stream.prefixes,   shared.fetcher,
                                     shared.on_dropped, shared.on_dropped_context, settings->budget,
                                     settings->watch};
    watch_resume(&result->run.watch);
    trivet_status status = jsonld_writer_open(&options, &result->stream.jsonld, err);
    watch_pause(&result->run.watch);
    return status;
}

static trivet_status
set_format(trivet_result *result, const trivet_write_options *options,
           const trivet_jsonld_layout *layout, trivet_error *err)
{
    if (result->state == READ || result->state == STEPPED)
        return error_set(err, TRIVET_INVALID, "the format must be set before the first row");
    result_stream_free(&result->stream);
    report_table_free(result->table);
    result->table = NULL;
    result->state = UNTOUCHED;
    if (result->report && options->format == TRIVET_FORMAT_TABLE)
        TRY(report_table_open(result->report, options, &result->table, err));
    else
        TRY(result_stream_open(&result->stream, result->rows, &result->run.settings, options, err));
    if (result->stream.prefixes)
        TRY(gather_prefixes(result, err));
    if (options->format == TRIVET_FORMAT_JSONLD)
        TRY(open_jsonld(result, layout ? layout : &(trivet_jsonld_layout){0}, err));
    result->format = options->format;
    result->state = FORMATTED;
    return TRIVET_OK;
}

trivet_status
trivet_result_set_format(trivet_result *result, const trivet_write_options *options,
                         trivet_error *err)
{
    return set_format(result, options ? options : &(trivet_write_options){0}, NULL, err);
}

trivet_status
trivet_result_set_jsonld(trivet_result *result, const trivet_jsonld_layout *layout,
                         trivet_error *err)
{
    return set_format(result, &(trivet_write_options){.format = TRIVET_FORMAT_JSONLD}, layout, err);
}

trivet_status
trivet_result_set_layout(trivet_result *result, trivet_layout layout, trivet_error *err)
{
    if (result->state != UNTOUCHED)
        return error_set(err, TRIVET_INVALID, "the layout must be set before the format");
    if ((unsigned)layout > TRIVET_LAYOUT_CANONICAL_SHA384)
        return error_set(err, TRIVET_UNSUPPORTED, "there is no layout number %d", layout);
    result->layout = layout;
    return TRIVET_OK;
}

static trivet_status
lay_out(trivet_result *result, trivet_error *err)
{
    const eval_settings *settings = &result->run.settings;
    trivet_format format = result->format;
    if (result->layout == TRIVET_LAYOUT_STREAM)
        return TRIVET_OK;
    if (result->layout == TRIVET_LAYOUT_SORTED)
        return format != TRIVET_FORMAT_TURTLE && format != TRIVET_FORMAT_TRIG
                   ? TRIVET_OK
                   : sorted_graph_open_turtle(result->rows, settings, result->stream.prefixes,
                                              result->stream.writes_empty_graphs, &result->sorted,
                                              err);
    if (result->rows->shape != ROWS_GRAPH ||
        (format && format != TRIVET_FORMAT_NQUADS && format != TRIVET_FORMAT_NTRIPLES))
        return error_set(err, TRIVET_UNSUPPORTED,
                         "the canonical form is one of graphs, in nquads or ntriples");
    return sorted_graph_open_canonical(result->rows, settings,
                                       result->layout == TRIVET_LAYOUT_CANONICAL_SHA384,
                                       &result->sorted, err);
}

trivet_status
trivet_result_read(trivet_result *result, char *bytes, size_t capacity, size_t *size,
                   trivet_error *err)
{
    *size = 0;
    if (result->state == STEPPED)
        return error_set(err, TRIVET_INVALID, "the result is being stepped through");
    if (result->state == UNTOUCHED)
        TRY(trivet_result_set_format(result, NULL, err));
    bool is_first = result->state != READ;
    result->state = READ;
    TRY(check_running(result, err));
    watch_resume(&result->run.watch);
    trivet_status status = watch_check(&result->run.watch, err);
    if (status == TRIVET_OK && is_first)
        status = lay_out(result, err);
    if (status == TRIVET_OK)
        status = result->table ? report_table_read(result->table, bytes, capacity, size, err)
                 : result->sorted
                     ? sorted_text_read(&result->sorted->text, bytes, capacity, size, err)
                     : result_stream_read(&result->stream, bytes, capacity, size, err);
    watch_pause(&result->run.watch);
    return remember(result, status, err);
}

/* Asking */

size_t
trivet_result_columns(const trivet_result *result)
{
    return result->rows->width;
}

const char *
trivet_result_column_name(const trivet_result *result, size_t column)
{
    return column < result->rows->width ? result->rows->names[column].data : NULL;
}

uint64_t
trivet_result_rows(const trivet_result *result)
{
    return result->sorted ? result->sorted->quads
                          : result->steps + result->stream.serializer.rows_written;
}

bool
trivet_result_found_nothing(const trivet_result *result)
{
    return result->rows->shape == ROWS_GRAPH ? !trivet_result_rows(result) : !result->rows->found;
}

const char *
trivet_result_plan(trivet_result *result, trivet_format format)
{
    bool json = format == TRIVET_FORMAT_JSON;
    if (!result->rows->solutions)
        return json ? "{\"operator\":\"dump\",\"detail\":\"\",\"inputs\":[]}" : "dump\n";
    buffer_free(&result->plan);
    solutions_explain(result->rows->solutions, json, &result->plan);
    return buffer_string(&result->plan);
}

work_counters
result_work(const trivet_result *result)
{
    return result->rows->solutions ? solutions_work(result->rows->solutions) : (work_counters){0};
}
