"""generate(), on a toy decoder exported in each calling convention, and how it samples."""

import functools
import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from executorch import exir
from torch import nn
from torch.export import Dim, export

import tenon
from tenon.sampling import Sampler

VOCABULARY, WIDTH, CONTEXT, CHUNK = 50, 8, 24, 4
PROMPT = [3, 1, 4, 1, 5, 9, 2, 6, 5]


class Toy(nn.Module):
    """Its logits depend on every token so far and on its position.

    They also depend on a running total, which no later call overwrites as it would a cache.
    """

    def __init__(self, gives_every_token):
        super().__init__()
        torch.manual_seed(0)
        self.gives_every_token = gives_every_token
        self.tokens, self.places = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.head = nn.Linear(WIDTH, VOCABULARY, bias=False)
        self.register_buffer("total", torch.zeros(WIDTH))
        self.requires_grad_(False)

    def forward(self, tokens, positions):
        if not self.gives_every_token:
            positions = positions + torch.arange(tokens.shape[1])
        terms = self.tokens(tokens) * self.places(positions)
        logits = self.head((self.total + terms.cumsum(1)).sin())
        self.total.add_(terms.sum((0, 1)))
        return logits if self.gives_every_token else logits[:, -1]


def expected(prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(Toy(False)(torch.tensor([tokens]), torch.tensor([0])).argmax()))
    return tokens[len(prompt) :]


@functools.cache
def exported(convention, **constants):
    length = Dim("length", max=CHUNK)
    count, position_count, shapes = {
        "start": (3, 1, ({1: length}, None)),
        "positions": (3, 3, ({1: length}, {0: length})),
        "one token": (1, 1, None),
        "fixed length": (3, 1, None),
    }[convention]
    inputs = torch.ones(1, count, dtype=torch.long), torch.arange(position_count)
    graph = export(Toy(convention == "positions"), inputs, dynamic_shapes=shapes)
    return bytes(exir.to_edge(graph, constant_methods=constants).to_executorch().buffer)


def load(convention="start", **constants):
    return tenon.load(exported(convention, **constants))


@pytest.fixture
def fed(monkeypatch):
    """The number of tokens in each call of forward."""
    counts, original = [], tenon.Model._run

    def counting(model, inputs, method):
        counts.extend(tokens.shape[1] for tokens in inputs[:1])
        return original(model, inputs, method)

    monkeypatch.setattr(tenon.Model, "_run", counting)
    return counts


@pytest.mark.parametrize("convention", ["start", "positions", "one token"])
def test_greedy_tokens_are_pytorchs_for_any_length_of_prompt(convention):
    model = load(convention)
    for length in range(1, len(PROMPT) + 1):
        assert list(tenon.generate(model, PROMPT[:length], 8)) == expected(PROMPT[:length], 8)


def test_a_prompt_may_be_an_array_or_a_tensor():
    for prompt in np.array(PROMPT, np.uint8), torch.tensor(PROMPT), iter(PROMPT):
        assert list(tenon.generate(load(), prompt, 3)) == expected(PROMPT, 3)


def test_chunks_keep_to_the_shape_and_to_the_files_limit(fed):
    list(tenon.generate(load(), PROMPT, 2))
    assert fed == [4, 4, 1, 1]
    fed.clear()
    list(tenon.generate(load(get_max_seq_len=3, get_max_context_len=CONTEXT), PROMPT, 1))
    assert fed == [3, 3, 3]


def test_an_end_token_is_the_last():
    tokens = expected(PROMPT, 3)
    assert len(set(tokens)) == 3
    assert list(tenon.generate(load(get_eos_ids=(tokens[2], tokens[1])), PROMPT)) == tokens[:2]
    model = load("positions", get_eos_id=tokens[2])
    assert list(tenon.generate(model, PROMPT)) == tokens
    assert list(tenon.generate(model, PROMPT, end_ids=[tokens[0]])) == tokens[:1]


@pytest.mark.parametrize("limit", ["get_max_context_len", "get_max_seq_len"])
def test_a_full_context_says_so_and_leaves_the_cache_as_it_was(limit, fed):
    model, tokens = load(**{limit: CONTEXT}), []
    with pytest.raises(tenon.ContextFullError, match="the context is full: it holds 24 tokens"):
        tokens.extend(tenon.generate(model, PROMPT))
    assert tokens == expected(PROMPT, CONTEXT - len(PROMPT) + 1)
    with pytest.raises(tenon.ContextFullError, match="25 are needed"):
        next(tenon.generate(model, [1] * 25))
    assert next(tenon.generate(model, PROMPT + tokens[:-1])) == tokens[-1]
    assert sum(fed) == CONTEXT


def test_a_conversation_computes_each_token_once(fed):
    model = load()
    longer = [*PROMPT, *tenon.generate(model, PROMPT, 3), 7, 8]
    assert list(tenon.generate(model, longer, 3)) == expected(longer, 3)
    assert sum(fed) == len(longer) + 2


def test_a_shared_prompt_is_computed_once(fed):
    model = load()
    assert not list(tenon.generate(model, PROMPT, 0))
    state = model.save_state()
    for user, ending in (model, [7, 8]), (model, []), (model.clone(), [9]):
        fed.clear()
        user.restore_state(state)
        assert list(tenon.generate(user, PROMPT + ending, 3)) == expected(PROMPT + ending, 3)
        assert sum(fed) == len(ending) + 2


def test_other_uses_of_the_model_do_not_change_the_tokens():
    model = load()

    def fail():
        with pytest.raises(tenon.KernelError, match="99"):
            list(tenon.generate(model, [*PROMPT, 99]))

    disturbances = [
        model.reset,
        lambda: model.run(np.array([[1, 2]]), np.array([0])),
        lambda: list(tenon.generate(model, PROMPT[:4], 2)),
        fail,
    ]
    tokens = []
    for token, disturb in zip(tenon.generate(model, PROMPT), disturbances * 2, strict=False):
        tokens.append(token)
        disturb()
    assert tokens == expected(PROMPT, 8)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *itertools.product(["prompt_ids"], [[], [1.5], [[1, 2]], "text"]),
        *itertools.product(["max_new_tokens"], [-1, 1.5]),
        *itertools.product(["temperature"], [-1, np.nan, np.inf]),
        *itertools.product(["top_k"], [0, 2.5]),
        *itertools.product(["top_p"], [0, 1.1, np.nan]),
        ("end_ids", [None]),
    ],
)
def test_a_bad_argument_is_named_before_any_iterating(name, value):
    with pytest.raises(tenon.KernelError, match=f"^{name}: expected"):
        tenon.generate(load(), **{"prompt_ids": PROMPT, name: value})


def test_other_models_are_refused():
    with pytest.raises(tenon.KernelError, match=r"found forward\(static float32\[1, 8, 8\]\)"):
        tenon.generate(tenon.load("examples/digits/digits.pte"), PROMPT)
    with pytest.raises(tenon.KernelError, match="where n is dynamic or 1"):
        tenon.generate(load("fixed length"), PROMPT)


def test_sampling_follows_the_seed():
    def sample(seed):
        tenon.manual_seed(seed)
        return list(tenon.generate(load(), PROMPT, 10, temperature=1.0, top_k=20, top_p=0.9))

    assert sample(1) == sample(1) != sample(2)


@pytest.mark.parametrize(
    ("temperature", "top_k", "top_p", "weights"),
    [
        (1, None, None, [1, 4, 0, 2, 3]),
        (0.5, None, None, [1, 16, 0, 4, 9]),
        (1e-60, None, None, [0, 1, 0, 0, 0]),
        (1, 2, None, [0, 4, 0, 0, 3]),
        (1, 99, 1, [1, 4, 0, 2, 3]),
        (1, None, 0.01, [0, 1, 0, 0, 0]),
        (1, None, 0.75, [0, 4, 0, 2, 3]),
        (1, 3, 0.75, [0, 4, 0, 0, 3]),
    ],
)
def test_tokens_are_drawn_in_proportion(temperature, top_k, top_p, weights):
    tenon.manual_seed(0)
    logits, draws = torch.tensor([1.0, 4, 0, 2, 3]).log().numpy(), 1500
    counts = Counter(Sampler(temperature, top_k, top_p).choose(logits) for _ in range(draws))
    for token, chance in enumerate(np.divide(weights, sum(weights))):
        deviation = np.sqrt(draws * chance * (1 - chance))
        assert abs(counts[token] - draws * chance) <= 4 * deviation
