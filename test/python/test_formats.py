"""What fake_quant computes: worked examples, gfloat, and exact arithmetic."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from amp_mlir import bits_per_value, fake_quant
from format_support import (
    LARGEST,
    MSFP,
    MX,
    ROUNDINGS,
    SCALE_RULES,
    assert_same_bits,
    draw_blocks,
    exact_fbgemm,
    exact_msfp,
    exact_mx,
)

NAN, INF = np.nan, np.inf
V = [1, 0.3, -0.7, 0.01]
W = [1.9, 0.375, 0.125, -0.1]
EVEN = {"rounding": "nearest-even"}
# The parameters of FBGEMM's own test.
FBGEMM = {"exponent_bits": 8, "mantissa_bits": 7, "bias": 127, "maximum": (2 - 2**-7) * 2.0**127}
ONE_OF_EACH_KIND = ["msfp12", "mxfp8_e4m3", "mxint8", "fbgemm"]

EXAMPLES = [
    ("msfp16", {}, V, [1, 0.296875, -0.6875, 0]),
    ("msfp16", EVEN, V, [1, 19 / 64, -45 / 64, 1 / 64]),
    ("msfp12", {}, V, [1, 0.25, -0.5, 0]),
    ("msfp12", EVEN, V, [1, 0.25, -0.75, 0]),
    ("msfp12", {}, W, [1.75, 0.25, 0, -0.0]),
    ("msfp12", EVEN, W, [1.75, 0.5, 0, -0.0]),
    ("fbgemm", {}, V, [1, 0.296875, -0.703125, 0.0078125]),
    ("fbgemm", {"mantissa_bits": 6}, V, [1, 0.296875, -0.703125, 0.015625]),
    ("fbgemm", {"mantissa_bits": 2}, W, [2, 0.5, 0, -0.0]),
    (
        "fbgemm",
        {"mantissa_bits": 2, "block_size": 4},
        [8, 0.3, 0.3, 0.3, 0.3, 0.02],
        [8, 0, 0, 0, 0.3125, 0],
    ),
    ("fbgemm", {}, [1, 2**-7], [1, 2**-7]),
    ("fbgemm", {"bias": 7}, [1, 2**-7], [1, 0]),
    ("fbgemm", {}, [2**-130, 2**-131], [2**-130, 0]),
    # FBGEMM itself gives finite values for the first, and its maximum for the next two.
    ("fbgemm", {}, [NAN, 3, 0.3, -INF], [NAN] * 4),
    ("fbgemm", {}, [2.0**47, 0, 1], [2.0**47, 0, 0]),
    ("fbgemm", {}, [2.0**80, 0.3], [2.0**80, 0]),
    ("fbgemm", {}, [2.0**46, 0, 1], [2.0**46, 0, 0]),
    ("fbgemm", {}, [2.0**48, 0, 1], [2.0**48, 0, 0]),
    ("fbgemm", {}, [2.0**100, 0.3], [2.0**100, 0]),
    ("mxfp8_e4m3", {}, V, [1, 0.3125, -0.6875, 0.009765625]),
    ("mxint8", {}, V, [1, 0.296875, -0.703125, 0.015625]),
    ("mxint8", {}, [-1.999, 1], [-1.984375, 1]),
    ("mxfp4", {}, [7, 2.5, 0.25, -5], [6, 2, 0, -4]),
    ("mxfp4", {"rounding": "nearest-away"}, [7, 2.5, 0.25, -5], [6, 3, 0.5, -6]),
    ("mxfp8_e4m3", {}, [500, 1], [448, 1]),
    *[("mxfp8_e4m3", {"scale_rule": rule}, [500, 1], [512, 1]) for rule in SCALE_RULES[1:]],
    ("mxfp6_e3m2", {}, [100, 1, -20, 7], [96, 1, -20, 7]),
    ("mxfp6_e2m3", {}, [100, 1, -20, 7], [96, 0, -20, 8]),
    ("mxfp8_e4m3", {}, [2**-130, 2**-140], [2**-130, 0]),
    ("mxfp8_e4m3", {"scale_rule": "rceil"}, [3.4e38, 2.0**120], [INF, 2.0**120]),
]


@pytest.mark.parametrize(("name", "options", "values", "expected"), EXAMPLES)
def test_worked_example(name, options, values, expected):
    assert_same_bits(fake_quant(values, name, **options), expected)
    if name == "fbgemm":
        assert_same_bits(fake_quant(values, **{**FBGEMM, **options}), expected)


def test_worked_dot_product():
    a, b = fake_quant([V, [3, -2, 1, 0.5]], "msfp12")
    assert (a / 0.25).tolist() == [4, 1, -2, 0]
    assert (b / 0.5).tolist() == [6, -4, 2, 1]
    assert a @ b == 2


def test_bits_per_value():
    assert [round(32 / bits_per_value(name), 1) for name in MSFP] == [9.1, 7.1, 5.8, 4.9, 4.3, 3.8]
    assert [bits_per_value(name) for name in MX] == [8.25, 8.25, 6.25, 6.25, 4.25, 8.25]
    assert bits_per_value("mxfp4", block_size=8) == 5
    assert bits_per_value("fbgemm", mantissa_bits=2) == bits_per_value("msfp12")


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("name", MX)
def test_mx_matches_gfloat(name, rounding):
    gfloat = pytest.importorskip("gfloat")
    formats = pytest.importorskip("gfloat.formats")
    info = getattr(formats, f"format_info_{name.replace('mxfp4', 'mxfp4_e2m1')}")
    modes = gfloat.RoundMode
    mode = [modes.TiesToEven, modes.TiesToAway, modes.TowardZero][ROUNDINGS.index(rounding)]
    blocks = draw_blocks(8192, 32)
    wide = blocks.astype(np.float64)
    scales = np.array([[gfloat.compute_scale_amax(info.etype.emax, block)] for block in wide])
    expected = gfloat.round_ndarray(info.etype, wide / scales, mode, sat=True) * scales
    # Its own conversion of blocks is too slow for all of them.
    for block, row in zip(wide[:64], expected, strict=False):
        whole = gfloat.quantize_block(info, block, gfloat.compute_scale_amax, mode)
        np.testing.assert_array_equal(whole, row)
    # gfloat uses the integer -128, which the standard lets a conversion leave out.
    expected = np.maximum(expected, -info.etype.max * scales)
    assert_same_bits(fake_quant(blocks, name, rounding=rounding), expected)
    assert_same_bits(fake_quant(blocks.T.copy(), name, axis=0, rounding=rounding), expected.T)


@pytest.mark.parametrize("rule", SCALE_RULES)
@pytest.mark.parametrize("name", MX)
def test_scale_rule_is_exact(name, rule):
    for seed, rounding in enumerate(ROUNDINGS):
        blocks = draw_blocks(400, 3, seed)
        actual = fake_quant(blocks, name, rounding=rounding, scale_rule=rule)
        assert_same_bits(actual, exact_mx(blocks, name, rounding, rule))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("name", MSFP)
def test_msfp_is_exact(name, rounding):
    blocks = draw_blocks(300, 16)
    actual = fake_quant(blocks, name, rounding=rounding)
    assert_same_bits(actual, exact_msfp(blocks, name, rounding))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(
    ("bits", "bias", "maximum"),
    [
        (7, 127, FBGEMM["maximum"]),
        (1, 7, 100.5),
        (22, -126, LARGEST),
        (23, 255, LARGEST),
        (23, 15, 1),
    ],
)
def test_fbgemm_is_exact(bits, bias, maximum, rounding):
    blocks = draw_blocks(300, 16)
    actual = fake_quant(blocks, mantissa_bits=bits, bias=bias, maximum=maximum, rounding=rounding)
    assert_same_bits(actual, exact_fbgemm(blocks, rounding, bits, bias, maximum))


def test_fbgemm_parameters_have_defaults_and_other_names():
    blocks = draw_blocks(100, 16)
    half = exact_fbgemm(blocks, "nearest-even", 10, 15, 65504)
    for name in ["fbgemm", "MSFP", None]:
        assert_same_bits(fake_quant(blocks, name, exponent_bits=5, mantissa_bits=10), half)
    truncated = exact_fbgemm(blocks, "toward-zero", 2, 127, 3)
    assert_same_bits(fake_quant(blocks, "msfp12", maximum=3), truncated)


def test_mxint8_has_the_grid_of_msfp16():
    blocks = draw_blocks(100, 16)
    np.testing.assert_array_equal(
        fake_quant(blocks, "mxint8", block_size=16), fake_quant(blocks, "msfp16", **EVEN)
    )


@pytest.mark.parametrize("name", [*MSFP, *MX, "fbgemm"])
def test_largest_value_stays_finite(name):
    result = fake_quant([LARGEST, -LARGEST], name, **EVEN)
    assert np.isfinite(result).all()
    assert result[0] == -result[1] >= 0.74 * LARGEST


def round_block_by_block(array, name, axis, size):
    """Pads with zeros, so that only whole blocks of the last axis are rounded."""
    rows = np.moveaxis(array, axis, -1)
    length = rows.shape[-1]
    padded = np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, -length % size)])
    blocks = np.pad(padded.reshape(-1, size), [(0, 0), (0, -size % 16)])
    rounded = fake_quant(blocks, name, block_size=blocks.shape[1])[:, :size]
    return np.moveaxis(rounded.reshape(padded.shape)[..., :length], -1, axis)


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
@pytest.mark.parametrize(
    "shape",
    [(1,), (20011,), (37, 600), (35, 2100), (70, 33, 3, 3), (3, 50, 7, 17), (4099, 5, 1, 2)],
)
def test_any_axis_and_block_size(name, shape):
    rng = np.random.default_rng(0)
    array = np.ldexp(rng.standard_normal(shape), rng.integers(-3, 3, shape)).astype(np.float32)
    array.flat[7::1999] = INF
    for axis in range(len(shape)):
        for size in [1, 2, 7, 16, 32, 41, shape[axis] + 3]:
            expected = round_block_by_block(array, name, axis, size)
            assert_same_bits(fake_quant(array, name, axis=axis, block_size=size), expected)
            # A converted copy is rounded in place.
            wide = fake_quant(array.astype(np.float64), name, axis=axis, block_size=size)
            assert_same_bits(wide.astype(np.float32), expected)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("value", [NAN, -NAN, INF, -INF])
@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_non_finite_value_marks_its_block_only(name, value, axis):
    array = np.where(np.eye(300), value, 1).astype(np.float32)
    blocks = np.arange(300) // 16
    expected = np.where(blocks[:, None] == blocks, NAN, 1)
    assert_same_bits(fake_quant(array, name, axis=axis, block_size=16), expected)


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_zeros_keep_their_sign_where_the_format_has_one(name):
    assert_same_bits(fake_quant([0.0, -0.0], name), [0.0, 0.0 if name == "mxint8" else -0.0])


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_flushing_denormals_changes_nothing(name):
    blocks = draw_blocks(200, 16)
    expected = fake_quant(blocks, name)
    if not torch.set_flush_denormal(True):
        pytest.skip("this CPU cannot flush denormals")
    try:
        actual = fake_quant(blocks, name)
        still_flushes = np.float32(2**-126) * np.float32(0.5) == 0
    finally:
        torch.set_flush_denormal(False)
    assert_same_bits(actual, expected)
    assert still_flushes


DIGEST = """
import hashlib, numpy as np
from amp_mlir import fake_quant
from format_support import *
digest = hashlib.sha256()
array = draw_blocks(33 * 40, 21).reshape(33, 40, 7, 3)
array.flat[::9973] = np.inf
for name in ["msfp12", "mxfp8_e4m3", "mxint8", "fbgemm"]:
    for rounding in ROUNDINGS:
        for size in [1, 5, 16, 32]:
            for view, axis in [*((array, axis) for axis in range(4)), (array.reshape(9, -1), 1)]:
                rule = SCALE_RULES[size % 3 + axis % 2] if name in MX else None
                options = dict(block_size=size, rounding=rounding, scale_rule=rule)
                y = fake_quant(view, name, axis=axis, **options)
                digest.update(np.where(np.isnan(y), np.float32(np.nan), y).tobytes())
print(digest.hexdigest())
"""


def test_threads_and_instruction_sets_agree():
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", DIGEST],
            cwd=Path(__file__).parent,
            env=os.environ | {"OMP_NUM_THREADS": threads, "ONEDNN_MAX_CPU_ISA": isa},
        )
        for threads, isa in [("1", "ALL"), ("7", "ALL"), ("2", "AVX2"), ("3", "SSE41")]
    }
    assert len(digests) == 1
