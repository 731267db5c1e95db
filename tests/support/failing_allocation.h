/* Making one allocation of the library fail. */
#ifndef TESTS_SUPPORT_FAILING_ALLOCATION_H
#define TESTS_SUPPORT_FAILING_ALLOCATION_H

#include <stddef.h>

/* So many succeed first, and all succeed after it. */
void fail_allocation_after(size_t successes);
/* Returns how many more would have succeeded; a huge number if the failure has happened. */
size_t stop_failing_allocations(void);

#endif
