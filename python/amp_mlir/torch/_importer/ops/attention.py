"""Scaled dot-product attention, as two products around a softmax."""

import math

import torch

from ..ir import Builder, TensorType, UnsupportedError, Value
from ..linalg import broadcast, map_elements, pointwise
from ..registry import aten, translates
from ..scalar import Scalar, loop_index
from .contraction import product
from .movement import reshape
from .normalization import softmax
from .reduction import extreme
from .training import TRAINING_MODE


def _repeat_heads(b: Builder, x: Value, heads: int) -> Value:
    *batch, own, length, width = x.shape
    if own == heads:
        return x
    spread = reshape(b, x, (*batch, own, 1, length, width))
    repeated = broadcast(b, spread, (*batch, own, heads // own, length, width))
    return reshape(b, repeated, (*batch, heads, length, width))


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
    if enable_gqa:
        key, value = (_repeat_heads(b, each, query.shape[-3]) for each in (key, value))
    factor = 1 / math.sqrt(query.shape[-1]) if scale is None else scale
    products = product(b, query, key, transpose_y=True)

    def score(element: Scalar, masking: Scalar | None = None) -> Scalar:
        element = element.to(torch.float32) * factor
        if is_causal:
            row, column = (loop_index(b, products.rank + axis) for axis in (-2, -1))
            element = column.compare("<=", row).select(element, -math.inf)
        if masking and masking.dtype == torch.bool:
            return masking.select(element, -math.inf)
        return element + masking if masking else element

    operands = [products, mask] if mask else [products]
    scores = map_elements(b, products.type.with_dtype(torch.float32), operands, score)
    result = product(b, softmax(b, products.type, scores, -1), value)
    if not mask:
        return result
    # A row that is wholly masked gives zeros, where its softmax is NaN.
    peaks = extreme(b, scores, -1, largest=True)
    return pointwise(
        b, out, [result, peaks], lambda x, peak: peak.compare("!=", -math.inf).select(x, 0)
    )
