"""Finds the symbols in a function's arguments, and checks that the arguments agree."""

import functools
from collections.abc import Sequence
from typing import Any

import sympy

from .expressions import Emitted
from .ir import Builder, Value
from .symbolic import Symbolic, expression_of


def read_number(b: Builder, tensor: Value) -> Emitted:
    """The element of an i64, f64 or i1 tensor of rank 0."""
    type = "f64" if tensor.dtype.is_floating_point else "i1"
    element = b.expressions.op(f"tensor.extract {tensor}[] : {tensor.type}", type)
    if tensor.dtype.is_floating_point or tensor.dtype.itemsize == 1:
        return element
    return b.expressions.op(f"arith.index_cast {element.name} : i64 to index", "index")


def _read_size(b: Builder, tensor: Value, axis: int) -> Emitted:
    return b.expressions.op(f"tensor.dim {tensor}, {b.index(axis)} : {tensor.type}", "index")


def bind_symbols(
    b: Builder, tensors: Sequence[Value], numbers: Sequence[tuple[Value, Symbolic]]
) -> dict[Any, str]:
    """Takes each symbol from the first argument that gives it, and checks the others.

    `numbers` are arguments of rank 0, each with the expression whose value it holds.
    Returns where each expression was found, in words.
    """
    sources = [
        (size.expression, functools.partial(_read_size, b, x, axis), f"dimension {axis} of", x)
        for x in tensors
        for axis, size in enumerate(x.shape)
        if isinstance(size, Symbolic)
    ]
    sources += [
        (number.expression, functools.partial(read_number, b, x), "the value of", x)
        for x, number in numbers
    ]
    origins: dict[Any, str] = {}
    # Plain symbols come first, so that what is derived from them is checked against them.
    for expression, read, part, argument in sorted(sources, key=lambda each: not each[0].is_Symbol):
        place = f"{part} argument {argument.name.removeprefix('%arg')}"
        given = sympy.Dummy(integer=True)
        b.expressions.bind(given, read)
        if not b.expressions.can_compute(expression):
            for symbol in expression.free_symbols:
                origins.setdefault(symbol, f"the {symbol} in {place} ({expression})")
            origins[expression] = place
            if not _solve(b, expression, given):
                b.expressions.bind(expression, read)
                continue
        if b.expressions.value(given).type == "index":
            others = " and ".join(sorted({origins[each] for each in expression.free_symbols}))
            b.require(
                sympy.Eq(given, expression, evaluate=False),
                f"{place} must be {expression}, in agreement with {others}",
            )
    return origins


def _solve(b: Builder, expression: Any, given: Any) -> bool:
    """Binds the symbol of `a * symbol + c`, given the value of that."""
    offset, term = expression.as_coeff_Add()
    factor, symbol = term.as_coeff_Mul()
    if expression.is_Symbol or not (symbol.is_Symbol and factor.is_Integer and offset.is_Integer):
        return False
    solution = expression_of((Symbolic(given) - int(offset)) // int(factor))
    b.expressions.bind(symbol, lambda: b.expressions.value(solution))
    return True
