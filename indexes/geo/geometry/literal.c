#include "indexes/geo/geometry/literal.h"

#include "rdf/xsd/floating.h"
#include "rdf/xsd/number.h"

#define DATATYPE(name)                                                                             \
    {                                                                                              \
        GEO_NS name, sizeof(GEO_NS name) - 1                                                       \
    }

static const struct {
    span datatype;
    bool (*read)(geo_context *g, span text, geometry *out);
    void (*write)(const geometry *geo, buffer *out);
} formats[GEOMETRY_FORMATS] = {
    [FORMAT_WKT] = {DATATYPE("wktLiteral"), wkt_read, wkt_write},
    [FORMAT_GML] = {DATATYPE("gmlLiteral"), gml_read, gml_write},
    [FORMAT_GEOJSON] = {DATATYPE("geoJSONLiteral"), geojson_read, geojson_write},
};

bool
geometry_format_of(span datatype, geometry_format *out)
{
    for (geometry_format format = FORMAT_WKT; format < GEOMETRY_FORMATS; format++) {
        if (span_equal(datatype, formats[format].datatype)) {
            *out = format;
            return true;
        }
    }
    return false;
}

geometry *
geometry_parse(geo_context *g, const term *literal)
{
    geometry_format format;
    if (!geometry_format_of(literal->datatype, &format))
        return NULL;
    geometry *geo = geo_allocated(g, arena_reserve(&g->scratch.memory, sizeof *geo));
    if (!geo)
        return NULL;
    *geo = (geometry){&g->scratch, .shape.kind = SHAPE_COLLECTION, .format = format};
    span text = literal->text;
    skip_space(&text);
    if ((text.size && !formats[format].read(g, text, geo)) || !geometry_finish(geo))
        return NULL;
    return geo_spend(g, geo->vertices) ? geo : NULL;
}

static bool
swap_axes(void *context, const shape *chain)
{
    (void)context;
    FOR_EACH (p, chain->positions, chain->count)
        *p = (position){p->y, p->x, p->z, p->m};
    return true;
}

geometry *
geometry_place(geometry *parsed, const reference_system *system)
{
    if (!parsed || !system)
        return NULL;
    parsed->system = system;
    if (system->writes_north_first && parsed->format != FORMAT_GEOJSON) {
        bounding_box box = parsed->box;
        parsed->box = (bounding_box){box.min_y, box.min_x, box.max_y, box.max_x};
        shape_each_chain(&parsed->shape, swap_axes, NULL);
    }
    return parsed;
}

geometry *
geometry_read(geo_context *g, const term *literal)
{
    geometry *parsed = geometry_parse(g, literal);
    return parsed ? geometry_place(parsed, system_find(g, parsed->system_name)) : NULL;
}

geometry *
geometry_require(geo_context *g, const term *literal)
{
    geometry *parsed = geometry_parse(g, literal);
    return parsed ? geometry_place(parsed, system_require(g, parsed->system_name)) : NULL;
}

bool
geometry_write(geo_context *g, geometry *geo, geometry_format format, buffer *text, term *out)
{
    if (format == FORMAT_GEOJSON)
        geo = geometry_transform(g, geo, &crs84, (span){0});
    if (!geo)
        return false;
    formats[format].write(geo, text);
    *out = term_literal(buffer_span(text), formats[format].datatype);
    return geo_check(g, buffer_status(text, g->err));
}

/* Coordinates */

static bool
is_in_number(char c)
{
    return (c >= '0' && c <= '9') || c == '.' || c == '-' || c == '+' || c == 'e' || c == 'E';
}

bool
take_coordinate(span *text, double *out)
{
    enum { EXACT_DIGITS = 15 };
    skip_space(text);
    /* Most coordinates are short decimals, which one division converts exactly. */
    const char *start = text->data, *end = start + text->size;
    const char *at = start + (start < end && *start == '-');
    uint64_t digits = 0, divisor = 1;
    int count = 0;
    for (; at < end && *at >= '0' && *at <= '9'; count++)
        digits = digits * 10 + (uint64_t)(*at++ - '0');
    if (at < end && *at == '.')
        for (at++; at < end && *at >= '0' && *at <= '9'; count++, divisor *= 10)
            digits = digits * 10 + (uint64_t)(*at++ - '0');
    bool is_short = count && count <= EXACT_DIGITS;
    for (; at < end && is_in_number(*at); at++)
        is_short = false;
    if (is_short)
        *out = (*start == '-' ? -(double)digits : (double)digits) / (double)divisor;
    else if (at == start || !floating_parse((span){start, (size_t)(at - start)}, false, out))
        return false;
    *text = (span){at, (size_t)(end - at)};
    return true;
}

bool
coordinate_of_term(const term *t, double *out)
{
    span text = t->text;
    bool is_number = t->kind == TRIVET_LITERAL && take_coordinate(&text, out);
    skip_space(&text);
    return is_number && !text.size;
}

/* In the fewest digits that read back the same, and without an exponent unless that is large. */
static void
put_coordinate(buffer *out, double value)
{
    char text[MAX((int)NUMBER_TEXT_MAX, (int)FLOATING_TEXT_MAX)];
    xsd_number n = {.type = XSD_DECIMAL};
    if (value != 0 && (fabs(value) < 1e-6 || fabs(value) > 1e15 ||
                       !floating_to_decimal(value, false, &n.exact))) {
        buffer_append(out, text, (size_t)(floating_write(text, value, false) - text));
        return;
    }
    span digits = number_spell(&n, text);
    digits.size -= value == floor(value) ? strlen(".0") : 0;
    buffer_put_span(out, digits);
}

void
put_positions(buffer *out, const geometry *geo, const shape *chain, const position_syntax *syntax)
{
    bool swap = geo->system->writes_north_first, has_m = geo->has_m && syntax->has_measures;
    for (size_t i = 0; i < chain->count; i++) {
        const position *p = &chain->positions[i];
        double numbers[] = {swap ? p->y : p->x, swap ? p->x : p->y, geo->has_z ? p->z : p->m, p->m};
        buffer_puts(out, i ? syntax->between_positions : "");
        for (int k = 0; k < 2 + geo->has_z + has_m; k++) {
            buffer_puts(out, k ? syntax->between_numbers : syntax->open);
            put_coordinate(out, numbers[k]);
        }
        buffer_puts(out, syntax->close);
    }
}
