"""uint16, which PyTorch supports only in part; views as another dtype; and shifts by operator."""

import torch

import tenon

from ..case import COMPLEXES, FLOATS, INTEGERS, REALS, call, cases, map_tensors, values
from ..overloads import functional

U16 = torch.uint16
INDICES = torch.tensor([2, 0, 2])


def codes(*sizes):
    return torch.randint(0, 2**16, sizes).to(U16)


@cases("_to_copy.out")
def casts(_):
    for dtype in (*REALS, *COMPLEXES[:1]):
        yield call(codes(3, 1031), result_dtype=dtype)
        yield call((values(3, 1031).abs() * 20).to(dtype), result_dtype=U16)
    yield call(codes(77).float(), result_dtype=U16)


MOVES = {
    "clone.out": lambda x: [x],
    "permute_copy.out": lambda x: [x, [1, 0]],
    "view_copy.out": lambda x: [x, [-1]],
    "slice_copy.Tensor_out": lambda x: [x, 1, 1, 60, 2],
    "cat.out": lambda x: [[x, x], 1],
    "stack.out": lambda x: [[x, x], 2],
    "constant_pad_nd.out": lambda x: [x, [1, 2], 40000],
    "flip.out": lambda x: [x, [1]],
    "index_select.out": lambda x: [x, 1, INDICES],
    "embedding.out": lambda x: [x, INDICES],
    "full_like.out": lambda x: [x, 65535],
}


@cases(*MOVES)
def moves(operator):
    arguments = MOVES[operator.removeprefix("aten::")](codes(3, 77))
    wide = map_tensors(lambda each: each.int() if each.dtype == U16 else each, arguments)
    answer = functional(operator)(*wide).to(U16)
    assert "uint16" in tenon.operator(operator).dtypes
    yield call(*arguments, reference=lambda *_: answer)


@cases("add.out")
def no_arithmetic(_):
    yield call(codes(3), codes(3), refused="uint16")
    yield call(values(3, dtype=torch.bool), codes(3), refused="uint16")


@cases("quantized_decomposed::quantize_per_tensor.out")
def quantize(_):
    x = 3 * values(3, 1031)
    answer = ((x * 8192).round() + 30000).clamp(0, 65535).to(U16)
    yield call(x, 1 / 8192, 30000, 0, 65535, U16, reference=lambda *_: answer)


@cases("quantized_decomposed::dequantize_per_tensor.out")
def dequantize(_):
    x = codes(3, 1031)
    yield call(x, 0.25, 30000, 0, 65535, U16, reference=lambda *_: (x.float() - 30000) / 4)


@cases("view_copy.dtype_out")
def same_bits(_):
    for source in (*FLOATS, torch.int8, torch.complex64):
        for dtype in torch.uint8, U16, torch.int32, torch.int64:
            yield call(values(3, 1032, dtype=source), dtype)
    yield call(values(5, dtype=torch.int32), torch.float32)
    yield call(values(3), torch.int64, refused="whole elements")


@cases(*(f"__{side}shift__.{kind}_out" for side in "lr" for kind in ("Tensor", "Scalar")))
def shifts(operator):
    for dtype in INTEGERS:
        other = values(77, dtype=dtype) if "Tensor" in operator else 3
        yield call(values(3, 77, dtype=dtype), other)
