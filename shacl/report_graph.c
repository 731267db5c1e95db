/* The report as the standard graph. Its triples are made as they are pulled. */
#include "shacl/report.h"

/* clang-format off */
#define REPORT_WORDS(X)                                                                            \
    X(ValidationReport) X(ValidationResult) X(Violation) X(conforms) X(result) X(focusNode)        \
    X(resultPath) X(value) X(resultSeverity) X(resultMessage) X(sourceShape) X(sourceConstraint)   \
    X(sourceConstraintComponent)
/* clang-format on */

typedef struct {
    graph_rows graph;
    const report *report;
    struct {
#define X(name) term_id name;
        REPORT_WORDS(X)
#undef X
        term_id type, first, rest, nil, comment;
    } ids;
    term_id report_node, first_result_node;
    size_t next; /* The report's head, then its link to each result, then each result. */
    row_store triples;
    size_t next_triple;
    trivet_status status; /* Of making triples. */
    trivet_error *err;
} report_rows;

static void
add(report_rows *g, term_id subject, term_id predicate, term_id object)
{
    if (g->status == TRIVET_OK && object != ID_NONE)
        g->status = row_store_append(&g->triples, (term_id *[]){&subject, &predicate, &object}, 0,
                                     1, g->err);
}

static term_id
intern(report_rows *g, term t)
{
    term_id id = ID_NONE;
    if (g->status == TRIVET_OK)
        g->status = query_terms_intern(g->report->settings->terms, &t, &id, g->err);
    return id;
}

static term_id
new_blanks(const report_rows *g, size_t count)
{
    return query_terms_new_blanks(g->report->settings->terms, count);
}

/* Each result has a copy of its path, so that Turtle can nest it. */
static term_id
add_path(report_rows *g, const path *route)
{
    static const shacl_word operators[] = {[PATH_INVERSE] = SH_inversePath,
                                           [PATH_ALTERNATIVE] = SH_alternativePath,
                                           [PATH_ZERO_OR_ONE] = SH_zeroOrOnePath,
                                           [PATH_ZERO_OR_MORE] = SH_zeroOrMorePath,
                                           [PATH_ONE_OR_MORE] = SH_oneOrMorePath};
    if (route->kind == PATH_LINK)
        return intern(g, *route->iri);
    bool is_list = route->kind == PATH_SEQUENCE || route->kind == PATH_ALTERNATIVE;
    term_id operand = is_list ? new_blanks(g, route->count) : add_path(g, route->parts[0]);
    for (size_t i = 0; is_list && i < route->count; i++) {
        add(g, operand + i, g->ids.first, add_path(g, route->parts[i]));
        add(g, operand + i, g->ids.rest, i + 1 < route->count ? operand + i + 1 : g->ids.nil);
    }
    if (route->kind == PATH_SEQUENCE)
        return operand;
    term_id node = new_blanks(g, 1);
    add(g, node, intern(g, term_iri(word_iri(operators[route->kind]))), operand);
    return node;
}

static void
add_result(report_rows *g, const validation_result *result, term_id node)
{
    const constraint *k = result->constraint;
    const shape *source = k->owner;
    term_id route = result->predicate == ID_NONE && source->path ? add_path(g, source->path)
                                                                 : result->predicate;
    add(g, node, g->ids.type, g->ids.ValidationResult);
    add(g, node, g->ids.focusNode, result->focus);
    add(g, node, g->ids.resultPath, route);
    add(g, node, g->ids.value, result->value);
    for (size_t i = 0; result_message(result, i) != ID_NONE; i++)
        add(g, node, g->ids.resultMessage, result_message(result, i));
    add(g, node, g->ids.resultSeverity, source->severity ? source->severity->id : g->ids.Violation);
    add(g, node, g->ids.sourceShape, source->node->id);
    add(g, node, g->ids.sourceConstraint, k->parameter == SH_sparql ? k->value->id : ID_NONE);
    add(g, node, g->ids.sourceConstraintComponent, k->component_id);
}

static void
add_head(report_rows *g)
{
    const report *r = g->report;
    add(g, g->report_node, g->ids.type, g->ids.ValidationReport);
    add(g, g->report_node, g->ids.conforms, id_from_boolean(r->summary.conforms));
    for (size_t i = 0; i < r->shapes.warning_count; i++)
        add(g, g->report_node, g->ids.comment,
            intern(g, term_literal(span_of(r->shapes.warnings[i]), (span){0})));
}

static trivet_status
report_next(rows *r, const batch **out, trivet_error *err)
{
    report_rows *g = (report_rows *)r;
    size_t results = g->report->count;
    TRY(watch_check(g->report->settings->watch, err));
    if (g->next_triple == g->triples.count)
        g->next_triple = g->triples.count = 0;
    g->err = err;
    for (; g->triples.count < BATCH_MAX && g->next <= 2 * results; g->next++) {
        if (g->next == 0)
            add_head(g);
        else if (g->next <= results)
            add(g, g->report_node, g->ids.result, g->first_result_node + g->next - 1);
        else
            add_result(g, &g->report->results[g->next - results - 1],
                       g->first_result_node + g->next - results - 1);
        TRY(g->status);
    }
    if (!g->triples.count)
        return TRIVET_DONE;
    row_store_view(&g->triples, &g->next_triple, BATCH_MAX, &g->graph.batch);
    *out = &g->graph.batch;
    return TRIVET_OK;
}

static void
report_close(rows *r)
{
    row_store_free(&((report_rows *)r)->triples);
}

trivet_status
report_open_graph(const report *r, rows **out, trivet_error *err)
{
    report_rows *g = arena_new(r->shapes.arena, report_rows);
    if (!g)
        return out_of_memory(r->settings->budget, err);
    *g = (report_rows){.graph.rows = {.next = report_next, .close = report_close},
                       .report = r,
                       .triples = {.budget = r->settings->budget, .width = GRAPH},
                       .err = err};
    *out = &g->graph.rows;
    g->report_node = new_blanks(g, 1);
    g->first_result_node = new_blanks(g, r->count);
#define X(name) g->ids.name = intern(g, term_iri(SPAN(SH_NS #name)));
    REPORT_WORDS(X)
#undef X
    g->ids.type = intern(g, term_iri(word_iri(RDF_type)));
    g->ids.first = intern(g, term_iri(word_iri(RDF_first)));
    g->ids.rest = intern(g, term_iri(word_iri(RDF_rest)));
    g->ids.nil = intern(g, term_iri(word_iri(RDF_nil)));
    g->ids.comment = intern(g, term_iri(SPAN(RDFS_NS "comment")));
    TRY(g->status);
    return graph_rows_init(&g->graph, GRAPH, r->shapes.arena, err);
}
