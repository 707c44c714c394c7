# One of the two files of tests/standalone/plugins/two_files.c.
- func: test::mark.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: elementwise
  kernels: [{dtypes: all, kernel_name: mark_with_one}]
