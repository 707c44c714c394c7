"""Chats with a language model: each line of input is a message. Rates go to standard error."""

import argparse
import contextlib
import sys
from time import perf_counter
from typing import Any

import numpy as np

from .context import KernelError, manual_seed, set_num_threads
from .generation import ContextFullError, Decoder, generate
from .program import Model, load

try:
    import transformers
except ModuleNotFoundError as error:
    sys.exit(f"{error}: chatting needs Tenon's `chat` extra, or `pip install transformers jinja2`")

Message = dict[str, str]


def describe_rates(computed: int, cached: int, times: list[float]) -> str:
    """`times` has the start, and then the moment of each new token."""
    text = f"prompt: {cached} tokens cached, {computed} at {computed / (times[1] - times[0]):.0f}/s"
    text += f"; reply: {len(times) - 1} tokens"
    if len(times) > 2:  # the first token comes with the prompt
        text += f" at {(len(times) - 2) / (times[-1] - times[1]):.0f}/s"
    return f"[{text}]"


def reply(model: Model, tokenizer: Any, messages: list[Message], options: Any) -> str:
    """Prints the answer as it comes, and returns it."""
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    cached = Decoder(model).cached_count(tuple(prompt))
    ends = [] if tokenizer.eos_token_id is None else [tokenizer.eos_token_id]
    sampling = options.temperature, options.top_k, options.top_p
    tokens = generate(model, prompt, options.max_new_tokens, *sampling, end_ids=ends)
    streamer = transformers.TextStreamer(tokenizer, skip_special_tokens=True)
    answer, times = [], [perf_counter()]
    try:
        for token in tokens:
            times.append(perf_counter())
            answer.append(token)
            streamer.put(np.array([token]))
    finally:
        streamer.end()
        if answer:
            print(describe_rates(len(prompt) - cached, cached, times), file=sys.stderr)
    return tokenizer.decode(answer, skip_special_tokens=True)


def converse(model: Model, tokenizer: Any, options: Any) -> None:
    opening = [{"role": "system", "content": options.system}] if options.system else []
    messages = [*opening]
    while True:
        messages.append({"role": "user", "content": input("> " if sys.stdin.isatty() else "")})
        try:
            answer = reply(model, tokenizer, messages, options)
            messages.append({"role": "assistant", "content": answer})
        except ContextFullError as error:
            print(f"[{error}; starting a new conversation]", file=sys.stderr)
            messages = [*opening]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tenon.chat", description=__doc__)
    add = parser.add_argument
    add("model", metavar="MODEL.pte")
    add("--tokenizer", metavar="NAME_OR_DIR", required=True, help="on Hugging Face, or a folder")
    add("--system", metavar="TEXT", help="the system prompt; by default, the template's")
    add("--max-new-tokens", type=int, metavar="N", help="the most tokens in a reply")
    add("--temperature", type=float, default=0.0, help="by default 0: the likeliest token")
    add("--top-k", type=int, metavar="K", help="sample among the K likeliest tokens")
    add("--top-p", type=float, metavar="P", help="and the fewest whose probabilities reach P")
    add("--seed", type=int, help="makes sampling repeatable")
    add("--threads", type=int, metavar="N", help="by default, one for each core")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    try:
        if options.threads is not None:
            set_num_threads(options.threads)
        if options.seed is not None:
            manual_seed(options.seed)
        model = load(options.model)
        tokenizer = transformers.AutoTokenizer.from_pretrained(options.tokenizer)
        with contextlib.suppress(EOFError, KeyboardInterrupt):
            converse(model, tokenizer, options)
    except (KernelError, OSError, ValueError) as error:
        sys.exit(f"tenon.chat: {error}")


if __name__ == "__main__":
    main()
