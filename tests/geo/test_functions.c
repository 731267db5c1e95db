/* GeoSPARQL's functions, each against an answer that is known without them. */
#include <math.h>

#include "tests/geo/geo_query.h"

#define SQUARE "`POLYGON((0 0, 4 0, 4 4, 0 4, 0 0))`"
#define MIXED                                                                                      \
    "`GEOMETRYCOLLECTION(POINT(9 9), LINESTRING(5 0, 7 0), POLYGON((0 0, 4 0, 0 4, 0 0)))`"
#define GML(text) "'''" text "'''^^geo:gmlLiteral"
#define JSON(text) "'" text "'^^geo:geoJSONLiteral"

/* Arcs of the WGS 84 ellipsoid, in metres. */
#define EQUATOR_DEGREE 111319.4907933
#define QUARTER_MERIDIAN 10001965.7293127
#define POLAR_DEGREE 111693.8649142
#define GLOBE 510065621.724e6 /* Its area. */

static int
open_store(void **state)
{
    *state = api_store("");
    return 0;
}

static int
close_store(void **state)
{
    trivet_store_close(*state);
    return 0;
}

/* The value without its quotes, and empty for an expression error. */
static const char *
evaluate(void **state, const char *expression, buffer *out)
{
    buffer query = {0};
    buffer_printf(&query, "SELECT (STR(%s) AS ?x) {}", expression);
    if (geo_query(*state, buffer_string(&query), (trivet_run_options){0}, out) != TRIVET_OK)
        fail_msg("%s: %s", expression, out->data);
    buffer_free(&query);
    out->data[out->size > 1 ? out->size - 2 : 0] = '\0';
    return out->data + (out->size > 1);
}

static void
check_values(void **state, const char *const (*cases)[2], size_t count)
{
    buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const char *got = evaluate(state, cases[i][0], &text);
        if (strcmp(got, cases[i][1]) != 0)
            fail_msg("%s\ngave \"%s\", not \"%s\"", cases[i][0], got, cases[i][1]);
    }
    buffer_free(&text);
}

static void
literals_are_read_and_written(void **state)
{
    static const char *const cases[][2] = {
        {"geof:asWKT(` point ( +1.50 -2e1 ) `)", "POINT(1.5 -20)"},
        {"geof:asWKT(`POINT(0.1234567890123456 1e-9)`)", "POINT(0.1234567890123456 1.0E-9)"},
        {"geof:asWKT(`MultiPoint(1 2, (3 4), EMPTY)`)", "MULTIPOINT((1 2), (3 4), EMPTY)"},
        {"geof:asWKT(`POINT(1 2 3)`)", "POINT Z (1 2 3)"},
        {"geof:asWKT(`POINT M(1 2 3)`)", "POINT M (1 2 3)"},
        {"geof:asWKT(`LINESTRING ZM(1 2 3 4,5 6 7 8)`)", "LINESTRING ZM (1 2 3 4, 5 6 7 8)"},
        {"geof:asWKT(``)", "GEOMETRYCOLLECTION EMPTY"},
        {"geof:asGeoJSON(`@4326 POINT(50 10)`)",
         "{\\\"type\\\":\\\"Point\\\",\\\"coordinates\\\":[10,50]}"},
        {"geof:asWKT(geof:asGeoJSON(" MIXED "))",
         "GEOMETRYCOLLECTION(POINT(9 9), LINESTRING(5 0, 7 0), POLYGON((0 0, 4 0, 0 4, 0 0)))"},
        {"geof:sfEquals(geof:asGML(" MIXED "), " MIXED ")", "true"},
        {"geof:maxZ(geof:asGML(`MULTIPOLYGON Z(((0 0 1, 1 0 7, 1 1 2, 0 0 1)))`))", "7.0E0"},
        {"geof:asWKT(" GML("<gml:Point><gml:pos>1 2</gml:pos></gml:Point>") ")", "POINT(1 2)"},
        {"geof:asWKT(" GML("<LineString><coordinates>1,2 3, 4</coordinates></LineString>") ")",
         "LINESTRING(1 2, 3 4)"},
        {"geof:asWKT(" GML("<Curve><segments><LineStringSegment><posList>0 0 1 1</posList>"
                           "</LineStringSegment><LineStringSegment><posList>1 1 2 0</posList>"
                           "</LineStringSegment></segments></Curve>") ")",
         "LINESTRING(0 0, 1 1, 2 0)"},
        {"geof:asWKT(" GML("<Envelope><lowerCorner>0 0</lowerCorner><upperCorner>1 2</upperCorner>"
                           "</Envelope>") ")",
         "POLYGON((0 0, 1 0, 1 2, 0 2, 0 0))"},
        {"geof:asWKT(" GML("<Surface><patches><PolygonPatch><exterior><LinearRing><posList>"
                           "0 0 1 0 1 1 0 0</posList></LinearRing></exterior></PolygonPatch>"
                           "</patches></Surface>") ")",
         "POLYGON((0 0, 1 0, 1 1, 0 0))"},
        {"DATATYPE(geof:envelope(" JSON("{\"type\":\"Point\",\"coordinates\":[1,2]}") "))",
         "http://www.opengis.net/ont/geosparql#geoJSONLiteral"},
    };
    check_values(state, cases, COUNT_OF(cases));
}

static void
a_bad_geometry_is_an_expression_error(void **state)
{
    static const char *const literals[] = {
        "`POINT(1)`",
        "`POINT(1 2) x`",
        "`POINT(1 2, 3 4)`",
        "`POINT(NaN 1)`",
        "`POINT(1e999 1)`",
        "`POINT Z(1 2)`",
        "`LINESTRING(1 2)`",
        "`LINESTRING(1 2, 3 4 5)`",
        "`POLYGON((0 0, 1 0, 1 1, 0 1))`",
        "`<urn:x POINT(1 2)`",
        "'POINT(1 2)'",
        ":point",
        "1",
        JSON("{\"type\":\"Point\",\"coordinates\":[1]}"),
        JSON("{\"type\":\"Polygon\",\"coordinates\":[[1,2]]}"),
        JSON("{\"type\":\"Point\""),
        GML("<Point><pos>1 2</pos>"),
        GML("<LineString><posList>1 2 3</posList></LineString>"),
        GML("<Curve><segments><Arc><posList>0 0 1 1 2 0</posList></Arc></segments></Curve>"),
        GML("<MultiPoint><pointMember href=\"#p\"/></MultiPoint>"),
        GML("<MultiPoint srsName=\"EPSG:4326\"><pointMember><Point srsName=\"EPSG:3857\">"
            "<pos>1 2</pos></Point></pointMember></MultiPoint>"),
        GML("<Polygon><interior><LinearRing><posList>0 0 1 0 1 1 0 0</posList></LinearRing>"
            "</interior></Polygon>"),
        GML("<!DOCTYPE Point [<!ENTITY x \"1\">]><Point><pos>&x; 2</pos></Point>"),
    };
    buffer text = {0}, got = {0};
    for (size_t i = 0; i <= COUNT_OF(literals); i++) {
        text.size = 0;
        buffer_printf(&text, "geof:isEmpty(%s", i < COUNT_OF(literals) ? literals[i] : "`");
        for (int depth = 0; i == COUNT_OF(literals) && depth < 100000; depth++)
            buffer_puts(&text, "GEOMETRYCOLLECTION(");
        buffer_puts(&text, i < COUNT_OF(literals) ? ")" : "`)");
        if (*evaluate(state, buffer_string(&text), &got))
            fail_msg("%.200s has a value", text.data);
    }
    buffer_free(&text);
    buffer_free(&got);
}

static void
gml_reads_no_file(void **state)
{
    const char *path = test_path(state, "number");
    write_whole_file(path, SPAN("7"));
    void *db = api_store("");
    buffer text = {0}, got = {0};
    buffer_printf(&text,
                  "geof:asWKT(" GML("<!DOCTYPE Point [<!ENTITY x SYSTEM \"file://%s\">]>"
                                    "<Point><pos>1 2&x;</pos></Point>") ")",
                  path);
    assert_string_equal(evaluate(&db, buffer_string(&text), &got), "");
    buffer_free(&text);
    buffer_free(&got);
    trivet_store_close(db);
}

static void
unknown_names_are_errors_that_name_them(void **state)
{
    static const char *const cases[][2] = {
        {"geof:sfWithin(`<http://e/mars> POINT(1 2)`, " SQUARE ")", "system <http://e/mars>"},
        {"geof:transform(`POINT(1 2)`, epsg:999999)", "EPSG/0/999999>"},
        {"geof:transform(`POINT(1 2)`, '+proj=merc')", "system <+proj=merc>"},
        {"geof:distance(`POINT(1 2)`, `POINT(1 2)`, uom:cubit)", "1.0/cubit>"},
    };
    buffer query = {0}, got = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        query.size = 0;
        buffer_printf(&query, "SELECT (%s AS ?x) {}", cases[i][0]);
        assert_int_equal(geo_query(*state, buffer_string(&query), (trivet_run_options){0}, &got),
                         TRIVET_UNSUPPORTED);
        assert_non_null(strstr(got.data, cases[i][1]));
    }
    assert_string_equal(evaluate(state, "geof:getSRID(`<http://e/mars> POINT(1 2)`)", &got),
                        "http://e/mars");
    buffer_free(&query);
    buffer_free(&got);
}

/* Each row lists every relation that holds between a geometry and the square. */
static void
the_three_families_of_relations(void **state)
{
    static const char *const relations[] = {
        "sfEquals",   "sfDisjoint",  "sfIntersects", "sfTouches",  "sfCrosses", "sfWithin",
        "sfContains", "sfOverlaps",  "ehEquals",     "ehDisjoint", "ehMeet",    "ehOverlap",
        "ehCovers",   "ehCoveredBy", "ehInside",     "ehContains", "rcc8eq",    "rcc8dc",
        "rcc8ec",     "rcc8po",      "rcc8tppi",     "rcc8tpp",    "rcc8ntpp",  "rcc8ntppi"};
    static const char *const cases[][2] = {
        {"POLYGON((4 4, 4 0, 0 0, 0 4, 4 4))",
         "sfEquals sfIntersects sfWithin sfContains ehEquals rcc8eq "},
        {"POLYGON((5 5, 6 5, 6 6, 5 5))", "sfDisjoint ehDisjoint rcc8dc "},
        {"POLYGON((4 0, 6 0, 4 4, 4 0))", "sfIntersects sfTouches ehMeet rcc8ec "},
        {"POLYGON((2 2, 6 2, 6 6, 2 2))", "sfIntersects sfOverlaps ehOverlap rcc8po "},
        {"POLYGON((0 0, 2 0, 2 2, 0 0))", "sfIntersects sfWithin ehCoveredBy rcc8tpp "},
        {"POLYGON((1 1, 2 1, 2 2, 1 1))", "sfIntersects sfWithin ehInside rcc8ntpp "},
        {"POLYGON((0 0, 9 0, 0 9, 0 0))", "sfIntersects sfContains ehCovers rcc8tppi "},
        {"POLYGON((-1 -1, 20 -1, -1 20, -1 -1))", "sfIntersects sfContains ehContains rcc8ntppi "},
        {"LINESTRING(2 2, 9 2)", "sfIntersects sfCrosses ehOverlap "},
        {"LINESTRING(5 5, 9 9)", "sfDisjoint ehDisjoint "},
        {"LINESTRING(4 2, 9 2)", "sfIntersects sfTouches ehMeet "},
        {"POINT(4 2)", "sfIntersects sfTouches ehMeet "},
        {"GEOMETRYCOLLECTION(POINT(0 2), LINESTRING(1 1, 2 2))", "sfIntersects sfWithin "},
        {"POINT EMPTY", "sfDisjoint ehDisjoint "},
    };
    buffer call = {0}, got = {0}, holding = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        holding.size = 0;
        for (size_t k = 0; k < COUNT_OF(relations); k++) {
            call.size = 0;
            buffer_printf(&call, "geof:%s(`%s`, " SQUARE ")", relations[k], cases[i][0]);
            if (strcmp(evaluate(state, buffer_string(&call), &got), "false") != 0)
                buffer_printf(&holding, "%s ", relations[k]);
        }
        assert_string_equal(buffer_string(&holding), cases[i][1]);
    }
    buffer_free(&call);
    buffer_free(&got);
    buffer_free(&holding);
}

static void
constructions_and_properties(void **state)
{
    static const char *const cases[][2] = {
        {"geof:relate(`POINT(1 1)`, " SQUARE ", '0FFFFF212')", "true"},
        {"geof:relate(`POINT(1 1)`, " SQUARE ", 'T*F')", ""},
        {"geof:sfEquals(``, `POINT EMPTY`)", "true"},
        {"geof:intersection(`LINESTRING(2 2, 9 2)`, " SQUARE ")", "LINESTRING(2 2, 4 2)"},
        {"geof:difference(`LINESTRING(2 2, 9 2)`, " SQUARE ")", "LINESTRING(4 2, 9 2)"},
        {"geof:union(`POINT(1 1)`, `@4326 POINT(3 2)`)", "MULTIPOINT((1 1), (2 3))"},
        {"geof:symDifference(`MULTIPOINT(1 1, 2 2)`, `POINT(2 2)`)", "POINT(1 1)"},
        {"geof:intersection(" MIXED ", `POINT(9 9)`)", "POINT(9 9)"},
        {"geof:difference(`MULTIPOINT(1 1, 6 0, 8 8, 9 9)`, " MIXED ")", "POINT(8 8)"},
        {"geof:numGeometries(geof:symDifference(" MIXED ", `POINT(9 9)`))", "2"},
        {"geof:numGeometries(geof:boundary(" MIXED "))", "3"},
        {"geof:boundary(`LINESTRING(1 1, 2 2)`)", "MULTIPOINT((1 1), (2 2))"},
        {"geof:centroid(" SQUARE ")", "POINT(2 2)"},
        {"geof:envelope(`MULTIPOINT(1 1, 1 5)`)", "LINESTRING(1 1, 1 5)"},
        {"geof:sfEquals(geof:convexHull(`MULTIPOINT(0 0, 4 0, 2 1, 4 4, 0 4)`), " SQUARE ")",
         "true"},
        {"geof:sfContains(geof:concaveHull(" SQUARE "), " SQUARE ")", "true"},
        {"geof:ehContains(geof:boundingCircle(`LINESTRING(0 0, 7 3)`), `LINESTRING(0 0, 7 3)`)",
         "true"},
        {"geof:boundingCircle(`LINESTRING(1 1, 1 1)`)", "POINT(1 1)"},
        {"geof:envelope(geof:buffer(`POINT(1 1)`, 2, uom:degree))",
         "POLYGON((-1 -1, 3 -1, 3 3, -1 3, -1 -1))"},
        {"geof:geometryN(" MIXED ", 2)", "LINESTRING(5 0, 7 0)"},
        {"geof:geometryN(" MIXED ", 4)", ""},
        {"geof:geometryType(" SQUARE ")", "http://www.opengis.net/ont/sf#Polygon"},
        {"geof:dimension(" MIXED ")", "2"},
        {"geof:coordinateDimension(`POINT M(1 2 3)`)", "3"},
        {"geof:spatialDimension(`POINT M(1 2 3)`)", "2"},
        {"geof:is3D(`POINT(1 2 3)`) && geof:isMeasured(`POINT(1 2 3 4)`)", "true"},
        {"geof:isSimple(`LINESTRING(0 0, 2 2, 2 0, 0 2)`)", "false"},
        {"geof:isValid(`POLYGON((0 0, 1 1, 1 0, 0 1, 0 0))`)", "false"},
        {"geof:isValid(" SQUARE ")", "true"},
        {"geof:minZ(" SQUARE ")", ""},
        {"geof:union(`POLYGON((0 0, 1 1, 1 0, 0 1, 0 0))`, " SQUARE ")", ""},
    };
    check_values(state, cases, COUNT_OF(cases));
}

static void
axes_follow_the_reference_system(void **state)
{
    static const char *const cases[][2] = {
        {"geof:sfEquals(`@4326 POINT(50 10)`, `POINT(10 50)`)", "true"},
        {"geof:sfEquals(`@4326 POINT(10 50)`, `POINT(10 50)`)", "false"},
        {"geof:transform(`POINT(10 50)`, epsg:4326)",
         "<http://www.opengis.net/def/crs/EPSG/0/4326> POINT(50 10)"},
        {"geof:minX(`@4326 POINT(50 10)`)", "5.0E1"},
        {"geof:longitude(`@4326 POINT(50 10)`)", "1.0E1"},
        {"geof:latitude(`POINT(50 10)`)", "1.0E1"},
        {"geof:latitude(`LINESTRING(0 0, 1 1)`)", ""},
        {"geof:latitude(`POINT EMPTY`)", ""},
        {"geof:sfEquals(spatialF:convertLatLon(50, '10'), `POINT(10 50)`)", "true"},
        {"spatialF:convertLatLon(91, 0)", ""},
        {"geof:sfEquals(`POINT(10 50)`, " GML(
             "<Point srsName=\"urn:ogc:def:crs:EPSG::4326\"><pos>50 10</pos></Point>") ")",
         "true"},
        {"geof:sfEquals(`POINT(10 50)`, " GML(
             "<Point srsName=\"EPSG:4326\"><coordinates>10,50</coordinates></Point>") ")",
         "true"},
        /* The origins of two projections, of which the first writes its northing first. */
        {"geof:metricDistance(`@3035 POINT(3210000 4321000)`, `POINT(10 52)`) < 0.01", "true"},
        {"geof:metricDistance(`@32631 POINT(500000 0)`, `POINT(3 0)`) < 0.01", "true"},
        {"geof:sfWithin(`@32631 POINT(500000 100000)`, " SQUARE ")", "true"},
    };
    check_values(state, cases, COUNT_OF(cases));
}

static void
jenas_functions(void **state)
{
    static const char *const cases[][2] = {
        {"spatialF:equals(spatialF:convertLatLonBox(0, 0, 4, 4), " SQUARE ")", "true"},
        {"geof:asWKT(geof:geometryN(spatialF:convertLatLonBox(0, 170, 0, -170), 1))",
         "<http://www.opengis.net/def/crs/EPSG/0/4326> LINESTRING(0 170, 0 180)"},
        {"spatialF:convertLatLonBox(5, 0, 4, 4)", ""},
        {"spatialF:convertLatLonBox(0, 0, 4, 'east')", ""},
        {"spatialF:nearby(`POINT(0 0)`, `POINT(1 0)`, 112, uom:kilometre)", "true"},
        {"spatialF:withinCircle(`POINT(0 0)`, `POINT(1 0)`, 111, uom:kilometre)", "false"},
        {"spatialF:nearby(`POINT(0 0)`, ``, 1, uom:metre)", ""},
        {"spatialF:greatCircle(91, 0, 0, 0, uom:metre)", ""},
        {"geof:minX(spatialF:transformSRS(`POINT(1 2)`, epsg:4326))", "2.0E0"},
        {"spatialF:transform(" GML("<Point><pos>1 2</pos></Point>") ", geo:wktLiteral, epsg:4326)",
         "<http://www.opengis.net/def/crs/EPSG/0/4326> POINT(2 1)"},
        {"DATATYPE(spatialF:transformDatatype(`POINT(1 2)`, geo:gmlLiteral))",
         "http://www.opengis.net/ont/geosparql#gmlLiteral"},
        {"spatialF:transformDatatype(`POINT(1 2)`, xsd:string)", ""},
    };
    check_values(state, cases, COUNT_OF(cases));
}

static void
measures_are_right_all_over_the_globe(void **state)
{
    const struct {
        const char *expression;
        double value, tolerance;
    } cases[] = {
        {"geof:metricDistance(`POINT(0 0)`, `POINT(0 90)`)", QUARTER_MERIDIAN, 1e-3},
        {"geof:metricDistance(`POINT(0 0)`, `POINT(180 0)`)", 2 * QUARTER_MERIDIAN, 1e-3},
        {"geof:metricDistance(`POINT(179.5 0)`, `POINT(-179.5 0)`)", EQUATOR_DEGREE, 1e-3},
        {"geof:metricDistance(`POINT(30 89)`, `POINT(-150 89)`)", 2 * POLAR_DEGREE, 1e-3},
        {"geof:metricDistance(`POINT(-179 0)`, `LINESTRING(180 -9.3, 180 7)`)", EQUATOR_DEGREE,
         1e-3},
        {"geof:metricDistance(`POINT(5 -90)`, `LINESTRING(-99 -89, 99 -89)`)", POLAR_DEGREE, 1e-3},
        {"geof:metricDistance(`LINESTRING(5 -1.7, 5 1)`, " SQUARE ")",
         EQUATOR_DEGREE * cos(M_PI / 180), 0.2},
        {"geof:metricDistance(`POINT(-175 1)`, `POLYGON((170 0, 190 0, 190 9, 170 0))`)", 0, 0},
        {"geof:metricDistance(`POINT(1 1)`, " SQUARE ")", 0, 0},
        {"geof:distance(`POINT(0 0)`, `POINT(1 0)`)", EQUATOR_DEGREE / 1000, 1e-6},
        {"geof:distance(`POINT(0 0)`, `POINT(1 0)`, uom:nauticalMile)", EQUATOR_DEGREE / 1852,
         1e-6},
        {"geof:distance(`POINT(0 0)`, `POINT(3 4)`, uom:degree)", 5, 0},
        {"geof:metricDistance(`@27700 POINT(4e5 3e5)`, `@27700 POINT(400003 300004)`)", 5, 0},
        {"geof:metricLength(`LINESTRING(179 0, -179 0)`)", 2 * EQUATOR_DEGREE, 1e-3},
        {"geof:metricPerimeter(`POLYGON((0 0, 90 0, 0 90, 0 0))`)",
         90 * EQUATOR_DEGREE + 2 * QUARTER_MERIDIAN, 1e-2},
        {"geof:area(`POLYGON((0 0, 90 0, 0 90, 0 0))`, uom:kilometre)", GLOBE / 8e6, 1e-2},
        {"geof:metricArea(`@27700 POLYGON((0 0, 9 0, 0 9, 0 0), (1 1, 3 1, 1 2, 1 1))`)", 39.5, 0},
        {"geof:metricArea(geof:metricBuffer(`POINT(10 50)`, 1000))", M_PI * 1e6, 6e3},
        {"geof:metricArea(geof:metricBuffer(`POINT(180 50)`, 1000))", M_PI * 1e6, 6e3},
        {"geof:metricArea(geof:metricBuffer(`POINT(20 -89.999)`, 1000))", M_PI * 1e6, 6e3},
        {"geof:metricArea(geof:metricBuffer(`LINESTRING(0 0, 90 0)`, 1000))",
         90 * EQUATOR_DEGREE * 2000 + M_PI * 1e6, 2e7},
        {"geof:metricArea(`POLYGON((-180 -90, 180 -90, 180 90, -180 90, -180 -90))`)", GLOBE, 1e6},
        {"geof:metricArea(`POLYGON((-180 0, 180 0, 180 90, -180 90, -180 0))`)", GLOBE / 2, 1e6},
        {"geof:metricArea(`POLYGON((180 89, -180 89, -180 90, 180 90, 180 89))`)",
         M_PI * POLAR_DEGREE * POLAR_DEGREE, 2e6},
        {"geof:metricArea(`POLYGON((135 0, -135 0, 180 90, 135 0))`)", GLOBE / 8, 1e6},
        {"geof:metricArea(`POLYGON((135 0, 180 0, -180 0, -135 0, 0 90, 135 0))`)", GLOBE / 8, 1e6},
        {"geof:metricArea(geof:metricBuffer(`POINT(0 0)`, 13.35e6))", GLOBE * 3 / 4, GLOBE / 200},
        {"geof:metricArea(geof:metricBuffer(`POINT(0 80)`, 13.35e6))", GLOBE * 3 / 4, GLOBE / 200},
        {"spatialF:greatCircle(0, 179.5, '0', -179.5, uom:metre)", EQUATOR_DEGREE, 1e-3},
        {"spatialF:distance(`@3857 POINT(0 8e6)`, `@3857 POINT(1e3 8e6)`, uom:metre)", 1e3, 0},
        {"spatialF:greatCircleGeom(`@3857 POINT(0 8e6)`, `@3857 POINT(1e3 8e6)`, uom:metre)",
         1e3 / cosh(8e6 / 6378137), 2},
        {"geof:minX(geof:metricBuffer(" SQUARE ", -11132))", 0.1, 1e-3},
        {"geof:minY(geof:metricBuffer(`POINT(0 90)`, 111693.865))", 89, 1e-2},
        {"geof:minX(geof:metricBuffer(`POINT(0 0)`, 12e6))", -180, 0},
    };
    buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *got = evaluate(state, cases[i].expression, &text);
        if (!*got || !(fabs(strtod(got, NULL) - cases[i].value) <= cases[i].tolerance))
            fail_msg("%s\ngave \"%s\", not %.4f", cases[i].expression, got, cases[i].value);
    }
    assert_string_equal(evaluate(state, "geof:metricDistance(`POINT(0 91)`, `POINT(0 0)`)", &text),
                        "");
    buffer_free(&text);
}

/* The distance to an edge is the least of those to many points along it. */
static void
the_distance_to_an_edge_is_to_its_nearest_point(void **state)
{
    enum { STEPS = 400 };
    uint64_t seed = 1;
    buffer text = {0}, got = {0};
    for (unsigned round = 0; round < test_rounds(60); round++) {
        double x[3], y[3], size = round % 2 ? 3 : 0.1, south = round % 3 ? 90 - size : -40;
        for (int i = 0; i < 3; i++) {
            x[i] = 170 + (double)random_below(&seed, 1000) * (round % 5 ? 0.003 : 0.15);
            y[i] = south + (double)random_below(&seed, 1000) * size / 1000;
        }
        text.size = 0;
        buffer_printf(&text, "geof:metricDistance(`POINT(%f %f)`, `LINESTRING(%f %f, %f %f)`)",
                      x[0], y[0], x[1], y[1], x[2], y[2]);
        double to_edge = strtod(evaluate(state, buffer_string(&text), &got), NULL);
        text.size = 0;
        buffer_puts(&text, "SELECT (MIN(?d) AS ?least) { VALUES ?p {");
        for (int i = 0; i <= STEPS; i++)
            buffer_printf(&text, "`POINT(%.12f %.12f)` ", x[1] + (x[2] - x[1]) * i / STEPS,
                          y[1] + (y[2] - y[1]) * i / STEPS);
        buffer_printf(&text, "} BIND(geof:metricDistance(`POINT(%f %f)`, ?p) AS ?d) }", x[0], y[0]);
        assert_int_equal(geo_query(*state, buffer_string(&text), (trivet_run_options){0}, &got),
                         TRIVET_OK);
        double to_points = strtod(got.data + (*got.data == '"'), NULL);
        double step = hypot(x[2] - x[1], y[2] - y[1]) * POLAR_DEGREE / STEPS;
        if (to_edge > to_points + 1e-3 || to_points > hypot(to_edge, step) + 1e-3)
            fail_msg("round %u: %f to the edge, but %f to its points", round, to_edge, to_points);
    }
    buffer_free(&text);
    buffer_free(&got);
}

static void
aggregates(void **state)
{
    static const char *const cases[][3] = {
        {"geof:aggBoundingBox(?g)", "`POINT(0 0)` `@4326 POINT(2 1)`",
         "4326> POLYGON((0 0, 0 1, 2 1, "},
        {"geof:aggCentroid(?g)", "`POINT(0 0)` `POINT(0 0)` UNDEF `POINT(3 6)`", "POINT(1 2)"},
        {"geof:aggCentroid(DISTINCT ?g)", "`POINT(0 0)` `POINT(0 0)` `POINT(2 6)`", "POINT(1 3)"},
        {"geof:aggUnion(?g)", "`POINT(2 2)` `POINT(1 1)` `POINT(2 2)`", "MULTIPOINT((1 1), (2 2))"},
        {"geof:aggConvexHull(?g)", "`POINT(0 0)` `POINT(1 1)` `POINT(2 2)`",
         "LINESTRING(0 0, 2 2)"},
        {"geof:dimension(geof:aggConcaveHull(?g))", "`POINT(0 0)` `POINT(1 0)` `POINT(0 1)`",
         "2\n"},
        {"geof:sfWithin(`POINT(1 0.9)`, geof:aggBoundingCircle(?g))", "`POINT(0 0)` `POINT(2 0)`",
         "true"},
        {"COALESCE(geof:aggUnion(?g), 'error')", "`POINT(0 0)` `POINT(`", "error"},
        {"COALESCE(geof:aggUnion(?g), 'error')", "", "error"},
    };
    buffer query = {0}, got = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        query.size = 0;
        buffer_printf(&query, "SELECT (%s AS ?x) { VALUES ?g { %s } }", cases[i][0], cases[i][1]);
        geo_query(*state, buffer_string(&query), (trivet_run_options){0}, &got);
        if (!strstr(got.data, cases[i][2]))
            fail_msg("%s\ngave %s", query.data, got.data);
    }
    buffer_free(&query);
    buffer_free(&got);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)
        TEST(literals_are_read_and_written),
        TEST(a_bad_geometry_is_an_expression_error),
        FOLDER_TEST(gml_reads_no_file),
        TEST(unknown_names_are_errors_that_name_them),
        TEST(the_three_families_of_relations),
        TEST(constructions_and_properties),
        TEST(axes_follow_the_reference_system),
        TEST(jenas_functions),
        TEST(measures_are_right_all_over_the_globe),
        TEST(the_distance_to_an_edge_is_to_its_nearest_point),
        TEST(aggregates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
