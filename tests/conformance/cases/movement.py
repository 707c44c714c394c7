"""Operators that move, make or index data: odd large shapes, and what OpInfo does not reach."""

from itertools import product

import torch

from ..case import COMPLEXES, FLOATS, REALS, call, cases, values

SIZED = (torch.uint8, torch.float16, torch.float32, torch.float64, torch.complex128)
PADS = [f"{mode}_pad{n}d.out" for mode in ("reflection", "replication") for n in "123"]


def indices(size, *sizes, low=0, dtype=torch.int64):
    return torch.randint(low, size, sizes, dtype=dtype)


def mask(*sizes, share=0.5):
    return torch.rand(sizes) < share


@cases("_to_copy.out")
def casts(_):
    for source, target in product((*REALS, *COMPLEXES), repeat=2):
        tensor = values(3, 67, dtype=source)
        yield call(tensor.abs() if source.is_floating_point else tensor, result_dtype=target)
    for source, target in product(FLOATS, (torch.float16, torch.int64, torch.bool)):
        yield call(values(5, 37, 211, dtype=source), result_dtype=target)


@cases("dim_order_ops::_to_dim_order_copy.out", "dim_order_ops::_clone_dim_order.out")
def dim_orders(_):
    for dtype, order in product(SIZED, (None, [0, 1, 2, 3], [0, 2, 3, 1])):
        yield call(values(2, 3, 4, 5, dtype=dtype), dim_order=order, reference=lambda x, *_: x)
    for order in ([0], [0, 0], [0, 2], [-1, 0]):
        yield call(values(2, 3), dim_order=order, refused="dim_order")


@cases("dim_order_ops::_empty_dim_order.out")
def empty_dim_orders(_):
    for order in (None, [1, 0]):
        yield call([2, 3], dim_order=order, reference=lambda size, _: torch.empty(size))
    yield call([2, 3], dim_order=[1, 1], refused="dim_order")


@cases("copy.out", "copy_")
def broadcast_copies(_):
    for dtype, shape in product(SIZED, ((), (5,), (7, 1), (3, 1, 1), (3, 7, 5))):
        yield call(values(3, 7, 5, dtype=dtype), values(*shape, dtype=torch.bool))
    yield call(values(301, 257), values(257, 301, dtype=torch.bfloat16).t())
    yield call(values(2), values(1, 2))


@cases("permute_copy.out")
def transposes(_):
    for dtype, width in product(SIZED, (2, 3, 4, 7, 8, 13, 16, 33, 64, 131)):
        yield call(values(2, width, 333, dtype=dtype), [0, 2, 1])
        yield call(values(2, 333, width, dtype=dtype), [0, 2, 1])
    yield call(values(5, 31, 6, 67), [2, 0, 3, 1])


@cases("cat.out", "stack.out")
def many_parts(_):
    for dtype, count, dim in product(SIZED, (2, 3, 8, 70), (0, 1, -1)):
        yield call([values(37, 19, dtype=dtype) for _ in range(count)], dim)
    for dim in (0, 1, -1):
        yield call([values(131, 257, dtype=dtype) for dtype in (*FLOATS[2:], torch.int8)], dim)
        yield call([values(131, 257), values(257, 131).t(), values(131, 257)], dim)


@cases("cat.out")
def wide_parts(_):
    for dtype in SIZED:
        yield call([values(41, width, dtype=dtype) for width in (1, 700, 130, 2, 2100)], 1)
    yield call([values(30_011, width) for width in (17, 19)], 1)


@cases("unbind_copy.int_out")
def many_pieces(_):
    for dtype, count in product(SIZED, (2, 3, 8, 70)):
        yield call(values(1031, count, dtype=dtype), 1)


@cases("split_with_sizes_copy.out")
def uneven_pieces(_):
    for dim in range(3):
        yield call(values(41, 41, 41), [1, 0, 17, 23], dim)
    for dtype in SIZED:
        yield call(values(41, 833, dtype=dtype), [1, 700, 130, 2], 1)


@cases("constant_pad_nd.out")
def wide_pads(_):
    pads = ([1, 1], [0, 3, 2, 0], [-2, 70, 1, -3, 2, 1], [0, 0, 0, 0, 1, 1], [-67, 3], [])
    for dtype, pad in product(SIZED, pads):
        yield call(values(3, 5, 31, 67, dtype=dtype), pad, 3)
    for dtype, pad in product(
        SIZED, ([1, 2, 0, 1, 3, 1], [0, 0, 1, 1, 2, 0], [0, 0, 1, 0, 0, 1, 1, 1])
    ):
        yield call(values(131, 2, 3, 2, 7, dtype=dtype), pad, 3)
    yield call(values(9, 401, 601), [1, 5, -2, 3, 1, 0], 3)
    yield call(values(100_003), [5, 70_001], -1)
    yield call(values(0, 3), [1, 1, 1, 1], 2)
    yield call(values(3), [2, -4])


@cases(*PADS)
def borders(operator):
    rank = int(operator[-6])
    for dtype, pair in product(SIZED, ([1, 1], [0, 4], [4, -2], [-6, 3], [3, -6])):
        yield call(values(2, 67, *[5] * rank, dtype=dtype), pair * rank)
    for dtype, channels in product(SIZED, (3, 19)):
        yield call(values(37, *[3] * rank, channels, dtype=dtype).movedim(-1, 1), [1, 2] * rank)
    yield call(values(3, *(7, 31, 403)[-rank:]), [201, 3, 2, 5, 1, 0][: 2 * rank])
    yield call(values(*((4010, 523), (10, 401, 523), (2, 5, 401, 523))[rank - 1]), [1, 3] * rank)


@cases("roll.out")
def rolls(_):
    for shifts, dims in (([-3, -3], [1, 2]), ([70], [3]), ([1, 2, 99], [0, 0, 1]), ([1001], [])):
        yield call(values(3, 14, 15, 97), shifts, dims)


@cases("flip.out")
def flips(_):
    for dtype, dims in product(SIZED, ([0], [2], [1, 2], [0, 1, 2])):
        yield call(values(3, 5, 131, dtype=dtype), dims)


@cases("slice_copy.Tensor_out")
def steps(_):
    for dtype, start, step in product(SIZED, (0, 1), (2, 3)):
        yield call(values(3, 259, dtype=dtype), 1, start, None, step)


@cases("repeat.out")
def repeats(_):
    yield call(values(*[2] * 9, dtype=torch.int8), [2] * 9)
    yield call(values(31, 1, 3), [2, 3, 5, 67])


@cases("pixel_shuffle.out", "pixel_unshuffle.out")
def pixels(_):
    for dtype, factor in product(SIZED, (2, 3, 4)):
        yield call(values(2, 2 * factor**2, 12, 72, dtype=dtype), factor)


@cases("tril.out", "triu.out")
def triangles(_):
    for diagonal in (-200, -7, 0, 40, 200):
        yield call(values(5, 97, 131), diagonal)


@cases("repeat_interleave.Tensor_out")
def runs(_):
    for dtype, longest in product((torch.int32, torch.int64), (1, 3, 30)):
        yield call(indices(longest, 57, dtype=dtype))
    yield call(torch.tensor([2, 3]), output_size=4)
    yield call(torch.tensor([2, -1]))


@cases("arange.start_out")
def long_ranges(_):
    for dtype in (*FLOATS[:2], torch.int32, torch.int64):
        yield call(7, 100_003, 3, result_dtype=dtype)
    yield call(2**62, 2**62 + 5, 2, result_dtype=torch.int64)


@cases("fill.Tensor_out")
def fills(_):
    for dtype in (*REALS, *COMPLEXES):
        yield call(values(3, 5, dtype=dtype), torch.tensor(2.5))
    yield call(values(3), values(1))


@cases("scalar_tensor.out")
def mask_values(_):
    for dtype in FLOATS:
        yield call(torch.finfo(torch.float32).min, result_dtype=dtype)


@cases("embedding.out")
def lookups(_):
    for dtype, width in product(SIZED, (1, 3, 67, 1100)):
        yield call(values(50, width, dtype=dtype), indices(50, 3, 23, dtype=torch.int32))
    yield call(values(5, 2), torch.tensor([-1]))


@cases("embedding_dense_backward.out")
def lookup_gradients(_):
    for dtype, padding, scales in product(FLOATS, (-1, 2), (False, True)):
        yield call(values(2, 6, 5, dtype=dtype), indices(7, 2, 6), 7, padding, scales)
    yield call(values(403, 131), indices(50, 403, dtype=torch.int32), 50, 3, True)
    yield call(values(1, 2), torch.tensor([7]), 7, -1, False, refused="out of range")


@cases("_embedding_bag.out", "_embedding_bag_forward_only.out")
def bags(_):
    for dtype, mode, last, padding in product(FLOATS, range(3), (False, True), (-1, 2)):
        offsets = torch.tensor([0, 3, 3, 4, 11])
        yield call(
            values(6, 5, dtype=dtype),
            indices(6, 11),
            offsets,
            False,
            mode,
            False,
            None,
            last,
            padding,
        )
    for dtype, mode in product(FLOATS, range(3)):
        table, rows = values(50, 147, dtype=dtype), indices(50, 700, dtype=torch.int32)
        weights = values(700, dtype=dtype) if mode == 0 else None
        yield call(
            table, rows, torch.arange(0, 700, 9, dtype=torch.int32), False, mode, False, weights
        )
    for mode in range(3):
        yield call(values(3001, 131), indices(3001, 500), torch.arange(0, 500, 7), False, mode)
    for offsets in ([1], [0, 2, 1], [0, 4]):
        yield call(values(6, 5), indices(6, 3), torch.tensor(offsets), refused="offsets")
    yield call(values(6, 5), torch.tensor([6]), torch.tensor([0]), refused="out of range")


@cases("gather.out")
def long_gathers(_):
    for dtype, dim in product(SIZED, range(3)):
        yield call(values(23, 23, 23, dtype=dtype), dim, indices(23, 21, 22, 23))
    yield call(values(50, 67), 0, indices(50, 403, 1).expand(403, 67))
    yield call(values(2101, 1001), 1, indices(1001, 2101, 403))


@cases("index_select.out")
def long_selections(_):
    for dtype, dim in product(SIZED, range(3)):
        yield call(values(23, 23, 23, dtype=dtype), dim, indices(23, 67))


@cases("scatter.src_out", "scatter_add.out")
def long_scatters(_):
    for dtype, dim in product((*REALS, torch.complex64), range(2)):
        yield call(
            values(131, 131, dtype=dtype),
            dim,
            indices(131, 129, 130),
            values(140, 140, dtype=dtype),
        )
    yield call(values(50, 67), 0, indices(50, 1031, 1).expand(1031, 67), values(1031, 67))
    yield call(values(2101, 1001), 1, indices(1001, 2101, 403), values(2101, 403))


@cases("scatter_reduce.two_out")
def long_reductions(_):
    kinds = product(
        (torch.float32, torch.bfloat16, torch.int64), ["sum", "prod", "mean", "amax", "amin"]
    )
    for (dtype, reduce), own in product(kinds, (False, True)):
        for index in (indices(131, 129, 67), indices(131, 129, 1).expand(129, 67)):
            source = values(129, 67, dtype=dtype)
            yield call(values(131, 67, dtype=dtype), 0, index, source, reduce, include_self=own)


def index_lists():
    """For a tensor of shape [9, 10, 11, 67]. No place is picked twice."""
    some = torch.randperm(9)[:6] - 9
    yield [some]
    yield [None, None, None, torch.randperm(67)]
    yield [None, some.view(2, 3).int()]
    yield [some.view(6, 1), torch.randperm(10)]
    yield [some, None, some]
    yield [None, some, None, some]
    yield [torch.tensor(3), None, some]
    yield [mask(9, 10, 11, 67)]
    yield [None, mask(10, 11)]
    yield [mask(9, 10, share=0), None, torch.tensor([2])]
    yield [torch.arange(9) % 3 == 0, None, some[:3]]
    yield [torch.arange(9) % 3 == 0, torch.arange(110).view(10, 11) % 40 == 0]


@cases("index.Tensor_out")
def advanced_reads(_):
    for dtype in SIZED:
        for chosen in index_lists():
            yield call(values(9, 10, 11, 67, dtype=dtype), chosen)
    yield call(values(2, 3), [torch.tensor([2])])
    yield call(values(2, 3), [mask(3)])


@cases("index_put.out", "index_put_")
def advanced_writes(_):
    for dtype, accumulate in product((torch.bool, torch.float16, torch.float32), (False, True)):
        for chosen in index_lists():
            target = values(9, 10, 11, 67, dtype=dtype)
            picked = torch.ops.aten.index(target, chosen).shape
            yield call(target, chosen, values(*picked, dtype=dtype), accumulate)
    for dtype in (*REALS, *COMPLEXES):
        yield call(values(4, 3, dtype=dtype), [indices(4, 9)], values(3, dtype=dtype), True)
    yield call(values(2, 3), [mask(2, 3)], torch.tensor([[4]]))
    yield call(values(2, 3), [torch.tensor([0])], torch.tensor(4))
    yield call(values(2, 3), [torch.tensor([True, True])], values(3, 3))


@cases("nonzero.out")
def long_searches(_):
    for dtype, share in product((torch.bool, torch.float32, torch.complex64), (0.01, 0.5, 1)):
        yield call(mask(7, 3, 49, 67, share=share).to(dtype))


@cases("masked_select.out")
def long_masks(_):
    for dtype, shape in product(SIZED, ((403, 131), (131,), (403, 1))):
        yield call(values(403, 131, dtype=dtype), mask(*shape))


@cases("masked_scatter.out")
def long_replacements(_):
    for dtype, shape in product(SIZED, ((403, 131), (403, 1))):
        yield call(values(403, 131, dtype=dtype), mask(*shape), values(403, 131, dtype=dtype))
    yield call(values(3), mask(3, share=1), values(2))
