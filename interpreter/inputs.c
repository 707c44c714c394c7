/* Checks the inputs of a run against the method's, and copies them into the instance. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "interpreter/instance.h"
#include "interpreter/steady.h"
#include "runtime/layout.h"
#include "runtime/walk.h"

static bool check_tensor(TnKernelContext *ctx, const TnTensorSpec *spec, const TnTensor *tensor) {
    TN_CHECK(ctx, tensor && tensor->rank >= 0 && tensor->rank <= TN_MAX_RANK,
             "expected a valid tensor");
    TN_CHECK(ctx, tensor->dtype == spec->dtype, "expected dtype %s, found %s",
             tn_dtype_name(spec->dtype), tn_dtype_name(tensor->dtype));
    bool fits = tensor->rank == spec->rank;
    for (int dim = 0; fits && dim < spec->rank; dim++) {
        int64_t size = tensor->sizes[dim];
        fits = size == spec->layout[dim] || spec->storage == TN_STORAGE_GROWING ||
               (spec->dynamic && size >= 0 && size < spec->layout[dim]);
    }
    TN_CHECK(ctx, fits, "expected %s %s, found %s", spec->dynamic ? "a shape within" : "shape",
             tn_ints_text((TnIntList){spec->layout, spec->rank}).chars, TN_SIZES_TEXT(tensor));
    return true;
}

static bool check_number(TnKernelContext *ctx, const TnSlot *slot, TnScalar given) {
    TnScalar exported = tn_unbox_scalar(&slot->value);
    double real = tn_scalar_real(given);
    bool same = exported.tag == TN_TAG_FLOAT
                    ? real == exported.real || (isnan(real) && isnan(exported.real))
                    : tn_scalar_integer(given) == tn_scalar_integer(exported);
    TN_CHECK(ctx, slot->varies || same,
             "the method was exported for the value %g alone, and was given %g",
             tn_scalar_real(exported), real);
    return true;
}

static bool check_input(TnKernelContext *ctx, const TnSlot *slot, const TnValue *input) {
    TnTag tag = slot->value.tag;
    /* The exporter writes None for an input that it has built in and cannot store, as a string. */
    if (tag == TN_TAG_NONE)
        return true;
    TN_CHECK(ctx, input->tag == tag || (tag == TN_TAG_FLOAT && input->tag == TN_TAG_INT),
             "expected %s, found %s", tn_tag_name(tag), tn_tag_name(input->tag));
    if (tag == TN_TAG_TENSOR)
        return check_tensor(ctx, slot->tensor, input->tensor);
    if (tag == TN_TAG_STRING)
        TN_CHECK(ctx, strcmp(input->string, slot->value.string) == 0,
                 "the method was exported for the string '%s' alone", slot->value.string);
    return !tn_is_number_tag(tag) || check_number(ctx, slot, tn_unbox_scalar(input));
}

bool tn_assign_tensor(TnKernelContext *ctx, TnTensor *to, const TnTensor *from) {
    TN_TRY(tn_tensor_resize(ctx, to, tn_sizes(from)));
    if (to == from)
        return true;
    /* Setting up a general copy would take a small model longer than running it. */
    bool alike = to->dtype == from->dtype && to->data && from->data;
    for (int dim = 0; alike && dim < to->rank; dim++)
        alike = to->strides[dim] == from->strides[dim];
    if (alike && tn_nbytes(to) <= TN_GRAIN_BYTES) {
        memmove(to->data, from->data, tn_nbytes(to));
        return true;
    }
    TN_TRY(tn_check_layout(ctx, from));
    if (tn_same_elements(to, from))
        return true;
    TN_CHECK(ctx, !tn_spans_overlap(tn_span(to), tn_span(from)), "the tensors overlap");
    return tn_tensor_copy(ctx, to, from);
}

/* Whether copying the inputs in could overwrite input `index`, as if it is an output fed back. */
static bool is_in_the_way(const TnInstance *instance, const TnTensor *tensor, size_t index) {
    bool has_grown = tensor->allocator == &instance->growth.allocator;
    if ((!has_grown && !tn_is_in_arena(instance, tensor)) ||
        tn_same_elements(tensor, tn_instance_input(instance, index)->tensor))
        return false;
    if (has_grown)
        return true;
    const TnCode *code = instance->code;
    for (uint32_t i = 0; i < code->inputs.count; i++) {
        const TnValue *input = tn_instance_input(instance, i);
        if (input->tag != TN_TAG_TENSOR)
            continue;
        TnTensor largest;
        tn_spec_describe(code->slots[code->inputs.items[i]].tensor, &largest);
        largest.data = input->tensor->data;
        if (tn_spans_overlap(tn_span(&largest), tn_span(tensor)))
            return true;
    }
    return false;
}

static bool needs_setting_aside(const TnInstance *instance, const TnValue *inputs, size_t index) {
    return tn_instance_input(instance, index)->tag == TN_TAG_TENSOR &&
           is_in_the_way(instance, inputs[index].tensor, index);
}

/* Where `aside` has a tensor with an allocator, that stands in for the input. */
static bool copy_inputs(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs,
                        const TnTensor *aside) {
    const TnCode *code = instance->code;
    for (uint32_t i = 0; i < code->inputs.count; i++) {
        const TnSlot *slot = &code->slots[code->inputs.items[i]];
        TnValue *own = &instance->values[code->inputs.items[i]];
        tn_note_change(instance, code->inputs.items[i]);
        if (slot->value.tag == TN_TAG_TENSOR) {
            const TnTensor *from = aside && aside[i].allocator ? &aside[i] : inputs[i].tensor;
            if (!tn_assign_tensor(ctx, own->tensor, from))
                return tn_fail_within(ctx, "input %" PRIu32, i);
        } else if (slot->varies) {
            bool is_float = slot->value.tag == TN_TAG_FLOAT;
            *own = is_float ? tn_box_float(tn_scalar_real(tn_unbox_scalar(&inputs[i]))) : inputs[i];
        }
    }
    return true;
}

static bool copy_inputs_indirectly(TnKernelContext *ctx, TnInstance *instance,
                                   const TnValue *inputs, size_t count) {
    TnTensor *aside = tn_allocate(ctx, count, sizeof *aside);
    TN_TRY(aside);
    for (size_t i = 0; i < count; i++) {
        const TnTensor *from = inputs[i].tensor;
        if (needs_setting_aside(instance, inputs, i) &&
            tn_tensor_allocate(ctx, &aside[i], from->dtype, tn_sizes(from), TN_STATIC))
            tn_tensor_copy(ctx, &aside[i], from);
    }
    bool copied = tn_ok(ctx) && copy_inputs(ctx, instance, inputs, aside);
    for (size_t i = count; i-- > 0;)
        tn_tensor_release(&aside[i]);
    tn_release(ctx->allocator, aside);
    return copied;
}

bool tn_set_inputs(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs,
                   size_t count) {
    const TnCode *code = instance->code;
    TN_CHECK(ctx, count == code->inputs.count, "method '%s' takes %" PRIu32 " input%s, not %lu",
             instance->method->name, code->inputs.count, code->inputs.count == 1 ? "" : "s",
             (unsigned long)count);
    bool indirect = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!check_input(ctx, &code->slots[code->inputs.items[i]], &inputs[i]))
            return tn_fail_within(ctx, "input %" PRIu32, i);
        indirect |= needs_setting_aside(instance, inputs, i);
    }
    return indirect ? copy_inputs_indirectly(ctx, instance, inputs, count)
                    : copy_inputs(ctx, instance, inputs, NULL);
}
