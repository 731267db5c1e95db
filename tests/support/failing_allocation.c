#include "tests/support/failing_allocation.h"

#include "base/memory.h"

static atomic_size_t successes_left;

static bool
countdown_ends(void)
{
    return atomic_fetch_sub(&successes_left, 1) == 0;
}

void
fail_allocation_after(size_t successes)
{
    atomic_store(&successes_left, successes);
    memory_set_failure_hook(countdown_ends);
}

size_t
stop_failing_allocations(void)
{
    memory_set_failure_hook(NULL);
    return atomic_load(&successes_left);
}
