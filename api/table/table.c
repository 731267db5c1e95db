/* Reading a table. */
#include "api/table/table.h"

#include <inttypes.h>
#include <sys/mman.h>

trivet_table *
table_retain(trivet_table *table)
{
    atomic_fetch_add(&table->references, 1);
    return table;
}

void
trivet_table_free(trivet_table *table)
{
    if (!table || atomic_fetch_sub(&table->references, 1) != 1)
        return;
    for (size_t i = 0; i < table->parts_in_memory; i++)
        mem_free(table->parts[i].data);
    if (table->mapping)
        munmap(table->mapping, table->mapped_bytes);
    mem_free(table->parts);
    mem_free(table->chunk_ends);
    string_table_free(&table->annotations);
    arena_free(&table->memory);
    mem_free(table);
}

uint64_t
trivet_table_rows(const trivet_table *table)
{
    return table->rows;
}

size_t
trivet_table_columns(const trivet_table *table)
{
    return table->width;
}

const char *
trivet_table_column_name(const trivet_table *table, size_t column)
{
    return column < table->width ? table->names[column] : NULL;
}

static uint64_t
chunk_start(const trivet_table *table, size_t chunk)
{
    return chunk ? table->chunk_ends[chunk - 1] : 0;
}

size_t
table_chunk_rows(const trivet_table *table, size_t chunk)
{
    return table->chunk_ends[chunk] - chunk_start(table, chunk);
}

column_chunk
table_column(const trivet_table *table, size_t chunk, size_t column)
{
    const chunk_part *parts = &table->parts[(chunk * table->width + column) * CHUNK_PARTS];
    return (column_chunk){table, table_chunk_rows(table, chunk),
                          (const term_id *)parts[PART_CODES].data,
                          (const int64_t *)parts[PART_OFFSETS].data, parts[PART_TEXT].data};
}

term
table_cell(const column_chunk *cells, size_t row, char spelling[ID_TEXT_MAX])
{
    term_id code = cells->codes[row];
    const span *annotations = cells->table->annotations.strings;
    span text = {cells->text + cells->offsets[row],
                 (size_t)(cells->offsets[row + 1] - cells->offsets[row])};
    switch (id_tag_of(code)) {
    case TAG_NONE:
        return (term){.kind = TRIVET_UNBOUND};
    case TAG_IRI:
        return term_iri(text);
    case TAG_BLANK:
        return term_blank((span){text.data + strlen(BLANK_MARK), text.size - strlen(BLANK_MARK)});
    case TAG_TRIPLE:
        return (term){TRIVET_TRIPLE, .text = text};
    case TAG_STRING:
        return (term){TRIVET_LITERAL, .text = text};
    case TAG_LANGUAGE_STRING:
        return term_language_string(text, annotations[id_payload(code)]);
    case TAG_OTHER:
        return (term){TRIVET_LITERAL, .text = text, .datatype = annotations[id_payload(code)]};
    default:
        return id_decode(code, spelling);
    }
}

static size_t
chunk_of_row(const trivet_table *table, uint64_t row)
{
    size_t low = 0, high = table->chunk_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->chunk_ends[middle] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns how many of the cells are inline. With `out`, it reads them, and spells those. */
static size_t
read_column(const trivet_table *table, size_t column, uint64_t first, size_t count, term *out,
            char *spellings)
{
    size_t inlined = 0;
    for (size_t chunk = chunk_of_row(table, first), done = 0; done < count; chunk++) {
        column_chunk cells = table_column(table, chunk, column);
        for (size_t row = first + done - chunk_start(table, chunk);
             row < cells.rows && done < count; row++, done++) {
            if (out)
                out[done * table->width + column] =
                    table_cell(&cells, row, spellings + inlined * ID_TEXT_MAX);
            inlined += id_is_inline(cells.codes[row]);
        }
    }
    return inlined;
}

trivet_status
table_read(const trivet_table *table, uint64_t first, size_t count, budget *b, term **out,
           trivet_error *err)
{
    *out = NULL;
    if (first > table->rows || count > table->rows - first)
        return error_set(err, TRIVET_INVALID, "the table has only %" PRIu64 " rows", table->rows);
    size_t inlined = 0, cells = count * table->width;
    for (size_t column = 0; column < table->width; column++)
        inlined += read_column(table, column, first, count, NULL, NULL);
    if (!(*out = mem_alloc(b, cells * sizeof(term) + inlined * ID_TEXT_MAX)))
        return out_of_memory(b, err);
    char *spellings = (char *)(*out + cells);
    for (size_t column = 0; column < table->width; column++)
        spellings += read_column(table, column, first, count, *out, spellings) * ID_TEXT_MAX;
    return TRIVET_OK;
}

trivet_status
trivet_table_read(const trivet_table *table, uint64_t first, size_t count, trivet_term **out,
                  trivet_error *err)
{
    return table_read(table, first, count, NULL, out, err);
}
