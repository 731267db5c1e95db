/* SPARQL text to algebra. */
#ifndef SPARQL_PARSE_PARSE_H
#define SPARQL_PARSE_PARSE_H

#include "sparql/algebra/request.h"

typedef enum { PREFIX_UNKNOWN, PREFIX_FOUND, PREFIX_AMBIGUOUS } prefix_lookup;

/* Where one piece of a query is written. */
typedef struct {
    enum {
        SOURCE_CONSTANT, /* `node` is a term, which no other place shares. */
        SOURCE_VARIABLE, /* `node` is an expr. */
        SOURCE_TRIPLES,  /* A subject with all its predicates and objects. */
        SOURCE_WHERE,    /* The outermost WHERE clause with its keyword, or where it would be. */
    } kind;
    const void *node;
    span text; /* Within the text that was parsed. */
} source_location;

/* Lives in the request's arena. Start zeroed. */
typedef struct {
    source_location *items;
    size_t count;
} source_map;

/* A VALUES clause that is not in the text. Cells lie row after row, and NULL is UNDEF. */
typedef struct {
    const span *names;
    size_t width;
    const term **cells;
    size_t rows;
    bool *is_used; /* By column. The parser sets it if the text has that variable, or a *. */
} given_values;

typedef struct {
    trivet_expect expect;
    span base;          /* Empty: a relative IRI is an error. */
    unsigned max_depth; /* 0: the default. */
    /* Asked about a prefix that the text has not declared; may be NULL. *iri is copied at once. */
    prefix_lookup (*find_prefix)(void *context, span name, span *iri);
    void *context;
    const struct function_registry *functions; /* NULL: every call by IRI is unknown. */
    budget *parent_budget;      /* Also charged for the request, until it is freed; may be NULL. */
    source_map *locations;      /* Filled in, unless it is NULL. */
    const given_values *values; /* Starts each outermost WHERE clause; may be NULL. */
} parse_options;

/* Safe on any thread. The request borrows nothing but the parent budget and the given cells. */
trivet_status sparql_parse(span text, const parse_options *options, request **out,
                           trivet_error *err);
void request_free(request *r);

/* The line and the column of a place in the text, as an error gives them. */
void sparql_locate(span source, const char *at, uint64_t *line_number, uint64_t *column);

#endif
