# Primitives: what programs compute sizes, views and loops with

- func: aten::_local_scalar_dense(Tensor self) -> Scalar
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
