"""Writes recorded.bin: a few cases of every operator with PyTorch's answers, for `make check`.

recorded.h describes the format.
"""

import random
import struct
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import IntEnum
from itertools import zip_longest
from pathlib import Path
from typing import Any

import torch

import tenon
from tenon.library import DTYPE_CODES, Type
from tenon.library import TnValue as Box
from tenon.operators import Argument
from tenon.tensors import ConversionError
from tenon.values import unbox

from .case import Case, describe, map_tensors
from .collect import cases_of, load_generators, record_if_needed
from .differences import explanation
from .judge import (
    MismatchError,
    far_from,
    full_tolerance,
    is_predictable,
    largest_finite,
    may_break_ties_freely,
    specified,
)
from .oracle import Oracle
from .overloads import base_name
from .replay import READS_STRIDES, Replay
from .tolerance import Tolerance

PATH = Path(__file__).with_name("recorded.bin")
BYTES_PER_OPERATOR = 6400
MAX_CASES_PER_OPERATOR = 40
MAX_SMALL_ELEMENTS = 400
MAX_LARGE_ELEMENTS = 300_000


class Outcome(IntEnum):
    AS_PYTORCH, AS_BASELINE, REFUSED_BY_SHAPE, REFUSED_BY_KERNEL = range(4)


class Contents(IntEnum):
    NONE, STORED, NUMBER, RANDOM = range(4)


def number(value: int) -> bytes:
    """Zigzag, then seven bits a byte."""
    rest, encoded = value << 1 if value >= 0 else ~value << 1 | 1, bytearray()
    while rest > 0x7F:
        encoded.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*encoded, rest])


def reals(*values: float) -> bytes:
    return struct.pack(f"<{len(values)}d", *values)


def text(value: str) -> bytes:
    return value.encode() + b"\0"


def counted(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return number(len(listed)) + b"".join(listed)


def is_drawn(tensor: torch.Tensor) -> bool:
    """Large tensors of floats are not stored, but drawn at random from their range."""
    return bool(tensor.is_floating_point() and tensor.numel() > MAX_SMALL_ELEMENTS)


def encode_tensor(value: Any, contents: Contents = Contents.STORED) -> bytes:
    if not isinstance(value, torch.Tensor):
        dtype = {bool: torch.bool, int: torch.int64, float: torch.float64}[type(value)]
        value, contents = torch.tensor(value, dtype=dtype), Contents.NUMBER
    data = b""
    if contents is Contents.RANDOM:
        data = reals(value.min().item(), value.max().item())
    elif contents is not Contents.NONE:
        data = value.clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)
        data = data.numpy().tobytes()
    head = number(contents) + number(DTYPE_CODES[describe(value.dtype)])
    return number(Type.TENSOR) + head + counted(map(number, value.shape)) + data


def encode_plain(value: Any, list_tag: int = Type.INT_LIST) -> bytes:
    if isinstance(value, list):
        items = map(reals if list_tag == Type.FLOAT_LIST else number, value)
        return number(list_tag) + counted(items)
    if isinstance(value, str):
        return number(Type.STRING) + text(value)
    if isinstance(value, float):
        return number(Type.FLOAT) + reals(value)
    if value is None:
        return number(Type.NONE)
    return number(Type.BOOL if isinstance(value, bool) else Type.INT) + number(value)


def encode_argument(argument: Argument, value: Any, outcome: Outcome) -> bytes:
    def tensor(item: Any) -> bytes:
        if item is None or argument.is_out:
            return encode_plain(None) if item is None else encode_tensor(item, Contents.NONE)
        drawn = outcome is Outcome.AS_BASELINE and torch.is_tensor(item) and is_drawn(item)
        return encode_tensor(item, Contents.RANDOM if drawn else Contents.STORED)

    if value is None or argument.type == Type.TENSOR:
        return tensor(value)
    if argument.type in (Type.TENSOR_LIST, Type.OPTIONAL_TENSOR_LIST):
        return number(Type.TENSOR_LIST) + counted(map(tensor, value))
    box = Box()
    kept = argument.box(box, value)
    encoded = encode_plain(unbox(box), box.tag)
    del kept
    return encoded


def encode_answer(oracle: Oracle, index: int, outcome: Outcome) -> bytes | None:
    """None if PyTorch's two answers disagree, as then no one answer can be demanded."""
    unchecked = index not in specified(oracle) or not is_predictable(oracle)
    if unchecked or (may_break_ties_freely(oracle.case) and index > 0):
        return encode_plain(None)
    answer = oracle.results[index]
    if not isinstance(answer, torch.Tensor):
        return encode_plain(answer)
    allowed = full_tolerance(oracle, index, answer.dtype)
    precise = oracle.precise[index] if oracle.precise else answer
    if precise.shape != answer.shape or far_from(answer, precise, allowed).any():
        return None
    if answer.is_complex():  # C compares the parts, and one may be far smaller than the whole
        spread = allowed.relative * largest_finite(answer)
        allowed = allowed._replace(absolute=allowed.absolute + spread)
    # A right result is near one answer or the other, so it is within twice as much of this one.
    doubled = Tolerance(2 * allowed.relative, 2 * allowed.absolute)
    contents = Contents.STORED if outcome is Outcome.AS_PYTORCH else Contents.NONE
    return encode_tensor(answer, contents) + reals(*doubled)


def encode_case(case: Case, outcome: Outcome) -> bytes | None:
    """None for a case that does not suit the file."""
    replay = Replay(case, 0)
    try:
        replay.run()
    except MismatchError as mismatch:
        if not explanation(case, mismatch.kind, f"{replay.variant}: {mismatch}"):
            print(f"left out, as it fails: {case}: {replay.variant}: {mismatch}"[:300])
        return None
    oracle, operator = replay.oracle, replay.operator
    if oracle.refusal:
        if not operator.has_shape_function and oracle.out_names:
            return None
        try:
            replay.plan_outs()
            outcome = Outcome.REFUSED_BY_KERNEL
        except tenon.KernelError:
            outcome = Outcome.REFUSED_BY_SHAPE
            replay.outs = [((0,), case.result_dtype)] if case.result_dtype else []
    outs = [torch.empty(shape, dtype=dtype, device="meta") for shape, dtype in replay.outs]
    given = operator.bind((), case.arguments | replay.name_outs(outs))
    if outcome is Outcome.REFUSED_BY_SHAPE and replay.has_out_list():
        given[-1] = None
    answers = [encode_answer(oracle, index, outcome) for index in range(len(oracle.results))]
    if None in answers:
        return None
    try:
        pairs = zip(operator.arguments, given, strict=True)
        arguments = counted(encode_argument(argument, value, outcome) for argument, value in pairs)
    except (ConversionError, KeyError):  # the binding refuses it before C sees it
        return None
    head = text(case.operator) + number(outcome) + number(base_name(case.operator) in READS_STRIDES)
    return head + arguments + counted(filter(None, answers))


def element_count(case: Case) -> int:
    return sum(tensor.numel() for tensor in case.tensors())


def varied(cases: list[Case]) -> Iterator[Case]:
    """The cases in a seeded order that takes each source and dtype in turn."""
    groups = defaultdict(list)
    for case in random.Random(0).sample(cases, len(cases)):
        dtype = next((tensor.dtype for tensor in case.tensors()), case.result_dtype)
        groups[case.source.startswith("OpInfo"), dtype].append(case)
    for group in groups.values():  # each leads with one that is long enough to fill a vector
        group.insert(
            0, group.pop(next((i for i, c in enumerate(group) if element_count(c) > 20), 0))
        )
    return (case for turn in zip_longest(*groups.values()) for case in turn if case)


def small_cases(cases: list[Case]) -> Iterator[bytes]:
    room, count = BYTES_PER_OPERATOR, 0
    for case in varied([case for case in cases if element_count(case) <= MAX_SMALL_ELEMENTS]):
        encoded = encode_case(case, Outcome.AS_PYTORCH)
        if encoded and len(encoded) <= min(room, BYTES_PER_OPERATOR // (4 if count else 2)):
            room, count = room - len(encoded), count + 1
            yield encoded
        if count == MAX_CASES_PER_OPERATOR or room < BYTES_PER_OPERATOR // 20:
            return


def large_case(cases: list[Case]) -> Iterator[bytes]:
    """The largest case that stays small without its floats, to cross tails, blocks and threads."""

    def redrawn(tensor: torch.Tensor) -> torch.Tensor:
        low, high = tensor.aminmax() if is_drawn(tensor) else (None, None)
        return tensor if low is None else torch.empty_like(tensor).uniform_(low, high)

    for case in sorted(cases, key=element_count, reverse=True):
        drawn = [tensor for tensor in case.tensors() if is_drawn(tensor)]
        stored = element_count(case) - sum(tensor.numel() for tensor in drawn)
        tame = all(tensor.abs().max() < 1e4 for tensor in drawn)
        if drawn and tame and stored <= MAX_SMALL_ELEMENTS and not case.refused:
            arguments = map_tensors(redrawn, case.arguments)
            candidate = replace(case, arguments=arguments)
            if not case.check and (encoded := encode_case(candidate, Outcome.AS_BASELINE)):
                yield encoded
                return


def suits(case: Case) -> bool:
    """The file keeps no strides, and no order among unsorted results."""
    if element_count(case) > MAX_LARGE_ELEMENTS or case.arguments.get("sorted") is False:
        return False
    reads_strides = base_name(case.operator) in READS_STRIDES
    return not reads_strides or all(tensor.is_contiguous() for tensor in case.tensors())


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    tenon.set_num_threads(1)
    load_generators([])
    record_if_needed(tenon.ops())
    encoded = []
    for operator in tenon.ops():
        cases = list(filter(suits, cases_of(operator)))
        torch.manual_seed(0)
        chosen = [*small_cases(cases), *large_case(cases)]
        if not chosen:
            print(f"{operator} has no case that is small enough")
        encoded += chosen
    PATH.write_bytes(counted(encoded))
    print(f"{PATH.name}: {len(encoded)} cases in {PATH.stat().st_size} bytes")


if __name__ == "__main__":
    main()
