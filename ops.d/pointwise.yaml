# Functions of one real number

- func: aten::acos.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_acos_kernel
      takes: [strided, mixed, aliased]

- func: aten::acosh.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_acosh_kernel
      takes: [strided, mixed, aliased]

- func: aten::asin.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_asin_kernel
      takes: [strided, mixed, aliased]

- func: aten::asinh.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_asinh_kernel
      takes: [strided, mixed, aliased]

- func: aten::atan.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_atan_kernel
      takes: [strided, mixed, aliased]

- func: aten::atanh.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_atanh_kernel
      takes: [strided, mixed, aliased]

- func: aten::cos.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_cos_kernel
      takes: [strided, mixed, aliased]

- func: aten::cosh.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_cosh_kernel
      takes: [strided, mixed, aliased]

- func: aten::erf.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_erf_kernel
      takes: [strided, mixed, aliased]

- func: aten::exp.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_exp_kernel
      takes: [strided, mixed, aliased]

- func: aten::expm1.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_expm1_kernel
      takes: [strided, mixed, aliased]

- func: aten::log.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_log_kernel
      takes: [strided, mixed, aliased]

- func: aten::log10.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_log10_kernel
      takes: [strided, mixed, aliased]

- func: aten::log1p.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_log1p_kernel
      takes: [strided, mixed, aliased]

- func: aten::log2.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_log2_kernel
      takes: [strided, mixed, aliased]

- func: aten::logit.out(Tensor self, float? eps=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  kernels:
    - dtypes: all
      kernel_name: tn_logit_kernel
      takes: [strided, mixed, aliased]

- func: aten::reciprocal.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_reciprocal_kernel
      takes: [strided, mixed, aliased]

- func: aten::rsqrt.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_rsqrt_kernel
      takes: [strided, mixed, aliased]

- func: aten::sigmoid.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_sigmoid_kernel
      takes: [strided, mixed, aliased]

- func: aten::sin.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_sin_kernel
      takes: [strided, mixed, aliased]

- func: aten::sinh.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_sinh_kernel
      takes: [strided, mixed, aliased]

- func: aten::sqrt.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_sqrt_kernel
      takes: [strided, mixed, aliased]

- func: aten::tan.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_tan_kernel
      takes: [strided, mixed, aliased]

- func: aten::tanh.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_tanh_kernel
      takes: [strided, mixed, aliased]

# Signs, rounding and kinds of float

- func: aten::abs.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_abs_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_abs_kernel
      takes: [strided, mixed, aliased]

- func: aten::neg.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_neg_kernel
      takes: [strided, aliased]

- func: aten::sign.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_sign_kernel
      takes: [strided, aliased]

- func: aten::_conj_physical.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_conj_physical_kernel
      takes: [strided, aliased]

- func: aten::ceil.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_ceil_kernel
      takes: [strided, aliased]

- func: aten::floor.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_floor_kernel
      takes: [strided, aliased]

- func: aten::round.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_round_kernel
      takes: [strided, aliased]

- func: aten::trunc.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_trunc_kernel
      takes: [strided, aliased]

- func: aten::round.decimals_out(Tensor self, *, int decimals, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_round_decimals_kernel
      takes: [strided, aliased]

- func: aten::isinf.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_classify_shape
  arg_dtypes: {out: bool}
  kernels:
    - dtypes: all
      kernel_name: tn_isinf_kernel
      takes: [strided, aliased]

- func: aten::isnan.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_classify_shape
  arg_dtypes: {out: bool}
  kernels:
    - dtypes: all
      kernel_name: tn_isnan_kernel
      takes: [strided, aliased]

# Activations

- func: aten::relu.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_relu_kernel
      takes: [strided, aliased]

- func: aten::hardtanh.out(Tensor self, Scalar min_val=-1, Scalar max_val=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_hardtanh_shape
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_clamp_kernel
      takes: [strided, aliased]

- func: aten::leaky_relu.out(Tensor self, Scalar negative_slope=0.01, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_activation_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_leaky_relu_kernel
      takes: [strided, aliased]

- func: aten::elu.out(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_activation_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_elu_kernel
      takes: [strided, aliased]

- func: aten::gelu.out(Tensor self, *, str approximate='none', Tensor(a!) out) -> Tensor(a!)
  shape: tn_gelu_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_gelu_kernel
      takes: [strided, aliased]

- func: aten::silu.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: floating
      kernel_name: tn_silu_kernel
      takes: [strided, aliased]

- func: aten::glu.out(Tensor self, int dim=-1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_glu_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_glu_kernel
      takes: [strided, mixed]

# Arithmetic

- func: aten::add.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_add_shape
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_add_kernel
      takes: [strided, mixed, aliased]

- func: aten::add.Scalar_out(Tensor self, Scalar other, Scalar alpha=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_add_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_add_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::sub.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sub_shape
  traits: [elementwise]
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_sub_kernel
      takes: [strided, mixed, aliased]

- func: aten::sub.Scalar_out(Tensor self, Scalar other, Scalar alpha=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sub_shape
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_sub_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::mul.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mul_shape
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mul_kernel
      takes: [strided, mixed, aliased]

- func: aten::mul.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mul_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mul_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_shape
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::rsub.Scalar_out(Tensor self, Scalar other, Scalar alpha=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sub_shape
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_rsub_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.out_mode(Tensor self, Tensor other, *, str? rounding_mode, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_mode_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_mode_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.Scalar_mode_out(Tensor self, Scalar other, *, str? rounding_mode, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_mode_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_scalar_mode_kernel
      takes: [strided, mixed, aliased]

- func: aten::floor_divide.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_floor_divide_kernel
      takes: [strided, mixed, aliased]

- func: aten::fmod.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_fmod_kernel
      takes: [strided, mixed, aliased]

- func: aten::fmod.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  kernels:
    - dtypes: all
      kernel_name: tn_fmod_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::remainder.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_remainder_kernel
      takes: [strided, mixed, aliased]

- func: aten::remainder.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  kernels:
    - dtypes: all
      kernel_name: tn_remainder_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::pow.Tensor_Tensor_out(Tensor self, Tensor exponent, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_pow_kernel
      takes: [strided, mixed, aliased]

- func: aten::pow.Scalar_out(Scalar self, Tensor exponent, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_numeric_binary_shape
  kernels:
    - dtypes: all
      kernel_name: tn_pow_scalar_base_kernel
      takes: [strided, mixed, aliased]

- func: aten::pow.Tensor_Scalar_out(Tensor self, Scalar exponent, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pow_scalar_exponent_shape
  kernels:
    - dtypes: all
      kernel_name: tn_pow_scalar_exponent_kernel
      takes: [strided, mixed, aliased]

- func: aten::atan2.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_atan2_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_atan2_kernel
      takes: [strided, mixed, aliased]

# Bounds and masks

- func: aten::maximum.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extremum_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_maximum_kernel
      takes: [strided, mixed, aliased]

- func: aten::minimum.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extremum_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_minimum_kernel
      takes: [strided, mixed, aliased]

- func: aten::clamp.out(Tensor self, Scalar? min=None, Scalar? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clamp_shape
  kernels:
    - dtypes: all
      kernel_name: tn_clamp_kernel
      takes: [strided, mixed, aliased]

- func: aten::clamp.Tensor_out(Tensor self, Tensor? min=None, Tensor? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clamp_tensor_shape
  kernels:
    - dtypes: all
      kernel_name: tn_clamp_tensor_kernel
      takes: [strided, mixed, aliased]

- func: aten::where.self_out(Tensor condition, Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_where_shape
  key: self
  arg_dtypes: {condition: [bool, uint8]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_where_kernel
      takes: [strided, mixed, aliased]

- func: aten::masked_fill.Scalar_out(Tensor self, Tensor mask, Scalar value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_masked_fill_shape
  arg_dtypes: {mask: bool}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_masked_fill_kernel
      takes: [strided, aliased]

# Comparisons

- func: aten::eq.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_eq_kernel
      takes: [strided, mixed, aliased]

- func: aten::eq.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_eq_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::ne.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_ne_kernel
      takes: [strided, mixed, aliased]

- func: aten::ne.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_ne_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::lt.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_lt_kernel
      takes: [strided, mixed, aliased]

- func: aten::lt.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_lt_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::le.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_le_kernel
      takes: [strided, mixed, aliased]

- func: aten::le.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_le_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::gt.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_gt_kernel
      takes: [strided, mixed, aliased]

- func: aten::gt.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_gt_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::ge.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_ge_kernel
      takes: [strided, mixed, aliased]

- func: aten::ge.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_ge_scalar_kernel
      takes: [strided, mixed, aliased]

# Logical and bitwise operators

- func: aten::logical_not.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_logical_not_shape
  kernels:
    - dtypes: all
      kernel_name: tn_logical_not_kernel
      takes: [strided, mixed, aliased]

- func: aten::logical_and.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_logical_and_kernel
      takes: [strided, mixed, aliased]

- func: aten::logical_or.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_logical_or_kernel
      takes: [strided, mixed, aliased]

- func: aten::logical_xor.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  kernels:
    - dtypes: all
      kernel_name: tn_logical_xor_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_not.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_not_kernel
      takes: [strided, aliased]

- func: aten::bitwise_and.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_and_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_and.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_and_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_or.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_or_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_or.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_or_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_xor.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_xor_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_xor.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_xor_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_left_shift.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_left_shift_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_left_shift.Tensor_Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_left_shift_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_right_shift.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_right_shift_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_right_shift.Tensor_Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_right_shift_scalar_kernel
      takes: [strided, mixed, aliased]

# Several elementwise operators in one pass: see tenon/chain.h

- func: tenon::chain.out(Tensor[] inputs, float[] constants, int[] steps, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_chain_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_chain_kernel
      takes: [strided, aliased]

