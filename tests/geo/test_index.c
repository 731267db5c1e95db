/* The geo index and the spatial join give the answers of a scan, and do less work. */
#include "indexes/geo/geo_index.h"
#include "indexes/geo/geometry/outline.h"
#include "store/maintenance/maintenance.h"
#include "store/tree/writer.h"
#include "tests/geo/geo_query.h"
#include "tests/support/failing_allocation.h"

/* Cells */

static bounding_box
random_box(uint64_t *seed)
{
    static const double scales[] = {0, 1e-6, 0.01, 1, 40, 1e3, 1e9};
    double spread = scales[2 + random_below(seed, COUNT_OF(scales) - 2)], sides[4];
    for (int i = 0; i < 4; i++)
        sides[i] = ((double)random_below(seed, 200) / 100 - (i < 2)) *
                   (i < 2 ? spread : scales[random_below(seed, COUNT_OF(scales))]);
    return (bounding_box){sides[0], sides[1], sides[0] + sides[2], sides[1] + sides[3]};
}

static void
a_search_finds_every_box_that_meets_the_window(void **state)
{
    (void)state;
    enum { BOXES = 5000 };
    static bounding_box boxes[BOXES];
    uint64_t seed = 1;
    cell_source source = {0};
    key_list found = {0};
    for (term_id id = 0; id < BOXES; id++) {
        boxes[id] = id ? random_box(&seed) : BOX_INFINITE;
        MUST(collect_cell(&source.memory, id, boxes[id], &err));
    }
    keys_sort(source.memory.keys, BOXES);
    size_t meeting = 0, candidates = 0;
    for (unsigned round = 0; round < test_rounds(300); round++) {
        bounding_box window = random_box(&seed);
        size_t wanted = 0, got = 0;
        found.count = 0;
        MUST(cells_search(&source, window, SIZE_MAX, NULL, &found, &err));
        for (size_t i = 0; i < BOXES; i++)
            wanted += boxes_meet(boxes[i], window);
        for (size_t i = 0; i < found.count; i++)
            got += boxes_meet(boxes[found.keys[i].column[CELL_ID]], window);
        assert_int_equal(got, wanted);
        meeting += wanted;
        candidates += found.count;
    }
    assert_true(candidates < meeting + meeting / 50);
    mem_free(source.memory.keys);
    mem_free(found.keys);
}

/* Outlines */

/* Two rings that may cross themselves and each other. On a coarse grid, points often lie on them.
 */
static void
put_tangle(uint64_t *seed, unsigned steps, double step, buffer *out)
{
    buffer_puts(out, "POLYGON(");
    for (int ring = 0; ring < 2; ring++) {
        uint64_t count = 3 + random_below(seed, 20), first = *seed;
        for (uint64_t i = 0; i <= count; i++) {
            uint64_t *source = i < count ? seed : &first;
            double x = (double)random_below(source, steps), y = (double)random_below(source, steps);
            buffer_printf(out, "%c%.17g %.17g", i ? ',' : '(', x * step, y * step);
        }
        buffer_puts(out, ring ? "))" : "),");
    }
}

static void
an_outline_agrees_with_the_exact_test(void **state)
{
    (void)state;
    geo_context g = geo_context_make(NULL, NULL);
    buffer text = {0};
    uint64_t seed = 1;
    size_t answers[3] = {0};
    trivet_error fault;
    for (unsigned round = 0; round < test_rounds(300); round++) {
        double step = (double[]){1, 0.1, 1e-12, 3e7}[round % 4];
        unsigned steps = round % 3 ? 100000 : 12;
        text.size = 0;
        put_tangle(&seed, steps, step, &text);
        geo_begin(&g, &fault);
        term literal = term_literal(buffer_span(&text), SPAN(GEO_NS "wktLiteral"));
        geometry *area = geometry_read(&g, &literal);
        const outline *coarse = outline_make(&g, &g.scratch.memory, area);
        assert_non_null(coarse);
        const shape *ring = area->shape.parts;
        for (int i = 0; i < 200; i++) {
            /* Half the points are within a few of the outline's steps from an edge. */
            const position *a = &ring->positions[random_below(&seed, ring->count - 1)];
            double share = (double)random_below(&seed, 9) / 8;
            double x = a->x + (a[1].x - a->x) * share, y = a->y + (a[1].y - a->y) * share;
            x += ((double)random_below(&seed, 41) - 20) * step * steps / (i % 2 ? 1e5 : 50);
            y += ((double)random_below(&seed, 41) - 20) * step * steps / (i % 2 ? 1e5 : 50);
            geometry *point = geometry_of_box(&g, area, box_of_point(x, y));
            geo_answer answer = outline_contains(coarse, point);
            answers[answer]++;
            if (answer == ANSWER_NONE)
                continue;
            assert_int_equal(answer, geometries_relate(&g, area, point, RELATION_CONTAINS));
            assert_int_equal(answer, geometries_relate(&g, area, point, RELATION_INTERSECTS));
        }
    }
    assert_true(MIN(answers[ANSWER_YES], answers[ANSWER_NO]) > answers[ANSWER_NONE]);
    buffer_free(&text);
    geo_context_free(&g);
}

/* Random stores */

/* On a coarse grid, so that geometries often touch: in Europe, on the date line or at a pole. */
static void
random_corner(uint64_t *seed, double *x, double *y)
{
    static const double regions[][3] = {
        {2, 50, 0.5}, {178, -1, 0.5}, {-181, -1, 0.5}, {-150, 85, 40}};
    const double *region = regions[random_below(seed, COUNT_OF(regions))];
    *x = region[0] + (double)random_below(seed, 7) * region[2];
    *y = region[1] + (double)random_below(seed, 7) * 0.5;
}

static void
put_geometry(uint64_t *seed, buffer *out)
{
    double x, y, side = 0.5 * (double)(1 + random_below(seed, 4));
    random_corner(seed, &x, &y);
    unsigned east = 400 + 30 * (unsigned)random_below(seed, 7);
    unsigned north = 5550 + 40 * (unsigned)random_below(seed, 7);
    switch (random_below(seed, 14)) {
    case 0:
        buffer_printf(out, "`@4326 POINT(%g %g)`", y, x);
        break;
    case 1:
        buffer_printf(out, "`@32631 POINT(%ue3 %ue3)`", east, north);
        break;
    case 2:
        buffer_printf(out, "`@32631 POLYGON((%ue3 %ue3, 600e3 5500e3, 620e3 5900e3, %ue3 %ue3))`",
                      east, north, east, north);
        break;
    case 3:
        buffer_printf(out, "'{\"type\":\"Point\",\"coordinates\":[%g,%g]}'^^geo:geoJSONLiteral", x,
                      y);
        break;
    case 4:
        buffer_printf(out,
                      "'<LineString><posList>%g %g %g %g</posList></LineString>'^^geo:gmlLiteral",
                      x, y, x + side, y - side);
        break;
    case 5:
        buffer_puts(out, (const char *[]){
                             "`POINT EMPTY`", "``", "`POINT(`", "'text'", "7", "`POINT(5e5 6e6)`",
                             "`<urn:moon> POINT(3 51)`", "`@999999 POINT(3 51)`",
                             "`@4269 LINESTRING(51 -180, 0 180, 86 -180)`"}[random_below(seed, 9)]);
        break;
    case 6:
    case 7:
    case 8:
    case 9:
        buffer_printf(out, "`POINT(%g %g)`", x, y);
        break;
    default:
        buffer_printf(out, "`POLYGON((%g %g, %g %g, %g %g, %g %g))`", x, y, x + side, y, x,
                      y + side, x, y);
    }
}

static void
put_quads(uint64_t *seed, unsigned count, buffer *out)
{
    while (count--) {
        unsigned graph = (unsigned)random_below(seed, 6), kind = (unsigned)random_below(seed, 5);
        double x, y;
        random_corner(seed, &x, &y);
        if (graph < 2)
            buffer_printf(out, "GRAPH :g%u { ", graph);
        buffer_printf(out, ":s%u ", (unsigned)random_below(seed, 40));
        if (kind < 4) {
            buffer_puts(out, kind % 2 ? ":a " : ":b ");
            put_geometry(seed, out);
        } else {
            buffer_printf(out, "wgs:lat %g ; wgs:long '%g'", y, x);
        }
        buffer_puts(out, graph < 2 ? " } " : " . ");
    }
}

/* Makes the same change in a store with the index and in one without. */
static void
change_both(uint64_t *seed, trivet_store *const dbs[2])
{
    static const char *const predicates[] = {":a", ":b", "wgs:lat", "wgs:long", "?p"};
    buffer text = {0};
    uint64_t kind = random_below(seed, 7);
    unsigned subject = (unsigned)random_below(seed, 40);
    if (kind > 1 && kind < 6)
        buffer_printf(&text, "DELETE WHERE { :s%u %s ?o }; %s INSERT DATA { ", subject,
                      predicates[random_below(seed, COUNT_OF(predicates))],
                      kind == 2 ? "CLEAR SILENT GRAPH :g0; LOAD SILENT <urn:nothing>;" : "");
    put_quads(seed, kind < 2 ? 25 : 3, &text);
    buffer_puts(&text, kind > 1 && kind < 6 ? "}" : "");
    for (int i = 0; i < 2; i++) {
        trivet_txn *abandoned = NULL;
        if (kind == 5)
            MUST(trivet_txn_begin(dbs[i], NULL, &abandoned, &err));
        if (kind < 2)
            geo_load(dbs[i], buffer_string(&text));
        else if (kind < 6)
            geo_update(dbs[i], abandoned, buffer_string(&text));
        else
            MUST(trivet_store_compact(dbs[i], NULL, &err));
        trivet_txn_free(abandoned);
    }
    buffer_free(&text);
}

/* Returns the number of rows. Each store must answer the query as the second does the plain one. */
static size_t
compare(trivet_store *const dbs[2], const buffer *fast, const buffer *plain, bool unites_graphs)
{
    buffer wanted = {0}, got = {0};
    trivet_run_options options = {.union_default_graph = unites_graphs};
    if (geo_query(dbs[1], plain->data, options, &wanted) != TRIVET_OK)
        fail_msg("%s: %s", plain->data, wanted.data);
    for (int i = 0; i < 2; i++) {
        geo_query(dbs[i], fast->data, options, &got);
        if (strcmp(got.data, wanted.data) != 0)
            fail_msg("%s\nin store %d gave\n%.400s\nand not\n%.400s", fast->data, i, got.data,
                     wanted.data);
    }
    size_t rows = 0;
    for (size_t i = 0; i < wanted.size; i++)
        rows += wanted.data[i] == '\n';
    buffer_free(&wanted);
    buffer_free(&got);
    return rows;
}

/* STR hides a condition from the planner. */
static size_t
compare_filters(uint64_t *seed, trivet_store *const dbs[2])
{
    static const char *const tests[][2] = {
        {"geof:sfIntersects(", ")"},
        {"geof:sfWithin(", ")"},
        {"geof:sfContains(", ") = true"},
        {"geof:sfTouches(", ")"},
        {"geof:sfEquals(", ")"},
        {"!geof:sfDisjoint(", ")"},
        {"geof:sfDisjoint(", ")"},
        {"geof:rcc8po(", ")"},
        {"geof:rcc8dc(", ")"},
        {"geof:relate(", ", 'T********')"},
        {"geof:relate(", ", 'FF*FF****')"},
        {"geof:metricDistance(", ") <= 6e4"},
        {"geof:metricDistance(", ") = 0"},
        {"geof:metricDistance(", ") / 1000 < ?r"},
        {"!(geof:distance(", ", uom:kilometre) > 400)"},
        {"geof:distance(", ", uom:degree) <= 0.5"},
        {"spatialF:greatCircleGeom(", ", uom:mile) < 40"},
        {"geof:metricDistance(", ") > 6e4"},
    };
    static const char *const shapes[][2] = {
        {"?s :a ?x . ?t :b ?y FILTER(", ")"},
        {"?s :a ?x . :s1 :b ?y FILTER(", ")"},
        {"?s :a ?x OPTIONAL { ?t :b ?y FILTER(", ") }"},
        {"?s :a ?x FILTER NOT EXISTS { ?t :b ?y FILTER(", ") }"},
        {"GRAPH ?t { ?s ?p ?x . ?u :b ?y FILTER(", ") }"},
        {"?s ?t ?x FILTER(", ")"},
        {"?s :a ?x BIND(", " AS ?passes) FILTER(?passes)"},
    };
    const char *const *test = tests[random_below(seed, COUNT_OF(tests))];
    size_t which = random_below(seed, COUNT_OF(shapes));
    bool swapped = random_below(seed, 2);
    buffer other = {0}, queries[2] = {{0}};
    if (which < 5)
        buffer_puts(&other, "?y");
    while (!other.size || strstr(buffer_string(&other), "moon") || strstr(other.data, "@999999")) {
        other.size = 0;
        put_geometry(seed, &other);
    }
    for (int hidden = 0; hidden < 2; hidden++) {
        buffer_printf(&queries[hidden],
                      "SELECT ?s ?x ?t ?y ?r { VALUES ?r { 0 70.5 'no' } %s%s%s%s, %s%s%s%s } "
                      "ORDER BY ?s ?x ?t ?y ?r",
                      shapes[which][0], hidden ? "STR(" : "", test[0], swapped ? other.data : "?x",
                      swapped ? "?x" : other.data, test[1], hidden ? ") = 'true'" : "",
                      shapes[which][1]);
        buffer_string(&queries[hidden]);
    }
    size_t rows = compare(dbs, &queries[0], &queries[1], random_below(seed, 2));
    buffer_free(&other);
    buffer_free(&queries[0]);
    buffer_free(&queries[1]);
    return rows;
}

#define EVERY_GEOMETRY                                                                             \
    "{ ?s ?p ?x } UNION { ?s wgs:lat ?lat ; wgs:long ?long "                                       \
    "BIND(spatialF:convertLatLon(?lat, ?long) AS ?x) }"

static size_t
compare_places(uint64_t *seed, trivet_store *const dbs[2])
{
    double x, y;
    random_corner(seed, &x, &y);
    unsigned kind = (unsigned)random_below(seed, 3), k = 1 + (unsigned)random_below(seed, 12);
    buffer fast = {0}, plain = {0};
    if (kind == 0) { /* Only the distances are compared, as ties may fall either way. */
        buffer_printf(&fast,
                      "SELECT ?d { (?s ?d) <urn:trivet:nearest> (`POINT(%g %g)` %u) } ORDER BY ?d",
                      x, y, k);
        buffer_printf(
            &plain,
            "SELECT (MIN(?m) AS ?d) { " EVERY_GEOMETRY " BIND(geof:metricDistance("
            "`POINT(%g %g)`, ?x) AS ?m) FILTER(BOUND(?m)) } GROUP BY ?s ORDER BY ?d LIMIT %u",
            x, y, k);
    } else if (kind == 1) {
        buffer_printf(&fast,
                      "SELECT ?g ?s { GRAPH ?g { ?s spatial:nearby (%g %g %u) } } ORDER BY ?g ?s",
                      y, x, k * 40);
        buffer_printf(&plain,
                      "SELECT DISTINCT ?g ?s { GRAPH ?g { " EVERY_GEOMETRY " } FILTER(STR("
                      "geof:distance(`POINT(%g %g)`, ?x) <= %u) = 'true') } ORDER BY ?g ?s",
                      x, y, k * 40);
    } else {
        buffer_printf(&fast, "SELECT ?s { ?s spatial:intersectBox (%g %g %g %g) } ORDER BY ?s", y,
                      x, y + 1, x + 1);
        buffer_printf(&plain,
                      "SELECT DISTINCT ?s { " EVERY_GEOMETRY " FILTER(STR(geof:sfIntersects(?x, "
                      "geof:envelope(`LINESTRING(%g %g, %g %g)`))) = 'true') } ORDER BY ?s",
                      x, y, x + 1, y + 1);
    }
    buffer_string(&fast);
    buffer_string(&plain);
    size_t rows = compare(dbs, &fast, &plain, random_below(seed, 2));
    buffer_free(&fast);
    buffer_free(&plain);
    return rows;
}

static void
index_and_scan_agree_after_any_change(void **state)
{
    size_t filtered = 0, placed = 0;
    for (unsigned round = 0; round < test_rounds(3); round++) {
        uint64_t seed = round;
        trivet_store *dbs[2];
        for (int i = 0; i < 2; i++) {
            char name[32];
            snprintf(name, sizeof name, "%u-%d.db", round, i);
            MUST(trivet_store_open(test_path(state, name),
                                   &(trivet_store_options){.access = TRIVET_CREATE}, &dbs[i],
                                   &err));
        }
        for (unsigned step = 0; step < 20; step++) {
            if (step == round % 3 * 2)
                MUST(trivet_store_create_index(dbs[0], "geo", NULL, &err));
            change_both(&seed, dbs);
            MUST(trivet_store_check(dbs[0], NULL, &err));
            filtered += compare_filters(&seed, dbs) + compare_filters(&seed, dbs);
            placed += compare_places(&seed, dbs);
        }
        trivet_store_close(dbs[0]);
        trivet_store_close(dbs[1]);
    }
    assert_true(filtered > 100 && placed > 100);
}

/* Fixed stores */

static void
places_are_subjects_or_their_features(void **state)
{
    (void)state;
    trivet_store *db = api_store("");
    geo_load(
        db,
        ":f geo:hasGeometry :g . :g geo:asWKT `POINT(179.9 0)` . :p wgs:lat 0 ; wgs:long -179.8 ."
        ":edge :at `POINT(180 5)` ."
        "GRAPH :m { :x :at `POINT(0 0)` . :y :at `POINT(1 1)` } GRAPH :n { :z :at `POINT(9 9)` }");
    for (int indexed = 0; indexed < 2; indexed++) {
        geo_assert_rows(db, "SELECT ?s { ?s <urn:trivet:nearest> (`POINT(180 0)` 1) }",
                        "<http://e/g>\n");
        geo_assert_rows(db, "SELECT ?s { ?s <urn:trivet:nearest> (`POINT(0 0)` 5 1000) }", "");
        geo_assert_rows(db, "SELECT ?s { ?s spatial:nearbyGeom (`POINT(180 0)` 30000 uom:metre) }",
                        "<http://e/f>\n<http://e/p>\n");
        geo_assert_rows(db, "SELECT (COUNT(*) AS ?n) { ?s spatial:withinBox (-1 179 1 -179) }",
                        "2\n");
        geo_assert_rows(db, "SELECT ?s { ?s spatial:withinBox (4 179 6 -179) }",
                        "<http://e/edge>\n");
        geo_assert_rows(
            db,
            "SELECT ?s { GRAPH ?g { ?s spatial:nearby (0 0 9000 uom:kilometre 1) } } ORDER BY ?s",
            "<http://e/x>\n<http://e/z>\n");
        MUST(trivet_store_create_index(db, "geo", NULL, &err));
    }
    trivet_store_close(db);
}

static void
assert_fails(trivet_store *db, const char *sparql, const char *wanted)
{
    buffer got = {0};
    if (geo_query(db, sparql, (trivet_run_options){0}, &got) == TRIVET_OK ||
        !strstr(got.data, wanted))
        fail_msg("%s\ngave %s", sparql, got.data);
    buffer_free(&got);
}

static void
a_bad_constant_fails_a_search_and_a_bad_value_has_no_matches(void **state)
{
    (void)state;
    trivet_store *db = api_store("");
    geo_load(db, ":p :at `POINT(0 0)` .");
    assert_fails(db, "SELECT * { ?s spatial:nearby (91 0 5) }", "bad coordinates");
    assert_fails(db, "SELECT * { ?s spatial:withinBox (5 0 4 1) }", "(south west north east");
    assert_fails(db, "SELECT * { ?s spatial:nearby (0 0 -5) }", "radius");
    assert_fails(db, "SELECT * { ?s <urn:trivet:nearest> ('POINT(0 0)' 1) }", "not a geometry");
    assert_fails(db, "SELECT * { ?s <urn:trivet:nearest> (`POINT(0 0)` 'one') }", "limit");
    geo_assert_rows(db,
                    "SELECT ?v { VALUES ?v { 'x' -1 1 } ?s spatial:nearby (?v 0 200) } ORDER BY ?v",
                    "-1\n1\n");
    geo_assert_rows(db, "SELECT ?v { VALUES ?v { 'x' -1 1 } ?s spatial:nearby (0 0 ?v) }", "1\n");
    trivet_store_close(db);
}

/* A store of `side` squared points on a grid, and as many small squares around them. */
static trivet_store *
grid_store(int side)
{
    trivet_store *db = api_store("");
    buffer text = {0};
    for (int i = 0; i < side * side; i++) {
        int x = i % side, y = i / side;
        buffer_printf(&text, ":p%d :a `POINT(%d.2 %d.2)` ; wgs:lat %d.2 ; wgs:long %d.2 . ", i, x,
                      y, y, x);
        buffer_printf(&text, ":q%d :b `POLYGON((%d %d, %d.9 %d, %d %d.9, %d %d))` . ", i, x, y, x,
                      y, x, y, x, y);
    }
    geo_load(db, buffer_string(&text));
    buffer_free(&text);
    return db;
}

static void
an_unknown_system_fails_a_query_only_if_that_names_or_transforms_it(void **state)
{
    (void)state;
    trivet_store *db = grid_store(40);
    geo_load(db, ":moon :a `<urn:moon> POINT(0.2 0.2)` . :odd :b `@999999 POINT(0.2 0.2)` .");
    for (int indexed = 0; indexed < 2; indexed++) {
        geo_assert_rows(
            db, "SELECT ?s { ?s :a ?x FILTER(geof:metricDistance(?x, `POINT(0 0)`) < 5e4) }",
            "<http://e/p0>\n");
        geo_assert_rows(db, "SELECT ?s { ?s spatial:nearby (0.2 0.2 1); :a ?x }",
                        "<http://e/p0>\n");
        geo_assert_rows(
            db, "SELECT (COUNT(*) AS ?n) { ?s :a ?x . ?t :b ?y FILTER geof:sfWithin(?x, ?y) }",
            "1600\n");
        geo_assert_rows(db, "SELECT ?t { :moon :a ?x . ?t :b ?y FILTER geof:sfWithin(?x, ?y) }",
                        "");
        geo_assert_rows(db, "SELECT ?t { :moon :a ?x . ?t <urn:trivet:nearest> (?x 1) }", "");
        geo_assert_rows(db, "SELECT (geof:aggUnion(?x) AS ?u) { :moon :a ?x }", "\n");

        assert_fails(db, "SELECT (geof:transform(?x, epsg:4326) AS ?y) { :moon :a ?x }",
                     "<urn:moon>");
        assert_fails(db,
                     "SELECT * { ?s :a ?x FILTER geof:sfWithin(?x, `<urn:moon> POINT(0.2 0.2)`) }",
                     "<urn:moon>");
        assert_fails(db,
                     "SELECT * { VALUES ?y { `<urn:mars> POINT(0 0)` } ?s :a ?x "
                     "FILTER geof:sfWithin(?x, ?y) }",
                     "<urn:mars>");
        assert_fails(db, "SELECT * { ?s spatial:nearbyGeom (`<urn:moon> POINT(0.2 0.2)` 1) }",
                     "<urn:moon>");
        MUST(trivet_store_create_index(db, "geo", NULL, &err));
        MUST(trivet_store_check(db, NULL, &err));
    }
    trivet_store_close(db);
}

/* Later batches of these joins meet cached polygons, and so are tested by their outlines. */
static void
each_relation_of_points_and_polygons_counts_its_pairs(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"geof:sfContains(?y, ?x)", "100\n"},   {"geof:sfContains(?x, ?y)", "0\n"},
        {"geof:sfWithin(?x, ?y)", "100\n"},     {"geof:sfWithin(?y, ?x)", "0\n"},
        {"geof:sfIntersects(?x, ?y)", "101\n"}, {"geof:sfIntersects(?y, ?x)", "101\n"},
        {"geof:sfDisjoint(?x, ?y)", "10199\n"}, {"geof:ehDisjoint(?y, ?x)", "10199\n"},
    };
    trivet_store *db = grid_store(10);
    geo_load(db, ":odd :a `POINT(9.5 9)`, `POINT(9.8 9.8)`, `@3857 POINT(9.2 -9.2)`, `POINT(` .");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char query[256];
        snprintf(query, sizeof query,
                 "SELECT (COUNT(*) AS ?n) { ?s :a ?x . ?t :b ?y FILTER(STR(%s) = 'true') }",
                 cases[i][0]);
        geo_assert_rows(db, query, cases[i][1]);
    }
    trivet_store_close(db);
}

/* A datum shift moves one of this line's ends across the date line, and out of the box's bounds. */
static void
the_box_of_another_system_covers_its_transformed_vertices(void **state)
{
    (void)state;
    trivet_store *db = grid_store(20);
    geo_load(db, ":line :b `@4269 LINESTRING(59.7 -180, 54 180, 81.8 -180)` ."
                 ":m :a `LINESTRING(0 50, 0 80)` .");
    for (int indexed = 0; indexed < 2; indexed++) {
        geo_assert_rows(db, "SELECT ?t { :m :a ?x . ?t :b ?y FILTER geof:sfIntersects(?x, ?y) }",
                        "<http://e/line>\n");
        geo_assert_rows(db, "SELECT ?t { ?t spatial:intersectBox (50 0 80 1); :b ?y }",
                        "<http://e/line>\n");
        MUST(trivet_store_create_index(db, "geo", NULL, &err));
    }
    trivet_store_close(db);
}

static void
joins_are_not_quadratic_and_lookups_do_not_scan(void **state)
{
    (void)state;
    static const char *const joins[] = {
        "?s :a ?x . ?t :b ?y FILTER(geof:sfWithin(?x, ?y))",
        "?s :a ?x OPTIONAL { ?t :b ?y FILTER(geof:sfContains(?y, ?x)) }",
        "?s :a ?x FILTER NOT EXISTS { ?t :b ?y FILTER(geof:sfIntersects(?x, ?y)) }",
        "?s :a ?x . ?t :a ?y BIND(geof:metricDistance(?x, ?y) AS ?d) FILTER(?d < 1000)",
        ("?s wgs:lat ?u ; wgs:long ?v . ?t :b ?y "
         "FILTER(geof:sfWithin(spatialF:convertLatLon(?u, ?v), ?y))"),
        "?s :a ?x . ?t <urn:trivet:nearest> (?x 2)",
    };
    static const char *const lookups[] = {
        "?s :a ?x FILTER(geof:sfWithin(?x, `POLYGON((0 0, 3 0, 0 3, 0 0))`))",
        "?s :a ?x BIND(geof:distance(?x, `POINT(2 2)`, uom:kilometre) AS ?d) FILTER(?d < 150)",
        "?s :a ?x . :q0 :b ?y FILTER(geof:sfContains(?y, ?x))",
        "?s <urn:trivet:nearest> (`POINT(2 2)` 3)",
    };
    trivet_store *small = grid_store(20), *large = grid_store(60);
    char query[256];
    for (int indexed = 0; indexed < 2; indexed++) {
        for (size_t i = 0; i < COUNT_OF(joins) + indexed * COUNT_OF(lookups); i++) {
            bool is_join = i < COUNT_OF(joins);
            snprintf(query, sizeof query, "SELECT (COUNT(*) AS ?n) { %s }",
                     is_join ? joins[i] : lookups[i - COUNT_OF(joins)]);
            long before = geo_work_of(small, query), after = geo_work_of(large, query);
            if (after > before * (is_join ? 20 : 3))
                fail_msg("%s: nine times the data took %ld steps, up from %ld", query, after,
                         before);
        }
        MUST(trivet_store_create_index(small, "geo", NULL, &err));
        MUST(trivet_store_create_index(large, "geo", NULL, &err));
    }
    trivet_store_close(small);
    trivet_store_close(large);
}

static void
check_finds_a_key_too_many_or_too_few(void **state)
{
    const char *path = test_path(state, "x.db");
    trivet_store *db;
    MUST(trivet_store_open(path, &(trivet_store_options){.access = TRIVET_CREATE}, &db, &err));
    geo_load(db, ":s :a `POINT(1 2)` ; wgs:lat 3 ; wgs:long 4 .");
    MUST(trivet_store_create_index(db, "geo", NULL, &err));
    store *s;
    MUST(store_open_standard(path, &(store_options){.access = TRIVET_READ_WRITE}, &s, &err));
    for (int fault = 0; fault < 6; fault++) {
        txn *t;
        index_key stray = cell_of_box(ID_MAX, box_of_point(5, 6));
        MUST(txn_begin_write(s, NULL, &t, &err));
        key_tree *table = txn_table(t, geo_index.tables[fault / 2]);
        MUST(fault % 2 ? tree_clear(table, NULL, &err) : tree_change(table, &stray, 1, true, &err));
        MUST(txn_commit(t, &err));
        txn_free(t);
        MUST_FAIL(store_check(s, NULL, &err), TRIVET_CORRUPT, "geo_");
        MUST(store_compact(s, NULL, &err));
        MUST(store_check(s, NULL, &err));
    }
    store_close(s);
    trivet_store_close(db);
}

static trivet_status
count_rows(trivet_store *db, const trivet_statement *statement, size_t *rows, trivet_error *err)
{
    trivet_result *result;
    const trivet_term *row;
    TRY(trivet_query(db, statement, NULL, &result, err));
    trivet_status status;
    for (*rows = 0; (status = trivet_result_step(result, &row, err)) == TRIVET_OK;)
        ++*rows;
    trivet_result_close(result);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

/* A lack of memory must not pass for a bad geometry, which would only drop a row. */
static void
a_failed_allocation_fails_the_request(void **state)
{
    (void)state;
    static const char *const patterns[] = {
        "?s :a ?x . ?t :b ?y FILTER(geof:metricDistance(?x, ?y) < 1e5)",
        "?s :a ?x FILTER(geof:sfWithin(?x, geof:metricBuffer(`@4326 POINT(1 1)`, 1e5)))",
        "?t :b ?y FILTER(geof:sfEquals(geof:asGML(?y), geof:union(geof:asGeoJSON(?y), ``)))",
        "?s <urn:trivet:nearest> (`LINESTRING(0 0, 1 1)` 9)",
        "?s :a [] ; geo:sfWithin ?t",
        "SELECT (geof:aggUnion(?y) AS ?u) { ?t :b ?y } HAVING geof:isSimple(geof:aggUnion(?y))",
    };
    trivet_store *db = grid_store(3);
    geo_load(db, ":p0 geo:asWKT `POINT(0 0)` ; geo:sfWithin :q0 .");
    trivet_error fault;
    for (size_t i = 0; i < 2 * COUNT_OF(patterns); i++) {
        for (size_t successes = 0; i == COUNT_OF(patterns); successes++) {
            fail_allocation_after(successes);
            trivet_status status = trivet_store_create_index(db, "geo", NULL, &fault);
            stop_failing_allocations();
            MUST(trivet_store_check(db, NULL, &err));
            if (status == TRIVET_OK)
                break;
        }
        buffer text = {0};
        char query[256];
        snprintf(query, sizeof query, "SELECT * { %s }", patterns[i % COUNT_OF(patterns)]);
        trivet_statement *statement = api_prepare(db, geo_expand(query, &text));
        size_t wanted = 0, rows = 0;
        MUST(count_rows(db, statement, &wanted, &err));
        assert_true(wanted > 0);
        for (size_t successes = 0, left = SIZE_MAX; left > successes; successes++) {
            fail_allocation_after(successes);
            trivet_status status = count_rows(db, statement, &rows, &fault);
            left = stop_failing_allocations();
            assert_true(status == TRIVET_OK ? rows == wanted : status == TRIVET_NO_MEMORY);
        }
        trivet_statement_free(statement);
        buffer_free(&text);
    }
    trivet_store_close(db);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_finds_every_box_that_meets_the_window),
        cmocka_unit_test(an_outline_agrees_with_the_exact_test),
        FOLDER_TEST(index_and_scan_agree_after_any_change),
        cmocka_unit_test(places_are_subjects_or_their_features),
        cmocka_unit_test(a_bad_constant_fails_a_search_and_a_bad_value_has_no_matches),
        cmocka_unit_test(an_unknown_system_fails_a_query_only_if_that_names_or_transforms_it),
        cmocka_unit_test(each_relation_of_points_and_polygons_counts_its_pairs),
        cmocka_unit_test(the_box_of_another_system_covers_its_transformed_vertices),
        cmocka_unit_test(joins_are_not_quadratic_and_lookups_do_not_scan),
        FOLDER_TEST(check_finds_a_key_too_many_or_too_few),
        cmocka_unit_test(a_failed_allocation_fails_the_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
