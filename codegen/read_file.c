/* Finds the entries of a file and their schemas, and relates them to the built-in operators. */
#include <string.h>

#include "codegen/names.h"
#include "codegen/read.h"

static bool may_go_on(const Reader *reader) {
    return reader->error_count < MAX_ERRORS;
}

static bool take_builtin_schema(Reader *reader, const Node *node, const OperatorFile *builtins,
                                Operator *op) {
    TN_TRY(tn_node_expect(reader, node, NODE_TEXT, "'op'"));
    REQUIRE(reader, node->at, !strchr(node->text, '('),
            "'op' takes a built-in operator's name; a schema goes under 'func'");
    Guess guess = {.word = tn_pool_format(reader->pool, "%s%s",
                                          strstr(node->text, "::") ? "" : "aten::", node->text)};
    op->builtin = tn_table_get(&builtins->by_name, guess.word);
    if (op->builtin) {
        op->schema = op->builtin->schema;
        return true;
    }
    for (size_t i = 0; i < builtins->count; i++)
        tn_guess_consider(&guess, builtins->operators[i].schema.name);
    const char *out_variant = tn_pool_format(reader->pool, "%s.out", guess.word);
    if (tn_table_get(&builtins->by_name, out_variant))
        guess.nearest = out_variant;
    return tn_report_error(reader, node->at,
                           "'%s' is not built in, so it needs its schema under 'func'%s",
                           guess.word, tn_guess_text(reader->pool, &guess));
}

static bool identify(Reader *reader, const Node *entry, const OperatorFile *builtins,
                     Operator *op) {
    static const char *const keys[] = {"func",     "op",
                                       "kernels",  "shape",
                                       "key",      "arg_dtypes",
                                       "traits",   "chain_step",
                                       "dispatch", "type_alias",
                                       "variants", "dim_order_alias",
                                       "tags",     "cpp_no_default_args",
                                       NULL};
    TN_TRY(tn_node_expect_keys(reader, entry, keys, "an entry"));
    const Node *func = tn_node_get(entry, "func"), *name = tn_node_get(entry, "op");
    REQUIRE(reader, entry->at, !func != !name,
            "an entry needs either 'func' with a schema or 'op' with a built-in operator's name");
    *op = (Operator){.entry = entry, .at = (func ? func : name)->at};
    return func ? tn_read_schema(reader, func, &op->schema)
                : take_builtin_schema(reader, name, builtins, op);
}

/* ExecuTorch's files may list such a variant for the exporter's sake; no program calls it. */
static void report_functional(Reader *reader, const Operator *op) {
    if (tn_is_executorch_entry(op->entry))
        tn_report_warning(reader, op->at, "%s is left out: it returns a tensor that is not an out",
                          op->schema.name);
    else
        tn_report_error(reader, op->at,
                        "a returned tensor must be an out; write the out variant, as in "
                        "name.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)");
}

static void add_entry(Reader *reader, const Node *entry, const OperatorFile *builtins,
                      OperatorFile *file) {
    Operator *op = &file->operators[file->count];
    if (!identify(reader, entry, builtins, op))
        return;
    if (op->schema.is_functional) {
        report_functional(reader, op);
        return;
    }
    const Operator *earlier = tn_table_get(&file->by_name, op->schema.name);
    if (earlier) {
        tn_report_error(reader, op->at,
                        "%s is already declared on line %u; list all its kernels in one entry",
                        op->schema.name, earlier->at.line);
        return;
    }
    tn_table_put(reader->pool, &file->by_name, op->schema.name, op);
    file->count++;
}

static bool add_entries(Reader *reader, const Node *documents, const OperatorFile *builtins,
                        OperatorFile *file) {
    size_t total = 0;
    bool has_list = false;
    for (size_t i = 0; i < documents->count; i++) {
        const Node *root = documents->items[i];
        REQUIRE(reader, root->at, root->kind == NODE_LIST || root->kind == NODE_NULL,
                "the file must be a list of entries, each starting with '- func:' or '- op:'");
        total += root->count;
        has_list |= root->kind == NODE_LIST;
    }
    REQUIRE(reader, documents->at, has_list, "the file is empty; `[]` declares no operators");
    file->operators = tn_pool_array(reader->pool, total, sizeof(Operator));
    for (size_t i = 0; i < documents->count; i++)
        for (size_t j = 0; j < documents->items[i]->count && may_go_on(reader); j++)
            add_entry(reader, documents->items[i]->items[j], builtins, file);
    return true;
}

static bool declares_every_builtin(const OperatorFile *file, const OperatorFile *builtins) {
    for (size_t i = 0; i < builtins->count; i++) {
        const Operator *op = tn_table_get(&file->by_name, builtins->operators[i].schema.name);
        if (!op || op->builtin)
            return false;
    }
    return true;
}

static bool same_signature(const Schema *a, const Schema *b) {
    if (a->arg_count != b->arg_count || a->result != b->result)
        return false;
    for (int i = 0; i < a->arg_count; i++)
        if (a->args[i].type != b->args[i].type ||
            (a->args[i].flags ^ b->args[i].flags) & ~(unsigned)TN_ARG_KEYWORD)
            return false;
    return true;
}

/* A `func` may repeat a built-in schema, which makes it the same as an `op`. */
static bool match_builtin(Reader *reader, const OperatorFile *builtins, Operator *op) {
    op->builtin = tn_table_get(&builtins->by_name, op->schema.name);
    REQUIRE(reader, op->at, !op->builtin || same_signature(&op->schema, &op->builtin->schema),
            "this operator is built in with other arguments: %s", op->builtin->schema.text);
    return true;
}

bool tn_read_file(Reader *reader, const char *text, size_t size, const OperatorFile *builtins,
                  OperatorFile *file) {
    const Node *documents = tn_yaml_load(reader, text, size);
    TN_TRY(documents && add_entries(reader, documents, builtins, file));
    file->is_library = declares_every_builtin(file, builtins);
    for (size_t i = 0; i < file->count && may_go_on(reader); i++) {
        Operator *op = &file->operators[i];
        const Operator *namesake = tn_table_get(&builtins->by_name, op->schema.name);
        op->is_in_library = file->is_library;
        op->number = namesake ? (int)(namesake - builtins->operators) + 1 : 0;
        if ((file->is_library || match_builtin(reader, builtins, op)) && tn_read_entry(reader, op))
            tn_claim_names(reader, op, file->is_library ? NULL : &builtins->symbols,
                           &file->symbols);
    }
    return reader->error_count == 0;
}
