/* One JSON value as a tree in an arena. yajl parses it, and strings without escapes stay where they
 * are in the text, so a value costs no call of malloc. */
#ifndef RDF_JSONLD_JSON_TREE_H
#define RDF_JSONLD_JSON_TREE_H

#include "base/arena.h"
#include "base/json.h"

#define JSON_MAX_DEPTH 1000

typedef enum {
    JSON_IS_NULL,
    JSON_IS_BOOLEAN,
    JSON_IS_NUMBER,
    JSON_IS_STRING,
    JSON_IS_ARRAY,
    JSON_IS_OBJECT,
    JSON_IS_DEFERRED, /* A large value that is still on disk, with the text "[]" or "{}". */
} json_kind;

typedef struct json_node {
    json_kind kind;
    span key;       /* Of an object's member. */
    span text;      /* The characters of a string; any other value as it was written. */
    const char *at; /* Where the member or the value starts in the text. */
    struct json_node *first, *next;
} json_node;

/* Start zeroed. Parsing many values with one parser saves setting yajl up for each. */
typedef struct {
    struct yajl_handle_t *yajl;
    const char *fault; /* Where in the text the last parse failed. */

    arena *nodes;
    span text, key;
    const char *key_at, *token_end;
    json_node *root, *open, *previous;
    unsigned depth;
    bool is_flushing;
    trivet_error *err;
} json_parser;

/* The text must hold exactly one value, and outlive the tree. An error has no position. */
trivet_status json_parser_run(json_parser *p, span text, arena *nodes, json_node **out,
                              trivet_error *err);
void json_parser_free(json_parser *p);
/* The same with a parser of its own. The message of a syntax error names the line. */
trivet_status json_parse(span text, arena *nodes, json_node **out, trivet_error *err);

/* The last member of that name, or NULL. */
const json_node *json_member(const json_node *object, span key);

static inline bool
json_is_text(const json_node *value, span text)
{
    return value->kind == JSON_IS_STRING && span_equal(value->text, text);
}

static inline bool
json_says_true(const json_node *value)
{
    return value->kind == JSON_IS_BOOLEAN && value->text.data[0] == 't';
}

/* Visits the elements of an array, or else the value itself. */
#define FOR_EACH_JSON(element, value)                                                              \
    for (const json_node *(element) = (value)->kind == JSON_IS_ARRAY ? (value)->first : (value);   \
         (element); (element) = (value)->kind == JSON_IS_ARRAY ? (element)->next : NULL)

void json_put_tree(json_output *j, const json_node *value);
/* Appends the canonical form of RFC 8785. */
void json_write_canonical(buffer *out, const json_node *value);

#endif
