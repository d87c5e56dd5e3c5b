"""Sends real models from PyTorch through torch-mlir and both uses of amp-mlir.

Each model is converted to linalg and to TOSA. Each form is then narrowed by amp-opt and run
as written, and also compiled whole by amp-run. Both results are checked against PyTorch.

    ./dev run python -m venv --system-site-packages /tmp/torch-mlir
    ./dev run /tmp/torch-mlir/bin/pip install -r examples/requirements-torch-mlir.txt
    ./dev run /tmp/torch-mlir/bin/python examples/torch_mlir_round_trip.py
"""

import argparse
import collections
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import transformers

import amp_mlir.torch
import torch_mlir_models as models
from resnet50_assets import DownloadError

# The relative L2 error beyond which a result is wrong, not just rounded.
_TOLERANCES = {"f32": 1e-4, "f16": 1e-2, "bf16": 5e-2}
# The models that are timed, and how much longer than our own export they may take.
_TIMED = ("resnet18", "mobilenet_v2")
_MAX_TIME_RATIO = 1.15
# A turn is short, so that the machine changes little within a round.
_CALLS_PER_TURN = 9


class StepError(Exception):
    """A tool failed, or a result is not what it should be."""


def run_tool(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise StepError(f"{command[0]} is not on PATH: start this with ./dev run") from error
    if done.returncode != 0:
        raise StepError(f"{command[0]} failed:\n{done.stderr[:2000]}")
    return done.stdout


class RoundTrip:
    """One model, with its files in `folder`."""

    def __init__(self, network: models.Network, folder: Path, type_name: str) -> None:
        self.network = network
        self.folder = folder
        self.type_name = type_name
        with torch.no_grad():
            self.expected = network.module(*network.inputs).numpy()
        self.input_flags = []
        for index, tensor in enumerate(network.inputs):
            np.save(folder / f"input{index}.npy", tensor.numpy())
            self.input_flags.append(f"--input={folder}/input{index}.npy")

    def convert(self, dialect: str) -> Path:
        text, binary = (self.folder / f"{dialect}.{suffix}" for suffix in ("mlir", "mlirbc"))
        models.convert(self.network.module, self.network.inputs, dialect, text)
        run_tool("amp-opt", text, "--emit-bytecode", "-o", binary)
        return binary

    def check(self, title: str, source: Path, run_as: str, tolerance: float) -> None:
        output = self.folder / "output.npy"
        run_tool("amp-run", source, f"--type={run_as}", *self.input_flags, f"--output={output}")
        error = np.linalg.norm(np.load(output) - self.expected) / np.linalg.norm(self.expected)
        print(f"    {title}: error {error:.1e} against PyTorch")
        if not error <= tolerance:
            raise StepError(f"{title}: the error is above {tolerance:.0e}")

    def narrow(self, source: Path) -> Path:
        """Runs the pass suite, and says what became of each convolution and matmul."""
        mixed, report = source.with_suffix(".mixed.mlirbc"), source.with_suffix(".json")
        options = f"type={self.type_name} report={{{report}}}"
        run_tool(
            "amp-opt", source, f"--amp-mixed-precision={options}", "--emit-bytecode", "-o", mixed
        )
        products = [op for op in json.loads(report.read_text())["ops"] if "flops" in op]
        if not products:
            raise StepError(f"{report.name} lists no convolution or matmul")
        narrowed = collections.Counter[str]()
        for op in products:
            if op["operands"][0].endswith(f"x{self.type_name}>"):
                narrowed[op["op"]] += 1
            else:
                print(f"    {op['op']} at {op['location']} stays f32: {op['reason']}")
        kinds = ", ".join(f"{count} {name}" for name, count in narrowed.items())
        print(f"    {narrowed.total()} of {len(products)} products are narrow: {kinds}")
        return mixed

    def run_both_uses(self, source: Path) -> None:
        tolerance = _TOLERANCES[self.type_name]
        self.check("amp-run in f32", source, "f32", _TOLERANCES["f32"])
        self.check(f"amp-run in {self.type_name}", source, self.type_name, tolerance)
        self.check("amp-opt, then run as written", self.narrow(source), "f32", tolerance)

    def time_turn(self, model: amp_mlir.Model) -> float:
        """The median milliseconds of a call."""
        arrays = [tensor.numpy() for tensor in self.network.inputs]
        seconds = []
        for _ in range(_CALLS_PER_TURN):
            start = time.perf_counter()
            model(*arrays)
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds) * 1e3

    def race(self, sources: dict[str, Path], rounds: int) -> None:
        """A machine's speed drifts, so the files take turns, and ratios are taken per round."""
        own = self.folder / "own.mlirbc"
        amp_mlir.torch.export(self.network.module, self.network.inputs, own)
        self.check("our own export", own, self.type_name, _TOLERANCES[self.type_name])
        turns = collections.deque([own, *sources.values()])
        # This is amp-run's engine. In one process, turns can follow each other closely.
        compiled = {source: amp_mlir.compile(source, type=self.type_name) for source in turns}
        times: dict[Path, list[float]] = {source: [] for source in turns}
        for _ in range(rounds):
            for source in turns:
                times[source].append(self.time_turn(compiled[source]))
            turns.rotate()

        print(f"    our own export: {statistics.median(times[own]):.2f} ms")
        slow = []
        for dialect, source in sources.items():
            ratios = [theirs / ours for theirs, ours in zip(times[source], times[own], strict=True)]
            first, third = np.quantile(ratios, [0.25, 0.75])
            print(
                f"    {dialect}: {statistics.median(times[source]):.2f} ms, "
                f"{statistics.median(ratios):.2f} times as long "
                f"(quartiles {first:.2f} and {third:.2f})"
            )
            if statistics.median(ratios) > _MAX_TIME_RATIO:
                slow.append(dialect)
        if slow:
            raise StepError(f"{' and '.join(slow)} took over {_MAX_TIME_RATIO} times as long")


def run_model(name: str, folder: Path, options: argparse.Namespace) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    trip = RoundTrip(models.LOADERS[name](not options.seeded), folder, options.type)
    sources = {}
    for dialect in options.dialects:
        print(f"  {dialect}", flush=True)
        sources[dialect] = trip.convert(dialect)
        trip.run_both_uses(sources[dialect])
    if name in _TIMED and options.rounds > 0:
        print("  speed", flush=True)
        trip.race(sources, options.rounds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--models", nargs="+", choices=list(models.LOADERS), default=list(models.LOADERS))
    add(
        "--dialects",
        nargs="+",
        choices=list(models.OUTPUT_TYPES),
        default=list(models.OUTPUT_TYPES),
    )
    add("--type", type=amp_mlir.type_name, choices=["bf16", "f16"], default="bf16")
    add("--rounds", type=int, default=60, help="turns that each file is timed for; 0 for none")
    add("--seeded", action="store_true", help="use random weights, and download nothing")
    add("--keep", type=Path, metavar="FOLDER", help="leave the IR and the reports there")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if not importlib.util.find_spec("torch_mlir"):
        sys.exit("error: torch-mlir is not installed; --help says how to get it")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    failures = 0
    for name in options.models:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                run_model(name, (options.keep or Path(scratch)) / name, options)
                continue
            except DownloadError as error:
                message = f"{error}; --seeded needs no download"
            except (StepError, OSError) as error:
                message = str(error)
        print(f"error: {name}: {message}", file=sys.stderr, flush=True)
        failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
