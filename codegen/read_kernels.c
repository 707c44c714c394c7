/* Reads the kernels of an entry, and puts them in the order in which they are registered. */
#include "codegen/names.h"
#include "codegen/read.h"

/* ExecuTorch gives a kernel without `arg_meta` tensors of every dtype, alike or not. */
static void take_everything(Kernel *kernel) {
    kernel->dtypes = TN_ANY_DTYPE;
    kernel->flags |= TN_KERNEL_MIXED;
}

static bool read_kernel_dtypes(Reader *reader, const Node *node, Operator *op, Kernel *kernel) {
    const Node *dtypes = tn_node_get(node, "dtypes"), *arg_meta = tn_node_get(node, "arg_meta");
    REQUIRE(reader, node->at, !dtypes || !arg_meta, "give 'dtypes' or 'arg_meta', not both");
    if (dtypes) {
        TN_TRY(tn_read_dtypes(reader, dtypes, &kernel->dtypes));
        REQUIRE(reader, dtypes->at, op->key != TN_NO_KEY || kernel->dtypes == TN_ANY_DTYPE,
                "%s has no tensor to choose a kernel by; write 'dtypes: any'", op->schema.name);
        return true;
    }
    if (arg_meta && arg_meta->kind != NODE_NULL)
        return tn_read_arg_meta(reader, arg_meta, op, kernel);
    if (!arg_meta && op->key != TN_NO_KEY)
        tn_report_warning(reader, node->at, "without 'dtypes', %s gets tensors of every dtype",
                          kernel->name);
    take_everything(kernel);
    return true;
}

static bool read_kernel(Reader *reader, const Node *node, Operator *op, Kernel *kernel) {
    static const char *const keys[] = {"kernel_name", "dtypes",   "takes",
                                       "override",    "arg_meta", NULL};
    static const char *const abilities[] = {"strided", "mixed", "aliased", NULL};
    TN_TRY(tn_node_expect_keys(reader, node, keys, "a kernel"));
    const Node *name = tn_node_get(node, "kernel_name");
    REQUIRE(reader, node->at, name, "a kernel needs a 'kernel_name'");
    kernel->at = name->at;
    TN_TRY(tn_read_function_name(reader, name, "'kernel_name'", &kernel->name));
    TN_TRY(read_kernel_dtypes(reader, node, op, kernel));

    const Node *takes = tn_node_get(node, "takes"), *override = tn_node_get(node, "override");
    TN_TRY(!takes || tn_node_flags(reader, takes, abilities, "ability", &kernel->flags));
    /* ExecuTorch's YAML has no `override`: there, naming a built-in operator is how one says it. */
    bool overrides = tn_node_get(op->entry, "op") || (op->builtin && !tn_node_get(node, "dtypes"));
    TN_TRY(!override || tn_node_bool(reader, override, "'override'", &overrides));
    if (overrides)
        kernel->flags |= TN_KERNEL_OVERRIDE;
    return true;
}

/* A call tries the operator's own kernels first to last, but overrides last to first. */
static int order_of(const Kernel *kernel) {
    bool is_fallback = kernel->dtypes == TN_ANY_DTYPE;
    return tn_is_override(kernel) ? 3 - is_fallback : is_fallback;
}

static bool add_kernel(Reader *reader, const Kernel *kernel, Operator *op) {
    for (size_t i = 0; i < op->kernel_count; i++) {
        const Kernel *other = &op->kernels[i];
        TnDtypeSet shared =
            order_of(other) == order_of(kernel) ? other->dtypes & kernel->dtypes : 0;
        REQUIRE(reader, kernel->at, !shared, "%s already has a kernel for %s: %s on line %u",
                op->schema.name,
                shared == TN_ANY_DTYPE ? "any dtype"
                                       : tn_dtype_name((TnDtype)__builtin_ctz(shared)),
                other->name, other->at.line);
    }
    op->kernels = tn_pool_grow(reader->pool, op->kernels, op->kernel_count, sizeof *kernel);
    size_t slot = op->kernel_count++;
    for (; slot > 0 && order_of(&op->kernels[slot - 1]) > order_of(kernel); slot--)
        op->kernels[slot] = op->kernels[slot - 1];
    op->kernels[slot] = *kernel;
    return true;
}

static bool read_kernel_list(Reader *reader, const Node *list, Operator *op) {
    REQUIRE(reader, list->at, tn_node_length(list) >= 1 && tn_node_length(list) <= MAX_KERNELS,
            "an operator must have from 1 to %d kernels", MAX_KERNELS);
    for (size_t i = 0; i < tn_node_length(list); i++) {
        Kernel kernel = {0};
        TN_TRY(read_kernel(reader, tn_node_item(list, i), op, &kernel));
        TN_TRY(!kernel.dtypes || add_kernel(reader, &kernel, op));
    }
    return true;
}

static bool read_dispatched_kernel(Reader *reader, const Node *dispatch, Operator *op) {
    const Node *name;
    TN_TRY(tn_read_dispatch(reader, dispatch, &name));
    Kernel kernel = {.at = name->at, .flags = op->builtin ? TN_KERNEL_OVERRIDE : 0};
    take_everything(&kernel);
    return tn_read_function_name(reader, name, "a kernel's name", &kernel.name) &&
           add_kernel(reader, &kernel, op);
}

bool tn_read_kernels(Reader *reader, Operator *op) {
    const Node *list = tn_node_get(op->entry, "kernels");
    const Node *dispatch = tn_node_get(op->entry, "dispatch");
    REQUIRE(reader, op->at, list || dispatch, "%s needs 'kernels'", op->schema.name);
    TN_TRY(!list || read_kernel_list(reader, list, op));
    bool is_placeholder = dispatch && dispatch->kind == NODE_MAPPING && dispatch->count == 0;
    TN_TRY(!dispatch || is_placeholder || read_dispatched_kernel(reader, dispatch, op));
    REQUIRE(reader, op->at, op->kernel_count > 0 || op->builtin, "%s is left without a kernel",
            op->schema.name);
    return true;
}
