"""Operators that move, make or index data."""

from collections.abc import Iterator, Sequence

import torch

from ..table import Draw, Timed, dtype_name, family, timed

F16, BF16, F32, F64 = torch.float16, torch.bfloat16, torch.float32, torch.float64
U8, I32, I64 = torch.uint8, torch.int32, torch.int64
PLAIN, LAST = torch.contiguous_format, torch.channels_last


def image(draw: Draw, dtype: torch.dtype = F32, multiple: int = 1) -> list[int]:
    side = max(draw.near(draw.pick(3, 28, 112), multiple), 3 if multiple == 1 else multiple)
    return draw.shape([None, draw.near(draw.pick(4, 32, 64), 4), side, side], dtype)


def indices(draw: Draw, size: int, shape: Sequence[int]) -> torch.Tensor:
    return draw.values(shape, F64, 0, 1).mul(size).long()


def parts(
    draw: Draw, count: int, pattern: Sequence[int | None], dtype: torch.dtype = F32
) -> list[torch.Tensor]:
    shape = draw.shape([*pattern, count], dtype)[:-1]
    return [draw.values(shape, dtype) for _ in range(count)]


def matrix(draw: Draw, dtype: torch.dtype = F32) -> torch.Tensor:
    return draw.values(draw.shape(2, dtype), dtype)


@family("copy", "_to_copy.out")
def casts(_: str, draw: Draw) -> Iterator[Timed]:
    for source, target in ((F32, F16), (BF16, F32), (U8, F32), (I64, F32), (F64, BF16)):
        label = f"{dtype_name(source)} to {dtype_name(target)}"
        yield timed(label, matrix(draw, source), out_dtype=target, peer=copy_to_out)
    tensor = draw.channels_last(image(draw))
    yield timed("channels-last to half", tensor, out_dtype=F16, out_format=PLAIN, peer=copy_to_out)


def copy_to_out(tensor: torch.Tensor, *rest: torch.Tensor) -> None:
    rest[-1].copy_(tensor)


@family("copy", "dim_order_ops::_to_dim_order_copy.out", "dim_order_ops::_clone_dim_order.out")
def dim_orders(operator: str, draw: Draw) -> Iterator[Timed]:
    side = draw.near(draw.pick(4, 112, 224))
    shape = image(draw) if "clone" in operator else draw.shape([None, 3, side, side])
    order = [0, 2, 3, 1]
    yield timed("float32", draw.values(shape), dim_order=order, out_format=LAST, peer=copy_to_out)


@family("copy", "clone.out", "alias_copy.out", "detach_copy.out", "lift_fresh_copy.out")
def whole(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", matrix(draw))


@family("copy", "copy.out", "copy_")
def broadcast(operator: str, draw: Draw) -> Iterator[Timed]:
    tensor = matrix(draw)
    rows, cols = tensor.shape
    yield timed("broadcast", tensor, draw.values([cols] if operator.endswith("_") else [rows, 1]))


@family("copy", "permute_copy.out")
def permutes(_: str, draw: Draw) -> Iterator[Timed]:
    heads = draw.shape([None, draw.near(draw.pick(2, 64, 256)), *draw.pick((2, 4), *[(6, 64)] * 2)])
    yield timed("float32 heads", draw.values(heads), [0, 2, 1, 3])
    yield timed("bfloat16 to NHWC", draw.values(image(draw, BF16), BF16), [0, 2, 3, 1])
    side = draw.near(draw.pick(4, 112, 224))
    photos = draw.values(draw.shape([None, side, side, 3], U8), U8)
    yield timed("uint8 RGB to planes", photos, [0, 3, 1, 2])
    yield timed("float32 reversed", draw.values(draw.shape(3)), [2, 1, 0])


@family("copy", "t_copy.out")
def transposes(_: str, draw: Draw) -> Iterator[Timed]:
    for dtype in (F32, F16, F64, U8):
        yield timed(dtype_name(dtype), matrix(draw, dtype))


VIEW_ARGUMENTS: dict[str, tuple[object, ...]] = {
    "transpose_copy.int_out": (1, 2),
    "view_copy.out": ([-1],),
    "squeeze_copy.dim_out": (0,),
    "squeeze_copy.dims_out": ([0, 1],),
    "unsqueeze_copy.out": (1,),
    "select_copy.int_out": (1, 1),
    "narrow_copy.out": (1, 1, 1),
    "slice_copy.Tensor_out": (2, 0, None, 2),
    "diagonal_copy.out": (),
    "unfold_copy.out": (2, 2, 1),
    "flip.out": ([2],),
    "roll.out": ([-1, -1], [1, 2]),
    "repeat.out": ([1, 2, 1],),
    "tril.out": (),
    "triu.out": (1,),
}


@family("copy", *VIEW_ARGUMENTS)
def views(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(draw.shape(3)), *VIEW_ARGUMENTS[operator.split("::")[1]])


@family("copy", "slice_copy.Tensor_out")
def halved_photographs(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("uint8", matrix(draw, U8), 1, 0, None, 2)


@family("copy", "expand_copy.out")
def expands(_: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape([None, 3])
    yield timed("float32 short rows", draw.values([shape[0], 1]), shape)


@family("copy", "as_strided_copy.out")
def windows(_: str, draw: Draw) -> Iterator[Timed]:
    rows, cols = draw.shape([None, draw.pick(8, 400, 400)])
    yield timed("float32", draw.values([rows * cols]), [rows, cols], [cols // 2, 1])


@family("copy", "view_as_real_copy.out")
def pairs(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("complex64", matrix(draw, torch.complex64))


@family("copy", "pixel_shuffle.out", "pixel_unshuffle.out")
def pixels(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(image(draw, multiple=2)), 2)


@family("copy", "select_scatter.out", "slice_scatter.out")
def replacements(operator: str, draw: Draw) -> Iterator[Timed]:
    tensor = draw.values(draw.shape(3))
    if "select" in operator:
        yield timed("float32", tensor, tensor[:, 0].clone(), 1, 1)
    else:
        yield timed("float32", tensor, tensor[:, 1:].clone(), 1, 1)


@family("join", "stack.out")
def stacks(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 first", parts(draw, 4, [None, None]), 0)
    yield timed("float64 middle", parts(draw, 3, [None, None], F64), 1)
    for dtype, count in ((F32, 2), (F16, 4), (U8, 3)):
        yield timed(f"{dtype_name(dtype)} last of {count}", parts(draw, count, [None], dtype), -1)


@family("join", "cat.out")
def cats(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 first", parts(draw, 3, [None, None]), 0)
    yield timed("bfloat16 half heads", parts(draw, 2, [None, draw.pick(8, 32, 32)], BF16), -1)
    yield timed("float32 short rows", parts(draw, 2, [None, 2]), -1)
    yield timed("mixed dtypes", [(first := matrix(draw)), first.to(F16)], 1)
    shape = image(draw, F64)
    yield timed("channels-last", [draw.channels_last(shape) for _ in range(2)], 1)


@family("join", "split_copy.Tensor_out", "split_with_sizes_copy.out", "unbind_copy.int_out")
def cuts(operator: str, draw: Draw) -> Iterator[Timed]:
    width = 1 if "unbind" in operator else draw.pick(4, 256, 768)
    tensor = draw.values(draw.shape([None, 3 * width]))
    sizes = [] if "unbind" in operator else [[width] * 3] if "sizes" in operator else [width]
    yield timed("float32 last", tensor, *sizes, -1)


@family("pad", "constant_pad_nd.out")
def constant_pads(_: str, draw: Draw) -> Iterator[Timed]:
    for dtype in (F32, F16, U8):
        yield timed(dtype_name(dtype), draw.values(image(draw, dtype), dtype), [1, 1, 1, 1])
    yield timed("channels-last", draw.channels_last(image(draw)), [0, 1, 0, 1])
    yield timed("small planes", draw.values(draw.shape([None, 7, 7])), [2, 2, 2, 2])
    yield timed("small volumes", draw.values(draw.shape([None, 3, 3, 3], F64)), [1] * 6)
    yield timed("float64 short rows", draw.values(draw.shape([None, 3], F64), F64), [0, 1], 1.0)
    yield timed("int64 long rows", matrix(draw, I64), [0, 9], -1)


@family("pad", *(f"{mode}_pad{n}d.out" for mode in ("reflection", "replication") for n in "123"))
def borders(operator: str, draw: Draw) -> Iterator[Timed]:
    rank = int(operator[-6])
    yield timed("float32", draw.values(draw.shape(rank + 1)), [1] * 2 * rank)
    if rank == 2:
        yield timed("channels-last", draw.channels_last(image(draw)), [2] * 4)
    if rank == 3:
        yield timed("small volumes", draw.values(draw.shape([None, 3, 3, 3], F64)), [1] * 6)


@family("factory", "zeros.out", "ones.out", "full.out")
def constants(operator: str, draw: Draw) -> Iterator[Timed]:
    dtype = {"zeros": F32, "ones": BF16, "full": I64}[operator[6:-4]]
    value = [7] if "full" in operator else []
    yield timed(dtype_name(dtype), draw.shape(2, dtype), *value, out_dtype=dtype)


@family("factory", "full_like.out", "fill.Scalar_out", "fill.Tensor_out")
def fills(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", matrix(draw), torch.tensor(1.5) if "Tensor" in operator else 1.5)


@family("factory", "scalar_tensor.out")
def scalars(_operator: str, _draw: Draw) -> Iterator[Timed]:
    yield timed("float32", 1.5)


@family("factory", "arange.out", "arange.start_out")
def ranges(operator: str, draw: Draw) -> Iterator[Timed]:
    if "start" in operator:
        yield timed("float32", 0.5, draw.shape(1)[0] / 4, 0.25)
    else:
        yield timed("int64", draw.shape(1, I64)[0])


@family("index", "embedding.out")
def lookups(_: str, draw: Draw) -> Iterator[Timed]:
    for dtype, width in ((F32, draw.pick(8, 384, 768)), (F16, 16)):
        table = draw.values(shape := draw.shape([None, width], dtype), dtype)
        yield timed(f"{dtype_name(dtype)} rows", table, indices(draw, shape[0], shape[:1]))


@family("index", "embedding_dense_backward.out")
def lookup_gradients(_: str, draw: Draw) -> Iterator[Timed]:
    rows, cols = draw.shape([None, draw.pick(8, 128, 768)])
    yield timed("float32", draw.values([rows, cols]), indices(draw, rows, [rows]), rows, -1, False)


@family("index", "_embedding_bag.out", "_embedding_bag_forward_only.out")
def bags(_: str, draw: Draw) -> Iterator[Timed]:
    for label, mode in (("float32 sum", 0), ("float32 max", 2)):
        table = draw.values(shape := draw.shape([None, draw.pick(8, 64, 128)]))
        offsets = torch.arange(0, shape[0], 10)
        yield timed(label, table, indices(draw, shape[0], shape[:1]), offsets, False, mode)


@family("index", "index_select.out")
def selections(_: str, draw: Draw) -> Iterator[Timed]:
    for dtype, dim in ((F64, 0), (F32, 1), (BF16, 2)):
        tensor = draw.values(shape := draw.shape(3, dtype), dtype)
        chosen = indices(draw, shape[dim], [shape[dim]])
        yield timed(f"{dtype_name(dtype)} dim {dim}", tensor, dim, chosen)


@family("index", "gather.out")
def gathers(_: str, draw: Draw) -> Iterator[Timed]:
    rows, cols = shape = draw.shape(2, I64)
    yield timed("float32 last", draw.values(shape), 1, indices(draw, cols, shape))
    expanded = indices(draw, rows, [rows, 1]).expand(shape)
    yield timed("int32 expanded", draw.values(shape, I32), 0, expanded)


@family(
    "index", "scatter.src_out", "scatter.value_out", "scatter_add.out", "scatter_reduce.two_out"
)
def scatters(operator: str, draw: Draw) -> Iterator[Timed]:
    rows, cols = shape = draw.shape(2, I64)
    source = 1.5 if "value" in operator else draw.values(shape)
    reduce = ["amax"] if "reduce" in operator else []
    yield timed("float32 last", draw.values(shape), 1, indices(draw, cols, shape), source, *reduce)
    if "add" in operator or "reduce" in operator:
        expanded = indices(draw, rows, [rows, 1]).expand(shape)
        reduce = ["mean"] if "reduce" in operator else []
        yield timed("float32 expanded", draw.values(shape), 0, expanded, source, *reduce)


@family("index", "index.Tensor_out")
def advanced_reads(_: str, draw: Draw) -> Iterator[Timed]:
    rows, cols = shape = draw.shape(2, I64)
    tensor = draw.values(shape)
    yield timed("float32 rows", tensor, [indices(draw, rows, [rows])])
    yield timed(
        "float32 grid", tensor, [indices(draw, rows, [rows, 1]), indices(draw, cols, [cols])]
    )
    yield timed("float32 mask", tensor, [draw.values(shape, torch.bool)])


@family("index", "index_put.out", "index_put_")
def advanced_writes(operator: str, draw: Draw) -> Iterator[Timed]:
    tensor = draw.values(shape := draw.shape(3))
    chosen = torch.arange(0, shape[1], 2)
    yield timed("float32 middle", tensor, [None, chosen], tensor[:, chosen])
    if "out" in operator:
        yield timed("float32 mask", tensor, [draw.values(shape, torch.bool)], torch.tensor(1.5))


@family("index", "nonzero.out", "masked_select.out", "masked_scatter.out")
def masks(operator: str, draw: Draw) -> Iterator[Timed]:
    shape = draw.shape(2, I64)
    mask = draw.values(shape, torch.bool)
    if "nonzero" in operator:
        yield timed("bool", mask)
    else:
        source = [draw.values(shape)] if "scatter" in operator else []
        yield timed("float32", draw.values(shape), mask, *source)


@family("index", "repeat_interleave.Tensor_out")
def runs(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("int64", draw.values(draw.shape([None, 3], I64)[:1], I64, 0, 7))


@family("copy", "view_as_complex_copy.out")
def from_pairs(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(draw.shape([None, None, 2])))


@family("copy", "view_copy.dtype_out")
def same_bits(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32 as int16", matrix(draw, torch.float32), torch.int16)


@family("index", "nonzero_static.out")
def padded_places(_: str, draw: Draw) -> Iterator[Timed]:
    mask = draw.values(draw.shape(2, I64), torch.bool)
    yield timed("bool", mask, size=mask.numel() * 3 // 4)


@family("index", "unique_consecutive.out")
def unique_runs(_: str, draw: Draw) -> Iterator[Timed]:
    yield timed("int64 with counts", draw.values(draw.shape(1, I64), I64, 0, 3), False, True)
