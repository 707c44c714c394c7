/* Arithmetic on complex numbers, with their parts taken apart into two vectors. */
#include "kernels/loops/map.h"
#include "runtime/simd/transpose.h"

typedef struct Complex {
    Vec real, imag;
} Complex;

/* `scale` is the loop's constant, if it has one. */
typedef Complex ComplexFormula(Complex a, Complex b, Elem scale);

TN_INLINE Complex load(const TnTile *tile, int64_t row, int64_t col, size_t count) {
    const Elem *from = (const Elem *)tile->data + 2 * row * tile->row_stride;
    if (tile->col_stride == 0)
        return (Complex){vec_splat(from[0]), vec_splat(from[1])};
    Vec pairs[2] = {0};
    memcpy(pairs, from + 2 * col, 2 * count * sizeof(Elem));
    Bits even = vec_lane_numbers() * 2;
    return (Complex){vec_shuffle(pairs[0], pairs[1], even),
                     vec_shuffle(pairs[0], pairs[1], even + 1)};
}

TN_INLINE void store(const TnTile *tile, int64_t row, int64_t col, Complex z, size_t count) {
    int64_t offset = row * tile->row_stride + col;
    Vec pairs[2] = {vec_zip(z.real, z.imag, 0), vec_zip(z.real, z.imag, 1)};
    if (tile->dtype == ELEM_DTYPE)
        vec_store_upto((Elem *)tile->data + offset, z.real, count);
    else
        memcpy((Elem *)tile->data + 2 * offset, pairs, 2 * count * sizeof(Elem));
}

TN_INLINE void map_vector(const TnMapWork *work, int inputs, ComplexFormula formula, int64_t row,
                          int64_t col, size_t count) {
    Elem scale = work->constants ? (Elem)tn_scalar_real(*(const TnScalar *)work->constants) : 1;
    Complex a = load(&work->tiles[1], row, col, count);
    Complex b = inputs == 2 ? load(&work->tiles[2], row, col, count) : a;
    store(&work->tiles[0], row, col, formula(a, b, scale), count);
}

/* The tail and the small build share one copy of the loop's body. */
__attribute__((noinline)) static void map_rest(const TnMapWork *work, int inputs,
                                               ComplexFormula formula, int64_t row, int64_t col) {
    for (; col < work->cols; col += LANES)
        map_vector(work, inputs, formula, row, col,
                   work->cols - col < LANES ? (size_t)(work->cols - col) : LANES);
}

TN_INLINE void map_complex(const TnMapWork *work, int inputs, ComplexFormula formula) {
    for (int64_t row = 0; row < work->rows; row++) {
        int64_t col = 0;
#ifdef HAS_FMA
        for (; col + LANES <= work->cols; col += LANES)
            map_vector(work, inputs, formula, row, col, LANES);
#endif
        map_rest(work, inputs, formula, row, col);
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
