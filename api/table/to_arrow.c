/* A table as a stream of Arrow's, with a batch for each chunk. A reader may move any child out of a
 * schema or an array, so each owns its memory. */
#include <errno.h>

#include "api/table/arrow.h"
#include "api/table/column_type.h"
#include "base/parallel.h"
#include "rdf/language_tag.h"
#include "rdf/write_term.h"

typedef struct {
    size_t column;
    enum { FIELD_VALUES, FIELD_DATATYPES, FIELD_LANGUAGES } role;
    column_type type;
} field;

typedef struct {
    trivet_table *table;
    size_t next_chunk, field_count;
    field fields[];
} stream_state;

static const struct {
    const char *format;
    size_t bytes; /* Of a value; 0 for a bit. */
} layouts[] = {
    [COLUMN_TEXT] = {"U", 8},
    [COLUMN_BOOLEAN] = {"b", 0},
    [COLUMN_INTEGER] = {"l", 8},
    [COLUMN_DECIMAL] = {"d:38,", 16},
    [COLUMN_FLOAT] = {"f", 4},
    [COLUMN_DOUBLE] = {"g", 8},
    [COLUMN_DATE] = {"tdD", 4},
    [COLUMN_TIME] = {"ttu", 8},
    [COLUMN_LOCAL_TIMESTAMP] = {"tsu:", 8},
    [COLUMN_TIMESTAMP] = {"tsu:UTC", 8},
    [COLUMN_DURATION] = {"tDu", 8},
};

/* Schemas */

static void
release_schema(struct ArrowSchema *schema)
{
    FOR_EACH (child, schema->children, schema->n_children)
        if ((*child)->release)
            (*child)->release(*child);
    mem_free(schema->private_data);
    schema->release = NULL;
}

static bool
describe_field(const trivet_table *table, const field *f, struct ArrowSchema *out)
{
    static const char *const suffixes[] = {"", DATATYPE_SUFFIX, LANGUAGE_SUFFIX};
    buffer texts = {0};
    buffer_printf(&texts, "%s%s%c", table->names[f->column], suffixes[f->role], '\0');
    size_t format_at = texts.size;
    buffer_puts(&texts, layouts[f->type.kind].format);
    if (f->type.kind == COLUMN_DECIMAL)
        buffer_printf(&texts, "%u", f->type.scale);
    const char *name = buffer_string(&texts);
    *out = (struct ArrowSchema){name ? name + format_at : NULL, name, .flags = ARROW_NULLABLE,
                                .release = release_schema, .private_data = texts.data};
    return name;
}

static int
get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    const stream_state *s = stream->private_data;
    struct ArrowSchema *children =
        mem_calloc(NULL, s->field_count, sizeof *children + sizeof(struct ArrowSchema *));
    if (!children)
        return ENOMEM;
    *out = (struct ArrowSchema){"+s", "", .children = (void *)(children + s->field_count),
                                .release = release_schema, .private_data = children};
    for (size_t i = 0; i < s->field_count; i++) {
        out->children[out->n_children++] = &children[i];
        if (!describe_field(s->table, &s->fields[i], &children[i])) {
            release_schema(out);
            return ENOMEM;
        }
    }
    return 0;
}

/* Arrays */

typedef struct {
    trivet_table *table; /* Kept for as long as its text is borrowed. */
    buffer owned[BUFFERS_MAX];
    const void *buffers[BUFFERS_MAX];
    struct ArrowArray children[]; /* Then the pointers to them. */
} array_memory;

static void
release_array(struct ArrowArray *array)
{
    array_memory *memory = array->private_data;
    FOR_EACH (child, array->children, array->n_children)
        if ((*child)->release)
            (*child)->release(*child);
    for (unsigned i = 0; i < BUFFERS_MAX; i++)
        buffer_free(&memory->owned[i]);
    trivet_table_free(memory->table);
    mem_free(memory);
    array->release = NULL;
}

static array_memory *
new_array(size_t rows, int buffers, size_t children, struct ArrowArray *out)
{
    array_memory *memory = mem_calloc(
        NULL, 1, sizeof *memory + children * (sizeof *out + sizeof(struct ArrowArray *)));
    if (memory)
        *out = (struct ArrowArray){(int64_t)rows,
                                   .n_buffers = buffers,
                                   .buffers = memory->buffers,
                                   .children = (void *)(memory->children + children),
                                   .release = release_array,
                                   .private_data = memory};
    return memory;
}

/* NULL without memory. */
static char *
zeroed_buffer(array_memory *memory, unsigned which, size_t size)
{
    char *data = buffer_room(&memory->owned[which], size);
    return (char *)(memory->buffers[which] = data ? memset(data, 0, size) : NULL);
}

static void
set_bit(char *bits, size_t index, bool on)
{
    bits[index / 8] = (char)(bits[index / 8] | on << index % 8);
}

static bool
has_value(const field *f, term_id code)
{
    id_tag tag = id_tag_of(code);
    return f->role == FIELD_LANGUAGES   ? tag == TAG_LANGUAGE_STRING
           : f->role == FIELD_DATATYPES ? tag > TAG_TRIPLE
                                        : tag != TAG_NONE;
}

static int64_t
micros_of(int64_t seconds, int64_t attos)
{
    return seconds * MICROS_PER_SECOND + attos / ATTOS_PER_MICRO;
}

static void
put_value(column_type type, const xsd_value *v, void *values, size_t row)
{
    const xsd_decimal *exact = &v->number.exact;
    switch (type.kind) {
    case COLUMN_BOOLEAN:
        set_bit(values, row, v->boolean);
        break;
    case COLUMN_INTEGER:
        ((int64_t *)values)[row] = (int64_t)exact->coefficient;
        break;
    case COLUMN_DECIMAL:
        ((int128 *)values)[row] = exact->coefficient * decimal_power(type.scale - exact->scale);
        break;
    case COLUMN_FLOAT:
        ((float *)values)[row] = (float)v->number.real;
        break;
    case COLUMN_DOUBLE:
        ((double *)values)[row] = number_to_real(&v->number, XSD_DOUBLE);
        break;
    case COLUMN_DATE:
        ((int32_t *)values)[row] = (int32_t)(v->moment.seconds / SECONDS_PER_DAY);
        break;
    case COLUMN_TIME:
        ((int64_t *)values)[row] = micros_of(moment_clock(&v->moment), v->moment.attos);
        break;
    case COLUMN_DURATION:
        ((int64_t *)values)[row] = (int64_t)(v->duration.attos / ATTOS_PER_MICRO);
        break;
    default:
        ((int64_t *)values)[row] = micros_of(moment_instant(&v->moment), v->moment.attos);
        break;
    }
}

static bool
convert_values(const field *f, const column_chunk *cells, array_memory *memory)
{
    size_t bytes = layouts[f->type.kind].bytes;
    void *values =
        zeroed_buffer(memory, BUFFER_VALUES, bytes ? bytes * cells->rows : cells->rows / 8 + 1);
    for (size_t row = 0; values && row < cells->rows; row++) {
        xsd_value v;
        if (cells->codes[row] != ID_NONE) {
            cell_value(cells, row, &v);
            put_value(f->type, &v, values, row);
        }
    }
    return values;
}

static span
datatype_of(const term *literal)
{
    if (literal->language.size)
        return language_direction(literal->language).size ? SPAN(RDF_NS "dirLangString")
                                                          : SPAN(RDF_NS "langString");
    return literal->datatype.size ? literal->datatype : SPAN(XSD_NS "string");
}

static void
put_text(const field *f, const term *t, buffer *out)
{
    if (f->role != FIELD_VALUES)
        buffer_put_span(out, f->role == FIELD_LANGUAGES ? t->language : datatype_of(t));
    else if (t->kind == TRIVET_BLANK || t->kind == TRIVET_TRIPLE)
        write_ntriples_term(out, t);
    else
        buffer_put_span(out, t->text);
}

static bool
text_is_ready(const column_chunk *cells)
{
    bool ready = true;
    for (size_t row = 0; row < cells->rows; row++)
        ready &= !id_is_inline(cells->codes[row]) && id_tag_of(cells->codes[row]) != TAG_TRIPLE;
    return ready;
}

static bool
convert_text(trivet_table *table, const field *f, const column_chunk *cells, array_memory *memory)
{
    if (f->role == FIELD_VALUES && text_is_ready(cells)) {
        memory->table = table_retain(table);
        memory->buffers[BUFFER_VALUES] = cells->offsets;
        memory->buffers[BUFFER_TEXT] = cells->text;
        return true;
    }
    buffer *text = &memory->owned[BUFFER_TEXT];
    int64_t *offsets =
        (int64_t *)zeroed_buffer(memory, BUFFER_VALUES, (cells->rows + 1) * sizeof *offsets);
    span inline_datatypes[TAG_DECIMAL_LAST + 1] = {0}; /* By tag; this spares spelling values. */
    for (size_t row = 0; offsets && row < cells->rows; row++) {
        char spelling[ID_TEXT_MAX];
        term_id code = cells->codes[row];
        if (f->role == FIELD_DATATYPES && id_is_inline(code)) {
            span *datatype = &inline_datatypes[id_tag_of(code)];
            if (!datatype->size)
                *datatype = id_decode(code, spelling).datatype;
            buffer_put_span(text, *datatype);
        } else if (has_value(f, code)) {
            term t = table_cell(cells, row, spelling);
            put_text(f, &t, text);
        }
        offsets[row + 1] = (int64_t)text->size;
    }
    return offsets && (memory->buffers[BUFFER_TEXT] = buffer_string(text));
}

static bool
convert_field(const stream_state *s, const field *f, struct ArrowArray *out)
{
    column_chunk cells = table_column(s->table, s->next_chunk, f->column);
    bool is_text = f->type.kind == COLUMN_TEXT;
    array_memory *memory = new_array(cells.rows, is_text ? BUFFERS_MAX : BUFFER_TEXT, 0, out);
    char *validity = memory ? zeroed_buffer(memory, BUFFER_VALIDITY, cells.rows / 8 + 1) : NULL;
    if (!validity)
        return false;
    for (size_t row = 0; row < cells.rows; row++) {
        bool valid = has_value(f, cells.codes[row]);
        set_bit(validity, row, valid);
        out->null_count += !valid;
    }
    return is_text ? convert_text(s->table, f, &cells, memory) : convert_values(f, &cells, memory);
}

typedef struct {
    const stream_state *stream;
    struct ArrowArray *fields;
} batch_job;

static trivet_status
convert_nth_field(void *context, unsigned index, trivet_error *err)
{
    const batch_job *job = context;
    return convert_field(job->stream, &job->stream->fields[index], &job->fields[index])
               ? TRIVET_OK
               : out_of_memory(NULL, err);
}

static int
get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    stream_state *s = stream->private_data;
    *out = (struct ArrowArray){0};
    if (s->next_chunk == s->table->chunk_count)
        return 0;
    array_memory *memory =
        new_array(table_chunk_rows(s->table, s->next_chunk), 1, s->field_count, out);
    if (!memory)
        return ENOMEM;
    for (size_t i = 0; i < s->field_count; i++)
        out->children[out->n_children++] = &memory->children[i];
    trivet_error err;
    if (parallel_run((unsigned)s->field_count, convert_nth_field, &(batch_job){s, memory->children},
                     &err) != TRIVET_OK) {
        release_array(out);
        return ENOMEM;
    }
    s->next_chunk++;
    return 0;
}

/* The stream */

static const char *
get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "out of memory";
}

static void
release_stream(struct ArrowArrayStream *stream)
{
    trivet_table_free(((stream_state *)stream->private_data)->table);
    mem_free(stream->private_data);
    stream->release = NULL;
}

trivet_status
trivet_table_to_arrow(trivet_table *table, struct ArrowArrayStream *out, trivet_error *err)
{
    stream_state *s =
        mem_calloc(NULL, 1, sizeof *s + table->width * (FIELD_LANGUAGES + 1) * sizeof(field));
    if (!s)
        return out_of_memory(NULL, err);
    s->table = table_retain(table);
    for (size_t column = 0; column < table->width; column++) {
        column_type type = column_type_of(table, column);
        s->fields[s->field_count++] = (field){column, FIELD_VALUES, type};
        if (type.needs_datatypes)
            s->fields[s->field_count++] = (field){column, FIELD_DATATYPES, type};
        if (type.needs_languages)
            s->fields[s->field_count++] = (field){column, FIELD_LANGUAGES, type};
    }
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, s};
    return TRIVET_OK;
}
