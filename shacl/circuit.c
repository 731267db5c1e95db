#include "shacl/circuit.h"

#include "indexes/hierarchy/digraph.h"

enum { UNDECIDED = CONFORMS + 1 };

typedef struct gate {
    uint32_t first, count; /* Of its inputs. */
    uint32_t needed;       /* It conforms once so many more inputs do. */
    uint32_t fatal;        /* It fails once so many more inputs do. */
    uint32_t value;
} gate;

static gate *
gate_of(const circuit *c, verdict v)
{
    return &c->gates[v / 2 - 1];
}

static verdict
output_of(size_t index)
{
    return (verdict)(2 * (index + 1) + 1);
}

/* The caller fills in the inputs. */
static verdict
add_gate(circuit *c, size_t needed, size_t count)
{
    c->failed = c->failed || c->input_count + count >= INT32_MAX ||
                !mem_reserve(c->budget, &c->gates, &c->capacity, c->count + 1) ||
                !mem_reserve(c->budget, &c->inputs, &c->input_capacity, c->input_count + count);
    if (c->failed)
        return FAILS;
    c->gates[c->count] = (gate){(uint32_t)c->input_count, (uint32_t)count, (uint32_t)needed,
                                (uint32_t)(count - needed + 1), UNDECIDED};
    c->input_count += count;
    return output_of(c->count++);
}

verdict
circuit_at_least(circuit *c, int64_t needed, const verdict *inputs, size_t count)
{
    int64_t open = 0;
    verdict last_open = FAILS;
    for (size_t i = 0; i < count && needed > 0; i++) {
        needed -= inputs[i] == CONFORMS;
        if (!verdict_is_known(inputs[i])) {
            open++;
            last_open = inputs[i];
        }
    }
    if (needed <= 0 || needed > open)
        return needed <= 0;
    if (open == 1)
        return last_open;
    size_t next = c->input_count;
    verdict output = add_gate(c, (size_t)needed, (size_t)open);
    for (size_t i = 0; i < count && !c->failed; i++)
        if (!verdict_is_known(inputs[i]))
            c->inputs[next++] = inputs[i];
    return output;
}

verdict
circuit_declare(circuit *c)
{
    return add_gate(c, 1, 1);
}

void
circuit_define(circuit *c, verdict declared, verdict meaning)
{
    if (!c->failed)
        c->inputs[gate_of(c, declared)->first] = meaning;
}

verdict
circuit_value(const circuit *c, verdict v)
{
    if (verdict_is_known(v) || gate_of(c, v)->value == UNDECIDED)
        return v;
    return v & 1 ? gate_of(c, v)->value : verdict_not(gate_of(c, v)->value);
}

void
circuit_free(circuit *c)
{
    mem_free(c->gates);
    mem_free(c->inputs);
    *c = (circuit){.budget = c->budget};
}

/* Solving */

typedef struct {
    circuit *circuit;
    digraph readers; /* From each verdict to the gates that have it as an input. */
    verdict *stack;
    size_t height;
    uint32_t *doubts; /* By gate: how many of its undecided inputs may yet fail. */
} solver;

static void
decide(solver *s, verdict output, verdict value)
{
    gate *g = gate_of(s->circuit, output);
    if (g->value == UNDECIDED) {
        g->value = value;
        s->stack[s->height++] = value == CONFORMS ? output : verdict_not(output);
    }
}

/* The stack holds verdicts that have been found to conform. */
static void
propagate(solver *s)
{
    const uint32_t *first = s->readers.first, *readers = s->readers.successors;
    while (s->height) {
        verdict conforming = s->stack[--s->height], failing = verdict_not(conforming);
        for (uint32_t e = first[conforming]; e < first[conforming + 1]; e++)
            if (--gate_of(s->circuit, readers[e])->needed == 0)
                decide(s, readers[e], CONFORMS);
        for (uint32_t e = first[failing]; e < first[failing + 1]; e++)
            if (--gate_of(s->circuit, readers[e])->fatal == 0)
                decide(s, readers[e], FAILS);
    }
}

static void
doubt_readers(solver *s, verdict input)
{
    for (uint32_t e = s->readers.first[input]; e < s->readers.first[input + 1]; e++) {
        verdict reader = s->readers.successors[e];
        const gate *g = gate_of(s->circuit, reader);
        if (g->value == UNDECIDED && ++s->doubts[g - s->circuit->gates] == g->fatal)
            s->stack[s->height++] = reader;
    }
}

/* A gate conforms if it would not fail even were every undecided negation to fail. */
static void
accept_gates_beyond_doubt(solver *s)
{
    const circuit *c = s->circuit;
    memset(s->doubts, 0, c->count * sizeof *s->doubts);
    for (size_t i = 0; i < c->count; i++)
        if (c->gates[i].value == UNDECIDED)
            doubt_readers(s, verdict_not(output_of(i)));
    while (s->height)
        doubt_readers(s, s->stack[--s->height]);
    for (size_t i = 0; i < c->count; i++)
        if (s->doubts[i] < c->gates[i].fatal)
            decide(s, output_of(i), CONFORMS);
}

static trivet_status
start_solver(solver *s, arena *a, const watch *w, trivet_error *err)
{
    const circuit *c = s->circuit;
    digraph_edge *edges = arena_array(a, digraph_edge, c->input_count);
    s->stack = arena_array(a, verdict, c->count + 1);
    s->doubts = arena_array(a, uint32_t, c->count);
    if (c->failed || a->failed)
        return out_of_memory(c->budget, err);
    for (size_t i = 0; i < c->count; i++)
        for (uint32_t e = c->gates[i].first; e < c->gates[i].first + c->gates[i].count; e++)
            edges[e] = (digraph_edge){c->inputs[e], output_of(i)};
    s->stack[s->height++] = CONFORMS;
    return digraph_from_edges(a, output_of(c->count), edges, NULL, c->input_count, false, w,
                              &s->readers, err);
}

trivet_status
circuit_solve(circuit *c, const watch *w, trivet_error *err)
{
    arena scratch = {.budget = c->budget};
    solver s = {.circuit = c};
    trivet_status status = start_solver(&s, &scratch, w, err);
    while (status == TRIVET_OK && s.height) {
        propagate(&s);
        accept_gates_beyond_doubt(&s);
        status = watch_check(w, err);
    }
    arena_free(&scratch);
    return status;
}
