/* Symbols that are equal form a tree, whose root says whether their value is known. */
#include "graph/symbols.h"

#include "graph/views.h"

/* The root of a symbol's tree, or NULL if the value is known. */
typedef struct Size {
    TnSymbol *root;
    int64_t value;
} Size;

static Size size_of(TnSymbol *symbol) {
    for (; symbol->parent; symbol = symbol->parent)
        if (symbol->parent->parent)
            symbol->parent = symbol->parent->parent;
    return symbol->is_known ? (Size){NULL, symbol->value} : (Size){symbol, 0};
}

static Size dim_size(const TnVar *var, int dim) {
    const TnTensor *tensor = tn_tensor_of(var);
    dim += dim < 0 ? tensor->rank : 0;
    return var->dynamic ? size_of(&var->symbols[dim]) : (Size){NULL, tensor->sizes[dim]};
}

static Size int_size(const TnVar *var) {
    return var->constant ? (Size){NULL, var->value.integer} : size_of(var->symbols);
}

static Size item_size(const TnVar *list, size_t index) {
    return list->items ? int_size(list->items[index]) : (Size){NULL, list->value.ints.items[index]};
}

static bool are_equal(Size a, Size b) {
    return a.root == b.root && a.value == b.value;
}

static void join(Size a, Size b) {
    if (a.root == b.root)
        return;
    if (a.root && b.root)
        a.root->parent = b.root;
    else if (a.root)
        *a.root = (TnSymbol){.is_known = true, .value = b.value};
    else
        *b.root = (TnSymbol){.is_known = true, .value = a.value};
}

bool tn_size_is_known(const TnVar *var, int dim) {
    return are_equal(dim_size(var, dim), (Size){NULL, tn_tensor_of(var)->sizes[dim]});
}

bool tn_sizes_are_equal(const TnVar *a, int a_dim, const TnVar *b, int b_dim) {
    return are_equal(dim_size(a, a_dim), dim_size(b, b_dim));
}

static int rank_of(const TnVar *var) {
    return tn_is_tensor(var) ? tn_tensor_of(var)->rank : -1;
}

void tn_share_sizes(const TnVar *a, const TnVar *b) {
    if (a->value.tag == TN_TAG_INT && b->value.tag == TN_TAG_INT)
        join(int_size(a), int_size(b));
    for (int dim = 0; dim < rank_of(a) && rank_of(a) == rank_of(b); dim++)
        join(dim_size(a, dim), dim_size(b, dim));
}

/* Counts dimensions from the end, as broadcasting does. */
static void join_from_end(const TnVar *out, const TnVar *input, int dim) {
    if (rank_of(out) >= -dim && rank_of(input) >= -dim)
        join(dim_size(out, dim), dim_size(input, dim));
}

/* Only a dimension whose bound is 1 broadcasts, so any other has the size of the out's. */
static void learn_broadcast(const TnVar *out, const TnVar *input) {
    for (int dim = -1; dim >= -rank_of(input); dim--)
        if (tn_tensor_of(input)->sizes[rank_of(input) + dim] != 1)
            join_from_end(out, input, dim);
}

/* A bound of 1 allows for 0, unless no input does. */
static bool broadcasts_only_ones(const TnNode *node, int dim) {
    TN_FOR_EACH_INPUT(input, node) {
        TN_ONLY_IF(rank_of(*input) < -dim || are_equal(dim_size(*input, dim), (Size){NULL, 1}));
    }
    return true;
}

static void learn_elementwise(const TnNode *node) {
    const TnVar *out = node->outs[0];
    TN_FOR_EACH_INPUT(input, node) {
        learn_broadcast(out, *input);
    }
    for (int dim = -1; dim >= -rank_of(out); dim--)
        if (broadcasts_only_ones(node, dim))
            join(dim_size(out, dim), (Size){NULL, 1});
}

static void learn_listed_sizes(const TnVar *out, const TnVar *list) {
    for (int dim = 0; dim < rank_of(out) && tn_item_count(list) == (size_t)rank_of(out); dim++) {
        Size size = item_size(list, (size_t)dim);
        if (size.value >= 0)
            join(dim_size(out, dim), size);
    }
}

/* A product of sizes: a known factor, and some symbols. */
typedef struct Product {
    uint64_t factor;
    TnSymbol *symbols[TN_MAX_RANK];
    int count;
} Product;

static Product product_of(const TnVar *var) {
    Product product = {1};
    for (int dim = 0; dim < rank_of(var); dim++) {
        Size size = dim_size(var, dim);
        if (size.root)
            product.symbols[product.count++] = size.root;
        else
            product.factor *= (uint64_t)size.value;
    }
    return product;
}

/* A reshape keeps the number of elements, which may settle the size that it leaves to a -1. */
static void learn_remaining_size(const TnVar *out, const TnVar *input) {
    Product from = product_of(input), to = product_of(out);
    for (int i = to.count - 1; i >= 0; i--) {
        int twin = 0;
        while (twin < from.count && from.symbols[twin] != to.symbols[i])
            twin++;
        if (twin < from.count) {
            from.symbols[twin] = from.symbols[--from.count];
            to.symbols[i] = to.symbols[--to.count];
        }
    }
    if (to.count != 1 || to.factor == 0)
        return;
    Size remaining = size_of(to.symbols[0]);
    if (from.count == 0 && from.factor % to.factor == 0)
        join(remaining, (Size){NULL, (int64_t)(from.factor / to.factor)});
    else if (from.count == 1 && from.factor == to.factor)
        join(remaining, size_of(from.symbols[0]));
}

static void learn_permutation(const TnNode *node) {
    int64_t dims[TN_MAX_RANK];
    int rank = tn_permutation(node, dims) ? rank_of(node->outs[0]) : 0;
    for (int dim = 0; dim < rank; dim++)
        join(dim_size(node->outs[0], dim), dim_size(node->args[TN_SELF], (int)dims[dim]));
}

/* The dimension of `var` that a constant, or a constant list of one, names; or else -1. */
static int named_dim(const TnVar *dim, const TnVar *var) {
    const bool is_list = dim->value.tag == TN_TAG_INT_LIST;
    if (!dim->constant || (is_list ? dim->value.ints.count != 1 : dim->value.tag != TN_TAG_INT))
        return -1;
    const int64_t index = is_list ? dim->value.ints.items[0] : dim->value.integer;
    const int rank = rank_of(var);
    return index >= -rank && index < rank ? (int)(index + rank) % rank : -1;
}

/* The two have the same sizes, but for dimension `dim` of `var`, which `other` may lack. */
static void join_all_but(const TnVar *var, const TnVar *other, const TnVar *dim, bool lacks) {
    const int odd = named_dim(dim, var);
    for (int i = 0; i < rank_of(var) && odd >= 0 && rank_of(other) == rank_of(var) - lacks; i++)
        if (i != odd)
            join(dim_size(var, i), dim_size(other, i - (lacks && i > odd)));
}

static void learn_named_size(const TnNode *node) {
    int64_t dim = node->args[SYM_SIZE_INT_DIM]->value.integer;
    int rank = rank_of(node->args[TN_SELF]);
    if (node->args[SYM_SIZE_INT_DIM]->constant && dim >= -rank && dim < rank)
        join(int_size(node->result), dim_size(node->args[TN_SELF], (int)dim));
}

/* All but the last size are those of `left`. */
static void learn_product(const TnVar *out, const TnVar *left, Size cols) {
    for (int dim = -2; dim >= -rank_of(out); dim--)
        join_from_end(out, left, dim);
    if (rank_of(out) > 0)
        join(dim_size(out, -1), cols);
}

static bool changes_coding(TnOp op) {
    switch (op) {
    case OP_QUANTIZED_QUANTIZE_PER_TENSOR:
    case OP_QUANTIZED_QUANTIZE_PER_TENSOR_TENSOR:
    case OP_QUANTIZED_DEQUANTIZE_PER_TENSOR:
    case OP_QUANTIZED_DEQUANTIZE_PER_TENSOR_TENSOR:
    case OP_QUANTIZED_DEQUANTIZE_PER_TOKEN:
    case OP_TENON_QUANTIZE_TOKENS: return true;
    default: return false;
    }
}

void tn_learn_sizes(const TnNode *node) {
    TnVar *const *args = node->args;
    if (node->op == OP_SYM_SIZE_INT)
        learn_named_size(node);
    if (node->out_count == 0 || !node->outs[0]->dynamic)
        return;
    const TnVar *out = node->outs[0];
    if (node->op == OP_VIEW_COPY) {
        learn_listed_sizes(out, args[VIEW_COPY_SIZE]);
        learn_remaining_size(out, args[TN_SELF]);
    } else if (node->op == OP_EXPAND_COPY) {
        learn_listed_sizes(out, args[EXPAND_COPY_SIZE]);
        learn_broadcast(out, args[TN_SELF]);
    } else if (node->op == OP_PERMUTE_COPY) {
        learn_permutation(node);
    } else if (node->op == OP_SLICE_COPY_TENSOR) {
        join_all_but(out, args[TN_SELF], args[SLICE_COPY_TENSOR_DIM], false);
    } else if (node->op == OP_UNSQUEEZE_COPY) {
        join_all_but(out, args[TN_SELF], args[UNSQUEEZE_COPY_DIM], true);
    } else if (node->op == OP_SQUEEZE_COPY_DIMS) {
        join_all_but(args[TN_SELF], out, args[SQUEEZE_COPY_DIMS_DIM], true);
    } else if (node->op == OP_SELECT_COPY_INT) {
        join_all_but(args[TN_SELF], out, args[SELECT_COPY_INT_DIM], true);
    } else if (node->op == OP_BMM && rank_of(args[BMM_MAT2]) > 0) {
        learn_product(out, args[BMM_SELF], dim_size(args[BMM_MAT2], -1));
    } else if (node->op == OP_LINEAR && rank_of(args[LINEAR_WEIGHT]) == 2) {
        learn_product(out, args[LINEAR_INPUT], dim_size(args[LINEAR_WEIGHT], 0));
    } else if (node->op == OP_TENON_LINEAR) {
        learn_product(out, args[TENON_LINEAR_INPUT], int_size(args[TENON_LINEAR_OUT_FEATURES]));
    } else if (node->op == OP_TENON_QUANTIZED_LINEAR) {
        learn_product(out, args[TENON_QUANTIZED_LINEAR_INPUT],
                      int_size(args[TENON_QUANTIZED_LINEAR_OUT_FEATURES]));
    } else if (node->traits & TN_OP_ELEMENTWISE && tn_is_pure(node)) {
        learn_elementwise(node);
    } else if (node->traits & TN_OP_COPY || (node->op && node->traits & TN_OP_IN_PLACE) ||
               changes_coding(node->op)) {
        tn_share_sizes(out, args[TN_SELF]);
    }
}
