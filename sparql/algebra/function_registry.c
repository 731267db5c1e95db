#include "sparql/algebra/function_registry.h"

#include <assert.h>
#include <stdio.h>

#include "base/edit_distance.h"
#include "base/hash.h"

enum { ALIASED_IRI_MAX = 256 };

/* Visits the definitions of one registry, without its fallback. */
#define EACH_DEFINITION(f, registry)                                                               \
    for (const function_definition *const *module = (registry)->modules; *module; module++)        \
        for (const function_definition *(f) = *module; (f)->iri.size; (f)++)

static const function_definition *
find_by_alias(const function_registry *registry, span iri)
{
    for (const namespace_alias *alias = registry->aliases; alias && alias->written.size; alias++) {
        span written = alias->written, meant = alias->meant;
        char text[ALIASED_IRI_MAX];
        if (!span_starts_with(iri, written) || meant.size + iri.size > sizeof text)
            continue;
        size_t rest = iri.size - written.size;
        memcpy(mempcpy(text, meant.data, meant.size), iri.data + written.size, rest);
        return function_registry_find(registry, (span){text, meant.size + rest});
    }
    return NULL;
}

/* The IRI's slot, or else the empty one where it belongs. */
static const function_definition **
slot_for(function_table *table, span iri)
{
    for (uint64_t first = hash_bytes(iri.data, iri.size, 0), at = first;; at++) {
        assert(at - first < FUNCTION_SLOTS);
        const function_definition **place = &table->slots[at % FUNCTION_SLOTS];
        if (!*place || span_equal((*place)->iri, iri))
            return place;
    }
}

static void
fill_table(const function_registry *registry)
{
    function_table *table = registry->by_iri;
    pthread_mutex_lock(&table->mutex);
    if (!table->is_filled)
        EACH_DEFINITION (f, registry)
            if (!*slot_for(table, f->iri))
                *slot_for(table, f->iri) = f;
    table->is_filled = true;
    pthread_mutex_unlock(&table->mutex);
}

/* Every predicate of every query is looked up, and few are found. */
static const function_definition *
find_among_modules(const function_registry *registry, span iri)
{
    if (registry->by_iri) {
        if (!registry->by_iri->is_filled)
            fill_table(registry);
        return *slot_for(registry->by_iri, iri);
    }
    EACH_DEFINITION (f, registry)
        if (span_equal(f->iri, iri))
            return f;
    return NULL;
}

const function_definition *
function_registry_find(const function_registry *registry, span iri)
{
    if (!registry)
        return NULL;
    const function_definition *f = find_among_modules(registry, iri);
    f = f ? f : find_by_alias(registry, iri);
    return f ? f : function_registry_find(registry->fallback, iri);
}

const function_definition *
function_registry_find_table(const function_registry *registry, const term *name, bool is_service)
{
    const function_definition *f = name ? function_registry_find(registry, name->text) : NULL;
    return f && f->table && f->table->is_service == is_service ? f : NULL;
}

predicate_rule
function_registry_find_rule(const function_registry *registry, const term *predicate)
{
    predicate_rule rule = {0};
    for (; predicate && registry && !rule.test; registry = registry->fallback)
        if (registry->find_rule)
            rule = registry->find_rule(predicate->text);
    return rule;
}

const filter_indexer *
function_registry_indexers(const function_registry *registry)
{
    while (registry && !registry->indexers)
        registry = registry->fallback;
    return registry ? registry->indexers : NULL;
}

const function_definition *
function_registry_find_keyword(const function_registry *registry, span word)
{
    for (; registry; registry = registry->fallback)
        EACH_DEFINITION (f, registry)
            if (f->keyword && span_equal_ignoring_case(span_of(f->keyword), word))
                return f;
    return NULL;
}

trivet_status
function_check_argument_count(const function_definition *f, size_t count, trivet_error *err)
{
    size_t nearest = MIN(MAX(count, f->min_arguments), f->max_arguments);
    const char *bound = f->min_arguments == f->max_arguments ? ""
                        : count < nearest                    ? "at least "
                                                             : "at most ";
    if (count != nearest)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "the function <%.*s> takes %s%zu argument%s, not %zu", SPAN_ARGS(f->iri),
                         bound, nearest, nearest == 1 ? "" : "s", count);
    return TRIVET_OK;
}

/* Suggestions */

span
function_short_name(span iri)
{
    size_t start = iri.size;
    while (start && !strchr("#/:", iri.data[start - 1]))
        start--;
    return (span){iri.data + start, iri.size - start};
}

size_t
suggestion_limit(span name)
{
    return MIN(name.size / 3, 3);
}

/* The short names decide, so that a wrong prefix is found too. Among equals, the nearest IRI wins.
 */
const function_definition *
function_registry_suggest(const function_registry *registry, span name, bool is_table)
{
    enum { FAR = 64 };
    span wanted = function_short_name(name);
    const function_definition *nearest = NULL;
    size_t limit = suggestion_limit(wanted), least = SIZE_MAX;
    for (; registry; registry = registry->fallback) {
        EACH_DEFINITION (f, registry) {
            size_t edits = edit_distance(wanted, function_short_name(f->iri), limit);
            if (f->keyword)
                edits = MIN(edits, edit_distance(wanted, span_of(f->keyword), limit));
            if (edits > limit || (f->table != NULL) != is_table)
                continue;
            size_t distance = edits * FAR + edit_distance(name, f->iri, FAR - 2);
            if (distance < least) {
                least = distance;
                nearest = f;
            }
        }
    }
    return nearest;
}

void
function_add_suggestion(const function_definition *meant, trivet_error *err)
{
    size_t used = strlen(err->message), room = sizeof err->message - used;
    if (meant && meant->keyword)
        snprintf(err->message + used, room, "; did you mean %s?", meant->keyword);
    else if (meant)
        snprintf(err->message + used, room, "; did you mean <%.*s>?", SPAN_ARGS(meant->iri));
}
