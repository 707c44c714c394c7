/* Recognises .pte and .ptd files, and finds the data in them. */
#include "frontends/pte/container.h"

#include <inttypes.h>
#include <string.h>

#include "frontends/pte/format.h"

enum { IDENTIFIER_AT = 4, HEADER_AT = 8, HEADER_LENGTH_AT = 12, NEWEST_VERSION = 0 };

/* In both headers, the segments' total size follows their base. Older programs omit it. */
static const struct {
    char identifier[5];
    char header[5];
    uint8_t segment_base_at;
    uint8_t segments_field;
    const char *name;
} formats[] = {
    [TN_PROGRAM_FILE] = {"ET12", "eh00", 24, PROGRAM_SEGMENTS, "an ExecuTorch program (.pte)"},
    [TN_DATA_FILE] = {"FT01", "FH01", 32, DATA_SEGMENTS, "an ExecuTorch weights file (.ptd)"},
};

static bool has_text(TnBytes file, size_t at, const char *text) {
    size_t length = strlen(text);
    return file.size >= at + length && memcmp((const char *)file.data + at, text, length) == 0;
}

/* What users most often pass by mistake. The smallest builds have no files, and save the flash. */
static const char *guess_kind(TnBytes file) {
#ifdef TN_FLOAT32_ONLY
    (void)file;
#else
    static const struct {
        uint8_t at;
        const char *signature;
        const char *kind;
    } signatures[] = {
        {4, "ET12", "an ExecuTorch program (.pte)"},
        {4, "FT01", "an ExecuTorch weights file (.ptd)"},
        {4, "BP0", "a bundled program (.bpte)"},
        {4, "TFL3", "a TensorFlow Lite model"},
        {0, "version https://git-lfs", "a git-lfs pointer; fetch the file with `git lfs pull`"},
        {0, "PK\3\4", "a zip archive, as PyTorch's .pt and .pt2 are; export it with ExecuTorch"},
        {0, "\x80\2", "a pickle, as PyTorch's older .pt is; export it with ExecuTorch"},
        {0, "\x93NUMPY", "a NumPy array (.npy)"},
        {0, "GGUF", "a GGUF model"},
        {8, "{\"", "a safetensors file"},
        {0, "<", "a web page, perhaps from a failed download"},
    };
    if (file.size < HEADER_AT)
        return file.size ? "a file that is cut off after a few bytes" : "an empty file";
    for (size_t i = 0; i < TN_COUNT(signatures); i++)
        if (has_text(file, signatures[i].at, signatures[i].signature))
            return signatures[i].kind;
    /* ONNX has no signature, but opens with a version and then the tag of another field. */
    const char *bytes = file.data;
    if (bytes[0] == 0x08 && bytes[2] && strchr("\x12\x1a\x22\x28\x32\x3a\x42", bytes[2]))
        return "an ONNX model; export the PyTorch model with ExecuTorch instead";
#endif
    return "a file of another kind";
}

static bool check_identifier(TnKernelContext *ctx, TnFileKind kind, TnBytes file) {
    const char *identifier = formats[kind].identifier;
    if (has_text(file, IDENTIFIER_AT, identifier))
        return true;
    const char family[] = {identifier[0], identifier[1], 0};
    if (file.size >= HEADER_AT && has_text(file, IDENTIFIER_AT, family))
        return tn_fail(ctx, TN_UNSUPPORTED,
                       "the file has format %.4s, which is newer or older than the %s that Tenon "
                       "reads",
                       (const char *)file.data + IDENTIFIER_AT, identifier);
    return tn_fail(ctx, TN_INVALID_PROGRAM, "expected %s, found %s", formats[kind].name,
                   guess_kind(file));
}

static bool check_extent(TnKernelContext *ctx, const TnContainer *container, uint64_t base,
                         uint64_t offset, uint64_t size) {
    uint64_t end;
    TN_CHECK_FILE(ctx,
                  !__builtin_add_overflow(base, offset, &end) &&
                      !__builtin_add_overflow(end, size, &end),
                  "the file is damaged: a segment's size overflows");
    TN_CHECK_FILE(ctx, end <= container->buffer.size,
                  "the file is cut off: it has %" PRIu64 " bytes, and needs at least %" PRIu64,
                  container->buffer.size, end);
    return true;
}

static bool read_header(TnKernelContext *ctx, TnContainer *container, TnFileKind kind) {
    TnFlatBuffer *buffer = &container->buffer;
    uint64_t base_at = formats[kind].segment_base_at;
    uint64_t header_end = HEADER_AT + tn_flat_read(buffer, HEADER_LENGTH_AT, 4);
    container->segment_base = tn_flat_read(buffer, base_at, 8);
    uint64_t size = header_end >= base_at + 16 ? tn_flat_read(buffer, base_at + 8, 8) : 0;
    return size == 0 || check_extent(ctx, container, container->segment_base, 0, size);
}

bool tn_container_open(TnKernelContext *ctx, TnContainer *container, TnFileKind kind,
                       TnBytes file) {
    TN_TRY(check_identifier(ctx, kind, file));
    *container = (TnContainer){.buffer = {file.data, file.size, false}};
    if (has_text(file, HEADER_AT, formats[kind].header))
        TN_TRY(read_header(ctx, container, kind));
    container->root = tn_flat_root(&container->buffer);
    container->segments =
        tn_flat_vector(container->root, formats[kind].segments_field, TN_FLAT_REFERENCE);
    uint64_t version = tn_flat_number(container->root, PROGRAM_VERSION, 4);
    TN_TRY(tn_container_intact(ctx, container));
    if (version > NEWEST_VERSION)
        return tn_fail(ctx, TN_UNSUPPORTED,
                       "the file has version %" PRIu64 ", which is newer than Tenon reads",
                       version);
    return true;
}

bool tn_container_intact(TnKernelContext *ctx, const TnContainer *container) {
    TN_CHECK_FILE(ctx, !container->buffer.damaged,
                  "the file is cut off or damaged: it refers to something that it does not hold");
    return true;
}

bool tn_container_segment(TnKernelContext *ctx, const TnContainer *container, uint64_t index,
                          TnBytes *segment) {
    TnFlatTable table = tn_flat_table_at(container->segments, index);
    uint64_t offset = tn_flat_number(table, SEGMENT_OFFSET, 8);
    uint64_t size = tn_flat_number(table, SEGMENT_SIZE, 8);
    TN_TRY(tn_container_intact(ctx, container));
    *segment = (TnBytes){container->buffer.bytes, 0};
    if (size == 0)
        return true;
    TN_CHECK_FILE(ctx, container->segment_base, "its header is missing, or newer than Tenon reads");
    TN_TRY(check_extent(ctx, container, container->segment_base, offset, size));
    *segment = (TnBytes){container->buffer.bytes + container->segment_base + offset, (size_t)size};
    return true;
}

/* Where the index has `key`, or would have it. The hash is FNV-1a. */
static TnFlatTable *place_of(const TnContainer *container, const char *key) {
    uint32_t hash = 2166136261U;
    for (const char *c = key; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 16777619U;
    for (size_t at = hash;; at++) {
        TnFlatTable *place = &container->index[at % container->index_size];
        if (!place->at || strcmp(tn_flat_string(*place, ENTRY_KEY), key) == 0)
            return place;
    }
}

bool tn_container_index(TnKernelContext *ctx, TnContainer *container, TnFileKind kind,
                        TnSlab *slab) {
    TnFlatVector entries = tn_flat_vector(
        container->root, kind == TN_DATA_FILE ? (int)DATA_ENTRIES : (int)PROGRAM_NAMED_DATA,
        TN_FLAT_REFERENCE);
    container->index_size = 2 * (size_t)entries.count + 1;
    container->index = tn_slab_take(ctx, slab, container->index_size, sizeof(TnFlatTable));
    TN_TRY(container->index);
    for (uint32_t i = 0; i < entries.count; i++) {
        TnFlatTable entry = tn_flat_table_at(entries, i);
        *place_of(container, tn_flat_string(entry, ENTRY_KEY)) = entry;
    }
    return tn_container_intact(ctx, container);
}

TnFlatTable tn_container_find(const TnContainer *container, const char *key) {
    return *place_of(container, key);
}
