/* Maintenance, which may run while others read or write the store. The watch may be NULL. */
#ifndef STORE_MAINTENANCE_MAINTENANCE_H
#define STORE_MAINTENANCE_MAINTENANCE_H

#include "store/store.h"

/* Reads every block from the file. TRIVET_CORRUPT names the first fault. */
trivet_status store_check(store *s, const watch *w, trivet_error *err);
/* The location must not exist. The copy appears whole or not at all. */
trivet_status store_backup(store *s, const char *location, const watch *w, trivet_error *err);
/* Renumbers the terms that are in use, raises the epoch, and gives free pages back. */
trivet_status store_compact(store *s, const watch *w, trivet_error *err);
/* Writes a snapshot, with its terms renumbered likewise, through a transaction that has nothing. */
trivet_status store_copy_snapshot(txn *from, txn *to, const watch *w, trivet_error *err);

#endif
