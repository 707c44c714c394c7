/* An operator written by hand, for testing the registry and the call without the generator. */
#include "tests/registry/demo.h"

static const TnArgument arguments[] = {
    {"self", .type = TN_TYPE_TENSOR},
    {"mask", .type = TN_TYPE_TENSOR, .flags = TN_ARG_OPTIONAL, .dtypes = TN_ONLY(TN_BOOL)},
    {"add", .type = TN_TYPE_INT},
    {"out", .type = TN_TYPE_TENSOR, .flags = TN_ARG_KEYWORD | TN_ARG_OUT},
};

const TnSchema demo_schema = {
    "demo::reverse.out", "demo::reverse.out(...)",         arguments,
    tn_same_shape,       .arg_count = TN_COUNT(arguments), .out_count = 1};

static bool reverse(TnKernelContext *context, const TnValue *args, TnValue *result) {
    (void)result;
    const TnTensor *self = args[0].tensor, *mask = tn_optional_tensor(&args[1]);
    TnTensor *out = args[3].tensor;
    TN_TRY(tn_tensor_resize(context, out, tn_sizes(self)));
    for (int64_t i = 0, count = tn_numel(self); i < count && self->dtype == TN_FLOAT32; i++) {
        bool adds = !mask || ((const bool *)mask->data)[i];
        ((float *)out->data)[i] =
            ((const float *)self->data)[count - 1 - i] + (float)(adds * args[2].integer);
    }
    return true;
}

TnKernel demo_kernel(const char *name, TnDtypeSet dtypes, unsigned flags) {
    return (TnKernel){&demo_schema, name, "demo.yaml", reverse, NULL, dtypes, flags};
}

bool demo_call(const TnKernel *kernel, const TnTensor *self, const TnTensor *mask, TnTensor *out) {
    TnValue args[] = {tn_box_tensor(self), tn_box_tensor(mask), tn_box_int(10), tn_box_tensor(out)};
    return tn_call(ctx, kernel, args, TN_COUNT(args), NULL);
}
