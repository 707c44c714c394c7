"""Speech models, run on a synthetic sound."""

import torch
import transformers
from torch import Tensor

from .subject import FirstOutput, Subject, untrained

WHISPER_TINY = "openai/whisper-tiny"
SAMPLE_RATE = 16_000


def rising_tone(seconds: int) -> Tensor:
    time = torch.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    return 0.5 * torch.sin(2000 * time * (1 + time)) + 0.02 * torch.randn_like(time)


def whisper_tiny() -> Subject:
    """The encoder over its 30 seconds, and the decoder over a short transcript."""
    processor = transformers.WhisperProcessor.from_pretrained(WHISPER_TINY)
    sound = processor(rising_tone(5).numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
    words = processor.tokenizer("A kettle is boiling.", return_tensors="pt")
    model = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER_TINY)
    module = FirstOutput(model, "input_features", "decoder_input_ids", use_cache=False)
    return Subject(module, [(sound.input_features.contiguous(), words.input_ids)])


def wav2vec2() -> Subject:
    """Strided and grouped one-dimensional convolutions before a small encoder."""
    config = transformers.Wav2Vec2Config(
        hidden_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=256,
        conv_dim=(64,) * 7,
    )
    model = untrained(transformers.Wav2Vec2ForCTC(config))
    return Subject(FirstOutput(model, "input_values"), [(rising_tone(1)[None],)])
