/* From YAML text to the model. Whatever returns false here has reported an error. */
#ifndef TENON_CODEGEN_READ_H
#define TENON_CODEGEN_READ_H

#include "codegen/model.h"
#include "codegen/tokens.h"

/* Reads a whole file into a zeroed `file`. `builtins` may be empty. */
bool tn_read_file(Reader *reader, const char *text, size_t size, const OperatorFile *builtins,
                  OperatorFile *file);

/* Reads what an entry says beyond its schema. */
bool tn_read_entry(Reader *reader, Operator *op);

/* Reads `kernels` or `dispatch`. */
bool tn_read_kernels(Reader *reader, Operator *op);

bool tn_read_schema(Reader *reader, const Node *node, Schema *schema);

/* Reads what follows the `=` of an argument. */
bool tn_read_default(Tokens *tokens, Argument *arg);

/* Finds the tensor argument that `name` names. */
bool tn_read_tensor_name(Reader *reader, const Node *name, const Schema *schema, int *index);

/* Reads a dtype, a group of them or a list of either. */
bool tn_read_dtypes(Reader *reader, const Node *node, TnDtypeSet *dtypes);

/* The dtype that is called `float32`, `Float` or `torch.float32`, or TN_NO_DTYPE. */
TnDtype tn_dtype_spelled(const char *name);

/* ExecuTorch's ways to say what a kernel takes. A kernel that cannot be used gets no dtypes. */
bool tn_read_arg_meta(Reader *reader, const Node *arg_meta, Operator *op, Kernel *kernel);
bool tn_read_dispatch(Reader *reader, const Node *dispatch, const Node **kernel_name);

/* Reads `variants` and the other keys that matter only to PyTorch's own generator. */
bool tn_read_executorch_keys(Reader *reader, const Operator *op);

/* Whether `entry` names its kernels as only ExecuTorch does. */
bool tn_is_executorch_entry(const Node *entry);

/* Keeps only the operators and dtypes that `text` lists, as `tenon inspect --ops` prints them. */
bool tn_apply_selection(Reader *reader, const char *text, size_t size, OperatorFile *file);

#endif
