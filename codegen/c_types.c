/* The table that joins typed parameters and boxed values. */
#include "codegen/c_types.h"

static const struct {
    const char *constant;
    CType plain;
    CType optional;
} types[] = {
    [TN_TYPE_NONE] = {"TN_TYPE_NONE", {"", "", ""}, {"", "", ""}},
    [TN_TYPE_BOOL] = {"TN_TYPE_BOOL",
                      {"bool ", "tn_box_bool($)", "$.boolean"},
                      {"const bool *", "$ ? tn_box_bool(*$) : tn_box_none()",
                       "tn_optional_bool(&$)"}},
    [TN_TYPE_INT] = {"TN_TYPE_INT",
                     {"int64_t ", "tn_box_int($)", "$.integer"},
                     {"const int64_t *", "$ ? tn_box_int(*$) : tn_box_none()",
                      "tn_optional_int(&$)"}},
    [TN_TYPE_FLOAT] = {"TN_TYPE_FLOAT",
                       {"double ", "tn_box_float($)", "$.real"},
                       {"const double *", "$ ? tn_box_float(*$) : tn_box_none()",
                        "tn_optional_float(&$)"}},
    [TN_TYPE_STRING] = {"TN_TYPE_STRING",
                        {"const char *", "tn_box_string($)", "$.string"},
                        {"const char *", "tn_box_string($)", "tn_optional_string(&$)"}},
    [TN_TYPE_TENSOR] = {"TN_TYPE_TENSOR",
                        {"const TnTensor *", "tn_box_tensor($)", "$.tensor"},
                        {"const TnTensor *", "tn_box_tensor($)", "tn_optional_tensor(&$)"}},
    [TN_TYPE_BOOL_LIST] = {"TN_TYPE_BOOL_LIST",
                           {"TnBoolList ", "tn_box_bools($)", "$.bools"},
                           {"const TnBoolList *", "$ ? tn_box_bools(*$) : tn_box_none()",
                            "tn_optional_bools(&$)"}},
    [TN_TYPE_INT_LIST] = {"TN_TYPE_INT_LIST",
                          {"TnIntList ", "tn_box_ints($)", "$.ints"},
                          {"const TnIntList *", "$ ? tn_box_ints(*$) : tn_box_none()",
                           "tn_optional_ints(&$)"}},
    [TN_TYPE_FLOAT_LIST] = {"TN_TYPE_FLOAT_LIST",
                            {"TnFloatList ", "tn_box_floats($)", "$.floats"},
                            {"const TnFloatList *", "$ ? tn_box_floats(*$) : tn_box_none()",
                             "tn_optional_floats(&$)"}},
    [TN_TYPE_TENSOR_LIST] = {"TN_TYPE_TENSOR_LIST",
                             {"TnTensorList ", "tn_box_tensors($)", "$.tensors"},
                             {"const TnTensorList *", "$ ? tn_box_tensors(*$) : tn_box_none()",
                              "$.tag == TN_TAG_NONE ? NULL : &$.tensors"}},
    [TN_TYPE_OPTIONAL_TENSOR_LIST] = {.constant = "TN_TYPE_OPTIONAL_TENSOR_LIST"},
    [TN_TYPE_SCALAR] = {"TN_TYPE_SCALAR",
                        {"TnScalar ", "tn_box_scalar($)", "tn_unbox_scalar(&$)"},
                        {"TnScalar ", "tn_box_scalar($)", "tn_unbox_scalar(&$)"}},
    [TN_TYPE_DTYPE] = {"TN_TYPE_DTYPE",
                       {"TnDtype ", "tn_box_int($)", "(TnDtype)$.integer"},
                       {"TnDtype ", "$ == TN_NO_DTYPE ? tn_box_none() : tn_box_int($)",
                        "tn_optional_dtype(&$)"}},
    [TN_TYPE_MEMORY_FORMAT] = {"TN_TYPE_MEMORY_FORMAT",
                               {"TnMemoryFormat ", "tn_box_int($)", "(TnMemoryFormat)$.integer"},
                               {"TnMemoryFormat ",
                                "$ == TN_NO_FORMAT ? tn_box_none() : tn_box_int($)",
                                "tn_optional_format(&$)"}},
    [TN_TYPE_GENERATOR] = {"TN_TYPE_GENERATOR",
                           {"const void *", "tn_box_bool($)", "((void)$, NULL)"},
                           {"const void *", "$ ? tn_box_bool(true) : tn_box_none()",
                            "((void)$, NULL)"}},
};

CType tn_c_type(const Argument *arg) {
    TnType type = arg->type == TN_TYPE_OPTIONAL_TENSOR_LIST ? TN_TYPE_TENSOR_LIST : arg->type;
    CType c_type = arg->flags & TN_ARG_OPTIONAL ? types[type].optional : types[type].plain;
    if (type == TN_TYPE_TENSOR && arg->flags & (TN_ARG_OUT | TN_ARG_IN_PLACE))
        c_type.type = "TnTensor *";
    return c_type;
}

const CType *tn_c_result(TnType type) {
    return &types[type].plain;
}

const char *tn_type_constant(TnType type) {
    return types[type].constant;
}
