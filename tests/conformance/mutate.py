"""Random neighbours of the cases, to explore where PyTorch's samples do not go."""

import math
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import torch

import tenon
from tenon.library import Type

from .case import FLOATS, REALS, Case, map_tensors

MAX_ELEMENTS = 2000
SIZES = (0, 1, 1, 2, 3, 7, 8, 17, 33)
SPECIAL = (math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0)
NUMBERS = (0, 1, -1, 2, 3, -3, 0.5, -2.5, 2.0, 0.0, 300, True, False)

Arguments = dict[str, Any]
Mutation = Callable[[Arguments, random.Random], Arguments]


def on_one_tensor(change: Callable[[torch.Tensor, random.Random], torch.Tensor]) -> Mutation:
    def mutation(arguments: Arguments, dice: random.Random) -> Arguments:
        chosen = dice.choice([*Case("", arguments).tensors()] or [None])
        return map_tensors(lambda each: change(each, dice) if each is chosen else each, arguments)

    return mutation


def cast(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return tensor.to(dtype) if dtype in FLOATS else tensor.long().to(dtype)


@on_one_tensor
def one_dtype(tensor: torch.Tensor, dice: random.Random) -> torch.Tensor:
    return cast(tensor, dice.choice(REALS))


@on_one_tensor
def one_rank(tensor: torch.Tensor, dice: random.Random) -> torch.Tensor:
    if not tensor.numel() or not tensor.dim():
        return tensor[None]
    return dice.choice([tensor[None], tensor[..., None], tensor[0], tensor.flatten()[0]])


@on_one_tensor
def one_broadcast(tensor: torch.Tensor, dice: random.Random) -> torch.Tensor:
    """A dimension shrinks to one element, or repeats it with a stride of zero."""
    if not tensor.numel() or not tensor.dim():
        return tensor
    first = tensor.narrow(dice.randrange(tensor.dim()), 0, 1)
    return dice.choice([first, first.expand_as(tensor)])


@on_one_tensor
def special_values(tensor: torch.Tensor, dice: random.Random) -> torch.Tensor:
    flat = tensor.flatten().clone()
    for _ in range(min(len(flat), dice.choice((1, 4)))):
        value = dice.choice(SPECIAL) if flat.is_floating_point() else dice.choice((0, 1, -1, 99))
        flat[dice.randrange(len(flat))] = torch.tensor(value).to(flat.dtype)
    return flat.view(tensor.shape)


def every_dtype(arguments: Arguments, dice: random.Random) -> Arguments:
    dtype = dice.choice(REALS)
    return map_tensors(lambda t: cast(t, dtype) if t.is_floating_point() else t, arguments)


def every_size(arguments: Arguments, dice: random.Random) -> Arguments:
    """One size becomes another in every tensor, so that they still fit each other."""
    sizes = [size for tensor in Case("", arguments).tensors() for size in tensor.shape if size]
    old, new = dice.choice(sizes or [1]), dice.choice(SIZES)

    def resized(tensor: torch.Tensor) -> torch.Tensor:
        shape = [new if size == old else size for size in tensor.shape]
        if not tensor.numel() or math.prod(shape) > 20 * MAX_ELEMENTS:
            return tensor
        return tensor.flatten()[torch.randint(tensor.numel(), shape)]

    return map_tensors(resized, arguments)


def nearby(value: Any, is_scalar: bool, dice: random.Random) -> Any:
    if is_scalar:
        return dice.choice(NUMBERS)
    if isinstance(value, list | tuple) and not any(map(torch.is_tensor, value)):
        items = list(value)
        if not items or dice.random() < 0.25:
            return dice.choice([items[:-1], items + items[-1:], []])
        at = dice.randrange(len(items))
        return [*items[:at], nearby(items[at], False, dice), *items[at + 1 :]]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return dice.choice([value + 1, value - 1, -value, 0, -1, 2 * value + 3])
    if isinstance(value, float):
        return dice.choice([value / 2, value * 1.7, -value, 0.0, 1.0])
    return dice.choice(REALS) if isinstance(value, torch.dtype) else value


def one_option(operator: str) -> Mutation:
    options = {
        each.name: each
        for each in tenon.operator(operator).arguments
        if each.type not in (Type.TENSOR, Type.TENSOR_LIST, Type.OPTIONAL_TENSOR_LIST)
    }

    def mutation(arguments: Arguments, dice: random.Random) -> Arguments:
        if not options:
            return one_dtype(arguments, dice)
        option = dice.choice([*options.values()])
        value = arguments.get(option.name, option.default)
        if option.type == Type.DTYPE and value is None:
            value = torch.float32
        return arguments | {option.name: nearby(value, option.type == Type.SCALAR, dice)}

    return mutation


def mutants(operator: str, cases: Iterable[Case], count: int, seed: int) -> Iterator[Case]:
    """Only cases that PyTorch answers itself are mutated: a reference may not expect the change."""
    parents = [
        case
        for case in cases
        if not (case.reference or case.check or case.refused is not None)
        and sum(tensor.numel() for tensor in case.tensors()) <= MAX_ELEMENTS
        and not any(tensor.is_complex() for tensor in case.tensors())
    ]
    mutations = [one_dtype, one_rank, one_broadcast, special_values, every_dtype]
    mutations += [every_size, one_option(operator)] * 2
    for index in range(count if parents else 0):
        dice = random.Random(f"{operator} {seed} {index}")
        torch.manual_seed(dice.getrandbits(32))
        parent = dice.choice(parents)
        arguments = parent.arguments
        for mutation in dice.choices(mutations, k=dice.choice((1, 1, 2, 3))):
            arguments = mutation(arguments, dice)
        yield replace(parent, arguments=arguments, source="mutant")
