"""The gradients of max, average and adaptive pooling."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import dnn
from ..dnn import Window
from ..ir import Builder, TensorType, Value, typed
from ..linalg import pointwise
from ..registry import aten, decomposes, translates
from ..symbolic import is_static
from .movement import reshape
from .pooling import adaptive_ranges, batched, find_windows, sliding_window
from .windows import gather_adaptive_averages, gather_averages


def _pool_backward(
    b: Builder, kind: str, gradient: Value, x: Value, windows: Sequence[Window]
) -> Value:
    images = batched(b, x, len(windows))
    result = dnn.primitive(
        b,
        f"pool_backward <{kind}> <channels_first>",
        images.type,
        [batched(b, gradient, len(windows))],
        f"source({typed(images)})" if kind == "max" else "",
        **dnn.pool_attributes(windows),
    )
    return reshape(b, result, x.shape)


def _find_maxima_again(gradient: Tensor, x: Tensor, rank: int, *window: Any) -> Tensor:
    if x.is_meta:
        return torch.empty_like(x)
    indices = getattr(aten, f"max_pool{rank}d_with_indices")(x, *window)[1]
    backward = getattr(aten, f"max_pool{rank}d_with_indices_backward")
    return torch.empty_like(x).copy_(backward(gradient, x, *window, indices))


# Unlike ATen's op this takes no indices, so a forward pass need not compute or save them.
_library = torch.library.Library("amp", "FRAGMENT")
_library.define(
    "max_pool_backward(Tensor gradient, Tensor source, int rank, int[] size, int[] stride, "
    "int[] padding, int[] dilation, bool ceil_mode) -> Tensor"
)
_library.impl("max_pool_backward", _find_maxima_again, "CompositeExplicitAutograd")


@translates(torch.ops.amp.max_pool_backward)
def max_gradient(
    b: Builder,
    out: TensorType,
    gradient: Value,
    x: Value,
    rank: int,
    size: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil_mode: bool,
) -> Value:
    parameters = size, stride or size, dilation, padding
    windows = find_windows(batched(b, x, rank), gradient.type, ceil_mode, *parameters)
    return _pool_backward(b, "max", gradient, x, windows)


def _scatter_gradient(rank: int, gradient: Tensor, x: Tensor, indices: Tensor) -> Tensor:
    images = x.new_zeros(*x.shape[:-rank], math.prod(x.shape[-rank:]))
    return images.scatter_add(-1, indices.flatten(-rank), gradient.flatten(-rank)).view(x.shape)


def _max_gradient_by_indices(rank: int, gradient: Tensor, x: Tensor, *others: Any) -> Any:
    *window, indices = others
    # Only autograd is sure to pass the indices that the forward op found in `x`.
    node = torch._C._current_autograd_node()
    is_matched = node is not None and node.name() == f"MaxPool{rank}DWithIndicesBackward0"
    if is_matched and x.dtype in dnn.FLOAT_TYPES:
        return torch.ops.amp.max_pool_backward(gradient, x, rank, *window)
    return _scatter_gradient(rank, gradient, x, indices)


def _average_gradient(
    rank: int,
    b: Builder,
    out: TensorType,
    gradient: Value,
    x: Value,
    size: list[int],
    stride: list[int],
    padding: list[int],
    ceil_mode: bool,
    count_padding: bool,
    divisor: int | None,
) -> Value:
    parameters = size, stride or size, [1], padding
    windows = find_windows(batched(b, x, rank), gradient.type, ceil_mode, *parameters)
    overhangs = any(window.pad_end > window.pad_begin for window in windows)
    counts_all = divisor or (count_padding and not overhangs)
    # No kind of pooling counts the padding but not what a window overhangs it by.
    if x.dtype not in dnn.FLOAT_TYPES or (count_padding and any(padding) and not counts_all):
        return gather_averages(
            rank, b, out, gradient, x, size, stride, padding, count_padding, divisor
        )
    kind = "average" if counts_all else "average_exclude_padding"
    result = _pool_backward(b, kind, gradient, x, windows)
    if not divisor:
        return result
    scale = math.prod(window.size for window in windows) / divisor
    return pointwise(b, out, [result], lambda element: element * scale)


def _adaptive_average_gradient(
    rank: int, b: Builder, out: TensorType, gradient: Value, x: Value
) -> Value:
    lengths, counts = x.shape[-rank:], gradient.shape[-rank:]
    if x.dtype in dnn.FLOAT_TYPES and is_static(*lengths, *counts) and 0 not in counts:
        ranges = map(adaptive_ranges, map(int, lengths), map(int, counts))
        windows = [window for window in map(sliding_window, ranges) if window]
        if len(windows) == rank:
            return _pool_backward(b, "average", gradient, x, windows)
    return gather_adaptive_averages(rank, b, out, gradient, x)


for _rank in (2, 3):
    decomposes(getattr(aten, f"max_pool{_rank}d_with_indices_backward"))(
        functools.partial(_max_gradient_by_indices, _rank)
    )
    decomposes(getattr(aten, f"adaptive_max_pool{_rank}d_backward"))(
        functools.partial(_scatter_gradient, _rank)
    )
    translates(getattr(aten, f"avg_pool{_rank}d_backward"))(
        functools.partial(_average_gradient, _rank)
    )
    translates(getattr(aten, f"_adaptive_avg_pool{_rank}d_backward"))(
        functools.partial(_adaptive_average_gradient, _rank)
    )
