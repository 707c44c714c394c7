/* Reads a tensor: its shape, its place in the arena, and its data in the program or a .ptd. */
#include <inttypes.h>
#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/pte/reader.h"

static bool refuse_dtype(TnKernelContext *ctx, unsigned type) {
    enum { FIRST_FLOAT8 = 23, UINT32 = 28, UINT64 = 29 };
    static const char names[][8] = {"float8", "uint32", "uint64"};
    if (type < FIRST_FLOAT8 || type > UINT64)
        return tn_fail(ctx, TN_UNSUPPORTED, "Tenon has no dtype for ScalarType %u", type);
    return tn_fail(ctx, TN_UNSUPPORTED, "Tenon has no %s",
                   names[type < UINT32 ? 0 : 1 + type - UINT32]);
}

bool tn_read_layout(TnKernelContext *ctx, TnFlatTable table, int dtype_field, int sizes_field,
                    int order_field, TnTensor *tensor) {
    TnDtype dtype = (TnDtype)tn_flat_number(table, dtype_field, 1);
    if (!tn_dtype_in(dtype, TN_EVERY_DTYPE))
        return refuse_dtype(ctx, (unsigned)dtype);
    TnFlatVector sizes = tn_flat_vector(table, sizes_field, 4);
    TnFlatVector order = tn_flat_vector(table, order_field, 1);
    if (sizes.count > TN_MAX_RANK)
        return tn_fail(ctx, TN_LIMIT_EXCEEDED, "its rank is %" PRIu32 ", and the limit is %d",
                       sizes.count, TN_MAX_RANK);
    TN_CHECK_FILE(ctx, order.count == sizes.count, "its dim order does not match its rank");

    TnShape shape = {.rank = (int)sizes.count};
    uint8_t dims[TN_MAX_RANK];
    uint32_t seen = 0;
    for (int dim = 0; dim < shape.rank; dim++) {
        shape.sizes[dim] = (int32_t)tn_flat_number_at(sizes, (uint64_t)dim);
        dims[dim] = (uint8_t)tn_flat_number_at(order, (uint64_t)dim);
        TN_CHECK_FILE(ctx, dims[dim] < shape.rank && !(seen >> dims[dim] & 1),
                      "its dim order is not a permutation");
        seen |= 1U << dims[dim];
    }
    TN_TRY(tn_tensor_wrap(ctx, tensor, dtype, tn_shape_sizes(&shape), NULL));
    tn_tensor_set_dim_order(tensor, dims);
    return true;
}

static bool read_allocation(TnReader *reader, TnFlatTable allocation, TnHome *home) {
    home->arena = (uint32_t)tn_flat_number(allocation, ALLOCATION_ARENA, 4);
    home->offset = tn_flat_number(allocation, ALLOCATION_OFFSET_LOW, 4) |
                   tn_flat_number(allocation, ALLOCATION_OFFSET_HIGH, 4) << 32;
    TN_CHECK_FILE(reader->ctx,
                  home->arena >= 1 &&
                      home->arena < tn_flat_vector(reader->plan, PLAN_ARENA_SIZES, 8).count,
                  "it is in arena %" PRIu32 ", which does not exist", home->arena);
    return true;
}

static bool take_data(TnKernelContext *ctx, TnBytes bytes, uint64_t offset, TnTensorSpec *spec) {
    TN_CHECK_FILE(ctx, offset <= bytes.size && spec->size <= bytes.size - offset,
                  "its data lies outside its segment");
    spec->data = (const char *)bytes.data + offset;
    return true;
}

static bool read_subsegment(TnReader *reader, TnFlatTable subsegments, uint64_t index,
                            TnTensorSpec *spec) {
    uint64_t offset = tn_flat_number_at(tn_flat_vector(subsegments, SUBSEGMENTS_OFFSETS, 8), index);
    TnBytes segment;
    return tn_container_segment(reader->ctx, reader->model,
                                tn_flat_number(subsegments, SUBSEGMENTS_SEGMENT, 4), &segment) &&
           take_data(reader->ctx, segment, offset, spec);
}

static bool read_constant(TnReader *reader, uint64_t index, TnTensorSpec *spec) {
    TnFlatTable root = reader->model->root;
    TnFlatTable subsegments = tn_flat_table(root, PROGRAM_CONSTANT_SEGMENT);
    if (tn_flat_vector(subsegments, SUBSEGMENTS_OFFSETS, 8).count)
        return read_subsegment(reader, subsegments, index, spec);
    /* Older exporters keep constants inside the FlatBuffer. */
    TnFlatVector buffers = tn_flat_vector(root, PROGRAM_CONSTANT_BUFFERS, TN_FLAT_REFERENCE);
    TnFlatVector storage = tn_flat_vector(tn_flat_table_at(buffers, index), BUFFER_STORAGE, 1);
    TnBytes bytes = {storage.buffer->bytes + storage.at, storage.count};
    return take_data(reader->ctx, bytes, 0, spec);
}

static bool read_initial_state(TnReader *reader, TnFlatTable extra, uint64_t index,
                               TnTensorSpec *spec) {
    TnFlatVector segments =
        tn_flat_vector(reader->model->root, PROGRAM_MUTABLE_SEGMENTS, TN_FLAT_REFERENCE);
    uint64_t segment = tn_flat_number(extra, EXTRA_MUTABLE_SEGMENT, 8);
    return read_subsegment(reader, tn_flat_table_at(segments, segment), index, spec);
}

static bool read_entry(TnKernelContext *ctx, const TnContainer *file, TnFlatTable entry,
                       const TnTensor *wanted, TnTensorSpec *spec) {
    TnFlatTable layout = tn_flat_table(entry, ENTRY_LAYOUT);
    if (layout.at) {
        TnTensor found = {0};
        TN_TRY(tn_read_layout(ctx, layout, LAYOUT_DTYPE, LAYOUT_SIZES, LAYOUT_DIM_ORDER, &found));
        TN_CHECK_FILE(ctx, found.dtype == wanted->dtype && tn_has_sizes(&found, tn_sizes(wanted)),
                      "the program expects %s%s, and the .ptd file holds %s%s",
                      tn_dtype_name(wanted->dtype), TN_SIZES_TEXT(wanted),
                      tn_dtype_name(found.dtype), TN_SIZES_TEXT(&found));
        TN_CHECK_FILE(ctx, memcmp(found.strides, wanted->strides, sizeof found.strides) == 0,
                      "the .ptd file holds it in another dim order");
    }
    TnBytes segment;
    return tn_container_segment(ctx, file, tn_flat_number(entry, ENTRY_SEGMENT, 4), &segment) &&
           take_data(ctx, segment, 0, spec);
}

static bool read_external(TnReader *reader, const char *name, const TnTensor *wanted,
                          TnTensorSpec *spec) {
    TnKernelContext *ctx = reader->ctx;
    for (TnContainer *file = reader->data; file < reader->data + reader->data_count; file++) {
        TnFlatTable entry = tn_container_find(file, name);
        if (entry.at)
            return read_entry(ctx, file, entry, wanted, spec) ||
                   tn_fail_within(ctx, "weight '%s'", name);
    }
    tn_fail(ctx, TN_NOT_FOUND, "weight '%s' is kept in a separate .ptd file, %s", name,
            reader->data_count ? "but not in any that was given" : "and none was given");
    return tn_excuse_failure(ctx, reader->program, reader->method);
}

bool tn_read_tensor(TnReader *reader, TnFlatTable table, TnTensorSpec **result, TnHome *home) {
    TnKernelContext *ctx = reader->ctx;
    TnFlatTable extra = tn_flat_table(table, TENSOR_EXTRA);
    if (tn_flat_number(table, TENSOR_STORAGE_OFFSET, 4) ||
        tn_flat_number(table, TENSOR_LAYOUT, 1) || tn_flat_number(extra, EXTRA_DEVICE, 1))
        return tn_fail(ctx, TN_UNSUPPORTED, "it is sparse, offset, or not on the CPU");

    TnTensor tensor = {0};
    TN_TRY(tn_read_layout(ctx, table, TENSOR_DTYPE, TENSOR_SIZES, TENSOR_DIM_ORDER, &tensor));
    TnTensorSpec *spec = *result = tn_spec_create(ctx, &reader->code->slab, &tensor);
    TN_TRY(spec);

    TnFlatTable allocation = tn_flat_table(table, TENSOR_ALLOCATION);
    uint64_t buffer = tn_flat_number(table, TENSOR_BUFFER, 4);
    uint64_t dynamism = tn_flat_number(table, TENSOR_DYNAMISM, 1);
    bool is_external = tn_flat_number(extra, EXTRA_IS_EXTERNAL, 1);
    const char *name = tn_flat_string(extra, EXTRA_NAME);
    bool has_data = is_external || buffer;
    /* Of the tensors in the file itself, only mutable buffers are given names. */
    bool is_buffer = !is_external && *name;
    if (has_data && !allocation.at && !is_buffer)
        spec->storage = TN_STORAGE_CONSTANT;
    else if (dynamism == TN_DYNAMIC_UNBOUND && !has_data)
        spec->storage = TN_STORAGE_GROWING;
    else if (allocation.at)
        TN_TRY(read_allocation(reader, allocation, home));
    else if (is_buffer)
        home->name = name;
    spec->dynamic = dynamism != TN_STATIC && spec->storage != TN_STORAGE_CONSTANT;

    if (!has_data || spec->size == 0)
        return true;
    if (is_external)
        return read_external(reader, name, &tensor, spec);
    return allocation.at ? read_initial_state(reader, extra, buffer, spec)
                         : read_constant(reader, buffer, spec);
}
