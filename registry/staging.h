/* Giving a kernel only the layouts that it declared, by passing other tensors through scratch. */
#ifndef TENON_REGISTRY_STAGING_H
#define TENON_REGISTRY_STAGING_H

#include "tenon/call.h"

/* Fails if a written tensor overlaps itself or another, so that no result could be right. */
bool tn_check_written(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args);

/* Adds the scratch that staging these arguments takes. Returns whether any need it. */
bool tn_plan_staging(const TnKernel *kernel, const TnValue *args, TnPlan *plan);

/* Runs the kernel on contiguous stand-ins where needed, and copies back those that it wrote. */
bool tn_run_staged(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                   TnValue *result);

#endif
