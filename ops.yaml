# Every built-in operator: its schema, its shape function, and its kernels by dtype.
# docs/custom-kernels.md describes the keys.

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
  traits: [elementwise, continuous]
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
  traits: [elementwise, continuous]
  chain_step: cos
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
  traits: [elementwise, continuous]
  chain_step: erf
  kernels:
    - dtypes: all
      kernel_name: tn_erf_kernel
      takes: [strided, mixed, aliased]

- func: aten::exp.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_inexact_shape
  traits: [elementwise, continuous]
  chain_step: exp
  kernels:
    - dtypes: all
      kernel_name: tn_exp_kernel
      takes: [strided, mixed, aliased]
    - dtypes: complex
      kernel_name: tn_complex_exp_kernel
      takes: [strided, mixed, aliased]

- func: aten::expm1.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise, continuous]
  kernels:
    - dtypes: all
      kernel_name: tn_expm1_kernel
      takes: [strided, mixed, aliased]

- func: aten::log.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise, continuous]
  chain_step: log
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
  traits: [elementwise, continuous]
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
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_logit_kernel
      takes: [strided, mixed, aliased]

- func: aten::reciprocal.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_inexact_shape
  traits: [elementwise, continuous]
  chain_step: reciprocal
  kernels:
    - dtypes: all
      kernel_name: tn_reciprocal_kernel
      takes: [strided, mixed, aliased]
    - dtypes: complex
      kernel_name: tn_complex_reciprocal_kernel
      takes: [strided, mixed, aliased]

- func: aten::rsqrt.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise, continuous]
  chain_step: rsqrt
  kernels:
    - dtypes: all
      kernel_name: tn_rsqrt_kernel
      takes: [strided, mixed, aliased]

- func: aten::sigmoid.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise, continuous]
  chain_step: sigmoid
  kernels:
    - dtypes: all
      kernel_name: tn_sigmoid_kernel
      takes: [strided, mixed, aliased]

- func: aten::sin.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unary_float_shape
  traits: [elementwise, continuous]
  chain_step: sin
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
  traits: [elementwise, continuous]
  chain_step: sqrt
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
  traits: [elementwise, continuous]
  chain_step: tanh
  kernels:
    - dtypes: all
      kernel_name: tn_tanh_kernel
      takes: [strided, mixed, aliased]

# Signs, rounding and kinds of float

- func: aten::abs.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_abs_shape
  traits: [elementwise, continuous]
  chain_step: abs
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_abs_kernel
      takes: [strided, mixed, aliased]

- func: aten::neg.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise, continuous]
  chain_step: neg
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_neg_kernel
      takes: [strided, aliased]
    - dtypes: complex
      kernel_name: tn_complex_neg_kernel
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
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_conj_physical_kernel
      takes: [strided, aliased]

- func: aten::_conj_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_conj_physical_kernel
      takes: [strided, aliased]

- func: aten::angle.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_angle_shape
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_angle_kernel
      takes: [strided, mixed, aliased]

- func: aten::complex.out(Tensor real, Tensor imag, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_complex_shape
  arg_dtypes: {out: complex}
  traits: [elementwise]
  kernels:
    - dtypes: [float32, float64]
      kernel_name: tn_complex_kernel
      takes: [strided]

- func: aten::polar.out(Tensor abs, Tensor angle, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_complex_shape
  arg_dtypes: {out: complex}
  traits: [elementwise]
  kernels:
    - dtypes: [float32, float64]
      kernel_name: tn_polar_kernel
      takes: [strided]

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
  traits: [elementwise]
  kernels:
    - dtypes: floating
      kernel_name: tn_round_decimals_kernel
      takes: [strided, aliased]

- func: aten::isinf.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_classify_shape
  arg_dtypes: {out: bool}
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_isinf_kernel
      takes: [strided, aliased]

- func: aten::isnan.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_classify_shape
  arg_dtypes: {out: bool}
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_isnan_kernel
      takes: [strided, aliased]

# Activations

- func: aten::relu.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise, continuous]
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_relu_kernel
      takes: [strided, aliased]

- func: aten::hardtanh.out(Tensor self, Scalar min_val=-1, Scalar max_val=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_hardtanh_shape
  traits: [elementwise, continuous]
  chain_step: clamp
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_clamp_kernel
      takes: [strided, aliased]

- func: aten::leaky_relu.out(Tensor self, Scalar negative_slope=0.01, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_activation_shape
  traits: [elementwise, continuous]
  chain_step: leaky_relu
  kernels:
    - dtypes: floating
      kernel_name: tn_leaky_relu_kernel
      takes: [strided, aliased]

- func: aten::elu.out(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_activation_shape
  traits: [elementwise, continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_elu_kernel
      takes: [strided, aliased]

- func: aten::gelu.out(Tensor self, *, str approximate='none', Tensor(a!) out) -> Tensor(a!)
  shape: tn_gelu_shape
  traits: [elementwise, continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_gelu_kernel
      takes: [strided, aliased]

- func: aten::silu.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise, continuous]
  chain_step: silu
  kernels:
    - dtypes: floating
      kernel_name: tn_silu_kernel
      takes: [strided, aliased]

- func: aten::glu.out(Tensor self, int dim=-1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_glu_shape
  traits: [continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_glu_kernel
      takes: [strided, mixed]

# Arithmetic

- func: aten::add.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_add_shape
  traits: [elementwise, continuous]
  chain_step: add
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_add_kernel
      takes: [strided, mixed, aliased]

- func: aten::add.Scalar_out(Tensor self, Scalar other, Scalar alpha=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_add_shape
  traits: [elementwise, continuous]
  chain_step: add
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_add_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::sub.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sub_shape
  traits: [elementwise, continuous]
  chain_step: sub
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_sub_kernel
      takes: [strided, mixed, aliased]

- func: aten::sub.Scalar_out(Tensor self, Scalar other, Scalar alpha=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sub_shape
  traits: [elementwise, continuous]
  chain_step: sub
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_sub_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::mul.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mul_shape
  traits: [elementwise, continuous]
  chain_step: mul
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mul_kernel
      takes: [strided, mixed, aliased]

- func: aten::mul.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mul_shape
  traits: [elementwise, continuous]
  chain_step: mul
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mul_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_shape
  traits: [elementwise, continuous]
  chain_step: div
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_shape
  traits: [elementwise, continuous]
  chain_step: div
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::rsub.Scalar_out(Tensor self, Scalar other, Scalar alpha=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sub_shape
  traits: [elementwise, continuous]
  kernels:
    - dtypes: [integer, floating, complex]
      kernel_name: tn_rsub_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.out_mode(Tensor self, Tensor other, *, str? rounding_mode, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_mode_shape
  traits: [elementwise]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_div_mode_kernel
      takes: [strided, mixed, aliased]

- func: aten::div.Scalar_mode_out(Tensor self, Scalar other, *, str? rounding_mode, Tensor(a!) out) -> Tensor(a!)
  shape: tn_div_mode_shape
  traits: [elementwise]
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
  traits: [elementwise]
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
  traits: [elementwise]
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
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_pow_scalar_base_kernel
      takes: [strided, mixed, aliased]

- func: aten::pow.Tensor_Scalar_out(Tensor self, Scalar exponent, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pow_scalar_exponent_shape
  traits: [elementwise, continuous]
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
  traits: [elementwise, continuous]
  chain_step: maximum
  kernels:
    - dtypes: all
      kernel_name: tn_maximum_kernel
      takes: [strided, mixed, aliased]

- func: aten::minimum.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extremum_shape
  traits: [elementwise, continuous]
  chain_step: minimum
  kernels:
    - dtypes: all
      kernel_name: tn_minimum_kernel
      takes: [strided, mixed, aliased]

- func: aten::clamp.out(Tensor self, Scalar? min=None, Scalar? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clamp_shape
  traits: [elementwise, continuous]
  chain_step: clamp
  kernels:
    - dtypes: all
      kernel_name: tn_clamp_kernel
      takes: [strided, mixed, aliased]

- func: aten::clamp.Tensor_out(Tensor self, Tensor? min=None, Tensor? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clamp_tensor_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_clamp_tensor_kernel
      takes: [strided, mixed, aliased]

- func: aten::where.self_out(Tensor condition, Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_where_shape
  key: self
  arg_dtypes: {condition: [bool, uint8]}
  traits: [elementwise, continuous]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_where_kernel
      takes: [strided, mixed, aliased]

- func: aten::masked_fill.Scalar_out(Tensor self, Tensor mask, Scalar value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_masked_fill_shape
  arg_dtypes: {mask: bool}
  traits: [elementwise, continuous]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_masked_fill_kernel
      takes: [strided, aliased]

# Comparisons

- func: aten::eq.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_eq_kernel
      takes: [strided, mixed, aliased]

- func: aten::eq.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_eq_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::ne.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_ne_kernel
      takes: [strided, mixed, aliased]

- func: aten::ne.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_ne_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::lt.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_lt_kernel
      takes: [strided, mixed, aliased]

- func: aten::lt.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_lt_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::le.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_le_kernel
      takes: [strided, mixed, aliased]

- func: aten::le.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_le_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::gt.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_gt_kernel
      takes: [strided, mixed, aliased]

- func: aten::gt.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_gt_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::ge.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_ge_kernel
      takes: [strided, mixed, aliased]

- func: aten::ge.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_ge_scalar_kernel
      takes: [strided, mixed, aliased]

# Logical and bitwise operators

- func: aten::logical_not.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_logical_not_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_logical_not_kernel
      takes: [strided, mixed, aliased]

- func: aten::logical_and.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_logical_and_kernel
      takes: [strided, mixed, aliased]

- func: aten::logical_or.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_logical_or_kernel
      takes: [strided, mixed, aliased]

- func: aten::logical_xor.out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_compare_shape
  traits: [elementwise]
  kernels:
    - dtypes: all
      kernel_name: tn_logical_xor_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_not.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_not_kernel
      takes: [strided, aliased]

- func: aten::bitwise_and.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_and_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_and.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_and_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_or.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_or_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_or.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_or_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_xor.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_xor_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_xor.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bitwise_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_bitwise_xor_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_left_shift.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_left_shift_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_left_shift.Tensor_Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_left_shift_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_right_shift.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_right_shift_kernel
      takes: [strided, mixed, aliased]

- func: aten::bitwise_right_shift.Tensor_Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_right_shift_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::__lshift__.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_left_shift_kernel
      takes: [strided, mixed, aliased]

- func: aten::__lshift__.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_left_shift_scalar_kernel
      takes: [strided, mixed, aliased]

- func: aten::__rshift__.Tensor_out(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_right_shift_kernel
      takes: [strided, mixed, aliased]

- func: aten::__rshift__.Scalar_out(Tensor self, Scalar other, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_shift_shape
  traits: [elementwise]
  kernels:
    - dtypes: [bool, integer]
      kernel_name: tn_right_shift_scalar_kernel
      takes: [strided, mixed, aliased]

# Several elementwise operators in one pass: see tenon/chain.h

- func: tenon::chain.out(Tensor[] inputs, float[] constants, int[] steps, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_chain_shape
  traits: [elementwise]
  kernels:
    - dtypes: [floating, int8, uint8]
      kernel_name: tn_chain_kernel
      takes: [strided, mixed, aliased]

# Copies and casts

- func: aten::_to_copy.out(Tensor self, *, bool non_blocking=False, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_to_copy_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_to_copy_kernel
      takes: [strided, mixed, aliased]

- func: aten::clone.out(Tensor self, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clone_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_clone_kernel
      takes: [strided, aliased]

- func: aten::copy.out(Tensor self, Tensor src, bool non_blocking=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_copy_kernel
      takes: [strided, mixed, aliased]

- func: aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)
  shape: tn_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_copy_in_place_kernel
      takes: [strided, mixed, aliased]

- func: dim_order_ops::_to_dim_order_copy.out(Tensor self, *, bool non_blocking=False, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_to_dim_order_copy_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_dim_order_copy_kernel
      takes: [strided, mixed, aliased]

- func: dim_order_ops::_clone_dim_order.out(Tensor self, *, bool non_blocking=False, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clone_dim_order_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_dim_order_copy_kernel
      takes: [strided, aliased]

# Copies of views

- func: aten::alias_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

- func: aten::detach_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

- func: aten::lift_fresh_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

- func: aten::as_strided_copy.out(Tensor self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_as_strided_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_as_strided_copy_kernel
      takes: [strided]

- func: aten::diagonal_copy.out(Tensor self, int offset=0, int dim1=0, int dim2=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_diagonal_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_diagonal_copy_kernel
      takes: [strided]

- func: aten::expand_copy.out(Tensor self, SymInt[] size, *, bool implicit=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_expand_copy_shape
  traits: [view]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_expand_copy_kernel
      takes: [strided]

- func: aten::narrow_copy.out(Tensor self, int dim, SymInt start, SymInt length, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_narrow_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_narrow_copy_kernel
      takes: [strided]

- func: aten::permute_copy.out(Tensor self, int[] dims, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_permute_copy_shape
  traits: [view]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_permute_copy_kernel
      takes: [strided]

- func: aten::select_copy.int_out(Tensor self, int dim, SymInt index, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_select_copy_shape
  traits: [view]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_select_copy_kernel
      takes: [strided]

- func: aten::slice_copy.Tensor_out(Tensor self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_slice_copy_shape
  traits: [view]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_slice_copy_kernel
      takes: [strided]

- func: aten::t_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_t_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_t_copy_kernel
      takes: [strided]

- func: aten::transpose_copy.int_out(Tensor self, int dim0, int dim1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_transpose_copy_shape
  traits: [view]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_transpose_copy_kernel
      takes: [strided]

- func: aten::unfold_copy.out(Tensor self, int dimension, int size, int step, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unfold_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_unfold_copy_kernel
      takes: [strided]

- func: aten::view_copy.out(Tensor self, SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_view_copy_shape
  traits: [view, reshape]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_view_copy_kernel
      takes: [strided, aliased]

- func: aten::squeeze_copy.dim_out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_squeeze_copy_shape
  traits: [reshape]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_squeeze_copy_kernel
      takes: [strided, aliased]

- func: aten::squeeze_copy.dims_out(Tensor self, int[] dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_squeeze_copy_shape
  traits: [view, reshape]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_view_copy_kernel
      takes: [strided, aliased]

- func: aten::unsqueeze_copy.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unsqueeze_copy_shape
  traits: [view, reshape]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_squeeze_copy_kernel
      takes: [strided]

- func: aten::view_as_real_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_view_as_real_copy_shape
  arg_dtypes: {out: [float32, float64]}
  kernels:
    - dtypes: complex
      kernel_name: tn_view_as_real_copy_kernel
      takes: [strided]

- func: aten::view_as_complex_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_view_as_complex_copy_shape
  arg_dtypes: {out: complex}
  kernels:
    - dtypes: [float32, float64]
      kernel_name: tn_view_as_complex_copy_kernel
      takes: [strided]

- func: aten::view_copy.dtype_out(Tensor self, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_view_dtype_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_view_dtype_copy_kernel
      takes: [mixed]

- func: aten::select_scatter.out(Tensor self, Tensor src, int dim, SymInt index, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_select_scatter_shape
  traits: [update]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_select_scatter_kernel
      takes: [strided, mixed, aliased]

- func: aten::slice_scatter.out(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_slice_scatter_shape
  traits: [update]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_slice_scatter_kernel
      takes: [strided, mixed, aliased]

# Joining and splitting

- func: aten::cat.out(Tensor[] tensors, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_cat_shape
  traits: [keeps_layout, continuous]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_join_kernel
      takes: [strided, mixed]

- func: aten::stack.out(Tensor[] tensors, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_stack_shape
  traits: [continuous]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_join_kernel
      takes: [strided, mixed]

- func: aten::split_copy.Tensor_out(Tensor self, SymInt split_size, int dim=0, *, Tensor(a!)[] out) -> ()
  shape: tn_split_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_split_copy_kernel
      takes: [strided]

- func: aten::split_with_sizes_copy.out(Tensor self, SymInt[] split_sizes, int dim=0, *, Tensor(a!)[] out) -> ()
  shape: tn_split_with_sizes_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_split_with_sizes_copy_kernel
      takes: [strided]

- func: aten::unbind_copy.int_out(Tensor self, int dim=0, *, Tensor(a!)[] out) -> ()
  shape: tn_unbind_copy_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_unbind_copy_kernel
      takes: [strided]

# Padding and rearranging

- func: aten::constant_pad_nd.out(Tensor self, SymInt[] pad, Scalar value=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_constant_pad_nd_shape
  traits: [keeps_layout, continuous]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_constant_pad_nd_kernel
      takes: [strided]

- func: aten::reflection_pad1d.out(Tensor self, SymInt[2] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_reflection_pad_shape
  traits: [keeps_layout, selects]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_reflection_pad_kernel
      takes: [strided]

- func: aten::reflection_pad2d.out(Tensor self, SymInt[4] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_reflection_pad_shape
  traits: [keeps_layout, selects]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_reflection_pad_kernel
      takes: [strided]

- func: aten::reflection_pad3d.out(Tensor self, SymInt[6] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_reflection_pad_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_reflection_pad_kernel
      takes: [strided]

- func: aten::replication_pad1d.out(Tensor self, SymInt[2] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_replication_pad_shape
  traits: [keeps_layout, selects]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_replication_pad_kernel
      takes: [strided]

- func: aten::replication_pad2d.out(Tensor self, SymInt[4] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_replication_pad_shape
  traits: [keeps_layout, selects]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_replication_pad_kernel
      takes: [strided]

- func: aten::replication_pad3d.out(Tensor self, SymInt[6] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_replication_pad_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_replication_pad_kernel
      takes: [strided]

- func: aten::roll.out(Tensor self, SymInt[1] shifts, int[1] dims=[], *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_roll_shape
  traits: [selects]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_roll_kernel
      takes: [strided]

- func: aten::flip.out(Tensor self, int[] dims, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_flip_shape
  traits: [selects]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_flip_kernel
      takes: [strided]

- func: aten::repeat.out(Tensor self, SymInt[] repeats, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_repeat_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_repeat_kernel
      takes: [strided]

- func: aten::pixel_shuffle.out(Tensor self, int upscale_factor, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pixel_shuffle_shape
  traits: [selects]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_pixel_shuffle_kernel
      takes: [strided]

- func: aten::pixel_unshuffle.out(Tensor self, int downscale_factor, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pixel_unshuffle_shape
  traits: [selects]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_pixel_unshuffle_kernel
      takes: [strided]

- func: aten::repeat_interleave.Tensor_out(Tensor repeats, *, SymInt? output_size=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_repeat_interleave_shape
  traits: [data_dependent]
  kernels:
    - dtypes: [int32, int64]
      kernel_name: tn_repeat_interleave_kernel

- func: aten::tril.out(Tensor self, SymInt diagonal=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_triangle_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_tril_kernel
      takes: [aliased]

- func: aten::triu.out(Tensor self, SymInt diagonal=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_triangle_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_triu_kernel
      takes: [aliased]

# Factories

- func: aten::arange.out(Scalar end, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_arange_shape
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_arange_kernel
      takes: [strided]

- func: aten::arange.start_out(Scalar start, Scalar end, Scalar step=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_arange_start_shape
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_arange_start_kernel
      takes: [strided]

- func: aten::empty.out(SymInt[] size, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_empty_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_empty_kernel
      takes: [strided]

- func: aten::empty_strided.out(SymInt[] size, SymInt[] stride, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_empty_strided_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_empty_strided_kernel
      takes: [strided]

- func: dim_order_ops::_empty_dim_order.out(int[] size, *, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_empty_dim_order_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_empty_dim_order_kernel
      takes: [strided]

- func: aten::zeros.out(SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sized_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_zeros_kernel
      takes: [strided]

- func: aten::ones.out(SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sized_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_ones_kernel
      takes: [strided]

- func: aten::full.out(SymInt[] size, Scalar fill_value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_full_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_full_kernel
      takes: [strided]

- func: aten::full_like.out(Tensor self, Scalar fill_value, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_full_like_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_full_like_kernel
      takes: [strided, mixed, aliased]

- func: aten::scalar_tensor.out(Scalar s, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scalar_tensor_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_scalar_tensor_kernel
      takes: [strided]

- func: aten::fill.Scalar_out(Tensor self, Scalar value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fill_scalar_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_fill_scalar_kernel
      takes: [strided, aliased]

- func: aten::fill.Tensor_out(Tensor self, Tensor value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fill_tensor_shape
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_fill_tensor_kernel
      takes: [strided, mixed, aliased]

# Indexing

- func: aten::embedding.out(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, bool sparse=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_shape
  arg_dtypes: {indices: [int32, int64]}
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_embedding_kernel
      takes: [strided]

- func: aten::embedding_dense_backward.out(Tensor grad_output, Tensor indices, SymInt num_weights, SymInt padding_idx, bool scale_grad_by_freq, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_dense_backward_shape
  arg_dtypes: {indices: [int32, int64]}
  kernels:
    - dtypes: floating
      kernel_name: tn_embedding_dense_backward_kernel

- func: aten::_embedding_bag.out(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2, Tensor(d!) out3) -> (Tensor(a!), Tensor(b!), Tensor(c!), Tensor(d!))
  shape: tn_embedding_bag_shape
  arg_dtypes: {indices: [int32, int64], offsets: [int32, int64], out1: [int32, int64], out2: [int32, int64], out3: [int32, int64]}
  kernels:
    - dtypes: floating
      kernel_name: tn_embedding_bag_kernel

- func: aten::_embedding_bag_forward_only.out(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False, int padding_idx=-1, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2, Tensor(d!) out3) -> (Tensor(a!), Tensor(b!), Tensor(c!), Tensor(d!))
  shape: tn_embedding_bag_forward_only_shape
  arg_dtypes: {indices: [int32, int64], offsets: [int32, int64], out1: [int32, int64], out2: [int32, int64], out3: [int32, int64]}
  kernels:
    - dtypes: floating
      kernel_name: tn_embedding_bag_kernel

- func: aten::gather.out(Tensor self, int dim, Tensor index, *, bool sparse_grad=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_gather_shape
  arg_dtypes: {index: [all]}
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_gather_kernel
      takes: [strided]

- func: aten::index_select.out(Tensor self, int dim, Tensor index, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_index_select_shape
  arg_dtypes: {index: [int32, int64]}
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_index_select_kernel
      takes: [strided]

- func: aten::index.Tensor_out(Tensor self, Tensor?[] indices, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_index_shape
  arg_dtypes: {indices: [bool, uint8, int32, int64]}
  traits: [data_dependent]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_index_kernel
      takes: [strided]

- func: aten::index_put.out(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_index_put_shape
  arg_dtypes: {indices: [bool, uint8, int32, int64]}
  traits: [update]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_index_put_kernel
      takes: [strided, mixed, aliased]

- func: aten::index_put_(Tensor(a!) self, Tensor?[] indices, Tensor values, bool accumulate=False) -> Tensor(a!)
  shape: tn_index_put_shape
  arg_dtypes: {indices: [bool, uint8, int32, int64]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_index_put_in_place_kernel
      takes: [strided, mixed, aliased]

- func: aten::scatter.src_out(Tensor self, int dim, Tensor index, Tensor src, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_src_shape
  arg_dtypes: {index: [all]}
  traits: [update]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scatter_src_kernel
      takes: [strided, aliased]

- func: aten::scatter.value_out(Tensor self, int dim, Tensor index, Scalar value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_value_shape
  arg_dtypes: {index: [all]}
  traits: [update]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scatter_value_kernel
      takes: [strided, aliased]

- func: aten::scatter_add.out(Tensor self, int dim, Tensor index, Tensor src, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_add_shape
  arg_dtypes: {index: [all]}
  traits: [update]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scatter_add_kernel
      takes: [strided, aliased]

- func: aten::scatter_reduce.two_out(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_reduce_shape
  arg_dtypes: {index: [all]}
  traits: [update]
  kernels:
    - dtypes: all
      kernel_name: tn_scatter_reduce_kernel
      takes: [strided, aliased]

- func: aten::masked_scatter.out(Tensor self, Tensor mask, Tensor source, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_masked_scatter_shape
  arg_dtypes: {mask: [bool]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_masked_scatter_kernel

- func: aten::masked_select.out(Tensor self, Tensor mask, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_masked_select_shape
  arg_dtypes: {mask: [bool]}
  traits: [data_dependent]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_masked_select_kernel

- func: aten::nonzero.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_nonzero_shape
  arg_dtypes: {out: [int64]}
  traits: [data_dependent]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_nonzero_kernel
      takes: [strided]

- func: aten::nonzero_static.out(Tensor self, *, SymInt size, int fill_value=-1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_nonzero_static_shape
  arg_dtypes: {out: int64}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_nonzero_static_kernel
      takes: [strided]

- func: aten::unique_consecutive.out(Tensor self, bool return_inverse=False, bool return_counts=False, int? dim=None, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_unique_consecutive_shape
  arg_dtypes: {out1: int64, out2: int64}
  traits: [data_dependent]
  kernels:
    - dtypes: all
      kernel_name: tn_unique_consecutive_kernel

# Reductions

- func: aten::sum.IntList_out(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sum_shape
  traits: [continuous]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_sum_kernel
      takes: [strided, mixed]

- func: aten::mean.out(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mean_shape
  traits: [continuous]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mean_kernel
      takes: [strided, mixed]

- func: aten::mean.dtype_out(Tensor self, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mean_shape
  traits: [continuous]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mean_all_kernel
      takes: [strided, mixed]

- func: aten::prod.int_out(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_prod_shape
  kernels:
    - dtypes: all
      kernel_name: tn_prod_kernel
      takes: [strided, mixed]

- func: aten::prod.out(Tensor self, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_prod_shape
  kernels:
    - dtypes: all
      kernel_name: tn_prod_all_kernel
      takes: [strided, mixed]

- func: aten::any.out(Tensor self, int dim, bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_any_shape
  arg_dtypes: {out: [bool, uint8]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_any_kernel
      takes: [strided]

- func: aten::any.dims_out(Tensor self, int[]? dim=None, bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_any_shape
  arg_dtypes: {out: [bool, uint8]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_any_dims_kernel
      takes: [strided]

- func: aten::any.all_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_any_shape
  arg_dtypes: {out: [bool, uint8]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_any_all_kernel
      takes: [strided]

- func: aten::amax.out(Tensor self, int[1] dim=[], bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_shape
  traits: [continuous]
  kernels:
    - dtypes: all
      kernel_name: tn_amax_kernel
      takes: [strided]

- func: aten::amin.out(Tensor self, int[1] dim=[], bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_shape
  traits: [continuous]
  kernels:
    - dtypes: all
      kernel_name: tn_amin_kernel
      takes: [strided]

- func: aten::max.unary_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_all_shape
  kernels:
    - dtypes: all
      kernel_name: tn_max_all_kernel
      takes: [strided, mixed]

- func: aten::min.unary_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_all_shape
  kernels:
    - dtypes: all
      kernel_name: tn_min_all_kernel
      takes: [strided, mixed]

- func: aten::max.dim_max(Tensor self, int dim, bool keepdim=False, *, Tensor(a!) max, Tensor(b!) max_values) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_extreme_shape
  arg_dtypes: {max_values: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_max_kernel
      takes: [strided]

- func: aten::min.dim_min(Tensor self, int dim, bool keepdim=False, *, Tensor(a!) min, Tensor(b!) min_indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_extreme_shape
  arg_dtypes: {min_indices: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_min_kernel
      takes: [strided]

- func: aten::argmax.out(Tensor self, int? dim=None, bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_index_shape
  arg_dtypes: {out: int64}
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_argmax_kernel
      takes: [strided]

- func: aten::argmin.out(Tensor self, int? dim=None, bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_index_shape
  arg_dtypes: {out: int64}
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_argmin_kernel
      takes: [strided]

- func: aten::var.out(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_var_shape
  traits: [continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_var_kernel
      takes: [strided, mixed]

- func: aten::var.correction_out(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_var_shape
  traits: [continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_var_correction_kernel
      takes: [strided, mixed]

- func: aten::var_mean.correction_out(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False, Tensor(a!) out0, Tensor(b!) out1) -> (Tensor(a!), Tensor(b!))
  shape: tn_var_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_var_mean_kernel
      takes: [strided, mixed]

- func: aten::cumsum.out(Tensor self, int dim, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scan_shape
  kernels:
    - dtypes: all
      kernel_name: tn_cumsum_kernel
      takes: [strided, mixed]

- func: aten::cumprod.out(Tensor self, int dim, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scan_shape
  kernels:
    - dtypes: all
      kernel_name: tn_cumprod_kernel
      takes: [strided, mixed]

- func: aten::cummax.out(Tensor self, int dim, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_running_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_cummax_kernel
      takes: [strided]

- func: aten::cummin.out(Tensor self, int dim, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_running_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_cummin_kernel
      takes: [strided]

- func: aten::logcumsumexp.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_running_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_logcumsumexp_kernel
      takes: [strided]

# Normalisation

- func: aten::_softmax.out(Tensor self, int dim, bool half_to_float, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_softmax_shape
  traits: [in_place, continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_softmax_kernel
      takes: [strided, aliased]

- func: aten::_log_softmax.out(Tensor self, int dim, bool half_to_float, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_softmax_shape
  traits: [continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_log_softmax_kernel
      takes: [strided, aliased]

- func: aten::native_layer_norm.out(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_layer_norm_shape
  traits: [continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_layer_norm_kernel
      takes: [mixed, aliased]

- func: tenon::rms_norm.out(Tensor input, Tensor? weight, float eps, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_rms_norm_shape
  arg_dtypes: {weight: floating}
  kernels:
    - dtypes: floating
      kernel_name: tn_rms_norm_kernel
      takes: [aliased]

- func: aten::native_group_norm.out(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, SymInt HxW, int group, float eps, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_group_norm_shape
  traits: [keeps_layout, continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_group_norm_kernel
      takes: [strided, mixed, aliased]

- func: aten::_native_batch_norm_legit_no_training.out(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor running_var, float momentum, float eps, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_batch_norm_shape
  traits: [keeps_layout, in_place, continuous]
  kernels:
    - dtypes: floating
      kernel_name: tn_batch_norm_no_training_kernel
      takes: [strided, mixed, aliased]

- func: aten::_native_batch_norm_legit.out(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) running_mean, Tensor(b!) running_var, bool training, float momentum, float eps, *, Tensor(d!) out, Tensor(e!) save_mean, Tensor(f!) save_invstd) -> (Tensor(d!), Tensor(e!), Tensor(f!))
  shape: tn_batch_norm_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: floating
      kernel_name: tn_batch_norm_kernel
      takes: [strided, mixed, aliased]

- func: aten::_native_batch_norm_legit.no_stats_out(Tensor input, Tensor? weight, Tensor? bias, bool training, float momentum, float eps, *, Tensor(a!) out, Tensor(b!) save_mean, Tensor(c!) save_invstd) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_batch_norm_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: floating
      kernel_name: tn_batch_norm_no_stats_kernel
      takes: [strided, mixed, aliased]

- func: aten::native_layer_norm_backward.out(Tensor grad_out, Tensor input, SymInt[] normalized_shape, Tensor mean, Tensor rstd, Tensor? weight, Tensor? bias, bool[3] output_mask, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_layer_norm_backward_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_layer_norm_backward_kernel
      takes: [mixed]

- func: aten::native_group_norm_backward.out(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, Tensor? weight, SymInt N, SymInt C, SymInt HxW, int group, bool[3] output_mask, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_group_norm_backward_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_group_norm_backward_kernel
      takes: [mixed]

# Sorting and searching

- func: aten::sort.values(Tensor self, int dim=-1, bool descending=False, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_sort_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_sort_kernel
      takes: [strided]

- func: aten::sort.values_stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_sort_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_sort_stable_kernel
      takes: [strided]

- func: aten::topk.values(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_topk_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_topk_kernel
      takes: [strided]

- func: aten::median.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_median_all_shape
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_median_all_kernel

- func: aten::median.dim_values(Tensor self, int dim, bool keepdim=False, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_median_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_median_kernel
      takes: [strided]

- func: aten::kthvalue.values(Tensor self, SymInt k, int dim=-1, bool keepdim=False, *, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)
  shape: tn_kthvalue_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: [integer, floating]
      kernel_name: tn_kthvalue_kernel
      takes: [strided]

- func: aten::searchsorted.Tensor_out(Tensor sorted_sequence, Tensor self, *, bool out_int32=False, bool right=False, str? side=None, Tensor? sorter=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_searchsorted_shape
  arg_dtypes: {sorter: int64, out: [int32, int64]}
  kernels:
    - dtypes: all
      kernel_name: tn_searchsorted_kernel
      takes: [mixed]

- func: aten::bucketize.Tensor_out(Tensor self, Tensor boundaries, *, bool out_int32=False, bool right=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bucketize_shape
  arg_dtypes: {out: [int32, int64]}
  kernels:
    - dtypes: all
      kernel_name: tn_bucketize_kernel
      takes: [mixed]

- func: aten::bucketize.Scalar_out(Scalar self, Tensor boundaries, *, bool out_int32=False, bool right=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bucketize_shape
  arg_dtypes: {out: [int32, int64]}
  kernels:
    - dtypes: all
      kernel_name: tn_bucketize_scalar_kernel

# Distances

- func: aten::_cdist_forward.out(Tensor x1, Tensor x2, float p, int? compute_mode, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_cdist_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_cdist_kernel

- func: aten::_pdist_forward.out(Tensor self, float p=2., *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pdist_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_pdist_kernel

# Matrix products and convolution

- func: aten::mm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mm_shape
  traits: [continuous]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_mm_kernel
      takes: [strided]
    - dtypes: complex
      kernel_name: tn_complex_mm_kernel
      takes: [strided]

- func: aten::bmm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_bmm_shape
  traits: [continuous]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_mm_kernel
      takes: [strided]
    - dtypes: complex
      kernel_name: tn_complex_mm_kernel
      takes: [strided]

- func: aten::addmm.out(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)
  shape: tn_addmm_shape
  traits: [continuous]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_addmm_kernel
      takes: [strided]
    - dtypes: complex
      kernel_name: tn_complex_addmm_kernel
      takes: [strided]

- func: aten::linear.out(Tensor input, Tensor weight, Tensor? bias=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_linear_shape
  traits: [continuous]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_linear_kernel
      takes: [strided]

- func: aten::convolution.out(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, SymInt groups, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_convolution_shape
  traits: [continuous]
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
  arg_dtypes: {scale: floating, out: [float32, float16, bfloat16, uint16, int8, uint8]}
  kernels:
    - dtypes: [float32, float16, bfloat16, int8, uint8]
      kernel_name: tn_pack_weight_kernel
      takes: [strided]

- func: tenon::linear.out(Tensor input, Tensor packed, int out_features, Tensor? bias=None, Tensor? residual=None, str? activation=None, float? min=None, float? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_packed_linear_shape
  arg_dtypes: {packed: [float32, float16, bfloat16, uint16, int8, uint8]}
  kernels:
    - dtypes: float32
      kernel_name: tn_packed_linear_kernel
      takes: [strided, aliased]

- func: tenon::convolution.out(Tensor input, Tensor packed, int[] weight_size, Tensor? bias, int[] stride, int[] padding, int[] dilation, int groups, Tensor? residual=None, str? activation=None, float? min=None, float? max=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_packed_convolution_shape
  arg_dtypes: {packed: [float32, float16, bfloat16, uint16, int8, uint8]}
  kernels:
    - dtypes: float32
      kernel_name: tn_packed_convolution_kernel
      takes: [strided, aliased]

- func: tenon::quantized_linear.out(Tensor input, Tensor scales, Tensor zero_points, Tensor packed, int out_features, Tensor? bias=None, Tensor? residual=None, str? activation=None, float? min=None, float? max=None, float[] sum_qparams=[], float[] residual_qparams=[], float[] out_qparams=[], *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantized_linear_shape
  arg_dtypes: {scales: floating, zero_points: integer, packed: [int8, uint8], bias: float32, residual: [float32, int8, uint8], out: [float32, int8, uint8]}
  kernels:
    - dtypes: [int8, uint8]
      kernel_name: tn_quantized_linear_kernel
      takes: [aliased]

- func: tenon::quantized_convolution.out(Tensor input, Tensor scales, Tensor zero_points, Tensor packed, int[] weight_size, Tensor? bias, int[] stride, int[] padding, int[] dilation, int groups, Tensor? residual=None, str? activation=None, float? min=None, float? max=None, float[] sum_qparams=[], float[] residual_qparams=[], float[] out_qparams=[], *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantized_convolution_shape
  arg_dtypes: {scales: floating, zero_points: integer, packed: int8, bias: float32, residual: [float32, int8, uint8], out: [float32, int8, uint8]}
  kernels:
    - dtypes: [int8, uint8]
      kernel_name: tn_quantized_convolution_kernel
      takes: [strided, aliased]

- func: tenon::quantize_tokens.out(Tensor input, *, Tensor(a!) out, Tensor(b!) scales, Tensor(c!) zero_points) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_quantize_tokens_shape
  arg_dtypes: {out: int8, zero_points: int32}
  kernels:
    - dtypes: float32
      kernel_name: tn_quantize_tokens_kernel

- func: tenon::dequantize_4bit.out(Tensor weight, Tensor scales, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_4bit_shape
  arg_dtypes: {scales: floating, out: float32}
  kernels:
    - dtypes: uint8
      kernel_name: tn_dequantize_4bit_kernel

- func: tenon::attention.out(Tensor query, Tensor key, Tensor value, Tensor? mask, float scale, bool zero_masked_rows=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_attention_shape
  arg_dtypes: {key: [float32, float16, bfloat16], value: [float32, float16, bfloat16]}
  kernels:
    - dtypes: float32
      kernel_name: tn_attention_kernel
      takes: [strided]

- func: tenon::attention.hidden_out(Tensor query, Tensor key, Tensor value, Tensor? mask, float scale, bool zero_masked_rows, Tensor hidden, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_hiding_attention_shape
  arg_dtypes: {key: [float32, float16, bfloat16], value: [float32, float16, bfloat16], hidden: [bool]}
  kernels:
    - dtypes: float32
      kernel_name: tn_hiding_attention_kernel
      takes: [strided]

- func: tenon::rotate_pairs.out(Tensor input, Tensor cos, Tensor sin, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_rotate_pairs_shape
  traits: [in_place, keeps_layout]
  kernels:
    - dtypes: float32
      kernel_name: tn_rotate_pairs_kernel
      takes: [strided, aliased]

- func: tenon::rotate_halves.out(Tensor input, Tensor cos, Tensor sin, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_rotate_halves_shape
  traits: [in_place, keeps_layout]
  kernels:
    - dtypes: float32
      kernel_name: tn_rotate_halves_kernel
      takes: [strided, aliased]

# ExecuTorch's operators for language models. See docs/attention.md.

- func: llama::update_cache.out(Tensor value, Tensor(a!) cache, SymInt start_pos, *, Tensor(b!) out) -> Tensor(b!)
  shape: tn_update_cache_shape
  kernels:
    - dtypes: all
      kernel_name: tn_update_cache_kernel
      takes: [strided]

- func: llama::update_cache_with_indices.out(Tensor value, Tensor(a!) cache, SymInt start_pos, Tensor indices, *, Tensor(b!) out) -> Tensor(b!)
  shape: tn_update_cache_with_indices_shape
  arg_dtypes: {indices: int64}
  kernels:
    - dtypes: all
      kernel_name: tn_update_cache_with_indices_kernel
      takes: [strided]

- func: llama::custom_sdpa.out(Tensor query, Tensor key, Tensor value, SymInt start_pos, Tensor? attn_mask=None, float drpout_p=0., bool is_causal=False, float? scale=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_custom_sdpa_shape
  arg_dtypes: {attn_mask: float32}
  kernels:
    - dtypes: [float32, float16, bfloat16]
      kernel_name: tn_custom_sdpa_kernel
      takes: [strided]

- func: llama::custom_quantized_sdpa.out(Tensor query, Tensor key, Tensor value, SymInt start_pos, Tensor? attn_mask=None, float drpout_p=0., bool is_causal=False, float? scale=None, Tensor? q_zero_points=None, Tensor? q_scales=None, Tensor? k_zero_points=None, Tensor? k_scales=None, Tensor? v_zero_points=None, Tensor? v_scales=None, bool is_seq_at_dim_2=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantized_sdpa_shape
  arg_dtypes: {attn_mask: float32, q_scales: float32, k_scales: float32, v_scales: float32, out: float32}
  kernels:
    - dtypes: int8
      kernel_name: tn_quantized_sdpa_kernel
      takes: [strided]

- func: llama::sdpa_with_kv_cache.out(Tensor query, Tensor key, Tensor value, Tensor(a!) key_cache, Tensor(b!) value_cache, SymInt start_pos, SymInt seq_len, Tensor? attn_mask=None, float drpout_p=0., bool is_causal=False, float? scale=None, *, Tensor(c!) out) -> Tensor(c!)
  shape: tn_sdpa_with_kv_cache_shape
  arg_dtypes: {attn_mask: float32}
  kernels:
    - dtypes: [float32, float16, bfloat16]
      kernel_name: tn_sdpa_with_kv_cache_kernel
      takes: [strided]

- func: llama::fast_hadamard_transform.out(Tensor mat, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_hadamard_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_hadamard_kernel
      takes: [aliased]

- func: llama::gated_delta_rule.out(Tensor query, Tensor key, Tensor value, Tensor decay, Tensor beta, Tensor initial_state, *, Tensor(a!) out, Tensor(b!) final_state_out) -> (Tensor(a!), Tensor(b!))
  shape: tn_gated_delta_rule_shape
  kernels:
    - dtypes: float32
      kernel_name: tn_gated_delta_rule_kernel

- func: llama::channelwise_gated_delta_rule.out(Tensor query, Tensor key, Tensor value, Tensor decay, Tensor beta, Tensor initial_state, *, Tensor(a!) out, Tensor(b!) final_state_out) -> (Tensor(a!), Tensor(b!))
  shape: tn_gated_delta_rule_shape
  kernels:
    - dtypes: float32
      kernel_name: tn_gated_delta_rule_kernel

- func: llama::fallback.out(Tensor input, *, Tensor(a!) output) -> Tensor(a!)
  shape: tn_same_shape
  traits: [copy]
  kernels:
    - dtypes: [all, complex, uint16]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

# Pooling

- func: aten::max_pool2d_with_indices.out(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False, *, Tensor(a!) out, Tensor(b!) indices) -> (Tensor(a!), Tensor(b!))
  shape: tn_max_pool_shape
  arg_dtypes: {indices: [int64]}
  traits: [keeps_layout]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_max_pool2d_with_indices_kernel
      takes: [strided]

- func: aten::max_pool3d_with_indices.out(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, int[3] dilation=1, bool ceil_mode=False, *, Tensor(a!) out, Tensor(b!) indices) -> (Tensor(a!), Tensor(b!))
  shape: tn_max_pool_shape
  arg_dtypes: {indices: [int64]}
  traits: [keeps_layout]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_max_pool3d_with_indices_kernel
      takes: [strided]

- func: tenon::max_pool2d.out(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_max_pool_shape
  traits: [keeps_layout, selects]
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
  traits: [keeps_layout]
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_avg_pool1d_kernel
      takes: [strided]

- func: aten::avg_pool2d.out(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_avg_pool_shape
  traits: [keeps_layout, continuous]
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_avg_pool2d_kernel
      takes: [strided]

- func: aten::avg_pool3d.out(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_avg_pool_shape
  traits: [keeps_layout]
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
  traits: [keeps_layout, continuous]
  kernels:
    - dtypes: [floating, int64]
      kernel_name: tn_adaptive_avg_pool_kernel
      takes: [strided]

- func: aten::_adaptive_avg_pool3d.out(Tensor self, SymInt[3] output_size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_adaptive_pool_shape
  traits: [keeps_layout]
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
  traits: [keeps_layout, selects]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_upsample_nearest2d_kernel
      takes: [strided]

- func: aten::upsample_bilinear2d.vec_out(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bilinear2d_shape
  traits: [keeps_layout, continuous]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_upsample_bilinear2d_kernel
      takes: [strided]

- func: aten::_upsample_bilinear2d_aa.out(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? scales_w=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bilinear2d_aa_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_upsample_bilinear2d_aa_kernel
      takes: [strided]

- func: aten::upsample_bicubic2d.out(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? scales_w=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bicubic2d_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: [floating, uint8]
      kernel_name: tn_upsample_bicubic2d_kernel
      takes: [strided]

- func: aten::_upsample_bicubic2d_aa.out(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? scales_w=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_upsample_bicubic2d_aa_shape
  traits: [keeps_layout]
  kernels:
    - dtypes: [floating, uint8]
      kernel_name: tn_upsample_bicubic2d_aa_kernel
      takes: [strided]

- func: aten::grid_sampler_2d.out(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_grid_sampler_2d_shape
  kernels:
    - dtypes: [floating, integer]
      kernel_name: tn_grid_sampler_kernel
      takes: [strided]

- func: aten::grid_sampler_3d.out(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_grid_sampler_3d_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_grid_sampler_kernel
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

- func: aten::_fft_c2c.out(Tensor self, SymInt[] dim, int normalization, bool forward, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fft_c2c_shape
  kernels:
    - dtypes: complex
      kernel_name: tn_fft_c2c_kernel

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

- func: aten::rand_like.out(Tensor self, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_random_like_shape
  traits: [random]
  kernels:
    - dtypes: all
      kernel_name: tn_rand_like_kernel
      takes: [mixed, aliased]

- func: aten::randn_like.out(Tensor self, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_random_like_shape
  traits: [random]
  kernels:
    - dtypes: all
      kernel_name: tn_randn_like_kernel
      takes: [mixed, aliased]

- func: aten::randint.low_out(SymInt low, SymInt high, SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_randint_shape
  traits: [random]
  kernels:
    - dtypes: all
      kernel_name: tn_randint_kernel

- func: aten::exponential.out(Tensor self, float lambd=1., *, Generator? generator=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_exponential_shape
  traits: [random]
  kernels:
    - dtypes: floating
      kernel_name: tn_exponential_kernel
      takes: [aliased]

- func: aten::multinomial.out(Tensor self, SymInt num_samples, bool replacement=False, *, Generator? generator=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_multinomial_shape
  arg_dtypes: {out: int64}
  traits: [random]
  kernels:
    - dtypes: floating
      kernel_name: tn_multinomial_kernel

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
  arg_dtypes: {out: [uint8, int8, int16, uint16, int32]}
  traits: [keeps_layout]
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::quantize_per_tensor.Tensor_out(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_tensor_shape
  arg_dtypes: {scale: [floating], zero_point: [integer], out: [uint8, int8, int16, uint16, int32]}
  traits: [keeps_layout]
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_tensor_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::quantize_per_channel.out(Tensor input, Tensor scales, Tensor zero_points, int axis, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_channel_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [uint8, int8, int16, uint16, int32]}
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_channel_kernel
      takes: [strided]

- func: quantized_decomposed::quantize_per_token.out(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_quantize_per_token_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [uint8, int8, int16, uint16, int32]}
  kernels:
    - dtypes: floating
      kernel_name: tn_quantize_per_token_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_tensor.out(Tensor input, float scale, int zero_point, int quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_tensor_shape
  arg_dtypes: {out: [floating]}
  traits: [keeps_layout]
  kernels:
    - dtypes: [uint8, int8, int16, uint16, int32]
      kernel_name: tn_dequantize_per_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_tensor.Tensor_out(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_tensor_shape
  arg_dtypes: {scale: [floating], zero_point: [integer], out: [floating]}
  traits: [keeps_layout]
  kernels:
    - dtypes: [uint8, int8, int16, uint16, int32]
      kernel_name: tn_dequantize_per_tensor_tensor_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_channel.out(Tensor input, Tensor scales, Tensor? zero_points, int axis, int quant_min, int quant_max, ScalarType dtype, *, ScalarType? out_dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_channel_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [floating]}
  kernels:
    - dtypes: [uint8, int8, int16, uint16, int32]
      kernel_name: tn_dequantize_per_channel_kernel
      takes: [strided]

- func: quantized_decomposed::dequantize_per_token.out(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType dtype, ScalarType output_dtype, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_dequantize_per_token_shape
  arg_dtypes: {scales: [floating], zero_points: [floating, integer], out: [floating]}
  kernels:
    - dtypes: [uint8, int8, int16, uint16, int32]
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

# Primitives: what programs compute sizes, views and loops with

- func: aten::_local_scalar_dense(Tensor self) -> Scalar
  traits: [data_dependent]
  kernels:
    - dtypes: all
      kernel_name: tn_local_scalar_kernel

- func: aten::sym_numel(Tensor self) -> SymInt
  kernels:
    - dtypes: any
      kernel_name: tn_sym_numel_kernel

- func: aten::sym_size.int(Tensor self, int dim) -> SymInt
  kernels:
    - dtypes: any
      kernel_name: tn_sym_size_kernel

- func: executorch_prim::add.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_add_kernel

- func: executorch_prim::sub.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_sub_kernel

- func: executorch_prim::mul.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_mul_kernel

- func: executorch_prim::truediv.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_truediv_kernel

- func: executorch_prim::floordiv.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_floordiv_kernel

- func: executorch_prim::floordiv.int(int a, int b) -> int
  kernels:
    - dtypes: any
      kernel_name: tn_prim_floordiv_int_kernel

- func: executorch_prim::mod.Scalar(SymInt a, SymInt b) -> SymInt
  kernels:
    - dtypes: any
      kernel_name: tn_prim_mod_kernel

- func: executorch_prim::mod.int(int a, int b) -> int
  kernels:
    - dtypes: any
      kernel_name: tn_prim_mod_kernel

- func: executorch_prim::neg.Scalar(Scalar a) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_neg_kernel

- func: executorch_prim::ceil.Scalar(Scalar a) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_ceil_kernel

- func: executorch_prim::round.Scalar(Scalar a) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_round_kernel

- func: executorch_prim::trunc.Scalar(Scalar a) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_trunc_kernel

- func: executorch_prim::sym_int.Scalar(Scalar a) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_trunc_kernel

- func: executorch_prim::sym_float.Scalar(Scalar a) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_float_kernel

- func: executorch_prim::eq.Scalar(Scalar a, Scalar b) -> bool
  kernels:
    - dtypes: any
      kernel_name: tn_prim_eq_kernel

- func: executorch_prim::ge.Scalar(Scalar a, Scalar b) -> bool
  kernels:
    - dtypes: any
      kernel_name: tn_prim_ge_kernel

- func: executorch_prim::gt.Scalar(Scalar a, Scalar b) -> bool
  kernels:
    - dtypes: any
      kernel_name: tn_prim_gt_kernel

- func: executorch_prim::le.Scalar(Scalar a, Scalar b) -> bool
  kernels:
    - dtypes: any
      kernel_name: tn_prim_le_kernel

- func: executorch_prim::lt.Scalar(Scalar a, Scalar b) -> bool
  kernels:
    - dtypes: any
      kernel_name: tn_prim_lt_kernel

- func: executorch_prim::sym_not.Scalar(Scalar a) -> bool
  kernels:
    - dtypes: any
      kernel_name: tn_prim_not_kernel

- func: executorch_prim::sym_ite.Scalar(Scalar b, Scalar t, Scalar f) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_choose_kernel

- func: executorch_prim::sym_max.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_max_kernel

- func: executorch_prim::sym_min.Scalar(Scalar a, Scalar b) -> Scalar
  kernels:
    - dtypes: any
      kernel_name: tn_prim_min_kernel

# Points `out` at the data of `self`.
- func: executorch_prim::et_view.default(Tensor self, SymInt[] size, Tensor(a!) out) -> ()
  traits: [primitive]
  kernels:
    - dtypes: any
      kernel_name: tn_prim_view_kernel

# self[index] = row, where a dynamic `self` is first resized to end at `index`.
- func: executorch_prim::et_copy_index.tensor(Tensor(a!) self, Tensor row, SymInt index) -> ()
  traits: [primitive]
  kernels:
    - dtypes: any
      kernel_name: tn_prim_copy_index_kernel
