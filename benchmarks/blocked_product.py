"""Times the blocked product beside f32 matmuls of the same shape, interleaved."""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import amp_mlir
import harness
import machine

Array = NDArray[np.float32]

# Rows, depth and columns.
SHAPES = {
    "attention_128": (128, 768, 768),
    "up_128": (128, 768, 3072),
    "down_128": (128, 3072, 768),
    "attention_1024": (1024, 768, 768),
    "up_1024": (1024, 768, 3072),
    "down_1024": (1024, 3072, 768),
    "square": (1024, 1024, 1024),
    "one_row": (1, 768, 3072),
}

_MATMUL = """
func.func @main(%a: tensor<{m}x{k}xf32>, %w: tensor<{k}x{n}xf32> {frozen}) -> tensor<{m}x{n}xf32> {{
  %zero = arith.constant dense<0.0> : tensor<{m}x{n}xf32>
  %y = linalg.matmul ins(%a, %w : tensor<{m}x{k}xf32>, tensor<{k}x{n}xf32>)
                     outs(%zero : tensor<{m}x{n}xf32>) -> tensor<{m}x{n}xf32>
  return %y : tensor<{m}x{n}xf32>
}}
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench blocked_product",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--shapes", choices=SHAPES, nargs="+", default=list(SHAPES), help="what to multiply")
    add("--formats", nargs="+", default=["msfp12", "msfp16", "mxint8"], help="of both operands")
    add("--rounds", type=harness.positive, default=3, help="turns that each contestant gets")
    return parser.parse_args()


def enter(name: str, type: str, run: Callable[[], Any], exact: Any) -> harness.Contestant:
    """A contestant whose result differs from `exact` only as sums in f32 do."""
    error = float(np.linalg.norm(np.asarray(run()) - exact) / np.linalg.norm(exact))
    if not error < 1e-5:
        raise harness.WrongResultError(f"{name} in {type} is off by {error:.2g}")
    return harness.Contestant(name, type, run, error=error)


def multiply_exactly(a: Array, w: Array) -> Any:
    return (torch.tensor(a).double() @ torch.tensor(w).double()).numpy()


def race(shape: str, formats: list[str], rounds: int) -> None:
    m, k, n = SHAPES[shape]
    random = np.random.default_rng(0)
    a, w = random.standard_normal((m, k), np.float32), random.standard_normal((k, n), np.float32)
    exact = multiply_exactly(a, w)
    peers = [enter("PyTorch", "f32", partial(torch.mm, torch.tensor(a), torch.tensor(w)), exact)]
    # Frozen weights are packed once if they cannot change.
    w.flags.writeable = False
    for name, frozen in [("amp-mlir", ""), ("amp-mlir, packed", "{amp.frozen}")]:
        model = amp_mlir.compile(_MATMUL.format(m=m, k=k, n=n, frozen=frozen), type="f32")
        peers.append(enter(name, "f32", partial(model, a, w), exact))

    ours = []
    for name in formats:
        exact = multiply_exactly(amp_mlir.fake_quant(a, name), amp_mlir.fake_quant(w, name, axis=0))
        packed = amp_mlir.BlockedWeights(w, name)
        ours.append(enter("blocked", name, partial(amp_mlir.blocked_matmul, a, w, name), exact))
        ours.append(enter("blocked, packed", name, partial(packed.multiply, a), exact))

    harness.race(peers + ours, rounds, turn_seconds=0.2)
    fastest = min(peers, key=lambda each: statistics.median(each.seconds))
    others = [each for each in peers + ours if each is not fastest]
    print(harness.report(f"{shape} ({m} x {k} x {n})", [fastest, *others]), end="\n\n", flush=True)


def main() -> None:
    options = parse_options()
    print(f"CPU: {machine.cpu_name()}")
    print(f"{torch.get_num_threads()} threads, {machine.versions()}\n", flush=True)
    for shape in options.shapes:
        race(shape, options.formats, options.rounds)
    print("speed: each time over that of the fastest f32 matmul, so below 1 is faster than f32")
    print("packed: the weights are converted beforehand; the activations never are")
    print("error: against the product in f64, of fake_quant's operands for a block format")


if __name__ == "__main__":
    main()
