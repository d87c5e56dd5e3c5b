"""Transposed convolution, as one ordinary convolution.

With stride s, every s-th position of the result meets the same taps of the kernel. Each such
phase gets channels of its own, and the phases are then interleaved.
"""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass

from .. import dnn
from ..ir import Builder, Size, TensorType, Value, typed
from ..linalg import broadcast
from ..loops import integer, read, tabulate
from ..scalar import Scalar
from .movement import permute, reshape, slice_axis


@dataclass(frozen=True)
class _Axis:
    """The ordinary convolution along one axis."""

    phases: int
    taps: int
    dilation: int
    padding: int
    # How far apart the given taps lie among those of all phases. The others are 0.
    spacing: int
    # How many of the interleaved positions come before the result.
    crop: int


def _plan_axis(size: int, stride: int, dilation: int, padding: int, extra: int) -> _Axis:
    span = (size - 1) * dilation + 1
    reach = span + extra - padding
    if stride == 1 and reach <= span:
        taps, kept, spacing = size, dilation, 1
    else:
        taps, kept, spacing = -(-max(span, reach) // stride), 1, dilation
    full = (taps - 1) * kept
    # Positions that would be cropped at both ends are not computed.
    skipped = min(padding // stride, ((full + 1) * stride - reach) // stride, full)
    return _Axis(stride, taps, kept, full - skipped, spacing, padding - skipped * stride)


def _split_weights(b: Builder, weights: Value, axes: Sequence[_Axis], groups: int) -> Value:
    """From `[groups * I, O, window]` to `[groups * phases * O, I, taps]`."""
    inputs, outputs = weights.shape[0] // groups, weights.shape[1]
    taps = [axis.taps for axis in axes]
    phases = [axis.phases for axis in axes]

    def element(group: Scalar, *indices: Scalar) -> Scalar:
        output, input = indices[len(axes) : len(axes) + 2]
        place, conditions = [group * inputs + input, output], []
        for axis, size, phase, tap in zip(
            axes, weights.shape[2:], indices, indices[-len(axes) :], strict=False
        ):
            offset = (integer(b, axis.taps - 1) - tap) * axis.phases + phase
            place.append(offset.apply("arith.divsi", axis.spacing).minimum(size - 1))
            conditions.append((place[-1] * axis.spacing).compare("==", offset))
        return functools.reduce(operator.and_, conditions).select(read(b, weights, place), 0)

    split = tabulate(b, weights.type.with_shape([groups, *phases, outputs, inputs, *taps]), element)
    return reshape(b, split, [groups * math.prod(phases) * outputs, inputs, *taps])


def transposed_convolution(
    b: Builder,
    out: TensorType,
    x: Value,
    weights: Value,
    bias: Value | None,
    groups: int,
    *parameters: Sequence[int],
) -> Value:
    """`parameters` are the strides, the dilations, the padding and the result's padding."""
    rank = x.rank - 2
    window = map(operator.index, weights.shape[2:])
    axes = list(map(_plan_axis, window, *(dnn.per_axis(each, rank) for each in parameters)))
    phases, outputs = [axis.phases for axis in axes], weights.shape[1]
    weights = _split_weights(b, weights, axes, groups)
    if bias:
        bias = reshape(b, bias, (groups, 1, outputs))
        bias = broadcast(b, bias, (groups, math.prod(phases), outputs))
    lengths: list[Size] = [
        length + 2 * axis.padding - (axis.taps - 1) * axis.dilation
        for length, axis in zip(x.shape[2:], axes, strict=True)
    ]
    result = dnn.primitive(
        b,
        "convolution <channels_first>",
        out.with_shape([x.shape[0], weights.shape[0], *lengths]),
        [x, weights],
        f"bias({typed(reshape(b, bias, weights.shape[:1]))})" if bias else "",
        strides=[1] * rank,
        dilations=[axis.dilation for axis in axes],
        pads_begin=[axis.padding for axis in axes],
        pads_end=[axis.padding for axis in axes],
        groups=groups,
    )
    if math.prod(phases) > 1:
        result = reshape(b, result, [x.shape[0], groups, *phases, outputs, *lengths])
        order = [0, 1, 2 + rank, *(each for i in range(rank) for each in (3 + rank + i, 2 + i))]
        result = permute(b, out.with_shape(result.shape[i] for i in order), result, order)
        result = reshape(b, result, [*out.shape[:2], *map(operator.mul, lengths, phases)])
    for index, axis in enumerate(axes, 2):
        result = slice_axis(b, result, index, axis.crop, out.shape[index])
    return result
