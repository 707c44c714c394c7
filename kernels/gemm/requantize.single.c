/* From the sums of integer products to real numbers, through the epilogue, and on to codes. */
#include "kernels/gemm/epilogue.h"
#include "kernels/quantize/quantize_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/simd/words.h"

TnMapLoop TN_LOOP(look_up);

/* Four vectors of results make one of bytes. */
enum { GROUP = 4, GROUP_COLS = GROUP * LANES, MOST_COLS = TN_SMALL ? GROUP_COLS : 256 };

/* A sum stands for (sum - offset) * factor + bias. The offsets have the type of the sums. */
typedef struct Columns {
    Vec offsets[MOST_COLS / LANES], factors[MOST_COLS / LANES], biases[MOST_COLS / LANES];
} Columns;

/* A real x has the code round(clamp(x * inverse, low, high)) + zero_point. */
typedef struct Coding {
    Vec inverse, low, high;
} Coding;

typedef struct Constants {
    Coding sums, out; /* for an out of floats, the last two are the clamp */
    Vec sum_scale, residual_scale;
    Words residual_zero_point, out_zero_point; /* as if the codes were int8 */
    uint32_t flip;                             /* between those and their bytes */
    bool has_integer_sums, rounds, has_residual_codes, has_out_codes;
    bool is_direct; /* from sums straight to codes, so factors and biases include the out's scale */
} Constants;

/* Where a vector of columns is read and written. */
typedef struct Cursor {
    const float *sums;
    const char *residual;
    char *out;
    int64_t vector;
} Cursor;

/* Quantizing never decreases, so a clamp before it only narrows the range of codes. */
static Coding coding_of(TnQParams qparams, const TnClamp *clamp) {
    const Vec min = vec_splat(clamp ? clamp->min : ELEM_LOWEST),
              max = vec_splat(clamp ? clamp->max : ELEM_HIGHEST);
    if (qparams.scale == 0)
        return (Coding){.low = min, .high = max};
    const Vec inverse = vec_splat(1 / qparams.scale);
    const Vec low = vec_splat((float)(qparams.min - qparams.zero_point)),
              high = vec_splat((float)(qparams.max - qparams.zero_point));
    return (Coding){inverse, vec_min(high, vec_max(low, min * inverse)),
                    vec_min(high, vec_max(low, max * inverse))};
}

static Constants constants_of(const TnRequantizing *work, TnQParams out, const TnClamp *clamp) {
    const TnQuantization *codes = work->epilogue.quantization;
    const int32_t shift = codes->is_unsigned ? 128 : 0;
    return (Constants){.sums = coding_of(codes->sums, NULL),
                       .out = coding_of(out, clamp),
                       .sum_scale = vec_splat(codes->sums.scale),
                       .residual_scale = vec_splat(codes->residual.scale),
                       .residual_zero_point = codes->residual.zero_point - shift + (Words){0},
                       .out_zero_point = out.zero_point - shift + (Words){0},
                       .flip = (uint32_t)shift * 0x01010101,
                       .has_integer_sums = work->sums.dtype == TN_INT32,
                       .rounds = codes->sums.scale != 0,
                       .has_residual_codes = codes->residual.scale != 0,
                       .has_out_codes = out.scale != 0,
                       .is_direct = !TN_SMALL && out.scale != 0 && codes->sums.scale == 0 &&
                                    !work->residual.data && !work->epilogue.activate};
}

/* NaN gives the lowest code. */
TN_INLINE Vec clamp_to_codes(Vec x, const Coding *coding) {
    return vec_min(vec_max(x, coding->low), coding->high);
}

TN_INLINE Vec scale_to_codes(Vec x, const Coding *coding) {
    return clamp_to_codes(x * coding->inverse, coding);
}

TN_INLINE void add_residual(Vec *x, int vectors, size_t lanes, Cursor at, const Constants *with) {
    if (!with->has_residual_codes) {
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            x[i] += vec_load_upto((const float *)at.residual + (at.vector + i) * LANES, lanes);
        return;
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++) {
        Words codes = words_load_bytes(at.residual + (at.vector + i) * LANES, lanes);
        codes = (codes ^ (int8_t)with->flip) - with->residual_zero_point;
        x[i] += __builtin_convertvector(codes, Vec) * with->residual_scale;
    }
}

TN_INLINE void make_real(Vec *x, int vectors, size_t lanes, Cursor at, const Columns *columns,
                         const Constants *with) {
    const Vec *offsets = columns->offsets + at.vector;
    if (with->has_integer_sums) {
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            x[i] = __builtin_convertvector((Words)((Bits)x[i] - (Bits)offsets[i]), Vec);
    } else {
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            x[i] -= offsets[i];
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        x[i] = vec_fma(x[i], columns->factors[at.vector + i], columns->biases[at.vector + i]);
    if (with->rounds) {
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            x[i] = vec_round(scale_to_codes(x[i], &with->sums)) * with->sum_scale;
    }
    if (at.residual)
        add_residual(x, vectors, lanes, at, with);
}

/* Without `columns`, the sums are finished but for being stored. */
TN_INLINE void finish_vectors(int vectors, size_t lanes, Cursor at, const Columns *columns,
                              const Constants *with) {
    Vec x[GROUP];
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        x[i] = vec_load(at.sums + (at.vector + i) * LANES);
    if (columns)
        make_real(x, vectors, lanes, at, columns, with);
    if (!with->has_out_codes) {
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            vec_store_upto((float *)at.out + (at.vector + i) * LANES,
                           vec_min(with->out.high, vec_max(with->out.low, x[i])), lanes);
        return;
    }
    Words codes[GROUP];
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        codes[i] = words_round(with->is_direct ? clamp_to_codes(x[i], &with->out)
                                               : scale_to_codes(x[i], &with->out)) +
                   with->out_zero_point;
    char *to = at.out + at.vector * LANES;
    if (vectors == GROUP)
        vec_store((float *)to, (Vec)(words_pack_bytes(codes) ^ with->flip));
    else
        words_store_bytes(to, codes[0] ^ (int8_t)with->flip, lanes);
}

static void read_biases(Columns *columns, const float *bias, int64_t first, int64_t cols,
                        Vec unit) {
    for (int64_t col = 0; col < cols; col += LANES)
        columns->biases[col / LANES] =
            bias ? vec_load_upto(bias + first + col, (size_t)tn_min(cols - col, LANES)) * unit
                 : (Vec){0};
}

TN_INLINE void read_scales(Columns *columns, const TnRequantizing *work, int64_t row, int64_t first,
                           int64_t cols, Vec unit) {
    const TnQuantization *codes = work->epilogue.quantization;
    const int64_t index = (work->first_row + row) * codes->step;
    const int32_t zero_point = codes->zero_points[index] + work->input_offset;
    const Vec scale = codes->scales[index] * unit;
    for (int64_t col = 0; col < cols; col += LANES) {
        const Vec total =
            work->totals ? vec_load((const float *)work->totals + first + col) : (Vec){0};
        columns->offsets[col / LANES] = work->sums.dtype == TN_INT32
                                            ? (Vec)((Bits)total * (uint32_t)zero_point)
                                            : total * (float)zero_point;
        columns->factors[col / LANES] =
            work->scales ? vec_load(work->scales + first + col) * scale : scale;
    }
}

TN_INLINE Vec unit_of(const Constants *with) {
    return with->is_direct ? with->out.inverse : vec_splat(1);
}

/* Stores cannot change copies, so the fields of `with` need not be read again. */
TN_INLINE void finish_rows(const TnRequantizing *work, int64_t first, int64_t cols, TnTile out,
                           Columns *columns, Constants with) {
    const TnTile sums = tn_tile_at(work->sums, 0, first);
    const int64_t rows = work->rows, residual_size = with.has_residual_codes ? 1 : sizeof(float);
    const int64_t residual_step = work->residual.row_stride * residual_size,
                  out_step = out.row_stride * (int64_t)tn_dtype_size(out.dtype);
    const char *residual =
        work->residual.data && !with.is_direct ? work->residual.data + first * residual_size : NULL;
    const bool varies = work->epilogue.quantization->step;
    out = tn_tile_at(out, 0, first);
    for (int64_t row = 0; row < rows; row++) {
        if (columns && (row == 0 || varies))
            read_scales(columns, work, row, first, cols, unit_of(&with));
        Cursor at = {(const float *)sums.data + row * sums.row_stride,
                     residual ? residual + row * residual_step : NULL, out.data + row * out_step};
        for (; !TN_SMALL && (at.vector + GROUP) * LANES <= cols; at.vector += GROUP)
            finish_vectors(GROUP, LANES, at, columns, &with);
        for (; !TN_SMALL && (at.vector + 1) * LANES <= cols; at.vector++)
            finish_vectors(1, LANES, at, columns, &with);
        for (; at.vector * LANES < cols; at.vector++)
            finish_vectors(1, (size_t)tn_min(cols - at.vector * LANES, LANES), at, columns, &with);
    }
}

/* The most common way has a copy of the loop without the tests for the others. */
static void finish_columns(const TnRequantizing *work, int64_t first, int64_t cols, TnTile out,
                           Columns *columns, const Constants *shared) {
    Constants with = *shared;
    if (!TN_SMALL && with.is_direct && columns) {
        with.is_direct = with.has_out_codes = true;
        with.rounds = false;
        finish_rows(work, first, cols, out, columns, with);
    } else {
        with.is_direct = false;
        finish_rows(work, first, cols, out, columns, with);
    }
}

void TN_LOOP(requantize)(const TnRequantizing *work) {
    const TnEpilogue *epilogue = &work->epilogue;
    const TnQParams out = epilogue->quantization->out;
    /* An activation needs real numbers, which wait in the place of the sums. */
    const bool pauses = epilogue->activate && out.scale != 0;
    const TnTile reals =
        pauses ? (TnTile){work->sums.data, TN_FLOAT32, 1, work->sums.row_stride} : work->out;
    const Constants constants = constants_of(work, pauses ? (TnQParams){0} : out, epilogue->clamp);
    for (int64_t first = 0; first < work->cols; first += MOST_COLS) {
        const int64_t cols = tn_min(work->cols - first, MOST_COLS);
        Columns columns;
        read_biases(&columns, epilogue->bias, first, cols, unit_of(&constants));
        finish_columns(work, first, cols, reals, &columns, &constants);
    }
    tn_activate(epilogue, reals.data, reals.row_stride, work->rows, work->cols);
    if (pauses) {
        const Constants last = constants_of(work, out, NULL);
        finish_columns(work, 0, work->cols, work->out, NULL, &last);
    }
    if (epilogue->quantization->table)
        TN_LOOP(look_up)
    (&(TnMapWork){work->rows, work->cols, epilogue->quantization->table, {work->out, work->out}});
}
