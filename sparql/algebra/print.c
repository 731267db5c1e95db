#include "sparql/algebra/print.h"

#include <inttypes.h>

#include "base/escape.h"
#include "rdf/iri.h"
#include "rdf/token.h"
#include "rdf/triple_term.h"
#include "rdf/write_term.h"
#include "sparql/algebra/function_registry.h"

/* Terms */

static void
print_iri(const printer *p, span iri)
{
    for (size_t i = 0; i < p->prefix_count; i++) {
        const prefix_binding *prefix = &p->prefixes[i];
        if (!span_starts_with(iri, prefix->iri))
            continue;
        span local = {iri.data + prefix->iri.size, iri.size - prefix->iri.size};
        if (token_is_local_name(local)) {
            buffer_put_span(p->out, prefix->name);
            buffer_put(p->out, ':');
            buffer_put_span(p->out, local);
            return;
        }
    }
    write_turtle_iri(p->out, iri, NULL);
}

static void
print_parts(const printer *p, const slot parts[TRIPLE_PARTS])
{
    buffer_puts(p->out, "<<( ");
    for (unsigned i = 0; i < TRIPLE_PARTS; i++) {
        print_slot(p, parts[i]);
        buffer_put(p->out, ' ');
    }
    buffer_puts(p->out, ")>>");
}

void
print_triple_term(const printer *p, const algebra *node)
{
    if (!p->as_written) {
        print_variable(p, node->variable);
        buffer_puts(p->out, " = ");
    }
    print_parts(p, node->ends.at);
}

/* Any constant may be the URL of a SERVICE or LOAD, so none is shown with its password. */
static void
print_term(const printer *p, const term *constant)
{
    term parts[TRIPLE_PARTS];
    if (triple_term_split(constant, parts)) {
        print_parts(
            p, (slot[]){{.constant = parts}, {.constant = parts + 1}, {.constant = parts + 2}});
        return;
    }
    buffer text = {.budget = p->out->budget};
    iri_mask_credentials(&text, constant->text, "***@");
    term shown = *constant, *t = &shown;
    shown.text = buffer_span(&text);
    if (t->kind == TRIVET_IRI) {
        print_iri(p, t->text);
    } else if (t->datatype.size && !turtle_is_bare(t)) {
        escape_quoted(p->out, t->text);
        buffer_puts(p->out, "^^");
        print_iri(p, t->datatype);
    } else {
        write_turtle_term(p->out, t, NULL);
    }
    p->out->failed |= text.failed;
    buffer_free(&text);
}

/* The aggregate or the triple term for which the parser has made up a variable. */
static bool
print_what_binds(const printer *p, const algebra *node, var_id variable)
{
    if (node->kind == ALGEBRA_TRIPLE_TERM && node->variable == variable) {
        print_parts(p, node->ends.at);
        return true;
    }
    for (size_t i = 0; node->kind == ALGEBRA_GROUP && i < node->aggregate_count; i++)
        if (node->aggregates[i].result == variable) {
            print_aggregate(p, &node->aggregates[i]);
            return true;
        }
    for (size_t i = 0; i < node->count; i++)
        if (print_what_binds(p, node->inputs[i], variable))
            return true;
    return false;
}

void
print_variable(const printer *p, var_id variable)
{
    const variable_info *info = &p->variables->items[variable];
    if (p->as_written && info->hidden && print_what_binds(p, p->as_written, variable))
        return;
    if (strncmp(info->name, "_:", 2) != 0)
        buffer_put(p->out, '?');
    buffer_puts(p->out, info->name);
    if (info->nested && !info->hidden && !p->as_written)
        buffer_printf(p->out, "/%" PRIu32, variable);
}

void
print_slot(const printer *p, slot s)
{
    if (s.constant)
        print_term(p, s.constant);
    else if (s.variable)
        print_variable(p, s.variable);
    else
        buffer_puts(p->out, "DEFAULT");
}

/* Paths */

static void
print_path_part(const printer *p, const path *part)
{
    bool plain = part->kind == PATH_LINK || part->kind == PATH_NEGATED;
    buffer_puts(p->out, plain ? "" : "(");
    print_path(p, part);
    buffer_puts(p->out, plain ? "" : ")");
}

void
print_path(const printer *p, const path *route)
{
    static const struct {
        const char *before, *between, *after;
    } notation[] = {
        [PATH_LINK] = {"", "", ""},         [PATH_INVERSE] = {"^", "", ""},
        [PATH_SEQUENCE] = {"", "/", ""},    [PATH_ALTERNATIVE] = {"", "|", ""},
        [PATH_ZERO_OR_ONE] = {"", "", "?"}, [PATH_ZERO_OR_MORE] = {"", "", "*"},
        [PATH_ONE_OR_MORE] = {"", "", "+"}, [PATH_NEGATED] = {"!(", "|", ")"},
    };
    if (route->kind == PATH_LINK)
        print_term(p, route->iri);
    buffer_puts(p->out, notation[route->kind].before);
    for (size_t i = 0; i < route->count; i++) {
        buffer_puts(p->out, i ? notation[route->kind].between : "");
        print_path_part(p, route->parts[i]);
    }
    buffer_puts(p->out, notation[route->kind].after);
}

/* Expressions */

static const char *const spellings[] = {
#define X(kind, spelling) [EXPR_##kind] = (spelling),
    EXPR_KINDS(X)
#undef X
};

static bool
is_prefix(const expr *e)
{
    return e->kind == EXPR_NOT || e->kind == EXPR_PLUS || e->kind == EXPR_NEGATE;
}

static bool
is_operator(const expr *e)
{
    return e->kind >= EXPR_OR && e->kind <= EXPR_NEGATE;
}

static void
print_operand(const printer *p, const expr *e)
{
    buffer_puts(p->out, is_operator(e) ? "(" : "");
    print_expr(p, e);
    buffer_puts(p->out, is_operator(e) ? ")" : "");
}

static void
print_arguments(const printer *p, const expr *e, size_t first)
{
    buffer_put(p->out, '(');
    for (size_t i = first; i < e->count; i++) {
        buffer_puts(p->out, i > first ? ", " : "");
        print_expr(p, e->args[i]);
    }
    buffer_put(p->out, ')');
}

static void
print_operator(const printer *p, const expr *e)
{
    if (is_prefix(e))
        buffer_puts(p->out, spellings[e->kind]);
    print_operand(p, e->args[0]);
    if (e->kind == EXPR_IN || e->kind == EXPR_NOT_IN) {
        buffer_printf(p->out, " %s ", spellings[e->kind]);
        print_arguments(p, e, 1);
        return;
    }
    for (size_t i = 1; i < e->count; i++) {
        buffer_printf(p->out, " %s ", spellings[e->kind]);
        print_operand(p, e->args[i]);
    }
}

void
print_expr(const printer *p, const expr *e)
{
    if (e->kind == EXPR_VARIABLE) {
        print_variable(p, e->variable);
    } else if (e->kind == EXPR_CONSTANT) {
        print_term(p, e->constant);
    } else if (e->kind == EXPR_EXISTS) {
        buffer_puts(p->out, "EXISTS {...}");
    } else if (is_operator(e)) {
        print_operator(p, e);
    } else {
        if (e->kind == EXPR_CALL)
            print_term(p, e->constant);
        else
            buffer_puts(p->out, spellings[e->kind]);
        print_arguments(p, e, 0);
    }
}

void
print_aggregate(const printer *p, const aggregate *a)
{
    static const char *const names[] = {
        [AGGREGATE_COUNT] = "COUNT",
        [AGGREGATE_SUM] = "SUM",
        [AGGREGATE_AVG] = "AVG",
        [AGGREGATE_MIN] = "MIN",
        [AGGREGATE_MAX] = "MAX",
        [AGGREGATE_SAMPLE] = "SAMPLE",
        [AGGREGATE_GROUP_CONCAT] = "GROUP_CONCAT",
    };
    if (a->function && !a->function->keyword)
        print_iri(p, a->function->iri);
    else
        buffer_puts(p->out, a->function ? a->function->keyword : names[a->kind]);
    buffer_puts(p->out, a->distinct ? "(DISTINCT " : "(");
    if (a->argument)
        print_expr(p, a->argument);
    else
        buffer_put(p->out, '*');
    if (a->kind == AGGREGATE_GROUP_CONCAT) {
        buffer_puts(p->out, "; SEPARATOR=");
        escape_quoted(p->out, a->separator);
    }
    buffer_put(p->out, ')');
}
