/* Which variable each range of bytes in the file's arena holds, as a method's steps go by. */
#ifndef TENON_INTERPRETER_PASSES_REGIONS_H
#define TENON_INTERPRETER_PASSES_REGIONS_H

#include "interpreter/passes/graph.h"

typedef struct TnRegion {
    size_t begin;
    size_t end;
    TnVar *var;    /* NULL if this is what is left of a tensor that was partly overwritten */
    uint32_t slot; /* through which it was written */
    struct TnRegion *below;
    struct TnRegion *above;
} TnRegion;

/* Disjoint regions. Each write can take two more of `items`. */
typedef struct TnRegions {
    TnRegion *items;
    size_t count;
    TnRegion *root;
} TnRegions;

/* The first region that overlaps [begin, end), or NULL if those bytes were never written. */
const TnRegion *tn_find_region(const TnRegions *regions, size_t begin, size_t end);

/* `written` is not empty. */
void tn_write_region(TnRegions *regions, TnRegion written);

#endif
