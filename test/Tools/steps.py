# RUN: %{script}
"""The example of a training step: it learns, backs off, resumes, and can be timed."""

import re
from pathlib import Path

import numpy as np
from amp_run import assert_same, run

EXAMPLE = Path(__file__).parents[2] / "examples" / "regression_step.mlir"
RESULTS = "w", "loss", "scale", "counters", "status"


def train(*flags, inputs=()):
    """Returns the printed steps, the results, and all that was printed."""
    files = [f"--input={name}.npy" for name in inputs]
    files += [f"--output={name}.npy" for name in RESULTS]
    text = run(EXAMPLE, "--type=f16", *files, *flags).stdout.decode()
    lines = re.findall(r"^step (\d+): loss (\S+), scale (\d+), (.*)$", text, re.MULTILINE)
    steps = [(int(step), float(loss), int(scale), status) for step, loss, scale, status in lines]
    return steps, {name: np.load(f"{name}.npy") for name in RESULTS}, text


# With no inputs, the scale starts too high, and halves until the first step commits.
steps, _, _ = train("--steps=20")
tries = [step for step in steps if step[0] == 1]
assert len(tries) > 1, steps
assert [scale for _, _, scale, _ in tries] == [2**24 >> count for count in range(len(tries))]
assert all(status.startswith("to be redone") for *_, status in tries[:-1]), tries
committed = [step for step in steps if step[3] == "committed"]
assert [step[0] for step in committed] == list(range(1, 21)), steps
losses = [step[1] for step in committed]
assert losses == sorted(losses, reverse=True), losses
assert losses[-1] < losses[0] / 20, losses

# The weights are those of plain gradient descent.
rng = np.random.default_rng(0)
start, x, truth = (rng.standard_normal(shape, np.float32) for shape in [(16, 4), (64, 16), (16, 4)])
for name, array in {"start": start, "x": x, "truth": truth}.items():
    np.save(name, array)
expected = start
for _ in range(12):
    expected = expected - 0.5 * x.T @ (x @ (expected - truth)) * 2 / 256
_, whole, _ = train("--steps=12", inputs=["start", "x", "truth"])
np.testing.assert_allclose(whole["w"], expected, atol=5e-3)

# Saved state resumes exactly, and comparing and timing leave it alone.
train("--steps=5", inputs=["start", "x", "truth"])
flags = "--steps=7", "--compare", "--bench", "--profile", "--runs=2"
_, resumed, text = train(*flags, inputs=["w", "x", "truth", "scale", "counters"])
for name in RESULTS:
    assert_same(resumed[name], whole[name])
error = re.search(r"result 0 \(16x4xf32\): max absolute error (\S+),", text)
assert 0 < float(error[1]) < 5e-3, text
assert re.search(r" 1 +unscale ", text), text

assert b"--steps must be at least 1" in run(EXAMPLE, "--steps=0", status=1).stderr
