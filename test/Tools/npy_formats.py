# RUN: %{script}
"""Whatever NumPy writes arrives unchanged, and NumPy reads what comes back."""

import numpy as np
from amp_run import assert_same, echo, write_npy

# Each element type, with its extremes, in both byte orders.
for entry, dtype in {"f64": "f8", "f32": "f4", "f16": "f2"}.items():
    info = np.finfo(dtype)
    values = [info.min, info.max, info.smallest_subnormal, 0.1, -np.inf, np.nan]
    for order in "<>":
        assert_same(echo(entry, np.array(values, order + dtype)), np.array(values, dtype))
for entry, dtype in {"i64": "i8", "i32": "i4", "i16": "i2", "i8": "i1"}.items():
    values = [np.iinfo(dtype).min, np.iinfo(dtype).max, -1]
    assert_same(echo(entry, np.array(values, ">" + dtype)), np.array(values, dtype))
assert_same(echo("ui8", np.uint8([0, 255])), np.uint8([0, 255]))
assert_same(echo("i1", np.uint8([0, 1, 2]).view(bool)), np.array([False, True, True]))

# Each version, in column-major order.
cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
for version in (1, 2, 3):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, np.asfortranarray(cube), (version, 0))
    assert_same(echo("cube"), cube)

# Headers from Python 2 and from other writers, with data that is not aligned.
for header in (
    b"{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L, 4L), }\n",
    b'{"shape":(2,3,4,),"fortran_order":False,"descr":"<f4"}',
):
    write_npy(header, cube.tobytes())
    assert_same(echo("cube"), cube)

assert_same(echo("cube", cube[:0]), cube[:0])
assert_same(echo("scalar", np.float32(2.5)), np.array(2.5, np.float32))

# Floats are rounded, and integers keep their values.
doubles = np.random.default_rng(0).normal(size=100)
assert_same(echo("f32", doubles), np.float32(doubles))
assert_same(echo("f16", doubles), np.float16(doubles))
assert_same(echo("f32", np.float16(doubles)), np.float32(np.float16(doubles)))
assert_same(echo("i32", np.int64([-(2**31), 7])), np.int32([-(2**31), 7]))
assert_same(echo("i64", np.uint64([2**63 - 1])), np.int64([2**63 - 1]))
assert_same(echo("i64", np.array([True, False])), np.int64([1, 0]))
assert_same(echo("i1", np.int64([1, 0])), np.array([True, False]))

# bf16 has steps of 2 from 256 on. It comes in as any float or as its bits.
assert_same(echo("bf16", np.float32([257, 259])), np.float32([256, 260]))
assert_same(echo("bf16", np.uint16([0x3FC0]).view("V2")), np.float32([1.5]))
