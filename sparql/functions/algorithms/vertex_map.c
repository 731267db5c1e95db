#include "sparql/functions/algorithms/vertex_map.h"

#include "base/sort.h"

enum { STORE_NODES_PER_TRIPLE = 8, BYTES_PER_STORE_NODE = sizeof(atomic_bool) + sizeof(uint32_t) };

void
vertex_map_init(vertex_map *map, budget *b)
{
    *map = (vertex_map){.arena.budget = b,
                        .arrivals = key_table_make(b, 1, 0, 0),
                        .arrivals_lock = PTHREAD_MUTEX_INITIALIZER};
}

void
vertex_map_free(vertex_map *map)
{
    key_table_free(&map->arrivals);
    arena_free(&map->arena);
}

trivet_status
vertex_map_expect_triples(vertex_map *map, const txn *t, uint64_t count, trivet_error *err)
{
    budget *b = map->arena.budget;
    map->in_store = node_numbers_of(t);
    uint64_t nodes = map->in_store.count;
    size_t available = budget_available(b);
    if (nodes > STORE_NODES_PER_TRIPLE * count || nodes >= NO_VERTEX ||
        nodes * BYTES_PER_STORE_NODE > available / 8) {
        map->arrivals = key_table_make(b, 1, (double)count, available);
        return TRIVET_OK;
    }
    map->is_end = arena_array(&map->arena, atomic_bool, nodes + 1);
    return map->is_end ? TRIVET_OK : out_of_memory(b, err);
}

trivet_status
vertex_map_add(vertex_map *map, term_id *nodes, size_t count, uint32_t *numbers, trivet_error *err)
{
    atomic_bool *is_end = map->is_end;
    if (!is_end) {
        pthread_mutex_lock(&map->arrivals_lock);
        trivet_status status = key_table_insert(&map->arrivals, &nodes, count, numbers, err);
        pthread_mutex_unlock(&map->arrivals_lock);
        return status;
    }
    node_numbers in_store = map->in_store;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = numbers[i] = (uint32_t)node_number(in_store, nodes[i]);
        /* A needless write would take the cache line from the other threads. */
        if (!atomic_load_explicit(&is_end[number], memory_order_relaxed))
            atomic_store_explicit(&is_end[number], true, memory_order_relaxed);
    }
    return TRIVET_OK;
}

/* Finishing */

static trivet_status
allocate_vertices(vertex_map *map, size_t provisional_count, trivet_error *err)
{
    map->nodes = arena_reserve(&map->arena, map->count * sizeof *map->nodes);
    map->vertices = arena_reserve(&map->arena, provisional_count * sizeof *map->vertices);
    return map->arena.failed ? out_of_memory(map->arena.budget, err) : TRIVET_OK;
}

static trivet_status
number_stored_nodes(vertex_map *map, trivet_error *err)
{
    size_t count = map->in_store.count;
    if (map->is_end[count])
        return error_set(err, TRIVET_CORRUPT, "an index has a node that the dictionary lacks");
    uint32_t ends = 0;
    for (size_t i = 0; i < count; i++)
        ends += map->is_end[i];
    map->count = ends;
    TRY(allocate_vertices(map, count, err));
    for (uint32_t i = 0, vertex = 0; vertex < ends; i++) {
        if (map->is_end[i]) {
            map->nodes[vertex] = node_with_number(map->in_store, i);
            map->vertices[i] = vertex++;
        }
    }
    return TRIVET_OK;
}

/* The id of a computed term depends on which thread came first, so its text is used instead. */
static trivet_status
sort_key_of(term_reader *reader, term_id node, uint64_t *out, trivet_error *err)
{
    *out = node;
    if (id_tag_of(node) != TAG_LOCAL)
        return TRIVET_OK;
    term spelt;
    term_reader_release(reader);
    TRY(term_reader_read(reader, &node, 1, &spelt, err));
    *out = id_make(TAG_LOCAL, term_hash(&spelt) & ID_PAYLOAD_MAX);
    return TRIVET_OK;
}

static trivet_status
number_arrivals(vertex_map *map, term_reader *reader, arena *scratch, trivet_error *err)
{
    const row_store *arrived = &map->arrivals.keys;
    size_t count = map->count = (uint32_t)arrived->count;
    keyed *order = arena_reserve(scratch, 2 * count * sizeof *order);
    if (!order)
        return out_of_memory(scratch->budget, err);
    TRY(allocate_vertices(map, count, err));
    for (size_t i = 0; i < count; i++) {
        order[i].value = i;
        TRY(sort_key_of(reader, arrived->columns[0][i], &order[i].key, err));
    }
    sort_keyed(order, order + count, count);
    for (uint32_t v = 0; v < count; v++) {
        map->nodes[v] = arrived->columns[0][order[v].value];
        map->vertices[order[v].value] = v;
    }
    return TRIVET_OK;
}

trivet_status
vertex_map_finish(vertex_map *map, term_reader *reader, trivet_error *err)
{
    if (map->is_end)
        return number_stored_nodes(map, err);
    arena scratch = {.budget = map->arena.budget};
    trivet_status status = number_arrivals(map, reader, &scratch, err);
    arena_free(&scratch);
    return status;
}

uint32_t
vertex_map_find(const vertex_map *map, term_id node)
{
    if (map->is_end) {
        uint64_t number = node_number(map->in_store, node);
        return map->is_end[number] ? map->vertices[number] : NO_VERTEX;
    }
    uint32_t arrival;
    key_table_find(&map->arrivals, (term_id *[]){&node}, 1, &arrival);
    return arrival == KEY_ABSENT ? NO_VERTEX : map->vertices[arrival];
}
