/* The functions are named after the specification's algorithms. */
#include <stdlib.h>

#include "rdf/blank/colours.h"
#include "rdf/blank/rdfc_state.h"

trivet_status
rdfc_refuse(trivet_error *err)
{
    return error_set(err, TRIVET_LIMIT,
                     "too many linked blank nodes are alike: RDFC-1.0 would take too long to tell "
                     "them apart; sorted Turtle and a diff need no canonical form");
}

sha
rdfc_pop_hash(canonicalizer *c, size_t start)
{
    union {
        struct sha256_ctx narrow;
        struct sha512_ctx wide;
    } state;
    sha hash = {0};
    span text = text_from(c, start);
    c->algorithm->init(&state);
    c->algorithm->update(&state, text.size, (const uint8_t *)text.data);
    c->algorithm->digest(&state, c->algorithm->digest_size, hash.bytes);
    c->text.size = start;
    return hash;
}

static int
hashed_node_order(const void *a, const void *b, void *context)
{
    const hashed_node *x = a, *y = b;
    const digest *colours = ((const canonicalizer *)context)->colours;
    int order = memcmp(&x->hash, &y->hash, sizeof x->hash);
    return order || !colours ? order : ORDER_OF(colours[x->node], colours[y->node]);
}

void
rdfc_sort_hashed(canonicalizer *c, hashed_node *nodes, size_t count)
{
    if (count > 1)
        qsort_r(nodes, count, sizeof *nodes, hashed_node_order, c);
}

/* Hash First Degree Quads */

static void
write_a_or_z(const void *reference, uint32_t node, buffer *out)
{
    buffer_puts(out, node == *(const uint32_t *)reference ? "_:a" : "_:z");
}

/* `lines` has room for the node's mentions. */
static trivet_status
hash_first_degree(canonicalizer *c, uint32_t node, buffer *unsorted, span *lines, trivet_error *err)
{
    const blank_graph *g = c->graph;
    size_t count = unsorted->size = 0;
    for (const mention *m = mentions_begin(g, node); m < mentions_end(g, node); m++) {
        if (repeats_quad(g, node, m))
            continue;
        size_t start = unsorted->size;
        shape_fill(quad_shape(g, m->quad), quad_nodes(g, m->quad),
                   (node_writer){write_a_or_z, &node}, unsorted);
        buffer_puts(unsorted, " .\n");
        lines[count++].size = unsorted->size - start;
    }
    TRY(buffer_status(unsorted, err));
    for (size_t i = 0, start = 0; i < count; start += lines[i++].size)
        lines[i].data = unsorted->data + start;
    qsort(lines, count, sizeof *lines, span_sort_order);
    for (size_t i = 0; i < count; i++)
        buffer_put_span(&c->text, lines[i]);
    c->first_degree[node] = rdfc_pop_hash(c, 0);
    return blank_graph_tick(g, node, err);
}

/* The canonicalization algorithm */

/* Leaves the temporary issuer as the result has it. */
static trivet_status
hash_from(canonicalizer *c, uint32_t node, sha *out, trivet_error *err)
{
    c->step_limit = c->steps + STEPS_FOR_ONE_NODE + c->extra_steps;
    roll_back(c, 0);
    issue(c, node);
    return rdfc_hash_n_degree(c, node, out, err);
}

/* Each node of the group that one call has reached will take about as long as that did, so a graph
 * can be refused long before the limit is reached. */
static bool
would_pass_limit(canonicalizer *c, uint32_t node, uint64_t steps_taken)
{
    uint64_t alike = 0;
    for (uint32_t i = 1; i < c->issued_count; i++)
        alike += c->issued[i] > node &&
                 memcmp(&c->first_degree[c->issued[i]], &c->first_degree[node], sizeof(sha)) == 0;
    return c->steps + alike * steps_taken > STEPS_IN_ALL + c->extra_steps;
}

static int
node_order(const void *a, const void *b)
{
    return ORDER_OF(((const hashed_node *)a)->node, ((const hashed_node *)b)->node);
}

/* The nodes share their first-degree hash. Only the first result in each component issues anything,
 * so it is worked out again, and no issuer has to be kept. */
static trivet_status
number_alike_nodes(canonicalizer *c, hashed_node *nodes, size_t count, trivet_error *err)
{
    qsort(nodes, count, sizeof *nodes, node_order);
    FOR_EACH (n, nodes, count) {
        uint64_t before = c->steps;
        if (c->canonical[n->node] != NO_NODE)
            continue;
        TRY(hash_from(c, n->node, &n->hash, err));
        if (would_pass_limit(c, n->node, c->steps - before))
            return rdfc_refuse(err);
    }
    rdfc_sort_hashed(c, nodes, count);
    FOR_EACH (n, nodes, count) {
        if (c->canonical[n->node] != NO_NODE)
            continue;
        TRY(hash_from(c, n->node, &n->hash, err));
        for (uint32_t i = 0; i < c->issued_count; i++)
            c->canonical[c->issued[i]] = c->canonical_count++;
    }
    return TRIVET_OK;
}

static trivet_status
hash_each_first_degree(canonicalizer *c, hashed_node *nodes, trivet_error *err)
{
    const blank_graph *g = c->graph;
    buffer unsorted = {.budget = c->text.budget};
    span *lines = NULL;
    size_t capacity = 0;
    trivet_status status = TRIVET_OK;
    for (uint32_t node = 0; node < g->node_count && status == TRIVET_OK; node++) {
        size_t count = g->first_mention[node + 1] - g->first_mention[node];
        status = mem_reserve(unsorted.budget, &lines, &capacity, count + 1)
                     ? hash_first_degree(c, node, &unsorted, lines, err)
                     : out_of_memory(unsorted.budget, err);
        nodes[node] = (hashed_node){c->first_degree[node], node};
        c->canonical[node] = c->temporary[node] = NO_NODE;
    }
    mem_free(lines);
    buffer_free(&unsorted);
    return status == TRIVET_OK ? buffer_status(&c->text, err) : status;
}

static trivet_status
canonicalize(canonicalizer *c, hashed_node *nodes, trivet_error *err)
{
    size_t count = c->graph->node_count;
    TRY(hash_each_first_degree(c, nodes, err));
    rdfc_sort_hashed(c, nodes, count);
    for (size_t at = 0, same; at < count; at += same)
        if ((same = count_same_hash(nodes + at, count - at)) == 1)
            c->canonical[nodes[at].node] = c->canonical_count++;
    if (c->canonical_count == count)
        return TRIVET_OK;

    colouring ties;
    TRY(blank_graph_colour(c->graph, &(int64_t){COLOURING_ALLOWANCE / 4}, &ties, err));
    c->colours = ties.colours;
    for (size_t at = 0, same; at < count; at += same)
        if ((same = count_same_hash(nodes + at, count - at)) > 1)
            TRY(number_alike_nodes(c, nodes + at, same, err));
    return TRIVET_OK;
}

trivet_status
rdfc_number_nodes(blank_graph *g, const struct nettle_hash *algorithm, uint32_t **numbers,
                  trivet_error *err)
{
    arena a = {.budget = g->arena.budget};
    hashed_node *nodes = arena_array(&a, hashed_node, g->node_count);
    canonicalizer c = {
        .graph = g,
        .algorithm = algorithm,
        .first_degree = arena_array(&a, sha, g->node_count),
        .canonical = *numbers = arena_array(&g->arena, uint32_t, g->node_count),
        .temporary = arena_array(&a, uint32_t, g->node_count),
        .issued = arena_array(&a, uint32_t, g->node_count),
        .text.budget = a.budget,
        .extra_steps = STEPS_PER_MENTION * (uint64_t)g->hole_count,
        .marks = arena_array(&a, uint64_t, g->node_count),
        .queue = arena_array(&a, uint32_t, g->node_count),
    };
    trivet_status status =
        a.failed || !c.canonical ? out_of_memory(a.budget, err) : canonicalize(&c, nodes, err);
    buffer_free(&c.text);
    mem_free(c.related);
    mem_free(c.frames);
    arena_free(&a);
    return status;
}
