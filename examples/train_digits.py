"""Trains a small convolutional network on scikit-learn's digits, beside plain PyTorch in f32."""

import argparse
import statistics
import tempfile
from pathlib import Path

import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

import amp_mlir.torch
import training_loop
from training_loop import Batch, History

BATCH_SIZE = 64


def load_data() -> tuple[Batch, Batch]:
    """The images and labels to train on, and those that are held out."""
    images, labels = load_digits(return_X_y=True)
    images = (images / 16).reshape(-1, 1, 8, 8).astype("float32")
    parts = train_test_split(images, labels, test_size=0.3, random_state=0, stratify=labels)
    x, held_x, y, held_y = map(torch.from_numpy, parts)
    return (x, y), (held_x, held_y)


def make_network() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1, bias=False),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1, bias=False),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.25),
        nn.Linear(32 * 4 * 4, 10),
    )


def predict(model: nn.Module, images: torch.Tensor, policy: Path | None) -> torch.Tensor:
    """The scores, from PyTorch unless there is a policy whose formats are to apply."""
    if policy is None:
        with torch.no_grad():
            return torch.as_tensor(model(images))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "digits.mlir")
        amp_mlir.torch.export(model, (images,), path)
        return torch.as_tensor(amp_mlir.compile(path, type="f32", policy=policy)(images))


def run(
    type: str | None, seed: int, epochs: int, policy: Path | None = None
) -> tuple[float, History]:
    """The held-out accuracy in percent. A seed fixes the first weights and the batches."""
    (x, y), (held_x, held_y) = load_data()
    torch.manual_seed(seed)
    model = make_network()
    orders = [torch.randperm(len(x)) for _ in range(epochs)]
    batches = [(x[rows], y[rows]) for order in orders for rows in order.split(BATCH_SIZE)]
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9, weight_decay=5e-4)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    loss_fn = nn.CrossEntropyLoss()
    history = training_loop.train(model, loss_fn, optimizer, batches, type, scheduler, policy)
    is_right = predict(model, held_x, policy).argmax(1) == held_y
    return 100 * is_right.float().mean().item(), history


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--type", type=amp_mlir.type_name, choices=["bf16", "f16", "f32"], default="f16"
    )
    parser.add_argument(
        "--seeds", type=training_loop.count, default=3, help="how many runs to average"
    )
    parser.add_argument("--epochs", type=training_loop.count, default=10)
    parser.add_argument(
        "--plot", type=training_loop.destination, default="digits.svg", metavar="FILE"
    )
    options = parser.parse_args()

    types = {"PyTorch f32": None, f"amp-mlir {options.type}": options.type}
    accuracies: dict[str, list[float]] = {name: [] for name in types}
    first_runs: dict[str, History] = {}
    print("Held-out accuracy\nseed", *(f"{name:>14}" for name in types))
    for seed in range(options.seeds):
        for name, type in types.items():
            accuracy, history = run(type, seed, options.epochs)
            accuracies[name].append(accuracy)
            first_runs.setdefault(name, history)
        print(f"{seed:4}", *(f"{each[-1]:13.2f}%" for each in accuracies.values()))
    print("mean", *(f"{statistics.mean(each):13.2f}%" for each in accuracies.values()))
    training_loop.plot(options.plot, "Digits, seed 0", first_runs)


if __name__ == "__main__":
    main()
