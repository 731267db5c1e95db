/* The four query forms, and sub-selects. */
#include "sparql/parse/modifiers.h"

trivet_status
parser_dataset(parser *p, const char *keyword, dataset_clause *out)
{
    while (parser_accept_word(p, keyword)) {
        bool named = parser_accept_word(p, "NAMED");
        const term *graph;
        TRY(parser_iri(p, &graph));
        if (named)
            TRY(APPEND(p, out->named, out->named_count, graph));
        else
            TRY(APPEND(p, out->defaults, out->default_count, graph));
    }
    return TRIVET_OK;
}

static trivet_status
optional_where(parser *p)
{
    return parser_accept_word(p, "WHERE") || p->next.kind == '{'
               ? TRIVET_OK
               : parser_unexpected(p, "WHERE or '{'");
}

trivet_status
parser_sub_select(parser *p, algebra **out)
{
    outer_scope outer = parser_open_select(p);
    modifiers m = {.scope_start = outer.mention_count};
    var_list projected = {0};
    TRY(modifiers_parse_projection(p, &m));
    TRY(optional_where(p));
    TRY(parser_group(p, out));
    TRY(modifiers_parse_tail(p, &m));
    TRY(modifiers_apply(p, &m, out, &projected));
    return parser_close_select(p, outer, projected);
}

/* A blank node is a hidden variable in the pattern, and a new node in the template. `in_template`
 * has what stands there for each hidden variable. */
static trivet_status
template_slot(parser *p, slot *in_template, slot *s)
{
    if (!s->variable || !parser_lookup(p, s->variable)->info.hidden)
        return TRIVET_OK;
    slot *known = &in_template[s->variable];
    if (!known->constant && !known->variable)
        TRY(parser_new_blank(p, &known->constant));
    *s = *known;
    return TRIVET_OK;
}

static trivet_status
template_triple(parser *p, slot *in_template, quad_pattern *triple)
{
    TRY(template_slot(p, in_template, &triple->at[SUBJECT]));
    return template_slot(p, in_template, &triple->at[OBJECT]);
}

static trivet_status
construct_where(parser *p, query *q, node_list *template_terms)
{
    TRY(parser_dataset(p, "FROM", &q->dataset));
    const char *start = p->next.text.data;
    if (!parser_accept_word(p, "WHERE"))
        return parser_unexpected(p, "'{' or WHERE");
    TRY(parser_new_node(p, ALGEBRA_BGP, &q->pattern));
    quad_patterns *triples = &q->pattern->patterns;
    node_list terms = {0};
    TRY(parser_template(p, TRIPLES_CONSTRUCT_WHERE, false, triples, &terms));
    TRY(parser_locate(p, SOURCE_WHERE, NULL, start));

    slot *in_template = arena_array(&p->scratch, slot, p->scope.count);
    if (!in_template)
        return parser_no_memory(p);
    triples_block template = {.kind = TRIPLES_TEMPLATE};
    for (size_t i = 0; i < terms.count; i++) {
        quad_pattern parts = terms.items[i]->ends;
        TRY(template_triple(p, in_template, &parts));
        TRY(parser_triple_term(p, &template, parts.at, &in_template[terms.items[i]->variable]));
    }
    *template_terms = template.nodes;
    for (size_t i = 0; i < triples->count; i++) {
        quad_pattern triple = triples->items[i];
        TRY(template_triple(p, in_template, &triple));
        TRY(APPEND(p, q->construct.items, q->construct.count, triple));
    }
    TRY(parser_join_triple_terms(p, terms, &q->pattern));
    return parser_join_given_values(p, &q->pattern);
}

static trivet_status
dataset_and_where(parser *p, query *q)
{
    TRY(parser_dataset(p, "FROM", &q->dataset));
    if (p->request->form == TRIVET_DESCRIBE && p->next.kind != '{' && !parser_at_word(p, "WHERE")) {
        TRY(parser_locate(p, SOURCE_WHERE, NULL, p->consumed));
        TRY(parser_new_node(p, ALGEBRA_BGP, &q->pattern));
        return parser_join_given_values(p, &q->pattern);
    }
    const char *start = p->next.text.data;
    TRY(optional_where(p));
    TRY(parser_outermost_group(p, &q->pattern));
    return parser_locate(p, SOURCE_WHERE, NULL, start);
}

static trivet_status
describe_targets(parser *p, query *q)
{
    if (parser_accept(p, '*'))
        return TRIVET_OK;
    do {
        slot target;
        TRY(parser_variable_or_iri(p, &target));
        TRY(APPEND(p, q->describe, q->describe_count, target));
    } while (p->next.kind == LEX_VARIABLE || parser_at_iri(p));
    return TRIVET_OK;
}

static trivet_status
describe_everything(parser *p, query *q)
{
    var_list all = {0};
    TRY(parser_list_scope(p, 0, &all));
    for (size_t i = 0; i < all.count; i++)
        TRY(APPEND(p, q->describe, q->describe_count, (slot){.variable = all.items[i]}));
    return TRIVET_OK;
}

static trivet_status
head_and_where(parser *p, query *q, modifiers *m, node_list *template_terms)
{
    trivet_form *form = &p->request->form;
    if (parser_at_word(p, "SELECT")) {
        *form = TRIVET_SELECT;
        TRY(modifiers_parse_projection(p, m));
    } else if (parser_accept_word(p, "ASK")) {
        *form = TRIVET_ASK;
    } else if (parser_accept_word(p, "DESCRIBE")) {
        *form = TRIVET_DESCRIBE;
        TRY(describe_targets(p, q));
    } else if (parser_accept_word(p, "CONSTRUCT")) {
        *form = TRIVET_CONSTRUCT;
        if (p->next.kind != '{')
            return construct_where(p, q, template_terms);
        TRY(parser_template(p, TRIPLES_TEMPLATE, false, &q->construct, template_terms));
    } else {
        return parser_unexpected(p, p->options->expect == TRIVET_EXPECT_QUERY
                                        ? "SELECT, ASK, CONSTRUCT or DESCRIBE"
                                        : "SELECT, ASK, CONSTRUCT, DESCRIBE or an update");
    }
    return dataset_and_where(p, q);
}

trivet_status
parser_query(parser *p)
{
    query *q = &p->request->query;
    modifiers m = {0};
    node_list template_terms = {0};
    TRY(head_and_where(p, q, &m, &template_terms));
    TRY(modifiers_parse_tail(p, &m));
    if (p->next.kind != LEX_END)
        return parser_unexpected(p, "the end of the query");
    TRY(modifiers_apply(p, &m, &q->pattern, &q->columns));
    if (p->request->form == TRIVET_DESCRIBE && q->describe_count == 0)
        return describe_everything(p, q);
    return parser_bind_triple_terms(p, template_terms, q->construct, &q->pattern);
}
