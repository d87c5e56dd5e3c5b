# RUN: %{script}
"""Version 1 of the JSON keeps every key of a stored sample, with its meaning."""

import json
import math

import numpy as np
from amp_run import LAYER, run


def assert_covers(actual, stored, key=""):
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_covers(actual[name], value, name)
    elif isinstance(stored, list):
        for pair in zip(actual, stored, strict=True):
            assert_covers(*pair, key)
    elif key.endswith("_seconds"):
        assert actual >= 0
    elif isinstance(stored, float):
        assert math.isclose(actual, stored, rel_tol=1e-3), (key, actual, stored)
    else:
        assert actual == stored, (key, actual, stored)


x = np.float32(np.arange(2 * 32 * 64).reshape(2, 32, 64) % 7 / 3)
x[1, 0, 0] = 1e5
np.save("x.npy", x)
np.save("w.npy", np.full((64, 48), 0.1, np.float32))
done = run(LAYER, "--type=f16", "--input=x.npy", "--input=w.npy", "--compare-json=-")
stored = LAYER.with_name("comparison-v1.json").read_text()
assert_covers(json.loads(done.stdout), json.loads(stored))
assert (
    "first overflow: dnn.matmul+relu at dense, in sample 1\n"
    "  the cast of an operand overflows in 1 element: magnitudes reach 100000, "
    "and the limit of f16 is 65504\n"
    "  the results have 48 non-finite elements where f32's are finite\n"
) in done.stderr.decode()
