/* The Context Processing Algorithm (JSON-LD 1.1 Processing Algorithms, section 4.1.2). */
#include "rdf/jsonld/context_builder.h"

#include "rdf/iri.h"

enum { STEPS_PER_CHECK = 1024 };
enum { MAX_ANCESTORS = 1000 }; /* A term is looked up in each of them. */

/* The members of a context that define no term. */
#define SETTINGS                                                                                   \
    (AT_BIT(BASE) | AT_BIT(DIRECTION) | AT_BIT(IMPORT) | AT_BIT(LANGUAGE) | AT_BIT(PROPAGATE) |    \
     AT_BIT(PROTECTED) | AT_BIT(VERSION) | AT_BIT(VOCAB))

static trivet_status process_each(context_builder *b, const json_node *local);

trivet_status
context_run_descend(context_run *run)
{
    if (++run->depth > CONTEXT_MAX_DEPTH || ++run->steps > CONTEXT_MAX_STEPS)
        return error_set(run->err, TRIVET_LIMIT,
                         "context overflow: contexts and terms depend on one another more than %d "
                         "deep, or more than %d times",
                         CONTEXT_MAX_DEPTH, CONTEXT_MAX_STEPS);
    return run->steps % STEPS_PER_CHECK ? TRIVET_OK
                                        : watch_check(run->cache->remote->watch, run->err);
}

static trivet_status
start_from(context_builder *b, const jsonld_context *active)
{
    jsonld_context *c = b->result = arena_copy(b->run->arena, active, sizeof *active);
    if (!c)
        return out_of_memory(b->run->arena->budget, b->run->err);
    c->parent = active->count ? active : active->parent;
    c->ancestors += active->count > 0;
    if (c->ancestors > MAX_ANCESTORS)
        return error_set(b->run->err, TRIVET_LIMIT,
                         "context overflow: more than %d contexts are in force at once",
                         MAX_ANCESTORS);
    c->terms = NULL;
    c->count = c->capacity = 0;
    c->index = (hash_table){0};
    c->defines_prefixes = false;
    return TRIVET_OK;
}

/* Remote contexts */

static trivet_status
fetch_context(context_builder *b, span reference, span *location, const json_node **out)
{
    context_cache *cache = b->run->cache;
    span referrer = b->url.size ? b->url : cache->document_base, url = reference;
    if (!iri_is_absolute(url)) {
        cache->depends_on_base |= !b->url.size;
        jsonld_context only_base = {.has_own_base = true, .base = referrer};
        url = context_expand_iri(cache, &only_base, url, RELATIVE_TO_BASE, b->run->arena);
    }
    if (!iri_is_absolute(url))
        return jsonld_error(b->run->err,
                            "the context \"%.*s\" is a relative URL, and there is no base to "
                            "resolve it against (--base)",
                            SPAN_ARGS(reference));
    remote_context document;
    TRY(remote_contexts_get(cache->remote, "context", url, referrer, &document, b->run->err));
    *location = document.location;
    if (!(*out = json_member(document.root, SPAN("@context"))))
        return jsonld_error(b->run->err, "invalid remote context: <%.*s> has no @context",
                            SPAN_ARGS(document.location));
    return TRIVET_OK;
}

static trivet_status
process_remote(context_builder *b, span reference)
{
    context_builder inner = *b;
    const json_node *local;
    TRY(fetch_context(b, reference, &inner.url, &local));
    /* A scoped context may name the context that it stands in, so each is checked only once. */
    string_table *checked = &b->run->checked_urls;
    size_t known = checked->count, number = string_table_add(checked, inner.url);
    if (number == STRING_ABSENT)
        return out_of_memory(checked->text.budget, b->run->err);
    if (b->only_checks && number < known)
        return TRIVET_OK;
    inner.is_remote = true;
    TRY(process_each(&inner, local));
    b->result = inner.result;
    return TRIVET_OK;
}

static trivet_status
fetch_import(context_builder *b, const json_node *import, const json_node **out)
{
    trivet_error *err = b->run->err;
    span location;
    if (import->kind != JSON_IS_STRING)
        return jsonld_error(err, "invalid @import value: it must be a string");
    TRY(fetch_context(b, import->text, &location, out));
    if ((*out)->kind != JSON_IS_OBJECT)
        return jsonld_error(err, "invalid remote context: @import needs a single context");
    if (json_member(*out, SPAN("@import")))
        return jsonld_error(err, "invalid context entry: an imported context may not import");
    return TRIVET_OK;
}

/* Settings */

static trivet_status
read_optional_string(const json_node *value, const char *fault, span *out, trivet_error *err)
{
    if (value->kind != JSON_IS_NULL && value->kind != JSON_IS_STRING)
        return jsonld_error(err, "%s: it must be a string or null", fault);
    *out = value->kind == JSON_IS_STRING ? value->text : (span){0};
    return TRIVET_OK;
}

trivet_status
read_direction(const json_node *value, span *out, trivet_error *err)
{
    if (value->kind != JSON_IS_NULL && !json_is_text(value, SPAN("ltr")) &&
        !json_is_text(value, SPAN("rtl")))
        return jsonld_error(err, "invalid base direction: it must be \"ltr\" or \"rtl\"");
    *out = value->kind == JSON_IS_STRING ? value->text : (span){0};
    return TRIVET_OK;
}

static span
expand_setting(context_builder *b, const jsonld_context *context, span value, unsigned relative_to)
{
    b->run->cache->depends_on_base |= !context->has_own_base && !iri_is_absolute(value);
    return context_expand_iri(b->run->cache, context, value, relative_to, b->run->arena);
}

static trivet_status
set_base(context_builder *b, const json_node *value)
{
    jsonld_context *c = b->result, only_base = {.has_own_base = c->has_own_base, .base = c->base};
    span base;
    TRY(read_optional_string(value, "invalid base IRI", &base, b->run->err));
    if (base.data && !iri_is_absolute(base = expand_setting(b, &only_base, base, RELATIVE_TO_BASE)))
        return jsonld_error(b->run->err,
                            "invalid base IRI: \"%.*s\" is relative to nothing (--base)",
                            SPAN_ARGS(value->text));
    c->has_own_base = true;
    c->base = base;
    return TRIVET_OK;
}

static trivet_status
set_vocab(context_builder *b, const json_node *value)
{
    span vocab;
    TRY(read_optional_string(value, "invalid vocab mapping", &vocab, b->run->err));
    if (vocab.data) {
        vocab = expand_setting(b, b->result, vocab, RELATIVE_TO_VOCAB | RELATIVE_TO_BASE);
        if (!iri_is_absolute(vocab) && !is_blank_identifier(vocab))
            return jsonld_error(b->run->err, "invalid vocab mapping: \"%.*s\" gives no IRI",
                                SPAN_ARGS(value->text));
    }
    b->result->vocab = vocab;
    return TRIVET_OK;
}

static trivet_status
apply_settings(context_builder *b, const json_node *const settings[])
{
    trivet_error *err = b->run->err;
    const json_node *value;
    if ((value = settings[AT_VERSION]) &&
        (value->kind != JSON_IS_NUMBER || !span_equal(value->text, SPAN("1.1"))))
        return jsonld_error(err, "invalid @version value: it must be the number 1.1");
    if ((value = settings[AT_BASE]) && !b->is_remote)
        TRY(set_base(b, value));
    if ((value = settings[AT_VOCAB]))
        TRY(set_vocab(b, value));
    if ((value = settings[AT_LANGUAGE]))
        TRY(read_optional_string(value, "invalid default language", &b->result->language, err));
    if ((value = settings[AT_DIRECTION]))
        TRY(read_direction(value, &b->result->direction, err));
    if ((value = settings[AT_PROPAGATE]) && value->kind != JSON_IS_BOOLEAN)
        return jsonld_error(err, "invalid @propagate value: it must be true or false");
    if ((value = settings[AT_PROTECTED]) && value->kind != JSON_IS_BOOLEAN)
        return jsonld_error(err, "invalid @protected value: it must be true or false");
    b->protects_terms = value && json_says_true(value);
    return TRIVET_OK;
}

/* Terms */

/* The index lives in the arena, so that a context needs no freeing of its own. */
static bool
make_room_for_term(jsonld_context *c, arena *a)
{
    if (!arena_grow(a, &c->terms, &c->capacity, c->count + 1, sizeof *c->terms))
        return false;
    if ((c->count + 1) * 2 <= c->index.capacity)
        return true;
    hash_table larger = {.capacity = MAX(c->index.capacity * 4, 8)};
    if (!(larger.slots = arena_array(a, uint64_t, larger.capacity)))
        return false;
    for (size_t i = 0; i < c->count; i++)
        hash_table_add_new(&larger, context_term_hash(c->terms[i].name), i);
    c->index = larger;
    return true;
}

static bool
is_setting(const json_node *member)
{
    return SETTINGS & 1U << keyword_of(member->key);
}

/* Notes every member before any term is defined, as a term may use one that comes after it. */
static trivet_status
note_members(context_builder *b, const json_node *local, const json_node *settings[])
{
    jsonld_context *c = b->result;
    for (const json_node *member = local->first; member; member = member->next) {
        if (is_setting(member)) {
            settings[keyword_of(member->key)] = member;
            continue;
        }
        uint32_t hash = context_term_hash(member->key);
        context_term *entry = context_own_term(c, member->key, hash);
        if (!entry) {
            if (!make_room_for_term(c, b->run->arena))
                return out_of_memory(b->run->arena->budget, b->run->err);
            entry = &c->terms[c->count];
            *entry = (context_term){member->key, .definition = context_find(c, member->key)};
            hash_table_add_new(&c->index, hash, c->count++);
        }
        entry->pending = member;
    }
    return TRIVET_OK;
}

static trivet_status
define_members(context_builder *b, const json_node *local)
{
    for (const json_node *member = local->first; member; member = member->next)
        if (!is_setting(member))
            TRY(term_define(
                b, context_own_term(b->result, member->key, context_term_hash(member->key))));
    return TRIVET_OK;
}

static trivet_status
process_object(context_builder *b, const json_node *local)
{
    const json_node *settings[JSONLD_KEYWORD_COUNT] = {0};
    const json_node *import = json_member(local, SPAN("@import")), *imported = &(json_node){0};
    if (import)
        TRY(fetch_import(b, import, &imported));
    TRY(note_members(b, imported, settings));
    TRY(note_members(b, local, settings));
    TRY(apply_settings(b, settings));
    TRY(define_members(b, imported));
    return define_members(b, local);
}

static trivet_status
process_null(context_builder *b)
{
    if (!b->overrides_protected && b->result->protected_terms)
        return jsonld_error(b->run->err, "invalid context nullification: a term is protected");
    *b->result = (jsonld_context){.previous = b->is_non_propagating ? b->result->previous : NULL};
    return TRIVET_OK;
}

static trivet_status
process_each(context_builder *b, const json_node *local)
{
    TRY(context_run_descend(b->run));
    const json_node *propagate = json_member(local, SPAN("@propagate"));
    if (propagate)
        b->is_non_propagating = !json_says_true(propagate);
    if (b->is_non_propagating && !b->result->previous) {
        const jsonld_context *previous = b->result;
        TRY(start_from(b, previous));
        b->result->previous = previous;
    }
    FOR_EACH_JSON (element, local) {
        if (element->kind == JSON_IS_NULL)
            TRY(process_null(b));
        else if (element->kind == JSON_IS_STRING)
            TRY(process_remote(b, element->text));
        else if (element->kind == JSON_IS_OBJECT)
            TRY(process_object(b, element));
        else
            return jsonld_error(b->run->err,
                                "invalid local context: it must be an object, a URL or null");
    }
    b->run->depth--;
    return TRIVET_OK;
}

trivet_status
context_build(context_builder *b, const jsonld_context *active, const json_node *local)
{
    TRY(start_from(b, active));
    return process_each(b, local);
}
