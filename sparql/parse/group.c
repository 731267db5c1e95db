/* Group graph patterns: lowered, then lifted by the translation of section 18.2.2. */
#include "sparql/parse/annotations.h"
#include "sparql/parse/lowered.h"

/* Lowering */

typedef struct {
    size_t scope_start;
    algebra *bgp; /* The pattern that later triples join; any element but FILTER ends it. */
    int elements;
    annotation *annotations;
} open_group;

static trivet_status lower_group(lowered *l);

static trivet_status
emit_pattern(lowered *l, algebra *pattern, const char *origin)
{
    return lowered_emit_placeholder(l, "FILTER <t:", (placeholder){.pattern = pattern}, ">(?_)",
                                    origin);
}

static trivet_status
lower_triples(lowered *l, open_group *group)
{
    parser *p = l->p;
    const char *at = p->next.text.data;
    if (!group->bgp) {
        TRY(parser_new_node(p, ALGEBRA_BGP, &group->bgp));
        TRY(emit_pattern(l, group->bgp, at));
    }
    triples_block block = {.quads = &group->bgp->patterns, .owner = group->bgp};
    TRY(parser_triples(p, &block));
    for (size_t i = 0; i < block.nodes.count; i++, group->elements++)
        TRY(emit_pattern(l, block.nodes.items[i], at));
    return TRIVET_OK;
}

static trivet_status
lower_bind(lowered *l, const open_group *group)
{
    parser *p = l->p;
    TRY(lowered_copy_token(l));
    if (p->next.kind != '(')
        return parser_unexpected(p, "'('");
    l->target = (variable_use){0};
    TRY(lowered_constraint(l));
    variable_use target = l->target;
    if (!target.use)
        return parser_fail(p, p->consumed - 1, "expected AS and a variable, found ')'");
    if (parser_in_scope(p, target.use->variable, group->scope_start))
        return parser_fail(p, target.at,
                           "BIND cannot assign to ?%s, which this group has already used",
                           parser_lookup(p, target.use->variable)->info.name);
    TRY(parser_assign(p, target.use->variable, target.at));
    return lowered_emit_placeholder(l, "FILTER <t:", (placeholder){.operand = target.use}, ">(?_)",
                                    target.at);
}

static trivet_status
lower_minus(lowered *l)
{
    size_t scope_start = l->p->scope.mention_count;
    TRY(lowered_copy_token(l));
    TRY(lower_group(l));
    parser_drop_scope(l->p, scope_start);
    return TRIVET_OK;
}

/* Lowers the name after GRAPH or SERVICE, to a placeholder that stands for the whole node. */
static trivet_status
lower_name(lowered *l, algebra *node, slot *name)
{
    const char *at = l->p->next.text.data;
    TRY(parser_variable_or_iri(l->p, name));
    if (name->variable)
        TRY(parser_bring_into_scope(l->p, name->variable));
    return lowered_emit_placeholder(l, "<t:", (placeholder){.pattern = node}, ">", at);
}

static trivet_status
lower_graph(lowered *l)
{
    algebra *node;
    TRY(lowered_copy_token(l));
    TRY(parser_new_node(l->p, ALGEBRA_GRAPH, &node));
    TRY(lower_name(l, node, &node->graph));
    return lower_group(l);
}

/* rasqal lacks LATERAL, so it is given a GRAPH whose name stands for the node. */
static trivet_status
lower_lateral(lowered *l, const open_group *group)
{
    parser *p = l->p;
    algebra *node;
    TRY(parser_new_node(p, ALGEBRA_LATERAL, &node));
    TRY(lowered_emit_placeholder(l, "GRAPH <t:", (placeholder){.pattern = node}, ">",
                                 p->next.text.data));
    parser_advance(p);
    size_t right_start = p->scope.mention_count;
    TRY(lower_group(l));
    return parser_check_lateral(p, group->scope_start, right_start);
}

static trivet_status
lower_service(lowered *l, open_group *group)
{
    parser *p = l->p;
    algebra *node;
    TRY(lowered_copy_token(l));
    TRY(parser_new_node(p, ALGEBRA_SERVICE, &node));
    service_call *call = &node->service;
    call->silent = parser_accept_word(p, "SILENT");
    TRY(lower_name(l, node, &call->endpoint));

    const char *start = p->next.text.data;
    TRY(annotation_begin(p, node, group->scope_start, &group->annotations));
    p->open_services++;
    TRY(lower_group(l));
    p->open_services--;
    call->text = arena_span(&p->request->arena, (span){start, (size_t)(p->consumed - start)});
    return call->text.data ? parser_prologue_since(p, start, &call->prologue) : parser_no_memory(p);
}

static trivet_status
lower_parsed_pattern(lowered *l, trivet_status (*production)(parser *, algebra **))
{
    const char *at = l->p->next.text.data;
    algebra *pattern;
    TRY(production(l->p, &pattern));
    return emit_pattern(l, pattern, at);
}

static trivet_status
lower_element(lowered *l, open_group *group)
{
    parser *p = l->p;
    if (p->next.kind == '.')
        return lowered_copy_token(l);
    group->elements += !parser_at_word(p, "UNION");
    if (parser_at_triples(p))
        return lower_triples(l, group);
    if (parser_at_word(p, "FILTER")) {
        TRY(lowered_copy_token(l));
        return lowered_constraint(l);
    }

    group->bgp = NULL;
    if (p->next.kind == '{')
        return lower_group(l);
    if (parser_at_word(p, "OPTIONAL") || parser_at_word(p, "UNION")) {
        TRY(lowered_copy_token(l));
        return lower_group(l);
    }
    if (parser_at_word(p, "BIND"))
        return lower_bind(l, group);
    if (parser_at_word(p, "VALUES"))
        return lower_parsed_pattern(l, parser_values);
    if (parser_at_word(p, "MINUS"))
        return lower_minus(l);
    if (parser_at_word(p, "LATERAL"))
        return lower_lateral(l, group);
    if (parser_at_word(p, "GRAPH"))
        return lower_graph(l);
    if (parser_at_word(p, "SERVICE"))
        return lower_service(l, group);
    if (parser_at_word(p, "SELECT"))
        return parser_fail(p, p->next.text.data, "a sub-select needs braces of its own");
    return parser_unexpected(p, "a pattern or '}'");
}

static trivet_status
lower_group(lowered *l)
{
    parser *p = l->p;
    if (p->next.kind != '{')
        return parser_unexpected(p, "'{'");
    TRY(parser_enter(p));
    TRY(lowered_copy_token(l));
    open_group group = {.scope_start = p->scope.mention_count};
    if (p->values_are_due) {
        p->values_are_due = false;
        TRY(lower_parsed_pattern(l, parser_given_values));
    }
    if (parser_at_word(p, "SELECT")) {
        TRY(lower_parsed_pattern(l, parser_sub_select));
    } else {
        while (p->next.kind != '}') {
            TRY(lower_element(l, &group));
            if (group.elements > MAX_GROUP_ELEMENTS)
                return parser_refuse(p, "a group has more than %d parts", MAX_GROUP_ELEMENTS);
        }
        TRY(annotation_end_group(p, group.annotations, group.scope_start));
    }
    parser_leave(p);
    const char *at = p->next.text.data;
    TRY(parser_expect(p, '}'));
    return lowered_emit(l, SPAN("FILTER(?_)}"), at);
}

/* Lifting */

typedef struct {
    algebra *pattern; /* NULL: the empty pattern. */
    bool is_own_join; /* `pattern` is this group's JOIN, so operands may be added to it. */
    expr *filter;
    annotation *annotations;
} lifted_group;

static trivet_status lift_group(lowered *l, rasqal_graph_pattern *from, algebra **out);
static trivet_status lift_elements(lowered *l, rasqal_graph_pattern *from, lifted_group *group);

static rasqal_graph_pattern *
member(rasqal_graph_pattern *from, int index)
{
    return rasqal_graph_pattern_get_sub_graph_pattern(from, index);
}

static trivet_status
join(parser *p, lifted_group *group, algebra *operand)
{
    if (operand->kind == ALGEBRA_BGP && operand->patterns.count == 0)
        return TRIVET_OK;
    if (!group->pattern) {
        group->pattern = operand;
        return TRIVET_OK;
    }
    if (!group->is_own_join)
        TRY(parser_wrap(p, ALGEBRA_JOIN, &group->pattern));
    group->is_own_join = true;
    return APPEND(p, group->pattern->inputs, group->pattern->count, operand);
}

static trivet_status
ensure_pattern(parser *p, lifted_group *group)
{
    return group->pattern ? TRIVET_OK : parser_new_node(p, ALGEBRA_BGP, &group->pattern);
}

/* Puts a node above all that the group holds so far. */
static trivet_status
wrap_group(parser *p, lifted_group *group, algebra_kind kind, algebra *right, expr *expression)
{
    TRY(ensure_pattern(p, group));
    TRY(parser_wrap(p, kind, &group->pattern));
    group->is_own_join = false;
    group->pattern->expression = expression;
    return right ? APPEND(p, group->pattern->inputs, group->pattern->count, right) : TRIVET_OK;
}

static const placeholder *
filter_placeholder(const lowered *l, rasqal_graph_pattern *filter)
{
    const rasqal_expression *e = rasqal_graph_pattern_get_filter_expression(filter);
    return e->op == RASQAL_EXPR_FUNCTION ? lowered_find(l, raptor_uri_as_string(e->name)) : NULL;
}

static trivet_status
lift_filter(lowered *l, rasqal_graph_pattern *from, lifted_group *group)
{
    const rasqal_expression *e = rasqal_graph_pattern_get_filter_expression(from);
    const placeholder *meaning = filter_placeholder(l, from);
    if (meaning && meaning->pattern)
        return join(l->p, group, meaning->pattern);
    return lowered_is_filler(e) ? TRIVET_OK : lowered_lift_condition(l, e, &group->filter);
}

static trivet_status
lift_bind(lowered *l, rasqal_graph_pattern *from, rasqal_graph_pattern *target, lifted_group *group)
{
    expr *value;
    TRY(lowered_lift_expr(l, rasqal_graph_pattern_get_filter_expression(from), &value));
    TRY(wrap_group(l->p, group, ALGEBRA_EXTEND, NULL, value));
    group->pattern->variable = filter_placeholder(l, target)->operand->variable;
    return TRIVET_OK;
}

static trivet_status
lift_optional(lowered *l, rasqal_graph_pattern *from, lifted_group *group)
{
    lifted_group right = {0};
    TRY(lift_elements(l, member(from, 0), &right));
    return wrap_group(l->p, group, ALGEBRA_LEFT_JOIN, right.pattern, right.filter);
}

static trivet_status
lift_inputs(lowered *l, rasqal_graph_pattern *from, algebra *node)
{
    for (int i = 0; member(from, i); i++) {
        algebra *input;
        TRY(lift_group(l, member(from, i), &input));
        TRY(APPEND(l->p, node->inputs, node->count, input));
    }
    return TRIVET_OK;
}

static algebra *
node_named(const lowered *l, const rasqal_literal *name)
{
    return lowered_find(l, raptor_uri_as_string(name->value.uri))->pattern;
}

static trivet_status
lift_service(lowered *l, rasqal_graph_pattern *from, lifted_group *group)
{
    algebra *node = node_named(l, rasqal_graph_pattern_get_service(from));
    TRY(lift_inputs(l, from, node));
    annotation *a = annotation_of(l->p, node);
    if (!a)
        return join(l->p, group, node);
    TRY(wrap_group(l->p, group, ALGEBRA_JOIN, NULL, NULL));
    a->written = group->pattern;
    group->annotations = a;
    return TRIVET_OK;
}

static trivet_status
lift_element(lowered *l, rasqal_graph_pattern *from, lifted_group *group)
{
    algebra *node;
    switch (rasqal_graph_pattern_get_operator(from)) {
    case RASQAL_GRAPH_PATTERN_OPERATOR_FILTER:
        return lift_filter(l, from, group);
    case RASQAL_GRAPH_PATTERN_OPERATOR_OPTIONAL:
        return lift_optional(l, from, group);
    case RASQAL_GRAPH_PATTERN_OPERATOR_MINUS:
        TRY(lift_group(l, member(from, 0), &node));
        return wrap_group(l->p, group, ALGEBRA_MINUS, node, NULL);
    case RASQAL_GRAPH_PATTERN_OPERATOR_UNION:
        TRY(parser_new_node(l->p, ALGEBRA_UNION, &node));
        TRY(lift_inputs(l, from, node));
        break;
    case RASQAL_GRAPH_PATTERN_OPERATOR_GRAPH:
        node = node_named(l, rasqal_graph_pattern_get_origin(from));
        TRY(lift_inputs(l, from, node));
        if (node->kind == ALGEBRA_LATERAL)
            return wrap_group(l->p, group, ALGEBRA_LATERAL, node->inputs[0], NULL);
        break;
    case RASQAL_GRAPH_PATTERN_OPERATOR_SERVICE:
        return lift_service(l, from, group);
    default:
        TRY(lift_group(l, from, &node));
        break;
    }
    return join(l->p, group, node);
}

static trivet_status
lift_elements(lowered *l, rasqal_graph_pattern *from, lifted_group *group)
{
    rasqal_graph_pattern *element;
    for (int i = 0; (element = member(from, i)); i++) {
        if (rasqal_graph_pattern_get_operator(element) == RASQAL_GRAPH_PATTERN_OPERATOR_LET)
            TRY(lift_bind(l, element, member(from, ++i), group));
        else
            TRY(lift_element(l, element, group));
    }
    if (group->annotations)
        TRY(wrap_group(l->p, group, ALGEBRA_JOIN, NULL, NULL));
    for (annotation *a = group->annotations; a; a = a->earlier_in_group)
        a->group_end = group->pattern;
    return ensure_pattern(l->p, group);
}

static trivet_status
lift_group(lowered *l, rasqal_graph_pattern *from, algebra **out)
{
    lifted_group group = {0};
    TRY(lift_elements(l, from, &group));
    if (group.filter)
        TRY(wrap_group(l->p, &group, ALGEBRA_FILTER, NULL, group.filter));
    *out = group.pattern;
    return TRIVET_OK;
}

trivet_status
parser_group(parser *p, algebra **out)
{
    lowered l = lowered_start(p, "INSERT{?_ ?_ ?_}WHERE ");
    rasqal_query *tree;
    TRY(lowered_parse(&l, lower_group(&l), &tree));
    return lift_group(&l, rasqal_query_get_update_operation(tree, 0)->where, out);
}

trivet_status
parser_outermost_group(parser *p, algebra **out)
{
    p->values_are_due = p->options->values;
    return parser_group(p, out);
}
