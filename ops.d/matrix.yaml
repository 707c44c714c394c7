# Matrix products and convolution

- func: aten::mm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mm_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_mm_kernel
      takes: [strided]

- func: aten::bmm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bmm_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_mm_kernel
      takes: [strided]

- func: aten::addmm.out(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_addmm_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_addmm_kernel
      takes: [strided]

- func: aten::linear.out(Tensor input, Tensor weight, Tensor? bias=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_linear_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_linear_kernel
      takes: [strided]

- func: aten::convolution.out(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_convolution_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_convolution_kernel
      takes: [strided]

- func: aten::convolution_backward.out(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, bool[3] output_mask, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_convolution_backward_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_convolution_backward_kernel
      takes: [strided]

- func: quantized_decomposed::mixed_mm.out(Tensor input, Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mixed_mm_shape
  arg_dtypes: {weight: int8}
  kernels:
    - dtypes: [float32, float16, bfloat16]
      kernel_name: tn_mixed_mm_kernel

- func: quantized_decomposed::mixed_linear.out(Tensor input, Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, ScalarType? dtype=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mixed_linear_shape
  arg_dtypes: {weight: int8, out: floating}
  kernels:
    - dtypes: [float32, float16, bfloat16]
      kernel_name: tn_mixed_linear_kernel

# Fused products, which the interpreter's passes rewrite into. See docs/matrix.md.

- func: tenon::pack_weight.out(Tensor weight, Tensor? scale=None, int groups=1, int[] output_size=[], bool bfloat16=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pack_weight_shape
  arg_dtypes: {out: [float32, bfloat16]}
  kernels:
    - dtypes: float32
      kernel_name: tn_pack_weight_kernel
      takes: [strided]

- func: tenon::linear.out(Tensor input, Tensor packed, int out_features, Tensor? bias=None, Tensor? residual=None, str? activation=None, float? min=None, float? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_packed_linear_shape
  arg_dtypes: {packed: [float32, bfloat16]}
  kernels:
    - dtypes: float32
      kernel_name: tn_packed_linear_kernel
      takes: [strided, aliased]

- func: tenon::convolution.out(Tensor input, Tensor packed, int[] weight_size, Tensor? bias, int[] stride, int[] padding, int[] dilation, int groups, Tensor? residual=None, str? activation=None, float? min=None, float? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_packed_convolution_shape
  arg_dtypes: {packed: [float32, bfloat16]}
  kernels:
    - dtypes: float32
      kernel_name: tn_packed_convolution_kernel
      takes: [strided, aliased]

- func: tenon::attention.out(Tensor query, Tensor key, Tensor value, Tensor? mask, float scale, bool zero_masked_rows=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_attention_shape
  kernels:
    - dtypes: float32
      kernel_name: tn_attention_kernel
      takes: [strided]
