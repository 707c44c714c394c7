# Copies and casts

- func: aten::_to_copy.out(Tensor self, *, bool non_blocking=False, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_to_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_to_copy_kernel
      takes: [strided, mixed, aliased]

- func: aten::clone.out(Tensor self, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clone_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_clone_kernel
      takes: [strided, aliased]

- func: aten::copy.out(Tensor self, Tensor src, bool non_blocking=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_copy_kernel
      takes: [strided, mixed, aliased]

- func: aten::copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)
  shape: tn_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_copy_in_place_kernel
      takes: [strided, mixed, aliased]

- func: dim_order_ops::_to_dim_order_copy.out(Tensor self, *, bool non_blocking=False, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_to_dim_order_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_dim_order_copy_kernel
      takes: [strided, mixed, aliased]

- func: dim_order_ops::_clone_dim_order.out(Tensor self, *, bool non_blocking=False, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_clone_dim_order_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_dim_order_copy_kernel
      takes: [strided, aliased]

# Copies of views

- func: aten::alias_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

- func: aten::detach_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

- func: aten::lift_fresh_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_same_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_alias_copy_kernel
      takes: [strided, aliased]

- func: aten::as_strided_copy.out(Tensor self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_as_strided_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_as_strided_copy_kernel
      takes: [strided]

- func: aten::diagonal_copy.out(Tensor self, int offset=0, int dim1=0, int dim2=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_diagonal_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_diagonal_copy_kernel
      takes: [strided]

- func: aten::expand_copy.out(Tensor self, SymInt[] size, *, bool implicit=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_expand_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_expand_copy_kernel
      takes: [strided]

- func: aten::narrow_copy.out(Tensor self, int dim, SymInt start, SymInt length, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_narrow_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_narrow_copy_kernel
      takes: [strided]

- func: aten::permute_copy.out(Tensor self, int[] dims, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_permute_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_permute_copy_kernel
      takes: [strided]

- func: aten::select_copy.int_out(Tensor self, int dim, SymInt index, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_select_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_select_copy_kernel
      takes: [strided]

- func: aten::slice_copy.Tensor_out(Tensor self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_slice_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_slice_copy_kernel
      takes: [strided]

- func: aten::t_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_t_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_t_copy_kernel
      takes: [strided]

- func: aten::transpose_copy.int_out(Tensor self, int dim0, int dim1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_transpose_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_transpose_copy_kernel
      takes: [strided]

- func: aten::unfold_copy.out(Tensor self, int dimension, int size, int step, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unfold_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_unfold_copy_kernel
      takes: [strided]

- func: aten::view_copy.out(Tensor self, SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_view_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_view_copy_kernel
      takes: [strided, aliased]

- func: aten::squeeze_copy.dim_out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_squeeze_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_squeeze_copy_kernel
      takes: [strided, aliased]

- func: aten::squeeze_copy.dims_out(Tensor self, int[] dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_squeeze_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_view_copy_kernel
      takes: [strided, aliased]

- func: aten::unsqueeze_copy.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_unsqueeze_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_squeeze_copy_kernel
      takes: [strided]

- func: aten::view_as_real_copy.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_view_as_real_copy_shape
  arg_dtypes: {out: [float32, float64]}
  kernels:
    - dtypes: complex
      kernel_name: tn_view_as_real_copy_kernel
      takes: [strided]

- func: aten::select_scatter.out(Tensor self, Tensor src, int dim, SymInt index, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_select_scatter_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_select_scatter_kernel
      takes: [strided, mixed, aliased]

- func: aten::slice_scatter.out(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_slice_scatter_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_slice_scatter_kernel
      takes: [strided, mixed, aliased]

# Joining and splitting

- func: aten::cat.out(Tensor[] tensors, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_cat_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_join_kernel
      takes: [strided, mixed]

- func: aten::stack.out(Tensor[] tensors, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_stack_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_join_kernel
      takes: [strided, mixed]

- func: aten::split_copy.Tensor_out(Tensor self, SymInt split_size, int dim=0, *, Tensor(a!)[] out) -> ()
  shape: tn_split_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_split_copy_kernel
      takes: [strided]

- func: aten::split_with_sizes_copy.out(Tensor self, SymInt[] split_sizes, int dim=0, *, Tensor(a!)[] out) -> ()
  shape: tn_split_with_sizes_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_split_with_sizes_copy_kernel
      takes: [strided]

- func: aten::unbind_copy.int_out(Tensor self, int dim=0, *, Tensor(a!)[] out) -> ()
  shape: tn_unbind_copy_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_unbind_copy_kernel
      takes: [strided]

# Padding and rearranging

- func: aten::constant_pad_nd.out(Tensor self, SymInt[] pad, Scalar value=0, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_constant_pad_nd_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_constant_pad_nd_kernel
      takes: [strided]

- func: aten::reflection_pad1d.out(Tensor self, SymInt[2] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_reflection_pad_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_reflection_pad_kernel
      takes: [strided]

- func: aten::reflection_pad2d.out(Tensor self, SymInt[4] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_reflection_pad_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_reflection_pad_kernel
      takes: [strided]

- func: aten::reflection_pad3d.out(Tensor self, SymInt[6] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_reflection_pad_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_reflection_pad_kernel
      takes: [strided]

- func: aten::replication_pad1d.out(Tensor self, SymInt[2] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_replication_pad_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_replication_pad_kernel
      takes: [strided]

- func: aten::replication_pad2d.out(Tensor self, SymInt[4] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_replication_pad_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_replication_pad_kernel
      takes: [strided]

- func: aten::replication_pad3d.out(Tensor self, SymInt[6] padding, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_replication_pad_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_replication_pad_kernel
      takes: [strided]

- func: aten::roll.out(Tensor self, SymInt[1] shifts, int[1] dims=[], *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_roll_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_roll_kernel
      takes: [strided]

- func: aten::flip.out(Tensor self, int[] dims, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_flip_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_flip_kernel
      takes: [strided]

- func: aten::repeat.out(Tensor self, SymInt[] repeats, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_repeat_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_repeat_kernel
      takes: [strided]

- func: aten::pixel_shuffle.out(Tensor self, int upscale_factor, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pixel_shuffle_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_pixel_shuffle_kernel
      takes: [strided]

- func: aten::pixel_unshuffle.out(Tensor self, int downscale_factor, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_pixel_unshuffle_shape
  kernels:
    - dtypes: [all, complex]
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
    - dtypes: [all, complex]
      kernel_name: tn_empty_kernel
      takes: [strided]

- func: aten::empty_strided.out(SymInt[] size, SymInt[] stride, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_empty_strided_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_empty_strided_kernel
      takes: [strided]

- func: dim_order_ops::_empty_dim_order.out(int[] size, *, int[]? dim_order=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_empty_dim_order_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_empty_dim_order_kernel
      takes: [strided]

- func: aten::zeros.out(SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sized_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_zeros_kernel
      takes: [strided]

- func: aten::ones.out(SymInt[] size, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_sized_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_ones_kernel
      takes: [strided]

- func: aten::full.out(SymInt[] size, Scalar fill_value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_full_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_full_kernel
      takes: [strided]

- func: aten::full_like.out(Tensor self, Scalar fill_value, *, MemoryFormat? memory_format=None, Tensor(a!) out) -> Tensor(a!)
  shape: tn_full_like_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_full_like_kernel
      takes: [strided, mixed, aliased]

- func: aten::scalar_tensor.out(Scalar s, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scalar_tensor_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scalar_tensor_kernel
      takes: [strided]

- func: aten::fill.Scalar_out(Tensor self, Scalar value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fill_scalar_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_fill_scalar_kernel
      takes: [strided, aliased]

- func: aten::fill.Tensor_out(Tensor self, Tensor value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_fill_tensor_shape
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_fill_tensor_kernel
      takes: [strided, mixed, aliased]

# Indexing

- func: aten::embedding.out(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool scale_grad_by_freq=False, bool sparse=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_embedding_shape
  arg_dtypes: {indices: [int32, int64]}
  kernels:
    - dtypes: [all, complex]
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

- func: aten::gather.out(Tensor self, int dim, Tensor index, *, bool sparse_grad=False, Tensor(a!) out) -> Tensor(a!)
  shape: tn_gather_shape
  arg_dtypes: {index: [all]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_gather_kernel
      takes: [strided]

- func: aten::index_select.out(Tensor self, int dim, Tensor index, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_index_select_shape
  arg_dtypes: {index: [int32, int64]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_index_select_kernel
      takes: [strided]

- func: aten::index.Tensor_out(Tensor self, Tensor?[] indices, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_index_shape
  arg_dtypes: {indices: [bool, uint8, int32, int64]}
  traits: [data_dependent]
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_index_kernel
      takes: [strided]

- func: aten::index_put.out(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_index_put_shape
  arg_dtypes: {indices: [bool, uint8, int32, int64]}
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
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scatter_src_kernel
      takes: [strided, aliased]

- func: aten::scatter.value_out(Tensor self, int dim, Tensor index, Scalar value, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_value_shape
  arg_dtypes: {index: [all]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scatter_value_kernel
      takes: [strided, aliased]

- func: aten::scatter_add.out(Tensor self, int dim, Tensor index, Tensor src, *, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_add_shape
  arg_dtypes: {index: [all]}
  kernels:
    - dtypes: [all, complex]
      kernel_name: tn_scatter_add_kernel
      takes: [strided, aliased]

- func: aten::scatter_reduce.two_out(Tensor self, int dim, Tensor index, Tensor src, str reduce, *, bool include_self=True, Tensor(a!) out) -> Tensor(a!)
  shape: tn_scatter_reduce_shape
  arg_dtypes: {index: [all]}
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
