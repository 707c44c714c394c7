"""Runs one case through Tenon in every way that must give the right answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from math import prod
from typing import Any

import torch

import tenon
from tenon.context import current
from tenon.library import Type

from .case import REALS, Case, describe, map_tensors
from .judge import MismatchError, bits, is_predictable, judge, judge_values, specified
from .layouts import Guarded, Layout, channels_last, contiguous, laid_out, scattered
from .oracle import Oracle, Results, out_chooses_dtype
from .overloads import base_name, functional

# An odd count splits work unevenly. Fewer elements than this are never split.
THREADS = 3
MIN_THREADED_ELEMENTS = 512

# Their answer, or whether they have one, depends on the input's strides.
READS_STRIDES = frozenset({"as_strided_copy", "et_view", "et_copy_index"})


@cache
def other_isas() -> list[str]:
    return tenon.isas()[:-1]


class Replay:
    """`variant` names the way in which the case is being run, for a failure's report."""

    def __init__(self, case: Case, index: int) -> None:
        self.case = case
        self.index = index
        self.variant = "PyTorch"
        self.calls = 0
        self.oracle = Oracle(case)
        self.operator = self.oracle.operator
        self.outs: list[tuple[tuple[int, ...], torch.dtype]] = []
        self.first: Any = None  # the bits of the first right answer

    def run(self) -> None:
        """Raises MismatchError at the first thing that is wrong."""
        self.variant = "as given"
        if self.oracle.refusal:
            self.expect_refusal()
            return
        before = bits([*self.case.tensors()])
        try:
            self.run_variants()
        except tenon.KernelError as error:
            raise MismatchError("refused", str(error)) from None
        if bits([*self.case.tensors()]) != before:
            raise MismatchError("contract", "an input was changed")

    def run_variants(self) -> None:
        self.plan_outs()
        self.verify(self.call(self.case.arguments))
        for isa in other_isas():
            with self.setting(isa, isa=isa):
                self.verify(self.call(self.case.arguments))
        self.vary_threads()
        if base_name(self.case.operator) not in READS_STRIDES:
            self.vary_layouts()
        if len(self.oracle.out_names) == len(self.outs) == 1 and is_predictable(self.oracle):
            self.alias_out()
            if functional(self.case.operator) and not out_chooses_dtype(self.case.operator):
                self.vary_out_dtype()

    def expect_refusal(self) -> None:
        arguments = dict(self.case.arguments)
        for name in self.oracle.in_place:
            arguments[name] = arguments[name].clone()
        if self.case.result_dtype:
            arguments[self.oracle.out_names[0]] = torch.empty(0, dtype=self.case.result_dtype)
        self.calls += 1
        try:
            self.operator(**arguments)
        except tenon.KernelError as error:
            if (self.case.refused or "") not in str(error):
                raise MismatchError("contract", f"no {self.case.refused!r} in: {error}") from None
        else:
            raise MismatchError("accepted", f"must be refused: {self.oracle.refusal}")

    def plan_outs(self) -> None:
        if not self.oracle.out_names:
            return
        if not self.operator.has_shape_function:
            self.outs = [(out.shape, out.dtype) for out in self.oracle.results]
            return
        chosen = self.case.result_dtype
        if self.oracle.results and out_chooses_dtype(self.case.operator):
            chosen = self.oracle.results[0].dtype
        given = {self.oracle.out_names[0]: torch.empty(0, dtype=chosen)} if chosen else {}
        plan = self.operator.infer(**self.case.arguments, **given)
        self.outs = [(spec.shape, getattr(torch, spec.dtype)) for spec in plan.outs]
        if chosen:
            self.outs[0] = self.outs[0][0], chosen

    def call(
        self, inputs: dict[str, Any], layout: Layout = contiguous, out: torch.Tensor | None = None
    ) -> Results:
        """Calls into `out`, or into guarded garbage, and checks the guards and the scratch."""
        guarded = [] if out is not None else [Guarded(*each, layout) for each in self.outs]
        outs = [each.tensor for each in guarded] if out is None else [out]
        written = {name: laid_out(inputs[name], layout) for name in self.oracle.in_place}
        arguments = inputs | written | self.name_outs(outs)
        scratch = current().struct.scratch
        scratch.peak = 0
        tenon.manual_seed(self.index)
        self.calls += 1
        returned = self.operator(**arguments)
        if not all(each.is_intact() for each in guarded):
            raise MismatchError("contract", "wrote outside an out's elements")
        if (peak := scratch.peak) and self.operator.has_shape_function:
            bound = self.operator.infer(**arguments).scratch
            if peak > bound:
                raise MismatchError("contract", f"took {peak} bytes of scratch, promised {bound}")
        return [*outs, *written.values()] if self.oracle.out_names or written else [returned]

    def name_outs(self, outs: list[torch.Tensor]) -> dict[str, Any]:
        given = [outs] if self.has_out_list() else outs
        return dict(zip(self.oracle.out_names, given, strict=False))

    def has_out_list(self) -> bool:
        return self.operator.arguments[-1].type == Type.TENSOR_LIST

    def verify(self, results: Results) -> Any:
        found = bits(results)
        if found != self.first:
            judge(self.oracle, results)
        self.first = self.first or found
        return found

    @contextmanager
    def setting(self, variant: str, isa: str | None = None, threads: int = 1) -> Iterator[None]:
        self.variant = variant
        tenon.set_isa(isa)
        tenon.set_num_threads(threads)
        try:
            yield
        finally:
            tenon.set_isa(None)
            tenon.set_num_threads(1)

    def vary_threads(self) -> None:
        sizes = [tensor.shape for tensor in self.case.tensors()] + [shape for shape, _ in self.outs]
        if max(map(prod, sizes), default=0) < MIN_THREADED_ELEMENTS:
            return
        with self.setting(f"{THREADS} threads", threads=THREADS):
            if bits(self.call(self.case.arguments)) != self.first:
                raise MismatchError("contract", "the bits differ from those of one thread")

    def vary_layouts(self) -> None:
        """Like layouts, then unlike ones, which differ from case to case."""
        unlike = (scattered, contiguous), (contiguous, scattered), (channels_last, contiguous)
        pairs = (scattered, scattered), (channels_last, channels_last), unlike[self.index % 3]
        for inputs, outs in pairs:
            self.variant = f"{inputs.__name__} inputs, {outs.__name__} outs"
            arguments = map_tensors(partial(laid_out, layout=inputs), self.case.arguments)
            self.verify(self.call(arguments, outs))

    def alias_out(self) -> None:
        """An out that is an input must be right; only elementwise operators may not refuse it."""
        alike = (
            name
            for name, value in self.case.arguments.items()
            if isinstance(value, torch.Tensor) and (value.shape, value.dtype) == self.outs[0]
        )
        name = next(alike, None)
        if name is None or base_name(self.case.operator) in READS_STRIDES:
            return
        self.variant = f"out is {name}"
        out = laid_out(self.case.arguments[name], contiguous)
        try:
            self.verify(self.call(self.case.arguments | {name: out}, out=out))
        except tenon.KernelError:
            op = functional(self.case.operator)
            if op and torch.Tag.pointwise in op.tags:
                raise

    def vary_out_dtype(self) -> None:
        """Accepts what PyTorch's out variant does, and beyond that only what can be cast to."""
        shape, natural = self.outs[0]
        dtype = REALS[self.index % len(REALS)]
        if dtype == natural or self.case.reference or not specified(self.oracle):
            return
        self.variant = f"{describe(dtype)} out"
        theirs = self.oracle.into(dtype)
        try:
            [ours] = self.call(self.case.arguments, out=Guarded(shape, dtype, contiguous).tensor)
        except tenon.KernelError:
            if theirs is None or not torch.can_cast(natural, dtype):
                return
            raise
        if theirs is None and not torch.can_cast(natural, dtype):
            raise MismatchError("accepted", f"{describe(natural)} cannot be cast to this out")
        answers = [each for each in (theirs, self.oracle.results[0]) if each is not None]
        if bits(ours) != bits(answers[0]):
            answers += self.oracle.rounded_once(dtype)
            judge_values(self.oracle, 0, ours, *(each.reshape(shape) for each in answers))
