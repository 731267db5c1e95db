#include "rdf/jsonld/json_tree.h"

#include <yajl/yajl_parse.h>

#include "rdf/token.h"

/* These two return 0, which stops yajl. */

static int
refuse(json_parser *p, const char *at, trivet_status status, const char *message)
{
    error_describe(p->err, status, "%s", message);
    p->fault = at;
    return 0;
}

static int
refuse_for_memory(json_parser *p)
{
    memory_describe_failure(p->nodes->budget, p->err);
    p->fault = p->text.data;
    return 0;
}

/* The token that yajl has just read, as it was written. */
static inline span
take_token(json_parser *p)
{
    const char *start = p->token_end;
    p->token_end =
        p->text.data + (p->is_flushing ? p->text.size : yajl_get_bytes_consumed(p->yajl));
    while (start < p->token_end && (*start <= ' ' || *start == ',' || *start == ':'))
        start++;
    return (span){start, (size_t)(p->token_end - start)};
}

static inline int
add_node(json_parser *p, json_kind kind, span token, span text)
{
    if (p->root && !p->open)
        return refuse(p, token.data, TRIVET_SYNTAX, "malformed JSON: text follows the value");
    json_node *node = arena_reserve(p->nodes, sizeof *node);
    if (!node)
        return refuse_for_memory(p);
    *node = (json_node){kind, p->key, text, p->key.data ? p->key_at : token.data, NULL, NULL};
    *(p->previous ? &p->previous->next : p->open ? &p->open->first : &p->root) = node;
    p->previous = node;
    p->key = (span){0};
    return 1;
}

static int
add_plain(json_parser *p, json_kind kind)
{
    span token = take_token(p);
    while (p->is_flushing && token.size && token.data[token.size - 1] <= ' ')
        token.size--;
    return add_node(p, kind, token, token);
}

static int
on_null(void *p)
{
    return add_plain(p, JSON_IS_NULL);
}

static int
on_boolean(void *p, int value)
{
    (void)value;
    return add_plain(p, JSON_IS_BOOLEAN);
}

static int
on_number(void *p, const char *text, size_t size)
{
    (void)text, (void)size;
    return add_plain(p, JSON_IS_NUMBER);
}

/* 'h' for the escape of a high surrogate, 'l' for that of a low one, and 0 for anything else. */
static char
surrogate_at(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u' || ascii_lower(at[2]) != 'd')
        return 0;
    char digit = ascii_lower(at[3]);
    return digit >= 'c' ? 'l' : digit >= '8' ? 'h' : 0;
}

/* yajl would turn half of a pair into some other character. */
static const char *
find_lone_surrogate(span token)
{
    const char *end = token.data + token.size;
    for (const char *at = token.data; at < end && (at = memchr(at, '\\', (size_t)(end - at)));) {
        char half = surrogate_at(at, end);
        if (half && (half == 'l' || surrogate_at(at + 6, end) != 'l'))
            return at;
        at += half ? 12 : 2;
    }
    return NULL;
}

static inline int
keep_string(json_parser *p, span token, span decoded, span *out)
{
    *out = (span){token.data + 1, decoded.size};
    if (decoded.size + 2 == token.size) /* Every escape is longer than what it stands for. */
        return 1;
    const char *lone = find_lone_surrogate(token);
    if (lone)
        return refuse(p, lone, TRIVET_SYNTAX, "this escape is half of a surrogate pair");
    *out = arena_span(p->nodes, decoded);
    return out->data ? 1 : refuse_for_memory(p);
}

static int
on_string(void *context, const unsigned char *text, size_t size)
{
    span token = take_token(context), kept;
    return keep_string(context, token, (span){(const char *)text, size}, &kept) &&
           add_node(context, JSON_IS_STRING, token, kept);
}

static int
on_key(void *context, const unsigned char *text, size_t size)
{
    json_parser *p = context;
    span token = take_token(p);
    p->key_at = token.data;
    return keep_string(p, token, (span){(const char *)text, size}, &p->key);
}

/* While a container is open, its `next` is the container around it. */
static int
open_container(json_parser *p, json_kind kind)
{
    if (!add_plain(p, kind))
        return 0;
    if (++p->depth > JSON_MAX_DEPTH) {
        error_describe(p->err, TRIVET_LIMIT, "JSON is nested more than %d deep", JSON_MAX_DEPTH);
        p->fault = p->previous->text.data;
        return 0;
    }
    p->previous->next = p->open;
    p->open = p->previous;
    p->previous = NULL;
    return 1;
}

static int
on_object(void *p)
{
    return open_container(p, JSON_IS_OBJECT);
}

static int
on_array(void *p)
{
    return open_container(p, JSON_IS_ARRAY);
}

static int
on_close(void *context)
{
    json_parser *p = context;
    json_node *closed = p->previous = p->open;
    take_token(p);
    closed->text.size = (size_t)(p->token_end - closed->text.data);
    p->open = closed->next;
    closed->next = NULL;
    p->depth--;
    return 1;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_close,
    .yajl_start_array = on_array,
    .yajl_end_array = on_close,
};

/* What other languages allow, and yajl describes vaguely. NULL for anything else. */
static const char *
common_mistake(span text, const char *at)
{
    span rest = {at, (size_t)(text.data + text.size - at)};
    if (span_starts_with(rest, SPAN("NaN")) || span_starts_with(rest, SPAN("Infinity")) ||
        span_starts_with(rest, SPAN("-Infinity")))
        return "NaN and Infinity are no numbers in JSON";
    if (span_starts_with(rest, SPAN("'")))
        return "strings need double quotes";
    while (at > text.data && token_is(at[-1], CHAR_SPACE))
        at--;
    bool closes = span_starts_with(rest, SPAN("}")) || span_starts_with(rest, SPAN("]"));
    return closes && at > text.data && at[-1] == ',' ? "a comma may not come last" : NULL;
}

static trivet_status
describe_malformed(json_parser *p)
{
    p->fault = take_token(p).data;
    const char *mistake = common_mistake(p->text, p->fault);
    if (mistake)
        return error_set(p->err, TRIVET_SYNTAX, "malformed JSON: %s", mistake);
    unsigned char *said = yajl_get_error(p->yajl, 0, NULL, 0);
    const char *reason = said ? strstr((const char *)said, ": ") : NULL;
    reason = reason ? reason + 2 : "";
    size_t size = strcspn(reason, "\n");
    size -= size && reason[size - 1] == '.';
    error_describe(p->err, TRIVET_SYNTAX, "malformed JSON: %.*s", (int)size, reason);
    yajl_free_error(p->yajl, said);
    return TRIVET_SYNTAX;
}

static trivet_status
feed(json_parser *p)
{
    yajl_status status = yajl_parse(p->yajl, (const unsigned char *)p->text.data, p->text.size);
    if (status == yajl_status_ok && !p->root) { /* Only what follows a number shows its end. */
        p->is_flushing = true;
        status = yajl_parse(p->yajl, (const unsigned char *)" ", 1);
    }
    if (status != yajl_status_ok)
        return status == yajl_status_error ? describe_malformed(p) : p->err->status;
    p->is_flushing = true;
    span rest = take_token(p);
    p->fault = rest.data;
    if (!p->root || p->open)
        return error_set(p->err, TRIVET_SYNTAX, "malformed JSON: it ends before its value does");
    return rest.size ? error_set(p->err, TRIVET_SYNTAX, "malformed JSON: text follows the value")
                     : TRIVET_OK;
}

static trivet_status
start_yajl(json_parser *p, trivet_error *err)
{
    if (!(p->yajl = yajl_alloc(&callbacks, NULL, p)))
        return out_of_memory(NULL, err);
    yajl_config(p->yajl, yajl_allow_multiple_values, 1);
    yajl_config(p->yajl, yajl_dont_validate_strings, 1); /* Its check lets surrogates pass. */
    return TRIVET_OK;
}

trivet_status
json_parser_run(json_parser *p, span text, arena *nodes, json_node **out, trivet_error *err)
{
    *p = (json_parser){p->yajl, .nodes = nodes, .text = text, .token_end = text.data, .err = err};
    if ((p->fault = utf8_find_invalid(text)))
        return error_set(err, TRIVET_SYNTAX,
                         "this is not UTF-8 (byte 0x%02X); if the file is in Latin-1 or "
                         "Windows-1252, convert it",
                         (unsigned char)*p->fault);
    p->fault = text.data;
    if (!p->yajl)
        TRY(start_yajl(p, err));
    /* yajl's buffer for a string with escapes may grow as large as the text. */
    if (!budget_charge(nodes->budget, text.size))
        return out_of_memory(nodes->budget, err);
    trivet_status status = feed(p);
    budget_release(nodes->budget, text.size);
    if (status != TRIVET_OK)
        json_parser_free(p);
    *out = p->root;
    return status;
}

void
json_parser_free(json_parser *p)
{
    if (p->yajl)
        yajl_free(p->yajl);
    p->yajl = NULL;
}

trivet_status
json_parse(span text, arena *nodes, json_node **out, trivet_error *err)
{
    json_parser p = {0};
    trivet_status status = json_parser_run(&p, text, nodes, out, err);
    json_parser_free(&p);
    if (status != TRIVET_SYNTAX)
        return status;
    size_t line = 1;
    for (const char *at = text.data; at < p.fault; at++)
        line += *at == '\n';
    return error_set(err, status, "line %zu: %s", line, err->message);
}

const json_node *
json_member(const json_node *object, span key)
{
    const json_node *found = NULL;
    for (const json_node *m = object->kind == JSON_IS_OBJECT ? object->first : NULL; m; m = m->next)
        if (span_equal(m->key, key))
            found = m;
    return found;
}

void
json_put_tree(json_output *j, const json_node *value)
{
    bool is_object = value->kind == JSON_IS_OBJECT;
    if (!is_object && value->kind != JSON_IS_ARRAY) {
        (value->kind == JSON_IS_STRING ? json_put_text : json_put_encoded)(j, NULL, value->text);
        return;
    }
    (is_object ? json_begin_object : json_begin_array)(j, NULL);
    for (const json_node *part = value->first; part; part = part->next) {
        if (is_object)
            json_put_name(j, part->key);
        json_put_tree(j, part);
    }
    (is_object ? json_end_object : json_end_array)(j);
}
