/* Writes the constants by which the library's own code names its operators and their arguments. */
#include <ctype.h>
#include <string.h>

#include "codegen/c_text.h"
#include "codegen/emit.h"
#include "codegen/names.h"

static const char *upper_case(Pool *pool, const char *text) {
    char *name = tn_identifier(pool, text);
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return name + (*name == '_');
}

/* aten::add.Scalar_out is ADD_SCALAR, aten::copy_ is COPY_IN_PLACE, tenon::linear.out TENON_LINEAR.
 */
static const char *stem_of(Pool *pool, const Operator *op) {
    const char *full = op->schema.name, *name = strstr(full, "::") + 2;
    size_t length = strlen(name);
    const char *suffix = name[length - 1] == '_' ? "IN_PLACE" : "";
    if (length > 4 && strcmp(name + length - 3, "out") == 0 && strchr("._", name[length - 4]))
        length -= 4;
    size_t skipped = strspn(name, "_");
    int prefix = strncmp(full, "aten::", 6) == 0 ? 0 : (int)strcspn(full, "_:") + 1;
    return upper_case(pool, tn_pool_format(pool, "%.*s%.*s%s", prefix, full,
                                           (int)(length - skipped), name + skipped, suffix));
}

static void emit_arguments(const Emitter *emitter, const Operator *op) {
    Pool *pool = emitter->pool;
    const char *stem = stem_of(pool, op), *names[TN_MAX_ARGS];
    for (int i = 0; i < op->schema.arg_count; i++)
        names[i] = tn_pool_format(pool, "%s_%s", stem, upper_case(pool, op->schema.args[i].name));
    if (op->schema.arg_count > 0)
        fprintf(emitter->out, "%s\n",
                tn_c_list(pool, "enum { ", names, (size_t)op->schema.arg_count, " };"));
}

void tn_emit_names(const Emitter *emitter) {
    const Operator *first = emitter->file->operators, *end = first + emitter->file->count;
    fputs("#ifndef TN_GENERATED_NAMES_H\n#define TN_GENERATED_NAMES_H\n\n"
          "/* The `op` of each built-in's schema. */\ntypedef enum TnOp {\n    OP_NONE,\n",
          emitter->out);
    for (const Operator *op = first; op < end; op++)
        fprintf(emitter->out, "    OP_%s = %d,\n", stem_of(emitter->pool, op), op->number);
    fputs("    OP_COUNT\n} TnOp;\n\n/* The positions of their arguments. */\n", emitter->out);
    for (const Operator *op = first; op < end; op++)
        emit_arguments(emitter, op);
    fputs("\n/* Their names, in the same order. */\n#define TN_OP_NAMES", emitter->out);
    for (const Operator *op = first; op < end; op++)
        fprintf(emitter->out, " \\\n    %s,", tn_c_string(emitter->pool, op->schema.name));
    fputs("\n\n/* The operators that are one step of tenon::chain, each with its operation. */\n"
          "#define TN_CHAIN_STEPS(X)",
          emitter->out);
    for (const Operator *op = first; op < end; op++)
        if (op->chain_step)
            fprintf(emitter->out, " \\\n    X(OP_%s, TN_CHAIN_%s)", stem_of(emitter->pool, op),
                    upper_case(emitter->pool, op->chain_step));
    fputs("\n\n#endif\n", emitter->out);
}
