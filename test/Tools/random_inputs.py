# RUN: %{script}
"""Arguments without a file are random, repeatable and of fitting sizes."""

from pathlib import Path

import numpy as np
from amp_run import assert_same, run

Path("model.mlir").write_text("""
!ids = tensor<?x?xi64>
!mask = tensor<?x?xi32>
!rows = tensor<?x2000xf32>
func.func @main(%a: !ids, %b: !mask, %c: !rows, %d: !rows)
    -> (!ids, !mask, !rows, !rows) {
  return %a, %b, %c, %d : !ids, !mask, !rows, !rows
}
""")


def get_inputs(*flags):
    done = run("model.mlir", *flags, *(f"--output={i}.npy" for i in range(4)))
    return [np.load(f"{i}.npy") for i in range(4)], done.stderr.decode()


(ids, mask, x, y), notes = get_inputs()
assert "argument 2 (?x2000xf32) has no --input, so it is a random 8x2000xf32" in notes
assert ids.shape == mask.shape == (8, 8)
assert set(ids.flat) == set(mask.flat) == {0, 1}
assert abs(x.mean()) < 0.05
assert abs(x.std() - 1) < 0.05
assert abs(np.corrcoef(x.flat, y.flat)[0, 1]) < 0.05

assert_same(get_inputs("--seed=0")[0][2], x)
for seed in (1, 2**32):
    assert not np.array_equal(get_inputs(f"--seed={seed}")[0][2], x)

# A given input sets the sizes of the others, and leaves their values alone.
np.save("ids.npy", np.zeros((3, 5), np.int64))
(_, mask, smaller, _), notes = get_inputs("--input=ids.npy")
assert "argument 0" not in notes
assert mask.shape == (3, 5)
assert_same(smaller, x[:3])
