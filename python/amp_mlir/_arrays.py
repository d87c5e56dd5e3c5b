"""Checks arguments, and converts arrays to and from what compiled code takes.

NumPy has no bfloat16, so such data crosses as its bits, in arrays of uint16.
"""

import itertools
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._conversion import convert, converts, widen_bfloat16

Array = NDArray[Any]

_DYNAMIC = -1
_NO_VERSION = 0
_versions = itertools.count(_NO_VERSION + 1)


class _Snapshot(NamedTuple):
    """An array that cannot change. To hold it keeps its address from being reused."""

    array: Array
    interface: dict[str, Any]
    dense: Array
    version: int


class Parameter:
    """One place in a function's signature."""

    def __init__(
        self,
        index: int,
        dtype: str,
        shape: list[int],
        is_prepared: bool,
        is_state: bool,
        initial: bytes,
    ) -> None:
        self._index = index
        self.dtype_name = dtype
        self._is_bfloat16 = dtype == "bfloat16"
        self._dtype = np.dtype(np.uint16 if self._is_bfloat16 else dtype)
        self._shape = tuple(shape)
        self._is_prepared = is_prepared
        self.is_state = is_state
        self._initial = initial
        self._snapshot: _Snapshot | None = None

    def __str__(self) -> str:
        return f"{self.dtype_name}{_format_shape(self._shape)}"

    def accept(self, value: Any) -> tuple[Array, int]:
        """A dense array that holds `value`, and its version if it cannot change."""
        array = self._to_array(value)
        self.check_shape(array.shape)
        if self.is_state:
            self._check_writable(value, array)
            return array, _NO_VERSION
        if not self._is_prepared or not _is_immutable(array):
            self._snapshot = None
            return self._to_dense(array), _NO_VERSION
        snapshot, interface = self._snapshot, array.__array_interface__
        if snapshot is None or snapshot.interface != interface:
            snapshot = _Snapshot(array, interface, self._to_dense(array), next(_versions))
            self._snapshot = snapshot
        return snapshot.dense, snapshot.version

    def read(self, value: Any) -> Array:
        """A dense array that holds `value`, for a call that writes not even state."""
        array = self._to_array(value)
        self.check_shape(array.shape)
        return self._to_dense(array)

    def make_initial(self) -> Array | None:
        """A new array of `amp.initial`, if there is one and the shape is static."""
        if not self._initial or _DYNAMIC in self._shape:
            return None
        return from_result(np.full(self._shape, np.frombuffer(self._initial, self._dtype)[0]))

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if shape != self._shape and not _fits(shape, self._shape):
            raise ValueError(
                f"argument {self._index} must have the shape {_format_shape(self._shape)}, "
                f"not {_format_shape(shape)}"
            )

    def _check_writable(self, value: Any, array: Array) -> None:
        """State is updated where it lies, so no conversion may have copied it."""
        prefix = f"argument {self._index} is state, so it must be"
        is_tensor = hasattr(value, "is_neg") and not value.is_neg()
        if not (isinstance(value, np.ndarray) or is_tensor) or array.dtype != self._dtype:
            raise TypeError(f"{prefix} an array of {self.dtype_name}")
        if not (array.flags.writeable and array.flags.c_contiguous and array.flags.aligned):
            raise ValueError(f"{prefix} writable and contiguous")

    def _to_array(self, value: Any) -> Array:
        if type(value) is np.ndarray and value.dtype == self._dtype and not self._is_bfloat16:
            return value
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(value, torch.Tensor):
            if value.device.type != "cpu" or value.layout != torch.strided:
                raise TypeError(f"argument {self._index} must be a dense tensor on the CPU")
            self._check_dtype(str(value.dtype).removeprefix("torch."))
            tensor = value.detach().resolve_neg()
            bits = tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor
            return np.asarray(bits.numpy())
        try:
            array = np.asarray(value)
        except (OverflowError, ValueError) as error:
            raise ValueError(f"argument {self._index} is not a valid {self}: {error}") from None
        is_plain = not hasattr(value, "dtype") and isinstance(value, int | float | list | tuple)
        if is_plain and (array.dtype.kind in "biu" or array.size == 0):
            # Python's integers have no type of their own, so they serve as floats too.
            return self._convert(array)
        is_foreign = array.dtype.kind in "OSU" and not isinstance(value, np.ndarray)
        self._check_dtype(type(value).__name__ if is_foreign else array.dtype.name)
        return array.view(np.uint16) if array.dtype.name == "bfloat16" else array

    def _check_dtype(self, name: str) -> None:
        if not converts(name, self.dtype_name):
            accepted = "bfloat16 or float32" if self._is_bfloat16 else self.dtype_name
            raise TypeError(f"argument {self._index} must be {accepted}, not {name}")

    def _to_dense(self, array: Array) -> Array:
        if array.dtype != self._dtype:
            return self._convert(array)
        return array if array.flags.c_contiguous and array.flags.aligned else array.copy()

    def _convert(self, array: Array) -> Array:
        try:
            return convert(array, self.dtype_name)
        except ValueError as error:
            raise ValueError(f"argument {self._index} {error}") from None


def from_result(array: Array) -> Array:
    """The array itself, except that bfloat16 is widened to float32, which is exact."""
    return widen_bfloat16(array) if array.dtype == np.uint16 else array


def _is_immutable(owner: object) -> bool:
    """Whether an array is read-only, and so is all that lends it its memory."""
    while isinstance(owner, np.ndarray | memoryview):
        if isinstance(owner, memoryview):
            owner = owner.obj
        elif owner.flags.writeable:
            return False
        elif owner.flags.owndata:
            return True
        else:
            owner = owner.base
    return isinstance(owner, bytes)


def _fits(shape: tuple[int, ...], declared: tuple[int, ...]) -> bool:
    return len(shape) == len(declared) and all(
        expected in (size, _DYNAMIC) for size, expected in zip(shape, declared, strict=True)
    )


def _format_shape(shape: tuple[int, ...]) -> str:
    return f"[{', '.join('?' if size == _DYNAMIC else str(size) for size in shape)}]"
