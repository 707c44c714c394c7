# A new operator: PyTorch's schema of its out variant, a shape function and a kernel.
- func: example::median_filter.out(Tensor self, int width=3, *, Tensor(a!) out) -> Tensor(a!)
  shape: median_filter_shape
  kernels:
    - dtypes: [float32]
      kernel_name: median_filter_kernel

# A built-in operator, overridden for one dtype. It keeps its shape function and other kernels.
- op: relu.out
  kernels:
    - dtypes: [float32]
      kernel_name: my_relu_kernel
