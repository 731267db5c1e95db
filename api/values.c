#include "api/values.h"

#include "api/table/table.h"
#include "rdf/token.h"
#include "rdf/triple_term.h"
#include "sparql/algebra/inspect.h"
#include "store/dictionary/dictionary.h"

typedef struct {
    given_values values;
    trivet_table *table;
    string_table names;
    term *terms;
} table_values;

/* As a column's title may be any text, what a variable's name cannot have becomes _. */
static void
append_variable_name(buffer *out, span title)
{
    const char *at = title.data, *end = at + title.size;
    for (const char *stop; at < end; at = stop) {
        uint32_t code;
        if ((stop = token_varname(at, end)) > at) {
            buffer_append(out, at, (size_t)(stop - at));
        } else {
            stop += MAX(utf8_decode(at, end, &code), 1);
            buffer_put(out, '_');
        }
    }
    if (!out->size)
        buffer_put(out, '_');
}

static trivet_status
name_variables(table_values *v, trivet_error *err)
{
    for (size_t i = 0; i < v->table->width; i++) {
        buffer name = {0};
        append_variable_name(&name, without_byte_order_mark(span_of(v->table->names[i])));
        size_t number =
            name.failed ? STRING_ABSENT : string_table_add(&v->names, buffer_span(&name));
        buffer_free(&name);
        if (number == STRING_ABSENT)
            return out_of_memory(NULL, err);
        if (number != i)
            return error_set(
                err, TRIVET_INVALID, "the columns \"%.100s\" and \"%.100s\" would both be ?%.100s",
                v->table->names[number], v->table->names[i], v->names.strings[number].data);
    }
    return TRIVET_OK;
}

trivet_status
given_values_open(trivet_table *table, budget *b, given_values **out, trivet_error *err)
{
    table_values *v = mem_calloc(NULL, 1, sizeof *v);
    if (!(*out = (given_values *)v))
        return out_of_memory(NULL, err);
    v->table = table_retain(table);
    TRY(name_variables(v, err));
    TRY(table_read(table, 0, table->rows, b, &v->terms, err));
    size_t count = table->rows * table->width;
    const term **cells = mem_calloc(b, count, sizeof *cells);
    if (!cells)
        return out_of_memory(b, err);
    for (size_t i = 0; i < count; i++)
        cells[i] = v->terms[i].kind == TRIVET_UNBOUND ? NULL : &v->terms[i];
    v->values = (given_values){v->names.strings, table->width, cells, table->rows,
                               mem_calloc(NULL, table->width, sizeof(bool))};
    return v->values.is_used ? TRIVET_OK : out_of_memory(NULL, err);
}

typedef struct {
    const variable_table *variables;
    span name;
} variable_search;

static bool
has_variable(const variable_search *s, const quad_pattern *pattern)
{
    FOR_EACH (at, pattern->at, QUAD_WIDTH) {
        const variable_info *info = &s->variables->items[at->variable];
        if (!info->hidden && !info->nested && span_equal(span_of(info->name), s->name))
            return true;
    }
    return false;
}

static bool
matches_by_variable(const algebra *node, void *search)
{
    if (node->kind == ALGEBRA_PATH || node->kind == ALGEBRA_TRIPLE_TERM)
        return has_variable(search, &node->ends);
    if (node->kind == ALGEBRA_GRAPH)
        return has_variable(search, &(quad_pattern){{node->graph}});
    for (size_t i = 0; node->kind == ALGEBRA_BGP && i < node->patterns.count; i++)
        if (has_variable(search, &node->patterns.items[i]))
            return true;
    return false;
}

static bool
is_in_a_pattern(const request *r, span name)
{
    variable_search search = {&r->variables, name};
    FOR_EACH (op, r->operations, r->operation_count)
        if (op->where && inspect_find_node(op->where, matches_by_variable, &search))
            return true;
    return r->query.pattern && inspect_find_node(r->query.pattern, matches_by_variable, &search);
}

static trivet_status
check_column(const given_values *values, size_t column, const request *r, bool own_blank_nodes,
             trivet_error *err)
{
    span name = values->names[column];
    bool is_key = is_in_a_pattern(r, name);
    for (size_t row = 0; row < values->rows; row++) {
        const term *cell = values->cells[row * values->width + column];
        if (!cell && is_key)
            return error_set(err, TRIVET_INVALID,
                             "row %zu has no value for ?%.*s, and so would match anything in the "
                             "pattern; leave such rows out",
                             row + 1, SPAN_ARGS(name));
        if (!cell || !term_has_blank(cell))
            continue;
        if (!own_blank_nodes)
            return error_set(
                err, TRIVET_INVALID,
                "row %zu has a blank node for ?%.*s; if its label is this store's, set "
                "own_blank_nodes",
                row + 1, SPAN_ARGS(name));
        TRY(require_stored_blanks(cell, err));
    }
    return TRIVET_OK;
}

trivet_status
given_values_check(const given_values *values, const request *r, bool own_blank_nodes,
                   trivet_error *err)
{
    bool has_where = false;
    FOR_EACH (op, r->operations, r->operation_count)
        has_where |= op->kind == UPDATE_MODIFY;
    if (r->form == TRIVET_UPDATE && !has_where)
        return error_set(err, TRIVET_INVALID, "the update has no WHERE to take the values");
    if (r->form == TRIVET_UPDATE && values->width && !memchr(values->is_used, true, values->width))
        return error_set(err, TRIVET_INVALID,
                         "the update has none of the variables of the values, such as ?%.*s",
                         SPAN_ARGS(values->names[0]));
    for (size_t column = 0; column < values->width; column++)
        if (values->is_used[column])
            TRY(check_column(values, column, r, own_blank_nodes, err));
    return TRIVET_OK;
}

void
given_values_free(given_values *values)
{
    table_values *v = (table_values *)values;
    if (!v)
        return;
    mem_free(v->values.cells);
    mem_free(v->values.is_used);
    mem_free(v->terms);
    string_table_free(&v->names);
    trivet_table_free(v->table);
    mem_free(v);
}

trivet_status
trivet_store_new_blank_nodes(trivet_store *s, trivet_txn *within, uint32_t count,
                             trivet_interrupt *interrupt, uint64_t *first, trivet_error *err)
{
    txn_use use;
    TRY(txn_use_for_writing(s, within, &(watch){.interrupt = interrupt}, &use, err));
    *first = id_payload(dictionary_new_blanks(txn_dictionary(use.txn), count));
    return txn_use_end_writing(&use, TRIVET_OK, err);
}
