/* Translates the keys that only ExecuTorch's YAML has, and says what it cannot honour. */
#include <stdlib.h>
#include <string.h>

#include "codegen/read.h"

/* What `arg_meta` says of one argument. */
typedef struct ArgumentMeta {
    const Node *type_alias; /* NULL if the argument is not listed */
    TnDtypeSet dtypes;
} ArgumentMeta;

static bool find_alias(Reader *reader, const Operator *op, const char *section, const Node *name,
                       const Node **definition) {
    const Node *aliases = tn_node_get(op->entry, section);
    TN_TRY(tn_node_expect(reader, name, NODE_TEXT, "an alias"));
    REQUIRE(reader, name->at, aliases, "'%s' needs a '%s' in its entry", name->text, section);
    TN_TRY(tn_node_expect(reader, aliases, NODE_MAPPING, section));
    const char *names[MAX_MAPPING_KEYS + 1] = {0};
    for (size_t i = 0; i < aliases->count; i++)
        names[i] = tn_node_key(aliases, i)->text;
    int index = tn_choose(reader, name->at, section, name->text, names);
    TN_TRY(index >= 0);
    *definition = tn_node_value(aliases, (size_t)index);
    return true;
}

static bool read_dim_order(Reader *reader, const Node *order, bool *is_contiguous) {
    TN_TRY(tn_node_expect(reader, order, NODE_LIST, "a dim order"));
    REQUIRE(reader, order->at, order->count <= TN_MAX_RANK, "a dim order has at most %d dimensions",
            TN_MAX_RANK);
    unsigned seen = 0;
    *is_contiguous = true;
    for (size_t i = 0; i < order->count; i++) {
        const Node *item = order->items[i];
        TN_TRY(tn_node_expect(reader, item, NODE_TEXT, "a dimension"));
        char *end;
        unsigned long dim = strtoul(item->text, &end, 10);
        REQUIRE(reader, item->at, !*end && dim < order->count && !(seen >> dim & 1),
                "a dim order must name each dimension from 0 to %zu once", order->count - 1);
        seen |= 1U << dim;
        *is_contiguous &= dim == i;
    }
    return true;
}

/* `orders` is one dim order or a list of them. */
static bool read_dim_orders(Reader *reader, const Node *orders, bool *any_is_contiguous) {
    if (orders->kind != NODE_LIST || orders->count == 0 || orders->items[0]->kind != NODE_LIST)
        return read_dim_order(reader, orders, any_is_contiguous);
    REQUIRE(reader, orders->at, orders->count <= MAX_DEFAULT_ITEMS,
            "an alias may stand for at most %d dim orders", MAX_DEFAULT_ITEMS);
    *any_is_contiguous = false;
    for (size_t i = 0; i < orders->count; i++) {
        bool is_contiguous;
        TN_TRY(read_dim_order(reader, orders->items[i], &is_contiguous));
        *any_is_contiguous |= is_contiguous;
    }
    return true;
}

static bool read_aliases(Reader *reader, const Node *pair, const Operator *op, ArgumentMeta *meta,
                         bool *takes_contiguous) {
    REQUIRE(reader, pair->at, pair->kind == NODE_LIST && pair->count == 2,
            "expected a type alias and a dim order alias, as in [T0, D0]");
    const Node *dtypes, *orders;
    meta->type_alias = pair->items[0];
    TN_TRY(find_alias(reader, op, "type_alias", pair->items[0], &dtypes));
    TN_TRY(find_alias(reader, op, "dim_order_alias", pair->items[1], &orders));
    REQUIRE(reader, dtypes->at, tn_node_length(dtypes) <= MAX_DEFAULT_ITEMS,
            "an alias may stand for at most %d dtypes", MAX_DEFAULT_ITEMS);
    return tn_read_dtypes(reader, dtypes, &meta->dtypes) &&
           read_dim_orders(reader, orders, takes_contiguous);
}

static bool follows(const ArgumentMeta *meta, const ArgumentMeta *key) {
    bool is_one_dtype = (key->dtypes & (key->dtypes - 1)) == 0;
    return !meta->type_alias || strcmp(meta->type_alias->text, key->type_alias->text) == 0 ||
           (is_one_dtype && meta->dtypes == key->dtypes);
}

/*
 * An argument either has the key's dtype or has dtypes that are fixed for the whole operator. The
 * first kernel of a new operator may fix them; any other kernel must take what is fixed already.
 */
static bool fit_argument(Operator *op, int index, const ArgumentMeta *metas) {
    const ArgumentMeta *meta = &metas[index];
    Argument *arg = &op->schema.args[index];
    if (arg->dtypes)
        return !meta->type_alias || (arg->dtypes & ~meta->dtypes) == 0;
    if (follows(meta, &metas[op->key]))
        return true;
    if (op->builtin || op->kernel_count > 0)
        return false;
    arg->dtypes = meta->dtypes & TN_EVERY_DTYPE;
    return true;
}

static bool leave_out(Reader *reader, const Node *node, const Kernel *kernel, const char *reason) {
    tn_report_warning(reader, node->at, "%s is left out: %s", kernel->name, reason);
    return true;
}

bool tn_read_arg_meta(Reader *reader, const Node *arg_meta, Operator *op, Kernel *kernel) {
    TN_TRY(tn_node_expect(reader, arg_meta, NODE_MAPPING, "'arg_meta'"));
    ArgumentMeta metas[TN_MAX_ARGS] = {0};
    bool all_take_contiguous = true;
    for (size_t i = 0; i < arg_meta->count; i++) {
        int index;
        bool takes_contiguous;
        TN_TRY(tn_read_tensor_name(reader, tn_node_key(arg_meta, i), &op->schema, &index));
        TN_TRY(
            read_aliases(reader, tn_node_value(arg_meta, i), op, &metas[index], &takes_contiguous));
        all_take_contiguous &= takes_contiguous;
    }
    REQUIRE(reader, arg_meta->at, op->key != TN_NO_KEY && metas[op->key].type_alias,
            "'arg_meta' must list '%s', whose dtype chooses the kernel",
            op->key == TN_NO_KEY ? "key" : op->schema.args[op->key].name);
    if (!all_take_contiguous)
        return leave_out(reader, arg_meta, kernel,
                         "kernels are not chosen by dim order, and it takes no contiguous tensors");
    for (int i = 0; i < op->schema.arg_count; i++)
        if (i != op->key && !fit_argument(op, i, metas))
            return leave_out(reader, metas[i].type_alias, kernel,
                             tn_pool_format(reader->pool,
                                            "kernels are chosen by the dtype of '%s' alone, and it "
                                            "does not take every dtype that '%s' may then have",
                                            op->schema.args[op->key].name,
                                            op->schema.args[i].name));
    tn_report_warning(reader, arg_meta->at,
                      "kernels are not chosen by dim order: %s gets contiguous tensors of any rank",
                      kernel->name);
    kernel->dtypes = metas[op->key].dtypes;
    return true;
}

/* Whether a list such as "CPU, CUDA" has a word that starts with `prefix`. */
static bool lists(const char *text, const char *prefix) {
    for (; *text; text += strcspn(text, ", "), text += strspn(text, ", "))
        if (strncmp(text, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

bool tn_read_dispatch(Reader *reader, const Node *dispatch, const Node **kernel_name) {
    TN_TRY(tn_node_expect(reader, dispatch, NODE_MAPPING, "'dispatch'"));
    *kernel_name = NULL;
    for (size_t i = 0; i < dispatch->count; i++) {
        const char *backends = tn_node_key(dispatch, i)->text;
        if (lists(backends, "CPU") || (!*kernel_name && lists(backends, "Composite")))
            *kernel_name = tn_node_value(dispatch, i);
    }
    REQUIRE(reader, dispatch->at, *kernel_name, "'dispatch' names no kernel for CPU");
    for (size_t i = 0; i < dispatch->count; i++) {
        const Node *backends = tn_node_key(dispatch, i);
        if (tn_node_value(dispatch, i) != *kernel_name)
            tn_report_warning(reader, backends->at, "only CPU kernels run: that for %s is left out",
                              backends->text);
    }
    return true;
}

static bool read_variants(Reader *reader, const Node *variants) {
    for (size_t i = 0; i < tn_node_length(variants); i++) {
        const Node *variant = tn_node_item(variants, i);
        TN_TRY(tn_node_expect(reader, variant, NODE_TEXT, "'variants'"));
        if (strcmp(variant->text, "function") != 0)
            tn_report_warning(reader, variant->at,
                              "of the variants '%s', only a function is generated", variant->text);
    }
    return true;
}

bool tn_read_executorch_keys(Reader *reader, const Operator *op) {
    static const char *const idle_keys[] = {"tags", "cpp_no_default_args"};
    for (size_t i = 0; i < TN_COUNT(idle_keys); i++) {
        const Node *node = tn_node_get(op->entry, idle_keys[i]);
        if (node)
            tn_report_warning(reader, node->at, "'%s' has no effect", idle_keys[i]);
    }
    const Node *variants = tn_node_get(op->entry, "variants");
    return !variants || read_variants(reader, variants);
}

bool tn_is_executorch_entry(const Node *entry) {
    const Node *kernels = tn_node_get(entry, "kernels");
    const Node *first = kernels && tn_node_length(kernels) > 0 ? tn_node_item(kernels, 0) : NULL;
    return tn_node_get(entry, "dispatch") ||
           (first && first->kind == NODE_MAPPING && tn_node_get(first, "arg_meta"));
}
