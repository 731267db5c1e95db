/* Pieces of the query and of the data, as a message shows them. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "sparql/diagnose/diagnoser.h"

enum { LITERAL_SHOWN_MAX = 60, EXAMPLES_SHOWN = 3, ARGUMENTS_SHOWN = 8 };

const char *
text_printf(diagnoser *d, const char *format, ...)
{
    va_list measured, written;
    va_start(measured, format);
    va_copy(written, measured);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    char *text = size ? arena_bytes(&d->arena, size) : NULL;
    if (text)
        vsnprintf(text, size, format, written);
    va_end(written);
    va_end(measured);
    return text ? text : "";
}

/* Returns what has been printed since the last call. */
static const char *
take_text(diagnoser *d)
{
    buffer *out = d->printer.out;
    const char *text = arena_span(&d->arena, buffer_span(out)).data;
    d->arena.failed |= out->failed;
    out->size = 0;
    return text ? text : "";
}

const char *
text_of_term(diagnoser *d, const term *t)
{
    term shown = *t;
    if (t->kind == TRIVET_LITERAL && t->text.size > LITERAL_SHOWN_MAX) {
        size_t size = LITERAL_SHOWN_MAX;
        while ((t->text.data[size] & 0xc0) == 0x80)
            size--;
        shown.text = span_of(text_printf(d, "%.*s...", (int)size, t->text.data));
    }
    print_slot(&d->printer, (slot){.constant = &shown});
    return take_text(d);
}

const char *
text_of_expr(diagnoser *d, const expr *e)
{
    if (e)
        print_expr(&d->printer, e);
    return take_text(d);
}

static void
print_triple(const printer *out, const quad_pattern *triple, const path *route)
{
    const term *predicate = triple->at[PREDICATE].constant;
    print_slot(out, triple->at[SUBJECT]);
    buffer_put(out->out, ' ');
    if (route)
        print_path(out, route);
    else if (predicate && span_equal(predicate->text, SPAN(RDF_NS "type")))
        buffer_put(out->out, 'a');
    else
        print_slot(out, triple->at[PREDICATE]);
    buffer_put(out->out, ' ');
    print_slot(out, triple->at[OBJECT]);
}

/* The object of a list cell's rdf:first or rdf:rest, or NULL. */
static const slot *
find_in_cell(quad_patterns cells, slot cell, span property)
{
    FOR_EACH (t, cells.items, cells.count)
        if (t->at[SUBJECT].variable == cell.variable &&
            span_equal(t->at[PREDICATE].constant->text, property))
            return &t->at[OBJECT];
    return NULL;
}

static void
print_arguments(const printer *out, quad_patterns cells, slot side)
{
    size_t shown = 0;
    for (const slot *cell = &side, *member;
         cell && (member = find_in_cell(cells, *cell, SPAN(RDF_NS "first")));
         cell = find_in_cell(cells, *cell, SPAN(RDF_NS "rest"))) {
        buffer_put(out->out, shown++ ? ' ' : '(');
        if (shown > ARGUMENTS_SHOWN) {
            buffer_puts(out->out, "...");
            break;
        }
        print_slot(out, *member);
    }
    if (shown)
        buffer_put(out->out, ')');
    else
        print_slot(out, side);
}

static void
print_call(const printer *out, quad_patterns triples)
{
    const slot *at = triples.items[--triples.count].at;
    print_arguments(out, triples, at[SUBJECT]);
    buffer_put(out->out, ' ');
    print_slot(out, at[PREDICATE]);
    buffer_put(out->out, ' ');
    print_arguments(out, triples, at[OBJECT]);
}

static const algebra *
first_triples(const algebra *node)
{
    if (node->kind == ALGEBRA_PATH || (node->kind == ALGEBRA_BGP && node->patterns.count))
        return node;
    const algebra *found = NULL;
    for (size_t i = 0; i < node->count && !found; i++)
        found = first_triples(node->inputs[i]);
    return found;
}

/* A group is shown by its first triple, which is enough to find it in the query. */
static void
print_group(const printer *out, const char *keyword, const algebra *group)
{
    const algebra *first = first_triples(group);
    buffer_printf(out->out, "%s{ ", keyword);
    if (first && first->kind == ALGEBRA_PATH)
        print_triple(out, &first->ends, first->path);
    else if (first)
        print_triple(out, first->patterns.items, NULL);
    bool whole =
        first && first == group && (first->kind == ALGEBRA_PATH || first->patterns.count == 1);
    buffer_puts(out->out, whole ? " }" : first ? " ... }" : "... }");
}

static void
print_values(const printer *out, const inline_data *table)
{
    bool single = table->variables.count == 1;
    buffer_puts(out->out, single ? "VALUES " : "VALUES (");
    for (size_t i = 0; i < table->variables.count; i++) {
        buffer_puts(out->out, i ? " " : "");
        print_variable(out, table->variables.items[i]);
    }
    buffer_puts(out->out, single ? " { " : ") { ");
    size_t shown = single ? MIN(table->rows, EXAMPLES_SHOWN) : 0;
    for (size_t i = 0; i < shown; i++) {
        if (table->cells[i])
            print_slot(out, (slot){.constant = table->cells[i]});
        buffer_puts(out->out, table->cells[i] ? " " : "UNDEF ");
    }
    buffer_puts(out->out, shown < table->rows ? "... }" : "}");
}

static void
print_condition(const printer *out, const expr *condition)
{
    const expr *tested = condition->kind == EXPR_NOT ? condition->args[0] : condition;
    if (tested->kind == EXPR_EXISTS) {
        print_group(out, tested == condition ? "FILTER EXISTS " : "FILTER NOT EXISTS ",
                    tested->pattern);
        return;
    }
    buffer_puts(out->out, "FILTER(");
    print_expr(out, condition);
    buffer_put(out->out, ')');
}

/* The last triple is shown, because the settings of a service come first. */
static void
print_service(const printer *out, const algebra *node)
{
    const algebra *group = node->inputs[0];
    size_t count = group->kind == ALGEBRA_BGP ? group->patterns.count : 0;
    buffer_puts(out->out, "SERVICE ");
    print_slot(out, node->service.endpoint);
    buffer_puts(out->out, count == 1 ? " { " : " { ... ");
    if (count)
        print_triple(out, &group->patterns.items[count - 1], NULL);
    buffer_puts(out->out, count ? " }" : "}");
}

static void
print_nested(const printer *out, const algebra *node)
{
    const algebra *group = node->kind == ALGEBRA_UNION ? node->inputs[0] : node;
    print_group(out, "", group);
    if (node->kind == ALGEBRA_UNION)
        buffer_puts(out->out, " UNION ...");
    if (node->kind == ALGEBRA_GROUP && node->variables.count)
        buffer_puts(out->out, " GROUP BY ...");
    if (node->kind == ALGEBRA_SLICE && node->limit != NO_LIMIT)
        buffer_printf(out->out, " LIMIT %" PRIu64, node->limit);
    if (node->kind == ALGEBRA_SLICE && node->offset)
        buffer_printf(out->out, " OFFSET %" PRIu64, node->offset);
}

const char *
text_of_part(diagnoser *d, const part *p)
{
    const printer *out = &d->printer;
    const algebra *node = p->node;
    bool in_graph = part_is_in_graph(p);
    if (in_graph) {
        buffer_puts(out->out, "GRAPH ");
        print_slot(out, p->graph);
        buffer_puts(out->out, " { ");
    }
    if (p->ends) {
        print_triple(out, p->ends, p->kind == PART_PATH ? node->path : NULL);
    } else if (part_is_predicate_call(p)) {
        print_call(out, node->patterns);
    } else if (p->kind == PART_CALL) {
        print_service(out, node);
    } else if (node->kind == ALGEBRA_TRIPLE_TERM) {
        print_triple_term(out, node);
    } else if (p->kind == PART_VALUES) {
        print_values(out, &node->values);
    } else if (p->kind == PART_CONDITION) {
        print_condition(out, p->condition);
    } else if (p->kind == PART_BIND) {
        buffer_puts(out->out, "BIND(");
        print_expr(out, node->expression);
        buffer_puts(out->out, " AS ");
        print_variable(out, node->variable);
        buffer_put(out->out, ')');
    } else if (p->kind == PART_OPTIONAL && node->inputs[1]->kind == ALGEBRA_SERVICE) {
        print_service(out, node->inputs[1]);
    } else if (p->kind > PART_BIND) {
        print_group(out,
                    p->kind == PART_MINUS      ? "MINUS "
                    : p->kind == PART_OPTIONAL ? "OPTIONAL "
                                               : "LATERAL ",
                    node->inputs[1]);
    } else {
        print_nested(out, node);
    }
    buffer_puts(out->out, in_graph ? " }" : "");
    return take_text(d);
}

/* The diagnosis adds conditions of its own, with node_requiring. */
static bool
is_written(const diagnoser *d, const part *p)
{
    return !p->condition || p->condition->kind != EXPR_BOUND ||
           source_of(d, p->condition->args[0]).data;
}

/* A triple term is a part of its own, but the part that holds it spells it out. */
static bool
is_inside_another(selection s, const part *inner)
{
    if (!inner->node || inner->node->kind != ALGEBRA_TRIPLE_TERM)
        return false;
    FOR_EACH_PART (p, s)
        if (p != inner && var_set_has(p->binds, inner->node->variable))
            return true;
    return false;
}

const char *
text_of_parts(diagnoser *d, selection s)
{
    const char *lines = "";
    FOR_EACH_PART (p, s)
        if (is_written(d, p) && !is_inside_another(s, p))
            lines = text_printf(d, "%s%s%s", lines, *lines ? "\n" : "", text_of_part(d, p));
    return lines;
}

const char *
text_of_examples(diagnoser *d, const algebra *pattern, const expr *value)
{
    const term *values[EXAMPLES_SHOWN + 1];
    size_t count = probe_examples(d, (probe){.pattern = pattern}, value, values, COUNT_OF(values));
    const char *list = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *next = i == EXAMPLES_SHOWN ? "others" : text_of_term(d, values[i]);
        list = list ? text_printf(d, "%s%s%s", list, i + 1 < count ? ", " : " and ", next) : next;
    }
    return list;
}
