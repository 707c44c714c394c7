/* Reads dtypes in the spellings of Tenon, PyTorch and ExecuTorch. */
#include <string.h>
#include <strings.h>

#include "codegen/read.h"

static const struct {
    const char *name;
    TnDtype dtype;
} synonyms[] = {
    {"byte", TN_UINT8},         {"char", TN_INT8},
    {"short", TN_INT16},        {"int", TN_INT32},
    {"long", TN_INT64},         {"half", TN_FLOAT16},
    {"float", TN_FLOAT32},      {"double", TN_FLOAT64},
    {"cfloat", TN_COMPLEX64},   {"ComplexFloat", TN_COMPLEX64},
    {"cdouble", TN_COMPLEX128}, {"ComplexDouble", TN_COMPLEX128},
};

static const struct {
    const char *name;
    TnDtypeSet dtypes;
} groups[] = {
    {"all", TN_REAL_DTYPES},        {"floating", TN_FLOAT_DTYPES}, {"integer", TN_INTEGER_DTYPES},
    {"complex", TN_COMPLEX_DTYPES}, {"any", TN_ANY_DTYPE},
};

TnDtype tn_dtype_spelled(const char *name) {
    if (strncmp(name, "torch.", strlen("torch.")) == 0)
        name += strlen("torch.");
    for (size_t i = 0; i < TN_COUNT(synonyms); i++)
        if (strcasecmp(name, synonyms[i].name) == 0)
            return synonyms[i].dtype;
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE)
        if (strcasecmp(name, tn_dtype_name(dtype)) == 0)
            return dtype;
    return TN_NO_DTYPE;
}

static TnDtypeSet dtypes_spelled(const char *name) {
    for (size_t i = 0; i < TN_COUNT(groups); i++)
        if (strcmp(name, groups[i].name) == 0)
            return groups[i].dtypes;
    TnDtype dtype = tn_dtype_spelled(name);
    return dtype == TN_NO_DTYPE ? 0 : TN_ONLY(dtype);
}

static bool report_unknown(Reader *reader, const Node *name) {
    const char *choices[TN_DTYPE_LIMIT + TN_COUNT(groups) + 1] = {0};
    size_t count = 0;
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE)
        choices[count++] = tn_dtype_name(dtype);
    for (size_t i = 0; i < TN_COUNT(groups); i++)
        choices[count++] = groups[i].name;
    tn_choose(reader, name->at, "dtype", name->text, choices);
    return false;
}

bool tn_read_dtypes(Reader *reader, const Node *node, TnDtypeSet *dtypes) {
    REQUIRE(reader, node->at, tn_node_length(node) > 0, "the list of dtypes is empty");
    *dtypes = 0;
    for (size_t i = 0; i < tn_node_length(node); i++) {
        const Node *name = tn_node_item(node, i);
        TN_TRY(tn_node_expect(reader, name, NODE_TEXT, "a dtype"));
        TnDtypeSet named = dtypes_spelled(name->text);
        if (!named)
            return report_unknown(reader, name);
        *dtypes |= named;
    }
    return true;
}
