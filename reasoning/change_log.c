/* How reasoning hears of a transaction's changes. */
#include "reasoning/reasoner.h"
#include "store/quads/derived_index.h"

enum { LOG_MEMORY = 4 << 20 };

static void
count_change(change_count *count, bool is_added)
{
    count->added += is_added;
    count->removed += !is_added;
}

static trivet_status
quads_changed(derived_context *c, index_order order, const key_run *run, trivet_error *err)
{
    change_log *log = c->pending;
    if (!tree_size(txn_rules(c->txn)))
        return TRIVET_OK;
    if (!log->quads.settings) {
        log->settings =
            (eval_settings){.budget = c->budget,
                            .spill_bytes = MIN(LOG_MEMORY, budget_available(c->budget) / 16 + 1)};
        log->quads = quad_queue_start(&log->settings);
    }
    for (size_t i = 0; i < run->count; i++) {
        term_id graph = run->keys[i].column[GRAPH];
        if (graph_has_conclusions(graph))
            continue;
        count_change(&log->in_all_graphs, run->added);
        if (graph == ID_NONE)
            count_change(&log->in_default_graph, run->added);
        TRY(quad_queue_add(&log->quads, quad_of_key(&run->keys[i], order), err));
    }
    return TRIVET_OK;
}

void
change_log_clear(change_log *log)
{
    quad_queue_free(&log->quads);
    *log = (change_log){0};
}

static void
notify(derived_context *c, txn_event event)
{
    if (event == EVENT_ENDED)
        change_log_clear(c->pending);
}

static void
open_cache(void *shared)
{
    pthread_mutex_init(&((rule_cache *)shared)->mutex, NULL);
}

static void
close_cache(void *shared)
{
    rules_release(((rule_cache *)shared)->set);
}

const derived_index reasoning_index = {
    .orders = 1 << ORDER_SPO,
    .shared_size = sizeof(rule_cache),
    .pending_size = sizeof(change_log),
    .open = open_cache,
    .close = close_cache,
    .quads_changed = quads_changed,
    .notify = notify,
};
