#include "rdf/jsonld/context.h"

#include "rdf/iri.h"
#include "rdf/jsonld/context_builder.h"

const jsonld_context jsonld_empty_context = {0};

/* Terms and IRIs */

typedef struct {
    const context_term *terms;
    span name;
} wanted_term;

static inline bool
is_term(const void *context, uint32_t number)
{
    const wanted_term *wanted = context;
    return span_equal(wanted->terms[number].name, wanted->name);
}

context_term *
context_own_term(const jsonld_context *context, span name, uint32_t hash)
{
    if (!context->count)
        return NULL;
    const uint64_t *slot =
        hash_table_find(&context->index, hash, is_term, &(wanted_term){context->terms, name});
    return *slot ? &context->terms[hash_slot_number(slot)] : NULL;
}

const term_definition *
context_find(const jsonld_context *context, span name)
{
    uint32_t hash = context_term_hash(name);
    for (; context; context = context->parent) {
        const context_term *entry = context_own_term(context, name, hash);
        if (entry)
            return entry->definition;
    }
    return NULL;
}

jsonld_keyword
context_keyword(const jsonld_context *context, span key)
{
    jsonld_keyword keyword = keyword_of(key);
    const term_definition *alias = keyword ? NULL : context_find(context, key);
    return alias ? alias->keyword : keyword;
}

/* Expands a compact IRI, and keeps an absolute one. Returns false for anything else. */
static bool
expand_with_colon(const jsonld_context *context, span value, arena *a, span *out)
{
    span prefix = compact_iri_prefix(value);
    if (!prefix.data)
        return false;
    span suffix = {value.data + prefix.size + 1, value.size - prefix.size - 1};
    *out = value;
    if (span_equal(prefix, SPAN("_")) || iri_has_authority(value, prefix))
        return true;
    const term_definition *found = context_find(context, prefix);
    if (!found || !found->iri.data || !found->is_prefix)
        return iri_is_absolute(value);
    *out = arena_join(a, found->iri, suffix);
    return true;
}

span
context_expand_iri(context_cache *cache, const jsonld_context *context, span value,
                   unsigned relative_to, arena *a)
{
    if (has_keyword_form(value))
        return keyword_of(value) ? value : (span){0};
    const term_definition *found =
        relative_to & RELATIVE_TO_VOCAB ? context_find(context, value) : NULL;
    if (found)
        return found->iri;
    span iri;
    if (expand_with_colon(context, value, a, &iri))
        return iri;
    if ((relative_to & RELATIVE_TO_VOCAB) && context->vocab.data)
        return arena_join(a, context->vocab, value);
    span base = context->has_own_base ? context->base : cache->document_base;
    if (!(relative_to & RELATIVE_TO_BASE) || !base.data)
        return value;
    cache->scratch.budget = &cache->budget;
    cache->scratch.size = 0;
    iri_resolve(&cache->scratch, base, value);
    a->failed |= cache->scratch.failed;
    return arena_span(a, buffer_span(&cache->scratch));
}

expanded_key
context_expand_key(const jsonld_context *context, span key, arena *a)
{
    expanded_key out = {.keyword = keyword_of(key)};
    if (out.keyword || has_keyword_form(key))
        return out;
    if ((out.definition = context_find(context, key))) {
        out.keyword = out.definition->keyword;
        out.iri = out.keyword ? (span){0} : out.definition->iri;
    } else if (!expand_with_colon(context, key, a, &out.iri)) {
        out.iri = context->vocab.data ? arena_join(a, context->vocab, key) : (span){0};
    }
    return out;
}

/* The cache */

enum { CACHE_MIN_SIZE = 4 << 20, CACHE_LARGE_CONTEXTS = 32 };

/* A large context is processed anew at each depth where documents name it, so there is room for
 * some dozens if memory allows, and always for one. */
bool
context_cache_is_full(const context_cache *cache)
{
    size_t least = CACHE_MIN_SIZE + 2 * cache->largest;
    if (cache->budget.used <= least)
        return false;
    return cache->budget.used - least >
           MIN(CACHE_LARGE_CONTEXTS * cache->largest, budget_available(&cache->budget) / 4);
}

void
context_cache_clear(context_cache *cache)
{
    string_table_free(&cache->keys);
    mem_free(cache->results);
    buffer_free(&cache->scratch);
    cache->keys = (string_table){0};
    cache->results = NULL;
    cache->capacity = cache->largest = 0;
    cache->depends_on_base = false;
}

/* A key is these words, and then the text of the local context if no term holds it. */
typedef struct {
    const jsonld_context *active;
    const term_definition *scoping;
    size_t variety; /* A context_scope, a json_kind, or the address of a given text. */
} cache_key;

/* Gives the key's number. Its result is NULL until it has been processed without an error. */
static trivet_status
find_key(context_cache *cache, cache_key key, span text, size_t *number, trivet_error *err)
{
    budget *b = cache->keys.text.budget = cache->scratch.budget = &cache->budget;
    size_t known = cache->keys.count;
    cache->scratch.size = 0;
    buffer_append(&cache->scratch, &key, sizeof key);
    buffer_put_span(&cache->scratch, text);
    if (cache->scratch.failed || !mem_reserve(b, &cache->results, &cache->capacity, known + 1) ||
        (*number = string_table_add(&cache->keys, buffer_span(&cache->scratch))) == STRING_ABSENT)
        return out_of_memory(b, err);
    if (*number == known)
        cache->results[known] = NULL;
    return TRIVET_OK;
}

static trivet_status
process(context_cache *cache, context_builder b, const jsonld_context *active,
        const json_node *local, size_t number, trivet_error *err)
{
    context_run run = {cache, &cache->keys.text, err, .checked_urls.text.budget = &cache->budget};
    b.run = &run;
    size_t before = cache->budget.used;
    trivet_status status = context_build(&b, active, local);
    string_table_free(&run.checked_urls);
    cache->largest = MAX(cache->largest + before, cache->budget.used) - before;
    if (run.arena->failed)
        return out_of_memory(&cache->budget, err);
    if (status == TRIVET_OK)
        cache->results[number] = b.result;
    return status;
}

static trivet_status
apply_whole(context_cache *cache, const json_node *local, const jsonld_context **active,
            trivet_error *err)
{
    size_t number;
    TRY(find_key(cache, (cache_key){*active, NULL, local->kind}, local->text, &number, err));
    if (!cache->results[number]) {
        /* Terms point into the tree, so it is made again from the key's copy of the text. */
        span text = {cache->keys.strings[number].data + sizeof(cache_key), local->text.size};
        json_node string = {JSON_IS_STRING, .text = text}, *kept = &string;
        if (local->kind != JSON_IS_STRING)
            TRY(json_parse(text, &cache->keys.text, &kept, err));
        TRY(process(cache, (context_builder){0}, *active, kept, number, err));
    }
    *active = cache->results[number];
    return TRIVET_OK;
}

/* @propagate counts only in a context that stands alone, and an array within an array is an error.
 * Each part makes lookups slower, so many are applied as one. */
static bool
may_apply_in_parts(const json_node *local)
{
    enum { MAX_PARTS = 8 };
    size_t count = 0;
    FOR_EACH_JSON (part, local)
        if (++count > MAX_PARTS || part->kind == JSON_IS_ARRAY ||
            json_member(part, SPAN("@propagate")))
            return false;
    return true;
}

trivet_status
context_apply(context_cache *cache, const jsonld_context *active, const json_node *local,
              const jsonld_context **out, trivet_error *err)
{
    *out = active;
    if (local->kind != JSON_IS_ARRAY || !may_apply_in_parts(local))
        return apply_whole(cache, local, out, err);
    /* Documents often add a few terms of their own to large remote contexts, which they share. */
    FOR_EACH_JSON (part, local)
        TRY(apply_whole(cache, part, out, err));
    return TRIVET_OK;
}

trivet_status
context_read_given(context_cache *cache, const char *role, span given, remote_context *out,
                   trivet_error *err)
{
    if (iri_is_absolute(given))
        return remote_contexts_get(cache->remote, role, given, (span){0}, out, err);
    json_node *root;
    cache->keys.text.budget = &cache->budget;
    TRY(json_parse(without_byte_order_mark(given), &cache->keys.text, &root, err));
    *out = (remote_context){.root = root};
    return TRIVET_OK;
}

trivet_status
context_apply_given(context_cache *cache, span given, const jsonld_context **out, trivet_error *err)
{
    size_t number;
    TRY(find_key(cache, (cache_key){.variety = (uintptr_t)given.data}, (span){0}, &number, err));
    if (!cache->results[number]) {
        remote_context document;
        TRY(context_read_given(cache, "context", given, &document, err));
        const json_node *inner = json_member(document.root, SPAN("@context"));
        TRY(process(cache, (context_builder){.url = document.location}, &jsonld_empty_context,
                    inner ? inner : document.root, number, err));
    }
    *out = cache->results[number];
    return TRIVET_OK;
}

trivet_status
context_apply_scoped(context_cache *cache, const term_definition *scoping, context_scope scope,
                     const jsonld_context **active, trivet_error *err)
{
    if (!scoping || !scoping->context)
        return TRIVET_OK;
    size_t number;
    TRY(find_key(cache, (cache_key){*active, scoping, scope}, (span){0}, &number, err));
    context_builder b = {.url = scoping->context_url,
                         .overrides_protected = scope == SCOPE_OF_PROPERTY,
                         .is_non_propagating = scope == SCOPE_OF_TYPE};
    if (!cache->results[number])
        TRY(process(cache, b, *active, scoping->context, number, err));
    *active = cache->results[number];
    return TRIVET_OK;
}

trivet_status
context_of_map_value(context_cache *cache, const jsonld_context *active, const term_definition *map,
                     span key, const jsonld_context **out, trivet_error *err)
{
    bool leaves_type_scope = (map->containers & (AT_BIT(ID) | AT_BIT(TYPE))) && active->previous;
    *out = leaves_type_scope ? active->previous : active;
    if (!(map->containers & AT_BIT(TYPE)))
        return TRIVET_OK;
    return context_apply_scoped(cache, context_find(*out, key), SCOPE_OF_TYPE_MAP, out, err);
}
