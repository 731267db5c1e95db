/* Whether nodes conform to a shape that another refers to.
 *
 * A shape that is referred to more than once remembers its verdicts. A recursive one first gives
 * each new node a verdict that is only declared. The outermost call then evaluates the shapes of
 * the recursion for the nodes that wait, round after round until none does, and solves for all
 * verdicts together. So the depth of the data costs no stack. */
#include "shacl/evaluation.h"
#include "shacl/wording.h"

typedef struct verdict_memo {
    const shape *shape;
    key_table numbers; /* Of the nodes, in the order in which they came. */
    struct remembered {
        verdict verdict;
        uint32_t reported_in; /* The last round in which the node's results were reported. */
    } * items;
    size_t capacity;
    size_t evaluated, solved; /* How many of the nodes have got that far. */
    struct verdict_memo *next_waiting, *next_unsolved;
} verdict_memo;

typedef struct recursion {
    circuit circuit;
    bool is_open; /* A call further up the stack will solve it. */
    verdict_memo *waiting, *unsolved;
} recursion;

/* Stands for a verdict that depends on its own negation, after its circuit has gone. No declared
 * verdict has this value. */
enum { PARADOX = CONFORMS + 1 };

trivet_status
verdicts_open(validator *v)
{
    budget *b = v->settings->budget;
    const shape_set *shapes = &v->report->shapes;
    v->recursions = arena_array(shapes->arena, recursion, shapes->count);
    v->memos = v->recursions ? arena_array(shapes->arena, verdict_memo, shapes->count) : NULL;
    if (!v->memos)
        return out_of_memory(b, v->err);
    for (size_t i = 0; i < shapes->count; i++) {
        v->recursions[i].circuit.budget = b;
        v->memos[i] = (verdict_memo){
            shapes->items[i], .numbers = key_table_make(b, 1, 0, eval_spill_bytes(v->settings))};
    }
    return TRIVET_OK;
}

void
verdicts_close(validator *v)
{
    for (size_t i = 0; v->memos && i < v->report->shapes.count; i++) {
        circuit_free(&v->recursions[i].circuit);
        key_table_free(&v->memos[i].numbers);
        mem_free(v->memos[i].items);
    }
}

circuit *
verdicts_circuit(validator *v, const shape *s)
{
    return &v->recursions[s->recursion].circuit;
}

/* Gives each node its number in the memo. */
static trivet_status
remember_nodes(validator *v, verdict_memo *memo, node_set nodes, uint32_t *numbers)
{
    size_t known = memo->numbers.keys.count;
    for (size_t done = 0; done < nodes.count; done += BATCH_MAX)
        TRY(key_table_insert(&memo->numbers, &(term_id *){nodes.ids + done},
                             MIN(nodes.count - done, BATCH_MAX), numbers + done, v->err));
    size_t count = memo->numbers.keys.count;
    if (!mem_reserve(v->settings->budget, &memo->items, &memo->capacity, count))
        return out_of_memory(v->settings->budget, v->err);
    recursion *r = &v->recursions[memo->shape->recursion];
    for (size_t i = known; i < count; i++)
        memo->items[i] = (struct remembered){
            .verdict = memo->shape->is_recursive ? circuit_declare(&r->circuit) : FAILS};
    if (count > known && known == memo->solved) {
        memo->next_unsolved = r->unsolved;
        r->unsolved = memo;
    }
    if (count > known && known == memo->evaluated) {
        memo->next_waiting = r->waiting;
        r->waiting = memo;
    }
    return r->circuit.failed ? out_of_memory(v->settings->budget, v->err) : TRIVET_OK;
}

static trivet_status
evaluate_waiting(validator *v, verdict_memo *memo, arena *a)
{
    size_t first = memo->evaluated, count = memo->numbers.keys.count - first;
    node_set nodes;
    memo->evaluated += count;
    TRY(pair_list_add(&v->found, memo->numbers.keys.columns[0] + first, NULL, count, v->err));
    TRY(pair_list_take_keys(&v->found, a, &nodes, v->err));
    verdict *verdicts = arena_array(a, verdict, count);
    uint32_t *numbers = arena_array(a, uint32_t, count);
    if (!verdicts || !numbers)
        return out_of_memory(a->budget, v->err);
    TRY(evaluate_shape((evaluation){v, memo->shape, nodes, .verdicts = verdicts}));
    TRY(remember_nodes(v, memo, nodes, numbers));
    for (size_t i = 0; i < count; i++) {
        verdict *kept = &memo->items[numbers[i]].verdict;
        if (memo->shape->is_recursive)
            circuit_define(&v->recursions[memo->shape->recursion].circuit, *kept, verdicts[i]);
        else
            *kept = verdicts[i];
    }
    return TRIVET_OK;
}

static trivet_status
solve(validator *v, recursion *r)
{
    trivet_status status = TRIVET_OK;
    r->is_open = true;
    while (r->waiting && status == TRIVET_OK) {
        verdict_memo *memo = r->waiting;
        r->waiting = memo->next_waiting;
        arena scratch = {.budget = v->settings->budget};
        status = evaluate_waiting(v, memo, &scratch);
        arena_free(&scratch);
    }
    r->is_open = false;
    TRY(status);
    if (r->circuit.count)
        TRY(circuit_solve(&r->circuit, v->settings->watch, v->err));
    for (verdict_memo *memo; (memo = r->unsolved); r->unsolved = memo->next_unsolved)
        for (; memo->solved < memo->evaluated; memo->solved++) {
            verdict *kept = &memo->items[memo->solved].verdict;
            *kept = MIN(circuit_value(&r->circuit, *kept), PARADOX);
        }
    circuit_free(&r->circuit);
    return TRIVET_OK;
}

static trivet_status
refuse_paradox(validator *v, const shape *s, term_id node)
{
    shape_set *shapes = &v->report->shapes;
    shape_node named = {0};
    TRY(term_reader_read(v->reader, &node, 1, &named.term, v->err));
    return error_set(v->err, TRIVET_INVALID,
                     "there is no verdict on whether %s conforms to %s: through a cycle in the "
                     "data, the recursive shapes make that depend on its own negation",
                     wording_name(shapes, &named), wording_name(shapes, s->node));
}

/* A verdict that an earlier solution left open is open in this one too. */
static verdict
new_paradox(circuit *c)
{
    verdict declared = circuit_declare(c);
    circuit_define(c, declared, verdict_not(declared));
    return declared;
}

trivet_status
verdicts_find(validator *v, const shape *s, node_set nodes, verdict *out)
{
    if (!nodes.count)
        return TRIVET_OK;
    if (!s->is_recursive && s->references < 2)
        return evaluate_shape((evaluation){v, s, nodes, .verdicts = out});
    verdict_memo *memo = &v->memos[s->number];
    recursion *r = &v->recursions[s->recursion];
    uint32_t *numbers = out;
    TRY(remember_nodes(v, memo, nodes, numbers));
    if (!r->is_open)
        TRY(solve(v, r));
    for (size_t i = 0; i < nodes.count; i++) {
        out[i] = memo->items[numbers[i]].verdict;
        if (out[i] == PARADOX && !r->is_open)
            return refuse_paradox(v, s, nodes.ids[i]);
        if (out[i] == PARADOX)
            out[i] = new_paradox(&r->circuit);
    }
    return TRIVET_OK;
}

void
verdicts_keep_unreported(validator *v, const shape *s, node_set *nodes)
{
    verdict_memo *memo = &v->memos[s->number];
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        uint32_t number;
        key_table_find(&memo->numbers, &(term_id *){&nodes->ids[i]}, 1, &number);
        if (memo->items[number].reported_in != v->round)
            nodes->ids[kept++] = nodes->ids[i];
        memo->items[number].reported_in = v->round;
    }
    nodes->count = kept;
}
