#include "sparql/exec/path/search.h"

#include <assert.h>

/* An index is best probed with a whole frontier, as each block is then decoded once. */
#define TAKEN_MAX 65536
#define WORK_PER_ADVANCE 16

static trivet_status
no_memory(const path_search *s, trivet_error *err)
{
    return out_of_memory(s->setup->settings->budget, err);
}

static trivet_status
allocate_states(path_search *s, trivet_error *err)
{
    const eval_settings *settings = s->setup->settings;
    if (!(s->states = mem_calloc(settings->budget, s->automaton->count, sizeof *s->states)))
        return no_memory(s, err);
    s->merged_answers = visit_set_make(settings->txn, settings->budget);
    size_t accepting = 0;
    for (size_t i = 0; i < s->automaton->count; i++) {
        s->states[i].visits = s->merged_answers;
        if (i && s->automaton->states[i].accepting) {
            s->answers = &s->states[i].visits;
            accepting++;
        }
    }
    if (accepting != 1)
        s->answers = &s->merged_answers;
    return TRIVET_OK;
}

static void
record_growth(path_search *s, size_t state, size_t from)
{
    size_t added = s->states[state].visits.count - from;
    s->grown_state = state;
    s->grown_from = from;
    s->visited += added;
    if (s->automaton->states[state].move_count)
        s->frontier += added;
    else
        s->states[state].expanded += added;
}

trivet_status
search_begin(path_search *s, const term_id *starts, const term_id *graphs, size_t count,
             trivet_error *err)
{
    assert(count <= BATCH_MAX);
    if (!s->states)
        TRY(allocate_states(s, err));
    if (!s->stepper)
        TRY(stepper_open(s->setup, &s->stepper, err));
    for (size_t i = 0; i < s->automaton->count; i++) {
        visit_set_reset(&s->states[i].visits, count > 1 || i == 0);
        s->states[i].expanded = 0;
    }
    visit_set_reset(&s->merged_answers, count > 1);
    s->earlier_work += s->work;
    s->visited = s->frontier = s->work = s->state = s->taken = 0;
    s->start_count = count;
    if (s->setup->graph_variable) {
        if (!mem_reserve(s->setup->settings->budget, &s->graphs, &s->graph_capacity, count))
            return no_memory(s, err);
        memcpy(s->graphs, graphs, count * sizeof *graphs);
    }
    if (!visit_set_reserve(&s->states[0].visits, count))
        return no_memory(s, err);
    if (count == 1)
        visit_set_add(&s->states[0].visits, *starts, 0); /* Another search may meet it here. */
    else
        for (size_t i = 0; i < count; i++)
            visit_set_append(&s->states[0].visits, starts[i], i);
    record_growth(s, 0, 0);
    return TRIVET_OK;
}

static trivet_status
start_move(path_search *s, trivet_error *err)
{
    const search_state *state = &s->states[s->state];
    return stepper_start(s->stepper, &s->automaton->states[s->state].moves[s->move],
                         state->visits.nodes + state->expanded,
                         s->graphs ? s->graphs + s->start_count : NULL, s->taken, err);
}

/* Starts to expand the frontier of the next state that has one, in round-robin order. */
static trivet_status
take_frontier(path_search *s, trivet_error *err)
{
    const search_state *state;
    do {
        s->state = s->state + 1 < s->automaton->count ? s->state + 1 : 0;
        state = &s->states[s->state];
    } while (state->expanded == state->visits.count);
    s->taken = MIN(state->visits.count - state->expanded, TAKEN_MAX);
    s->work += s->taken;
    s->move = 0;
    if (s->graphs) {
        if (!mem_reserve(s->setup->settings->budget, &s->graphs, &s->graph_capacity,
                         s->start_count + s->taken))
            return no_memory(s, err);
        for (size_t i = 0; i < s->taken; i++)
            s->graphs[s->start_count + i] =
                s->graphs[state->visits.tagged ? state->visits.tags[state->expanded + i] : 0];
    }
    return start_move(s, err);
}

static trivet_status
visit_neighbours(path_search *s, trivet_error *err)
{
    const step_batch *edges;
    TRY(stepper_next(s->stepper, &edges, err));
    s->work += edges->count;
    if (!edges->count)
        return TRIVET_OK;
    size_t target = s->automaton->states[s->state].targets[s->move];
    const search_state *source = &s->states[s->state];
    visit_set *visits = &s->states[target].visits;
    size_t before = visits->count;
    /* Reserved first, since the tags to copy may be this very set's. */
    if (!visit_set_reserve(visits, edges->count) ||
        !visit_set_add_all(visits, edges->neighbours, source->visits.tags + source->expanded,
                           edges->origins, edges->count))
        return no_memory(s, err);
    record_growth(s, target, before);
    if (s->answers == &s->merged_answers && s->automaton->states[target].accepting &&
        !visit_set_add_all(&s->merged_answers, visits->nodes + before, visits->tags + before, NULL,
                           visits->count - before))
        return no_memory(s, err);
    return TRIVET_OK;
}

trivet_status
search_advance(path_search *s, trivet_error *err)
{
    assert(s->frontier);
    s->work += WORK_PER_ADVANCE;
    s->grown_from = s->states[s->grown_state].visits.count;
    if (!s->taken)
        TRY(take_frontier(s, err));
    if (stepper_has_more(s->stepper))
        TRY(visit_neighbours(s, err));
    if (stepper_has_more(s->stepper))
        return TRIVET_OK;
    if (++s->move < s->automaton->states[s->state].move_count)
        return start_move(s, err);
    s->states[s->state].expanded += s->taken;
    s->frontier -= s->taken;
    s->taken = 0;
    return TRIVET_OK;
}

void
search_mark_unfinished(const path_search *s, bool *unfinished)
{
    memset(unfinished, 0, s->start_count * sizeof *unfinished);
    FOR_EACH (state, s->states, s->automaton->count)
        for (size_t i = state->expanded; i < state->visits.count; i++)
            unfinished[state->visits.tags[i]] = true;
}

void
search_free(path_search *s)
{
    for (size_t i = 0; s->states && i < s->automaton->count; i++)
        visit_set_free(&s->states[i].visits);
    mem_free(s->states);
    visit_set_free(&s->merged_answers);
    stepper_close(s->stepper);
    mem_free(s->graphs);
}
