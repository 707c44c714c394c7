/* A sorted array of ranges. A memory plan reuses its arena, so the array stays short. */
#include "interpreter/passes/regions.h"

#include <string.h>

static size_t first_ending_after(const TnRegions *regions, size_t offset) {
    size_t low = 0;
    for (size_t high = regions->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (regions->items[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const TnRegion *tn_find_region(const TnRegions *regions, size_t begin, size_t end) {
    size_t index = first_ending_after(regions, begin);
    bool overlaps = index < regions->count && regions->items[index].begin < end;
    return overlaps ? &regions->items[index] : NULL;
}

void tn_write_region(TnRegions *regions, TnRegion written) {
    TnRegion *items = regions->items;
    size_t first = first_ending_after(regions, written.begin);
    size_t after = first;
    while (after < regions->count && items[after].begin < written.end)
        after++;

    TnRegion pieces[3];
    size_t count = 0;
    if (after > first && items[first].begin < written.begin)
        pieces[count++] = (TnRegion){items[first].begin, written.begin};
    pieces[count++] = written;
    if (after > first && items[after - 1].end > written.end)
        pieces[count++] = (TnRegion){written.end, items[after - 1].end};

    memmove(items + first + count, items + after, (regions->count - after) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    regions->count += count - (after - first);
}
