"""Times a training step with and without grouped parameters, interleaved."""

import argparse
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

import torch
from torch import nn
from torch.nn import functional

import amp_mlir.torch
import harness
import machine
import training_contestants as contestants
from training_contestants import Step, Task

_CHECKED_STEPS = 3


def many_small() -> Task:
    """402 parameters, none of more than 1024 elements."""
    torch.manual_seed(0)
    layers = [each for _ in range(100) for each in (nn.Linear(32, 32), nn.LayerNorm(32))]
    return Task(
        nn.Sequential(*layers, nn.Linear(32, 10)),
        torch.randn(16, 32),
        torch.randint(10, (16,)),
        lambda parameters: torch.optim.AdamW(parameters, lr=1e-4),
    )


TASKS = {"many_small": many_small, **contestants.TASKS}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench grouping",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--models", choices=TASKS, nargs="+", default=list(TASKS), help="what to train")
    add("--type", choices=["auto", "bf16", "f16", "f32"], default="auto", help="what to compute in")
    add("--rounds", type=harness.positive, default=5, help="turns that each contestant gets")
    return parser.parse_args()


def make_step(task: Task, type: str, is_grouped: bool) -> Step:
    optimizer = task.optimizer(task.model.parameters())
    torch.manual_seed(0)  # Both draw the same dropout masks.
    step = amp_mlir.torch.TrainStep(
        task.model, functional.cross_entropy, optimizer, type=type, group_parameters=is_grouped
    )
    return lambda: float(step(task.x, task.y).loss)


def race(model: str, type: str, rounds: int) -> None:
    field, losses = [], []
    for name, is_grouped in [("grouped", True), ("ungrouped", False)]:
        step = make_step(TASKS[model](), type, is_grouped)
        start = time.perf_counter()
        first = step()
        field.append(harness.Contestant(name, type, step, time.perf_counter() - start, error=0))
        losses.append([first, *(step() for _ in range(_CHECKED_STEPS - 1))])
    if losses[0] != losses[1]:
        raise harness.WrongResultError(f"grouping turns the losses {losses[1]} into {losses[0]}")
    harness.race(field, rounds, turn_seconds=0.5)
    print(harness.report(model, field), end="\n\n", flush=True)


def main() -> None:
    options = parse_options()
    type = machine.resolve_type(options.type)
    print(f"CPU: {machine.cpu_name()}; computing in {type}")
    print(f"{torch.get_num_threads()} threads, {machine.versions()}\n", flush=True)
    for model in options.models:
        harness.afresh(race, model, type, options.rounds)
    print("speed: the time without grouping over that with it, as median and range over the rounds")
    print(f"error: none, as the first {_CHECKED_STEPS} losses are checked to be equal")
    print("compile: the whole first step, with empty caches")


if __name__ == "__main__":
    main()
