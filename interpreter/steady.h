/*
 * Knowing which steps need not be checked again. A model with dynamic shapes is often run on the
 * same ones many times, as when it decodes. A step is steady if no number, shape or address among
 * its arguments has changed since it last ran. A small build has no steady steps.
 */
#ifndef TENON_INTERPRETER_STEADY_H
#define TENON_INTERPRETER_STEADY_H

#include "interpreter/instance.h"

/* Whatever writes a number or a tensor's description to a slot must call one of these two. */
static inline void tn_note_change(TnInstance *instance, uint32_t slot) {
    if (!TN_SMALL)
        instance->changed_at[slot] = instance->clock;
}
void tn_note_change_of_all(TnInstance *instance);

/* Notes what a call may have changed. `last` is how its last argument was, if that is a tensor. */
void tn_note_writes(TnInstance *instance, const TnStep *step, const TnTensor *last);

/* Makes a step steady, until something changes. */
static inline void tn_settle(TnInstance *instance, uint32_t index) {
    instance->settled_at[index] = ++instance->clock;
}

static inline void tn_unsettle(TnInstance *instance, uint32_t index) {
    instance->settled_at[index] = 0;
}

bool tn_is_steady(const TnInstance *instance, uint32_t index);

#endif
