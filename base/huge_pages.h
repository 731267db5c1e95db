/* Huge pages for large arrays that are used at random, which spares most misses of the TLB. */
#ifndef BASE_HUGE_PAGES_H
#define BASE_HUGE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only advice. It covers the first and last page too: a mapping that was advised in part would be
 * split, and realloc could then no longer move it without a copy. */
static inline void
advise_huge_pages(void *block, size_t size)
{
    if (!block || size < 4 << 20)
        return;
    size_t before = (uintptr_t)block % (uintptr_t)getpagesize();
    madvise((char *)block - before, before + size, MADV_HUGEPAGE);
}

#endif
