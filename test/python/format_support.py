"""Data and an exact reference for the tests of block formats."""

import math
from fractions import Fraction

import numpy as np

MSFP = [f"msfp{width}" for width in range(11, 17)]
# Fraction bits, the smallest normal exponent and the largest element.
MX = {
    "mxfp8_e4m3": (3, -6, 448),
    "mxfp8_e5m2": (2, -14, 57344),
    "mxfp6_e2m3": (3, 0, 7.5),
    "mxfp6_e3m2": (2, -2, 28),
    "mxfp4": (1, 0, 6),
    "mxint8": (6, 0, 127 / 64),
}
ROUNDINGS = ["nearest-even", "nearest-away", "toward-zero"]
SCALE_RULES = ["floor", "ceil", "rceil", "even"]
LARGEST = float(np.finfo(np.float32).max)
TWO = Fraction(2)


def assert_same_bits(actual, expected):
    """Tells -0 from 0, but not one NaN from another."""
    expected = np.asarray(expected, np.float32)
    assert actual.dtype == np.float32
    np.testing.assert_array_equal(actual, expected, strict=True)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )


def draw_blocks(count, size, seed=0):
    """Blocks from denormal to huge. Short significands give ties and powers of two."""
    rng = np.random.default_rng(seed)
    shape = (count, size)
    tops = rng.integers(-140, 128, (count, 1))
    tops[::2] = rng.choice(
        [-149, -128, -127, -126, -125, -112, -6, 0, 47, 80, 126, 127], (1, count)
    ).T[::2]
    exponents = tops - rng.integers(0, rng.choice([1, 4, 12, 40], (count, 1)), shape)
    steps = 2 ** rng.choice([0, 1, 2, 3, 4, 5, 6, 7, 8, 23, 23], shape)
    significands = 1 + rng.integers(0, steps) / steps
    values = np.ldexp(significands, exponents).astype(np.float32)
    # The neighbours of ties must not be taken for them.
    nudged = np.nextafter(values, rng.choice([0, LARGEST], shape).astype(np.float32))
    values = np.where(rng.random(shape) < 0.2, nudged, values)
    values[rng.random(shape) < 0.1] = 0
    # Ordinary blocks take a quicker path, but only if their neighbours are ordinary too.
    ordered = values[: count * 3 // 4]
    ordered[:] = ordered[np.argsort(ordered.max(axis=1), kind="stable")]
    return np.where(rng.random(shape) < 0.5, -values, values)


def exponent(value):
    return math.frexp(value)[1] - 1


def round_to_step(value, step, rounding):
    count = Fraction(value) / step
    if rounding == "nearest-even":
        return round(count) * step
    return math.floor(count + (Fraction(1, 2) if rounding == "nearest-away" else 0)) * step


def map_blocks(blocks, convert):
    """`convert` takes a magnitude and its block's largest, both nonzero."""
    rows = []
    for block in blocks.tolist():
        largest = max(map(abs, block))
        rows.append([math.copysign(convert(abs(x), largest), x) if x else x for x in block])
    with np.errstate(over="ignore"):
        return np.array(rows, np.float32)


def exact_msfp(blocks, name, rounding):
    bits = int(name[4:]) - 9

    def convert(value, largest):
        step = TWO ** (max(exponent(largest), -127) - bits + 1)
        return min(round_to_step(value, step, rounding), (2**bits - 1) * step)

    return map_blocks(blocks, convert)


def exact_fbgemm(blocks, rounding, mantissa_bits, bias, maximum):
    def convert(value, largest):
        below = max(1 - bias - exponent(value), 0)
        step = TWO ** (max(exponent(largest), -127) - mantissa_bits + below)
        return min(round_to_step(value, step, rounding), maximum)

    return map_blocks(blocks, convert)


def exact_mx(blocks, name, rounding, rule):
    bits, min_exponent, top = MX[name]

    def ceil_log2(value):
        return exponent(value) + (value != 2.0 ** exponent(value)) if value else -127

    def find_scale(largest):
        if rule == "rceil":
            return ceil_log2(float(np.float32(largest) * np.float32(1 / top)))
        if rule == "even":
            largest = round_to_step(largest, TWO ** (exponent(largest) - bits), "nearest-away")
        return (ceil_log2(largest) if rule == "ceil" else exponent(largest)) - exponent(top)

    def convert(value, largest):
        scale = min(max(find_scale(largest), -127), 127)
        step = TWO ** (max(exponent(value), min_exponent + scale) - bits)
        return min(round_to_step(value, step, rounding), Fraction(top) * TWO**scale)

    result = map_blocks(blocks, convert)
    return result + np.float32(0) if name == "mxint8" else result
