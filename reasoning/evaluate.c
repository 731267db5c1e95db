/* Running a rule as a query. The planner and the executor do the joins. Facts that are already at
 * hand, such as those of the last round, enter a query as a VALUES pattern. */
#include "reasoning/reasoner.h"
#include "sparql/algebra/new_expr.h"
#include "store/dictionary/dictionary.h"

enum { COMPUTED_TEXT_MAX = 256 << 10 };

/* Patterns */

algebra *
guard_pattern(reasoner *r, const guard *g, algebra *rows, algebra *body)
{
    arena *a = &r->query_memory;
    return pattern_join(a, g->context ? pattern_join(a, rows, g->context) : rows, body);
}

algebra *
head_pattern(reasoner *r, const rule *of, algebra *rows, algebra *body)
{
    /* A row would be compatible with a solution that leaves one of its variables unbound. */
    arena *a = &r->query_memory;
    var_list unsure = var_set_minus(a, rows->values.variables,
                                    atom_variables(a, of->required.items, of->required.count));
    for (size_t i = 0; i < unsure.count; i++) {
        expr *is_bound = NEW_EXPR(a, BOUND, new_variable_expr(a, unsure.items[i]));
        body = pattern_new(a, (algebra){ALGEBRA_FILTER, .expression = is_bound}, &body, 1);
    }
    return pattern_join(a, rows, body);
}

/* Queries */

/* A conjunctive rule computes no terms, so the next query can have the same table of them. */
static trivet_status
end_query(reasoner *r, const rule *of, trivet_status status)
{
    if (!of->is_conjunctive) {
        query_terms_close(r->settings.terms);
        r->settings.terms = NULL;
    }
    arena_reset(&r->query_memory);
    return status;
}

trivet_status
rule_solve(reasoner *r, const rule *of, const algebra *pattern, var_list columns,
           batch_visitor visit, void *context, trivet_error *err)
{
    rule_query q = {
        .rule = of, .pattern = pattern, .columns = columns, .visit = visit, .context = context};
    return end_query(r, of, rule_query_run(r, &q, err));
}

trivet_status
rule_solve_backward(reasoner *r, const rule *of, const atom *head, algebra *rows, var_list columns,
                    batch_visitor visit, void *context, trivet_error *err)
{
    rule_query q = {.rule = of,
                    .pattern = head_pattern(r, of, rows, of->body),
                    .columns = columns,
                    .visit = visit,
                    .context = context,
                    .atom = head,
                    .rows = rows};
    return end_query(r, of, rule_query_run(r, &q, err));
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
run_firing(firing *f, rule_query q, trivet_error *err)
{
    reasoner *r = f->reasoner;
    q.rule = f->rule;
    q.columns = f->columns;
    q.visit = conclude;
    q.context = f;
    trivet_status status = rule_query_run(r, &q, err);
    if ((status == TRIVET_OK || status == TRIVET_DONE) && quad_queue_size(&f->computed)) {
        TRY(term_reader_open(r->settings.terms, &f->reader, err));
        TRY(quad_queue_drain(&f->computed, store_computed, f, err));
    }
    return status;
}

static trivet_status
fire(firing f, rule_query q, trivet_error *err)
{
    reasoner *r = f.reasoner;
    f.columns = atom_variables(&r->query_memory, f.head.items, f.head.count);
    f.computed = quad_queue_start(&r->settings);
    trivet_status status = run_firing(&f, q, err);
    term_reader_close(f.reader);
    quad_queue_free(&f.computed);
    return end_query(r, f.rule, status);
}

trivet_status
rule_fire(reasoner *r, const rule *of, const algebra *pattern, fact_sink sink, trivet_error *err)
{
    return fire((firing){r, of, of->head, of->number, .sink = sink},
                (rule_query){.pattern = pattern}, err);
}

trivet_status
rule_fire_on_rows(reasoner *r, const rule *of, algebra *body, const atom *a, algebra *rows,
                  fact_sink sink, trivet_error *err)
{
    rule_query q = {.pattern = a ? pattern_replace_atom(&r->query_memory, body, a, rows) : body,
                    .atom = a,
                    .rows = rows,
                    .may_split = true};
    return fire((firing){r, of, of->head, of->number, .sink = sink}, q, err);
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
        algebra *pattern =
            pattern_distinct(a, head_pattern(r, of, rows, of->body), rows->values.variables);
        TRY(fire((firing){r, of, {head, .count = 1}, .sink = sink},
                 (rule_query){.pattern = pattern}, err));
    }
    return TRIVET_OK;
}
