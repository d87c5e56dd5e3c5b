# RUN: %{script}
"""A step that an earlier version compiled and grouped still trains, as text and as bytecode."""

from pathlib import Path

import numpy as np
from amp_run import assert_same, run

rng = np.random.default_rng(0)
start, x, truth = (rng.standard_normal(shape, np.float32) for shape in [(16, 4), (64, 16), (16, 4)])
inputs = {"flat": start.ravel(), "copy": start.ravel().astype(np.float16), "x": x, "truth": truth}
for name, array in inputs.items():
    np.save(name, array)
expected = start
for _ in range(12):
    expected = expected - 0.5 * x.T @ (x @ (expected - truth)) * 2 / 256

files = [f"--input={name}.npy" for name in inputs] + ["--output=w.npy", "--output=narrow.npy"]
files += [f"--output={name}.npy" for name in ("loss", "scale", "counters", "status")]
for name in "step-v1.mlir", "step-v1.mlirbc":
    text = run(Path(__file__).parent / "Inputs" / name, "--type=f32", "--steps=12", *files).stdout
    assert b"to be redone" in text, text
    np.testing.assert_allclose(np.load("w.npy"), expected.ravel(), atol=5e-3)
    assert_same(np.load("narrow.npy"), np.load("w.npy").astype(np.float16))
