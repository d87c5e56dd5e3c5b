"""Counts the casts that the minimum cut makes in bf16, beside two baselines."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers as hf

import amp_mlir.torch

_METHODS = ("minimum cut", "around each op", "painting")

# Casts do not depend on the weights' values, so nothing is downloaded.
_MODELS = {
    "ResNet-50": (hf.ResNetForImageClassification, hf.ResNetConfig),
    "MobileNet-v2": (hf.MobileNetV2ForImageClassification, hf.MobileNetV2Config),
    "ConvNeXt-tiny": (hf.ConvNextForImageClassification, hf.ConvNextConfig),
    "RegNet-Y": (hf.RegNetForImageClassification, hf.RegNetConfig),
    "ViT-base": (hf.ViTForImageClassification, hf.ViTConfig),
}


def export_models(folder: Path) -> Iterator[tuple[str, Path]]:
    path = folder / "model.mlirbc"
    for name, (model, config) in _MODELS.items():
        torch.manual_seed(0)
        amp_mlir.torch.export(model(config()).eval(), (torch.randn(1, 3, 224, 224),), path)
        yield name, path


def count(path: Path, folder: Path) -> list[str]:
    """A cell for each method, on the graph as it is after folding."""
    folded = folder / "folded.mlirbc"
    flags = ["--allow-unregistered-dialect", "--amp-fold-conv-bn", "--emit-bytecode"]
    subprocess.run(["amp-opt", path, *flags, "-o", folded], check=True)
    lines = subprocess.check_output(["amp-count-casts", folded], text=True).splitlines()
    rows = [map(int, line.split()) for line in lines]
    return [f"{casts} / {cast / 1e6:.1f} / {stored / 1e6:.1f}" for casts, cast, stored in rows]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench casts", description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="IR, in place of the built-in models")
    files = parser.parse_args().files

    print("casts / MB that they read and write / MB that all ops write")
    print(f"{'':28}", *(f"{method:>24}" for method in _METHODS))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, path in [(file.name, file) for file in files] or export_models(folder):
            print(f"{name:28}", *(f"{cell:>24}" for cell in count(path, folder)), flush=True)


if __name__ == "__main__":
    main()
