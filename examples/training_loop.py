"""What the training examples share: a loop with a progress bar, and a plot."""

import argparse
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from torch import Tensor, nn, optim
from tqdm import tqdm

from amp_mlir.torch import TrainStep

Batch = tuple[Tensor, Tensor]
Loss = Callable[[Tensor, Tensor], Tensor]

_LEFT, _TOP, _WIDTH, _GAP = 70, 62, 560, 42
_COLOURS = ("#3b7dbf", "#c8553d", "#4c9a52", "#8a62b0")


@dataclass
class History:
    losses: list[float] = field(default_factory=list)
    scales: list[float] = field(default_factory=list)
    skipped: int = 0


def count(option: str) -> int:
    """The type of an option that is a positive integer."""
    if int(option) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(option)


def destination(option: str) -> Path:
    """The type of an option that names a plot, so that a bad one fails before training."""
    path = Path(option)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"'{option}' is not a file in a folder that exists")
    return path


def train(
    model: nn.Module,
    loss_fn: Loss,
    optimizer: optim.Optimizer,
    batches: Sequence[Batch],
    type: str | None,
    scheduler: optim.lr_scheduler.LRScheduler | None = None,
    policy: Path | None = None,
) -> History:
    """Takes a step on each batch: compiled in `type`, or in plain PyTorch if that is None."""
    step = TrainStep(model, loss_fn, optimizer, type=type, policy=policy) if type else None
    history = History()
    model.train()
    bar = tqdm(batches, desc=type or "PyTorch", unit="step", leave=False, disable=None)
    for x, y in bar:
        if step:
            result = step(x, y)
            history.losses.append(float(result.loss))
            history.scales.append(float(result.scale))
            history.skipped += bool(result.skipped)
        else:
            optimizer.zero_grad()
            loss = loss_fn(model(x), y)
            loss.backward()
            optimizer.step()
            history.losses.append(loss.item())
        if scheduler:
            scheduler.step()
        bar.set_postfix(loss=f"{history.losses[-1]:.3f}", refresh=False)
    model.eval()
    return history


def plot(path: Path, title: str, runs: Mapping[str, History]) -> None:
    """Writes an SVG with the loss of each run above its scale."""
    steps = max(len(run.losses) for run in runs.values())
    losses = [run.losses for run in runs.values()]
    scales = [list(map(math.log2, run.scales)) for run in runs.values()]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_LEFT + _WIDTH + 30}" height="440" '
        'font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, 18, title, 'font-weight="bold"'),
        *(
            text(_LEFT + 140 * index, 36, name, f'fill="{colour(index)}"')
            for index, name in enumerate(runs)
        ),
        *_panel("Loss", losses, steps, _TOP, 210),
        *_panel("Loss scale, as a power of two", scales, steps, _TOP + 210 + _GAP, 90),
        *(text(_x(n, steps), 422, f"step {n}", 'text-anchor="middle"') for n in (1, steps)),
    ]
    path.write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")
    print(f"Wrote {path}")


def _panel(name: str, curves: list[list[float]], steps: int, top: int, height: int) -> list[str]:
    ticks = ticks_around([value for curve in curves for value in curve if math.isfinite(value)])

    def y(value: float) -> float:
        return top + height * (ticks[-1] - value) / (ticks[-1] - ticks[0])

    parts = [text(_LEFT, top - 8, name)]
    for tick in ticks:
        parts.append(f'<path d="M{_LEFT} {y(tick):.1f}h{_WIDTH}" stroke="#ddd"/>')
        parts.append(text(_LEFT - 8, y(tick) + 4, f"{tick:g}", 'text-anchor="end"'))
    for index, curve in enumerate(curves):
        finite = [(n, value) for n, value in enumerate(curve, 1) if math.isfinite(value)]
        points = " ".join(f"{_x(n, steps):.1f},{y(value):.1f}" for n, value in finite)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour(index)}"/>')
    return parts


def ticks_around(values: Iterable[float]) -> list[float]:
    """A few round numbers that enclose `values`."""
    ordered = sorted(values) or [0]
    low, high = ordered[0], ordered[-1]
    if low == high:
        return [low - 1, low, low + 1]
    spacing = 2.0 ** math.ceil(math.log2((high - low) / 5))
    return [n * spacing for n in range(math.floor(low / spacing), math.ceil(high / spacing) + 1)]


def _x(step: int, steps: int) -> float:
    return _LEFT + _WIDTH * (step - 1) / max(steps - 1, 1)


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'
