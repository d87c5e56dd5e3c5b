"""Loops that compute their own indices, for ops that no affine map describes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import scalar
from .ir import Builder, Size, TensorType, Value, join
from .linalg import as_scalar, map_elements
from .scalar import Scalar

Index = Scalar | Size
# What a loop carries from one iteration to the next: scalars and tensors.
State = Sequence[Any]


def integer(b: Builder, index: Index) -> Scalar:
    return as_scalar(b, index, torch.int64)


def tabulate(b: Builder, out: TensorType, element: Callable[..., Scalar]) -> Value:
    """A tensor whose elements `element` computes from their indices, in parallel."""
    return map_elements(
        b, out, [], lambda: element(*(scalar.loop_index(b, axis) for axis in range(out.rank)))
    )


def read(b: Builder, x: Value, indices: Sequence[Index]) -> Scalar:
    """An element of `x`. An index that is out of range makes the call fail."""
    return scalar.extract(b, x, [integer(b, index) for index in indices])


def write(b: Builder, x: Value, indices: Sequence[Index], element: Scalar) -> Value:
    """`x` with one element replaced. An index that is out of range makes the call fail."""
    place = join(_to_index(b, index) for index in indices)
    return b.tensor(f"tensor.insert {element.to(x.dtype)} into {x}[{place}] :", x.type)


def replace(indices: Sequence[Any], axis: int, index: Any) -> list[Any]:
    return [index if position == axis else each for position, each in enumerate(indices)]


def for_range(
    b: Builder, start: Index, end: Index, state: State, step: Callable[..., State]
) -> State:
    """A sequential loop. `step` gets the index and the state, and returns the next state."""
    operands = join([_to_index(b, start), _to_index(b, end), b.index(1), *state])
    index, carried, results = b.new_name(), _rename(b, state), _rename(b, state)
    types = _types(state)
    with b.region(
        f'{join(results)} = "scf.for"({operands}) (',
        [f"{index}: index", *_declare(carried)],
        f") : (index, index, index, {types}) -> ({types})",
    ):
        position = Scalar(b, b.define(f"arith.index_cast {index} : index to i64"), torch.int64)
        b.statement(f"scf.yield {join(step(position, *carried))} : {types}")
    return results


def for_ranges(
    b: Builder, ranges: Sequence[tuple[Index, Index]], state: State, step: Callable[..., State]
) -> State:
    """Nested `for_range` loops. `step` gets the list of their indices, and the state."""

    def nest(indices: list[Scalar], *state: Any) -> State:
        if len(indices) == len(ranges):
            return step(indices, *state)
        return for_range(b, *ranges[len(indices)], state, lambda i, *s: nest([*indices, i], *s))

    return nest([], *state)


def for_each(b: Builder, shape: Sequence[Size], state: State, step: Callable[..., State]) -> State:
    return for_ranges(b, [(0, size) for size in shape], state, step)


def count_bits(b: Builder, size: Index) -> Scalar:
    """How often `size` can be halved before it is 0: the depth of a search or a heap."""
    return integer(b, 64) - integer(b, size).apply("math.ctlz")


def _to_index(b: Builder, index: Index) -> str:
    if isinstance(index, Scalar):
        return b.define(f"arith.index_cast {integer(b, index)} : i64 to index")
    return b.index(index)


def _rename(b: Builder, state: State) -> State:
    return [
        Value(b.new_name(), x.type) if isinstance(x, Value) else Scalar(b, b.new_name(), x.dtype)
        for x in state
    ]


def _declare(state: State) -> list[str]:
    return [f"{each}: {each.type}" for each in state]


def _types(state: State) -> str:
    return join(each.type for each in state)
