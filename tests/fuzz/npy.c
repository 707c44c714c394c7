/* libFuzzer target: the .npy reader. What it accepts must survive being written and read again. */
#include "cli/npy.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_bytes(TnKernelContext *ctx, const void *bytes, size_t size, TnTensor *tensor) {
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    bool done = stream && read_npy(ctx, stream, tensor);
    if (stream)
        fclose(stream);
    return done;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnTensor first = {0};
    TnTensor second = {0};
    if (size && read_bytes(&ctx, data, size, &first)) {
        char *bytes;
        FILE *stream = open_memstream(&bytes, &size);
        bool written = write_npy(&ctx, stream, &first);
        fclose(stream);
        if (!written || !read_bytes(&ctx, bytes, size, &second) || second.dtype != first.dtype ||
            !tn_has_sizes(&second, tn_sizes(&first)))
            abort();
        free(bytes);
    }
    tn_tensor_release(&first);
    tn_tensor_release(&second);
    tn_context_release(&ctx);
    return 0;
}
