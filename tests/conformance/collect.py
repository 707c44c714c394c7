"""Gathers an operator's cases: those recorded from OpInfo, then those that cases/ generates."""

import importlib
import zlib
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import torch

import tenon

from . import opinfo
from .case import GENERATORS, Case


def select(patterns: list[str]) -> list[str]:
    """The operators whose name, with or without namespace and overload, matches a glob."""

    def matches(name: str, pattern: str) -> bool:
        short = name.partition("::")[2]
        return any(fnmatchcase(each, pattern) for each in (name, short, short.partition(".")[0]))

    return [name for name in tenon.ops() if any(matches(name, each) for each in patterns)]


def load_generators(families: list[str]) -> None:
    """Imports the named files of cases/, or all of them."""
    everything = sorted(path.stem for path in Path(__file__).with_name("cases").glob("[a-z]*.py"))
    for family in families or everything:
        importlib.import_module(f"{__package__}.cases.{family}")


def record_if_needed(operators: list[str]) -> None:
    if not all(map(opinfo.is_recorded, operators)):
        print(f"Recording OpInfo's calls in {opinfo.CACHE}", flush=True)
        opinfo.record(tenon.ops())


def in_scope(case: Case) -> bool:
    """Complex numbers are in scope only for the operators that declare them."""
    dtypes = [tensor.dtype for tensor in case.tensors()]
    dtypes += [case.result_dtype, case.arguments.get("dtype")]
    has_complex = any(dtype is not None and dtype.is_complex for dtype in dtypes)
    return not has_complex or "complex64" in tenon.operator(case.operator).dtypes


def generated_cases(operator: str) -> Iterator[Case]:
    names = [argument.name for argument in tenon.operator(operator).arguments]
    for generator in GENERATORS[operator]:
        source = f"{generator.__module__.rpartition('.')[2]}.{generator.__name__}"
        torch.manual_seed(zlib.crc32(f"{operator} {source}".encode()))
        for case in generator(operator):
            arguments = dict(zip(names, case.positional, strict=False)) | case.arguments
            state = (
                torch.get_rng_state()
            )  # replaying a random operator must not change what follows
            yield replace(case, operator=operator, arguments=arguments, source=source)
            torch.set_rng_state(state)


def cases_of(operator: str) -> Iterator[Case]:
    yield from filter(in_scope, opinfo.recorded_cases(operator))
    yield from generated_cases(operator)
