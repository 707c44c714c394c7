/* Dense stand-ins in scratch, for tensors that a loop cannot use where they lie. */
#ifndef TENON_KERNELS_DRIVERS_STAGE_H
#define TENON_KERNELS_DRIVERS_STAGE_H

#include "tenon/tensor.h"

/*
 * Gives `view` uninitialised scratch of `dtype` in the place of its data. `order` is as for
 * tn_tensor_set_dim_order(). Plan for it with tn_plan_scratch().
 */
bool tn_move_to_scratch(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order);

/* The same, and the values come along. */
bool tn_stage(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order);

#endif
