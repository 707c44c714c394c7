/* Calls of delegates: reading them as steps, and splicing them into a method's graph. */
#ifndef TENON_FRONTENDS_PTE_DELEGATES_H
#define TENON_FRONTENDS_PTE_DELEGATES_H

#include "frontends/pte/lifter.h"
#include "frontends/pte/reader.h"

TnDelegateReader tn_read_delegate;

/* For a step that tn_read_delegate() made. The file's bytes must still be there. */
bool tn_lift_delegate(TnLifter *lifter, const TnStep *step);

#endif
