"""Elementwise operators."""

from collections.abc import Iterator
from typing import Any

import torch

from ..table import Draw, Timed, dtype_name, family, timed

F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64


def named(names: str, overload: str = "out") -> list[str]:
    return [f"{name}.{overload}" for name in names.split()]


def base_name(operator: str) -> str:
    return operator.removeprefix("aten::").partition(".")[0]


def dtypes_of(operator: str, usual: torch.dtype = F32) -> list[torch.dtype]:
    """Operators that share a loop's shape share out the other dtypes between them."""
    return [usual, *OTHER_DTYPES.get(base_name(operator), ())]


OTHER_DTYPES = {
    "exp": (BF16, F64),
    "log": (F16,),
    "sin": (F64,),
    "tanh": (F16,),
    "sqrt": (torch.int32,),
    "gelu": (BF16, F64),
    "sigmoid": (F16,),
    "neg": (BF16,),
    "relu": (BF16, torch.int8),
    "add": (F16, BF16, F64, torch.int16, torch.int64),
    "mul": (torch.complex64, torch.int32),
    "floor_divide": (torch.int64,),
    "remainder": (torch.int32,),
    "pow": (F64,),
    "lt": (BF16, torch.int64),
    "where": (F16,),
}

# Where the functions are defined.
DOMAINS = {
    **dict.fromkeys(("acos", "asin", "atanh"), (-0.99, 0.99)),
    **dict.fromkeys(("acosh", "log", "log10", "log1p", "log2", "rsqrt", "sqrt"), (1, 100)),
    "logit": (0.01, 0.99),
    "pow": (0.5, 3),
}


def operand(operator: str, draw: Draw, shape: list[int], dtype: torch.dtype) -> torch.Tensor:
    return draw.values(shape, dtype, *DOMAINS.get(base_name(operator), ()))


@family("unary", *named("acos acosh asin asinh atan atanh cos cosh erf exp expm1 log log10 log1p"))
@family("unary", *named("log2 logit reciprocal rsqrt sin sinh sqrt tan tanh"))
@family("activation", *named("relu hardtanh leaky_relu elu gelu sigmoid silu"))
@family("arithmetic", *named("abs neg sign ceil floor round trunc"))
@family("masks", *named("isinf isnan logical_not"))
def one_tensor(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype in dtypes_of(operator):
        yield timed(dtype_name(dtype), operand(operator, draw, draw.shape(3, dtype), dtype))


@family("unary", "exp.out")
def other_layouts(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("channels-last", draw.channels_last(draw.shape(4)))
    yield timed("transposed", draw.transposed(draw.shape(2)), out_format=torch.contiguous_format)


@family("activation", "gelu.out")
def tanh_gelu(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("tanh", draw.values(draw.shape(3)), approximate="tanh")


@family("activation", "glu.out")
def halves(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("last dimension", draw.values(draw.shape([None, draw.pick(8, 512, 512)])))


@family("arithmetic", "_conj_physical.out", "_conj_copy.out", "angle.out")
def conjugates(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("complex64", draw.values(draw.shape(2, torch.complex64), torch.complex64))


@family("arithmetic", "round.decimals_out")
def decimals(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(draw.shape(2)), decimals=2)


def same_shapes(operator: str, draw: Draw, usual: torch.dtype) -> Iterator[Timed]:
    for dtype in dtypes_of(operator, usual):
        shape = draw.shape(3, dtype)
        yield timed(dtype_name(dtype), *(operand(operator, draw, shape, dtype) for _ in range(2)))


@family("arithmetic", *named("add sub mul div floor_divide atan2 maximum minimum"))
@family("arithmetic", *named("fmod remainder clamp", "Tensor_out"), "pow.Tensor_Tensor_out")
@family("masks", *named("eq ne lt le gt ge", "Tensor_out"))
def two_tensors(operator: str, draw: Draw) -> Iterator[Timed]:
    yield from same_shapes(operator, draw, F32)


@family("masks", *named("logical_and logical_or logical_xor"), "bitwise_and.Tensor_out")
def two_masks(operator: str, draw: Draw) -> Iterator[Timed]:
    yield from same_shapes(operator, draw, torch.bool)


@family(
    "masks", *named("bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift", "Tensor_out")
)
def two_integers(operator: str, draw: Draw) -> Iterator[Timed]:
    yield from same_shapes(operator, draw, torch.int32)


@family("masks", "bitwise_not.out")
def one_integer(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("int64", draw.values(draw.shape(2, torch.int64), torch.int64))


@family("arithmetic", *named("add sub rsub mul div fmod remainder", "Scalar_out"), "clamp.out")
@family("arithmetic", "pow.Tensor_Scalar_out")
@family("masks", *named("eq ne lt le gt ge", "Scalar_out"))
def float_and_scalar(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(draw.shape(3)), 3)


@family("masks", *named("bitwise_and bitwise_or bitwise_xor", "Scalar_out"))
@family("masks", *named("bitwise_left_shift bitwise_right_shift", "Tensor_Scalar_out"))
def integer_and_scalar(operator: str, draw: Draw) -> Iterator[Timed]:
    dtype = torch.uint8 if "shift" in operator else torch.int32
    yield timed(dtype_name(dtype), draw.values(draw.shape(2, dtype), dtype), 3)


@family("arithmetic", "pow.Tensor_Scalar_out")
def inverse_squares(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 to the -2", operand(operator, draw, draw.shape(2), F32), -2)


@family("arithmetic", "pow.Scalar_out")
def scalar_base(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", 10000.0, draw.values(draw.shape(2)))


@family("arithmetic", "div.out_mode", "div.Scalar_mode_out")
def rounded_quotients(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape(2, torch.int64)
    other = 7 if "Scalar" in operator else draw.values(shape, torch.int64)
    yield timed("int64", draw.values(shape, torch.int64), other, rounding_mode="trunc")


@family("broadcast", "add.out")
def broadcasts(operator: str, draw: Draw) -> Iterator[Timed]:
    for width in (3, draw.pick(8, 768, 768)):
        shape = draw.shape([None, width])
        label = "short rows" if width == 3 else "bias"
        yield timed(label, draw.values(shape), draw.values([width]))
    shape = draw.shape([None, 4])
    yield timed("short columns", draw.values(shape), draw.values([shape[0], 1]))
    shape = draw.shape(2)
    yield timed("outer", draw.values([shape[0], 1]), draw.values([shape[1]]))
    yield timed("transposed", draw.values(shape), draw.transposed(shape))
    yield timed("float32 and float16", draw.values(shape), draw.values(shape, F16))
    shape = draw.shape(2, torch.complex64)
    yield timed("complex and real", draw.values(shape, torch.complex64), draw.values(shape))


@family("broadcast", "mul.out")
def channel_scales(operator: str, draw: Draw) -> Iterator[Timed]:
    side = draw.pick(2, 7, 7)
    shape = draw.shape([None, draw.pick(3, 96, 96), side, side])
    scales = [*shape[:2], 1, 1]
    yield timed("per channel", draw.values(shape), draw.values(scales))
    yield timed("channels-last", draw.channels_last(shape), draw.values(scales))
    shape = draw.shape([None, draw.pick(2, 12, 12), draw.pick(4, 64, 64)], BF16)
    yield timed(
        "bfloat16 rotary", draw.values(shape, BF16), draw.values([shape[0], 1, shape[2]], BF16)
    )


@family("masks", "where.self_out")
def choices(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype in dtypes_of(operator):
        shape = draw.shape(3, dtype)
        both = draw.values(shape, dtype), draw.values(shape, dtype)
        yield timed(dtype_name(dtype), draw.values(shape, torch.bool), *both)


@family("masks", "masked_fill.Scalar_out")
def attention_mask(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape(3)
    yield timed("float32", draw.values(shape), draw.values(shape[1:], torch.bool), -1e9)


def separate_gating(inputs: list[torch.Tensor], *others: Any) -> None:
    gate, value = inputs
    torch.ops.aten.silu.out(gate, out=others[-1]).mul_(value)


@family("activation", "tenon::chain.out")
def gating(operator: str, draw: Draw) -> Iterator[Timed]:
    silu, mul, shape = 13, 18, draw.shape(2)
    inputs = [draw.values(shape), draw.values(shape)]
    yield timed("silu(x) * y", inputs, [], [silu, 0, 0, 0, mul, 2, 1, 0], peer=separate_gating)


@family("masks", *named("__lshift__ __rshift__", "Tensor_out"))
def shifts(operator: str, draw: Draw) -> Iterator[Timed]:
    yield from two_integers(operator, draw)


@family("masks", *named("__lshift__ __rshift__", "Scalar_out"))
def shifts_by_scalar(operator: str, draw: Draw) -> Iterator[Timed]:
    yield from integer_and_scalar(operator, draw)


@family("arithmetic", "complex.out", "polar.out")
def complex_from_reals(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape(2, torch.complex64)
    yield timed("float32", draw.values(shape, torch.float32, 0, 2), draw.values(shape))


@family("unary", "exp.out")
def complex_exponential(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape(2, torch.complex64)
    yield timed("complex64", torch.complex(draw.values(shape), draw.values(shape)))
