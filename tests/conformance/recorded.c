/* Decodes recorded.bin, as recorded.h describes it. */
#include "tests/conformance/recorded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenon/view.h"

typedef enum Contents { NO_CONTENTS, STORED, NUMBER, RANDOM } Contents;

static void read_bytes(Recording *recording, void *to, size_t size) {
    if (size)
        memcpy(to, recording->next, size);
    recording->next += size;
}

static int64_t read_integer(Recording *recording) {
    uint64_t zigzag = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *recording->next++;
        zigzag |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
    }
}

static double read_real(Recording *recording) {
    double real;
    read_bytes(recording, &real, sizeof real);
    return real;
}

static const char *read_text(Recording *recording) {
    const char *text = (const char *)recording->next;
    recording->next += strlen(text) + 1;
    return text;
}

static void *reserve(TnFixture *owner, size_t size) {
    return tn_test_out(owner, TN_UINT8, TN_INTS((int64_t)size), TN_STATIC)->data;
}

/* Reads a list's length and returns room for its items. */
static void *start_list(Recording *recording, TnFixture *owner, size_t item_size, size_t *count) {
    *count = (size_t)read_integer(recording);
    return reserve(owner, *count * item_size);
}

static TnIntList read_ints(Recording *recording, TnFixture *owner) {
    size_t count;
    int64_t *items = start_list(recording, owner, sizeof *items, &count);
    for (size_t i = 0; i < count; i++)
        items[i] = read_integer(recording);
    return (TnIntList){items, count};
}

static TnBoolList read_bools(Recording *recording, TnFixture *owner) {
    size_t count;
    bool *items = start_list(recording, owner, sizeof *items, &count);
    for (size_t i = 0; i < count; i++)
        items[i] = read_integer(recording);
    return (TnBoolList){items, count};
}

static TnFloatList read_floats(Recording *recording, TnFixture *owner) {
    size_t count;
    double *items = start_list(recording, owner, sizeof *items, &count);
    read_bytes(recording, items, count * sizeof *items);
    return (TnFloatList){items, count};
}

static TnTensor *read_tensor(Recording *recording, TnFixture *owner) {
    Contents contents = (Contents)read_integer(recording);
    TnDtype dtype = (TnDtype)read_integer(recording);
    TnIntList sizes = read_ints(recording, owner);
    /* A view, since a primitive may point it at other memory. */
    TnTensor *tensor = reserve(owner, sizeof *tensor);
    if (contents == RANDOM) {
        double low = read_real(recording);
        *tensor = tn_view(tn_test_random(owner, dtype, sizes, low, read_real(recording)));
    } else {
        *tensor = tn_view(tn_test_out(owner, dtype, sizes, TN_STATIC));
        read_bytes(recording, tensor->data, contents == NO_CONTENTS ? 0 : tn_nbytes(tensor));
    }
    tensor->is_number = contents == NUMBER;
    return tensor;
}

static TnTensorList read_tensors(Recording *recording, TnFixture *owner) {
    size_t count;
    TnTensor **items = start_list(recording, owner, sizeof(TnTensor *), &count);
    for (size_t i = 0; i < count; i++)
        items[i] = read_integer(recording) == TN_TAG_NONE ? NULL : read_tensor(recording, owner);
    return (TnTensorList){items, count};
}

static TnValue read_value(Recording *recording, TnFixture *owner) {
    switch (read_integer(recording)) {
    case TN_TAG_BOOL: return tn_box_bool(read_integer(recording));
    case TN_TAG_INT: return tn_box_int(read_integer(recording));
    case TN_TAG_FLOAT: return tn_box_float(read_real(recording));
    case TN_TAG_STRING: return tn_box_string(read_text(recording));
    case TN_TAG_TENSOR: return tn_box_tensor(read_tensor(recording, owner));
    case TN_TAG_BOOL_LIST: return tn_box_bools(read_bools(recording, owner));
    case TN_TAG_INT_LIST: return tn_box_ints(read_ints(recording, owner));
    case TN_TAG_FLOAT_LIST: return tn_box_floats(read_floats(recording, owner));
    case TN_TAG_TENSOR_LIST: return tn_box_tensors(read_tensors(recording, owner));
    default: return tn_box_none();
    }
}

static Answer read_answer(Recording *recording, TnFixture *owner) {
    Answer answer = {read_value(recording, owner)};
    if (answer.value.tag == TN_TAG_TENSOR) {
        answer.rtol = read_real(recording);
        answer.atol = read_real(recording);
    }
    return answer;
}

void recording_read(Recording *recording, TnFixture *owner, RecordedCase *call) {
    recording->cases_left--;
    call->name = read_text(recording);
    call->outcome = (Outcome)read_integer(recording);
    call->reads_strides = read_integer(recording);
    call->arg_count = (size_t)read_integer(recording);
    for (size_t i = 0; i < call->arg_count; i++)
        call->args[i] = read_value(recording, owner);
    Answer *answers = start_list(recording, owner, sizeof *answers, &call->answer_count);
    for (size_t i = 0; i < call->answer_count; i++)
        answers[i] = read_answer(recording, owner);
    call->answers = answers;
}

bool recording_open(Recording *recording, const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    rewind(file);
    recording->next = recording->file = size > 0 ? malloc((size_t)size) : NULL;
    bool whole = recording->file && fread(recording->file, (size_t)size, 1, file) == 1;
    fclose(file);
    if (whole)
        recording->cases_left = (size_t)read_integer(recording);
    else
        recording_close(recording);
    return whole;
}

void recording_close(Recording *recording) {
    free(recording->file);
    *recording = (Recording){0};
}
