/* What RDF 1.2 adds to Turtle's triples: triple terms, reified triples and annotations. */
#include "loaders/turtle_terms.h"
#include "rdf/triple_term.h"

#define RDF_STAR_NOTICE                                                                            \
    "note: << s p o >> is read as RDF 1.2, where each use is a new blank node that reifies the "   \
    "triple. In the older RDF-star, all uses were one term. To give them one node, name it, as "   \
    "in << s p o ~ :name >>. VERSION \"1.2\" before the first use leaves out this note"

static trivet_status
close_bracket(parser *p, span bracket, const char *expected)
{
    p->depth--;
    return lex_looking_at(p->w, bracket) ? consume(p, bracket.size)
                                         : lex_expected(p->w, expected, p->err);
}

static trivet_status
push_triple_term(parser *p, const node parts[TRIPLE_PARTS], node *out)
{
    TRY(buffer_status(&p->stack, p->err));
    term made = {0}, terms[TRIPLE_PARTS];
    for (unsigned i = 0; i < TRIPLE_PARTS; i++) {
        terms[i] = term_of(p, &parts[i]);
        p->term_is_bad |= parts[i].is_bad;
    }
    trivet_status status =
        p->term_is_bad ? TRIVET_OK : triple_term_build(&p->unescaped, terms, &made, p->err);
    if (status == TRIVET_LIMIT)
        window_locate(p->w, p->w->at, p->err);
    *out = push(p, TRIVET_TRIPLE, made.text);
    return status;
}

/* Moves the last node, which is no literal, down the stack over what it was made from. */
static void
move_down(parser *p, node *n, size_t start)
{
    size_t size = n->end - n->start;
    if (size)
        memmove(p->stack.data + start, p->stack.data + n->start, size);
    n->start = start;
    n->text_end = n->end = p->stack.size = start + size;
}

/* Reads the reifier if there is one, or else makes one up, and says that it reifies the triple. */
static trivet_status
reifier(parser *p, const node parts[TRIPLE_PARTS], node *out)
{
    window *w = p->w;
    bool is_named = false;
    if (lex_peek(w) == '~') {
        p->may_be_rdf_star = false;
        TRY(consume(p, 1));
        is_named = w->at < w->end && !strchr(">]{}|~,;.", *w->at);
    }
    if (is_named)
        TRY(turtle_iri_or_blank_node(p, "a reifier", out));
    else
        *out = push_anonymous(p, ++p->anonymous_nodes);
    node reifies = push(p, TRIVET_IRI, SPAN(RDF_NS "reifies")), triple;
    TRY(push_triple_term(p, parts, &triple));
    TRY(emit(p, out, &reifies, &triple, &p->graph));
    p->stack.size = out->end;
    return TRIVET_OK;
}

/* A reified triple may hold others, and a triple term only another triple term. */
static trivet_status
triple_parts(parser *p, bool is_reified, node parts[TRIPLE_PARTS])
{
    window *w = p->w;
    TRY(is_reified && lex_at_double_bracket(w) && w->at[2] != '('
            ? turtle_bracketed_triple(p, &parts[SUBJECT])
            : turtle_iri_or_blank_node(p, "a subject", &parts[SUBJECT]));
    TRY(turtle_verb(p, &parts[PREDICATE]));
    if (lex_at_double_bracket(w) && (is_reified || w->at[2] == '('))
        return turtle_bracketed_triple(p, &parts[OBJECT]);
    return lex_peek(w) == '[' ? turtle_iri_or_blank_node(p, "an object", &parts[OBJECT])
                              : turtle_simple_object(p, &parts[OBJECT]);
}

static void
note_rdf_star(parser *p)
{
    trivet_error notice;
    p->may_be_rdf_star = false;
    (void)window_fail(p->w, p->w->at, &notice, TRIVET_OK, RDF_STAR_NOTICE);
    if (p->sink->notice)
        p->sink->notice(p->sink->context, &notice);
}

trivet_status
turtle_bracketed_triple(parser *p, node *out)
{
    size_t start = p->stack.size;
    bool is_reified = p->w->at[2] != '(';
    node parts[TRIPLE_PARTS];
    p->may_be_rdf_star &= is_reified;
    TRY(turtle_open_bracket(p, is_reified ? 2 : 3));
    TRY(triple_parts(p, is_reified, parts));
    if (p->may_be_rdf_star && lex_looking_at(p->w, SPAN(">>")))
        note_rdf_star(p);
    /* As in object_is_complete. */
    parts[OBJECT].is_bad |= is_reified && lex_peek(p->w) != '>' && lex_peek(p->w) != '~';
    TRY(is_reified ? reifier(p, parts, out) : push_triple_term(p, parts, out));
    TRY(buffer_status(&p->stack, p->err));
    move_down(p, out, start);
    return is_reified ? close_bracket(p, SPAN(">>"), "'>>'")
                      : close_bracket(p, SPAN(")>>"), "')>>'");
}

trivet_status
turtle_annotation(parser *p, const node *subject, const node *predicate, const node *value)
{
    window *w = p->w;
    while (lex_peek(w) == '~' || lex_looking_at(w, SPAN("{|"))) {
        node about;
        TRY(reifier(p, (node[]){*subject, *predicate, *value}, &about));
        if (lex_looking_at(w, SPAN("{|"))) {
            TRY(turtle_open_bracket(p, 2));
            TRY(turtle_predicate_object_list(p, &about));
            TRY(close_bracket(p, SPAN("|}"), "';', ',' or '|}'"));
        }
        p->stack.size = about.start;
    }
    return TRIVET_OK;
}
