"""Trains the bundled model, and writes it beside this script with the images that it never saw.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
C. Kaynak (UCI Machine Learning Repository, 1998; CC BY 4.0).
"""

from pathlib import Path

import torch
from executorch import exir
from sklearn.datasets import load_digits
from torch import Tensor, nn

HERE = Path(__file__).parent
HELD_OUT = 360
DARKEST = 16.0  # pixels count the inked cells of a 4 x 4 block
EPOCHS = 40
BATCH = 64


class Digits(nn.Module):
    """From [batch, 8, 8] raw pixels to the probabilities of the ten digits."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(2, 16, 3)
        self.second = nn.Conv2d(16, 32, 3, stride=2, padding=1)
        self.norm = nn.LayerNorm(32 * 4 * 4)
        self.classify = nn.Linear(32 * 4 * 4, 10)

    def logits(self, pixels: Tensor) -> Tensor:
        ink = pixels / DARKEST
        planes = torch.stack([ink, ink.sqrt()], dim=1)  # the root brings out faint strokes
        features = self.first(nn.functional.pad(planes, (1, 1, 1, 1))).relu()
        return self.classify(self.norm(self.second(features).tanh().flatten(1)))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.logits(pixels).softmax(-1)


def train(images: Tensor, labels: Tensor) -> Digits:
    model = Digits()
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            logits = model.logits(images[batch])
            loss = nn.functional.cross_entropy(logits, labels[batch], label_smoothing=0.02)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        schedule.step()
    return model.eval()


def main() -> None:
    torch.manual_seed(0)
    data = load_digits()
    images, labels = torch.tensor(data.images).float(), torch.tensor(data.target)
    unseen, seen = torch.randperm(len(images)).split([HELD_OUT, len(images) - HELD_OUT])
    model = train(images[seen], labels[seen])
    right = (model(images[unseen]).argmax(-1) == labels[unseen]).sum()
    print(f"PyTorch gets {right} of {HELD_OUT} held-out images right")

    graph = torch.export.export(model, (images[:1].clone(),))
    keep_stack = exir.EdgeCompileConfig(preserve_ops=[torch.ops.aten.stack.default])
    program = exir.to_edge(graph, compile_config=keep_stack).to_executorch()
    (HERE / "digits.pte").write_bytes(program.buffer)
    records = torch.cat([labels[unseen, None], images[unseen].flatten(1)], dim=1)
    (HERE / "held_out.bin").write_bytes(records.byte().numpy().tobytes())


if __name__ == "__main__":
    main()
