#include "loaders/bulk/run.h"

static void
each_spool(run *r, spool_space *space, void (*visit)(spool *, spool_space *))
{
    spool *named[] = {&r->quads,       &r->inline_ids, &r->by_number, &r->by_hash,
                      &r->own_numbers, &r->own_ids,    &r->ids};
    for (size_t i = 0; i < COUNT_OF(named); i++)
        visit(named[i], space);
    for (size_t order = 0; order < ORDER_COUNT; order++)
        visit(&r->keys[order], space);
}

static void
reset_spool(spool *s, spool_space *space)
{
    spool_free(s);
    s->space = space;
}

run *
load_run_new(spool_space *space)
{
    run *r = mem_calloc(space->budget, 1, sizeof *r);
    if (r)
        each_spool(r, space, reset_spool);
    return r;
}

void
load_run_free(run *r)
{
    if (!r)
        return;
    each_spool(r, NULL, reset_spool);
    mem_free(r->segments);
    mem_free(r);
}
