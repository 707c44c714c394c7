"""Exports the decoders that are not in the cache yet. Each takes minutes."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import torch
from executorch.examples.models.llama.export_llama_lib import export_llama
from executorch.extension.llm.export.config import llm_config as recipe

from zoo.catalogue import select
from zoo.export import write_whole

from . import catalogue

# From Hugging Face's names for weights to Meta's, which the exporter reads.
META_NAMES = {
    "model.": "",
    "embed_tokens": "tok_embeddings",
    "lm_head": "output",
    "input_layernorm": "attention_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.q_proj": "attention.wq",
    "self_attn.k_proj": "attention.wk",
    "self_attn.v_proj": "attention.wv",
    "self_attn.o_proj": "attention.wo",
    "mlp.gate_proj": "feed_forward.w1",
    "mlp.down_proj": "feed_forward.w2",
    "mlp.up_proj": "feed_forward.w3",
}


def renamed(name: str, parts: dict[str, str]) -> str:
    for old, new in parts.items():
        name = name.replace(old, new)
    return name


def meta_weights(model: Any) -> dict[str, torch.Tensor]:
    weights = {}
    for name, weight in model.state_dict().items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Hugging Face rotates the two halves of a head, and Meta its adjacent pairs.
            halves = weight.unflatten(0, (-1, 2, model.config.head_dim // 2))
            weight = halves.transpose(1, 2).flatten(0, 2)
        weights[renamed(name, META_NAMES)] = weight
    return weights


def meta_parameters(config: Any) -> dict[str, Any]:
    return {
        "dim": config.hidden_size,
        "hidden_dim": config.intermediate_size,
        "n_layers": config.num_hidden_layers,
        "n_heads": config.num_attention_heads,
        "n_kv_heads": config.num_key_value_heads,
        "vocab_size": config.vocab_size,
        "norm_eps": config.rms_norm_eps,
        "rope_theta": config.rope_parameters["rope_theta"],
    }


def write_program(model: Any, path: Path, *, quantized: bool, context: int, chunk: int) -> None:
    """Exports a `LlamaForCausalLM` with a cache, a dynamic length and the XNNPACK back end."""
    # Not beside `path`: the exporter takes "8da4w" in a checkpoint's path for its format.
    with tempfile.TemporaryDirectory() as folder:
        weights, parameters, program = (
            Path(folder, name) for name in ("weights.pth", "params.json", "model.pte")
        )
        torch.save(meta_weights(model), weights)
        parameters.write_text(json.dumps(meta_parameters(model.config)))
        ends = {"get_bos_id": model.config.bos_token_id, "get_eos_ids": [model.config.eos_token_id]}
        config = recipe.LlmConfig(
            base=recipe.BaseConfig(
                checkpoint=str(weights), params=str(parameters), metadata=json.dumps(ends)
            ),
            model=recipe.ModelConfig(use_kv_cache=True, use_sdpa_with_kv_cache=True),
            export=recipe.ExportConfig(
                max_seq_length=chunk, max_context_length=context, output_name=str(program)
            ),
            backend=recipe.BackendConfig(
                xnnpack=recipe.XNNPackConfig(enabled=True, extended_ops=True)
            ),
        )
        if quantized:
            config.quantization = recipe.QuantizationConfig(
                qmode="8da4w", group_size=32, embedding_quantize="4,32"
            )
        export_llama(config)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, program.read_bytes())


def export(name: str) -> None:
    path = catalogue.program_path(name)
    if path.exists():
        return
    print(f"Exporting {path}", flush=True)
    decoder, quantized = catalogue.split(name)
    write_program(
        catalogue.build(decoder),
        path,
        quantized=quantized,
        context=catalogue.CONTEXT,
        chunk=catalogue.CHUNK,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="EXPORT", help="a glob; by default, all")
    for each in select(parser.parse_args().patterns, catalogue.EXPORTS):
        export(each)
