"""Holds SmolLM2 to PyTorch's greedy tokens in float32, and to ExecuTorch's perplexity in 8da4w."""

import math
import sys
from pydoc_data.topics import topics
from statistics import fmean, geometric_mean
from typing import Any

import torch
import transformers

import tenon

from . import catalogue
from .runtimes import ExecuTorch, Feed, Runtime, Tenon

# Prose that every Python has: parts of the language reference.
TEXT = "\n".join(topics[name] for name in ("objects", "execmodel", "types"))
QUESTIONS = (
    "What is the capital of France?",
    "Write a short story about a lighthouse keeper.",
    f"Summarize this text.\n\n{TEXT[:4500]}",  # several chunks
)
NEW_TOKENS = 96

# Once one quantized activation rounds the other way, the later ones all differ. On a single page
# that gives perplexity a standard error of 0.75%, even between two runs of ExecuTorch whose prompts
# are split differently. It takes several pages to tell a fault from that.
PAGES, PAGE_TOKENS = 8, 1024
PROMPT_TOKENS = 128  # of each page, which are taken at once and not scored
PERPLEXITY_TOLERANCE = 0.01


def tokens_are_pytorchs(tokenizer: Any) -> bool:
    original = catalogue.build("smollm2")
    model = tenon.load(catalogue.program_path("smollm2_float32"))
    verdicts = []
    for question in QUESTIONS:
        messages = [{"role": "user", "content": question}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
        whole = original.generate(
            torch.tensor([prompt]),
            attention_mask=torch.ones(1, len(prompt)),
            max_new_tokens=NEW_TOKENS,
            do_sample=False,
        )
        expected = whole[0, len(prompt) :].tolist()
        found = list(tenon.generate(model, prompt, NEW_TOKENS))
        verdicts.append(found == expected)
        verdict = "are PyTorch's" if verdicts[-1] else f"FAILED:\n{found}\nare not\n{expected}"
        print(f"float32: after {len(prompt)} tokens, the {len(found)} greedy ones {verdict}")
    return all(verdicts)


def mean_loss(feed: Feed, page: list[int]) -> float:
    """A file gives only the last token's logits, so those that are scored go one at a time."""
    losses, start = [], 0
    for end in range(PROMPT_TOKENS, len(page)):
        logits = torch.from_numpy(feed(page[start:end], start))
        losses.append(-logits.double().log_softmax(0)[page[end]].item())
        start = end
    return fmean(losses)


def perplexities(runtime: Runtime, pages: list[list[int]]) -> list[float]:
    runtime.prepare()
    feed = runtime.load(runtime.path("smollm2_8da4w"), tenon.get_num_threads())
    return [math.exp(mean_loss(feed, page)) for page in pages]


def perplexity_is_executorchs(tokenizer: Any) -> bool:
    tokens = tokenizer(TEXT, max_length=PAGES * PAGE_TOKENS, truncation=True).input_ids
    pages = torch.tensor(tokens).view(PAGES, PAGE_TOKENS).tolist()
    by_page = perplexities(Tenon(), pages), perplexities(ExecuTorch(), pages)
    ours, theirs = map(geometric_mean, by_page)
    right = abs(ours / theirs - 1) <= PERPLEXITY_TOLERANCE
    print(
        f"8da4w: on {PAGES} pages, perplexity is {ours:.3f} and ExecuTorch's {theirs:.3f}: "
        f"{ours / theirs - 1:+.2%}{'' if right else ' FAILED'}"
    )
    print("by page:", *(f"{one / other - 1:+.2%}" for one, other in zip(*by_page, strict=True)))
    return right


def main() -> int:
    tokenizer = transformers.AutoTokenizer.from_pretrained(catalogue.SMOLLM2)
    verdicts = [tokens_are_pytorchs(tokenizer), perplexity_is_executorchs(tokenizer)]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
