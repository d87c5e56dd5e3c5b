"""What the tests of amp-compile share."""

import os
import subprocess
from pathlib import Path

import numpy as np

INPUTS = Path(__file__).parent
ROOT = INPUTS.parents[2]
MODELS = INPUTS / "models.mlir"
STEP = ROOT / "examples/regression_step.mlir"
RUNTIME = Path(os.environ["AMP_RUNTIME"])


def call(*command, status=0, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=False, **options
    )
    assert done.returncode == status, (command, done.returncode, done.stdout, done.stderr)
    return done


def build(source, *libraries):
    """Builds Inputs/`source`.c into ./`source`."""
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-pthread", "-I."]
    # A compiler with an older C library of its own does not know all of this system's symbols.
    flags.append("-Wl,--allow-shlib-undefined")
    call(os.environ["CC"], *flags, INPUTS / f"{source}.c", *libraries, "-o", source)


def write_network(path, width=24):
    """sin(x @ w) * scale, with constants that only prepare reads and that calls read."""
    rng = np.random.default_rng(0)
    w, scale = rng.standard_normal((width, width), "f"), rng.standard_normal(width, "f")
    w /= np.float32(width**0.5)
    rows, matrix, vector = (f"tensor<{sizes}{width}xf32>" for sizes in ("?x", f"{width}x", ""))
    Path(path).write_text(f"""
#each = affine_map<(i, j) -> (i, j)>
func.func @main(%x: {rows}) -> {rows} {{
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense_resource<w> : {matrix}
  %scale = arith.constant dense<"0x{scale.tobytes().hex()}"> : {vector}
  %n = tensor.dim %x, %c0 : {rows}
  %empty = tensor.empty(%n) : {rows}
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : {rows}) -> {rows}
  %product = linalg.matmul ins(%x, %w : {rows}, {matrix}) outs(%zeros : {rows}) -> {rows}
  %y = linalg.generic {{indexing_maps = [#each, affine_map<(i, j) -> (j)>, #each],
                       iterator_types = ["parallel", "parallel"]}}
      ins(%product, %scale : {rows}, {vector}) outs(%empty : {rows}) {{
  ^bb0(%p: f32, %s: f32, %unused: f32):
    %wave = math.sin %p : f32
    %scaled = arith.mulf %wave, %s : f32
    linalg.yield %scaled : f32
  }} -> {rows}
  return %y : {rows}
}}
{{-# dialect_resources: {{builtin: {{w: "0x40000000{w.tobytes().hex()}"}}}} #-}}
""")
    return lambda x: np.sin(x.astype("d") @ w) * scale
