"""Batch, layer and group normalization, and softmax."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from .. import dnn
from ..ir import Builder, TensorType, Value, literal, typed
from ..linalg import convert, fill, pointwise
from ..registry import aten, translates
from ..scalar import Scalar
from .movement import reshape
from .reduction import moments


@translates(aten._native_batch_norm_legit_no_training)
def batch_norm(
    b: Builder,
    out: list[TensorType],
    x: Value,
    scale: Value | None,
    shift: Value | None,
    mean: Value,
    variance: Value,
    momentum: float,
    epsilon: float,
) -> list[Value | None]:
    vector = TensorType(mean.shape, torch.float32)
    operands = [scale or fill(b, vector, 1), shift or fill(b, vector, 0), mean, variance]
    wide = [convert(b, operand, torch.float32) for operand in operands]
    result = dnn.primitive(
        b,
        "batch_norm <channels_first>",
        out[0],
        [x],
        f"affine({typed(*wide[:2])}) statistics({typed(*wide[2:])})",
        epsilon=f"{literal(epsilon, torch.float32)} : f32",
    )
    return [result, None, None]


def _normalize(
    b: Builder,
    x: Value,
    axes: Sequence[int],
    parameter_shape: Sequence[int],
    scale: Value | None,
    shift: Value | None,
    epsilon: float,
) -> Value:
    """Standardizes `x` over `axes`, then scales and shifts it."""
    _, deviations, variance = moments(b, x, axes)
    factor = pointwise(b, variance.type, [variance], lambda v: (v + epsilon).math("rsqrt"))
    parameters = [reshape(b, each, parameter_shape) for each in (scale, shift) if each]

    def body(deviation: Scalar, factor: Scalar, *affine: Scalar) -> Scalar:
        result = deviation * factor
        result = result * affine[0] if scale else result
        return result + affine[-1] if shift else result

    return pointwise(b, x.type, [deviations, factor, *parameters], body)


@translates(aten.native_layer_norm)
def layer_norm(
    b: Builder, out: list[TensorType], x: Value, shape: list[int], *parameters: Any
) -> list[Value | None]:
    return [_normalize(b, x, range(-len(shape), 0), shape, *parameters), None, None]


@translates(aten.native_group_norm)
def group_norm(
    b: Builder,
    out: list[TensorType],
    x: Value,
    scale: Value | None,
    shift: Value | None,
    batch: int,
    channels: int,
    pixels: int,
    groups: int,
    epsilon: float,
) -> list[Value | None]:
    grouped = reshape(b, x, (batch, groups, channels // groups, pixels))
    result = _normalize(b, grouped, [2, 3], (groups, channels // groups, 1), scale, shift, epsilon)
    return [reshape(b, result, x.shape), None, None]


@translates(aten._native_batch_norm_legit.no_stats)
def batch_norm_without_running_statistics(
    b: Builder,
    out: list[TensorType],
    x: Value,
    scale: Value | None,
    shift: Value | None,
    training: bool,
    momentum: float,
    epsilon: float,
) -> list[Value | None]:
    """PyTorch also spells instance norm this way."""
    flat = reshape(b, x, (*x.shape[:2], math.prod(x.shape[2:])))
    result = _normalize(b, flat, [0, 2], (x.shape[1], 1), scale, shift, epsilon)
    return [reshape(b, result, x.shape), None, None]


@translates(aten._softmax)
def softmax(
    b: Builder, out: TensorType, x: Value, axis: int, widen: bool = False, log: bool = False
) -> Value:
    x = reshape(b, x, x.shape or (1,))
    result = dnn.primitive(
        b, "softmax", out.with_shape(x.shape), [x], axis=axis % x.rank, log="unit" if log else None
    )
    return reshape(b, result, out.shape)


@translates(aten._log_softmax)
def log_softmax(b: Builder, out: TensorType, x: Value, axis: int, widen: bool) -> Value:
    return softmax(b, out, x, axis, log=True)
