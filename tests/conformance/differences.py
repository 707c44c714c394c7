"""Every way in which Tenon deliberately differs from PyTorch, with the reason."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import torch

from .case import Case


@dataclass(frozen=True)
class Difference:
    """Explains mismatches of one `kind` (see MismatchError) in the cases for which `when` holds.

    `when` gets the case and the text of the mismatch.
    """

    operators: str  # names without "aten::", between spaces
    kind: str
    reason: str
    when: Callable[[Case, str], bool]


DIFFERENCES: list[Difference] = [
    # Pointwise
    Difference(
        "mul.out",
        "value",
        "where both terms of a complex product overflow, their difference is NaN, not either one",
        lambda case, text: bool(
            re.search(r"is \((nan.infj|-?inf.nanj)\), not \(-?inf.infj\)", text)
        ),
    ),
    Difference(
        "sigmoid.out",
        "value",
        "a subnormal sigmoid is given, where PyTorch's exp(-x) overflows and leaves 0",
        lambda case, text: bool(re.search(r"is \d[.\d]*e-3(09|[12]\d), not 0.0 ", text)),
    ),
    Difference(
        "complex.out polar.out view_as_complex_copy.out",
        "refused",
        "Tenon has no complex32.",
        lambda case, _: all(each.dtype == torch.float16 for each in case.tensors()),
    ),
    Difference(
        "randn_like.out",
        "refused",
        "PyTorch skips its check of the dtype when there is nothing to draw.",
        lambda case, _: case.arguments["self"].numel() == 0,
    ),
    # Movement
    Difference(
        " ".join(f"{mode}_pad{n}d.out" for mode in ("reflection", "replication") for n in "123"),
        "accepted",
        "ExecuTorch takes bool.",
        lambda _, text: "not implemented for 'Bool'" in text,
    ),
    # Reductions
    Difference(
        "_cdist_forward.out _pdist_forward.out",
        "accepted",
        "ExecuTorch takes halves here.",
        lambda _, text: bool(re.search("not implemented for '(Half|BFloat16)'", text)),
    ),
    # Matrix products and convolution
    Difference(
        "convolution.out",
        "accepted",
        "ExecuTorch convolves every integer dtype, transposed and dilated too.",
        lambda case, text: "not implemented for" in text and "'Bool'" not in text,
    ),
    Difference(
        "mm.out bmm.out addmm.out linear.out",
        "refused",
        "PyTorch skips its refusal of bools when there is nothing to multiply.",
        lambda case, text: "bool" in text and any(each.numel() == 0 for each in case.tensors()),
    ),
    # Pooling and resampling
    Difference(
        "adaptive_avg_pool1d.out _adaptive_avg_pool2d.out",
        "refused",
        "PyTorch skips its check of the dtype for an empty batch.",
        lambda case, _: case.arguments["self"].numel() == 0,
    ),
    Difference(
        """_adaptive_avg_pool2d.out upsample_nearest2d.vec_out upsample_bilinear2d.vec_out
        _upsample_bilinear2d_aa.out grid_sampler_2d.out""",
        "accepted",
        "ExecuTorch takes more dtypes here, though never bool.",
        lambda _, text: "not implemented for" in text and "'Bool'" not in text,
    ),
]

# Outs whose contents PyTorch leaves to whichever of its code paths runs.
UNSPECIFIED_OUTS: dict[str, tuple[int, ...]] = {}


def explanation(case: Case, kind: str, text: str) -> str | None:
    name = case.operator.removeprefix("aten::")
    for each in DIFFERENCES:
        if name in each.operators.split() and kind == each.kind and each.when(case, text):
            return each.reason
    return None
