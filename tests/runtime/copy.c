/* The copy driver, on drawn shapes and strides, against a copy made one element at a time. */
#include <string.h>

#include "tests/support/support.h"

static int64_t draw(int64_t bound) {
    fixture->random = fixture->random * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(fixture->random >> 33) % bound;
}

static TnDtype draw_dtype(void) {
    TnDtype dtype;
    do
        dtype = (TnDtype)draw(TN_DTYPE_LIMIT);
    while (!tn_dtype_in(dtype, TN_EVERY_DTYPE));
    return dtype;
}

/* A view of `sizes` into a larger tensor, and a twin of that tensor. */
typedef struct Window {
    TnTensor view;
    TnTensor *whole, *twin;
} Window;

static Window open_window(const TnTensor *layout, int64_t first, int64_t room) {
    Window window = {*layout, tn_test_random(fixture, layout->dtype, TN_INTS(room), 0, 100),
                     OUT(layout->dtype, TN_INTS(room))};
    memcpy(window.twin->data, window.whole->data, tn_nbytes(window.whole));
    window.view.data = (char *)window.whole->data + (size_t)first * tn_dtype_size(layout->dtype);
    return window;
}

/* Dimensions in any order, some stepped, padded or reversed, and for a source some broadcast. */
static Window draw_window(TnDtype dtype, TnIntList sizes, bool is_source) {
    TnTensor view;
    ASSERT_OK(tn_tensor_wrap(ctx, &view, dtype, sizes, NULL));
    int order[TN_MAX_RANK] = {0};
    for (int dim = 0; dim < view.rank; dim++) {
        int place = draw(2) ? dim : (int)draw(dim + 1);
        order[dim] = order[place];
        order[place] = dim;
    }
    int64_t room = draw(6) ? 1 : 2 + draw(2), first = 0;
    for (int position = view.rank - 1; position >= 0; position--) {
        int dim = order[position];
        view.strides[dim] = is_source && !draw(8) ? 0 : draw(8) ? room : -room;
        first += view.strides[dim] < 0 ? (view.sizes[dim] - 1) * room : 0;
        room = room * view.sizes[dim] + (draw(4) ? 0 : draw(3));
    }
    return open_window(&view, first, room);
}

static void store_cast(TnScalar value, TnDtype dtype, void *element) {
    tn_scalar_store(tn_is_half(dtype) ? tn_float((float)tn_scalar_real(value)) : value, dtype,
                    element);
}

/* Also checks that the gaps of the target are left alone. */
static void check_copy(Window to, const TnTensor *from) {
    size_t to_size = tn_dtype_size(to.view.dtype), from_size = tn_dtype_size(from->dtype);
    char *expected = (char *)to.twin->data + ((char *)to.view.data - (char *)to.whole->data);
    int64_t index[TN_MAX_RANK];
    TnIntList position = {index, (size_t)from->rank};
    for (int64_t i = 0, count = tn_numel(from); i < count; i++) {
        tn_offset_to_index(tn_sizes(from), i, index);
        char *target = expected + tn_index_to_offset(&to.view, position) * (int64_t)to_size;
        char *source = (char *)from->data + tn_index_to_offset(from, position) * (int64_t)from_size;
        if (from->dtype == to.view.dtype)
            memcpy(target, source, to_size);
        else
            store_cast(tn_scalar_load(from->dtype, source), to.view.dtype, target);
        TnDtype part = tn_real_dtype(from->dtype);
        if (tn_is_complex(from->dtype) && tn_is_complex(to.view.dtype))
            store_cast(tn_scalar_load(part, source + from_size / 2), tn_real_dtype(to.view.dtype),
                       target + to_size / 2);
    }
    ASSERT_OK(tn_tensor_copy(ctx, &to.view, from));
    ck_assert_msg(memcmp(to.whole->data, to.twin->data, tn_nbytes(to.whole)) == 0,
                  "shape %s, from %s %s to %s %s", TN_SIZES_TEXT(from), tn_dtype_name(from->dtype),
                  tn_ints_text((TnIntList){from->strides, position.count}).chars,
                  tn_dtype_name(to.view.dtype),
                  tn_ints_text((TnIntList){to.view.strides, position.count}).chars);
}

static void check_drawn_copy(TnIntList sizes, bool casts) {
    TnDtype dtype = draw_dtype();
    Window from = draw_window(dtype, sizes, true);
    check_copy(draw_window(casts ? draw_dtype() : dtype, sizes, false), &from.view);
}

START_TEST(copies_between_drawn_layouts) {
    for (int round = 0; round < 600; round++) {
        int64_t sizes[5], room = 3000;
        size_t rank = (size_t)draw(6);
        for (size_t dim = 0; dim < rank; dim++) {
            sizes[dim] = 1 + draw(draw(2) && room > 8 ? (room < 140 ? room : 140) : 5);
            room /= sizes[dim];
        }
        check_drawn_copy((TnIntList){sizes, rank}, round % 3 == 0);
    }
}
END_TEST

START_TEST(threads_share_out_drawn_layouts) {
    ctx->threads = test_threads();
    for (int round = 0; round < 12; round++) {
        int64_t few = 1 + draw(4), some = 1 + draw(round % 2 ? 3 : 300);
        check_drawn_copy(TN_INTS(few, some, 70000 / few / some), round % 3 == 0);
    }
}
END_TEST

static void check_transpose(TnDtype dtype, int64_t rows, int64_t cols) {
    TnTensor *from = tn_test_random(fixture, dtype, TN_INTS(cols, rows), 0, 100), layout;
    ASSERT_OK(tn_view_transpose(ctx, from, 0, 1));
    ASSERT_OK(tn_tensor_wrap(ctx, &layout, dtype, TN_INTS(rows, cols), NULL));
    check_copy(open_window(&layout, 1, rows * cols + 2), from);
}

START_TEST(transposes_around_every_vector_width) {
    static const TnDtype dtypes[] = {TN_UINT8, TN_INT16, TN_FLOAT32, TN_FLOAT64};
    static const int64_t widths[] = {2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 63, 64, 65};
    for (size_t d = 0; d < TN_COUNT(dtypes); d++) {
        for (size_t w = 0; w < TN_COUNT(widths); w++) {
            int64_t length = widths[w] <= 8 ? 2111 : 193;
            check_transpose(dtypes[d], widths[w], length);
            check_transpose(dtypes[d], length, widths[w]);
            check_transpose(dtypes[d], widths[w], widths[draw(TN_COUNT(widths))]);
        }
    }
}
END_TEST

START_TEST(rows_of_every_length_are_copied_and_filled) {
    static const TnDtype dtypes[] = {TN_UINT8, TN_INT16, TN_FLOAT32, TN_FLOAT64};
    static const int64_t steps[] = {1, 0, -1, 2};
    for (size_t i = 0; i < TN_COUNT(dtypes) * TN_COUNT(steps); i++) {
        for (int64_t cols = 1; cols <= 130; cols++) {
            TnTensor to, from;
            ASSERT_OK(
                tn_tensor_wrap(ctx, &to, dtypes[i / TN_COUNT(steps)], TN_INTS(2, cols), NULL));
            from = to;
            to.strides[0] = cols + 1;
            from.strides[0] = 2 * cols;
            from.strides[1] = steps[i % TN_COUNT(steps)];
            Window source = open_window(&from, cols, 5 * cols);
            check_copy(open_window(&to, 1, 2 * cols + 3), &source.view);
        }
    }
}
END_TEST

START_TEST(complex_numbers_keep_both_parts) {
    TnTensor *parts = TENSOR(TN_FLOAT32, TN_INTS(7), 9, 1, 2, 0, 4, 0, 0), numbers;
    /* Aligned for their parts, but not for a whole number. */
    ASSERT_OK(tn_tensor_wrap(ctx, &numbers, TN_COMPLEX64, TN_INTS(3), (float *)parts->data + 1));
    TnTensor *wide = OUT(TN_COMPLEX128, TN_INTS(3)), *flags = OUT(TN_BOOL, TN_INTS(3));
    ASSERT_OK(tn_tensor_copy(ctx, wide, &numbers) && tn_tensor_copy(ctx, flags, &numbers));
    for (int i = 0; i < 6; i++)
        ck_assert(((double *)wide->data)[i] == tn_test_element(parts, i + 1));
    ASSERT_EQUAL(flags, TENSOR(TN_BOOL, TN_INTS(3), 1, 1, 0));
}
END_TEST

START_TEST(doubles_reach_halves_by_way_of_float32_as_in_pytorch) {
    TnTensor *out = OUT(TN_FLOAT16, TN_INTS(1));
    ASSERT_OK(tn_tensor_copy(ctx, out, TENSOR(TN_FLOAT64, TN_INTS(1), 1 + 0x1p-11 + 0x1p-40)));
    ck_assert(tn_test_element(out, 0) == 1);
}
END_TEST

START_TEST(shapes_must_broadcast) {
    ASSERT_REFUSED(tn_tensor_copy(ctx, OUT(TN_INT8, TN_INTS(2, 3)), OUT(TN_INT8, TN_INTS(2))),
                   "shape [2] cannot be broadcast to [2, 3]");
}
END_TEST

TN_SUITE(copies_between_drawn_layouts, threads_share_out_drawn_layouts,
         transposes_around_every_vector_width, rows_of_every_length_are_copied_and_filled,
         complex_numbers_keep_both_parts, doubles_reach_halves_by_way_of_float32_as_in_pytorch,
         shapes_must_broadcast)
