/*
 * The microkernel for narrow weights, of which several steps of k share each 32-bit lane.
 *
 * A lane is taken apart into operands that the CPU can multiply. Few rows do that in registers, as
 * they wait for memory anyway. Many rows share a copy of the panel that was widened once.
 */
#ifndef TENON_KERNELS_GEMM_NARROW_MICROKERNEL_H
#define TENON_KERNELS_GEMM_NARROW_MICROKERNEL_H

#include "kernels/gemm/microkernel.h"
#include "runtime/simd/words.h"

/* The tallest tile that leaves registers for taking lanes apart. */
enum { FEW_TILE_ROWS = 4 };

/* The bits of operands and sums, whatever their type. */
typedef Words Tile[TN_MR][TILE_VECTORS];

typedef struct Form {
    int parts; /* operands in a lane. Each is multiplied by 4 bytes of a. */
    Words (*part)(Words lanes, int index);
    Words (*multiply_add)(Words a, Words b, Words sum);
    Vec (*to_float)(Words sum); /* NULL for int32 sums that are never scaled */
    int most_steps;             /* after which a sum might overflow, or 0 */
    bool has_float_factors;
    bool is_widened; /* b has a row for each part */
    /* Each product is of two rows of a, two columns of b and two parts, as with Arm's i8mm. */
    bool by_squares;
} Form;

TN_INLINE Words load_words(const void *from) {
    return (Words)vec_load(from);
}

/* With few registers, compilers spill by regrouping integer sums, or load operands twice. */
TN_INLINE Words pinned(Words words) {
#ifdef X86
    __asm__("" : "+v"(words));
#endif
    return words;
}

/* The scales. */

typedef struct Groups {
    const char *scales;
    int64_t stride, left;
} Groups;

TN_INLINE Groups first_group(const TnStrip *strip, int64_t col) {
    const TnStripScales *scales = &strip->scales;
    const int64_t size = scales->dtype == TN_FLOAT32 ? 4 : 2;
    const int64_t index = col / PANEL_WIDTH * scales->panel_stride + col % PANEL_WIDTH;
    return scales->data
               ? (Groups){scales->data + index * size, strip->b_stride * size, scales->first_rows}
               : (Groups){.left = INT64_MAX};
}

TN_INLINE void load_scales(Vec *scales, const TnStrip *strip, Groups groups, int vectors) {
    TN_UNROLL
    for (int v = 0; v < vectors; v++) {
        if (!groups.scales)
            scales[v] = vec_splat(1);
        else if (strip->scales.dtype == TN_FLOAT32)
            scales[v] = vec_load((const float *)groups.scales + v * LANES);
        else
            scales[v] = vec_load_bfloat16((const uint16_t *)groups.scales + v * LANES, LANES);
    }
}

TN_INLINE void pass_steps(Groups *groups, const TnStrip *strip, int64_t steps) {
    if ((groups->left -= steps) == 0)
        *groups = (Groups){groups->scales + groups->stride, groups->stride, strip->scales.rows};
}

/* Widening. */

/*
 * Floats are scaled here, and make a panel for the plain kernel. Integers are scaled once they have
 * been summed, and their rows are always a full panel's width apart.
 */
TN_INLINE void widen_vectors(const TnStrip *strip, int64_t col, int vectors, Form form) {
    const int64_t stride = strip->b_stride,
                  to_stride = form.has_float_factors ? stride : PANEL_WIDTH;
    const Elem *b = (const Elem *)strip->b + col;
    Elem *to = (Elem *)strip->widened + col;
    Groups groups = form.has_float_factors ? first_group(strip, col) : (Groups){.left = INT64_MAX};
    for (int64_t left = strip->depth, count; left > 0; left -= count) {
        count = tn_min(left, groups.left);
        Vec scales[TILE_VECTORS];
        load_scales(scales, strip, groups, vectors);
        for (int64_t k = 0; k < count; k++, b += stride, to += form.parts * to_stride) {
            TN_UNROLL
            for (int v = 0; v < vectors; v++) {
                const Words lanes = load_words(b + v * LANES);
                TN_ALWAYS_UNROLL
                for (int i = 0; i < form.parts; i++) {
                    const Vec part = (Vec)form.part(lanes, i);
                    vec_store(to + i * to_stride + v * LANES,
                              form.has_float_factors ? part * scales[v] : part);
                }
            }
        }
        pass_steps(&groups, strip, count);
    }
}

TN_INLINE void widen_panel(const TnStrip *strip, Form form) {
    if (!TN_SMALL && strip->cols > PANEL_WIDTH - LANES)
        widen_vectors(strip, 0, TILE_VECTORS, form);
    else
        for (int64_t col = 0; col < strip->cols; col += LANES)
            widen_vectors(strip, col, 1, form);
}

/* One tile. */

/* One row of floats waits on the latency of its sums, unless the parts have a sum each. */
TN_INLINE int sum_rows(Place at, Form form) {
    if (form.has_float_factors && at.rows == 1)
        return form.parts < 4 ? form.parts : 4;
    return form.by_squares ? (at.rows + 1) / 2 * 2 : at.rows;
}

#ifdef NEON
TN_INLINE void add_squares(Tile sums, const char *a, int64_t a_stride, const Elem *b,
                           int64_t b_stride, Place at, Form form) {
    Words pairs[TN_MR / 2];
    TN_ALWAYS_UNROLL
    for (int r = 0; r < at.rows; r += 2) {
        const int8_t *row = (const int8_t *)a + r * a_stride;
        pairs[r / 2] =
            (Words)vcombine_s8(vld1_s8(row), vld1_s8(at.rows > 1 ? row + a_stride : row));
    }
    TN_ALWAYS_UNROLL
    for (int i = 0; i < 2 * at.vectors; i++) {
        const Words columns = load_words(b + i % 2 * b_stride + i / 2 * LANES);
        TN_ALWAYS_UNROLL
        for (int r = 0; r < at.rows; r += 2)
            sums[r + i % 2][i / 2] =
                form.multiply_add(pairs[r / 2], columns, sums[r + i % 2][i / 2]);
    }
}
#endif

TN_INLINE void add_parts(Tile sums, const char *a, int64_t a_stride, const Elem *b,
                         int64_t b_stride, Place at, Form form) {
#ifdef NEON
    if (form.by_squares) {
        add_squares(sums, a, a_stride, b, b_stride, at, form);
        return;
    }
#endif
    TN_ALWAYS_UNROLL
    for (int i = 0; i < form.parts; i++) {
        Words b_row[TILE_VECTORS];
        TN_ALWAYS_UNROLL
        for (int v = 0; v < at.vectors; v++)
            b_row[v] = form.is_widened ? pinned(load_words(b + i * b_stride + v * LANES))
                                       : form.part(load_words(b + v * LANES), i);
        TN_ALWAYS_UNROLL
        for (int r = 0; r < at.rows; r++) {
            int32_t bits;
            memcpy(&bits, a + r * a_stride + i * ELEM_BYTES, sizeof bits);
            Words *row = sums[at.rows == 1 ? i % sum_rows(at, form) : r];
            TN_ALWAYS_UNROLL
            for (int v = 0; v < at.vectors; v++)
                row[v] = form.multiply_add(bits + (Words){0}, b_row[v], row[v]);
        }
    }
}

/* The sums of one vector of one row, wherever the form has kept them. */
TN_INLINE Words sum_at(Tile sums, int r, int v, Place at, Form form) {
#ifdef NEON
    if (form.by_squares) {
        const int64x2_t left = (int64x2_t)sums[r & ~1][v], right = (int64x2_t)sums[r | 1][v];
        return (Words)(r % 2 ? vzip2q_s64(left, right) : vzip1q_s64(left, right));
    }
#endif
    Words sum = sums[r][v];
    TN_ALWAYS_UNROLL
    for (int i = at.rows; i < sum_rows(at, form); i++)
        sum = (Words)((Vec)sum + (Vec)sums[i][v]);
    return sum;
}

/* Addresses are integers, as they may run past the memory's end. */
typedef struct Steps {
    const char *a;
    const Elem *b;
    int64_t a_stride, b_stride;
    uintptr_t upcoming, upcoming_step;
} Steps;

/* A low tile is the only one to read its part of b, and asks for that. Others ask for the next. */
TN_INLINE void take_step(Tile sums, Steps *from, Place at, Form form) {
    if (PREFETCHES && at.rows <= 2) {
        TN_UNROLL
        for (int line = 0; line < at.vectors * VECTOR_BYTES; line += TN_CACHE_LINE)
            prefetch(from->b, STREAM_AHEAD / 2 + (size_t)line);
    } else if (PREFETCHES) {
        __builtin_prefetch((const void *)from->upcoming, 0, 2); /* NOLINT(*-int-to-ptr) */
        from->upcoming += from->upcoming_step;
    }
    add_parts(sums, from->a, from->a_stride, from->b, from->b_stride, at, form);
    from->a += form.parts * ELEM_BYTES;
    from->b += (form.is_widened ? form.parts : 1) * from->b_stride;
}

TN_INLINE void clear_sums(Tile sums, Place at, Form form) {
    TN_ALWAYS_UNROLL
    for (int r = 0; r < sum_rows(at, form); r++) {
        TN_ALWAYS_UNROLL
        for (int v = 0; v < at.vectors; v++)
            sums[r][v] = (Words){0};
    }
}

/* `totals` has rows as wide as a panel. */
TN_INLINE void add_to_totals(Elem *totals, Tile sums, const TnStrip *strip, Groups groups, Place at,
                             Form form) {
    if (at.rows > 2) /* a tall tile's sums need the registers, so its totals must stay in memory */
        __asm__ volatile("" : "+r"(totals));
    Vec scales[TILE_VECTORS];
    load_scales(scales, strip, groups, at.vectors);
    FOR_EACH_SUM(r, v, at) {
        Elem *total = totals + r * PANEL_WIDTH + v * LANES;
        vec_store(total,
                  vec_fma(form.to_float(sum_at(sums, r, v, at, form)), scales[v], vec_load(total)));
    }
}

/* The usual group of 4-bit weights, whose steps are worth unrolling. */
enum { USUAL_STEPS = 32 / 8 };

#ifdef HAS_FMA
#define UNROLLS_GROUPS (!TN_SMALL)
#else
#define UNROLLS_GROUPS 0
#endif

TN_INLINE void sum_groups(Elem *totals, const TnStrip *shared, Steps *from, Place at, Form form) {
    /* Stores cannot change a copy, so its fields need not be read again. */
    const TnStrip strip = {
        .depth = shared->depth, .b_stride = shared->b_stride, .scales = shared->scales};
    FOR_EACH_SUM(r, v, at)
        vec_store(totals + r * PANEL_WIDTH + v * LANES, (Vec){0});
    Groups groups = first_group(&strip, at.col);
    int64_t left = strip.depth;
    Tile sums;
    if (UNROLLS_GROUPS && !form.has_float_factors && at.vectors == TILE_VECTORS && groups.scales &&
        strip.scales.rows == USUAL_STEPS) {
        for (; left > 0; left -= USUAL_STEPS, groups.scales += groups.stride) {
            clear_sums(sums, at, form);
            TN_UNROLL
            for (int i = 0; i < USUAL_STEPS; i++)
                take_step(sums, from, at, form);
            add_to_totals(totals, sums, &strip, groups, at, form);
        }
    }
    for (int64_t count; left > 0; left -= count) {
        count = tn_min(tn_min(left, groups.left), form.most_steps ? form.most_steps : left);
        clear_sums(sums, at, form);
        for (int64_t i = 0; i < count; i++)
            take_step(sums, from, at, form);
        add_to_totals(totals, sums, &strip, groups, at, form);
        pass_steps(&groups, &strip, count);
    }
}

TN_INLINE void multiply_narrow_tile(const TnStrip *strip, Steps *from, Place at, Form form) {
    const int64_t stride = strip->out_stride;
    Elem *out = (Elem *)strip->out + at.row * stride + at.col;
    if (!form.to_float) {
        Tile sums;
        clear_sums(sums, at, form);
        for (int64_t left = strip->depth; left > 0; left--)
            take_step(sums, from, at, form);
        FOR_EACH_SUM(r, v, at)
            vec_store(out + r * stride + v * LANES, (Vec)sum_at(sums, r, v, at, form));
        return;
    }
    _Alignas(VECTOR_BYTES) Elem totals[TN_MR * PANEL_WIDTH];
    sum_groups(totals, strip, from, at, form);
    FOR_EACH_SUM(r, v, at) {
        const Vec total = vec_load(totals + r * PANEL_WIDTH + v * LANES);
        if (form.has_float_factors)
            finish_vector(strip, total, at.row + r, at.col + v * LANES);
        else
            vec_store(out + r * stride + v * LANES, total);
    }
}

/* A strip. */

/* Whether registers are left for a full tile. */
TN_INLINE bool is_for_many_rows(Form form) {
    return form.is_widened || form.parts == 1;
}

TN_INLINE void multiply_narrow_tiles(const TnStrip *strip, int64_t col, int vectors, Form form) {
    const Elem *b = (const Elem *)(form.is_widened ? strip->widened : strip->b) +
                    col / PANEL_WIDTH * strip->panel_stride + col % PANEL_WIDTH;
    Steps from = {.a_stride = strip->a.row_stride * (int64_t)tn_dtype_size(strip->a.dtype),
                  .b_stride = form.is_widened ? PANEL_WIDTH : strip->b_stride,
                  .upcoming = (uintptr_t)b + STREAM_AHEAD / 2,
                  .upcoming_step = strip->rows <= 2 * FEW_TILE_ROWS ? TN_CACHE_LINE : 0};
    if (strip->upcoming.runs) {
        const int64_t steps = tn_max(strip->rows / TN_MR * strip->depth, 1);
        from.upcoming = (uintptr_t)strip->upcoming.data;
        from.upcoming_step =
            (uintptr_t)tn_min(tn_ceil_div(strip->upcoming.bytes, steps), TN_CACHE_LINE);
    }
    for (int64_t row = 0, height; row < strip->rows; row += height) {
        const int64_t left = strip->rows - row;
        from.a = strip->a.data + row * from.a_stride;
        from.b = b;
        if (is_for_many_rows(form) && left >= TN_MR && left != 2 * FEW_TILE_ROWS && LANES > 1)
            multiply_narrow_tile(strip, &from, (Place){row, col, height = TN_MR, vectors}, form);
        else if (!TN_SMALL && left >= FEW_TILE_ROWS)
            multiply_narrow_tile(strip, &from, (Place){row, col, height = FEW_TILE_ROWS, vectors},
                                 form);
        else if (!TN_SMALL && left >= 2)
            multiply_narrow_tile(strip, &from, (Place){row, col, height = 2, vectors}, form);
        else
            multiply_narrow_tile(strip, &from, (Place){row, col, height = 1, vectors}, form);
    }
}

TN_INLINE void multiply_narrow_strip(const TnStrip *strip, Form form) {
    const bool has_every_width = !TN_SMALL && TILE_VECTORS == 4 && is_for_many_rows(form);
    for (int64_t col = 0, vectors; col < strip->cols; col += vectors * LANES) {
        vectors = tn_ceil_div(strip->cols - col, LANES);
        if (vectors >= TILE_VECTORS)
            multiply_narrow_tiles(strip, col, vectors = TILE_VECTORS, form);
        else if (has_every_width && vectors >= 2)
            multiply_narrow_tiles(strip, col, vectors = 2, form);
        else
            multiply_narrow_tiles(strip, col, vectors = 1, form);
    }
}

/* What every kernel for narrow weights has in common. */
#define NARROW_KERNEL(factor, panel, bits)                                                         \
    .isa = TARGET_ISA, .factor_dtype = (factor), .panel_dtype = (panel), .lanes = LANES,           \
    .lane_size = ELEM_BYTES, .nr = PANEL_WIDTH, .kr = 32 / (bits)

#endif
