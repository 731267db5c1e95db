/* Turtle and TriG by recursive descent, with functions named after the grammar's productions.
 *
 * The view moves on between tokens, so the terms of unfinished triples are kept on a stack, and a
 * statement may be of any length. Every function starts at a token, with the space before it
 * skipped, and skips the space after what it has read.
 *
 * When errors are skipped, a bad term whose end is clear spoils only the triples that hold it. Any
 * other error unwinds to the statement, and recovery.h finds the start of the next. */
#include "loaders/grammar.h"
#include "loaders/recovery.h"
#include "loaders/turtle_terms.h"

/* Triples */

static trivet_status object(parser *p, node *out);

/* In text of no stated format, a statement may be a line of N-Quads. */
static trivet_status
optional_graph_label(parser *p, node *graph)
{
    char next = lex_peek(p->w);
    if (p->format != TRIVET_FORMAT_AUTO || p->in_block || p->depth || p->abbreviated ||
        (next != '<' && next != '_'))
        return TRIVET_OK;
    if (p->w->options.triples_only)
        return window_fail(p->w, p->w->at, p->err, TRIVET_SYNTAX, GRAPH_REFUSED);
    TRY(turtle_iri_or_label(p, "a graph's name", graph));
    return lex_peek(p->w) == '.' ? TRIVET_OK : lex_expected(p->w, "'.'", p->err);
}

static bool
ends_triples(const parser *p)
{
    char next = lex_peek(p->w);
    return next == '.' || next == ']' || next == '}' || next == '|' || p->w->at == p->w->end;
}

/* Whether the object that was just read is followed as it must be. If not, it may be only part of
 * what was meant, as "a " is of "a "b" c", and its triple must not be kept. */
static bool
object_is_complete(const parser *p)
{
    char next = lex_peek(p->w);
    if (next == ',' || next == ';' || at_reifier(p->w) || lex_looking_at(p->w, SPAN("{|")))
        return true;
    return p->depth ? next == ']' || lex_looking_at(p->w, SPAN("|}"))
                    : next == '.' || (next == '}' && p->in_block);
}

static trivet_status
object_list(parser *p, const node *subject, const node *predicate, bool first)
{
    for (;; first = false) {
        node value, graph = p->graph;
        TRY(object(p, &value));
        if (first)
            TRY(optional_graph_label(p, &graph));
        value.is_bad |= p->sink->skipped && !object_is_complete(p);
        TRY(emit(p, subject, predicate, &value, &graph));
        if (lex_peek(p->w) >= '{')
            TRY(turtle_annotation(p, subject, predicate, &value));
        p->stack.size = predicate->end;
        if (lex_peek(p->w) != ',')
            return TRIVET_OK;
        TRY(consume(p, 1));
    }
}

trivet_status
turtle_predicate_object_list(parser *p, const node *subject)
{
    for (bool first = true; first || !ends_triples(p); first = false) {
        node predicate;
        TRY(turtle_verb(p, &predicate));
        TRY(object_list(p, subject, &predicate, first));
        p->stack.size = subject->end;
        if (lex_peek(p->w) != ';')
            break;
        while (lex_peek(p->w) == ';')
            TRY(consume(p, 1));
    }
    return TRIVET_OK;
}

trivet_status
turtle_open_bracket(parser *p, size_t size)
{
    if (++p->depth > READER_MAX_DEPTH)
        return window_fail(p->w, p->w->at, p->err, TRIVET_LIMIT,
                           "brackets are nested more than %d deep", READER_MAX_DEPTH);
    return consume(p, size);
}

/* Also reads ANON, "[]", and then sets *empty. */
static trivet_status
blank_node_property_list(parser *p, node *out, bool *empty)
{
    TRY(turtle_open_bracket(p, 1));
    *out = push_anonymous(p, ++p->anonymous_nodes);
    *empty = lex_peek(p->w) == ']';
    if (!*empty)
        TRY(turtle_predicate_object_list(p, out));
    p->depth--;
    return expect(p, ']', "';', ',' or ']'");
}

/* Reads one member into the cell with that number, and links the cell to the next. */
static trivet_status
collection_cell(parser *p, uint64_t *number)
{
    node cell = push_anonymous(p, *number), link = push(p, TRIVET_IRI, SPAN(RDF_NS "first")), value;
    TRY(object(p, &value));
    TRY(emit(p, &cell, &link, &value, &p->graph));
    p->stack.size = cell.end;
    link = push(p, TRIVET_IRI, SPAN(RDF_NS "rest"));
    *number = ++p->anonymous_nodes;
    value = lex_peek(p->w) == ')' ? push(p, TRIVET_IRI, SPAN(RDF_NS "nil"))
                                  : push_anonymous(p, *number);
    TRY(emit(p, &cell, &link, &value, &p->graph));
    p->stack.size = cell.start;
    return TRIVET_OK;
}

static trivet_status
collection(parser *p, node *out)
{
    TRY(turtle_open_bracket(p, 1));
    uint64_t number = ++p->anonymous_nodes;
    *out =
        lex_peek(p->w) == ')' ? push(p, TRIVET_IRI, SPAN(RDF_NS "nil")) : push_anonymous(p, number);
    while (lex_peek(p->w) != ')')
        TRY(collection_cell(p, &number));
    p->depth--;
    return consume(p, 1);
}

/* Objects and subjects */

static trivet_status
object(parser *p, node *out)
{
    bool empty;
    switch (lex_peek(p->w)) {
    case '[':
        return blank_node_property_list(p, out, &empty);
    case '(':
        return collection(p, out);
    case '<':
        return p->w->at[1] == '<' ? turtle_bracketed_triple(p, out)
                                  : turtle_iri(p, "an object", out);
    default:
        return turtle_simple_object(p, out);
    }
}

typedef enum { SUBJECT_NAME, SUBJECT_COLLECTION, SUBJECT_WITH_PROPERTIES } subject_form;

static trivet_status
subject(parser *p, node *out, subject_form *form)
{
    *form = lex_peek(p->w) == '(' ? SUBJECT_COLLECTION : SUBJECT_NAME;
    if (*form == SUBJECT_COLLECTION)
        return collection(p, out);
    if (lex_at_double_bracket(p->w) && p->w->at[2] != '(') {
        *form = SUBJECT_WITH_PROPERTIES;
        return turtle_bracketed_triple(p, out);
    }
    if (lex_peek(p->w) != '[')
        return turtle_iri_or_label(p, "a subject", out);
    bool empty;
    TRY(blank_node_property_list(p, out, &empty));
    *form = empty ? SUBJECT_NAME : SUBJECT_WITH_PROPERTIES;
    return TRIVET_OK;
}

static trivet_status
rest_of_triples(parser *p, const node *head, subject_form form)
{
    if (form != SUBJECT_WITH_PROPERTIES || !ends_triples(p))
        TRY(turtle_predicate_object_list(p, head));
    p->stack.size = head->start;
    return TRIVET_OK;
}

/* Reads a statement and, if it has an error that may be skipped, moves on to the next. */
static trivet_status
statement_or_skip(parser *p, trivet_status (*read)(parser *p))
{
    window *w = p->w;
    if (!p->sink->skipped)
        return read(p);
    size_t stack_size = p->stack.size;
    uint64_t column = window_column(w, w->at), line = w->line;
    trivet_status status = read(p);
    if (!may_skip(p, status))
        return status;
    TRY(turtle_report(p));
    p->stack.size = stack_size;
    p->depth = 0;
    p->term_is_bad = false;
    bool has_moved = window_column(w, w->at) != column || w->line != line;
    return final_unless_ok(p, recover_statement(w, p->in_block, has_moved, p->err));
}

/* Cuts a part here if it can, and otherwise reads a statement. */
static inline trivet_status
part_or_statement(parser *p, trivet_status (*read)(parser *p))
{
    bool was_cut = false;
    if (p->parts)
        TRY(turtle_cut_part(p, &was_cut));
    return was_cut ? skip_space(p) : statement_or_skip(p, read);
}

/* Graphs */

static trivet_status
triples_in_graph(parser *p)
{
    node head;
    subject_form form;
    TRY(subject(p, &head, &form));
    TRY(rest_of_triples(p, &head, form));
    return lex_peek(p->w) == '}' ? TRIVET_OK : expect(p, '.', "'.', ';', ',' or '}'");
}

static trivet_status
wrapped_graph(parser *p, node name)
{
    window *w = p->w;
    if (lex_peek(w) != '{')
        return lex_expected(w, "'{'", p->err);
    if (p->format == TRIVET_FORMAT_TURTLE)
        return final_unless_ok(
            p, window_fail(w, w->at, p->err, TRIVET_SYNTAX,
                           "Turtle has no graphs in { }; is this TriG? use --format trig"));
    if (name.kind != TRIVET_UNBOUND && w->options.triples_only)
        return window_fail(w, w->at, p->err, TRIVET_SYNTAX, GRAPH_REFUSED);
    p->graph = name;
    p->in_block = true;
    TRY(consume(p, 1));
    if (lex_peek(w) == '}' && name.kind == TRIVET_IRI && !name.is_bad && p->sink->empty_graph)
        TRY(p->sink->empty_graph(p->sink->context,
                                 (span){p->stack.data + name.start, name.text_end - name.start},
                                 p->err));
    while (lex_peek(w) != '}') {
        /* With a '}' missing, later triples have gone into the wrong graph. */
        if (w->at == w->end)
            return final_unless_ok(p, lex_expected(w, "'}'", p->err));
        TRY(part_or_statement(p, triples_in_graph));
    }
    p->graph = (node){0};
    p->in_block = false;
    return consume(p, 1);
}

static trivet_status
graph_after_keyword(parser *p)
{
    node name;
    TRY(turtle_iri_or_blank_node(p, "a graph's name", &name));
    return wrapped_graph(p, name);
}

static trivet_status
triples_or_graph(parser *p)
{
    node head;
    subject_form form;
    TRY(subject(p, &head, &form));
    if (form == SUBJECT_NAME && lex_peek(p->w) == '{')
        return wrapped_graph(p, head);
    TRY(rest_of_triples(p, &head, form));
    return expect(p, '.', "'.', ';' or ','");
}

/* Directives */

/* After an error `out` is empty, since the value that it had would give wrong IRIs. */
static trivet_status
iriref_into(parser *p, buffer *out)
{
    trivet_status status = turtle_iriref(p);
    out->size = 0;
    TRY(status);
    TRY(buffer_status(&p->stack, p->err));
    if (!node_from(p, TRIVET_IRI, 0).is_bad)
        buffer_put_span(out, buffer_span(&p->stack));
    return buffer_status(out, p->err);
}

static trivet_status
prefix_id(parser *p)
{
    window *w = p->w;
    span name = {w->at, (size_t)(token_pn_prefix(w->at, w->end) - w->at)};
    w->at += name.size;
    TRY(lex_peek(w) == ':' ? TRIVET_OK : lex_expected(w, "a prefix that ends in ':'", p->err));

    size_t number;
    TRY(turtle_scope_add_prefix(&p->scope, name, &number, p->err));
    TRY(consume(p, 1));
    TRY(iriref_into(p, &p->scope.namespaces[number]));
    if (!p->sink->prefix || !p->scope.namespaces[number].size)
        return TRIVET_OK;
    return p->sink->prefix(p->sink->context, p->scope.prefix_names.strings[number],
                           buffer_span(&p->scope.namespaces[number]), p->err);
}

static trivet_status
version(parser *p)
{
    trivet_status status;
    while ((status = lex_version(p->w, &p->unescaped, p->err)) == TRIVET_DONE)
        TRY(window_advance(p->w, p->err));
    TRY(status);
    p->may_be_rdf_star = false;
    return skip_space(p);
}

static trivet_status
directive(parser *p)
{
    window *w = p->w;
    span word = {w->at, (size_t)(token_langtag(w->at + 1, w->end) - w->at)};
    bool is_prefix = span_equal(word, SPAN("@prefix"));
    bool is_version = span_equal(word, SPAN("@version"));
    if (!is_prefix && !is_version && !span_equal(word, SPAN("@base")))
        return window_fail(w, w->at, p->err, TRIVET_SYNTAX,
                           "expected @prefix, @base or @version, found '%.*s'", SPAN_ARGS(word));
    TRY(consume(p, word.size));
    TRY(is_prefix ? prefix_id(p) : is_version ? version(p) : iriref_into(p, &p->scope.base));
    return expect(p, '.', "the '.' that ends @prefix, @base and @version");
}

trivet_status
turtle_statement(parser *p)
{
    p->stack.size = 0;
    p->abbreviated = false;
    if (lex_skip_bom(p->w))
        return skip_space(p);
    if (lex_peek(p->w) == '@')
        return directive(p);
    if (lex_peek(p->w) == '{')
        return wrapped_graph(p, (node){0});
    span word = lex_keyword(p->w);
    bool is_prefix = span_equal_ignoring_case(word, SPAN("prefix"));
    bool is_base = span_equal_ignoring_case(word, SPAN("base"));
    bool is_version = span_equal_ignoring_case(word, SPAN("version"));
    if (!is_prefix && !is_base && !is_version && !span_equal_ignoring_case(word, SPAN("graph")))
        return triples_or_graph(p);
    TRY(consume(p, word.size));
    return is_prefix    ? prefix_id(p)
           : is_version ? version(p)
           : is_base    ? iriref_into(p, &p->scope.base)
                        : graph_after_keyword(p);
}

trivet_status
turtle_statements(parser *p)
{
    TRY(buffer_status(&p->scope.base, p->err));
    TRY(skip_space(p));
    while (p->w->at < p->w->end)
        TRY(part_or_statement(p, p->in_block ? triples_in_graph : turtle_statement));
    return TRIVET_OK;
}

void
turtle_parser_init(parser *p, window *w, trivet_format format, const reader_sink *sink,
                   trivet_error *err)
{
    *p = (parser){.w = w, .format = format, .sink = sink, .err = err, .may_be_rdf_star = true};
    p->stack = p->unescaped = p->part = (buffer){.budget = w->options.budget};
    turtle_scope_init(&p->scope, w->options.budget);
}

void
turtle_parser_free(parser *p)
{
    turtle_scope_free(&p->scope);
    buffer_free(&p->stack);
    buffer_free(&p->unescaped);
    buffer_free(&p->part);
}

trivet_status
turtle_parse(window *w, trivet_format format, const char *base, const reader_sink *sink,
             trivet_error *err)
{
    parser p;
    turtle_parser_init(&p, w, format, sink, err);
    buffer_puts(&p.scope.base, base ? base : "");
    trivet_status status = turtle_statements(&p);
    turtle_parser_free(&p);
    return status;
}
