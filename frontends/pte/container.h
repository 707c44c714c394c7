/* What .pte and .ptd files share: an identifier, a header, a FlatBuffer, then segments of data. */
#ifndef TENON_FRONTENDS_PTE_CONTAINER_H
#define TENON_FRONTENDS_PTE_CONTAINER_H

#include "frontends/flatbuffer.h"
#include "runtime/slab.h"
#include "tenon/program.h"

typedef enum TnFileKind { TN_PROGRAM_FILE, TN_DATA_FILE } TnFileKind;

/* Must not be moved once it is open. */
typedef struct TnContainer {
    TnFlatBuffer buffer;
    TnFlatTable root;
    TnFlatVector segments;
    uint64_t segment_base;
    TnFlatTable *index; /* its named data by the hash of their keys, at most half full */
    size_t index_size;
} TnContainer;

/* Fails with a message that says what the file is instead, where that can be told. */
bool tn_container_open(TnKernelContext *ctx, TnContainer *container, TnFileKind kind, TnBytes file);

/* Fails if any read so far fell outside the file. */
bool tn_container_intact(TnKernelContext *ctx, const TnContainer *container);

bool tn_container_segment(TnKernelContext *ctx, const TnContainer *container, uint64_t index,
                          TnBytes *segment);

/* Makes the named data ready to be found. */
bool tn_container_index(TnKernelContext *ctx, TnContainer *container, TnFileKind kind,
                        TnSlab *slab);

/* The entry for `key`, or an absent table. */
TnFlatTable tn_container_find(const TnContainer *container, const char *key);

#endif
