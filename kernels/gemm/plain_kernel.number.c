/* The matrix kernel whose factors and sums have one type. */
#include "kernels/gemm/microkernel.h"
#include "runtime/match.h"
#include "runtime/simd/stored.h"
#include "runtime/simd/transpose.h"

static void multiply(const TnStrip *strip) {
    multiply_strip(strip, (Factors){vec_fma, ELEM_BYTES, 1});
}

TN_INLINE Vec load_as(TnDtype dtype, const void *data, int64_t index, size_t count) {
    Storage storage = ELEM_IS_FLOAT32 ? storage_of(dtype) : STORED_PLAIN;
    return vec_load_stored((const char *)data + index * (int64_t)stored_size(storage), storage,
                           count);
}

/* Gives `loop` a constant dtype, where instructions convert halves and size is no concern. */
TN_INLINE void for_dtype_of_b(void loop(const TnStrip *, TnDtype), const TnStrip *strip) {
#if ELEM_IS_FLOAT32 && defined(HAS_FLOAT16) && !TN_SMALL
    if (strip->b_dtype == TN_FLOAT16)
        loop(strip, TN_FLOAT16);
    else if (strip->b_dtype == TN_BFLOAT16)
        loop(strip, TN_BFLOAT16);
    else
        loop(strip, ELEM_DTYPE);
#else
    loop(strip, strip->b_dtype);
#endif
}

/* Rows of b that one row of a runs along together. */
enum { ROW_STEPS = 4 };

/* Adds `steps` rows of b from `k`, each times its element of a, to the sums of `cols` columns. */
TN_INLINE void add_rows(Vec *sums, const TnStrip *strip, TnDtype dtype, int64_t k, int steps,
                        int64_t first, int64_t cols) {
    const void *b = strip->b;
    const int64_t stride = strip->b_stride, whole = cols / LANES;
    int64_t index = k * stride + first;
    Vec factors[ROW_STEPS];
    TN_UNROLL
    for (int i = 0; i < steps; i++)
        factors[i] = vec_splat(((const Elem *)strip->a.data)[(k + i) * strip->a.col_stride]);
    for (int64_t v = 0; v < whole; v++, index += LANES) {
        Vec sum = sums[v];
        TN_UNROLL
        for (int i = 0; i < steps; i++)
            sum = vec_fma(factors[i], load_as(dtype, b, index + i * stride, LANES), sum);
        sums[v] = sum;
    }
    if (cols % LANES == 0)
        return;
    TN_UNROLL
    for (int i = 0; i < steps; i++)
        sums[whole] = vec_fma(
            factors[i], load_as(dtype, b, index + i * stride, (size_t)cols % LANES), sums[whole]);
}

TN_INLINE void multiply_row_as(const TnStrip *strip, TnDtype dtype) {
    enum { VECTORS = 2 * sizeof(TnBlock) / sizeof(Vec) };
    for (int64_t first = 0; first < strip->cols; first += VECTORS * LANES) {
        const int64_t cols = tn_min(strip->cols - first, VECTORS * LANES);
        Vec sums[VECTORS];
        memset(sums, 0, (size_t)(cols + LANES - 1) / LANES * sizeof(Vec));
        int64_t k = 0;
        for (; k + ROW_STEPS <= strip->depth; k += ROW_STEPS)
            add_rows(sums, strip, dtype, k, ROW_STEPS, first, cols);
        for (; k < strip->depth; k++)
            add_rows(sums, strip, dtype, k, 1, first, cols);
        for (int64_t col = 0; col < cols; col += LANES)
            finish_vector(strip, sums[col / LANES], 0, first + col);
    }
}

static void multiply_row(const TnStrip *strip) {
    for_dtype_of_b(multiply_row_as, strip);
}

#if ELEM_IS_FLOAT
/* Columns whose dot products run together, to hide the latency of each. */
enum { DOTS = LANES < 8 ? LANES : 8 };

TN_INLINE void dot_step(Vec *sums, const Elem *a, const void *b, TnDtype dtype,
                        const int64_t *starts, int64_t k, size_t count) {
    Vec factor = vec_load_upto(a + k, count);
    TN_UNROLL
    for (int i = 0; i < DOTS; i++)
        sums[i] = vec_fma(factor, load_as(dtype, b, starts[i] + k, count), sums[i]);
}

/* The lanes of `partial[i]` add up to the product of `a` with column `col + i`. */
TN_INLINE void dot_columns(Vec *partial, const TnStrip *strip, TnDtype dtype, const Elem *a,
                           int64_t col) {
    int64_t starts[DOTS];
    Vec sums[DOTS];
    TN_UNROLL
    for (int i = 0; i < DOTS; i++) {
        starts[i] = tn_min(col + i, strip->cols - 1) * strip->b_stride;
        sums[i] = (Vec){0};
    }
    int64_t k = 0;
    for (; k + LANES <= strip->depth; k += LANES)
        dot_step(sums, a, strip->b, dtype, starts, k, LANES);
    if (k < strip->depth)
        dot_step(sums, a, strip->b, dtype, starts, k, (size_t)(strip->depth - k));
    TN_UNROLL
    for (int i = 0; i < DOTS; i++)
        partial[i] = sums[i];
}

/* Lane i of the result is the sum of the lanes of `vectors[i]`. */
TN_INLINE Vec sum_each(Vec *vectors) {
    TN_UNROLL
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
        const int half = LANES >> round;
        TN_UNROLL
        for (int i = 0; i < half; i++)
            vectors[i] = vec_zip(vectors[i], vectors[i + half], 0) +
                         vec_zip(vectors[i], vectors[i + half], 1);
    }
    return vectors[0];
}

TN_INLINE void multiply_columns_as(const TnStrip *strip, TnDtype dtype) {
    for (int64_t col = 0; col < strip->cols; col += LANES) {
        for (int64_t row = 0; row < strip->rows; row++) {
            const Elem *a = (const Elem *)strip->a.data + row * strip->a.row_stride;
            Vec partial[LANES];
            for (int i = 0; i < LANES; i += DOTS) {
                if (col + i < strip->cols)
                    dot_columns(partial + i, strip, dtype, a, col + i);
                else
                    memset(partial + i, 0, DOTS * sizeof(Vec));
            }
            finish_vector(strip, sum_each(partial), row, col);
        }
    }
}

static void multiply_columns(const TnStrip *strip) {
    for_dtype_of_b(multiply_columns_as, strip);
}
#endif

TN_INLINE void pack_rows(Elem *panel, int64_t width, TnTile from, int64_t depth, int64_t cols) {
    for (int64_t k = 0; k < depth; k++, panel += width) {
        int64_t col = 0, start = k * from.row_stride;
        for (; col + LANES <= cols; col += LANES)
            vec_store(panel + col, load_as(from.dtype, from.data, start + col, LANES));
        if (col < cols)
            vec_store(panel + col,
                      load_as(from.dtype, from.data, start + col, (size_t)(cols - col)));
    }
}

#if LANES <= 16
TN_INLINE void load_square(Vec *square, TnDtype dtype, const TnTile *from, int64_t k, int64_t col) {
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        square[i] = load_as(dtype, from->data, (col + i) * from->col_stride + k, LANES);
}

__attribute__((noinline)) static void load_edge(Vec *square, const TnTile *from, int64_t k,
                                                int64_t col, int64_t depth, int64_t cols) {
    size_t count = (size_t)tn_min(depth - k, LANES);
    for (int64_t i = 0; i < LANES; i++)
        square[i] = col + i < cols
                        ? load_as(from->dtype, from->data, (col + i) * from->col_stride + k, count)
                        : (Vec){0};
}

static void pack_columns(Elem *panel, int64_t width, TnTile from, int64_t depth, int64_t cols) {
    for (int64_t col = 0; col < cols; col += LANES) {
        for (int64_t k = 0; k < depth; k += LANES) {
            Vec square[LANES], edge[LANES];
            if (col + LANES > cols || k + LANES > depth) {
                load_edge(edge, &from, k, col, depth, cols);
                TN_UNROLL
                for (int i = 0; i < LANES; i++)
                    square[i] = edge[i];
            } else if (ELEM_IS_FLOAT32 && from.dtype == TN_FLOAT16) {
                load_square(square, TN_FLOAT16, &from, k, col);
            } else if (ELEM_IS_FLOAT32 && from.dtype == TN_BFLOAT16) {
                load_square(square, TN_BFLOAT16, &from, k, col);
            } else {
                load_square(square, ELEM_DTYPE, &from, k, col);
            }
            vec_interleave(square, LANES);
            TN_UNROLL
            for (int i = 0; i < LANES; i++)
                if (k + i < depth)
                    vec_store(panel + (k + i) * width + col, square[i]);
        }
    }
}
#else
static void pack_columns(Elem *panel, int64_t width, TnTile from, int64_t depth, int64_t cols) {
    for (int64_t k = 0; k < depth; k++, panel += width) {
        vec_store(panel + (cols - 1) / LANES * LANES, (Vec){0});
        for (int64_t col = 0; col < cols; col++)
            panel[col] = ((const Elem *)from.data)[col * from.col_stride + k];
    }
}
#endif

#define READ_DTYPES                                                                                \
    (TN_ONLY(ELEM_DTYPE) | (ELEM_IS_FLOAT32 ? TN_ONLY(TN_FLOAT16) | TN_ONLY(TN_BFLOAT16) : 0))

static bool pack(void *panel, int64_t width, const TnTile *from, int64_t depth, int64_t cols) {
    TN_ONLY_IF(tn_dtype_in(from->dtype, READ_DTYPES) &&
               (from->col_stride == 1 || from->row_stride == 1));
    if (from->col_stride == 1)
        pack_rows(panel, width, *from, depth, cols);
    else
        pack_columns(panel, width, *from, depth, cols);
    return true;
}

const TnMatrixKernel TN_LOOP(plain_kernel) = {
    .name = "plain",
    .isa = TARGET_ISA,
    .factor_dtype = ELEM_DTYPE,
    .sum_dtype = ELEM_DTYPE,
    .panel_dtype = ELEM_DTYPE,
    .lanes = LANES,
    .lane_size = ELEM_BYTES,
    .nr = PANEL_WIDTH,
    .kr = 1,
    .masks_b = MASKS_B,
    .row_dtypes = READ_DTYPES,
    .multiply = multiply,
#if ELEM_IS_FLOAT
    .multiply_columns = multiply_columns,
#endif
    .multiply_row = multiply_row,
    .pack = pack,
};
