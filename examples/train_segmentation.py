"""Trains an encoder-decoder with 8-bit fake quantization to segment discs and squares."""

import argparse

import torch
from torch import Tensor, nn

import amp_mlir.torch
import training_loop
from training_loop import Batch, History

CLASSES = ("background", "disc", "square")
SIZE = 32
BATCH_SIZE = 8


def draw_shapes(count: int) -> Batch:
    """Noisy pictures of a disc and a square in random colours, and each pixel's class."""
    grid = torch.stack(torch.meshgrid(torch.arange(SIZE), torch.arange(SIZE), indexing="ij"))
    images = torch.zeros(count, 3, SIZE, SIZE)
    labels = torch.zeros(count, SIZE, SIZE, dtype=torch.int64)
    # Under the maximum norm, a ball is a square.
    for label, norm in ((1, 2), (2, torch.inf)):
        centres = torch.empty(count, 2, 1, 1).uniform_(5, SIZE - 6)
        radii = torch.empty(count, 1, 1).uniform_(3.5, 6)
        inside = (grid - centres).norm(norm, dim=1) <= radii
        colours = torch.empty(count, 3, 1, 1).uniform_(0.3, 1)
        images = torch.where(inside[:, None], colours, images)
        labels[inside] = label
    return images + 0.1 * torch.randn_like(images), labels


def block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = block(3, 8)
        self.encoder = nn.Sequential(block(8, 16, 2), block(16, 32, 2), block(32, 16))
        self.upsample = nn.Upsample(scale_factor=4, mode="bilinear")
        self.decoder = nn.Sequential(block(8 + 16, 8), nn.Conv2d(8, len(CLASSES), 1))

    def forward(self, images: Tensor) -> Tensor:
        detail = self.stem(images)
        context = self.upsample(self.encoder(detail))
        logits: Tensor = self.decoder(torch.cat([detail, context], dim=1))
        return logits


def measure_iou(predicted: Tensor, labels: Tensor) -> list[float]:
    """Each class's intersection over union."""
    pairs = [(predicted == each, labels == each) for each in range(len(CLASSES))]
    return [((ours & true).sum() / (ours | true).sum()).item() for ours, true in pairs]


def run(type: str | None, steps: int) -> tuple[list[float], History]:
    """The IoU of each class on new pictures."""
    torch.manual_seed(0)
    held_images, held_labels = draw_shapes(128)
    batches = [draw_shapes(BATCH_SIZE) for _ in range(steps)]
    model = amp_mlir.torch.quantize(Segmenter(), batches[0][0])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    history = training_loop.train(model, nn.CrossEntropyLoss(), optimizer, batches, type, scheduler)
    with torch.no_grad():
        return measure_iou(model(held_images).argmax(1), held_labels), history


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--type", type=amp_mlir.type_name, choices=["bf16", "f16", "f32"], default="f16"
    )
    parser.add_argument("--steps", type=training_loop.count, default=400)
    parser.add_argument(
        "--plot", type=training_loop.destination, default="shapes.svg", metavar="FILE"
    )
    options = parser.parse_args()

    runs: dict[str, History] = {}
    print(f"{'Held-out IoU':14}", *(f"{name:>10}" for name in (*CLASSES, "mean", "skipped")))
    for name, type in {"PyTorch f32": None, f"amp-mlir {options.type}": options.type}.items():
        iou, runs[name] = run(type, options.steps)
        figures = (f"{each:10.3f}" for each in (*iou, sum(iou) / len(iou)))
        print(f"{name:14}", *figures, f"{runs[name].skipped:10}")
    training_loop.plot(options.plot, "Segmentation with 8-bit fake quantization", runs)


if __name__ == "__main__":
    main()
