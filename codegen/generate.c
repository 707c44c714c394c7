/* Runs the steps in order: read, name, write the header, select, write the source. */
#include "codegen/generate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/c_text.h"
#include "codegen/emit.h"
#include "codegen/names.h"
#include "codegen/read.h"

static const Position file_start = {1, 1};

/* A mistake in the built-ins is reported when they are generated themselves, not here. */
static OperatorFile read_builtins(Pool *pool, const TextFile *yaml) {
    Reader reader = {.pool = pool};
    OperatorFile none = {0}, builtins = {0};
    return tn_read_file(&reader, yaml->text, yaml->size, &none, &builtins) ? builtins : none;
}

/* The YAML's name without its extension, safe between the quotes of an #include. */
static const char *stem_of(Pool *pool, const char *file_name) {
    const char *extension = strrchr(file_name, '.');
    bool has_extension = extension && extension > file_name;
    char *stem = tn_pool_string(
        pool, file_name, has_extension ? (size_t)(extension - file_name) : strlen(file_name));
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '-' && *c != '.')
            *c = '_';
    return stem;
}

static bool choose_names(Reader *reader, const Request *request, Emitter *emitter) {
    const char *slash = strrchr(request->yaml.path, '/');
    emitter->source = slash ? slash + 1 : request->yaml.path;
    emitter->stem = request->name ? tn_identifier(reader->pool, request->name)
                                  : stem_of(reader->pool, emitter->source);
    emitter->name = tn_identifier(reader->pool, emitter->stem);
    /* Linked statically, a second tn_register_ops() would silently stand in for the library's. */
    if (!emitter->file->is_library && strcmp(emitter->name, "ops") == 0) {
        emitter->name = "custom_ops";
        tn_report_warning(reader, file_start,
                          "tn_register_ops() is the library's, so this file's function is "
                          "tn_register_custom_ops(); --name chooses another");
    }
    const char *function = tn_pool_format(reader->pool, "tn_register_%s", emitter->name);
    REQUIRE(reader, file_start, !tn_table_get(&emitter->file->symbols, function),
            "this file's registration is called %s, and so is another of its functions", function);
    return true;
}

static bool emit(Reader *reader, Emitter *emitter, void (*emit_body)(const Emitter *),
                 char **text) {
    size_t size;
    emitter->out = open_memstream(text, &size);
    REQUIRE(reader, file_start, emitter->out, "out of memory");
    const char *notice =
        tn_pool_format(reader->pool, TN_GENERATED_NOTICE " from %s. Do not edit.", emitter->source);
    fprintf(emitter->out, "%s\n", tn_c_comment(reader->pool, notice));
    emit_body(emitter);
    bool is_complete = !ferror(emitter->out);
    REQUIRE(reader, file_start, fclose(emitter->out) == 0 && is_complete, "out of memory");
    return true;
}

static bool apply_selection(Pool *pool, const Request *request, OperatorFile *file) {
    const TextFile *selection = &request->selection;
    Reader reader = {.pool = pool, .path = selection->path, .messages = request->messages};
    return !selection->text || tn_apply_selection(&reader, selection->text, selection->size, file);
}

/* The header is written before the selection applies: kernels need their prototypes regardless. */
static bool generate(Pool *pool, const Request *request, Generated *generated) {
    OperatorFile builtins = read_builtins(pool, &request->builtins), file = {0};
    Reader reader = {.pool = pool, .path = request->yaml.path, .messages = request->messages};
    Emitter emitter = {.pool = pool, .file = &file};
    TN_TRY(tn_read_file(&reader, request->yaml.text, request->yaml.size, &builtins, &file));
    TN_TRY(choose_names(&reader, request, &emitter));
    generated->stem = strdup(emitter.stem);
    REQUIRE(&reader, file_start, generated->stem, "out of memory");
    return emit(&reader, &emitter, tn_emit_header, &generated->header) &&
           (!file.is_library || emit(&reader, &emitter, tn_emit_names, &generated->names)) &&
           apply_selection(pool, request, &file) &&
           emit(&reader, &emitter, tn_emit_source, &generated->source);
}

bool tn_generate(const Request *request, Generated *generated) {
    Pool pool = {0};
    *generated = (Generated){0};
    bool ok = generate(&pool, request, generated);
    tn_pool_release(&pool);
    return ok;
}

void tn_generated_release(Generated *generated) {
    free(generated->stem);
    free(generated->header);
    free(generated->source);
    free(generated->names);
    *generated = (Generated){0};
}
