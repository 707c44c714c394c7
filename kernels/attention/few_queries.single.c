/*
 * The loops that few_queries_loops.h describes. They wait on memory, which is fastest when it is
 * read in a few streams without gaps. So each step takes one token from each quarter of the chunk,
 * and goes through all the heads of those.
 */
#include "kernels/attention/few_queries_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/stored.h"
#include "runtime/simd/transpose.h"

/* A vector for each stream and each row of a tile stays in a register. */
enum { STREAMS = 4, MOST_ROWS = TN_SMALL ? 1 : VECTOR_REGISTERS == 32 ? 4 : 3 };

typedef Vec Registers[MOST_ROWS][STREAMS];

/* Some rows of one head, and a token of each stream. */
typedef struct Tile {
    float *scores, *own;
    int64_t scores_stride, own_stride, width;
    int64_t tokens[STREAMS];
    const char *cached[STREAMS];
    float scale;
} Tile;

/* Constant `rows` and `storage` keep the vectors in registers and the loads simple. */
typedef void TileLoop(const Tile *tile, int rows, Storage storage);

#define FOR_EACH_REGISTER(r, i, rows)                                                              \
    TN_UNROLL for (int i = 0; i < STREAMS; i++) TN_UNROLL for (int r = 0; r < (rows); r++)

TN_INLINE Vec load_cached(const char *row, int64_t col, Storage storage, size_t count) {
    return vec_load_stored(row + col * (int64_t)stored_size(storage), storage, count);
}

TN_INLINE void score_step(Registers sums, const Tile *tile, int rows, Storage storage, int64_t col,
                          size_t count) {
    Vec queries[MOST_ROWS];
    TN_UNROLL
    for (int r = 0; r < rows; r++)
        queries[r] = vec_load_upto(tile->own + r * tile->own_stride + col, count);
    FOR_EACH_REGISTER(r, i, rows)
    sums[r][i] = vec_fma(queries[r], load_cached(tile->cached[i], col, storage, count), sums[r][i]);
}

/* totals[i] = scale * the sum of the lanes of vectors[i] */
TN_INLINE void sum_each(float *totals, const Vec *vectors, float scale) {
#if LANES >= 4
    Vec pairs[2];
    TN_UNROLL
    for (int i = 0; i < 2; i++)
        pairs[i] = vec_zip_within_pieces(vectors[i], vectors[i + 2], 0) +
                   vec_zip_within_pieces(vectors[i], vectors[i + 2], 1);
    Vec sums =
        vec_zip_within_pieces(pairs[0], pairs[1], 0) + vec_zip_within_pieces(pairs[0], pairs[1], 1);
    TN_UNROLL
    for (int round = 2; round < __builtin_ctz(LANES); round++)
        sums += vec_shuffle(sums, sums, vec_lane_numbers() ^ ((ElemBits)1 << round));
    sums *= scale;
    TN_UNROLL
    for (int i = 0; i < STREAMS; i++)
        totals[i] = sums[i];
#else
    for (int i = 0; i < STREAMS; i++)
        totals[i] = vec_fold(vectors[i], vec_add) * scale;
#endif
}

TN_INLINE void score_tile(const Tile *tile, int rows, Storage storage) {
    Registers sums;
    FOR_EACH_REGISTER(r, i, rows)
    sums[r][i] = (Vec){0};
    int64_t col = 0;
    for (; col + LANES <= tile->width; col += LANES)
        score_step(sums, tile, rows, storage, col, LANES);
    if (col < tile->width)
        score_step(sums, tile, rows, storage, col, (size_t)(tile->width - col));
    TN_UNROLL
    for (int r = 0; r < rows; r++) {
        float totals[STREAMS];
        sum_each(totals, sums[r], tile->scale);
        TN_UNROLL
        for (int i = 0; i < STREAMS; i++)
            tile->scores[r * tile->scores_stride + tile->tokens[i]] = totals[i];
    }
}

TN_INLINE void weigh_step(Registers weights, const Tile *tile, int rows, Storage storage,
                          int64_t col, size_t count) {
    Vec sums[MOST_ROWS];
    TN_UNROLL
    for (int r = 0; r < rows; r++)
        sums[r] = vec_load_upto(tile->own + r * tile->own_stride + col, count);
    FOR_EACH_REGISTER(r, i, rows)
    sums[r] = vec_fma(weights[r][i], load_cached(tile->cached[i], col, storage, count), sums[r]);
    TN_UNROLL
    for (int r = 0; r < rows; r++)
        vec_store_upto(tile->own + r * tile->own_stride + col, sums[r], count);
}

TN_INLINE void weigh_tile(const Tile *tile, int rows, Storage storage) {
    Registers weights;
    FOR_EACH_REGISTER(r, i, rows)
    weights[r][i] = vec_splat(tile->scores[r * tile->scores_stride + tile->tokens[i]]);
    int64_t col = 0;
    for (; col + LANES <= tile->width; col += LANES)
        weigh_step(weights, tile, rows, storage, col, LANES);
    if (col < tile->width)
        weigh_step(weights, tile, rows, storage, col, (size_t)(tile->width - col));
}

/* The last two tiles share their rows evenly. */
TN_INLINE void go_through_rows(TileLoop loop, Tile tile, int64_t rows, Storage storage) {
    for (int64_t height = 0; rows > 0; rows -= height) {
        tile.scores += height * tile.scores_stride;
        tile.own += height * tile.own_stride;
        height = rows <= MOST_ROWS ? rows : tn_min((rows + 1) / 2, MOST_ROWS);
        if (height == MOST_ROWS)
            loop(&tile, MOST_ROWS, storage);
        else if (height == 3 && MOST_ROWS > 3)
            loop(&tile, (int)tn_min(3, MOST_ROWS), storage);
        else if (height == 2 && MOST_ROWS > 2)
            loop(&tile, (int)tn_min(2, MOST_ROWS), storage);
        else
            loop(&tile, 1, storage);
    }
}

/* Each stream has `steps` tokens. Any beyond the last column are that one again. */
TN_INLINE void stream_as(TileLoop loop, TnFewProduct product, int64_t steps, Storage storage) {
    const TnScores scores = product.scores;
    const int64_t size = (int64_t)stored_size(storage);
    Tile tile = {.scores_stride = scores.stride,
                 .own_stride = product.own.first.row_stride,
                 .width = product.width,
                 .scale = product.scale};
    for (int64_t step = 0; step < steps; step++) {
        TN_UNROLL
        for (int i = 0; i < STREAMS; i++) {
            tile.tokens[i] = tn_min(step + i * steps, scores.cols - 1);
            tile.cached[i] =
                product.cached.first.data + tile.tokens[i] * product.cached.first.row_stride * size;
        }
        for (int64_t head = 0, shared = 0; head < product.heads; head++, shared++) {
            if (shared == product.sharing) {
                shared = 0;
                TN_UNROLL
                for (int i = 0; i < STREAMS; i++)
                    tile.cached[i] += product.cached.head_stride * size;
            }
            tile.scores = scores.data + head * scores.rows * scores.stride;
            tile.own = (float *)product.own.first.data + head * product.own.head_stride;
            go_through_rows(loop, tile, scores.rows, storage);
        }
    }
}

/* Gives `loop` a constant storage, where that is faster and size is no concern. */
TN_INLINE void stream(TileLoop loop, const TnFewProduct *product, int64_t steps) {
    const Storage storage = storage_of(product->cached.first.dtype);
    if (!TN_SMALL && storage == STORED_PLAIN)
        stream_as(loop, *product, steps, STORED_PLAIN);
#if !TN_SMALL && defined(HAS_FLOAT16)
    else if (storage == STORED_NARROW)
        stream_as(loop, *product, steps, STORED_NARROW);
    else
        stream_as(loop, *product, steps, STORED_OTHER_NARROW);
#else
    else
        stream_as(loop, *product, steps, storage);
#endif
}

static void score(const TnFewProduct *product) {
    stream(score_tile, product, tn_ceil_div(product->scores.cols, STREAMS));
}

/* Starts a row of the out with the tokens from `first`, which no stream has. */
static void start_row(const TnFewProduct *product, int64_t head, int64_t row, int64_t first) {
    const TnScores *scores = &product->scores;
    const float *weights = scores->data + (head * scores->rows + row) * scores->stride;
    const TnTile values = tn_head_tile(product->cached, head / product->sharing);
    float *out = (float *)tn_tile_at(tn_head_tile(product->own, head), row, 0).data;
    for (int64_t col = 0; col < product->width; col += LANES) {
        const size_t count = (size_t)tn_min(product->width - col, LANES);
        Vec sum = {0};
        for (int64_t token = first; token < scores->cols; token++) {
            const char *value = tn_tile_at(values, token, 0).data;
            sum = vec_fma(vec_splat(weights[token]),
                          load_cached(value, col, storage_of(values.dtype), count), sum);
        }
        vec_store_upto(out + col, sum, count);
    }
}

static void weigh(const TnFewProduct *product) {
    const int64_t steps = product->scores.cols / STREAMS;
    for (int64_t head = 0; head < product->heads; head++)
        for (int64_t row = 0; row < product->scores.rows; row++)
            start_row(product, head, row, steps * STREAMS);
    stream(weigh_tile, product, steps);
}

const TnFewQueriesLoops TN_LOOP(few_queries) = {score, weigh};
