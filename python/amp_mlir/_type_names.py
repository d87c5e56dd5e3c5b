"""What the option `type` takes."""

import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _native

if TYPE_CHECKING:
    import torch

TypeLike: TypeAlias = "str | np.dtype[Any] | type[np.generic] | torch.dtype"


def type_name(given: object) -> str:
    """`auto`, `bf16`, `f16` or `f32` for any spelling or dtype of these. Other names stay."""
    pytorch = sys.modules.get("torch")
    if isinstance(given, str):
        name = given
    elif pytorch is not None and isinstance(given, pytorch.dtype):
        name = str(given).removeprefix("torch.")
    elif isinstance(given, np.dtype) or (isinstance(given, type) and issubclass(given, np.generic)):
        name = np.dtype(given).name
    else:
        raise TypeError(f"type must be 'auto', 'bf16', 'f16', 'f32' or a dtype, not {given!r}")
    if name.lower() == "auto":
        return "auto"
    return _native.canonical_type_name(name.encode(errors="replace")) or name
