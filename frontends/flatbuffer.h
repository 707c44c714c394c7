/*
 * A FlatBuffers reader that checks every access. What lies out of bounds reads as absent and
 * marks the buffer damaged, so a caller can read several fields and then check once.
 */
#ifndef TENON_FRONTENDS_FLATBUFFER_H
#define TENON_FRONTENDS_FLATBUFFER_H

#include "tenon/context.h"

typedef struct TnFlatBuffer {
    const uint8_t *bytes;
    uint64_t size;
    bool damaged;
} TnFlatBuffer;

/* An absent table is at 0, and all its fields are absent. */
typedef struct TnFlatTable {
    TnFlatBuffer *buffer;
    uint64_t at;
} TnFlatTable;

/* An absent vector is empty. All `count` items lie within the buffer. */
typedef struct TnFlatVector {
    TnFlatBuffer *buffer;
    uint64_t at;
    uint32_t count;
    uint32_t width;
} TnFlatVector;

/* The width of a vector's item that refers to a table. */
#define TN_FLAT_REFERENCE 4

/* The little-endian number of `width` bytes at `at`. */
uint64_t tn_flat_read(TnFlatBuffer *buffer, uint64_t at, unsigned width);

TnFlatTable tn_flat_root(TnFlatBuffer *buffer);

/* Fields are numbered in the schema's order. A union takes two numbers: its type, its table. */
uint64_t tn_flat_number(TnFlatTable table, int field, unsigned width);
TnFlatTable tn_flat_table(TnFlatTable table, int field);
TnFlatVector tn_flat_vector(TnFlatTable table, int field, unsigned width);

float tn_flat_float(TnFlatTable table, int field);

/* Points into the buffer. An absent string is "". */
const char *tn_flat_string(TnFlatTable table, int field);

/* An index past the end marks the buffer damaged too. */
uint64_t tn_flat_number_at(TnFlatVector vector, uint64_t index);
TnFlatTable tn_flat_table_at(TnFlatVector vector, uint64_t index);

/* Returns false from the enclosing function unless what a file says meets `condition`. */
#define TN_CHECK_FILE(ctx, condition, ...)                                                         \
    do {                                                                                           \
        if (TN_UNLIKELY(!(condition))) {                                                           \
            tn_fail(ctx, TN_INVALID_PROGRAM, __VA_ARGS__);                                         \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

#endif
