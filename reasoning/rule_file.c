/* A file of rules: queries one after another, which share their PREFIX and BASE declarations. */
#include <stdio.h>

#include "base/embed.h"
#include "rdf/token.h"
#include "reasoning/rule.h"
#include "sparql/parse/lexer.h"
#include "sparql/parse/parse.h"

EMBED_TEXT(rdfs_rules, FILE_AT("reasoning/rules/rdfs.rq"));
EMBED_TEXT(owl_rl_rules, FILE_AT("reasoning/rules/owl-rl.rq"));

span
built_in_rules(const char *name)
{
    return strcmp(name, "rdfs") == 0     ? span_of(rdfs_rules)
           : strcmp(name, "owl-rl") == 0 ? span_of(owl_rl_rules)
                                         : (span){0};
}

typedef struct {
    rule_set *set;
    const char *name;
    size_t first_request; /* Those before it are of other files. */
    span base;
    const char *at, *end;
    uint64_t line, column; /* Of `at`. */
} rule_file;

/* One query, with the declarations before it. */
typedef struct {
    span text;
    span comments; /* What stands just before its CONSTRUCT or ASK. */
    span base;     /* The last that it declares. */
} rule_text;

static bool
is_word(lexeme found, const char *word)
{
    return found.kind == LEX_WORD && span_equal_ignoring_case(found.text, span_of(word));
}

static bool
starts_query(lexeme found)
{
    return is_word(found, "CONSTRUCT") || is_word(found, "ASK") || is_word(found, "SELECT") ||
           is_word(found, "DESCRIBE");
}

/* The query ends where another starts, or at a semicolon. Mistakes are left to the parser. */
static rule_text
find_query(const rule_file *f)
{
    rule_text found = {.text.data = f->at, .base = f->base};
    const char *at = f->at;
    lexeme previous = {0};
    for (int depth = 0;;) {
        lexeme next = lexer_scan(at, f->end);
        bool starts_next = next.kind == ';' || starts_query(next) || is_word(next, "PREFIX") ||
                           is_word(next, "BASE") || is_word(next, "VERSION");
        if (next.kind == LEX_INVALID)
            at = f->end;
        if (at == f->end || next.kind == LEX_END || (found.comments.data && !depth && starts_next))
            break;
        if (!found.comments.data && starts_query(next))
            found.comments = (span){at, (size_t)(next.text.data - at)};
        if (next.kind == LEX_IRI && is_word(previous, "BASE"))
            found.base = (span){next.text.data + 1, next.text.size - 2};
        depth += (next.kind == '{') - (next.kind == '}');
        at = next.text.data + next.text.size;
        previous = next;
    }
    if (!found.comments.data)
        found.comments.data = f->at;
    found.text.size = (size_t)(at - f->at);
    return found;
}

/* Turns a line and a column within the query that starts at f->at into those of the file. */
static void
locate_in_file(const rule_file *f, uint64_t *line, uint64_t *column)
{
    *column += *line == 1 ? f->column - 1 : 0;
    *line += f->line - 1;
}

static void
advance(rule_file *f, const char *to)
{
    uint64_t line, column;
    sparql_locate((span){f->at, (size_t)(to - f->at)}, to, &line, &column);
    locate_in_file(f, &line, &column);
    f->at = to;
    f->line = line;
    f->column = column;
}

/* The word of the last comment that is one word, or that starts with one and a colon. */
static span
name_in_comments(span comments)
{
    span name = {0};
    const char *end = comments.data + comments.size;
    for (const char *at = comments.data; (at = memchr(at, '#', (size_t)(end - at)));) {
        const char *word = at + 1 + strspn(at + 1, " \t");
        size_t size = strcspn(word, " \t\r\n:#");
        const char *after = word + size + strspn(word + size, " \t");
        if (size && (*after == ':' || *after == '\r' || *after == '\n'))
            name = (span){word, size};
        at = word + strcspn(word, "\r\n");
    }
    return name;
}

static prefix_lookup
find_prefix(void *context, span name, span *iri)
{
    static const char *const standard[][2] = {
        {"rdf", RDF_NS}, {"rdfs", RDFS_NS}, {"xsd", XSD_NS}, {"owl", OWL_NS}, {"aux", AUXILIARY_NS},
    };
    const rule_file *f = context;
    for (size_t i = f->set->request_count; i-- > f->first_request;) {
        const request *earlier = f->set->requests[i];
        for (size_t k = 0; k < earlier->prefix_count; k++) {
            *iri = earlier->prefixes[k].iri;
            if (span_equal(earlier->prefixes[k].name, name))
                return PREFIX_FOUND;
        }
    }
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        *iri = span_of(standard[i][1]);
        if (span_equal(span_of(standard[i][0]), name))
            return PREFIX_FOUND;
    }
    return PREFIX_UNKNOWN;
}

static trivet_status
add_query(rule_file *f, rule_text found, const function_registry *functions, trivet_error *err)
{
    rule_set *set = f->set;
    if (!arena_grow(&set->arena, &set->requests, &set->request_capacity, set->request_count + 1,
                    sizeof(request *)))
        return out_of_memory(set->arena.budget, err);
    parse_options options = {TRIVET_EXPECT_QUERY,        f->base,
                             .find_prefix = find_prefix, .context = f,
                             .functions = functions,     .parent_budget = set->arena.budget};
    request *parsed;
    trivet_status status = sparql_parse(found.text, &options, &parsed, err);
    if (status != TRIVET_OK && err->line)
        locate_in_file(f, &err->line, &err->column);
    TRY(status);
    set->requests[set->request_count++] = parsed;

    advance(f, found.comments.data + found.comments.size);
    char place[300];
    snprintf(place, sizeof place, "%.256s:%llu", f->name, (unsigned long long)f->line);
    span name = name_in_comments(found.comments);
    name = arena_span(&set->arena, name.size ? name : span_of(place));
    status = name.data ? rule_set_compile(set, parsed, name.data, err)
                       : out_of_memory(set->arena.budget, err);
    if (status != TRIVET_OK) {
        err->line = f->line;
        err->column = f->column;
    }
    return status;
}

static trivet_status
add_queries(rule_file *f, const function_registry *functions, trivet_error *err)
{
    span text = {f->at, (size_t)(f->end - f->at)};
    /* The lexer takes only UTF-8, and the parser says where it is not. */
    if (utf8_find_invalid(text))
        return add_query(f, (rule_text){text, .comments.data = text.data}, functions, err);
    for (lexeme next; (next = lexer_scan(f->at, f->end)).kind != LEX_END;) {
        if (next.kind == ';') {
            advance(f, next.text.data + 1);
            continue;
        }
        rule_text found = find_query(f);
        TRY(add_query(f, found, functions, err));
        advance(f, found.text.data + found.text.size);
        f->base = found.base;
    }
    return f->set->request_count > f->first_request
               ? TRIVET_OK
               : error_set(err, TRIVET_INVALID, "it has no rule");
}

trivet_status
rule_set_parse(rule_set *set, const char *name, span text, const function_registry *functions,
               trivet_error *err)
{
    if (!(text = arena_span(&set->arena, without_byte_order_mark(text))).data)
        return out_of_memory(set->arena.budget, err);
    rule_file f = {
        set,       name,       set->request_count, .at = text.data, .end = text.data + text.size,
        .line = 1, .column = 1};
    trivet_status status = add_queries(&f, functions, err);
    if (status != TRIVET_OK)
        snprintf(err->source, sizeof err->source, "%s", name);
    return status;
}
