/* Most facts that rules find are known already. They are sorted, which drops the repeats, and
 * looked up many at a time. */
#include "base/parallel.h"
#include "reasoning/reasoner.h"

enum { UNCHECKED_MAX = 1 << 17, SLICE_MIN = 1 << 13 };

collector
collector_start(reasoner *r, unsigned stratum)
{
    return (collector){r, stratum, .found = quad_queue_start(&r->settings)};
}

typedef struct {
    const collector *collector;
    quad *facts;
    size_t count;
} slice;

static trivet_status
keep_new(const collector *c, quad *facts, size_t *count, trivet_error *err)
{
    return facts_keep(c->reasoner, &layer_of(c->reasoner, c->stratum)->facts, false, facts, count,
                      err);
}

static trivet_status
keep_new_in_slice(void *slices, unsigned index, trivet_error *err)
{
    slice *s = (slice *)slices + index;
    return keep_new(s->collector, s->facts, &s->count, err);
}

/* A fact with many derivations is found in many slices. Its repeats need not go to disk. */
static void
drop_repeats_if_full(collector *c)
{
    quad_queue *found = &c->found;
    if (c->has_few_repeats || found->count + c->count <= found->limit)
        return;
    found->count = facts_sort_distinct(found->items, found->count);
    c->has_few_repeats = found->count > found->limit / 2;
}

static trivet_status
keep_new_facts(collector *c, trivet_error *err)
{
    drop_repeats_if_full(c);
    slice slices[UNCHECKED_MAX / SLICE_MIN];
    unsigned count = (unsigned)MIN(MIN(c->reasoner->settings.threads, COUNT_OF(slices)),
                                   (c->count + SLICE_MIN - 1) / SLICE_MIN);
    for (size_t i = 0, first = 0; i < count; first += slices[i++].count)
        slices[i] = (slice){c, c->unchecked + first, c->count * (i + 1) / count - first};
    c->count = 0;
    TRY(parallel_run(count, keep_new_in_slice, slices, err));
    for (size_t i = 0; i < count; i++)
        TRY(quad_queue_add_all(&c->found, slices[i].facts, slices[i].count, err));
    return TRIVET_OK;
}

/* The rule of the fact in the middle, which is most likely the rule of many. */
static const rule *
typical_rule(const reasoner *r, const quad *facts, size_t count)
{
    term_id number = count ? facts[count / 2].at[GRAPH] : 0;
    return number ? &r->rules->rules[number - 1] : NULL;
}

/* A join may find the same few conclusions for hours, and never meet the limit on their number. */
static trivet_status
count_derivations(reasoner *r, const quad *facts, size_t count, trivet_error *err)
{
    if ((r->derivations += count) <= r->derivations_max || r->is_redoing)
        return TRIVET_OK;
    const rule *by = typical_rule(r, facts, count);
    return error_set(err, TRIVET_LIMIT,
                     "%s%s would find the same conclusions over and over, past the limit of %llu "
                     "derivations; 'trivet reason --max-conclusions' raises that too",
                     by ? "the rule " : "the rules", by ? by->name : "",
                     (unsigned long long)r->derivations_max);
}

trivet_status
collector_add(void *self, quad *facts, size_t count, trivet_error *err)
{
    collector *c = self;
    budget *b = c->reasoner->settings.budget;
    TRY(count_derivations(c->reasoner, facts, count, err));
    if (!mem_reserve(b, &c->unchecked, &c->capacity, c->count + count))
        return out_of_memory(b, err);
    size_t end = c->count;
    for (size_t i = 0; i < count; i++) {
        c->unchecked[end] = facts[i];
        end += !i || !same_fact(&facts[i - 1], &facts[i]);
    }
    c->count = end;
    if (c->count + BATCH_MAX > MIN(UNCHECKED_MAX, c->found.limit))
        TRY(keep_new_facts(c, err));
    return quad_queue_size(&c->found) > c->reasoner->limit ? TRIVET_DONE : TRIVET_OK;
}

trivet_status
require_room(const reasoner *r, uint64_t more, const rule *by, trivet_error *err)
{
    if (!more || conclusion_count(r) + more <= r->limit)
        return TRIVET_OK;
    return error_set(err, TRIVET_LIMIT,
                     "%s%s would take the store past its limit of %llu conclusions; "
                     "'trivet reason --max-conclusions' sets another",
                     by ? "the rule " : "the rules", by ? by->name : "",
                     (unsigned long long)r->limit);
}

typedef struct {
    const collector *collector;
    fact_sink sink;
    bool has_written;
} writing;

static trivet_status
write_run(void *context, quad *facts, size_t count, trivet_error *err)
{
    writing *w = context;
    reasoner *r = w->collector->reasoner;
    if (w->has_written)
        TRY(keep_new(w->collector, facts, &count, err));
    else
        count = facts_sort_distinct(facts, count);
    w->has_written = true;
    TRY(require_room(r, count, typical_rule(r, facts, count), err));
    TRY(w->sink.consume(w->sink.context, facts, count, err));
    return facts_write(r, layer_of(r, w->collector->stratum), facts, count, FACTS_ADD_NEW, err);
}

trivet_status
collector_write(collector *c, fact_sink sink, trivet_error *err)
{
    writing w = {c, sink, false};
    TRY(keep_new_facts(c, err));
    c->has_few_repeats = false;
    return quad_queue_drain(&c->found, write_run, &w, err);
}

void
collector_free(collector *c)
{
    mem_free(c->unchecked);
    quad_queue_free(&c->found);
}
