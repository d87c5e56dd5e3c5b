"""Convolutions and matrix products."""

import itertools

from .. import dnn
from ..dnn import per_axis
from ..ir import Builder, Number, TensorType, Value, typed
from ..linalg import broadcast, broadcast_indexing, convert, fill, generic, is_broadcast, pointwise
from ..registry import aten, translates
from ..scalar import Scalar, compute_type
from .movement import align, reshape
from .transposed import transposed_convolution


def _bias_clause(bias: Value | None) -> str:
    return f"bias({typed(bias)})" if bias else ""


@translates(aten.convolution)
def convolution(
    b: Builder,
    out: TensorType,
    x: Value,
    weights: Value,
    bias: Value | None,
    strides: list[int],
    padding: list[int],
    dilations: list[int],
    transposed: bool,
    output_padding: list[int],
    groups: int,
) -> Value:
    if transposed:
        parameters = strides, dilations, padding, output_padding
        return transposed_convolution(b, out, x, weights, bias, groups, *parameters)
    axes = x.rank - 2
    return dnn.primitive(
        b,
        "convolution <channels_first>",
        out,
        [x, weights],
        _bias_clause(bias),
        strides=per_axis(strides, axes),
        dilations=per_axis(dilations, axes),
        pads_begin=per_axis(padding, axes),
        pads_end=per_axis(padding, axes),
        groups=groups,
    )


def product(
    b: Builder, x: Value, y: Value, bias: Value | None = None, transpose_y: bool = False
) -> Value:
    """`x @ y + bias`, with the broadcasting and the rules for vectors of `torch.matmul`."""
    if x.rank == 1:
        row = product(b, reshape(b, x, (1, *x.shape)), y, bias, transpose_y)
        return reshape(b, row, row.shape[:-2] + row.shape[-1:] if y.rank > 1 else ())
    if y.rank == 1:
        column = product(b, x, reshape(b, y, (*y.shape, 1)), bias)
        return reshape(b, column, column.shape[:-1])

    # The op broadcasts only the batch dimensions of its second operand.
    pairs = itertools.zip_longest(x.shape[-3::-1], y.shape[-3::-1], fillvalue=1)
    batch = tuple(right if is_broadcast(left, right) else left for left, right in pairs)[::-1]
    x = broadcast(b, x, batch + x.shape[-2:])
    out = x.type.with_shape((*x.shape[:-1], y.shape[-2 if transpose_y else -1]))
    if x.dtype not in dnn.FLOAT_TYPES:
        return _product_as_loops(b, out, x, y, bias, transpose_y)
    if y.rank > 2:
        y = align(b, y, batch + y.shape[-2:])
    return dnn.primitive(
        b,
        "matmul",
        out,
        [x, y],
        _bias_clause(bias),
        weights_permutation=[*range(y.rank - 2), y.rank - 1, y.rank - 2] if transpose_y else None,
    )


def _product_as_loops(
    b: Builder, out: TensorType, x: Value, y: Value, bias: Value | None, transpose_y: bool
) -> Value:
    """For f64 and integers, which oneDNN does not multiply."""
    column, inner = out.rank - 1, out.rank
    batch = broadcast_indexing(y.shape[:-2], out.shape[:-2])
    inputs = [
        (x, [*range(column), inner]),
        (y, [*batch, column, inner] if transpose_y else [*batch, inner, column]),
    ]
    outputs = [(fill(b, out.with_dtype(compute_type(out.dtype)), 0), range(out.rank))]
    [total] = generic(
        b, out.rank + 1, inputs, outputs, lambda p, q, s: [s + s.like(p) * q], reduced=[inner]
    )
    return (
        pointwise(b, out, [total, bias], Scalar.__add__) if bias else convert(b, total, out.dtype)
    )


def _affine(
    b: Builder, out: TensorType, x: Value, y: Value, addend: Value | None, transpose_y: bool
) -> Value:
    if addend is None or (y.rank == 2 and addend.shape == out.shape[-1:]):
        return product(b, x, y, addend, transpose_y)
    return pointwise(b, out, [product(b, x, y, None, transpose_y), addend], Scalar.__add__)


@translates(aten.matmul, aten.mm, aten.bmm)
def matmul(b: Builder, out: TensorType, x: Value, y: Value) -> Value:
    return product(b, x, y)


@translates(aten.linear)
def linear(b: Builder, out: TensorType, x: Value, weights: Value, bias: Value | None) -> Value:
    return _affine(b, out, x, weights, bias, transpose_y=True)


@translates(aten.addmm)
def addmm(
    b: Builder, out: TensorType, addend: Value, x: Value, y: Value, *, beta: Number, alpha: Number
) -> Value:
    if alpha == 1 and beta == 1:
        return _affine(b, out, x, y, addend, transpose_y=False)
    if beta == 0:  # The addend is then ignored, NaNs and all.
        return pointwise(b, out, [product(b, x, y)], lambda p: p * alpha)
    return pointwise(b, out, [product(b, x, y), addend], lambda p, a: p * alpha + a * beta)
