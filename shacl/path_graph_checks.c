/* Evaluates a shape without listing the values of each focus node. Each value is tested once, and
 * only those that bear on the verdict are traced back to their focus nodes. */
#include "shacl/evaluation.h"
#include "shacl/path_graph.h"

static bool
has_several_steps(const path *route)
{
    bool found = route->kind == PATH_SEQUENCE || route->kind == PATH_ZERO_OR_MORE ||
                 route->kind == PATH_ONE_OR_MORE;
    for (size_t i = 0; i < route->count && !found; i++)
        found = has_several_steps(route->parts[i]);
    return found;
}

static bool
wants_some_or_none(const constraint *k)
{
    return k->least == 1 || k->most == 0;
}

bool
suits_path_graph(const shape *s)
{
    for (size_t i = 0; i < s->constraint_count; i++) {
        const constraint *k = &s->constraints[i];
        if (k->check == CHECK_QUERY ? k->query->request->form == TRIVET_ASK
                                    : k->check > CHECK_HAS_VALUE)
            return false;
        /* Values whose verdicts are not yet known cannot be counted. */
        if (k->check == CHECK_QUALIFIED && s->is_recursive && !wants_some_or_none(k))
            return false;
    }
    return has_several_steps(s->path);
}

/* Fails each focus node that has fewer than `least` values that conform, or more than k->most. */
static trivet_status
require_count(evaluation *e, const constraint *k, const path_graph *g, const verdict *found,
              int64_t least)
{
    uint32_t *counts;
    /* A bound beyond the number of all values needs no counting. */
    int64_t total = (int64_t)g->values.count, most = k->most;
    int64_t enough = MAX(least <= total ? least : 0, most < total ? most + 1 : 0);
    TRY(path_graph_count(g, found, CONFORMS, (size_t)enough, &e->arena, &counts, NULL,
                         e->validator->err));
    for (size_t i = 0; i < e->focus.count; i++)
        if (counts[i] < least || counts[i] > most)
            TRY(evaluation_record(e, k, i, ID_NONE, FAILS));
    return TRIVET_OK;
}

static trivet_status
require_any_or_all(evaluation *e, const constraint *k, const path_graph *g, const verdict *found,
                   bool any)
{
    verdict *verdicts = evaluation_new_verdicts(e, e->focus.count);
    if (!verdicts)
        return evaluation_no_memory(e);
    TRY(path_graph_any_or_all(g, found, any, e->circuit, &e->arena, verdicts, e->validator->err));
    for (size_t i = 0; i < e->focus.count; i++)
        TRY(evaluation_record(e, k, i, ID_NONE, verdicts[i]));
    return TRIVET_OK;
}

static trivet_status
report_failing_values(evaluation *e, const constraint *k, const path_graph *g, const verdict *found)
{
    validator *v = e->validator;
    uint32_t *counts;
    TRY(path_graph_count(g, found, FAILS, SIZE_MAX, &e->arena, &counts, &v->found, v->err));
    TRY(pair_list_take_lists(&v->found, e->focus, &e->arena, &e->values, v->err));
    if (k->check == CHECK_PROPERTY) {
        e->places = NULL;
        return check_constraint(e, k);
    }
    for (size_t i = 0; i < e->focus.count; i++)
        for (size_t at = e->values.first[i]; at < e->values.first[i + 1]; at++)
            TRY(evaluation_record(e, k, i, e->values.values[at], FAILS));
    return TRIVET_OK;
}

static trivet_status
check_on_graph(evaluation *e, const constraint *k, const path_graph *g)
{
    e->distinct = g->values;
    verdict *found = evaluation_new_verdicts(e, g->values.count), *opposites;
    if (!found)
        return evaluation_no_memory(e);
    switch (k->check) {
    case CHECK_QUERY:
        return check_by_query(e, k);
    case CHECK_QUALIFIED:
        TRY(find_qualified_values(e, k, &found, &opposites));
        if (!wants_some_or_none(k))
            return require_count(e, k, g, found, k->least);
        return k->least == 1 ? require_any_or_all(e, k, g, found, true)
                             : require_any_or_all(e, k, g, opposites, false);
    case CHECK_COUNT:
    case CHECK_HAS_VALUE:
        for (size_t i = 0; i < g->values.count; i++)
            found[i] = k->check == CHECK_COUNT || g->values.ids[i] == k->value->id;
        return require_count(e, k, g, found, k->check == CHECK_COUNT ? k->least : 1);
    default:
        TRY(check_distinct_values(e, k, found));
        return e->verdicts ? require_any_or_all(e, k, g, found, false)
                           : report_failing_values(e, k, g, found);
    }
}

trivet_status
evaluate_on_path_graph(evaluation *e)
{
    validator *v = e->validator;
    path_graph g;
    TRY(path_graph_build(v->settings, e->focus, e->shape->path, &e->arena, &g, v->err));
    for (size_t i = 0; i < e->shape->constraint_count; i++)
        TRY(check_on_graph(e, &e->shape->constraints[i], &g));
    return TRIVET_OK;
}
