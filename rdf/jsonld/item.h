/* JSON-LD's expanded form as a tree in an arena: what expansion and framing give, and what
 * compaction and the conversion to quads take. */
#ifndef RDF_JSONLD_ITEM_H
#define RDF_JSONLD_ITEM_H

#include "rdf/jsonld/context.h"
#include "rdf/jsonld/literal.h"

typedef struct jsonld_item jsonld_item;

typedef struct {
    jsonld_item *first, *last;
} item_list;

typedef struct jsonld_property {
    span iri;
    bool is_reverse;
    item_list values;
    struct jsonld_property *next;
} jsonld_property;

typedef enum { ITEM_IS_NODE, ITEM_IS_VALUE, ITEM_IS_LIST, ITEM_IS_DEFERRED } item_kind;

/* The key that a value stands under. */
typedef struct {
    span key;
    const term_definition *definition;
    enum { UNDER_PROPERTY, UNDER_GRAPH, UNDER_REVERSE } place;
} active_property;

struct jsonld_item {
    item_kind kind;
    unsigned keywords; /* Of a node: the set of those that it has. */
    jsonld_item *next;
    const json_node *source; /* NULL unless it comes from a document. */
    union {
        struct {
            span id;         /* An IRI, or "_:" and a label. */
            item_list types; /* Nodes that have only an id. */
            item_list graph, included;
            jsonld_property *properties, *last_property;
        };
        term value;
        item_list members;
        /* How to expand the values that `source` stands for, once they are read. */
        struct {
            const jsonld_context *context;
            active_property property;
        } deferred;
    };
};

static inline void
item_list_add(item_list *list, jsonld_item *item)
{
    item->next = NULL;
    *(list->last ? &list->last->next : &list->first) = item;
    list->last = item;
}

static inline void
item_list_add_all(item_list *list, item_list more)
{
    if (!more.first)
        return;
    *(list->last ? &list->last->next : &list->first) = more.first;
    list->last = more.last;
}

/* Adds a zeroed item, unless `list` is NULL. This and the next two return NULL without memory. */
static inline jsonld_item *
item_new(arena *a, item_kind kind, item_list *list)
{
    jsonld_item *item = arena_reserve(a, sizeof *item);
    if (!item)
        return NULL;
    memset(item, 0, sizeof *item);
    item->kind = kind;
    if (list)
        item_list_add(list, item);
    return item;
}

static inline jsonld_item *
item_new_reference(arena *a, span id, item_list *list)
{
    jsonld_item *node = item_new(a, ITEM_IS_NODE, list);
    if (node) {
        node->id = id;
        node->keywords = AT_BIT(ID);
    }
    return node;
}

static inline jsonld_property *
item_add_property(arena *a, jsonld_item *node, span iri, bool is_reverse)
{
    jsonld_property *added = arena_reserve(a, sizeof *added);
    if (!added)
        return NULL;
    *added = (jsonld_property){iri, is_reverse, {NULL, NULL}, NULL};
    *(node->last_property ? &node->last_property->next : &node->properties) = added;
    return node->last_property = added;
}

/* Framing gives this for a property that a node lacks. */
static inline bool
item_is_null(const jsonld_item *item)
{
    return item->kind == ITEM_IS_VALUE && item->value.kind == TRIVET_UNBOUND;
}

/* Whether it has @graph, and nothing else but @id and @index. */
static inline bool
item_is_graph(const jsonld_item *item)
{
    return item->kind == ITEM_IS_NODE && !item->properties &&
           (item->keywords & ~(AT_BIT(ID) | AT_BIT(INDEX))) == AT_BIT(GRAPH);
}

#endif
