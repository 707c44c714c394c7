/* Measuring the stack that a function takes. */
#ifndef TENON_TESTS_SUPPORT_STACK_H
#define TENON_TESTS_SUPPORT_STACK_H

/* Runs it on a thread of its own, and fails the test if it takes more than TN_STACK_SIZE. */
void expect_within_stated_stack(void function(void));

#endif
