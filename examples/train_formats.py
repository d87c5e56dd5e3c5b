"""Trains the digits network in several block formats, and plots accuracy against their size."""

import argparse
import statistics
import tempfile
from collections.abc import Mapping
from pathlib import Path

import amp_mlir
import train_digits
import training_loop
from training_loop import colour, text, ticks_around

MX = ["mxfp4", "mxfp6_e2m3", "mxfp6_e3m2", "mxfp8_e4m3", "mxfp8_e5m2", "mxint8"]
MSFP = [f"msfp{width}" for width in range(11, 17)]

_LEFT, _TOP, _WIDTH, _HEIGHT, _LEGEND = 60, 40, 480, 300, 190


def measure(name: str, seeds: int, epochs: int) -> list[float]:
    """Held-out accuracies, with weights, activations and gradients all in the format `name`."""
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder, "policy.yaml")
        policy.write_text(f"version: 1\nformats: {name}\n", encoding="utf-8")
        return [train_digits.run("f32", seed, epochs, policy)[0] for seed in range(seeds)]


def plot(path: Path, accuracies: Mapping[str, float], baseline: float) -> None:
    """Writes an SVG with a numbered point for each format, and a line for f32."""
    bits = {name: amp_mlir.bits_per_value(name) for name in accuracies}
    columns = ticks_around(bits.values())
    rows = ticks_around([*accuracies.values(), baseline])

    def x(value: float) -> float:
        return _LEFT + _WIDTH * (value - columns[0]) / (columns[-1] - columns[0])

    def y(value: float) -> float:
        return _TOP + _HEIGHT * (rows[-1] - value) / (rows[-1] - rows[0])

    centred, bottom, legend = 'text-anchor="middle"', _TOP + _HEIGHT, _LEFT + _WIDTH + 24
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{legend + _LEGEND}" '
        f'height="{bottom + 50}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, 18, "Held-out accuracy on digits", 'font-weight="bold"'),
        text(_LEFT + _WIDTH / 2, bottom + 40, "Bits per value, with the shared exponent", centred),
        *(text(x(tick), bottom + 20, f"{tick:g}", centred) for tick in columns),
        *(text(_LEFT - 8, y(tick) + 4, f"{tick:g}%", 'text-anchor="end"') for tick in rows),
        *(f'<path d="M{_LEFT} {y(tick):.1f}h{_WIDTH}" stroke="#ddd"/>' for tick in rows),
        f'<path d="M{_LEFT} {y(baseline):.1f}h{_WIDTH}" stroke="black" stroke-dasharray="4"/>',
        text(legend, _TOP, f"Dashed: f32, {baseline:.2f}%"),
    ]
    labels: dict[tuple[int, int], list[str]] = {}
    for number, name in enumerate(sorted(bits, key=bits.__getitem__), 1):
        fill = f'fill="{colour(name.startswith("msfp"))}"'
        left, top = x(bits[name]), y(accuracies[name])
        labels.setdefault((round(left), round(top)), []).append(str(number))
        parts += [
            f'<circle cx="{left:.1f}" cy="{top:.1f}" r="4" {fill}/>',
            text(legend, _TOP + 20 * number, f"{number}. {name}, {accuracies[name]:.2f}%", fill),
        ]
    parts += [text(at[0] + 6, at[1] + 4, ", ".join(numbers)) for at, numbers in labels.items()]
    path.write_text("\n".join([*parts, "</svg>\n"]), encoding="utf-8")
    print(f"Wrote {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=MX + MSFP, default=MX + MSFP)
    parser.add_argument(
        "--seeds", type=training_loop.count, default=3, help="how many runs to average"
    )
    parser.add_argument("--epochs", type=training_loop.count, default=10)
    parser.add_argument(
        "--plot", type=training_loop.destination, default="formats.svg", metavar="FILE"
    )
    options = parser.parse_args()

    def show(name: str, bits: float, runs: list[float]) -> float:
        mean = statistics.mean(runs)
        print(f"{name:12}{bits:6g}{mean:9.2f}%{min(runs):9.2f}%{max(runs):9.2f}%", flush=True)
        return mean

    print(f"{'format':12}{'bits':>6}{'accuracy':>10}{'lowest':>10}{'highest':>10}")
    plain = [train_digits.run(None, seed, options.epochs)[0] for seed in range(options.seeds)]
    baseline = show("PyTorch f32", 32, plain)
    accuracies = {}
    for name in options.formats:
        runs = measure(name, options.seeds, options.epochs)
        accuracies[name] = show(name, amp_mlir.bits_per_value(name), runs)
    plot(options.plot, accuracies, baseline)


if __name__ == "__main__":
    main()
