"""Text models, run on real sentences."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn

from .subject import FirstOutput, Subject, untrained

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DISTILGPT2 = "distilbert/distilgpt2"
T5_SMALL = "google-t5/t5-small"

SENTENCES = (
    "A tenon is cut a little long, and trimmed once the joint has been glued.",
    "Is it raining?",
    "The ferry leaves the harbour at six, rounds the lighthouse, and reaches the island by noon,"
    " unless fog or a contrary tide keeps it waiting outside the narrow channel.",
    "She planted beans along the south wall, where the bricks stay warm after sunset.",
)


def passage(name: str, length: int) -> Tensor:
    """Exactly `length` tokens of prose."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    text = " ".join(SENTENCES * 4)
    return tokenizer(text, max_length=length, truncation=True, return_tensors="pt").input_ids


def minilm_encoder() -> nn.Module:
    model = transformers.AutoModel.from_pretrained(MINILM, add_pooling_layer=False)
    return FirstOutput(model, "input_ids", "attention_mask")


def minilm() -> Subject:
    tokens = passage(MINILM, 128)
    padded = (torch.arange(128) < 100).long()[None]
    return Subject(minilm_encoder(), [(tokens, padded), (tokens, torch.ones_like(tokens))])


def minilm_dynamic() -> Subject:
    """Any length up to 512."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    encoded = [tokenizer(sentence, return_tensors="pt") for sentence in SENTENCES]
    length = {1: torch.export.Dim("length", min=2, max=512)}
    calls = [(each.input_ids, each.attention_mask) for each in encoded]
    return Subject(minilm_encoder(), calls, dynamic_shapes=((length, length),))


def distilgpt2() -> Subject:
    model = transformers.AutoModelForCausalLM.from_pretrained(DISTILGPT2)
    return Subject(FirstOutput(model, "input_ids", use_cache=False), [(passage(DISTILGPT2, 64),)])


class CachedBlock(nn.Module):
    """A GPT-2 block for one token, which keeps the keys and values of those before."""

    def __init__(self, block: Any, heads: int, width: int, capacity: int) -> None:
        super().__init__()
        self.block, self.heads = block, heads
        self.register_buffer("keys", torch.zeros(1, heads, capacity, width // heads))
        self.register_buffer("values", torch.zeros(1, heads, capacity, width // heads))

    def forward(self, hidden: Tensor, position: Tensor, visible: Tensor) -> Tensor:
        projected = self.block.attn.c_attn(self.block.ln_1(hidden))
        query, key, value = (part.view(1, self.heads, 1, -1) for part in projected.chunk(3, -1))
        self.keys[:, :, position] = key
        self.values[:, :, position] = value
        mixed = nn.functional.scaled_dot_product_attention(query, self.keys, self.values, visible)
        hidden = hidden + self.block.attn.c_proj(mixed.reshape(1, 1, -1))
        return hidden + self.block.mlp(self.block.ln_2(hidden))


class CachedDecoder(nn.Module):
    def __init__(self, model: Any, capacity: int) -> None:
        super().__init__()
        body, config = model.transformer, model.config
        self.tokens, self.positions, self.norm = body.wte, body.wpe, body.ln_f
        self.head, self.capacity = model.lm_head, capacity
        blocks = (CachedBlock(each, config.n_head, config.n_embd, capacity) for each in body.h)
        self.blocks = nn.ModuleList(blocks)

    def forward(self, token: Tensor, position: Tensor) -> Tensor:
        hidden = self.tokens(token) + self.positions(position)
        visible = torch.arange(self.capacity)[None] <= position
        for block in self.blocks:
            hidden = block(hidden, position, visible)
        return self.head(self.norm(hidden))


def distilgpt2_decode() -> Subject:
    """A token at a time, with a cache of 128."""
    decoder = CachedDecoder(transformers.AutoModelForCausalLM.from_pretrained(DISTILGPT2), 128)
    tokens = passage(DISTILGPT2, 12).split(1, dim=1)
    calls = [(token.clone(), torch.tensor([at])) for at, token in enumerate(tokens)]
    return Subject(decoder.eval(), calls)


def llama() -> Subject:
    config = transformers.LlamaConfig(
        hidden_size=288, intermediate_size=768, num_hidden_layers=6, num_attention_heads=6
    )
    model = untrained(transformers.LlamaForCausalLM(config))
    tokens = passage(DISTILGPT2, 64) % config.vocab_size
    return Subject(FirstOutput(model, "input_ids", use_cache=False), [(tokens,)])


def t5_small() -> Subject:
    """The encoder and the decoder, scoring a given translation."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_SMALL)
    source = tokenizer(f"translate English to German: {SENTENCES[2]}", return_tensors="pt")
    target = tokenizer("<pad> Die Fähre verlässt den Hafen um sechs Uhr", return_tensors="pt")
    # The ONNX exporter fails on its other kind of attention.
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        T5_SMALL, attn_implementation="eager"
    )
    module = FirstOutput(model, "input_ids", "decoder_input_ids", use_cache=False)
    return Subject(module, [(source.input_ids, target.input_ids)])


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(256, 48)
        self.lstm = nn.LSTM(48, 96, batch_first=True, bidirectional=True)
        self.gru = nn.GRU(192, 96, batch_first=True)
        self.head = nn.Linear(96, 256)

    def forward(self, letters: Tensor) -> Tensor:
        return self.head(self.gru(self.lstm(self.embed(letters))[0])[0])


def lstm() -> Subject:
    """A bidirectional LSTM and a GRU over letters."""
    letters = torch.tensor([list(sentence[:14].encode()) for sentence in SENTENCES])
    return Subject(untrained(Recurrent()), [(letters,)])


def mlp() -> Subject:
    """So small that it measures the cost of a run itself."""
    layers = nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 10)
    return Subject(nn.Sequential(*layers).eval(), [(torch.randn(1, 64),)])
