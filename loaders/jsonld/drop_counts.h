/* Counts what JSON-LD's rules drop from documents without an error. */
#ifndef LOADERS_JSONLD_DROP_COUNTS_H
#define LOADERS_JSONLD_DROP_COUNTS_H

#include "rdf/jsonld/expand.h"

/* Threads may share it. */
typedef struct {
    pthread_mutex_t lock;
    string_table entries; /* Each is a drop_reason and a text. */
    struct drop_tally *tallies;
    size_t capacity;
    uint64_t total;
} drop_counts;

void drop_counts_init(drop_counts *c, budget *b);
void drop_counts_free(drop_counts *c);

/* `source` is the name of the document. */
void drop_counts_add(drop_counts *c, drop_reason reason, span text, const char *source);
/* Tells of the commonest losses, and of how many others there were. Nothing may be added after. */
void drop_counts_report(drop_counts *c, void (*tell)(void *context, const trivet_error *what),
                        void *context);

#endif
