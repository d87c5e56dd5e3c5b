"""Times models in the checkout, and in the environment that ./dev wheel check leaves."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import wheel_venv


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev wheel speed", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="processes on each side (default: 3)")
    parser.add_argument("--type", default="auto", choices=["auto", "bf16", "f16", "f32"])
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    wheel_venv.add_options(parser)
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not options.worker and not (options.venv / "pyvenv.cfg").exists():
        parser.error(f"there is no environment in {options.venv}: run ./dev wheel check first")
    return options


def measure(type: str) -> dict[str, float]:
    """Median seconds per call of each model, with seeded weights."""
    import torch
    from transformers import BertConfig, BertModel, ResNetConfig, ResNetModel

    torch.manual_seed(0)
    models = ResNetModel(ResNetConfig()), BertModel(BertConfig(num_hidden_layers=4))
    resnet, bert, layer = (
        torch.compile(model.eval(), backend="amp", options={"type": type})
        for model in (*models, torch.nn.Linear(256, 256))
    )
    rows = torch.randn(256, 256)
    image, words = torch.randn(1, 3, 224, 224), torch.randint(1000, (1, 128))
    runs: dict[str, Callable[[], object]] = {
        "ResNet-50": lambda: resnet(image),
        "BERT-base, 4 layers": lambda: bert(words),
        # A second OpenMP runtime would show most here.
        "Turns with PyTorch": lambda: [layer(rows).tanh() for _ in range(20)],
    }
    medians = {}
    with torch.no_grad():
        for name, run in runs.items():
            times = []
            for _ in range(25):
                start = time.perf_counter()
                run()
                times.append(time.perf_counter() - start)
            medians[name] = statistics.median(times[5:])
    return medians


def main() -> None:
    options = parse_options()
    if options.worker:
        print(json.dumps(measure(options.type)))
        return
    venv = wheel_venv.Venv(options.venv)
    worker = ["-B", str(Path(__file__).resolve()), "--worker", "--type", options.type]
    shared = {
        name: text for name, text in os.environ.items() if name.startswith(("OMP_", "ONEDNN"))
    }
    sides: dict[str, Callable[[], str]] = {
        "checkout": lambda: subprocess.check_output([sys.executable, *worker], text=True),
        "wheel": lambda: venv.run("python", *worker, cwd=None, **shared),
    }
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    # The sides take turns, since a machine's speed drifts.
    for _ in range(options.rounds):
        for side, run in sides.items():
            for name, seconds in json.loads(run().splitlines()[-1]).items():
                times[name][side].append(seconds * 1e3)
    print(f"{'':22}{'checkout':>12}{'wheel':>12}{'speed':>9}")
    for name, found in times.items():
        checkout, wheel = (statistics.median(found[side]) for side in sides)
        print(f"{name:22}{checkout:9.2f} ms{wheel:9.2f} ms{checkout / wheel:8.2f}x")


if __name__ == "__main__":
    main()
