/* Choosing how one query of a rule is planned: with a kept plan, a plan of its own, or one plan for
 * each axiom. A way that turns out slow gives up, and the next is tried.
 *
 * A rule such as that for owl:hasKey takes its predicates from an axiom. A plan for all axioms has
 * no statistics of those, and may join on a property that tells few nodes apart. With one axiom's
 * terms as constants it has them, but planning for each axiom is dear if there are many. */
#include "reasoning/reasoner.h"

enum {
    FEW_ROWS = 32,           /* Up to so many take a kept plan. */
    KEPT_PLAN_BATCHES = 256, /* Its batches are small, so this is about a millisecond's work. */
    FIRST_TRY_BATCHES = 128, /* The work before the axioms are listed. */
    BATCHES_PER_PLAN = 32,   /* The work of planning for one axiom. */
    AXIOMS_MAX = 4096,
};

/* With a quota of 0 batches, it never gives up. */
static trivet_status
run_with_quota(const rule_query *q, eval_settings settings, const prepared_plan *kept,
               size_t batches_max, bool *gave_up, trivet_error *err)
{
    work_quota quota = {.batches_max = batches_max};
    settings.quota = batches_max ? &quota : NULL;
    trivet_status status = kept ? solutions_visit_prepared(kept, &q->rows->values, &settings,
                                                           q->visit, q->context, err)
                                : solutions_visit(q->rule->request, q->pattern, q->columns,
                                                  &settings, q->visit, q->context, err);
    *gave_up = work_quota_is_exceeded(&quota);
    return *gave_up ? TRIVET_OK : status;
}

/* The last resort, which only the reasoner's own limit stops. */
static trivet_status
run_to_end(reasoner *r, const rule_query *q, const term *const *bindings, trivet_error *err)
{
    eval_settings settings = r->settings;
    settings.bindings = bindings;
    bool gave_up;
    TRY(run_with_quota(q, settings, NULL, r->batches_max, &gave_up, err));
    return gave_up ? TRIVET_DONE : TRIVET_OK;
}

/* One plan for each axiom */

typedef struct {
    arena *arena;
    const rule *rule;
    term_reader *reader;
    const term ***bindings; /* For each axiom, by variable. */
    size_t count, capacity;
} axiom_list;

static trivet_status
add_axioms(void *context, const batch *rows, trivet_error *err)
{
    axiom_list *list = context;
    var_list columns = list->rule->axiom_variables;
    if (list->count + rows->count > AXIOMS_MAX)
        return TRIVET_DONE;
    for (size_t row = 0; row < rows->count; row++) {
        const term **bindings =
            arena_array(list->arena, const term *, list->rule->request->variables.count);
        for (size_t i = 0; bindings && i < columns.count; i++) {
            term value;
            TRY(term_reader_read(list->reader, &rows->columns[i][row], 1, &value, err));
            bindings[columns.items[i]] = term_copy(list->arena, &value);
        }
        if (!arena_grow(list->arena, &list->bindings, &list->capacity, list->count + 1,
                        sizeof *list->bindings) ||
            list->arena->failed)
            return out_of_memory(list->arena->budget, err);
        list->bindings[list->count++] = bindings;
    }
    return TRIVET_OK;
}

/* TRIVET_DONE if there are too many. */
static trivet_status
list_axioms(reasoner *r, const rule_query *q, axiom_list *out, trivet_error *err)
{
    arena *a = &r->query_memory;
    const rule *of = q->rule;
    algebra *pattern = pattern_of_atoms(a, NULL, 0);
    *out = (axiom_list){a, .rule = of};
    FOR_EACH (each, of->required.items, of->required.count)
        if (each->is_in_axiom)
            pattern =
                pattern_join(a, pattern, each == q->atom ? q->rows : pattern_of_atoms(a, each, 1));
    rule_query listing = {.rule = of,
                          .pattern = pattern_distinct(a, pattern, of->axiom_variables),
                          .columns = of->axiom_variables,
                          .visit = add_axioms,
                          .context = out};
    if (a->failed)
        return out_of_memory(a->budget, err);
    TRY(term_reader_open(r->settings.terms, &out->reader, err));
    trivet_status status = run_to_end(r, &listing, NULL, err);
    term_reader_close(out->reader);
    return status;
}

/* One plan for all axioms may take as much work as the separate plans would at least. */
static trivet_status
run_by_axiom_if_slow(reasoner *r, const rule_query *q, trivet_error *err)
{
    bool gave_up;
    TRY(run_with_quota(q, r->settings, NULL, FIRST_TRY_BATCHES, &gave_up, err));
    if (!gave_up)
        return TRIVET_OK;
    axiom_list axioms;
    trivet_status status = list_axioms(r, q, &axioms, err);
    if (status != TRIVET_OK)
        return status == TRIVET_DONE ? run_to_end(r, q, NULL, err) : status;
    size_t rows = q->atom ? q->rows->values.rows : 0;
    size_t separately = axioms.count * (BATCHES_PER_PLAN + rows / BATCH_MAX);
    if (separately > FIRST_TRY_BATCHES)
        TRY(run_with_quota(q, r->settings, NULL, separately, &gave_up, err));
    for (size_t i = 0; gave_up && i < axioms.count; i++)
        TRY(run_to_end(r, q, axioms.bindings[i], err));
    return TRIVET_OK;
}

trivet_status
rule_query_run(reasoner *r, const rule_query *q, trivet_error *err)
{
    const rule *of = q->rule;
    if (!q->pattern || r->query_memory.failed)
        return out_of_memory(r->settings.budget, err);
    if (!r->settings.terms)
        TRY(query_terms_open(r->settings.txn, r->settings.budget, &r->settings.terms, err));
    r->settings.premises = &layer_of(r, of->stratum)->facts;
    /* The estimates for a long rule are often far too high, and would justify a long search. */
    r->settings.batches_expected = r->batches_max ? r->batches_max : batches_to_start_anew(r);
    const prepared_plan *kept = NULL;
    if (q->atom && q->rows->values.rows <= FEW_ROWS && of->is_conjunctive)
        TRY(plan_cache_find(r, of, q->atom, q->columns, &kept, err));
    if (kept) {
        bool gave_up;
        TRY(run_with_quota(q, r->settings, kept, KEPT_PLAN_BATCHES, &gave_up, err));
        if (!gave_up)
            return TRIVET_OK;
    }
    return q->may_split && of->axiom_variables.count ? run_by_axiom_if_slow(r, q, err)
                                                     : run_to_end(r, q, NULL, err);
}
