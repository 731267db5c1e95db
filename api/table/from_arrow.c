/* A stream of Arrow's as a table. It takes back the companion columns that to_arrow.c gives out. */
#include "api/private.h"
#include "api/table/arrow_cell.h"
#include "api/table/table.h"

enum { ROWS_PER_CHECK = 4096 };

#define NO_FIELD STRING_ABSENT

/* The fields that make one column. */
typedef struct {
    size_t values, datatypes, languages;
    bool has_iris;
} column_source;

typedef struct {
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    watch watch;
    arena arena;
    string_table field_names; /* Numbered as the fields are. */
    cell_reader *readers;     /* By field. */
    column_source *columns;
    table_builder builder;
} importer;

static trivet_status
stream_status(struct ArrowArrayStream *stream, int code, trivet_error *err)
{
    const char *cause = code ? stream->get_last_error(stream) : NULL;
    return code ? error_set(err, TRIVET_IO, "cannot read the Arrow stream: %.400s",
                            cause ? cause : strerror(code))
                : TRIVET_OK;
}

/* The schema */

static trivet_status
open_fields(importer *in, trivet_error *err)
{
    TRY(stream_status(in->stream, in->stream->get_schema(in->stream, &in->schema), err));
    if (strcmp(in->schema.format, "+s") != 0)
        return error_set(err, TRIVET_INVALID, "the Arrow stream is one column, and not a table");
    size_t count = (size_t)in->schema.n_children;
    if (!(in->readers = arena_array(&in->arena, cell_reader, count)))
        return out_of_memory(NULL, err);
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *field = in->schema.children[i];
        size_t number = string_table_add(&in->field_names, span_of(field->name ? field->name : ""));
        if (number == STRING_ABSENT)
            return out_of_memory(NULL, err);
        if (number != i)
            return error_set(err, TRIVET_INVALID, "two columns are named \"%.100s\"",
                             in->field_names.strings[number].data);
        TRY(cell_reader_open(&in->readers[i], field, err));
    }
    return TRIVET_OK;
}

static bool
is_companion(const importer *in, span name, span suffix)
{
    span stem = {name.data, name.size - MIN(name.size, suffix.size)};
    return span_equal((span){name.data + stem.size, name.size - stem.size}, suffix) &&
           string_table_find(&in->field_names, stem) != STRING_ABSENT;
}

static size_t
find_companion(importer *in, span name, span suffix)
{
    span whole = arena_join(&in->arena, name, suffix);
    return whole.data ? string_table_find(&in->field_names, whole) : NO_FIELD;
}

static bool
is_listed(trivet_strings names, span name)
{
    FOR_EACH (listed, names.items, names.count)
        if (span_equal(span_of(*listed), name))
            return true;
    return false;
}

static trivet_status
open_columns(importer *in, trivet_strings iri_columns, trivet_error *err)
{
    FOR_EACH (name, iri_columns.items, iri_columns.count)
        if (string_table_find(&in->field_names, span_of(*name)) == STRING_ABSENT)
            return error_set(err, TRIVET_INVALID, "there is no column \"%.100s\" to take IRIs from",
                             *name);
    size_t width = 0, fields = in->field_names.count;
    span *names = arena_array(&in->arena, span, fields);
    in->columns = arena_array(&in->arena, column_source, fields);
    for (size_t i = 0; names && in->columns && i < fields; i++) {
        span name = in->field_names.strings[i];
        if (is_companion(in, name, SPAN(DATATYPE_SUFFIX)) ||
            is_companion(in, name, SPAN(LANGUAGE_SUFFIX)))
            continue;
        size_t datatypes = find_companion(in, name, SPAN(DATATYPE_SUFFIX));
        names[width] = name;
        in->columns[width++] =
            (column_source){i, datatypes, find_companion(in, name, SPAN(LANGUAGE_SUFFIX)),
                            .has_iris = datatypes != NO_FIELD || is_listed(iri_columns, name)};
    }
    return in->arena.failed ? out_of_memory(NULL, err)
                            : table_builder_start(&in->builder, names, width, 0, err);
}

/* The cells */

static trivet_status
read_field(importer *in, size_t field, int64_t row, term *out, trivet_error *err)
{
    *out = (term){.kind = TRIVET_UNBOUND};
    return field == NO_FIELD ? TRIVET_OK
                             : cell_read(&in->readers[field], in->batch.children[field],
                                         in->batch.offset + row, out, err);
}

static trivet_status
add_node(importer *in, size_t column, span text, trivet_error *err)
{
    span mark = SPAN(BLANK_MARK);
    if (!span_starts_with(text, SPAN("<<("))) {
        term node = span_starts_with(text, mark)
                        ? term_blank((span){text.data + mark.size, text.size - mark.size})
                        : term_iri(text);
        return table_builder_add_given(&in->builder, column, &node, err);
    }
    term *triple = NULL;
    buffer written = {0};
    buffer_put_span(&written, text);
    trivet_status status = buffer_string(&written)
                               ? parse_term_text(written.data, NULL, NULL, &triple, err)
                               : out_of_memory(NULL, err);
    if (status == TRIVET_OK)
        status = table_builder_add_given(&in->builder, column, triple, err);
    mem_free(triple);
    buffer_free(&written);
    return status;
}

static trivet_status
add_cell(importer *in, size_t column, int64_t row, trivet_error *err)
{
    const column_source *source = &in->columns[column];
    term value, datatype, language;
    TRY(read_field(in, source->values, row, &value, err));
    TRY(read_field(in, source->datatypes, row, &datatype, err));
    TRY(read_field(in, source->languages, row, &language, err));
    if (datatype.text.size || (language.text.size && !source->has_iris)) {
        value.datatype = datatype.text;
        value.language = language.text;
    } else if (source->has_iris && value.kind != TRIVET_UNBOUND) {
        if (language.text.size)
            return error_set(err, TRIVET_INVALID,
                             "%.100s" LANGUAGE_SUFFIX " gives an IRI a language tag; rename it",
                             in->builder.table->names[column]);
        return add_node(in, column, value.text, err);
    }
    return table_builder_add_given(&in->builder, column, &value, err);
}

static trivet_status
import(importer *in, trivet_strings iri_columns, trivet_error *err)
{
    TRY(open_fields(in, err));
    TRY(open_columns(in, iri_columns, err));
    for (;; in->batch.release(&in->batch)) {
        TRY(stream_status(in->stream, in->stream->get_next(in->stream, &in->batch), err));
        if (!in->batch.release)
            return TRIVET_OK;
        for (int64_t row = 0; row < in->batch.length; row++) {
            if (row % ROWS_PER_CHECK == 0)
                TRY(watch_check(&in->watch, err));
            for (size_t column = 0; column < in->builder.table->width; column++)
                TRY(add_cell(in, column, row, err));
            TRY(table_builder_end_rows(&in->builder, 1, err));
        }
    }
}

trivet_status
trivet_table_from_arrow(struct ArrowArrayStream *stream, trivet_strings iri_columns,
                        trivet_interrupt *interrupt, trivet_table **out, trivet_error *err)
{
    importer in = {.stream = stream, .watch.interrupt = interrupt};
    trivet_status status = import(&in, iri_columns, err);
    if (in.batch.release)
        in.batch.release(&in.batch);
    if (in.schema.release)
        in.schema.release(&in.schema);
    stream->release(stream);
    FOR_EACH (reader, in.readers, in.field_names.count)
        buffer_free(&reader->spelling);
    string_table_free(&in.field_names);
    arena_free(&in.arena);
    return table_builder_finish(&in.builder, status, out, err);
}
