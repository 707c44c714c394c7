"""How far a result may be from PyTorch's. This is the only place that says so.

A float passes if it is close to PyTorch's own answer or to its float64 answer, since PyTorch is
sometimes the less exact. Integers and bools must be equal, and NaN matches NaN. For floats, where
one unit is the dtype's epsilon times the expected magnitude:

    EXACT        no error: the operator moves, selects or rounds to whole numbers
    ARITHMETIC   1 unit
    ELEMENTARY   4 units, or 1 for a half, which is computed in float32 and rounded once
    COMPOUND     the same, plus 1e-6 absolute, scaled down for float64
    SUMMING      1 unit, plus 32 epsilons of float32 (or float64) at the scale of the terms. That
                 scale is the largest result, for these inputs or for their magnitudes.
"""

from enum import Enum
from functools import cache
from typing import NamedTuple

import torch

from .overloads import base_name


class Rule(Enum):
    EXACT = ""
    ARITHMETIC = """add sub rsub mul div reciprocal sqrt arange leaky_relu round remainder fmod
        native_dropout choose_qparams choose_qparams_per_token_asymmetric dequantize_per_tensor
        dequantize_per_channel dequantize_per_token embedding_byte embedding_2bit embedding_4bit"""
    ELEMENTARY = """acos acosh asin asinh atan atan2 atanh cos cosh erf exp expm1 log log10 log1p
        log2 pow polar angle rsqrt sigmoid sin sinh tan tanh"""
    COMPOUND = "elu gelu glu logit silu"
    SUMMING = """sum mean prod var var_mean cumsum cumprod softmax log_softmax cdist_forward
        pdist_forward native_batch_norm_legit native_batch_norm_legit_no_training native_group_norm
        native_group_norm_backward native_layer_norm native_layer_norm_backward mm bmm addmm linear
        mixed_mm mixed_linear convolution convolution_backward col2im avg_pool1d avg_pool2d
        avg_pool2d_backward avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
        adaptive_avg_pool2d_backward max_pool2d_with_indices_backward grid_sampler_2d
        upsample_bilinear2d upsample_bilinear2d_aa upsample_bicubic2d fft_r2c fft_c2r embedding_bag
        embedding_bag_forward_only grid_sampler_3d upsample_bicubic2d_aa fft_c2c logcumsumexp
        embedding_dense_backward index_put scatter_add scatter_reduce custom_sdpa
        custom_quantized_sdpa sdpa_with_kv_cache fast_hadamard_transform gated_delta_rule
        channelwise_gated_delta_rule"""


SUMMING_EPSILONS = 32
COMPOUND_ABSOLUTE = 1e-6


class Tolerance(NamedTuple):
    relative: float
    absolute: float


@cache
def rule_of(operator: str) -> Rule:
    if operator.startswith("tenon::"):  # fusions of the others
        return Rule.SUMMING
    name = base_name(operator).strip("_")
    return next((rule for rule in Rule if name in rule.value.split()), Rule.EXACT)


def tolerance(rule: Rule, dtype: torch.dtype, scale: float) -> Tolerance:
    """For a result that is computed in `dtype`; `scale` matters to SUMMING only."""
    if not (dtype.is_complex or (dtype.is_floating_point and rule is not Rule.EXACT)):
        return Tolerance(0, 0)
    info = torch.finfo(dtype)
    single = torch.finfo(torch.float32).eps
    working = min(info.eps, single)
    # Even the product or the magnitude of complex numbers rounds several times.
    several = dtype.is_complex or rule in (Rule.ELEMENTARY, Rule.COMPOUND)
    relative = info.eps * (4 if several and info.eps <= single else 1)
    absolute = {
        Rule.COMPOUND: COMPOUND_ABSOLUTE * working / single,
        Rule.SUMMING: SUMMING_EPSILONS * working * scale,
    }.get(rule, 0)
    return Tolerance(relative, absolute + relative * info.smallest_normal)
