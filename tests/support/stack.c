/* The stack starts out full of a pattern, and what is left of that was not used. */
#include "tests/support/stack.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/support.h"

enum { ROOM = 8 << 20, PATTERN = 0xA5 };

typedef struct Call {
    void (*function)(void);
    uintptr_t top;
} Call;

static void *make_call(void *argument) {
    Call *call = argument;
    call->top = (uintptr_t)__builtin_frame_address(0);
    call->function();
    return NULL;
}

__attribute__((no_sanitize("address"))) static uintptr_t lowest_use(const volatile uint8_t *stack) {
    while (*stack == PATTERN)
        stack++;
    return (uintptr_t)stack;
}

void expect_within_stated_stack(void function(void)) {
    uint8_t *stack = aligned_alloc(1 << 16, ROOM);
    ck_assert_ptr_nonnull(stack);
    Call call = {function};
    pthread_attr_t attributes;
    pthread_t thread;
    ck_assert(!pthread_attr_init(&attributes) &&
              !pthread_attr_setstack(&attributes, memset(stack, PATTERN, ROOM), ROOM) &&
              !pthread_create(&thread, &attributes, make_call, &call) &&
              !pthread_join(thread, NULL));
    pthread_attr_destroy(&attributes);
    size_t used = call.top - lowest_use(stack);
    free(stack);
    printf("Stack: %zu bytes\n", used);
#if defined(__OPTIMIZE__) && !defined(TN_SANITIZED) /* the builds that the figure is stated for */
    ck_assert_uint_le(used, TN_STACK_SIZE);
#endif
}
