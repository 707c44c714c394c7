/* DLPack in both directions. Without its header there is nothing to test. */
#if __has_include(<dlpack/dlpack.h>)
#include "tenon/dlpack.h"
#include "tests/support/support.h"

START_TEST(every_dtype_goes_there_and_back_without_a_copy) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE) {
        TnTensor *tensor =
            tn_test_strided(fixture, tn_test_random(fixture, dtype, TN_INTS(2, 3), 0, 9));
        DLTensor view = tn_tensor_to_dlpack(tensor);
        TnTensor back;
        ASSERT_OK(tn_tensor_from_dlpack(ctx, &back, &view));
        ck_assert_ptr_eq(back.data, tensor->data);
        ASSERT_EQUAL(&back, tensor);
    }
}
END_TEST

START_TEST(dtypes_have_the_codes_of_the_specification) {
    static const struct {
        DLDataType type;
        TnDtype dtype;
    } rows[] = {{{0, 8, 1}, TN_INT8},      {{1, 8, 1}, TN_UINT8},      {{2, 16, 1}, TN_FLOAT16},
                {{4, 16, 1}, TN_BFLOAT16}, {{5, 64, 1}, TN_COMPLEX64}, {{6, 8, 1}, TN_BOOL},
                {{1, 16, 1}, TN_UINT16},   {{1, 32, 1}, TN_NO_DTYPE},  {{2, 32, 4}, TN_NO_DTYPE}};
    for (size_t i = 0; i < TN_COUNT(rows); i++)
        ck_assert_int_eq(tn_dtype_from_dlpack(rows[i].type), rows[i].dtype);
}
END_TEST

START_TEST(an_offset_counts_bytes_and_no_strides_mean_row_major) {
    int16_t data[] = {0, 1, 2, 3, 4};
    DLTensor from = {data, {kDLCPU, 0}, 2, {kDLInt, 16, 1}, (int64_t[]){2, 2}, NULL, 2};
    TnTensor tensor;
    ASSERT_OK(tn_tensor_from_dlpack(ctx, &tensor, &from));
    ASSERT_EQUAL(&tensor, TENSOR(TN_INT16, TN_INTS(2, 2), 1, 2, 3, 4));
}
END_TEST

START_TEST(what_kernels_could_not_read_is_refused) {
    const DLTensor valid = tn_tensor_to_dlpack(TENSOR(TN_FLOAT32, TN_INTS(2), 1, 2));
    DLTensor on_gpu = valid, vectors = valid, misaligned = valid, shapeless = valid;
    on_gpu.device.device_type = kDLCUDA;
    vectors.dtype.lanes = 4;
    misaligned.byte_offset = 1;
    shapeless.shape = NULL;
    TnTensor tensor;
    ASSERT_REFUSED(tn_tensor_from_dlpack(ctx, &tensor, &on_gpu), "host memory");
    ASSERT_REFUSED(tn_tensor_from_dlpack(ctx, &tensor, &vectors), "4 lanes");
    ASSERT_REFUSED(tn_tensor_from_dlpack(ctx, &tensor, &misaligned), "not aligned");
    ASSERT_REFUSED(tn_tensor_from_dlpack(ctx, &tensor, &shapeless), "no shape");
}
END_TEST

START_TEST(an_export_takes_over_the_data) {
    TnTensor tensor;
    ASSERT_OK(tn_tensor_allocate(ctx, &tensor, TN_INT32, TN_INTS(3), TN_DYNAMIC_UNBOUND));
    ASSERT_OK(tn_tensor_fill(ctx, &tensor, tn_int(7)));
    DLManagedTensor *managed = tn_tensor_export_dlpack(ctx, &tensor);
    ASSERT_OK(managed);
    ck_assert_ptr_eq(managed->dl_tensor.data, tensor.data);
    tn_tensor_release(&tensor);
    tensor.sizes[0] = 0;
    ck_assert_int_eq(managed->dl_tensor.shape[0], 3);
    ck_assert_int_eq(((int32_t *)managed->dl_tensor.data)[2], 7);
    managed->deleter(managed);
}
END_TEST

TN_SUITE(every_dtype_goes_there_and_back_without_a_copy, dtypes_have_the_codes_of_the_specification,
         an_offset_counts_bytes_and_no_strides_mean_row_major,
         what_kernels_could_not_read_is_refused, an_export_takes_over_the_data)
#endif
