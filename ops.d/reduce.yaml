# Reductions

- func: aten::sum.IntList_out(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sum_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_sum_kernel
      takes: [strided, mixed]

- func: aten::mean.out(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mean_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_mean_kernel
      takes: [strided, mixed]

- func: aten::mean.dtype_out(Tensor self, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_mean_shape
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
  kernels:
    - dtypes: all
      kernel_name: tn_amax_kernel
      takes: [strided]

- func: aten::amin.out(Tensor self, int[1] dim=[], bool keepdim=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_extreme_shape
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
  kernels:
    - dtypes: floating
      kernel_name: tn_var_kernel
      takes: [strided, mixed]

- func: aten::var.correction_out(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_var_shape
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

# Normalisation

- func: aten::_softmax.out(Tensor self, int dim, bool half_to_float, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_softmax_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_softmax_kernel
      takes: [strided, aliased]

- func: aten::_log_softmax.out(Tensor self, int dim, bool half_to_float, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_softmax_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_log_softmax_kernel
      takes: [strided, aliased]

- func: aten::native_layer_norm.out(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_layer_norm_shape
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
  kernels:
    - dtypes: floating
      kernel_name: tn_group_norm_kernel
      takes: [strided, mixed, aliased]

- func: aten::_native_batch_norm_legit_no_training.out(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor running_var, float momentum, float eps, *, Tensor(a!) out0, Tensor(b!) out1, Tensor(c!) out2) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_batch_norm_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_batch_norm_no_training_kernel
      takes: [strided, mixed, aliased]

- func: aten::_native_batch_norm_legit.out(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) running_mean, Tensor(b!) running_var, bool training, float momentum, float eps, *, Tensor(d!) out, Tensor(e!) save_mean, Tensor(f!) save_invstd) -> (Tensor(d!), Tensor(e!), Tensor(f!))
  shape: tn_batch_norm_shape
  kernels:
    - dtypes: floating
      kernel_name: tn_batch_norm_kernel
      takes: [strided, mixed, aliased]

- func: aten::_native_batch_norm_legit.no_stats_out(Tensor input, Tensor? weight, Tensor? bias, bool training, float momentum, float eps, *, Tensor(a!) out, Tensor(b!) save_mean, Tensor(c!) save_invstd) -> (Tensor(a!), Tensor(b!), Tensor(c!))
  shape: tn_batch_norm_shape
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

