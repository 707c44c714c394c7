"""Fourier transforms of every kind of length, alone and side by side."""

import torch

from ..case import call, cases, values

# Powers of two, each radix, primes that need a convolution, and twice such a prime.
LENGTHS = (1, 2, 3, 8, 15, 29, 58, 128, 154, 400, 437, 1009, 4096, 4374, 10007, 20014)
SIGNALS = [((batch, n), [1]) for n in LENGTHS for batch in (1, 19) if batch * n < 100_000]
SIGNALS += [((n, batch), [0]) for n in (12, 31, 256) for batch in (3, 37)]
SIGNALS += [((3, 20, 18), [1, 2]), ((9, 2, 31), [2, 0]), ((6, 130, 5), [0, 1, 2])]
SIGNALS += [((70, 66), [0, 1]), ((70, 66), [1, 0])]


@cases("_fft_r2c.out")
def forward(_):
    for index, (sizes, dims) in enumerate(SIGNALS):
        for dtype in (torch.float32, torch.float64):
            yield call(values(*sizes, dtype=dtype), dims, index % 3, True)
        yield call(values(*sizes), dims, 0, False)
    yield call(values(4, 4), [0, 0], 0, True, refused="twice")


@cases("_fft_c2r.out")
def inverse(_):
    for index, (sizes, dims) in enumerate(SIGNALS):
        for dtype in (torch.float32, torch.float64):
            spectrum = torch.fft.rfftn(values(*sizes, dtype=dtype), dim=dims).contiguous()
            yield call(spectrum, dims, index % 3, sizes[dims[-1]])
    yield call(values(3, dtype=torch.complex64), [0], 0, 8, refused="needs 5 frequencies")


@cases("_fft_c2c.out")
def both_ways(_):
    for index, (sizes, dims) in enumerate(SIGNALS):
        for dtype in (torch.complex64, torch.complex128):
            yield call(values(*sizes, dtype=dtype), dims, index % 3, index % 2 == 0)
    yield call(values(3, dtype=torch.complex64), [], 1, True)
