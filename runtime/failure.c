/* The failure that a context carries. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tenon/context.h"

void tn_context_clear(TnKernelContext *ctx) {
    ctx->status = TN_OK;
    ctx->message[0] = '\0';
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
