"""Language models as `export_llm` writes them: generating with one, and chatting."""

import re
import subprocess
import sys

import pytest
import tokenizers
import torch
import transformers

import tenon
from decoders.export import write_program

COUNTING = "examples/generate/counting.pte"


def test_an_exported_llama_generates_what_pytorch_does(tmp_path):
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=96,
        hidden_size=48,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=6,
        num_key_value_heads=2,
        initializer_range=0.3,
        eos_token_id=95,
    )
    original, prompt = transformers.LlamaForCausalLM(config).eval(), torch.arange(10, 30)
    write_program(original, tmp_path / "model.pte", quantized=False, context=40, chunk=8)
    expected = original.generate(prompt[None], max_new_tokens=20, do_sample=False)[0, 20:].tolist()
    assert len(set(expected)) > 10
    for passes in False, True:
        model = tenon.load(tmp_path / "model.pte", passes=passes)
        assert list(tenon.generate(model, prompt, 20)) == expected


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    """Talks to the counting model, whose words are numbers."""
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({str(n): n for n in range(64)}))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    folder = tmp_path_factory.mktemp("tokenizer")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template)
    tokenizer.save_pretrained(folder)

    def chat(lines, *options, model=COUNTING):
        command = [sys.executable, "-m", "tenon.chat", model, "--tokenizer", folder, *options]
        return subprocess.run(command, input=lines, capture_output=True, text=True)

    return chat


def test_a_chat_keeps_its_cache_between_turns(chat):
    done = chat("4 6\n14\n", "--system", "2", "--max-new-tokens", "3")
    assert (done.returncode, done.stdout) == (0, "8 10 12\n16 18 20\n")
    rates = r"prompt: (\d+) tokens cached, (\d+) at \d+/s; reply: 3 tokens at \d+/s"
    assert re.findall(rates, done.stderr) == [("0", "3"), ("5", "2")]


def test_a_chat_starts_again_when_the_context_is_full(chat):
    done = chat("1 2\n40 48\n")
    assert done.stdout.splitlines() == [" ".join(map(str, range(3, 34))), "56 0"]
    assert "the context is full: it holds 32 tokens" in done.stderr


def test_a_chat_names_what_is_wrong(chat):
    done = chat("1 2\n", model="examples/digits/digits.pte")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("tenon.chat: expected a language model")
