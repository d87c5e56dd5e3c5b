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


def as_vector(b: Builder, x: Value) -> Value:
    return convert(b, reshape(b, x, [count_elements(x.shape)]), torch.float32)


def with_few_axes(b: Builder, x: Value) -> Value:
    """Merges the spatial axes of images that have more of them than a `dnn` op takes."""
    return x if x.rank <= 5 else reshape(b, x, (*x.shape[:2], count_elements(x.shape[2:])))


def inverse_deviation(b: Builder, out: TensorType, variance: Value, epsilon: float) -> Value:
    return pointwise(b, out, [variance], lambda each: (each + epsilon).math("rsqrt"))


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
        return inverse_deviation(b, out[2], variance, epsilon)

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
    factor = inverse_deviation(b, variance.type, variance, epsilon)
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
        f"{name}({typed(as_vector(b, vector))})"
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


def normalize_batch(
    b: Builder,
    x: Value,
    scale: Value | None,
    shift: Value | None,
    epsilon: float,
    fused: bool = True,
) -> list[Value]:
    """Batch norm with the batch's own mean and biased variance, which follow the result."""
    channels = x.shape[1]
    if not fused or x.dtype not in dnn.FLOAT_TYPES:
        flat = reshape(b, x, (*x.shape[:2], count_elements(x.shape[2:])))
        result = _normalize(b, flat, [0, 2], (channels, 1), scale, shift, epsilon)
        mean, _, variance = moments(b, flat, [0, 2])
        return [reshape(b, result, x.shape), *(reshape(b, s, [channels]) for s in (mean, variance))]
    images, vector = with_few_axes(b, x), TensorType((channels,), torch.float32)
    affine = [
        as_vector(b, each) for each in (scale or fill(b, vector, 1), shift or fill(b, vector, 0))
    ]
    result, *statistics = dnn.primitives(
        b,
        "batch_norm_training <channels_first>",
        [images.type, vector, vector],
        [images],
        f"affine({typed(*affine)})",
        epsilon=f"{literal(epsilon, torch.float32)} : f32",
    )
    return [reshape(b, result, x.shape), *statistics]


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
    # Instance norm is spelled as one image of many planes, which are best read as they lie.
    result, mean, variance = normalize_batch(b, x, scale, shift, epsilon, fused=x.shape[0] != 1)
    return [
        result,
        lambda: convert(b, mean, out[1].dtype),
        lambda: inverse_deviation(b, out[2], variance, epsilon),
    ]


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
