"""Times ResNet-50 in a C program, from amp-compile, beside amp-run. The two take turns."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import numpy as np

import resnet50_assets as assets
import resnet50_export
from harness import WrongResultError, positive

SOURCE = Path(resnet50_export.__file__).with_name("resnet50.c")
PROGRAM = ["./resnet50", "image.bin", "labels.txt"]


def call(folder: Path, *command: str | Path) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def build_program(folder: Path) -> None:
    compiler = os.environ.get("CC", "clang")
    # A compiler with an older C library of its own does not know all of this system's symbols.
    flags = ["-O2", "-I.", "-Wl,--allow-shlib-undefined", "-o", "resnet50"]
    call(folder, compiler, SOURCE, "./resnet50.so", *flags)


def check(folder: Path, amp_run: list[str]) -> str:
    """Returns what the program prints, whose logits must be those of amp-run."""
    printed = call(folder, *PROGRAM)
    call(folder, *amp_run, "--output=logits.npy")
    logits = np.load(folder / "logits.npy")[0]
    expected = [(index, logits[index]) for index in np.argsort(-logits, kind="stable")[:5]]
    rows = [line.split() for line in printed.splitlines()]
    if [(int(row[0]), np.float32(row[1])) for row in rows] != expected:
        raise WrongResultError(f"amp-run gives {expected}, and the C program\n{printed}")
    return printed


def race(folder: Path, commands: dict[str, list[str]], rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in commands}
    for number in range(rounds):
        for name in sorted(commands, reverse=number % 2 == 1):
            printed = call(folder, *commands[name])
            times[name].append(float(re.findall(r"latency: median (\S+) ms", printed)[0]))
    return times


def measure(model: assets.Classifier, folder: Path, type: str, rounds: int, runs: int) -> str:
    resnet50_export.export(model, folder)
    np.save(folder / "image.npy", assets.load_photograph().numpy())
    start = time.perf_counter()
    call(folder, "amp-compile", "resnet50.mlir", "-o", "resnet50.so", f"--type={type}")
    seconds, size = time.perf_counter() - start, (folder / "resnet50.so").stat().st_size
    build_program(folder)

    amp_run = ["amp-run", "resnet50.mlir", f"--type={type}", "--input=image.npy"]
    top = check(folder, amp_run)
    commands = {"C": [*PROGRAM, str(runs)], "amp-run": [*amp_run, "--bench", f"--runs={runs}"]}
    times = race(folder, commands, rounds)
    speeds = [theirs / ours for ours, theirs in zip(times["C"], times["amp-run"], strict=True)]
    return (
        f"{top}amp-compile took {seconds:.1f} s, and wrote {size / 1e6:.0f} MB\n"
        f"C program {statistics.median(times['C']):.2f} ms, "
        f"amp-run {statistics.median(times['amp-run']):.2f} ms\n"
        f"The C program has {statistics.median(speeds):.2f}x the speed "
        f"({min(speeds):.2f} to {max(speeds):.2f} over {rounds} rounds)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench deployment", description=__doc__)
    parser.add_argument("--type", default="auto")
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument("--runs", type=positive, default=20, help="timed calls in each round")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = resnet50_export.load_model()
        print(measure(model, Path(folder), options.type, options.rounds, options.runs))


if __name__ == "__main__":
    main()
