/* Recognizing rules of equality, and the joins of other rules that cannot tell equal names apart.
 * aliases.c then leaves out all but a few of the names. */
#include "reasoning/rule.h"
#include "sparql/algebra/inspect.h"

/* The rules of equality */

static bool
is_variable(const expr *e, var_id variable)
{
    return e->kind == EXPR_VARIABLE && e->variable == variable;
}

/* The sameTerm of `!sameTerm(a, b)`, where both are variables or constants; otherwise NULL. */
static const expr *
as_inequality(const expr *test)
{
    const expr *same = test->kind == EXPR_NOT ? test->args[0] : NULL;
    return same && same->kind == EXPR_SAME_TERM && same->args[0]->kind <= EXPR_CONSTANT &&
                   same->args[1]->kind <= EXPR_CONSTANT
               ? same
               : NULL;
}

/* The rule may leave out the links themselves, which symmetry and transitivity copy. */
static bool
copies_every_fact(const rule *r)
{
    const atom *copied = r->equivalence.copied;
    for (unsigned at = 0; at < GRAPH; at++)
        if (copied->ids[at] ||
            rule_uses_of(r, atom_variable(copied, at)) !=
                1u + (atom_variable(copied, at) == atom_variable(r->equivalence.link, SUBJECT)))
            return false;
    if (r->body->kind != ALGEBRA_FILTER)
        return true;
    const expr *same = as_inequality(r->body->expression);
    return same && is_variable(same->args[0], atom_variable(copied, PREDICATE)) &&
           same->args[1]->kind == EXPR_CONSTANT &&
           term_equal(same->args[1]->constant,
                      r->equivalence.link->pattern->at[PREDICATE].constant);
}

/* Whether the rules of a stratum copy all facts along the link, by each of their three terms. */
static bool
is_equality(const rule_set *set, unsigned stratum, term_id link)
{
    unsigned positions = 0;
    FOR_EACH (r, set->rules, set->count)
        if (r->stratum == stratum && r->equivalence.link &&
            r->equivalence.link->ids[PREDICATE] == link && copies_every_fact(r))
            positions |= 1u << atom_position(r->equivalence.copied,
                                             atom_variable(r->equivalence.link, SUBJECT));
    return positions == (1u << GRAPH) - 1;
}

/* The other rules */

typedef struct {
    var_id variable;
    unsigned inequalities; /* That it must meet. */
} variable_check;

static bool
mentions(const expr *e, void *check)
{
    return is_variable(e, ((variable_check *)check)->variable);
}

static bool
test_tells_names_apart(const expr *test, variable_check *check)
{
    if (!inspect_find_in_expr(test, mentions, check))
        return false;
    if (test->kind == EXPR_AND) {
        bool tells = false;
        for (size_t i = 0; i < test->count; i++)
            tells |= test_tells_names_apart(test->args[i], check);
        return tells;
    }
    if (as_inequality(test))
        return ++check->inequalities >= REPRESENTATIVES_MAX;
    /* No literal is an alias, or the representative of one. */
    const expr *inner = test->kind == EXPR_NOT ? test->args[0] : test;
    return inner->kind != EXPR_IS_LITERAL || inner->args[0]->kind != EXPR_VARIABLE;
}

static bool
tells_names_apart(const algebra *node, void *check)
{
    return node->kind == ALGEBRA_FILTER ? test_tells_names_apart(node->expression, check)
                                        : node->kind != ALGEBRA_BGP && node->kind != ALGEBRA_JOIN;
}

/* The atom with the most variables that no other has. Those cost no more than reading its facts. */
static const atom *
loosest_atom(const rule *r)
{
    const atom *loosest = NULL;
    unsigned most = 0;
    FOR_EACH (premise, r->required.items, r->required.count) {
        unsigned own = 0;
        for (unsigned at = 0; at < GRAPH; at++)
            own += rule_uses_of(r, atom_variable(premise, at)) == 1;
        loosest = own >= most ? premise : loosest;
        most = MAX(most, own);
    }
    return loosest;
}

static void
list_interchangeable(arena *a, rule *r, term_id link)
{
    /* The rules of equality must see all names. So must one that passes over its own conclusions,
     * which may be the representative's only copy of a fact. */
    FOR_EACH (premise, r->required.items, r->required.count)
        if (premise->ids[PREDICATE] == link || premise == r->inheritance.moved)
            return;
    var_list all = atom_variables(a, r->required.items, r->required.count);
    const atom *loosest = loosest_atom(r);
    r->equality.link = link;
    r->equality.variables = arena_array(a, interchangeable, all.count);
    for (size_t i = 0; r->equality.variables && i < all.count; i++) {
        variable_check check = {all.items[i], 0};
        bool is_cheap =
            rule_uses_of(r, check.variable) == 1 && atom_position(loosest, check.variable) < GRAPH;
        if (!is_cheap && !inspect_find_node(r->body, tells_names_apart, &check))
            r->equality.variables[r->equality.count++] =
                (interchangeable){check.variable, 1 + check.inequalities};
    }
}

void
rule_set_recognize_equality(rule_set *set)
{
    FOR_EACH (copier, set->rules, set->count) {
        term_id link =
            copier->equivalence.link ? copier->equivalence.link->ids[PREDICATE] : ID_NONE;
        if (!link || !is_equality(set, copier->stratum, link))
            continue;
        FOR_EACH (r, set->rules, set->count)
            if (r->stratum == copier->stratum && r->required.count > 1 && !r->guard_count)
                list_interchangeable(&set->arena, r, link);
        return;
    }
}
