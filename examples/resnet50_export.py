"""Writes what examples/resnet50.c needs: resnet50.mlir, image.bin and labels.txt."""

import argparse
import sys
from pathlib import Path

import amp_mlir.torch
import resnet50_assets as assets


def load_model() -> assets.Classifier:
    try:
        return assets.load_pretrained()
    except assets.DownloadError as reason:
        print(f"{reason}; using seeded weights, whose labels mean nothing", file=sys.stderr)
        return assets.load_seeded()


def export(model: assets.Classifier, folder: Path) -> None:
    image = assets.load_photograph()
    folder.mkdir(parents=True, exist_ok=True)
    amp_mlir.torch.export(model, (image,), folder / "resnet50.mlir")
    image.numpy().tofile(folder / "image.bin")
    lines = (f"{model.labels[index]}\n" for index in range(len(model.labels)))
    (folder / "labels.txt").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    export(load_model(), folder)
