"""Loops over tensors, as `linalg` ops."""

from collections.abc import Callable, Collection, Sequence

import torch

from . import scalar
from .ir import Builder, Number, Shape, Size, TensorType, Value, join, typed
from .scalar import Scalar, compute_type
from .symbolic import example_of

# For each dimension of an operand: the loop that indexes it, or None for index 0.
Indexing = Sequence[int | None]


def generic(
    b: Builder,
    rank: int,
    inputs: Sequence[tuple[Value, Indexing]],
    outputs: Sequence[tuple[Value, Indexing]],
    body: Callable[..., Sequence[Scalar]],
    reduced: Collection[int] = (),
) -> list[Value]:
    """`rank` loops whose body gets an element of each input and each output."""
    operands = [*inputs, *outputs]
    loops = join(f"d{loop}" for loop in range(rank))
    maps = join(
        f"affine_map<({loops}) -> ({join(0 if loop is None else f'd{loop}' for loop in indexing)})>"
        for _, indexing in operands
    )
    iterators = join('"reduction"' if loop in reduced else '"parallel"' for loop in range(rank))
    results = [Value(b.new_name(), value.type) for value, _ in outputs]
    elements = [Scalar(b, b.new_name(), value.dtype) for value, _ in operands]
    ins = f" ins({typed(*(value for value, _ in inputs))})" if inputs else ""
    with b.region(
        f"{join(results)} = linalg.generic "
        f"{{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
        f"{ins} outs({typed(*(value for value, _ in outputs))})",
        [f"{element}: {element.type}" for element in elements],
        f"-> ({join(result.type for result in results)})",
    ):
        yielded = body(*elements)
        b.statement(f"linalg.yield {join(yielded)} : {join(each.type for each in yielded)}")
    return results


def broadcast_indexing(shape: Shape, loops: Shape) -> Indexing:
    offset = len(loops) - len(shape)
    return [
        None if is_broadcast(size, loops[loop]) else loop for loop, size in enumerate(shape, offset)
    ]


def is_broadcast(size: Size, target: Size) -> bool:
    """Whether `size` is a 1 that stretches to `target`, rather than equal to it.

    PyTorch has made sure of one or the other, in a way that two expressions may not show.
    """
    if size == target:
        return False
    return size == 1 or (example_of(size) == 1 and example_of(target) != 1)


def map_elements(
    b: Builder, out: TensorType, operands: Sequence[Value | Number], body: Callable[..., Scalar]
) -> Value:
    """One loop nest over operands that broadcast to `out`.

    `body` gets an element of each tensor, and each number as it is.
    """
    tensors = [operand for operand in operands if isinstance(operand, Value)]

    def compute(*elements: Scalar) -> list[Scalar]:
        remaining = iter(elements)
        arguments = [next(remaining) if isinstance(each, Value) else each for each in operands]
        return [body(*arguments).to(out.dtype)]

    inputs = [(tensor, broadcast_indexing(tensor.shape, out.shape)) for tensor in tensors]
    return generic(b, out.rank, inputs, [(b.empty(out), range(out.rank))], compute)[0]


def as_scalar(b: Builder, operand: Scalar | Number, dtype: torch.dtype) -> Scalar:
    return operand.to(dtype) if isinstance(operand, Scalar) else scalar.constant(b, operand, dtype)


def pointwise(
    b: Builder, out: TensorType, operands: Sequence[Value | Number], body: Callable[..., Scalar]
) -> Value:
    """As `map_elements`, with every operand promoted to the type that `out` is computed in."""
    dtype = compute_type(out.dtype)
    return map_elements(
        b, out, operands, lambda *elements: body(*(as_scalar(b, each, dtype) for each in elements))
    )


def convert(b: Builder, x: Value, dtype: torch.dtype) -> Value:
    if x.dtype == dtype:
        return x
    return map_elements(b, x.type.with_dtype(dtype), [x], lambda element: element)


def broadcast(b: Builder, x: Value, shape: Shape) -> Value:
    if x.shape == shape:
        return x
    out = x.type.with_shape(shape)
    if x.rank == out.rank and not any(map(is_broadcast, x.shape, shape)):
        return b.retype(x, out)
    return map_elements(b, out, [x], lambda element: element)


def fill(b: Builder, out: TensorType, number: Number) -> Value:
    element = scalar.constant(b, number, out.dtype)
    return b.tensor(
        f"linalg.fill ins({element} : {element.type}) outs({typed(b.empty(out))}) ->", out
    )


def reduce(
    b: Builder,
    x: Value,
    axes: Collection[int],
    initial: Sequence[tuple[Number, torch.dtype]],
    step: Callable[..., Sequence[Scalar]],
) -> list[Value]:
    """Folds `axes` away. `step` gets an element and the accumulators, and updates them."""
    kept = [axis for axis in range(x.rank) if axis not in axes]
    shape = tuple(x.shape[axis] for axis in kept)
    outputs = [(fill(b, TensorType(shape, dtype), number), kept) for number, dtype in initial]
    return generic(b, x.rank, [(x, range(x.rank))], outputs, step, reduced=axes)
