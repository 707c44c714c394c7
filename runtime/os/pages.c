/* Advice about pages. */
#include "runtime/os/pages.h"

#include <stdint.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

void tn_prefer_huge_pages(char *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t skipped = -(uintptr_t)memory % TN_HUGE_PAGE;
    if (memory && size / TN_HUGE_PAGE >= 2)
        madvise(memory + skipped, (size - skipped) / TN_HUGE_PAGE * TN_HUGE_PAGE, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}
