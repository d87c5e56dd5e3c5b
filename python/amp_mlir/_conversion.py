"""Converts an array's elements to an argument's type, and refuses what that would spoil."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_FLOATS = ("float64", "float32", "float16")


def converts(given: str, wanted: str) -> bool:
    """Floats convert to floats, and integers and booleans to each other."""
    if "float" in wanted:
        return given == wanted or given in _FLOATS
    return given.startswith(("int", "uint", "bool"))


def convert(array: Array, wanted: str) -> Array:
    """A dense copy, with bfloat16 as its bits. Raises `ValueError` if a value does not fit."""
    with np.errstate(over="ignore", invalid="ignore"):
        if wanted == "bfloat16":
            result = round_to_bfloat16(array)
            if array.dtype.name == "float32":
                return result
            values = widen_bfloat16(result)
        else:
            result = values = np.array(array, wanted, order="C")
        if array.dtype.name == wanted:
            return result
        if array.dtype.kind == "f":
            spoilt = np.isinf(values) & np.isfinite(array)
        elif values.dtype.kind == "f":
            # Only Python compares integers with floats exactly.
            spoilt = values.astype(object) != array.astype(object)
        else:
            spoilt = values != array
    if np.any(spoilt):
        place = tuple(map(int, np.unravel_index(np.argmax(spoilt), array.shape)))
        where = f" at {place}" if place else ""
        raise ValueError(f"has the value {array[place]}{where}, which does not fit in {wanted}")
    return result


def round_to_bfloat16(array: Array) -> Array:
    """Rounds to nearest, and ties to even."""
    exact = array.ravel()
    flat = exact.astype(np.float32, copy=False)
    bits = flat.view(np.uint32)
    if exact.dtype.itemsize > flat.dtype.itemsize:
        # Rounding to odd first keeps a value near a tie from becoming one.
        bits = (bits - (np.abs(flat) > np.abs(exact))) | (flat != exact)
    rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    rounded[np.isnan(flat)] = 0x7FC0
    return rounded.astype(np.uint16).reshape(array.shape)


def widen_bfloat16(bits: Array) -> Array:
    wide = bits.astype(np.uint32)
    wide <<= 16
    return wide.view(np.float32)
