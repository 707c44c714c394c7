/* Answers the simple questions about a program, and destroys it. */
#include <string.h>

#include "interpreter/method.h"
#include "runtime/line.h"

void tn_program_destroy(TnProgram *program) {
    if (!program)
        return;
    for (size_t i = 0; i < program->method_count; i++)
        tn_code_release(&program->methods[i].code, program->allocator);
    tn_slab_release(&program->slab, program->allocator);
    if (program->unmap)
        program->unmap(program->allocator, program->mappings, program->mapping_count);
    tn_release(program->allocator, program);
}

size_t tn_program_method_count(const TnProgram *program) {
    return program->method_count;
}

const TnMethod *tn_program_method_at(const TnProgram *program, size_t index) {
    return &program->methods[index];
}

const TnMethod *tn_program_method(TnKernelContext *ctx, const TnProgram *program,
                                  const char *name) {
    if (!tn_ok(ctx))
        return NULL;
    for (size_t i = 0; i < program->method_count; i++)
        if (strcmp(program->methods[i].name, name) == 0)
            return &program->methods[i];
    char names[TN_MESSAGE_SIZE / 2] = "none";
    TnLine line = {names, sizeof names, 0};
    for (size_t i = 0; i < program->method_count; i++)
        tn_line_add(&line, "%s%s", i ? ", " : "", program->methods[i].name);
    tn_fail(ctx, TN_NOT_FOUND, "the program has no method '%s'; it has %s", name, names);
    return NULL;
}

const char *tn_method_name(const TnMethod *method) {
    return method->name;
}
size_t tn_method_input_count(const TnMethod *method) {
    return method->code.inputs.count;
}
size_t tn_method_output_count(const TnMethod *method) {
    return method->code.outputs.count;
}

static TnValue describe(const TnSlot *slot, TnTensor *tensor) {
    if (slot->value.tag != TN_TAG_TENSOR)
        return slot->value;
    tn_spec_describe(slot->tensor, tensor);
    return tn_box_tensor(tensor);
}

TnValue tn_method_input(const TnMethod *method, size_t index, TnTensor *tensor) {
    return describe(&method->code.slots[method->code.inputs.items[index]], tensor);
}

TnValue tn_method_output(const TnMethod *method, size_t index, TnTensor *tensor) {
    return describe(&method->code.slots[method->code.outputs.items[index]], tensor);
}
