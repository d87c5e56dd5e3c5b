"""Times a training step of TrainStep, interleaved with its peers, or measures its peak memory."""

import argparse
import re
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import numpy as np
import torch

import harness
import machine
import training_contestants as contestants
from training_contestants import TASKS

OURS = "TrainStep"
CONTESTANTS = {
    OURS: contestants.train_step,
    "eager": contestants.eager,
    "autocast": contestants.autocast,
    "inductor": contestants.inductor,
    "backend": contestants.backend,
}

_CHECKED_STEPS = 3
# The contestants draw different dropout masks, which move a loss by a few percent.
_TOLERANCE = 0.05


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench training",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    peers = [name for name in CONTESTANTS if name != OURS]
    add = parser.add_argument
    add("--models", choices=TASKS, nargs="+", default=list(TASKS), help="what to train")
    add("--peers", choices=peers, nargs="*", default=peers, help="backend is torch.compile's amp")
    add("--type", choices=["auto", "bf16", "f16", "f32"], default="auto", help="what to compute in")
    add("--rounds", type=harness.positive, default=5, help="turns that each contestant gets")
    add("--memory", action="store_true", help="measure memory, each in a process of its own")
    return parser.parse_args()


def race(model: str, peers: list[str], type: str, rounds: int) -> None:
    field, losses = [], {}
    # Eager PyTorch in f32 is what the others are checked against.
    for name in dict.fromkeys([OURS, "eager", *peers]):
        try:
            step = CONTESTANTS[name](TASKS[model](), type)
        except harness.UnavailableError as reason:
            print(f"Leaving out {name}: {reason}.")
            continue
        start = time.perf_counter()
        losses[name] = [step()]
        first_seconds = time.perf_counter() - start
        losses[name] += [step() for _ in range(_CHECKED_STEPS - 1)]
        field.append(
            harness.Contestant(name, "f32" if name == "eager" else type, step, first_seconds)
        )
    for each in field:
        each.error = float(np.abs(np.divide(losses[each.name], losses["eager"]) - 1).max())
        if not each.error <= _TOLERANCE:
            sys.exit(f"error: {each.name}'s losses are {losses[each.name]}, not {losses['eager']}")
    harness.race(field, rounds, turn_seconds=0)
    print(harness.report(model, field), end="\n\n", flush=True)


def peak_megabytes(model: str, name: str, type: str) -> float:
    """The most that the process holds during a step after the first, less its files' pages."""
    step = CONTESTANTS[name](TASKS[model](), type)
    step()
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    step()
    sizes = dict(re.findall(r"(\w+):\s*(\d+) kB", Path("/proc/self/status").read_text()))
    return (int(sizes["VmHWM"]) - int(sizes["RssFile"])) * 1024 / 1e6


def main() -> None:
    options = parse_options()
    type = machine.resolve_type(options.type)
    print(f"CPU: {machine.cpu_name()}; computing in {type}")
    print(f"{torch.get_num_threads()} threads, {machine.versions()}\n", flush=True)
    for model in options.models:
        if not options.memory:
            harness.afresh(race, model, options.peers, type, options.rounds)
            continue
        for name in [OURS, *options.peers]:
            try:
                peak = f"{harness.afresh(peak_megabytes, model, name, type):.0f} MB"
            except harness.UnavailableError as reason:
                peak = str(reason)
            print(f"{model}, {name}: {peak}", flush=True)
    if not options.memory:
        print("speed: the peer's time over TrainStep's, as median and range over the rounds")
        print(f"error: the greatest relative gap from eager's first {_CHECKED_STEPS} losses")
        print("compile: the whole first step, with empty caches")


if __name__ == "__main__":
    main()
