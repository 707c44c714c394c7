"""Decides whether Tenon's results are right answers to a case."""

from typing import Any

import numpy as np
import torch

from .case import Case, describe
from .differences import UNSPECIFIED_OUTS
from .oracle import Oracle, Results
from .overloads import base_name
from .tolerance import Rule, Tolerance, rule_of, tolerance

# These promise a shape and a dtype only; their cases check the rest with `check`.
UNPREDICTABLE = frozenset(
    {"empty", "empty_strided", "_empty_dim_order", "rand", "randn", "randperm"}
    | {"rand_like", "randn_like", "randint", "exponential", "multinomial"}
)


def may_break_ties_freely(case: Case) -> bool:
    """Whether, among equal elements, the call may give the index of any."""
    selects = base_name(case.operator) in {"topk", "median", "sort", "kthvalue"}
    return selects and case.operator != "aten::median.out" and not case.arguments.get("stable")


class MismatchError(Exception):
    """`kind` is "accepted", "refused", "shape", "dtype", "value" or "contract"."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


def bits(value: Any) -> Any:
    """Something that is equal for two results only if they are the same to the bit."""
    if isinstance(value, list):
        return [bits(item) for item in value]
    if not isinstance(value, torch.Tensor):
        return repr(value)
    plain = value.view(torch.int16) if value.dtype == torch.bfloat16 else value
    return value.dtype, value.shape, plain.numpy(force=True).tobytes()


def elements(tensor: torch.Tensor) -> Any:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64).numpy(force=True)


def largest_finite(*tensors: torch.Tensor) -> float:
    magnitudes = (np.abs(elements(tensor)) for tensor in tensors)
    return max(float(np.max(each, initial=0, where=np.isfinite(each))) for each in magnitudes)


def far_from(actual: torch.Tensor, expected: torch.Tensor, allowed: Tolerance) -> Any:
    """A mask of the elements that are outside the tolerance."""
    expected = expected.to(actual.dtype)
    if not (actual.is_floating_point() or actual.is_complex()):
        return (actual != expected).numpy()
    ours, theirs = elements(actual), elements(expected)
    with np.errstate(all="ignore"):
        near = np.abs(ours - theirs) <= allowed.absolute + allowed.relative * np.abs(theirs)
    near &= np.isfinite(theirs)
    if actual.is_complex():  # beside an infinite part, the other is judged on its own
        parts = (torch.view_as_real(each.resolve_conj()) for each in (actual, expected))
        near |= np.isinf(theirs) & ~far_from(next(parts), next(parts), allowed).any(-1)
    return ~(near | (ours == theirs) | np.isnan(ours) & np.isnan(theirs))


def coarser(first: torch.dtype, second: torch.dtype) -> torch.dtype:
    inexact = [dtype for dtype in (first, second) if dtype.is_floating_point or dtype.is_complex]
    return max(inexact, key=lambda dtype: torch.finfo(dtype).eps, default=first)


def full_tolerance(oracle: Oracle, index: int, dtype: torch.dtype) -> Tolerance:
    """For result `index`, allowing for what cancels in a sum."""
    rule, terms = rule_of(oracle.case.operator), [oracle.results[index]]
    if oracle.case.operator == "aten::abs.out" and oracle.case.arguments["self"].is_complex():
        rule = Rule.ELEMENTARY  # a square root
    if rule is Rule.SUMMING and oracle.uncancelled:
        terms.append(oracle.uncancelled[index])
    return tolerance(rule, dtype, largest_finite(*terms))


def judge_values(oracle: Oracle, index: int, actual: torch.Tensor, *answers: torch.Tensor) -> None:
    """Each element must be near one of `answers`, or near the float64 answer."""
    dtype = coarser(actual.dtype, oracle.results[index].dtype)
    quick = tolerance(rule_of(oracle.case.operator), dtype, largest_finite(answers[0]))
    if not far_from(actual, answers[0], quick).any():
        return
    inexact = oracle.results[index].is_floating_point() or oracle.results[index].is_complex()
    if inexact and oracle.precise and oracle.precise[index].shape == actual.shape:
        answers += (oracle.precise[index],)
    allowed = full_tolerance(oracle, index, dtype)
    wrong = np.all([far_from(actual, each, allowed) for each in answers], axis=0)
    if wrong.any():
        at = tuple(int(i) for i in np.argwhere(wrong)[0])
        expected = " or ".join(dict.fromkeys(repr(each[at].item()) for each in answers))
        detail = f"result {index} at {list(at)} is {actual[at].item()!r}, not {expected}"
        inputs = [each[at].item() for each in oracle.case.tensors() if each.shape == actual.shape]
        detail += f" (inputs there: {inputs})" if inputs else ""
        raise MismatchError("value", f"{detail}; {wrong.sum()} of {wrong.size} are wrong")


def judge_selection(oracle: Oracle, values: torch.Tensor, indices: torch.Tensor) -> None:
    arguments = oracle.case.arguments
    source, dim, expected = arguments["self"], arguments.get("dim", -1), oracle.results[0]
    if not arguments.get("sorted", True):
        judge_values(oracle, 0, values.sort(dim).values, expected.sort(dim).values)
    else:
        judge_values(oracle, 0, values, expected)
    if values.dim() < source.dim():
        values, indices = values.unsqueeze(dim), indices.unsqueeze(dim)
    length = source.size(dim) if source.dim() else 1
    repeated = indices.dim() and (indices.sort(dim).values.diff(dim=dim) == 0).any()
    if repeated or ((indices < 0) | (indices >= length)).any():
        raise MismatchError("value", "an index is repeated or out of range")
    if far_from(source.gather(dim, indices), values, Tolerance(0, 0)).any():
        raise MismatchError("value", "the indices do not lead to the values")


def specified(oracle: Oracle) -> list[int]:
    """The indices of the results that PyTorch defines."""
    unspecified = UNSPECIFIED_OUTS.get(oracle.case.operator, ())
    indexed = enumerate(oracle.results)
    return [index for index, result in indexed if result is not None and index not in unspecified]


def is_predictable(oracle: Oracle) -> bool:
    case = oracle.case
    return base_name(case.operator) not in UNPREDICTABLE and bool(case.reference or not case.check)


def judge(oracle: Oracle, results: Results) -> None:
    """Raises MismatchError unless `results` are right."""
    if (oracle.results or not oracle.case.check) and len(results) != len(oracle.results):
        raise MismatchError("shape", f"{len(results)} results, not {len(oracle.results)}")
    pairs = [(index, results[index], oracle.results[index]) for index in specified(oracle)]
    for index, actual, expected in pairs:
        if not isinstance(expected, torch.Tensor):
            if bits(actual) != bits(expected):
                raise MismatchError("value", f"returned {actual!r}, not {expected!r}")
        elif (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            kind = "shape" if actual.shape != expected.shape else "dtype"
            detail = f"result {index} is {describe(actual)}, not {describe(expected)}"
            raise MismatchError(kind, detail)
    if oracle.case.check:
        try:
            oracle.case.check(*results)
        except AssertionError as error:
            raise MismatchError("value", f"the case's check failed: {error}") from None
    if not is_predictable(oracle) or all(bits(ours) == bits(theirs) for _, ours, theirs in pairs):
        return
    if may_break_ties_freely(oracle.case):
        judge_selection(oracle, *results)
        return
    for index, actual, expected in pairs:
        judge_values(oracle, index, actual, expected)
