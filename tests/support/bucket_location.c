#include "tests/support/bucket_location.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *
test_bucket_location(void)
{
    static char location[PATH_MAX];
    static unsigned count;
    const char *bucket = getenv("TRIVET_TEST_BUCKET");
    if (!bucket)
        return NULL;
    snprintf(location, sizeof location, "%s/%d-%u", bucket, getpid(), count++);
    return location;
}
