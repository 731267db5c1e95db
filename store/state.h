/* The one block that is overwritten: it names everything that a snapshot consists of. */
#ifndef STORE_STATE_H
#define STORE_STATE_H

#include "store/block.h"
#include "store/database.h"

enum { TREE_HEIGHT_MAX = 24, SERIAL_TAGS = TAG_OTHER + 1, SERIAL_BITS = 44 };

typedef struct {
    subtree top;     /* All zeros for an empty table. */
    uint64_t height; /* 0: the top is a leaf. */
} tree_root;

/* Only words, which are stored in this order. */
typedef struct {
    uint64_t commit, epoch;
    uint64_t last_block;     /* Ids are never given out twice. */
    uint64_t prefixes_block; /* 0: none. */
    uint64_t serials[SERIAL_TAGS];
    tree_root trees[TREE_COUNT];
} store_state;

/* Makes a file without content an empty store. */
trivet_status state_create(database *db, trivet_error *err);
trivet_status state_read(database *db, store_state *out, trivet_error *err);
trivet_status state_write(database *db, const store_state *state, trivet_error *err);

#endif
