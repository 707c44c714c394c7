/* Goes through the tensors of all the methods of a .pte file, before or after they are read. */
#ifndef TENON_INTERPRETER_TENSOR_TABLES_H
#define TENON_INTERPRETER_TENSOR_TABLES_H

#include "interpreter/flatbuffer.h"
#include "interpreter/format.h"

typedef struct TnTensorTables {
    TnFlatVector plans, values;
    uint32_t plans_left, values_left;
    TnFlatTable tensor; /* the current one */
} TnTensorTables;

static inline TnTensorTables tn_tensor_tables(TnFlatTable program) {
    TnFlatVector plans = tn_flat_vector(program, PROGRAM_PLANS, TN_FLAT_REFERENCE);
    return (TnTensorTables){plans, .plans_left = plans.count};
}

/* Steps from the last tensor to the first. Returns false at the end. */
static inline bool tn_previous_tensor(TnTensorTables *tables) {
    while (tables->values_left || tables->plans_left) {
        if (!tables->values_left) {
            TnFlatTable plan = tn_flat_table_at(tables->plans, --tables->plans_left);
            tables->values = tn_flat_vector(plan, PLAN_VALUES, TN_FLAT_REFERENCE);
            tables->values_left = tables->values.count;
            continue;
        }
        TnFlatTable value = tn_flat_table_at(tables->values, --tables->values_left);
        tables->tensor = tn_flat_table(value, UNION_TABLE);
        if (tn_flat_number(value, UNION_TYPE, 1) == VALUE_TENSOR)
            return true;
    }
    return false;
}

#endif
