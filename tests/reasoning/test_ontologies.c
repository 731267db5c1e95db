/* Random ontologies and data under the standard rules, large enough for the shortcuts that the
 * naive evaluator's tests do not reach: whole closures, proofs that end a deletion, and queues on
 * disk. After each change, `check` compares the conclusions with fresh ones. */
#include "tests/support/public_api.h"

enum {
    CLASSES = 8,
    PROPERTIES = 8,
    THINGS = 150,
    AXIOMS = 14,
    FACTS = 400,
    CHANGES = 8,
    SEEDS = 6
};

/* Capitals stand for a random class, property or thing. */
static const char *const axioms[] = {
    "C rdfs:subClassOf C",
    "C rdfs:subClassOf C",
    "C owl:equivalentClass C",
    "P rdfs:domain C",
    "P rdfs:range C",
    "P rdfs:subPropertyOf P",
    "P owl:inverseOf P",
    "P a owl:TransitiveProperty",
    "C owl:disjointWith C",
    "C rdfs:subClassOf [ owl:onProperty P ; owl:allValuesFrom C ]",
    "[ owl:onProperty P ; owl:someValuesFrom C ] rdfs:subClassOf C",
    "C owl:equivalentClass [ owl:onProperty P ; owl:hasValue T ]",
    "C owl:intersectionOf (C C C)",
    "C owl:unionOf (C C)",
    ":far owl:propertyChainAxiom (P [ owl:inverseOf P ] P)",
    "C owl:hasKey (P P)",
};

static const char *const facts[] = {"T a C", "T P T", "T P T", "T P T", "T P 1"};

static void
put_statements(uint64_t *seed, const char *const *forms, size_t form_count, unsigned count,
               buffer *out)
{
    for (; count > 0; count--) {
        const char *form =
            random_below(seed, 100) ? forms[random_below(seed, form_count)] : "T owl:sameAs T";
        for (const char *at = form; *at; at++) {
            bool stands_alone = (at == form || strchr(" (", at[-1])) && strchr(" )", at[1]);
            unsigned choices = *at == 'C'   ? CLASSES
                               : *at == 'P' ? PROPERTIES
                               : *at == 'T' ? THINGS
                                            : 0;
            if (stands_alone && choices)
                buffer_printf(out, ":%c%u", *at, (unsigned)random_below(seed, choices));
            else
                buffer_put(out, *at);
        }
        buffer_puts(out, " .\n");
    }
}

static void
put_change(uint64_t *seed, buffer *out)
{
    uint64_t kind = random_below(seed, 8);
    unsigned size = random_below(seed, 3) ? 1 : 1 + (unsigned)random_below(seed, 300);
    if (kind < 4) {
        buffer_puts(out, "INSERT DATA { ");
        if (kind)
            put_statements(seed, facts, COUNT_OF(facts), size, out);
        else
            put_statements(seed, axioms, COUNT_OF(axioms), 1, out);
        buffer_puts(out, "}");
        return;
    }
    buffer_printf(out,
                  "DELETE { ?s ?p ?o } WHERE { SELECT * { ?s ?p ?o FILTER(%s(isIRI(?s) && "
                  "CONTAINS(STR(?s), '/T'))) } "
                  "ORDER BY MD5(CONCAT('%u', STR(?p), COALESCE(STR(?s), ''), COALESCE(STR(?o), "
                  "''))) LIMIT %u }",
                  kind == 4 ? "!" : "", (unsigned)random_below(seed, 1000),
                  kind == 4 ? 1 : (size + 9) / 10);
}

static void
changes_leave_the_conclusions_exact(void **state)
{
    (void)state;
    for (unsigned round = 0; round < test_rounds(SEEDS); round++) {
        uint64_t seed = hash_word(0, round);
        buffer text = {0};
        buffer_puts(&text, "@prefix rdfs: <" RDFS_NS "> . @prefix owl: <" OWL_NS "> .\n");
        put_statements(&seed, axioms, COUNT_OF(axioms), AXIOMS, &text);
        put_statements(&seed, facts, COUNT_OF(facts), FACTS, &text);
        trivet_store *db = api_store(buffer_string(&text));
        trivet_run_options options = {.memory = round % 2 ? 4 << 20 : 0};
        trivet_rule_source rules = {.name = round % 3 == 2 ? "rdfs" : "owl-rl"};
        MUST(trivet_store_set_rules(db, &rules, 1, 0, &options, &err));
        for (unsigned i = 0; i < CHANGES; i++) {
            buffer_free(&text);
            put_change(&seed, &text);
            trivet_statement *change = api_prepare(db, buffer_string(&text));
            trivet_statement_set_inference(change, false);
            MUST(trivet_update(db, change, &options, NULL, &err));
            trivet_statement_free(change);
            trivet_error fault;
            if (trivet_store_check(db, NULL, &fault) != TRIVET_OK)
                fail_msg("round %u, after %.300s: %s", round, text.data, fault.message);
        }
        buffer_free(&text);
        trivet_store_close(db);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(changes_leave_the_conclusions_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
