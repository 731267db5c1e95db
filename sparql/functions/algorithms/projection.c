#include "sparql/functions/algorithms/projection.h"

#include <float.h>
#include <math.h>

#include "rdf/write_term.h"
#include "sparql/functions/algorithms/edge_sources.h"

#define EDGES_MAX (UINT32_MAX - 1)
#define WEIGHT_MAX 1e100 /* So that no sum of weights overflows. */
/* Scaling a weight below this cannot round it to the wrong integer. */
#define EXACT_SUM_MAX 0x1p51

enum { MORSEL_EDGES = 65536 };

typedef struct {
    projection *out;
    const algorithm_request *wanted;
    const txn *snapshot;
    budget *budget;
    pthread_mutex_t edges_lock;
    term_reader *reader;
    double total_weight;
} builder;

static double
weight_unit(const projection *p)
{
    return pow(10, p->weight_scale);
}

/* Adding edges */

static trivet_status
refuse_weight(const builder *b, const edge_batch *edges, size_t row, trivet_error *err)
{
    static const char *const before[EDGE_COLUMN_COUNT] = {"the edge from ", " to ", " has "};
    buffer edge = {.budget = b->budget};
    for (size_t i = 0; i < EDGE_COLUMN_COUNT; i++) {
        term spelt;
        buffer_puts(&edge, before[i]);
        if (edges->columns[i][row] &&
            term_reader_read(b->reader, &edges->columns[i][row], 1, &spelt, err) == TRIVET_OK)
            write_ntriples_term(&edge, &spelt);
        else
            buffer_puts(&edge, "none");
    }
    const char *text = buffer_string(&edge);
    error_describe(err, TRIVET_INVALID, "%s: a weight must be a number from 0 to %g, but %s",
                   b->wanted->service, WEIGHT_MAX, text ? text : "one is not");
    buffer_free(&edge);
    return TRIVET_INVALID;
}

static trivet_status
read_weights(builder *b, const edge_batch *edges, double *weights, trivet_error *err)
{
    projection *p = b->out;
    const term_id *ids = edges->columns[COLUMN_WEIGHT];
    term spelt[BATCH_MAX];
    term_reader_release(b->reader);
    TRY(term_reader_read_some(b->reader, ids, edges->count, CLASSES_TEXT, spelt, err));
    for (size_t i = 0; i < edges->count; i++) {
        xsd_value value;
        id_value(ids[i], &spelt[i], &value);
        const xsd_number *number = &value.number;
        weights[i] = value.kind == VALUE_NUMBER ? number_to_real(number, XSD_DOUBLE) : NAN;
        if (!(weights[i] >= 0 && weights[i] <= WEIGHT_MAX))
            return refuse_weight(b, edges, i, err);
        bool exact = number_is_exact(number) && !number->long_form.size &&
                     number->exact.scale < ID_DECIMAL_SCALES;
        p->weight_type = MAX(p->weight_type, exact ? number->type : XSD_DOUBLE);
        p->weight_scale = MAX(p->weight_scale, exact ? number->exact.scale : 0);
        b->total_weight += weights[i];
    }
    return TRIVET_OK;
}

static trivet_status
expect_triples(void *context, uint64_t count, trivet_error *err)
{
    builder *b = context;
    return vertex_map_expect_triples(&b->out->vertices, b->snapshot, count, err);
}

/* `weights` may be NULL. */
static trivet_status
append_edges(builder *b, const uint32_t *from, const uint32_t *to, const double *weights,
             size_t count, trivet_error *err)
{
    projection *p = b->out;
    edge_array *all = &p->edges;
    size_t needed = all->count + count;
    if (needed > EDGES_MAX)
        return error_set(err, TRIVET_LIMIT, "%s: the graph has over 4 billion edges",
                         b->wanted->service);
    if (!mem_reserve(b->budget, &all->edges, &p->edge_capacity, needed) ||
        (weights && !mem_reserve(b->budget, &all->weights, &p->weight_capacity, needed)))
        return out_of_memory(b->budget, err);
    digraph_edge *added = all->edges + all->count;
    for (size_t i = 0; i < count; i++)
        added[i] = (digraph_edge){from[i], to[i]};
    if (weights)
        memcpy(all->weights + all->count, weights, count * sizeof *weights);
    all->count = needed;
    return TRIVET_OK;
}

static trivet_status
add_edges(void *context, edge_batch *added, trivet_error *err)
{
    builder *b = context;
    uint32_t from[BATCH_MAX], to[BATCH_MAX];
    TRY(vertex_map_add(&b->out->vertices, added->columns[COLUMN_FROM], added->count, from, err));
    TRY(vertex_map_add(&b->out->vertices, added->columns[COLUMN_TO], added->count, to, err));
    double values[BATCH_MAX], *weights = b->wanted->columns[COLUMN_WEIGHT] ? values : NULL;
    if (weights)
        TRY(read_weights(b, added, weights, err));

    const bool *follows = b->wanted->edges.follows;
    trivet_status status = TRIVET_OK;
    pthread_mutex_lock(&b->edges_lock);
    if (follows[EDGES_OUT])
        status = append_edges(b, from, to, weights, added->count, err);
    if (follows[EDGES_IN] && status == TRIVET_OK)
        status = append_edges(b, to, from, weights, added->count, err);
    pthread_mutex_unlock(&b->edges_lock);
    return status;
}

/* Finishing */

static void
finish_edges(void *context, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const projection *p = context;
    const uint32_t *vertices = p->vertices.vertices;
    for (digraph_edge *e = p->edges.edges + first; e < p->edges.edges + end; e++)
        *e = (digraph_edge){vertices[e->from], vertices[e->to]};
    double unit = weight_unit(p);
    for (size_t i = first; p->weight_scale && i < end; i++)
        p->edges.weights[i] = round(p->edges.weights[i] * unit);
}

static trivet_status
build(builder *b, const matcher_setup *setup, const graph_scope *scope, trivet_error *err)
{
    projection *p = b->out;
    TRY(term_reader_open(setup->settings->terms, &b->reader, err));
    TRY(edge_sources_read(setup, b->wanted, scope, (edge_sink){expect_triples, add_edges, b}, err));
    TRY(vertex_map_finish(&p->vertices, b->reader, err));
    p->edges.vertex_count = p->vertices.count;
    if (b->total_weight * weight_unit(p) > EXACT_SUM_MAX)
        p->weight_type = XSD_DOUBLE;
    if (p->weight_type == XSD_DOUBLE)
        p->weight_scale = 0;
    kernel_context k = {NULL, setup->settings->watch, matcher_query_threads(setup)};
    return kernel_for_each_morsel(&k, p->edges.count, MORSEL_EDGES, finish_edges, p, err);
}

trivet_status
projection_read(const matcher_setup *setup, const algorithm_request *wanted,
                const graph_scope *scope, budget *b, projection *out, trivet_error *err)
{
    *out = (projection){.arena.budget = b, .weight_type = XSD_INTEGER};
    vertex_map_init(&out->vertices, b);
    builder building = {out, wanted, setup->settings->txn, b,
                        .edges_lock = PTHREAD_MUTEX_INITIALIZER};
    trivet_status status = build(&building, setup, scope, err);
    term_reader_close(building.reader);
    return status;
}

static void
free_edges(projection *p)
{
    mem_free(p->edges.edges);
    mem_free(p->edges.weights);
    p->edges.edges = NULL;
    p->edges.weights = NULL;
}

trivet_status
projection_make_lists(projection *p, edge_direction direction, const watch *w, trivet_error *err)
{
    const edge_array *g = &p->edges;
    if (direction == EDGES_IN)
        TRY(edge_array_list_predecessors(g, &p->arena, w, &p->lists, err));
    else
        TRY(digraph_from_edges(&p->arena, g->vertex_count, g->edges, g->weights, g->count, false, w,
                               &p->lists, err));
    free_edges(p);
    return TRIVET_OK;
}

void
projection_free(projection *p)
{
    free_edges(p);
    vertex_map_free(&p->vertices);
    arena_free(&p->arena);
}

/* Costs */

double
projection_scale_limit(const projection *p, double limit)
{
    /* 0.29 * 100 is just below 29. */
    return p->weight_scale ? limit * weight_unit(p) * (1 + DBL_EPSILON) : limit;
}

trivet_status
projection_cost_id(const projection *p, query_terms *terms, double cost, term_id *out,
                   trivet_error *err)
{
    xsd_number number = p->weight_type == XSD_DOUBLE
                            ? number_real(XSD_DOUBLE, cost)
                            : number_exact(p->weight_type, (int64_t)cost, p->weight_scale);
    if ((*out = number_to_id(&number)) != ID_NONE)
        return TRIVET_OK;
    char text[NUMBER_TEXT_MAX];
    term literal = term_literal(number_spell(&number, text), xsd_type_iri(number.type));
    return query_terms_intern(terms, &literal, out, err);
}
