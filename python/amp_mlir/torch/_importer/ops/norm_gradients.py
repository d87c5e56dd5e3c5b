"""Batch norm in training, and the gradients of batch, layer and RMS norm."""

from typing import Any

import torch
from torch._decomp import decompositions

from .. import dnn
from ..ir import Builder, Size, TensorType, Value, typed
from ..linalg import convert, fill, pointwise
from ..registry import Results, aten, decomposes, translates
from ..scalar import Scalar
from ..symbolic import count_elements
from .movement import reshape
from .normalization import (
    as_vector,
    batch_norm,
    inverse_deviation,
    normalize_batch,
    with_few_axes,
)


@translates(aten._native_batch_norm_legit_functional)
def batch_norm_with_update(
    b: Builder,
    out: list[TensorType],
    x: Value,
    scale: Value | None,
    shift: Value | None,
    running_mean: Value,
    running_variance: Value,
    training: bool,
    momentum: float,
    epsilon: float,
) -> Results:
    if not training:
        statistics = running_mean, running_variance
        return [*batch_norm(b, out[:3], x, scale, shift, *statistics, 0, epsilon), *statistics]
    result, mean, variance = normalize_batch(b, x, scale, shift, epsilon)
    count = count_elements([x.shape[0], *x.shape[2:]])

    def blend(old: Scalar, new: Scalar) -> Scalar:
        return new * momentum + old * (1 - momentum)

    def blend_unbiased(old: Scalar, new: Scalar, count: Scalar) -> Scalar:
        return blend(old, new * (count / (count - 1)))

    return [
        result,
        lambda: convert(b, mean, out[1].dtype),
        lambda: inverse_deviation(b, out[2], variance, epsilon),
        lambda: pointwise(b, out[3], [running_mean, mean], blend),
        lambda: pointwise(b, out[4], [running_variance, variance, count], blend_unbiased),
    ]


def _differentiate(
    b: Builder,
    op: str,
    out: list[TensorType | None],
    gradient: Value,
    x: Value,
    scale: Value | None,
    statistics: list[Value],
    width: Size,
    **attributes: str | None,
) -> Results:
    """Emits a norm's backward op, and gives those of its results that `out` has a type for."""
    clauses = [f"scale({typed(scale)})"] if scale else []
    clauses.append(f"statistics({typed(*statistics)})")
    vector = TensorType((width,), torch.float32)
    inputs = [reshape(b, gradient, x.shape), x]
    results = dnn.primitives(
        b, op, [x.type, vector, vector], inputs, " ".join(clauses), **attributes
    )
    return [
        reshape(b, convert(b, result, type.dtype), type.shape) if type else None
        for result, type in zip(results, out, strict=False)
    ]


@translates(aten.native_batch_norm_backward)
def batch_norm_gradients(
    b: Builder,
    out: list[TensorType | None],
    gradient: Value,
    x: Value,
    scale: Value | None,
    running_mean: Value,
    running_variance: Value,
    mean: Value,
    inverse: Value,
    training: bool,
    epsilon: float,
    wanted: list[bool],
) -> Results:
    vector = TensorType((x.shape[1],), torch.float32)
    if not training:
        mean, inverse = running_mean, inverse_deviation(b, vector, running_variance, epsilon)
    return _differentiate(
        b,
        "batch_norm_backward <channels_first>",
        out,
        gradient,
        with_few_axes(b, x),
        as_vector(b, scale or fill(b, vector, 1)),
        [as_vector(b, mean), as_vector(b, inverse)],
        x.shape[1],
        fixed_statistics=None if training else "unit",
    )


@translates(aten.native_layer_norm_backward)
def layer_norm_gradients(
    b: Builder,
    out: list[TensorType | None],
    gradient: Value,
    x: Value,
    shape: list[Size],
    mean: Value | None,
    inverse: Value,
    scale: Value | None,
    *unused: Any,
) -> Results:
    outer, width = x.shape[: -len(shape)], count_elements(shape)
    # The op does not read the mean of an RMS norm.
    statistics = [reshape(b, each, outer) for each in (mean or inverse, inverse)]
    return _differentiate(
        b,
        "layer_norm_backward",
        out,
        gradient,
        reshape(b, x, (*outer, width)),
        scale and as_vector(b, scale),
        [convert(b, each, torch.float32) for each in statistics],
        width,
        rms=None if mean else "unit",
    )


@translates(aten._fused_rms_norm_backward)
def rms_norm_gradients(
    b: Builder,
    out: list[TensorType | None],
    gradient: Value,
    x: Value,
    shape: list[Size],
    inverse: Value,
    scale: Value | None,
    wanted: list[bool],
) -> Results:
    return layer_norm_gradients(b, out, gradient, x, shape, None, inverse, scale)


def _decompose_if_no_kernel(name: str) -> None:
    @decomposes(getattr(aten, name))
    def rewrite(gradient: torch.Tensor, x: torch.Tensor, *others: Any) -> Any:
        if x.dtype in dnn.FLOAT_TYPES and x.ndim <= dnn.MAX_RANK:
            return NotImplemented
        return getattr(decompositions, name)(gradient, x, *others)


_decompose_if_no_kernel("native_batch_norm_backward")
_decompose_if_no_kernel("native_layer_norm_backward")
_decompose_if_no_kernel("_fused_rms_norm_backward")
