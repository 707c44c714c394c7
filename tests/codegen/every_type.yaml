# Every type of the schema language, for tests/codegen/calls.c.

- func: >
    test::plain(Tensor tensor, Tensor[] tensors, Tensor?[] some, Scalar scalar, SymInt count,
    float real, bool flag, str text, ScalarType dtype, MemoryFormat format, int[2] ints,
    float[] floats, bool[] bools) -> float
  kernels: [{dtypes: any, kernel_name: plain_kernel, takes: mixed}]

- func: >
    test::optional(Tensor? tensor, Scalar? scalar, int? count, float? real, bool? flag, str? text,
    ScalarType? dtype, MemoryFormat? format, int[]? ints, float[]? floats, bool[]? bools,
    Tensor[]? tensors) -> int
  kernels: [{dtypes: any, kernel_name: optional_kernel}]

- func: |
    test::defaults(int least=-9223372036854775808, float tenth=0.1, float whole=2, float low=-inf,
    Scalar yes=True, Scalar small=1e-5, int[3] padding=7, int[1] none=[], float[] floats=[1, .5],
    bool[2] bools=[True, False], int? absent=None, ScalarType dtype=long, int reduction=Mean,
    MemoryFormat format=channels_last, Tensor[] tensors=[],
    str text="\"); */ ??/ %s é\n#error \\") -> ()
  kernels: [{dtypes: any, kernel_name: test::defaults_kernel}]

# Names that C, C++, their headers or the generated code have a use for.
- func: >
    test::names(int ctx, int args, int result, int boxed, int class, int int64_t, int NULL,
    int errno, int tn_call, int __LINE__, int n, int N) -> Scalar
  kernels: [{dtypes: any, kernel_name: names_kernel}]

- func: test::nothing() -> bool
  kernels: [{dtypes: any, kernel_name: nothing_kernel}]

- func: test::pick.out(Tensor mask, Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  key: self
  arg_dtypes: {mask: bool}
  traits: random
  kernels:
    - {dtypes: any, kernel_name: pick_fallback}
    - {dtypes: floating, kernel_name: pick_floats}

- func: test::split_(Tensor(a!) self, *, Tensor(b!)[] out) -> ()
  kernels: [{dtypes: all, kernel_name: split_kernel}]
