/* What a disk may hold after the power has failed.
 *
 * A file's writes and truncations are safe once the file has been synced, and its creation or
 * deletion once its folder has. Of the rest, any may be lost, except that changes to the folder
 * reach the disk in order. A sector is written whole or not at all. */
#ifndef TESTS_FAULTS_POWER_LOSS_H
#define TESTS_FAULTS_POWER_LOSS_H

#include "tests/faults/faulty_disk.h"

typedef enum {
    LOSE_ALL,
    LOSE_NONE, /* As when only the process dies. */
    LOSE_SOME_WRITES,
    LOSE_SOME_SECTORS,
    LOSE_ONE_SECTOR, /* Of one write. */
    LOSS_KIND_COUNT
} loss_kind;

/* Fills an empty folder with what may be left of the record, which began with an empty one. */
void power_loss_leave_files(disk_record record, loss_kind loss, uint64_t seed, const char *folder);

#endif
