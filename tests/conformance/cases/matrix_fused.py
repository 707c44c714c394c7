"""The fused products.

A packed weight suits one instruction set alone, so the operators that make or
take one have only their refusals here; the C tests compare them with the plain ones.
"""

import torch

from ..case import call, cases, values


@cases("tenon::pack_weight.out")
def mismatched_channels(operator):
    yield call(values(4, 3), values(3), refused="'scale'")
    yield call(values(4, 3, 1), None, 3, refused="'groups'")


@cases("tenon::linear.out")
def unpacked_weight(operator):
    yield call(values(2, 3), values(4, 3), 4, refused="as packed for")


@cases("tenon::convolution.out")
def unpacked_kernel(operator):
    weight = values(4, 3, 2)
    yield call(values(1, 3, 5), weight, [4, 3, 2], None, [1], [0], [1], 1, refused="as packed for")


def quantized_input(*sizes):
    return values(*sizes, dtype=torch.int8), values(1), values(1, dtype=torch.int32)


@cases("tenon::quantized_linear.out")
def unpacked_codes(operator):
    weight = values(4, 3, dtype=torch.int8)
    yield call(*quantized_input(2, 3), weight, 4, refused="as packed for")


@cases("tenon::quantized_convolution.out")
def unpacked_kernel_of_codes(operator):
    weight, options = values(4, 3, 2, dtype=torch.int8), ([1], [0], [1], 1)
    yield call(*quantized_input(1, 3, 5), weight, [4, 3, 2], None, *options, refused="packed for")


def quantize_tokens(tokens):
    """As XNNPACK does it, in float32."""
    low, high = tokens.amin(-1, True).clamp(max=0), tokens.amax(-1, True).clamp(min=0)
    inverse = torch.where(low == high, 1, torch.tensor(255.0) / (high - low))
    zero_points = (-128 - low * inverse).round().clamp(-128, 127)
    codes = ((tokens * inverse).round() + zero_points).clamp(-128, 127)
    return codes.to(torch.int8), 1 / inverse, zero_points.int()


@cases("tenon::quantize_tokens.out")
def tokens_of_any_range(operator):
    for length in 1, 7, 64, 203:
        tokens = values(2, 3, length)
        for each in tokens, tokens.abs(), -tokens.abs() * 1e20, tokens * 0:
            yield call(each, reference=quantize_tokens)
    yield call(values(), refused="dimensions")


def dequantize_4bit(weight, scales):
    codes = torch.stack([weight & 15, weight >> 4], -1).float() - 8
    return (codes.reshape(*scales.shape, -1) * scales[..., None].float()).flatten(1)


@cases("tenon::dequantize_4bit.out")
def groups_of_nibbles(operator):
    weight = torch.randint(256, (5, 48), dtype=torch.uint8)
    for groups, dtype in (1, torch.float32), (3, torch.bfloat16), (48, torch.float16):
        yield call(weight, values(5, groups, dtype=dtype), reference=dequantize_4bit)
    yield call(weight, values(5, 7), refused="equal groups")


def attention(query, key, value, mask, scale, zero_masked_rows, hidden=None):
    sharing = query.shape[1] // key.shape[1]
    key, value = (each.double().repeat_interleave(sharing, 1) for each in (key, value))
    scores = query.double() @ key.mT * scale
    scores = scores if hidden is None else scores.masked_fill(hidden, 0)
    scores = scores + (0 if mask is None else mask)
    weights = scores.softmax(-1)
    if zero_masked_rows:
        weights = weights.masked_fill((scores == -torch.inf).all(-1, keepdim=True), 0)
    return (weights @ value).to(query.dtype)


@cases("tenon::attention.out")
def heads_and_masks(operator):
    for queries, keys, depth, features in (
        (2, 3, 4, 2),
        (1, 150, 64, 64),
        (3, 70, 20, 24),
        (70, 70, 32, 80),
        (27, 700, 8, 16),
        (1, 600, 32, 16),
        (2, 0, 4, 4),
        (2, 3, 0, 4),
    ):
        query = values(2, queries, 4, depth).transpose(1, 2)
        key, value = values(2, 2, keys, depth), values(2, 2, keys, features)
        scale = max(depth, 1) ** -0.5
        causal = torch.full((queries, keys), -torch.inf).triu(0)
        padding = values(2, 1, 1, keys).masked_fill(torch.arange(keys) > keys // 2, -torch.inf)
        for mask in (None, causal, padding, values(queries, 1)):
            for zeros in (False, True):
                yield call(query, key, value, mask, scale, zeros, reference=attention)
            for half in torch.float16, torch.bfloat16:
                yield call(query, key.to(half), value.to(half), mask, scale, reference=attention)
    heads = values(1, 2, 2, 2)
    yield call(values(1, 3, 2, 2), heads, heads, None, 1.0, refused="divides")
    yield call(heads, heads, heads, values(3), 1.0, refused="'mask'")


def spoiled(tensor, special):
    """`tensor` with one special value in its last token."""
    tensor = tensor.clone()
    tensor[0, 0, -1, 1] = special
    return tensor


@cases("tenon::attention.out", "tenon::attention.hidden_out")
def special_values_behind_a_mask(operator):
    for queries, keys in (1, 40), (3, 9), (60, 70), (2, 300), (30, 300):
        query, key, value = values(1, 2, queries, 20), values(1, 1, keys, 20), values(1, 1, keys, 5)
        causal = torch.ones(queries, keys, dtype=torch.bool).triu(1)
        for hidden in causal, torch.arange(keys) > 3, causal[:, -1:] & causal[:, 2:3]:
            more = [hidden] if "hidden" in operator else []
            for fill in -torch.inf, -8.0:
                mask = torch.zeros(hidden.shape).masked_fill(hidden, fill)
                for special in torch.nan, torch.inf:
                    for inputs in (
                        (spoiled(query, special), key, value),
                        (query, spoiled(key, special), value),
                        (query, key, spoiled(value, torch.nan)),
                    ):
                        yield call(*inputs, mask, 0.25, True, *more, reference=attention)
    if "hidden" in operator:
        yield call(query, key, value, None, 0.25, False, causal, reference=attention)
        yield call(query, key, value, None, 1.0, False, causal.T, refused="'hidden'")
