"""Hides the flat buffers of `--amp-group-parameters` from a function's callers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, Parameter
from ._conversion import round_to_bfloat16

_MAX_SHOWN_PARAMETERS = 16


class Member(NamedTuple):
    """An argument that lies in a flat buffer."""

    argument: int
    offset: int
    shape: tuple[int, ...]

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + math.prod(self.shape))


class FlatArgument(NamedTuple):
    """An argument of the compiled code that holds members, or else is a cast of another."""

    dtype_name: str
    size: int
    members: tuple[Member, ...]
    master: int | None


class Signature:
    """A function's `parameters` as they were before grouping.

    The compiled code takes those that are `flat`, and then those at the positions `plain`.
    It reads those at the positions `narrow` rounded to the narrow type.
    """

    def __init__(self, native: _native.Model | _native.SignatureView) -> None:
        self.flat: list[FlatArgument] = []
        parameters: dict[int, Parameter] = {}
        rest = []
        for description, (listed, master, is_narrow) in zip(
            native.parameters(), native.groups(), strict=True
        ):
            if not listed and master < 0:
                rest.append((description, is_narrow))
                continue
            dtype, (size,) = description[:2]
            members = tuple(Member(index, offset, tuple(shape)) for index, offset, shape in listed)
            self.flat.append(FlatArgument(dtype, size, members, None if members else master))
            for index, _, shape in listed:
                parameters[index] = Parameter(index, dtype, shape, *description[2:])

        count = sum(len(each.members) for each in self.flat) + len(rest)
        self.plain = [index for index in range(count) if index not in parameters]
        if len(self.plain) != len(rest):
            raise _native.Error(f"amp.members must name distinct arguments below {count}")
        masters = [self.flat[each.master] for each in self.flat if each.master is not None]
        self.narrow = {member.argument for master in masters for member in master.members}
        for index, (description, is_narrow) in zip(self.plain, rest, strict=True):
            parameters[index] = Parameter(index, *description)
            if is_narrow:
                self.narrow.add(index)
        self.parameters = [parameters[index] for index in range(count)]

    def check_count(self, given: int) -> None:
        count = len(self.parameters)
        if given != count:
            shown = [str(parameter) for parameter in self.parameters[:_MAX_SHOWN_PARAMETERS]]
            shown += ["..."] * (count > _MAX_SHOWN_PARAMETERS)
            raise TypeError(
                f"the function takes {count} argument{'' if count == 1 else 's'} "
                f"({', '.join(shown)}), not {given}"
            )

    def gather(self, arguments: Sequence[tuple[Array, int]]) -> list[tuple[Array, int]]:
        """What the compiled code takes, given what each parameter has accepted."""
        buffers: list[Any] = []
        for each in self.flat:
            if each.master is not None:
                buffers.append(_round(buffers[each.master], each.dtype_name))
                continue
            buffers.append(np.zeros(each.size, np.float32))
            for member in each.members:
                buffers[-1][member.span] = arguments[member.argument][0].ravel()
        return [(buffer, 0) for buffer in buffers] + [arguments[index] for index in self.plain]

    def scatter(
        self, gathered: Sequence[tuple[Array, int]], arguments: Sequence[tuple[Array, int]]
    ) -> None:
        """Writes the new state back."""
        for each, (buffer, _) in zip(self.flat, gathered, strict=False):
            for member in each.members:
                arguments[member.argument][0][...] = buffer[member.span].reshape(member.shape)


def _round(array: Array, dtype_name: str) -> Array:
    with np.errstate(over="ignore"):
        return round_to_bfloat16(array) if dtype_name == "bfloat16" else array.astype(dtype_name)
