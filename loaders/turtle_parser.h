/* What the files of the Turtle parser share. */
#ifndef LOADERS_TURTLE_PARSER_H
#define LOADERS_TURTLE_PARSER_H

#include "loaders/turtle.h"
#include "loaders/turtle_scope.h"

/* A term on the stack: its text, then its datatype or language. */
typedef struct {
    trivet_term_kind kind;
    bool has_language;
    bool is_bad; /* The term had an error, which was reported. */
    size_t start, text_end, end;
} node;

typedef struct {
    window *w;
    trivet_format format;
    const reader_sink *sink;
    trivet_error *err;

    turtle_scope scope;
    buffer stack, unescaped;
    node graph;
    bool in_block;
    unsigned depth;
    uint64_t anonymous_nodes;
    bool may_be_rdf_star; /* No sign of RDF 1.2 has been seen, and no note given. */
    bool abbreviated;     /* The statement has a prefixed name, so it is no line of N-Quads. */

    bool term_is_bad;    /* The term that is being read had an error. */
    bool error_is_final; /* The error in *err cannot be skipped. */

    const part_sink *parts; /* NULL if no parts are cut. */
    buffer part;
    /* By in_block: the offset before which no part is tried, so that no text is skimmed often. */
    uint64_t next_part[2];
} parser;

void turtle_parser_init(parser *p, window *w, trivet_format format, const reader_sink *sink,
                        trivet_error *err);
void turtle_parser_free(parser *p);

/* Parses one statement outside any graph. */
trivet_status turtle_statement(parser *p);
/* Parses to the end of the document. With p->in_block, the text is the inside of a graph. */
trivet_status turtle_statements(parser *p);

trivet_status turtle_predicate_object_list(parser *p, const node *subject);
/* Moves past a bracket of this size, and adds to p->depth. */
trivet_status turtle_open_bracket(parser *p, size_t size);

/* turtle_triple_terms.c */

/* Reads a triple term, or a reified triple, which stands for its reifier. */
trivet_status turtle_bracketed_triple(parser *p, node *out);
/* Reads any number of reifiers and annotation blocks. A block is about the reifier right before it,
 * or else about a new one. */
trivet_status turtle_annotation(parser *p, const node *subject, const node *predicate,
                                const node *value);

/* turtle_parts.c */

/* At the start of a statement: if a part can be cut there, hands it over and moves past it. */
trivet_status turtle_cut_part(parser *p, bool *was_cut);

#endif
