/* From a query to its rules: refuses what could not be kept up, turns paths into atoms and UNION
 * into several rules, and lists the atoms of each. */
#include <assert.h>

#include "rdf/triple_term.h"
#include "reasoning/rule.h"
#include "sparql/algebra/inspect.h"
#include "sparql/algebra/rewrite.h"

enum { BRANCHES_MAX = 256 };

typedef struct {
    arena *arena;
    request *request;
    variable_pool variables;
    size_t written_variables; /* Those that stand in the body; guards add more. */
    const char *refused;      /* What the query has that a rule cannot. */
    rule *rule;
} compiler;

/* Refusing, and expanding paths */

static algebra *
expand_path(compiler *c, slot from, const path *route, slot to)
{
    if (route->kind == PATH_INVERSE)
        return expand_path(c, to, route->parts[0], from);
    if (route->kind == PATH_LINK) {
        quad_pattern link = {{from, {.constant = route->iri}, to}};
        return pattern_of_atoms(c->arena, &(atom){.pattern = &link}, 1);
    }
    bool sequence = route->kind == PATH_SEQUENCE;
    if (!sequence && route->kind != PATH_ALTERNATIVE) {
        c->refused = route->kind == PATH_NEGATED
                         ? "a path with !; use a variable and a FILTER"
                         : "a path with *, + or ?; write a recursive rule for it";
        return NULL;
    }
    algebra **inputs = arena_array(c->arena, algebra *, route->count);
    for (size_t i = 0; inputs && i < route->count; i++) {
        slot end = to;
        if (sequence && i + 1 < route->count)
            end = (slot){.variable = variable_pool_add(&c->variables, c->arena, "via")};
        inputs[i] = expand_path(c, from, route->parts[i], end);
        from = sequence ? end : from;
    }
    algebra model = {.kind = sequence ? ALGEBRA_JOIN : ALGEBRA_UNION};
    return inputs ? pattern_new(c->arena, model, inputs, route->count) : NULL;
}

static const char *
refusal_of(const compiler *c, const algebra *node)
{
    switch (node->kind) {
    case ALGEBRA_BGP:
        for (size_t i = 0; i < node->patterns.count; i++)
            if (function_registry_find_table(c->request->functions,
                                             node->patterns.items[i].at[PREDICATE].constant, false))
                return "a table function";
        return NULL;
    case ALGEBRA_EXTEND:
        return inspect_has_exists(node->expression) ? "EXISTS in a BIND; use it in a FILTER" : NULL;
    case ALGEBRA_LATERAL:
        return "LATERAL";
    case ALGEBRA_GRAPH:
        return "GRAPH";
    case ALGEBRA_SERVICE:
        return "SERVICE";
    default:
        return node->kind >= ALGEBRA_GROUP ? "a sub-select, an aggregate, ORDER BY or LIMIT" : NULL;
    }
}

/* A node_test that stops at the first node that is refused. The tree is the compiler's to change.
 */
static bool
prepare_node(const algebra *node, void *context)
{
    compiler *c = context;
    if (node->kind == ALGEBRA_PATH) {
        algebra *atoms = expand_path(c, node->ends.at[SUBJECT], node->path, node->ends.at[OBJECT]);
        if (!atoms)
            return true;
        *(algebra *)node = *atoms;
    }
    return (c->refused = refusal_of(c, node));
}

static bool
differs_each_time(const expr *e, void *context)
{
    (void)context;
    return e->kind == EXPR_NOW || (e->function && e->function->reads_clock) ||
           inspect_is_volatile_call(e);
}

static trivet_status
check_head(const compiler *c, trivet_error *err)
{
    const query *q = &c->request->query;
    var_bag bag = {.arena = c->arena};
    inspect_in_scope(q->pattern, &bag);
    var_list bound = var_bag_to_set(&bag);
    for (size_t i = 0; i < q->construct.count * GRAPH && !c->arena->failed; i++) {
        slot s = q->construct.items[i / GRAPH].at[i % GRAPH];
        if (s.constant && term_has_blank(s.constant))
            return error_set(
                err, TRIVET_UNSUPPORTED,
                "a rule cannot conclude a new blank node, as that would be another one "
                "each time; BIND an IRI instead");
        if (s.variable && !var_set_has(bound, s.variable))
            return error_set(err, TRIVET_INVALID, "nothing in this rule's WHERE binds ?%.100s",
                             c->variables.table.items[s.variable].name);
    }
    return TRIVET_OK;
}

static trivet_status
prepare_query(compiler *c, trivet_error *err)
{
    const query *q = &c->request->query;
    if (c->request->form != TRIVET_ASK && !q->construct.count)
        return error_set(
            err, TRIVET_INVALID,
            "a rule is a CONSTRUCT that concludes something, or an ASK for contradictions");
    if (q->dataset.default_count || q->dataset.named_count)
        c->refused = "FROM";
    else if (!inspect_find_node(q->pattern, prepare_node, c) &&
             inspect_find_in_pattern(q->pattern, differs_each_time, NULL))
        c->refused = "RAND, NOW, UUID, BNODE or anything else that differs each time";
    if (c->refused)
        return error_set(err, TRIVET_UNSUPPORTED, "a rule cannot have %s", c->refused);
    return check_head(c, err);
}

/* Branches */

/* The right sides of MINUS and OPTIONAL need not match. */
static size_t
required_inputs(const algebra *node)
{
    return node->kind == ALGEBRA_MINUS || node->kind == ALGEBRA_LEFT_JOIN ? 1 : node->count;
}

static size_t
count_branches(const algebra *node)
{
    size_t count = node->kind != ALGEBRA_UNION;
    for (size_t i = 0; i < required_inputs(node); i++) {
        size_t more = count_branches(node->inputs[i]);
        count = MIN(node->kind == ALGEBRA_UNION ? count + more : count * more, BRANCHES_MAX + 1);
    }
    return count;
}

/* A copy in which each UNION that must match has given way to one of its inputs. */
static algebra *
choose_branch(arena *a, const algebra *node, size_t number)
{
    for (size_t i = 0; node->kind == ALGEBRA_UNION; i++) {
        size_t count = count_branches(node->inputs[i]);
        if (number < count)
            return choose_branch(a, node->inputs[i], number);
        number -= count;
    }
    algebra *copy = pattern_new(a, *node, node->inputs, node->count);
    for (size_t i = 0; copy && i < required_inputs(node); i++) {
        size_t count = count_branches(node->inputs[i]);
        assert(count > 0);
        if (!(copy->inputs[i] = choose_branch(a, node->inputs[i], number % count)))
            return NULL;
        number /= count;
    }
    return copy;
}

/* The monotone body */

static algebra *
filter_without_exists(arena *a, algebra *input, expr *test)
{
    if (!inspect_has_exists(test))
        return pattern_new(a, (algebra){.kind = ALGEBRA_FILTER, .expression = test}, &input, 1);
    for (size_t i = 0; test->kind == EXPR_AND && i < test->count; i++)
        input = filter_without_exists(a, input, test->args[i]);
    return input;
}

static algebra *
make_monotone(arena *a, const algebra *node)
{
    if (node->kind == ALGEBRA_MINUS)
        return make_monotone(a, node->inputs[0]);
    if (node->kind == ALGEBRA_FILTER)
        return filter_without_exists(a, make_monotone(a, node->inputs[0]), node->expression);
    algebra *copy = pattern_new(a, *node, node->inputs, node->count);
    for (size_t i = 0; copy && i < node->count; i++)
        if (!(copy->inputs[i] = make_monotone(a, node->inputs[i])))
            return NULL;
    if (!copy || node->kind != ALGEBRA_LEFT_JOIN)
        return copy;
    algebra *with_or_without[] = {copy->inputs[1], pattern_of_atoms(a, NULL, 0)};
    return pattern_join(a, copy->inputs[0],
                        pattern_new(a, (algebra){.kind = ALGEBRA_UNION}, with_or_without, 2));
}

/* Atoms */

static void
add_atom(arena *a, atom_list *list, const quad_pattern *pattern)
{
    if (arena_grow(a, &list->items, &list->capacity, list->count + 1, sizeof(atom)))
        list->items[list->count++] = (atom){.pattern = pattern};
}

static void
add_atoms(arena *a, atom_list *list, quad_patterns patterns)
{
    for (size_t i = 0; i < patterns.count; i++)
        add_atom(a, list, &patterns.items[i]);
}

static void
list_required(arena *a, const algebra *node, atom_list *out)
{
    if (node->kind == ALGEBRA_BGP)
        add_atoms(a, out, node->patterns);
    for (size_t i = 0; node->kind != ALGEBRA_UNION && i < required_inputs(node); i++)
        list_required(a, node->inputs[i], out);
}

static void
list_optional(arena *a, const algebra *node, bool is_optional, atom_list *out)
{
    if (node->kind == ALGEBRA_BGP && is_optional)
        add_atoms(a, out, node->patterns);
    for (size_t i = 0; i < (node->kind == ALGEBRA_MINUS ? 1 : node->count); i++)
        list_optional(a, node->inputs[i], is_optional || i >= required_inputs(node), out);
}

/* Guards */

/* A part of a body that need not match, or a UNION's branch inside one. */
typedef struct {
    var_id *names;     /* By written variable: what it is called in guards, once that is chosen. */
    atom_list context; /* Renamed: the required atoms of this part and of those around it. */
} part;

static quad_pattern *
rename_atom(compiler *c, const part *in, const quad_pattern *written)
{
    assert(in->names); /* Outside the parts, a branch has no UNION left. */
    quad_pattern *renamed = arena_copy(c->arena, written, sizeof *written);
    for (unsigned at = 0; renamed && at < GRAPH; at++) {
        var_id variable = written->at[at].variable;
        if (variable && !in->names[variable])
            in->names[variable] = variable_pool_add(&c->variables, c->arena, "guard");
        renamed->at[at].variable = in->names[variable];
    }
    return renamed;
}

static void find_guards(compiler *c, const part *in, const algebra *node);

/* Each required atom of the part is a guard, with the others as its context. */
static void
enter_part(compiler *c, part inner, const algebra *node)
{
    arena *a = c->arena;
    rule *r = c->rule;
    atom_list outer = inner.context, written = {0};
    inner.context = (atom_list){0};
    list_required(a, node, &written);
    for (size_t i = 0; i < written.count; i++)
        add_atom(a, &inner.context, rename_atom(c, &inner, written.items[i].pattern));
    for (size_t i = 0; i < outer.count; i++)
        add_atom(a, &inner.context, outer.items[i].pattern);
    for (size_t i = 0; i < written.count && r->guard_count <= ATOMS_MAX; i++) {
        algebra *others =
            a->failed ? NULL : pattern_of_atoms(a, inner.context.items, inner.context.count);
        if (!others ||
            !arena_grow(a, &r->guards, &r->guard_capacity, r->guard_count + 1, sizeof(guard)))
            return;
        others->patterns.items[i] = others->patterns.items[--others->patterns.count];
        r->guards[r->guard_count++] =
            (guard){inner.context.items[i], others->patterns.count ? others : NULL};
    }
    if (!a->failed)
        find_guards(c, &inner, node);
}

/* Only the variables that `left` is sure to bind tie the part to it. */
static void
enter_beside(compiler *c, const part *outer, const algebra *left, const algebra *node)
{
    atom_list atoms = {0};
    list_required(c->arena, left, &atoms);
    var_list tied = atom_variables(c->arena, atoms.items, atoms.count);
    part inner = {arena_array(c->arena, var_id, c->written_variables), outer->context};
    for (size_t i = 0; inner.names && i < tied.count; i++)
        inner.names[tied.items[i]] = outer->names ? outer->names[tied.items[i]] : tied.items[i];
    if (inner.names)
        enter_part(c, inner, node);
}

static void
find_guards_in_exists(compiler *c, const part *in, const algebra *left, const expr *e)
{
    if (e && e->kind == EXPR_EXISTS)
        enter_beside(c, in, left, e->pattern);
    for (size_t i = 0; e && i < e->count; i++)
        find_guards_in_exists(c, in, left, e->args[i]);
}

static void
find_guards(compiler *c, const part *in, const algebra *node)
{
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == ALGEBRA_UNION)
            enter_part(c, *in, node->inputs[i]);
        else if (i < required_inputs(node))
            find_guards(c, in, node->inputs[i]);
        else
            enter_beside(c, in, node->inputs[0], node->inputs[i]);
    }
    if (node->count)
        find_guards_in_exists(c, in, node->inputs[0], node->expression);
}

/* Rules */

static bool
binds_in_head(const algebra *node, void *context)
{
    const atom_list *head = context;
    for (size_t i = 0; node->kind == ALGEBRA_EXTEND && i < head->count; i++)
        if (atom_position(&head->items[i], node->variable) < GRAPH)
            return true;
    return false;
}

static trivet_status
compile_branch(compiler *c, size_t branch, trivet_error *err)
{
    arena *a = c->arena;
    rule *r = c->rule;
    const query *q = &c->request->query;
    if (!(r->body = choose_branch(a, q->pattern, branch)))
        return out_of_memory(a->budget, err);
    add_atoms(a, &r->head, q->construct);
    list_required(a, r->body, &r->required);
    list_optional(a, r->body, false, &r->optional);
    find_guards(c, &(part){0}, r->body);
    r->monotone_body = r->guard_count ? make_monotone(a, r->body) : r->body;
    r->computes = inspect_find_node(r->body, binds_in_head, &r->head);
    if (a->failed)
        return out_of_memory(a->budget, err);
    return r->head.count + r->required.count + r->guard_count <= ATOMS_MAX
               ? TRIVET_OK
               : error_set(err, TRIVET_LIMIT, "a rule has at most %d triple patterns", ATOMS_MAX);
}

trivet_status
rule_set_compile(rule_set *set, request *r, const char *name, trivet_error *err)
{
    compiler c = {&set->arena, r, .variables.table = r->variables};
    TRY(prepare_query(&c, err));
    if (c.arena->failed)
        return out_of_memory(c.arena->budget, err);
    c.written_variables = c.variables.table.count;
    size_t branches = count_branches(r->query.pattern);
    if (branches > BRANCHES_MAX || set->count + branches > RULES_MAX)
        return error_set(err, TRIVET_LIMIT,
                         "a rule's UNIONs may combine in %d ways, and a store may have %d rules "
                         "with each of those counted",
                         BRANCHES_MAX, RULES_MAX);
    if (!arena_grow(c.arena, &set->rules, &set->capacity, set->count + branches, sizeof(rule)))
        return out_of_memory(c.arena->budget, err);
    for (size_t branch = 0; branch < branches; branch++) {
        c.rule = &set->rules[set->count++];
        *c.rule = (rule){.name = name, .request = r, .number = set->count};
        TRY(compile_branch(&c, branch, err));
    }
    /* A blank node of the body is a variable like any other, which DISTINCT must not pass over. */
    r->variables = c.variables.table;
    for (size_t i = 0; i < r->variables.count; i++)
        r->variables.items[i].hidden = false;
    return TRIVET_OK;
}
