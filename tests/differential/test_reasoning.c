/* Random rules, and random insertions and deletions. After each, the store's conclusions are those
 * that the naive evaluator finds from scratch, by running the rules as updates until nothing
 * changes.
 *
 * A relation is a predicate :pN or a class :cN, and N is its level. A rule reads its own level and
 * lower ones, negates only lower ones, and concludes its own or higher ones.
 *
 * Some runs have rules with variables as predicates at level 0, in the role of the standard rules.
 */
#include "api/functions.h"
#include "sparql/parse/parse.h"
#include "tests/differential/naive.h"
#include "tests/support/public_api.h"

enum { LEVELS = 4, NODES = 5, RULES_MAX = 7, EQUALITY_RULES = 5, CHANGES = 10, SEEDS = 80 };

typedef struct {
    uint64_t seed;
    bool is_meta;            /* The rules of level 0 may have variables as predicates. */
    unsigned equality_rules; /* So many of those come first. */
    bool has_standard; /* Those are given as the standard rules, and there are higher ones too. */
    bool all_graphs;
    buffer rules, standard, log;
    request *as_updates[EQUALITY_RULES + RULES_MAX], *constraint;
    unsigned levels[EQUALITY_RULES + RULES_MAX];
    size_t rule_count;
    const char *path; /* NULL for a temporary store. */
    trivet_store *db;
    model asserted, closure, found;
    size_t conclusions;
} run;

static unsigned
pick(run *r, unsigned bound)
{
    return (unsigned)random_below(&r->seed, bound);
}

static request *
parse(const char *text)
{
    request *parsed;
    MUST(sparql_parse(span_of(text),
                      &(parse_options){TRIVET_EXPECT_EITHER, .functions = &built_in_functions},
                      &parsed, &err));
    return parsed;
}

/* Rules */

static void
put_end(run *r, buffer *out, const char *variables)
{
    if (pick(r, 8))
        buffer_printf(out, "?%c ", variables[pick(r, (unsigned)strlen(variables))]);
    else
        buffer_printf(out, ":n%u ", pick(r, NODES));
}

static void
put_atom(run *r, buffer *out, unsigned level, const char *variables)
{
    put_end(r, out, variables);
    if (!pick(r, 4)) {
        buffer_printf(out, ":type :c%u . ", level);
        return;
    }
    buffer_printf(out, ":p%u ", level);
    put_end(r, out, variables);
    buffer_puts(out, ". ");
}

static void
put_guarded(run *r, buffer *out, unsigned level, unsigned depth)
{
    static const char *const openings[] = {"FILTER NOT EXISTS {", "FILTER NOT EXISTS {", "MINUS {",
                                           "OPTIONAL {", "FILTER EXISTS {"};
    const char *opening = openings[pick(r, COUNT_OF(openings))];
    bool is_union = !pick(r, 5);
    buffer_printf(out, "%s %s", opening, is_union ? "{ " : "");
    put_atom(r, out, pick(r, level), "xyzw");
    buffer_puts(out, is_union ? "} UNION { " : "");
    if (is_union || !pick(r, 3))
        put_atom(r, out, pick(r, level), "xyzwv");
    buffer_puts(out, is_union ? "} " : "");
    if (!depth && !pick(r, 4))
        put_guarded(r, out, level, depth + 1);
    if (!pick(r, 5))
        buffer_puts(out, "FILTER(?x != ?w) ");
    buffer_puts(out, "} ");
    if (*opening == 'O' && pick(r, 2))
        buffer_puts(out, "FILTER(!BOUND(?w)) ");
}

/* Returns the variables that a head may have. */
static const char *
put_body(run *r, buffer *out, unsigned level)
{
    const char *bound = "xy";
    unsigned first = pick(r, level + 1), second = pick(r, level + 1);
    switch (pick(r, 6)) {
    case 0:
        buffer_printf(out, "{ ?x :p%u ?y } UNION { ?x :type :c%u } ", first, second);
        break;
    case 1:
        buffer_printf(out, "?x %s:p%u%s:p%u ?y . ", pick(r, 2) ? "^" : "", first,
                      pick(r, 2) ? "/" : "|", second);
        break;
    case 2:
        buffer_printf(out, "?x :p%u ?y . ?y :p%u ?z . ", first, second);
        bound = "xyzz";
        break;
    default:
        buffer_printf(out, "?x :p%u ?y . ", first);
    }
    if (!pick(r, 3))
        put_atom(r, out, pick(r, level + 1), "xyz");
    for (unsigned guards = level ? pick(r, 4) : 0; guards > 1; guards--)
        put_guarded(r, out, level, 0);
    if (!pick(r, 6))
        buffer_puts(out, pick(r, 2) ? "FILTER(?x != ?y) " : "VALUES ?x { :n0 :n1 :n2 } ");
    if (pick(r, 5))
        return bound;
    static const char *const computed[] = {"?y + 1 AS ?b) FILTER(?b < 4", "COALESCE(?w, :n0) AS ?b",
                                           "STRLEN(STR(?y)) AS ?b",
                                           "IRI(CONCAT(SUBSTR(STR(?x), 1, 21), '-a')) AS ?b"};
    buffer_printf(out, "BIND(%s) ", computed[pick(r, COUNT_OF(computed))]);
    return "xb";
}

/* The shapes that are evaluated in ways of their own. # stands for the level. */
static const char *const special_rules[][2] = {
    {"?x :p# ?z", "?x :p# ?y . ?y :p# ?z"},
    {"?y :p# ?x", "?x :p# ?y"},
    {"?x :type ?d", "?c :p0 ?d . ?x :type ?c"},
    {"?x ?p ?z", "?p :type :c0 . ?x ?p ?y . ?y ?p ?z"},
    {"?t ?p ?o", "?s :p0 ?t . ?s ?p ?o FILTER(?p != :p0)"},
    {"?s ?p ?t", "?o :p0 ?t . ?s ?p ?o"},
    {"?x ?q ?y", "?p :p1 ?q . ?x ?p ?y FILTER(isIRI(?q))"},
    {"?x :p0 ?z", "?x :p0 ?y . ?y :p0 ?z"},
};

/* These make :p0 what owl:sameAs is. */
static const char *const equality_rules[EQUALITY_RULES][2] = {
    {"?x :p0 ?z", "?x :p0 ?y . ?y :p0 ?z"},
    {"?y :p0 ?x", "?x :p0 ?y"},
    {"?t ?p ?o", "?s :p0 ?t . ?s ?p ?o FILTER(!sameTerm(?p, :p0))"},
    {"?s ?p ?t", "?o :p0 ?t . ?s ?p ?o"},
    {"?s ?q ?o", "?p :p0 ?q . ?s ?p ?o"},
};

/* Joins among equal names. The last few can tell those apart. */
static const char *const joining_rules[][2] = {
    {"?y :p0 ?z", "?x :p1 ?y, ?z FILTER(!sameTerm(?y, ?z) && !isLiteral(?z))"},
    {"?x :p0 ?y", "?x :p1 ?a ; :p2 ?b . ?y :p1 ?a ; :p2 ?b FILTER(!sameTerm(?x, ?y))"},
    {"?x :p3 ?z", "?x :p1 ?y . ?y :p2 ?z"},
    {"?x :p2 ?z", "?x :p2 ?y . ?y :p2 ?z"},
    {"?x :p3 ?y", "?x :p1 ?a . ?y :p1 ?a . ?x :type ?c . ?y :type ?c FILTER(!sameTerm(?x, ?y))"},
    {"?x :type :c1", "?x :p1 ?a, ?b, ?c . ?a ?p ?o . ?b ?p ?o . ?c ?p ?o "
                     "FILTER(!sameTerm(?a, ?b) && !sameTerm(?b, ?c)) FILTER(!sameTerm(?a, ?c))"},
    {"?x :type :c2", "?x :p2 ?y . ?y ?p ?z FILTER(!sameTerm(?y, :n0) && !sameTerm(:n1, ?y))"},
    {"?x :type :c3", "?x :p1 ?y . ?y ?p ?z FILTER(sameTerm(?y, :n3))"},
    {"?x :type :c3", "?x :p2 ?y . ?y ?p ?z FILTER(STR(?y) > STR(:n2))"},
    {"?x :p3 ?n", "?x :p1 ?y . ?y :p2 ?z BIND(STR(?y) AS ?n)"},
};

/* NULL for a random rule. */
static const char *const *
pick_special(run *r, bool is_meta)
{
    if (r->rule_count < r->equality_rules)
        return equality_rules[r->rule_count];
    if (is_meta && r->equality_rules > 2 && pick(r, 3))
        return joining_rules[pick(r, COUNT_OF(joining_rules))];
    if (!pick(r, is_meta ? 2 : 5) || (is_meta && pick(r, 2)))
        return special_rules[pick(r, is_meta ? COUNT_OF(special_rules) : 2)];
    return NULL;
}

static void
put_special(buffer *out, const char *text, unsigned level)
{
    for (; *text; text++)
        buffer_put(out, *text == '#' ? (char)('0' + level) : *text);
}

static void
add_rule(run *r)
{
    buffer head = {0}, body = {0}, update = {0};
    bool is_meta =
        r->is_meta && (!r->has_standard || r->rule_count < MAX(2, r->equality_rules) || pick(r, 2));
    unsigned level = is_meta ? 0 : r->has_standard ? 1 + pick(r, LEVELS - 1) : pick(r, LEVELS);
    const char *const *special = pick_special(r, is_meta);
    if (special) {
        put_special(&head, special[0], level);
        put_special(&body, special[1], level);
    } else {
        const char *bound = put_body(r, &body, level);
        for (unsigned heads = pick(r, 4) ? 1 : 2; heads > 0; heads--)
            put_atom(r, &head, pick(r, 3) ? level : level + pick(r, LEVELS - level), bound);
    }
    /* A negation that always holds puts the rule after the standard ones. */
    if (r->has_standard && !is_meta)
        buffer_puts(&body, " FILTER NOT EXISTS { :none :none :none } ");
    buffer_printf(r->has_standard && is_meta ? &r->standard : &r->rules,
                  "CONSTRUCT { %s } WHERE { %s }\n", buffer_string(&head), buffer_string(&body));
    buffer_printf(&update, GENERATED_PROLOGUE "INSERT { %s } WHERE { %s }", head.data, body.data);
    r->levels[r->rule_count] = level;
    r->as_updates[r->rule_count++] = parse(buffer_string(&update));
    buffer_free(&head);
    buffer_free(&body);
    buffer_free(&update);
}

static void
choose_rules(run *r)
{
    buffer constraint = {0};
    buffer_puts(&r->rules, "PREFIX : <" EXAMPLE_NS ">\n");
    buffer_puts(&r->standard,
                "PREFIX : <" EXAMPLE_NS "> CONSTRUCT { :none :none :none } { :no :no :no }\n");
    for (unsigned count = r->equality_rules + 2 + pick(r, RULES_MAX - 1); count > 0; count--)
        add_rule(r);
    buffer_puts(&constraint, "PREFIX : <" EXAMPLE_NS "> ASK { ");
    put_body(r, &constraint, LEVELS - 1);
    buffer_puts(&constraint, "}\n");
    buffer_put_span(&r->rules, buffer_span(&constraint));
    r->constraint = parse(buffer_string(&constraint));
    buffer_free(&constraint);
}

/* Changes */

static void
put_triple(run *r, buffer *out)
{
    bool is_schema = r->is_meta && !pick(r, 4);
    buffer_printf(out, ":%c%u ", is_schema ? 'p' : 'n', pick(r, NODES));
    if (!pick(r, 4))
        buffer_printf(out, ":type :c%u . ", pick(r, LEVELS));
    else
        buffer_printf(out, ":p%u %s%u . ", pick(r, 2) ? 0 : pick(r, LEVELS),
                      is_schema    ? ":p"
                      : pick(r, 6) ? ":n"
                                   : "",
                      pick(r, NODES));
}

static void
put_operation(run *r, buffer *out)
{
    unsigned kind = pick(r, 20);
    bool is_named = !pick(r, 5);
    if (kind < 2) {
        buffer_puts(out,
                    kind ? "CLEAR SILENT GRAPH :g" : "CREATE SILENT GRAPH :g ; MOVE :g TO DEFAULT");
        return;
    }
    const char *graph = is_named ? "GRAPH :g {" : "";
    if (kind < 11 || !r->asserted.count) {
        buffer_printf(out, "INSERT DATA { %s ", graph);
        for (unsigned count = 1 + pick(r, 4); count > 0; count--)
            put_triple(r, out);
    } else {
        buffer_printf(out, "DELETE DATA { %s ", graph);
        for (unsigned count = 1 + pick(r, 3); count > 0; count--) {
            const model *from = pick(r, 4) || !r->closure.count ? &r->asserted : &r->closure;
            fact f = from->facts[pick(r, (unsigned)from->count)];
            for (unsigned at = 0; at < GRAPH; at++) {
                atom_print(out, f.at[at]);
                buffer_puts(out, at == OBJECT ? " . " : " ");
            }
        }
    }
    buffer_puts(out, is_named ? "} }" : "}");
}

static void
apply(run *r, const char *operations)
{
    buffer text = {0};
    arena a = {0};
    buffer_printf(&r->log, "%s\n", operations);
    buffer_printf(&text, GENERATED_PROLOGUE "%s", operations);
    request *parsed = parse(buffer_string(&text));
    assert_int_equal(naive_update(&a, &r->asserted, parsed), NAIVE_DONE);
    MUST(api_update(r->db, text.data, NULL, &err));
    request_free(parsed);
    arena_free(&a);
    buffer_free(&text);
}

static void
change(run *r)
{
    buffer text = {0};
    for (unsigned count = pick(r, 4) ? 1 : 3; count > 0; count--) {
        put_operation(r, &text);
        buffer_puts(&text, count > 1 ? " ; " : "");
    }
    apply(r, buffer_string(&text));
    buffer_free(&text);
    if (r->path && !pick(r, 4))
        MUST(trivet_store_compact(r->db, NULL, &err));
}

/* Comparing */

/* False if the naive evaluator gives up. */
static bool
work_out_closure(run *r)
{
    r->closure.count = 0;
    for (size_t i = 0; i < r->asserted.count; i++) {
        const atom *at = r->asserted.facts[i].at;
        if (r->all_graphs || !at[GRAPH])
            model_insert(&r->closure, (fact){{at[SUBJECT], at[PREDICATE], at[OBJECT]}});
    }
    bool is_decided = true;
    for (unsigned level = 0; level < LEVELS; level++) {
        for (size_t before = SIZE_MAX; is_decided && before != r->closure.count;) {
            before = r->closure.count;
            for (size_t i = 0; is_decided && i < r->rule_count; i++) {
                arena a = {0};
                is_decided = r->levels[i] != level ||
                             naive_update(&a, &r->closure, r->as_updates[i]) == NAIVE_DONE;
                arena_free(&a);
            }
        }
    }
    return is_decided;
}

static void
require(const run *r, bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n%.*s%.*s%s\n%.*s", what, (int)r->standard.size, r->standard.data,
                (int)r->rules.size, r->rules.data, r->all_graphs ? "on all graphs" : "",
                (int)r->log.size, r->log.data);
        fail();
    }
}

static void
compare_triples(run *r)
{
    trivet_run_options options = {.mode = pick(r, 2) ? TRIVET_MODE_NATIVE : TRIVET_MODE_RELATIONAL,
                                  .union_default_graph = r->all_graphs};
    trivet_result *result = api_query(r->db, "SELECT ?s ?p ?o { ?s ?p ?o }", &options);
    trivet_error err;
    r->found.count = 0;
    for (const term *row; trivet_result_step(result, &row, &err) == TRIVET_OK;)
        model_insert(&r->found, (fact){{atom_of(&row[0]), atom_of(&row[1]), atom_of(&row[2])}});
    require(r, trivet_result_rows(result) == r->found.count, "a triple comes twice");
    trivet_result_close(result);
    require(r, model_matches(&r->closure, &r->found, 0), "the conclusions differ");
}

static bool
has_fact(model *m, const term *at)
{
    size_t count = m->count;
    model_insert(m, (fact){{atom_of(&at[0]), atom_of(&at[1]), atom_of(&at[2]), atom_of(&at[3])}});
    bool had = m->count == count;
    m->count = count;
    return had;
}

static void
check_proof(run *r, trivet_proof *proof)
{
    const trivet_proof_step *step;
    for (size_t i = 0; (step = trivet_proof_get_step(proof, i)); i++) {
        require(r,
                !step->quad[SUBJECT].kind ||
                    has_fact(step->rule ? &r->closure : &r->asserted, step->quad),
                "a step is not true");
        for (size_t k = 0; k < step->premise_count; k++)
            require(r, step->premises[k] < i, "a proof goes in a circle");
    }
    trivet_proof_free(proof);
}

static void
compare_proofs(run *r)
{
    trivet_proof *proof;
    naive_answer answer;
    arena a = {0};
    atom unbound[64] = {0};
    MUST(trivet_contradictions(r->db, 2, NULL, &proof, NULL, &err));
    if (naive_select(&a, &r->closure, r->constraint, unbound, false, &answer) == NAIVE_DONE)
        require(r, !answer.count == !trivet_proof_get_step(proof, 0), "the contradictions differ");
    arena_free(&a);
    check_proof(r, proof);
    if (!r->closure.count)
        return;

    buffer terms[GRAPH] = {{0}};
    for (unsigned at = 0; at < GRAPH; at++)
        atom_print(&terms[at], r->closure.facts[r->closure.count - 1].at[at]);
    MUST(trivet_why(r->db, buffer_string(&terms[0]), buffer_string(&terms[1]),
                    buffer_string(&terms[2]), NULL, &proof, &err));
    check_proof(r, proof);
    for (unsigned at = 0; at < GRAPH; at++)
        buffer_free(&terms[at]);
}

static void
run_seed(run *r)
{
    r->is_meta = pick(r, 2);
    if (r->is_meta && pick(r, 3))
        r->equality_rules = pick(r, 2) ? EQUALITY_RULES : 2 + pick(r, EQUALITY_RULES - 2);
    r->has_standard = r->is_meta && pick(r, 2);
    r->all_graphs = !pick(r, 4);
    r->asserted.large = r->closure.large = r->found.large = true;
    MUST(
        trivet_store_open(r->path, &(trivet_store_options){.access = TRIVET_CREATE}, &r->db, &err));
    MUST(trivet_store_set_prefix(r->db, NULL, "", EXAMPLE_NS, &err));
    choose_rules(r);
    for (unsigned i = pick(r, 12); i > 0; i--)
        change(r);
    trivet_rule_source sources[] = {{"random", buffer_span(&r->rules)},
                                    {"rdfs", buffer_span(&r->standard)}};
    trivet_error refusal;
    buffer_puts(&r->log, "(the rules are set)\n");
    trivet_status status = trivet_store_set_rules(
        r->db, sources, 1 + r->has_standard, 0,
        &(trivet_run_options){.union_default_graph = r->all_graphs}, &refusal);
    require(r, status == TRIVET_OK, refusal.message);
    for (unsigned i = 0; i < CHANGES && work_out_closure(r); i++) {
        compare_triples(r);
        compare_proofs(r);
        trivet_reasoning_stats stats;
        MUST(trivet_store_get_reasoning(r->db, &stats, &err));
        r->conclusions += stats.conclusions;
        change(r);
    }
    MUST(trivet_store_check(r->db, NULL, &err));
}

static void
conclusions_are_those_of_the_naive_evaluator(void **state)
{
    const char *file = test_path(state, "store.db");
    size_t conclusions = 0, seeds = test_rounds(SEEDS);
    atoms_open();
    for (uint64_t seed = 0; seed < seeds; seed++) {
        run *r = allocated(calloc(1, sizeof *r));
        r->seed = hash_word(0, seed);
        r->path = seed % 10 ? NULL : file;
        run_seed(r);
        conclusions += r->conclusions;
        trivet_store_close(r->db);
        remove(file);
        for (size_t i = 0; i < r->rule_count; i++)
            request_free(r->as_updates[i]);
        request_free(r->constraint);
        buffer_free(&r->rules);
        buffer_free(&r->standard);
        buffer_free(&r->log);
        free(r);
    }
    atoms_close();
    print_message("%zu conclusions agreed\n", conclusions);
    assert_true(conclusions > seeds * CHANGES);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {FOLDER_TEST(conclusions_are_those_of_the_naive_evaluator)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
