"""Scaled dot-product attention."""

import math

import torch

from .. import dnn
from ..ir import Builder, Shape, TensorType, UnsupportedError, Value, literal, typed
from ..linalg import broadcast
from ..registry import aten, translates
from .movement import reshape
from .training import TRAINING_MODE

_MAX_BATCH_RANK = 3


def _repeat_heads(b: Builder, x: Value, heads: int) -> Value:
    *batch, own, length, width = x.shape
    spread = reshape(b, x, (*batch, own, 1, length, width))
    repeated = broadcast(b, spread, (*batch, own, heads // own, length, width))
    return reshape(b, repeated, (*batch, heads, length, width))


def _group_heads(b: Builder, x: Value, heads: int, groups: int) -> Value:
    """Splits the axis of heads in two, so that broadcasting shares a head with its group."""
    if x.shape[-3] not in (1, groups, heads):
        x = _repeat_heads(b, x, heads)
    *batch, own, length, width = x.shape
    outer = min(own, groups)
    return reshape(b, x, (*batch, outer, own // outer, length, width))


def _merge_leading_axes(b: Builder, x: Value, sizes: Shape) -> Value:
    """Makes one axis of the first few, which broadcast to `sizes`."""
    rest = x.shape[len(sizes) :]
    if math.prod(x.shape[: len(sizes)]) == 1:
        return reshape(b, x, (1, *rest))
    return reshape(b, broadcast(b, x, sizes + rest), (math.prod(sizes), *rest))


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
    scale: float | None,
    enable_gqa: bool,
) -> Value:
    if dropout > 0:
        raise UnsupportedError(f"it has dropout, as when {TRAINING_MODE}")
    if scale is None:
        scale = 1 / math.sqrt(max(query.shape[-1], 1))

    # The op broadcasts all but the query, and only from the same rank.
    operands = [broadcast(b, query, out.shape[:-1] + query.shape[-1:])]
    for each in filter(None, (key, value, mask)):
        operands.append(reshape(b, each, (1,) * (out.rank - each.rank) + each.shape))
    if enable_gqa:
        heads = out.shape[-3]
        if shared := [each.shape[-3] for each in operands if 1 < each.shape[-3] < heads]:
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
