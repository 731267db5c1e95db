/* The operations of an update request. Their templates and WHERE clauses are parsed elsewhere. */
#include "sparql/parse/annotations.h"

static const struct {
    const char *keyword;
    update_kind kind;
} operation_keywords[] = {
    {"INSERT", UPDATE_MODIFY}, {"DELETE", UPDATE_MODIFY}, {"WITH", UPDATE_MODIFY},
    {"LOAD", UPDATE_LOAD},     {"CLEAR", UPDATE_CLEAR},   {"DROP", UPDATE_DROP},
    {"CREATE", UPDATE_CREATE}, {"ADD", UPDATE_ADD},       {"MOVE", UPDATE_MOVE},
    {"COPY", UPDATE_COPY},
};

static const update_kind *
operation_ahead(const parser *p)
{
    for (size_t i = 0; i < COUNT_OF(operation_keywords); i++)
        if (parser_at_word(p, operation_keywords[i].keyword))
            return &operation_keywords[i].kind;
    return NULL;
}

bool
parser_at_operation(const parser *p)
{
    return operation_ahead(p);
}

static trivet_status
graph_iri(parser *p, graph_target *out)
{
    out->kind = TARGET_GRAPH;
    return parser_iri(p, &out->iri);
}

static trivet_status
graph_ref(parser *p, graph_target *out)
{
    TRY(parser_expect_word(p, "GRAPH"));
    return graph_iri(p, out);
}

static trivet_status
graph_ref_all(parser *p, graph_target *out)
{
    if (parser_accept_word(p, "GRAPH"))
        return graph_iri(p, out);
    if (parser_accept_word(p, "NAMED"))
        out->kind = TARGET_NAMED;
    else if (parser_accept_word(p, "ALL"))
        out->kind = TARGET_ALL;
    else if (!parser_accept_word(p, "DEFAULT"))
        return parser_unexpected(p, "GRAPH, DEFAULT, NAMED or ALL");
    return TRIVET_OK;
}

static trivet_status
graph_or_default(parser *p, graph_target *out)
{
    if (parser_accept_word(p, "DEFAULT"))
        return TRIVET_OK;
    parser_accept_word(p, "GRAPH");
    return graph_iri(p, out);
}

static trivet_status
graph_management(parser *p, update_operation *op)
{
    parser_advance(p);
    op->silent = parser_accept_word(p, "SILENT");
    switch (op->kind) {
    case UPDATE_LOAD:
        TRY(graph_iri(p, &op->from));
        return parser_accept_word(p, "INTO") ? graph_ref(p, &op->to) : TRIVET_OK;
    case UPDATE_CLEAR:
    case UPDATE_DROP:
        return graph_ref_all(p, &op->to);
    case UPDATE_CREATE:
        return graph_ref(p, &op->to);
    default:
        TRY(graph_or_default(p, &op->from));
        TRY(parser_expect_word(p, "TO"));
        return graph_or_default(p, &op->to);
    }
}

static bool
same_slot(slot a, slot b)
{
    return a.constant && b.constant ? term_equal(a.constant, b.constant)
                                    : a.constant == b.constant && a.variable == b.variable;
}

/* The pattern of the quads from *next on that share a graph. */
static trivet_status
pattern_of_run(parser *p, quad_patterns quads, size_t *next, algebra **out)
{
    TRY(parser_new_node(p, ALGEBRA_BGP, out));
    slot graph = *next < quads.count ? quads.items[*next].at[GRAPH] : (slot){0};
    for (; *next < quads.count && same_slot(quads.items[*next].at[GRAPH], graph); ++*next) {
        quad_pattern triple = quads.items[*next];
        triple.at[GRAPH] = (slot){0};
        TRY(APPEND(p, (*out)->patterns.items, (*out)->patterns.count, triple));
    }
    if (graph.variable || graph.constant) {
        TRY(parser_wrap(p, ALGEBRA_GRAPH, out));
        (*out)->graph = graph;
    }
    return TRIVET_OK;
}

static trivet_status
delete_where(parser *p, update_operation *op)
{
    size_t next = 0;
    node_list terms = {0};
    TRY(parser_template(p, TRIPLES_DELETE_TEMPLATE, true, &op->remove, &terms));
    TRY(pattern_of_run(p, op->remove, &next, &op->where));
    if (next < op->remove.count)
        TRY(parser_wrap(p, ALGEBRA_JOIN, &op->where));
    while (next < op->remove.count) {
        algebra *run;
        TRY(pattern_of_run(p, op->remove, &next, &run));
        TRY(APPEND(p, op->where->inputs, op->where->count, run));
    }
    TRY(parser_join_triple_terms(p, terms, &op->where));
    TRY(parser_join_given_values(p, &op->where));
    parser_drop_scope(p, 0);
    return TRIVET_OK;
}

static trivet_status
modify(parser *p, update_operation *op)
{
    node_list terms = {0};
    if (parser_accept_word(p, "WITH"))
        TRY(parser_iri(p, &op->with));
    if (!parser_at_word(p, "DELETE") && !parser_at_word(p, "INSERT"))
        return parser_unexpected(p, "DELETE or INSERT");
    if (parser_accept_word(p, "DELETE"))
        TRY(parser_template(p, TRIPLES_DELETE_TEMPLATE, true, &op->remove, &terms));
    if (parser_accept_word(p, "INSERT"))
        TRY(parser_template(p, TRIPLES_TEMPLATE, true, &op->insert, &terms));
    TRY(parser_dataset(p, "USING", &op->using));
    if (!parser_accept_word(p, "WHERE"))
        return parser_unexpected(p, "WHERE (or DATA before the triples)");
    TRY(parser_outermost_group(p, &op->where));
    TRY(annotations_apply(p, &op->where));
    parser_drop_scope(p, 0);
    return parser_bind_triple_terms(p, terms, op->insert, &op->where);
}

static bool
accept_words(parser *p, const char *first, const char *second)
{
    return parser_at_word(p, first) &&
           span_equal_ignoring_case(parser_peek(p).text, span_of(second)) &&
           parser_accept(p, LEX_WORD) && parser_accept(p, LEX_WORD);
}

static trivet_status
operation(parser *p, update_operation *op)
{
    const update_kind *kind = operation_ahead(p);
    if (!kind)
        return parser_unexpected(p, "an update operation, such as INSERT or DELETE");
    *op = (update_operation){.kind = *kind};
    if (op->kind != UPDATE_MODIFY)
        return graph_management(p, op);
    if (accept_words(p, "INSERT", "DATA")) {
        op->kind = UPDATE_INSERT_DATA;
        return parser_template(p, TRIPLES_INSERT_DATA, true, &op->insert, &(node_list){0});
    }
    if (accept_words(p, "DELETE", "DATA")) {
        op->kind = UPDATE_DELETE_DATA;
        return parser_template(p, TRIPLES_DELETE_DATA, true, &op->remove, &(node_list){0});
    }
    return accept_words(p, "DELETE", "WHERE") ? delete_where(p, op) : modify(p, op);
}

trivet_status
parser_update(parser *p)
{
    request *r = p->request;
    r->form = TRIVET_UPDATE;
    while (p->next.kind != LEX_END) {
        update_operation op;
        TRY(operation(p, &op));
        TRY(APPEND(p, r->operations, r->operation_count, op));
        if (!parser_accept(p, ';') && p->next.kind != LEX_END)
            return parser_unexpected(p, "';' or the end of the update");
        TRY(parser_prologue(p));
    }
    return TRIVET_OK;
}
