/* Keeping joins to the representatives of equal names. Every fact about one of n equal names is
 * stored for all of them, so a join on k variables would find the same thing n^k times. It is
 * enough to join on the least name: the rules of equality copy the conclusion to the others, its
 * aliases.
 *
 * While facts are only added, an alias stays one, so no solution is passed over that the end result
 * needs. A deletion cannot work this way, as the links may rest on the very solutions left out. */
#include "reasoning/reasoner.h"
#include "sparql/algebra/new_expr.h"
#include "sparql/exec/expr/function.h"
#include "sparql/plan/costs.h"

enum { NAMES_REMEMBERED = 256 };
/* With so few links, asserted or inferred, the lookups would cost more than they save. A small
 * store needs fewer. */
enum { FEW_LINKS = 64, FACTS_PER_LINK = 64 };

/* The function that a filter calls for one variable. */
typedef struct {
    expr_function kernel; /* First, so that a call leads here. */
    function_definition definition;
    const key_tree *pso;
    const graph_scope *scope;
    term_id link;
    unsigned representatives;
} alias_test;

/* Each thread's own. */
typedef struct {
    cursor *links;
    struct {
        term_id name;
        bool is_alias;
    } recent[NAMES_REMEMBERED];
} alias_lookup;

static void
close_lookup(void *lookup)
{
    cursor_close(((alias_lookup *)lookup)->links);
}

static trivet_status
look_up(const alias_test *test, alias_lookup *lookup, term_id name, bool *is_alias,
        trivet_error *err)
{
    if (!lookup->links)
        TRY(cursor_open(test->pso, test->scope, NULL, &lookup->links, err));
    term_id least[REPRESENTATIVES_MAX];
    size_t count;
    TRY(read_least_names(lookup->links, test->link, name, least, test->representatives, &count,
                         err));
    *is_alias = count == test->representatives && least[count - 1] < name;
    return TRIVET_OK;
}

static size_t
is_no_alias(function_call *c, size_t count, term_id *restrict out)
{
    expr_program *p = c->program;
    const alias_test *test = (const alias_test *)c->node->function;
    if (!c->node->state)
        c->node->state = program_keep_with(p, sizeof(alias_lookup), close_lookup);
    alias_lookup *lookup = c->node->state;
    for (c->at = 0; c->at < count && p->status == TRIVET_OK; c->at++) {
        term_id name = arg_id(c, 0);
        size_t at = hash_word(0, name) % NAMES_REMEMBERED;
        if (lookup->recent[at].name != name)
            program_check(p, look_up(test, lookup, name, &lookup->recent[at].is_alias, p->err));
        lookup->recent[at].name = name;
        out[c->at] = id_from_boolean(!lookup->recent[at].is_alias);
    }
    return 0;
}

static algebra *
filter_aliases(reasoner *r, const rule *of, interchangeable variable, algebra *body)
{
    static const term name = {TRIVET_IRI, .text = {AUXILIARY_NS, sizeof AUXILIARY_NS - 1}};
    arena *a = &r->query_memory;
    alias_test *test = arena_new(a, alias_test);
    expr *call = NEW_EXPR(a, CALL, new_variable_expr(a, variable.id));
    if (a->failed)
        return NULL;
    *test = (alias_test){
        {.kernel = is_no_alias},
        {.scalar = &test->kernel, .max_arguments = 1, .cost = COST_PROBE_RANDOM, .selectivity = 1},
        txn_order(r->settings.txn, ORDER_PSO),
        &layer_of(r, of->stratum)->facts,
        of->equality.link,
        variable.representatives};
    call->constant = &name;
    call->function = &test->definition;
    return pattern_new(a, (algebra){ALGEBRA_FILTER, .expression = call}, &body, 1);
}

trivet_status
body_without_aliases(reasoner *r, const rule *of, const atom *given, algebra **out,
                     trivet_error *err)
{
    predicate_stats links = {0};
    txn *t = r->settings.txn;
    if (of->equality.count)
        TRY(catalog_predicate(t, of->equality.link, &links, err));
    bool is_worth_it = links.quads > MIN(FEW_LINKS, catalog_totals(t).keys / FACTS_PER_LINK);
    *out = of->body;
    FOR_EACH (each, of->equality.variables, of->equality.count)
        if (is_worth_it && (!given || atom_position(given, each->id) == GRAPH))
            *out = filter_aliases(r, of, *each, *out);
    return *out ? TRIVET_OK : out_of_memory(r->settings.budget, err);
}
