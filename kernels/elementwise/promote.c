/* The dtypes and shapes that elementwise operators give. */
#include "kernels/elementwise/promote.h"

#include "tenon/ops_names.h"

enum { MAX_OPERANDS = 3 };

__attribute__((noinline)) static bool plan_mixed(TnKernelContext *ctx, const TnValue *args,
                                                 int count, TnDtypeSet dtypes, TnPlan *plan) {
    TnTensor numbers[MAX_OPERANDS];
    TnScalar scalars[MAX_OPERANDS];
    const TnTensor *operands[MAX_OPERANDS] = {NULL};
    TnShape *shape = &tn_plan_out(plan, 0, TN_BOOL, TN_NO_INTS)->shape;
    for (int i = 0; i < count; i++) {
        if (args[i].tag == TN_TAG_TENSOR) {
            operands[i] = args[i].tensor;
            TN_TRY(tn_broadcast_sizes(ctx, tn_shape_sizes(shape), tn_sizes(operands[i]), shape));
        } else if (args[i].tag != TN_TAG_NONE) {
            scalars[i] = tn_unbox_scalar(&args[i]);
            operands[i] = tn_number_tensor(&numbers[i], &scalars[i]);
        }
    }
    TnDtype dtype = tn_result_dtype(operands, (size_t)count);
    TN_CHECK(ctx, tn_dtype_in(dtype, dtypes), "expected operands that promote to %s, found %s",
             tn_dtypes_text(dtypes).chars, tn_dtype_name(dtype));
    tn_plan_result(plan, dtype);
    plan->outs->broadcasts = true;
    return true;
}

bool tn_plan_promoted(TnKernelContext *ctx, const TnValue *args, int count, TnDtypeSet dtypes,
                      TnPlan *plan) {
    if (count == 2 && args[ADD_SELF].tag == TN_TAG_TENSOR && args[ADD_OTHER].tag == TN_TAG_TENSOR) {
        const TnTensor *a = args[ADD_SELF].tensor, *b = args[ADD_OTHER].tensor;
        if (a->dtype == b->dtype && !a->is_number && dtypes >> a->dtype & 1 &&
            tn_has_sizes(a, tn_sizes(b))) {
            tn_plan_out(plan, 0, a->dtype, tn_sizes(a))->accepts = tn_castable_dtypes(a->dtype);
            return true;
        }
    }
    return plan_mixed(ctx, args, count, dtypes, plan);
}

bool tn_check_scalar_fits(TnKernelContext *ctx, const TnValue *args, int index, TnDtype dtype,
                          const TnPlan *plan) {
    TnScalar scalar = tn_unbox_scalar(&args[index]);
    TN_CHECK(ctx, scalar.tag == TN_TAG_NONE || tn_scalar_fits(scalar, dtype),
             "argument '%s': expected a value that fits %s, found %g",
             plan->schema->args[index].name, tn_dtype_name(dtype), tn_scalar_real(scalar));
    return true;
}

TnScalar tn_scalar_as(TnScalar scalar, TnDtype dtype) {
    double element[2];
    tn_scalar_store(scalar, dtype, element);
    return tn_scalar_load(dtype, element);
}
