/* The state of one diagnosis, and what the files of this folder offer one another.
 *
 * The query is split into parts, and those are narrowed to a core that has no solution although
 * every smaller set has one (parts.c). Examiners then look at the core, each for one kind of cause,
 * and propose findings. All that they learn of the data comes from probes: small queries, which are
 * built as algebra and run as any other (probe.c). A finding may bring an edit of the query's text.
 * The first edit after which the query has an answer ends the search (findings.c).
 *
 * Failures are sticky. After one, probes find nothing and proposals are ignored, so an examiner
 * needs no error handling. Without memory, a text is empty and a node is NULL, which every function
 * here accepts. */
#ifndef SPARQL_DIAGNOSE_DIAGNOSER_H
#define SPARQL_DIAGNOSE_DIAGNOSER_H

#include "rdf/prefix_map.h"
#include "sparql/algebra/inspect.h"
#include "sparql/algebra/print.h"
#include "sparql/diagnose/diagnose.h"
#include "sparql/parse/lexer.h"
#include "sparql/parse/parse.h"

/* Variables that probes may use, as the query does not. A stop is a node within a path. */
enum { SPARE_VALUE, SPARE_SUBJECT, SPARE_OBJECT, SPARE_FIRST_STOP, SPARE_COUNT = 16 };

/* One version of the query: the user's own, or one with edits. */
typedef struct {
    span text;
    request *request;
    source_map locations;
    eval_settings settings; /* With this version's dataset and bindings. */
    var_id spare[SPARE_COUNT];
} query_version;

/* Replaces a piece of the text, which may be empty. */
typedef struct {
    span old;
    const char *new;
} text_edit;

enum { EDITS_MAX = 32 };

typedef struct {
    text_edit items[EDITS_MAX];
    size_t count;
} text_edits;

/* A finding that an examiner proposes. */
typedef struct {
    const char *cause, *message;
    const term *about; /* A constant of the query, which gives the finding its place; or NULL. */
    text_edits edits;
    /* It is true of the data, and so is worth reporting even if its edits bring no answer. */
    bool certain;
} proposal;

typedef struct {
    trivet_finding finding;
    span edited; /* The query after the edits; its data is NULL if there were none. */
} edited_finding;

enum { BRANCHES_MAX = 4 };

typedef struct {
    const request *original;
    const eval_settings *settings;
    const prefix_binding *known;
    size_t known_count;
    arena arena;
    term_reader *reader;
    trivet_status status;
    trivet_error *err;

    query_version query;
    printer printer;
    bool calls_service;
    double search_seconds; /* The time limit of a probe that the diagnosis can do without. */
    unsigned descents_left, stops_used;

    const char *context;   /* Says what the core lies in, such as a UNION; or NULL. */
    const char *core_text; /* Of the core that is being examined. */
    bool core_explained;   /* It has a certain finding, the last of `found`. */
    bool corrected;        /* found[0] has edits after which the query has an answer. */
    edited_finding found[BRANCHES_MAX];
    size_t found_count;
} diagnoser;

static inline bool
diagnoser_is_done(const diagnoser *d)
{
    return d->corrected || d->status != TRIVET_OK || d->arena.failed;
}

/* Versions of the query: version.c */

/* Returns false if the text is no query, and after a failure. */
bool version_parse(diagnoser *d, span text, query_version *out);
void version_free(query_version *v);
/* The pattern that must have a solution for the query to have an answer. */
const algebra *version_body(diagnoser *d, const query_version *v);
/* Whether the node has a solution whenever its one input has. */
bool node_keeps_a_solution(const algebra *node);
bool version_has_answer(diagnoser *d, const query_version *v);
/* The slot's constant, or the term that the caller has bound its variable to; or NULL. */
const term *version_constant(const query_version *v, slot s);

/* Building and running probes: probe.c */

algebra *node_with_inputs(diagnoser *d, algebra model, const algebra *const *inputs, size_t count);
algebra *node_new(diagnoser *d, algebra model, const algebra *input);
const algebra *node_triple(diagnoser *d, slot subject, slot predicate, slot object);
/* Either side may be NULL, which stands for the empty pattern. */
const algebra *node_join(diagnoser *d, const algebra *left, const algebra *right);
/* A NULL input is the empty pattern. */
const algebra *node_filter(diagnoser *d, const expr *condition, const algebra *input);
const algebra *node_in_graph(diagnoser *d, slot graph, const algebra *input);
const algebra *node_limit(diagnoser *d, uint64_t limit, const algebra *input);
const expr *expr_of_variable(diagnoser *d, var_id variable);
/* Keeps the solutions that bind the variable. No message shows this FILTER. */
const algebra *node_requiring(diagnoser *d, var_id variable, const algebra *input);
/* `second` may be NULL. */
const expr *expr_of_call(diagnoser *d, expr_kind kind, const expr *first, const expr *second);

static inline bool
expr_is_arithmetic(const expr *e)
{
    return (e->kind >= EXPR_ADD && e->kind <= EXPR_NEGATE) ||
           (e->kind >= EXPR_ABS && e->kind <= EXPR_FLOOR);
}

static inline bool
expr_is_part_of_moment(const expr *e)
{
    return e->kind >= EXPR_YEAR && e->kind <= EXPR_TZ;
}

static inline slot
spare_slot(const diagnoser *d, int which)
{
    return (slot){.variable = d->query.spare[which]};
}

typedef struct {
    const algebra *pattern;
    const query_version *query;    /* NULL: the present one. */
    const eval_settings *settings; /* NULL: those of that version. */
    bool essential;                /* It is not cut short after `search_seconds`. */
} probe;

/* UNKNOWN: it was cut short, or cannot run without other parts of the query. */
typedef enum { PROBE_UNKNOWN, PROBE_EMPTY, PROBE_MATCHES } probe_outcome;

probe_outcome probe_run(diagnoser *d, probe p);
/* Gives the terms of one solution, NULL where unbound; or NULL if there is no solution. */
const term **probe_row(diagnoser *d, probe p, var_list columns);

/* Receives terms that last for the call, and returns whether it wants more. It must not visit other
 * terms meanwhile. */
typedef bool (*term_visitor)(void *context, const term *terms, size_t count);

/* Visits the distinct values that the expression has in the solutions; at most `limit`. */
void probe_values(diagnoser *d, probe p, const expr *value, uint64_t limit, term_visitor visit,
                  void *context);
/* Copies up to `capacity` of those values, and returns their number. */
size_t probe_examples(diagnoser *d, probe p, const expr *value, const term **out, size_t capacity);
/* Visits the dictionary's terms of one tag, for no longer than a probe may take. */
void probe_dictionary(diagnoser *d, id_tag tag, term_visitor visit, void *context);
bool probe_is_stored(diagnoser *d, const term *t);

/* Parts, and the core among them: parts.c */

typedef enum {
    PART_TRIPLE,
    PART_PATH,
    PART_VALUES,
    PART_CALL,   /* A table function, with its lists. */
    PART_NESTED, /* A UNION, a grouping or a slice, taken as a whole. */
    /* The rest are steps, which work on the solutions of earlier parts. */
    PART_CONDITION, /* One operand of a FILTER's &&. */
    PART_BIND,
    PART_OPTIONAL,
    PART_MINUS,
    PART_LATERAL,
    PART_GRAPH, /* In no set: it is kept with any part that it encloses. */
} part_kind;

typedef uint64_t part_set;

typedef struct {
    part_kind kind;
    const algebra *node;
    const expr *condition;
    const quad_pattern *ends; /* Of a triple or a path. */
    slot graph;               /* The active graph. */
    size_t first;             /* A step's input is the parts from this one up to itself. */
    part_set bit;             /* 0 if the part is never run. */
    var_list binds, mentions;
    part_set neighbours; /* The parts that share a variable with it. */
    part_set *needs;     /* It makes sense only in a set that has a member of each of these. */
    size_t need_count;
} part;

/* Whether it is a pattern inside GRAPH. */
static inline bool
part_is_in_graph(const part *p)
{
    return p->kind < PART_CONDITION && (p->graph.variable || p->graph.constant);
}

/* Whether it calls a table function that is written as a predicate. The call is then the last of
 * its triples, after the cells of its lists and any calls that share them. */
static inline bool
part_is_predicate_call(const part *p)
{
    return p->kind == PART_CALL && p->node->kind == ALGEBRA_BGP;
}

/* What the group of one of Trivet's own services holds. Either may be empty. */
typedef struct {
    quad_patterns settings;
    const algebra *pattern; /* The function runs on its solutions. */
} service_group;

/* Both are empty for any other part. */
service_group part_read_service(diagnoser *d, const part *p);

/* In post-order. */
typedef struct {
    part *items;
    size_t count, capacity;
    part_set all;
} part_list;

part_list parts_split(diagnoser *d, const algebra *pattern);
/* A minimal set of parts that has no solution, or 0. */
part_set parts_find_core(diagnoser *d, const part_list *parts);
/* The set without one part, and without those that cannot do without it. */
part_set parts_without(const part_list *parts, part_set set, const part *removed);
/* The members of the set that shared variables connect to those of `start`. */
part_set parts_connected(const part_list *parts, part_set set, part_set start);

enum { PREDICATES_MAX = 12 };

typedef struct {
    const term *items[PREDICATES_MAX];
    size_t count;
} predicate_list;

/* The first predicates that a path follows. */
predicate_list path_predicates(const path *route);

/* How to put parts together again. */
typedef struct {
    const part_list *parts;
    part_set set;
    const part *replaced; /* If set, `replacement` is joined in its place. */
    /* In place of an EXISTS or a LATERAL, its expressions see that step's input. Elsewhere only
     * the condition of an outermost FILTER does. */
    const algebra *replacement;
    bool without_graphs;
} selection;

const algebra *parts_assemble(diagnoser *d, selection s);

#define FOR_EACH_PART(p, s)                                                                        \
    FOR_EACH (p, (s).parts->items, (s).parts->count)                                               \
        if ((p)->bit & (s).set)

static inline bool
selection_is_single(selection s)
{
    return !(s.set & (s.set - 1));
}

static inline selection
selection_without(selection s, const part *removed)
{
    return (selection){.parts = s.parts, .set = parts_without(s.parts, s.set, removed)};
}

/* Texts for messages, which last as long as the diagnoser: wording.c */

const char *text_printf(diagnoser *d, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *text_of_term(diagnoser *d, const term *t);
const char *text_of_expr(diagnoser *d, const expr *e);
const char *text_of_part(diagnoser *d, const part *p);
/* A line for each part. */
const char *text_of_parts(diagnoser *d, selection s);
/* Such as "a, b and others"; NULL if the expression has no value in any solution. */
const char *text_of_examples(diagnoser *d, const algebra *pattern, const expr *value);

/* Edits of the query's text: edits.c. What is not found has NULL as its data. */

span source_of(const diagnoser *d, const void *node);
/* The location of that kind which holds the text; with NULL for its data, the first of the kind. */
span source_around(const diagnoser *d, int kind, span inner);
lexeme source_lexeme_before(const diagnoser *d, const char *at);
lexeme source_lexeme_after(const diagnoser *d, span text);

/* These do nothing for a place that was not found. */
void edits_replace(text_edits *edits, span old, const char *new);
void edits_surround(text_edits *edits, span old, const char *before, const char *after);
/* The smallest edit after which the query has `new` in the place of `old`. */
text_edits edits_for_constant(diagnoser *d, const term *old, const term *new);
text_edits edits_for_renaming(diagnoser *d, const char *old, const char *new);
/* The term as this query may write it. */
const char *edits_spell(diagnoser *d, const term *t);
span edits_apply(diagnoser *d, text_edits edits);

/* Findings: findings.c */

void propose(diagnoser *d, proposal p);

/* The examiners, in the files constants.c, graphs.c, joins.c, errors.c and conditions.c */

/* `absent` chooses the constants that the store lacks, or else the others. */
void examine_constants(diagnoser *d, selection core, bool absent);
void examine_unmatched_constants(diagnoser *d, selection core);
void examine_graphs(diagnoser *d, selection core);
void examine_directions(diagnoser *d, selection core);
void examine_joins(diagnoser *d, selection core);
void examine_errors(diagnoser *d, selection core);
void examine_conditions(diagnoser *d, selection core);

#endif
