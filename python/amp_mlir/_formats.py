"""Rounds arrays to block formats, in which a run of values shares one power of two."""

import functools
import numbers
import operator
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array

if TYPE_CHECKING:
    from torch import Tensor


class FormatOptions(TypedDict, total=False):
    """What may follow a format's name. None means the format's own setting."""

    block_size: int | None
    rounding: Literal["nearest-even", "nearest-away", "toward-zero"] | None
    scale_rule: Literal["floor", "ceil", "rceil", "even"] | None
    exponent_bits: int | None
    mantissa_bits: int | None
    bias: int | None
    maximum: float | None


@overload
def fake_quant(
    array: "Tensor", name: str | None = None, *, axis: int = -1, **options: Unpack[FormatOptions]
) -> "Tensor": ...
@overload
def fake_quant(
    array: ArrayLike, name: str | None = None, *, axis: int = -1, **options: Unpack[FormatOptions]
) -> Array: ...
def fake_quant(
    array: Any, name: str | None = None, *, axis: int = -1, **options: Unpack[FormatOptions]
) -> Any:
    """Rounds `array` to a block format, in blocks along `axis`. The last one may be short.

    The result is a new array or tensor of the same shape and type, or float32 for a list.
    Values are rounded from float32. A block that holds NaN or Inf becomes all NaN. A gradient
    passes straight through.

    Args:
        array: Floats, in a NumPy array, a PyTorch tensor on the CPU or a list.
        name: `msfp11` to `msfp16`, `mxfp8_e4m3`, `mxfp8_e5m2`, `mxfp6_e2m3`, `mxfp6_e3m2`,
            `mxfp4`, `mxint8` or `fbgemm`. With FBGEMM's parameters it may be left out.
        block_size: By default 32 for MX, and otherwise 16.
        rounding: `nearest-even`, `nearest-away`, or MSFP's default, `toward-zero`.
        scale_rule: For MX: `floor`, the default, `ceil`, `rceil` or `even`.
        exponent_bits, mantissa_bits, bias, maximum: FBGEMM's parameters.
    """
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(array, torch.Tensor):
        return _round_array(_to_float_array(array), resolve_format(name, **options), axis)
    if torch.compiler.is_compiling():
        # Dynamo cannot follow a tensor into native code.
        return torch.compiler.disable(fake_quant)(array, name, axis=axis, **options)

    if array.device.type != "cpu" or array.layout != torch.strided or array.is_nested:
        raise TypeError("fake_quant takes dense tensors on the CPU")
    if not array.is_floating_point():
        raise TypeError(f"fake_quant takes floats, not {array.dtype}")
    return _get_tensor_function()(array, resolve_format(name, **options), axis)


def bits_per_value(name: str | None = None, **options: Unpack[FormatOptions]) -> float:
    """The bits that a value takes in a format, with its share of a full block's scale."""
    return resolve_format(name, **options).bits_per_value()


def resolve_format(name: str | None, **options: Unpack[FormatOptions]) -> _native.BlockFormat:
    for key in options:
        if key not in FormatOptions.__optional_keys__:
            known = ", ".join(FormatOptions.__annotations__)
            raise TypeError(f"unknown option {key!r}; a format has {known}")
    maximum = options.get("maximum")
    if isinstance(maximum, bool) or not isinstance(maximum, numbers.Real | None):
        raise TypeError(f"maximum must be a number, not {maximum!r}")

    def integer(key: str) -> int | None:
        value = options.get(key)
        return None if value is None else _check_integer(key, value)

    return _native.BlockFormat(
        _check_word("the format's name", name) or "",
        integer("block_size"),
        _check_word("rounding", options.get("rounding")),
        _check_word("scale_rule", options.get("scale_rule")),
        integer("exponent_bits"),
        integer("mantissa_bits"),
        integer("bias"),
        None if maximum is None else float(maximum),
    )


def _check_word(what: str, value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    raise TypeError(f"{what} must be a string, not {value!r}")


def _check_integer(what: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be an integer, not {value!r}")
    number = operator.index(value)
    if number.bit_length() > 63:
        raise ValueError(f"{what} is out of range: {number}")
    return number


def _to_float_array(value: Any) -> Array:
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("fake_quant takes no masked array; fill it first")
    array = np.asarray(value)
    if isinstance(value, list | tuple | int) and array.dtype.kind in "fiu":
        # Python's numbers have no width of their own.
        return array.astype(np.float32)
    # The narrow types of ml_dtypes have only their names to go by.
    if array.dtype.kind != "f" and not array.dtype.name.startswith(("float", "bfloat")):
        kind = array.dtype.name if hasattr(value, "dtype") else f"this {type(value).__name__}"
        raise TypeError(f"fake_quant takes floats, not {kind}")
    return array


def _round_array(array: Array, format: _native.BlockFormat, axis: int) -> Array:
    axis, rank = _check_integer("axis", axis), array.ndim
    if rank == 0:
        raise ValueError("fake_quant needs an axis for its blocks, but the array has rank 0")
    if not -rank <= axis < rank:
        raise np.exceptions.AxisError(axis, rank)
    axis %= rank
    if array.flags.c_contiguous:
        return _round_in_order(array, format, axis)
    # In the order of memory, a transposed or channels-last array needs no copy.
    order = sorted(range(rank), key=lambda index: -abs(array.strides[index]))
    result = _round_in_order(array.transpose(order), format, order.index(axis))
    return result.transpose([order.index(index) for index in range(rank)])


def _round_in_order(array: Array, format: _native.BlockFormat, axis: int) -> Array:
    if array.dtype == np.float32 and array.flags.c_contiguous and array.flags.aligned:
        source, result = array, np.empty(array.shape, np.float32)
    else:
        source = result = np.array(array, np.float32, order="C")
    _native.fake_quant(format, source, result, axis)
    return result.astype(array.dtype, copy=False)


@functools.cache
def _get_tensor_function() -> Callable[["Tensor", _native.BlockFormat, int], "Tensor"]:
    import torch

    class FakeQuant(torch.autograd.Function):
        @staticmethod
        def forward(ctx: Any, tensor: "Tensor", format: _native.BlockFormat, axis: int) -> "Tensor":
            array = tensor.detach().resolve_neg().float().numpy()
            return torch.from_numpy(_round_array(array, format, axis)).to(tensor.dtype)

        @staticmethod
        def backward(ctx: Any, *gradients: Any) -> Any:
            return gradients[0], None, None

        @staticmethod
        def jvp(ctx: Any, *tangents: Any) -> Any:
            return tangents[0].clone()

    apply: Callable[..., Tensor] = FakeQuant.apply
    return apply
