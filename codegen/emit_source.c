/*
 * Writes the source: schemas, boxed stubs, entry points and the registration. Everything is an
 * object of its own, strings too, so that a linker drops the operators that a program never names.
 */
#include <string.h>

#include "codegen/c_text.h"
#include "codegen/c_types.h"
#include "codegen/emit.h"
#include "codegen/names.h"

static const char *const argument_flags[] = {"TN_ARG_OPTIONAL", "TN_ARG_KEYWORD", "TN_ARG_OUT",
                                             "TN_ARG_IN_PLACE"};
static const char *const schema_flags[] = {
    "TN_OP_PRIMITIVE", "TN_OP_DATA_DEPENDENT", "TN_OP_RANDOM",   "TN_OP_ELEMENTWISE",
    "TN_OP_PURE",      "TN_OP_KEEPS_LAYOUT",   "TN_OP_IN_PLACE", "TN_OP_UPDATE",
    "TN_OP_COPY",      "TN_OP_RESHAPE",        "TN_OP_VIEW",     "TN_OP_SELECTS",
    "TN_OP_CONTINUOUS"};
static const char *const kernel_flags[] = {"TN_KERNEL_STRIDED", "TN_KERNEL_MIXED",
                                           "TN_KERNEL_ALIASED", "TN_KERNEL_OVERRIDE",
                                           "TN_KERNEL_BUILT_IN"};

typedef struct Source {
    Pool *pool;    /* for pieces of text; emptied after each operator */
    Pool *lasting; /* for the tables */
    FILE *out;
    Table *symbols;
    Table definitions;  /* their names, by their text, so that each is written once */
    const char *origin; /* the variable that holds the YAML file's name */
    const char **kernels;
    size_t kernel_count;
} Source;

/* The name of the definition `before` NAME `after`, which is written if it is new. */
static const char *define(Source *source, const char *before, const char *stem, const char *suffix,
                          const char *after) {
    const char *key = tn_pool_format(source->pool, "%s%s", before, after);
    const char *name = tn_table_get(&source->definitions, key);
    if (!name) {
        name = tn_claim_private_name(source->lasting, source->symbols, stem, suffix);
        key = tn_pool_string(source->lasting, key, strlen(key));
        tn_table_put(source->lasting, &source->definitions, key, name);
        fprintf(source->out, "%s%s%s\n", before, name, after);
    }
    return name;
}

static const char *define_string(Source *source, const char *stem, const char *suffix,
                                 const char *text) {
    return define(source, "static const char ", stem, suffix,
                  tn_pool_format(source->pool, "[] = %s;", tn_c_string(source->pool, text)));
}

static const char *define_default(Source *source, const Operator *op, const Argument *arg) {
    Pool *pool = source->pool;
    if (!arg->default_value)
        return "NULL";
    const char *value = tn_pool_format(pool, " = %s;", tn_c_value(pool, arg->default_value));
    return tn_pool_format(pool, "&%s",
                          define(source, "static const TnValue ", op->c_name,
                                 tn_pool_format(pool, "default_%s", arg->c_name), value));
}

static const char *define_arguments(Source *source, const Operator *op) {
    Pool *pool = source->pool;
    if (op->schema.arg_count == 0)
        return "NULL";
    const char *rows = "";
    for (int i = 0; i < op->schema.arg_count; i++) {
        const Argument *arg = &op->schema.args[i];
        const char *fields[] = {tn_c_string(pool, arg->name),
                                define_default(source, op, arg),
                                tn_c_dtypes(pool, arg->dtypes),
                                tn_type_constant(arg->type),
                                tn_c_flags(pool, arg->flags, argument_flags),
                                tn_pool_format(pool, "%d", arg->list_size)};
        rows = tn_pool_format(pool, "%s%s\n", rows,
                              tn_c_list(pool, "    {", fields, TN_COUNT(fields), "},"));
    }
    return define(source, "static const TnArgument ", op->c_name, "args",
                  tn_pool_format(pool, "[] = {\n%s};", rows));
}

static bool is_built_in(const Operator *op) {
    return op->is_in_library && op->number;
}

static const char *define_schema(Source *source, const Operator *op) {
    const Schema *schema = &op->schema;
    const char *name = define_string(source, op->c_name, "name", schema->name);
    const char *text = define_string(source, op->c_name, "text", schema->text);
    const char *args = define_arguments(source, op);
    const char *fields = tn_pool_format(
        source->pool,
        " = {\n    .name = %s,\n    .text = %s,\n    .args = %s,\n    .shape = %s,\n"
        "    .arg_count = %d,\n    .out_count = %d,\n    .key = %d,\n    .result = %s,\n"
        "    .flags = %s,\n%s};",
        name, text, args, op->shape ? op->shape : "NULL", schema->arg_count, schema->out_count,
        op->key, tn_type_constant(schema->result),
        tn_c_flags(source->pool, op->traits, schema_flags),
        is_built_in(op) ? tn_pool_format(source->pool, "    .op = %d,\n", op->number) : "");
    return define(source, "static const TnSchema ", op->c_name, "schema", fields);
}

static const char *stub_body(Pool *pool, const Schema *schema, const char *kernel) {
    const char *values[TN_MAX_ARGS + 2] = {"ctx"};
    size_t count = 1;
    for (int i = 0; i < schema->arg_count; i++)
        values[count++] =
            tn_c_fill(pool, tn_c_type(&schema->args[i]).unbox, tn_pool_format(pool, "args[%d]", i));
    if (schema->result == TN_TYPE_NONE) {
        const char *head = tn_pool_format(pool, "    return %s(", kernel);
        return tn_pool_format(pool, "    (void)result;\n%s",
                              tn_c_list(pool, head, values, count, ");"));
    }
    const CType *result = tn_c_result(schema->result);
    const char *head = tn_pool_format(pool, "    TN_TRY(%s(", kernel);
    values[count++] = "&boxed";
    return tn_pool_format(pool, "    %sboxed = %s;\n%s\n    *result = %s;\n    return true;",
                          result->type, schema->result == TN_TYPE_SCALAR ? "tn_int(0)" : "0",
                          tn_c_list(pool, head, values, count, "));"),
                          tn_c_fill(pool, result->box, "boxed"));
}

static const char *define_stub(Source *source, const Schema *schema, const char *kernel) {
    const char *function = tn_pool_format(
        source->pool, "(TnKernelContext *ctx, const TnValue *args, TnValue *result) {\n%s%s\n}",
        schema->arg_count ? "" : "    (void)args;\n", stub_body(source->pool, schema, kernel));
    return define(source, "static bool ", kernel, "boxed", function);
}

static const char *define_kernel(Source *source, const Operator *op, const Kernel *kernel,
                                 const char *schema, const char *next) {
    Pool *pool = source->pool;
    const char *name = define_string(source, kernel->name, "label", kernel->name);
    const char *stub = define_stub(source, &op->schema, kernel->name);
    const char *fields = tn_pool_format(
        pool,
        " = {\n    .schema = &%s,\n    .name = %s,\n    .source = %s,\n    .run = %s,\n"
        "    .next = %s%s,\n    .dtypes = %s,\n    .flags = %s,\n};",
        schema, name, source->origin, stub, next ? "&" : "", next ? next : "NULL",
        tn_c_dtypes(pool, kernel->dtypes),
        tn_c_flags(pool, kernel->flags | (is_built_in(op) ? TN_KERNEL_BUILT_IN : 0), kernel_flags));
    return define(source, "static const TnKernel ", op->c_name, "record", fields);
}

static void emit_entry_point(Source *source, const Operator *op, const char *first_kernel) {
    Pool *pool = source->pool;
    const Schema *schema = &op->schema;
    fprintf(source->out, "%s\n", tn_c_prototype(pool, "", op->c_name, schema, " {"));
    const char *values[TN_MAX_ARGS];
    for (int i = 0; i < schema->arg_count; i++)
        values[i] = tn_c_fill(pool, tn_c_type(&schema->args[i]).box, schema->args[i].c_name);
    if (schema->arg_count > 0)
        fprintf(source->out, "%s\n",
                tn_c_list(pool, "    const TnValue args[] = {", values, (size_t)schema->arg_count,
                          "};"));
    const char *call = tn_pool_format(pool, "tn_call(ctx, &%s, %s, %d", first_kernel,
                                      schema->arg_count ? "args" : "NULL", schema->arg_count);
    if (schema->result == TN_TYPE_NONE)
        fprintf(source->out, "    return %s, NULL);\n}\n", call);
    else
        fprintf(source->out,
                "    TnValue boxed;\n    TN_TRY(%s, &boxed));\n"
                "    if (result)\n        *result = %s;\n    return true;\n}\n",
                call, tn_c_fill(pool, tn_c_result(schema->result)->unbox, "boxed"));
}

/* Kernels are written last to first, because each of the operator's own points to the next. */
static void emit_operator(Source *source, const Operator *op) {
    fprintf(source->out, "\n%s\n", tn_c_comment(source->pool, op->schema.name));
    const char *schema = define_schema(source, op), *first = NULL;
    for (size_t i = op->kernel_count; i-- > 0;) {
        const char *name = define_kernel(source, op, &op->kernels[i], schema, first);
        source->kernels[source->kernel_count + i] = name;
        if (!tn_is_override(&op->kernels[i]))
            first = name;
    }
    source->kernel_count += op->kernel_count;
    if (tn_has_entry_point(op))
        emit_entry_point(source, op, first);
}

static void emit_registration(Source *source, const Emitter *emitter) {
    const char *table = "NULL";
    if (source->kernel_count > 0) {
        table = tn_claim_private_name(source->lasting, source->symbols, "tn_file", "kernels");
        fprintf(source->out, "\nstatic const TnKernel *const %s[] = {\n", table);
        for (size_t i = 0; i < source->kernel_count; i++)
            fprintf(source->out, "    &%s,\n", source->kernels[i]);
        fputs("};\n", source->out);
    }
    fprintf(source->out,
            "\nbool tn_register_%s(TnKernelContext *ctx, TnRegistry *registry) {\n"
            "    return tn_registry_add(ctx, registry, %s, %zu);\n}\n",
            emitter->name, table, source->kernel_count);
    if (!emitter->file->is_library)
        fprintf(source->out, "\nTN_PLUGIN_KERNELS(%s, %zu)\n", table, source->kernel_count);
}

void tn_emit_source(const Emitter *emitter) {
    OperatorFile *file = emitter->file;
    Pool pieces = {0};
    Source source = {
        .pool = &pieces, .lasting = emitter->pool, .out = emitter->out, .symbols = &file->symbols};
    size_t total = 0;
    for (size_t i = 0; i < file->count; i++)
        total += file->operators[i].kernel_count;
    source.kernels = tn_pool_array(source.lasting, total, sizeof *source.kernels);

    fprintf(source.out, "#include \"%s.h\"\n\n#include \"tenon/%s.h\"\n\n", emitter->stem,
            file->is_library ? "registry" : "plugin");
    if (total > 0)
        source.origin = define_string(&source, "tn_file", "name", emitter->source);
    for (size_t i = 0; i < file->count; i++) {
        if (file->operators[i].kernel_count > 0)
            emit_operator(&source, &file->operators[i]);
        tn_pool_release(&pieces);
    }
    emit_registration(&source, emitter);
}
