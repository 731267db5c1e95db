#include "rdf/jsonld/expand.h"

#include <stdlib.h>

#include "rdf/iri.h"

#define VALUE_KEYWORDS                                                                             \
    (AT_BIT(VALUE) | AT_BIT(TYPE) | AT_BIT(LANGUAGE) | AT_BIT(DIRECTION) | AT_BIT(INDEX))
#define MAP_CONTAINERS (AT_BIT(INDEX) | AT_BIT(ID) | AT_BIT(TYPE))

/* What one element expands to. It is null if it has no items and is no array. */
typedef struct {
    item_list items;
    bool is_array;
} expansion;

/* Where an element stands. */
typedef struct {
    const jsonld_context *active;
    active_property property;
    bool from_map, in_list;
} position;

/* An object, while its members are read. They decide only in the end what kind of item it is. */
typedef struct {
    position at; /* With the context of its members. */
    const jsonld_context *type_context;
    jsonld_item *node;
    const json_node *value;
    bool types_are_array;
    span language, direction;
    item_list list;
    expansion set;
} object_state;

static trivet_status expand_element(expander *e, const position *at, const json_node *element,
                                    expansion *out);
static trivet_status expand_members(expander *e, object_state *o, const jsonld_context *active,
                                    const json_node *object);

#define refuse(e, where, ...) ((e)->fault = (where), jsonld_error((e)->err, __VA_ARGS__))

static trivet_status
no_memory(expander *e)
{
    return out_of_memory(e->arena->budget, e->err);
}

/* Blames the value for a failure, unless a part of it has been blamed. */
static trivet_status
blame(expander *e, const json_node *value, trivet_status status)
{
    if (status != TRIVET_OK && !e->fault)
        e->fault = value;
    return status;
}

static void
drop(expander *e, drop_reason reason, span text)
{
    e->drop(e->context, reason, text);
}

static trivet_status
read_if_deferred(expander *e, const json_node **value)
{
    const json_node *given = *value;
    if (given->kind != JSON_IS_DEFERRED)
        return TRIVET_OK;
    return blame(e, given, e->read_deferred(e->context, given, value, e->err));
}

/* An IRI that expands to null stays as it was written, so that its loss can be reported. */
static span
expand_identifier(expander *e, const jsonld_context *active, span text, unsigned relative_to)
{
    span iri = context_expand_iri(e->contexts, active, text, relative_to, e->arena);
    return iri.data ? iri : has_keyword_form(text) ? text : SPAN("null");
}

/* Values */

static trivet_status
add_value(expander *e, term value, const json_node *source, item_list *out)
{
    jsonld_item *item = item_new(e->arena, ITEM_IS_VALUE, out);
    if (!item)
        return no_memory(e);
    item->value = value;
    item->source = source;
    return TRIVET_OK;
}

static trivet_status
add_string(expander *e, const json_node *string, span language, span direction, item_list *out)
{
    /* "--" would read as the start of a direction. */
    bool is_tag = language.size && !memmem(language.data, language.size, "--", 2);
    if (language.size && !is_tag) {
        drop(e, DROPPED_LANGUAGE, language);
        return TRIVET_OK;
    }
    if (direction.size && !is_tag)
        drop(e, DROPPED_DIRECTION, (span){0});
    else if (direction.size)
        language = arena_join(e->arena, language,
                              span_equal(direction, SPAN("ltr")) ? SPAN("--ltr") : SPAN("--rtl"));
    return add_value(e, term_language_string(string->text, language), string, out);
}

/* Section 5.3. */
static trivet_status
expand_value(expander *e, const jsonld_context *active, const term_definition *d,
             const json_node *scalar, item_list *out)
{
    jsonld_keyword coercion = d ? d->type_keyword : NO_KEYWORD;
    bool is_string = scalar->kind == JSON_IS_STRING;
    if (is_string && (coercion == AT_ID || coercion == AT_VOCAB)) {
        unsigned relative_to = RELATIVE_TO_BASE | (coercion == AT_VOCAB ? RELATIVE_TO_VOCAB : 0);
        span id = expand_identifier(e, active, scalar->text, relative_to);
        return item_new_reference(e->arena, id, out) ? TRIVET_OK : no_memory(e);
    }
    span datatype = d && !coercion ? d->type : (span){0};
    if (datatype.size || !is_string)
        return add_value(e, jsonld_literal(scalar, datatype, e->arena), scalar, out);
    return add_string(e, scalar, term_language(active, d), term_direction(active, d), out);
}

static trivet_status
expand_scalar(expander *e, const position *at, const json_node *scalar, item_list *out)
{
    const jsonld_context *active = at->active;
    const term_definition *d = at->property.definition;
    if (d && d->context) {
        TRY(blame(e, scalar,
                  context_apply_scoped(e->contexts, d, SCOPE_OF_PROPERTY, &active, e->err)));
        d = context_find(active, at->property.key);
    }
    return expand_value(e, active, d, scalar, out);
}

static trivet_status
add_list(expander *e, item_list members, item_list *out)
{
    jsonld_item *list = item_new(e->arena, ITEM_IS_LIST, out);
    if (!list)
        return no_memory(e);
    list->members = members;
    return TRIVET_OK;
}

static trivet_status
expand_array(expander *e, const position *at, const json_node *array, expansion *out)
{
    out->is_array = true;
    for (const json_node *element = array->first; element; element = element->next) {
        expansion part = {0};
        TRY(expand_element(e, at, element, &part));
        if (at->in_list && part.is_array)
            TRY(add_list(e, part.items, &out->items));
        else
            item_list_add_all(&out->items, part.items);
    }
    return TRIVET_OK;
}

static trivet_status
expand_into(expander *e, position at, const json_node *element, item_list *out)
{
    expansion result = {0};
    TRY(expand_element(e, &at, element, &result));
    item_list_add_all(out, result.items);
    return TRIVET_OK;
}

static trivet_status
defer(expander *e, position at, const json_node *deferred, item_list *out)
{
    jsonld_item *item = item_new(e->arena, ITEM_IS_DEFERRED, out);
    if (!item)
        return no_memory(e);
    item->source = deferred;
    item->deferred.context = at.active;
    item->deferred.property = at.property;
    return TRIVET_OK;
}

/* The contexts of an object */

static bool
keeps_type_scope(const jsonld_context *active, const json_node *object)
{
    for (const json_node *member = object->first; member; member = member->next) {
        jsonld_keyword keyword = context_keyword(active, member->key);
        if (keyword == AT_VALUE || (keyword == AT_ID && !object->first->next))
            return true;
    }
    return false;
}

typedef struct {
    span key;
    const term_definition *definition;
} scoping_type;

static int
scoping_order(const void *left, const void *right)
{
    const scoping_type *a = left, *b = right;
    int by_key = span_compare(a->key, b->key);
    return by_key ? by_key : span_compare(a->definition->name, b->definition->name);
}

static trivet_status
apply_type_scopes(expander *e, const json_node *object, object_contexts *c)
{
    scoping_type *types = NULL;
    size_t count = 0, capacity = 0;
    for (const json_node *member = object->first; member; member = member->next) {
        const json_node *value = member;
        if (context_keyword(c->of_types, member->key) != AT_TYPE)
            continue;
        TRY(read_if_deferred(e, &value));
        FOR_EACH_JSON (type, value) {
            const term_definition *d =
                type->kind == JSON_IS_STRING ? context_find(c->of_types, type->text) : NULL;
            if (!d || !d->context)
                continue;
            if (!arena_grow(e->arena, &types, &capacity, count + 1, sizeof *types))
                return no_memory(e);
            types[count++] = (scoping_type){member->key, d};
        }
    }
    if (count > 1)
        qsort(types, count, sizeof *types, scoping_order);
    for (size_t i = 0; i < count; i++)
        if (!i || types[i].definition != types[i - 1].definition)
            TRY(context_apply_scoped(e->contexts, types[i].definition, SCOPE_OF_TYPE,
                                     &c->of_members, e->err));
    return TRIVET_OK;
}

trivet_status
jsonld_object_contexts(expander *e, const jsonld_context *active, const term_definition *property,
                       const json_node *object, bool from_map, object_contexts *out)
{
    if (active->previous && !from_map && !keeps_type_scope(active, object))
        active = active->previous;
    if (property && property->context)
        TRY(context_apply_scoped(e->contexts, property, SCOPE_OF_PROPERTY, &active, e->err));
    const json_node *member = json_member(object, SPAN("@context")), *local = member;
    if (member) {
        TRY(read_if_deferred(e, &local));
        TRY(blame(e, member, context_apply(e->contexts, active, local, &active, e->err)));
        if (!property && e->on_context)
            TRY(e->on_context(e->context, active, e->err));
    }
    *out = (object_contexts){active, active};
    return active->has_scoped_contexts ? apply_type_scopes(e, object, out) : TRIVET_OK;
}

/* Members whose key is a keyword */

static trivet_status
read_types(expander *e, object_state *o, const json_node *value)
{
    o->types_are_array |= value->kind == JSON_IS_ARRAY || o->node->types.first;
    FOR_EACH_JSON (type, value) {
        if (type->kind != JSON_IS_STRING)
            return refuse(e, type, "invalid type value: @type must be a string or strings");
        span iri =
            expand_identifier(e, o->type_context, type->text, RELATIVE_TO_VOCAB | RELATIVE_TO_BASE);
        if (!item_new_reference(e->arena, iri, &o->node->types))
            return no_memory(e);
    }
    return TRIVET_OK;
}

static bool
are_nodes(item_list items)
{
    for (const jsonld_item *item = items.first; item; item = item->next)
        if (item->kind != ITEM_IS_NODE)
            return false;
    return true;
}

static trivet_status
add_property(expander *e, jsonld_item *node, span iri, bool is_reverse, item_list values,
             const json_node *source)
{
    if (is_reverse && !are_nodes(values))
        return refuse(e, source,
                      "invalid reverse property value: a literal or a list cannot be "
                      "the subject of a triple");
    jsonld_property *added = item_add_property(e->arena, node, iri, is_reverse);
    if (!added)
        return no_memory(e);
    added->values = values;
    return TRIVET_OK;
}

static trivet_status
read_reverse(expander *e, object_state *o, const jsonld_context *active, const json_node *value)
{
    if (value->kind != JSON_IS_OBJECT)
        return refuse(e, value, "invalid @reverse value: it must be an object");
    item_list map = {0};
    TRY(expand_into(e, (position){active, .property.place = UNDER_REVERSE}, value, &map));
    for (const jsonld_property *p = map.first ? map.first->properties : NULL; p; p = p->next)
        TRY(add_property(e, o->node, p->iri, !p->is_reverse, p->values, value));
    return TRIVET_OK;
}

static trivet_status
read_included(expander *e, object_state *o, const jsonld_context *active, const json_node *value)
{
    if (value->kind == JSON_IS_DEFERRED)
        return defer(e, (position){.active = active}, value, &o->node->included);
    item_list nodes = {0};
    TRY(expand_into(e, (position){.active = active}, value, &nodes));
    item_list_add_all(&o->node->included, nodes);
    return are_nodes(nodes) ? TRIVET_OK
                            : refuse(e, value, "invalid @included value: it must be nodes");
}

static trivet_status
read_nested(expander *e, object_state *o, const jsonld_context *active, const term_definition *d,
            const json_node *value)
{
    TRY(context_apply_scoped(e->contexts, d, SCOPE_OF_PROPERTY, &active, e->err));
    FOR_EACH_JSON (nested, value) {
        bool is_valid = nested->kind == JSON_IS_OBJECT;
        for (const json_node *member = nested->first; is_valid && member; member = member->next)
            is_valid = context_keyword(active, member->key) != AT_VALUE;
        if (!is_valid)
            return refuse(e, nested, "invalid @nest value: it must be an object without @value");
        TRY(expand_members(e, o, active, nested));
    }
    return TRIVET_OK;
}

static trivet_status
read_string(expander *e, const json_node *value, const char *code, span *out)
{
    *out = value->text;
    return value->kind == JSON_IS_STRING ? TRIVET_OK
                                         : refuse(e, value, "%s: it must be a string", code);
}

static trivet_status
read_keyword(expander *e, object_state *o, const jsonld_context *active, const expanded_key *key,
             const json_node *value)
{
    jsonld_item *node = o->node;
    position inner = o->at;
    inner.active = active;
    inner.from_map = false;
    span text;
    switch (key->keyword) {
    case AT_ID:
        TRY(read_string(e, value, "invalid @id value", &text));
        node->id = expand_identifier(e, active, text, RELATIVE_TO_BASE);
        return TRIVET_OK;
    case AT_TYPE:
        return read_types(e, o, value);
    case AT_VALUE:
        o->value = value;
        return TRIVET_OK;
    case AT_LANGUAGE:
        return read_string(e, value, "invalid language-tagged string", &o->language);
    case AT_DIRECTION:
        return read_direction(value, &o->direction, e->err);
    case AT_INDEX:
        return read_string(e, value, "invalid @index value", &text);
    case AT_GRAPH:
        inner = (position){active, .property.place = UNDER_GRAPH};
        return (value->kind == JSON_IS_DEFERRED ? defer : expand_into)(e, inner, value,
                                                                       &node->graph);
    case AT_LIST:
        inner.in_list = true;
        return expand_into(e, inner, value, &o->list);
    case AT_SET:
        return expand_element(e, &inner, value, &o->set);
    case AT_INCLUDED:
        return read_included(e, o, active, value);
    case AT_REVERSE:
        return read_reverse(e, o, active, value);
    default:
        return read_nested(e, o, active, key->definition, value);
    }
}

static trivet_status
expand_keyword(expander *e, object_state *o, const jsonld_context *active, const expanded_key *key,
               const json_node *member)
{
    const unsigned repeatable = AT_BIT(TYPE) | AT_BIT(INCLUDED) | AT_BIT(NEST);
    const unsigned meaningful = VALUE_KEYWORDS | repeatable | AT_BIT(ID) | AT_BIT(GRAPH) |
                                AT_BIT(LIST) | AT_BIT(SET) | AT_BIT(REVERSE);
    unsigned bit = 1U << key->keyword;
    if (o->at.property.place == UNDER_REVERSE)
        return refuse(e, member, "invalid reverse property map: it may hold no keyword");
    if (!(bit & meaningful)) {
        drop(e, DROPPED_KEY, member->key);
        return TRIVET_OK;
    }
    if (o->node->keywords & bit & ~repeatable)
        return refuse(e, member, "colliding keywords: the object has %s twice",
                      keyword_text(key->keyword).data);
    o->node->keywords |= bit & ~AT_BIT(NEST);
    if (key->keyword != AT_GRAPH && key->keyword != AT_INCLUDED)
        TRY(read_if_deferred(e, &member));
    return read_keyword(e, o, active, key, member);
}

/* Members whose key is a property */

static trivet_status
expand_language_map(expander *e, const position *at, const json_node *map, item_list *out)
{
    span direction = term_direction(at->active, at->property.definition);
    for (const json_node *entry = map->first; entry; entry = entry->next) {
        bool has_none = context_keyword(at->active, entry->key) == AT_NONE;
        FOR_EACH_JSON (string, entry) {
            if (string->kind == JSON_IS_STRING)
                TRY(add_string(e, string, has_none ? (span){0} : entry->key, direction, out));
            else if (string->kind != JSON_IS_NULL)
                return refuse(e, string, "invalid language map value: it must be a string");
        }
    }
    return TRIVET_OK;
}

/* Puts each item into a graph of its own. */
static trivet_status
wrap_in_graphs(expander *e, item_list *items, bool keeps_graphs, const json_node *source)
{
    item_list wrapped = {0};
    for (jsonld_item *item = items->first, *next; item; item = next) {
        next = item->next;
        if (keeps_graphs && item_is_graph(item)) {
            item_list_add(&wrapped, item);
            continue;
        }
        jsonld_item *graph = item_new(e->arena, ITEM_IS_NODE, &wrapped);
        if (!graph)
            return no_memory(e);
        graph->keywords = AT_BIT(GRAPH);
        graph->source = source;
        item_list_add(&graph->graph, item);
    }
    *items = wrapped;
    return TRIVET_OK;
}

/* Step 13.8.3.7: gives an item what the key of its map says about it. */
static trivet_status
apply_map_key(expander *e, const position *at, const json_node *entry, jsonld_item *item)
{
    const term_definition *d = at->property.definition;
    if (d->index.data) {
        if (item->kind != ITEM_IS_NODE)
            return refuse(e, entry,
                          "invalid value object: only a node can be indexed by a property");
        expanded_key index = context_expand_key(at->active, d->index, e->arena);
        json_node string = {JSON_IS_STRING, .text = entry->key};
        item_list values = {0};
        TRY(expand_value(e, at->active, index.definition, &string, &values));
        if (values.first)
            values.first->source = entry;
        return add_property(e, item, index.iri.data ? index.iri : d->index, false, values, entry);
    }
    if (item->kind != ITEM_IS_NODE)
        return TRIVET_OK;
    if ((d->containers & AT_BIT(ID)) && !(item->keywords & AT_BIT(ID))) {
        item->keywords |= AT_BIT(ID);
        item->id = expand_identifier(e, at->active, entry->key, RELATIVE_TO_BASE);
    } else if (d->containers & AT_BIT(TYPE)) {
        item->keywords |= AT_BIT(TYPE);
        span type =
            expand_identifier(e, at->active, entry->key, RELATIVE_TO_VOCAB | RELATIVE_TO_BASE);
        if (!item_new_reference(e->arena, type, &item->types))
            return no_memory(e);
    }
    return TRIVET_OK;
}

static trivet_status
expand_map(expander *e, const position *at, const json_node *map, item_list *out)
{
    unsigned containers = at->property.definition->containers;
    for (const json_node *entry = map->first; entry; entry = entry->next) {
        position inner = {at->active, at->property, .from_map = true};
        TRY(context_of_map_value(e->contexts, at->active, at->property.definition, entry->key,
                                 &inner.active, e->err));
        if (inner.active != at->active)
            inner.property.definition = context_find(inner.active, at->property.key);
        item_list items = {0};
        TRY(expand_into(e, inner, entry, &items));
        if (containers & AT_BIT(GRAPH))
            TRY(wrap_in_graphs(e, &items, true, entry));
        if (context_keyword(at->active, entry->key) != AT_NONE)
            for (jsonld_item *item = items.first; item; item = item->next)
                TRY(apply_map_key(e, at, entry, item));
        item_list_add_all(out, items);
    }
    return TRIVET_OK;
}

static trivet_status
expand_property_value(expander *e, const position *at, const json_node *value, expansion *out)
{
    const term_definition *d = at->property.definition;
    unsigned containers = d ? d->containers : 0;
    bool is_json = d && d->type_keyword == AT_JSON;
    if (value->kind == JSON_IS_DEFERRED && !(containers & ~AT_BIT(SET)) && !is_json &&
        !(d && d->is_reverse))
        return defer(e, *at, value, &out->items);
    TRY(read_if_deferred(e, &value));
    if (is_json)
        return add_value(e, jsonld_json_literal(value, e->arena), value, &out->items);
    if (value->kind != JSON_IS_OBJECT || !(containers & (MAP_CONTAINERS | AT_BIT(LANGUAGE))))
        return expand_element(e, at, value, out);
    out->is_array = true;
    return (containers & AT_BIT(LANGUAGE) ? expand_language_map : expand_map)(e, at, value,
                                                                              &out->items);
}

/* An object may expand to null, and beside some keywords that changes what its holder is. */
static bool
may_stay_deferred(const object_state *o, const jsonld_context *active, const json_node *member)
{
    const unsigned decisive = AT_BIT(GRAPH) | AT_BIT(LANGUAGE) | AT_BIT(LIST) | AT_BIT(NEST) |
                              AT_BIT(SET) | AT_BIT(VALUE);
    for (const json_node *m = o->node->source->first; m && member->text.data[0] == '{'; m = m->next)
        if (decisive & 1U << context_keyword(active, m->key))
            return false;
    return o->at.property.place != UNDER_REVERSE;
}

static trivet_status
expand_property(expander *e, object_state *o, const jsonld_context *active, const expanded_key *key,
                const json_node *member)
{
    const term_definition *d = key->definition;
    unsigned containers = d ? d->containers : 0;
    position at = {active, {member->key, d, UNDER_PROPERTY}, .in_list = containers & AT_BIT(LIST)};
    if (member->kind == JSON_IS_DEFERRED && !may_stay_deferred(o, active, member))
        TRY(read_if_deferred(e, &member));
    expansion result = {0};
    TRY(expand_property_value(e, &at, member, &result));
    item_list values = result.items;
    if (!values.first && !result.is_array)
        return TRIVET_OK;
    if (at.in_list && (result.is_array || values.first->kind != ITEM_IS_LIST)) {
        values = (item_list){0};
        TRY(add_list(e, result.items, &values));
    }
    if ((containers & ~AT_BIT(SET)) == AT_BIT(GRAPH))
        TRY(wrap_in_graphs(e, &values, false, member));
    return add_property(e, o->node, key->iri, d && d->is_reverse, values, member);
}

/* Objects */

static trivet_status
expand_members(expander *e, object_state *o, const jsonld_context *active, const json_node *object)
{
    for (const json_node *member = object->first; member; member = member->next) {
        expanded_key key = context_expand_key(active, member->key, e->arena);
        if (key.keyword == AT_CONTEXT)
            continue;
        if (key.keyword)
            TRY(blame(e, member, expand_keyword(e, o, active, &key, member)));
        else if (key.iri.data)
            TRY(blame(e, member, expand_property(e, o, active, &key, member)));
        else if (member->kind != JSON_IS_NULL)
            drop(e, DROPPED_KEY, member->key);
    }
    return TRIVET_OK;
}

/* Step 15. */
static trivet_status
finish_value_object(expander *e, const object_state *o, const json_node *object, item_list *out)
{
    const jsonld_item *node = o->node;
    const json_node *value = o->value;
    bool has_type = node->keywords & AT_BIT(TYPE);
    span type = node->types.first && !o->types_are_array ? node->types.first->id : (span){0};
    bool is_json = keyword_of(type) == AT_JSON;
    if (!is_json && (value->kind == JSON_IS_ARRAY || value->kind == JSON_IS_OBJECT))
        return refuse(e, value,
                      "invalid value object value: it must be a string, a number, a "
                      "boolean or null, unless its @type is @json");
    if (node->properties || (node->keywords & ~VALUE_KEYWORDS) ||
        (has_type && (node->keywords & (AT_BIT(LANGUAGE) | AT_BIT(DIRECTION)))))
        return refuse(e, object,
                      "invalid value object: beside @value it may have @index, and "
                      "either @type or @language and @direction");
    if (is_json)
        return add_value(e, jsonld_json_literal(value, e->arena), value, out);
    if (value->kind == JSON_IS_NULL)
        return TRIVET_OK;
    if (value->kind != JSON_IS_STRING && o->language.data)
        return refuse(e, value, "invalid language-tagged value: only a string can have a language");
    if (has_type && !(iri_is_absolute(type) && iri_is_writable(type)))
        return refuse(e, object, "invalid typed value: its @type must be one absolute IRI");
    if (has_type || value->kind != JSON_IS_STRING)
        return add_value(e, jsonld_literal(value, type, e->arena), value, out);
    return add_string(e, value, o->language, o->direction, out);
}

static trivet_status
expand_object(expander *e, const position *at, const json_node *object, expansion *out)
{
    object_contexts contexts;
    TRY(jsonld_object_contexts(e, at->active, at->property.definition, object, at->from_map,
                               &contexts));
    object_state o = {*at, contexts.of_types, .node = item_new(e->arena, ITEM_IS_NODE, NULL)};
    if (!o.node)
        return no_memory(e);
    o.node->source = object;
    if (contexts.of_members != at->active && at->property.key.data)
        o.at.property.definition = context_find(contexts.of_members, at->property.key);
    TRY(expand_members(e, &o, contexts.of_members, object));

    unsigned keywords = o.node->keywords, collection = keywords & ~AT_BIT(INDEX);
    if (o.value)
        return finish_value_object(e, &o, object, &out->items);
    if (!(keywords & (AT_BIT(LIST) | AT_BIT(SET)))) {
        if (keywords != AT_BIT(LANGUAGE) || o.node->properties)
            item_list_add(&out->items, o.node);
        return TRIVET_OK;
    }
    if (o.node->properties || (collection != AT_BIT(LIST) && collection != AT_BIT(SET)))
        return refuse(e, object, "invalid set or list object: it may have only @index besides");
    if (collection == AT_BIT(LIST))
        return add_list(e, o.list, &out->items);
    *out = o.set;
    return TRIVET_OK;
}

/* `out` must be empty. */
static trivet_status
expand_element(expander *e, const position *at, const json_node *element, expansion *out)
{
    switch (element->kind) {
    case JSON_IS_NULL:
        return TRIVET_OK;
    case JSON_IS_ARRAY:
        return expand_array(e, at, element, out);
    case JSON_IS_OBJECT:
        return blame(e, element, expand_object(e, at, element, out));
    default:
        return expand_scalar(e, at, element, &out->items);
    }
}

trivet_status
jsonld_expand(expander *e, const jsonld_context *active, active_property property,
              const json_node *element, item_list *out)
{
    e->fault = NULL;
    trivet_status status = expand_into(e, (position){active, .property = property}, element, out);
    return blame(e, element, e->arena->failed ? no_memory(e) : status);
}
