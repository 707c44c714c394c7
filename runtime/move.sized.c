/* Moving a tile of same-sized elements between any strides. */
#include "runtime/arithmetic.h"
#include "runtime/simd/bytes.h"
#include "runtime/simd/transpose.h"
#include "runtime/tile.h"

#ifdef TN_NO_SIMD
void TN_LOOP(move)(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows; row++) {
        Elem *target = (Elem *)to->data + row * to->row_stride;
        const Elem *source = (const Elem *)from->data + row * from->row_stride;
        for (ptrdiff_t col = 0; col < (ptrdiff_t)cols; col++)
            target[col * to->col_stride] = source[col * from->col_stride];
    }
}
#else
/* Lines of consecutive elements. */
typedef struct Lines {
    Elem *data;
    int64_t stride;
} Lines;

static Lines lines_at(Lines lines, int64_t line, int64_t place) {
    return (Lines){lines.data + line * lines.stride + place, lines.stride};
}

/* For lines of `width` bytes up to twice that. */
TN_INLINE void copy_short_lines(Lines to, Lines from, int64_t count, size_t bytes, size_t width) {
    if (bytes == width)
        for (; count > 0; count--, to.data += to.stride, from.data += from.stride)
            memcpy(to.data, from.data, width);
    for (; count > 0; count--, to.data += to.stride, from.data += from.stride)
        write_ends(to.data, bytes, from.data, true, width);
}

/* Gaps between lines throw the hardware off, so in a large tile each asks for one further on. */
TN_INLINE void copy_long_lines(Lines to, Lines from, int64_t count, int64_t length) {
    enum { LARGE_TILE_BYTES = 8192 };
    size_t bytes = (size_t)length * sizeof(Elem);
    bool asks = length <= LONGEST_INLINE_RUN && (size_t)count * bytes > LARGE_TILE_BYTES;
    size_t ahead = (size_t)((uint64_t)STREAM_AHEAD >> (63 - __builtin_clzll(bytes))) * sizeof(Elem);
    for (; count > 0; count--, to.data += to.stride, from.data += from.stride) {
        for (size_t at = 0; asks && at < bytes; at += TN_ALIGNMENT) {
            prefetch(to.data, ahead * (uintptr_t)to.stride + at);
            prefetch(from.data, ahead * (uintptr_t)from.stride + at);
        }
        copy_elements(to.data, from.data, (size_t)length);
    }
}

__attribute__((noinline)) static void copy_lines(Lines to, Lines from, int64_t count,
                                                 int64_t length) {
    size_t bytes = (size_t)length * sizeof(Elem);
    if (length == 1)
        copy_short_lines(to, from, count, sizeof(Elem), sizeof(Elem));
    else if (length >= LANES || LONGEST_INLINE_RUN == 0)
        copy_long_lines(to, from, count, length);
    else if (VECTOR_BYTES > 32 && bytes >= 32)
        copy_short_lines(to, from, count, bytes, 32);
    else if (ELEM_BYTES == 8 || (VECTOR_BYTES > 16 && bytes >= 16))
        copy_short_lines(to, from, count, bytes, 16);
    else if (ELEM_BYTES == 4 || bytes >= 8)
        copy_short_lines(to, from, count, bytes, 8);
    else if (ELEM_BYTES == 2 || bytes >= 4)
        copy_short_lines(to, from, count, bytes, 4);
    else
        copy_short_lines(to, from, count, bytes, 2);
}

/* Each line gets copies of one element. */
static void fill_lines(Lines to, Lines from, int64_t count, int64_t length) {
    for (int64_t line = 0; line < count; line++)
        fill_elements(to.data + line * to.stride, from.data[line * from.stride], (size_t)length);
}

TN_INLINE Vec load_reversed(const Elem *last) {
    Vec v = vec_load(last - (LANES - 1));
    return vec_shuffle(v, v, LANES - 1 - vec_lane_numbers());
}

/* The second vector starts one early, so that nothing is read beyond the last element. */
TN_INLINE Vec load_every_other(const Elem *first) {
    Vec low = vec_load(first), high = vec_load(first + LANES - 1);
#if ELEM_BYTES == 1 && PIECES > 1
    /* Bytes cannot be shuffled across a wide vector, but pairs of them can be packed. */
    typedef uint16_t Pairs __attribute__((vector_size(VECTOR_BYTES)));
    Register packed =
        X86(packus_epi16)((Register)((Pairs)low & UINT8_MAX), (Register)((Pairs)high >> 8));
#if PIECES == 4
    return (Vec)__builtin_shufflevector(packed, packed, 0, 2, 4, 6, 1, 3, 5, 7);
#else
    return (Vec)__builtin_shufflevector(packed, packed, 0, 2, 1, 3);
#endif
#else
    Bits lane = vec_lane_numbers();
    return vec_shuffle(low, high, 2 * lane + lane / (LANES / 2));
#endif
}

/* Lines are at least a vector long, and the last vector overlaps the one before. */
TN_INLINE void copy_stepped(Lines to, Lines from, int64_t count, int64_t length, int step,
                            Vec load(const Elem *)) {
    for (; count > 0; count--, to.data += to.stride, from.data += from.stride) {
        for (int64_t i = 0; i < length - LANES; i += LANES) {
            prefetch(from.data + i * step, STREAM_AHEAD);
            vec_store(to.data + i, load(from.data + i * step));
        }
        vec_store(to.data + length - LANES, load(from.data + (length - LANES) * step));
    }
}

/* Lines whose elements lie `to_step` and `from_step` apart. */
__attribute__((noinline)) static void copy_each(Lines to, int64_t to_step, Lines from,
                                                int64_t from_step, int64_t count, int64_t length) {
    for (int64_t line = 0; line < count; line++) {
        Elem *target = lines_at(to, line, 0).data;
        const Elem *source = lines_at(from, line, 0).data;
        TN_UNROLL_BY_4
        for (int64_t i = 0; i < length; i++) {
            target[i * to_step] = source[i * from_step];
            keep_as_written();
        }
    }
}

/* If lines are too short to pay for a loop, the loop goes across a batch of them. */
static void copy_scattered(Lines to, int64_t to_step, Lines from, int64_t from_step, int64_t count,
                           int64_t length) {
    enum { BATCH = 64 };
    if (length > 6 || length >= count) {
        copy_each(to, to_step, from, from_step, count, length);
        return;
    }
    for (int64_t line = 0; line < count; line += BATCH)
        copy_each((Lines){lines_at(to, line, 0).data, to_step}, to.stride,
                  (Lines){lines_at(from, line, 0).data, from_step}, from.stride, length,
                  tn_min(BATCH, count - line));
}

/* Vectors are shuffled in groups of a power of two: up to MAX_GROUP, or else a whole square. */
static int group_for(int64_t lines) {
    int group = 2;
    while (group < lines)
        group *= 2;
    return group > MAX_GROUP ? LANES : group;
}

/*
 * In each of `turns`, takes the next vector of each of `lines` lines, and stores them interleaved
 * as the next `group` lines of `to`. Missing lines repeat the last.
 */
TN_INLINE void interleave_group(Lines to, Lines from, int64_t lines, int64_t turns, int group) {
    for (int64_t turn = 0; turn < turns; turn++) {
        Vec vectors[MAX_GROUP];
        const Elem *source = from.data + turn * LANES;
        TN_UNROLL
        for (int i = 0; i < group; i++) {
            vectors[i] = vec_load(source);
            source += i + 1 < lines ? from.stride : 0;
        }
        vec_interleave(vectors, group);
        TN_UNROLL
        for (int i = 0; i < group; i++, to.data += to.stride)
            vec_store(to.data, vectors[i]);
    }
}

/* The reverse, from consecutive vectors. */
TN_INLINE void deinterleave_group(Lines to, const Elem *from, int64_t lines, int64_t turns,
                                  int group) {
    for (int64_t turn = 0; turn < turns; turn++) {
        Vec vectors[MAX_GROUP];
        TN_UNROLL
        for (int i = 0; i < group; i++, from += LANES)
            vectors[i] = vec_load(from);
        vec_deinterleave(vectors, group);
        TN_UNROLL
        for (int i = 0; i < group; i++)
            if (i < lines)
                vec_store(to.data + i * to.stride + turn * LANES, vectors[i]);
    }
}

#if LANES > MAX_GROUP
/* A square too large for the registers: first the lanes within pieces turn, then the pieces. */
static void transpose_square(Lines to, int64_t to_lines, Lines from, int64_t from_lines) {
    Vec turned[PIECE_LANES][PIECES];
    const Elem *source = from.data;
    TN_NO_UNROLL
    for (int piece = 0; piece < PIECES; piece++) {
        Vec vectors[PIECE_LANES];
        TN_UNROLL
        for (int i = 0; i < PIECE_LANES; i++) {
            vectors[i] = vec_load(source);
            source += --from_lines > 0 ? from.stride : 0;
        }
        vec_riffle(vectors, PIECE_LANES, PIECE_LANES, PIECE_LANES, false);
        TN_UNROLL
        for (int i = 0; i < PIECE_LANES; i++)
            turned[i][piece] = vectors[i];
    }
    TN_NO_UNROLL
    for (int i = 0; i < PIECE_LANES; i++) {
        Vec vectors[PIECES];
        TN_UNROLL
        for (int piece = 0; piece < PIECES; piece++)
            vectors[piece] = turned[i][piece];
        vec_riffle(vectors, PIECES, PIECES, PIECES, true);
        TN_UNROLL
        for (int piece = 0; piece < PIECES; piece++)
            if (piece * PIECE_LANES + i < to_lines)
                vec_store(lines_at(to, piece * PIECE_LANES + i, 0).data, vectors[piece]);
    }
}
#endif

/* Each size of group gets its own code, unless size matters more than speed. */
#if TN_SMALL
#define IS_GROUP(size) ((size) == 2 && group <= MAX_GROUP)
#define GROUP(size) group
#else
#define IS_GROUP(size) ((size) <= MAX_GROUP && group == (size))
#define GROUP(size) ((size) <= MAX_GROUP ? (size) : 2)
#endif

static void interleave(Lines to, Lines from, int64_t lines, int64_t turns, int group) {
    if (IS_GROUP(2))
        interleave_group(to, from, lines, turns, GROUP(2));
    else if (IS_GROUP(4))
        interleave_group(to, from, lines, turns, GROUP(4));
    else if (IS_GROUP(8))
        interleave_group(to, from, lines, turns, GROUP(8));
    else if (IS_GROUP(16))
        interleave_group(to, from, lines, turns, GROUP(16));
#if LANES > MAX_GROUP
    for (int64_t at = 0; at < turns * LANES && group == LANES; at += LANES)
        transpose_square(lines_at(to, at, 0), LANES, lines_at(from, 0, at), lines);
#endif
}

static void deinterleave(Lines to, Lines from, int64_t lines, int64_t turns, int group) {
    if (IS_GROUP(2))
        deinterleave_group(to, from.data, lines, turns, GROUP(2));
    else if (IS_GROUP(4))
        deinterleave_group(to, from.data, lines, turns, GROUP(4));
    else if (IS_GROUP(8))
        deinterleave_group(to, from.data, lines, turns, GROUP(8));
    else if (IS_GROUP(16))
        deinterleave_group(to, from.data, lines, turns, GROUP(16));
#if LANES > MAX_GROUP
    for (int64_t at = 0; at < turns * LANES && group == LANES; at += LANES)
        transpose_square(lines_at(to, 0, at), lines, lines_at(from, at, 0), LANES);
#endif
}

/* Short lines wait here, padded to a group. */
enum { BUFFER_VECTORS = LANES > TN_BLOCK / 16 ? LANES : TN_BLOCK / 16 };

/*
 * Steps through `length`, at least LANES, by up to `*turns` vectors, and sets how many to take.
 * The last step goes back to overlap the one before.
 */
static int64_t whole_vectors(int64_t at, int64_t length, int64_t *turns) {
    *turns = tn_max(tn_min(*turns, (length - at) / LANES), 1);
    return tn_min(at, length - LANES);
}

/* Colours and coordinates come in threes, for which compilers know good shuffles. */
static void interleave_triples(Elem *restrict to, Lines from, int64_t length) {
    const Elem *first = from.data, *second = first + from.stride, *third = second + from.stride;
    for (int64_t at = 0; at < length; at += LANES) {
        at = tn_min(at, length - LANES);
        Elem triples[3 * LANES];
        TN_NO_UNROLL
        for (int i = 0; i < LANES; i++) {
            triples[3 * i] = first[at + i];
            triples[3 * i + 1] = second[at + i];
            triples[3 * i + 2] = third[at + i];
        }
        memcpy(to + 3 * at, triples, sizeof triples);
    }
}

static void deinterleave_triples(Lines to, const Elem *from, int64_t length) {
    for (int64_t at = 0; at < length; at += LANES) {
        at = tn_min(at, length - LANES);
        Elem planes[3][LANES];
        TN_NO_UNROLL
        for (int i = 0; i < LANES; i++) {
            planes[0][i] = from[3 * at + 3 * i];
            planes[1][i] = from[3 * at + 3 * i + 1];
            planes[2][i] = from[3 * at + 3 * i + 2];
        }
        for (int i = 0; i < 3; i++)
            vec_store(lines_at(to, i, at).data, vec_load(planes[i]));
    }
}

/* From `width` long lines to `length` short ones. */
static void transpose_to_narrow(Lines to, Lines from, int64_t width, int64_t length) {
    Vec buffer[BUFFER_VECTORS];
    int group = group_for(width);
    bool direct = to.stride == width && width == group;
    int64_t turns = direct ? length : BUFFER_VECTORS / group;
    for (int64_t at = 0; at < length; at += turns * LANES) {
        at = whole_vectors(at, length, &turns);
        Lines target = lines_at(to, at, 0), padded = {(Elem *)buffer, group};
        interleave((Lines){direct ? target.data : padded.data, LANES}, lines_at(from, 0, at), width,
                   turns, group);
        if (!direct)
            copy_lines(target, padded, turns * LANES, width);
    }
}

/* From `length` short lines to `width` long ones. */
static void transpose_from_narrow(Lines to, Lines from, int64_t width, int64_t length) {
    Vec buffer[BUFFER_VECTORS];
    int group = group_for(width);
    bool direct = from.stride == width && width == group;
    int64_t turns = direct ? length : BUFFER_VECTORS / group;
    for (int64_t at = 0; at < length; at += turns * LANES) {
        at = whole_vectors(at, length, &turns);
        Lines source = lines_at(from, at, 0), padded = {(Elem *)buffer, group};
        if (!direct)
            copy_lines(padded, source, turns * LANES, width);
        deinterleave(lines_at(to, 0, at), direct ? source : padded, width, turns, group);
    }
}

/* Less than a square each way. */
static void transpose_small(Lines to, Lines from, int64_t rows, int64_t cols) {
    Vec square[LANES], turned[LANES];
    int group = group_for(cols);
    copy_lines((Lines){(Elem *)square, LANES}, from, cols, rows);
    interleave((Lines){(Elem *)turned, LANES}, (Lines){(Elem *)square, LANES}, cols, 1, group);
    copy_lines(to, (Lines){(Elem *)turned, group}, rows, cols);
}

/* Square by square, in blocks whose lines stay in the cache until they are used up. */
static void transpose_wide(Lines to, Lines from, int64_t rows, int64_t cols) {
    int64_t turns = tn_max(256 / VECTOR_BYTES, 1);
    for (int64_t row = 0; row < rows; row += turns * LANES) {
        row = whole_vectors(row, rows, &turns);
        for (int64_t col = 0; col < cols; col += LANES) {
            col = tn_min(col, cols - LANES);
            interleave(lines_at(to, row, col), lines_at(from, col, row), LANES, turns, LANES);
        }
    }
}

/* to[row][col] = from[col][row] */
static void transpose(Lines to, Lines from, int64_t rows, int64_t cols) {
    if (rows >= LANES && cols >= LANES)
        transpose_wide(to, from, rows, cols);
    else if (rows >= LANES && cols == 3 && to.stride == 3 && PIECES > 1)
        interleave_triples(to.data, from, rows);
    else if (cols >= LANES && rows == 3 && from.stride == 3 && PIECES > 1)
        deinterleave_triples(to, from.data, cols);
    else if (rows >= LANES)
        transpose_to_narrow(to, from, cols, rows);
    else if (cols >= LANES)
        transpose_from_narrow(to, from, rows, cols);
    else
        transpose_small(to, from, rows, cols);
}

void TN_LOOP(move)(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    Lines target = {(Elem *)to->data, to->row_stride};
    Lines source = {(Elem *)from->data, from->row_stride};
    int64_t to_step = to->col_stride, from_step = from->col_stride;
    if (cols == 1)
        to_step = target.stride, from_step = source.stride;
    if (target.stride == cols * to_step && source.stride == cols * from_step) {
        cols *= rows;
        rows = 1;
    }
    bool dense = to_step == 1, turns = rows > 1 && rows * cols >= 32;
    if (dense && from_step == 1)
        copy_lines(target, source, rows, cols);
    else if (dense && source.stride == 1 && turns && (from_step != 0 || cols <= 4))
        transpose(target, (Lines){source.data, from_step}, rows, cols);
    else if (dense && from_step == 0)
        fill_lines(target, source, rows, cols);
    else if (target.stride == 1 && from_step == 1 && turns)
        transpose((Lines){target.data, to_step}, source, cols, rows);
    else if (dense && from_step == -1 && cols >= LANES)
        copy_stepped(target, source, rows, cols, -1, load_reversed);
    else if (dense && from_step == 2 && cols >= LANES)
        copy_stepped(target, source, rows, cols, 2, load_every_other);
    else
        copy_scattered(target, to_step, source, from_step, rows, cols);
}
#endif
