"""Reductions, scans, norms, sorting, searching and distances."""

import math
from collections.abc import Iterator
from typing import Any

import torch

from ..table import Draw, Timed, dtype_name, family, timed

F32, F64, F16, BF16 = torch.float32, torch.float64, torch.float16, torch.bfloat16


def rows_of(draw: Draw, length: int, dtype: torch.dtype = F32) -> torch.Tensor:
    """Rows of a model's width, but for the small size."""
    return draw.values(draw.shape([None, draw.pick(min(length, 12), length, length)], dtype), dtype)


def image_shape(draw: Draw, channels: int, side: int, dtype: torch.dtype = F32) -> list[int]:
    """A batch of images: one or a few in cache, and many beyond."""
    channels, side = draw.pick((4, 3), (channels, side), (channels, side))
    return draw.shape([None, channels, side, side], dtype)


def share(draw: Draw, part: int, dtype: torch.dtype = F32) -> torch.Tensor:
    """A matrix, cut down at the large size for an operator that takes long over each element."""
    rows, cols = draw.shape(2, dtype)
    return draw.values([max(1, rows // draw.pick(1, 1, part)), cols], dtype)


@family("reduce", "sum.IntList_out")
def sums(operator: str, draw: Draw) -> Iterator[Timed]:
    for dim, place in enumerate(["first", "middle", "last"]):
        yield timed(f"float32 {place} dim", draw.values(draw.shape(3)), [dim])
    yield timed("float32 everything", draw.values(draw.shape(2)), None)
    yield timed("float32 rows of 3", draw.values(draw.shape([None, 3])), [1])
    yield timed("float32 3 columns", draw.values(draw.shape([None, 3])), [0])
    yield timed("float32 short middle dim", draw.values(draw.shape([None, 4, 3])), [1])
    yield timed("float64 transposed", draw.transposed(draw.shape(2, F64), F64), [1])
    yield timed("float16 first dim", draw.values(draw.shape(2, F16), F16), [0])
    yield timed("bfloat16 last dim", draw.values(draw.shape(2, BF16), BF16), [1])
    yield timed("complex64 everything", share(draw, 1, torch.complex64), None)
    yield timed("int32 to int64", draw.values(draw.shape(2), torch.int32), [1])


@family("reduce", "mean.out")
def means(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = image_shape(draw, 1280, 7)
    yield timed("float32 7x7 planes", draw.values(shape), [2, 3], True)
    yield timed("float32 channels-last planes", draw.channels_last(shape), [2, 3], True)
    yield timed("float32 rows of 768", rows_of(draw, 768), [-1], True)
    yield timed(
        "float32 broadcast", draw.values([draw.shape(2)[1]]).expand(draw.shape(2)[0], -1), [1]
    )


@family("reduce", "mean.dtype_out", "prod.out", "argmax.out")
def over_everything(operator: str, draw: Draw) -> Iterator[Timed]:
    tensor = draw.values(draw.shape(2))
    yield timed("float32 everything", tensor.sign() if "prod" in operator else tensor)


@family("reduce", "max.unary_out", "min.unary_out")
def extremes_of_everything(operator: str, draw: Draw) -> Iterator[Timed]:
    extreme, dtype = (torch.max, F32) if "max" in operator else (torch.min, torch.int32)
    tensor = draw.values(draw.shape(2), dtype)
    yield timed(dtype_name(dtype), tensor, peer=lambda tensor, _: extreme(tensor))


@family("reduce", "prod.int_out")
def products(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 first dim", draw.values(draw.shape(2), F32, 0.99, 1.01), 0)


@family("reduce", "amax.out", "amin.out")
def extremes(operator: str, draw: Draw) -> Iterator[Timed]:
    for dim, dtype in enumerate([F32, F32] if "max" in operator else [torch.uint8, BF16]):
        yield timed(
            f"{dtype_name(dtype)} dim {dim}", draw.values(draw.shape(2, dtype), dtype), [dim]
        )


@family("reduce", "argmax.out", "max.dim_max")
def largest_places(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 rows of 1000", rows_of(draw, 1000), 1)
    yield timed("float32 21 channels", draw.values(image_shape(draw, 21, 33)), 1)


@family("reduce", "argmin.out", "min.dim_min")
def smallest_places(operator: str, draw: Draw) -> Iterator[Timed]:
    dtype = torch.int64 if "arg" in operator else F16
    yield timed(f"{dtype_name(dtype)} rows of 10", rows_of(draw, 10, dtype), 1)


@family("reduce", "any.out", "any.dims_out", "any.all_out")
def anys(operator: str, draw: Draw) -> Iterator[Timed]:
    dtype = F32 if "dims" in operator else torch.bool
    dim = [] if "all" in operator else [[0]] if "dims" in operator else [-1]
    yield timed(dtype_name(dtype), torch.zeros_like(rows_of(draw, 128, dtype)), *dim)
    if operator == "aten::any.out":
        yield timed("bool rows of 3", rows_of(draw, 3, dtype), -1)


@family("reduce", "var.out", "var.correction_out", "var_mean.correction_out")
def variances(operator: str, draw: Draw) -> Iterator[Timed]:
    dtype, dim = (F16, 1) if "mean" in operator else (F32, int("correction" in operator))
    peer = None
    if "mean" in operator:
        peer = lambda tensor, dim, *_: torch.var_mean(tensor, dim)  # noqa: E731
    yield timed(f"{dtype_name(dtype)} dim {dim}", share(draw, 2, dtype), [dim], peer=peer)


@family("scan", "cumsum.out")
def running_sums(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype, dim in (F32, 1), (F32, 0), (BF16, 1), (torch.int64, 1):
        yield timed(
            f"{dtype_name(dtype)} dim {dim}", draw.values(draw.shape(2, dtype), dtype, 0, 2), dim
        )
    yield timed("float32 rows of 3", rows_of(draw, 3), 1)
    yield timed("float16 rows of 4", rows_of(draw, 4, F16), 1)


@family("scan", "cumprod.out")
def running_products(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype, dim in (F32, 1), (F64, 0):
        tensor = draw.values(draw.shape(2, dtype), dtype, 0.99, 1.01)
        yield timed(f"{dtype_name(dtype)} dim {dim}", tensor, dim)


@family("norm", "_softmax.out")
def softmaxes(operator: str, draw: Draw) -> Iterator[Timed]:
    for length, dtype in (128, F32), (197, F32), (5, F32), (512, BF16), (300, F64):
        yield timed(
            f"{dtype_name(dtype)} rows of {length}", rows_of(draw, length, dtype), -1, False
        )
    yield timed("float32 21 channels", draw.values(image_shape(draw, 21, 33)), 1, False)
    scores = rows_of(draw, 64)
    yield timed("float32 masked", scores.masked_fill(scores < -2, -math.inf), -1, False)


@family("norm", "_log_softmax.out")
def log_softmaxes(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 vocabulary", rows_of(draw, 50257), -1, False)
    yield timed("float16 first dim", draw.values(draw.shape(2, F16), F16), 0, False)


def native(operator: str) -> Any:
    """PyTorch's out variants of the norms copy from the functional ones, which are the faster."""
    name = operator.removeprefix("aten::").partition(".")[0]
    function = getattr(torch.ops.aten, name)
    function = function.no_stats if "no_stats" in operator else function.default
    return lambda *arguments: function(*arguments[:-3])


@family("norm", "native_layer_norm.out")
def layer_norms(operator: str, draw: Draw) -> Iterator[Timed]:
    def layer_norm(label: str, tensor: torch.Tensor) -> Timed:
        length = tensor.size(-1)
        weight, bias = (draw.values([length], tensor.dtype) for _ in range(2))
        return timed(label, tensor, [length], weight, bias, 1e-5, peer=native(operator))

    for length, dtype in (64, F32), (384, F32), (1024, F32), (768, F16), (768, BF16), (333, F64):
        yield layer_norm(f"{dtype_name(dtype)} rows of {length}", rows_of(draw, length, dtype))
    yield layer_norm("float32 large means", rows_of(draw, 768) + 20)
    yield layer_norm("float32 transposed", draw.transposed(draw.shape(2)))


@family("norm", "tenon::rms_norm.out")
def rms_norms(operator: str, draw: Draw) -> Iterator[Timed]:
    def peer(tensor: torch.Tensor, weight: torch.Tensor, eps: float, _: torch.Tensor) -> Any:
        return torch.rms_norm(tensor, weight.shape, weight, eps)

    tensor = rows_of(draw, 288)
    yield timed("float32 rows of 288", tensor, draw.values(tensor.shape[1:]), 1e-6, peer=peer)


def images(draw: Draw) -> Iterator[tuple[str, torch.Tensor]]:
    yield "float32 28x28", draw.values(image_shape(draw, 64, 28))
    yield "float32 channels-last", draw.channels_last(image_shape(draw, 64, 28))
    yield "float32 7x7", draw.values(image_shape(draw, 512, 7))
    yield "bfloat16 28x28", draw.values(image_shape(draw, 64, 28, BF16), BF16)


def per_channel(draw: Draw, image: torch.Tensor, count: int) -> list[torch.Tensor]:
    return [draw.values([image.size(1)], image.dtype, 0.5, 2) for _ in range(count)]


@family("norm", "_native_batch_norm_legit_no_training.out")
def batch_norms(operator: str, draw: Draw) -> Iterator[Timed]:
    for label, image in images(draw):
        yield timed(label, image, *per_channel(draw, image, 4), 0.1, 1e-5, peer=native(operator))


@family("norm", "_native_batch_norm_legit.out", "_native_batch_norm_legit.no_stats_out")
def training_batch_norms(operator: str, draw: Draw) -> Iterator[Timed]:
    label, image = next(each for each in images(draw) if ("last" in each[0]) != ("no_" in operator))
    parameters = per_channel(draw, image, 2 if "no_stats" in operator else 4)
    yield timed(label, image, *parameters, True, 0.0, 1e-5, peer=native(operator))


def group_sizes(image: torch.Tensor) -> tuple[int, int, int, int]:
    return image.size(0), image.size(1), math.prod(image.shape[2:]), min(32, image.size(1))


@family("norm", "native_group_norm.out")
def group_norms(operator: str, draw: Draw) -> Iterator[Timed]:
    for label, image in images(draw):
        parameters = per_channel(draw, image, 2)
        yield timed(label, image, *parameters, *group_sizes(image), 1e-5, peer=native(operator))


@family("norm", "native_layer_norm_backward.out")
def layer_norm_gradients(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype in F32, BF16:
        tensor = rows_of(draw, 768, dtype)
        sizes = [tensor.size(1)]
        weight, bias = (draw.values(sizes, dtype) for _ in range(2))
        _, *statistics = torch.native_layer_norm(tensor, sizes, weight, bias, 1e-5)
        inputs = draw.values(tensor.shape, dtype), tensor, sizes, *statistics, weight, bias
        label = f"{dtype_name(dtype)} rows of 768"
        yield timed(label, *inputs, [True] * 3, peer=native(operator), compared=[0])


@family("norm", "native_group_norm_backward.out")
def group_norm_gradients(operator: str, draw: Draw) -> Iterator[Timed]:
    label, image = next(images(draw))
    [weight], sizes = per_channel(draw, image, 1), group_sizes(image)
    _, *statistics = torch.native_group_norm(image, weight, None, *sizes, 1e-5)
    inputs = draw.values(image.shape), image, *statistics, weight, *sizes
    yield timed(label, *inputs, [True] * 3, peer=native(operator))


@family("sort", "sort.values", "sort.values_stable")
def sorts(operator: str, draw: Draw) -> Iterator[Timed]:
    def sort(label: str, tensor: torch.Tensor, dim: int = -1) -> Timed:
        if "stable" in operator:
            return timed(label, tensor, stable=True, dim=dim)
        return timed(label, tensor, dim, compared=[0])

    yield sort("float32 rows", share(draw, 16))
    if "stable" in operator:
        yield sort("bfloat16 columns", share(draw, 32, BF16), 0)
        yield sort("int64 one row", draw.values([draw.count(24, 2e4, 1e6)], torch.int64, 0, 1e6))
    else:
        yield sort("float32 one row", draw.values([draw.count(48, 5e4, 1e6)]))
        yield sort("float32 rows of 3", draw.values([draw.count(16, 16e3, 1e6), 3]))
        yield sort("float64 rows", share(draw, 8, F64))
        yield sort("int32 rows of 16", draw.values([draw.count(3, 3e3, 1e5), 16], torch.int32))


@family("sort", "topk.values")
def tops(operator: str, draw: Draw) -> Iterator[Timed]:
    choices = (5, 1000, F32), (50, 50257, F32), (300, 1000, F16), (2, 8, F32), (4, 64, F32)
    for k, length, dtype in choices:
        tensor = rows_of(draw, length, dtype)
        tensor = tensor[: max(1, len(tensor) // draw.pick(1, 1, 1 if length > 20 * k else 16))]
        label = f"{dtype_name(dtype)} {k} of {length}"
        yield timed(label, tensor, min(k, tensor.size(1)), compared=[0])


@family("sort", "median.out", "median.dim_values")
def medians(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", share(draw, 4), *([1] if "dim" in operator else []), compared=[0])


@family("sort", "searchsorted.Tensor_out")
def searches(operator: str, draw: Draw) -> Iterator[Timed]:
    sought = share(draw, 8)
    yield timed("float32 rows", draw.values(sought.shape).sort().values, sought)
    edges = rows_of(draw, 8).sort().values
    yield timed("float32 one in each row", edges, draw.values([len(edges), 1]))


@family("sort", "bucketize.Tensor_out", "bucketize.Scalar_out")
def buckets(operator: str, draw: Draw) -> Iterator[Timed]:
    boundaries = torch.linspace(-3, 3, draw.pick(8, 100, 100))
    yield timed("float32", 0.5 if "Scalar" in operator else share(draw, 4), boundaries)


@family("distance", "_cdist_forward.out", "_pdist_forward.out")
def distances(operator: str, draw: Draw) -> Iterator[Timed]:
    for p, width, dtype in (2.0, 128, F32), (1.0, 3, F64):
        points = draw.values([draw.count(4, 200, 1000), draw.pick(3, width, width)], dtype)
        label = f"{dtype_name(dtype)} p={p:g} of {width}"
        if "cdist" in operator:
            others = draw.values([draw.near(draw.pick(4, 200, 1000)), points.size(1)], dtype)
            yield timed(label, points, others, p, None, flops=3 * points.numel() * len(others))
        else:
            yield timed(label, points, p, flops=1.5 * points.numel() * len(points))
    if "cdist" in operator:
        others = draw.values(draw.shape([None, 4, draw.pick(3, 32, 32)]))
        points = draw.values([len(others), 1, others.size(2)])
        yield timed("float32 tiny batches", points, others, 2.0, None)


@family("scan", "cummax.out", "cummin.out", "logcumsumexp.out")
def running_extremes(operator: str, draw: Draw) -> Iterator[Timed]:
    for dim in 0, 1:
        yield timed(f"float32 dim {dim}", share(draw, 4), dim)


@family("sort", "kthvalue.values")
def ranks(operator: str, draw: Draw) -> Iterator[Timed]:
    matrix = share(draw, 4)
    yield timed("float32", matrix, 1 + matrix.shape[1] // 3, compared=[0])
