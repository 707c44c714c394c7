/* Failure, scratch and allocators. */
#include "tests/support/support.h"

START_TEST(the_first_failure_wins_until_it_is_cleared) {
    TnTensor *tensor = tn_test_full(fixture, TN_INT8, TN_INTS(1), 3);
    tn_fail(ctx, TN_UNSUPPORTED, "first %d", 1);
    tn_fail(ctx, TN_IO_ERROR, "second");
    tn_fail_within(ctx, "somewhere");
    ck_assert(!tn_tensor_fill(ctx, tensor, tn_int(4)) && !tn_scratch(ctx, 1) &&
              !tn_allocate(ctx, 1, 1));
    ck_assert_int_eq(ctx->status, TN_UNSUPPORTED);
    ck_assert_str_eq(ctx->message, "somewhere: first 1");
    ck_assert(tn_test_element(tensor, 0) == 3);
    tn_context_clear(ctx);
    ASSERT_OK(tn_tensor_fill(ctx, tensor, tn_int(4)));
}
END_TEST

START_TEST(a_long_message_is_cut) {
    tn_fail(ctx, TN_IO_ERROR, "%5000s", "");
    tn_fail_within(ctx, "%5000s", "");
    ck_assert_uint_eq(strlen(ctx->message), TN_MESSAGE_SIZE - 1);
    tn_context_clear(ctx);
}
END_TEST

START_TEST(scratch_grows_without_moving_what_is_in_use) {
    for (int round = 0; round < 2; round++) {
        char *first = tn_scratch(ctx, 100);
        memset(first, 1, 100);
        char *second = tn_scratch(ctx, 5000);
        memset(second, 2, 5000);
        ck_assert(first[99] == 1 && (uintptr_t)second % TN_ALIGNMENT == 0);
        ck_assert_int_eq(ctx->scratch.spills != NULL, round == 0);
        tn_scratch_rewind(ctx, 0);
    }
    ck_assert_uint_eq(ctx->scratch.peak, 128 + 5056);
}
END_TEST

START_TEST(borrowed_scratch_never_grows) {
    _Alignas(TN_ALIGNMENT) char memory[128];
    tn_context_set_scratch(ctx, memory, sizeof memory);
    ck_assert_ptr_eq(tn_scratch(ctx, 1), memory);
    ASSERT_REFUSED(tn_scratch(ctx, 65), "needs 192 bytes of scratch, but the context has 128");
    ASSERT_REFUSED(tn_scratch(ctx, SIZE_MAX), "bytes of scratch");
}
END_TEST

START_TEST(an_arena_aligns_fills_up_and_takes_back_its_newest_block) {
    _Alignas(TN_ALIGNMENT) char memory[256];
    TnArena arena;
    TnKernelContext bounded;
    TnTensor a, b;
    tn_arena_init(&arena, memory + 1, sizeof memory - 1);
    tn_context_init(&bounded, &arena.allocator);
    ck_assert(tn_tensor_allocate(&bounded, &a, TN_UINT8, TN_INTS(10), TN_STATIC));
    ck_assert(tn_tensor_allocate(&bounded, &b, TN_UINT8, TN_INTS(128), TN_STATIC));
    ck_assert(a.data == memory + 64 && b.data == memory + 128);
    ck_assert(!tn_allocate(&bounded, 1, 1) && bounded.status == TN_OUT_OF_MEMORY);
    tn_context_clear(&bounded);
    tn_tensor_release(&b);
    ck_assert_ptr_eq(tn_allocate(&bounded, 1, 1), memory + 128);
    ck_assert_uint_eq(arena.peak, 255);
}
END_TEST

START_TEST(allocation_fails_without_an_allocator_or_beyond_size_t) {
    TnKernelContext bare;
    tn_context_init(&bare, NULL);
    ck_assert(!tn_scratch(&bare, 1) && strstr(bare.message, "without an allocator"));
    ASSERT_REFUSED(tn_allocate(ctx, SIZE_MAX / 2, 4), "out of memory");
}
END_TEST

START_TEST(only_available_instruction_sets_can_be_chosen) {
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        ck_assert_int_eq(tn_isa_named(tn_isa_name(isa)), isa);
        if (tn_isa_available(isa))
            ck_assert(tn_context_set_isa(ctx, isa) && ctx->isa == isa);
        else
            ASSERT_REFUSED(tn_context_set_isa(ctx, isa), tn_isa_name(isa));
    }
    ck_assert(!tn_isa_available(TN_ISA_AVX2) || !tn_isa_available(TN_ISA_NEON));
}
END_TEST

TN_SUITE(the_first_failure_wins_until_it_is_cleared, a_long_message_is_cut,
         scratch_grows_without_moving_what_is_in_use, borrowed_scratch_never_grows,
         an_arena_aligns_fills_up_and_takes_back_its_newest_block,
         allocation_fails_without_an_allocator_or_beyond_size_t,
         only_available_instruction_sets_can_be_chosen)
