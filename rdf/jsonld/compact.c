#include "rdf/jsonld/compact.h"

#include <stdlib.h>

#include "rdf/language_tag.h"

#define MAP_CONTAINERS (AT_BIT(INDEX) | AT_BIT(ID) | AT_BIT(TYPE) | AT_BIT(LANGUAGE))

enum { SAFE_INTEGER_DIGITS = 15 }; /* Programs read JSON's numbers as doubles. */

/* One value of a node, and where it goes. */
typedef struct {
    span nest, key, map_key; /* The first and the last may be null. */
    const term_definition *definition;
    const jsonld_item *item; /* Without what the map's key says of it. */
    bool is_under_reverse;
    size_t order;
} entry;

typedef struct {
    entry *items;
    size_t count, capacity;
} entry_list;

/* Where an item stands. */
typedef struct {
    const jsonld_context *active;
    const term_definition *definition;
    bool from_map, in_list;
} position;

static trivet_status write_item(compactor *c, position at, const jsonld_item *item);

static trivet_status
no_memory(compactor *c)
{
    return out_of_memory(c->scratch->budget, c->err);
}

static trivet_status
invert(compactor *c, const jsonld_context *active, const inverse_context **out)
{
    if (!c->last_inverse || c->last_inverse->context != active) {
        budget *b = c->known.text.budget = c->scratch->budget;
        size_t known = c->known.count, number = STRING_ABSENT;
        if (mem_reserve(b, &c->inverses, &c->capacity, known + 1))
            number = string_table_add(&c->known, (span){(const char *)&active, sizeof active});
        if (number == known)
            c->inverses[number] = inverse_context_new(active, b);
        if (number == STRING_ABSENT || !c->inverses[number])
            return no_memory(c);
        c->last_inverse = c->inverses[number];
    }
    *out = c->last_inverse;
    return TRIVET_OK;
}

void
compactor_free(compactor *c)
{
    for (size_t i = 0; i < c->known.count; i++)
        inverse_context_free(c->inverses[i]);
    string_table_free(&c->known);
    mem_free(c->inverses);
}

trivet_status
compact_keyword(compactor *c, const jsonld_context *active, jsonld_keyword keyword, span *out,
                trivet_error *err)
{
    const inverse_context *inverse;
    c->err = err;
    TRY(invert(c, active, &inverse));
    *out = inverse->keywords[keyword];
    return TRIVET_OK;
}

static trivet_status
put_keyword(compactor *c, const jsonld_context *active, jsonld_keyword keyword)
{
    span spelled;
    TRY(compact_keyword(c, active, keyword, &spelled, c->err));
    json_put_name(&c->json, spelled);
    return TRIVET_OK;
}

static trivet_status
compact_iri(compactor *c, const jsonld_context *active, span iri, unsigned relative_to, span *out)
{
    const inverse_context *inverse;
    TRY(invert(c, active, &inverse));
    const term_definition *d =
        relative_to & RELATIVE_TO_VOCAB ? inverse_select_term(inverse, iri, NULL) : NULL;
    if (!d)
        return inverse_shorten(inverse, iri, relative_to, c->scratch, out, c->err);
    *out = d->name;
    return TRIVET_OK;
}

static trivet_status
put_iri(compactor *c, const jsonld_context *active, span iri, unsigned relative_to)
{
    TRY(compact_iri(c, active, iri, relative_to, &iri));
    json_put_text(&c->json, NULL, iri);
    return TRIVET_OK;
}

/* Values */

/* Whether the literal's text is JSON that would be read as this very literal. */
static bool
reads_back(compactor *c, const term *value)
{
    json_node *tree;
    trivet_error ignored;
    trivet_status status = json_parse(value->text, c->scratch, &tree, &ignored);
    c->scratch->failed |= status == TRIVET_NO_MEMORY;
    if (status != TRIVET_OK)
        return false;
    bool is_json = span_equal(value->datatype, SPAN(RDF_JSON));
    if (!is_json && tree->kind != JSON_IS_NUMBER && tree->kind != JSON_IS_BOOLEAN)
        return false;
    term read = is_json ? jsonld_json_literal(tree, c->scratch)
                        : jsonld_literal(tree, (span){0}, c->scratch);
    return !c->scratch->failed && term_equal(&read, value);
}

static bool
is_native(compactor *c, const jsonld_item *item)
{
    const term *value = &item->value;
    bool is_default_of_frame = item->source && item->source->kind != JSON_IS_STRING;
    span type = value->datatype;
    return (c->native_types || is_default_of_frame) &&
           (span_equal(type, SPAN(XSD_NS "boolean")) || span_equal(type, SPAN(XSD_NS "double")) ||
            (span_equal(type, SPAN(XSD_NS "integer")) &&
             value->text.size <= SAFE_INTEGER_DIGITS)) &&
           reads_back(c, value);
}

static bool
is_json(compactor *c, const jsonld_item *item)
{
    return item->kind == ITEM_IS_VALUE && span_equal(item->value.datatype, SPAN(RDF_JSON)) &&
           reads_back(c, &item->value);
}

/* Whether the term gives a bare string or number all that the value has. */
static bool
is_implied(position at, const term *value, bool native)
{
    const term_definition *d = at.definition;
    if (d && d->type.data && d->type_keyword != AT_ID && d->type_keyword != AT_VOCAB)
        return span_equal(d->type, value->datatype);
    if (value->datatype.size || (d && d->type.data))
        return native;
    return span_equal_ignoring_case(language_without_direction(value->language),
                                    term_language(at.active, d)) &&
           span_equal(language_direction(value->language), term_direction(at.active, d));
}

static trivet_status
write_value_members(compactor *c, const jsonld_context *active, const term *value, bool native,
                    bool json)
{
    TRY(put_keyword(c, active, AT_VALUE));
    (native || json ? json_put_encoded : json_put_text)(&c->json, NULL, value->text);
    if (value->datatype.size && !native) {
        TRY(put_keyword(c, active, AT_TYPE));
        TRY(put_iri(c, active, json ? SPAN("@json") : value->datatype, RELATIVE_TO_VOCAB));
    }
    if (value->language.size) {
        TRY(put_keyword(c, active, AT_LANGUAGE));
        json_put_text(&c->json, NULL, language_without_direction(value->language));
    }
    if (language_direction(value->language).size) {
        TRY(put_keyword(c, active, AT_DIRECTION));
        json_put_text(&c->json, NULL, language_direction(value->language));
    }
    return TRIVET_OK;
}

static trivet_status
write_value(compactor *c, position at, const jsonld_item *item)
{
    const term *value = &item->value;
    bool native = is_native(c, item);
    if (!c->expanded && is_implied(at, value, native)) {
        (native ? json_put_encoded : json_put_text)(&c->json, NULL, value->text);
        return TRIVET_OK;
    }
    json_begin_line_object(&c->json);
    TRY(write_value_members(c, at.active, value, native, is_json(c, item)));
    json_end_object(&c->json);
    return TRIVET_OK;
}

static trivet_status
write_items(compactor *c, position at, item_list items, bool as_array)
{
    as_array |= c->expanded || !items.first || items.first != items.last;
    if (as_array)
        json_begin_array(&c->json, NULL);
    for (const jsonld_item *item = items.first; item; item = item->next)
        TRY(write_item(c, at, item));
    if (as_array)
        json_end_array(&c->json);
    return TRIVET_OK;
}

/* Finding the key of each value */

static bool
is_reference(const jsonld_item *item)
{
    return item->kind == ITEM_IS_NODE && item->keywords == AT_BIT(ID) && !item->properties;
}

/* Takes the first value of the index property off the node, if it can be written as a key. */
static trivet_status
take_index(compactor *c, const jsonld_context *active, jsonld_item *node, entry *e)
{
    expanded_key index = context_expand_key(active, e->definition->index, c->scratch);
    const jsonld_property *p = node->properties;
    node->properties = node->last_property = NULL;
    for (; p; p = p->next) {
        item_list values = p->values;
        jsonld_item *first = values.first;
        jsonld_keyword coercion = index.definition ? index.definition->type_keyword : NO_KEYWORD;
        if (first && !p->is_reverse && span_equal(p->iri, index.iri)) {
            if (first->kind == ITEM_IS_VALUE && !item_is_null(first) &&
                is_implied((position){active, .definition = index.definition}, &first->value,
                           false))
                e->map_key = first->value.text;
            else if (is_reference(first) && (coercion == AT_ID || coercion == AT_VOCAB))
                TRY(compact_iri(c, active, first->id,
                                coercion == AT_ID ? RELATIVE_TO_BASE : RELATIVE_TO_VOCAB,
                                &e->map_key));
            if (e->map_key.data && context_keyword(active, e->map_key) == AT_NONE)
                e->map_key = (span){0};
            if (e->map_key.data) {
                values.first = first->next;
                node->keywords |= AT_BIT(INDEX); /* It stays an object, even with only an id. */
            }
        }
        jsonld_property *kept =
            values.first ? item_add_property(c->scratch, node, p->iri, p->is_reverse) : NULL;
        if (kept)
            kept->values = values;
    }
    return TRIVET_OK;
}

/* Step 12.8.9: moves what the map is by from the item to the entry's map_key. */
static trivet_status
take_map_key(compactor *c, const jsonld_context *active, entry *e)
{
    unsigned containers = e->definition->containers;
    jsonld_item *rest = arena_copy(c->scratch, e->item, sizeof *rest);
    if (!rest)
        return no_memory(c);
    e->item = rest;
    if (containers & AT_BIT(LANGUAGE)) {
        if (rest->value.language.size)
            e->map_key = language_without_direction(rest->value.language);
    } else if (rest->kind != ITEM_IS_NODE) {
        /* Nothing else of a value or a list can be a key. */
    } else if ((containers & AT_BIT(ID)) && (rest->keywords & AT_BIT(ID))) {
        TRY(compact_iri(c, active, rest->id, RELATIVE_TO_BASE, &e->map_key));
        rest->keywords &= ~AT_BIT(ID);
    } else if ((containers & AT_BIT(TYPE)) && rest->types.first) {
        TRY(compact_iri(c, active, rest->types.first->id, RELATIVE_TO_VOCAB, &e->map_key));
        if (!(rest->types.first = rest->types.first->next))
            rest->keywords &= ~AT_BIT(TYPE);
    } else if (e->definition->index.data) {
        TRY(take_index(c, active, rest, e));
    }
    return e->map_key.data ? TRIVET_OK : compact_keyword(c, active, AT_NONE, &e->map_key, c->err);
}

/* No term fits the value, so its key is an IRI. But an IRI may be a term too. */
static trivet_status
use_iri_as_key(compactor *c, const inverse_context *inverse, span iri, entry *e)
{
    TRY(inverse_shorten(inverse, iri, RELATIVE_TO_VOCAB, c->scratch, &e->key, c->err));
    const term_definition *d = e->definition = context_find(inverse->context, e->key);
    if (d && !item_is_null(e->item) &&
        (!span_equal(d->iri, iri) || d->is_reverse || d->type_keyword == AT_JSON ||
         (d->containers & ~AT_BIT(SET))))
        return error_set(c->err, TRIVET_UNSUPPORTED,
                         "the context defines <%.*s> in a way that does not fit one of its values",
                         SPAN_ARGS(iri));
    return TRIVET_OK;
}

static trivet_status
add_entries(compactor *c, const jsonld_context *active, const jsonld_property *p, entry_list *out)
{
    const inverse_context *inverse;
    TRY(invert(c, active, &inverse));
    bool has_had_list = false, has_had_json = false;
    for (const jsonld_item *item = p->values.first; item; item = item->next) {
        keyed_value value = {item, p->is_reverse, has_had_list, has_had_json || !is_json(c, item)};
        const term_definition *d = inverse_select_term(inverse, p->iri, &value);
        entry e = {.definition = d, .item = item, .order = out->count};
        if (d)
            e.key = d->name;
        else
            TRY(use_iri_as_key(c, inverse, p->iri, &e));
        e.is_under_reverse = p->is_reverse && !(d && d->is_reverse);
        e.nest = d && !e.is_under_reverse ? d->nest : (span){0};
        if (e.nest.data && context_keyword(active, e.nest) != AT_NEST)
            return jsonld_error(c->err, "invalid @nest value of \"%.*s\": \"%.*s\" is not @nest",
                                SPAN_ARGS(e.key), SPAN_ARGS(e.nest));
        if (d && (d->containers & MAP_CONTAINERS))
            TRY(take_map_key(c, active, &e));
        has_had_list |= d && d->containers == AT_BIT(LIST);
        has_had_json |= d && d->type_keyword == AT_JSON;
        if (!arena_grow(c->scratch, &out->items, &out->capacity, out->count + 1, sizeof e))
            return no_memory(c);
        out->items[out->count++] = e;
    }
    return TRIVET_OK;
}

typedef enum { BY_SECTION, BY_KEY, BY_MAP_KEY } entry_level;

/* A section is the node's own members, those under one @nest, or those under @reverse. */
static int
compare_at(const entry *a, const entry *b, entry_level level)
{
    if (level != BY_SECTION)
        return level == BY_KEY ? span_compare(a->key, b->key)
                               : span_compare(a->map_key, b->map_key);
    int by_reverse = a->is_under_reverse - b->is_under_reverse;
    return by_reverse ? by_reverse : span_compare(a->nest, b->nest);
}

static int
entry_order(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = 0;
    for (entry_level level = BY_SECTION; !order && level <= BY_MAP_KEY; level++)
        order = compare_at(a, b, level);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static const entry *
end_of_run(const entry *first, const entry *end, entry_level level)
{
    const entry *at = first + 1;
    while (at < end && compare_at(first, at, level) == 0)
        at++;
    return at;
}

/* Writing the entries */

/* What a term with the container @graph has as a value. Several nodes need one around them. */
static trivet_status
write_graph_content(compactor *c, position at, const jsonld_item *graph)
{
    if (graph->graph.first && graph->graph.first == graph->graph.last)
        return write_item(c, at, graph->graph.first);
    jsonld_item around = {ITEM_IS_NODE, AT_BIT(INCLUDED), .included = graph->graph};
    return write_item(c, at, &around);
}

static trivet_status
write_entry_value(compactor *c, position at, const entry *e)
{
    const term_definition *d = e->definition;
    unsigned containers = d ? d->containers : 0;
    if (!(containers & AT_BIT(LANGUAGE)))
        return (containers & AT_BIT(GRAPH) ? write_graph_content : write_item)(c, at, e->item);
    json_put_text(&c->json, NULL, e->item->value.text);
    return TRIVET_OK;
}

/* The values under one key, or under one key of a map. */
static trivet_status
write_run(compactor *c, position at, const entry *first, const entry *end)
{
    unsigned containers = first->definition ? first->definition->containers : 0;
    bool as_array = c->expanded || end - first > 1 || (containers & AT_BIT(SET));
    if (as_array)
        json_begin_array(&c->json, NULL);
    for (const entry *e = first; e < end; e++) {
        if (!item_is_null(e->item))
            TRY(write_entry_value(c, at, e));
        else if (!as_array)
            json_put_encoded(&c->json, NULL, SPAN("null"));
    }
    if (as_array)
        json_end_array(&c->json);
    return TRIVET_OK;
}

static trivet_status
write_map(compactor *c, position at, const entry *first, const entry *end)
{
    json_begin_object(&c->json, NULL);
    for (const entry *e = first, *next; e < end; e = next) {
        next = end_of_run(e, end, BY_MAP_KEY);
        position inner = {.definition = at.definition, .from_map = true};
        TRY(context_of_map_value(c->contexts, at.active, at.definition, e->map_key, &inner.active,
                                 c->err));
        if (inner.active != at.active)
            inner.definition = context_find(inner.active, e->key);
        json_put_name(&c->json, e->map_key);
        TRY(write_run(c, inner, e, next));
    }
    json_end_object(&c->json);
    return TRIVET_OK;
}

static trivet_status
write_key(compactor *c, const jsonld_context *active, const entry *first, const entry *end)
{
    const term_definition *d = first->definition;
    position at = {active, d, .in_list = d && d->containers == AT_BIT(LIST)};
    json_put_name(&c->json, first->key);
    if (first->map_key.data)
        return write_map(c, at, first, end);
    if (item_is_null(first->item) || !d || (!at.in_list && d->type_keyword != AT_JSON))
        return write_run(c, at, first, end);
    if (at.in_list)
        return write_items(c, at, first->item->members, true);
    json_put_encoded(&c->json, NULL, first->item->value.text);
    return TRIVET_OK;
}

static trivet_status
write_section(compactor *c, const jsonld_context *active, const entry *first, const entry *end)
{
    bool is_apart = first->is_under_reverse || first->nest.data;
    if (first->is_under_reverse)
        TRY(put_keyword(c, active, AT_REVERSE));
    else if (is_apart)
        json_put_name(&c->json, first->nest);
    if (is_apart)
        json_begin_object(&c->json, NULL);
    for (const entry *e = first, *next; e < end; e = next)
        TRY(write_key(c, active, e, next = end_of_run(e, end, BY_KEY)));
    if (is_apart)
        json_end_object(&c->json);
    return TRIVET_OK;
}

/* A type's scope does not reach the members of @reverse, which are read as another object. */
static trivet_status
write_properties(compactor *c, const jsonld_context *active, const jsonld_item *node)
{
    const jsonld_context *under_reverse = active->previous ? active->previous : active;
    entry_list entries = {0};
    for (const jsonld_property *p = node->properties; p; p = p->next) {
        size_t start = entries.count;
        TRY(add_entries(c, active, p, &entries));
        if (under_reverse != active && entries.count > start &&
            entries.items[start].is_under_reverse) {
            entries.count = start;
            TRY(add_entries(c, under_reverse, p, &entries));
        }
    }
    if (!entries.count)
        return TRIVET_OK;
    qsort(entries.items, entries.count, sizeof *entries.items, entry_order);
    for (const entry *e = entries.items, *end = e + entries.count, *next; e < end; e = next)
        TRY(write_section(c, e->is_under_reverse ? under_reverse : active, e,
                          next = end_of_run(e, end, BY_SECTION)));
    return TRIVET_OK;
}

/* Nodes */

static int
span_order(const void *a, const void *b)
{
    return span_compare(*(const span *)a, *(const span *)b);
}

/* Writes @id and @type, and applies the types' scoped contexts to *active. */
static trivet_status
write_identity(compactor *c, const jsonld_item *node, const jsonld_context **active)
{
    const jsonld_context *of_types = *active;
    span *types = NULL;
    size_t count = 0, capacity = 0;
    for (const jsonld_item *type = node->types.first; type; type = type->next) {
        if (!arena_grow(c->scratch, &types, &capacity, count + 1, sizeof *types))
            return no_memory(c);
        TRY(compact_iri(c, of_types, type->id, RELATIVE_TO_VOCAB, &types[count++]));
    }
    if (count > 1)
        qsort(types, count, sizeof *types, span_order);
    for (size_t i = 0; i < count && of_types->has_scoped_contexts; i++)
        TRY(context_apply_scoped(c->contexts, context_find(of_types, types[i]), SCOPE_OF_TYPE,
                                 active, c->err));
    if (node->keywords & AT_BIT(ID)) {
        TRY(put_keyword(c, *active, AT_ID));
        TRY(put_iri(c, *active, node->id, RELATIVE_TO_BASE));
    }
    if (!count)
        return TRIVET_OK;
    span key;
    TRY(compact_keyword(c, *active, AT_TYPE, &key, c->err));
    const term_definition *alias = context_find(*active, key);
    bool as_array = c->expanded || count > 1 || (alias && (alias->containers & AT_BIT(SET)));
    json_put_name(&c->json, key);
    if (as_array)
        json_begin_array(&c->json, NULL);
    for (size_t i = 0; i < count; i++)
        json_put_text(&c->json, NULL, types[i]);
    if (as_array)
        json_end_array(&c->json);
    return TRIVET_OK;
}

/* Leaves out @graph. */
static trivet_status
write_members(compactor *c, const jsonld_item *node, const jsonld_context **active)
{
    TRY(write_identity(c, node, active));
    TRY(write_properties(c, *active, node));
    if (!node->included.first)
        return TRIVET_OK;
    span key;
    TRY(compact_keyword(c, *active, AT_INCLUDED, &key, c->err));
    const term_definition *alias = context_find(*active, key);
    json_put_name(&c->json, key);
    return write_items(c, (position){.active = *active}, node->included,
                       alias && (alias->containers & AT_BIT(SET)));
}

static trivet_status
write_node(compactor *c, position at, const jsonld_item *node)
{
    jsonld_keyword coercion = at.definition ? at.definition->type_keyword : NO_KEYWORD;
    if (is_reference(node) && (coercion == AT_ID || coercion == AT_VOCAB))
        return put_iri(c, at.active, node->id,
                       coercion == AT_ID ? RELATIVE_TO_BASE : RELATIVE_TO_VOCAB);
    if (is_reference(node))
        json_begin_line_object(&c->json);
    else
        json_begin_object(&c->json, NULL);
    TRY(write_members(c, node, &at.active));
    if (node->keywords & AT_BIT(GRAPH)) {
        TRY(put_keyword(c, at.active, AT_GRAPH));
        TRY(write_items(c, (position){.active = at.active}, node->graph, true));
    }
    json_end_object(&c->json);
    return TRIVET_OK;
}

static trivet_status
write_item(compactor *c, position at, const jsonld_item *item)
{
    if (item->kind == ITEM_IS_LIST && at.in_list)
        return write_items(c, at, item->members, true);
    if (at.active->previous && !at.from_map && item->kind != ITEM_IS_VALUE && !is_reference(item))
        at.active = at.active->previous;
    if (at.definition && at.definition->context) {
        TRY(context_apply_scoped(c->contexts, at.definition, SCOPE_OF_PROPERTY, &at.active,
                                 c->err));
        at.definition = context_find(at.active, at.definition->name);
    }
    if (item->kind != ITEM_IS_LIST)
        return (item->kind == ITEM_IS_NODE ? write_node : write_value)(c, at, item);
    json_begin_object(&c->json, NULL);
    TRY(put_keyword(c, at.active, AT_LIST));
    at.from_map = false;
    TRY(write_items(c, at, item->members, true));
    json_end_object(&c->json);
    return TRIVET_OK;
}

trivet_status
compact_node_members(compactor *c, const jsonld_context *active, const jsonld_item *node,
                     const jsonld_context **inside, trivet_error *err)
{
    c->err = err;
    *inside = NULL;
    TRY(write_members(c, node, &active));
    if (node->keywords & AT_BIT(GRAPH)) {
        TRY(put_keyword(c, active, AT_GRAPH));
        if (node->graph.first) {
            TRY(write_items(c, (position){.active = active}, node->graph, true));
        } else {
            json_begin_array(&c->json, NULL);
            *inside = active->previous ? active->previous : active;
        }
    }
    return c->scratch->failed ? no_memory(c) : TRIVET_OK;
}
