"""llama.cpp as a peer: the same weights as a GGUF file, run through its C API."""

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from decoders import catalogue
from decoders.runtimes import Feed, Runtime

# From Meta's names for weights to GGUF's.
GGUF_NAMES = {
    "tok_embeddings": "token_embd",
    "layers": "blk",
    "attention_norm": "attn_norm",
    "attention.wq": "attn_q",
    "attention.wk": "attn_k",
    "attention.wv": "attn_v",
    "attention.wo": "attn_output",
    "feed_forward.w1": "ffn_gate",
    "feed_forward.w2": "ffn_down",
    "feed_forward.w3": "ffn_up",
}


def write_gguf(model: Any, path: Path) -> None:
    """Every matrix is Q4_0, the output's too, so that a token reads as much as in a .pte file."""
    import gguf

    from decoders.export import meta_weights, renamed

    config, partial = model.config, path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    kinds = gguf.GGMLQuantizationType
    for meta_name, weight in meta_weights(model).items():
        name = "output_norm.weight" if meta_name == "norm.weight" else meta_name
        kind = kinds.Q4_0 if weight.dim() == 2 else kinds.F32
        stored = gguf.quantize(weight.numpy(), kind)
        writer.add_tensor(renamed(name, GGUF_NAMES), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)


class LlamaCpp(Runtime):
    """With its defaults, which include a float16 cache."""

    modules = ("llama_cpp",)

    def __init__(self, flash_attention: bool) -> None:
        self.flash_attention = flash_attention
        self.title = "llama.cpp, flash attention" if flash_attention else "llama.cpp"

    def path(self, export: str) -> Path:
        return catalogue.program_path(export).with_name("q4_0.gguf")

    def load(self, path: Path, threads: int) -> Feed:
        import llama_cpp as api

        api._logger.set_verbose(False)
        api.llama_backend_init()
        model = api.llama_model_load_from_file(bytes(path), api.llama_model_default_params())
        options = api.llama_context_default_params()
        options.n_ctx = catalogue.CONTEXT
        options.n_threads = options.n_threads_batch = threads
        options.flash_attn_type = int(self.flash_attention)
        if not model or not (context := api.llama_init_from_model(model, options)):
            raise RuntimeError(f"llama.cpp cannot load {path}")
        vocabulary = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))
        cache = api.llama_get_memory(context)
        cached = 0

        def feed(tokens: Sequence[int], start: int) -> Any:
            nonlocal cached
            if start < cached:
                api.llama_memory_seq_rm(cache, 0, start, -1)
            ids = (ctypes.c_int32 * len(tokens))(*tokens)
            if status := api.llama_decode(context, api.llama_batch_get_one(ids, len(ids))):
                raise RuntimeError(f"llama_decode() returned {status}")
            cached = start + len(tokens)
            return np.ctypeslib.as_array(api.llama_get_logits_ith(context, -1), (vocabulary,))

        return feed
