/* Turns one thread's quads into runs. */
#ifndef LOADERS_BULK_INTERNER_H
#define LOADERS_BULK_INTERNER_H

#include "loaders/bulk/pipeline.h"

/* Start with (interner){.pipeline = p}. */
typedef struct {
    pipeline *pipeline;
    run *run; /* NULL between runs. */
    uint64_t position, document;

    char *records; /* The run's terms, by number. */
    size_t size, capacity;
    uint64_t *slots; /* A fingerprint above a record's place; 0 is empty. */
    unsigned slot_bits;
    uint64_t salt;
    uint32_t recent[QUAD_WIDTH]; /* The places of the last quad's terms. */
} interner;

/* Says where the next quads come from. `document` scopes their blank-node labels. */
trivet_status interner_move_to(interner *in, uint64_t position, uint64_t document,
                               trivet_error *err);
trivet_status interner_add(interner *in, const term terms[QUAD_WIDTH], trivet_error *err);
/* Ends the present run, if any. */
trivet_status interner_seal(interner *in, trivet_error *err);
void interner_free(interner *in);

#endif
