/* The steps of Fourier transforms. */
#include "kernels/fft/fft_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/transpose.h"

typedef struct Complex {
    Vec re, im;
} Complex;

TN_INLINE Complex load(TnComplexRows rows, int64_t at, size_t lanes) {
    return (Complex){vec_load_upto((Elem *)rows.re + at, lanes),
                     vec_load_upto((Elem *)rows.im + at, lanes)};
}

TN_INLINE void store(TnComplexRows rows, int64_t at, Complex z, size_t lanes) {
    vec_store_upto((Elem *)rows.re + at, z.re, lanes);
    vec_store_upto((Elem *)rows.im + at, z.im, lanes);
}

TN_INLINE Complex splat(TnComplexRows table, int64_t at) {
    return (Complex){vec_splat(((Elem *)table.re)[at]), vec_splat(((Elem *)table.im)[at])};
}

TN_INLINE Complex plus(Complex a, Complex b) {
    return (Complex){a.re + b.re, a.im + b.im};
}
TN_INLINE Complex minus(Complex a, Complex b) {
    return (Complex){a.re - b.re, a.im - b.im};
}
TN_INLINE Complex times(Complex a, Complex b) {
    return (Complex){vec_fma(a.re, b.re, -(a.im * b.im)), vec_fma(a.re, b.im, a.im * b.re)};
}
TN_INLINE Complex times_minus_i(Complex z) {
    return (Complex){z.im, -z.re};
}
TN_INLINE Complex plus_multiple(Complex sum, Complex z, Vec factor) {
    return (Complex){vec_fma(z.re, factor, sum.re), vec_fma(z.im, factor, sum.im)};
}

/* Inputs j and radix - j share a cosine and, but for its sign, a sine. So do the outputs. */
TN_INLINE void odd_butterfly(Complex *y, const Complex *x, const Complex *roots, int radix) {
    Complex sums[TN_LARGEST_RADIX / 2 + 1], differences[TN_LARGEST_RADIX / 2 + 1];
    y[0] = x[0];
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = plus(x[j], x[radix - j]);
        differences[j] = times_minus_i(minus(x[j], x[radix - j]));
        y[0] = plus(y[0], sums[j]);
    }
    for (int k = 1; k <= radix / 2; k++) {
        Complex even = x[0], odd = {{0}, {0}};
        for (int j = 1, root = k; j <= radix / 2; j++, root += root + k < radix ? k : k - radix) {
            even = plus_multiple(even, sums[j], roots[root].re);
            odd = plus_multiple(odd, differences[j], roots[root].im);
        }
        y[k] = minus(even, odd);
        y[radix - k] = plus(even, odd);
    }
}

TN_INLINE void four_point_butterfly(Complex *y, Complex a, Complex b, Complex c, Complex d) {
    Complex even_sum = plus(a, c), even_difference = minus(a, c);
    Complex odd_sum = plus(b, d), odd_difference = times_minus_i(minus(b, d));
    y[0] = plus(even_sum, odd_sum);
    y[1] = plus(even_difference, odd_difference);
    y[2] = minus(even_sum, odd_sum);
    y[3] = minus(even_difference, odd_difference);
}

TN_INLINE void eight_point_butterfly(Complex *y, const Complex *x, const Complex *roots) {
    Complex even[4], odd[4];
    four_point_butterfly(even, x[0], x[2], x[4], x[6]);
    four_point_butterfly(odd, x[1], x[3], x[5], x[7]);
    odd[1] = times(odd[1], roots[1]);
    odd[2] = times_minus_i(odd[2]);
    odd[3] = times_minus_i(times(odd[3], roots[1]));
    TN_UNROLL
    for (int k = 0; k < 4; k++) {
        y[k] = plus(even[k], odd[k]);
        y[k + 4] = minus(even[k], odd[k]);
    }
}

TN_INLINE void butterfly(Complex *y, const Complex *x, const Complex *roots, int radix) {
    if (radix == 2) {
        y[0] = plus(x[0], x[1]);
        y[1] = minus(x[0], x[1]);
    } else if (radix == 4) {
        four_point_butterfly(y, x[0], x[1], x[2], x[3]);
    } else if (radix == 8) {
        eight_point_butterfly(y, x, roots);
    } else {
        odd_butterfly(y, x, roots, radix);
    }
}

/* The first row's twiddles are all 1, and a last pass has no other row. */
TN_INLINE void pass_vector(const TnFftPass *pass, const Complex *roots, int64_t row, int64_t col,
                           int radix, size_t lanes) {
    Complex x[TN_LARGEST_RADIX], y[TN_LARGEST_RADIX];
    for (int j = 0; j < radix; j++)
        x[j] = load(pass->from, (j * pass->count + row) * pass->width + col, lanes);
    butterfly(y, x, roots, radix);
    for (int k = 1; k < radix && row > 0; k++)
        y[k] = times(y[k], splat(pass->roots, k * row * pass->root_step));
    for (int k = 0; k < radix; k++)
        store(pass->to, (row * radix + k) * pass->width + col, y[k], lanes);
}

/* A row ends with a vector that overlaps the one before. */
TN_INLINE void pass_of_radix(const TnFftPass *shared, int radix, size_t lanes) {
    const TnFftPass pass = *shared; /* which no store can alias */
    Complex roots[TN_LARGEST_RADIX];
    for (int k = 0; k < radix; k++)
        roots[k] = splat(pass.roots, k * pass.count * pass.root_step);
    for (int64_t row = 0; row < pass.count; row++)
        for (int64_t col = 0; col < pass.width; col += LANES)
            pass_vector(&pass, roots, row, tn_min(col, pass.width - (int64_t)lanes), radix, lanes);
}

/* One copy for any radix and width, which the compiler is told not to unroll. */
__attribute__((cold)) static void general_pass(const TnFftPass *pass) {
    if (pass->radix < 2 || pass->radix > TN_LARGEST_RADIX)
        __builtin_unreachable();
    pass_of_radix(pass, pass->radix, (size_t)tn_min(pass->width, LANES));
}

static void run_pass(const TnFftPass *pass) {
    switch (pass->width >= LANES ? pass->radix : 0) {
#if !TN_SMALL
    case 2: pass_of_radix(pass, 2, LANES); break;
    case 3: pass_of_radix(pass, 3, LANES); break;
    case 4: pass_of_radix(pass, 4, LANES); break;
    case 5: pass_of_radix(pass, 5, LANES); break;
    case 7: pass_of_radix(pass, 7, LANES); break;
    case 8: pass_of_radix(pass, 8, LANES); break;
#endif
    default: general_pass(pass);
    }
}

TN_INLINE size_t lanes_left(int64_t at, int64_t count) {
    return (size_t)tn_min(count - at, LANES);
}

static void multiply(TnComplexRows rows, TnComplexRows factors, int64_t count, int64_t width) {
    int64_t length = width == 1 ? count : width;
    for (int64_t row = 0; row < (width == 1 ? 1 : count); row++) {
        for (int64_t col = 0; col < length; col += LANES) {
            size_t lanes = lanes_left(col, length);
            Complex factor = width == 1 ? load(factors, col, lanes) : splat(factors, row);
            store(rows, row * width + col, times(load(rows, row * width + col, lanes), factor),
                  lanes);
        }
    }
}

static void scale(void *values, int64_t count, double factor) {
    for (int64_t i = 0; i < count; i += LANES) {
        size_t lanes = lanes_left(i, count);
        vec_store_upto((Elem *)values + i, vec_load_upto((Elem *)values + i, lanes) * (Elem)factor,
                       lanes);
    }
}

/* Row k comes of rows k and half - k, by the root w^k. */
TN_INLINE Complex untangled(Complex a, Complex mirror, Complex root, Elem sign, Elem factor) {
    Complex b = {mirror.re, -mirror.im}, turn = {root.im, root.re * sign};
    Complex sum = plus(plus(a, b), times(minus(a, b), turn));
    return (Complex){sum.re * factor, sum.im * factor};
}

TN_INLINE Complex reversed(Complex z) {
    Bits picks = LANES - 1 - vec_lane_numbers();
    return (Complex){vec_shuffle(z.re, z.re, picks), vec_shuffle(z.im, z.im, picks)};
}

static void untangle(TnComplexRows to, TnComplexRows from, TnComplexRows roots, int64_t half,
                     int64_t width, bool inverse, double factor) {
    Elem sign = inverse ? 1 : -1, weight = (Elem)(inverse ? factor : factor / 2);
    int64_t row = 0;
    for (; width == 1 && row + LANES <= half + 1; row += LANES) {
        Complex mirror = reversed(load(from, half + 1 - LANES - row, LANES));
        store(to, row,
              untangled(load(from, row, LANES), mirror, load(roots, row, LANES), sign, weight),
              LANES);
    }
    for (; row <= half; row++) {
        for (int64_t col = 0; col < width; col += LANES) {
            size_t lanes = lanes_left(col, width);
            Complex a = load(from, row * width + col, lanes);
            Complex mirror = load(from, (half - row) * width + col, lanes);
            store(to, row * width + col, untangled(a, mirror, splat(roots, row), sign, weight),
                  lanes);
        }
    }
}

static void interleave(void *to, int64_t stride, TnComplexRows from, int64_t rows, int64_t width) {
    for (int64_t row = 0; row < rows; row++) {
        Elem *pairs = (Elem *)to + row * stride;
        int64_t col = 0;
        for (; col + LANES <= width; col += LANES) {
            Complex z = load(from, row * width + col, LANES);
            vec_store(pairs + 2 * col, vec_zip(z.re, z.im, 0));
            vec_store(pairs + 2 * col + LANES, vec_zip(z.re, z.im, 1));
        }
        for (; col < width; col++) {
            pairs[2 * col] = ((Elem *)from.re)[row * width + col];
            pairs[2 * col + 1] = ((Elem *)from.im)[row * width + col];
        }
    }
}

/* Each root is a coarse one times a fine one, in float64, so that few sines are needed. */
static void roots(TnComplexRows to, int64_t n, int64_t count) {
    enum { MOST_FINE = 128 };
    double fine_re[MOST_FINE] = {0}, fine_im[MOST_FINE] = {0}, angle = -2 * M_PI / (double)n;
    int64_t fine = tn_min((int64_t)sqrt((double)count) + 1, MOST_FINE);
    for (int64_t i = 0; i < fine; i++) {
        fine_re[i] = cos(angle * (double)i);
        fine_im[i] = sin(angle * (double)i);
    }
    for (int64_t start = 0; start < count; start += fine) {
        double re = cos(angle * (double)start), im = sin(angle * (double)start);
        Elem *restrict to_re = (Elem *)to.re + start, *restrict to_im = (Elem *)to.im + start;
        for (int64_t i = 0; i < tn_min(fine, count - start); i++) {
            to_re[i] = (Elem)(re * fine_re[i] - im * fine_im[i]);
            to_im[i] = (Elem)(re * fine_im[i] + im * fine_re[i]);
        }
    }
}

static void select_items(TnComplexRows to, TnComplexRows from, int64_t n, int64_t count,
                         int64_t step, int64_t curve) {
    int64_t at = 0;
    for (int64_t i = 0; i < count; i++) {
        ((Elem *)to.re)[i] = ((Elem *)from.re)[at];
        ((Elem *)to.im)[i] = ((Elem *)from.im)[at];
        at += step + (2 * i + 1) * curve;
        at -= at >= n ? n : 0;
    }
}

const TnFftLoops TN_LOOP(fft) = {run_pass,   multiply, scale,       untangle,
                                 interleave, roots,    select_items};
