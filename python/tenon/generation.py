"""Generating tokens with a language model that keeps a key-value cache."""

import itertools
import math
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np

from .context import KernelError
from .program import History, Model, Port
from .sampling import Sampler

Tokens = tuple[int, ...]


class ContextFullError(KernelError):
    """The model's cache has no room for another token."""


class Decoder:
    """Calls a language model in the way that its file describes."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tokens, self._positions = _ports(model)
        self.end_ids = _constant(model, "get_eos_ids", "get_eos_id")
        limits = _constant(model, "get_max_context_len", "get_max_seq_len")
        self._context_length = min(limits, default=math.inf)
        self._chunk_length = min([_length(self._tokens), *_constant(model, "get_max_seq_len")])

    def cached_count(self, tokens: Tokens) -> int:
        """How many of `tokens` need not be computed.

        A cache is extended and never cut back, which a recurrent state or a sliding window would
        not survive.
        """
        known = self._model._history.tokens if self._model._history else ()
        return len(known) if tokens[: len(known)] == known else 0

    def logits_after(self, tokens: Tokens) -> Any:
        """Computes only what the model's cache lacks, and leaves `tokens` in it."""
        if len(tokens) > self._context_length:
            raise ContextFullError(
                f"the context is full: it holds {self._context_length} tokens, "
                f"and {len(tokens)} are needed"
            )
        model = self._model
        with model._turn():
            cached = self.cached_count(tokens)
            history = model._history
            if history is None or cached != len(history.tokens):
                model.reset()
                history = History()
            for start in range(cached, len(tokens), self._chunk_length):
                end = start + self._chunk_length
                history = History(tokens[:end], self._feed(tokens[start:end], start))
                model._history = history
            return history.logits

    def _feed(self, chunk: Tokens, start: int) -> Any:
        # A model takes the position of every token, or only that of the first.
        count = min(len(chunk), _length(self._positions))
        positions = np.arange(start, start + count, dtype=self._positions.dtype)
        logits = self._model._run([np.array([chunk], self._tokens.dtype), positions], "forward")[0]
        return logits.reshape(-1, logits.shape[-1])[-1].copy()


def _length(port: Port) -> int:
    return port.shape[-1] if port.shape else 0


def _ports(model: Model) -> list[Port]:
    """The tokens and their positions."""
    ports = model.inputs()
    match ports:
        case [Port("int64" | "int32", (1, length), dynamism), Port("int64" | "int32", (_,))] if (
            length == 1 or (length > 1 and dynamism != "static")
        ):
            return ports
    found = ", ".join(f"{port.dynamism} {port.dtype}{list(port.shape or ())}" for port in ports)
    raise KernelError(
        "expected a language model, whose forward takes tokens [1, n] and positions [1] or [n], "
        f"where n is dynamic or 1; found forward({found})"
    )


def _constant(model: Model, *names: str) -> list[int]:
    """The integers of the first of these methods that the file has."""
    name = next((name for name in names if name in model.methods), None)
    outputs = model.clone().run(method=name) if name else []  # a run would forget the history
    return [int(each) for output in outputs if output is not None for each in np.ravel(output)]


def _token_ids(name: str, given: Iterable[int]) -> Tokens:
    ids = np.asarray(list(given))
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        found = f"{ids.dtype}{list(ids.shape)}"
        raise KernelError(f"{name}: expected a sequence of integers, found {found}")
    return tuple(ids.tolist())


def generate(
    model: Model,
    prompt_ids: Iterable[int],
    max_new_tokens: int | None = None,
    temperature: float = 0.0,
    top_k: int | None = None,
    top_p: float | None = None,
    *,
    end_ids: Iterable[int] = (),
) -> Iterator[int]:
    """Yields the tokens that follow a prompt, up to and including an end token.

    The end tokens are the file's own and `end_ids`. A temperature of 0 takes the likeliest token.
    Any other samples among the `top_k` likeliest, and of those the fewest whose probabilities reach
    `top_p`. Raises ContextFullError when the next token would need more room than the cache has.

    The prompt is always the whole text. If it starts with what an earlier call left in the model's
    cache, only the rest is computed; otherwise the model is reset. With `max_new_tokens` of 0,
    iterating fills the cache and yields nothing.
    """
    prompt, sampler = _token_ids("prompt_ids", prompt_ids), Sampler(temperature, top_k, top_p)
    if not prompt:
        raise KernelError("prompt_ids: expected at least one token, found none")
    if max_new_tokens is not None and not (
        isinstance(max_new_tokens, Integral) and max_new_tokens >= 0
    ):
        raise KernelError(f"max_new_tokens: expected 0 or more, found {max_new_tokens}")
    decoder = Decoder(model)
    ends = {*decoder.end_ids, *_token_ids("end_ids", end_ids)}

    def follow(tokens: Tokens) -> Iterator[int]:
        if max_new_tokens == 0:
            decoder.logits_after(tokens)
        for _ in itertools.islice(itertools.count(), max_new_tokens):
            token = sampler.choose(decoder.logits_after(tokens))
            yield token
            if token in ends:
                return
            tokens += (token,)

    return follow(prompt)
