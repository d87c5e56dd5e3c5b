"""Keeps PyTorch's tensors in the flat buffers of a grouped step."""

import ctypes
import operator
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from ._groups import FlatArgument, Signature

Arguments = Sequence[Any] | Mapping[int, Any]
_Outcome = TypeVar("_Outcome")

# A write through `.data` leaves no trace in a version. So each call casts a buffer of up to this
# many elements anew, and in a larger one compares a few of each master with its narrow copy.
_ALWAYS_CAST = 1 << 24
_SAMPLES = 8

_get_version = operator.attrgetter("_version")


class _Buffer:
    """Flat memory with its narrow copy. All functions that lay it out alike share both."""

    def __init__(self, layout: FlatArgument, members: Sequence[torch.Tensor]) -> None:
        self.members = layout.members
        self.data = torch.zeros(layout.size, dtype=torch.float32, device="cpu")
        torch._foreach_copy_(self.get_views(), [each.detach() for each in members])
        self.narrow: torch.Tensor | None = None
        # Those of the members when `narrow` was last right.
        self.versions: list[int] | None = None

    def get_views(self) -> list[torch.Tensor]:
        return [self.data[member.span].view(member.shape) for member in self.members]

    def lend(self) -> list[torch.Tensor]:
        """The members. Unlike views, each has a storage of its own, and so is saved alone."""
        memory = self.data.numpy().view(_Memory)
        memory.owner = self
        with torch.inference_mode(False):
            return [
                torch.frombuffer(
                    memory,
                    dtype=torch.float32,
                    count=member.span.stop - member.offset,
                    offset=member.offset * memory.itemsize,
                ).resize_(member.shape)
                for member in self.members
            ]


class _Memory(np.ndarray[Any, Any]):
    """Lends a buffer's memory, and keeps the buffer alive for as long as it is borrowed."""

    owner: _Buffer


# By a buffer's layout, and where its members lie.
_placed: weakref.WeakValueDictionary[tuple[str, bytes | None], _Buffer] = (
    weakref.WeakValueDictionary()
)


def _read_versions(tensors: Sequence[torch.Tensor]) -> list[int] | None:
    try:
        return list(map(_get_version, tensors))
    except RuntimeError:  # An inference tensor has none.
        return None


class _Binding:
    """One flat argument of one function."""

    def __init__(self, layout: FlatArgument) -> None:
        self.layout = layout
        self.positions = [member.argument for member in layout.members]
        self.key = repr((layout.size, [(each.offset, each.shape) for each in layout.members]))
        self._samples = torch.from_numpy(
            np.concatenate([_spread(member.span) for member in layout.members] or [np.arange(0)])
        )

    def get_narrow(
        self, buffer: _Buffer, members: Sequence[torch.Tensor], dtype: torch.dtype
    ) -> torch.Tensor:
        """The narrow copy of `buffer`, cast anew if the host has changed a member."""
        if buffer.narrow is None or buffer.narrow.dtype != dtype:
            buffer.narrow = buffer.data.to(dtype)
        elif (
            self.layout.size <= _ALWAYS_CAST
            or buffer.versions is None
            or buffer.versions != _read_versions(members)
        ):
            buffer.narrow.copy_(buffer.data)
        else:
            expected = buffer.data.index_select(0, self._samples).to(dtype)
            if not torch.equal(buffer.narrow.index_select(0, self._samples), expected):
                buffer.narrow.copy_(buffer.data)
        return buffer.narrow


def _spread(span: slice) -> Any:
    count = min(_SAMPLES, span.stop - span.start)
    return np.linspace(span.start, span.stop - 1, count, dtype=np.int64)


def can_move(tensor: torch.Tensor) -> bool:
    """Whether the tensor can be given other memory, with nothing left behind that shares the old.

    What is only a part of a storage, as weights mapped from a file are, counts as free to go.
    """
    if not tensor.is_contiguous() or tensor.is_shared() or tensor.is_inference():
        return False
    storage = tensor.untyped_storage()
    # `storage` itself is one user.
    return storage.nbytes() != tensor.nbytes or torch._C._storage_Use_Count(storage._cdata) <= 2


def _trim_heap() -> None:
    """The allocator would keep the memory that moved tensors have left."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class FlatState:
    """Turns a call's tensors into those that grouped code takes.

    `check(position, value)` returns a dense tensor with the value's elements, or raises an error.
    `locate(values)` is equal for tensors that are the same views of the same memory.
    With `adopts`, a call first moves the members into flat buffers, if they can all move.
    """

    def __init__(
        self,
        signature: Signature,
        check: Callable[[int, Any], torch.Tensor],
        locate: Callable[[list[Any]], bytes | None],
        adopts: bool,
    ) -> None:
        self._locate = locate
        self._adopts = adopts
        self._plain = signature.plain
        self._bindings = [_Binding(layout) for layout in signature.flat]
        self._check = check

    def _find(self, binding: _Binding, members: list[Any]) -> _Buffer | None:
        return _placed.get((binding.key, self._locate(members)))

    def _lend(self, binding: _Binding, buffer: _Buffer) -> list[torch.Tensor]:
        tensors = buffer.lend()
        _placed[binding.key, self._locate(tensors)] = buffer
        return tensors

    def _gather(self, binding: _Binding, members: Sequence[Any]) -> _Buffer:
        checked = list(map(self._check, binding.positions, members))
        first: dict[int, int] = {}
        for position, member in zip(binding.positions, members, strict=True):
            other = first.setdefault(member.data_ptr(), position)
            if other != position:
                raise ValueError(
                    f"argument {position} is state, so it cannot overlap argument {other}"
                )
        # What outlives a call must be writable in any mode.
        with torch.inference_mode(False):
            return _Buffer(binding.layout, checked)

    def place(self, arguments: Arguments) -> dict[int, torch.Tensor]:
        """New tensors for the members that lie elsewhere."""
        placed: dict[int, torch.Tensor] = {}
        for binding in self._bindings:
            members = [arguments[position] for position in binding.positions]
            if members and not self._find(binding, members):
                tensors = self._lend(binding, self._gather(binding, members))
                placed.update(zip(binding.positions, tensors, strict=True))
        return placed

    def call(
        self, arguments: Sequence[Any], run: Callable[[tuple[Any, ...]], _Outcome]
    ) -> _Outcome:
        """`run` calls the compiled code, and then advances the versions of all state."""
        flat: list[torch.Tensor] = []
        found: dict[int, tuple[_Buffer, list[Any]]] = {}
        copied, narrowed = [], []
        for index, binding in enumerate(self._bindings):
            if (master := binding.layout.master) is not None:
                narrowed.append(found[master])
                dtype = getattr(torch, binding.layout.dtype_name)
                with torch.inference_mode(False):
                    flat.append(self._bindings[master].get_narrow(*found[master], dtype))
                continue
            members = [arguments[position] for position in binding.positions]
            buffer = self._find(binding, members)
            if buffer is None:
                buffer = self._gather(binding, members)
                if self._adopts and all(map(can_move, members)):
                    for member, placed in zip(members, self._lend(binding, buffer), strict=True):
                        member.data = placed
                    _trim_heap()
                else:
                    copied.append((buffer, members))
            found[index] = buffer, members
            flat.append(buffer.data)

        try:
            outcome = run((*flat, *[arguments[position] for position in self._plain]))
        finally:
            # Ctrl-C arrives as the call returns, when the other state has changed already.
            for buffer, members in copied:
                torch._foreach_copy_([member.data for member in members], buffer.get_views())
        for buffer, members in narrowed:
            buffer.versions = _read_versions(members)
        return outcome
