"""Reconciles PyTorch's strides with compiled code, whose tensors are all row-major.

A tensor whose dimensions lie in another order crosses as a permuted view, so it is not copied.
"""

from collections.abc import Sequence

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import optimization_hint

# Stands for a size that depends on data. Any size above 1 orders strides alike.
_SOME_SIZE = 2


def _hints(numbers: Sequence[int | torch.SymInt]) -> list[int]:
    return [optimization_hint(number, _SOME_SIZE) for number in numbers]


def is_broadcast(tensor: torch.Tensor) -> bool:
    pairs = zip(_hints(tensor.shape), _hints(tensor.stride()), strict=True)
    return any(size > 1 and stride == 0 for size, stride in pairs)


def memory_order(tensor: torch.Tensor) -> list[int] | None:
    """The dimensions from the outermost in memory to the innermost, unless that is as written."""
    sizes, strides = _hints(tensor.shape), _hints(tensor.stride())
    axes = [axis for axis, size in enumerate(sizes) if size > 1 and strides[axis] > 0]
    ordered = sorted(axes, key=lambda axis: -strides[axis])
    if ordered == axes or 0 in sizes:
        return None
    # Those of size 1 go where their strides put them, as in channels-last with one row.
    return sorted(range(len(sizes)), key=lambda axis: (-strides[axis], sizes[axis] == 1))


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def permute(node: Node, order: Sequence[int]) -> Node:
    """Appends a permutation of `node` to its graph."""
    result = node.graph.call_function(torch.ops.aten.permute.default, (node, list(order)))
    result.meta = {**node.meta, "val": node.meta["val"].permute(order)}
    return result
