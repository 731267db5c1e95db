/* Estimates for paths under ?, * and +.
 *
 * Statistics give a path's degree but not its depth: a list and a shallow tree both have one edge a
 * node. So a few short searches are run to see whether they end. */
#include "sparql/algebra/inspect.h"
#include "sparql/plan/planner.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"
#include "store/tree/cursor.h"

enum {
    LINKS_MAX = 4,
    TRIAL_SEARCHES = 3,
    NODES_PER_CYCLIC_NODE = 10, /* A guess: users look for cycles where there should be few. */
    FAR = 128,                  /* A trial search stops when it has found this many nodes. */
};

typedef struct {
    term_id predicate;
    bool inverse;
    double quads;
} path_link;

/* The edges that a path can use, as if they had one predicate. */
typedef struct {
    double edges, sources, targets;
    path_link links[LINKS_MAX]; /* The first few that the store has. */
    size_t link_count;
} edge_totals;

static void
add_edges(planner *p, const path *route, bool inverse, edge_totals *totals)
{
    txn *t = p->settings->txn;
    predicate_stats stats = {0};
    if (route->kind == PATH_LINK) {
        term_id id = ID_NONE;
        if (planner_check(p, p->settings->intern(p->settings->context, route->iri, &id, p->err)))
            planner_check(p, catalog_predicate(t, id, &stats, p->err));
        if (stats.quads && totals->link_count < LINKS_MAX)
            totals->links[totals->link_count++] = (path_link){id, inverse, (double)stats.quads};
    } else if (route->kind == PATH_NEGATED) {
        store_totals all = catalog_totals(t);
        stats.quads = all.keys;
        stats.subjects = stats.objects = dictionary_count(txn_dictionary(t), TAG_IRI);
    } else {
        for (size_t i = 0; i < route->count && planner_ok(p); i++)
            add_edges(p, route->parts[i], inverse != (route->kind == PATH_INVERSE), totals);
    }
    totals->edges += (double)stats.quads;
    totals->sources += (double)(inverse ? stats.objects : stats.subjects);
    totals->targets += (double)(inverse ? stats.subjects : stats.objects);
}

/* Estimates the nodes reached from one start, assuming `degree` edges a node and a shallow
 * search. */
static double
reach(const path *route, double degree, double nodes)
{
    enum { TYPICAL_DEPTH = 5 };
    double found = 0, level = 1;
    for (int depth = route->kind == PATH_ZERO_OR_ONE ? 1 : TYPICAL_DEPTH; depth > 0; depth--)
        found += level *= degree;
    return MAX(MIN(found, nodes), 1);
}

typedef struct {
    cursor *cursors[2]; /* Of PSO, and of POS. */
    term_id found[FAR];
    size_t count;
} trial_search;

static trivet_status
follow_link(trial_search *s, term_id predicate, bool inverse, term_id node, trivet_error *err)
{
    term_id neighbours[FAR];
    size_t count;
    key_range range = key_range_of_prefix((term_id[]){predicate, node}, 2);
    TRY(cursor_range(s->cursors[inverse], &range, err));
    TRY(cursor_read(s->cursors[inverse], (term_id *[]){NULL, NULL, neighbours, NULL}, FAR, &count,
                    err));
    for (size_t i = 0; i < count && s->count < FAR; i++) {
        size_t at = 0;
        s->found[s->count] = neighbours[i];
        while (s->found[at] != neighbours[i])
            at++;
        s->count += at == s->count;
    }
    return TRIVET_OK;
}

/* Follows the links in any order, which can only find more than the path does. */
static bool
goes_far(planner *p, trial_search *s, const edge_totals *totals, term_id start, bool backward)
{
    s->found[0] = start;
    s->count = 1;
    for (size_t next = 0; next < s->count && s->count < FAR; next++) {
        for (size_t i = 0; i < totals->link_count && planner_ok(p); i++) {
            path_link link = totals->links[i];
            planner_check(p, follow_link(s, link.predicate, link.inverse != backward,
                                         s->found[next], p->err));
        }
    }
    return s->count == FAR;
}

/* Whether the trial search from the path's constant end goes far. If it has none: whether most
 * searches do, in one direction or the other. */
static bool
is_deep(planner *p, const access_path *access, const edge_totals *totals)
{
    txn *t = p->settings->txn;
    term_id from = access->constants[SUBJECT], to = access->constants[OBJECT];
    if (access->source->path->kind == PATH_ZERO_OR_ONE || !totals->link_count ||
        totals->edges <= 4 * FAR)
        return false;
    sample starts = from || to ? (sample){{from ? from : to}, 1}
                               : sample_ends(p, totals->links[0].predicate, SUBJECT,
                                             totals->links[0].quads, TRIAL_SEARCHES);
    trial_search s = {0};
    for (size_t i = 0; i < COUNT_OF(s.cursors) && planner_ok(p); i++)
        planner_check(p, cursor_open(txn_order(t, i ? ORDER_POS : ORDER_PSO), &access->scope, NULL,
                                     &s.cursors[i], p->err));
    size_t far = 0;
    for (size_t i = 0; i < starts.count && 2 * far <= starts.count && planner_ok(p); i++)
        far += (!to && goes_far(p, &s, totals, starts.values[i], false)) ||
               (!from && goes_far(p, &s, totals, starts.values[i], true));
    for (size_t i = 0; i < COUNT_OF(s.cursors); i++)
        cursor_close(s.cursors[i]);
    return 2 * far > starts.count;
}

/* A deep search finds between FAR nodes and all of them; this is the geometric mean. */
static double
deep_reach(double nodes)
{
    return sqrt(FAR * nodes);
}

void
estimate_path(planner *p, access_path *access)
{
    const path *route = access->source->path;
    edge_totals totals = {0};
    add_edges(p, route, false, &totals);
    double sources = MAX(totals.sources, 1), targets = MAX(totals.targets, 1);
    double forward = reach(route, totals.edges / sources, targets);
    double backward = reach(route, totals.edges / targets, sources);

    if (access->constants[SUBJECT] && access->constants[OBJECT]) {
        access->rows = 1;
    } else if (access->constants[SUBJECT] || access->constants[OBJECT]) {
        access->rows = access->constants[SUBJECT] ? forward : backward;
        access->reach = access->constants[SUBJECT] ? backward : forward;
        double deep_rows = deep_reach(access->constants[SUBJECT] ? targets : sources);
        if (access->rows < deep_rows / 4 && is_deep(p, access, &totals))
            access->rows = deep_rows;
        sources = targets = access->rows;
    } else if (access->variables[SUBJECT] == access->variables[OBJECT] &&
               !inspect_path_is_nullable(route)) {
        access->rows = sources = targets = MAX(MIN(sources, targets) / NODES_PER_CYCLIC_NODE, 1);
    } else {
        access->rows = MIN(sources * forward, targets * backward);
        double deep_rows = sources * deep_reach(targets);
        if (access->rows < deep_rows / 4 && is_deep(p, access, &totals)) {
            access->rows = deep_rows;
            if (route->parts[0]->kind == PATH_LINK)
                access->deep_link = totals.links[0].predicate;
        }
        if (inspect_path_is_nullable(route)) {
            store_totals all = catalog_totals(p->settings->txn);
            access->stored = (double)all.keys;
            double nodes = access->stored / 4; /* Each is connected to itself. */
            /* Where the closure has far more pairs than that, the nodes on its edges are what
             * count. */
            sources = targets = MAX(sources, targets) + (access->rows < 4 * nodes ? nodes : 0);
            access->rows += nodes;
        }
    }
    access->edges = totals.edges;
    access->distinct[SUBJECT] = sources;
    access->distinct[OBJECT] = targets;
    access->distinct[GRAPH] = MAX((double)catalog_totals(p->settings->txn).named_graphs, 1);
}

double
estimate_path_cost(const planner *p, const access_path *access, unsigned bound, double left_rows,
                   const join_facts *facts)
{
    double visited = access->rows, searches = facts->searches;
    bool from = bound & 1 << SUBJECT, to = bound & 1 << OBJECT;
    if (access->variables[SUBJECT] && access->variables[OBJECT] && (from || to))
        visited /= MAX(from ? access->distinct[SUBJECT] : 1, to ? access->distinct[OBJECT] : 1);
    else if (from || to) /* It searches from both ends, and the smaller side decides. */
        visited = MIN(visited, access->reach);
    else if (access->variables[SUBJECT] == access->variables[OBJECT])
        visited = MAX(visited, access->edges);
    /* A search from one end visits what it finds, and many left rows may find nothing. */
    if (from != to && access->deep_link && !facts->step && searches <= 0)
        visited = MIN(visited, facts->pairs / MAX(left_rows, 1));
    if (from && to) {
        visited /= 2; /* A search for one node stops when it has found it. */
        searches = SEARCHES_PER_INDEX;
    }
    if (searches > 0)
        visited = MIN(visited, searches * access->edges / MAX(left_rows, 1));
    return (visited + 2) * 2 * (p->settings->may_expand ? COST_PATH_EDGE_NATIVE : COST_PATH_EDGE);
}
