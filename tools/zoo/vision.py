"""Image models, run on the two photographs that scikit-learn ships."""

import timm
import torch
import torchvision
from sklearn.datasets import load_sample_images
from torch import Tensor, nn

from .subject import Subject, untrained

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def photographs(size: int = 224, count: int = 2) -> Tensor:
    """A temple and a flower, in turn, each time cropped further to the right."""
    images = [torch.tensor(image).permute(2, 0, 1) / 255 for image in load_sample_images().images]
    side = images[0].size(1)
    crops = [images[index % 2].narrow(2, 100 + 30 * (index // 2), side) for index in range(count)]
    batch = nn.functional.interpolate(torch.stack(crops), size, mode="bilinear", antialias=True)
    normalize = torchvision.transforms.Normalize(IMAGENET_MEAN, IMAGENET_DEVIATION)
    return normalize(batch).contiguous()


def one_by_one(module: nn.Module, size: int = 224) -> Subject:
    return Subject(module.eval(), [(image[None].clone(),) for image in photographs(size)])


def untrained_subject(module: nn.Module, size: int = 224) -> Subject:
    return one_by_one(untrained(module, photographs(size, 8)), size)


def resnet18() -> Subject:
    return one_by_one(timm.create_model("resnet18.a1_in1k", pretrained=True))


def resnet18_batch8() -> Subject:
    return Subject(resnet18().module, [(photographs(count=8),)])


def mobilenet_v2() -> Subject:
    return untrained_subject(torchvision.models.mobilenet_v2())


def vit_tiny() -> Subject:
    return untrained_subject(timm.create_model("vit_tiny_patch16_224"))


def convnext_atto() -> Subject:
    return untrained_subject(timm.create_model("convnext_atto"))


def efficientnet_b0() -> Subject:
    return untrained_subject(timm.create_model("efficientnet_b0"))


def swin() -> Subject:
    """Shifted windows, with two blocks a stage."""
    name = "swin_tiny_patch4_window7_224"
    return untrained_subject(timm.create_model(name, embed_dim=48, depths=(2, 2, 2, 2)))


class Detector(nn.Module):
    """SSDlite, up to the score and the box offsets of every anchor."""

    def __init__(self) -> None:
        super().__init__()
        model = torchvision.models.detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)
        self.backbone, self.head = model.backbone, model.head

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.head(list(self.backbone(image).values()))
        return outputs["cls_logits"].softmax(-1), outputs["bbox_regression"]


def ssdlite() -> Subject:
    return untrained_subject(Detector(), 320)


class UNet(nn.Module):
    """Group norm, transposed convolution, bilinear upsampling and skip connections."""

    def __init__(self) -> None:
        super().__init__()
        widths = (3, 16), (16, 32), (32, 64), (64, 32), (48, 16)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.Conv2d(a, b, 3, padding=1), nn.GroupNorm(4, b), nn.SiLU())
            for a, b in widths
        )
        self.up = nn.ConvTranspose2d(64, 32, 4, stride=2, padding=1)
        self.classify = nn.Conv2d(16, 5, 1)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.blocks[0](image)
        middle = self.blocks[1](nn.functional.max_pool2d(fine, 2))
        coarse = self.blocks[2](nn.functional.avg_pool2d(middle, 2))
        middle = self.blocks[3](torch.cat([self.up(coarse), middle], 1))
        enlarged = nn.functional.interpolate(middle, scale_factor=2, mode="bilinear")
        return self.classify(self.blocks[4](torch.cat([enlarged, fine], 1)))


def unet() -> Subject:
    return untrained_subject(UNet(), 128)
