"""The gradients of convolutions."""

import functools
import operator
from collections.abc import Sequence

import torch

from .. import dnn
from ..ir import Builder, TensorType, Value
from ..linalg import convert
from ..registry import Results, aten, translates
from .movement import reshape, slice_axis
from .reduction import fold

_Window = dict[str, int | Sequence[int]]


def _by_weights(
    b: Builder, gradient: Value, x: Value, weights: TensorType, with_bias: bool, window: _Window
) -> list[Value]:
    outs = [weights, TensorType(weights.shape[:1], torch.float32)][: 1 + with_bias]
    op = "convolution_backward_weights <channels_first>"
    return dnn.primitives(b, op, outs, [gradient, x], "", "bias" * with_bias, **window)


def _by_bias(b: Builder, gradient: Value) -> Value:
    total = fold(b, gradient, [0, *range(2, gradient.rank)], 0, torch.float32, operator.add)
    return reshape(b, total, gradient.shape[1:2])


@translates(aten.convolution_backward)
def convolution_backward(
    b: Builder,
    out: list[TensorType],
    gradient: Value,
    x: Value,
    weights: Value,
    bias_sizes: list[int] | None,
    strides: list[int],
    padding: list[int],
    dilations: list[int],
    transposed: bool,
    output_padding: list[int],
    groups: int,
    wanted: list[bool],
) -> Results:
    strides, padding, dilations, output_padding = (
        dnn.per_axis(each, x.rank - 2) for each in (strides, padding, dilations, output_padding)
    )
    window: _Window = {
        "strides": strides,
        "dilations": dilations,
        "pads_begin": padding,
        "pads_end": padding,
        "groups": groups,
    }
    # A transposed convolution is the gradient of an ordinary one, from its result to its source.
    # Whole strides of its output padding would give that one more positions than there are.
    near, far = gradient, x
    if transposed:
        near, far = x, gradient
        ends = [p - o // s * s for p, o, s in zip(padding, output_padding, strides, strict=True)]
        window["pads_end"] = [max(end, 0) for end in ends]
        for axis, end in enumerate(ends, 2):
            far = slice_axis(b, far, axis, 0, far.shape[axis] + min(end, 0))
    fuses_bias = wanted[1] and wanted[2] and not transposed

    def by_source() -> Value:
        op, source = ("convolution", far) if transposed else ("convolution_backward_data", near)
        return dnn.primitives(b, f"{op} <channels_first>", [x.type], [source, weights], **window)[0]

    @functools.cache
    def by_parameters() -> list[Value]:
        return _by_weights(b, near, far, weights.type, fuses_bias, window)

    def by_bias() -> Value:
        return convert(b, by_parameters()[1] if fuses_bias else _by_bias(b, gradient), out[2].dtype)

    results = [by_source, lambda: by_parameters()[0], by_bias]
    return [each if is_wanted else None for each, is_wanted in zip(results, wanted, strict=True)]
