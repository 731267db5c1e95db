/* GeoSPARQL's constructions, measures, properties and conversions. */
#include "sparql/functions/geo/arguments.h"

/* Constructions */

static term_id
construct(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geometry *geo = arg_geometry(c, g, 0);
    if (c->node->count > 1)
        return geo_result(c, g, geometry_concave_hull(g, geo, arg_real(c, 1)));
    return geo_result(c, g, geometry_construct(g, geo, (geo_construction)c->node->variant));
}

static term_id
overlay(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geometry *a = arg_geometry(c, g, 0), *b = arg_geometry(c, g, 1);
    return geo_result(c, g, geometries_overlay(g, a, b, (geo_overlay)c->node->variant));
}

static term_id
make_buffer(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geo_unit unit = UNIT_METRE;
    geometry *geo = c->node->count < 3 || arg_unit(c, g, 2, &unit) ? arg_geometry(c, g, 0) : NULL;
    return geo_result(c, g, geometry_buffer(g, geo, arg_real(c, 1), unit));
}

static size_t
member_count(const geometry *geo)
{
    return geo->shape.kind >= SHAPE_MULTI_POINT ? geo->shape.count : 1;
}

static term_id
member(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geometry *geo = arg_geometry(c, g, 0);
    double number = arg_real(c, 1);
    if (!geo || number != floor(number) || number < 1 || number > (double)member_count(geo))
        geo = NULL;
    else if (geo->shape.kind >= SHAPE_MULTI_POINT)
        geo = geometry_like(g, &g->scratch, geo, geo->shape.parts[(size_t)number - 1]);
    return geo_result(c, g, geo);
}

/* Conversions */

static term_id
convert(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    return geo_result_as(c, g, arg_geometry(c, g, 0), (geometry_format)c->node->variant);
}

/* To transform is to ask about the system, so an unknown one is named even in a stored literal. */
static geometry *
transformed(function_call *c, geo_context *g, size_t system_at)
{
    span name;
    term literal;
    if (!g || !arg_any_term(c, 0, &literal) || !arg_name(c, system_at, &name))
        return NULL;
    const reference_system *system = system_require(g, name);
    return system ? geometry_transform(g, geometry_require(g, &literal), system, name) : NULL;
}

static term_id
transform(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geometry *geo = transformed(c, g, 1);
    /* GeoJSON has no other system than CRS84. */
    if (geo && geo->format == FORMAT_GEOJSON && geo->system != &crs84)
        geo->format = FORMAT_WKT;
    return geo_result(c, g, geo);
}

/* Jena's spatialF:transform, whose system is optional. */
static term_id
convert_to_datatype(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    span datatype;
    geometry_format format = FORMAT_WKT;
    geometry *geo = NULL;
    if (arg_name(c, 1, &datatype) && geometry_format_of(datatype, &format))
        geo = c->node->count > 2 ? transformed(c, g, 2) : arg_geometry(c, g, 0);
    return geo_result_as(c, g, geo, format);
}

/* Latitudes and longitudes, as Jena's functions take them */

/* Of arguments k and k + 1. It is NaN unless they are on the globe. */
static bounding_box
arg_latitude_and_longitude(function_call *c, size_t k)
{
    term latitude, longitude;
    double x, y;
    bool is_valid = arg_any_term(c, k, &latitude) && arg_any_term(c, k + 1, &longitude) &&
                    coordinate_of_term(&latitude, &y) && coordinate_of_term(&longitude, &x) &&
                    box_covers(BOX_GLOBE, box_of_point(x, y));
    return is_valid ? box_of_point(x, y) : box_of_point(NAN, NAN);
}

static term_id
point_or_box(function_call *c)
{
    bounding_box first = arg_latitude_and_longitude(c, 0);
    bounding_box last = c->node->count > 2 ? arg_latitude_and_longitude(c, 2) : first;
    geo_context *g = geo_call_begin(c->program);
    geometry model = {.format = FORMAT_WKT, .system_name = SPAN(EPSG_4326_IRI)};
    model.system = g ? system_require(g, model.system_name) : NULL;
    bounding_box box = {first.min_x, first.min_y, last.max_x, last.max_y};
    double end = box.min_x > box.max_x ? 180 : 360;
    return geo_result(c, g, model.system ? geometry_of_globe_box(g, &model, box, end) : NULL);
}

static term_id
great_circle(function_call *c)
{
    bounding_box from = arg_latitude_and_longitude(c, 0), to = arg_latitude_and_longitude(c, 2);
    geo_context *g = geo_call_begin(c->program);
    geo_unit unit;
    if (!arg_unit(c, g, 4, &unit) || isnan(from.min_x + to.min_x))
        return geo_result_real(c, g, NAN);
    const geometry model = {.system = &crs84};
    return geo_result_real(c, g,
                           geometries_distance(g, geometry_of_box(g, &model, from),
                                               geometry_of_box(g, &model, to), unit));
}

/* Measures and properties */

static term_id
measure(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    geo_unit unit = UNIT_METRE;
    geometry *geo = c->node->count < 2 || arg_unit(c, g, 1, &unit) ? arg_geometry(c, g, 0) : NULL;
    return geo_result_real(
        c, g, geo ? geometry_measure(g, geo, (geo_measure)c->node->variant, unit) : NAN);
}

enum { AXIS_X, AXIS_Y, AXIS_Z, GREATEST = 4 };

typedef struct {
    int axis;
    double least, greatest;
} extent;

static bool
extend(void *context, const shape *chain)
{
    extent *e = context;
    FOR_EACH (p, chain->positions, chain->count) {
        double value = (double[]){p->x, p->y, p->z}[e->axis];
        e->least = fmin(e->least, value);
        e->greatest = fmax(e->greatest, value);
    }
    return true;
}

/* X and Y are the first and the second axis of the reference system. */
static term_id
extreme(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    const geometry *geo = arg_geometry(c, g, 0);
    extent e = {c->node->variant & ~GREATEST, NAN, NAN};
    if (geo && geo->system->writes_north_first && e.axis != AXIS_Z)
        e.axis = !e.axis;
    if (geo && geo_spend(g, geo->vertices))
        shape_each_chain(&geo->shape, extend, &e);
    return geo_result_real(c, g, c->node->variant & GREATEST ? e.greatest : e.least);
}

/* The longitude or the latitude of a point, as at Wikidata and in QLever. */
static term_id
coordinate(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    const geometry *geo = geometry_in_crs84(g, arg_geometry(c, g, 0));
    if (!geo || geo->shape.kind != SHAPE_POINT || !geo->vertices)
        return geo_result_real(c, g, NAN);
    return geo_result_real(c, g, c->node->variant == AXIS_X ? geo->box.min_x : geo->box.min_y);
}

static term_id
result_uri(function_call *c, const char *start, span rest)
{
    buffer *text = call_draft(c);
    buffer_puts(text, start);
    buffer_put_span(text, rest);
    term literal = term_literal(call_keep_draft(c), SPAN(XSD_NS "anyURI"));
    return literal.text.data ? result_term(c, &literal) : ID_NONE;
}

/* It takes an unknown system too, so that a query can leave out what has one. */
static term_id
system_name(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    const term *literal = arg_term(c, 0, CLASS(TAG_OTHER));
    const geometry *geo = g && literal ? geometry_parse(g, literal) : NULL;
    if (!geo_call_end(c->program, g) || !geo)
        return ID_NONE;
    return result_uri(c, geo->system_name.size ? "" : CRS84_IRI, geo->system_name);
}

typedef enum {
    PROPERTY_TYPE,
    PROPERTY_DIMENSION,
    PROPERTY_COORDINATE_DIMENSION,
    PROPERTY_SPATIAL_DIMENSION,
    PROPERTY_MEMBERS,
    PROPERTY_IS_3D,
    PROPERTY_IS_MEASURED,
    PROPERTY_IS_EMPTY,
} geo_property;

static term_id
property(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    const geometry *geo = arg_geometry(c, g, 0);
    if (!geo_call_end(c->program, g) || !geo)
        return ID_NONE;
    switch ((geo_property)c->node->variant) {
    case PROPERTY_TYPE:
        return result_uri(c, "http://www.opengis.net/ont/sf#",
                          span_of(shape_names[geo->shape.kind]));
    case PROPERTY_DIMENSION:
        return id_from_integer(shape_dimension(&geo->shape));
    case PROPERTY_COORDINATE_DIMENSION:
        return id_from_integer(2 + geo->has_z + geo->has_m);
    case PROPERTY_SPATIAL_DIMENSION:
        return id_from_integer(2 + geo->has_z);
    case PROPERTY_MEMBERS:
        return id_from_integer((int64_t)member_count(geo));
    case PROPERTY_IS_3D:
        return id_from_boolean(geo->has_z);
    case PROPERTY_IS_MEASURED:
        return id_from_boolean(geo->has_m);
    default:
        return id_from_boolean(!geo->vertices);
    }
}

enum { IS_SIMPLE, IS_VALID };

static term_id
test_topology(function_call *c)
{
    geo_context *g = geo_call_begin(c->program);
    const GEOSGeometry *planar = geometry_planar(g, arg_geometry(c, g, 0));
    if (!planar)
        return geo_result_answer(c, g, ANSWER_NONE);
    __typeof__(geos.isSimple) test = c->node->variant == IS_SIMPLE ? geos.isSimple : geos.isValid;
    return geo_result_answer(c, g, (geo_answer)test(g->geos, planar));
}

const function_definition geo_scalar_functions[] = {
    {GEO_FUNCTION("boundary", 1, 1, construct, MAKE_BOUNDARY)},
    {GEO_FUNCTION("boundingCircle", 1, 1, construct, MAKE_BOUNDING_CIRCLE)},
    {GEO_FUNCTION("centroid", 1, 1, construct, MAKE_CENTROID)},
    {GEO_FUNCTION("concaveHull", 1, 2, construct, MAKE_CONCAVE_HULL)},
    {GEO_FUNCTION("convexHull", 1, 1, construct, MAKE_CONVEX_HULL)},
    {GEO_FUNCTION("envelope", 1, 1, construct, MAKE_ENVELOPE)},
    {GEO_FUNCTION("intersection", 2, 2, overlay, OVERLAY_INTERSECTION)},
    {GEO_FUNCTION("union", 2, 2, overlay, OVERLAY_UNION)},
    {GEO_FUNCTION("difference", 2, 2, overlay, OVERLAY_DIFFERENCE)},
    {GEO_FUNCTION("symDifference", 2, 2, overlay, OVERLAY_SYMMETRIC_DIFFERENCE)},
    {GEO_FUNCTION("buffer", 3, 3, make_buffer, 0)},
    {GEO_FUNCTION("metricBuffer", 2, 2, make_buffer, 0)},
    {GEO_FUNCTION("geometryN", 2, 2, member, 0)},

    {GEO_FUNCTION("asWKT", 1, 1, convert, FORMAT_WKT)},
    {GEO_FUNCTION("asGML", 1, 2, convert, FORMAT_GML)},
    {GEO_FUNCTION("asGeoJSON", 1, 1, convert, FORMAT_GEOJSON)},
    {GEO_FUNCTION("transform", 2, 2, transform, 0)},
    {JENA_FUNCTION("transformSRS", 2, 2, transform, 0)},
    {JENA_FUNCTION("transform", 3, 3, convert_to_datatype, 0)},
    {JENA_FUNCTION("transformDatatype", 2, 2, convert_to_datatype, 0)},
    {JENA_FUNCTION("convertLatLon", 2, 2, point_or_box, 0)},
    {JENA_FUNCTION("convertLatLonBox", 4, 4, point_or_box, 0)},
    {JENA_FUNCTION("greatCircle", 5, 5, great_circle, 0)},

    {GEO_FUNCTION("area", 2, 2, measure, MEASURE_AREA)},
    {GEO_FUNCTION("metricArea", 1, 1, measure, MEASURE_AREA)},
    {GEO_FUNCTION("length", 2, 2, measure, MEASURE_LENGTH)},
    {GEO_FUNCTION("metricLength", 1, 1, measure, MEASURE_LENGTH)},
    {GEO_FUNCTION("perimeter", 2, 2, measure, MEASURE_LENGTH)},
    {GEO_FUNCTION("metricPerimeter", 1, 1, measure, MEASURE_LENGTH)},
    {GEO_FUNCTION("minX", 1, 1, extreme, AXIS_X)},
    {GEO_FUNCTION("minY", 1, 1, extreme, AXIS_Y)},
    {GEO_FUNCTION("minZ", 1, 1, extreme, AXIS_Z)},
    {GEO_FUNCTION("maxX", 1, 1, extreme, AXIS_X | GREATEST)},
    {GEO_FUNCTION("maxY", 1, 1, extreme, AXIS_Y | GREATEST)},
    {GEO_FUNCTION("maxZ", 1, 1, extreme, AXIS_Z | GREATEST)},
    {GEO_FUNCTION("longitude", 1, 1, coordinate, AXIS_X)},
    {GEO_FUNCTION("latitude", 1, 1, coordinate, AXIS_Y)},

    {SCALAR(GEOF_NS "getSRID", 1, 1, system_name, .reads = CLASS(TAG_OTHER))},
    {GEO_FUNCTION("geometryType", 1, 1, property, PROPERTY_TYPE)},
    {GEO_FUNCTION("dimension", 1, 1, property, PROPERTY_DIMENSION)},
    {GEO_FUNCTION("coordinateDimension", 1, 1, property, PROPERTY_COORDINATE_DIMENSION)},
    {GEO_FUNCTION("spatialDimension", 1, 1, property, PROPERTY_SPATIAL_DIMENSION)},
    {GEO_FUNCTION("numGeometries", 1, 1, property, PROPERTY_MEMBERS)},
    {GEO_FUNCTION("is3D", 1, 1, property, PROPERTY_IS_3D)},
    {GEO_FUNCTION("isMeasured", 1, 1, property, PROPERTY_IS_MEASURED)},
    {GEO_FUNCTION("isEmpty", 1, 1, property, PROPERTY_IS_EMPTY)},
    {GEO_FUNCTION("isSimple", 1, 1, test_topology, IS_SIMPLE)},
    {GEO_FUNCTION("isValid", 1, 1, test_topology, IS_VALID)},
    END_OF_FUNCTIONS,
};
