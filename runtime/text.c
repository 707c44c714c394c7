/* Shapes and sets of dtypes, spelt for messages. */
#include <inttypes.h>
#include <stdio.h>

#include "tenon/tensor.h"

TnText tn_ints_text(TnIntList ints) {
    enum { LONGEST_ITEM = sizeof ", -9223372036854775808, ...]" };
    TnText text = {"["};
    size_t length = 1, shown = 0;
    for (; shown < ints.count && length + LONGEST_ITEM <= sizeof text.chars; shown++)
        length += (size_t)snprintf(text.chars + length, sizeof text.chars - length, "%s%" PRId64,
                                   shown ? ", " : "", ints.items[shown]);
    snprintf(text.chars + length, sizeof text.chars - length, shown < ints.count ? ", ...]" : "]");
    return text;
}

TnText tn_dtypes_text(TnDtypeSet dtypes) {
    TnText text = {"nothing"};
    size_t length = 0;
    dtypes &= TN_EVERY_DTYPE;
    TN_FOR_EACH_DTYPE(dtype, dtypes) {
        const char *separator = length == 0 ? "" : dtypes >> dtype == 1 ? " or " : ", ";
        length += (size_t)snprintf(text.chars + length, sizeof text.chars - length, "%s%s",
                                   separator, tn_dtype_name(dtype));
    }
    return text;
}
