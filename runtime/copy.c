/* The copy driver: any tensor into any other. */
#include "runtime/layout.h"
#include "runtime/walk.h"
#include "tenon/broadcast.h"

/* Elements that are never worth a second thread. In one run, they need no walk either. */
enum { SMALL_COPY = 4096 };

static void copy_tiles(void *isa, const TnTile *tiles, int64_t rows, int64_t cols, int worker) {
    (void)worker;
    tn_convert_tile(*(const TnIsa *)isa, &tiles[0], &tiles[1], rows, cols);
}

void tn_copy(const TnKernelContext *ctx, const TnTensor *to, const TnTensor *from) {
    if (to->dtype == from->dtype && to->data == from->data && tn_same_elements(to, from))
        return;
    int64_t numel = tn_numel(to), from_numel = tn_numel(from);
    if (numel > 0 && numel < SMALL_COPY && tn_is_contiguous(to) &&
        (from_numel == 1 || (from_numel == numel && tn_is_contiguous(from)))) {
        tn_convert_tile(ctx->isa, &(TnTile){to->data, to->dtype, 1, 0},
                        &(TnTile){from->data, from->dtype, from_numel == numel, 0}, 1, numel);
        return;
    }
    TnWalk walk;
    TnIsa isa = ctx->isa;
    tn_walk_init(&walk, (const TnTensor *[]){to, from}, 2);
    /* A fill reads nothing and runs at twice the speed, so a thread needs more of it. */
    size_t size = tn_dtype_size(to->dtype);
    size_t grain = from_numel == 1 ? 2 * TN_GRAIN_BYTES / size
                                   : TN_GRAIN_BYTES / (size + tn_dtype_size(from->dtype));
    tn_walk_run(ctx, &walk, (int64_t)grain, copy_tiles, &isa);
}

bool tn_tensor_copy(TnKernelContext *ctx, TnTensor *to, const TnTensor *from) {
    TN_TRY(tn_ok(ctx) && tn_check_layout(ctx, to) && tn_check_layout(ctx, from));
    TN_CHECK(ctx, tn_broadcastable_to(tn_sizes(from), tn_sizes(to)),
             "shape %s cannot be broadcast to %s", TN_SIZES_TEXT(from), TN_SIZES_TEXT(to));
    TN_CHECK(ctx, (to->data && from->data) || tn_numel(to) == 0, "a tensor to copy has no data");
    tn_copy(ctx, to, from);
    return true;
}

const TnTensor *tn_element_tensor(TnTensor *tensor, TnElement *element, TnScalar value,
                                  TnDtype dtype) {
    tn_scalar_store(value, dtype, element);
    tn_number_tensor(tensor, &value);
    tensor->data = element;
    tensor->dtype = dtype;
    return tensor;
}

void tn_fill(const TnKernelContext *ctx, const TnTensor *tensor, TnScalar value) {
    TnTensor filler;
    TnElement element;
    tn_copy(ctx, tensor, tn_element_tensor(&filler, &element, value, tensor->dtype));
}

bool tn_tensor_fill(TnKernelContext *ctx, TnTensor *tensor, TnScalar value) {
    TnTensor filler;
    TnElement element;
    return tn_tensor_copy(ctx, tensor, tn_element_tensor(&filler, &element, value, tensor->dtype));
}
