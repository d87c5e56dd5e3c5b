"""Sends a JAX model through amp-opt as StableHLO, and runs the result in XLA.

JAX is not in the project's environment. From the repository's root:

    python3 -m venv /tmp/jax
    /tmp/jax/bin/pip install -r examples/requirements-jax.txt
    ./dev run /tmp/jax/bin/python examples/jax_round_trip.py
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Weights = dict[str, Array]

WIDTH = 32
CLASSES = 10
# The error that is allowed, relative to the largest result: a few roundings to each type.
TOLERANCES = {"bf16": 2.0**-5, "f16": 2.0**-8}
PRODUCT = re.compile(
    r'"stablehlo\.(?P<name>convolution|dot_general)"\(.*'
    r"\(tensor<(?P<left>\w+)>, tensor<(?P<right>\w+)>\) -> tensor<(?P<result>\w+)>"
)


def classify(weights: Weights, images: Array) -> Any:
    """A convolution makes patches, attention mixes them, and a recurrence reads them."""
    patches = jax.lax.conv_general_dilated(
        images, weights["patch"], (4, 4), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    tokens = jax.nn.relu(patches + weights["bias"]).reshape(len(images), -1, WIDTH)

    query, key, value = jnp.split(jax.nn.standardize(tokens) @ weights["attend"], 3, axis=-1)
    scores = jnp.einsum("bqd,bkd->bqk", query, key) * WIDTH**-0.5
    tokens += jax.nn.softmax(scores) @ value

    def step(state: Any, token: Any) -> tuple[Any, None]:
        return jnp.tanh(state @ weights["recur"] + token @ weights["read"]), None

    state, _ = jax.lax.scan(step, jnp.zeros((len(images), WIDTH)), tokens.swapaxes(0, 1))
    return state @ weights["head"]


def make_inputs() -> tuple[Weights, Array]:
    random = np.random.default_rng(0)

    def draw(*shape: int) -> Array:
        scale = 0.7 / np.sqrt(np.prod(shape[:-1]))
        return np.asarray(random.normal(0, scale, shape), np.float32)

    weights = {
        "patch": draw(4, 4, 3, WIDTH),
        "bias": draw(WIDTH),
        "attend": draw(WIDTH, 3 * WIDTH),
        "recur": draw(WIDTH, WIDTH),
        "read": draw(WIDTH, WIDTH),
        "head": draw(WIDTH, CLASSES),
    }
    return weights, random.standard_normal((4, 16, 16, 3), np.float32)


def export(function: Callable[..., Any], *arguments: Any) -> str:
    """StableHLO in generic form, which MLIR can parse without the dialect."""
    module = jax.jit(function, keep_unused=True).lower(*arguments).compiler_ir("stablehlo")
    return str(module.operation.get_asm(print_generic_op_form=True))


def narrow(module: str, narrow_type: str) -> str:
    command = [
        "amp-opt",
        "--allow-unregistered-dialect",
        f"--amp-mixed-precision=type={narrow_type}",
    ]
    result = subprocess.run(command, input=module, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit("error: amp-opt failed")
    return result.stdout


def run_in_xla(module: str, *arguments: Any) -> list[Array]:
    """XLA parses and verifies `module` with the real StableHLO dialect."""
    backend = jax.extend.backend.get_backend()
    executable = backend.compile_and_load(module, backend.devices()[:1])
    results = executable.execute([jax.device_put(leaf) for leaf in jax.tree.leaves(arguments)])
    return [np.asarray(result) for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--type", choices=list(TOLERANCES), default="bf16", help="default: bf16")
    parser.add_argument("--save", type=Path, metavar="FILE", help="write the narrowed StableHLO")
    options = parser.parse_args()
    if not shutil.which("amp-opt"):
        parser.error("amp-opt is not on PATH: run this through './dev run'")

    inputs = make_inputs()
    mixed = narrow(export(classify, *inputs), options.type)
    if options.save:
        try:
            options.save.write_text(mixed)
        except OSError as reason:
            parser.error(f"cannot write '{options.save}': {reason.strerror}")

    products = list(PRODUCT.finditer(mixed))
    for product in products:
        print("{name:12} {left:>16} * {right:16} -> {result}".format(**product.groupdict()))
    narrowed = sum(product["left"].endswith(f"x{options.type}") for product in products)
    print(f"{narrowed} of {len(products)} products read {options.type}, and accumulate in f32")

    expected = np.asarray(jax.jit(classify)(*inputs))
    (actual,) = run_in_xla(mixed, *inputs)
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    print(f"Largest error in XLA against f32: {error:.1e} of the largest result")
    if narrowed != len(products) or not error <= TOLERANCES[options.type]:
        sys.exit("error: a product stayed f32, or the error is too large")


if __name__ == "__main__":
    main()
