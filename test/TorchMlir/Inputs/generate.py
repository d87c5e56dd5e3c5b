"""Writes this folder's IR and arrays. Run it in the torch-mlir example's environment."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch_mlir import fx


def normed(*sizes, **options):
    convolution = nn.Conv2d(*sizes, **options)
    norm = nn.BatchNorm2d(convolution.out_channels)
    for statistic in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        statistic.uniform_(0.5, 1.5)
    return nn.Sequential(convolution, norm)


class Residual(nn.Module):
    """A stem, a strided block with a shortcut, and a classifier."""

    shape = (1, 3, 16, 16)

    def __init__(self):
        super().__init__()
        self.stem = normed(3, 4, 3, padding=1, bias=False)
        self.first = normed(4, 4, 3, stride=2, padding=1)
        self.shortcut = normed(4, 4, 1, stride=2, bias=False)
        self.head = nn.Linear(4, 5)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.stem(x)), 3, stride=2, padding=1)
        x = F.relu(self.first(x) + self.shortcut(x))
        return self.head(F.adaptive_avg_pool2d(x, 1).flatten(1))


class Mobile(nn.Module):
    """Explicit pads, depthwise and grouped convolutions, and both kinds of average."""

    shape = (2, 4, 12, 12)

    def __init__(self):
        super().__init__()
        self.depthwise = normed(4, 4, 3, stride=2, groups=4, bias=False)
        self.doubling = nn.Conv2d(4, 8, 3, padding=1, groups=4)
        self.grouped = normed(8, 6, 3, padding=1, groups=2)
        self.pointwise = nn.Conv2d(6, 4, 1)

    def forward(self, x):
        x = F.relu6(self.depthwise(F.pad(x, (0, 1, 0, 1))))
        x = F.relu(self.grouped(F.hardswish(self.doubling(x))))
        x = F.avg_pool2d(x, 3, stride=1, padding=1, count_include_pad=False)
        x = F.avg_pool2d(x, 3, stride=1, padding=1)
        return F.avg_pool2d(F.silu(self.pointwise(x)), 2)


class Perceptron(nn.Module):
    """Linear layers on a batch of sequences, with both GELUs and a residual."""

    shape = (2, 3, 8)

    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(8, 8) for _ in range(4))

    def forward(self, x):
        x = F.gelu(self.layers[0](x))
        y = F.gelu(self.layers[1](x), approximate="tanh")
        return self.layers[3](x + self.layers[2](y))


@torch.no_grad()
def main():
    for network in (Residual, Mobile, Perceptron):
        torch.manual_seed(0)
        model, x = network().eval(), torch.randn(network.shape)
        stem = Path(__file__).with_name(network.__name__.lower())
        np.save(f"{stem}.x.npy", x.numpy())
        np.save(f"{stem}.y.npy", model(x).numpy())
        for dialect, output in (("linalg", "linalg-on-tensors"), ("tosa", "tosa")):
            module = fx.export_and_import(model, x, output_type=output)
            Path(f"{stem}.{dialect}.mlir").write_text(str(module))


if __name__ == "__main__":
    main()
