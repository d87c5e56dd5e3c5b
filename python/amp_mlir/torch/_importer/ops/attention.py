"""Scaled dot-product attention."""

import math

import torch

from .. import dnn
from ..ir import Builder, Number, Shape, Size, TensorType, UnsupportedError, Value, literal, typed
from ..linalg import broadcast, pointwise
from ..registry import aten, translates
from ..scalar import Scalar
from ..symbolic import Symbolic, count_elements
from .movement import align, reshape
from .training import TRAINING_MODE

_MAX_BATCH_RANK = 3


def _repeat_heads(b: Builder, x: Value, heads: Size) -> Value:
    *batch, own, length, width = x.shape
    spread = reshape(b, x, (*batch, own, 1, length, width))
    repeated = broadcast(b, spread, (*batch, own, heads // own, length, width))
    return reshape(b, repeated, (*batch, heads, length, width))


def _group_heads(b: Builder, x: Value, heads: Size, groups: Size) -> Value:
    """Splits the axis of heads in two, so that broadcasting shares a head with its group."""
    if x.shape[-3] not in (1, groups, heads):
        x = _repeat_heads(b, x, heads)
    *batch, own, length, width = x.shape
    outer = 1 if own == 1 else groups
    return reshape(b, x, (*batch, outer, own // outer, length, width))


def _merge_leading_axes(b: Builder, x: Value, sizes: Shape) -> Value:
    """Makes one axis of the first few, which broadcast to `sizes`."""
    rest = x.shape[len(sizes) :]
    if count_elements(x.shape[: len(sizes)]) == 1:
        return reshape(b, x, (1, *rest))
    return reshape(b, broadcast(b, x, sizes + rest), (count_elements(sizes), *rest))


def _fix_scale(b: Builder, query: Value, scale: Number | None) -> tuple[Value, Number]:
    """The op's scale is an attribute, so a dynamic one goes into the query."""
    width = query.shape[-1]
    if isinstance(scale, Symbolic):
        return pointwise(b, query.type, [query, scale], Scalar.__mul__), 1
    if scale is not None:
        return query, scale
    if isinstance(width, Symbolic):
        return pointwise(b, query.type, [query, width], lambda q, n: q * n.math("rsqrt")), 1
    return query, 1 / math.sqrt(max(width, 1))


@translates(aten.scaled_dot_product_attention)
def attention(
    b: Builder,
    out: TensorType,
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None,
    dropout: float,
    is_causal: bool,
    *,
    scale: Number | None,
    enable_gqa: bool,
) -> Value:
    if dropout > 0:
        raise UnsupportedError(f"it has dropout, as when {TRAINING_MODE}")
    query, scale = _fix_scale(b, query, scale)

    # The op broadcasts all but the query, and only from the same rank.
    operands = [broadcast(b, query, out.shape[:-1] + query.shape[-1:])]
    for each in (key, value):
        own = each.shape[-3:] if enable_gqa else each.shape[-2:]
        operands.append(align(b, each, out.shape[: -len(own)] + own))
    if mask:
        operands.append(align(b, mask, out.shape[:-1] + key.shape[-2:-1]))
    if enable_gqa:
        heads = out.shape[-3]
        if shared := [each.shape[-3] for each in operands if each.shape[-3] not in (1, heads)]:
            operands = [_group_heads(b, each, heads, shared[0]) for each in operands]
    batch = operands[0].shape[:-2]
    if len(batch) > _MAX_BATCH_RANK:
        leading = batch[: len(batch) - _MAX_BATCH_RANK + 1]
        operands = [_merge_leading_axes(b, each, leading) for each in operands]

    result = dnn.primitive(
        b,
        "attention",
        out.with_shape(operands[0].shape[:-1] + out.shape[-1:]),
        operands[:3],
        f"mask({typed(operands[3])})" if mask else "",
        scale=f"{literal(scale, torch.float32)} : f32",
        causal="unit" if is_causal else None,
        zero_masked_rows="unit",
    )
    return reshape(b, result, out.shape)


@translates(aten._scaled_dot_product_flash_attention_for_cpu)
def flash_attention(
    b: Builder,
    out: list[TensorType],
    query: Value,
    key: Value,
    value: Value,
    dropout: float,
    is_causal: bool,
    *,
    attn_mask: Value | None,
    scale: Number | None,
) -> list[Value | None]:
    arguments = query, key, value, attn_mask, dropout, is_causal
    return [attention(b, out[0], *arguments, scale=scale, enable_gqa=True), None]
