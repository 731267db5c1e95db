/* Anything that is computed from a store's terms and quads and kept up with them.
 *
 * An index hears of every change inside the write transaction that makes it, bulk loads included.
 * It collects changes in its `pending` memory, and writes them to its tables when told to apply
 * them. Its tables commit with the data, so they are never stale.
 *
 * An index with tables is active in the stores that list them: txn_create_index adds them, and
 * builds the index by telling it of every term and quad there is. `compact` empties them, and tells
 * it the same again under the new ids. An index without tables lives in memory, and is always
 * active. Any method may be NULL. */
#ifndef STORE_QUADS_DERIVED_INDEX_H
#define STORE_QUADS_DERIVED_INDEX_H

#include "store/dictionary/dictionary.h"
#include "store/quads/index_writer.h"

enum { DERIVED_TABLES_MAX = 8 };

/* One index within one transaction. */
typedef struct {
    struct txn *txn;
    budget *budget;
    const watch *watch;     /* Of a long write: a build, a bulk load or `compact`. Else NULL. */
    const key_tree *orders; /* By index_order. */
    dictionary *terms;
    key_tree *tables[DERIVED_TABLES_MAX];
    void *shared;  /* Lasts as long as the store is open. */
    void *pending; /* Lasts as long as the transaction, and starts zeroed. */
} derived_context;

typedef enum {
    EVENT_SAVEPOINT,     /* Every change so far has been applied. */
    EVENT_ROLLED_BACK,   /* To the savepoint, tables included. */
    EVENT_COMMITTING,    /* The snapshot has its new name, which no other writer can take. */
    EVENT_COMMIT_FAILED, /* Follows EVENT_COMMITTING. */
    EVENT_ENDED,         /* The index frees what hangs on `pending`. */
} txn_event;

typedef struct derived_index {
    const char *name; /* Set if users create and drop the index, which they do by this name. */
    const char *tables[DERIVED_TABLES_MAX]; /* Their names, of up to TREE_NAME_MAX bytes. */
    bool is_default; /* A new store gets the tables at once, and an older one from `compact`. */
    unsigned orders; /* A bit for each index_order that it follows. */
    size_t shared_size, pending_size;

    void (*open)(void *shared);
    void (*close)(void *shared);

    /* Between two applies, the runs of an order ascend, and no quad is both added and removed.
     * Different orders may come from different threads at once. Nothing can be read meanwhile. */
    trivet_status (*quads_changed)(derived_context *c, index_order order, const key_run *run,
                                   trivet_error *err);
    /* Shows a term as the dictionary takes it, which can spare reading it back in terms_added. The
     * dictionary cannot be read meanwhile. */
    trivet_status (*term_appended)(derived_context *c, term_id id, const term *appended,
                                   trivet_error *err);
    /* The dictionary has gained `count` consecutive ids, whose terms can be read. It loses none. */
    trivet_status (*terms_added)(derived_context *c, term_id first, uint64_t count,
                                 trivet_error *err);
    /* Comes after each batch of changes, before anything reads the index. */
    trivet_status (*apply)(derived_context *c, trivet_error *err);
    void (*notify)(derived_context *c, txn_event event);

    /* Verifies that the tables, which are sound trees, hold what the snapshot implies. */
    trivet_status (*check)(derived_context *c, const watch *w, trivet_error *err);
} derived_index;

/* Calls quads_changed for every quad of the snapshot, as added. */
trivet_status derived_replay_quads(const derived_index *index, derived_context *c, const watch *w,
                                   trivet_error *err);

#endif
