/* The back end that holds a store's blocks: a SQLite file, for instance.
 *
 * A back end keeps byte strings with a checksum each, and one of them, the head, which names all
 * the others. It reads none of them. What it promises:
 *
 * 1. A session sees the head and the blocks of one commit for as long as it lasts. A write session
 *    also sees its own changes.
 * 2. Write sessions take turns, among threads and among processes. Where a turn can be lost, the
 *    commit then fails with TRIVET_CONFLICT and changes nothing.
 * 3. A commit is atomic, and durable once it has returned TRIVET_OK.
 * 4. Any number of threads may call get, prefetch, put and remove on one session at once.
 *
 * What it may rely on:
 *
 * 5. A committed block is put again only with more terms after the same ones, so an older session
 *    may be given the newer block. The exception is a session that has cleared the segment.
 * 6. Blocks that can be removed get ascending ids, and a committed id is never used again. */
#ifndef STORE_BLOCKS_BLOCK_STORE_H
#define STORE_BLOCKS_BLOCK_STORE_H

#include "base/buffer.h"
#include "base/watch.h"

/* A name space of block ids. The numbers are part of the file format. */
typedef enum {
    SEGMENT_SPO,
    SEGMENT_POS,
    SEGMENT_OSP,
    SEGMENT_PSO,
    SEGMENT_GSPO,
    SEGMENT_HASHES,
    SEGMENT_GRAPHS,
    SEGMENT_PREDICATES,
    SEGMENT_TERMS,
    SEGMENT_LONG_TERMS,
    SEGMENT_META,
    SEGMENT_SHARED, /* For every table that has no segment of its own. */
    SEGMENT_COUNT
} segment_id;

extern const char *const segment_names[SEGMENT_COUNT];

typedef struct {
    segment_id segment;
    uint64_t id;
} block_address;

/* The head's checksum is computed for this address. */
#define HEAD_ADDRESS ((block_address){SEGMENT_META, 0})

typedef struct {
    span bytes;
    uint64_t checksum;
} stored_block;

/* Receives a block, in place of what it held. */
typedef struct {
    buffer bytes;
    uint64_t checksum;
} block_buffer;

typedef struct {
    const char *name; /* For messages. This and `empty_head` outlive the back end. */
    trivet_access access;
    stored_block empty_head; /* The head of a store that has no commit yet. */
    void (*on_wait)(void *context);
    void *context;
    budget *budget;     /* For what the back end caches and buffers. */
    size_t cache_bytes; /* The size of the store's cache, to size its own by. */
} block_store_options;

typedef enum {
    CLOSE_NORMALLY,
    CLOSE_REMOVE_IF_NEW, /* Removes a store that this opening made and nobody has used. */
    CLOSE_UNTOUCHED,     /* The same, and leaves any other exactly as it was found. */
} close_mode;

/* There is at most one savepoint at a time. It stays set after a rollback to it. */
typedef enum { SAVEPOINT_SET, SAVEPOINT_ROLL_BACK, SAVEPOINT_RELEASE } savepoint_step;

/* Each back end defines these for itself. */
typedef void block_store, block_session;

typedef struct block_store_type block_store_type;

typedef trivet_status (*address_visitor)(void *context, block_address at, trivet_error *err);

/* One commit of a store, as the source of a copy. */
typedef struct {
    const block_store_type *back_end;
    block_session *session;
    const char *name;
    stored_block head;
} block_snapshot;

struct block_store_type {
    /* Whether a location, which is NULL for a temporary store, is this back end's. */
    bool (*accepts)(const char *location);
    /* NULL, like all but `import`, in a back end that only receives copies. */
    trivet_status (*open)(const char *location, const block_store_options *options,
                          block_store **out, trivet_error *err);
    void (*close)(block_store *store, close_mode mode);

    /* These set *out even if they fail, unless there is nothing to end. */
    trivet_status (*begin_read)(block_store *store, block_session **out, block_buffer *head,
                                trivet_error *err);
    trivet_status (*begin_write)(block_store *store, const watch *w, block_session **out,
                                 block_buffer *head, trivet_error *err);
    trivet_status (*commit)(block_session *session, stored_block head, trivet_error *err);
    /* Rolls back what was not committed, and frees the session. */
    void (*end)(block_session *session);

    /* TRIVET_DONE says that there is no such block. */
    trivet_status (*get)(block_session *session, block_address at, block_buffer *out,
                         trivet_error *err);
    trivet_status (*put)(block_session *session, block_address at, stored_block block,
                         trivet_error *err);
    trivet_status (*remove)(block_session *session, block_address at, trivet_error *err);
    trivet_status (*savepoint)(block_session *session, savepoint_step step, trivet_error *err);

    /* The rest may be NULL. */

    /* As begin_write, for work that can be done again. It takes no turn among processes, so its
     * commit may well fail with TRIVET_CONFLICT. */
    trivet_status (*begin_optimistic_write)(block_store *store, const watch *w, block_session **out,
                                            block_buffer *head, trivet_error *err);
    /* Announces blocks that get will soon be asked for, so that they can be fetched together. */
    void (*prefetch)(block_session *session, const block_address *at, size_t count);
    /* Announces that the store's first commit will be large. Never comes within a savepoint. */
    trivet_status (*expect_bulk_load)(block_session *session, trivet_error *err);
    /* Called when a block was missing or damaged: replaces the error if another program has been
     * changing the store under this session. */
    trivet_status (*check_undisturbed)(block_session *session, trivet_error *err);
    void (*sizes)(block_store *store, uint64_t *data_bytes, uint64_t *log_bytes);
    /* For a back end across a network; trivet.h describes both. */
    void (*traffic)(block_store *store, trivet_traffic *out);
    void (*set_staleness)(block_store *store, double seconds);

    /* For `check`: counts a segment's blocks without the head, and verifies the back end's own
     * structures. */
    trivet_status (*count)(block_session *session, segment_id segment, uint64_t *blocks,
                           trivet_error *err);
    trivet_status (*verify)(block_session *session, trivet_error *err);
    /* For `compact`: removes every block, and afterwards gives unused space back. */
    trivet_status (*clear)(block_session *session, trivet_error *err);
    trivet_status (*vacuum)(block_store *store, const watch *w, trivet_error *err);
    /* Copies the latest commit to a new store, which appears whole or not at all. */
    trivet_status (*backup)(block_store *store, const char *location, const watch *w,
                            trivet_error *err);
    /* The same in two halves, for a copy to another back end. The first visits every block of a
     * read session but the head, and the visitor may call get. */
    trivet_status (*each)(block_session *session, address_visitor visit, void *context,
                          trivet_error *err);
    trivet_status (*import)(const char *location, const block_store_options *options,
                            const block_snapshot *from, const watch *w, trivet_error *err);
};

/* Puts every block of a snapshot, but for its head, into a write session. */
trivet_status copy_blocks(const block_snapshot *from, const block_store_type *back_end,
                          block_session *to, const watch *w, trivet_error *err);

/* Says that the named store is damaged, and yields TRIVET_CORRUPT. */
void describe_damage(const char *store_name, trivet_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define store_damaged(store_name, err, ...)                                                        \
    (describe_damage((store_name), (err), __VA_ARGS__), TRIVET_CORRUPT)

/* Says that an open store is no longer the one at its location, and yields TRIVET_IO. */
#define store_replaced(store_name, err)                                                            \
    error_set((err), TRIVET_IO, "%s was removed or replaced while it was open", (store_name))

#endif
