/* The graph algorithms in the registry: their properties, and their kernels' results as terms. */
#include <math.h>

#include "indexes/hierarchy/components.h"
#include "sparql/functions/algorithms/algorithm.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"

/* Answers */

static uint32_t
vertex_count(const algorithm_input *in)
{
    return in->graph->edges.vertex_count;
}

/* A failure shows in the answer's arena. */
static term_id *
add_column(const algorithm_input *in, algorithm_answer *out, algorithm_property result)
{
    return out->columns[result] = arena_array(&out->arena, term_id, vertex_count(in));
}

/* An xsd:decimal with as many places as an id holds. Unlike a double, it needs no dictionary. */
static term_id
rounded_decimal(double value)
{
    unsigned scale = ID_DECIMAL_SCALES - 1;
    double unit = 1e15;
    if (fabs(value) * unit < 0.5) /* Most ranks may be 0, whose zeros take longest to strip. */
        return id_from_decimal(0, 1);
    for (; fabs(value) * unit >= (double)ID_NUMBER_BIAS; scale--)
        unit /= 10;
    return id_from_decimal(llround(value * unit), scale);
}

/* Names each group by its lowest vertex. The groups' numbers are below the count of vertices. */
static trivet_status
answer_with_groups(const algorithm_input *in, const uint32_t *groups, algorithm_property result,
                   algorithm_answer *out, trivet_error *err)
{
    uint32_t count = vertex_count(in);
    struct {
        uint32_t lowest, size;
    } *of_group = arena_alloc(in->kernel.scratch, count, sizeof *of_group);
    term_id *names = add_column(in, out, result), *sizes = add_column(in, out, RESULT_SIZE);
    if (!of_group || !names || !sizes)
        return out_of_memory(out->arena.budget, err);
    for (uint32_t v = 0; v < count; v++)
        if (!of_group[groups[v]].size++)
            of_group[groups[v]].lowest = v;
    for (uint32_t v = 0; v < count; v++) {
        names[v] = in->graph->vertices.nodes[of_group[groups[v]].lowest];
        sizes[v] = id_from_integer(of_group[groups[v]].size);
    }
    return TRIVET_OK;
}

static trivet_status
compute_pagerank(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    double *ranks;
    TRY(pagerank_find(&in->kernel, &in->graph->lists, &in->request->pagerank, in->starts,
                      in->start_count, &ranks, err));
    term_id *scores = add_column(in, out, RESULT_SCORE);
    for (uint32_t v = 0; scores && v < vertex_count(in); v++)
        scores[v] = rounded_decimal(ranks[v]);
    return TRIVET_OK;
}

static trivet_status
compute_weak_components(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    uint32_t *found;
    TRY(weak_components_find(&in->kernel, &in->graph->edges, &found, err));
    return answer_with_groups(in, found, RESULT_COMPONENT, out, err);
}

static trivet_status
compute_strong_components(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    components found;
    TRY(components_find(&in->graph->lists, false, in->kernel.scratch, in->kernel.watch, &found,
                        err));
    return answer_with_groups(in, found.of_vertex, RESULT_COMPONENT, out, err);
}

static trivet_status
compute_communities(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    uint32_t *found;
    double modularity;
    TRY(louvain_find(&in->kernel, &in->graph->lists, &in->request->louvain, &found, &modularity,
                     err));
    term_id *column = add_column(in, out, RESULT_MODULARITY), value = rounded_decimal(modularity);
    for (uint32_t v = 0; column && v < vertex_count(in); v++)
        column[v] = value;
    return answer_with_groups(in, found, RESULT_COMMUNITY, out, err);
}

static trivet_status
compute_degrees(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    term_id *incoming = add_column(in, out, RESULT_IN_DEGREE);
    term_id *outgoing = add_column(in, out, RESULT_OUT_DEGREE);
    term_id *both = add_column(in, out, RESULT_DEGREE);
    if (!incoming || !outgoing || !both)
        return out_of_memory(out->arena.budget, err);
    const edge_array *g = &in->graph->edges;
    for (size_t i = 0; i < g->count; i++) {
        TRY(digraph_check_watch(in->kernel.watch, i, err));
        outgoing[g->edges[i].from]++;
        incoming[g->edges[i].to]++;
    }
    for (uint32_t v = 0; v < g->vertex_count; v++) {
        both[v] = id_from_integer((int64_t)(incoming[v] + outgoing[v]));
        incoming[v] = id_from_integer((int64_t)incoming[v]);
        outgoing[v] = id_from_integer((int64_t)outgoing[v]);
    }
    return TRIVET_OK;
}

static trivet_status
compute_triangles(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    _Atomic uint64_t *found;
    uint32_t *neighbours;
    TRY(triangles_count(&in->kernel, &in->graph->edges, &found, &neighbours, err));
    term_id *triangles = add_column(in, out, RESULT_TRIANGLES);
    term_id *clustering = add_column(in, out, RESULT_CLUSTERING);
    for (uint32_t v = 0; triangles && clustering && v < vertex_count(in); v++) {
        double pairs = neighbours[v] * (neighbours[v] - 1.0) / 2;
        triangles[v] = id_from_integer((int64_t)found[v]);
        clustering[v] = rounded_decimal(found[v] ? (double)found[v] / pairs : 0);
    }
    return TRIVET_OK;
}

static trivet_status
compute_weighted_paths(const algorithm_input *in, algorithm_answer *out, trivet_error *err)
{
    path_tree_limits limits = {in->starts[0], in->goal,
                               projection_scale_limit(in->graph, in->request->max_cost)};
    return dijkstra_search(&in->graph->lists, limits, out->arena.budget, in->kernel.watch,
                           &out->tree, err);
}

/* Binding and planning */

static trivet_status
algorithm_bind(table_call *call, table_binder *binder, arena *a, trivet_error *err)
{
    algorithm_call *state = arena_new(a, algorithm_call);
    if (!state)
        return out_of_memory(a->budget, err);
    const algorithm *called = state->algorithm = (const algorithm *)call->function->table;
    algorithm_request *wanted = &state->request;
    TRY(algorithm_request_read(call, binder, called->vocabulary, a, wanted, err));
    wanted->edges.follows[EDGES_IN] |= called->adds_reverse_edges;
    state->key = called->answers_with_tree ? RESULT_TO : RESULT_NODE;
    state->goal = table_binder_constant(binder, wanted->results[state->key]);

    for (size_t i = 0; i < wanted->start_count; i++)
        table_bind_input(binder, wanted->starts[i]);
    for (size_t i = 0; i < RESULT_COUNT; i++)
        if (wanted->results[i].variable || wanted->results[i].constant)
            state->outputs[i] = table_bind_output(binder, wanted->results[i], true);
    call->state = state;
    return TRIVET_OK;
}

static trivet_status
add_predicate_stats(txn *snapshot, const term *predicate, predicate_stats *sum, trivet_error *err)
{
    term_id id;
    predicate_stats stats = {0};
    TRY(dictionary_find(txn_dictionary(snapshot), predicate, &id, err));
    if (id != ID_NONE)
        TRY(catalog_predicate(snapshot, id, &stats, err));
    sum->quads += stats.quads;
    sum->subjects += MAX(stats.subjects, stats.objects);
    return TRIVET_OK;
}

/* Every left row is charged for a whole run, as it may name another graph or start. So the planner
 * calls an algorithm early, and joins its rows as it would those of any pattern. */
static trivet_status
algorithm_estimate(const table_call *call, txn *snapshot, var_list bound, table_estimate *out,
                   trivet_error *err)
{
    enum { COST_TO_START = 10000, COST_PER_EDGE = 50 };
    const algorithm_call *state = call->state;
    predicate_list via = state->request.edges.via;
    predicate_stats size = {0};
    for (size_t i = 0; i < via.count; i++)
        TRY(add_predicate_stats(snapshot, via.items[i], &size, err));
    if (!via.count) {
        store_totals totals = catalog_totals(snapshot);
        size.quads = totals.keys;
        size.subjects = dictionary_count(txn_dictionary(snapshot), TAG_IRI) +
                        dictionary_count(txn_dictionary(snapshot), TAG_BLANK);
    }
    var_id key = state->request.results[state->key].variable;
    bool one_row = state->goal || column_of(bound, key) != NO_COLUMN;
    *out = (table_estimate){.rows = one_row ? 1 : (double)MAX(size.subjects, 1),
                            .cost = COST_TO_START + COST_PER_EDGE * (double)size.quads};
    return TRIVET_OK;
}

/* The registry */

#define SERVICE(title, parallel)                                                                   \
    .function = {.name = (title),                                                                  \
                 .is_service = true,                                                               \
                 .reads_graph = true,                                                              \
                 .uses_all_cores = (parallel),                                                     \
                 .bind = algorithm_bind,                                                           \
                 .estimate = algorithm_estimate,                                                   \
                 .open = algorithm_matcher_open}

#define COMPONENT_RESULTS                                                                          \
    (PROPERTY(RESULT_NODE) | PROPERTY(RESULT_COMPONENT) | PROPERTY(RESULT_SIZE))
#define WALK_SETTINGS                                                                              \
    (PROPERTY(SETTING_FROM) | PROPERTY(SETTING_WEIGHT) | PROPERTY(SETTING_DIRECTION))

static const algorithm pagerank = {
    SERVICE("PageRank", true),
    .vocabulary = {.accepted = PROPERTY(RESULT_NODE) | PROPERTY(RESULT_SCORE) | WALK_SETTINGS |
                               PROPERTY(SETTING_DAMPING) | PROPERTY(SETTING_TOLERANCE) |
                               PROPERTY(SETTING_MAX_ITERATIONS),
                   .repeatable = PROPERTY(SETTING_FROM)},
    .reads = READS_PREDECESSORS,
    .compute = compute_pagerank,
};

static const algorithm weak_components = {
    SERVICE("weak components", true),
    .vocabulary.accepted = COMPONENT_RESULTS,
    .compute = compute_weak_components,
};

static const algorithm strong_components = {
    SERVICE("strong components", false),
    .vocabulary.accepted = COMPONENT_RESULTS,
    .reads = READS_SUCCESSORS,
    .compute = compute_strong_components,
};

static const algorithm degree = {
    SERVICE("degree", false),
    .vocabulary.accepted = PROPERTY(RESULT_NODE) | PROPERTY(RESULT_DEGREE) |
                           PROPERTY(RESULT_IN_DEGREE) | PROPERTY(RESULT_OUT_DEGREE),
    .compute = compute_degrees,
};

static const algorithm triangles = {
    SERVICE("triangles", true),
    .vocabulary.accepted =
        PROPERTY(RESULT_NODE) | PROPERTY(RESULT_TRIANGLES) | PROPERTY(RESULT_CLUSTERING),
    .compute = compute_triangles,
};

static const algorithm communities = {
    SERVICE("communities", true),
    .vocabulary.accepted = PROPERTY(RESULT_NODE) | PROPERTY(RESULT_COMMUNITY) |
                           PROPERTY(RESULT_SIZE) | PROPERTY(RESULT_MODULARITY) |
                           PROPERTY(SETTING_WEIGHT) | PROPERTY(SETTING_SEED) |
                           PROPERTY(SETTING_RESOLUTION),
    .reads = READS_PREDECESSORS,
    .adds_reverse_edges = true,
    .compute = compute_communities,
};

/* One search takes one thread, so searches from several starts run side by side. */
static const algorithm weighted_paths = {
    SERVICE("weighted paths", false),
    .vocabulary = {.accepted = PROPERTY(RESULT_TO) | PROPERTY(RESULT_COST) |
                               PROPERTY(RESULT_LENGTH) | PROPERTY(RESULT_STEP) |
                               PROPERTY(RESULT_NODE) | PROPERTY(RESULT_PREVIOUS) | WALK_SETTINGS |
                               PROPERTY(SETTING_MAX_COST),
                   .required = PROPERTY(SETTING_FROM)},
    .reads = READS_SUCCESSORS,
    .answers_with_tree = true,
    .compute = compute_weighted_paths,
};

const function_definition graph_algorithm_functions[] = {
    {FUNCTION_IRI("urn:trivet:pagerank"), .table = &pagerank.function},
    {FUNCTION_IRI("urn:trivet:weak-components"), .table = &weak_components.function},
    {FUNCTION_IRI("urn:trivet:strong-components"), .table = &strong_components.function},
    {FUNCTION_IRI("urn:trivet:degree"), .table = &degree.function},
    {FUNCTION_IRI("urn:trivet:triangles"), .table = &triangles.function},
    {FUNCTION_IRI("urn:trivet:communities"), .table = &communities.function},
    {FUNCTION_IRI("urn:trivet:weighted-paths"), .table = &weighted_paths.function},
    END_OF_FUNCTIONS,
};
