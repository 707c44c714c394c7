# The other file of tests/standalone/plugins/two_files.c.
- func: test::mark.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  kernels: [{dtypes: float32, kernel_name: mark_with_two, override: true}]

- func: test::answer() -> int
  kernels: [{dtypes: any, kernel_name: answer_kernel}]
