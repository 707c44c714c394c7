/* Reads bundled programs. */
#include "frontends/pte/bundle.h"

#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/pte/reader.h"

static bool is_bundle(TnBytes file) {
    static const char identifier[] = "BP08";
    return file.size >= 8 &&
           memcmp((const char *)file.data + 4, identifier, strlen(identifier)) == 0;
}

static bool check_intact(TnKernelContext *ctx, const TnFlatBuffer *buffer) {
    TN_CHECK_FILE(ctx, !buffer->damaged,
                  "the bundle is cut off or damaged: it refers to something that it does not hold");
    return true;
}

bool tn_unbundle(TnKernelContext *ctx, TnBytes file, TnBytes *program) {
    *program = file;
    if (!is_bundle(file))
        return true;
    TnFlatBuffer buffer = {file.data, file.size};
    const TnFlatVector bytes = tn_flat_vector(tn_flat_root(&buffer), BUNDLE_PROGRAM, 1);
    *program = (TnBytes){buffer.bytes + bytes.at, bytes.count};
    return check_intact(ctx, &buffer);
}

static bool read_tensor(TnKernelContext *ctx, TnSlab *slab, TnFlatTable table, TnValue *value) {
    const TnFlatVector data = tn_flat_vector(table, BUNDLED_DATA, 1);
    TnTensor *tensor = tn_slab_take(ctx, slab, 1, sizeof *tensor);
    TN_TRY(tensor &&
           tn_read_layout(ctx, table, BUNDLED_DTYPE, BUNDLED_SIZES, BUNDLED_DIM_ORDER, tensor));
    TN_CHECK_FILE(ctx, tn_nbytes(tensor) <= data.count, "a tensor has too little data");
    const size_t alignment = tn_dtype_size(tensor->dtype);
    char *room = tn_slab_take(ctx, slab, tn_nbytes(tensor) + alignment, 1);
    TN_TRY(room);
    tensor->data = memcpy(room + -(uintptr_t)room % alignment, data.buffer->bytes + data.at,
                          tn_nbytes(tensor));
    *value = tn_box_tensor(tensor);
    return true;
}

static bool read_values(TnKernelContext *ctx, TnSlab *slab, TnFlatVector vector,
                        const TnValue **values, size_t *count) {
    TnValue *read = tn_slab_take(ctx, slab, vector.count, sizeof *read);
    TN_TRY(read);
    for (uint32_t i = 0; i < vector.count; i++) {
        const TnFlatTable holder = tn_flat_table_at(vector, i),
                          table = tn_flat_table(holder, UNION_TABLE);
        const uint64_t type = tn_flat_number(holder, UNION_TYPE, 1);
        TN_CHECK_FILE(ctx, type >= BUNDLED_TENSOR && type <= BUNDLED_DOUBLE,
                      "a value is of no known type");
        if (type == BUNDLED_TENSOR) {
            TN_TRY(read_tensor(ctx, slab, table, &read[i]));
        } else if (type == BUNDLED_BOOL) {
            read[i] = tn_box_bool(tn_flat_number(table, VALUE_CONTENT, 1));
        } else { /* an int and a double share their bits in a TnValue */
            read[i] = tn_box_int((int64_t)tn_flat_number(table, VALUE_CONTENT, 8));
            read[i].tag = type == BUNDLED_INT ? TN_TAG_INT : TN_TAG_FLOAT;
        }
    }
    *values = read;
    *count = vector.count;
    return true;
}

static TnFlatVector cases_of(TnFlatVector suites, uint32_t index) {
    return tn_flat_vector(tn_flat_table_at(suites, index), SUITE_CASES, TN_FLAT_REFERENCE);
}

static bool read_suites(TnKernelContext *ctx, TnProgram *program, TnFlatVector suites) {
    TnSlab *slab = &program->slab;
    size_t total = 0;
    for (uint32_t i = 0; i < suites.count; i++)
        total += cases_of(suites, i).count;
    TnTestCase *next = tn_slab_take(ctx, slab, total, sizeof *next);
    TN_TRY(program->test_cases = next);
    for (uint32_t i = 0; i < suites.count; i++) {
        const TnMethod *method = tn_program_method(
            ctx, program, tn_flat_string(tn_flat_table_at(suites, i), SUITE_METHOD));
        const TnFlatVector cases = cases_of(suites, i);
        TN_TRY(method);
        for (uint32_t number = 0; number < cases.count; number++, next++) {
            const TnFlatTable table = tn_flat_table_at(cases, number);
            next->method = method;
            TN_TRY(read_values(ctx, slab, tn_flat_vector(table, CASE_INPUTS, TN_FLAT_REFERENCE),
                               &next->inputs, &next->input_count) &&
                   read_values(ctx, slab, tn_flat_vector(table, CASE_OUTPUTS, TN_FLAT_REFERENCE),
                               &next->outputs, &next->output_count));
        }
    }
    program->test_case_count = total;
    return check_intact(ctx, suites.buffer);
}

bool tn_read_test_cases(TnKernelContext *ctx, TnProgram *program, TnBytes file) {
    TnFlatBuffer buffer = {file.data, file.size};
    return !is_bundle(file) ||
           read_suites(ctx, program,
                       tn_flat_vector(tn_flat_root(&buffer), BUNDLE_SUITES, TN_FLAT_REFERENCE)) ||
           tn_fail_within(ctx, "the bundle's test cases");
}
