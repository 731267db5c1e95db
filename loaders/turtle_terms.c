#include "loaders/turtle_terms.h"

#include "loaders/grammar.h"
#include "loaders/recovery.h"
#include "rdf/iri.h"

trivet_status
turtle_skip_space_slowly(parser *p)
{
    window *w = p->w;
    for (bool in_comment = false;;) {
        if (in_comment)
            lex_skip_line(w);
        if (w->at == w->end && !w->last) {
            TRY(window_advance(w, p->err));
            continue;
        }
        while (token_is(lex_peek(w), CHAR_SPACE))
            w->at++;
        in_comment = lex_peek(w) == '#';
        if (!in_comment && (w->at < w->end || w->last))
            return TRIVET_OK;
    }
}

/* Skipping errors */

trivet_status
turtle_report(parser *p)
{
    trivet_error cause = *p->err;
    return final_unless_ok(p, p->sink->skipped(p->sink->context, &cause, p->err));
}

/* Reports the error of a term that the parser has moved past. */
static trivet_status
spoil_term(parser *p)
{
    p->term_is_bad = true;
    TRY(turtle_report(p));
    return skip_space(p);
}

/* Moves past the IRI or string whose error is at the window's mark. `quotes` is 0 for an IRI. */
__attribute__((noinline)) static trivet_status
skip_bad_token(parser *p, size_t quotes)
{
    window *w = p->w;
    char first = *w->at;
    bool closed;
    w->at = MAX(w->mark, w->at + MAX(quotes, 1));
    TRY(final_unless_ok(p, quotes ? recover_string(w, first, quotes, &closed, p->err)
                                  : recover_iri(w, &closed, p->err)));
    return closed ? spoil_term(p) : TRIVET_SYNTAX;
}

/* Ends a prefixed name, a label or a language tag. A character that can start no token is taken
 * for part of it, as in ex:a/b, so that the statement can go on after it. */
static inline trivet_status
end_word(parser *p)
{
    window *w = p->w;
    char next = lex_peek(w);
    if (!p->sink->skipped || !next || !(strchr("/?&=%!*~$|\\", next) || next & 0x80) ||
        at_reifier(w) || lex_looking_at(w, SPAN("|}")))
        return skip_space(p);
    lex_describe_unexpected(w, "the end of the name", p->err);
    recover_word(w);
    return spoil_term(p);
}

/* IRIs and literals */

trivet_status
turtle_iriref(parser *p)
{
    window *w = p->w;
    span text;
    const char *start = w->at;
    trivet_status status;
    if (lex_peek(w) != '<')
        return lex_expected(w, "an IRI in <>", p->err);
    for (; (status = lex_iriref(w, &p->unescaped, &text, p->err)) == TRIVET_DONE; start = w->at)
        TRY(window_advance(w, p->err));
    if (status != TRIVET_OK)
        return may_skip(p, status) && !lex_looking_at(w, SPAN("<<")) ? skip_bad_token(p, 0)
                                                                     : status;
    if (!p->scope.base.size && !iri_is_absolute(text)) {
        status = window_fail(w, start, p->err, TRIVET_SYNTAX, NO_BASE, SPAN_ARGS(text));
        return may_skip(p, status) ? spoil_term(p) : status;
    }
    iri_resolve(&p->stack, buffer_span(&p->scope.base), text);
    return skip_space(p);
}

/* Reads the IRI and pushes its text. */
static trivet_status
prefixed_name(parser *p, const char *expected)
{
    window *w = p->w;
    const char *colon = token_pn_prefix(w->at, w->end);
    if (colon == w->end || *colon != ':')
        return lex_expected(w, expected, p->err);
    span prefix = {w->at, (size_t)(colon - w->at)};
    size_t number = string_table_find(&p->scope.prefix_names, prefix);
    p->abbreviated = true;
    if (number == STRING_ABSENT || !p->scope.namespaces[number].size) {
        trivet_status status = window_fail(w, w->at, p->err, TRIVET_SYNTAX,
                                           "the prefix %.*s: is not declared", SPAN_ARGS(prefix));
        recover_word(w);
        return may_skip(p, status) ? spoil_term(p) : status;
    }
    w->at = token_pn_local(colon + 1, w->end);
    buffer_put_span(&p->stack, buffer_span(&p->scope.namespaces[number]));
    token_append_local(&p->stack, (span){colon + 1, (size_t)(w->at - colon - 1)});
    return end_word(p);
}

/* Reads the IRI and pushes its text. */
static inline trivet_status
iri_text(parser *p, const char *expected)
{
    return lex_peek(p->w) == '<' ? turtle_iriref(p) : prefixed_name(p, expected);
}

trivet_status
turtle_iri(parser *p, const char *expected, node *out)
{
    size_t start = p->stack.size;
    TRY(iri_text(p, expected));
    *out = node_from(p, TRIVET_IRI, start);
    return TRIVET_OK;
}

trivet_status
turtle_iri_or_label(parser *p, const char *expected, node *out)
{
    if (lex_peek(p->w) != '_')
        return turtle_iri(p, expected, out);
    span label;
    TRY(lex_blank_label(p->w, &label, p->err));
    size_t start = p->stack.size;
    buffer_put_span(&p->stack, label);
    TRY(end_word(p));
    *out = node_from(p, TRIVET_BLANK, start);
    return TRIVET_OK;
}

/* Reads the tag and pushes it. */
static trivet_status
language_tag(parser *p)
{
    span tag;
    trivet_status status = lex_langtag(p->w, &tag, p->err);
    if (may_skip(p, status)) {
        recover_word(p->w);
        return spoil_term(p);
    }
    TRY(status);
    buffer_put_span(&p->stack, tag);
    return end_word(p);
}

static trivet_status
rdf_literal(parser *p, node *out)
{
    window *w = p->w;
    size_t quotes = lex_opening_quotes(w), start = p->stack.size;
    span text;
    trivet_status status;
    while ((status = lex_string(w, quotes, &p->unescaped, &text, p->err)) == TRIVET_DONE)
        TRY(window_advance(w, p->err));
    if (status == TRIVET_OK) {
        /* Room for a suffix too, so that the stack need not double after a huge text. */
        buffer_room(&p->stack, text.size + 256);
        buffer_put_span(&p->stack, text);
        TRY(skip_space(p));
    } else {
        TRY(may_skip(p, status) ? skip_bad_token(p, quotes) : status);
    }
    size_t text_end = p->stack.size;

    bool has_language = lex_peek(w) == '@';
    if (has_language) {
        TRY(language_tag(p));
    } else if (lex_looking_at(w, SPAN("^^"))) {
        TRY(consume(p, 2));
        TRY(iri_text(p, "a datatype"));
    }
    *out = node_from(p, TRIVET_LITERAL, start);
    out->text_end = text_end;
    out->has_language = has_language;
    return TRIVET_OK;
}

/* A number or a boolean. */
static trivet_status
bare_literal(parser *p, span text, span datatype, node *out)
{
    *out = push(p, TRIVET_LITERAL, text);
    buffer_put_span(&p->stack, datatype);
    out->end = p->stack.size;
    return consume(p, text.size);
}

trivet_status
turtle_verb(parser *p, node *out)
{
    if (lex_peek(p->w) != 'a' || lex_keyword(p->w).size != 1)
        return turtle_iri(p, "a predicate", out);
    *out = push(p, TRIVET_IRI, SPAN(RDF_NS "type"));
    return consume(p, 1);
}

trivet_status
turtle_simple_object(parser *p, node *out)
{
    window *w = p->w;
    char first = lex_peek(w);
    if (first == '"' || first == '\'')
        return rdf_literal(p, out);
    if (first == 't' || first == 'f') {
        span word = lex_keyword(p->w);
        if (span_equal(word, SPAN("true")) || span_equal(word, SPAN("false")))
            return bare_literal(p, word, SPAN(XSD_NS "boolean"), out);
    } else if (first <= '9') {
        span datatype = {0}, number = {w->at, 0};
        number.size = (size_t)(token_number(w->at, w->end, &datatype) - w->at);
        if (number.size)
            return bare_literal(p, number, datatype, out);
    }
    return turtle_iri_or_label(p, "an object", out);
}

trivet_status
turtle_iri_or_blank_node(parser *p, const char *expected, node *out)
{
    if (lex_peek(p->w) != '[')
        return turtle_iri_or_label(p, expected, out);
    TRY(consume(p, 1));
    *out = push_anonymous(p, ++p->anonymous_nodes);
    return expect(p, ']', "']'");
}
