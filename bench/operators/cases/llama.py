"""ExecuTorch's operators for language models, beside its own kernels.

Called from Python, its attention and delta rule log in each call, and that counts in their time.
"""

from collections.abc import Callable, Iterator
from typing import Any

import executorch.extension.pybindings.portable_lib  # noqa: F401 (the next import needs it)
import torch
from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401

from ..table import Draw, Timed, family, timed


def llama(*names: str) -> Callable[..., Any]:
    return family("llama", *(f"llama::{name}.out" for name in names))


def own_kernel(operator: str, outs: int = 1) -> Callable[..., Any]:
    op = getattr(torch.ops.llama, operator.removeprefix("llama::").removesuffix(".out"))
    return lambda *arguments: op(*arguments[:-outs])


@llama("update_cache", "update_cache_with_indices")
def update(operator: str, draw: Draw) -> Iterator[Timed]:
    value = draw.values(draw.shape([1, None, *draw.pick((2, 8), (3, 64), (8, 128))]))
    tokens = value.shape[1]
    cache = draw.values([1, tokens + 8, *value.shape[2:]])
    indices = [torch.arange(tokens).flip(0)[None]] if "indices" in operator else []
    yield timed("float32", value, cache, 8, *indices, peer=own_kernel(operator), compared=[])


@llama("custom_sdpa", "custom_quantized_sdpa", "sdpa_with_kv_cache")
def attention(operator: str, draw: Draw) -> Iterator[Timed]:
    heads, key_heads, depth = draw.pick((2, 1, 8), (9, 3, 64), (32, 8, 128))
    prompt = draw.count(4, 100, 500)
    for label, start, queries in ("prefill", 0, prompt), ("decode", draw.count(4, 120, 4000), 1):
        new, cached = [1, queries, key_heads, depth], [1, start + queries + 8, key_heads, depth]
        shapes = [1, queries, heads, depth], cached, cached
        named: dict[str, Any] = {}
        if "quantized" in operator:
            arguments = [*(draw.values(shape, torch.int8, -128, 128) for shape in shapes), start]
            for name, shape in zip("qkv", shapes, strict=True):
                named[f"{name}_zero_points"] = draw.values([*shape[:3], 1], torch.int8, -9, 9)
                named[f"{name}_scales"] = draw.values([*shape[:3], 1], low=0.005, high=0.01)
        elif "kv_cache" in operator:
            tensors = map(draw.values, (shapes[0], new, new, cached, cached))
            arguments = [*tensors, start, queries]
        else:
            arguments = [*map(draw.values, shapes), start]
        flops = 4 * heads * depth * queries * (start + (queries + 1) / 2)
        peer = own_kernel(operator)
        yield timed(label, *arguments, is_causal=True, flops=flops, peer=peer, **named)


@llama("fast_hadamard_transform")
def hadamard(operator: str, draw: Draw) -> Iterator[Timed]:
    sizes = {"2^n": draw.pick(16, 2048, 8192), "28 * 2^n": 28 * draw.pick(2, 128, 512)}
    for label, size in sizes.items():
        yield timed(label, draw.values(draw.shape([None, size])), peer=own_kernel(operator))


@llama("gated_delta_rule", "channelwise_gated_delta_rule")
def delta_rule(operator: str, draw: Draw) -> Iterator[Timed]:
    heads, depth = draw.pick((1, 4), (2, 64), (8, 128))
    rows = [1, heads, draw.count(2, 32, 256)]
    query, key, value = (draw.values([*rows, depth]) / depth**0.5 / 2 for _ in range(3))
    decay = draw.values([*rows, depth] if "channelwise" in operator else rows, low=0.9, high=1)
    beta, state = draw.values(rows, low=0, high=1), draw.values([1, heads, depth, depth])
    flops, peer = 7 * key.numel() * depth, own_kernel(operator, outs=2)
    yield timed("float32", query, key, value, decay, beta, state, flops=flops, peer=peer)


@llama("fallback")
def identity(operator: str, draw: Draw) -> Iterator[Timed]:
    yield timed("float32", draw.values(draw.shape(3)), peer=lambda x, out: out.copy_(x))
