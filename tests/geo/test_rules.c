/* GeoSPARQL's relations as predicates. The geometries are rectangles, so the test can work out the
 * rules' conclusions by comparing integers. It stores them under another predicate, and every query
 * must then give the same rows with either. */
#include "tests/geo/geo_query.h"

enum { NODES_MAX = 400, GRAPHS = 3, MERGED = GRAPHS, FACTS_PER_NODE = 2 };

typedef struct {
    int low[2], high[2];
} rectangle;

typedef enum { EQUALS, DISJOINT, INTERSECTS, MEET, WITHIN, CONTAINS, INSIDE, RELATIONS } relation;

static const char *const predicates[RELATIONS] = {
    "geo:rcc8eq",   "geo:sfDisjoint", "geo:sfIntersects", "geo:ehMeet",
    "geo:sfWithin", "geo:sfContains", "geo:rcc8ntpp",
};

static bool
holds(relation r, rectangle a, rectangle b)
{
    int overlap = INT32_MAX, margin = INT32_MAX;
    for (int axis = 0; axis < 2; axis++) {
        overlap = MIN(overlap, MIN(a.high[axis], b.high[axis]) - MAX(a.low[axis], b.low[axis]));
        margin = MIN(margin, MIN(a.low[axis] - b.low[axis], b.high[axis] - a.high[axis]));
    }
    const bool answers[RELATIONS] = {
        [EQUALS] = memcmp(&a, &b, sizeof a) == 0,
        [DISJOINT] = overlap<0, [INTERSECTS] = overlap >= 0, [MEET] = overlap == 0,
                             [WITHIN] = margin >= 0, [INSIDE] = margin> 0,
    };
    return r == CONTAINS ? holds(WITHIN, b, a) : answers[r];
}

/* Random stores */

typedef struct {
    enum { SERIALIZATION, DEFAULT_GEOMETRY, STORED_RELATION, IRRELEVANT } kind;
    unsigned graph, subject, object;
    rectangle shape;
} fact;

typedef struct {
    relation relation;
    unsigned nodes, fact_count;
    fact facts[NODES_MAX * FACTS_PER_NODE];
} world;

static void
put_serialization(uint64_t *seed, rectangle r, buffer *out)
{
    static const char *const forms[][4] = {
        {"geo:asWKT `POLYGON((", " ", ", ", "))`"},
        {"geo:hasSerialization `POLYGON((", " ", ", ", "))`"},
        {"geo:asGeoJSON '{\"type\":\"Polygon\",\"coordinates\":[[[", ",", "],[",
         "]]]}'^^geo:geoJSONLiteral"},
        {"geo:asGML '<Polygon><exterior><LinearRing><posList>", " ", " ",
         "</posList></LinearRing></exterior></Polygon>'^^geo:gmlLiteral"},
    };
    const char *const *form = forms[random_below(seed, COUNT_OF(forms))];
    for (int corner = 0; corner <= 4; corner++)
        buffer_printf(out, "%s%d%s%d", form[corner ? 2 : 0],
                      (corner == 1 || corner == 2 ? r.high : r.low)[0], form[1],
                      (corner == 2 || corner == 3 ? r.high : r.low)[1]);
    buffer_puts(out, form[3]);
}

static void
put_random_fact(uint64_t *seed, world *w, buffer *out)
{
    uint64_t kind = random_below(seed, 10), extent = 2 + w->nodes / 20;
    fact f = {kind < 5    ? SERIALIZATION
              : kind < 8  ? DEFAULT_GEOMETRY
              : kind == 8 ? STORED_RELATION
                          : IRRELEVANT,
              .graph = random_below(seed, 2) ? 0 : 1 + (unsigned)random_below(seed, GRAPHS - 1)};
    f.subject = (unsigned)random_below(seed, w->nodes);
    f.object = (unsigned)random_below(seed, w->nodes);
    for (int axis = 0; axis < 2; axis++) {
        f.shape.low[axis] = (int)random_below(seed, extent);
        f.shape.high[axis] = f.shape.low[axis] + 1 + (int)random_below(seed, 4);
    }
    w->facts[w->fact_count++] = f;

    buffer_printf(out, f.graph ? "GRAPH :n%u { " : "{ ", f.graph);
    buffer_printf(out, ":n%u a :c%u ; ", f.subject, f.subject % 3);
    if (f.kind == SERIALIZATION)
        put_serialization(seed, f.shape, out);
    else if (f.kind == IRRELEVANT)
        buffer_printf(out,
                      "geo:asWKT 'POINT(1 1)', `POINT(`; :at `POINT(1 1)`; geo:hasGeometry :n%u",
                      f.object);
    else
        buffer_printf(out, "%s :n%u",
                      f.kind == STORED_RELATION ? predicates[w->relation]
                                                : "geo:hasDefaultGeometry",
                      f.object);
    buffer_puts(out, " }\n");
}

static bool
is_in_graph(const fact *f, unsigned kind, unsigned graph)
{
    return f->kind == kind && (graph == MERGED || f->graph == graph);
}

/* Lists each geometry with each of its rectangles, and each feature with those of its default
 * geometries. */
static size_t
list_shapes(const world *w, unsigned graph, fact *out)
{
    size_t count = 0;
    const fact *end = w->facts + w->fact_count;
    for (const fact *f = w->facts; f < end; f++) {
        if (!is_in_graph(f, SERIALIZATION, graph))
            continue;
        out[count++] = *f;
        for (const fact *link = w->facts; link < end; link++)
            if (is_in_graph(link, DEFAULT_GEOMETRY, graph) && link->object == f->subject)
                out[count++] = (fact){.subject = link->subject, .shape = f->shape};
    }
    return count;
}

/* Those for the merge of all graphs go into the default graph, as :merged. */
static void
put_conclusions(const world *w, unsigned graph, buffer *out)
{
    static fact shapes[NODES_MAX * FACTS_PER_NODE * 2];
    const char *predicate = graph == MERGED ? ":merged" : ":holds";
    buffer_printf(out, graph % MERGED ? "GRAPH :n%u { " : "{ ", graph);
    FOR_EACH (f, w->facts, w->fact_count)
        if (is_in_graph(f, STORED_RELATION, graph))
            buffer_printf(out, ":n%u %s :n%u . ", f->subject, predicate, f->object);
    const fact *end = shapes + list_shapes(w, graph, shapes);
    for (const fact *a = shapes; a < end; a++)
        for (const fact *b = shapes; b < end; b++)
            if (holds(w->relation, a->shape, b->shape))
                buffer_printf(out, ":n%u %s :n%u . ", a->subject, predicate, b->subject);
    buffer_puts(out, "}\n");
}

static trivet_store *
random_store(uint64_t *seed, world *w)
{
    buffer data = {0};
    while (w->fact_count < w->nodes * FACTS_PER_NODE)
        put_random_fact(seed, w, &data);
    for (unsigned graph = 0; graph <= MERGED; graph++)
        put_conclusions(w, graph, &data);
    trivet_store *db = api_store("");
    geo_load(db, buffer_string(&data));
    buffer_free(&data);
    return db;
}

/* In a pattern, ~ stands for the predicate and each % for a node. */
static const char *
spell_query(const char *pattern, const char *predicate, uint64_t seed, unsigned nodes, buffer *out)
{
    out->size = 0;
    buffer_puts(out, "SELECT ?a ?b ?c ?g { ");
    for (const char *c = pattern; *c; c++) {
        if (*c == '%')
            buffer_printf(out, ":n%u", (unsigned)random_below(&seed, nodes));
        else
            buffer_put_span(out, *c == '~' ? span_of(predicate) : (span){c, 1});
    }
    buffer_puts(out, " } ORDER BY ?a ?b ?c ?g");
    return buffer_string(out);
}

/* Returns whether there were rows. */
static bool
compare(uint64_t *seed, const world *w, trivet_store *db, const char *pattern)
{
    trivet_run_options options = {.mode = (trivet_mode)random_below(seed, 3)};
    options.join = random_below(seed, 2) || w->nodes == NODES_MAX
                       ? TRIVET_JOIN_AUTO
                       : (trivet_join)random_below(seed, 5);
    options.union_default_graph = !strstr(pattern, "GRAPH") && !random_below(seed, 3);
    const char *oracle = options.union_default_graph ? ":merged" : ":holds";
    buffer query = {0}, wanted = {0}, got = {0};
    if (geo_query(db, spell_query(pattern, oracle, *seed, w->nodes, &query), options, &wanted))
        fail_msg("%s: %s", query.data, wanted.data);
    geo_query(db, spell_query(pattern, predicates[w->relation], *seed, w->nodes, &query), options,
              &got);
    if (strcmp(got.data, wanted.data) != 0)
        fail_msg("%s\ngave\n%.400s\nand not\n%.400s", query.data, got.data, wanted.data);
    bool has_rows = wanted.size > 0;
    buffer_free(&query);
    buffer_free(&wanted);
    buffer_free(&got);
    return has_rows;
}

static void
a_predicate_matches_what_the_rules_conclude(void **state)
{
    (void)state;
    static const char *const patterns[] = {
        "?a ~ ?b",
        "?a ~ %",
        "% ~ ?b",
        "% ~ %",
        "?a ~ ?a",
        "?a ~ []",
        "VALUES ?a { % % % UNDEF } ?a ~ ?b",
        "VALUES (?a ?b) { (% %) (% %) (% 1) } ?a ~ ?b",
        "?a a :c0 ; ~ ?b . ?b a :c1",
        "?a ~ ?b, % . ?b a ?c",
        "% geo:hasGeometry|geo:hasDefaultGeometry ?a . ?b ~ ?a",
        "% ~/^~ ?b",
        "% (~|a) ?b",
        "VALUES ?a { % % % } OPTIONAL { ?a ~ ?b . ?b a :c2 }",
        "?a a :c0 OPTIONAL { ?b ~ ?a FILTER(?a != ?b) }",
        "?a a :c0 OPTIONAL { ?a geo:hasGeometry ?b } ?b ~ %",
        "?a a ?c FILTER EXISTS { ?a ~ % }",
        "?a a :c1 FILTER NOT EXISTS { ?a ~ ?x . ?x a :c2 }",
        "VALUES ?a { % % } BIND(EXISTS { { SELECT ?a { ?a ~ ?x } OFFSET 0 } } AS ?c)",
        "?a a :c1 MINUS { ?x ~ ?a }",
        "VALUES ?a { % % } LATERAL { SELECT * { ?a ~ ?b } ORDER BY ?b LIMIT 2 }",
        "{ SELECT ?a (COUNT(*) AS ?c) { ?a ~ ?b } GROUP BY ?a }",
        "GRAPH ?g { ?a ~ ?b }",
        "GRAPH ?g { % ~ % }",
        "GRAPH ?g { ?g ~ ?b }",
        "GRAPH :n1 { ?a a :c0 ; ~ % }",
        "GRAPH :nowhere { ?a ~ ?b }",
        "?a a :c0 GRAPH ?g { ?a a ?c OPTIONAL { ?a ~ ?b } }",
        "GRAPH ?g { ?a a :c2 FILTER NOT EXISTS { ?a ~ % } }",
        "GRAPH ?g { SELECT (COUNT(*) AS ?c) { ?a ~ % } }",
    };
    size_t with_rows = 0, compared = 0;
    for (unsigned round = 0; round < test_rounds(3 * RELATIONS); round++) {
        uint64_t seed = round;
        world w = {round % RELATIONS, .nodes = 8};
        /* Only in a large store does the planner choose the index. */
        if (round % 3 == 0 && w.relation != DISJOINT)
            w.nodes = NODES_MAX;
        trivet_store *db = random_store(&seed, &w);
        if (round % 3 != 1)
            MUST(trivet_store_create_index(db, "geo", NULL, &err));
        for (size_t i = 0; i < COUNT_OF(patterns); i++, compared++)
            with_rows += compare(&seed, &w, db, patterns[i]);
        trivet_store_close(db);
    }
    assert_true(with_rows > compared / 2);
}

/* Fixed stores */

/* A square, and a feature at a point inside it, for each cell of a grid. */
static trivet_store *
grid_store(int side)
{
    trivet_store *db = api_store("");
    buffer text = {0};
    for (int i = 0; i < side * side; i++) {
        int x = i % side, y = i / side;
        buffer_printf(&text,
                      ":p%d a :P ; geo:hasDefaultGeometry [ geo:asWKT `POINT(%d.2 %d.2)` ] . ", i,
                      x, y);
        buffer_printf(
            &text,
            ":q%d a :Q ; :number %d ; geo:asWKT `POLYGON((%d %d, %d.9 %d, %d %d.9, %d %d))` . ", i,
            i, x, y, x, y, x, y, x, y);
    }
    geo_load(db, buffer_string(&text));
    buffer_free(&text);
    return db;
}

static void
updates_see_the_conclusions_and_change_only_triples(void **state)
{
    (void)state;
    trivet_store *db = grid_store(2);
    geo_update(db, NULL, "INSERT { ?p :in ?q } WHERE { ?p a :P ; geo:sfWithin ?q . ?q a :Q }");
    geo_assert_rows(db, "SELECT ?p { ?p :in :q3 }", "<http://e/p3>\n");
    geo_update(db, NULL, "DELETE WHERE { ?p geo:sfWithin :q3 ; :in ?q }");
    geo_assert_rows(db, "SELECT (COUNT(*) AS ?n) { ?p :in ?q }", "3\n");

    geo_update(db, NULL, "INSERT DATA { :p0 geo:sfWithin :q0, :q1 }");
    geo_assert_rows(db, "SELECT (COUNT(*) AS ?n) { :p0 geo:sfWithin ?q . ?q a :Q }", "2\n");
    geo_update(db, NULL, "DELETE WHERE { ?a geo:sfWithin ?b }");
    geo_assert_rows(db, "SELECT ?q { :p0 geo:sfWithin ?q . ?q a :Q }", "<http://e/q0>\n");
    trivet_store_close(db);
}

static void
closures_and_variables_match_only_stored_triples(void **state)
{
    (void)state;
    trivet_store *db = grid_store(2);
    geo_update(db, NULL, "INSERT DATA { :p0 geo:sfWithin :land ; geo:distance :far }");
    geo_assert_rows(db, "SELECT ?q { :p0 geo:sfWithin+ ?q }", "<http://e/land>\n");
    geo_assert_rows(db, "SELECT ?q { :p0 ?p ?q FILTER(?p = geo:sfWithin) }", "<http://e/land>\n");
    geo_assert_rows(db, "SELECT ?q { :p0 geo:distance ?q }", "<http://e/far>\n");
    trivet_store_close(db);
}

static void
without_inference_only_stored_triples_match(void **state)
{
    (void)state;
    trivet_store *db = grid_store(2);
    geo_update(db, NULL, "INSERT DATA { :p0 geo:sfWithin :land }");
    buffer text = {0};
    trivet_statement *statement =
        api_prepare(db, geo_expand("INSERT { ?a :in ?b } WHERE { ?a geo:sfWithin ?b }", &text));
    trivet_statement_set_inference(statement, false);
    MUST(trivet_update(db, statement, NULL, NULL, &err));
    geo_assert_rows(db, "SELECT ?b { ?a :in ?b }", "<http://e/land>\n");
    trivet_statement_free(statement);
    buffer_free(&text);
    trivet_store_close(db);
}

static void
joins_are_not_quadratic_and_lookups_do_not_scan(void **state)
{
    (void)state;
    static const struct {
        const char *query;
        bool is_lookup;
    } cases[] = {
        {"SELECT * { ?p geo:sfWithin ?q }", false},
        {"SELECT * { ?q a :Q OPTIONAL { ?q geo:sfContains ?p . ?p a :P } }", false},
        {"SELECT * { ?p a :P FILTER NOT EXISTS { ?p geo:ehInside ?q } }", false},
        {"SELECT * { ?p a :P ; geo:sfDisjoint ?q . ?q :number 5 }", false},
        {"SELECT * { ?p geo:sfWithin :q5 }", true},
        {"SELECT * { :p5 geo:sfWithin ?q }", true},
        {"SELECT * { :p5 geo:sfDisjoint :q6 }", true},
        {"SELECT * { VALUES ?q { :q5 :q6 } ?p geo:sfWithin ?q }", true},
        {"SELECT * { ?q :number 5 OPTIONAL { ?q geo:sfContains ?p } }", true},
        {"SELECT * { ?q :number 5 FILTER EXISTS { ?q geo:sfTouches ?p } }", true},
    };
    trivet_store *small = grid_store(20), *large = grid_store(60);
    for (int indexed = 0; indexed < 2; indexed++) {
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            long before = geo_work_of(small, cases[i].query);
            long after = geo_work_of(large, cases[i].query);
            if (after > before * (indexed && cases[i].is_lookup ? 3 : 20))
                fail_msg("%s: nine times the data took %ld steps, up from %ld", cases[i].query,
                         after, before);
        }
        MUST(trivet_store_create_index(small, "geo", NULL, &err));
        MUST(trivet_store_create_index(large, "geo", NULL, &err));
    }
    trivet_store_close(small);
    trivet_store_close(large);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_predicate_matches_what_the_rules_conclude),
        cmocka_unit_test(updates_see_the_conclusions_and_change_only_triples),
        cmocka_unit_test(closures_and_variables_match_only_stored_triples),
        cmocka_unit_test(without_inference_only_stored_triples_match),
        cmocka_unit_test(joins_are_not_quadratic_and_lookups_do_not_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
