/* Memory, strings and tables that last for one run of the generator and are freed together. */
#ifndef TENON_CODEGEN_POOL_H
#define TENON_CODEGEN_POOL_H

#include "tenon/base.h"

/* Starts zeroed. The input limits bound its size, so running out of memory ends the program. */
typedef struct Pool {
    struct PoolBlock *blocks;
} Pool;

/* Pointers by name. Starts zeroed, and borrows its keys. */
typedef struct Table {
    struct TableRow *rows;
    size_t count;
} Table;

/* `count` zeroed objects. */
void *tn_pool_array(Pool *pool, size_t count, size_t size);

/* Makes room for one more after the `count` items of an array that only this function has grown. */
void *tn_pool_grow(Pool *pool, void *items, size_t count, size_t size);

char *tn_pool_string(Pool *pool, const char *start, size_t length);
char *tn_pool_format(Pool *pool, const char *format, ...) TN_PRINTF(2);
void tn_pool_release(Pool *pool);

/* NULL if `key` is absent. */
const void *tn_table_get(const Table *table, const char *key);
void tn_table_put(Pool *pool, Table *table, const char *key, const void *value);

#endif
