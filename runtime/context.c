/* A context's life, and the failure that it carries. */
#include "tenon/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *tn_version(void) {
    return TN_VERSION;
}

void tn_context_init(TnKernelContext *ctx, const TnAllocator *allocator) {
    *ctx = (TnKernelContext){.allocator = allocator};
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++)
        if (tn_isa_available(isa))
            ctx->isa = isa;
}

void tn_context_release(TnKernelContext *ctx) {
    tn_context_set_scratch(ctx, NULL, 0);
}

void tn_context_clear(TnKernelContext *ctx) {
    ctx->status = TN_OK;
    ctx->message[0] = '\0';
}

void tn_context_seed(TnKernelContext *ctx, uint64_t seed) {
    ctx->random_seed = seed;
    ctx->random_counter = 0;
}

bool tn_fail(TnKernelContext *ctx, TnStatus status, const char *format, ...) {
    if (!tn_ok(ctx))
        return false;
    ctx->status = status == TN_OK ? TN_INVALID_ARGUMENT : status;
    va_list args;
    va_start(args, format);
    vsnprintf(ctx->message, sizeof ctx->message, format, args);
    va_end(args);
    return false;
}

bool tn_fail_within(TnKernelContext *ctx, const char *format, ...) {
    tn_fail(ctx, TN_INVALID_ARGUMENT, "failed without giving a cause");
    char place[TN_MESSAGE_SIZE / 4];
    va_list args;
    va_start(args, format);
    vsnprintf(place, sizeof place, format, args);
    va_end(args);

    size_t length = strlen(place), shift = length + strlen(": ");
    memmove(ctx->message + shift, ctx->message, sizeof ctx->message - shift);
    memcpy(ctx->message, place, length);
    ctx->message[length] = ':';
    ctx->message[length + 1] = ' ';
    ctx->message[sizeof ctx->message - 1] = '\0';
    return false;
}
