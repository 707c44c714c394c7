"""What PyTorch answers to a case."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch

import tenon

from .case import Case, map_tensors
from .overloads import functional, overload, takes_tensor_options
from .tolerance import Rule, rule_of

# The outs in order, or the returned value; then the arguments that are written in place.
Results = list[Any]

REFUSALS = (RuntimeError, ValueError, IndexError, TypeError, AssertionError, ArithmeticError)

WIDEST = {
    torch.float16: torch.float64,
    torch.bfloat16: torch.float64,
    torch.float32: torch.float64,
    torch.complex64: torch.complex128,
}


def widen(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(WIDEST.get(tensor.dtype, tensor.dtype))


def magnitude(tensor: torch.Tensor) -> torch.Tensor:
    inexact = tensor.is_floating_point() or tensor.is_complex()
    return widen(tensor.abs().to(tensor.dtype)) if inexact else tensor


def out_chooses_dtype(operator: str) -> bool:
    """Whether this is a factory or a cast, whose result has whichever dtype the out has."""
    op = functional(operator)
    return op is not None and takes_tensor_options(op)


class Oracle:
    """`results` if PyTorch accepts the case; otherwise its `refusal`."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.operator = tenon.operator(case.operator)
        self.in_place = [arg.name for arg in self.operator.arguments if arg.is_in_place]
        self.out_names = [arg.name for arg in self.operator.arguments if arg.is_out]
        self.results: Results = []
        self.refusal = None if case.refused is None else "the case says so"
        if not (case.reference or case.check or self.refusal or functional(case.operator)):
            raise LookupError(f"{case.operator} is not PyTorch's: its cases need a reference")
        try:
            if not self.refusal and (case.reference or functional(case.operator)):
                self.results = self._evaluate(case.arguments, case.result_dtype)
        except REFUSALS as error:
            if case.reference:
                raise
            self.refusal = str(error).partition("\n")[0]

    @cached_property
    def precise(self) -> Results | None:
        """The results when every float is a float64."""
        elementary = rule_of(self.case.operator) is Rule.ELEMENTARY
        if elementary and self.results[0].is_floating_point():  # integers stand for floats too
            return self._widened(torch.Tensor.double)
        return self._widened(widen)

    @cached_property
    def uncancelled(self) -> Results | None:
        """The results for the inputs' magnitudes, which bound the rounding error of a sum."""
        return self._widened(magnitude)

    def into(self, dtype: torch.dtype) -> torch.Tensor | None:
        """What PyTorch's own out variant writes to an out of `dtype`, unless it refuses."""
        out = torch.zeros(self.results[0].shape, dtype=dtype)
        try:
            overload(self.case.operator)(**self.case.arguments, **{self.out_names[0]: out})
        except REFUSALS:
            return None
        return out

    def rounded_once(self, dtype: torch.dtype) -> list[torch.Tensor]:
        """For an out of `dtype`: the float64 answer, as it is and through the natural dtype."""
        natural = self.results[0].dtype
        if not (natural.is_floating_point and dtype.is_floating_point):
            return []
        answers = [each[0].to(natural) for each in [self.precise] if each]
        if len([*self.case.tensors()]) == 1:  # an integer too is first made a float64
            answers += [each[0] for each in [self._widened(torch.Tensor.double)] if each]
        return answers

    def _widened(self, convert: Callable[[torch.Tensor], torch.Tensor]) -> Results | None:
        arguments = map_tensors(convert, self.case.arguments)
        if arguments.get("dtype") in WIDEST and "self" in arguments:  # it casts, then reduces
            arguments["self"] = widen(arguments["self"].to(arguments["dtype"]))
            arguments["dtype"] = WIDEST[arguments["dtype"]]
        dtype = self.case.result_dtype
        if out_chooses_dtype(self.case.operator):
            dtype = WIDEST.get(self.results[0].dtype, dtype)
        try:
            return self._evaluate(arguments, dtype)
        except REFUSALS:
            return None

    def _evaluate(self, arguments: dict[str, Any], dtype: torch.dtype | None) -> Results:
        written = {name: arguments[name].clone() for name in self.in_place}
        arguments = arguments | written
        if self.case.reference:
            inputs = self.operator.bind((), arguments)
            answer = self.case.reference(*inputs[: len(inputs) - len(self.out_names)])
        else:
            op = functional(self.case.operator)
            options = {"dtype": dtype} if takes_tensor_options(op) else {}
            answer = op(**arguments, **options)
        if written and not self.out_names:
            return [*written.values()]
        return [*(answer if isinstance(answer, list | tuple) else [answer]), *written.values()]
