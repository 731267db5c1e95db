/* Translates triple patterns and services, telling calls of table functions from the rest. */
#include <assert.h>

#include "sparql/algebra/passes.h"

struct table_binder {
    rewriter *rewriter;
    relation leaf;             /* Its sets of variables grow as the function declares them. */
    condition_list equalities; /* Between renamed outputs and the arguments that they stand for. */
};

const term *
table_binder_constant(const table_binder *binder, slot argument)
{
    const rewriter *w = binder->rewriter;
    return var_set_has(w->user_bound, argument.variable) ? translate_binding(w, argument.variable)
                                                         : argument.constant;
}

void
table_bind_input(table_binder *binder, slot argument)
{
    relation *leaf = &binder->leaf;
    assert(!leaf->possible.count);
    leaf->required = var_set_with(binder->rewriter->arena, leaf->required, argument.variable);
}

static expr *
slot_expr(rewriter *w, slot s)
{
    expr model = {.kind = s.constant ? EXPR_CONSTANT : EXPR_VARIABLE, s.variable, s.constant};
    return translate_new_expr(w, model, NULL, 0);
}

var_id
table_bind_output(table_binder *binder, slot argument, bool always_bound)
{
    rewriter *w = binder->rewriter;
    relation *leaf = &binder->leaf;
    var_id output = argument.variable;
    if (!output || var_set_has(leaf->required, output) || var_set_has(leaf->possible, output)) {
        output = variable_pool_add(w->variables, w->arena, "output");
        expr *pair[] = {slot_expr(w, (slot){.variable = output}), slot_expr(w, argument)};
        if (!always_bound)
            pair[0] = translate_new_expr(w, (expr){.kind = EXPR_COALESCE}, pair, 2);
        expr *test = translate_new_expr(w, (expr){.kind = EXPR_SAME_TERM}, pair, 2);
        condition_list_add(w->arena, &binder->equalities, condition_new(w->arena, test));
    }
    leaf->possible = var_set_with(w->arena, leaf->possible, output);
    if (always_bound)
        leaf->certain = var_set_with(w->arena, leaf->certain, output);
    return output;
}

static relation *
translate_call(rewriter *w, table_call model, slot graph)
{
    const table_function *function = model.function->table;
    table_call *call = arena_copy(w->arena, &model, sizeof model);
    table_binder binder = {w, .leaf = {.kind = REL_FUNCTION, .call = call}};
    if (w->arena->failed || w->status != TRIVET_OK ||
        (w->status = function->bind(call, &binder, w->arena, w->err)) != TRIVET_OK)
        return NULL;

    w->has_calls = true;
    relation *leaf = &binder.leaf;
    if (function->reads_graph)
        leaf->pattern.at[GRAPH] = graph;
    if (function->reads_graph && function->annotates) {
        leaf->required = var_set_with(w->arena, leaf->required, graph.variable);
    } else if (function->reads_graph) {
        leaf->certain = var_set_with(w->arena, leaf->certain, graph.variable);
        leaf->possible = var_set_with(w->arena, leaf->possible, graph.variable);
    }

    relation *r = translate_join_with_bindings(w, relation_new(w->arena, *leaf, NULL, 0));
    return relation_filter(w->arena, r, binder.equalities);
}

/* The parser moves paths behind the triples beside them, and `[ ... ]` before the triple that holds
 * it. So what a named predicate or a path leads to is given, wherever in the join it stands. */
static void
add_objects(const relation *r, var_bag *objects)
{
    if (r->kind == REL_PATH || (r->kind == REL_PATTERN && r->pattern.at[PREDICATE].constant))
        var_bag_add(objects, r->pattern.at[OBJECT].variable);
    for (size_t i = 0; r->kind == REL_JOIN && i < r->count; i++)
        add_objects(r->inputs[i], objects);
}

void
translate_note_given_variables(rewriter *w, const relation *r, var_list given, var_list constants)
{
    if (r->kind == REL_FUNCTION)
        r->call->given = given;
    if (r->kind == REL_PER_ROW && r->all_at_once)
        translate_note_given_variables(w, r->all_at_once, r->required, r->required);
    if (r->kind == REL_JOIN) {
        var_bag objects = {.arena = w->arena};
        add_objects(r, &objects);
        given = var_set_union(w->arena, given, var_bag_to_set(&objects));
    }
    /* The right side of a MINUS, and the input of a sub-select's modifiers, start afresh. */
    bool is_minus = r->kind == REL_MINUS || (r->kind == REL_ANTI_JOIN && r->variables.count);
    for (size_t i = 0; i < r->count; i++) {
        bool afresh = r->kind >= REL_GROUP || (is_minus && i > 0);
        translate_note_given_variables(w, r->inputs[i], afresh ? constants : given, constants);
        if (r->kind != REL_UNION && i + 1 < r->count)
            given = var_set_union(w->arena, given, r->inputs[i]->possible);
    }
}

bool
table_call_is_given(const table_call *call, slot argument)
{
    return argument.constant || var_set_has(call->given, argument.variable);
}

relation *
translate_triple_term(rewriter *w, const algebra *node)
{
    slot *slots = arena_array(w->arena, slot, 1 + GRAPH);
    if (!slots)
        return NULL;
    slots[0] = translate_slot(w, (slot){.variable = node->variable});
    for (unsigned at = 0; at < GRAPH; at++)
        slots[1 + at] = translate_slot(w, node->ends.at[at]);
    table_call call = {&triple_term_function, .subject = {slots, 1, false},
                       .object = {slots + 1, GRAPH, true}};
    return translate_call(w, call, (slot){0});
}

/* Services */

relation *
translate_service(rewriter *w, const algebra *node, slot graph)
{
    const function_definition *function =
        function_registry_find_table(w->functions, node->service.endpoint.constant, true);
    if (function)
        return translate_call(w, (table_call){function, .group = node->inputs[0]}, graph);

    var_bag bag = {.arena = w->arena};
    inspect_in_scope(node, &bag);
    for (size_t i = 0; i < bag.list.count; i++)
        if (w->variables->table.items[bag.list.items[i]].hidden)
            bag.list.items[i] = VAR_NONE;
    relation model = {.kind = REL_SERVICE, .source = node};
    model.possible = var_set_of(w->arena, bag.list);
    model.required = var_set_with(w->arena, (var_list){0}, node->service.endpoint.variable);
    return translate_join_with_bindings(w, relation_new(w->arena, model, NULL, 0));
}

/* Triple patterns
 *
 * The parser has expanded each `( ... )` into rdf:first and rdf:rest patterns on hidden variables.
 * Where such a list is a function's argument, it is put together again and its patterns are
 * dropped. */

/* Only an IRI in the query's text names a function. The value of a bound variable never does. */
static const function_definition *
function_of(const rewriter *w, const quad_pattern *pattern)
{
    return function_registry_find_table(w->functions, pattern->at[PREDICATE].constant, false);
}

static predicate_rule
rule_of(const rewriter *w, const quad_pattern *pattern)
{
    return function_registry_find_rule(w->no_rules ? NULL : w->functions,
                                       pattern->at[PREDICATE].constant);
}

bool
translate_has_call(const rewriter *w, quad_patterns patterns)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (function_of(w, &patterns.items[i]) || rule_of(w, &patterns.items[i]).test)
            return true;
    return false;
}

static bool
is_iri(slot s, span iri)
{
    return s.constant && s.constant->kind == TRIVET_IRI && span_equal(s.constant->text, iri);
}

typedef struct {
    const slot *first, *rest;
    bool matches_data; /* An ordinary pattern mentions it too, so it is a node of the data. */
    bool is_argument;
} list_cell;

typedef struct {
    var_list variables; /* The set of hidden variables that are subjects. */
    list_cell *cells;   /* One for each of them. */
} list_cells;

static list_cell *
cell_of(const list_cells *lists, slot s)
{
    return var_set_has(lists->variables, s.variable)
               ? &lists->cells[var_set_rank(lists->variables, s.variable)]
               : NULL;
}

static list_cells
find_list_cells(rewriter *w, quad_patterns patterns, const function_definition **called)
{
    var_bag subjects = {.arena = w->arena};
    for (size_t i = 0; i < patterns.count; i++) {
        var_id subject = patterns.items[i].at[SUBJECT].variable;
        if (subject && w->variables->table.items[subject].hidden)
            var_bag_add(&subjects, subject);
    }
    list_cells lists = {.variables = var_bag_to_set(&subjects)};
    if (!(lists.cells = arena_array(w->arena, list_cell, lists.variables.count)))
        return (list_cells){0};

    for (size_t i = 0; i < patterns.count; i++) {
        const slot *at = patterns.items[i].at;
        if (called[i])
            continue;
        list_cell *subject = cell_of(&lists, at[SUBJECT]), *object = cell_of(&lists, at[OBJECT]);
        bool links = subject && !subject->rest && is_iri(at[PREDICATE], SPAN(RDF_NS "rest"));
        if (links)
            subject->rest = &at[OBJECT];
        else if (subject && !subject->first && is_iri(at[PREDICATE], SPAN(RDF_NS "first")))
            subject->first = &at[OBJECT];
        else if (subject)
            subject->matches_data = true;
        if (object && !links)
            object->matches_data = true;
    }
    return lists;
}

/* Whether a whole list starts at `head`. The number of cells bounds the walk around a cycle. */
static bool
measure_list(const list_cells *lists, slot head, size_t *length)
{
    for (*length = 0; !is_iri(head, SPAN(RDF_NS "nil")); ++*length) {
        const list_cell *cell = cell_of(lists, head);
        if (!cell || !cell->first || !cell->rest || cell->matches_data ||
            *length == lists->variables.count)
            return false;
        head = *cell->rest;
    }
    return true;
}

static call_arguments
read_arguments(rewriter *w, const list_cells *lists, slot side)
{
    size_t length;
    bool is_list = measure_list(lists, side, &length);
    size_t count = is_list ? length : 1;
    slot *items = arena_array(w->arena, slot, count);
    for (size_t i = 0; items && i < count; i++) {
        list_cell *cell = is_list ? cell_of(lists, side) : NULL;
        items[i] = translate_slot(w, cell ? *cell->first : side);
        if (cell) {
            cell->is_argument = true;
            side = *cell->rest;
        }
    }
    return (call_arguments){items, count, is_list};
}

static bool
is_in_argument(const list_cells *lists, const quad_pattern *pattern)
{
    const list_cell *cell = cell_of(lists, pattern->at[SUBJECT]);
    return cell && cell->is_argument;
}

static relation *
stored_triples(rewriter *w, const quad_pattern *written, slot graph)
{
    relation leaf = {.kind = REL_PATTERN, .pattern.at[GRAPH] = graph};
    for (unsigned at = 0; at < GRAPH; at++)
        leaf.pattern.at[at] = translate_slot(w, written->at[at]);
    return relation_new(w->arena, leaf, NULL, 0);
}

relation *
translate_bgp(rewriter *w, quad_patterns patterns, slot graph)
{
    relation **inputs = arena_array(w->arena, relation *, patterns.count);
    const function_definition **called =
        arena_array(w->arena, const function_definition *, patterns.count);
    if (!inputs || !called)
        return NULL;
    bool has_call = false;
    for (size_t i = 0; i < patterns.count; i++)
        has_call |= (called[i] = function_of(w, &patterns.items[i])) != NULL;
    list_cells lists = has_call ? find_list_cells(w, patterns, called) : (list_cells){0};
    for (size_t i = 0; has_call && i < patterns.count; i++) {
        table_call call = {.function = called[i]};
        if (!call.function)
            continue;
        call.subject = read_arguments(w, &lists, patterns.items[i].at[SUBJECT]);
        call.object = read_arguments(w, &lists, patterns.items[i].at[OBJECT]);
        inputs[i] = translate_call(w, call, graph);
    }

    /* Rules come last, as they draw on the plain patterns beside them. */
    for (size_t i = 0; i < patterns.count; i++)
        if (!called[i] && !is_in_argument(&lists, &patterns.items[i]) &&
            !rule_of(w, &patterns.items[i]).test)
            inputs[i] = stored_triples(w, &patterns.items[i], graph);
    for (size_t i = 0; i < patterns.count; i++) {
        predicate_rule rule = inputs[i] ? (predicate_rule){0} : rule_of(w, &patterns.items[i]);
        if (rule.test)
            inputs[i] = translate_rule(w, rule, stored_triples(w, &patterns.items[i], graph),
                                       inputs, patterns.count);
    }

    size_t count = 0;
    for (size_t i = 0; i < patterns.count; i++)
        if (called[i] || !is_in_argument(&lists, &patterns.items[i]))
            inputs[count++] = inputs[i];
    return count == 1 ? inputs[0]
                      : relation_new(w->arena, (relation){.kind = REL_JOIN}, inputs, count);
}
