/* Choosing microkernels, and packing panels for them. */
#include "kernels/drivers/panels.h"

#include <string.h>

#include "runtime/loops.h"

TN_NUMBER_LOOPS(const TnProductLoops, product);
TN_SINGLE_LOOPS(const TnPairLoops, product_pairs);

static const TnPairLoops *pair_loops(TnIsa isa) {
    return TN_PICK(product_pairs_loops, isa, TN_FLOAT32);
}

TnDtype tn_factor_dtype(TnIsa isa, TnDtype dtype) {
    return dtype == TN_BFLOAT16 && pair_loops(isa)->available() ? dtype : tn_compute_dtype(dtype);
}

void tn_choose_panels(TnPanels *panels, TnIsa isa, TnDtype factor_dtype) {
    const TnProductLoops *loops = TN_PICK(product_loops, isa, factor_dtype);
    bool pairs = factor_dtype == TN_BFLOAT16;
    TnDtype sum_dtype = tn_compute_dtype(factor_dtype);
    *panels = (TnPanels){.isa = isa,
                         .factor_dtype = factor_dtype,
                         .sum_dtype = sum_dtype,
                         .loops = loops,
                         .multiply = pairs ? pair_loops(isa)->multiply : loops->multiply,
                         .lanes = loops->lanes,
                         .width = loops->panel_width,
                         .lane_size = (int64_t)tn_dtype_size(sum_dtype),
                         .pairs = pairs};
}

/* Whether each pair of bfloat16 can be moved as if it were one float32. */
static bool has_whole_pairs(TnTile from, int64_t depth) {
    return from.row_stride == 1 && from.col_stride % 2 == 0 && depth % 2 == 0 &&
           (uintptr_t)from.data % sizeof(float) == 0;
}

__attribute__((noinline)) static void pack_cast_pairs(const TnPanels *panels, float *panel,
                                                      TnTile from, int64_t depth, int64_t cols) {
    TnBlock block;
    int64_t width = tn_padded_cols(panels, cols);
    int64_t block_rows = tn_max((int64_t)sizeof block / panels->lane_size / width, 1) * 2;
    TnTile cast = tn_dense_tile(&block, TN_BFLOAT16, cols);
    for (int64_t k = 0; k < depth; k += block_rows) {
        int64_t rows = tn_min(block_rows, depth - k);
        tn_copy_tile(panels->isa, cast, tn_tile_at(from, k, 0), rows, cols);
        pair_loops(panels->isa)->pack(panel + k / 2 * width, width, &cast, rows, cols);
    }
}

static void pack_pairs(const TnPanels *panels, void *panel, TnTile from, int64_t depth,
                       int64_t cols) {
    int64_t width = tn_padded_cols(panels, cols);
    if (from.dtype == TN_BFLOAT16 && from.col_stride == 1) {
        pair_loops(panels->isa)->pack(panel, width, &from, depth, cols);
    } else if (from.dtype == TN_BFLOAT16 && has_whole_pairs(from, depth)) {
        TnTile pairs = {from.data, TN_FLOAT32, from.col_stride / 2, 1};
        panels->loops->pack(panel, width, &pairs, depth / 2, cols);
    } else {
        pack_cast_pairs(panels, panel, from, depth, cols);
    }
}

void tn_pack_panel(const TnPanels *panels, void *panel, TnTile from, int64_t depth, int64_t cols) {
    int64_t width = tn_padded_cols(panels, cols);
    if (panels->pairs) {
        pack_pairs(panels, panel, from, depth, cols);
    } else if (tn_loops_read(panels, from.dtype) &&
               (from.col_stride == 1 || from.row_stride == 1)) {
        panels->loops->pack(panel, width, &from, depth, cols);
    } else {
        if (cols < width)
            memset(panel, 0, (size_t)(depth * width * panels->lane_size));
        tn_copy_tile(panels->isa, tn_dense_tile(panel, panels->sum_dtype, width), from, depth,
                     cols);
    }
}

void tn_pack_panels(const TnPanels *panels, void *packed, TnTile from, int64_t depth,
                    int64_t cols) {
    for (int64_t col = 0; col < cols; col += panels->width)
        tn_pack_panel(panels, tn_panel_at(panels, packed, depth, cols, 0, col),
                      tn_tile_at(from, 0, col), depth, tn_min(panels->width, cols - col));
}
