/* Variables: which one a name means, and which are in scope. No check has to walk a tree. */
#include <assert.h>
#include <stdio.h>

#include "sparql/parse/parser.h"

static trivet_status
add_variable(parser *p, span name, parsed_variable variable, var_id *out)
{
    variable_scope *scope = &p->scope;
    if (scope->count == 0)
        TRY(APPEND_SCRATCH(p, scope->variables, scope->count, (parsed_variable){0}));
    variable.level = scope->level;
    variable.info.nested = scope->level > 0;
    if (!(variable.info.name = arena_span(&p->request->arena, name).data))
        return parser_no_memory(p);
    *out = (var_id)scope->count;
    return APPEND_SCRATCH(p, scope->variables, scope->count, variable);
}

static trivet_status
resolve(parser *p, size_t name, var_id *out)
{
    variable_scope *scope = &p->scope;
    var_id known = scope->by_name[name];
    if (known && scope->variables[known].level == scope->level) {
        *out = known;
        return TRIVET_OK;
    }
    parsed_variable fresh = {.name = name, .shadowed = known, .previous = scope->newest};
    TRY(add_variable(p, scope->names.strings[name], fresh, out));
    scope->by_name[name] = scope->newest = *out;
    return TRIVET_OK;
}

trivet_status
parser_named_variable(parser *p, span name, var_id *out)
{
    variable_scope *scope = &p->scope;
    size_t known = scope->names.count, number = string_table_add(&scope->names, name);
    if (number == STRING_ABSENT)
        return parser_no_memory(p);
    if (number == known)
        TRY(APPEND_SCRATCH(p, scope->by_name, known, VAR_NONE));
    return resolve(p, number, out);
}

/* NULL stands for every name. */
static void
note_use_of_values(const parser *p, const span *name)
{
    const given_values *given = p->options->values;
    for (size_t i = 0; given && i < given->width; i++)
        given->is_used[i] |= !name || span_equal(given->names[i], *name);
}

trivet_status
parser_variable(parser *p, var_id *out)
{
    if (p->next.kind != LEX_VARIABLE)
        return parser_unexpected(p, "a variable");
    span name = {p->next.text.data + 1, p->next.text.size - 1};
    TRY(parser_named_variable(p, name, out));
    note_use_of_values(p, &name);
    if (p->open_annotations)
        p->scope.variables[*out].after_annotation = p->next.text.data;
    parser_advance(p);
    return TRIVET_OK;
}

var_id
parser_find_variable(const parser *p, span name)
{
    size_t number = string_table_find(&p->scope.names, name);
    var_id known = number == STRING_ABSENT ? VAR_NONE : p->scope.by_name[number];
    return known && parser_lookup(p, known)->level == p->scope.level ? known : VAR_NONE;
}

trivet_status
parser_hidden_variable(parser *p, const char *stem, var_id *out)
{
    char name[48];
    snprintf(name, sizeof name, "%s%zu", stem, MAX(p->scope.count, 1));
    return add_variable(p, span_of(name), (parsed_variable){.info.hidden = true}, out);
}

trivet_status
parser_assign(parser *p, var_id variable, const char *at)
{
    variable_scope *scope = &p->scope;
    if (!mem_reserve(p->scratch.budget, &scope->mentions, &scope->mention_capacity,
                     scope->mention_count + 1))
        return parser_no_memory(p);
    size_t *last = &scope->variables[variable].last_mention;
    scope->mentions[scope->mention_count++] = (mention){variable, *last, at};
    *last = scope->mention_count;
    return TRIVET_OK;
}

trivet_status
parser_bring_into_scope(parser *p, var_id variable)
{
    return parser_assign(p, variable, NULL);
}

/* Where AS or VALUES binds the variable among the mentions from `since` on, or NULL. */
static const char *
find_assignment(const parser *p, var_id variable, size_t since)
{
    const mention *mentions = p->scope.mentions;
    for (size_t i = parser_lookup(p, variable)->last_mention; i > since;
         i = mentions[i - 1].earlier)
        if (mentions[i - 1].assigned_at)
            return mentions[i - 1].assigned_at;
    return NULL;
}

trivet_status
parser_check_lateral(parser *p, size_t left, size_t right)
{
    for (size_t i = right; i < p->scope.mention_count; i++) {
        mention first = p->scope.mentions[i];
        bool shared = first.earlier > left && first.earlier <= right;
        const char *at = shared ? find_assignment(p, first.variable, right) : NULL;
        if (at)
            return parser_fail(p, at,
                               "?%s comes from the left of LATERAL, so it cannot be assigned",
                               parser_lookup(p, first.variable)->info.name);
    }
    return TRIVET_OK;
}

bool
parser_in_scope(const parser *p, var_id variable, size_t since)
{
    return parser_lookup(p, variable)->last_mention > since;
}

trivet_status
parser_list_scope(parser *p, size_t since, var_list *out)
{
    note_use_of_values(p, NULL);
    for (size_t i = since; i < p->scope.mention_count; i++)
        if (p->scope.mentions[i].earlier <= since)
            TRY(APPEND(p, out->items, out->count, p->scope.mentions[i].variable));
    return TRIVET_OK;
}

void
parser_drop_scope(parser *p, size_t since)
{
    while (p->scope.mention_count > since) {
        mention last = p->scope.mentions[--p->scope.mention_count];
        parser_lookup(p, last.variable)->last_mention = last.earlier;
    }
}

outer_scope
parser_open_select(parser *p)
{
    outer_scope outer = {p->scope.mention_count, p->scope.newest};
    p->scope.level++;
    p->scope.newest = VAR_NONE;
    return outer;
}

trivet_status
parser_close_select(parser *p, outer_scope outer, var_list projected)
{
    variable_scope *scope = &p->scope;
    assert(scope->level > 0 && outer.mention_count <= scope->mention_count);
    for (size_t i = 0; i < projected.count; i++) {
        parsed_variable *column = parser_lookup(p, projected.items[i]);
        if (!column->computed_at)
            column->computed_at = find_assignment(p, projected.items[i], outer.mention_count);
    }
    parser_drop_scope(p, outer.mention_count);
    for (var_id own = scope->newest; own; own = scope->variables[own].previous)
        scope->by_name[scope->variables[own].name] = scope->variables[own].shadowed;
    scope->newest = outer.newest;
    scope->level--;

    for (size_t i = 0; i < projected.count; i++) {
        var_id outside;
        TRY(resolve(p, scope->variables[projected.items[i]].name, &outside));
        scope->variables[projected.items[i]].exported = outside;
        TRY(parser_assign(p, outside, scope->variables[projected.items[i]].computed_at));
    }
    return TRIVET_OK;
}
