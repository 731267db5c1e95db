/* Translates a triple pattern whose predicate has a rule. `?s :p ?o` becomes
 *
 *     SELECT DISTINCT ?s ?o { { ?s :p ?o } UNION { ?s route ?a . ?o route ?b FILTER test(?a, ?b) }
 * }
 *
 * The planner then treats the test as it does any other, with the same indexes and join methods. */
#include "sparql/algebra/new_expr.h"
#include "sparql/algebra/passes.h"

enum { RESTRICTIONS_MAX = 4 };

/* Joins the pairs with those of the patterns that only restrict one of their ends, as `?s a
 * :School` does. That is redundant, but spares the test for nodes that the query would drop
 * afterwards. */
static relation *
restrict_ends(rewriter *w, relation *pairs, const slot *at, relation *const *beside, size_t count)
{
    var_list graph = {(var_id *)&at[GRAPH].variable, 1};
    for (size_t i = 0, added = 0; pairs && i < count && added < RESTRICTIONS_MAX; i++) {
        if (!beside[i] || beside[i]->kind != REL_PATTERN)
            continue;
        var_list variables = var_set_minus(w->arena, beside[i]->possible, graph);
        if (variables.count != 1 || !var_set_within(variables, pairs->certain))
            continue;
        pairs = relation_join(w->arena, pairs, relation_new(w->arena, *beside[i], NULL, 0));
        added++;
    }
    return pairs;
}

static relation *
concluded_pairs(rewriter *w, predicate_rule rule, const slot *at, relation *const *beside,
                size_t count)
{
    static const unsigned ends[] = {SUBJECT, OBJECT};
    relation *routes[COUNT_OF(ends)];
    expr *values[COUNT_OF(ends)];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        slot value = {.variable = variable_pool_add(w->variables, w->arena, "value")};
        routes[i] = translate_path(w, at[ends[i]], rule.route, value, at[GRAPH]);
        values[i] = new_variable_expr(w->arena, value.variable);
    }
    term name = term_iri(rule.test->iri);
    expr call = {.kind = EXPR_CALL, .constant = term_copy(w->arena, &name), .function = rule.test};
    relation *pairs = relation_join(w->arena, routes[0], routes[1]);
    return translate_filter_by(w, restrict_ends(w, pairs, at, beside, count),
                               translate_new_expr(w, call, values, COUNT_OF(values)));
}

relation *
translate_rule(rewriter *w, predicate_rule rule, relation *stored, relation *const *beside,
               size_t count)
{
    if (!stored)
        return NULL;
    relation *all = relation_pair(w->arena, (relation){.kind = REL_UNION}, stored,
                                  concluded_pairs(w, rule, stored->pattern.at, beside, count));
    relation model = {.kind = REL_DISTINCT, .variables = stored->possible};
    return relation_new(w->arena, model, &all, 1);
}
