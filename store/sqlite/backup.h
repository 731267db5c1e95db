/* Copying a snapshot to a new file. */
#ifndef STORE_SQLITE_BACKUP_H
#define STORE_SQLITE_BACKUP_H

#include "store/sqlite/connection.h"

/* Copies what the connection's open read transaction sees. The path must not exist. */
trivet_status backup_snapshot(connection *from, const char *path, const watch *w,
                              trivet_error *err);

/* The same for a store that `fill` makes of an empty file, and closes. */
typedef trivet_status (*backup_filler)(void *context, const char *partial, trivet_error *err);
trivet_status backup_create(const char *path, backup_filler fill, void *context, trivet_error *err);

#endif
