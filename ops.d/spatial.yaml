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


- func: aten::max_pool2d_with_indices_backward.grad_input(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, int[2] padding, int[2] dilation, bool ceil_mode, Tensor indices, *, Tensor(a!) grad_input) -> Tensor(a!)
  shape: tn_max_pool2d_backward_shape
  arg_dtypes: {indices: [int64]}
  kernels:
    - dtypes: floating
      kernel_name: tn_max_pool2d_backward_kernel
      takes: [strided]

# Resampling

- func: aten::upsample_nearest2d.vec_out(Tensor input, SymInt[]? output_size, float[]? scale_factors, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_nearest2d_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_upsample_nearest2d_kernel
      takes: [strided]

- func: aten::upsample_bilinear2d.vec_out(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bilinear2d_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_upsample_bilinear2d_kernel
      takes: [strided]

- func: aten::_upsample_bilinear2d_aa.out(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? scales_w=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bilinear2d_aa_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_upsample_bilinear2d_aa_kernel
      takes: [strided]

- func: aten::upsample_bicubic2d.out(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? scales_w=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bicubic2d_shape
  kernels:
    - dtypes: [floating, uint8]
      kernel_name: tn_upsample_bicubic2d_kernel
      takes: [strided]

- func: aten::grid_sampler_2d.out(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_grid_sampler_2d_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_grid_sampler_2d_kernel
      takes: [strided]

- func: aten::col2im.out(Tensor self, SymInt[2] output_size, int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_col2im_shape
  kernels:
    - dtypes: [floating, bool]
      kernel_name: tn_col2im_kernel

# Fourier transforms

- func: aten::_fft_r2c.out(Tensor self, int[] dim, int normalization, bool onesided, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fft_r2c_shape
  arg_dtypes: {out: [complex]}
  kernels:
    - dtypes: [float32, float64]
      kernel_name: tn_fft_r2c_kernel

- func: aten::_fft_c2r.out(Tensor self, int[] dim, int normalization, SymInt last_dim_size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fft_c2r_shape
  arg_dtypes: {out: [floating]}
  kernels:
    - dtypes: complex
      kernel_name: tn_fft_c2r_kernel

# Random numbers

- func: aten::rand.out(SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_random_shape
  traits: [random]
  kernels:
    - dtypes: floating
      kernel_name: tn_rand_kernel

- func: aten::randn.out(SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_random_shape
  traits: [random]
  kernels:
    - dtypes: floating
      kernel_name: tn_randn_kernel

- func: aten::randperm.out(SymInt n, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_randperm_shape
  traits: [random]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_randperm_kernel

- func: aten::native_dropout.out(Tensor input, float p, bool? train, *, Tensor(a!) out0, Tensor(b!) out1) -> (Tensor(a!), Tensor(b!))
  shape: tn_native_dropout_shape
  arg_dtypes: {out1: [bool]}
  traits: [random]
  kernels:
    - dtypes: all
      kernel_name: tn_native_dropout_kernel
      takes: [aliased]

# Quantization

- func: quantized_decomposed::quantize_per_tensor.out(Tensor input, float scale, int zero_point, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_tensor_shape
  arg_dtypes: {out: [uint8, int8, int16, int32]}
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::quantize_per_tensor.Tensor_out(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_tensor_shape
  arg_dtypes: {scale: [floating], zero_point: [integer], out: [uint8, int8, int16, int32]}
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_tensor_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::quantize_per_channel.out(Tensor input, Tensor scales, Tensor zero_points, int axis, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_channel_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [uint8, int8, int16, int32]}
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_channel_kernel
      takes: [strided]

- func: quantized_decomposed::quantize_per_token.out(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_token_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [uint8, int8, int16, int32]}
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_token_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_tensor.out(Tensor input, float scale, int zero_point, int quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_tensor_shape
  arg_dtypes: {out: [floating]}
  kernels:
    - dtypes: [uint8, int8, int16, int32]
      kernel_name: tn_dequantize_per_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_tensor.Tensor_out(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_tensor_shape
  arg_dtypes: {scale: [floating], zero_point: [integer], out: [floating]}
  kernels:
    - dtypes: [uint8, int8, int16, int32]
      kernel_name: tn_dequantize_per_tensor_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_channel.out(Tensor input, Tensor scales, Tensor? zero_points, int axis, int quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_channel_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [floating]}
  kernels:
    - dtypes: [uint8, int8, int16, int32]
      kernel_name: tn_dequantize_per_channel_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_token.out(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType dtype, ScalarType output_dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_token_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [floating]}
  kernels:
    - dtypes: [uint8, int8, int16, int32]
      kernel_name: tn_dequantize_per_token_kernel
      takes: [strided]

- func: quantized_decomposed::add.out(Tensor a, float a_scale, int a_zero_point, int a_quant_min, int a_quant_max, Tensor b, float b_scale, int b_zero_point, int b_quant_min, int b_quant_max, float out_scale, int out_zero_point, int out_quant_min, int out_quant_max, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantized_add_shape
  kernels:
    - dtypes: integer
      kernel_name: tn_quantized_add_kernel
      takes: [strided, aliased]

- func: quantized_decomposed::choose_qparams.Tensor_out(Tensor input, int quant_min, int quant_max, float eps, ScalarType dtype, *, Tensor(a!) scale_out, Tensor(b!) zero_point_out) -> (Tensor(a!), Tensor(b!))
  shape: tn_choose_qparams_shape
  arg_dtypes: {scale_out: [float64], zero_point_out: [int64]}
  kernels:
    - dtypes: [float16, bfloat16, float32]
      kernel_name: tn_choose_qparams_kernel

- func: quantized_decomposed::choose_qparams_per_token_asymmetric.out(Tensor input, ScalarType dtype, *, Tensor(a!) scale_out, Tensor(b!) zero_point_out) -> (Tensor(a!), Tensor(b!))
  shape: tn_choose_qparams_per_token_shape
  arg_dtypes: {scale_out: [float64], zero_point_out: [int64]}
  kernels:
    - dtypes: [float16, bfloat16, float32]
      kernel_name: tn_choose_qparams_per_token_kernel

- func: quantized_decomposed::embedding_byte.out(Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_byte_shape
  arg_dtypes: {weight_scales: [floating], weight_zero_points: [floating, integer], indices: [int32, int64], out: [floating]}
  kernels:
    - dtypes: [uint8, int8]
      kernel_name: tn_quantized_embedding_kernel

- func: quantized_decomposed::embedding_byte.dtype_out(Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_byte_shape
  arg_dtypes: {weight_scales: [floating], weight_zero_points: [floating, integer], indices: [int32, int64], out: [floating]}
  kernels:
    - dtypes: [uint8, int8]
      kernel_name: tn_quantized_embedding_dtype_kernel

- func: quantized_decomposed::embedding_4bit.out(Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_4bit_shape
  arg_dtypes: {weight_scales: [floating], weight_zero_points: [floating, integer], indices: [int32, int64], out: [floating]}
  kernels:
    - dtypes: uint8
      kernel_name: tn_quantized_embedding_kernel

- func: quantized_decomposed::embedding_4bit.dtype_out(Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, ScalarType? dtype=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_4bit_shape
  arg_dtypes: {weight_scales: [floating], weight_zero_points: [floating, integer], indices: [int32, int64], out: [floating]}
  kernels:
    - dtypes: uint8
      kernel_name: tn_quantized_embedding_dtype_kernel

- func: quantized_decomposed::embedding_2bit.out(Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_2bit_shape
  arg_dtypes: {weight_scales: [floating], weight_zero_points: [floating, integer], indices: [int32, int64], out: [floating]}
  kernels:
    - dtypes: uint8
      kernel_name: tn_quantized_embedding_kernel

- func: quantized_decomposed::embedding_2bit.dtype_out(Tensor weight, Tensor weight_scales, Tensor? weight_zero_points, int weight_quant_min, int weight_quant_max, Tensor indices, ScalarType? dtype=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_2bit_shape
  arg_dtypes: {weight_scales: [floating], weight_zero_points: [floating, integer], indices: [int32, int64], out: [floating]}
  kernels:
    - dtypes: uint8
      kernel_name: tn_quantized_embedding_dtype_kernel

