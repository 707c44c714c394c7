/* What several parts of the reader need. */
#include "frontends/pte/reader.h"

#include <inttypes.h>
#include <string.h>

bool tn_excuse_failure(TnKernelContext *ctx, TnProgram *program, TnMethod *method) {
    const TnStatus status = ctx->status;
    char message[TN_MESSAGE_SIZE];
    memcpy(message, ctx->message, sizeof message);
    tn_context_clear(ctx);
    if (!method->problem) {
        method->problem = tn_slab_string(ctx, &program->slab, message);
        method->problem_status = status;
    }
    return method->problem;
}

bool tn_refuse_delegate(TnReader *reader, const char *name) {
    if (reader->read_delegate)
        tn_fail(reader->ctx, TN_UNSUPPORTED,
                "the method calls the delegate %s, and Tenon reads only XNNPACK's. Export it with "
                "XnnpackPartitioner, or without a partitioner",
                name);
    else
        tn_fail(reader->ctx, TN_UNSUPPORTED,
                "the method calls the delegate %s, and tn_program_load_plain() reads no delegates. "
                "Use tn_program_load(), or export it without a partitioner",
                name);
    return tn_excuse_failure(reader->ctx, reader->program, reader->method);
}

bool tn_read_slots(TnReader *reader, TnFlatVector vector, bool optional, TnSlotList *slots) {
    slots->items = tn_slab_take(reader->ctx, &reader->code->slab, vector.count, sizeof(uint32_t));
    TN_TRY(slots->items);
    slots->count = vector.count;
    for (uint32_t i = 0; i < vector.count; i++) {
        uint64_t slot = tn_flat_number_at(vector, i);
        TN_CHECK_FILE(reader->ctx,
                      slot < reader->code->slot_count || (optional && slot == TN_NO_SLOT),
                      "it refers to value %" PRIu64 " of %" PRIu32, slot, reader->code->slot_count);
        slots->items[i] = (uint32_t)slot;
    }
    return true;
}
