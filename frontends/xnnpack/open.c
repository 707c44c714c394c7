/* Opens a partition's blob, in any of the containers that exporters have written. */
#include <string.h>

#include "frontends/xnnpack/values.h"

enum {
    MAGIC_AT = 4,
    MAGIC_SIZE = 4,
    GRAPH_OFFSET_AT = 10,
    GRAPH_SIZE_AT = 14,
    DATA_OFFSET_AT = 18,
    DATA_SIZE_AT = 22
};

static bool has_magic(TnBytes bytes, const char *magic) {
    return bytes.size >= MAGIC_AT + MAGIC_SIZE &&
           memcmp((const char *)bytes.data + MAGIC_AT, magic, strlen(magic)) == 0;
}

static bool take_part(TnKernelContext *ctx, TnBytes whole, uint64_t offset, uint64_t size,
                      TnBytes *part) {
    TN_CHECK_FILE(ctx, offset <= whole.size && size <= whole.size - offset,
                  "it refers to bytes that it does not hold");
    *part = (TnBytes){(const char *)whole.data + offset, (size_t)size};
    return true;
}

/* The oldest blobs have no header, and keep their weights in the FlatBuffer. */
static bool split_blob(TnKernelContext *ctx, TnBytes blob, TnBytes *graph, TnBytes *data) {
    TnFlatBuffer header = {blob.data, blob.size};
    *graph = blob;
    *data = (TnBytes){0};
    if (has_magic(blob, "XH00")) {
        TN_TRY(take_part(ctx, blob, tn_flat_read(&header, GRAPH_OFFSET_AT, 4),
                         tn_flat_read(&header, GRAPH_SIZE_AT, 4), graph) &&
               take_part(ctx, blob, tn_flat_read(&header, DATA_OFFSET_AT, 4),
                         tn_flat_read(&header, DATA_SIZE_AT, 8), data));
    }
    if (has_magic(*graph, "XN00") || has_magic(*graph, "XN01"))
        return true;
    if (has_magic(*graph, "XN") || has_magic(*graph, "XH"))
        return tn_fail(ctx, TN_UNSUPPORTED, "it has format %.4s, which is newer than Tenon reads",
                       (const char *)graph->data + MAGIC_AT);
    return tn_fail(ctx, TN_INVALID_PROGRAM, "it is not a graph of XNNPACK's");
}

static bool read_constants(TnKernelContext *ctx, TnPartition *partition, TnBytes data, TnSlab *slab,
                           TnFindWeights *find_weights, void *state) {
    const TnFlatVector entries =
        tn_flat_vector(partition->root, data.data ? GRAPH_CONSTANT_DATA : GRAPH_CONSTANT_BUFFERS,
                       TN_FLAT_REFERENCE);
    TN_TRY(partition->constants = tn_slab_take(ctx, slab, entries.count, sizeof(TnBytes)));
    partition->constant_count = entries.count;
    for (uint32_t i = 1; i < entries.count; i++) {
        const TnFlatTable entry = tn_flat_table_at(entries, i);
        TnBytes *bytes = &partition->constants[i];
        if (!data.data) {
            const TnFlatVector storage = tn_flat_vector(entry, CONSTANT_BUFFER_STORAGE, 1);
            *bytes = (TnBytes){partition->buffer.bytes + storage.at, storage.count};
        } else if (*tn_flat_string(entry, CONSTANT_KEY)) {
            TN_TRY(find_weights(state, tn_flat_string(entry, CONSTANT_KEY), bytes));
        } else {
            TN_TRY(take_part(ctx, data, tn_flat_number(entry, CONSTANT_OFFSET, 8),
                             tn_flat_number(entry, CONSTANT_SIZE, 8), bytes));
        }
    }
    return true;
}

static bool list_externals(TnKernelContext *ctx, const TnPartition *partition, TnSlab *slab,
                           unsigned flag, TnPositions *positions) {
    const TnFlatVector values = tn_flat_vector(partition->root, GRAPH_VALUES, TN_FLAT_REFERENCE);
    size_t count = 0;
    for (uint32_t i = 0; i < values.count; i++)
        count += (tn_flat_number(tn_xnn_tensor_table(tn_flat_table_at(values, i)), VALUE_FLAGS, 4) &
                  flag) != 0;
    TN_TRY(positions->items = tn_slab_take(ctx, slab, count, sizeof(uint32_t)));
    for (uint32_t i = 0; i < values.count; i++) {
        const TnFlatTable tensor = tn_xnn_tensor_table(tn_flat_table_at(values, i));
        if (tn_flat_number(tensor, VALUE_FLAGS, 4) & flag)
            positions->items[positions->count++] =
                (uint32_t)tn_flat_number(tensor, VALUE_EXTERNAL_ID, 4);
    }
    return true;
}

bool tn_partition_open(TnKernelContext *ctx, TnPartition *partition, TnBytes blob, TnSlab *slab,
                       TnFindWeights *find_weights, void *state) {
    TnBytes graph, data;
    TN_TRY(split_blob(ctx, blob, &graph, &data));
    *partition = (TnPartition){.buffer = {graph.data, graph.size}};
    partition->root = tn_flat_root(&partition->buffer);
    return list_externals(ctx, partition, slab, VALUE_IS_INPUT, &partition->inputs) &&
           list_externals(ctx, partition, slab, VALUE_IS_OUTPUT, &partition->outputs) &&
           read_constants(ctx, partition, data, slab, find_weights, state) &&
           tn_xnn_check_intact(ctx, partition);
}
