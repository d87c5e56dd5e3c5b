"""Times contestants against each other on any model.

A machine's speed drifts, so the contestants take turns and only ratios within one round
are compared.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import torch

# Idle OpenMP threads spin for 200 ms, and would take cores from the next contestant.
PAUSE_SECONDS = 0.3
_WARM_SECONDS = 0.1
_MIN_CALLS = 2

# The relative error beyond which a result is wrong, not just rounded.
_TOLERANCES = {"f32": 1e-3, "f16": 2e-2, "bf16": 1e-1, "f32/bf16": 2e-2}

_Result = TypeVar("_Result")


@dataclass
class Contestant:
    """A way to run a workload, and what was measured of it."""

    name: str
    type: str
    run: Callable[[], Any]
    # From a traced model to the first result. None for what does not compile.
    compile_seconds: float | None = None
    error: float = float("nan")
    # The median time of a call, in each round.
    seconds: list[float] = field(default_factory=list)


class UnavailableError(Exception):
    """A peer cannot take part. The message says why."""


class WrongResultError(Exception):
    """A contestant's time would mean nothing."""


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def afresh(function: Callable[..., _Result], *arguments: object) -> _Result:
    """Calls in a new process with empty caches, so that every compilation is cold."""
    with tempfile.TemporaryDirectory() as caches:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(caches, "inductor")
        os.environ["AMP_CODE_CACHE"] = os.path.join(caches, "amp")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(function, *arguments).result()


def check(contestants: Sequence[Contestant], reference: torch.Tensor) -> None:
    """Measures each contestant's error against PyTorch in f32."""
    expected = reference.double().numpy()
    for contestant in contestants:
        actual = _to_array(contestant.run())
        if actual.shape != expected.shape:
            raise WrongResultError(f"{contestant.name} gives a result of shape {actual.shape}")
        contestant.error = float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
        if not contestant.error <= _TOLERANCES[contestant.type]:
            raise WrongResultError(f"{contestant.name} is off by {contestant.error:.2g}")


def report_steps(contestants: Sequence[Contestant], reference: torch.Tensor) -> str:
    """The errors of single steps of generation, whose logits are the rows of `reference`."""
    expected = reference.double().numpy()[0]
    lines = []
    for each in contestants:
        distances = np.linalg.norm(_to_array(each.run())[0] - expected, axis=1)
        errors = distances / np.linalg.norm(expected, axis=1)
        lines.append(
            f"  {each.name}'s error by step: {errors.min():.1e} to {errors.max():.1e}, "
            f"median {np.median(errors):.1e}, last {errors[-1]:.1e}"
        )
    return "\n".join(lines)


def race(contestants: Sequence[Contestant], rounds: int, turn_seconds: float) -> None:
    """Gives each contestant one turn per round, with a different one going first."""
    for first in range(rounds):
        for offset in range(len(contestants)):
            contestant = contestants[(first + offset) % len(contestants)]
            time.sleep(PAUSE_SECONDS)
            _time_calls(contestant.run, _WARM_SECONDS, 1)
            times = _time_calls(contestant.run, turn_seconds, _MIN_CALLS)
            contestant.seconds.append(statistics.median(times))


def speeds(ours: Contestant, peer: Contestant) -> list[float]:
    """The peer's time over ours, in each round."""
    return [theirs / own for theirs, own in zip(peer.seconds, ours.seconds, strict=True)]


def report(title: str, contestants: Sequence[Contestant]) -> str:
    """A table, with the speed of the first contestant over that of each other."""
    ours = contestants[0]
    rows = [(title, "type", "ms", f"{ours.name} speed", "range", "error", "compile s")]
    for each in contestants:
        ratios = speeds(ours, each)
        rows.append(
            (
                f"  {each.name}",
                each.type,
                f"{statistics.median(each.seconds) * 1e3:.2f}",
                "" if each is ours else f"{statistics.median(ratios):.2f}x",
                "" if each is ours else f"{min(ratios):.2f} to {max(ratios):.2f}",
                f"{each.error:.1e}",
                "" if each.compile_seconds is None else f"{each.compile_seconds:.2f}",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )


def _to_array(result: Any) -> Any:
    return result.double().numpy() if isinstance(result, torch.Tensor) else result


def _time_calls(run: Callable[[], Any], seconds: float, min_calls: int) -> list[float]:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < min_calls or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return times
