/* Building a table. Its memory is charged to no budget, as it may outlive every store. */
#include <sys/mman.h>

#include "api/private.h"
#include "api/table/table.h"
#include "base/machine.h"
#include "rdf/language_tag.h"

enum { CHUNK_ROWS = 1 << 16, CHUNK_TEXT_BYTES = 8 << 20, SHARE_OF_MEMORY = 10 };

static void
put_word(buffer *to, uint64_t word)
{
    buffer_append(to, &word, sizeof word);
}

/* Takes the sizes of the chunk before as a guess, which spares most of the growing. */
static void
open_chunk(open_column *column)
{
    for (buffer *part = column->parts; part < column->parts + CHUNK_PARTS; part++) {
        size_t expected = part->size + part->size / 8;
        *part = (buffer){0};
        buffer_room(part, expected);
    }
    put_word(&column->parts[PART_OFFSETS], 0);
}

trivet_status
table_builder_start(table_builder *b, const span *names, size_t width, size_t memory,
                    trivet_error *err)
{
    b->room = memory ? memory : machine_memory() / SHARE_OF_MEMORY;
    trivet_table *table = b->table = mem_calloc(NULL, 1, sizeof *table);
    if (!table)
        return out_of_memory(NULL, err);
    table->references = 1;
    if (!(table->names = arena_array(&table->memory, const char *, width)) ||
        !(b->columns = mem_calloc(NULL, width, sizeof *b->columns)))
        return out_of_memory(NULL, err);
    table->width = width;
    for (size_t i = 0; i < width; i++) {
        table->names[i] = arena_span(&table->memory, names[i]).data;
        open_chunk(&b->columns[i]);
    }
    return table->memory.failed ? out_of_memory(NULL, err) : TRIVET_OK;
}

static term_id
annotated_code(table_builder *b, open_column *column, id_tag tag, span annotation)
{
    string_table *known = &b->table->annotations;
    if (column->annotation >= known->count ||
        !span_equal(known->strings[column->annotation], annotation))
        column->annotation = string_table_add(known, annotation);
    b->failed |= column->annotation == STRING_ABSENT;
    return id_make(tag, column->annotation & ID_PAYLOAD_MAX);
}

static term_id
code_of(table_builder *b, open_column *column, const term *t)
{
    switch (t->kind) {
    case TRIVET_UNBOUND:
        return ID_NONE;
    case TRIVET_IRI:
        return id_make(TAG_IRI, 0);
    case TRIVET_BLANK:
        return id_make(TAG_BLANK, 0);
    case TRIVET_TRIPLE:
        return id_make(TAG_TRIPLE, 0);
    default:
        return t->language.size   ? annotated_code(b, column, TAG_LANGUAGE_STRING, t->language)
               : t->datatype.size ? annotated_code(b, column, TAG_OTHER, t->datatype)
                                  : id_make(TAG_STRING, 0);
    }
}

void
table_builder_add(table_builder *b, size_t column, const term *terms, const term_id *ids,
                  size_t count)
{
    open_column *to = &b->columns[column];
    buffer *text = &to->parts[PART_TEXT];
    for (size_t i = 0; i < count; i++) {
        bool is_inline = ids && id_is_inline(ids[i]);
        if (terms[i].kind == TRIVET_BLANK)
            buffer_puts(text, BLANK_MARK);
        if (!is_inline && terms[i].kind != TRIVET_UNBOUND)
            buffer_put_span(text, terms[i].text);
        put_word(&to->parts[PART_CODES], is_inline ? ids[i] : code_of(b, to, &terms[i]));
        put_word(&to->parts[PART_OFFSETS], text->size);
    }
}

/* Takes the buffer's memory, and leaves its size. */
static trivet_status
keep_part(table_builder *b, buffer *part, trivet_error *err)
{
    trivet_table *table = b->table;
    buffer_append(part, "\0\0\0\0\0\0\0", 8 - part->size % 8); /* The next stays aligned. */
    TRY(buffer_status(part, err));
    if (!mem_reserve(NULL, &table->parts, &table->part_capacity, table->part_count + 1))
        return out_of_memory(NULL, err);
    chunk_part kept = {.offset = b->file.size};
    if (part->capacity <= b->room && !b->file.open) {
        b->room -= part->capacity;
        kept.data = part->data;
        table->parts_in_memory++;
    } else {
        TRY(temp_file_append(&b->file, part->data, part->size, err));
        mem_free(part->data);
    }
    part->data = NULL;
    table->parts[table->part_count++] = kept;
    return TRIVET_OK;
}

static trivet_status
close_chunk(table_builder *b, trivet_error *err)
{
    trivet_table *table = b->table;
    if (b->failed ||
        !mem_reserve(NULL, &table->chunk_ends, &table->chunk_capacity, table->chunk_count + 1))
        return out_of_memory(NULL, err);
    FOR_EACH (column, b->columns, table->width)
        for (unsigned part = 0; part < CHUNK_PARTS; part++)
            TRY(keep_part(b, &column->parts[part], err));
    table->chunk_ends[table->chunk_count++] = table->rows;
    b->open_rows = 0;
    return TRIVET_OK;
}

trivet_status
table_builder_end_rows(table_builder *b, size_t count, trivet_error *err)
{
    b->table->rows += count;
    b->open_rows += count;
    size_t text_bytes = 0;
    FOR_EACH (column, b->columns, b->table->width)
        text_bytes += column->parts[PART_TEXT].size;
    if (b->open_rows < CHUNK_ROWS && text_bytes < CHUNK_TEXT_BYTES)
        return TRIVET_OK;
    TRY(close_chunk(b, err));
    FOR_EACH (column, b->columns, b->table->width)
        open_chunk(column);
    return TRIVET_OK;
}

static trivet_status
map_file(table_builder *b, trivet_error *err)
{
    trivet_table *table = b->table;
    char *mapping = mmap(NULL, b->file.size, PROT_READ, MAP_SHARED, b->file.fd, 0);
    if (mapping == MAP_FAILED)
        return error_errno(err, "cannot map a temporary file");
    table->mapping = mapping;
    table->mapped_bytes = b->file.size;
    for (size_t i = table->parts_in_memory; i < table->part_count; i++)
        table->parts[i].data = mapping + table->parts[i].offset;
    return TRIVET_OK;
}

trivet_status
table_builder_finish(table_builder *b, trivet_status outcome, trivet_table **out, trivet_error *err)
{
    if (outcome == TRIVET_OK && b->open_rows)
        outcome = close_chunk(b, err);
    if (outcome == TRIVET_OK && b->file.open)
        outcome = map_file(b, err);
    for (size_t i = 0; b->table && i < b->table->width; i++)
        for (unsigned part = 0; part < CHUNK_PARTS; part++)
            mem_free(b->columns[i].parts[part].data);
    mem_free(b->columns);
    temp_file_close(&b->file);
    buffer_free(&b->language);
    *out = outcome == TRIVET_OK ? b->table : NULL;
    if (outcome != TRIVET_OK)
        trivet_table_free(b->table);
    return outcome;
}

trivet_status
table_builder_add_given(table_builder *b, size_t column, const term *given, trivet_error *err)
{
    term valid = {.kind = TRIVET_UNBOUND};
    if (given->kind != TRIVET_UNBOUND && validate_term(given, &valid, err) != TRIVET_OK) {
        trivet_error cause = *err;
        return error_set(err, cause.status, "row %zu of the column %.100s: %.350s",
                         (size_t)b->table->rows + 1, b->table->names[column], cause.message);
    }
    if (valid.language.size)
        valid.language = language_tag_normalized_copy(&b->language, valid.language);
    TRY(buffer_status(&b->language, err));
    table_builder_add(b, column, &valid, NULL, 1);
    return TRIVET_OK;
}

static trivet_status
fill(table_builder *b, trivet_strings names, const term *cells, size_t rows, trivet_error *err)
{
    span *spans = mem_calloc(NULL, names.count, sizeof *spans);
    if (!spans)
        return out_of_memory(NULL, err);
    for (size_t i = 0; i < names.count; i++)
        spans[i] = span_of(names.items[i]);
    trivet_status status = table_builder_start(b, spans, names.count, 0, err);
    mem_free(spans);
    TRY(status);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < names.count; column++)
            TRY(table_builder_add_given(b, column, cells++, err));
        TRY(table_builder_end_rows(b, 1, err));
    }
    return TRIVET_OK;
}

trivet_status
trivet_table_new(trivet_strings names, const trivet_term *cells, size_t rows, trivet_table **out,
                 trivet_error *err)
{
    table_builder b = {0};
    return table_builder_finish(&b, fill(&b, names, cells, rows, err), out, err);
}
