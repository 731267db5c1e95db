#include "store/blocks/block_store.h"

#include <stdarg.h>
#include <stdio.h>

const char *const segment_names[SEGMENT_COUNT] = {"spo",   "pos",        "osp",    "pso",
                                                  "gspo",  "hashes",     "graphs", "predicates",
                                                  "terms", "long_terms", "meta",   "shared"};

void
describe_damage(const char *store_name, trivet_error *err, const char *format, ...)
{
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_describe(err, TRIVET_CORRUPT, "%s is damaged: %s", store_name, cause);
}

typedef struct {
    const block_snapshot *from;
    const block_store_type *back_end;
    block_session *to;
    const watch *watch;
    block_buffer block;
} block_copier;

static trivet_status
copy_block(void *context, block_address at, trivet_error *err)
{
    block_copier *c = context;
    TRY(watch_check(c->watch, err));
    trivet_status status = c->from->back_end->get(c->from->session, at, &c->block, err);
    if (status == TRIVET_DONE)
        return store_damaged(c->from->name, err, "it lists a block that it does not have");
    TRY(status);
    return c->back_end->put(c->to, at,
                            (stored_block){buffer_span(&c->block.bytes), c->block.checksum}, err);
}

trivet_status
copy_blocks(const block_snapshot *from, const block_store_type *back_end, block_session *to,
            const watch *w, trivet_error *err)
{
    block_copier c = {from, back_end, to, .watch = w};
    trivet_status status = from->back_end->each(from->session, copy_block, &c, err);
    buffer_free(&c.block.bytes);
    if (status == TRIVET_OK && from->back_end->check_undisturbed)
        return from->back_end->check_undisturbed(from->session, err);
    return status;
}
