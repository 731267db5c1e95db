#include "api/table/column_type.h"

/* What a cell can be: a bit for each column_kind, where COLUMN_TEXT is any other literal or a
 * triple term, and for these. */
enum { CELL_NODE = COLUMN_DURATION + 1, CELL_STRING, CELL_LANGUAGE_STRING };
#define BIT(kind) (1U << (kind))

#define EXACT_IN_DOUBLE ((int128)1 << 53)

typedef struct {
    unsigned kinds;
    unsigned whole_digits, scale;
    bool has_long_integer; /* A double cannot hold it. */
} column_survey;

void
cell_value(const column_chunk *cells, size_t row, xsd_value *out)
{
    if (id_is_inline(cells->codes[row])) {
        value_from_id(cells->codes[row], out);
        return;
    }
    term t = table_cell(cells, row, NULL);
    value_parse(t.text, xsd_type_of(t.datatype), out);
}

static column_kind
survey_number(column_survey *s, const xsd_number *n)
{
    if (!number_is_exact(n))
        return n->type == XSD_FLOAT ? COLUMN_FLOAT : COLUMN_DOUBLE;
    if (n->long_form.size)
        return COLUMN_TEXT;
    int128 size = n->exact.coefficient < 0 ? -n->exact.coefficient : n->exact.coefficient;
    while (s->whole_digits + n->exact.scale < DECIMAL_DIGITS &&
           size >= decimal_power(s->whole_digits + n->exact.scale))
        s->whole_digits++;
    s->scale = MAX(s->scale, n->exact.scale);
    s->has_long_integer |= size > EXACT_IN_DOUBLE;
    bool fits = n->type == XSD_INTEGER && n->exact.coefficient == (int64_t)n->exact.coefficient;
    return fits ? COLUMN_INTEGER : COLUMN_DECIMAL;
}

/* Many readers of Arrow take only the years 1 to 9999. */
static column_kind
kind_of_moment(const xsd_moment *m)
{
    int64_t day = floor_divide(moment_instant(m), SECONDS_PER_DAY);
    if (m->attos % ATTOS_PER_MICRO || day < calendar_day_of((calendar_date){1, 1, 1}) ||
        day > calendar_day_of((calendar_date){9999, 12, 31}))
        return COLUMN_TEXT;
    if (m->type == XSD_DATE_TIME)
        return m->has_zone ? COLUMN_TIMESTAMP : COLUMN_LOCAL_TIMESTAMP;
    return m->has_zone           ? COLUMN_TEXT
           : m->type == XSD_DATE ? COLUMN_DATE
           : m->type == XSD_TIME ? COLUMN_TIME
                                 : COLUMN_TEXT;
}

static column_kind
kind_of_duration(const xsd_duration *d)
{
    int128 micros = d->attos / ATTOS_PER_MICRO;
    bool fits = micros == (int64_t)micros && micros != INT64_MIN && d->attos % ATTOS_PER_MICRO == 0;
    return fits && !d->months && d->type != XSD_YEAR_MONTH_DURATION ? COLUMN_DURATION : COLUMN_TEXT;
}

static unsigned
survey_cell(column_survey *s, const column_chunk *cells, size_t row)
{
    switch (id_tag_of(cells->codes[row])) {
    case TAG_IRI:
    case TAG_BLANK:
        return CELL_NODE;
    case TAG_STRING:
        return CELL_STRING;
    case TAG_LANGUAGE_STRING:
        return CELL_LANGUAGE_STRING;
    case TAG_TRIPLE:
        return COLUMN_TEXT;
    default:
        break;
    }
    xsd_value v;
    cell_value(cells, row, &v);
    return v.kind == VALUE_NUMBER     ? survey_number(s, &v.number)
           : v.kind == VALUE_BOOLEAN  ? COLUMN_BOOLEAN
           : v.kind == VALUE_MOMENT   ? kind_of_moment(&v.moment)
           : v.kind == VALUE_DURATION ? kind_of_duration(&v.duration)
                                      : COLUMN_TEXT;
}

static bool
has_only(const column_survey *s, unsigned kinds)
{
    return !(s->kinds & ~kinds);
}

static column_kind
kind_for_all(const column_survey *s)
{
    if (!s->kinds)
        return COLUMN_TEXT;
    for (column_kind kind = 0; kind <= COLUMN_DURATION; kind++)
        if (kind != COLUMN_DECIMAL && has_only(s, BIT(kind)))
            return kind;
    if (has_only(s, BIT(COLUMN_INTEGER) | BIT(COLUMN_DECIMAL)))
        return s->whole_digits + s->scale <= DECIMAL_DIGITS ? COLUMN_DECIMAL : COLUMN_TEXT;
    return has_only(s, BIT(COLUMN_INTEGER) | BIT(COLUMN_FLOAT) | BIT(COLUMN_DOUBLE)) &&
                   !s->has_long_integer
               ? COLUMN_DOUBLE
               : COLUMN_TEXT;
}

column_type
column_type_of(const trivet_table *table, size_t column)
{
    column_survey s = {0};
    for (size_t chunk = 0; chunk < table->chunk_count; chunk++) {
        column_chunk cells = table_column(table, chunk, column);
        for (size_t row = 0; row < cells.rows; row++)
            if (cells.codes[row] != ID_NONE)
                s.kinds |= BIT(survey_cell(&s, &cells, row));
    }
    column_kind kind = kind_for_all(&s);
    return (column_type){
        .kind = kind,
        .scale = s.scale,
        .needs_datatypes = kind == COLUMN_TEXT && !has_only(&s, BIT(CELL_NODE)) &&
                           !has_only(&s, BIT(CELL_STRING) | BIT(CELL_LANGUAGE_STRING)),
        .needs_languages = s.kinds & BIT(CELL_LANGUAGE_STRING),
    };
}
