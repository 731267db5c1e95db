#include "rdf/jsonld/node_map.h"

#include <stdlib.h>

enum { NODES_PER_CHECK = 1024 };

typedef struct {
    const node_map *map;
    size_t graph;
    span id;
} wanted_node;

static inline bool
is_node(const void *context, uint32_t number)
{
    const wanted_node *wanted = context;
    const mapped_node *node = wanted->map->nodes[number];
    return node->graph == wanted->graph && span_equal(node->item->id, wanted->id);
}

static uint32_t
hash_of(size_t graph, span id)
{
    return (uint32_t)hash_bytes(id.data, id.size, graph);
}

mapped_node *
node_map_find(const node_map *map, size_t graph, span id)
{
    if (!map->count)
        return NULL;
    const uint64_t *slot =
        hash_table_find(&map->index, hash_of(graph, id), is_node, &(wanted_node){map, graph, id});
    return *slot ? map->nodes[hash_slot_number(slot)] : NULL;
}

size_t
node_map_graph(const node_map *map, span id)
{
    size_t number = string_table_find(&map->graphs, id);
    return number == STRING_ABSENT ? 0 : number + 1;
}

/* Adds the item unless the graph has a node with its id. A failure is left in the arena. */
static void
add_node(node_map *map, size_t graph, const jsonld_item *item, bool is_hidden)
{
    budget *b = map->memory.budget;
    mapped_node *node = node_map_find(map, graph, item->id);
    if (node) {
        node->is_hidden &= is_hidden;
    } else if (mem_reserve(b, &map->nodes, &map->capacity, map->count + 1) &&
               hash_table_reserve(&map->index, b, map->count + 1) &&
               (node = arena_new(&map->memory, mapped_node))) {
        *node = (mapped_node){item, graph, .is_hidden = is_hidden};
        hash_table_add_new(&map->index, hash_of(graph, item->id), map->count);
        map->nodes[map->count++] = node;
    } else {
        map->memory.failed = true;
    }
}

static trivet_status
check_step(const node_map *map, size_t step, const watch *w, trivet_error *err)
{
    if (map->memory.failed)
        return out_of_memory(map->memory.budget, err);
    return step % NODES_PER_CHECK ? TRIVET_OK : watch_check(w, err);
}

static trivet_status
add_subjects(node_map *map, node_source *source, const watch *w, trivet_error *err)
{
    for (;;) {
        jsonld_item *item;
        bool is_in_graph;
        TRY(check_step(map, map->count, w, err));
        trivet_status status = node_source_next(source, &map->memory, &item, &is_in_graph, err);
        if (status != TRIVET_OK)
            return status == TRIVET_DONE ? TRIVET_OK : status;
        if (!is_in_graph && (item->keywords & AT_BIT(GRAPH)))
            map->memory.failed |= string_table_add(&map->graphs, item->id) == STRING_ABSENT;
        add_node(map, is_in_graph ? map->graphs.count : 0, item, false);
    }
}

static void
add_objects(node_map *map, size_t graph, item_list values)
{
    for (const jsonld_item *item = values.first; item; item = item->next) {
        if (item->kind == ITEM_IS_LIST)
            add_objects(map, graph, item->members);
        else if (item->kind == ITEM_IS_NODE)
            add_node(map, graph, item, false);
    }
}

static void
add_nodes_named_by(node_map *map, const mapped_node *node)
{
    for (const jsonld_property *p = node->item->properties; p; p = p->next)
        add_objects(map, node->graph, p->values);
    for (const jsonld_item *type = node->item->types.first; type; type = type->next)
        if (is_blank_identifier(type->id))
            add_node(map, 0, type, true);
    if (!node->graph || !is_blank_identifier(node->item->id))
        return;
    const jsonld_item *label = item_new_reference(&map->memory, node->item->id, NULL);
    if (label)
        add_node(map, 0, label, true);
}

static void
add_referrer(node_map *map, mapped_node *subject)
{
    for (const jsonld_property *p = subject->item->properties; p; p = p->next) {
        for (const jsonld_item *item = p->values.first; item; item = item->next) {
            node_referrer *r =
                item->kind == ITEM_IS_NODE ? arena_new(&map->memory, node_referrer) : NULL;
            if (!r)
                continue;
            mapped_node *object = node_map_find(map, subject->graph, item->id);
            *r = (node_referrer){p->iri, subject, object->referrers};
            object->referrers = r;
        }
    }
}

static int
node_order(const void *left, const void *right)
{
    const mapped_node *a = *(const mapped_node *const *)left,
                      *b = *(const mapped_node *const *)right;
    return a->graph != b->graph ? (a->graph > b->graph) - (a->graph < b->graph)
                                : span_compare(a->item->id, b->item->id);
}

static trivet_status
sort_nodes(node_map *map, trivet_error *err)
{
    size_t count = 0;
    map->sorted = arena_array(&map->memory, mapped_node *, map->count);
    map->graph_starts = arena_array(&map->memory, size_t, map->graphs.count + 2);
    if (map->memory.failed)
        return out_of_memory(map->memory.budget, err);
    for (size_t i = 0; i < map->count; i++) {
        if (!map->nodes[i]->is_hidden) {
            map->sorted[count++] = map->nodes[i];
            map->graph_starts[map->nodes[i]->graph + 1]++;
        }
    }
    for (size_t graph = 0; graph <= map->graphs.count; graph++)
        map->graph_starts[graph + 1] += map->graph_starts[graph];
    qsort(map->sorted, count, sizeof *map->sorted, node_order);
    return TRIVET_OK;
}

trivet_status
node_map_fill(node_map *map, node_source *outer, node_source *named, bool with_referrers,
              const watch *w, trivet_error *err)
{
    map->memory.budget = map->graphs.text.budget = outer->budget;
    TRY(add_subjects(map, outer, w, err));
    TRY(add_subjects(map, named, w, err));
    for (size_t i = 0; i < map->count; i++) {
        TRY(check_step(map, i, w, err));
        add_nodes_named_by(map, map->nodes[i]);
    }
    TRY(sort_nodes(map, err));
    for (size_t i = with_referrers ? map->graph_starts[map->graphs.count + 1] : 0; i > 0; i--) {
        add_referrer(map, map->sorted[i - 1]);
        TRY(check_step(map, i, w, err));
    }
    return TRIVET_OK;
}

void
node_map_free(node_map *map)
{
    arena_free(&map->memory);
    string_table_free(&map->graphs);
    mem_free(map->nodes);
    hash_table_free(&map->index);
}
