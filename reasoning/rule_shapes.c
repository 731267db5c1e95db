/* Recognizing the shapes of rule that would otherwise conclude each fact many times over. */
#include "reasoning/rule.h"
#include "sparql/algebra/inspect.h"

static bool
same_slot(const atom *a, unsigned in_a, const atom *b, unsigned in_b)
{
    return a->ids[in_a] == b->ids[in_b] && atom_variable(a, in_a) == atom_variable(b, in_b);
}

unsigned
rule_uses_of(const rule *r, var_id variable)
{
    unsigned uses = 0;
    for (size_t i = 0; variable && i < r->required.count; i++)
        for (unsigned at = 0; at < GRAPH; at++)
            uses += atom_variable(&r->required.items[i], at) == variable;
    return uses;
}

static bool
is_more_than_atoms(const algebra *node, void *context)
{
    (void)context;
    return node->kind != ALGEBRA_BGP && node->kind != ALGEBRA_JOIN;
}

static bool
has_only_atoms(const algebra *body)
{
    return !inspect_find_node(body, is_more_than_atoms, NULL);
}

static bool
has_only_atoms_and_filter(const rule *r)
{
    return !r->guard_count &&
           has_only_atoms(r->body->kind == ALGEBRA_FILTER ? r->body->inputs[0] : r->body);
}

static var_list
tested_variables(arena *a, const rule *r)
{
    return r->body->kind == ALGEBRA_FILTER ? inspect_variable_set(a, r->body->expression)
                                           : (var_list){0};
}

/* A branch of a UNION may lack a variable of the head. */
static bool
binds_whole_head(const rule *r)
{
    FOR_EACH (head, r->head.items, r->head.count)
        for (unsigned at = 0; at < GRAPH; at++)
            if (!head->ids[at] && !rule_uses_of(r, atom_variable(head, at)))
                return false;
    return true;
}

static bool
is_chain(const rule *r, const atom *first, const atom *second)
{
    const atom *head = r->head.items;
    return same_slot(head, PREDICATE, first, PREDICATE) &&
           same_slot(head, PREDICATE, second, PREDICATE) &&
           same_slot(head, SUBJECT, first, SUBJECT) && same_slot(first, OBJECT, second, SUBJECT) &&
           same_slot(head, OBJECT, second, OBJECT) &&
           rule_uses_of(r, atom_variable(head, SUBJECT)) == 1 &&
           rule_uses_of(r, atom_variable(first, OBJECT)) == 2 &&
           rule_uses_of(r, atom_variable(head, OBJECT)) == 1;
}

static void
recognize_transitive(arena *a, rule *r)
{
    atom *atoms = r->required.items, others[ATOMS_MAX];
    var_id predicate = atom_variable(r->head.items, PREDICATE);
    /* A variable needs a condition that binds it, and a constant has none. */
    if (predicate ? rule_uses_of(r, predicate) < 3 : r->required.count != 2)
        return;
    size_t count = r->required.count, other_count = 0;
    for (size_t i = 0; i < count * count && !r->is_transitive; i++) {
        atom *first = &atoms[i / count], *second = &atoms[i % count];
        if (first != second && is_chain(r, first, second)) {
            r->is_transitive = first->is_link = second->is_link = true;
            r->middle = atom_variable(first, OBJECT);
        }
    }
    for (size_t i = 0; r->is_transitive && i < count; i++)
        if (!atoms[i].is_link)
            others[other_count++] = atoms[i];
    r->condition = other_count ? pattern_of_atoms(a, others, other_count) : NULL;
}

static bool
is_symmetric(const rule *r)
{
    const atom *head = r->head.items, *body = r->required.items;
    return r->required.count == 1 && head->ids[PREDICATE] &&
           same_slot(head, PREDICATE, body, PREDICATE) && same_slot(head, SUBJECT, body, OBJECT) &&
           same_slot(head, OBJECT, body, SUBJECT) &&
           rule_uses_of(r, atom_variable(head, SUBJECT)) == 1 &&
           rule_uses_of(r, atom_variable(head, OBJECT)) == 1;
}

static bool
is_transitive_predicate(const rule_set *set, unsigned stratum, term_id predicate)
{
    for (size_t i = 0; predicate && i < set->count; i++)
        if (set->rules[i].is_transitive && set->rules[i].stratum == stratum &&
            set->rules[i].head.items->ids[PREDICATE] == predicate)
            return true;
    return false;
}

bool
rule_set_has_symmetry(const rule_set *set, unsigned stratum, term_id predicate)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->rules[i].is_symmetric && set->rules[i].stratum == stratum &&
            set->rules[i].head.items->ids[PREDICATE] == predicate)
            return true;
    return false;
}

/* Whether the head is `moved` with one term exchanged for what `step` links it to, as an instance
 * moves up to a superclass. If such links are transitive, one step reaches all that two could.
 * Returns the term's position, or GRAPH. */
static unsigned
moved_position(const rule *r, const atom *moved, const atom *step, var_list tested)
{
    const atom *head = r->head.items;
    unsigned changed = 0, at = 0;
    for (unsigned i = 0; i < GRAPH; i++)
        if (!same_slot(head, i, moved, i)) {
            changed++;
            at = i;
        }
    var_id from = atom_variable(moved, at), to = atom_variable(head, at);
    bool moves = changed == 1 && rule_uses_of(r, from) == 2 && rule_uses_of(r, to) == 1 &&
                 atom_position(step, from) < GRAPH && atom_position(step, to) < GRAPH &&
                 !var_set_has(tested, from) && !var_set_has(tested, to);
    return moves ? at : GRAPH;
}

static void
recognize_inheritance(rule_set *set, rule *r)
{
    if (r->required.count != 2 || !has_only_atoms_and_filter(r))
        return;
    var_list tested = tested_variables(&set->arena, r);
    for (size_t i = 0; i < 2; i++) {
        atom *moved = &r->required.items[i], *step = &r->required.items[1 - i];
        unsigned at = moved_position(r, moved, step, tested);
        if (at == GRAPH || !is_transitive_predicate(set, r->stratum, step->ids[PREDICATE]))
            continue;
        if (rule_set_has_symmetry(set, r->stratum, step->ids[PREDICATE]) &&
            atom_position(moved, atom_variable(step, SUBJECT)) < GRAPH) {
            r->equivalence.link = step;
            r->equivalence.copied = moved;
        } else {
            r->inheritance.moved = moved;
            r->inheritance.position = at;
        }
        return;
    }
}

static void
recognize_axiom(arena *a, rule *r)
{
    var_list nodes = {0}, in_axiom = {0}, in_rest = {0};
    size_t variable_predicates = 0;
    FOR_EACH (each, r->required.items, r->required.count) {
        if (each->ids[PREDICATE])
            continue;
        variable_predicates++;
        nodes = var_set_with(a, nodes, atom_variable(each, SUBJECT));
        nodes = var_set_with(a, nodes, atom_variable(each, OBJECT));
    }
    if (variable_predicates < 2 || !has_only_atoms_and_filter(r))
        return;
    FOR_EACH (each, r->required.items, r->required.count) {
        var_list own = atom_variables(a, each, 1);
        each->is_in_axiom = each->ids[PREDICATE] && !var_set_overlaps(own, nodes);
        var_list *side = each->is_in_axiom ? &in_axiom : &in_rest;
        *side = var_set_union(a, *side, own);
    }
    /* A FILTER keeps its variables: a bad constant there would fail the query, and not one row. */
    r->axiom_variables =
        var_set_minus(a, var_set_common(a, in_axiom, in_rest), tested_variables(a, r));
}

void
rule_set_recognize_shapes(rule_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        rule *r = &set->rules[i];
        r->is_conjunctive = has_only_atoms(r->body) && binds_whole_head(r);
        recognize_axiom(&set->arena, r);
        if (r->head.count == 1 && r->is_conjunctive) {
            recognize_transitive(&set->arena, r);
            r->is_symmetric = is_symmetric(r);
        }
    }
    for (size_t i = 0; i < set->count; i++) {
        rule *r = &set->rules[i];
        if (r->head.count == 1 && !r->is_transitive)
            recognize_inheritance(set, r);
    }
}
