#include "rdf/jsonld/inverse_context.h"

#include <limits.h>
#include <stdlib.h>

#include "rdf/iri.h"
#include "rdf/language_tag.h"

/* The prefixes of one size, with a bit for the last byte of each, which saves most lookups. */
typedef struct prefix_size {
    size_t size;
    uint64_t endings;
} prefix_size;

static uint64_t
ending_bit(span text)
{
    return (uint64_t)1 << (text.data[text.size - 1] & 63);
}

static int
shortest_first(span a, span b)
{
    return a.size != b.size ? (a.size > b.size) - (a.size < b.size) : span_compare(a, b);
}

static int
term_order(const void *left, const void *right)
{
    const term_definition *a = *(const term_definition *const *)left;
    const term_definition *b = *(const term_definition *const *)right;
    int by_iri = shortest_first(a->iri, b->iri);
    return by_iri ? by_iri : shortest_first(a->name, b->name);
}

/* Returns their number. A failure is left in the arena. */
static size_t
gather_terms(inverse_context *inverse, arena *a)
{
    size_t most = 0, count = 0;
    for (const jsonld_context *c = inverse->context; c; c = c->parent)
        most += c->count;
    if (!(inverse->terms = arena_array(a, const term_definition *, most)))
        return 0;
    for (const jsonld_context *c = inverse->context; c; c = c->parent) {
        for (size_t i = 0; i < c->count; i++) {
            const term_definition *d = c->terms[i].definition;
            if (d && d->iri.size && context_find(inverse->context, d->name) == d)
                inverse->terms[count++] = d;
        }
    }
    qsort(inverse->terms, count, sizeof *inverse->terms, term_order);
    return count;
}

static bool
index_terms(inverse_context *inverse)
{
    arena *a = &inverse->iris.text;
    size_t count = gather_terms(inverse, a), *size_count = &inverse->prefix_size_count;
    prefix_size *sizes = inverse->prefix_sizes = arena_array(a, prefix_size, count);
    inverse->starts = arena_array(a, size_t, count + 1);
    if (a->failed)
        return false;
    for (size_t i = 0; i < count; i++) {
        span iri = inverse->terms[i]->iri;
        size_t number = string_table_add(&inverse->iris, iri);
        if (number == STRING_ABSENT)
            return false;
        inverse->starts[number + 1] = i + 1;
        if (!inverse->terms[i]->is_prefix)
            continue;
        if (!*size_count || sizes[*size_count - 1].size != iri.size)
            sizes[(*size_count)++].size = iri.size;
        sizes[*size_count - 1].endings |= ending_bit(iri);
    }
    return true;
}

static bool
find_base_folder(inverse_context *inverse)
{
    buffer folder = {.budget = inverse->iris.text.budget};
    iri_resolve(&folder, inverse->context->base, SPAN("./"));
    if (!folder.failed)
        inverse->base_folder = arena_span(&inverse->iris.text, buffer_span(&folder));
    buffer_free(&folder);
    return inverse->base_folder.data;
}

inverse_context *
inverse_context_new(const jsonld_context *context, budget *b)
{
    inverse_context *inverse = mem_alloc(b, sizeof *inverse);
    if (!inverse)
        return NULL;
    *inverse = (inverse_context){context, .iris.text.budget = b};
    if (!index_terms(inverse) || (context->base.data && !find_base_folder(inverse))) {
        inverse_context_free(inverse);
        return NULL;
    }
    for (jsonld_keyword keyword = AT_ID; keyword < JSONLD_KEYWORD_COUNT; keyword++) {
        const term_definition *alias = inverse_select_term(inverse, keyword_text(keyword), NULL);
        inverse->keywords[keyword] = alias ? alias->name : keyword_text(keyword);
    }
    return inverse;
}

void
inverse_context_free(inverse_context *inverse)
{
    if (inverse)
        string_table_free(&inverse->iris);
    mem_free(inverse);
}

typedef struct {
    size_t at, end;
} term_range;

static term_range
terms_of(const inverse_context *inverse, span iri)
{
    size_t number = string_table_find(&inverse->iris, iri);
    return number == STRING_ABSENT
               ? (term_range){0}
               : (term_range){inverse->starts[number], inverse->starts[number + 1]};
}

/* Term selection. Each term gets a rank for its container and then for its type or language, in
 * the order in which the specification tries them. The lowest wins. */

#define UNFIT UINT_MAX

/* What the values have in common: a type, or else a language and a direction. */
typedef struct {
    bool by_language, is_any;
    jsonld_keyword keyword; /* @id, @json or @none, if there is no `type`. */
    span type, language;
} value_class;

static value_class
class_of_item(const jsonld_item *item)
{
    if (!item || item->kind != ITEM_IS_VALUE || item_is_null(item))
        return (value_class){.keyword = AT_ID};
    if (span_equal(item->value.datatype, SPAN(RDF_JSON)))
        return (value_class){.keyword = AT_JSON};
    return (value_class){!item->value.datatype.size, .type = item->value.datatype,
                         .language = item->value.language};
}

static value_class
class_of_list(const jsonld_item *list)
{
    const jsonld_item *first = list->members.first;
    value_class common = class_of_item(first);
    for (const jsonld_item *member = first; member; member = member->next) {
        value_class own = class_of_item(member);
        if (own.keyword != common.keyword || own.keyword == AT_JSON ||
            !span_equal(own.type, common.type) || !span_equal(own.language, common.language))
            return (value_class){.keyword = AT_NONE};
    }
    common.is_any = !first;
    return common;
}

static unsigned
rank_in(const unsigned *choices, size_t count, unsigned containers)
{
    for (unsigned i = 0; i < count; i++)
        if ((containers & ~AT_BIT(SET)) == choices[i])
            /* A plain set comes before no container, but a map before the same map of sets. */
            return 2 * i + (!choices[i] == !(containers & AT_BIT(SET)));
    return UNFIT;
}

#define RANK_IN(containers, ...)                                                                   \
    rank_in((const unsigned[]){__VA_ARGS__}, COUNT_OF(((const unsigned[]){__VA_ARGS__})),          \
            containers)

static unsigned
container_rank(const jsonld_context *active, const term_definition *d, const keyed_value *value)
{
    enum {
        GRAPH_BY_ID = AT_BIT(GRAPH) | AT_BIT(ID),
        GRAPH_BY_INDEX = AT_BIT(GRAPH) | AT_BIT(INDEX)
    };
    const jsonld_item *item = value ? value->item : NULL;
    unsigned has = d->containers;
    if (!item || value->is_reverse)
        return RANK_IN(has, 0, AT_BIT(INDEX), AT_BIT(ID), AT_BIT(TYPE));
    if (item_is_null(item))
        return RANK_IN(has, 0);
    if (item->kind == ITEM_IS_LIST)
        return has == AT_BIT(SET) || (has == AT_BIT(LIST) && value->has_had_list)
                   ? UNFIT
                   : RANK_IN(has, AT_BIT(LIST), 0, AT_BIT(INDEX));
    if (item_is_graph(item) && (item->keywords & AT_BIT(ID)))
        return RANK_IN(has, GRAPH_BY_ID, 0, AT_BIT(INDEX));
    if (item_is_graph(item))
        return RANK_IN(has, AT_BIT(GRAPH), GRAPH_BY_INDEX, GRAPH_BY_ID, 0, AT_BIT(INDEX));
    if (item->kind == ITEM_IS_NODE)
        return RANK_IN(has, AT_BIT(ID), AT_BIT(TYPE), 0, AT_BIT(INDEX));
    /* A language map cannot state a type or a direction. */
    if (item->value.datatype.size ||
        !span_equal(language_direction(item->value.language), term_direction(active, d)))
        return RANK_IN(has, 0, AT_BIT(INDEX));
    return item->value.language.size ? RANK_IN(has, AT_BIT(LANGUAGE), 0, AT_BIT(INDEX))
                                     : RANK_IN(has, 0, AT_BIT(INDEX), AT_BIT(LANGUAGE));
}

enum { EXACT = 1, SECOND_CHOICE, UNCOERCED, ANY_TYPE, SAME_DIRECTION, COERCION_RANKS };

static unsigned
language_rank(const jsonld_context *active, const term_definition *d, span language)
{
    span tag = language_without_direction(language), direction = language_direction(language);
    if (d->type.data)
        return UNFIT;
    if (!d->has_language && !d->has_direction)
        return span_equal_ignoring_case(tag, active->language) && language.size &&
                       span_equal(direction, active->direction)
                   ? EXACT
                   : UNCOERCED;
    if (!d->has_language && !d->direction.size)
        return UNCOERCED;
    if (!span_equal(direction, d->direction))
        return UNFIT;
    return span_equal_ignoring_case(tag, d->language) ? EXACT
           : direction.size && !d->language.size      ? SAME_DIRECTION
                                                      : UNFIT;
}

static unsigned
coercion_rank(const inverse_context *inverse, const term_definition *d, const keyed_value *value)
{
    const jsonld_item *item = value ? value->item : NULL;
    if (d->is_reverse)
        return value && value->is_reverse ? 0 : UNFIT;
    value_class c = item && item->kind == ITEM_IS_LIST ? class_of_list(item) : class_of_item(item);
    if (d->type_keyword == AT_JSON)
        return c.keyword == AT_JSON && !value->has_had_json && !(d->containers & ~AT_BIT(SET))
                   ? EXACT
                   : UNFIT;
    if (c.is_any)
        return EXACT;
    if (d->type_keyword == AT_NONE)
        return ANY_TYPE;
    if (c.by_language)
        return language_rank(inverse->context, d, c.language);
    if (!d->type.data)
        return d->has_language || d->has_direction ? UNFIT : UNCOERCED;
    if (!d->type_keyword)
        return span_equal(d->type, c.type) ? EXACT : UNFIT;
    bool has_id = item && item->kind == ITEM_IS_NODE && (item->keywords & AT_BIT(ID));
    if (c.keyword != AT_ID || (!has_id && d->type_keyword == AT_VOCAB))
        return UNFIT;
    bool is_term = has_id && inverse_select_term(inverse, item->id, NULL);
    return is_term == (d->type_keyword == AT_VOCAB) ? EXACT : SECOND_CHOICE;
}

const term_definition *
inverse_select_term(const inverse_context *inverse, span iri, const keyed_value *value)
{
    const term_definition *best = NULL;
    unsigned best_rank = UNFIT;
    for (term_range r = terms_of(inverse, iri); r.at < r.end; r.at++) {
        const term_definition *d = inverse->terms[r.at];
        unsigned container = container_rank(inverse->context, d, value);
        unsigned coercion = container == UNFIT ? UNFIT : coercion_rank(inverse, d, value);
        if (coercion != UNFIT && container * COERCION_RANKS + coercion < best_rank) {
            best_rank = container * COERCION_RANKS + coercion;
            best = d;
        }
    }
    return best;
}

/* Shortening */

static span
after(span text, size_t size)
{
    return (span){text.data + size, text.size - size};
}

static span
before(span text, char mark)
{
    const char *found = memchr(text.data, mark, text.size);
    return found ? (span){text.data, (size_t)(found - text.data)} : text;
}

static span
shortest_compact_iri(const inverse_context *inverse, span iri, arena *a)
{
    span best = {0};
    for (size_t s = 0; s < inverse->prefix_size_count; s++) {
        span start = {iri.data, inverse->prefix_sizes[s].size};
        if (start.size >= iri.size)
            break;
        span suffix = after(iri, start.size);
        if (!(inverse->prefix_sizes[s].endings & ending_bit(start)) ||
            span_starts_with(suffix, SPAN("//")))
            continue;
        for (term_range r = terms_of(inverse, start); r.at < r.end; r.at++) {
            const term_definition *d = inverse->terms[r.at];
            if (!d->is_prefix || span_equal(d->name, SPAN("_")))
                continue;
            span candidate = arena_join(a, arena_join(a, d->name, SPAN(":")), suffix);
            if (candidate.data && (!best.data || shortest_first(candidate, best) < 0) &&
                !context_find(inverse->context, candidate))
                best = candidate;
        }
    }
    return best;
}

/* A reference that may resolve to the IRI. The caller checks that it does. */
static void
guess_relative(buffer *out, const inverse_context *inverse, span iri)
{
    span document = before(inverse->context->base, '#'), folder = inverse->base_folder;
    span without_query = before(document, '?');
    if (iri.size > without_query.size &&
        (span_equal(before(iri, '?'), without_query) || span_equal(before(iri, '#'), document))) {
        buffer_put_span(out, after(iri, without_query.size));
        return;
    }
    size_t shared = span_starts_with(iri, folder) ? folder.size : 0;
    for (size_t i = shared; i < MIN(folder.size, iri.size) && folder.data[i] == iri.data[i]; i++)
        shared = iri.data[i] == '/' ? i + 1 : shared;
    if (!shared)
        return;
    for (size_t i = shared; i < folder.size; i++)
        buffer_puts(out, folder.data[i] == '/' ? "../" : "");
    span rest = after(iri, shared);
    /* Alone, these would be read as a query, a fragment, a keyword or an absolute IRI. */
    if (!out->size && (!rest.size || strchr("?#@", rest.data[0]) ||
                       context_keyword(inverse->context, rest) || compact_iri_prefix(rest).data))
        buffer_puts(out, "./");
    buffer_put_span(out, rest);
}

static span
relative_iri(const inverse_context *inverse, span iri, arena *a)
{
    buffer guess = {.budget = a->budget}, resolved = guess;
    guess_relative(&guess, inverse, iri);
    iri_resolve(&resolved, inverse->context->base, buffer_span(&guess));
    if (guess.size && span_equal(buffer_span(&resolved), iri))
        iri = arena_span(a, buffer_span(&guess));
    a->failed |= guess.failed || resolved.failed;
    buffer_free(&guess);
    buffer_free(&resolved);
    return iri;
}

static bool
is_plain_suffix(const jsonld_context *active, span suffix)
{
    return suffix.size && !has_keyword_form(suffix) && !compact_iri_prefix(suffix).data &&
           !context_find(active, suffix);
}

trivet_status
inverse_shorten(const inverse_context *inverse, span iri, unsigned relative_to, arena *a, span *out,
                trivet_error *err)
{
    const jsonld_context *active = inverse->context;
    *out = iri;
    if (is_blank_identifier(iri))
        return TRIVET_OK;
    if ((relative_to & RELATIVE_TO_VOCAB) && active->vocab.data &&
        span_starts_with(iri, active->vocab) &&
        is_plain_suffix(active, *out = after(iri, active->vocab.size)))
        return TRIVET_OK;
    if ((*out = shortest_compact_iri(inverse, iri, a)).data)
        return TRIVET_OK;
    span scheme = compact_iri_prefix(iri);
    const term_definition *prefix =
        scheme.data && !iri_has_authority(iri, scheme) ? context_find(active, scheme) : NULL;
    if (prefix && prefix->is_prefix)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "IRI confused with prefix: the context makes <%.*s> mean another IRI; "
                         "rename its prefix \"%.*s\"",
                         SPAN_ARGS(iri), SPAN_ARGS(scheme));
    bool has_base = !(relative_to & RELATIVE_TO_VOCAB) && active->base.data;
    *out = has_base ? relative_iri(inverse, iri, a) : iri;
    return a->failed ? out_of_memory(a->budget, err) : TRIVET_OK;
}
