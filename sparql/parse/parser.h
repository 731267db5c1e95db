/* The state of one parse, and what the files of this folder offer one another.
 *
 * rasqal alters literals, lacks paths and EXISTS and crashes on some valid text, so it never sees
 * the user's own. One pass over the lexemes builds terms, triples, paths and VALUES directly, and
 * lowers all else to a text of placeholders (lowered.h). rasqal parses that: group structure,
 * precedence, built-ins, aggregates, projection and modifiers. Its tree is then lifted into ours,
 * by section 18.2 of the specification. Scope is checked on the way down, in the order of the text.
 */
#ifndef SPARQL_PARSE_PARSER_H
#define SPARQL_PARSE_PARSER_H

#include "base/buffer.h"
#include "base/hash.h"
#include "sparql/parse/lexer.h"
#include "sparql/parse/parse.h"

/* Limits; docs/sparql.md lists them. */
enum {
    MAX_TEXT_SIZE = 1 << 30,
    DEFAULT_NESTING = 500,
    MAX_TREE_DEPTH = 2000,
    MAX_GROUP_ELEMENTS = 10000, /* rasqal takes quadratic time in this and the next. */
    MAX_CLAUSE_ITEMS = 5000,
    MAX_OPERATORS = 50000, /* rasqal frees a chain of operators recursively. */
    MAX_LOWERED_TOKENS = 2000000,
};

/* While parsing, every sub-select has variables of its own; parser_finish merges those that it
 * projects with the ones outside. */
typedef struct {
    variable_info info;
    size_t name;         /* In variable_scope.names. */
    unsigned level;      /* How many sub-selects enclose it. */
    var_id shadowed;     /* The variable that had this name before. */
    var_id previous;     /* The named variable made before it at the same level. */
    var_id exported;     /* The same variable, one level out. */
    size_t last_mention; /* One past its last entry in variable_scope.mentions, or 0. */
    bool is_key, is_computed_key, is_column;
    const char *computed_at;      /* Where SELECT names it after AS. */
    const char *after_annotation; /* Its last use in a group that has had such a service. */
    var_id sample;                /* The result of its SAMPLE, which replaces it above GROUP BY. */
} parsed_variable;

typedef struct {
    var_id variable;
    size_t earlier;          /* Its last_mention before this one. */
    const char *assigned_at; /* Set if AS or VALUES gives it a value here. */
} mention;

typedef struct {
    parsed_variable *variables; /* By var_id. */
    size_t count;
    string_table names;
    var_id *by_name;
    unsigned level;
    var_id newest; /* The last named variable made at this level. */
    /* The variables in scope (section 18.2.1), in the order of the text. Those of the innermost
     * open group are a suffix of this list. */
    mention *mentions;
    size_t mention_count, mention_capacity;
} variable_scope;

typedef struct {
    const void *owner; /* The basic graph pattern, template or operation that it belongs to. */
    slot node;
} blank_label;

typedef struct {
    const parse_options *options;
    request *request;
    trivet_error *err;
    span source;
    lexeme next;
    const char *consumed; /* The end of the lexeme before `next`. */
    const char *failed_at;
    unsigned nesting, max_nesting;
    arena scratch;
    buffer draft; /* Holds a text while it is being put together. */
    struct grammar *grammar;

    const term *base;
    const char *base_used_at;
    string_table prefix_names; /* Numbered as request->prefixes is. */
    const char **prefix_used_at;
    const term *recent_iris[128]; /* By hash, so that repeated IRIs share their memory. */

    variable_scope scope;
    string_table label_names;
    blank_label *labels;
    size_t blank_count;

    bool values_are_due; /* The next group starts with the given values. */
    unsigned open_services;
    struct annotation *annotations; /* Those still to be applied, the latest first. */
    unsigned annotation_count, open_annotations;
} parser;

/* Lexemes and errors: parser.c */

void parser_advance(parser *p);
lexeme parser_peek(const parser *p);
bool parser_accept(parser *p, int kind);
bool parser_accept_word(parser *p, const char *word);
trivet_status parser_expect(parser *p, char mark);
trivet_status parser_expect_word(parser *p, const char *word);

static inline bool
parser_at_word(const parser *p, const char *word)
{
    return p->next.kind == LEX_WORD && span_equal_ignoring_case(p->next.text, span_of(word));
}

static inline bool
parser_at_iri(const parser *p)
{
    return p->next.kind == LEX_IRI || p->next.kind == LEX_PREFIXED_NAME;
}

#define RDF_STAR_TERM                                                                              \
    "<< s p o >> as a value is the older RDF-star syntax; SPARQL 1.2 writes a triple term as "     \
    "<<( s p o )>>"

/* These are macros so that analysers see the status. `expected` may be NULL. */
void parser_describe_unexpected(parser *p, lexeme found, const char *expected);
#define parser_unexpected(p, expected)                                                             \
    (parser_describe_unexpected((p), (p)->next, (expected)), TRIVET_SYNTAX)
#define parser_fail(p, at, ...)                                                                    \
    ((p)->failed_at = (at), error_set((p)->err, TRIVET_SYNTAX, __VA_ARGS__))
#define parser_refuse(p, ...)                                                                      \
    ((p)->failed_at = (p)->next.text.data, error_set((p)->err, TRIVET_LIMIT, __VA_ARGS__))
#define parser_no_memory(p) out_of_memory((p)->scratch.budget, (p)->err)

/* Call these two around each level of recursion, to enforce the limit on nesting. */
trivet_status parser_enter(parser *p);
void parser_leave(parser *p);

/* Memory: parser.c */

/* Makes room for one more item in an array. Only this function may have allocated the array. */
bool parser_grow(arena *a, void *items, size_t count, size_t item_size);
#define PARSER_APPEND(p, a, items, count, ...)                                                     \
    (parser_grow((a), &(items), (count), sizeof *(items))                                          \
         ? ((items)[(count)++] = (__VA_ARGS__), TRIVET_OK)                                         \
         : parser_no_memory(p))
/* APPEND is for an array in the request's arena, and APPEND_SCRATCH for one that is freed with the
 * parser. */
#define APPEND(p, ...) PARSER_APPEND((p), &(p)->request->arena, __VA_ARGS__)
#define APPEND_SCRATCH(p, ...) PARSER_APPEND((p), &(p)->scratch, __VA_ARGS__)

/* If the caller wants a source map, adds to it the text from `start` to the last lexeme read. */
trivet_status parser_locate(parser *p, int kind, const void *node, const char *start);
/* The same for a constant, which is replaced by a copy that stands for this one place. */
trivet_status parser_locate_constant(parser *p, const term **constant, const char *start);

trivet_status parser_new_expr(parser *p, expr_kind kind, expr **out);
/* Replaces *e by a new expression that has it as its first argument. */
trivet_status parser_apply(parser *p, expr_kind kind, expr **e);
trivet_status parser_new_node(parser *p, algebra_kind kind, algebra **out);
/* Replaces *tree by a new node that has it as its first input. */
trivet_status parser_wrap(parser *p, algebra_kind kind, algebra **tree);

/* Constants: terms.c */

trivet_status parser_set_base(parser *p, span base);
trivet_status parser_prologue(parser *p);
/* The declarations that the text since `start` relies on. */
trivet_status parser_prologue_since(parser *p, const char *start, span *out);
trivet_status parser_make_iri(parser *p, span iri, const term **out);
trivet_status parser_iri(parser *p, const term **out);
trivet_status parser_string(parser *p, span *out);
/* Copies the tag into the request's arena, in its conventional case. */
trivet_status parser_language_tag(parser *p, span written, span *out);
bool parser_at_constant(const parser *p);
trivet_status parser_constant(parser *p, const term **out);

/* Variables: scope.c */

trivet_status parser_variable(parser *p, var_id *out);
trivet_status parser_named_variable(parser *p, span name, var_id *out);
/* The variable of this name in the innermost open SELECT, or VAR_NONE. */
var_id parser_find_variable(const parser *p, span name);
trivet_status parser_hidden_variable(parser *p, const char *stem, var_id *out);
trivet_status parser_bring_into_scope(parser *p, var_id variable);
/* The same for a variable that AS or VALUES binds. */
trivet_status parser_assign(parser *p, var_id variable, const char *at);
/* Fails if the mentions from `right` on assign to a variable that is mentioned from `left` up to
 * there. */
trivet_status parser_check_lateral(parser *p, size_t left, size_t right);
/* `since` is an earlier value of scope.mention_count. */
bool parser_in_scope(const parser *p, var_id variable, size_t since);
trivet_status parser_list_scope(parser *p, size_t since, var_list *out);
void parser_drop_scope(parser *p, size_t since);

typedef struct {
    size_t mention_count;
    var_id newest;
} outer_scope;

outer_scope parser_open_select(parser *p);
trivet_status parser_close_select(parser *p, outer_scope outer, var_list projected);

static inline parsed_variable *
parser_lookup(const parser *p, var_id variable)
{
    return &p->scope.variables[variable];
}

/* Gives the variables their final numbers, and checks the depth of the trees: finish.c */

trivet_status parser_finish(parser *p);

/* Triples, paths and VALUES: triples.c, path.c and values.c */

typedef enum {
    TRIPLES_PATTERN,
    TRIPLES_CONSTRUCT_WHERE,
    TRIPLES_TEMPLATE,
    TRIPLES_DELETE_TEMPLATE,
    TRIPLES_INSERT_DATA,
    TRIPLES_DELETE_DATA,
} triples_kind;

typedef struct {
    algebra **items;
    size_t count;
} node_list;

typedef struct {
    triples_kind kind;
    quad_patterns *quads;
    const void *owner; /* Identifies the scope of its blank node labels. */
    slot graph;
    /* The triples that have a property path, and the triple terms that are no constants. */
    node_list nodes;
} triples_block;

static inline bool
triples_are_data(const triples_block *block)
{
    return block->kind == TRIPLES_INSERT_DATA || block->kind == TRIPLES_DELETE_DATA;
}

bool parser_at_triples(const parser *p);
/* Triples, with the dots between and after them, for as long as they last. */
trivet_status parser_triples(parser *p, triples_block *block);
/* The same in braces; with GRAPH blocks if `quads`. Adds its triple terms to *terms. */
trivet_status parser_template(parser *p, triples_kind kind, bool quads, quad_patterns *out,
                              node_list *terms);
trivet_status parser_variable_or_iri(parser *p, slot *out);
trivet_status parser_new_blank(parser *p, const term **out);

bool parser_at_path(const parser *p);
/* An IRI or `a`. */
trivet_status parser_predicate(parser *p, const term **out);
trivet_status parser_path(parser *p, path **out);

trivet_status parser_values(parser *p, algebra **out);
/* The values of the options, which must have some. */
trivet_status parser_given_values(parser *p, algebra **out);
/* Joins those, if there are any, with a WHERE clause that is no group. */
trivet_status parser_join_given_values(parser *p, algebra **pattern);

/* Triple terms: triple_terms.c */

/* Gives a constant, or else a hidden variable, whose node is added to the block. */
trivet_status parser_triple_term(parser *p, triples_block *block, const slot parts[], slot *out);
/* From "<<(" on, as VALUES has it. */
trivet_status parser_constant_triple_term(parser *p, const term **out);
/* Makes the pattern bind the variables of some triple terms: by matching them, or by computing them
 * for a template. */
trivet_status parser_join_triple_terms(parser *p, node_list terms, algebra **pattern);
trivet_status parser_bind_triple_terms(parser *p, node_list terms, quad_patterns template,
                                       algebra **pattern);

/* Larger productions: group.c, query.c and operations.c */

trivet_status parser_group(parser *p, algebra **out);
/* The group of a query's or an operation's own WHERE, which starts with any given values. */
trivet_status parser_outermost_group(parser *p, algebra **out);
trivet_status parser_sub_select(parser *p, algebra **out);
trivet_status parser_query(parser *p);
/* Any number of clauses that start with the keyword, FROM or USING. */
trivet_status parser_dataset(parser *p, const char *keyword, dataset_clause *out);
bool parser_at_operation(const parser *p);
trivet_status parser_update(parser *p);

#endif
