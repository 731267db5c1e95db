/* A difference as a SPARQL update, which turns the old source into the new one.
 *
 * SPARQL cannot name a stored blank node, so each group of changes to blank nodes is an operation
 * whose WHERE finds them. A node with an anchor is found by that. Any other is described in full:
 * all its quads, that it has no others, and that it is not another node of the pattern. Whatever
 * fits such a description can take the node's place, so the first solution is used.
 *
 * One WHERE for many nodes would be too long for an engine, or take exponential time if they are
 * alike. Such a group is done in steps. Small operations mark its nodes with numbers, in a graph of
 * their own; others change one quad each; and the last drops that graph. */
#include <inttypes.h>
#include <stdlib.h>

#include "rdf/blank/anchors.h"
#include "sparql/diff/description.h"
#include "sparql/diff/report.h"

#define MARKS "GRAPH <urn:trivet:marks>"
#define HAS_MARK "<" RDF_NS "value>"

/* The most that one operation finds. A cluster is the described nodes that quads link. Each may
 * match in many ways, which multiply. */
enum { MAX_NODES = 100, MAX_NODES_TIMES_CLUSTERS = 32 };

/* The kinds of a group's operations, in their order. Insertions come before deletions, so that a
 * graph which a blank node names never vanishes in between. */
typedef enum {
    WHOLE_GROUP = 'a',
    MARK_ANCHORED,
    MARK_CLUSTER,
    MARK_NEW,
    INSERT_QUAD,
    DELETE_QUAD,
    DROP_MARKS,
} operation_kind;

/* Lines are sorted by these fields, and then by their section. */
typedef struct {
    uint32_t group;
    operation_kind kind;
    uint64_t number;
} operation;

typedef enum {
    BEFORE_DELETE = 'a',
    DELETE_TEMPLATE,
    BEFORE_INSERT,
    INSERT_TEMPLATE,
    BEFORE_WHERE,
    PATTERNS,
    ARE_BLANK,
    DESCRIPTIONS,
    AFTER_PATTERNS,
    END,
} section;

/* The clauses that an operation has. */
enum { DELETES = 1 << OLD, INSERTS = 1 << NEW, FINDS = 4, DESCRIBES = 8 };

typedef struct {
    unsigned clauses; /* If it is one operation. */
    uint32_t node_count, cluster_count;
    bool has_new_nodes;
} group_summary;

typedef struct {
    report *report;
    graph_version *versions;
    blank_graph *old;
    group_summary *groups;

    /* What the store holds at any time between two groups. */
    bool *shape_was_seen, *shape_is_shared;
    describer describer;

    /* By old node. */
    anchor *anchors;
    uint32_t *clusters; /* Disjoint sets. */
    bool *is_needed;

    uint32_t *needed; /* The old nodes that must be found. */
    size_t needed_count;
    bool *is_in_pattern; /* By old quad. */
} update_writer;

static bool
is_in_steps(const update_writer *w, uint32_t group)
{
    uint64_t nodes = w->groups[group].node_count;
    return nodes > MAX_NODES || nodes * w->groups[group].cluster_count > MAX_NODES_TIMES_CLUSTERS;
}

static bool
is_described(const update_writer *w, uint32_t node)
{
    return w->anchors[node].quad == NO_QUAD;
}

/* Lines */

static buffer *
start_line(report *r, operation op, section part)
{
    buffer *record = report_start_record(r, op.group);
    buffer_printf(record, "%c%016" PRIx64 "%c", op.kind, op.number, part);
    buffer_put(record, '\0');
    return record;
}

static trivet_status
add_text(report *r, operation op, section part, const char *text, trivet_error *err)
{
    buffer_puts(start_line(r, op, part), text);
    return report_end_record(r, err);
}

static trivet_status
add_keywords(report *r, operation op, unsigned clauses, trivet_error *err)
{
    if (clauses & DELETES)
        TRY(add_text(r, op, BEFORE_DELETE, clauses & FINDS ? "DELETE {" : "DELETE DATA {", err));
    if (clauses & INSERTS)
        TRY(add_text(r, op, BEFORE_INSERT,
                     clauses & DELETES ? "} INSERT {"
                     : clauses & FINDS ? "INSERT {"
                                       : "INSERT DATA {",
                     err));
    if (clauses & FINDS)
        TRY(add_text(r, op, BEFORE_WHERE,
                     clauses & DESCRIBES ? "} WHERE { { SELECT * {" : "} WHERE {", err));
    if (clauses & DESCRIBES)
        TRY(add_text(r, op, AFTER_PATTERNS, "} LIMIT 1 }", err));
    return clauses ? add_text(r, op, END, "} ;", err) : TRIVET_OK;
}

static trivet_status
add_quad(report *r, operation op, section part, span shape, const uint32_t *nodes,
         node_writer writer, trivet_error *err)
{
    shape_parts parts = shape_split(shape);
    buffer *out = start_line(r, op, part);
    buffer_puts(out, parts.graph.size ? "    GRAPH " : "    ");
    const uint32_t *graph = nodes;
    for (size_t i = 0; nodes && i < parts.triple.size; i++)
        graph += shape.data[i] == HOLE;
    shape_fill(parts.graph, graph, writer, out);
    buffer_puts(out, parts.graph.size ? " { " : "");
    shape_fill(parts.triple, nodes, writer, out);
    buffer_puts(out, parts.graph.size ? " }" : " .");
    return report_end_record(r, err);
}

static section
template_of(unsigned version)
{
    return version == OLD ? DELETE_TEMPLATE : INSERT_TEMPLATE;
}

/* Each version's quads without blank nodes are the group of that number. */
static trivet_status
add_ground_quad(void *context, unsigned version, span shape, const quad *ids, trivet_error *err)
{
    (void)ids;
    report *r = context;
    operation op = {version, WHOLE_GROUP, 0};
    if (r->difference->counts[version] == 1)
        TRY(add_keywords(r, op, 1U << version, err));
    return add_quad(r, op, template_of(version), shape, NULL, node_variables, err);
}

/* The number of a node in variables and marks. Those that only the new version has come last. */
static uint32_t
number_of(const update_writer *w, unsigned version, uint32_t node)
{
    uint32_t old = version == OLD ? node : w->versions[NEW].partners[node];
    return old != NO_NODE ? old : (uint32_t)w->old->node_count + node;
}

static void
write_new_node(const void *context, uint32_t node, buffer *out)
{
    const update_writer *w = context;
    if (w->versions[NEW].partners[node] != NO_NODE ||
        is_in_steps(w, report_group(w->report, NEW, node)))
        write_node_variable(NULL, number_of(w, NEW, node), out);
    else
        buffer_printf(out, "_:new%u", node);
}

static trivet_status
add_mark(report *r, operation op, section part, uint32_t number, trivet_error *err)
{
    buffer_printf(start_line(r, op, part), "    " MARKS " { %sb%u " HAS_MARK " %u }",
                  op.kind == MARK_NEW ? "_:" : "?", number, number);
    return report_end_record(r, err);
}

static trivet_status
add_is_blank(report *r, operation op, uint32_t node, trivet_error *err)
{
    buffer_printf(start_line(r, op, ARE_BLANK), "    FILTER(isBlank(?b%u))", node);
    return report_end_record(r, err);
}

/* Which nodes must be found */

static void
note_shape(update_writer *w, span shape, unsigned hole_count)
{
    size_t number = string_table_find(&w->old->shapes, shape);
    if (number != STRING_ABSENT) {
        w->shape_is_shared[number] = w->shape_was_seen[number];
        w->shape_was_seen[number] = true;
    }
    describer_note_shape(&w->describer, shape, hole_count);
}

static trivet_status
note_stored_quad(void *w, const shaped_quad *q, trivet_error *err)
{
    (void)err;
    if (q->hole_count)
        note_shape(w, q->shape, q->hole_count);
    return TRIVET_OK;
}

static void
need(update_writer *w, uint32_t node)
{
    if (node == NO_NODE || w->is_needed[node])
        return;
    w->is_needed[node] = true;
    w->needed[w->needed_count++] = node;
}

static trivet_status
note_changes(update_writer *w, unsigned version, trivet_error *err)
{
    const graph_version *v = &w->versions[version];
    for (uint32_t q = 0; q < v->graph.quad_count; q++) {
        TRY(blank_graph_tick(&v->graph, q, err));
        if (!v->changed[q])
            continue;
        const uint32_t *nodes = quad_nodes(&v->graph, q), count = v->graph.quads[q].hole_count;
        w->groups[report_group(w->report, version, nodes[0])].clauses |= 1U << version;
        for (uint32_t hole = 0; hole < count; hole++)
            need(w, version == OLD ? nodes[hole] : v->partners[nodes[hole]]);
        if (version == NEW)
            note_shape(w, quad_shape(&v->graph, q), count);
    }
    return TRIVET_OK;
}

/* The quad is in the node's pattern. */
static void
need_neighbours(update_writer *w, uint32_t node, uint32_t q)
{
    for (uint32_t hole = 0; hole < w->old->quads[q].hole_count; hole++) {
        uint32_t other = quad_nodes(w->old, q)[hole];
        need(w, other);
        if (is_described(w, node) && is_described(w, other))
            set_unite(w->clusters, node, other);
    }
}

static trivet_status
find_needed_nodes(update_writer *w, trivet_error *err)
{
    blank_graph *old = w->old;
    TRY(note_changes(w, OLD, err));
    TRY(note_changes(w, NEW, err));
    if (w->needed_count)
        TRY(diff_source_scan(&w->report->difference->sources[OLD], note_stored_quad, w, err));
    TRY(blank_graph_anchor(old, w->shape_is_shared, &w->anchors, err));
    for (uint32_t node = 0; node < old->node_count; node++)
        w->clusters[node] = node;
    for (size_t i = 0; i < w->needed_count; i++) {
        uint32_t node = w->needed[i];
        TRY(blank_graph_tick(old, i, err));
        if (!is_described(w, node))
            need_neighbours(w, node, w->anchors[node].quad);
        else
            for (const mention *m = mentions_begin(old, node); m < mentions_end(old, node); m++)
                need_neighbours(w, node, m->quad);
    }
    for (size_t i = 0; i < w->needed_count; i++) {
        uint32_t node = w->needed[i];
        group_summary *group = &w->groups[report_group(w->report, OLD, node)];
        group->clauses |= FINDS | (is_described(w, node) ? DESCRIBES : 0);
        group->node_count++;
        group->cluster_count += is_described(w, node) && w->clusters[node] == node;
    }
    return TRIVET_OK;
}

/* Finding them */

static operation
operation_that_finds(const update_writer *w, uint32_t node)
{
    uint32_t group = report_group(w->report, OLD, node);
    if (!is_in_steps(w, group))
        return (operation){group, WHOLE_GROUP, 0};
    if (is_described(w, node))
        return (operation){group, MARK_CLUSTER, set_find(w->clusters, node)};
    return (operation){group, MARK_ANCHORED, (uint64_t)w->anchors[node].distance << 32 | node};
}

/* In steps, a cluster's anchored neighbours have their marks by now. */
static trivet_status
add_pattern(update_writer *w, operation op, uint32_t q, trivet_error *err)
{
    const uint32_t *nodes = quad_nodes(w->old, q);
    if (w->is_in_pattern[q])
        return TRIVET_OK;
    w->is_in_pattern[q] = true;
    for (uint32_t hole = 0; op.kind == MARK_CLUSTER && hole < w->old->quads[q].hole_count; hole++)
        if (!is_described(w, nodes[hole]))
            TRY(add_mark(w->report, op, PATTERNS, nodes[hole], err));
    return add_quad(w->report, op, PATTERNS, quad_shape(w->old, q), nodes, node_variables, err);
}

static trivet_status
mark_anchored_node(update_writer *w, operation op, uint32_t node, trivet_error *err)
{
    anchor a = w->anchors[node];
    const uint32_t *nodes = quad_nodes(w->old, a.quad);
    TRY(add_keywords(w->report, op, INSERTS | FINDS, err));
    TRY(add_mark(w->report, op, INSERT_TEMPLATE, node, err));
    if (a.from != NO_NODE)
        TRY(add_mark(w->report, op, PATTERNS, a.from, err));
    for (uint32_t hole = 0; hole < w->old->quads[a.quad].hole_count; hole++)
        if (nodes[hole] != a.from)
            TRY(add_is_blank(w->report, op, nodes[hole], err));
    return add_quad(w->report, op, PATTERNS, quad_shape(w->old, a.quad), nodes, node_variables,
                    err);
}

/* Clusters that are alike fit one description, so each takes the first match without marks. */
static trivet_status
mark_described_node(update_writer *w, operation op, uint32_t node, trivet_error *err)
{
    TRY(add_mark(w->report, op, INSERT_TEMPLATE, node, err));
    if (op.number != node)
        return TRIVET_OK;
    TRY(add_keywords(w->report, op, INSERTS | FINDS | DESCRIBES, err));
    buffer_printf(start_line(w->report, op, DESCRIPTIONS),
                  "    FILTER NOT EXISTS { " MARKS " { ?b%u " HAS_MARK " ?mark } }", node);
    return report_end_record(w->report, err);
}

static trivet_status
find_node(update_writer *w, uint32_t node, trivet_error *err)
{
    operation op = operation_that_finds(w, node);
    if (op.kind == MARK_ANCHORED)
        return mark_anchored_node(w, op, node, err);
    TRY(add_is_blank(w->report, op, node, err));
    if (!is_described(w, node))
        return add_pattern(w, op, w->anchors[node].quad, err);

    if (op.kind == MARK_CLUSTER)
        TRY(mark_described_node(w, op, node, err));
    for (const mention *m = mentions_begin(w->old, node); m < mentions_end(w->old, node); m++)
        TRY(add_pattern(w, op, m->quad, err));
    describer_rule_out_other_quads(&w->describer, node, start_line(w->report, op, DESCRIPTIONS));
    return report_end_record(w->report, err);
}

typedef struct {
    uint64_t kind; /* With the operation. */
    uint32_t node;
} described_node;

static int
kind_order(const void *a, const void *b)
{
    const described_node *x = a, *y = b;
    return x->kind != y->kind ? ORDER_OF(x->kind, y->kind) : ORDER_OF(x->node, y->node);
}

static trivet_status
keep_nodes_apart(update_writer *w, trivet_error *err)
{
    described_node *nodes = arena_array(&w->old->arena, described_node, w->needed_count);
    if (!nodes)
        return out_of_memory(w->old->arena.budget, err);
    size_t count = 0;
    for (size_t i = 0; i < w->needed_count; i++) {
        uint32_t node = w->needed[i];
        if (!is_described(w, node))
            continue;
        operation op = operation_that_finds(w, node);
        uint64_t kind = describer_kind_of(&w->describer, node);
        nodes[count++] = (described_node){hash_word(hash_word(kind, op.group), op.number), node};
    }
    qsort(nodes, count, sizeof *nodes, kind_order);
    for (size_t i = 1, first = 0; i < count; i++) {
        if (nodes[i].kind != nodes[first].kind) {
            first = i;
            continue;
        }
        TRY(watch_check(w->old->watch, err));
        buffer *out = start_line(w->report, operation_that_finds(w, nodes[i].node), DESCRIPTIONS);
        buffer_printf(out, "    FILTER(?b%u NOT IN (", nodes[i].node);
        for (size_t other = first; other < i; other++)
            buffer_printf(out, "?b%u%s", nodes[other].node, other + 1 < i ? ", " : "))");
        TRY(report_end_record(w->report, err));
    }
    return TRIVET_OK;
}

/* Changing them */

static uint32_t
graph_node(const blank_graph *g, uint32_t q)
{
    return id_tag_of(g->quads[q].ids[GRAPH]) == TAG_BLANK
               ? quad_nodes(g, q)[g->quads[q].hole_count - 1]
               : NO_NODE;
}

/* An update can add to a graph that a blank node names, but cannot make one. */
static trivet_status
refuse_new_blank_graphs(const graph_version versions[VERSIONS], trivet_error *err)
{
    const blank_graph *g = &versions[NEW].graph;
    bool *names_graph = mem_calloc(g->arena.budget, g->node_count + 1, sizeof *names_graph);
    if (!names_graph)
        return out_of_memory(g->arena.budget, err);
    const blank_graph *old = &versions[OLD].graph;
    for (uint32_t q = 0; q < old->quad_count; q++) {
        uint32_t node = graph_node(old, q);
        if (node != NO_NODE && versions[OLD].partners[node] != NO_NODE)
            names_graph[versions[OLD].partners[node]] = true;
    }
    uint32_t q = 0;
    while (q < g->quad_count && (graph_node(g, q) == NO_NODE || names_graph[graph_node(g, q)]))
        q++;
    mem_free(names_graph);
    return q == g->quad_count
               ? TRIVET_OK
               : error_set(err, TRIVET_UNSUPPORTED,
                           "the new version has a new graph that a blank node names, which no "
                           "SPARQL update can make; a replacing load can");
}

static trivet_status
add_change(update_writer *w, unsigned version, uint32_t q, trivet_error *err)
{
    const blank_graph *g = &w->versions[version].graph;
    const uint32_t *nodes = quad_nodes(g, q);
    operation op = {report_group(w->report, version, nodes[0]), WHOLE_GROUP, 0};
    if (is_in_steps(w, op.group)) {
        op = (operation){op.group, version == OLD ? DELETE_QUAD : INSERT_QUAD, q};
        TRY(add_keywords(w->report, op, 1U << version | FINDS, err));
        for (uint32_t hole = 0; hole < g->quads[q].hole_count; hole++)
            TRY(add_mark(w->report, op, PATTERNS, number_of(w, version, nodes[hole]), err));
    }
    node_writer writer = version == OLD ? node_variables : (node_writer){write_new_node, w};
    return add_quad(w->report, op, template_of(version), quad_shape(g, q), nodes, writer, err);
}

static trivet_status
add_changes(update_writer *w, unsigned version, trivet_error *err)
{
    const graph_version *v = &w->versions[version];
    for (uint32_t q = 0; q < v->graph.quad_count; q++) {
        TRY(blank_graph_tick(&v->graph, q, err));
        if (v->changed[q])
            TRY(add_change(w, version, q, err));
    }
    return TRIVET_OK;
}

static trivet_status
mark_new_nodes(update_writer *w, trivet_error *err)
{
    const graph_version *new = &w->versions[NEW];
    for (uint32_t node = 0; node < new->graph.node_count; node++) {
        operation op = {report_group(w->report, NEW, node), MARK_NEW, 0};
        if (new->partners[node] != NO_NODE || !is_in_steps(w, op.group))
            continue;
        w->groups[op.group].has_new_nodes = true;
        TRY(add_mark(w->report, op, INSERT_TEMPLATE, number_of(w, NEW, node), err));
    }
    return TRIVET_OK;
}

static trivet_status
finish_group(update_writer *w, uint32_t group, trivet_error *err)
{
    report *r = w->report;
    if (!is_in_steps(w, group))
        return add_keywords(r, (operation){group, WHOLE_GROUP, 0}, w->groups[group].clauses, err);
    if (w->groups[group].has_new_nodes)
        TRY(add_keywords(r, (operation){group, MARK_NEW, 0}, INSERTS, err));
    return add_text(r, (operation){group, DROP_MARKS, 0}, END, "DROP SILENT " MARKS " ;", err);
}

static trivet_status
add_operations(report *r, trivet_error *err)
{
    graph_version *versions = r->difference->versions;
    blank_graph *old = &versions[OLD].graph;
    arena *a = &old->arena;
    size_t groups = FIRST_BLANK_GROUP + old->node_count + versions[NEW].graph.node_count;
    update_writer w = {
        .report = r,
        .versions = versions,
        .old = old,
        .groups = arena_array(a, group_summary, groups),
        .shape_was_seen = arena_array(a, bool, old->shapes.count),
        .shape_is_shared = arena_array(a, bool, old->shapes.count),
        .describer = {old, .is_whole_store = r->difference->sources[OLD].is_whole_store},
        .clusters = arena_array(a, uint32_t, old->node_count),
        .is_needed = arena_array(a, bool, old->node_count),
        .needed = arena_array(a, uint32_t, old->node_count),
        .is_in_pattern = arena_array(a, bool, old->quad_count),
    };
    if (a->failed)
        return out_of_memory(a->budget, err);
    TRY(refuse_new_blank_graphs(versions, err));
    TRY(find_needed_nodes(&w, err));
    for (size_t i = 0; i < w.needed_count; i++) {
        TRY(blank_graph_tick(old, i, err));
        TRY(find_node(&w, w.needed[i], err));
    }
    TRY(keep_nodes_apart(&w, err));
    TRY(mark_new_nodes(&w, err));
    TRY(add_changes(&w, OLD, err));
    TRY(add_changes(&w, NEW, err));
    for (uint32_t group = FIRST_BLANK_GROUP; group < groups; group++)
        TRY(finish_group(&w, group, err));
    return TRIVET_OK;
}

trivet_status
report_as_update(difference *d, sorted_text *text, trivet_error *err)
{
    return report_run(d, text, add_ground_quad, add_operations, err);
}
