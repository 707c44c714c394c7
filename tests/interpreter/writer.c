/* A FlatBuffer is written back to front, so an object is known by its distance from the end. */
#include "tests/interpreter/writer.h"

#include <string.h>

#include "frontends/pte/format.h"
#include "tests/support/support.h"

enum { MOST_ITEMS = 1 << 19, MOST_FIELDS = 10 };

typedef struct Objects {
    int64_t items[MOST_ITEMS];
    size_t count;
} Objects;

static struct {
    _Alignas(16) uint8_t bytes[1 << 27];
    size_t used;
    int64_t arena_size;
    bool channels_last;
    Objects values, operators, instructions, constants;
} file;

/* A number, or with `refers`, an object. */
typedef struct Field {
    int64_t value;
    bool refers;
} Field;

#define REFER(object)                                                                              \
    { object, true }
#define TABLE(...) table((Field[MOST_FIELDS]){__VA_ARGS__})

static int64_t append(Objects *objects, int64_t object) {
    if (objects->count == MOST_ITEMS)
        ck_abort_msg("the program is too long");
    objects->items[objects->count] = object;
    return (int64_t)objects->count++;
}

static int64_t push(const void *bytes, size_t size) {
    if (size > sizeof file.bytes - file.used)
        ck_abort_msg("the program is too large");
    file.used += size;
    if (size)
        memcpy(file.bytes + sizeof file.bytes - file.used, bytes, size);
    return (int64_t)file.used;
}

static int64_t push_number(int64_t number, size_t width) {
    return push(&number, width);
}

static int64_t push_field(Field field, size_t width) {
    return push_number(field.refers ? (int64_t)(file.used + width) - field.value : field.value,
                       width);
}

static int64_t table(const Field *fields) {
    for (int i = MOST_FIELDS - 1; i >= 0; i--)
        push_field(fields[i], 8);
    int64_t vtable_size = 4 + 2 * MOST_FIELDS;
    int64_t object = push_number(vtable_size, 4);
    for (int i = MOST_FIELDS - 1; i >= 0; i--)
        push_number(fields[i].value ? 4 + 8 * i : 0, 2);
    push_number(4 + 8 * MOST_FIELDS, 2);
    push_number(vtable_size, 2);
    return object;
}

static int64_t vector(TnIntList items, size_t width, bool refers) {
    for (size_t i = items.count; i-- > 0;)
        push_field((Field){items.items[i], refers}, width);
    return push_number((int64_t)items.count, 4);
}

static int64_t tables(const Objects *objects) {
    return vector((TnIntList){objects->items, objects->count}, 4, true);
}

static int64_t bytes(const void *data, size_t size) {
    do
        push_number(0, 1);
    while ((file.used + size) % 16);
    push(data, size);
    return push_number((int64_t)size, 4);
}

static int64_t add_value(int type, int64_t content) {
    return append(&file.values, TABLE({type}, REFER(content)));
}

static void add_instruction(int type, int64_t content) {
    append(&file.instructions, TABLE({type}, REFER(content)));
}

void pte_begin(void) {
    file.used = 0;
    file.arena_size = 0;
    file.channels_last = false;
    file.values.count = file.operators.count = file.instructions.count = file.constants.count = 0;
    append(&file.constants, TABLE({0}));
}

int64_t pte_int_list(TnIntList items) {
    return add_value(VALUE_INT_LIST, TABLE(REFER(vector(items, 8, false))));
}

int64_t pte_tensor_list(TnIntList items) {
    return add_value(VALUE_OPTIONAL_TENSOR_LIST, TABLE(REFER(vector(items, 4, false))));
}

int64_t pte_value(TnValue value) {
    int64_t items[2 * TN_MAX_RANK];
    switch (value.tag) {
    case TN_TAG_BOOL: return add_value(VALUE_BOOL, TABLE({value.boolean}));
    case TN_TAG_INT: return add_value(VALUE_INT, TABLE({value.integer}));
    case TN_TAG_FLOAT: return add_value(VALUE_DOUBLE, TABLE({value.integer}));
    case TN_TAG_STRING:
        return add_value(VALUE_STRING, TABLE(REFER(bytes(value.string, strlen(value.string)))));
    case TN_TAG_INT_LIST:
        for (size_t i = 0; i < value.ints.count; i++)
            items[i] = add_value(VALUE_INT, TABLE({value.ints.items[i]}));
        return pte_int_list((TnIntList){items, value.ints.count});
    default: return add_value(VALUE_NULL, TABLE({0}));
    }
}

void pte_use_channels_last(bool on) {
    file.channels_last = on;
}

static int64_t add_tensor(TnDtype dtype, TnIntList sizes, TnDynamism dynamism, int64_t allocation,
                          int64_t buffer) {
    int64_t order[2 * TN_MAX_RANK];
    for (size_t dim = 0; dim < sizes.count; dim++)
        order[dim] = (int64_t)dim;
    if (file.channels_last && sizes.count == 4)
        memcpy(order, (int64_t[]){0, 2, 3, 1}, 4 * sizeof *order);
    return add_value(
        VALUE_TENSOR,
        TABLE([TENSOR_DTYPE] = {dtype}, [TENSOR_SIZES] = REFER(vector(sizes, 4, false)),
              [TENSOR_DIM_ORDER] = REFER(vector((TnIntList){order, sizes.count}, 1, false)),
              [TENSOR_BUFFER] = {buffer}, [TENSOR_ALLOCATION] = REFER(allocation),
              [TENSOR_DYNAMISM] = {dynamism}));
}

int64_t pte_constant(const TnTensor *tensor) {
    if (file.channels_last && tensor->rank == 4) {
        TnTensor *reordered = OUT(tensor->dtype, tn_sizes(tensor));
        tn_tensor_set_dim_order(reordered, (uint8_t[]){0, 2, 3, 1});
        ASSERT_OK(tn_tensor_copy(ctx, reordered, tensor));
        tensor = reordered;
    }
    int64_t buffer = append(&file.constants, TABLE(REFER(bytes(tensor->data, tn_nbytes(tensor)))));
    return add_tensor(tensor->dtype, tn_sizes(tensor), TN_STATIC, 0, buffer);
}

int64_t pte_view_of_constant(TnDtype dtype, TnIntList sizes) {
    return add_tensor(dtype, sizes, TN_STATIC, 0, (int64_t)file.constants.count - 1);
}

int64_t pte_tensor(TnDtype dtype, TnIntList sizes, TnDynamism dynamism, int64_t offset) {
    if (offset == PTE_UNPLANNED)
        return add_tensor(dtype, sizes, dynamism, 0, 0);
    int64_t size = (int64_t)tn_dtype_size(dtype);
    for (size_t dim = 0; dim < sizes.count; dim++)
        size *= sizes.items[dim];
    if (offset + size > file.arena_size)
        file.arena_size = offset + size;
    return add_tensor(dtype, sizes, dynamism, TABLE({1}, {offset}), 0);
}

void pte_call(const char *name, TnIntList args) {
    size_t length = strcspn(name, ".");
    const char *overload = name + length + (name[length] == '.');
    int64_t index = append(&file.operators, TABLE(REFER(bytes(name, length)),
                                                  REFER(bytes(overload, strlen(overload)))));
    add_instruction(INSTRUCTION_KERNEL, TABLE({index}, REFER(vector(args, 4, false))));
}

void pte_move(int64_t from, int64_t to) {
    add_instruction(INSTRUCTION_MOVE, TABLE({from}, {to}));
}

void pte_jump_unless(int64_t condition, int64_t destination) {
    add_instruction(INSTRUCTION_JUMP_FALSE, TABLE({condition}, {destination}));
}

int64_t pte_next_step(void) {
    return (int64_t)file.instructions.count;
}

void pte_jump_here_unless(int64_t step, int64_t condition) {
    pte_jump_unless(condition, pte_next_step());
    file.instructions.items[step] = file.instructions.items[--file.instructions.count];
}

TnBytes pte_end(TnIntList inputs, TnIntList outputs) {
    int64_t chain = TABLE([CHAIN_INSTRUCTIONS] = REFER(tables(&file.instructions)));
    int64_t plan = TABLE([PLAN_NAME] = REFER(bytes("forward", strlen("forward"))),
                         [PLAN_VALUES] = REFER(tables(&file.values)),
                         [PLAN_INPUTS] = REFER(vector(inputs, 4, false)),
                         [PLAN_OUTPUTS] = REFER(vector(outputs, 4, false)),
                         [PLAN_CHAINS] = REFER(vector(TN_INTS(chain), 4, true)),
                         [PLAN_OPERATORS] = REFER(tables(&file.operators)),
                         [PLAN_ARENA_SIZES] = REFER(vector(TN_INTS(0, file.arena_size), 8, false)));
    int64_t root =
        TABLE([PROGRAM_PLANS] = REFER(vector(TN_INTS(plan), 4, true)), [PROGRAM_CONSTANT_BUFFERS] =
                                                                           REFER(tables(
                                                                               &file.constants)));
    while (file.used % 16 != 8)
        push_number(0, 1);
    push("ET12", 4);
    push_field((Field)REFER(root), 4);
    return (TnBytes){file.bytes + sizeof file.bytes - file.used, file.used};
}
