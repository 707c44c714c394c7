/* Loads a program as its file has it. */
#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/pte/reader.h"
#include "runtime/line.h"

static bool is_missing(const TnOperatorUse *use) {
    return use->file_calls && (!use->kernel || use->missing);
}

/* The registry knows what a name that it lacks may have been meant as, and says so last. */
static void add_offer(TnKernelContext *ctx, const TnRegistry *registry, const char *name,
                      TnLine *line) {
    tn_registry_resolve(ctx, registry, name, TN_NO_DTYPE);
    const char *offer = strstr(ctx->message, "did you mean");
    if (offer)
        tn_line_add(line, " (%s)", offer);
    tn_context_clear(ctx);
}

/* Names what `count` methods lack, all at once. */
static bool check_operators(TnKernelContext *ctx, const TnMethod *methods, size_t count) {
    char names[TN_MESSAGE_SIZE - 64];
    TnLine line = {names, sizeof names, 0};
    for (const TnMethod *method = methods; method < methods + count; method++) {
        for (size_t i = 0; i < method->operator_count; i++) {
            const TnOperatorUse *use = &method->operators[i];
            if (!is_missing(use) || (method > methods && line.length && strstr(names, use->name)))
                continue;
            bool is_first = !line.length;
            tn_line_add(&line, "%s%s", is_first ? " " : "; ", use->name);
            if (use->kernel)
                tn_line_add(&line, " for %s", tn_dtypes_text(use->missing).chars);
            else if (is_first)
                add_offer(ctx, method->program->registry, use->name, &line);
        }
    }
    return !line.length || tn_fail(ctx, TN_NOT_FOUND, "missing operators:%s", names);
}

static bool read_method(TnReader *reader, TnFlatTable plan, TnMethod *method) {
    TnProgram *program = reader->program;
    *method = (TnMethod){
        .program = program,
        .name = tn_slab_string(reader->ctx, &program->slab, tn_flat_string(plan, PLAN_NAME)),
        .unoptimised = "the passes are off",
        .code.slab.budget = &program->budget};
    TN_TRY(method->name);
    reader->plan = plan;
    reader->method = method;
    reader->code = &method->code;
    reader->temporary.budget = &program->budget;
    bool is_read = tn_read_values(reader) && tn_read_steps(reader) && tn_find_views(reader) &&
                   tn_copy_reordered_views(reader) && tn_place_tensors(reader) &&
                   tn_settle_values(reader);
    tn_slab_release(&reader->temporary, program->allocator);
    if (!is_read) {
        /* What a damaged file seems to say is beside the point. */
        if (reader->model->buffer.damaged)
            tn_context_clear(reader->ctx);
        else
            return tn_fail_within(reader->ctx, "method '%s'", method->name);
    }
    TN_TRY(tn_container_intact(reader->ctx, reader->model));
    return check_operators(reader->ctx, method, 1) ||
           tn_excuse_failure(reader->ctx, program, method);
}

static bool read_program(TnKernelContext *ctx, TnProgram *program, TnBytes file,
                         const TnBytes *data, size_t data_count, TnDelegateReader *read_delegate) {
    TnContainer model;
    TN_TRY(tn_container_open(ctx, &model, TN_PROGRAM_FILE, file));
    TnReader reader = {.ctx = ctx,
                       .program = program,
                       .model = &model,
                       .data_count = data_count,
                       .read_delegate = read_delegate};
    reader.data = tn_slab_take(ctx, &program->slab, data_count, sizeof(TnContainer));
    TN_TRY(reader.data &&
           (!read_delegate || tn_container_index(ctx, &model, TN_PROGRAM_FILE, &program->slab)));
    program->file_size = file.size;
    for (size_t i = 0; i < data_count; i++) {
        if (!tn_container_open(ctx, &reader.data[i], TN_DATA_FILE, data[i]) ||
            !tn_container_index(ctx, &reader.data[i], TN_DATA_FILE, &program->slab))
            return tn_fail_within(ctx, "external weights");
        program->file_size += data[i].size;
    }

    TnFlatVector plans = tn_flat_vector(model.root, PROGRAM_PLANS, TN_FLAT_REFERENCE);
    TN_TRY(tn_container_intact(ctx, &model));
    program->methods = tn_slab_take(ctx, &program->slab, plans.count, sizeof(TnMethod));
    TN_TRY(program->methods);
    for (uint32_t i = 0; i < plans.count; i++)
        TN_TRY(read_method(&reader, tn_flat_table_at(plans, i),
                           &program->methods[program->method_count++]));
    return true;
}

TnProgram *tn_read_program(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                           const TnBytes *data, size_t data_count, const TnLoadOptions *options,
                           TnDelegateReader *read_delegate) {
    TnProgram *program = tn_ok(ctx) ? tn_allocate(ctx, 1, sizeof *program) : NULL;
    if (!program)
        return NULL;
    program->allocator = ctx->allocator;
    program->registry = registry;
    if (options)
        program->options = *options;
    if (!program->options.memory_limit)
        program->options.memory_limit = TN_DEFAULT_MEMORY_LIMIT;
    if (!program->options.step_limit)
        program->options.step_limit = TN_DEFAULT_STEP_LIMIT;
    program->budget.limit = program->options.memory_limit;
    program->slab.budget = &program->budget;
    if (read_program(ctx, program, model, data, data_count, read_delegate))
        return program;
    tn_program_destroy(program);
    return NULL;
}

/* A method without instructions only returns constants, such as a model's settings. */
TnProgram *tn_require_runnable(TnKernelContext *ctx, TnProgram *program) {
    if (!program || program->options.inspect_only)
        return program;
    const TnMethod *first_broken = NULL;
    for (size_t i = program->method_count; i-- > 0;) {
        const TnMethod *method = &program->methods[i];
        if (method->problem)
            first_broken = method;
        else if (method->has_instructions)
            return program;
    }
    if (!first_broken)
        return program;
    if (check_operators(ctx, program->methods, program->method_count)) {
        tn_fail(ctx, first_broken->problem_status, "%s", first_broken->problem);
        tn_fail_within(ctx, "method '%s'", first_broken->name);
    }
    tn_program_destroy(program);
    return NULL;
}

TnProgram *tn_program_load_plain(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                                 const TnBytes *data, size_t data_count,
                                 const TnLoadOptions *options) {
    return tn_require_runnable(
        ctx, tn_read_program(ctx, registry, model, data, data_count, options, NULL));
}
