/*
 * A partition: the part of a model that ExecuTorch's exporter has handed to XNNPACK, as one blob.
 * Tenon does not link XNNPACK. It builds the blob's nodes into a graph from its own operators.
 */
#ifndef TENON_FRONTENDS_XNNPACK_PARTITION_H
#define TENON_FRONTENDS_XNNPACK_PARTITION_H

#include "frontends/flatbuffer.h"
#include "graph/graph.h"
#include "tenon/program.h"

/* What a .pte file calls this delegate. */
#define TN_XNNPACK_NAME "XnnpackBackend"

/* Positions among the arguments of the delegate's call. */
typedef struct TnPositions {
    uint32_t *items;
    uint32_t count;
} TnPositions;

/* Must not be moved once it is open. It borrows the blob and the weights. */
typedef struct TnPartition {
    TnFlatBuffer buffer;
    TnFlatTable root;
    TnBytes *constants; /* by the blob's numbers for them, of which 0 is none */
    uint32_t constant_count;
    TnPositions inputs, outputs;
} TnPartition;

/* Finds the bytes that the file around the blob keeps under `key`, or fails. */
typedef bool TnFindWeights(void *state, const char *key, TnBytes *bytes);

/* Reads the blob's header, its weights and its two ends. What it allocates is from `slab`. */
bool tn_partition_open(TnKernelContext *ctx, TnPartition *partition, TnBytes blob, TnSlab *slab,
                       TnFindWeights *find_weights, void *state);

/*
 * Builds the nodes into `graph`, checking each. `inputs` and `results` go with the partition's
 * inputs and outputs. Their dimensions are in the order that the arguments have in memory.
 */
bool tn_partition_build(TnGraph *graph, TnPartition *partition, TnVar *const *inputs,
                        TnVar **results);

#endif
