"""Random numbers. The two streams differ, so conformance and not this table checks them."""

from collections.abc import Iterator

import torch

from ..table import Draw, Timed, dtype_name, family, timed


@family("random", "rand.out", "randn.out")
def distributions(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype in (torch.float32, torch.float16 if "randn" in operator else torch.float64):
        yield timed(dtype_name(dtype), draw.shape(2, dtype), out_dtype=dtype, compared=())


@family("random", "randperm.out")
def shuffle(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("int64", *draw.shape(1, torch.int64), compared=())


@family("random", "native_dropout.out")
def dropout(operator: str, draw: Draw) -> Iterator[Timed]:
    for dtype in (torch.float32, torch.bfloat16):
        yield timed(dtype_name(dtype), draw.values(draw.shape(3), dtype), 0.1, True, compared=())


@family("random", "rand_like.out", "randn_like.out", "exponential.out")
def distributions_like(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(draw.shape(2)), compared=())


@family("random", "randint.low_out")
def integers(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("int64", -5, 1000, draw.shape(2, torch.int64), compared=())


@family("random", "multinomial.out")
def categories(operator: str, draw: Draw) -> Iterator[Timed]:
    weights = draw.values(draw.shape([None, draw.pick(12, 8000, 50_000)]), torch.float32, 0, 1)
    yield timed("float32 one", weights, 1, compared=())
    yield timed("float32 five", weights, 5, compared=())
    yield timed("float32 with replacement", weights, 100, True, compared=())
