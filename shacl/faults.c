/* Saying what is wrong with a shape, and deciding whether validation may go on. */
#include <stdarg.h>
#include <stdio.h>

#include "shacl/compiler.h"
#include "shacl/wording.h"

void
shape_set_warn(shape_set *shapes, const char *format, ...)
{
    trivet_error warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    const char *copy =
        arena_span(shapes->arena, wording_whole_characters(span_of(warning.message))).data;
    if (!copy || !arena_grow(shapes->arena, &shapes->warnings, &shapes->warning_capacity,
                             shapes->warning_count + 1, sizeof copy))
        return;
    shapes->warnings[shapes->warning_count++] = copy;
    if (shapes->options->on_warning)
        shapes->options->on_warning(shapes->options->context, copy);
}

const char *
compiler_name(compiler *c, const shape_node *node)
{
    return wording_name(c->shapes, node);
}

void
compiler_describe_fault(compiler *c, trivet_status status, const shape_node *subject,
                        const char *format, ...)
{
    char cause[sizeof c->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_describe(c->err, status, "%s %s: %s", compiler_name(c, subject),
                   status == TRIVET_INVALID ? "is ill-formed" : "cannot be checked", cause);
}

void
compiler_remark(compiler *c, const shape_node *subject, const char *remark)
{
    if (!c->is_unused)
        shape_set_warn(c->shapes, "%s: %s", compiler_name(c, subject), remark);
}

trivet_status
compiler_tolerate(compiler *c, trivet_status status)
{
    TRY(compiler_memory(c));
    if (status != TRIVET_INVALID && status != TRIVET_UNSUPPORTED)
        return status;
    if (c->is_unused) {
        if (status == TRIVET_INVALID && !c->unused_faults++)
            c->first_unused_fault = *c->err;
        return TRIVET_OK;
    }
    if (!c->shapes->options->lenient)
        return status;
    shape_set_warn(c->shapes, "left out: %s", c->err->message);
    c->shapes->is_partial = true;
    return compiler_memory(c);
}

trivet_status
compiler_single(compiler *c, const shape_node *subject, unsigned predicate_key, shape_node **out)
{
    node_list values = node_values(subject, predicate_key);
    *out = values.count ? values.items[0] : NULL;
    if (values.count < 2)
        return TRIVET_OK;
    const shape_node *predicate = subject->predicates[values.items - subject->objects];
    return ill_formed(c, subject, "%s may have one value, and has %zu", compiler_name(c, predicate),
                      values.count);
}

trivet_status
compiler_messages(compiler *c, const shape_node *subject, node_list *out)
{
    node_list messages = node_values(subject, SH_message);
    for (size_t i = 0; i < messages.count; i++)
        if (!id_is_in(messages.items[i]->id, CLASSES_STRING))
            return ill_formed(c, subject, "sh:message must be a string, not %s",
                              compiler_name(c, messages.items[i]));
    *out = messages;
    return TRIVET_OK;
}
