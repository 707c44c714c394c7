/* Narrows a file to the operators and dtypes that some models need. */
#include <string.h>

#include "codegen/read.h"

static const char expected[] =
    "expected a list of operators, as `tenon inspect --ops MODEL.pte` prints it";

typedef struct Selection {
    Reader *reader;
    const OperatorFile *file;
    TnDtypeSet *wanted; /* of each of the file's operators */
    size_t listed;
    size_t foreign; /* how many of those listed are not the file's */
} Selection;

/* The next word of a line as a node, or false at its end or at a comment. */
static bool next_word(Pool *pool, const char *line, const char **cursor, Node *word) {
    *cursor += strspn(*cursor, " \t");
    size_t length = strcspn(*cursor, " \t\r\n#");
    word->at.column = (unsigned)(*cursor - line) + 1;
    word->text = length ? tn_pool_string(pool, *cursor, length) : NULL;
    *cursor += length;
    return length > 0;
}

static void warn_of_foreign(Selection *selection, const Node *name) {
    const OperatorFile *file = selection->file;
    if (selection->foreign++ >= MAX_ERRORS)
        return;
    Guess guess = {.word = name->text};
    for (size_t i = 0; i < file->count && file->is_library; i++)
        tn_guess_consider(&guess, file->operators[i].schema.name);
    tn_report_warning(selection->reader, name->at, "'%s' must come from another file%s", name->text,
                      tn_guess_text(selection->reader->pool, &guess));
}

/* Adds one line, `aten::add.out float32 int64`, to the dtypes wanted of each operator. */
static bool read_line(Selection *selection, const char *line, unsigned number) {
    Reader *reader = selection->reader;
    const char *cursor = line;
    Node word = {.kind = NODE_TEXT, .at.line = number};
    if (!next_word(reader->pool, line, &cursor, &word))
        return true;
    /* Passing over a name that no file could have would drop its operator from the build. */
    const char *scope = word.text;
    while (tn_is_name_character(*scope))
        scope++;
    REQUIRE(reader, word.at, strncmp(scope, "::", 2) == 0, "%s, and found '%s'", expected,
            word.text);
    selection->listed++;
    const Operator *op = tn_table_get(&selection->file->by_name, word.text);
    if (!op) {
        warn_of_foreign(selection, &word);
        return true;
    }
    TnDtypeSet listed = 0, dtypes;
    while (next_word(reader->pool, line, &cursor, &word)) {
        TN_TRY(tn_read_dtypes(reader, &word, &dtypes));
        listed |= dtypes;
    }
    selection->wanted[op - selection->file->operators] |= listed ? listed : TN_ANY_DTYPE;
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
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const Position start = {1, 1};
    REQUIRE(reader, start, size <= MAX_FILE_BYTES, "the file is larger than the limit of %d MiB",
            MAX_FILE_BYTES >> 20);
    REQUIRE(reader, start, !memchr(text, '\0', size), "%s, in UTF-8", expected);
    Selection selection = {reader, file,
                           tn_pool_array(reader->pool, file->count, sizeof(TnDtypeSet))};
    const char *line = tn_pool_string(reader->pool, text, size);
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    for (unsigned number = 1; *line; number++) {
        TN_TRY(read_line(&selection, line, number));
        line += strcspn(line, "\r\n");
        line += *line == '\r';
        line += *line == '\n';
    }
    REQUIRE(reader, start, selection.listed > 0, "%s, and found none", expected);
    for (size_t i = 0; i < file->count; i++)
        narrow(&file->operators[i], selection.wanted[i]);
    return true;
}
