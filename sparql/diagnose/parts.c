/* Splits a pattern into parts, and finds a minimal set of them that has no solution.
 *
 * A set of parts is a relaxation of the pattern: if the pattern has a solution, so has the set. For
 * that to hold, a step is never separated from the parts that bind its variables. Without them
 * FILTER(?age > 3) would reject every row, and NOT EXISTS would test something else. */
#include "sparql/algebra/function_registry.h"
#include "sparql/diagnose/diagnoser.h"

/* Splitting */

/* Of all parts, with those that are in no set. */
enum { LISTED_MAX = 256 };

typedef struct {
    diagnoser *d;
    part_list list;
} splitter;

static var_list
variables_of(diagnoser *d, void (*gather)(const algebra *, var_bag *), const algebra *node)
{
    var_bag bag = {.arena = &d->arena};
    gather(node, &bag);
    return var_bag_to_set(&bag);
}

/* The part alone: a step is given the empty pattern as its input. */
static const algebra *
node_of_part(diagnoser *d, const part *p, const algebra *input)
{
    if (p->kind == PART_CONDITION)
        return node_filter(d, p->condition, input);
    return p->kind > PART_CONDITION ? node_new(d, *p->node, input) : p->node;
}

/* A SERVICE must not be asked again, and a random condition proves nothing by failing once. */
static bool
may_run(const diagnoser *d, const part *p, const algebra *alone)
{
    return !inspect_calls_service(alone, d->original->functions) &&
           !(p->kind == PART_CONDITION && inspect_pattern_is_volatile(alone));
}

static void
add_part(splitter *s, part p)
{
    diagnoser *d = s->d;
    part_list *list = &s->list;
    if (p.kind < PART_CONDITION)
        p.first = list->count;
    if (p.kind != PART_GRAPH) {
        /* What is past the size of a set is left out, which relaxes the pattern too. */
        bool full = list->all == UINT64_MAX || list->count >= LISTED_MAX;
        const algebra *alone = full || d->arena.failed ? NULL : node_of_part(d, &p, NULL);
        if (!alone)
            return;
        p.bit = may_run(d, &p, alone) ? list->all + 1 : 0;
        list->all |= p.bit;
        p.binds = variables_of(d, inspect_in_scope, alone);
        p.mentions = variables_of(d, inspect_pattern_variables, alone);
        if (p.kind < PART_CONDITION)
            p.binds = var_set_with(&d->arena, p.binds, p.graph.variable);
        p.mentions = var_set_union(&d->arena, p.mentions, p.binds);
    }
    if (arena_grow(&d->arena, &list->items, &list->capacity, list->count + 1, sizeof p))
        list->items[list->count++] = p;
}

static bool
calls_function(const diagnoser *d, const quad_pattern *triple)
{
    return function_registry_find_table(d->original->functions, triple->at[PREDICATE].constant,
                                        false);
}

static bool
is_list_cell(const diagnoser *d, const quad_pattern *triple)
{
    const term *predicate = triple->at[PREDICATE].constant;
    var_id subject = triple->at[SUBJECT].variable;
    return subject && d->query.request->variables.items[subject].hidden && predicate &&
           (span_equal(predicate->text, SPAN(RDF_NS "first")) ||
            span_equal(predicate->text, SPAN(RDF_NS "rest")));
}

/* The first triple from `start` on that is no cell of a list; or else the last one. */
static size_t
skip_cells(const diagnoser *d, quad_patterns triples, size_t start)
{
    while (start + 1 < triples.count && is_list_cell(d, &triples.items[start]))
        start++;
    return start;
}

/* Calls that share a subject's list, as in `(?a ?b) :f 1, 2`, cannot be parted from each other. */
static size_t
last_call_of_subject(const diagnoser *d, quad_patterns triples, size_t call)
{
    var_id subject = triples.items[call].at[SUBJECT].variable;
    while (subject && d->query.request->variables.items[subject].hidden &&
           call + 1 < triples.count) {
        size_t next = skip_cells(d, triples, call + 1);
        if (triples.items[next].at[SUBJECT].variable != subject ||
            !calls_function(d, &triples.items[next]))
            break;
        call = next;
    }
    return call;
}

/* The parser puts the cells of a list right before the triple that has it. If that calls a table
 * function, they are its arguments and stay with it. */
static void
split_triples(splitter *s, quad_patterns triples, slot graph)
{
    diagnoser *d = s->d;
    for (size_t start = 0, last = 0; start < triples.count; start = ++last) {
        last = skip_cells(d, triples, start);
        if (calls_function(d, &triples.items[last])) {
            last = last_call_of_subject(d, triples, last);
            algebra call = {ALGEBRA_BGP, .patterns = {&triples.items[start], last + 1 - start}};
            add_part(s, (part){PART_CALL, node_new(d, call, NULL), .graph = graph});
            continue;
        }
        for (quad_pattern *triple = &triples.items[start]; triple <= &triples.items[last];
             triple++) {
            algebra one = {ALGEBRA_BGP, .patterns = {triple, 1}};
            add_part(s,
                     (part){PART_TRIPLE, node_new(d, one, NULL), .ends = triple, .graph = graph});
        }
    }
}

static void
split_condition(splitter *s, part step, const expr *condition)
{
    for (size_t i = 0; condition->kind == EXPR_AND && i < condition->count; i++)
        split_condition(s, step, condition->args[i]);
    step.condition = condition;
    if (condition->kind != EXPR_AND)
        add_part(s, step);
}

static part_kind
kind_of(const algebra *node)
{
    switch (node->kind) {
    case ALGEBRA_PATH:
        return PART_PATH;
    case ALGEBRA_VALUES:
        return PART_VALUES;
    case ALGEBRA_SERVICE:
        return PART_CALL;
    case ALGEBRA_FILTER:
        return PART_CONDITION;
    case ALGEBRA_EXTEND:
        return PART_BIND;
    case ALGEBRA_LEFT_JOIN:
        return PART_OPTIONAL;
    case ALGEBRA_LATERAL:
        return PART_LATERAL;
    case ALGEBRA_MINUS:
        return PART_MINUS;
    case ALGEBRA_GRAPH:
        return PART_GRAPH;
    default:
        return PART_NESTED;
    }
}

/* Whether the node can be left out, and its inputs joined. A projection can, because the variables
 * that it hides are numbered apart. */
static bool
is_transparent(const algebra *node)
{
    return node->kind == ALGEBRA_JOIN || node->kind == ALGEBRA_PROJECT ||
           node->kind == ALGEBRA_DISTINCT || node->kind == ALGEBRA_REDUCED ||
           node->kind == ALGEBRA_ORDER;
}

static bool
has_only_steps(const part_list *list, size_t first)
{
    for (size_t i = first; i < list->count; i++)
        if (list->items[i].kind < PART_CONDITION)
            return false;
    return true;
}

static void
split(splitter *s, const algebra *node, slot graph)
{
    if (node->kind == ALGEBRA_BGP) {
        split_triples(s, node->patterns, graph);
        return;
    }
    if (is_transparent(node)) {
        for (size_t i = 0; i < node->count; i++)
            split(s, node->inputs[i], graph);
        return;
    }
    part p = {kind_of(node), node, .graph = graph, .first = s->list.count};
    if (p.kind == PART_PATH)
        p.ends = &node->ends;
    part_set earlier = s->list.all;
    if (p.kind >= PART_CONDITION)
        split(s, node->inputs[0], p.kind == PART_GRAPH ? node->graph : graph);
    if (p.kind == PART_GRAPH && has_only_steps(&s->list, p.first)) {
        /* No part inside could bind the graph's variable, so the GRAPH stays whole. */
        p.kind = PART_NESTED;
        s->list.count = p.first;
        s->list.all = earlier;
    }
    if (p.kind == PART_CONDITION)
        split_condition(s, p, node->expression);
    else
        add_part(s, p);
}

/* Dependencies */

static bool
always_binds(const part *p)
{
    const inline_data *table = p->kind == PART_VALUES ? &p->node->values : NULL;
    for (size_t i = 0; table && i < table->rows * table->variables.count; i++)
        if (!table->cells[i])
            return false;
    return p->kind <= PART_VALUES;
}

/* One part that always binds a variable is enough. If there is none, all that may bind it are
 * needed, and one that is never run rules the step out. */
static void
add_needs(diagnoser *d, part_list *list, part *p, var_id variable, size_t *capacity)
{
    const part *from = p->kind == PART_CALL ? list->items : &list->items[p->first];
    const part *to = p->kind == PART_CALL ? list->items + list->count : p;
    part_set certain = 0;
    for (const part *other = from; other < to; other++)
        if (var_set_has(other->binds, variable) && always_binds(other))
            certain |= other->bit;
    for (const part *other = from; other < to; other++) {
        if (other == p || !var_set_has(other->binds, variable) ||
            !arena_grow(&d->arena, &p->needs, capacity, p->need_count + 1, sizeof *p->needs))
            continue;
        p->needs[p->need_count++] = certain ? certain : other->bit;
        if (certain)
            return;
    }
}

static void
link_part(diagnoser *d, part_list *list, part *p)
{
    size_t capacity = 0;
    for (size_t i = 0; (p->kind == PART_CALL || p->kind >= PART_CONDITION) && i < p->mentions.count;
         i++)
        add_needs(d, list, p, p->mentions.items[i], &capacity);
    FOR_EACH (other, list->items, list->count) {
        if (var_set_overlaps(p->mentions, other->mentions))
            p->neighbours |= other->bit;
        if (p->kind == PART_OPTIONAL && other >= &list->items[p->first] && other < p &&
            other->kind != PART_OPTIONAL)
            p->binds = var_set_minus(&d->arena, p->binds, other->binds);
    }
}

part_list
parts_split(diagnoser *d, const algebra *pattern)
{
    splitter s = {.d = d};
    if (pattern && !diagnoser_is_done(d))
        split(&s, pattern, (slot){0});
    for (size_t i = 0; i < s.list.count; i++)
        if (s.list.items[i].bit)
            link_part(d, &s.list, &s.list.items[i]);
    return s.list;
}

static void
add_predicates(predicate_list *list, const path *route)
{
    if (route->kind == PATH_LINK && list->count < PREDICATES_MAX)
        list->items[list->count++] = route->iri;
    for (size_t i = 0; route->kind != PATH_NEGATED && i < route->count; i++)
        add_predicates(list, route->parts[i]);
}

predicate_list
path_predicates(const path *route)
{
    predicate_list list = {0};
    add_predicates(&list, route);
    return list;
}

static bool
is_setting(const quad_pattern *triple)
{
    const term *predicate = triple->at[PREDICATE].constant;
    return predicate && span_starts_with(predicate->text, SPAN("urn:trivet:"));
}

static void
read_service_member(diagnoser *d, const algebra *node, service_group *out, size_t *capacity)
{
    quad_patterns *settings = &out->settings;
    if (node->kind == ALGEBRA_JOIN) {
        for (size_t i = 0; i < node->count; i++)
            read_service_member(d, node->inputs[i], out, capacity);
    } else if (node->kind != ALGEBRA_BGP || !node->patterns.count ||
               !is_setting(node->patterns.items)) {
        out->pattern = node_join(d, out->pattern, node);
    } else if (arena_grow(&d->arena, &settings->items, capacity,
                          settings->count + node->patterns.count, sizeof(quad_pattern))) {
        for (size_t i = 0; i < node->patterns.count; i++)
            settings->items[settings->count++] = node->patterns.items[i];
    }
}

service_group
part_read_service(diagnoser *d, const part *p)
{
    service_group found = {0};
    if (p->node->kind == ALGEBRA_SERVICE)
        read_service_member(d, p->node->inputs[0], &found, &(size_t){0});
    return found.settings.count ? found : (service_group){0};
}

/* Sets */

static part_set
drop_unsupported(const part_list *parts, part_set set)
{
    selection s = {.parts = parts, .set = set};
    FOR_EACH_PART (p, s)
        for (size_t i = 0; i < p->need_count; i++)
            if (!(p->needs[i] & set))
                return drop_unsupported(parts, set & ~p->bit);
    return set;
}

part_set
parts_without(const part_list *parts, part_set set, const part *removed)
{
    return drop_unsupported(parts, set & ~removed->bit);
}

part_set
parts_connected(const part_list *parts, part_set set, part_set start)
{
    selection reached = {.parts = parts, .set = start & set};
    FOR_EACH_PART (p, reached)
        start |= p->neighbours;
    return (start & set) == reached.set ? reached.set : parts_connected(parts, set, start);
}

/* Assembling */

static const algebra *assemble_range(diagnoser *d, const selection *s, size_t start, size_t end);

/* Joins `outer` below the steps of the pattern, so that their expressions see its variables. */
static const algebra *
join_correlated(diagnoser *d, const algebra *outer, const algebra *node)
{
    if (is_transparent(node)) {
        for (size_t i = 0; i < node->count; i++)
            outer = join_correlated(d, outer, node->inputs[i]);
        return outer;
    }
    if (node->kind == ALGEBRA_UNION) {
        const algebra **branches = arena_array(&d->arena, const algebra *, node->count);
        for (size_t i = 0; branches && i < node->count; i++)
            branches[i] = join_correlated(d, outer, node->inputs[i]);
        return node_with_inputs(d, *node, branches, node->count);
    }
    part_kind kind = kind_of(node);
    return kind >= PART_CONDITION && kind != PART_GRAPH
               ? node_new(d, *node, join_correlated(d, outer, node->inputs[0]))
               : node_join(d, outer, node);
}

static const algebra *
assemble_part(diagnoser *d, const selection *s, size_t index)
{
    const part *p = &s->parts->items[index];
    const algebra *input = assemble_range(d, s, p->first, index), *inner = s->replacement;
    if (p->kind == PART_GRAPH)
        return input && !s->without_graphs ? node_in_graph(d, p->node->graph, input) : input;
    if (p != s->replaced)
        return p->bit & s->set ? node_of_part(d, p, input) : input;
    if (inner && (p->kind == PART_CONDITION || p->kind == PART_LATERAL))
        return join_correlated(d, input, inner);
    if (inner && inner->kind == ALGEBRA_FILTER)
        return node_filter(d, inner->expression, node_join(d, input, inner->inputs[0]));
    return node_join(d, input, inner);
}

static const algebra *
assemble_range(diagnoser *d, const selection *s, size_t start, size_t end)
{
    const algebra *joined = NULL;
    for (; end > start; end = s->parts->items[end - 1].first)
        joined = node_join(d, assemble_part(d, s, end - 1), joined);
    return joined;
}

const algebra *
parts_assemble(diagnoser *d, selection s)
{
    return assemble_range(d, &s, 0, s.parts->count);
}

/* The core */

static bool
is_empty(diagnoser *d, const part_list *parts, part_set set, bool essential)
{
    const algebra *pattern = parts_assemble(d, (selection){.parts = parts, .set = set});
    return probe_run(d, (probe){.pattern = pattern, .essential = essential}) == PROBE_EMPTY;
}

/* Sets that share no variable are probed one at a time, which spares their cross product. Single
 * parts are known to have solutions. */
static part_set
find_empty_component(diagnoser *d, const part_list *parts, part_set set, bool essential)
{
    for (part_set component; set; set &= ~component) {
        component = parts_connected(parts, set, set & -set);
        if ((component & (component - 1)) && is_empty(d, parts, component, essential))
            return component;
    }
    return 0;
}

/* Most mistakes leave one part without a match, and one part is quick to probe. Otherwise each part
 * is left out in turn, and stays out if the rest still has no solution. */
part_set
parts_find_core(diagnoser *d, const part_list *parts)
{
    selection all = {.parts = parts, .set = parts->all};
    for (part_kind kind = PART_TRIPLE; kind <= PART_LATERAL; kind++)
        FOR_EACH_PART (p, all)
            if (p->kind == kind && !p->need_count && is_empty(d, parts, p->bit, true))
                return p->bit;

    double started = clock_seconds();
    part_set core = find_empty_component(d, parts, drop_unsupported(parts, parts->all), true);
    d->search_seconds = MAX(d->search_seconds, 2 * (clock_seconds() - started));
    for (size_t i = parts->count; i-- > 0;) {
        const part *p = &parts->items[i];
        part_set smaller =
            p->bit & core ? find_empty_component(d, parts, parts_without(parts, core, p), false)
                          : 0;
        core = smaller ? smaller : core;
    }
    return core;
}
