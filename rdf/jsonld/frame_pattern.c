#include "rdf/jsonld/frame_pattern.h"

#include "rdf/iri.h"
#include "rdf/language_tag.h"

const frame_pattern frame_wildcard = {0};

typedef struct {
    expander *e;
    frame *frame;
} frame_reader;

static trivet_status read_pattern(frame_reader *r, const jsonld_context *active,
                                  active_property property, const json_node *json,
                                  const frame_pattern **out);

static trivet_status
refuse(const frame_reader *r, const json_node *member, const char *reason)
{
    return jsonld_error(r->e->err, "invalid frame: \"%.*s\" %s", SPAN_ARGS(member->key), reason);
}

static trivet_status
no_memory(const frame_reader *r)
{
    return out_of_memory(r->e->arena->budget, r->e->err);
}

static trivet_status
allow(frame_reader *r, frame_choices *choices, span text)
{
    choices->is_stated = true;
    if (!arena_grow(r->e->arena, &choices->texts, &choices->capacity, choices->count + 1,
                    sizeof text))
        return no_memory(r);
    choices->texts[choices->count++] = text;
    return TRIVET_OK;
}

/* Keywords */

static trivet_status
read_iri(frame_reader *r, const jsonld_context *active, const json_node *member,
         const json_node *value, unsigned relative_to, span *out)
{
    if (value->kind == JSON_IS_STRING)
        *out = context_expand_iri(r->e->contexts, active, value->text, relative_to, r->e->arena);
    if (keyword_of(*out) == AT_JSON)
        *out = SPAN(RDF_JSON);
    return iri_is_absolute(*out) ? TRIVET_OK
                                 : refuse(r, member, "must give absolute IRIs, or be {}");
}

static trivet_status
read_iris(frame_reader *r, const jsonld_context *active, const json_node *member, bool are_types,
          frame_pattern *p)
{
    frame_choices *choices = are_types ? &p->types : &p->ids;
    unsigned relative_to = RELATIVE_TO_BASE | (are_types ? RELATIVE_TO_VOCAB : 0);
    choices->is_stated = true;
    FOR_EACH_JSON (value, member) {
        const json_node *fallback = are_types ? json_member(value, SPAN("@default")) : NULL;
        span iri = {0};
        if (fallback) {
            TRY(read_iri(r, active, member, fallback, relative_to, &p->default_type));
        } else if (value->kind == JSON_IS_OBJECT && !value->first) {
            choices->is_wildcard = true;
        } else {
            TRY(read_iri(r, active, member, value, relative_to, &iri));
            TRY(allow(r, choices, iri));
        }
    }
    return TRIVET_OK;
}

/* Reads @value or @language. A number or a boolean implies its type. */
static trivet_status
read_texts(frame_reader *r, const json_node *member, frame_choices *choices, frame_choices *types)
{
    choices->is_stated = true;
    FOR_EACH_JSON (value, member) {
        if (value->kind == JSON_IS_ARRAY || value->first)
            return refuse(r, member, "must have strings, or be {}");
        choices->is_wildcard |= value->kind == JSON_IS_OBJECT;
        if (value->kind == JSON_IS_OBJECT || value->kind == JSON_IS_NULL)
            continue;
        term literal = jsonld_literal(value, (span){0}, r->e->arena);
        TRY(allow(r, choices, literal.text));
        if (literal.datatype.size)
            TRY(allow(r, types, literal.datatype));
    }
    return TRIVET_OK;
}

static trivet_status
read_flag(const frame_reader *r, const json_node *member, bool *out)
{
    *out = span_equal(member->text, SPAN("true"));
    return *out || span_equal(member->text, SPAN("false"))
               ? TRIVET_OK
               : refuse(r, member, "must be true or false");
}

static trivet_status
read_embed(const frame_reader *r, const json_node *member, frame_embed *out)
{
    if (json_is_text(member, SPAN("@always")))
        *out = EMBED_ALWAYS;
    else if (json_is_text(member, SPAN("@once")) || json_says_true(member))
        *out = EMBED_ONCE;
    else if (json_is_text(member, SPAN("@never")) || member->kind == JSON_IS_BOOLEAN)
        *out = EMBED_NEVER;
    else
        return jsonld_error(r->e->err, "invalid @embed value: it must be @once, @always or @never");
    return TRIVET_OK;
}

static trivet_status
read_default(frame_reader *r, const jsonld_context *active, active_property property,
             const json_node *member, frame_pattern *p)
{
    p->has_default = true;
    FOR_EACH_JSON (value, member)
        if (!json_is_text(value, SPAN("@null")))
            TRY(jsonld_expand(r->e, active, property, value, &p->defaults));
    return TRIVET_OK;
}

/* Reads a pattern for which [] and null mean the same as {}. */
static trivet_status
read_inner(frame_reader *r, const jsonld_context *active, active_property property,
           const json_node *member, const frame_pattern **out)
{
    TRY(read_pattern(r, active, property, member, out));
    *out = *out ? *out : &frame_wildcard;
    return TRIVET_OK;
}

/* Properties */

static trivet_status
read_language_map(frame_reader *r, const json_node *map, const frame_pattern **out)
{
    frame_pattern *p = arena_new(r->e->arena, frame_pattern);
    if (!(*out = p))
        return no_memory(r);
    for (const json_node *entry = map->first; entry; entry = entry->next) {
        TRY(allow(r, &p->languages, entry->key));
        TRY(read_texts(r, entry, &p->values, &p->types));
    }
    return TRIVET_OK;
}

/* Gives the pattern the list or the graph around it that the term's container implies. */
static trivet_status
add_container(frame_reader *r, unsigned containers, const frame_pattern **pattern)
{
    const frame_pattern *inner = *pattern;
    bool is_list = containers & AT_BIT(LIST);
    if (!inner || (is_list ? inner->list != NULL : !(containers & AT_BIT(GRAPH)) || inner->graph))
        return TRIVET_OK;
    frame_pattern *outer = arena_new(r->e->arena, frame_pattern);
    if (!(*pattern = outer))
        return no_memory(r);
    *(is_list ? &outer->list : &outer->graph) = inner;
    outer->omits_default = inner->omits_default;
    outer->has_default = inner->has_default;
    r->frame->enters_graphs |= !is_list;
    return TRIVET_OK;
}

static trivet_status
read_property(frame_reader *r, const jsonld_context *active, const expanded_key *key,
              const json_node *member, bool is_reverse, frame_pattern *p)
{
    const term_definition *d = key->definition;
    unsigned containers = d ? d->containers : 0;
    frame_property *added = arena_new(r->e->arena, frame_property);
    if (!added)
        return no_memory(r);
    *added = (frame_property){key->iri, is_reverse != (d && d->is_reverse), NULL, p->properties};
    p->properties = added;
    r->frame->has_reverse |= added->is_reverse;
    if ((containers & AT_BIT(LANGUAGE)) && member->kind == JSON_IS_OBJECT && member->first &&
        !context_keyword(active, member->first->key))
        return read_language_map(r, member, &added->pattern);
    TRY(read_pattern(r, active, (active_property){member->key, d, UNDER_PROPERTY}, member,
                     &added->pattern));
    return add_container(r, containers, &added->pattern);
}

/* Objects */

typedef struct {
    object_contexts contexts;
    active_property property;
    bool is_reverse;
} frame_scope;

static trivet_status read_members(frame_reader *r, frame_scope scope, const json_node *object,
                                  frame_pattern *p);

static trivet_status
read_keyword(frame_reader *r, frame_scope scope, const expanded_key *key, const json_node *member,
             frame_pattern *p)
{
    const jsonld_context *active = scope.contexts.of_members;
    switch (key->keyword) {
    case AT_ID:
        return read_iris(r, active, member, false, p);
    case AT_TYPE:
        return read_iris(r, scope.contexts.of_types, member, true, p);
    case AT_VALUE:
        return read_texts(r, member, &p->values, &p->types);
    case AT_LANGUAGE:
        return read_texts(r, member, &p->languages, &p->types);
    case AT_EMBED:
        return read_embed(r, member, &p->embed);
    case AT_EXPLICIT:
        return read_flag(r, member, &p->is_explicit);
    case AT_OMIT_DEFAULT:
        return read_flag(r, member, &p->omits_default);
    case AT_REQUIRE_ALL:
        return read_flag(r, member, &p->requires_all);
    case AT_DEFAULT:
        return read_default(r, active, scope.property, member, p);
    case AT_LIST:
        return read_inner(r, active, scope.property, member, &p->list);
    case AT_GRAPH:
        r->frame->enters_graphs = true;
        return read_inner(r, active, (active_property){0}, member, &p->graph);
    case AT_INCLUDED:
        return read_inner(r, active, (active_property){0}, member, &p->included);
    case AT_REVERSE:
    case AT_NEST:
        scope.is_reverse = key->keyword == AT_REVERSE;
        TRY(context_apply_scoped(r->e->contexts, key->definition, SCOPE_OF_PROPERTY,
                                 &scope.contexts.of_members, r->e->err));
        return member->kind == JSON_IS_OBJECT ? read_members(r, scope, member, p)
                                              : refuse(r, member, "must be an object");
    default:
        return TRIVET_OK;
    }
}

static trivet_status
read_members(frame_reader *r, frame_scope scope, const json_node *object, frame_pattern *p)
{
    const jsonld_context *active = scope.contexts.of_members;
    for (const json_node *member = object->first; member; member = member->next) {
        expanded_key key = context_expand_key(active, member->key, r->e->arena);
        if (key.keyword)
            TRY(read_keyword(r, scope, &key, member, p));
        else if (key.iri.data && member->kind != JSON_IS_NULL)
            TRY(read_property(r, active, &key, member, scope.is_reverse, p));
        else if (!key.iri.data)
            r->e->drop(r->e->context, DROPPED_KEY, member->key);
    }
    return TRIVET_OK;
}

/* A string or a number matches the one value or node that it would expand to. */
static trivet_status
read_scalar(frame_reader *r, const jsonld_context *active, active_property property,
            const json_node *scalar, frame_pattern *p)
{
    item_list items = {0};
    TRY(jsonld_expand(r->e, active, property, scalar, &items));
    const jsonld_item *item = items.first;
    if (!item || item->kind == ITEM_IS_NODE)
        return allow(r, &p->ids, item ? item->id : SPAN(""));
    if (item->value.datatype.size)
        TRY(allow(r, &p->types, item->value.datatype));
    if (item->value.language.size)
        TRY(allow(r, &p->languages, language_without_direction(item->value.language)));
    return allow(r, &p->values, item->value.text);
}

/* Of an array, only the first element counts. */
static trivet_status
read_pattern(frame_reader *r, const jsonld_context *active, active_property property,
             const json_node *json, const frame_pattern **out)
{
    for (span key = json->key; json && json->kind == JSON_IS_ARRAY; json = json->first)
        if (json->first && json->first->next)
            r->e->drop(r->e->context, DROPPED_PATTERN, key);
    *out = NULL;
    if (!json || json->kind == JSON_IS_NULL)
        return TRIVET_OK;
    frame_pattern *p = arena_new(r->e->arena, frame_pattern);
    if (!(*out = p))
        return no_memory(r);
    if (json->kind != JSON_IS_OBJECT)
        return read_scalar(r, active, property, json, p);
    frame_scope scope = {.property = property};
    TRY(jsonld_object_contexts(r->e, active, property.definition, json, false, &scope.contexts));
    return read_members(r, scope, json, p);
}

trivet_status
frame_read(expander *e, const jsonld_context *active, const json_node *json, frame *out)
{
    *out = (frame){0};
    if (json->kind == JSON_IS_ARRAY && json->first && !json->first->next)
        json = json->first;
    if (json->kind != JSON_IS_OBJECT)
        return jsonld_error(e->err, "invalid frame: it must be one object");
    TRY(read_inner(&(frame_reader){e, out}, active, (active_property){0}, json, &out->root));
    out->frames_default_graph = out->root->graph;
    /* As in a document, @graph with nothing but a context beside it only wraps its value. */
    size_t members = 0;
    for (const json_node *member = json->first; member; member = member->next)
        members += keyword_of(member->key) != AT_CONTEXT;
    if (out->root->graph && members == 1)
        out->root = out->root->graph;
    return e->arena->failed ? out_of_memory(e->arena->budget, e->err) : TRIVET_OK;
}
