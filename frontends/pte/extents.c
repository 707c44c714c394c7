/* A treap of ranges: a search tree by address, which scattered priorities keep shallow. */
#include "frontends/pte/extents.h"

static TnExtent *first_overlapping(TnExtent *tree, size_t begin, size_t end) {
    TnExtent *first = NULL;
    for (; tree; tree = tree->end > begin ? tree->below : tree->above)
        if (tree->end > begin)
            first = tree;
    return first && first->begin < end ? first : NULL;
}

const TnExtent *tn_find_extent(const TnExtents *extents, size_t begin, size_t end) {
    return first_overlapping(extents->root, begin, end);
}

static uint64_t priority(const TnExtent *extent) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = extent->begin * golden_ratio;
    return (hash ^ hash >> 32) * golden_ratio;
}

/* Leaves in `*tree` the extents that begin before `offset`, and returns a tree of the others. */
static TnExtent *split(TnExtent **tree, size_t offset) {
    TnExtent *upper;
    TnExtent **low = tree, **high = &upper;
    for (TnExtent *extent = *tree; extent;) {
        if (extent->begin < offset) {
            *low = extent;
            low = &extent->above;
            extent = extent->above;
        } else {
            *high = extent;
            high = &extent->below;
            extent = extent->below;
        }
    }
    *low = *high = NULL;
    return upper;
}

/* Adds to `*tree` the extents of `upper`, which all lie above its own. */
static void join(TnExtent **tree, TnExtent *upper) {
    TnExtent *lower = *tree;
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

static void append(TnExtents *extents, TnExtent extent, TnExtent *room) {
    *room = extent;
    join(&extents->root, room);
}

void tn_write_extent(TnExtents *extents, TnExtent written, TnExtent room[2]) {
    const TnExtent *last = first_overlapping(extents->root, written.end - 1, written.end);
    TnExtent rest = {written.end, last ? last->end : written.end};
    TnExtent *first = first_overlapping(extents->root, written.begin, written.end);
    if (first && first->begin < written.begin) {
        first->end = written.begin;
        first->var = NULL;
    }
    TnExtent *overwritten = split(&extents->root, written.begin);
    TnExtent *upper = split(&overwritten, written.end);
    append(extents, written, &room[0]);
    if (rest.begin < rest.end)
        append(extents, rest, &room[1]);
    join(&extents->root, upper);
}
