/* Writes the header: entry points for callers, and prototypes that check the kernels. */
#include "codegen/c_text.h"
#include "codegen/emit.h"
#include "codegen/names.h"

static bool is_new(const Emitter *emitter, Table *declared, const char *name) {
    if (tn_table_get(declared, name))
        return false;
    tn_table_put(emitter->pool, declared, name, name);
    return true;
}

static void emit_prototype(FILE *out, const char *prefix, const char *name, const Schema *schema) {
    Pool pieces = {0};
    fprintf(out, "%s\n", tn_c_prototype(&pieces, prefix, name, schema, ";"));
    tn_pool_release(&pieces);
}

static void emit_entry_point(const Emitter *emitter, const Operator *op) {
    fprintf(emitter->out, "\n%s\n", tn_c_comment(emitter->pool, op->schema.text));
    emit_prototype(emitter->out, "TN_API ", op->c_name, &op->schema);
}

static void emit_implementation(const Emitter *emitter, const Operator *op, Table *declared) {
    if (op->shape && !tn_is_stock_shape(op->shape) && is_new(emitter, declared, op->shape))
        fprintf(emitter->out, "TnShapeFunction %s;\n", op->shape);
    for (size_t i = 0; i < op->kernel_count; i++)
        if (is_new(emitter, declared, op->kernels[i].name))
            emit_prototype(emitter->out, "", op->kernels[i].name, &op->schema);
}

void tn_emit_header(const Emitter *emitter) {
    const OperatorFile *file = emitter->file;
    fprintf(
        emitter->out,
        "#ifndef TN_GENERATED_%s_H\n"
        "#define TN_GENERATED_%s_H\n\n"
        "#include \"tenon/kernel.h\"\n\n"
        "TN_BEGIN_DECLS\n\n"
        "typedef struct TnRegistry TnRegistry;\n\n"
        "/* Adds this file's kernels: all of them or, on failure, none. */\n"
        "TN_API bool tn_register_%s(TnKernelContext *ctx, TnRegistry *registry);\n\n"
        "/* Entry points: each is tn_call() on this file's kernels, and needs no registry. */\n",
        emitter->name, emitter->name, emitter->name);
    for (size_t i = 0; i < file->count; i++)
        if (tn_has_entry_point(&file->operators[i]))
            emit_entry_point(emitter, &file->operators[i]);

    /* Hidden, so that a plugin never binds to a namesake in its host, and a missing one fails to
     * link. */
    fputs("\n/* Shape functions and kernels: to be defined in the same program or library. */\n"
          "#pragma GCC visibility push(hidden)\n\n",
          emitter->out);
    Table declared = {0};
    for (size_t i = 0; i < file->count; i++)
        emit_implementation(emitter, &file->operators[i], &declared);
    fputs("\n#pragma GCC visibility pop\n\nTN_END_DECLS\n#endif\n", emitter->out);
}
