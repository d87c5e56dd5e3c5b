"""Batch, layer, RMS and group normalization, and softmax."""

import operator
from collections.abc import Callable, Sequence

import torch

from .. import dnn
from ..ir import Builder, Size, TensorType, Value, literal, typed
from ..linalg import convert, fill, pointwise
from ..registry import Results, aten, translates
from ..scalar import Scalar, compute_type
from ..symbolic import count_elements
from .movement import reshape
from .reduction import average, extreme, fold, moments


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
) -> Results:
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
    # The batch's own statistics are empty.
    return [result, *(b.empty(each) if 0 in each.shape else None for each in out[1:])]


def _statistics(
    b: Builder, out: list[TensorType], x: Value, axes: Sequence[int], epsilon: float
) -> list[Callable[[], Value]]:
    """A norm's other results: the mean, and the reciprocal of the standard deviation."""

    def mean() -> Value:
        return reshape(b, convert(b, average(b, x, axes, x.dtype), out[1].dtype), out[1].shape)

    def factor() -> Value:
        variance = reshape(b, moments(b, x, axes)[2], out[2].shape)
        return pointwise(b, out[2], [variance], lambda v: (v + epsilon).math("rsqrt"))

    return [mean, factor]


def _normalize(
    b: Builder,
    x: Value,
    axes: Sequence[int],
    parameter_shape: Sequence[Size],
    scale: Value | None,
    shift: Value | None,
    epsilon: float,
    rms: bool = False,
) -> Value:
    """Standardizes `x` over `axes`, then scales and shifts it. With `rms`, its mean stays."""
    if rms:
        wide = x.type.with_dtype(compute_type(x.dtype))
        squares = pointwise(b, wide, [x], lambda element: element * element)
        deviations, variance = x, average(b, squares, axes, x.dtype)
    else:
        _, deviations, variance = moments(b, x, axes)
    factor = pointwise(b, variance.type, [variance], lambda v: (v + epsilon).math("rsqrt"))
    parameters = [reshape(b, each, parameter_shape) for each in (scale, shift) if each]

    def body(deviation: Scalar, factor: Scalar, *affine: Scalar) -> Scalar:
        result = deviation * factor
        result = result * affine[0] if scale else result
        return result + affine[-1] if shift else result

    return pointwise(b, x.type, [deviations, factor, *parameters], body)


def _normalize_rows(
    b: Builder,
    out: TensorType,
    x: Value,
    shape: list[Size],
    scale: Value | None,
    shift: Value | None,
    epsilon: float,
    rms: bool = False,
) -> Value:
    """Layer or RMS norm over the last axes of `x`, which have `shape`."""
    if x.dtype not in dnn.FLOAT_TYPES or x.rank > dnn.MAX_RANK:
        return _normalize(b, x, range(-len(shape), 0), shape, scale, shift, epsilon, rms)
    width = count_elements(shape)
    rows = reshape(b, x, (*x.shape[: -len(shape)], width))
    clauses = [
        f"{name}({typed(convert(b, reshape(b, vector, [width]), torch.float32))})"
        for name, vector in (("scale", scale), ("shift", shift))
        if vector
    ]
    result = dnn.primitive(
        b,
        "layer_norm",
        out.with_shape(rows.shape),
        [rows],
        " ".join(clauses),
        epsilon=f"{literal(epsilon, torch.float32)} : f32",
        rms="unit" if rms else None,
    )
    return reshape(b, result, out.shape)


@translates(aten.native_layer_norm)
def layer_norm(
    b: Builder,
    out: list[TensorType],
    x: Value,
    shape: list[Size],
    scale: Value | None,
    shift: Value | None,
    epsilon: float,
) -> Results:
    result = _normalize_rows(b, out[0], x, shape, scale, shift, epsilon)
    return [result, *_statistics(b, out, x, range(-len(shape), 0), epsilon)]


@translates(aten.rms_norm)
def rms_norm(
    b: Builder,
    out: TensorType,
    x: Value,
    shape: list[Size],
    scale: Value | None,
    epsilon: float | None,
) -> Value:
    if epsilon is None:
        epsilon = torch.finfo(compute_type(x.dtype)).eps
    return _normalize_rows(b, out, x, shape, scale, None, epsilon, rms=True)


@translates(aten.native_group_norm)
def group_norm(
    b: Builder,
    out: list[TensorType],
    x: Value,
    scale: Value | None,
    shift: Value | None,
    batch: Size,
    channels: Size,
    pixels: Size,
    groups: int,
    epsilon: float,
) -> Results:
    grouped = reshape(b, x, (batch, groups, channels // groups, pixels))
    result = _normalize(b, grouped, [2, 3], (groups, channels // groups, 1), scale, shift, epsilon)
    return [reshape(b, result, x.shape), *_statistics(b, out, grouped, [2, 3], epsilon)]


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
) -> Results:
    """PyTorch also spells instance norm this way."""
    flat = reshape(b, x, (*x.shape[:2], count_elements(x.shape[2:])))
    result = _normalize(b, flat, [0, 2], (x.shape[1], 1), scale, shift, epsilon)
    return [reshape(b, result, x.shape), *_statistics(b, out, flat, [0, 2], epsilon)]


@translates(aten._softmax)
def softmax(
    b: Builder, out: TensorType, x: Value, axis: int, widen: bool = False, log: bool = False
) -> Value:
    if x.dtype == torch.float64:
        shifted = pointwise(b, out, [x, extreme(b, x, axis, largest=True)], operator.sub)
        total = fold(b, shifted, axis, 0, x.dtype, lambda total, each: total + each.math("exp"))
        if log:
            return pointwise(b, out, [shifted, total], lambda each, n: each - n.math("log"))
        return pointwise(b, out, [shifted, total], lambda each, n: each.math("exp") / n)
    x = reshape(b, x, x.shape or (1,))
    result = dnn.primitive(
        b, "softmax", out.with_shape(x.shape), [x], axis=axis % x.rank, log="unit" if log else None
    )
    return reshape(b, result, out.shape)


@translates(aten._log_softmax)
def log_softmax(b: Builder, out: TensorType, x: Value, axis: int, widen: bool) -> Value:
    return softmax(b, out, x, axis, log=True)
