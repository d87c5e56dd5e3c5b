"""A fully connected layer as hardware for block formats computes it."""

import math
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array
from ._formats import _to_float_array, resolve_format

if TYPE_CHECKING:
    from torch import Tensor

# A name, or a mapping of `name` and the options of `fake_quant`.
Format = str | Mapping[str, Any]


class BlockedWeights:
    """The weights of `blocked_matmul`, converted once. Threads may share them.

    Attributes:
        shape: That of `w`, of which this holds a copy.
    """

    def __init__(
        self,
        w: "ArrayLike | Tensor",
        name: Format,
        *,
        weight_format: Format | None = None,
        block_size: int | None = None,
        rounding: str | None = None,
    ) -> None:
        requests = (name, name if weight_format is None else weight_format)
        left, right = (_resolve(each, block_size, rounding) for each in requests)
        if reason := _native.check_blocked_formats(left, right):
            raise ValueError(f"no blocked product of {requests[0]!r} by {requests[1]!r}: {reason}")
        array = _to_array(w, "w")
        if array.ndim != 2:
            raise ValueError(f"w must have two axes, not the shape {array.shape}")
        self.shape: tuple[int, int] = (array.shape[0], array.shape[1])
        is_transposed = array.flags.f_contiguous
        dense = _to_dense(array.T if is_transposed else array)
        self._packed = _native.BlockedWeights(left, right, dense, is_transposed)

    @overload
    def multiply(self, a: "Tensor", bias: "ArrayLike | Tensor | None" = None) -> "Tensor": ...
    @overload
    def multiply(self, a: ArrayLike, bias: "ArrayLike | Tensor | None" = None) -> Array: ...
    def multiply(self, a: Any, bias: Any = None) -> Any:
        """`a @ w + bias`, as `blocked_matmul` computes it."""
        depth, columns = self.shape
        array = _to_array(a, "a")
        if array.shape[-1:] != (depth,):
            raise ValueError(f"a must have a last axis of {depth}, not the shape {array.shape}")
        if bias is not None:
            bias = _to_array(bias, "bias")
            if bias.shape != (columns,):
                raise ValueError(f"bias must have the shape ({columns},), not {bias.shape}")
            bias = _to_dense(bias)
        rows = math.prod(array.shape[:-1])
        result = np.empty((*array.shape[:-1], columns), np.float32)
        dense = _to_dense(array).reshape(rows, depth)
        self._packed.multiply(dense, bias, result.reshape(rows, columns))
        return sys.modules["torch"].from_numpy(result) if _is_tensor(a) else result


def blocked_matmul(
    a: "ArrayLike | Tensor",
    w: "ArrayLike | Tensor",
    name: Format,
    *,
    bias: "ArrayLike | Tensor | None" = None,
    weight_format: Format | None = None,
    block_size: int | None = None,
    rounding: str | None = None,
) -> Any:
    """Computes `a @ w + bias` from integer mantissas and shared exponents.

    Both operands are rounded as by `fake_quant`, in blocks along their common axis. Two blocks
    give an exact integer dot product, which is scaled and added up in float32. The result is
    float32, and is a tensor, without a gradient, if `a` is one.

    Args:
        a: Activations of the shape (..., k).
        w: Weights of the shape (k, n). `BlockedWeights` converts them once for many products.
        name: Any format of `fake_quant` but MXFP8, or a mapping of `name` and its options.
        bias: n values, which are not rounded.
        weight_format: That of `w`, if it differs. The block sizes must be equal.
        block_size, rounding: For both operands, unless a mapping has its own.
    """
    weights = BlockedWeights(
        w, name, weight_format=weight_format, block_size=block_size, rounding=rounding
    )
    return weights.multiply(a, bias)


def _resolve(format: Format, block_size: int | None, rounding: str | None) -> _native.BlockFormat:
    options: dict[str, Any] = {"name": None, "block_size": block_size, "rounding": rounding}
    options.update(format if isinstance(format, Mapping) else {"name": format})
    return resolve_format(**options)


def _is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _to_array(value: Any, role: str) -> Array:
    if _is_tensor(value):
        if value.device.type != "cpu" or value.is_nested or str(value.layout) != "torch.strided":
            raise TypeError(f"{role} must be a dense tensor on the CPU")
        tensor = value.detach().resolve_neg()
        value = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    try:
        return _to_float_array(value)
    except TypeError as error:
        raise TypeError(f"{role} cannot be rounded: {error}") from None


def _to_dense(array: Array) -> Array:
    dense = np.ascontiguousarray(array, np.float32)
    return dense if dense.flags.aligned else dense.copy()
