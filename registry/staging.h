/* Giving a kernel only the layouts that it declared, by passing other tensors through scratch. */
#ifndef TENON_REGISTRY_STAGING_H
#define TENON_REGISTRY_STAGING_H

#include "registry/arguments.h"

/* Fails if a written tensor overlaps itself or another, so that no result could be right. */
bool tn_check_written(TnKernelContext *ctx, const TnCall *call);

/* Adds the scratch that staging these arguments takes. Returns whether any need it. */
bool tn_plan_staging(const TnCall *call, TnPlan *plan);

/* Runs the kernel on contiguous stand-ins where needed, and copies back those that it wrote. */
bool tn_run_staged(TnKernelContext *ctx, const TnCall *call, TnValue *result);

#endif
