/* Writes small .pte files in memory, including those that no exporter would write. */
#ifndef TENON_TESTS_INTERPRETER_WRITER_H
#define TENON_TESTS_INTERPRETER_WRITER_H

#include "tenon/program.h"

/* There is one file in the making, with one method: "forward". Values are named by index. */
void pte_begin(void);

/* The bytes last until the next pte_begin(). */
TnBytes pte_end(TnIntList inputs, TnIntList outputs);

/* None, a number, a string, or a list of constant ints. */
int64_t pte_value(TnValue value);
#define PTE_NONE pte_value(tn_box_none())
#define PTE_INT(x) pte_value(tn_box_int(x))
#define PTE_FLOAT(x) pte_value(tn_box_float(x))
#define PTE_BOOL(x) pte_value(tn_box_bool(x))
#define PTE_INTS(...) pte_value(tn_box_ints(TN_INTS(__VA_ARGS__)))

/* Lists of other values. In a list of tensors, -1 is None. */
int64_t pte_int_list(TnIntList items);
int64_t pte_tensor_list(TnIntList items);

/* A constant with the data of a contiguous tensor. */
int64_t pte_constant(const TnTensor *tensor);

/* Another constant with the bytes of the latest. */
int64_t pte_view_of_constant(TnDtype dtype, TnIntList sizes);

/* A tensor at `offset` in the arena, which grows to hold it. */
enum { PTE_UNPLANNED = -1 };
int64_t pte_tensor(TnDtype dtype, TnIntList sizes, TnDynamism dynamism, int64_t offset);

/* While this is on, new tensors of four dimensions are channels-last, constants too. */
void pte_use_channels_last(bool on);

/* `args` are as the file has them, with what the operator returns at the end if it needs that. */
void pte_call(const char *name, TnIntList args);
#define PTE_CALL(name, ...) pte_call(name, TN_INTS(__VA_ARGS__))

void pte_move(int64_t from, int64_t to);
void pte_jump_unless(int64_t condition, int64_t destination);

/* The index that the next instruction will have. */
int64_t pte_next_step(void);

/* Replaces an earlier instruction with a jump to the next one to be written. */
void pte_jump_here_unless(int64_t step, int64_t condition);

#endif
