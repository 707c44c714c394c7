/* Running an operator's shape function, and fitting the outs to its answer. */
#ifndef TENON_REGISTRY_OUTS_H
#define TENON_REGISTRY_OUTS_H

#include "registry/arguments.h"

/* Fills `plan`, whose outs and capacity are set, and leaves the call pointing into them. */
bool tn_plan_outs(TnKernelContext *ctx, TnCall *call, TnPlan *plan);

/* The scratch that tn_fit_outs() takes, and gives back before the kernel runs. */
size_t tn_fitting_scratch(size_t out_count);

/* Checks the outs' dtypes and resizes them. */
bool tn_fit_outs(TnKernelContext *ctx, TnCall *call);

#endif
