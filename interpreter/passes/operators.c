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

static const char *const updaters[] = {"aten::index_put.", "aten::scatter", "aten::select_scatter.",
                                       "aten::slice_scatter."};

static bool starts_with_any(const char *name, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

TnOp tn_op_named(const char *name, unsigned *traits) {
    for (TnOp op = OP_OTHER + 1; op < OP_COUNT; op++) {
        *traits = known[op].traits;
        if (strcmp(name, known[op].name) == 0)
            return op;
    }
    *traits =
        (starts_with_any(name, layout_keepers, TN_COUNT(layout_keepers)) ? TN_KEEPS_LAYOUT : 0) |
        (starts_with_any(name, updaters, TN_COUNT(updaters)) ? TN_IS_UPDATE : 0);
    return OP_OTHER;
}

const char *tn_op_name(TnOp op) {
    return known[op].name;
}
