/* Tensors of more than 2^31 elements, through each driver. It needs about 5 GB of memory. */
#include <stdio.h>

#include "tenon/tenon.h"
#include "tenon/testing.h"

#define ROWS INT64_C(65540)
#define COLS INT64_C(32771)
#define LAST (ROWS * COLS - 1)

static TnFixture fixture;
static TnKernelContext *const ctx = &fixture.ctx;

static TnTensor *make(TnDtype dtype, TnIntList sizes) {
    return tn_test_out(&fixture, dtype, sizes, TN_DYNAMIC_BOUND);
}

static bool expect(const char *what, const TnTensor *tensor, int64_t index, double value) {
    TN_CHECK(ctx, tn_test_element(tensor, index) == value, "%s: expected %.17g, found %.17g", what,
             value, tn_test_element(tensor, index));
    return true;
}

/* `big` is all ones but for a 9 in its last element. */
static bool check_reductions(const TnTensor *big) {
    TnTensor *number = make(TN_INT64, TN_NO_INTS), *column = make(TN_INT8, TN_INTS(COLS));
    TnTensor *one = make(TN_INT8, TN_INTS(1)),
             *last = tn_test_full(&fixture, TN_INT64, TN_INTS(1), LAST);
    TnTensor flat = tn_view(big);
    tn_view_try_reshape(&flat, TN_INTS(LAST + 1));
    return tn_sum_intlist_out(ctx, big, NULL, false, TN_NO_DTYPE, number) &&
           expect("sum", number, 0, LAST + 9) && tn_argmax_out(ctx, big, NULL, false, number) &&
           expect("argmax", number, 0, LAST) && tn_amax_out(ctx, big, TN_INTS(0), false, column) &&
           expect("amax", column, COLS - 1, 9) && tn_index_select_out(ctx, &flat, 0, last, one) &&
           expect("index_select", one, 0, 9) && tn_gather_out(ctx, &flat, 0, last, false, one) &&
           expect("gather", one, 0, 9) && tn_index_tensor_out(ctx, &flat, TN_TENSORS(last), one) &&
           expect("index", one, 0, 9);
}

static bool check_maps_and_copies(const TnTensor *big) {
    TnTensor *out = make(TN_INT8, TN_INTS(ROWS + 1, COLS + 1));
    TnTensor *row = tn_test_full(&fixture, TN_INT8, TN_INTS(COLS), 2);
    TnTensor *ones = tn_test_full(&fixture, TN_INT8, TN_INTS(COLS, 1), 1),
             *sums = make(TN_INT8, TN_INTS(ROWS, 1));
    return tn_add_out(ctx, big, row, tn_int(1), out) && expect("add", out, LAST, 11) &&
           tn_neg_out(ctx, big, out) && expect("neg", out, LAST, -9) &&
           tn_t_copy_out(ctx, big, out) && expect("t_copy", out, LAST, 9) &&
           tn_flip_out(ctx, big, TN_INTS(0, 1), out) && expect("flip", out, 0, 9) &&
           tn_constant_pad_nd_out(ctx, big, TN_INTS(1, 0, 1, 0), tn_int(0), out) &&
           expect("pad", out, tn_numel(out) - 1, 9) && tn_mm_out(ctx, big, ones, sums) &&
           expect("mm", sums, ROWS - 1, (int8_t)(COLS + 8));
}

int main(void) {
    tn_fixture_init(&fixture);
    TnThreads *threads = tn_threads_create(ctx, 0);
    ctx->threads = threads;
    TnTensor *big = tn_test_full(&fixture, TN_INT8, TN_INTS(ROWS, COLS), 1);
    if (big)
        ((int8_t *)big->data)[LAST] = 9;
    bool passed = big && check_reductions(big) && check_maps_and_copies(big);
    puts(passed ? "Tensors of over 2^31 elements work." : ctx->message);
    tn_threads_destroy(threads);
    return !(tn_fixture_release(&fixture) && passed);
}
