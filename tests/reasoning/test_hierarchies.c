/* Hierarchies so deep that a plain join would find each conclusion very many times. */
#include "tests/support/public_api.h"

enum { NODES = 200, THINGS = 300, SHORTCUTS = 6, FACTS = 3000, CHANGES = 4, SEEDS = 9 };

#define PREFIXES "PREFIX : <http://e/> PREFIX owl: <" OWL_NS "> PREFIX rdfs: <" RDFS_NS "> "

/* In the forms, N stands for a node of the hierarchy and T for a thing that it passes on. */
static void
put_fact(buffer *out, const char *form, unsigned node, unsigned thing)
{
    for (; *form; form++) {
        if (*form == 'N' || *form == 'T')
            buffer_printf(out, ":%c%u", *form, *form == 'N' ? node : thing);
        else
            buffer_put(out, *form);
    }
    buffer_puts(out, " . ");
}

static void
set_rules(trivet_store *db, const char *rules, uint64_t max_conclusions, size_t memory)
{
    trivet_rule_source source = {rules, .text = strchr(rules, '{') ? span_of(rules) : (span){0}};
    MUST(trivet_store_set_rules(db, &source, 1, max_conclusions,
                                &(trivet_run_options){.memory = memory}, &err));
}

static uint64_t
count_solutions(trivet_store *db, const char *pattern, bool with_inference)
{
    buffer text = {0};
    trivet_result *result;
    buffer_printf(&text, "SELECT DISTINCT ?thing ?node { %s }", pattern);
    trivet_statement *query = api_prepare(db, buffer_string(&text));
    trivet_statement_set_inference(query, with_inference);
    MUST(trivet_query(db, query, NULL, &result, &err));
    uint64_t count = 0;
    trivet_error err;
    for (const trivet_term *row; trivet_result_step(result, &row, &err) == TRIVET_OK;)
        count++;
    trivet_result_close(result);
    trivet_statement_free(query);
    buffer_free(&text);
    return count;
}

/* Links in chains, a few of which may close cycles, and facts all along them. */
static void
insert_at_random(trivet_store *db, uint64_t *seed, const char *form, unsigned piece, size_t memory)
{
    buffer text = {0};
    buffer_puts(&text, "INSERT DATA { ");
    for (unsigned node = 1; node < NODES; node++)
        if (node % piece)
            buffer_printf(&text, ":N%u :below :N%u . ", node - 1, node);
    for (uint64_t i = random_below(seed, SHORTCUTS); i > 0; i--) {
        unsigned from = (unsigned)random_below(seed, NODES),
                 to = from + (unsigned)random_below(seed, 20);
        buffer_printf(&text, ":N%u :below :N%u . ", from + 5, to);
    }
    for (uint64_t i = 1 + random_below(seed, FACTS); i > 0; i--) {
        unsigned node = (unsigned)random_below(seed, NODES);
        put_fact(&text, form, node, (unsigned)random_below(seed, THINGS));
    }
    buffer_puts(&text, "}");
    MUST(api_update(db, buffer_string(&text), &(trivet_run_options){.memory = memory}, &err));
    buffer_free(&text);
}

static void
facts_reach_what_a_property_path_does(void **state)
{
    (void)state;
    /* One for each position that a node may have. */
    static const struct {
        const char *rule, *form, *concluded, *reached;
    } kinds[] = {
        {"CONSTRUCT { ?x :in ?d } { ?c :below ?d . ?x :in ?c }", "T :in N", "?thing :in ?node",
         "?thing :in/:below* ?node"},
        {"CONSTRUCT { ?c :has ?x } { ?d :has ?x . ?c :below ?d }", "N :has T", "?node :has ?thing",
         "?node :below*/:has ?thing"},
        {"CONSTRUCT { ?x ?q ?y } { ?p :below ?q . ?x ?p ?y FILTER(?x != :T0) }", "T N 1",
         "?thing ?node 1", "?thing ?p 1 . ?p :below* ?node FILTER(?thing != :T0 || ?p = ?node)"},
    };
    for (unsigned round = 0; round < test_rounds(SEEDS); round++) {
        uint64_t seed = hash_word(0, round);
        size_t kind = round % COUNT_OF(kinds), memory = round % 2 ? 4 << 20 : 0;
        buffer rules = {0};
        buffer_printf(&rules,
                      PREFIXES "CONSTRUCT { ?a :below ?c } { ?a :below ?b . ?b :below ?c } %s",
                      kinds[kind].rule);
        trivet_store *db = api_store("");
        for (unsigned i = 0; i < CHANGES; i++) {
            insert_at_random(db, &seed, kinds[kind].form, NODES / (CHANGES - i) + 1, memory);
            if (i == 0)
                set_rules(db, buffer_string(&rules), 0, memory);
            uint64_t reached = count_solutions(db, kinds[kind].reached, false);
            assert_true(reached > 0);
            assert_int_equal(count_solutions(db, kinds[kind].concluded, true), reached);
        }
        buffer_free(&rules);
        trivet_store_close(db);
    }
}

/* The limit on derivations, which is 100 for each conclusion that is allowed, stops a plain join.
 */
static void
work_follows_the_conclusions(void **state)
{
    (void)state;
    enum { LINKS = 300, COUNT = 1200 };
    static const struct {
        const char *link, *schema, *form, *concluded;
        uint64_t in_schema; /* Facts for each pair of nodes. */
    } cases[] = {
        {"rdfs:subClassOf", ":p rdfs:domain :N0 .", "T :p 1", "?thing a ?node", 0},
        {"owl:sameAs", ":N0 a owl:Class .", "T a N", "?thing a ?node", 3},
        {"owl:sameAs", ":N0 a owl:ObjectProperty .", "T N 1", "?thing ?node 1", 3},
    };
    FOR_EACH (each, cases, COUNT_OF(cases)) {
        buffer text = {0};
        buffer_printf(&text, PREFIXES "%s", each->schema);
        for (unsigned i = 0; i < LINKS; i++)
            buffer_printf(&text, ":N%u %s :N%u . ", i, each->link, i + 1);
        for (unsigned i = 0; i < COUNT; i++)
            put_fact(&text, each->form, 0, i);
        trivet_store *db = api_store(buffer_string(&text));
        set_rules(db, "owl-rl", (LINKS + 1) * (COUNT + (each->in_schema + 1) * LINKS), 0);
        buffer_free(&text);
        buffer_printf(&text, "%s FILTER(CONTAINS(STR(?thing), '/T') && CONTAINS(STR(?node), '/N'))",
                      each->concluded);
        assert_int_equal(count_solutions(db, buffer_string(&text), true), (LINKS + 1) * COUNT);
        buffer_free(&text);
        trivet_store_close(db);
    }
}

/* Here the conclusions that repeat are new ones. */
static void
instances_of_many_classes_in_a_chain_are_within_the_limit(void **state)
{
    enum { LINKS = 300, ASSERTED = 280, COUNT = 300 };
    buffer text = {0};
    buffer_puts(&text, PREFIXES);
    for (unsigned i = 0; i < LINKS; i++)
        buffer_printf(&text, ":N%u rdfs:subClassOf :N%u . ", i, i + 1);
    for (unsigned i = 0; i < ASSERTED * COUNT; i++)
        put_fact(&text, "T a N", i % ASSERTED, i / ASSERTED);
    trivet_store *db = *state = api_store(buffer_string(&text));
    buffer_free(&text);
    set_rules(db, "rdfs", LINKS * LINKS / 2 + (LINKS + 1 - ASSERTED) * COUNT, 0);
    assert_int_equal(count_solutions(db, "?thing a ?node", true), (LINKS + 1) * COUNT);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(facts_reach_what_a_property_path_does),
        cmocka_unit_test(work_follows_the_conclusions),
        cmocka_unit_test_teardown(instances_of_many_classes_in_a_chain_are_within_the_limit,
                                  api_close_store)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
