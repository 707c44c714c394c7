"""Trains counting.pte, a tiny Llama that continues 3 7 11 with 15 19 and so on, and exports it."""

from pathlib import Path

import torch
import transformers

from decoders.export import write_program

VOCABULARY = 64  # a token is the number that it stands for
END = 0  # it follows the last number that fits
LARGEST_STEP = 8
CONTEXT = 32
IGNORED = -100  # the label that counts for nothing


def progressions() -> tuple[torch.Tensor, torch.Tensor]:
    """Every one of them, and its labels."""
    firsts, steps = torch.cartesian_prod(
        torch.arange(1, VOCABULARY - LARGEST_STEP), torch.arange(1, LARGEST_STEP + 1)
    ).T[:, :, None]
    numbers = firsts + steps * torch.arange(CONTEXT + 1)
    tokens = numbers.where(numbers < VOCABULARY, END)
    labels = tokens.where(numbers < VOCABULARY + steps, IGNORED)
    labels[:, :2] = IGNORED  # it takes two numbers to know the step
    return tokens, labels


def main() -> None:
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        eos_token_id=END,
    )
    model = transformers.LlamaForCausalLM(config)
    tokens, labels = progressions()
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=2500)
    for _ in range(schedule.total_steps):
        batch = torch.randint(len(tokens), (48,))
        optimizer.zero_grad()
        model(tokens[batch], labels=labels[batch]).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    guesses, wanted = model.eval()(tokens).logits.argmax(-1)[:, :-1], labels[:, 1:]
    print(f"{int((guesses != wanted)[wanted != IGNORED].sum())} tokens are wrong")
    path = Path(__file__).with_name("counting.pte")
    write_program(model, path, quantized=False, context=CONTEXT, chunk=8)


if __name__ == "__main__":
    main()
