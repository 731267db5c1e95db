#include "base/random_id.h"

#include <unistd.h>

trivet_status
random_id(uint64_t *out, trivet_error *err)
{
    do {
        if (getentropy(out, sizeof *out) != 0)
            return error_errno(err, "cannot get random bytes");
    } while (!*out);
    return TRIVET_OK;
}
