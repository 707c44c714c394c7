/* Choosing a matrix kernel, packing panels for it, and running it across them. */
#include "kernels/gemm/panels.h"

#include <string.h>

#include "runtime/loops.h"

TN_NUMBER_LOOPS(const TnMatrixKernel, plain_kernel);
TN_SINGLE_LOOPS(const TnMatrixKernel, bfloat16_kernel);
TN_SINGLE_LOOPS(const TnMatrixKernels, widening_kernels);
TN_SINGLE_LOOPS(const TnMatrixKernels, integer_kernels);

const TnMatrixKernel *tn_plain_matrix_kernel(TnIsa isa, TnDtype dtype) {
    return TN_PICK(plain_kernel_loops, isa, dtype);
}

const TnMatrixKernel *tn_next_matrix_kernel(TnIsa isa, TnDtype dtype,
                                            const TnMatrixKernel *previous) {
    const TnMatrixKernel *pairs = TN_PICK(bfloat16_kernel_loops, isa, TN_FLOAT32);
    if (!previous && pairs->multiply && pairs->factor_dtype == dtype && tn_cpu_has(pairs->needs))
        return pairs;
    return previous && previous != pairs ? NULL : tn_plain_matrix_kernel(isa, dtype);
}

const TnMatrixKernel *tn_next_narrow_kernel(TnIsa isa, TnDtype factor_dtype, TnDtype panel_dtype,
                                            const TnMatrixKernel *previous) {
    const TnMatrixKernels *kernels = factor_dtype == TN_FLOAT32
                                         ? TN_PICK(widening_kernels_loops, isa, TN_FLOAT32)
                                         : TN_PICK(integer_kernels_loops, isa, TN_FLOAT32);
    for (const TnMatrixKernel *kernel = previous ? previous + 1 : kernels->items; kernel->multiply;
         kernel++)
        if (kernel->panel_dtype == panel_dtype && tn_cpu_has(kernel->needs))
            return kernel;
    return NULL;
}

TnStripScales tn_scales_at(const TnPanels *panels, int64_t k, int64_t col) {
    const TnMatrixKernel *kernel = panels->kernel;
    const int64_t padded = tn_padded_cols(kernel, panels->cols), first = col & -kernel->nr;
    const int64_t depth = panels->scales.group_depth, rows = tn_panel_rows(kernel, depth);
    const int64_t group = k < depth ? 0 : k / depth;
    const int64_t groups = tn_scale_groups(panels),
                  index = first * groups + group * tn_min(kernel->nr, padded - first) + col - first;
    return (TnStripScales){tn_totals_at(panels, padded) +
                               index * (int64_t)tn_dtype_size(panels->scales.dtype),
                           panels->scales.dtype, rows - tn_panel_rows(kernel, k - group * depth),
                           rows, groups * kernel->nr};
}

/* Casts a few rows at a time into a form that every kernel can pack. */
__attribute__((noinline)) static void cast_and_pack(const TnMatrixKernel *kernel, char *panel,
                                                    TnTile from, int64_t depth, int64_t cols) {
    TnBlock block;
    const int64_t width = tn_padded_cols(kernel, cols), row_size = width * kernel->lane_size;
    const int64_t block_rows = tn_max((int64_t)sizeof block / row_size, 1) * kernel->kr;
    const TnTile cast = tn_dense_tile(&block, kernel->factor_dtype, cols);
    for (int64_t k = 0; k < depth; k += block_rows) {
        int64_t rows = tn_min(block_rows, depth - k);
        tn_copy_tile(kernel->isa, cast, tn_tile_at(from, k, 0), rows, cols);
        kernel->pack(panel + tn_panel_rows(kernel, k) * row_size, width, &cast, rows, cols);
    }
}

void tn_pack_panel(const TnMatrixKernel *kernel, void *panel, TnTile from, int64_t depth,
                   int64_t cols) {
    const int64_t width = tn_padded_cols(kernel, cols);
    if (kernel->pack(panel, width, &from, depth, cols))
        return;
    if (kernel->kr > 1) {
        cast_and_pack(kernel, panel, from, depth, cols);
        return;
    }
    if (cols < width)
        memset(panel, 0, (size_t)(depth * width * kernel->lane_size));
    tn_copy_tile(kernel->isa, tn_dense_tile(panel, kernel->factor_dtype, width), from, depth, cols);
}

void tn_pack_panels(const TnPanels *panels, TnTile from) {
    const TnMatrixKernel *kernel = panels->kernel;
    for (int64_t col = 0; col < panels->cols; col += kernel->nr)
        tn_pack_panel(kernel, tn_panel_at(panels, 0, col).data, tn_tile_at(from, 0, col),
                      panels->depth, tn_min(kernel->nr, panels->cols - col));
}

void tn_multiply_panels(const TnPanels *panels, TnStrip *strip) {
    const TnMatrixKernel *kernel = panels->kernel;
    const int64_t cols = strip->cols;
    char *const out = strip->out, *const addend = strip->addend.data;
    const char *const bias = strip->epilogue.bias;
    for (int64_t col = 0; col < cols; col += kernel->nr) {
        const TnTile panel = tn_panel_at(panels, 0, col);
        const int64_t offset = col * kernel->lane_size;
        strip->cols = tn_min(kernel->nr, cols - col);
        strip->b = panel.data;
        strip->b_stride = panel.row_stride;
        strip->out = out + offset;
        strip->addend.data = addend ? addend + offset * strip->addend.col_stride : NULL;
        strip->epilogue.bias = bias ? bias + offset : NULL;
        tn_multiply_strip(kernel->multiply, strip);
    }
}
