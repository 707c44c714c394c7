/* Describes a method: its operators, its memory, and its steps as text. */
#include <inttypes.h>

#include "interpreter/method.h"
#include "runtime/line.h"

const TnOperatorUse *tn_method_operators(const TnMethod *method, size_t *count) {
    *count = method->operator_count;
    return method->operators;
}

size_t tn_program_size(const TnProgram *program) {
    return sizeof *program + (size_t)program->budget.spent;
}

const char *tn_method_problem(const TnMethod *method) {
    return method->problem;
}
size_t tn_method_delegate_calls(const TnMethod *method) {
    return method->delegate_calls;
}
const char *tn_method_unoptimised(const TnMethod *method) {
    return method->unoptimised;
}
size_t tn_method_arena_size(const TnMethod *method) {
    return method->code.arena_size;
}
size_t tn_method_step_count(const TnMethod *method) {
    return method->code.step_count;
}

static void add_type(TnLine *line, const TnTensorSpec *spec) {
    tn_line_add_type(line, spec->dtype, (TnIntList){spec->layout, spec->rank}, spec->dynamic);
}

/* Anything but a list of other slots. What is written is shown with its type. */
static void add_item(TnLine *line, const TnCode *code, uint32_t index, bool written) {
    const TnSlot *slot = index == TN_NO_SLOT ? &(const TnSlot){0} : &code->slots[index];
    const TnTensorSpec *spec = tn_slot_tensor(code, index);
    if (spec && spec->storage == TN_STORAGE_CONSTANT) {
        add_type(line, spec);
    } else if (spec || slot->varies) {
        tn_line_add(line, "%%%" PRIu32 "%s", index, spec && written ? " " : "");
        if (spec && written)
            add_type(line, spec);
    } else {
        tn_line_add_constant(line, &slot->value);
    }
}

static void add_list(TnLine *line, const TnCode *code, const TnSlot *slot, bool written) {
    tn_line_add(line, "[");
    for (size_t i = 0; i < slot->value.ints.count; i++) {
        tn_line_add(line, "%s", i ? ", " : "");
        add_item(line, code, slot->items[i], written);
    }
    tn_line_add(line, "]");
}

/* The outs of a call or, without `outs`, its other arguments. Returns whether there were any. */
static bool add_args(TnLine *line, const TnCode *code, const TnStep *step, bool outs) {
    const TnSchema *schema = step->kernel->schema;
    bool any = false;
    for (size_t i = 0; i < schema->arg_count; i++) {
        uint32_t slot = step->args[i];
        bool is_out =
            schema->args[i].flags & TN_ARG_OUT || (step->kind == TN_STEP_VIEW && slot == step->to);
        if (is_out != outs)
            continue;
        tn_line_add(line, "%s", any ? ", " : "");
        any = true;
        if (tn_has_items(&code->slots[slot]))
            add_list(line, code, &code->slots[slot], outs);
        else
            add_item(line, code, slot, outs);
    }
    return any;
}

static void add_call(TnLine *line, const TnCode *code, const TnStep *step) {
    const TnSchema *schema = step->kernel->schema;
    if (schema->result != TN_TYPE_NONE)
        add_item(line, code, step->to, true);
    if (schema->result != TN_TYPE_NONE || add_args(line, code, step, true))
        tn_line_add(line, " = ");
    tn_line_add(line, "%s%s(", step->view ? "view as " : "", schema->name);
    add_args(line, code, step, false);
    tn_line_add(line, ")");
}

void tn_method_step_text(const TnMethod *method, size_t index, char *text, size_t size) {
    const TnCode *code = &method->code;
    const TnStep *step = &code->steps[index];
    TnLine line = {.size = size};
    line.chars = text;
    if (step->kernel) {
        add_call(&line, code, step);
    } else if (step->kind == TN_STEP_MOVE) {
        add_item(&line, code, step->to, true);
        tn_line_add(&line, " = ");
        add_item(&line, code, step->from, false);
    } else if (step->kind == TN_STEP_JUMP_FALSE) {
        tn_line_add(&line, "go to step %" PRIu32 " unless ", step->to);
        add_item(&line, code, step->from, false);
    } else {
        tn_line_add(&line, "(no kernel)");
    }
}
