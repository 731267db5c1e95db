/* The lowest layer of the Turtle parser: space, single terms, and the stack that holds them. */
#ifndef LOADERS_TURTLE_TERMS_H
#define LOADERS_TURTLE_TERMS_H

#include "loaders/lexer.h"
#include "loaders/turtle_parser.h"
#include "rdf/token.h"

/* Tokens */

trivet_status turtle_skip_space_slowly(parser *p);

static inline trivet_status
skip_space(parser *p)
{
    window *w = p->w;
    w->at += lex_peek(w) == ' ';
    char next = lex_peek(w);
    return next > ' ' && next != '#' ? TRIVET_OK : turtle_skip_space_slowly(p);
}

static inline trivet_status
consume(parser *p, size_t size)
{
    p->w->at += size;
    return skip_space(p);
}

static inline trivet_status
expect(parser *p, char c, const char *expected)
{
    return lex_peek(p->w) == c ? consume(p, 1) : lex_expected(p->w, expected, p->err);
}

/* Whether a '~' is next, and is followed as a reifier's is. One in ex:a~b is part of a bad name. */
static inline bool
at_reifier(const window *w)
{
    if (lex_peek(w) != '~')
        return false;
    const char *next = w->at + 1, *colon = token_pn_prefix(next, w->end);
    if (colon < w->end && *colon == ':')
        return true;
    return next == w->end || token_is(*next, CHAR_SPACE) || strchr("<>_[]{}|~,;.#", *next);
}

/* Skipping errors */

static inline bool
may_skip(const parser *p, trivet_status status)
{
    return status == TRIVET_SYNTAX && p->sink->skipped && !p->error_is_final;
}

static inline trivet_status
final_unless_ok(parser *p, trivet_status status)
{
    p->error_is_final = status != TRIVET_OK;
    return status;
}

/* Hands the error in *p->err to the sink. */
trivet_status turtle_report(parser *p);

/* Nodes */

/* Ends the term whose text was pushed from `start` on. */
static inline node
node_from(parser *p, trivet_term_kind kind, size_t start)
{
    node n = {kind, false, p->term_is_bad, start, p->stack.size, p->stack.size};
    p->term_is_bad = false;
    return n;
}

static inline node
push(parser *p, trivet_term_kind kind, span text)
{
    size_t start = p->stack.size;
    buffer_put_span(&p->stack, text);
    return node_from(p, kind, start);
}

static inline node
push_anonymous(parser *p, uint64_t number)
{
    size_t start = p->stack.size;
    buffer_put(&p->stack, '-');
    for (; number; number /= 10)
        buffer_put(&p->stack, (char)('0' + number % 10));
    return node_from(p, TRIVET_BLANK, start);
}

static inline term
term_of(const parser *p, const node *n)
{
    const char *stack = buffer_span(&p->stack).data;
    span text = {stack + n->start, n->text_end - n->start};
    span suffix = {stack + n->text_end, n->end - n->text_end};
    if (n->kind != TRIVET_LITERAL)
        return (term){.kind = n->kind, .text = text};
    return n->has_language ? term_language_string(text, suffix) : term_literal(text, suffix);
}

static inline trivet_status
emit(parser *p, const node *s, const node *predicate, const node *o, const node *graph)
{
    TRY(buffer_status(&p->stack, p->err));
    if (s->is_bad | predicate->is_bad | o->is_bad | graph->is_bad)
        return TRIVET_OK;
    term terms[] = {term_of(p, s), term_of(p, predicate), term_of(p, o), term_of(p, graph)};
    return final_unless_ok(p, p->sink->quad(p->sink->context, terms, p->err));
}

/* Terms */

/* Reads the IRI and pushes its text. */
trivet_status turtle_iriref(parser *p);
trivet_status turtle_iri(parser *p, const char *expected, node *out);
trivet_status turtle_iri_or_label(parser *p, const char *expected, node *out);
/* An IRI, a label or "[]". */
trivet_status turtle_iri_or_blank_node(parser *p, const char *expected, node *out);
trivet_status turtle_verb(parser *p, node *out);
/* An IRI, a label or a literal. */
trivet_status turtle_simple_object(parser *p, node *out);

#endif
