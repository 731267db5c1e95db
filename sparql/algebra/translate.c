/* Algebra to relations: substitutes bound variables, moves GRAPH into the patterns, and turns
 * paths of fixed length into joins and unions.
 *
 * Under GRAPH ?g every relation either binds the graph variable in all its solutions, or does not
 * mention it and so holds alike in every graph. Wherever the two kinds meet other than in a join,
 * the second is first joined with the list of graphs. */
#include "sparql/algebra/graph_alias.h"
#include "sparql/algebra/passes.h"

const term *
translate_binding(const rewriter *w, var_id variable)
{
    return w->bindings && variable && variable < w->binding_count ? w->bindings[variable] : NULL;
}

slot
translate_slot(const rewriter *w, slot s)
{
    const term *constant = translate_binding(w, s.variable);
    return constant ? (slot){.constant = constant} : s;
}

static slot
fresh_slot(rewriter *w, const char *role)
{
    return (slot){.variable = variable_pool_add(w->variables, w->arena, role)};
}

static var_list
free_variables(rewriter *w, var_list variables, bool hidden_too)
{
    var_bag bag = {.arena = w->arena};
    for (size_t i = 0; i < variables.count; i++)
        if (!translate_binding(w, variables.items[i]) &&
            (hidden_too || !w->variables->table.items[variables.items[i]].hidden))
            var_bag_add(&bag, variables.items[i]);
    return var_bag_to_set(&bag);
}

var_list
translate_in_scope(rewriter *w, const algebra *node, bool hidden_too)
{
    var_bag bag = {.arena = w->arena};
    inspect_in_scope(node, &bag);
    return free_variables(w, bag.list, hidden_too);
}

static var_list
visible_variables(rewriter *w, const algebra *node)
{
    return translate_in_scope(w, node, false);
}

static relation *
new_leaf(rewriter *w, relation_kind kind, quad_pattern pattern, const path *route)
{
    return relation_new(w->arena, (relation){.kind = kind, .pattern = pattern, .path = route}, NULL,
                        0);
}

static relation *
named_graphs(rewriter *w, slot graph, slot alias)
{
    return new_leaf(w, REL_GRAPHS, (quad_pattern){.at = {[SUBJECT] = alias, [GRAPH] = graph}},
                    NULL);
}

static bool
binds_graph(const relation *r, slot graph)
{
    return var_set_has(r->certain, graph.variable);
}

relation *
translate_bind_graph(rewriter *w, relation *r, slot graph)
{
    if (!r || !graph.variable || binds_graph(r, graph))
        return r;
    return relation_join(w->arena, named_graphs(w, graph, (slot){0}), r);
}

relation *
translate_match_graph(rewriter *w, relation *r, const relation *partner, slot graph)
{
    if (!r || !partner)
        return NULL;
    bool needed = binds_graph(partner, graph) || var_set_has(partner->required, graph.variable);
    return needed ? translate_bind_graph(w, r, graph) : r;
}

static relation *
combine(rewriter *w, relation_kind kind, relation **inputs, size_t count)
{
    if (inputs && count == 1)
        return inputs[0];
    return relation_new(w->arena, (relation){.kind = kind}, inputs, count);
}

static expr *
constant_expr(rewriter *w, const term *constant)
{
    return translate_new_expr(w, (expr){.kind = EXPR_CONSTANT, .constant = constant}, NULL, 0);
}

relation *
translate_filter_by(rewriter *w, relation *input, expr *test)
{
    condition_list conditions = {0};
    condition_list_add(w->arena, &conditions, condition_new(w->arena, test));
    return relation_filter(w->arena, input, conditions);
}

static relation *
translate_negated_set(rewriter *w, slot from, const path *route, slot to, slot graph)
{
    slot predicate = fresh_slot(w, "predicate");
    expr **args = arena_array(w->arena, expr *, route->count + 1);
    if (!args)
        return NULL;
    args[0] = translate_new_expr(w, (expr){.kind = EXPR_VARIABLE, .variable = predicate.variable},
                                 NULL, 0);
    for (size_t i = 0; i < route->count; i++)
        args[i + 1] = constant_expr(w, route->parts[i]->iri);
    return translate_filter_by(
        w, new_leaf(w, REL_PATTERN, (quad_pattern){{from, predicate, to, graph}}, NULL),
        translate_new_expr(w, (expr){.kind = EXPR_NOT_IN}, args, route->count + 1));
}

relation *
translate_path(rewriter *w, slot from, const path *route, slot to, slot graph)
{
    switch (route->kind) {
    case PATH_LINK: {
        quad_pattern link = {{from, {.constant = route->iri}, to}};
        return translate_bgp(w, (quad_patterns){&link, 1}, graph);
    }
    case PATH_INVERSE:
        return translate_path(w, to, route->parts[0], from, graph);
    case PATH_NEGATED:
        return translate_negated_set(w, from, route, to, graph);
    case PATH_SEQUENCE:
    case PATH_ALTERNATIVE:
        break;
    default:
        return new_leaf(w, REL_PATH, (quad_pattern){{from, {0}, to, graph}}, route);
    }

    bool sequence = route->kind == PATH_SEQUENCE;
    relation **inputs = arena_array(w->arena, relation *, route->count);
    for (size_t i = 0; inputs && i < route->count; i++) {
        slot end = sequence && i + 1 < route->count ? fresh_slot(w, "via") : to;
        inputs[i] = translate_path(w, from, route->parts[i], end, graph);
        if (sequence)
            from = end;
    }
    return combine(w, sequence ? REL_JOIN : REL_UNION, inputs, route->count);
}

relation *
translate_join_with_bindings(rewriter *w, relation *leaf)
{
    if (!leaf)
        return NULL;
    var_list variables = var_set_union(w->arena, leaf->possible, leaf->required);
    for (size_t i = 0; i < variables.count; i++) {
        const term *constant = translate_binding(w, variables.items[i]);
        const term **cell = constant ? arena_copy(w->arena, &constant, sizeof constant) : NULL;
        if (cell)
            leaf = relation_join(w->arena, relation_of_terms(w->arena, variables.items[i], cell, 1),
                                 leaf);
    }
    return leaf;
}

static relation *
translate_inputs(rewriter *w, const algebra *node, slot graph)
{
    relation **inputs = arena_array(w->arena, relation *, node->count);
    const relation *in_graph = NULL;
    for (size_t i = 0; inputs && i < node->count; i++) {
        if (!(inputs[i] = translate_pattern(w, node->inputs[i], graph)))
            return NULL;
        if (binds_graph(inputs[i], graph))
            in_graph = inputs[i];
    }
    for (size_t i = 0; in_graph && node->kind == ALGEBRA_UNION && i < node->count; i++)
        inputs[i] = translate_match_graph(w, inputs[i], in_graph, graph);
    return combine(w, node->kind == ALGEBRA_UNION ? REL_UNION : REL_JOIN, inputs, node->count);
}

static var_list
parameters_in_scope(rewriter *w, const algebra *node)
{
    var_bag bag = {.arena = w->arena};
    inspect_in_scope(node, &bag);
    return var_set_common(w->arena, w->parameters, var_bag_to_set(&bag));
}

static relation *
translate_minus(rewriter *w, const algebra *node, relation *left, relation *right, slot graph)
{
    if (!(left = translate_match_graph(w, left, right, graph)))
        return NULL;
    /* Binding ?s in { ?s :p ?o MINUS { ?s :q 1 } } must not leave MINUS with nothing to match. */
    if (w->parameters.count && var_set_overlaps(parameters_in_scope(w, node->inputs[0]),
                                                parameters_in_scope(w, node->inputs[1])))
        return relation_pair(w->arena, (relation){.kind = REL_ANTI_JOIN}, left, right);

    var_list shared =
        free_variables(w, var_set_common(w->arena, left->possible, right->possible), true);
    shared = var_set_minus(w->arena, shared, (var_list){&graph.variable, 1});
    if (!shared.count)
        return left;
    if (var_set_overlaps(var_set_common(w->arena, shared, left->certain), right->certain))
        return relation_pair(w->arena, (relation){.kind = REL_ANTI_JOIN, .variables = shared}, left,
                             right);
    return relation_pair(w->arena, (relation){.kind = REL_MINUS, .variables = shared}, left, right);
}

/* Whether it may pay to evaluate the pattern separately for each graph. In a large graph a LIMIT
 * can stop early, and the index can give a count. */
static bool
may_suit_each_graph_alone(const algebra *node)
{
    if (node->kind == ALGEBRA_SLICE || (node->kind == ALGEBRA_GROUP && !node->variables.count))
        return true;
    if (node->kind == ALGEBRA_GRAPH || node->kind == ALGEBRA_SERVICE)
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (may_suit_each_graph_alone(node->inputs[i]))
            return true;
    return false;
}

/* Whether every solution comes from a triple of the graph, which must then exist. */
static bool
has_only_triples(const rewriter *w, const algebra *node)
{
    return node->kind == ALGEBRA_BGP && node->patterns.count > 0 &&
           !translate_has_call(w, node->patterns);
}

static relation *
translate_graph(rewriter *w, const algebra *node)
{
    const algebra *body = node->inputs[0];
    slot name = translate_slot(w, node->graph);
    if (node->graph.variable && graph_alias_spelled(name.constant) != ALIAS_NONE)
        /* Only an IRI in the text is an alias. A variable ranges over the named graphs. */
        return relation_join(
            w->arena, translate_join_with_bindings(w, named_graphs(w, node->graph, (slot){0})),
            translate_pattern(w, body, name));
    if (has_only_triples(w, body))
        return translate_pattern(w, body, name);
    if (name.constant)
        return relation_join(w->arena, named_graphs(w, name, (slot){0}),
                             translate_pattern(w, body, name));

    /* The body is evaluated without knowing ?g. If it has a ?g, the graph gets another name. */
    var_bag bag = {.arena = w->arena};
    inspect_pattern_variables(body, &bag);
    var_list mentioned = var_bag_to_set(&bag);
    bool alone = may_suit_each_graph_alone(body);
    bool renamed = alone || var_set_has(mentioned, name.variable);
    slot graph = renamed ? fresh_slot(w, "graph") : name;

    relation *r = translate_pattern(w, body, graph);
    if (r && alone) {
        relation per_graph = {.kind = REL_PER_ROW, .source = body, .variables = mentioned};
        per_graph.pattern.at[GRAPH] = graph;
        per_graph.required = var_set_with(w->arena, (var_list){0}, graph.variable);
        per_graph.possible = visible_variables(w, body);
        per_graph.all_at_once = w->optimize && !r->is_volatile && !r->required.count ? r : NULL;
        r = relation_new(w->arena, per_graph, NULL, 0);
    }
    if (r && !renamed && binds_graph(r, graph))
        return r;
    return relation_join(w->arena, named_graphs(w, graph, renamed ? name : (slot){0}), r);
}

static relation *
translate_extend(rewriter *w, relation *input, const algebra *node, slot graph)
{
    expr *value = translate_expr(w, node->expression, &input, graph);
    const term *bound = translate_binding(w, node->variable);
    if (!value)
        return NULL;
    if (!bound) {
        relation model = {.kind = REL_EXTEND, .variable = node->variable, .expression = value};
        return relation_new(w->arena, model, &input, 1);
    }

    /* The variable is bound beforehand, so BIND becomes a test that the two values agree. */
    expr *known = constant_expr(w, bound);
    expr *either =
        translate_new_expr(w, (expr){.kind = EXPR_COALESCE}, (expr *[]){value, known}, 2);
    return translate_filter_by(
        w, input,
        translate_new_expr(w, (expr){.kind = EXPR_SAME_TERM}, (expr *[]){either, known}, 2));
}

static var_list
with_graph(rewriter *w, var_list variables, const relation *input, slot graph)
{
    return binds_graph(input, graph) ? var_set_with(w->arena, variables, graph.variable)
                                     : variables;
}

static relation *
translate_group(rewriter *w, relation *input, const algebra *node, slot graph)
{
    relation model = {.kind = REL_GROUP, .has_keys = node->variables.count > 0};
    model.aggregate_count = node->aggregate_count;
    model.aggregates =
        arena_copy(w->arena, node->aggregates, node->aggregate_count * sizeof(aggregate));
    for (size_t i = 0; model.aggregates && i < model.aggregate_count; i++) {
        aggregate *each = &model.aggregates[i];
        if (each->argument && !(each->argument = translate_expr(w, each->argument, &input, graph)))
            return NULL;
    }
    model.visible = visible_variables(w, node->inputs[0]);
    model.variables = with_graph(w, free_variables(w, node->variables, true), input, graph);
    if (!w->arena->failed && !model.has_keys && model.variables.count)
        return translate_graph_totals(w, model, input, graph);
    return relation_new(w->arena, model, &input, 1);
}

static relation *
translate_order(rewriter *w, relation *input, const algebra *node, slot graph)
{
    relation model = {.kind = REL_ORDER, .order_count = node->order_count, .limit = NO_LIMIT};
    model.order = arena_copy(w->arena, node->order, node->order_count * sizeof(order_condition));
    for (size_t i = 0; model.order && i < model.order_count; i++)
        if (!(model.order[i].key = translate_expr(w, model.order[i].key, &input, graph)))
            return NULL;
    return relation_new(w->arena, model, &input, 1);
}

relation *
translate_unary(rewriter *w, relation *input, const algebra *node, slot graph)
{
    relation model = {0};
    switch (node->kind) {
    case ALGEBRA_FILTER:
        return translate_filter(w, input, node->expression, graph);
    case ALGEBRA_EXTEND:
        return translate_extend(w, input, node, graph);
    case ALGEBRA_GROUP:
        return translate_group(w, input, node, graph);
    case ALGEBRA_ORDER:
        return translate_order(w, input, node, graph);
    case ALGEBRA_DISTINCT:
        model.kind = REL_DISTINCT;
        model.variables = with_graph(w, visible_variables(w, node->inputs[0]), input, graph);
        return relation_new(w->arena, model, &input, 1);
    case ALGEBRA_SLICE:
        model = (relation){.kind = REL_SLICE, .offset = node->offset, .limit = node->limit};
        model.variables = with_graph(w, (var_list){0}, input, graph);
        return relation_new(w->arena, model, &input, 1);
    default:
        return input; /* PROJECT and REDUCED */
    }
}

relation *
translate_pattern(rewriter *w, const algebra *node, slot graph)
{
    if (w->status != TRIVET_OK)
        return NULL;
    graph = translate_slot(w, graph);
    switch (node->kind) {
    case ALGEBRA_BGP:
        return translate_bgp(w, node->patterns, graph);
    case ALGEBRA_PATH:
        return translate_path(w, translate_slot(w, node->ends.at[SUBJECT]), node->path,
                              translate_slot(w, node->ends.at[OBJECT]), graph);
    case ALGEBRA_TRIPLE_TERM:
        return translate_triple_term(w, node);
    case ALGEBRA_VALUES:
        return translate_join_with_bindings(
            w, relation_new(w->arena, (relation){.kind = REL_VALUES, .values = node->values}, NULL,
                            0));
    case ALGEBRA_JOIN:
    case ALGEBRA_UNION:
        return translate_inputs(w, node, graph);
    case ALGEBRA_GRAPH:
        return translate_graph(w, node);
    case ALGEBRA_SERVICE:
        return translate_service(w, node, graph);
    default:
        break;
    }

    relation *left = translate_pattern(w, node->inputs[0], graph);
    if (!left)
        return NULL;
    if (node->count == 1)
        return translate_unary(w, left, node, graph);
    if (node->kind == ALGEBRA_LATERAL)
        return translate_lateral(w, left, node, graph);
    relation *right = translate_pattern(w, node->inputs[1], graph);
    if (!right)
        return NULL;
    return node->kind == ALGEBRA_MINUS
               ? translate_minus(w, node, left, right, graph)
               : translate_optional(w, left, right, node->expression, graph);
}
