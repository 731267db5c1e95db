#include "cli/shell/session.h"

#include "base/watch.h"
#include "cli/compare.h"
#include "cli/shell/entry.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "rdf/iri.h"
#include "rdf/token.h"

void
prefix_list_set(void *context, span name, span iri)
{
    prefix_list *list = context;
    span copy = arena_span(&list->names.text, iri);
    if (!copy.data || !mem_reserve(NULL, &list->iris, &list->capacity, list->names.count + 1))
        return;
    size_t number = string_table_add(&list->names, name);
    if (number != STRING_ABSENT)
        list->iris[number] = copy;
}

void
prefix_list_free(prefix_list *list)
{
    string_table_free(&list->names);
    mem_free(list->iris);
}

void
session_list_prefixes(const session *s, prefix_list *out)
{
    trivet_error ignored; /* The next query will report the same error. */
    trivet_store_each_prefix(s->store, prefix_list_set, out, &ignored);
    for (size_t i = 0; i < s->declared.names.count; i++)
        prefix_list_set(out, s->declared.names.strings[i], s->declared.iris[i]);
}

/* Keeps the PREFIX declarations that valid SPARQL starts with; returns whether more follows. */
static bool
remember_prefixes(session *s, span text)
{
    const char *at = text.data, *end = at + text.size;
    span keyword = SPAN("PREFIX");
    while ((at = skip_blanks(at, end)) < end) {
        if ((size_t)(end - at) < keyword.size ||
            !span_equal_ignoring_case((span){at, keyword.size}, keyword))
            return true;
        const char *name = skip_blanks(at + keyword.size, end), *colon = token_pn_prefix(name, end);
        const char *open = skip_blanks(colon + 1, end);
        if (open >= end || !(at = memchr(open, '>', (size_t)(end - open))))
            return true;
        span iri = {open + 1, (size_t)(at++ - open - 1)};
        if (iri_is_absolute(iri))
            prefix_list_set(&s->declared, (span){name, (size_t)(colon - name)}, iri);
    }
    return false;
}

/* Whether the text may use a prefix of the session without declaring it itself. */
static bool
relies_on(span text, span name, span iri)
{
    char colon[64], bracket[512];
    snprintf(colon, sizeof colon, "%s:", name.data);
    snprintf(bracket, sizeof bracket, "%s: <%s>", name.data, iri.data);
    return memmem(text.data, text.size, colon, strlen(colon)) &&
           !memmem(text.data, text.size, bracket, strlen(bracket));
}

/* Prepares the text after an extra first line that declares the session's prefixes. Line numbers in
 * errors are corrected for that line. A corrected query repeats it, so there it is kept short. */
static trivet_statement *
prepare(const session *s, span text, query_view view)
{
    buffer whole = {0};
    for (size_t i = 0; i < s->declared.names.count; i++) {
        span name = s->declared.names.strings[i], iri = s->declared.iris[i];
        if (view != SHOW_WHY_EMPTY || relies_on(text, name, iri))
            buffer_printf(&whole, "PREFIX %s: <%s> ", name.data, iri.data);
    }
    bool extra_line = whole.size;
    buffer_puts(&whole, extra_line ? "\n" : "");
    buffer_put_span(&whole, text);

    trivet_prepare_options options = {TRIVET_EXPECT_EITHER, .prefixes_from = s->store};
    trivet_statement *statement = NULL;
    trivet_error err;
    if (buffer_status(&whole, &err) != TRIVET_OK ||
        trivet_prepare(whole.data, whole.size, &options, &statement, &err) != TRIVET_OK) {
        uint64_t line = err.line ? err.line - extra_line : 0;
        if (line)
            snprintf(err.source, sizeof err.source, "%s", s->line ? "<stdin>" : "<query>");
        err.line = line && s->line ? line + s->line - 1 : line;
        say_error(&err);
        say_position(text, line, err.column);
    } else {
        trivet_statement_set_inference(statement, inference_is_wanted());
    }
    buffer_free(&whole);
    return statement;
}

static void
remember_query(session *s, span text)
{
    if (text.data == s->last_query.data)
        return;
    buffer_free(&s->last_query);
    buffer_put_span(&s->last_query, text);
}

static trivet_status
run_statement(session *s, const trivet_statement *statement, span text, query_view view,
              trivet_error *err)
{
    double started = clock_seconds();
    if (trivet_statement_form(statement) != TRIVET_UPDATE) {
        remember_query(s, text);
        TRY(query_and_print(s->store, statement, s->running, view, s->format, ".why-empty", err));
    } else if (s->refuses_updates) {
        return error_set(
            err, TRIVET_FORBIDDEN,
            "an update to an RDF file would be lost: put the file into a store with "
            "trivet load, or start the shell with --scratch to work on a temporary copy");
    } else if (view == SHOW_RESULT) {
        TRY(update_and_print(s->store, statement, s->running, err));
    } else {
        return error_set(err, TRIVET_INVALID, "only a query has %s; the update was not run",
                         view == SHOW_WHY_EMPTY ? "an answer" : "a plan");
    }
    TRY(output_flush(err));
    if (s->timer)
        say("Took %s.", spell_seconds(clock_seconds() - started).text);
    return TRIVET_OK;
}

bool
session_run_sparql(session *s, span text, query_view view)
{
    trivet_statement *statement = prepare(s, text, view);
    if (!statement)
        return false;
    trivet_error err;
    trivet_status status =
        remember_prefixes(s, text) ? run_statement(s, statement, text, view, &err) : TRIVET_OK;
    trivet_statement_free(statement);
    return exit_status(status, &err) == 0;
}

bool
session_compare(session *s, span text)
{
    trivet_statement *statement = prepare(s, text, SHOW_RESULT);
    if (!statement)
        return false;
    if (trivet_statement_form(statement) != TRIVET_UPDATE)
        remember_query(s, text);
    trivet_error err;
    trivet_status status =
        compare_and_print(s->store, statement, s->running, s->format == TRIVET_FORMAT_JSON, &err);
    trivet_statement_free(statement);
    return exit_status(status, &err) == 0;
}

void
session_free(session *s)
{
    trivet_store_close(s->store);
    prefix_list_free(&s->declared);
    buffer_free(&s->last_query);
}
