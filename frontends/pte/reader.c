/* What several parts of the reader need. */
#include "frontends/pte/reader.h"

#include <inttypes.h>
#include <string.h>

bool tn_excuse_failure(TnReader *reader) {
    TnKernelContext *ctx = reader->ctx;
    TN_TRY(reader->program->options.inspect_only);
    char message[TN_MESSAGE_SIZE];
    memcpy(message, ctx->message, sizeof message);
    tn_context_clear(ctx);
    if (!reader->method->problem)
        reader->method->problem = tn_slab_string(ctx, &reader->program->slab, message);
    return reader->method->problem;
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
