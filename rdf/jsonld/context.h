/* Active contexts (JSON-LD 1.1 Processing Algorithms, section 4.1), and the expansion of IRIs.
 *
 * A context never changes once it is made. It holds only the terms that its local context defined,
 * and points to the context that it was made from for the others. A cache remembers each result, so
 * a context that a million nodes repeat is processed once. A span whose data is NULL is "null". */
#ifndef RDF_JSONLD_CONTEXT_H
#define RDF_JSONLD_CONTEXT_H

#include "rdf/jsonld/keyword.h"
#include "rdf/jsonld/remote_contexts.h"

typedef struct {
    span name, iri;
    jsonld_keyword keyword; /* What the term is an alias of. */
    span type;
    jsonld_keyword type_keyword; /* @id, @vocab, @json or @none, if `type` is one of those. */
    bool has_language, has_direction;
    span language, direction;
    unsigned containers; /* A set of keywords. */
    span index, nest;
    const json_node *context; /* Its scoped context, or NULL. */
    span context_url;         /* Of the remote context that defined it; else empty. */
    bool is_reverse, is_prefix, is_protected;
} term_definition;

typedef struct {
    span name;
    const term_definition *definition; /* NULL hides the parent's. */
    const json_node *pending;          /* While the context is being made: what will define it. */
    bool is_being_defined;
} context_term;

typedef struct jsonld_context {
    const struct jsonld_context *parent;
    const struct jsonld_context *previous; /* What a new node goes back to; NULL if it stays. */
    context_term *terms;
    size_t count, capacity;
    hash_table index;
    bool has_own_base; /* Else the base is the document's. */
    span base, vocab, language, direction;
    size_t protected_terms, ancestors;
    bool has_scoped_contexts, defines_prefixes;
} jsonld_context;

extern const jsonld_context jsonld_empty_context;

/* One thread's contexts. Set the first three fields and zero the others. */
typedef struct context_cache {
    budget budget; /* Set its parent. It counts what the cache holds. */
    remote_contexts *remote;
    span document_base; /* Its data is NULL if there is none. */

    bool depends_on_base; /* Some context would differ for a document at another URL. */
    string_table keys;    /* Its arena holds the contexts too. */
    const jsonld_context **results;
    size_t capacity;
    buffer scratch;
    size_t largest;             /* The most memory that one context has taken. */
    struct context_cache *next; /* For the owner's use. */
} context_cache;

/* Whether it should be cleared, at a time when none of its contexts is in use. */
bool context_cache_is_full(const context_cache *cache);
/* Frees every context. The cache can be used again. */
void context_cache_clear(context_cache *cache);

/* Applies the value of an @context, which need not outlive the call. */
trivet_status context_apply(context_cache *cache, const jsonld_context *active,
                            const json_node *local, const jsonld_context **out, trivet_error *err);

/* Reads what a user gave as JSON or as a URL. The location of JSON is empty. `role` is "context" or
 * "frame", for messages. */
trivet_status context_read_given(context_cache *cache, const char *role, span given,
                                 remote_context *out, trivet_error *err);
/* Makes a first context of such text, which must stay in place as long as the cache does. It may
 * be a context, or an object that has one as its @context. */
trivet_status context_apply_given(context_cache *cache, span given, const jsonld_context **out,
                                  trivet_error *err);

typedef enum { SCOPE_OF_PROPERTY, SCOPE_OF_TYPE, SCOPE_OF_TYPE_MAP } context_scope;

/* Applies the term's scoped context to *active. The term may be NULL or have none. */
trivet_status context_apply_scoped(context_cache *cache, const term_definition *scoping,
                                   context_scope scope, const jsonld_context **active,
                                   trivet_error *err);

/* The context of the values under one key of a term's id, type or index map. */
trivet_status context_of_map_value(context_cache *cache, const jsonld_context *active,
                                   const term_definition *map, span key, const jsonld_context **out,
                                   trivet_error *err);

/* The language and the direction that a string gets under a term, which may be NULL. */

static inline span
term_language(const jsonld_context *active, const term_definition *d)
{
    return d && d->has_language ? d->language : active->language;
}

static inline span
term_direction(const jsonld_context *active, const term_definition *d)
{
    return d && d->has_direction ? d->direction : active->direction;
}

/* NULL if the term is not defined. */
const term_definition *context_find(const jsonld_context *context, span name);

/* The keyword that a key is, or is an alias of. */
jsonld_keyword context_keyword(const jsonld_context *context, span key);

enum { RELATIVE_TO_VOCAB = 1, RELATIVE_TO_BASE = 2 };

/* Section 5.2. The result may be a keyword, relative or null. A failure is left in the arena. */
span context_expand_iri(context_cache *cache, const jsonld_context *context, span value,
                        unsigned relative_to, arena *a);

/* What the key of a member stands for. It is dropped if it has neither a keyword nor an IRI. */
typedef struct {
    jsonld_keyword keyword;
    span iri;
    const term_definition *definition;
} expanded_key;

expanded_key context_expand_key(const jsonld_context *context, span key, arena *a);

/* The part before the first colon that does not start the text; its data is NULL without one. */
static inline span
compact_iri_prefix(span text)
{
    const char *colon = text.size > 1 ? memchr(text.data + 1, ':', text.size - 1) : NULL;
    return colon ? (span){text.data, (size_t)(colon - text.data)} : (span){0};
}

/* Whether "://" follows that prefix, which makes it a scheme whatever the context says. */
static inline bool
iri_has_authority(span text, span prefix)
{
    return span_starts_with((span){text.data + prefix.size, text.size - prefix.size}, SPAN("://"));
}

static inline uint32_t
context_term_hash(span name)
{
    return (uint32_t)hash_bytes(name.data, name.size, 0);
}

/* Reads the value of a @direction. */
trivet_status read_direction(const json_node *value, span *out, trivet_error *err);

/* An error that the specification names. */
#define jsonld_error(err, ...) error_set((err), TRIVET_SYNTAX, __VA_ARGS__)

#endif
