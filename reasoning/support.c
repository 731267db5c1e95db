/* Clearing a few suspects in memory, which spares removing them and writing them again. Whatever is
 * no suspect is true, so a suspect is too if it follows from such facts and from cleared suspects.
 */
#include "reasoning/reasoner.h"

enum { SUSPECTS_MAX = 256, DERIVATIONS_MAX = 4096 };

typedef struct {
    fact_set *suspects;
    /* Those of the suspects. An orphan stands only in facts that are in doubt, and has 1 in the
     * place of its graph. */
    fact_set subjects;
    const rule *rule;
    const atom *head;
    var_list columns;
    size_t seen;
    /* For each derivation that has suspects as premises: its conclusion, those, and FACT_ABSENT. */
    uint32_t *numbers;
    size_t count, capacity;
} support_search;

static bool
is_in_doubt(const fact_set *suspects, uint32_t number)
{
    return number != FACT_ABSENT && suspects->facts[number].at[GRAPH] != SUSPECT_CLEARED;
}

/* Orphans. When a resource is deleted, the facts about it could follow only from each other, so
 * their derivations need not be looked for, unless a rule has the term from elsewhere. */

static bool
is_doubted_fact(const void *suspects, const quad *fact)
{
    return is_in_doubt(suspects, fact_set_find(suspects, fact));
}

static bool
is_orphan(const support_search *s, term_id id)
{
    uint32_t number = fact_set_find(&s->subjects, &(quad){{id}});
    return number != FACT_ABSENT && s->subjects.facts[number].at[GRAPH];
}

static trivet_status
find_orphans(reasoner *r, support_search *s, trivet_error *err)
{
    FOR_EACH (suspect, s->suspects->facts, s->suspects->count) {
        term_id subject = suspect->at[SUBJECT];
        if (fact_set_find(&s->subjects, &(quad){{subject}}) != FACT_ABSENT)
            continue;
        bool is_alone = true;
        for (unsigned at = 0; is_alone && at < GRAPH; at++) {
            quad pattern = {0};
            pattern.at[at] = subject;
            TRY(facts_all_pass(r, &pattern, is_doubted_fact, s->suspects, &is_alone, err));
        }
        TRY(fact_set_add(&s->subjects, &(quad){{[SUBJECT] = subject, [GRAPH] = is_alone}}, NULL,
                         err));
    }
    return TRIVET_OK;
}

/* A rule may name an orphan, or compute it. If that clears one of its facts, those that were passed
 * over may follow after all. */
static bool
has_cleared_an_orphan(const support_search *s)
{
    FOR_EACH (suspect, s->suspects->facts, s->suspects->count)
        for (unsigned at = 0; suspect->at[GRAPH] == SUSPECT_CLEARED && at < GRAPH; at++)
            if (is_orphan(s, suspect->at[at]))
                return true;
    return false;
}

/* Derivations */

static uint32_t
number_of(const support_search *s, const atom *a, const batch *rows, size_t row)
{
    quad fact = atom_fill(a, s->columns, rows, row);
    return fact_set_find(s->suspects, &fact);
}

/* TRIVET_DONE says that there are too many. */
static trivet_status
add_derivations(void *context, const batch *rows, trivet_error *err)
{
    support_search *s = context;
    const atom_list *body = &s->rule->required;
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t conclusion = number_of(s, s->head, rows, row);
        if (!is_in_doubt(s->suspects, conclusion))
            continue;
        if (!mem_reserve(s->suspects->budget, &s->numbers, &s->capacity,
                         s->count + body->count + 2))
            return out_of_memory(s->suspects->budget, err);
        size_t end = s->count;
        s->numbers[end++] = conclusion;
        FOR_EACH (premise, body->items, body->count)
            end += is_in_doubt(s->suspects, s->numbers[end] = number_of(s, premise, rows, row));
        if (end == s->count + 1) {
            s->suspects->facts[conclusion].at[GRAPH] = SUSPECT_CLEARED;
        } else {
            s->numbers[end] = FACT_ABSENT;
            s->count = end + 1;
        }
    }
    return (s->seen += rows->count) > DERIVATIONS_MAX ? TRIVET_DONE : TRIVET_OK;
}

static trivet_status
find_derivations(reasoner *r, support_search *s, trivet_error *err)
{
    const rule *of = s->rule;
    arena *a = &r->query_memory;
    FOR_EACH (head, of->head.items, of->head.count) {
        quad doubted[SUSPECTS_MAX];
        size_t count = 0;
        bool has_subject_from_premise = of->is_conjunctive && !head->ids[SUBJECT];
        for (uint32_t i = 0; i < s->suspects->count; i++)
            if (is_in_doubt(s->suspects, i) &&
                !(has_subject_from_premise && is_orphan(s, s->suspects->facts[i].at[SUBJECT])))
                doubted[count++] = s->suspects->facts[i];
        facts_sort_by_predicate(doubted, count);
        algebra *rows;
        TRY(atom_rows(r, of, head, (fact_batch){doubted, .count = count}, &rows, err));
        if (!rows)
            continue;
        s->head = head;
        s->columns = var_set_union(a, rows->values.variables,
                                   atom_variables(a, of->required.items, of->required.count));
        TRY(rule_solve_backward(r, of, head, rows, s->columns, add_derivations, s, err));
    }
    return TRIVET_OK;
}

/* Returns whether it has cleared any. */
static bool
clear_by_derivations(support_search *s)
{
    bool has_cleared = false;
    for (size_t at = 0; at < s->count; at++) {
        uint32_t conclusion = s->numbers[at];
        bool follows = is_in_doubt(s->suspects, conclusion);
        while (s->numbers[++at] != FACT_ABSENT)
            follows &= !is_in_doubt(s->suspects, s->numbers[at]);
        if (follows)
            s->suspects->facts[conclusion].at[GRAPH] = SUSPECT_CLEARED;
        has_cleared |= follows;
    }
    return has_cleared;
}

trivet_status
clear_supported(reasoner *r, fact_set *suspects, bool *is_complete, trivet_error *err)
{
    support_search s = {suspects, .subjects.budget = suspects->budget};
    trivet_status status = suspects->count <= SUSPECTS_MAX ? find_orphans(r, &s, err) : TRIVET_DONE;
    *is_complete = true;
    FOR_EACH (of, r->rules->rules, r->rules->count) {
        s.rule = of;
        /* A guard would be tested against facts that are about to go. */
        if (of->stratum == 0 && of->guard_count)
            *is_complete = false;
        else if (of->stratum == 0 && status == TRIVET_OK)
            status = find_derivations(r, &s, err);
    }
    while (clear_by_derivations(&s))
        continue;
    *is_complete &= status == TRIVET_OK && !has_cleared_an_orphan(&s);
    mem_free(s.numbers);
    fact_set_free(&s.subjects);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}
