"""Quantization, beside PyTorch's native quantized kernels where it has them."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.ao.quantization.fx import _decomposed as reference

from ..table import Draw, Timed, family, timed

INT8 = -128, 127, torch.int8
SCALE, ZERO_POINT = 2**-5, 4


def quantized(*names: str) -> Callable[..., Any]:
    return family("quantized", *(f"quantized_decomposed::{name}" for name in names))


def codes(draw: Draw, shape: list[int]) -> torch.Tensor:
    return draw.values(shape, torch.int8, -128, 128)


def per_tensor_parameters(operator: str) -> tuple[Any, Any]:
    if operator.endswith("Tensor_out"):
        return torch.tensor([SCALE], dtype=torch.float64), torch.tensor([ZERO_POINT])
    return SCALE, ZERO_POINT


def per_row_parameters(draw: Draw, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Powers of two, on which all ways of rounding agree."""
    return 2.0 ** -draw.values([count], torch.int64, 3, 7), 2 * draw.values(
        [count], torch.int64, -9, 9
    )


def stored(tensor: torch.Tensor) -> torch.Tensor:
    """A quantized tensor's integers, without the copy that int_repr() makes."""
    view = torch.empty(0, dtype=torch.int8)
    return view.set_(tensor.untyped_storage(), 0, tensor.shape, tensor.stride())


@quantized("quantize_per_tensor.out", "quantize_per_tensor.Tensor_out")
def quantize(operator: str, draw: Draw) -> Iterator[Timed]:
    def native(x: torch.Tensor, *_: Any) -> torch.Tensor:
        return stored(torch.quantize_per_tensor(x.float(), SCALE, ZERO_POINT, torch.qint8))

    inputs = {"float32": draw.values(draw.shape(3))}
    if not operator.endswith("Tensor_out"):
        inputs["float32 channels-last"] = draw.channels_last(draw.shape(4))
        inputs["float16"] = draw.values(draw.shape(3), torch.float16)
    for label, x in inputs.items():
        yield timed(label, x, *per_tensor_parameters(operator), *INT8, peer=native)


@quantized("dequantize_per_tensor.out", "dequantize_per_tensor.Tensor_out")
def dequantize(operator: str, draw: Draw) -> Iterator[Timed]:
    x = codes(draw, draw.shape(3))
    native = torch._make_per_tensor_quantized_tensor(x, SCALE, ZERO_POINT)
    parameters = per_tensor_parameters(operator)
    yield timed("int8", x, *parameters, *INT8, peer=lambda *_: native.dequantize())


@quantized("quantize_per_channel.out", "quantize_per_token.out")
def quantize_rows(operator: str, draw: Draw) -> Iterator[Timed]:
    x = draw.values(draw.shape(2))
    scales, zeros = per_row_parameters(draw, len(x))

    def native(*_: Any) -> torch.Tensor:
        return stored(torch.quantize_per_channel(x, scales, zeros, 0, torch.qint8))

    axis = (0,) if "channel" in operator else ()
    yield timed("float32", x, scales, zeros, *axis, *INT8, peer=native)


@quantized("dequantize_per_channel.out", "dequantize_per_token.out")
def dequantize_rows(operator: str, draw: Draw) -> Iterator[Timed]:
    x = codes(draw, draw.shape(2))
    for axis in (0, 1) if "channel" in operator else (0,):
        scales, zeros = per_row_parameters(draw, x.shape[axis])
        native = torch._make_per_channel_quantized_tensor(x, scales.double(), zeros, axis)
        rest = (axis, *INT8) if "channel" in operator else (*INT8, torch.float32)
        peer = lambda *_, native=native: native.dequantize()  # noqa: E731
        yield timed(f"int8 axis {axis}", x, scales, zeros, *rest, peer=peer)


@quantized("add.out")
def add(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape(3, torch.int16)
    a, b = codes(draw, shape), codes(draw, shape)
    terms = [torch._make_per_tensor_quantized_tensor(x, SCALE, ZERO_POINT) for x in (a, b)]

    def native(*_: Any) -> torch.Tensor:
        return stored(torch.ops.quantized.add(*terms, SCALE, ZERO_POINT))

    parameters = SCALE, ZERO_POINT, -128, 127
    yield timed("int8", a, *parameters, b, *parameters, *parameters, peer=native)


@quantized("choose_qparams.Tensor_out")
def choose(operator: str, draw: Draw) -> Iterator[Timed]:
    def native(x: torch.Tensor, *_: Any) -> torch.Tensor:
        return torch.tensor([torch._choose_qparams_per_tensor(x)[0]], dtype=torch.float64)

    x = draw.values(draw.shape(3))
    yield timed("float32", x, -128, 127, 1e-7, torch.int8, peer=native, compared=())


@quantized("choose_qparams_per_token_asymmetric.out")
def choose_for_tokens(operator: str, draw: Draw) -> Iterator[Timed]:
    def peer(x: torch.Tensor, dtype: torch.dtype, *_: Any) -> Any:
        return reference.choose_qparams_per_token_asymmetric(x, dtype)

    yield timed("float32", draw.values(draw.shape(2)), torch.int8, peer=peer)


@quantized(
    *(f"embedding_{n}.{out}" for n in ("byte", "4bit", "2bit") for out in ("out", "dtype_out"))
)
def look_up(operator: str, draw: Draw) -> Iterator[Timed]:
    """PyTorch has no grouped tables, so its side gathers rows and then dequantizes them."""
    bits = 8 if "byte" in operator else 4 if "4bit" in operator else 2
    dtype = torch.float16 if "dtype" in operator else torch.float32
    rows, length = draw.pick(4, 500, 20_000), draw.pick(32, draw.near(768, 32), draw.near(768, 32))
    weight = draw.values([rows, length * bits // 8], torch.uint8, 0, 256)
    scales = draw.values([rows, length // 32], dtype, 0.01, 0.02)
    indices = draw.values(draw.shape([None, length])[:1], torch.int64, 0, rows)

    def peer(*_: Any) -> torch.Tensor:
        picked = weight.index_select(0, indices)
        if bits < 8:
            parts = [
                picked >> shift & 2**bits - 1 for shift in ((4, 0) if bits == 4 else (0, 2, 4, 6))
            ]
            picked = torch.stack(parts, -1).view(torch.int8) - 2 ** (bits - 1)
        return (picked.view(len(indices), -1, 32) * scales[indices, :, None]).flatten(1)

    limits = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    yield timed(
        str(dtype).removeprefix("torch."), weight, scales, None, *limits, indices, peer=peer
    )
