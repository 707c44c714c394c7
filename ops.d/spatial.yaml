# Pooling

- func: aten::max_pool2d_with_indices.out(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False, *, Tensor(a!) out, Tensor(b!) indices) -> (Tensor(a!), Tensor(b!))
  shape: tn_max_pool_shape
  arg_dtypes: {indices: [int64]}
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_max_pool2d_with_indices_kernel
      takes: [strided]

- func: aten::max_pool3d_with_indices.out(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] dilation=1, bool ceil_mode=False, *, Tensor(a!) out, Tensor(b!) indices) -> (Tensor(a!), Tensor(b!))
  shape: tn_max_pool_shape
  arg_dtypes: {indices: [int64]}
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_max_pool3d_with_indices_kernel
      takes: [strided]

- func: tenon::max_pool2d.out(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_max_pool_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_max_pool2d_kernel
      takes: [strided]

- func: aten::adaptive_max_pool2d.out(Tensor self, int[2] output_size, *, Tensor(a!) out, Tensor(b!) indices) -> (Tensor(a!), Tensor(b!))
  shape: tn_adaptive_pool_shape
  arg_dtypes: {indices: [int64]}
  kernels:
    - dtypes: floating
      kernel_name: tn_adaptive_max_pool2d_kernel
      takes: [strided]

- func: aten::avg_pool1d.out(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], bool ceil_mode=False, bool count_include_pad=True, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_avg_pool_shape
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_avg_pool1d_kernel
      takes: [strided]

- func: aten::avg_pool2d.out(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_avg_pool_shape
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_avg_pool2d_kernel
      takes: [strided]

- func: aten::avg_pool3d.out(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_avg_pool_shape
  kernels:
    - dtypes: [float32, float64, int64]
      kernel_name: tn_avg_pool3d_kernel
      takes: [strided]

- func: aten::adaptive_avg_pool1d.out(Tensor self, int[1] output_size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_adaptive_pool_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_adaptive_avg_pool_kernel
      takes: [strided]

- func: aten::_adaptive_avg_pool2d.out(Tensor self, SymInt[2] output_size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_adaptive_pool_shape
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_adaptive_avg_pool_kernel
      takes: [strided]

- func: aten::_adaptive_avg_pool3d.out(Tensor self, SymInt[3] output_size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_adaptive_pool_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_adaptive_avg_pool_kernel
      takes: [strided]

- func: aten::avg_pool2d_backward.grad_input(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, bool ceil_mode, bool count_include_pad, int? divisor_override, *, Tensor(a!) grad_input) -> Tensor(a!)
  shape: tn_avg_pool2d_backward_shape
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_avg_pool2d_backward_kernel
      takes: [strided]

- func: aten::_adaptive_avg_pool2d_backward.out(Tensor grad_output, Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_adaptive_avg_pool2d_backward_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_adaptive_avg_pool2d_backward_kernel
      takes: [strided]

