/* Reading and writing .npy files. */
#include "cli/npy.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

static TnTensor read_back;

static bool reads(const void *bytes, size_t size) {
    tn_tensor_release(&read_back);
    FILE *stream = fmemopen((void *)bytes, size, "rb");
    bool done = read_npy(ctx, stream, &read_back);
    fclose(stream);
    return done;
}

/* A file of that version with the int16 values 1 to `count`. */
static bool reads_header(int version, const char *header, int count) {
    char bytes[512] = "\x93NUMPY";
    bytes[6] = (char)version;
    bytes[8] = (char)strlen(header);
    size_t size = version == 1 ? 10 : 12;
    size += (size_t)sprintf(bytes + size, "%s", header);
    for (int i = 1; i <= count; i++, size += 2)
        bytes[size] = (char)i;
    return reads(bytes, size);
}

#define HEADER(type, order, shape)                                                                 \
    "{'descr': " type ", 'fortran_order': " order ", 'shape': " shape ", }\n"

START_TEST(a_dtype_may_be_spelled_as_numpy_reads_it) {
    const struct {
        const char *header;
        TnDtype dtype;
    } cases[] = {{HEADER("'float32'", "False", "(1,)"), TN_FLOAT32},
                 {HEADER("'<f'", "False", "(1,)"), TN_FLOAT32},
                 {HEADER("'float'", "False", "(1,)"), TN_FLOAT64},
                 {HEADER("'b'", "False", "(1,)"), TN_INT8},
                 {HEADER("'?'", "False", "(1,)"), TN_BOOL},
                 {HEADER("'<u2'", "False", "(1,)"), TN_UINT16}};
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        ASSERT_OK(reads_header(1, cases[i].header, 4));
        ck_assert_int_eq(read_back.dtype, cases[i].dtype);
    }
    tn_tensor_release(&read_back);
    ASSERT_REFUSED(reads_header(1, HEADER("'>f'", "False", "(1,)"), 4), "big-endian");
    ASSERT_REFUSED(reads_header(1, HEADER("'f single'", "False", "(1,)"), 4), "lacks");
}
END_TEST

START_TEST(every_version_and_order_is_read) {
    for (int version = 1; version <= 3; version++) {
        ASSERT_OK(reads_header(version, HEADER("'<i2'", "False", "(2, 3)"), 6));
        ASSERT_EQUAL(&read_back, TENSOR(TN_INT16, TN_INTS(2, 3), 1, 2, 3, 4, 5, 6));
    }
    ASSERT_OK(reads_header(1, HEADER("'<i2'", "True", "(2, 3)"), 6));
    ASSERT_EQUAL(&read_back, TENSOR(TN_INT16, TN_INTS(2, 3), 1, 3, 5, 2, 4, 6));
    ASSERT_OK(reads_header(1, "{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"|b1\"}", 1));
    ASSERT_EQUAL(&read_back, TENSOR(TN_BOOL, TN_INTS(2), 1, 0));
    ASSERT_OK(reads_header(1, HEADER("'<i2'", "False", "()"), 1));
    ASSERT_EQUAL(&read_back, TENSOR(TN_INT16, TN_NO_INTS, 1));
    ASSERT_OK(reads_header(1, HEADER("'<i2'", "False", "(3, 0)"), 0));
    ck_assert(tn_has_sizes(&read_back, TN_INTS(3, 0)));
    tn_tensor_release(&read_back);
}
END_TEST

START_TEST(what_is_wrong_with_a_file_is_named) {
    ASSERT_REFUSED(reads_header(1, HEADER("'>i2'", "False", "(1,)"), 1), "big-endian");
    ASSERT_REFUSED(reads_header(1, HEADER("'<u4'", "False", "(1,)"), 1), "dtype '<u4'");
    ASSERT_REFUSED(reads_header(1, HEADER("[('a', '<i2')]", "False", "(1,)"), 1), "structured");
    ASSERT_REFUSED(reads_header(1, HEADER("'<i2'", "False", "(1000000000000,)"), 1), "cut off");
    ASSERT_REFUSED(reads_header(1, HEADER("'<i2'", "False", "(4611686018427387904, 4)"), 1),
                   "too large");
    ASSERT_REFUSED(reads_header(1, HEADER("'<i2'", "False", "(-1,)"), 1), "header is damaged");
    ASSERT_REFUSED(reads_header(1, "{'descr': '<i2', 'shape': (1,)}", 1), "header is damaged");
    ASSERT_REFUSED(reads_header(4, HEADER("'<i2'", "False", "(1,)"), 1), "or 3.0, found 4.0");
    ASSERT_REFUSED(reads("\x93NUMPY\1\1", 8), "found 1.1");
    ASSERT_REFUSED(reads("PK\3\4....", 8), ".npz");
    ASSERT_REFUSED(reads("\x93NUM", 4), "cut off");
}
END_TEST

START_TEST(what_is_written_reads_back) {
    TN_FOR_EACH_DTYPE(dtype, TN_REAL_DTYPES) {
        char *bytes;
        size_t size;
        FILE *stream = open_memstream(&bytes, &size);
        ASSERT_OK(write_npy(ctx, stream,
                            tn_test_strided(fixture, TENSOR(dtype, TN_INTS(2, 2), 1, 0, 1, 1))));
        fclose(stream);
        ASSERT_OK(reads(bytes, size));
        ASSERT_EQUAL(&read_back,
                     TENSOR(dtype == TN_BFLOAT16 ? TN_FLOAT32 : dtype, TN_INTS(2, 2), 1, 0, 1, 1));
        size_t header_size = size - tn_nbytes(&read_back);
        ck_assert(header_size % 64 == 0 && bytes[header_size - 1] == '\n');
        free(bytes);
    }
    tn_tensor_release(&read_back);
}
END_TEST

TN_SUITE(a_dtype_may_be_spelled_as_numpy_reads_it, every_version_and_order_is_read,
         what_is_wrong_with_a_file_is_named, what_is_written_reads_back)
