/* Matching facts with a rule's atoms. Most facts that match one atom lead to no solution, which a
 * few lookups show sooner than a query does. */
#include "reasoning/reasoner.h"

/* For so few facts, a lookup for each costs less than planning a query that finds nothing. */
enum { FEW_FACTS = 32 };

static inline bool
atom_matches(const atom *a, const quad *fact)
{
    for (unsigned at = 0; at < GRAPH; at++)
        if (fact->at[at] !=
            (a->ids[at] ? a->ids[at] : fact->at[atom_position(a, atom_variable(a, at))]))
            return false;
    return true;
}

typedef struct {
    var_id variables[(ATOMS_MAX + 1) * GRAPH];
    term_id values[(ATOMS_MAX + 1) * GRAPH];
    size_t count;
} bindings;

static void
bind_atom(bindings *b, const atom *a, const quad *fact)
{
    for (unsigned at = 0; at < GRAPH; at++) {
        b->variables[b->count] = atom_variable(a, at);
        b->values[b->count] = fact->at[at];
        b->count += !a->ids[at] && fact->at[at];
    }
}

static inline quad
substitute(const bindings *b, const atom *a)
{
    quad pattern = {0};
    for (unsigned at = 0; at < GRAPH; at++) {
        pattern.at[at] = a->ids[at];
        for (size_t i = 0; !pattern.at[at] && i < b->count; i++)
            if (b->variables[i] == atom_variable(a, at))
                pattern.at[at] = b->values[i];
    }
    return pattern;
}

/* Most rules of a standard set are about a kind of axiom that the store lacks, and have that as
 * their first atom. The answer is remembered until facts are added. */
static trivet_status
first_atom_matches(reasoner *r, const rule *of, bool *out, trivet_error *err)
{
    first_atom_state *known = &r->first_atoms[of->number - 1];
    if (*known == FIRST_ATOM_UNKNOWN) {
        size_t matches = 1;
        const term_id *ids = of->required.count ? of->required.items->ids : NULL;
        if (ids)
            TRY(facts_find(r, &(quad){{ids[SUBJECT], ids[PREDICATE], ids[OBJECT]}}, &matches, err));
        *known = matches ? FIRST_ATOM_MATCHED : FIRST_ATOM_UNMATCHED;
    }
    *out = *known == FIRST_ATOM_MATCHED;
    return TRIVET_OK;
}

/* Whether each required atom has a match once `a` stands for the fact, which may have ID_NONE for
 * any term. `a` may be NULL. An atom with just one match binds its variables for those after it. */
static trivet_status
body_may_match(reasoner *r, const rule *of, const atom *a, const quad *fact, bool *out,
               trivet_error *err)
{
    bindings known;
    known.count = 0;
    if (a)
        bind_atom(&known, a, fact);
    size_t matches = 1;
    for (size_t i = 0; i < of->required.count && matches; i++) {
        const atom *other = &of->required.items[i];
        if (other == a)
            continue;
        quad pattern = substitute(&known, other);
        TRY(facts_find(r, &pattern, &matches, err));
        if (matches == 1)
            bind_atom(&known, other, &pattern);
    }
    *out = matches;
    return TRIVET_OK;
}

trivet_status
rule_may_match(reasoner *r, const rule *of, bool *out, trivet_error *err)
{
    return body_may_match(r, of, NULL, NULL, out, err);
}

static size_t
first_from_predicate(fact_batch given, term_id predicate)
{
    size_t low = 0;
    for (size_t high = given.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (given.facts[middle].at[PREDICATE] < predicate)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const rule *rule;
    const atom *atom;
    size_t most;
    unsigned positions[GRAPH]; /* Of the variables. */
    inline_data rows;
    term_id *cells;
} row_builder;

static trivet_status
start_rows(reasoner *r, row_builder *b, trivet_error *err)
{
    b->rows.variables = atom_variables(&r->query_memory, b->atom, 1);
    for (size_t i = 0; i < b->rows.variables.count; i++)
        b->positions[i] = atom_position(b->atom, b->rows.variables.items[i]);
    b->rows.ids = b->cells =
        arena_reserve(&r->query_memory, (b->most * b->rows.variables.count + 1) * sizeof(term_id));
    return r->query_memory.failed ? out_of_memory(r->settings.budget, err) : TRIVET_OK;
}

/* The facts have one predicate. */
static trivet_status
add_rows(reasoner *r, row_builder *b, const quad *facts, size_t count, trivet_error *err)
{
    bool may_match = false, has_looked = false;
    for (size_t i = 0; i < count; i++) {
        const quad *fact = &facts[i];
        if (!atom_matches(b->atom, fact) ||
            (b->atom == b->rule->inheritance.moved && fact->at[GRAPH] == b->rule->number))
            continue;
        if (!has_looked && count > 1) {
            quad any = {.at[PREDICATE] = fact->at[PREDICATE]};
            TRY(body_may_match(r, b->rule, b->atom, &any, &has_looked, err));
            if (!has_looked)
                return TRIVET_OK;
            may_match = count > FEW_FACTS;
        }
        if (!may_match)
            TRY(body_may_match(r, b->rule, b->atom, fact, &may_match, err));
        if (!may_match)
            continue;
        if (!b->cells)
            TRY(start_rows(r, b, err));
        size_t width = b->rows.variables.count;
        for (size_t column = 0; column < width; column++)
            b->cells[b->rows.rows * width + column] = fact->at[b->positions[column]];
        b->rows.rows++;
    }
    return TRIVET_OK;
}

trivet_status
atom_rows(reasoner *r, const rule *of, const atom *a, fact_batch given, algebra **out,
          trivet_error *err)
{
    term_id only = a->ids[PREDICATE];
    size_t first = first_from_predicate(given, only);
    size_t end = only ? first_from_predicate(given, only + 1) : given.count;
    bool may_match = first < end;
    *out = NULL;
    if (may_match && !(given.may_be_absent && a == of->required.items))
        TRY(first_atom_matches(r, of, &may_match, err));
    if (!may_match)
        return TRIVET_OK;
    row_builder b = {of, a, .most = end - first};
    for (size_t next; first < end; first = next) {
        term_id predicate = given.facts[first].at[PREDICATE];
        next = first_from_predicate(given, predicate + 1);
        if (!a->is_link || !given.skipped_links ||
            fact_set_find(given.skipped_links, &(quad){{predicate}}) == FACT_ABSENT)
            TRY(add_rows(r, &b, given.facts + first, next - first, err));
    }
    *out = b.cells
               ? pattern_new(&r->query_memory, (algebra){ALGEBRA_VALUES, .values = b.rows}, NULL, 0)
               : NULL;
    return r->query_memory.failed ? out_of_memory(r->settings.budget, err) : TRIVET_OK;
}

/* Facts that the store has lost */

static bool
has_instance(const fact_set *set, const quad *pattern)
{
    FOR_EACH (fact, set->facts, set->count) {
        unsigned at = 0;
        while (at < GRAPH && (!pattern->at[at] || pattern->at[at] == fact->at[at]))
            at++;
        if (at == GRAPH)
            return true;
    }
    return false;
}

static trivet_status
may_meet_another(reasoner *r, const rule *of, const atom *a, const quad *fact, const fact_set *lost,
                 bool *out, trivet_error *err)
{
    bindings known;
    known.count = 0;
    bind_atom(&known, a, fact);
    quad stored[ATOMS_MAX]; /* The atoms that only the store could match. */
    size_t count = 0;
    FOR_EACH (other, of->required.items, of->required.count) {
        stored[count] = substitute(&known, other);
        count += other != a && !has_instance(lost, &stored[count]);
    }
    size_t matches = count + 1 < of->required.count;
    for (size_t i = 0; i < count && matches; i++)
        TRY(facts_find(r, &stored[i], &matches, err));
    *out = matches;
    return TRIVET_OK;
}

trivet_status
rule_may_join_lost(reasoner *r, const rule *of, const fact_set *lost, bool *out, trivet_error *err)
{
    *out = false;
    FOR_EACH (a, of->required.items, of->required.count)
        FOR_EACH (fact, lost->facts, lost->count)
            if (!*out && atom_matches(a, fact))
                TRY(may_meet_another(r, of, a, fact, lost, out, err));
    return TRIVET_OK;
}
