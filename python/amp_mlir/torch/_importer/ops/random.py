"""Random numbers, as a hash of a key, a stream and each element's row-major index.

The key and the stream are mixed once, in 64 bits, into two words. An element then takes two
rounds of 32-bit arithmetic, which vectorises. The eager op gives the same bits.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..ir import Builder, TensorType, UnsupportedError, Value
from ..linalg import map_elements
from ..loops import read
from ..registry import translates
from ..scalar import Scalar, constant, loop_index

# So many bits are exact in a float32.
BITS = 24

# The shifts and multipliers of SplitMix64's finalizer, and of Chris Wellons's lowbias32.
_ROUNDS = {
    torch.int64: ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, None)),
    torch.int32: ((16, 0x7FEB352D), (15, 0x846CA68B), (16, None)),
}
_GOLDEN_RATIO = 0x9E3779B97F4A7C15

# A tensor or a `Scalar` of integers, whose arithmetic wraps.
Word = Any


def _signed(number: int, dtype: torch.dtype) -> int:
    limits = torch.iinfo(dtype)
    return int((number - limits.min) % 2**limits.bits + limits.min)


def _shift_right(x: Word, count: int) -> Word:
    if isinstance(x, Scalar):
        return x.apply("arith.shrui", count)
    return (x >> count) & (2 ** (torch.iinfo(x.dtype).bits - count) - 1)


def _mix(x: Word) -> Word:
    for shift, factor in _ROUNDS[x.dtype]:
        x = x ^ _shift_right(x, shift)
        x = x * _signed(factor, x.dtype) if factor else x
    return x


def _stream_word(seed: Word, counter: Word, stream: int, half: int) -> Word:
    state = _mix(_mix(seed + _signed(_GOLDEN_RATIO, torch.int64)) + counter)
    state = _mix(state + _signed((stream + 1) * _GOLDEN_RATIO, torch.int64))
    return (_shift_right(state, 32) if half else state).to(torch.int32)


def _hash(index: Word, first: Word, second: Word) -> Word:
    # With one word, streams would be shifted copies of each other.
    return _shift_right(_mix(_mix(index + first) ^ second), 32 - BITS)


@torch.library.custom_op("amp::random_bits", mutates_args=())
def random_bits(key: Tensor, stream: int, size: Sequence[int]) -> Tensor:
    """Uniform int32 values below `2**BITS`. `key` holds a seed and a counter."""
    _check_key(key)
    words = (_stream_word(key[0], key[1], stream, half) for half in (0, 1))
    bits: Tensor = _hash(torch.arange(math.prod(size)).to(torch.int32).view(size), *words)
    return bits


@random_bits.register_fake
def _random_bits_like(key: Tensor, stream: int, size: Sequence[int]) -> Tensor:
    _check_key(key)
    return key.new_empty(size, dtype=torch.int32)


def _check_key(key: Tensor) -> None:
    if key.dtype != torch.int64 or key.shape != (2,):
        raise ValueError(f"a random key is two int64 values, not {list(key.shape)} of {key.dtype}")


@translates(torch.ops.amp.random_bits)
def translate_bits(b: Builder, out: TensorType, key: Value, stream: int, size: Any) -> Value:
    if math.prod(each for each in out.shape if isinstance(each, int)) > 2**32:
        raise UnsupportedError("it draws more than 2**32 random numbers at once")

    def word(half: int) -> Value:
        def body() -> Word:
            return _stream_word(read(b, key, [0]), read(b, key, [1]), stream, half)

        return map_elements(b, TensorType((), torch.int32), [], body)

    def element(first: Scalar, second: Scalar) -> Word:
        index = constant(b, 0, torch.int32)
        for axis, length in enumerate(out.shape):
            index = index * length + loop_index(b, axis)
        return _hash(index, first, second)

    return map_elements(b, out, [word(0), word(1)], element)
