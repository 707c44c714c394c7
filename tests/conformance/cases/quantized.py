"""Quantization, held to the reference implementations in torch.ao."""

from itertools import product

import torch
from torch.ao.quantization.fx import _decomposed as reference

from ..case import call, cases, values

SIZES = ((2, 3, 5), (3, 67, 259), (2, 40, 3))
INTEGERS = (torch.int8, torch.uint8, torch.int16, torch.int32)
SINGLES = (torch.float32, torch.float16, torch.bfloat16)
ops = torch.ops.quantized_decomposed


def quantized(*names):
    return cases(*(f"quantized_decomposed::{name}" for name in names))


def full_range(dtype):
    return torch.iinfo(dtype).min, torch.iinfo(dtype).max


def codes(sizes, dtype):
    low, high = full_range(torch.int16 if dtype == torch.int32 else dtype)
    return torch.randint(low, high + 1, sizes, dtype=dtype)


def scales(*sizes, dtype):
    return (torch.rand(sizes) / 50 + 0.005).to(dtype)


def with_out_dtype(op):
    return lambda *arguments: op(*arguments[:-1], out_dtype=arguments[-1])


@quantized("quantize_per_tensor.out", "quantize_per_tensor.Tensor_out")
def quantize_per_tensor(operator):
    boxed = operator.endswith("Tensor_out")
    op = ops.quantize_per_tensor.tensor if boxed else ops.quantize_per_tensor.default
    ties = torch.arange(-300, 300) / 4
    for source, dtype in product(SINGLES, INTEGERS):
        for x, scale in ((ties, 0.5), *((values(*sizes), 0.013) for sizes in SIZES)):
            parameters = (
                (torch.tensor([scale]).double(), torch.tensor([3])) if boxed else (scale, 3)
            )
            yield call(x.to(source), *parameters, *full_range(dtype), dtype, reference=op)
    yield call(ties, *parameters, -129, 127, torch.int8, refused="a range of int8")


@quantized("dequantize_per_tensor.out", "dequantize_per_tensor.Tensor_out")
def dequantize_per_tensor(operator):
    boxed = operator.endswith("Tensor_out")
    op = with_out_dtype(getattr(ops.dequantize_per_tensor, "tensor" if boxed else "default"))
    parameters = (torch.tensor([0.013]).double(), torch.tensor([3])) if boxed else (0.013, 3)
    for sizes, dtype, result in product(SIZES, INTEGERS, (None, torch.float64, torch.float16)):
        if result != torch.float16 or dtype.itemsize == 1:
            x = codes(sizes, dtype)
            yield call(x, *parameters, *full_range(dtype), dtype, out_dtype=result, reference=op)
    yield call(x, *parameters, 0, 255, torch.uint8, refused="to have 'dtype' uint8")


@quantized("quantize_per_channel.out", "dequantize_per_channel.out")
def per_channel(operator):
    for sizes, axis, precision in product(SIZES, (0, 1, -1), (torch.float32, torch.float64)):
        dtype, count = INTEGERS[axis], sizes[axis]
        factors, zeros = scales(count, dtype=precision), values(count, dtype=torch.int64)
        rest = axis, *full_range(dtype), dtype
        if "dequantize" in operator:
            op = with_out_dtype(ops.dequantize_per_channel)
            yield call(codes(sizes, dtype), factors, zeros if axis else None, *rest, reference=op)
        else:
            yield call(values(*sizes), factors, zeros, *rest, reference=ops.quantize_per_channel)


@quantized("quantize_per_token.out", "dequantize_per_token.out")
def per_token(operator):
    for sizes, precision in product(SIZES, (torch.float32, torch.float64)):
        tokens = (*sizes[:-1], 1)
        zeros = values(*tokens, dtype=torch.int64)
        rest = scales(*tokens, dtype=precision), zeros, -128, 127, torch.int8
        if "dequantize" in operator:
            x = codes(sizes, torch.int8)
            yield call(x, *rest, torch.float32, reference=ops.dequantize_per_token)
        else:
            yield call(values(*sizes), *rest, reference=ops.quantize_per_token)


def spreads():
    for sizes in SIZES:
        yield from (values(*sizes), values(*sizes).abs() + 1, values(*sizes) - 9)
    yield torch.zeros(2, 4)


@quantized("choose_qparams.Tensor_out")
def choose_qparams(_):
    for x, dtype in product(spreads(), INTEGERS[:2]):
        yield call(x, *full_range(dtype), 1e-7, dtype, reference=reference.choose_qparams_tensor)


@quantized("choose_qparams_per_token_asymmetric.out")
def choose_qparams_per_token(_):
    for x in spreads():
        yield call(x, torch.int8, reference=ops.choose_qparams_per_token_asymmetric)


def add_dequantized(*arguments):
    a, b, out = arguments[:5], arguments[5:10], arguments[10:]
    total = sum(ops.dequantize_per_tensor(*term, term[0].dtype) for term in (a, b))
    return ops.quantize_per_tensor(total, *out, a[0].dtype)


@quantized("add.out")
def add(_):
    for sizes, dtype in product(SIZES, INTEGERS[:3]):
        limits = full_range(dtype)
        for other in (sizes, sizes[-1:]):
            a, b = (codes(sizes, dtype), 0.02, 5, *limits), (codes(other, dtype), 0.03, 9, *limits)
            yield call(*a, *b, 0.04, 7, *limits, reference=add_dequantized)


def look_up(bits):
    def embedding(weight, factors, zeros, _low, _high, indices, dtype=None):
        if bits < 8:
            shifts = torch.tensor([4, 0] if bits == 4 else [0, 2, 4, 6])
            weight = (weight[..., None] >> shifts) % 2**bits - 2 ** (bits - 1)
        groups = weight.reshape(*factors.shape, -1).float()
        if zeros is not None:
            groups = groups - zeros[..., None]
        return (groups * factors[..., None]).flatten(1)[indices].to(dtype or factors.dtype)

    return embedding


@quantized(
    *(f"embedding_{n}.{out}" for n in ("byte", "4bit", "2bit") for out in ("out", "dtype_out"))
)
def embedding(operator):
    bits = 8 if "byte" in operator else 4 if "4bit" in operator else 2
    limits = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    tables = ((5, 6), (), (2, 3)), ((50, 210), (3,), (170,)), ((9, 64), (32,), ())
    for (sizes, groups, picks), precision in product(tables, SINGLES):
        weight = codes(sizes, torch.int8 if bits == 8 and groups else torch.uint8)
        factors = scales(sizes[0], *groups, dtype=precision)
        zeros = values(*factors.shape, dtype=torch.int8).to(precision) if picks else None
        indices = torch.randint(sizes[0], picks, dtype=torch.int32 if groups else torch.int64)
        result = {"dtype": torch.float32} if "dtype" in operator else {}
        yield call(weight, factors, zeros, *limits, indices, **result, reference=look_up(bits))
    yield call(weight, factors, None, *limits, torch.tensor([9]), refused="out of range")


ADD, TANH, DEQUANTIZE, QUANTIZE = 16, 10, 24, 25  # of tenon/chain.h


def requantized(x, dtype):
    return ((x * 64).round() + 3).clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)


def added(inputs, *_):
    return requantized((inputs[0].float() - 3) / 16 + inputs[1], inputs[0].dtype)


def doubled(inputs, *_):
    return requantized((inputs[0].float() - 3) / 8, inputs[0].dtype)


@cases("tenon::chain.out")
def chains_of_codes(operator):
    for dtype in torch.int8, torch.uint8:
        low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        for shape in (5,), (3, 301):
            codes = torch.randint(low, high + 1, shape, dtype=dtype)
            steps = [DEQUANTIZE, 0, 2, 3, ADD, 5, 1, 0, QUANTIZE, 6, 4, 3]
            inputs, constants = [codes, values(shape[-1])], [1 / 16, 3.0, 64.0]
            yield call(inputs, constants, steps, reference=added, result_dtype=dtype)
            steps = [DEQUANTIZE, 0, 1, 2, ADD, 4, 4, 0, QUANTIZE, 5, 3, 2]
            yield call([codes], constants, steps, reference=doubled, result_dtype=dtype)
    yield call([codes], [], [TANH, 0, 0, 0], refused="to be dequantized")
    yield call([values(3)], [1.0], [QUANTIZE, 0, 1, 1, TANH, 2, 0, 0], refused="only the last")
