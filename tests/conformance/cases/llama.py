"""ExecuTorch's operators for language models, held to its own kernels.

Those end the process when they refuse a call, so each refusal here is stated and not compared.
"""

import os
from itertools import product
from pathlib import Path

import executorch.extension.pybindings.portable_lib  # noqa: F401 (the next import needs it)
import torch
from executorch.extension.llm.custom_ops import custom_ops, op_fallback  # noqa: F401

from ..case import REALS, call, cases, values

ops = torch.ops.llama
SINGLES = (torch.float32, torch.float16, torch.bfloat16)

# The start, queries, positions in the cache, query heads, key heads and features.
CACHES = (
    (1, 2, 4, 2, 1, 4),
    (0, 1, 3, 2, 2, 3),
    (700, 1, 720, 9, 3, 64),
    (300, 1, 301, 12, 1, 20),
    (253, 5, 300, 4, 2, 32),
    (0, 70, 70, 6, 2, 24),
    (230, 300, 600, 2, 1, 16),
)


def llama(*names):
    return cases(*(f"llama::{name}.out" for name in names))


def quietly(op, *arguments):
    """Called from Python, these kernels log each time that they have no temporary allocator."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        return op(*arguments)
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def in_float32(op):
    """ExecuTorch's kernel in float32, since in halves it rounds the terms of its sums."""

    def single(value):
        is_float = isinstance(value, torch.Tensor) and value.is_floating_point()
        return value.float().contiguous() if is_float else value

    def reference(first, *others):
        result = quietly(op, *map(single, (first, *others)))
        return result.to(first.dtype) if first.is_floating_point() else result

    return reference


def updating(op):
    """The out is a placeholder that ExecuTorch never writes. Exports give it the value's dtype."""
    return lambda value, *others: torch.zeros_like(op(value, *others), dtype=value.dtype)


@llama("update_cache")
def consecutive_positions(operator):
    reference = updating(ops.update_cache)
    for dtype, (start, count) in product(REALS, ((0, 1), (2, 3), (0, 5))):
        value, cache = values(2, count, 2, 3, dtype=dtype), values(2, 5, 2, 3, dtype=dtype)
        yield call(value, cache, start, reference=reference)
    yield call(values(1, 200, 3, 64), values(1, 300, 3, 64), 77, reference=reference)
    value, cache = values(1, 2, 2, 3), values(1, 5, 2, 3)
    yield call(value, cache, 4, refused="the cache has 5 positions")
    yield call(value, cache, 2**63 - 1, refused="the cache has 5 positions")
    yield call(value, cache, -1, refused="negative")
    yield call(values(1, 2, 1, 3), cache, 0, refused="'value'")


@llama("update_cache_with_indices")
def scattered_positions(operator):
    reference = updating(ops.update_cache_with_indices)
    for dtype in REALS:
        value, cache = values(2, 3, 2, 3, dtype=dtype), values(2, 5, 2, 3, dtype=dtype)
        yield call(value, cache, 9, torch.tensor([[4, 0, 2], [1, 3, 1]]), reference=reference)
    for wrong in 5, -1:
        indices = torch.tensor([[4, 0, 2], [1, 3, wrong]])
        yield call(value, cache, 0, indices, refused="the cache has 5 positions")
    yield call(value, cache, 0, indices[0], refused="'indices'")


def options(start, queries, positions):
    """Each is a mask, a dropout, whether it is causal, and a scale."""
    future = torch.ones(queries, positions, dtype=torch.bool).triu(start + 1)
    yield None, 0.0, True, None
    yield None, 0.5, False, 0.1
    yield values(queries, positions).masked_fill(future, -torch.inf), 0.0, False, None


@llama("custom_sdpa")
def live_part_of_a_cache(operator):
    reference = in_float32(ops.custom_sdpa)
    for dtype, (start, queries, positions, heads, key_heads, depth) in product(SINGLES, CACHES):
        query = values(2, queries, heads, depth, dtype=dtype)
        key, value = (values(2, positions, key_heads, depth, dtype=dtype) for _ in range(2))
        for rest in options(start, queries, positions):
            yield call(query, key, value, start, *rest, reference=reference)
        key, value = key.clone(), value.clone()
        key[:, start + queries :] = value[:, start + queries :] = torch.nan
        yield call(query, key, value, start, is_causal=True, reference=reference)
    query, cache = values(1, 2, 2, 4), values(1, 5, 2, 4)
    yield call(query, cache, cache, 4, refused="the cache has 5 positions")
    yield call(query, cache, cache, -1, refused="negative")
    yield call(query, cache, cache, 0, values(2, 5), 0.0, True, refused="'is_causal'")
    yield call(query, cache, cache, 0, values(1, 5), refused="'attn_mask'")
    yield call(values(1, 2, 3, 4), cache, cache, 0, refused="divides")
    yield call(query, cache, values(1, 5, 2, 3), 0, refused="features")


def token_by_token(query, key, value, start, *rest):
    """ExecuTorch lets a later token's NaN reach the queries of the same call."""
    attend = in_float32(ops.custom_sdpa)
    tokens = enumerate(query.split(1, 1), start)
    return torch.cat([attend(each, key, value, at, *rest) for at, each in tokens], 1)


@llama("custom_sdpa")
def special_values_in_the_future(operator):
    for (start, queries), special in product(
        ((1, 3), (120, 40), (240, 40)), (torch.nan, torch.inf)
    ):
        query, clean = values(1, queries, 2, 8), values(1, start + queries, 1, 8)
        spoiled = clean.clone()
        spoiled[0, -2, 0, 1] = special
        yield call(query, clean, spoiled, start, is_causal=True, reference=token_by_token)
        spoiled = spoiled.nan_to_num(torch.nan, torch.nan)
        yield call(query, spoiled, clean, start, is_causal=True, reference=token_by_token)


def coded(*sizes):
    """Codes, zero points and scales."""
    rows = (*sizes[:-1], 1)
    codes = torch.randint(-128, 128, sizes, dtype=torch.int8)
    return codes, torch.randint(-30, 30, rows, dtype=torch.int8), torch.rand(rows) / 100 + 0.005


@llama("custom_quantized_sdpa")
def int8_cache(operator):
    reference = in_float32(ops.custom_quantized_sdpa)
    for swaps, (start, queries, positions, heads, key_heads, depth) in product((0, 1), CACHES):
        sizes = (queries, heads), (positions, key_heads), (positions, key_heads)
        q, k, v = (coded(2, *(each[::-1] if swaps else each), depth) for each in sizes)
        for rest in options(start, queries, positions):
            parameters = *q[1:], *k[1:], *v[1:], bool(swaps)
            yield call(q[0], k[0], v[0], start, *rest, *parameters, reference=reference)
    q, k = coded(1, 2, 2, 4), coded(1, 5, 2, 4)
    causal = None, 0.0, True, None
    yield call(q[0], k[0], k[0], 4, *causal, *q[1:], *k[1:], *k[1:], refused="has 5 positions")
    yield call(q[0], k[0], k[0], 0, *causal, *q[1:], *k[1:], refused="'v_zero_points'")
    yield call(q[0], k[0], k[0], 0, *causal, *q[1:], k[1], q[2], *k[1:], refused="'k_scales'")


def update_and_attend(query, key, value, key_cache, value_cache, *rest):
    caches = key_cache.float(), value_cache.float()
    result = in_float32(ops.sdpa_with_kv_cache)(query, key, value, *caches, *rest)
    key_cache.copy_(caches[0])
    value_cache.copy_(caches[1])
    return result


@llama("sdpa_with_kv_cache")
def update_then_attend(operator):
    for dtype, (start, queries, positions, heads, key_heads, depth) in product(SINGLES, CACHES):
        sizes = [(queries, heads)] + [(queries, key_heads)] * 2 + [(positions, key_heads)] * 2
        tensors = [values(2, *each, depth, dtype=dtype) for each in sizes]
        for rest in options(start, queries, positions):
            yield call(*tensors, start, queries, *rest, reference=update_and_attend)
    new, cache = values(1, 2, 2, 4), values(1, 5, 2, 4)
    yield call(new, new, new, cache, cache, 4, 2, refused="the cache has 5 positions")
    yield call(new, new, new, cache, cache, 0, 6, refused="the cache has 5 positions")
    yield call(new, new, values(1, 2, 1, 4), cache, cache, 0, 2, refused="'value_cache'")


def hadamard(mat):
    transform = ops.fast_hadamard_transform
    return transform(mat) if mat.dtype == torch.float64 else in_float32(transform)(mat)


@llama("fast_hadamard_transform")
def both_kinds_of_size(operator):
    for dtype, size in product((*SINGLES, torch.float64), (1, 2, 8, 64, 2048, 28, 56, 28 * 32)):
        yield call(values(2, 3, size, dtype=dtype), reference=hadamard)
    yield call(values(300, 256), reference=hadamard)
    yield call(values(0, 3), reference=hadamard)
    yield call(values(2, 12), refused="a power of two")
    yield call(values(84), refused="a power of two")


@llama("gated_delta_rule", "channelwise_gated_delta_rule")
def recurrences(operator):
    op = getattr(ops, operator.removeprefix("llama::").removesuffix(".out"))

    def reference(*tensors):
        return quietly(op, *(each.float() for each in tensors))

    sizes = (2, 1, 2, 3, 2), (2, 2, 1, 16, 64), (6, 3, 40, 32, 83), (1, 1, 70, 5, 7)
    for channelwise, (heads, key_heads, tokens, depth, features) in product((0, 1), sizes):
        rows = 2, key_heads, tokens
        query = values(2, heads, tokens, depth)
        key = torch.nn.functional.normalize(values(*rows, depth), dim=-1)
        decay = 1 - torch.rand(*rows, *[depth] * channelwise) / 4
        value, beta = values(*rows, features), torch.rand(rows)
        state = values(2, key_heads, depth, features)
        yield call(query, key, value, decay, beta, state, reference=reference)
        yield call(
            query, key, value, decay.round(decimals=1) - 0.8, beta, state, reference=reference
        )
    yield call(query, key, value, decay[..., :2], beta, state, refused="'decay'")
    yield call(query, key, value, decay, beta, state.mT, refused="'initial_state'")
    yield call(query[:, :, :3], key, value, decay, beta, state, refused="'query'")


@llama("fallback")
def identity(operator):
    for dtype in REALS:
        yield call(values(2, 3, dtype=dtype), reference=ops.fallback)
