/* Running a rule as a query. The planner and the executor do the joins. Facts that are already at
 * hand, such as those of the last round, enter a query as a VALUES pattern. */
#include "reasoning/reasoner.h"
#include "sparql/algebra/new_expr.h"
#include "store/dictionary/dictionary.h"

/* For so few facts, a lookup for each costs less than planning a query that finds nothing. */
enum { FEW_FACTS = 32 };
enum { COMPUTED_TEXT_MAX = 256 << 10 };

/* Facts as rows */

static bool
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

static quad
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

/* Whether each required atom has a match once `a` stands for the fact, which may have ID_NONE for
 * any term. An atom with just one match binds its variables for those after it. */
static trivet_status
body_may_match(reasoner *r, const rule *of, const atom *a, const quad *fact, bool *out,
               trivet_error *err)
{
    bindings known;
    known.count = 0;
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
            (b->atom->ignores_own_conclusions && fact->at[GRAPH] == b->rule->number))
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

algebra *
guard_pattern(reasoner *r, const guard *g, algebra *rows, algebra *body)
{
    arena *a = &r->query_memory;
    return pattern_join(a, g->context ? pattern_join(a, rows, g->context) : rows, body);
}

algebra *
head_pattern(reasoner *r, const rule *of, algebra *rows)
{
    /* A row would be compatible with a solution that leaves one of its variables unbound. */
    arena *a = &r->query_memory;
    var_list unsure = var_set_minus(a, rows->values.variables,
                                    atom_variables(a, of->required.items, of->required.count));
    algebra *body = of->body;
    for (size_t i = 0; i < unsure.count; i++) {
        expr *is_bound = NEW_EXPR(a, BOUND, new_variable_expr(a, unsure.items[i]));
        body = pattern_new(a, (algebra){ALGEBRA_FILTER, .expression = is_bound}, &body, 1);
    }
    return pattern_join(a, rows, body);
}

/* Queries */

static trivet_status
visit_solutions(reasoner *r, const rule *of, const algebra *pattern, var_list columns,
                batch_visitor visit, void *context, trivet_error *err)
{
    if (!pattern || r->query_memory.failed)
        return out_of_memory(r->settings.budget, err);
    r->settings.premises = &layer_of(r, of->stratum)->facts;
    return solutions_visit(of->request, pattern, columns, &r->settings, visit, context, err);
}

static trivet_status
end_query(reasoner *r, trivet_status status)
{
    query_terms_close(r->settings.terms);
    r->settings.terms = NULL;
    arena_reset(&r->query_memory);
    return status;
}

trivet_status
rule_solve(reasoner *r, const rule *of, const algebra *pattern, var_list columns,
           batch_visitor visit, void *context, trivet_error *err)
{
    TRY(query_terms_open(r->settings.txn, r->settings.budget, &r->settings.terms, err));
    return end_query(r, visit_solutions(r, of, pattern, columns, visit, context, err));
}

/* Conclusions */

typedef struct {
    reasoner *reasoner;
    const rule *rule;
    atom_list head;
    term_id origin; /* What the facts carry in the place of a graph. */
    var_list columns;
    fact_sink sink;
    /* The facts with a term that the dictionary lacks. It can be added only when the query has
     * ended, as the query's threads read the dictionary. */
    quad_queue computed;
    term_reader *reader;
} firing;

/* As with CONSTRUCT, there is no fact about a literal. */
static bool
can_be_stored(const quad *fact)
{
    return id_is_node(fact->at[SUBJECT]) && fact->at[PREDICATE] && fact->at[OBJECT];
}

static trivet_status
conclude(void *context, const batch *rows, trivet_error *err)
{
    firing *f = context;
    quad facts[BATCH_MAX];
    for (size_t i = 0; i < f->head.count; i++) {
        const atom *a = &f->head.items[i];
        for (unsigned at = 0; at < GRAPH; at++) {
            const term_id *column =
                a->ids[at] ? NULL : rows->columns[var_set_rank(f->columns, atom_variable(a, at))];
            for (size_t row = 0; row < rows->count; row++)
                facts[row].at[at] = column ? column[row] : a->ids[at];
        }
        size_t kept = 0;
        for (size_t row = 0; row < rows->count; row++) {
            quad fact = {{facts[row].at[SUBJECT], facts[row].at[PREDICATE], facts[row].at[OBJECT],
                          f->origin}};
            if (id_is_local(fact.at[SUBJECT]) || id_is_local(fact.at[PREDICATE]) ||
                id_is_local(fact.at[OBJECT]))
                TRY(quad_queue_add(&f->computed, fact, err));
            else if (can_be_stored(&fact))
                facts[kept++] = fact;
        }
        TRY(f->sink.consume(f->sink.context, facts, kept, err));
    }
    return quad_queue_size(&f->computed) > f->reasoner->limit ? TRIVET_DONE : TRIVET_OK;
}

static trivet_status
store_term(firing *f, term_id *id, trivet_error *err)
{
    term computed;
    TRY(term_reader_read(f->reader, id, 1, &computed, err));
    if (f->rule->computes && computed.text.size > COMPUTED_TEXT_MAX)
        return error_set(err, TRIVET_LIMIT,
                         "the rule %s may never end: it feeds itself, and has computed a term of "
                         "over %d KB",
                         f->rule->name, COMPUTED_TEXT_MAX >> 10);
    TRY(dictionary_intern(txn_dictionary(f->reasoner->settings.txn), &computed, id, err));
    term_reader_release(f->reader);
    return TRIVET_OK;
}

static trivet_status
store_computed(void *context, quad *facts, size_t count, trivet_error *err)
{
    firing *f = context;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i % BATCH_MAX == 0)
            TRY(watch_check(f->reasoner->settings.watch, err));
        for (unsigned at = 0; at < GRAPH; at++)
            if (id_is_local(facts[i].at[at]))
                TRY(store_term(f, &facts[i].at[at], err));
        if (can_be_stored(&facts[i]))
            facts[kept++] = facts[i];
    }
    TRY(txn_apply_deferred(f->reasoner->settings.txn, err));
    return f->sink.consume(f->sink.context, facts, kept, err);
}

static trivet_status
run_firing(firing *f, const algebra *pattern, trivet_error *err)
{
    reasoner *r = f->reasoner;
    TRY(query_terms_open(r->settings.txn, r->settings.budget, &r->settings.terms, err));
    trivet_status status = visit_solutions(r, f->rule, pattern, f->columns, conclude, f, err);
    if ((status == TRIVET_OK || status == TRIVET_DONE) && quad_queue_size(&f->computed)) {
        TRY(term_reader_open(r->settings.terms, &f->reader, err));
        TRY(quad_queue_drain(&f->computed, store_computed, f, err));
    }
    return status;
}

static trivet_status
fire(firing f, const algebra *pattern, trivet_error *err)
{
    reasoner *r = f.reasoner;
    f.columns = atom_variables(&r->query_memory, f.head.items, f.head.count);
    f.computed = quad_queue_start(&r->settings);
    trivet_status status = run_firing(&f, pattern, err);
    term_reader_close(f.reader);
    quad_queue_free(&f.computed);
    return end_query(r, status);
}

trivet_status
rule_fire(reasoner *r, const rule *of, const algebra *pattern, fact_sink sink, trivet_error *err)
{
    return fire((firing){r, of, of->head, of->number, .sink = sink}, pattern, err);
}

trivet_status
rule_rederive(reasoner *r, const rule *of, fact_batch given, fact_sink sink, trivet_error *err)
{
    arena *a = &r->query_memory;
    for (size_t i = 0; i < of->head.count; i++) {
        atom *head = &of->head.items[i];
        algebra *rows;
        TRY(atom_rows(r, of, head, given, &rows, err));
        if (!rows)
            continue;
        /* With DISTINCT, the plan may stop at a fact's first derivation. */
        algebra *pattern = head_pattern(r, of, rows);
        pattern = pattern_new(a, (algebra){ALGEBRA_PROJECT, .variables = rows->values.variables},
                              &pattern, 1);
        pattern = pattern_new(a, (algebra){.kind = ALGEBRA_DISTINCT}, &pattern, 1);
        TRY(fire((firing){r, of, {head, .count = 1}, .sink = sink}, pattern, err));
    }
    return TRIVET_OK;
}
