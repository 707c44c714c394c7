/* Which variable each range of bytes in the file's arena holds, as a method's steps go by. */
#ifndef TENON_FRONTENDS_PTE_EXTENTS_H
#define TENON_FRONTENDS_PTE_EXTENTS_H

#include "graph/graph.h"

typedef struct TnExtent {
    size_t begin;
    size_t end;
    TnVar *var;    /* NULL if this is what is left of a tensor that was partly overwritten */
    uint32_t slot; /* through which it was written */
    struct TnExtent *below;
    struct TnExtent *above;
} TnExtent;

/* Disjoint extents. All zeros is none. */
typedef struct TnExtents {
    TnExtent *root;
} TnExtents;

/* The first extent that overlaps [begin, end), or NULL if those bytes were never written. */
const TnExtent *tn_find_extent(const TnExtents *extents, size_t begin, size_t end);

/* `written` is not empty. `room` is kept for as long as the extents are. */
void tn_write_extent(TnExtents *extents, TnExtent written, TnExtent room[2]);

#endif
