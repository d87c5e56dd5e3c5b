"""Reads at the positions that tensors give. A position out of range makes the call fail."""

from collections.abc import Sequence
from typing import Any

import torch

from ..ir import Builder, TensorType, UnsupportedError, Value
from ..linalg import broadcast_indexing, generic
from ..registry import aten, translates
from ..scalar import Scalar, extract
from .movement import reshape


def _take(
    b: Builder, out: TensorType, x: Value, indices: Sequence[Value | None], wraps: bool = False
) -> Value:
    """NumPy's indexing by arrays. None, or no index at all, takes a whole axis."""
    tensors = {axis: index for axis, index in enumerate(indices) if index}
    if any(index.dtype in (torch.bool, torch.uint8) for index in tensors.values()):
        raise UnsupportedError("it indexes by a mask, so the size of its result depends on data")
    # The indices' axes replace the indexed ones if those are adjacent, or else come first.
    first = min(tensors) if max(tensors) - min(tensors) < len(tensors) else 0
    end = first + max(index.rank for index in tensors.values())
    whole_axes = [axis for axis in range(x.rank) if axis not in tensors]
    loops = dict(zip(whole_axes, [*range(first), *range(end, out.rank)], strict=True))

    def body(*elements: Scalar) -> list[Scalar]:
        positions: dict[int, Scalar | int] = dict(loops)
        for axis, element in zip(tensors, elements, strict=False):
            index = element.to(torch.int64)
            if wraps:
                index = index.compare("<", 0).select(index + x.shape[axis], index)
            positions[axis] = index
        return [extract(b, x, [positions[axis] for axis in range(x.rank)])]

    inputs = [(each, broadcast_indexing(each.shape, out.shape[:end])) for each in tensors.values()]
    return generic(b, out.rank, inputs, [(b.empty(out), range(out.rank))], body)[0]


@translates(aten.embedding)
def embedding(b: Builder, out: TensorType, table: Value, rows: Value, *for_gradients: Any) -> Value:
    return _take(b, out, table, [rows])


@translates(aten.index.Tensor, aten._unsafe_index.Tensor)
def index(b: Builder, out: TensorType, x: Value, indices: list[Value | None]) -> Value:
    return _take(b, out, x, indices, wraps=True) if any(indices) else x


@translates(aten.index_select)
def index_select(b: Builder, out: TensorType, x: Value, axis: int, positions: Value) -> Value:
    x, positions = (reshape(b, each, each.shape or (1,)) for each in (x, positions))
    indices = [*[None] * (axis % x.rank), positions]
    return reshape(b, _take(b, out.with_shape(out.shape or (1,)), x, indices), out.shape)


@translates(aten.gather)
def gather(
    b: Builder, out: TensorType, x: Value, axis: int, positions: Value, *, sparse_grad: bool
) -> Value:
    x, positions = (reshape(b, each, each.shape or (1,)) for each in (x, positions))
    loops = range(x.rank)

    def body(position: Scalar, _: Scalar) -> list[Scalar]:
        return [extract(b, x, [position if loop == loops[axis] else loop for loop in loops])]

    init = b.empty(out.with_shape(positions.shape))
    return reshape(b, generic(b, x.rank, [(positions, loops)], [(init, loops)], body)[0], out.shape)
