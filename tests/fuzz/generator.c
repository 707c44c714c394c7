/* libFuzzer target: any bytes as YAML, and what follows a form feed as a selection. */
#include <stdlib.h>
#include <string.h>

#include "codegen/generate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A few built-ins exercise `op:` as well as all would, and are read far sooner. */
static const char builtins[] =
    "- func: aten::add.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> "
    "Tensor(a!)\n"
    "  shape: tn_broadcast_shape\n"
    "  kernels: [{dtypes: all, kernel_name: tn_add_kernel}]\n"
    "- func: aten::where.self_out(Tensor condition, Tensor self, *, Tensor(a!) out) -> ()\n"
    "  key: self\n"
    "  arg_dtypes: {condition: bool}\n"
    "  kernels: [{dtypes: any, kernel_name: tn_where_kernel}]\n";

static bool is_plain_text(const char *text) {
    for (; *text; text++)
        if (*text != '\n' && (*text < ' ' || *text > '~'))
            return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *form_feed = size ? memchr(text, '\f', size) : NULL;
    size_t yaml_size = form_feed ? (size_t)(form_feed - text) : size, messages_size;
    char *messages;
    Request request = {.yaml = {"fuzz.yaml", size ? text : "", yaml_size},
                       .builtins = {"ops.yaml", builtins, sizeof builtins - 1},
                       .messages = open_memstream(&messages, &messages_size)};
    if (form_feed)
        request.selection = (TextFile){"fuzz.txt", form_feed + 1, size - yaml_size - 1};

    Generated generated;
    bool ok = tn_generate(&request, &generated);
    fclose(request.messages);
    bool is_sound = ok ? is_plain_text(generated.header) && is_plain_text(generated.source)
                       : strncmp(messages, "fuzz.", strlen("fuzz.")) == 0;
    if (!is_sound || !is_plain_text(messages))
        abort();
    tn_generated_release(&generated);
    free(messages);
    return 0;
}
