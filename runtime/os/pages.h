/* Advice to the system about pages of memory. Where there is none to give, nothing happens. */
#ifndef TENON_RUNTIME_OS_PAGES_H
#define TENON_RUNTIME_OS_PAGES_H

#include <stddef.h>

enum { TN_HUGE_PAGE = 2 << 20 };

/* Packed weights stream through memory on each run, and with small pages outrun the TLB. */
void tn_prefer_huge_pages(char *memory, size_t size);

#endif
