/* Small searches run in waves, which keeps their probes batched; a large one runs alone, with a
 * bitmap. How large a search is shows only as it runs. So the width of a wave follows the size of
 * the last one's searches, and a wave that outgrows the cache is given up: its stragglers start
 * again, one by one, and skip what the wave has reported for them. */
#include "sparql/exec/path/reach.h"

#define WAVE_VISITS_MAX 65536
#define FIRST_WIDTH 64
#define WIDTH_MIN 4
#define ADVANCES_PER_READ 256

void
reach_init(path_reach *r, const matcher_setup *setup, const automaton *a)
{
    r->wave = r->alone = (path_search){.setup = setup, .automaton = a};
    r->width = FIRST_WIDTH;
}

void
reach_start(path_reach *r, const term_id *starts, const term_id *graphs, size_t count)
{
    r->starts = starts;
    r->graphs = graphs;
    r->count = count;
    r->wave_first = r->wave_end = 0;
    r->running = NULL;
}

static trivet_status
run_search(path_reach *r, path_search *s, size_t first, size_t count, trivet_error *err)
{
    r->running = s;
    r->reported = 0;
    return search_begin(s, r->starts + first, r->graphs + first, count, err);
}

static trivet_status
next_wave(path_reach *r, trivet_error *err)
{
    if (r->running) {
        size_t fitting = WAVE_VISITS_MAX / 2 * (r->wave_end - r->wave_first) / r->wave_visits;
        r->width = fitting < WIDTH_MIN ? 1 : MIN(MIN(fitting, 4 * r->width), BATCH_MAX);
    }
    r->running = NULL;
    if (r->wave_end == r->count)
        return TRIVET_DONE;
    r->wave_first = r->wave_end;
    r->wave_end = MIN(r->wave_first + r->width, r->count);
    r->wave_visits = 0;
    return run_search(r, &r->wave, r->wave_first, r->wave_end - r->wave_first, err);
}

/* After the running search has ended, or been given up. */
static trivet_status
next_search(path_reach *r, trivet_error *err)
{
    if (!r->running)
        return next_wave(r, err);
    r->wave_visits += r->running->visited;
    if (!r->wave.frontier)
        return next_wave(r, err);
    size_t next = r->straggler + 1;
    if (r->running == &r->wave) {
        search_mark_unfinished(&r->wave, r->unfinished);
        next = 0;
    }
    for (r->straggler = next; r->straggler < r->wave.start_count; r->straggler++)
        if (r->unfinished[r->straggler])
            return run_search(r, &r->alone, r->wave_first + r->straggler, 1, err);
    return next_wave(r, err);
}

static void
report_answers(path_reach *r, found_paths *out)
{
    const visit_set *answers = r->running->answers;
    const uint64_t *tags = answers->tagged ? answers->tags : NULL;
    bool alone = r->running == &r->alone, may_be_empty = r->wave.automaton->states[0].accepting;
    size_t first = r->wave_first + (alone ? r->straggler : 0), count = out->count;
    size_t end = MIN(answers->count, r->reported + BATCH_MAX - count);
    for (size_t i = r->reported; i < end; i++) {
        term_id node = answers->nodes[i];
        size_t start = first + (tags ? tags[i] : 0);
        out->starts[count] = (uint32_t)start;
        out->ends[count] = node;
        count += !(may_be_empty && node == r->starts[start]) &&
                 !(alone && visit_set_has(r->wave.answers, node, r->straggler));
    }
    r->reported = end;
    out->count = count;
}

static bool
can_advance(const path_search *s)
{
    return s && s->frontier && (s->start_count == 1 || s->visited < WAVE_VISITS_MAX);
}

trivet_status
reach_read(path_reach *r, found_paths *out, trivet_error *err)
{
    out->count = 0;
    for (size_t i = 0; i < ADVANCES_PER_READ && out->count < BATCH_MAX; i++) {
        if (r->running && r->reported < r->running->answers->count) {
            report_answers(r, out);
        } else if (can_advance(r->running)) {
            TRY(search_advance(r->running, err));
        } else {
            trivet_status status = next_search(r, err);
            if (status != TRIVET_OK)
                return status == TRIVET_DONE && out->count ? TRIVET_OK : status;
        }
    }
    return TRIVET_OK;
}

void
reach_free(path_reach *r)
{
    search_free(&r->wave);
    search_free(&r->alone);
}
