/* Bounds-checked access to FlatBuffers tables, vectors and strings. */
#include "frontends/flatbuffer.h"

#include <string.h>

enum { VTABLE_HEADER_SIZE = 4, VTABLE_ENTRY_SIZE = 2, LENGTH_SIZE = 4 };

static bool expect(TnFlatBuffer *buffer, bool condition) {
    buffer->damaged |= !condition;
    return condition;
}

static bool holds(TnFlatBuffer *buffer, uint64_t at, uint64_t size) {
    return expect(buffer, at <= buffer->size && size <= buffer->size - at);
}

uint64_t tn_flat_read(TnFlatBuffer *buffer, uint64_t at, unsigned width) {
    uint64_t number = 0;
    if (holds(buffer, at, width))
        while (width-- > 0)
            number = number << 8 | buffer->bytes[at + width];
    return number;
}

static uint64_t follow(TnFlatBuffer *buffer, uint64_t at) {
    uint64_t distance = tn_flat_read(buffer, at, TN_FLAT_REFERENCE);
    return expect(buffer, distance != 0) ? at + distance : 0;
}

/* Where a field is, or 0 if it is absent. */
static uint64_t locate(TnFlatTable table, int field) {
    if (table.at == 0)
        return 0;
    int64_t distance = (int32_t)tn_flat_read(table.buffer, table.at, TN_FLAT_REFERENCE);
    uint64_t vtable = table.at - (uint64_t)distance;
    uint64_t entry = VTABLE_HEADER_SIZE + (uint64_t)field * VTABLE_ENTRY_SIZE;
    if (entry + VTABLE_ENTRY_SIZE > tn_flat_read(table.buffer, vtable, VTABLE_ENTRY_SIZE))
        return 0;
    uint64_t offset = tn_flat_read(table.buffer, vtable + entry, VTABLE_ENTRY_SIZE);
    return offset ? table.at + offset : 0;
}

TnFlatTable tn_flat_root(TnFlatBuffer *buffer) {
    return (TnFlatTable){buffer, follow(buffer, 0)};
}

uint64_t tn_flat_number(TnFlatTable table, int field, unsigned width) {
    uint64_t at = locate(table, field);
    return at ? tn_flat_read(table.buffer, at, width) : 0;
}

float tn_flat_float(TnFlatTable table, int field) {
    const uint32_t bits = (uint32_t)tn_flat_number(table, field, sizeof bits);
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

TnFlatTable tn_flat_table(TnFlatTable table, int field) {
    uint64_t at = locate(table, field);
    return (TnFlatTable){table.buffer, at ? follow(table.buffer, at) : 0};
}

TnFlatVector tn_flat_vector(TnFlatTable table, int field, unsigned width) {
    TnFlatVector vector = {table.buffer, 0, 0, width};
    uint64_t at = tn_flat_table(table, field).at;
    uint64_t count = at ? tn_flat_read(table.buffer, at, LENGTH_SIZE) : 0;
    if (count && holds(table.buffer, at + LENGTH_SIZE, count * width)) {
        vector.at = at + LENGTH_SIZE;
        vector.count = (uint32_t)count;
    }
    return vector;
}

const char *tn_flat_string(TnFlatTable table, int field) {
    TnFlatVector text = tn_flat_vector(table, field, 1);
    uint64_t end = text.at + text.count;
    if (text.count && holds(table.buffer, end, 1) &&
        expect(table.buffer, table.buffer->bytes[end] == 0))
        return (const char *)table.buffer->bytes + text.at;
    return "";
}

uint64_t tn_flat_number_at(TnFlatVector vector, uint64_t index) {
    if (!expect(vector.buffer, index < vector.count))
        return 0;
    return tn_flat_read(vector.buffer, vector.at + index * vector.width, vector.width);
}

TnFlatTable tn_flat_table_at(TnFlatVector vector, uint64_t index) {
    TnFlatTable table = {vector.buffer, 0};
    if (expect(vector.buffer, index < vector.count))
        table.at = follow(vector.buffer, vector.at + index * TN_FLAT_REFERENCE);
    return table;
}
