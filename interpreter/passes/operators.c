/* Tells operators apart by name. */
#include "interpreter/passes/operators.h"

#include <string.h>

#define KNOWN_OP_ROW(op, name, traits) [OP_##op] = {name, traits},

static const struct {
    const char *name;
    unsigned traits;
} known[OP_COUNT] = {TN_KNOWN_OPS(KNOWN_OP_ROW)};

/* No pass rewrites these, but they should not interrupt a channels-last stretch. */
static const char *const layout_keepers[] = {
    "aten::_adaptive_avg_pool",
    "aten::_native_batch_norm",
    "aten::_upsample_",
    "aten::abs.",
    "aten::avg_pool",
    "aten::clamp.",
    "aten::cos.",
    "aten::elu.",
    "aten::erf.",
    "aten::exp.",
    "aten::ge.",
    "aten::gt.",
    "aten::le.",
    "aten::leaky_relu.",
    "aten::log",
    "aten::lt.",
    "aten::max_pool3d",
    "aten::maximum.",
    "aten::minimum.",
    "aten::native_group_norm.",
    "aten::neg.",
    "aten::pow.",
    "aten::reciprocal.",
    "aten::reflection_pad",
    "aten::replication_pad",
    "aten::round.",
    "aten::rsub.",
    "aten::sin.",
    "aten::sqrt.",
    "aten::upsample_",
    "quantized_decomposed::dequantize_per_tensor.",
    "quantized_decomposed::quantize_per_tensor.",
};

TnOp tn_op_named(const char *name, unsigned *traits) {
    for (TnOp op = OP_OTHER + 1; op < OP_COUNT; op++) {
        *traits = known[op].traits;
        if (strcmp(name, known[op].name) == 0)
            return op;
    }
    *traits = 0;
    for (size_t i = 0; i < TN_COUNT(layout_keepers); i++)
        if (strncmp(name, layout_keepers[i], strlen(layout_keepers[i])) == 0)
            *traits = TN_KEEPS_LAYOUT;
    return OP_OTHER;
}

const char *tn_op_name(TnOp op) {
    return known[op].name;
}
