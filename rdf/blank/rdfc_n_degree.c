/* RDFC-1.0's Hash N-Degree Quads. Three things differ from the specification's steps, and none
 * changes the result:
 *
 * 1. There is one temporary issuer, which is rolled back instead of copied.
 * 2. The start of a path, which lists the labels, is put in its least order directly.
 * 3. Related nodes that lead to separate branches are ordered one place at a time, not permuted. */
#include <nettle/base16.h>
#include <stdlib.h>

#include "rdf/blank/rdfc_state.h"

static trivet_status
count_step(canonicalizer *c, trivet_error *err)
{
    c->permutation_steps += c->permutations > 0;
    if (++c->steps > c->step_limit || c->permutation_steps > STEPS_IN_PERMUTATIONS + c->extra_steps)
        return rdfc_refuse(err);
    return blank_graph_tick(c->graph, c->steps, err);
}

/* Text */

static void
put_hash(canonicalizer *c, const sha *hash)
{
    char digits[2 * sizeof hash->bytes];
    base16_encode_update(digits, c->algorithm->digest_size, hash->bytes);
    buffer_append(&c->text, digits, 2 * (size_t)c->algorithm->digest_size);
}

/* A label, and after it the '_' with which the next one starts. */
typedef struct {
    char text[sizeof "_:c14n4294967295_"];
    unsigned char size; /* Without that '_'. */
} label;

static label
make_label(const char *prefix, uint32_t number)
{
    label made = {.size = (unsigned char)(strlen(prefix) + 1)};
    memcpy(made.text, prefix, made.size);
    for (uint32_t rest = number; rest >= 10; rest /= 10)
        made.size++;
    made.text[made.size] = '_';
    char *digit = made.text + made.size;
    do
        *--digit = (char)('0' + number % 10);
    while (number /= 10);
    return made;
}

void
rdfc_write_label(const void *numbers, uint32_t node, buffer *out)
{
    label made = make_label("_:c14n", ((const uint32_t *)numbers)[node]);
    buffer_append(out, made.text, made.size);
}

static bool
has_label(const canonicalizer *c, uint32_t node)
{
    return c->canonical[node] != NO_NODE || c->temporary[node] != NO_NODE;
}

static label
label_of(const canonicalizer *c, uint32_t node)
{
    return c->canonical[node] != NO_NODE ? make_label("_:c14n", c->canonical[node])
                                         : make_label("_:b", c->temporary[node]);
}

static void
put_label(canonicalizer *c, uint32_t node)
{
    label made = label_of(c, node);
    buffer_append(&c->text, made.text, made.size);
}

/* Related nodes */

static sha
hash_related(canonicalizer *c, uint32_t related, uint32_t quad, hole_place place)
{
    size_t start = c->text.size;
    if (place.depth)
        buffer_printf(&c->text, "o%u", place.depth);
    buffer_put(&c->text, place.position);
    if (place.position != 'g')
        buffer_put_span(&c->text, shape_split(quad_shape(c->graph, quad)).predicate);
    if (has_label(c, related))
        put_label(c, related);
    else
        put_hash(c, &c->first_degree[related]);
    return rdfc_pop_hash(c, start);
}

static trivet_status
push_related(canonicalizer *c, uint32_t node, uint32_t quad, trivet_error *err)
{
    const blank_graph *g = c->graph;
    uint32_t count = g->quads[quad].hole_count;
    hole_place places[HOLES_MAX];
    shape_places(quad_shape(g, quad), places);
    if (!mem_reserve(c->text.budget, &c->related, &c->related_capacity, c->related_count + count))
        return out_of_memory(c->text.budget, err);
    for (uint32_t hole = 0; hole < count; hole++) {
        uint32_t related = quad_nodes(g, quad)[hole];
        if (related == node)
            continue;
        TRY(count_step(c, err));
        c->related[c->related_count++] =
            (hashed_node){hash_related(c, related, quad, places[hole]), related};
    }
    return TRIVET_OK;
}

static trivet_status
push_frame(canonicalizer *c, uint32_t node, trivet_error *err)
{
    const blank_graph *g = c->graph;
    size_t first = c->related_count;
    for (const mention *m = mentions_begin(g, node); m < mentions_end(g, node); m++)
        if (g->quads[m->quad].hole_count > 1 && !repeats_quad(g, node, m))
            TRY(push_related(c, node, m->quad, err));
    if (c->related_count > first)
        rdfc_sort_hashed(c, c->related + first, c->related_count - first);
    if (!mem_reserve(c->text.budget, &c->frames, &c->frame_capacity, c->frame_count + 1))
        return out_of_memory(c->text.budget, err);
    c->frames[c->frame_count++] = (frame){{first, c->related_count}, first, c->text.size};
    return count_step(c, err);
}

/* Paths */

typedef struct {
    label label;
    uint32_t number; /* If the label is fresh; otherwise 0. */
    bool is_written;
} listed_label;

static int
label_order(const void *a, const void *b)
{
    return strcmp(((const listed_label *)a)->label.text, ((const listed_label *)b)->label.text);
}

/* Writes the labels of a group in the least order that a permutation can give. The temporary ones
 * from `fresh` on were issued for this group, so each of them first occurs after the one before. */
static trivet_status
put_labels(canonicalizer *c, related_range group, uint32_t fresh, trivet_error *err)
{
    size_t count = group.end - group.first;
    if (count == 1) {
        put_label(c, c->related[group.first].node);
        return TRIVET_OK;
    }
    listed_label *labels = mem_calloc(c->text.budget, count, sizeof *labels);
    if (!labels)
        return out_of_memory(c->text.budget, err);
    for (size_t i = 0; i < count; i++) {
        uint32_t node = c->related[group.first + i].node, number = c->temporary[node];
        labels[i] = (listed_label){label_of(c, node), number == NO_NODE ? 0 : number, false};
    }
    qsort(labels, count, sizeof *labels, label_order);
    for (size_t at = 0, passed = count; at < count;) {
        listed_label *l = &labels[at++];
        if (l->number > fresh)
            passed = MIN(passed, at - 1);
        if (l->number > fresh || l->is_written)
            continue;
        buffer_append(&c->text, l->label.text, l->label.size);
        l->is_written = true;
        if (l->number != fresh)
            continue;
        fresh++;
        if (passed < count) /* One that was passed over may be next. */
            at = passed, passed = count;
    }
    mem_free(labels);
    return TRIVET_OK;
}

static trivet_status
put_recursion(canonicalizer *c, uint32_t node, sha *hash, trivet_error *err)
{
    put_label(c, node);
    buffer_put(&c->text, '<');
    TRY(rdfc_hash_n_degree(c, node, hash, err));
    put_hash(c, hash);
    buffer_put(&c->text, '>');
    return TRIVET_OK;
}

/* Several trials from one state, of which the least path is kept. It lies on the stack of text,
 * under the path that is being tried. */
typedef struct {
    size_t text_at, size;
    uint32_t issued_before;
    uint32_t *issued; /* By the best trial. */
    size_t issued_count, capacity;
} choice;

static void
choice_start(const canonicalizer *c, choice *best)
{
    best->text_at = c->text.size;
    best->size = 0;
    best->issued_before = c->issued_count;
}

/* Compares the path so far with as much of the best one. */
static int
compare_with_best(const canonicalizer *c, const choice *best)
{
    span path = text_from(c, best->text_at + best->size);
    return memcmp(path.data, path.data - best->size, MIN(path.size, best->size));
}

static trivet_status
end_trial(canonicalizer *c, choice *best, bool *won, trivet_error *err)
{
    span path = text_from(c, best->text_at + best->size);
    TRY(buffer_status(&c->text, err));
    if ((*won =
             !best->size || span_compare(path, (span){path.data - best->size, best->size}) < 0)) {
        memmove(c->text.data + best->text_at, path.data, best->size = path.size);
        best->issued_count = c->issued_count - best->issued_before;
        if (!mem_reserve(c->text.budget, &best->issued, &best->capacity, best->issued_count + 1))
            return out_of_memory(c->text.budget, err);
        memcpy(best->issued, c->issued + best->issued_before,
               best->issued_count * sizeof *best->issued);
    }
    c->text.size = best->text_at + best->size;
    roll_back(c, best->issued_before);
    return TRIVET_OK;
}

static void
choice_end(canonicalizer *c, const choice *best)
{
    for (size_t i = 0; i < best->issued_count; i++)
        issue(c, best->issued[i]);
}

/* The distinct nodes of a group that have no label yet, in the order of their colours. */
typedef struct {
    related_range group;
    hashed_node *nodes;
    size_t count;
    bool occur_equally_often;
    choice best;
} unlabelled;

static void
swap_nodes(hashed_node *a, hashed_node *b)
{
    hashed_node moved = *a;
    *a = *b;
    *b = moved;
}

/* Returns false after the last one. */
static bool
next_permutation(const canonicalizer *c, hashed_node *nodes, size_t count)
{
    size_t tail = count - 1, larger = count - 1;
    while (tail && c->colours[nodes[tail - 1].node] > c->colours[nodes[tail].node])
        tail--;
    if (!tail)
        return false;
    while (c->colours[nodes[larger].node] < c->colours[nodes[tail - 1].node])
        larger--;
    swap_nodes(&nodes[tail - 1], &nodes[larger]);
    for (size_t last = count - 1; tail < last; tail++, last--)
        swap_nodes(&nodes[tail], &nodes[last]);
    return true;
}

static trivet_status
choose_by_permuting(canonicalizer *c, unlabelled *u, trivet_error *err)
{
    c->permutations++;
    choice_start(c, &u->best);
    do {
        bool won;
        for (size_t i = 0; i < u->count; i++) {
            issue(c, u->nodes[i].node);
            TRY(count_step(c, err));
        }
        TRY(put_labels(c, u->group, u->best.issued_before, err));
        for (size_t i = 0; i < u->count && compare_with_best(c, &u->best) <= 0; i++)
            TRY(put_recursion(c, u->nodes[i].node, &u->nodes[i].hash, err));
        TRY(end_trial(c, &u->best, &won, err));
    } while (next_permutation(c, u->nodes, u->count));
    choice_end(c, &u->best);
    c->permutations--;
    return TRIVET_OK;
}

/* Whether no path through nodes without labels links two of them. A branch's hash then depends on
 * its place in the order, and on the branches before it, but not on the order of those after it. */
static bool
have_separate_branches(canonicalizer *c, const unlabelled *u)
{
    const blank_graph *g = c->graph;
    uint64_t first_mark = c->last_mark + 1;
    size_t queued = 0;
    for (; queued < u->count; queued++)
        c->marks[c->queue[queued] = u->nodes[queued].node] = ++c->last_mark;
    for (size_t next = 0; next < queued; next++) {
        uint32_t from = c->queue[next];
        for (const mention *m = mentions_begin(g, from); m < mentions_end(g, from); m++)
            for (uint32_t hole = 0; hole < g->quads[m->quad].hole_count; hole++) {
                uint32_t node = quad_nodes(g, m->quad)[hole];
                if (has_label(c, node))
                    continue;
                if (c->marks[node] < first_mark)
                    c->marks[c->queue[queued++] = node] = c->marks[from];
                else if (c->marks[node] != c->marks[from])
                    return false;
            }
    }
    return true;
}

/* Moves the node that gives the least path to this place, which has this temporary number. */
static trivet_status
choose_for_place(canonicalizer *c, unlabelled *u, size_t place, uint32_t number, trivet_error *err)
{
    size_t winner = place;
    choice_start(c, &u->best);
    for (size_t i = place; i < u->count; i++) {
        hashed_node *branch = &u->nodes[i];
        sha hash;
        bool won;
        if (place > 0 && i > place && same_hash(branch, branch - 1))
            continue; /* Branches that tied for the first place tie for every place. */
        c->temporary[branch->node] = number;
        TRY(put_recursion(c, branch->node, place ? &hash : &branch->hash, err));
        TRY(end_trial(c, &u->best, &won, err));
        winner = won ? i : winner;
    }
    for (; winner > place; winner--)
        swap_nodes(&u->nodes[winner], &u->nodes[winner - 1]);
    if (place == 0)
        rdfc_sort_hashed(c, u->nodes + 1, u->count - 1);
    c->temporary[c->issued[number] = u->nodes[place].node] = number;
    choice_end(c, &u->best);
    return TRIVET_OK;
}

static trivet_status
choose_by_places(canonicalizer *c, unlabelled *u, trivet_error *err)
{
    uint32_t fresh = c->issued_count;
    for (size_t i = 0; i < u->count; i++)
        issue(c, u->nodes[i].node);
    TRY(put_labels(c, u->group, fresh, err));
    for (uint32_t place = 0; place < u->count; place++)
        TRY(choose_for_place(c, u, place, fresh + place, err));
    return TRIVET_OK;
}

/* Counts them and, if u->nodes is set, lists them. Gives the last. */
static uint32_t
find_unlabelled(const canonicalizer *c, unlabelled *u)
{
    uint32_t last = NO_NODE;
    u->count = 0;
    u->occur_equally_often = true;
    for (size_t at = u->group.first, end = at, times = 0; at < u->group.end; at = end) {
        while (end < u->group.end && c->related[end].node == c->related[at].node)
            end++;
        if (has_label(c, c->related[at].node))
            continue;
        u->occur_equally_often &= !times || times == end - at;
        times = end - at;
        last = c->related[at].node;
        if (u->nodes)
            u->nodes[u->count] = c->related[at];
        u->count++;
    }
    return last;
}

static trivet_status
choose_path(canonicalizer *c, unlabelled *u, trivet_error *err)
{
    if (++c->choices > NESTED_CHOICES)
        return rdfc_refuse(err);
    if (!(u->nodes = mem_calloc(c->text.budget, u->count, sizeof *u->nodes)))
        return out_of_memory(c->text.budget, err);
    find_unlabelled(c, u);
    trivet_status status = u->occur_equally_often && have_separate_branches(c, u)
                               ? choose_by_places(c, u, err)
                               : choose_by_permuting(c, u, err);
    mem_free(u->nodes);
    mem_free(u->best.issued);
    c->choices--;
    return status;
}

/* Writes the path of the top frame's next group. If that has one node without a label, the path
 * ends with the hash of a new frame. */
static trivet_status
start_path(canonicalizer *c, trivet_error *err)
{
    frame *top = &c->frames[c->frame_count - 1];
    unlabelled u = {.group.first = top->next};
    u.group.end = top->next +=
        count_same_hash(c->related + top->next, top->related.end - top->next);
    put_hash(c, &c->related[u.group.first].hash);
    uint32_t node = find_unlabelled(c, &u), fresh = c->issued_count;
    if (u.count > 1)
        return choose_path(c, &u, err);
    if (!u.count)
        return put_labels(c, u.group, fresh, err);
    issue(c, node);
    TRY(put_labels(c, u.group, fresh, err));
    put_label(c, node);
    buffer_put(&c->text, '<');
    return push_frame(c, node, err);
}

trivet_status
rdfc_hash_n_degree(canonicalizer *c, uint32_t node, sha *out, trivet_error *err)
{
    size_t bottom = c->frame_count;
    TRY(push_frame(c, node, err));
    for (;;) {
        const frame *top = &c->frames[c->frame_count - 1];
        if (top->next < top->related.end) {
            TRY(start_path(c, err));
            continue;
        }
        *out = rdfc_pop_hash(c, top->text_at);
        c->related_count = top->related.first;
        if (--c->frame_count == bottom)
            return buffer_status(&c->text, err);
        put_hash(c, out);
        buffer_put(&c->text, '>');
    }
}
