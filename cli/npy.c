/* Reads and writes .npy files. The header is a Python dict, of which we parse what NumPy writes. */
#include "cli/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";

enum { MAGIC_SIZE = sizeof magic - 1, LONGEST_HEADER = 65535, HEADER_ALIGNMENT = 64 };

static const char *const type_codes[TN_DTYPE_LIMIT] = {
    [TN_BOOL] = "b1",    [TN_UINT8] = "u1",     [TN_INT8] = "i1",        [TN_INT16] = "i2",
    [TN_INT32] = "i4",   [TN_INT64] = "i8",     [TN_FLOAT16] = "f2",     [TN_FLOAT32] = "f4",
    [TN_FLOAT64] = "f8", [TN_COMPLEX64] = "c8", [TN_COMPLEX128] = "c16", [TN_UINT16] = "u2",
};

typedef struct Header {
    char type[32];
    bool fortran_order;
    TnShape shape;
} Header;

static bool accept(const char **text, const char *token) {
    *text += strspn(*text, " \t\r\n");
    size_t length = strlen(token);
    TN_TRY(strncmp(*text, token, length) == 0);
    *text += length;
    return true;
}

static bool parse_string(const char **text, char *string, size_t size) {
    const char *quote = accept(text, "'") ? "'" : accept(text, "\"") ? "\"" : NULL;
    TN_TRY(quote);
    size_t length = strcspn(*text, quote);
    TN_TRY(length < size);
    snprintf(string, length + 1, "%s", *text);
    *text += length;
    return accept(text, quote);
}

static bool parse_shape(TnKernelContext *ctx, const char **text, TnShape *shape) {
    TN_TRY(accept(text, "("));
    for (shape->rank = 0; !accept(text, ")");) {
        TN_CHECK(ctx, shape->rank < TN_MAX_RANK, "the array has over %d dimensions", TN_MAX_RANK);
        TN_TRY(**text >= '0' && **text <= '9');
        char *end;
        errno = 0;
        shape->sizes[shape->rank++] = strtoll(*text, &end, 10);
        TN_TRY(errno == 0);
        *text = end;
        accept(text, "L"); /* as Python 2 wrote long integers */
        if (!accept(text, ","))
            return accept(text, ")");
    }
    return true;
}

/* Returns a bit for the key, or 0 on failure. */
static unsigned parse_entry(TnKernelContext *ctx, const char **text, Header *header) {
    char key[16];
    if (!parse_string(text, key, sizeof key) || !accept(text, ":"))
        return 0;
    if (strcmp(key, "descr") == 0) {
        if (accept(text, "["))
            tn_fail(ctx, TN_UNSUPPORTED, "the array has a structured dtype");
        return tn_ok(ctx) && parse_string(text, header->type, sizeof header->type) ? 1 : 0;
    }
    if (strcmp(key, "fortran_order") == 0) {
        header->fortran_order = accept(text, "True");
        return header->fortran_order || accept(text, "False") ? 2 : 0;
    }
    return strcmp(key, "shape") == 0 && parse_shape(ctx, text, &header->shape) ? 4 : 0;
}

static bool parse_header(TnKernelContext *ctx, const char *text, Header *header) {
    unsigned seen = 0;
    TN_TRY(accept(&text, "{"));
    while (!accept(&text, "}")) {
        unsigned key = parse_entry(ctx, &text, header);
        TN_TRY(key && !(seen & key));
        seen |= key;
        accept(&text, ",");
    }
    return seen == 7;
}

static bool read_exactly(TnKernelContext *ctx, FILE *stream, void *bytes, size_t size) {
    if (size == 0 || fread(bytes, 1, size, stream) == size)
        return true;
    return tn_fail(ctx, TN_IO_ERROR, "%s",
                   ferror(stream) ? strerror(errno) : "the file is cut off");
}

static bool read_header(TnKernelContext *ctx, FILE *stream, Header *header) {
    uint8_t start[MAGIC_SIZE + 2];
    TN_TRY(read_exactly(ctx, stream, start, sizeof start));
    TN_CHECK(ctx, memcmp(start, "PK", 2) != 0,
             "expected a .npy file, found a zip archive such as .npz or .pt; use numpy.save");
    TN_CHECK(ctx, memcmp(start, "version ", 8) != 0,
             "expected a .npy file, found a git-lfs pointer");
    TN_CHECK(ctx, memcmp(start, magic, MAGIC_SIZE) == 0,
             "expected a .npy file, found a file of another kind");
    int version = start[MAGIC_SIZE], minor = start[MAGIC_SIZE + 1];
    TN_CHECK(ctx, version >= 1 && version <= 3 && minor == 0,
             "expected .npy version 1.0, 2.0 or 3.0, found %d.%d", version, minor);

    uint32_t length = 0;
    TN_TRY(read_exactly(ctx, stream, &length, version == 1 ? 2 : 4));
    TN_CHECK(ctx, length <= LONGEST_HEADER, "the header is over %d bytes long", LONGEST_HEADER);
    char *text = tn_allocate(ctx, length + 1, 1);
    if (text && read_exactly(ctx, stream, text, length) && !parse_header(ctx, text, header))
        tn_fail(ctx, TN_INVALID_ARGUMENT, "the .npy header is damaged");
    tn_release(ctx->allocator, text);
    return tn_ok(ctx);
}

/* NumPy writes the codes above, but its dtype() also reads these letters and names. */
static const char *const other_spellings[TN_DTYPE_LIMIT] = {
    [TN_BOOL] = " ? bool_ ",
    [TN_UINT8] = " B ubyte ",
    [TN_INT8] = " b byte ",
    [TN_INT16] = " h short ",
    [TN_UINT16] = " H ushort ",
    [TN_INT32] = " i intc ",
    [TN_INT64] = " l q p n int int_ intp long longlong ",
    [TN_FLOAT16] = " e half ",
    [TN_FLOAT32] = " f single ",
    [TN_FLOAT64] = " d float double ",
    [TN_COMPLEX64] = " F csingle ",
    [TN_COMPLEX128] = " D complex cdouble ",
};

static bool spells(const char *code, TnDtype dtype) {
    char word[sizeof(Header){0}.type + 2];
    snprintf(word, sizeof word, " %.31s ", code);
    return strcmp(code, type_codes[dtype]) == 0 || strcmp(code, tn_dtype_name(dtype)) == 0 ||
           (!strchr(code, ' ') && strstr(other_spellings[dtype], word));
}

static bool parse_dtype(TnKernelContext *ctx, const char *type, TnDtype *result) {
    const char *code = type + (*type && strchr("<>|=", *type));
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE) {
        if (!type_codes[dtype] || !spells(code, dtype))
            continue;
        TN_CHECK(ctx, *type != '>' || tn_dtype_size(dtype) == 1,
                 "the array's byte order is big-endian; convert it with .astype('<%s')",
                 type_codes[dtype]);
        *result = dtype;
        return true;
    }
    return tn_fail(ctx, TN_UNSUPPORTED, "the array has dtype '%s', which Tenon lacks", type);
}

/* Finds a false header out before its size is allocated. A pipe cannot tell, and passes. */
static bool check_remaining(TnKernelContext *ctx, FILE *stream, size_t size) {
    off_t here = ftello(stream);
    if (here < 0 || fseeko(stream, 0, SEEK_END) != 0)
        return true;
    uint64_t remaining = (uint64_t)(ftello(stream) - here);
    TN_CHECK(ctx, remaining >= size, "the file is cut off: it has %" PRIu64 " of %zu bytes of data",
             remaining, size);
    return fseeko(stream, here, SEEK_SET) == 0 || tn_fail(ctx, TN_IO_ERROR, "%s", strerror(errno));
}

bool read_npy(TnKernelContext *ctx, FILE *stream, TnTensor *tensor) {
    *tensor = (TnTensor){0};
    Header header = {0};
    TnDtype dtype = TN_NO_DTYPE;
    TN_TRY(read_header(ctx, stream, &header) && parse_dtype(ctx, header.type, &dtype));
    TnIntList sizes = tn_shape_sizes(&header.shape);
    TN_TRY(tn_tensor_wrap(ctx, tensor, dtype, sizes, NULL));
    size_t size = tn_nbytes(tensor);
    TN_TRY(check_remaining(ctx, stream, size) &&
           tn_tensor_allocate(ctx, tensor, dtype, sizes, TN_STATIC) &&
           read_exactly(ctx, stream, tensor->data, size));

    uint8_t *bytes = tensor->data;
    for (size_t i = 0; dtype == TN_BOOL && i < size; i++)
        bytes[i] = bytes[i] != 0;
    if (header.fortran_order) {
        uint8_t order[TN_MAX_RANK];
        for (int dim = 0; dim < tensor->rank; dim++)
            order[dim] = (uint8_t)(tensor->rank - 1 - dim);
        tn_tensor_set_dim_order(tensor, order);
    }
    return true;
}

static void write_dense(FILE *stream, const TnTensor *tensor) {
    char header[128 + TN_MAX_RANK * sizeof "-9223372036854775808, "];
    int length = sprintf(header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                         tn_dtype_size(tensor->dtype) == 1 ? '|' : '<', type_codes[tensor->dtype]);
    for (int dim = 0; dim < tensor->rank; dim++)
        length += sprintf(header + length, "%s%" PRId64, dim ? ", " : "", tensor->sizes[dim]);
    length += sprintf(header + length, "%s), }", tensor->rank == 1 ? "," : "");

    const int before = MAGIC_SIZE + 4;
    int padded =
        (before + length) / HEADER_ALIGNMENT * HEADER_ALIGNMENT + HEADER_ALIGNMENT - before;
    fprintf(stream, "%s%c%c%c%c%-*s\n", magic, 1, 0, padded & 0xFF, padded >> 8, padded - 1,
            header);
    if (tn_numel(tensor))
        fwrite(tensor->data, 1, tn_nbytes(tensor), stream);
}

bool write_npy(TnKernelContext *ctx, FILE *stream, const void *content) {
    const TnTensor *tensor = content;
    TnDtype dtype = tensor->dtype == TN_BFLOAT16 ? TN_FLOAT32 : tensor->dtype;
    if (dtype == tensor->dtype && tn_is_contiguous(tensor)) {
        write_dense(stream, tensor);
        return true;
    }
    TnTensor dense;
    if (tn_tensor_allocate(ctx, &dense, dtype, tn_sizes(tensor), TN_STATIC) &&
        tn_tensor_copy(ctx, &dense, tensor))
        write_dense(stream, &dense);
    tn_tensor_release(&dense);
    return tn_ok(ctx);
}
