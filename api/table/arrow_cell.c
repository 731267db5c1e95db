#include "api/table/arrow_cell.h"

#include <nettle/base64.h>
#include <stdlib.h>

#include "rdf/xsd/moment.h"

typedef enum {
    LAYOUT_NULL,
    LAYOUT_BIT,
    LAYOUT_SIGNED,
    LAYOUT_UNSIGNED,
    LAYOUT_REAL,
    LAYOUT_DECIMAL,
    LAYOUT_OFFSETS,
    LAYOUT_VIEWS,
} value_layout;

#define BINARY XSD_UNKNOWN
#define PER_DAY 0

static const struct arrow_type {
    const char *format; /* One that ends in a colon has parameters after it. */
    value_layout layout;
    unsigned bytes;
    xsd_type datatype;
    int64_t per_second;
} types[] = {
    {"n", LAYOUT_NULL, 0, XSD_STRING, 0},
    {"b", LAYOUT_BIT, 0, XSD_BOOLEAN, 0},
    {"c", LAYOUT_SIGNED, 1, XSD_INTEGER, 0},
    {"s", LAYOUT_SIGNED, 2, XSD_INTEGER, 0},
    {"i", LAYOUT_SIGNED, 4, XSD_INTEGER, 0},
    {"l", LAYOUT_SIGNED, 8, XSD_INTEGER, 0},
    {"C", LAYOUT_UNSIGNED, 1, XSD_INTEGER, 0},
    {"S", LAYOUT_UNSIGNED, 2, XSD_INTEGER, 0},
    {"I", LAYOUT_UNSIGNED, 4, XSD_INTEGER, 0},
    {"L", LAYOUT_UNSIGNED, 8, XSD_INTEGER, 0},
    {"f", LAYOUT_REAL, 4, XSD_FLOAT, 0},
    {"g", LAYOUT_REAL, 8, XSD_DOUBLE, 0},
    {"d:", LAYOUT_DECIMAL, 16, XSD_DECIMAL, 0},
    {"u", LAYOUT_OFFSETS, 4, XSD_STRING, 0},
    {"U", LAYOUT_OFFSETS, 8, XSD_STRING, 0},
    {"vu", LAYOUT_VIEWS, 16, XSD_STRING, 0},
    {"z", LAYOUT_OFFSETS, 4, BINARY, 0},
    {"Z", LAYOUT_OFFSETS, 8, BINARY, 0},
    {"vz", LAYOUT_VIEWS, 16, BINARY, 0},
    {"tdD", LAYOUT_SIGNED, 4, XSD_DATE, PER_DAY},
    {"tdm", LAYOUT_SIGNED, 8, XSD_DATE, 1000},
    {"tts", LAYOUT_SIGNED, 4, XSD_TIME, 1},
    {"ttm", LAYOUT_SIGNED, 4, XSD_TIME, 1000},
    {"ttu", LAYOUT_SIGNED, 8, XSD_TIME, 1000000},
    {"ttn", LAYOUT_SIGNED, 8, XSD_TIME, 1000000000},
    {"tss:", LAYOUT_SIGNED, 8, XSD_DATE_TIME, 1},
    {"tsm:", LAYOUT_SIGNED, 8, XSD_DATE_TIME, 1000},
    {"tsu:", LAYOUT_SIGNED, 8, XSD_DATE_TIME, 1000000},
    {"tsn:", LAYOUT_SIGNED, 8, XSD_DATE_TIME, 1000000000},
    {"tDs", LAYOUT_SIGNED, 8, XSD_DAY_TIME_DURATION, 1},
    {"tDm", LAYOUT_SIGNED, 8, XSD_DAY_TIME_DURATION, 1000},
    {"tDu", LAYOUT_SIGNED, 8, XSD_DAY_TIME_DURATION, 1000000},
    {"tDn", LAYOUT_SIGNED, 8, XSD_DAY_TIME_DURATION, 1000000000},
};

static const struct arrow_type *
find_type(const char *format)
{
    FOR_EACH (type, types, COUNT_OF(types))
        if (strchr(type->format, ':') ? span_starts_with(span_of(format), span_of(type->format))
                                      : strcmp(format, type->format) == 0)
            return type;
    return NULL;
}

/* The format is d:PRECISION,SCALE or d:PRECISION,SCALE,BITS. */
static bool
read_decimal_format(cell_reader *reader, const char *format)
{
    char *rest = strchr(format, ',');
    long scale = rest ? strtol(rest + 1, &rest, 10) : -1;
    long bits = rest && *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    reader->scale = (int)scale;
    reader->bytes = (unsigned)bits / 8;
    return scale >= 0 && scale <= DECIMAL_DIGITS && (bits == 32 || bits == 64 || bits == 128);
}

static span
take_metadata_text(const char **at)
{
    int32_t size;
    memcpy(&size, *at, sizeof size);
    span text = {*at + sizeof size, (size_t)size};
    *at = text.data + size;
    return text;
}

/* An extension gives its values another meaning, as pandas' periods do to integers. */
static span
extension_name(const char *metadata)
{
    int32_t pairs = 0;
    if (metadata) {
        memcpy(&pairs, metadata, sizeof pairs);
        metadata += sizeof pairs;
    }
    for (; pairs > 0; pairs--) {
        span key = take_metadata_text(&metadata), value = take_metadata_text(&metadata);
        if (span_equal(key, SPAN("ARROW:extension:name")))
            return value;
    }
    return (span){0};
}

trivet_status
cell_reader_open(cell_reader *out, const struct ArrowSchema *schema, trivet_error *err)
{
    const struct ArrowSchema *values = schema->dictionary ? schema->dictionary : schema;
    const struct arrow_type *type = find_type(values->format);
    *out = (cell_reader){type, .indexes = schema->dictionary ? find_type(schema->format) : NULL};
    span extension = extension_name(values->metadata);
    if (!type || extension.size || values->dictionary || (schema->dictionary && !out->indexes) ||
        (type->layout == LAYOUT_DECIMAL && !read_decimal_format(out, values->format)))
        return error_set(err, TRIVET_UNSUPPORTED,
                         "the column %.100s has a type that no literal has (\"%.*s\" in Arrow's "
                         "notation); convert it, or leave it out",
                         schema->name,
                         SPAN_ARGS(extension.size ? extension : span_of(values->format)));
    out->has_zone = type->datatype == XSD_DATE_TIME && values->format[strlen(type->format)];
    return TRIVET_OK;
}

static bool
bit_at(const void *bits, int64_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static bool
is_null(const struct ArrowArray *array, int64_t index)
{
    const void *validity = array->buffers[BUFFER_VALIDITY];
    return array->null_count && validity && !bit_at(validity, index);
}

/* The buffer need not be aligned. */
static int128
integer_at(const void *values, int64_t index, unsigned bytes, bool is_signed)
{
    const int8_t *at = (const int8_t *)values + index * bytes;
    int128 value = is_signed && at[bytes - 1] < 0 ? -1 : 0;
    memcpy(&value, at, bytes);
    return value;
}

static int128
typed_integer_at(const struct arrow_type *type, const struct ArrowArray *array, int64_t index)
{
    return integer_at(array->buffers[BUFFER_VALUES], index, type->bytes,
                      type->layout != LAYOUT_UNSIGNED);
}

static span
bytes_at(const struct arrow_type *type, const struct ArrowArray *array, int64_t index)
{
    if (type->layout == LAYOUT_OFFSETS) {
        size_t start = (size_t)typed_integer_at(type, array, index);
        size_t size = (size_t)typed_integer_at(type, array, index + 1) - start;
        return size ? (span){(const char *)array->buffers[BUFFER_TEXT] + start, size} : SPAN("");
    }
    struct {
        int32_t size, prefix, buffer, offset;
    } view;
    const char *at = (const char *)array->buffers[BUFFER_VALUES] + index * (int64_t)sizeof view;
    memcpy(&view, at, sizeof view);
    bool is_inside = (size_t)view.size <= sizeof view - sizeof view.size;
    return (span){is_inside ? at + sizeof view.size
                            : (const char *)array->buffers[BUFFER_TEXT + view.buffer] + view.offset,
                  (size_t)view.size};
}

static xsd_number
number_at(const cell_reader *reader, const struct ArrowArray *array, int64_t index)
{
    const struct arrow_type *type = reader->type;
    const char *values = array->buffers[BUFFER_VALUES];
    if (type->layout == LAYOUT_DECIMAL)
        return number_exact(reader->scale ? XSD_DECIMAL : XSD_INTEGER,
                            integer_at(values, index, reader->bytes, true),
                            (unsigned)reader->scale);
    if (type->layout != LAYOUT_REAL)
        return number_exact(XSD_INTEGER, typed_integer_at(type, array, index), 0);
    union {
        float single;
        double real;
    } value;
    memcpy(&value, values + index * type->bytes, type->bytes);
    return number_real(type->datatype, type->datatype == XSD_FLOAT ? value.single : value.real);
}

/* The text is NULL past the years that a literal can have. */
static span
spell_time(const cell_reader *reader, int64_t count, char *room)
{
    const int64_t seconds_max = INT64_C(1) << 60;
    const struct arrow_type *type = reader->type;
    int64_t per_second = MAX(type->per_second, 1), attos_each = ATTOS_PER_SECOND / per_second;
    if (count / per_second > seconds_max || count / per_second < -seconds_max)
        return (span){0};
    if (type->datatype == XSD_DAY_TIME_DURATION)
        return duration_spell(&(xsd_duration){type->datatype, 0, (int128)count * attos_each}, room);
    int64_t fraction = (count % per_second + per_second) % per_second;
    int64_t seconds = count / per_second - (count % per_second < 0);
    return moment_spell(
        &(xsd_moment){type->datatype, reader->has_zone,
                      .seconds = type->per_second == PER_DAY ? count * SECONDS_PER_DAY : seconds,
                      .attos = fraction * attos_each},
        room);
}

static trivet_status
read_binary(cell_reader *reader, span bytes, term *out, trivet_error *err)
{
    size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size);
    char *room = buffer_room(&reader->spelling, size);
    if (!room)
        return out_of_memory(NULL, err);
    base64_encode_raw(room, bytes.size, (const uint8_t *)bytes.data);
    *out = term_literal((span){room, size}, SPAN(XSD_NS "base64Binary"));
    return TRIVET_OK;
}

static trivet_status
read_value(cell_reader *reader, const struct ArrowArray *array, int64_t index, term *out,
           trivet_error *err)
{
    xsd_type datatype = reader->type->datatype;
    if (datatype == BINARY)
        return read_binary(reader, bytes_at(reader->type, array, index), out, err);
    char *room = buffer_room(&reader->spelling, DURATION_TEXT_MAX);
    if (!room)
        return out_of_memory(NULL, err);
    span text;
    if (datatype == XSD_STRING) {
        text = bytes_at(reader->type, array, index);
    } else if (datatype == XSD_BOOLEAN) {
        text = bit_at(array->buffers[BUFFER_VALUES], index) ? SPAN("true") : SPAN("false");
    } else if (xsd_is_numeric(datatype)) {
        xsd_number number = number_at(reader, array, index);
        int128 bound = decimal_power(DECIMAL_DIGITS);
        if (number_is_exact(&number) &&
            (number.exact.coefficient >= bound || number.exact.coefficient <= -bound))
            return error_set(err, TRIVET_LIMIT, "a number has over %d digits; give it as text",
                             DECIMAL_DIGITS);
        text = number_spell(&number, room);
        datatype = number.type;
    } else {
        text = spell_time(reader, (int64_t)typed_integer_at(reader->type, array, index), room);
    }
    *out = term_literal(text, xsd_type_iri(datatype));
    return text.data ? TRIVET_OK
                     : error_set(err, TRIVET_LIMIT, "a time is billions of years from now");
}

trivet_status
cell_read(cell_reader *reader, const struct ArrowArray *array, int64_t row, term *out,
          trivet_error *err)
{
    *out = (term){.kind = TRIVET_UNBOUND};
    int64_t index = array->offset + row;
    if (reader->type->layout == LAYOUT_NULL || is_null(array, index))
        return TRIVET_OK;
    if (reader->indexes) {
        index =
            array->dictionary->offset + (int64_t)typed_integer_at(reader->indexes, array, index);
        array = array->dictionary;
    }
    return is_null(array, index) ? TRIVET_OK : read_value(reader, array, index, out, err);
}
