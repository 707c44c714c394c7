"""The decoders by name, and where their exports are kept. This file needs no torch."""

from pathlib import Path
from typing import Any

from zoo.catalogue import CACHE

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 2112
CHUNK = 512  # the exporter's `max_seq_length`; a call takes one token fewer

# An export is named by a decoder and the format of its weights.
EXPORTS = ["smollm2_8da4w", "smollm2_float32", "wide_8da4w"]


def program_path(export: str) -> Path:
    return CACHE / export / "model.pte"


def split(export: str) -> tuple[str, bool]:
    """The decoder's name, and whether its weights are quantized."""
    decoder, weights = export.split("_")
    return decoder, weights == "8da4w"


def configuration(decoder: str) -> Any:
    import transformers

    if decoder == "smollm2":
        return transformers.LlamaConfig.from_pretrained(SMOLLM2)
    # Unlike SmolLM2 in every size. Nothing is tuned on it.
    return transformers.LlamaConfig(
        vocab_size=32000,
        hidden_size=1024,
        intermediate_size=2816,
        num_hidden_layers=6,
        num_attention_heads=8,
        num_key_value_heads=4,
        max_position_embeddings=CONTEXT,
    )


def build(decoder: str) -> Any:
    """The decoder in float32, as transformers defines it. Only SmolLM2 has trained weights."""
    import torch
    import transformers

    if decoder == "smollm2":
        return transformers.LlamaForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    torch.manual_seed(0)
    return transformers.LlamaForCausalLM(configuration(decoder)).eval()
