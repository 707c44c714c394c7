/* A bump allocator, and uthash tables that live in it. */
#include "codegen/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define uthash_malloc(size) tn_pool_array(pool, 1, size)
#define uthash_free(memory, size) ((void)0)
#include <uthash.h>

enum { BLOCK_SIZE = 1 << 14 };

typedef struct PoolBlock {
    struct PoolBlock *next;
    size_t size;
    size_t used;
    max_align_t memory[];
} PoolBlock;

typedef struct TableRow {
    const void *value;
    UT_hash_handle hh;
} TableRow;

static PoolBlock *add_block(Pool *pool, size_t size) {
    PoolBlock *block = calloc(1, sizeof *block + size);
    if (!block) {
        fputs("tenon-gen: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    block->next = pool->blocks;
    block->size = size;
    return pool->blocks = block;
}

void *tn_pool_array(Pool *pool, size_t count, size_t size) {
    size_t alignment = _Alignof(max_align_t);
    size_t bytes = (count * size + alignment - 1) / alignment * alignment;
    PoolBlock *block = pool->blocks;
    if (!block || bytes > block->size - block->used)
        block = add_block(pool, bytes > BLOCK_SIZE ? bytes : BLOCK_SIZE);
    void *memory = (char *)block->memory + block->used;
    block->used += bytes;
    return memory;
}

void *tn_pool_grow(Pool *pool, void *items, size_t count, size_t size) {
    if (count == 0)
        return tn_pool_array(pool, 1, size);
    bool is_full = (count & (count - 1)) == 0; /* capacities are powers of two */
    return is_full ? memcpy(tn_pool_array(pool, 2 * count, size), items, count * size) : items;
}

char *tn_pool_string(Pool *pool, const char *start, size_t length) {
    return memcpy(tn_pool_array(pool, length + 1, 1), start, length);
}

char *tn_pool_format(Pool *pool, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    char *text = tn_pool_array(pool, size, 1);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

void tn_pool_release(Pool *pool) {
    while (pool->blocks) {
        PoolBlock *block = pool->blocks;
        pool->blocks = block->next;
        free(block);
    }
}

static TableRow *find_row(const Table *table, const char *key) {
    TableRow *row;
    HASH_FIND(hh, table->rows, key, strlen(key), row);
    return row;
}

const void *tn_table_get(const Table *table, const char *key) {
    const TableRow *row = find_row(table, key);
    return row ? row->value : NULL;
}

void tn_table_put(Pool *pool, Table *table, const char *key, const void *value) {
    TableRow *row = find_row(table, key);
    if (!row) {
        row = tn_pool_array(pool, 1, sizeof *row);
        HASH_ADD_KEYPTR(hh, table->rows, key, strlen(key), row);
        table->count++;
    }
    row->value = value;
}
