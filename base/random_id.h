/* Numbers that tell apart what different processes and machines make. */
#ifndef BASE_RANDOM_ID_H
#define BASE_RANDOM_ID_H

#include "base/error.h"

/* Never 0. */
trivet_status random_id(uint64_t *out, trivet_error *err);

#endif
