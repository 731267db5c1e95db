/* GeoSPARQL's relations and distances, and what the planner may know of them. */
#include "sparql/functions/geo/arguments.h"
#include "sparql/functions/geo/lookup.h"

/* The relations of Egenhofer and RCC8 that are defined by one DE-9IM pattern. Those of RCC8 come
 * last, and hold only between areas. */
#define PATTERNS(X)                                                                                \
    X(ehOverlap, "T*T***T**")                                                                      \
    X(ehCovers, "T*TFT*FF*")                                                                       \
    X(ehCoveredBy, "TFF*TFT**")                                                                    \
    X(ehInside, "TFF*FFT**")                                                                       \
    X(ehContains, "T*TFF*FF*")                                                                     \
    X(rcc8eq, "TFFFTFFFT")                                                                         \
    X(rcc8dc, "FFTFFTTTT")                                                                         \
    X(rcc8ec, "FFTFTTTTT")                                                                         \
    X(rcc8po, "TTTTTTTTT")                                                                         \
    X(rcc8tppi, "TTTFTTFFT")                                                                       \
    X(rcc8tpp, "TFFTTFTTT")                                                                        \
    X(rcc8ntpp, "TFFTFFTTT")                                                                       \
    X(rcc8ntppi, "TTTFFTFFT")

#define PATTERN_NUMBER(name, pattern) PATTERN_##name,
#define PATTERN_TEXT(name, pattern) (pattern),
enum { PATTERNS(PATTERN_NUMBER) };
static const char *const patterns[] = {PATTERNS(PATTERN_TEXT)};

static term_id
relation(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geometry *a = arg_geometry(c, g, 0), *b = arg_geometry(c, g, 1);
    return geo_result_answer(c, g, geometries_relate(g, a, b, (geo_relation)c->node->variant));
}

/* Settles the rows in which argument k is an area with an outline, and the other is a point that is
 * not close to its edge. A join gives each point's pairs in a row. */
static void
locate_points(function_call *c, geo_context *g, size_t k, term_id *out)
{
    enum { ROWS_AHEAD = 4 };
    const outline **areas = program_vector(c->program);
    if (!areas)
        return;
    arg_outlines(c, g, k, areas);
    const geometry *point = NULL;
    term_id point_id = ID_NONE;
    for (c->at = 0; c->at < c->set.count; c->at++) {
        outline_prefetch(areas[MIN(c->at + ROWS_AHEAD, c->set.count - 1)]);
        if (!areas[c->at] || out[c->at] != ID_UNSETTLED)
            continue;
        if (arg_id(c, !k) != point_id) {
            point_id = arg_id(c, !k);
            geo_begin(g, c->program->err);
            point = arg_geometry(c, g, !k);
            if (!geo_call_end(c->program, g) || geo_cache_is_full(g))
                return;
        }
        geo_answer inside = outline_contains(areas[c->at], point);
        if (inside != ANSWER_NONE)
            out[c->at] =
                id_from_boolean((inside == ANSWER_YES) != (c->node->variant == RELATION_DISJOINT));
    }
}

static size_t
points_in_areas(function_call *c, size_t count, term_id *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = ID_UNSETTLED;
    geo_context *g = geo_call_begin(c->program);
    if (g && c->node->variant != RELATION_WITHIN)
        locate_points(c, g, 0, out);
    if (geo_call_end(c->program, g) && c->node->variant != RELATION_CONTAINS)
        locate_points(c, g, 1, out);
    size_t unsettled = 0;
    for (size_t i = 0; i < count; i++)
        unsettled += out[i] == ID_UNSETTLED;
    return unsettled;
}

static term_id
relate(function_call *c)
{
    const term *given = c->node->count > 2 ? arg_simple_string(c, 2) : NULL;
    if (c->node->count > 2 && !given)
        return ID_NONE;
    geo_context *g = geo_call_begin(c->program);
    geometry *a = arg_geometry(c, g, 0), *b = arg_geometry(c, g, 1);
    span pattern = given ? given->text : span_of(patterns[c->node->variant]);
    if (a && b && c->node->variant >= PATTERN_rcc8eq &&
        MIN(shape_dimension(&a->shape), shape_dimension(&b->shape)) < 2)
        return geo_result_answer(c, g, ANSWER_NO);
    return geo_result_answer(c, g, geometries_match(g, a, b, pattern));
}

/* The variant is the metres in the unit of a call without one. */
static term_id
distance(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geo_unit unit = {UNIT_LENGTH, c->node->variant};
    if (c->node->count > 2 && !arg_unit(c, g, 2, &unit))
        return geo_result_real(c, g, NAN);
    geometry *a = arg_geometry(c, g, 0), *b = arg_geometry(c, g, 1);
    return geo_result_real(c, g, geometries_distance(g, a, b, unit));
}

/* Jena's, which is on the globe even for a projected system. */
static term_id
great_circle(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geo_unit unit;
    if (!arg_unit(c, g, 2, &unit))
        return geo_result_real(c, g, NAN);
    geometry *a = geometry_in_crs84(g, arg_geometry(c, g, 0));
    geometry *b = geometry_in_crs84(g, arg_geometry(c, g, 1));
    return geo_result_real(c, g, geometries_distance(g, a, b, unit));
}

/* Jena's spatialF:nearby(a, b, radius, unit). */
static term_id
is_nearby(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geo_unit unit;
    if (!arg_unit(c, g, 3, &unit))
        return geo_result_answer(c, g, ANSWER_NONE);
    geometry *a = arg_geometry(c, g, 0), *b = arg_geometry(c, g, 1);
    double length = geometries_distance(g, a, b, unit), radius = arg_real(c, 2);
    return geo_result_answer(
        c, g, isunordered(length, radius) ? ANSWER_NONE : (geo_answer)(length < radius));
}

/* For the planner */

/* The text of a call's third argument. Empty unless that is a constant. */
static span
third_argument(const expr *call)
{
    return call->args[2]->kind == EXPR_CONSTANT ? call->args[2]->constant->text : (span){0};
}

static bool
is_distance(const expr_function *f)
{
    return f->scalar == distance || f->scalar == great_circle;
}

/* Unknown unless the call is of a distance. */
static geo_unit
unit_of(const expr *call)
{
    const expr_function *f = call->function->scalar;
    if (!is_distance(f))
        return (geo_unit){UNIT_UNKNOWN, NAN};
    return call->count > 2 ? unit_named(third_argument(call)) : (geo_unit){UNIT_LENGTH, f->variant};
}

static spatial_role
role(const expr *call)
{
    const expr_function *f = call->function->scalar;
    if (is_distance(f))
        return unit_of(call).kind == UNIT_UNKNOWN ? SPATIAL_NONE : SPATIAL_DISTANCE;
    if (f->scalar == relation)
        return f->variant == RELATION_DISJOINT ? SPATIAL_APART : SPATIAL_CONTACT;
    span pattern = call->count > 2 ? third_argument(call) : span_of(patterns[f->variant]);
    return pattern_needs_contact(pattern) ? SPATIAL_CONTACT : SPATIAL_NONE;
}

/* Brings longitudes within ±180. A box across the date line goes right round the globe. */
static bounding_box
wrapped(bounding_box box)
{
    if (isfinite(box.min_x))
        box = box_shifted(box, -360 * floor((box.min_x + 180) / 360));
    if (!(box.max_x < 180))
        box = box_grown((bounding_box){0, box.min_y, 0, box.max_y}, INFINITY, 0);
    return box;
}

static bool
box_of_value(expr_program *p, const expr *call, term_id value, const double *reach,
             bounding_box *out)
{
    geo_context *g = geo_call_begin(p);
    geometry *geo = geometry_of_id(p, g, value);
    geo_unit unit = unit_of(call);
    if (geo)
        *out = reach ? geometry_reach(g, geo, *reach, unit) : geometry_bounds(g, geo);
    if (geo && unit.kind == UNIT_LENGTH)
        *out = wrapped(*out);
    return geo_call_end(p, g) && geo && (geo->vertices || unit.kind == UNIT_UNKNOWN);
}

static const spatial_methods methods = {role, box_of_value};

trivet_status
geo_filter_candidates(const filter_site *site, table_call *out, trivet_error *err)
{
    spatial_test test;
    if (!spatial_test_of(site->test, false, &test) || test.call->function->spatial != &methods)
        return TRIVET_OK;
    return geo_lookup_bind(site, &test, unit_of(test.call), out, err);
}

#define RELATION(name, ...)                                                                        \
    {                                                                                              \
        GEO_FUNCTION(name, 2, 2, relation, __VA_ARGS__), .spatial = &methods                       \
    }
#define BY_PATTERN(name, pattern)                                                                  \
    {GEO_FUNCTION(#name, 2, 2, relate, PATTERN_##name), .spatial = &methods},

const function_definition geo_relation_functions[] = {
    RELATION("sfEquals", RELATION_EQUALS),
    RELATION("sfDisjoint", RELATION_DISJOINT, .kernel = points_in_areas),
    RELATION("sfIntersects", RELATION_INTERSECTS, .kernel = points_in_areas),
    RELATION("sfTouches", RELATION_TOUCHES),
    RELATION("sfCrosses", RELATION_CROSSES),
    RELATION("sfWithin", RELATION_WITHIN, .kernel = points_in_areas),
    RELATION("sfContains", RELATION_CONTAINS, .kernel = points_in_areas),
    RELATION("sfOverlaps", RELATION_OVERLAPS),
    RELATION("ehEquals", RELATION_EQUALS),
    RELATION("ehDisjoint", RELATION_DISJOINT, .kernel = points_in_areas),
    RELATION("ehMeet", RELATION_TOUCHES),
    {GEO_FUNCTION("relate", 3, 3, relate, 0), .spatial = &methods},
    {GEO_FUNCTION("metricDistance", 2, 2, distance, 1), .spatial = &methods},
    /* Without a unit, the Wikidata Query Service and QLever give kilometres. */
    {GEO_FUNCTION("distance", 2, 3, distance, 1000), .spatial = &methods},
    {JENA_FUNCTION("equals", 2, 2, relation, RELATION_EQUALS), .spatial = &methods},
    {JENA_FUNCTION("distance", 3, 3, distance, 0), .spatial = &methods},
    {JENA_FUNCTION("greatCircleGeom", 3, 3, great_circle, 0), .spatial = &methods},
    {JENA_FUNCTION("nearby", 4, 4, is_nearby, 0)},
    {JENA_FUNCTION("withinCircle", 4, 4, is_nearby, 0)},
    PATTERNS(BY_PATTERN) END_OF_FUNCTIONS,
};
