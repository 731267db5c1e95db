#include "shacl/shapes_graph.h"

#include <stdlib.h>

/* A list has room up to the next power of two. */
void
node_list_add(arena *a, node_list *list, shape_node *node)
{
    if (!(list->count & (list->count - 1))) {
        shape_node **longer = arena_array(a, shape_node *, MAX(2 * list->count, 1));
        if (!longer)
            return;
        for (size_t i = 0; i < list->count; i++)
            longer[i] = list->items[i];
        list->items = longer;
    }
    list->items[list->count++] = node;
}

bool
node_list_has(node_list list, unsigned key)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i]->key == key)
            return true;
    return false;
}

/* Nodes */

static trivet_status
add_node(shapes_graph *g, term_reader *reader, term_id source_id, trivet_error *err)
{
    term_id id = source_id;
    term spelled;
    char label[ID_TEXT_MAX];
    TRY(term_reader_read(reader, &id, 1, &spelled, err));
    if (g->terms != g->source->terms && spelled.kind == TRIVET_BLANK) {
        id = query_terms_new_blanks(g->terms, 1);
        spelled = query_terms_spell_blank(id, label);
    } else if (g->terms != g->source->terms) {
        TRY(query_terms_intern(g->terms, &spelled, &id, err));
    }
    shape_node *node = arena_new(g->arena, shape_node);
    const term *copy = term_copy(g->arena, &spelled);
    node_list_add(g->arena, &g->nodes, node);
    if (g->arena->failed)
        return out_of_memory(g->arena->budget, err);
    shacl_word word = word_of(copy);
    *node = (shape_node){*copy, id, source_id,
                         .key = word < WORD_COUNT ? word : WORD_COUNT + (unsigned)g->nodes.count};
    return TRIVET_OK;
}

trivet_status
shapes_graph_find(shapes_graph *g, term_id *ids, size_t count, shape_node **out, trivet_error *err)
{
    uint32_t numbers[BATCH_MAX];
    term_reader *reader;
    TRY(key_table_insert(&g->numbers, &ids, count, numbers, err));
    trivet_status status = term_reader_open(g->source->terms, &reader, err);
    while (status == TRIVET_OK && g->nodes.count < g->numbers.keys.count)
        status = add_node(g, reader, g->numbers.keys.columns[0][g->nodes.count], err);
    term_reader_close(reader);
    for (size_t i = 0; status == TRIVET_OK && i < count; i++)
        out[i] = g->nodes.items[numbers[i]];
    return status;
}

void
shapes_graph_close(shapes_graph *g)
{
    key_table_free(&g->numbers);
}

/* Reading */

typedef struct {
    shape_node *at[GRAPH];
} triple;

typedef struct {
    shapes_graph *graph;
    arena scratch;
    pair_list wanted; /* The subjects whose triples are read next. */
    pair_list tails;  /* The lists whose cells are all read next. */
    triple *triples;
    size_t count, capacity;
} reading;

static bool
leads_to_more(const shape_node *predicate)
{
    switch (predicate->key) {
    case RDF_type:
    case RDF_first:
    case RDFS_subClassOf:
    case OWL_imports:
        return true;
    case SH_targetNode:
    case SH_hasValue:
        return false;
    default:
        return is_in_shacl_namespace(&predicate->term);
    }
}

static trivet_status
add_triples(void *context, const batch *rows, trivet_error *err)
{
    reading *r = context;
    if (!mem_reserve(r->scratch.budget, &r->triples, &r->capacity, r->count + rows->count))
        return out_of_memory(r->scratch.budget, err);
    triple *added = r->triples + r->count;
    for (unsigned at = 0; at < GRAPH; at++) {
        shape_node *nodes[BATCH_MAX];
        TRY(shapes_graph_find(r->graph, rows->columns[at], rows->count, nodes, err));
        for (size_t i = 0; i < rows->count; i++)
            added[i].at[at] = nodes[i];
    }
    r->count += rows->count;
    for (size_t i = 0; i < rows->count; i++) {
        const term_id *object = &rows->columns[OBJECT][i];
        if (added[i].at[PREDICATE]->key == RDF_rest)
            TRY(pair_list_add(&r->tails, object, NULL, 1, err));
        else if (id_is_node(*object) && leads_to_more(added[i].at[PREDICATE]))
            TRY(pair_list_add(&r->wanted, object, NULL, 1, err));
    }
    return TRIVET_OK;
}

static trivet_status
want_first_subjects(reading *r, trivet_error *err)
{
    const eval_settings *source = r->graph->source;
    node_set predicates;
    TRY(lookup_predicates(source, &r->wanted, err));
    TRY(pair_list_take_keys(&r->wanted, &r->scratch, &predicates, err));
    for (size_t i = 0; i < predicates.count; i++) {
        shape_node *p;
        TRY(shapes_graph_find(r->graph, &predicates.ids[i], 1, &p, err));
        if (is_in_shacl_namespace(&p->term) || p->key == OWL_imports || p->key == OWL_versionIRI)
            TRY(lookup_ends(source, &p->term, SUBJECT, NULL, &r->wanted, err));
    }
    for (shacl_word class = SH_NodeShape; class <= SH_ShapeClass; class ++) {
        term iri = term_iri(word_iri(class));
        TRY(lookup_instances(source, &iri, NULL, &r->wanted, err));
    }
    return TRIVET_OK;
}

/* Takes the keys whose triples have not been asked for. */
static trivet_status
take_undescribed(reading *r, pair_list *list, bool mark, node_set *out, trivet_error *err)
{
    size_t kept = 0;
    TRY(pair_list_take_keys(list, &r->scratch, out, err));
    for (size_t i = 0; i < out->count; i++) {
        shape_node *node;
        TRY(shapes_graph_find(r->graph, &out->ids[i], 1, &node, err));
        if (!node->is_described)
            out->ids[kept++] = out->ids[i];
        node->is_described |= mark;
    }
    out->count = kept;
    return TRIVET_OK;
}

/* One query finds all the cells of a list, which would otherwise take a round each. */
static trivet_status
want_cells(reading *r, trivet_error *err)
{
    term iri = term_iri(word_iri(RDF_rest));
    path rest = {PATH_LINK, .iri = &iri};
    path cells = {PATH_ZERO_OR_MORE, .parts = (path *[]){&rest}, .count = 1};
    node_set tails;
    TRY(take_undescribed(r, &r->tails, false, &tails, err));
    TRY(lookup_values(r->graph->source, tails, &cells, SIZE_MAX, &r->tails, err));
    for (; r->tails.count; r->tails.count--)
        TRY(pair_list_add(&r->wanted, &r->tails.items[r->tails.count - 1].value, NULL, 1, err));
    return TRIVET_OK;
}

static trivet_status
read_wanted(reading *r, trivet_error *err)
{
    node_set wanted;
    arena_reset(&r->scratch);
    TRY(want_cells(r, err));
    TRY(take_undescribed(r, &r->wanted, true, &wanted, err));
    return lookup_triples(r->graph->source, wanted, add_triples, r, err);
}

static int
triple_order(const void *a, const void *b)
{
    const triple *x = a, *y = b;
    for (unsigned at = SUBJECT; at <= PREDICATE; at++)
        if (x->at[at] != y->at[at])
            return x->at[at]->key < y->at[at]->key ? -1 : 1;
    /* The source's ids keep the order of the file. */
    return id_sort_order(&x->at[OBJECT]->source_id, &y->at[OBJECT]->source_id);
}

static trivet_status
link_nodes(reading *r, trivet_error *err)
{
    arena *a = r->graph->arena;
    shape_node **predicates = arena_array(a, shape_node *, r->count);
    shape_node **objects = arena_array(a, shape_node *, r->count);
    if (r->count)
        qsort(r->triples, r->count, sizeof *r->triples, triple_order);
    for (size_t i = 0; i < r->count && !a->failed; i++) {
        shape_node *subject = r->triples[i].at[SUBJECT];
        shape_node *predicate = predicates[i] = r->triples[i].at[PREDICATE];
        shape_node *object = objects[i] = r->triples[i].at[OBJECT];
        if (!subject->triple_count++) {
            subject->predicates = &predicates[i];
            subject->objects = &objects[i];
        }
        if (object->term.kind == TRIVET_BLANK && !object->parent)
            object->parent = subject;
        if (predicate->key == SH_property)
            node_list_add(a, &object->property_of, subject);
        object->is_version |= predicate->key == OWL_versionIRI;
    }
    return a->failed ? out_of_memory(a->budget, err) : TRIVET_OK;
}

trivet_status
shapes_graph_read(shapes_graph *g, trivet_error *err)
{
    budget *b = g->arena->budget;
    g->numbers = key_table_make(b, 1, 0, eval_spill_bytes(g->source));
    reading r = {g, .scratch.budget = b, .wanted.budget = b, .tails.budget = b};
    trivet_status status = want_first_subjects(&r, err);
    while (status == TRIVET_OK && (r.wanted.count || r.tails.count))
        status = read_wanted(&r, err);
    if (status == TRIVET_OK)
        status = link_nodes(&r, err);
    mem_free(r.triples);
    pair_list_free(&r.wanted);
    pair_list_free(&r.tails);
    arena_free(&r.scratch);
    return status;
}

/* Asking */

static size_t
triples_before(const shape_node *subject, unsigned key)
{
    size_t low = 0, high = subject->triple_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (subject->predicates[middle]->key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

node_list
node_values(const shape_node *subject, unsigned predicate_key)
{
    size_t first = triples_before(subject, predicate_key);
    size_t count = triples_before(subject, predicate_key + 1) - first;
    return (node_list){count ? &subject->objects[first] : NULL, count};
}

shape_node *
node_value(const shape_node *subject, unsigned predicate_key)
{
    node_list values = node_values(subject, predicate_key);
    return values.count ? values.items[0] : NULL;
}

bool
node_is_true(const shape_node *node)
{
    return node && node->id == id_from_boolean(true);
}

bool
node_is_string(const shape_node *node)
{
    return id_class(node->id) == TAG_STRING;
}

static void
add_unvisited(shapes_graph *g, node_list nodes, node_list *found)
{
    for (size_t i = 0; i < nodes.count; i++) {
        if (nodes.items[i]->last_walk != g->walks)
            node_list_add(g->arena, found, nodes.items[i]);
        nodes.items[i]->last_walk = g->walks;
    }
}

node_list
shapes_graph_closure(shapes_graph *g, node_list starts, shacl_word predicate)
{
    node_list found = {0};
    g->walks++;
    add_unvisited(g, starts, &found);
    for (size_t i = 0; i < found.count; i++)
        add_unvisited(g, node_values(found.items[i], predicate), &found);
    return found;
}

node_list
shapes_graph_classes(shapes_graph *g, const shape_node *node)
{
    return shapes_graph_closure(g, node_values(node, RDF_type), RDFS_subClassOf);
}

bool
shapes_graph_list(shapes_graph *g, const shape_node *head, node_list *members)
{
    *members = (node_list){0};
    g->walks++;
    for (const shape_node *cell = head; cell->key != RDF_nil;) {
        node_list first = node_values(cell, RDF_first), rest = node_values(cell, RDF_rest);
        if (first.count != 1 || rest.count != 1 || rest.items[0]->last_walk == g->walks)
            return false;
        node_list_add(g->arena, members, first.items[0]);
        rest.items[0]->last_walk = g->walks;
        cell = rest.items[0];
    }
    return true;
}
