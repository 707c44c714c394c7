/* Arithmetic on complex numbers, with their parts taken apart into two vectors. */
#include "kernels/elementwise/map_loops.h"
#include "kernels/math/trigonometry.h"
#include "runtime/simd/transpose.h"

typedef struct Complex {
    Vec real, imag;
} Complex;

/* `scale` is the loop's constant, if it has one. */
typedef Complex ComplexFormula(Complex a, Complex b, Elem scale);

/* The loop's arguments, where its stores cannot seem to change them. */
typedef struct Operands {
    TnTile out, a, b;
    Elem scale;
} Operands;

/* So that no shuffle crosses pieces, each holds numbers from both of two vectors: half from each.
 */
enum { HALF_PIECE = PIECE_LANES / 2 };

TN_INLINE Vec in_order(Vec v) {
    Bits lane = vec_lane_numbers(), place = lane % (LANES / 2);
    return vec_shuffle(v, v,
                       place / HALF_PIECE * PIECE_LANES + place % HALF_PIECE +
                           lane / (LANES / 2) * HALF_PIECE);
}

/* The reverse. */
TN_INLINE Vec by_pieces(Vec v) {
    Bits lane = vec_lane_numbers(), place = lane % PIECE_LANES;
    return vec_shuffle(v, v,
                       lane / PIECE_LANES * HALF_PIECE + place % HALF_PIECE +
                           place / HALF_PIECE * (LANES / 2));
}

TN_INLINE Complex load_real(TnTile tile, int64_t row, int64_t col, size_t count) {
    const Elem *from = (const Elem *)tile.data + row * tile.row_stride;
    return (Complex){tile.col_stride ? by_pieces(vec_load_upto(from + col, count))
                                     : vec_splat(*from)};
}

TN_INLINE Complex load(TnTile tile, int64_t row, int64_t col, size_t count) {
    if (tile.dtype == ELEM_DTYPE)
        return load_real(tile, row, col, count);
    const Elem *from = (const Elem *)tile.data + 2 * row * tile.row_stride;
    if (tile.col_stride == 0)
        return (Complex){vec_splat(from[0]), vec_splat(from[1])};
    size_t low_count = 2 * count < LANES ? 2 * count : LANES;
    Vec low = vec_load_upto(from + 2 * col, low_count);
    Vec high = vec_load_upto(from + 2 * col + low_count, 2 * count - low_count);
    Bits lane = vec_lane_numbers(), place = lane % PIECE_LANES;
    Bits even = lane - place + place % HALF_PIECE * 2 + place / HALF_PIECE * LANES;
    return (Complex){vec_shuffle(low, high, even), vec_shuffle(low, high, even + 1)};
}

TN_INLINE void store(TnTile tile, int64_t row, int64_t col, Complex z, size_t count) {
    int64_t offset = row * tile.row_stride + col;
    if (tile.dtype == ELEM_DTYPE) {
        vec_store_upto((Elem *)tile.data + offset, in_order(z.real), count);
        return;
    }
    Elem *to = (Elem *)tile.data + 2 * offset;
    size_t low_count = 2 * count < LANES ? 2 * count : LANES;
    vec_store_upto(to, vec_zip_within_pieces(z.real, z.imag, 0), low_count);
    vec_store_upto(to + low_count, vec_zip_within_pieces(z.real, z.imag, 1), 2 * count - low_count);
}

TN_INLINE void map_vector(const Operands *operands, ComplexFormula formula, int64_t row,
                          int64_t col, size_t count) {
    Complex a = load(operands->a, row, col, count), b = load(operands->b, row, col, count);
    store(operands->out, row, col, formula(a, b, operands->scale), count);
}

/* Tails and baseline code share one copy of the loop. */
__attribute__((noinline, cold)) static void map_rest(Operands operands, ComplexFormula formula,
                                                     int64_t row, int64_t col, int64_t cols) {
    for (; col < cols; col += LANES)
        map_vector(&operands, formula, row, col, cols - col < LANES ? (size_t)(cols - col) : LANES);
}

TN_INLINE void map_complex(const TnMapWork *work, int inputs, ComplexFormula formula) {
#ifdef TN_FLOAT32_ONLY
    return; /* no call gets here, so the compiler may drop the formulas */
#endif
    const TnScalar *scale = work->constants;
    const Operands operands = {work->tiles[0], work->tiles[1], work->tiles[inputs],
                               scale ? (Elem)tn_scalar_real(*scale) : 1};
    for (int64_t row = 0, cols = work->cols; row < work->rows; row++) {
        int64_t col = 0;
#ifdef HAS_FMA
        for (; col + LANES <= cols; col += LANES)
            map_vector(&operands, formula, row, col, LANES);
#endif
        map_rest(operands, formula, row, col, cols);
    }
}

TN_INLINE Complex multiply(Complex a, Complex b, Elem scale) {
    (void)scale;
    return (Complex){a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/* As in PyTorch the scale is a complex number, which matters beside an infinity. */
TN_INLINE Complex add(Complex a, Complex b, Elem scale) {
    b = multiply(b, (Complex){vec_splat(scale), vec_splat(0)}, 1);
    return (Complex){a.real + b.real, a.imag + b.imag};
}

/* Smith's method, which squares nothing and so does not overflow early. */
TN_INLINE Complex divide(Complex a, Complex b, Elem scale) {
    Mask is_steep = vec_abs(b.real) < vec_abs(b.imag), is_zero = (b.real == 0) & (b.imag == 0);
    /* Turning both by a right angle keeps the quotient. */
    a = (Complex){vec_select(is_steep, a.imag, a.real), vec_select(is_steep, -a.real, a.imag)};
    b = (Complex){vec_select(is_steep, b.imag, b.real), vec_select(is_steep, -b.real, b.imag)};
    Vec ratio = vec_select(is_zero, vec_splat(0), b.imag / b.real);
    Vec inverse = scale / (b.real + b.imag * ratio);
    return (Complex){(a.real + a.imag * ratio) * inverse, (a.imag - a.real * ratio) * inverse};
}

TN_INLINE Complex conjugate(Complex a, Complex b, Elem scale) {
    (void)b, (void)scale;
    return (Complex){a.real, -a.imag};
}

TN_INLINE Complex magnitude(Complex a, Complex b, Elem scale) {
    (void)b, (void)scale;
    Vec x = vec_abs(a.real), y = vec_abs(a.imag);
    Vec larger = vec_select(x < y, y, x), ratio = vec_select(x < y, x, y) / larger;
    Vec length = vec_select(x + y == 0, x, larger * vec_sqrt(ratio * ratio + 1));
    Mask is_infinite = (x == ELEM_HIGHEST) | (y == ELEM_HIGHEST);
    return (Complex){vec_select(is_infinite, vec_splat(ELEM_HIGHEST), length)};
}

TN_INLINE Complex negate(Complex a, Complex b, Elem scale) {
    (void)b, (void)scale;
    return (Complex){-a.real, -a.imag};
}

/* a + i b, with no product that an infinity would turn into NaN. */
TN_INLINE Complex add_turned(Complex a, Complex b, Elem scale) {
    (void)scale;
    return (Complex){a.real - b.imag, a.imag + b.real};
}

TN_INLINE Complex from_parts(Complex a, Complex b, Elem scale) {
    (void)scale;
    return (Complex){a.real, b.real};
}

TN_INLINE Complex from_polar(Complex length, Complex angle, Elem scale) {
    (void)scale;
    return (Complex){length.real * cosine(angle.real), length.real * sine(angle.real)};
}

TN_INLINE Complex phase(Complex a, Complex b, Elem scale) {
    (void)b, (void)scale;
    return (Complex){arctangent2(a.imag, a.real)};
}

/* The length is taken in two halves, as it may overflow where neither part does. */
TN_INLINE Complex exponential(Complex a, Complex b, Elem scale) {
    (void)b;
    Vec root = vec_exp(a.real * (Elem)0.5), length = vec_exp(a.real);
    Mask overflows = length == ELEM_HIGHEST;
    Complex z =
        from_polar((Complex){vec_select(overflows, root, length)}, (Complex){a.imag}, scale);
    Vec rest = vec_select(overflows, root, vec_splat(1));
    /* As in C99: an angle of zero stays one, and an infinite length outweighs an unknown angle. */
    Mask is_lost = ~(vec_abs(a.imag) < ELEM_HIGHEST) & (vec_abs(a.real) == ELEM_HIGHEST);
    Vec imag = vec_select(is_lost & (length == 0), length, z.imag * rest);
    return (Complex){vec_select(is_lost, length, z.real * rest),
                     vec_select(a.imag == 0, a.imag, imag)};
}

void TN_LOOP(map_complex_neg)(const TnMapWork *work) {
    map_complex(work, 1, negate);
}
void TN_LOOP(map_complex_exp)(const TnMapWork *work) {
    map_complex(work, 1, exponential);
}
void TN_LOOP(map_complex_angle)(const TnMapWork *work) {
    map_complex(work, 1, phase);
}
void TN_LOOP(map_add_turned)(const TnMapWork *work) {
    map_complex(work, 2, add_turned);
}
void TN_LOOP(map_from_parts)(const TnMapWork *work) {
    map_complex(work, 2, from_parts);
}
void TN_LOOP(map_from_polar)(const TnMapWork *work) {
    map_complex(work, 2, from_polar);
}
void TN_LOOP(map_complex_add)(const TnMapWork *work) {
    map_complex(work, 2, add);
}
void TN_LOOP(map_complex_mul)(const TnMapWork *work) {
    map_complex(work, 2, multiply);
}
void TN_LOOP(map_complex_div)(const TnMapWork *work) {
    map_complex(work, 2, divide);
}
void TN_LOOP(map_conjugate)(const TnMapWork *work) {
    map_complex(work, 1, conjugate);
}
void TN_LOOP(map_magnitude)(const TnMapWork *work) {
    map_complex(work, 1, magnitude);
}
