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


@cases("rand_like.out", "randn_like.out")
def distributions_like(operator):
    cdf = torch.special.ndtr if "randn" in operator else uniform_cdf
    for dtype in FLOATS:
        yield call(values(7, 9, dtype=dtype), check=follows(cdf, dtype))
        yield call(values(MANY, dtype=torch.int8), result_dtype=dtype, check=follows(cdf, dtype))


@cases("exponential.out")
def waiting_times(_):
    for dtype in FLOATS:
        for size, rate in (63, 1.0), (MANY, 2.5):
            check = follows(lambda x, rate=rate: 1 - (-rate * x).exp(), dtype)
            yield call(values(size, dtype=dtype), rate, check=check)
    yield call(values(3), 0.0, refused="positive")


def has_frequencies(chances, first=0):
    """Each is within five standard deviations, and what has no chance is never drawn."""

    def check(out):
        drawn = out.long().flatten() - first
        assert ((drawn >= 0) & (drawn < len(chances))).all()
        expected = chances.double() / chances.double().sum() * len(drawn)
        assert (
            (drawn.bincount(minlength=len(chances)) - expected).abs() <= 5 * expected**0.5
        ).all()

    return check


@cases("randint.low_out")
def integers(_):
    for dtype in (torch.int64, torch.int8, torch.float16):
        for size in [7, 30], [MANY]:
            yield call(-3, 4, size, result_dtype=dtype, check=has_frequencies(torch.ones(7), -3))
    yield call(0, 2, [MANY], result_dtype=torch.bool, check=has_frequencies(torch.ones(2)))
    quarters = has_frequencies(torch.ones(4), -2)
    yield call(
        -(2**62), 2**62, [MANY], result_dtype=torch.int64, check=lambda out: quarters(out >> 61)
    )
    yield call(3, 3, [1], refused="below")
    yield call(0, 300, [1], result_dtype=torch.uint8, refused="cannot hold")


def are_distinct(weights):
    def check(out):
        assert (out.sort().values.diff() > 0).all() and (weights[out] > 0).all()
        has_frequencies(weights)(out[:, 0])

    return check


@cases("multinomial.out")
def categories(_):
    for dtype in FLOATS:
        weights = torch.tensor([0, 1, 0, 4, 2, 0.5, 0], dtype=dtype)
        for rows in 20, 5000:
            yield call(weights, 10 * rows, True, check=has_frequencies(weights))
            yield call(weights.repeat(rows, 1), 1, check=has_frequencies(weights))
            yield call(weights.repeat(rows, 1), 3, check=are_distinct(weights))
    for wrong in [1, -1], [0, 0], [1, torch.nan], [1, torch.inf]:
        for samples in 1, 2:
            yield call(torch.tensor(wrong, dtype=torch.float32), samples, refused="weights")
    yield call(torch.ones(2), 3, refused="without replacement")
