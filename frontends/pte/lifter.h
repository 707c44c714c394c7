/*
 * Recovers dataflow from a method's steps. A file has no instruction for a static view, only a
 * second tensor at the same address, so a read finds its source by who last wrote those bytes.
 * Bytes that are read before anything writes them are a mutable buffer.
 *
 * Whatever returns NULL or false here has either failed or refused the graph.
 */
#ifndef TENON_FRONTENDS_PTE_LIFTER_H
#define TENON_FRONTENDS_PTE_LIFTER_H

#include "frontends/pte/extents.h"
#include "graph/builder.h"
#include "interpreter/method.h"

/* What is known of one of the method's slots. */
typedef struct TnSource {
    TnVar *var;      /* unless its bytes tell */
    TnExtent basis;  /* of a view: what it shows, as it was when the view was made */
    uint32_t loop;   /* the latest loop that was found to touch it, as the step after its jump */
    bool is_carried; /* that loop reads it before it writes it */
} TnSource;

/* Something from outside a loop that its body read. Later rounds must find it unchanged. */
typedef struct TnWatch {
    TnExtent extent;
    struct TnWatch *next;
} TnWatch;

typedef struct TnLifter {
    TnGraph *graph;
    const TnCode *code;
    TnSource *sources;
    TnExtents extents;
    uint32_t
        *loop_ends;    /* for each step that starts a loop, the step after its jump; otherwise 0 */
    uint32_t *carried; /* room for every slot */
    TnWatch *watches;  /* the latest first */
    int open_loops;
} TnLifter;

/* lift_values.c */

/* A variable for a step to write: a number, or a tensor as the file describes it. */
TnVar *tn_lift_new(TnLifter *lifter, uint32_t slot);

/* The value of a slot that is no list of other slots. */
TnVar *tn_lift_read(TnLifter *lifter, uint32_t slot);
bool tn_lift_write(TnLifter *lifter, uint32_t slot, TnVar *var);

/* Whether a tensor was the last to be written where it lies. */
bool tn_lift_holds(const TnLifter *lifter, uint32_t slot);

/* Makes `slot` a view of `base`, which is valid for as long as that is unchanged. */
void tn_lift_view(TnLifter *lifter, uint32_t slot, uint32_t base, TnVar *view);

/* Whether nothing has been written over an extent since it was noted. */
bool tn_lift_is_intact(const TnLifter *lifter, const TnExtent *extent);

/* What the bytes at `offset` hold, seen as `wanted`. */
TnVar *tn_lift_bytes(TnLifter *lifter, size_t offset, const TnVar *wanted);

/* lift_calls.c */

/* A step that is neither a jump nor a move. */
bool tn_lift_step(TnLifter *lifter, const TnStep *step);

/* lift_control.c */

bool tn_lift_steps(TnLifter *lifter);

#endif
