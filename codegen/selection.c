/* Narrows a file to the operators and dtypes that some models need. */
#include <string.h>

#include "codegen/read.h"

/* The next word of a line as a node, or false at its end or at a comment. */
static bool next_word(Pool *pool, const char *line, const char **cursor, Node *word) {
    *cursor += strspn(*cursor, " \t\r");
    size_t length = strcspn(*cursor, " \t\r\n#");
    word->at.column = (unsigned)(*cursor - line) + 1;
    word->text = tn_pool_string(pool, *cursor, length);
    *cursor += length;
    return length > 0;
}

/* Adds one line, `aten::add.out float32 int64`, to the dtypes wanted of each operator. */
static bool read_line(Reader *reader, const char *line, unsigned number, const OperatorFile *file,
                      TnDtypeSet *wanted) {
    const char *cursor = line;
    Node word = {.kind = NODE_TEXT, .at.line = number};
    if (!next_word(reader->pool, line, &cursor, &word))
        return true;
    const Operator *op = tn_table_get(&file->by_name, word.text);
    if (!op) {
        Guess guess = {.word = word.text};
        for (size_t i = 0; i < file->count && file->is_library; i++)
            tn_guess_consider(&guess, file->operators[i].schema.name);
        tn_report_warning(reader, word.at, "'%s' must come from another file%s", word.text,
                          tn_guess_text(reader->pool, &guess));
        return true;
    }
    TnDtypeSet listed = 0, dtypes;
    while (next_word(reader->pool, line, &cursor, &word)) {
        TN_TRY(tn_read_dtypes(reader, &word, &dtypes));
        listed |= dtypes;
    }
    wanted[op - file->operators] |= listed ? listed : TN_ANY_DTYPE;
    return true;
}

/* A fallback stays as it is, and only if the other kernels leave it something to do. */
static void narrow(Operator *op, TnDtypeSet wanted) {
    TnDtypeSet unserved = wanted;
    size_t kept = 0;
    for (size_t i = 0; i < op->kernel_count; i++) {
        Kernel kernel = op->kernels[i];
        if (kernel.dtypes != TN_ANY_DTYPE)
            kernel.dtypes &= wanted;
        else if (!unserved)
            continue;
        if (kernel.flags & TN_KERNEL_MIXED)
            unserved &= ~kernel.dtypes;
        if (kernel.dtypes)
            op->kernels[kept++] = kernel;
    }
    op->kernel_count = kept;
}

bool tn_apply_selection(Reader *reader, const char *text, size_t size, OperatorFile *file) {
    REQUIRE(reader, ((Position){1, 1}), size <= MAX_FILE_BYTES && !memchr(text, '\0', size),
            "expected a list of operators, as `tenon inspect --ops MODEL.pte` prints it");
    TnDtypeSet *wanted = tn_pool_array(reader->pool, file->count, sizeof *wanted);
    const char *line = tn_pool_string(reader->pool, text, size);
    for (unsigned number = 1; *line; number++) {
        TN_TRY(read_line(reader, line, number, file, wanted));
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    for (size_t i = 0; i < file->count; i++)
        narrow(&file->operators[i], wanted[i]);
    return true;
}
