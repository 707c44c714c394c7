/* A treap of ranges: a search tree by address, which scattered priorities keep shallow. */
#include "interpreter/passes/regions.h"

static TnRegion *first_overlapping(TnRegion *tree, size_t begin, size_t end) {
    TnRegion *first = NULL;
    for (; tree; tree = tree->end > begin ? tree->below : tree->above)
        if (tree->end > begin)
            first = tree;
    return first && first->begin < end ? first : NULL;
}

const TnRegion *tn_find_region(const TnRegions *regions, size_t begin, size_t end) {
    return first_overlapping(regions->root, begin, end);
}

static uint64_t priority(const TnRegion *region) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = region->begin * golden_ratio;
    return (hash ^ hash >> 32) * golden_ratio;
}

/* Leaves in `*tree` the regions that begin before `offset`, and returns a tree of the others. */
static TnRegion *split(TnRegion **tree, size_t offset) {
    TnRegion *upper;
    TnRegion **low = tree, **high = &upper;
    for (TnRegion *region = *tree; region;) {
        if (region->begin < offset) {
            *low = region;
            low = &region->above;
            region = region->above;
        } else {
            *high = region;
            high = &region->below;
            region = region->below;
        }
    }
    *low = *high = NULL;
    return upper;
}

/* Adds to `*tree` the regions of `upper`, which all lie above its own. */
static void join(TnRegion **tree, TnRegion *upper) {
    TnRegion *lower = *tree;
    while (lower && upper) {
        if (priority(lower) > priority(upper)) {
            *tree = lower;
            tree = &lower->above;
            lower = lower->above;
        } else {
            *tree = upper;
            tree = &upper->below;
            upper = upper->below;
        }
    }
    *tree = lower ? lower : upper;
}

static void append(TnRegions *regions, TnRegion region) {
    regions->items[regions->count] = region;
    join(&regions->root, &regions->items[regions->count++]);
}

void tn_write_region(TnRegions *regions, TnRegion written) {
    const TnRegion *last = first_overlapping(regions->root, written.end - 1, written.end);
    TnRegion rest = {written.end, last ? last->end : written.end};
    TnRegion *first = first_overlapping(regions->root, written.begin, written.end);
    if (first && first->begin < written.begin) {
        first->end = written.begin;
        first->var = NULL;
    }
    TnRegion *overwritten = split(&regions->root, written.begin);
    TnRegion *upper = split(&overwritten, written.end);
    append(regions, written);
    if (rest.begin < rest.end)
        append(regions, rest);
    join(&regions->root, upper);
}
