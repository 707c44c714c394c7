"""Random operators, which are held to their distributions and not to PyTorch's stream."""

import torch

from ..case import FLOATS, call, cases, values

MANY = 100_003


def follows(cdf, dtype):
    """Kolmogorov and Smirnov's test at one in a million, allowing for the dtype's steps."""

    def check(out):
        drawn = out.double().flatten().sort().values
        distance = (cdf(drawn) - torch.linspace(0, 1, len(drawn))).abs().max()
        assert distance < 2.7 / len(drawn) ** 0.5 + torch.finfo(dtype).eps

    return check


def uniform_cdf(x):
    assert ((x >= 0) & (x < 1)).all()
    return x


@cases("rand.out", "randn.out")
def distributions(operator):
    cdf = torch.special.ndtr if "randn" in operator else uniform_cdf
    for dtype in FLOATS:
        for size in ([7, 9], [MANY]):
            yield call(size, result_dtype=dtype, check=follows(cdf, dtype))


def is_shuffled(out):
    assert out.long().sort().values.equal(torch.arange(len(out)))
    assert (out.long() == torch.arange(len(out))).sum() < 10


@cases("randperm.out")
def randperm(_):
    for n, dtype in (
        (0, torch.int64),
        (128, torch.int8),
        (2049, torch.float16),
        (MANY, torch.int64),
    ):
        yield call(n, result_dtype=dtype, check=is_shuffled)
    yield call(129, result_dtype=torch.int8, refused="cannot hold")
    yield call(-1, refused="negative")


def drops(source, p):
    def check(out, kept):
        torch.testing.assert_close(out, (source.double() * kept / (1 - p)).to(source.dtype))
        assert abs(kept.double().mean() - (1 - p)) < 2.5 / kept.numel() ** 0.5

    return check


@cases("native_dropout.out")
def dropout(_):
    for dtype in FLOATS:
        for source in (values(5, 7, dtype=dtype), values(MANY, dtype=dtype)):
            yield call(source, 0.3, True, check=drops(source, 0.3))
        for p, train in ((0.0, None), (1.0, True), (0.5, False)):
            yield call(values(3, 37, dtype=dtype), p, train)
    yield call(values(3, dtype=torch.int32), 0.5, False)
    yield call(values(3), 1.5, True, refused="from 0 to 1")
