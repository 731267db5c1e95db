/* VALUES blocks, whose rows rasqal would parse but not give back. */
#include "sparql/parse/parser.h"

static trivet_status
column(parser *p, size_t scope_start, var_list *columns)
{
    span name = p->next.text;
    var_id variable;
    TRY(parser_variable(p, &variable));
    if (parser_in_scope(p, variable, scope_start))
        return parser_fail(p, name.data, "VALUES lists %.*s twice", SPAN_ARGS(name));
    TRY(parser_assign(p, variable, name.data));
    return APPEND(p, columns->items, columns->count, variable);
}

static trivet_status
cell(parser *p, inline_data *data, size_t *cells)
{
    const term *value = NULL;
    if (parser_at_constant(p))
        TRY(parser_constant(p, &value));
    else if (p->next.kind == LEX_OPEN_TRIPLE)
        TRY(parser_constant_triple_term(p, &value));
    else if (p->next.kind == LEX_OPEN_REIFIED)
        return parser_fail(p, p->next.text.data, RDF_STAR_TERM);
    else if (!parser_accept_word(p, "UNDEF"))
        return parser_unexpected(p, "an IRI, a literal or UNDEF");
    return APPEND(p, data->cells, *cells, value);
}

static trivet_status
row(parser *p, inline_data *data, size_t *cells)
{
    const char *start = p->next.text.data;
    size_t first = *cells;
    TRY(parser_expect(p, '('));
    while (!parser_accept(p, ')'))
        TRY(cell(p, data, cells));
    size_t found = *cells - first, wanted = data->variables.count;
    if (found != wanted)
        return parser_fail(p, start, "this row has %zu value%s for %zu variable%s", found,
                           found == 1 ? "" : "s", wanted, wanted == 1 ? "" : "s");
    return TRIVET_OK;
}

trivet_status
parser_values(parser *p, algebra **out)
{
    TRY(parser_expect_word(p, "VALUES"));
    TRY(parser_new_node(p, ALGEBRA_VALUES, out));
    inline_data *data = &(*out)->values;
    size_t scope_start = p->scope.mention_count, cells = 0;

    bool bracketed = parser_accept(p, '(');
    if (!bracketed)
        TRY(column(p, scope_start, &data->variables));
    while (bracketed && !parser_accept(p, ')'))
        TRY(column(p, scope_start, &data->variables));

    TRY(parser_expect(p, '{'));
    for (; !parser_accept(p, '}'); data->rows++)
        TRY(bracketed ? row(p, data, &cells) : cell(p, data, &cells));
    return TRIVET_OK;
}

trivet_status
parser_given_values(parser *p, algebra **out)
{
    const given_values *given = p->options->values;
    TRY(parser_new_node(p, ALGEBRA_VALUES, out));
    inline_data *data = &(*out)->values;
    *data = (inline_data){.cells = given->cells, .rows = given->rows};
    FOR_EACH (name, given->names, given->width) {
        var_id variable;
        TRY(parser_named_variable(p, *name, &variable));
        TRY(parser_assign(p, variable, p->next.text.data));
        TRY(APPEND(p, data->variables.items, data->variables.count, variable));
    }
    return TRIVET_OK;
}

trivet_status
parser_join_given_values(parser *p, algebra **pattern)
{
    algebra *values;
    if (!p->options->values)
        return TRIVET_OK;
    TRY(parser_given_values(p, &values));
    TRY(parser_wrap(p, ALGEBRA_JOIN, pattern));
    return APPEND(p, (*pattern)->inputs, (*pattern)->count, values);
}
