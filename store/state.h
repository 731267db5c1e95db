/* A store's state, which its head block holds: it names everything that a snapshot consists of. */
#ifndef STORE_STATE_H
#define STORE_STATE_H

#include "store/dictionary/handle.h"
#include "store/quads/quad.h"

/* Where in a state the tables are that every store has. The index tables come first, by order. */
enum { TABLE_HASHES = ORDER_COUNT, TABLE_GRAPHS, TABLE_PREDICATES, CORE_TABLES, TABLES_MAX = 32 };
/* The tables of triple terms have the next places, by triple_order, and then the rules. The head
 * lists these only if they have keys. A key of the rules starts with an id, or with 0. */
enum { TABLE_TRIPLES = CORE_TABLES, TABLE_RULES = TABLE_TRIPLES + TRIPLE_ORDERS, FIXED_TABLES };

static inline bool
table_has_triple_terms(unsigned table)
{
    return table >= TABLE_TRIPLES && table < TABLE_RULES;
}

typedef enum {
    TABLE_DATA,    /* Answers depend on it. */
    TABLE_DERIVED, /* It only repeats what the data tables say. */
} table_kind;

/* Consecutive commits that one opening of the store made. */
typedef struct {
    uint64_t first_commit;
    uint64_t writer; /* Random for each opening; 0 in an unused entry. */
} commit_run;

enum { RECENT_RUNS = 16 };

typedef struct {
    uint64_t identity; /* Random; 0 until the first commit in format 2. */
    uint64_t commit;
    /* Newest first. They tell apart two copies of a store that have each been written since. */
    commit_run runs[RECENT_RUNS];
    block_state blocks;
    uint64_t prefixes_block; /* 0: none. */
    uint64_t serials[SERIAL_TAGS];
    uint64_t conclusions[UNNAMED_GRAPHS]; /* By graph. There are none without rules. */
    /* A table without a name is a free place. */
    key_tree tables[TABLES_MAX];
    table_kind kinds[TABLES_MAX];
} store_state;

/* Makes the state of a store without a commit, whose tables will be read through `blocks`. */
void state_init(store_state *state, block_txn *blocks);
/* NULL if there is no such table, or in the second case no free place. */
key_tree *state_find_table(store_state *state, const char *name);
key_tree *state_add_table(store_state *state, span name, table_kind kind);

/* Raises the commit number, and records who is making that commit. */
void state_next_commit(store_state *state, uint64_t writer);
/* Who made a commit that is not after the state's; 0 if that is not known. */
uint64_t state_writer_of(const store_state *state, uint64_t commit);

/* Appends the state in format 2, and returns the head that the buffer then holds. */
stored_block state_encode(const store_state *state, buffer *out);
/* Reads format 1 or 2 into a state fresh from state_init. */
trivet_status state_decode(const block_buffer *head, const char *store_name, store_state *state,
                           trivet_error *err);

#endif
