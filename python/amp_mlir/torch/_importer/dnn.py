"""The syntax that the ops of the `dnn` dialect share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .ir import Builder, Size, TensorType, UnsupportedError, Value, join, typed
from .symbolic import is_static

FLOAT_TYPES = (torch.float32, torch.bfloat16, torch.float16)
MAX_RANK = 12


def _attribute(value: str | int | Iterable[int]) -> str:
    return str(value) if isinstance(value, str | int) else f"array<i64: {join(map(int, value))}>"


def primitive(
    b: Builder,
    op: str,
    out: TensorType,
    inputs: Sequence[Value],
    clauses: str = "",
    **attributes: str | int | Iterable[int] | None,
) -> Value:
    """Emits `dnn.<op>`, with `clauses` between `ins` and `outs`.

    An attribute is its text, an integer, an array of integers, or None to leave it out.
    """
    return primitives(b, op, [out], inputs, clauses, "", **attributes)[0]


def primitives(
    b: Builder,
    op: str,
    outs: Sequence[TensorType],
    inputs: Sequence[Value],
    clauses: str = "",
    last_clause: str = "",
    /,
    **attributes: str | int | Iterable[int] | None,
) -> list[Value]:
    """As `primitive`, with several results. `last_clause` names the last one's own clause."""
    for type in (*outs, *(value.type for value in inputs)):
        if type.dtype not in FLOAT_TYPES:
            raise UnsupportedError(f"it takes float32, bfloat16 or float16, not {type.dtype}")
        if type.rank > MAX_RANK:
            raise UnsupportedError(f"it takes at most {MAX_RANK} dimensions, not {type.rank}")
    if not is_static(*attributes.values()):
        raise UnsupportedError("one of its parameters is dynamic")
    entries = join(
        f"{name} = {_attribute(value)}" for name, value in attributes.items() if value is not None
    )
    inits = [b.empty(out) for out in outs]
    last = f"{last_clause}({typed(inits.pop())})" if last_clause else ""
    parts = [f"dnn.{op} ins({typed(*inputs)})", clauses, f"outs({typed(*inits)})", last]
    results = [Value(b.new_name(), out) for out in outs]
    b.statement(f"{join(results)} = {' '.join(filter(None, parts))} {{{entries}}} -> {join(outs)}")
    return results


def per_axis(values: Sequence[int], count: int) -> list[int]:
    """Spells out a window's parameter, of which PyTorch takes one for all axes."""
    return list(values) * count if len(values) == 1 else list(values)


@dataclass(frozen=True)
class Window:
    """How a window slides along one axis."""

    size: int
    stride: int = 1
    dilation: int = 1
    pad_begin: int = 0
    pad_end: int = 0

    @property
    def span(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def count_positions(self, length: Size) -> Size:
        return (self.pad_begin + length + self.pad_end - self.span) // self.stride + 1


def pool_attributes(windows: Sequence[Window]) -> dict[str, Any]:
    return {
        "window": [window.size for window in windows],
        "strides": [window.stride for window in windows],
        "dilations": [window.dilation for window in windows],
        "pads_begin": [window.pad_begin for window in windows],
        "pads_end": [window.pad_end for window in windows],
    }


def pool(b: Builder, kind: str, x: Value, windows: Sequence[Window]) -> Value:
    positions = map(Window.count_positions, windows, x.shape[2:])
    return primitive(
        b,
        f"pool <{kind}> <channels_first>",
        x.type.with_shape([*x.shape[:2], *positions]),
        [x],
        **pool_attributes(windows),
    )
