# RUN: %{script}
"""--compare prints the errors that NumPy finds in the output files."""

import re
from pathlib import Path

import numpy as np
from amp_run import LAYER, run


def run_layer(*flags):
    done = run(LAYER, "--input=x.npy", "--input=w.npy", "--output=y.npy", *flags)
    return np.load("y.npy").astype(np.float64), done.stdout.decode()


rng = np.random.default_rng(0)
x, w = np.float32(rng.normal(size=(32, 64))), np.float32(rng.normal(size=(64, 48)))
np.save("x.npy", x)
np.save("w.npy", w)

exact, report = run_layer("--type=f32", "--compare")
np.testing.assert_allclose(exact, np.maximum(np.float64(x) @ w, 0), atol=1e-4)
assert "max absolute error 0.000e+00, relative L2 error 0.000e+00" in report

for name, epsilon in {"bf16": 2**-8, "f16": 2**-11}.items():
    narrow, report = run_layer(f"--type={name}", "--compare")
    assert f"compare: {name} against f32" in report
    assert "non-finite 0 (0 in f32)" in report
    largest, relative = map(float, re.findall(r"error ([^,]+),", report))
    error = narrow - exact
    np.testing.assert_allclose(largest, abs(error).max(), rtol=1e-3)
    np.testing.assert_allclose(relative, np.linalg.norm(error) / np.linalg.norm(exact), rtol=1e-3)
    assert 0 < relative < 2 * epsilon

# One row overflows f32, and another only f16.
x[0], x[1] = 3e38, 1e5
np.save("x.npy", x)
np.save("w.npy", np.ones_like(w))
_, report = run_layer("--type=f16", "--compare")
assert "error inf, relative L2 error inf, non-finite 96 (48 in f32)" in report, report
_, report = run_layer("--type=f32", "--compare")
assert "relative L2 error 0.000e+00, non-finite 48 (48 in f32)" in report, report

# A step's ops are judged at the loss scale that it settles on, not at its first.
step = Path(__file__).parents[2] / "examples" / "regression_step.mlir"
report = run(step, "--type=f16", "--steps=2", "--compare").stdout.decode()
assert "to be redone" in report, report
assert "first overflow: none" in report, report
assert "f16   dnn.matmul" in report, report
