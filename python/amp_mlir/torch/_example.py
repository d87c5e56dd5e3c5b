"""Lets a PyTorch module stand in for IR, exported with an example of its arguments."""

from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from .._arrays import Array
from .._native import to_bytecode
from ._export import translate


class ExportedModule:
    def __init__(self, module: torch.nn.Module, example: tuple[Any, ...]) -> None:
        self.name = type(module).__name__.encode()
        example = pytree.tree_map_only(np.ndarray, lambda array: _to_tensor(array, module), example)
        self.source = to_bytecode(b"".join(translate(module, example)), self.name)
        self._fixed = _split(example)[1]

    def flatten(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """What the exported function takes in place of the module's `arguments`."""
        arrays, fixed = _split(arguments)
        if fixed != self._fixed:
            raise ValueError(
                "it differs from the first sample, with which the module was exported, "
                "in more than its tensors"
            )
        return arrays


def _to_tensor(array: Array, module: torch.nn.Module) -> torch.Tensor:
    """Floats of a type that a float32 module has no use for become float32."""
    tensor = torch.from_numpy(array.astype(array.dtype.name, order="C"))
    dtypes = {parameter.dtype for parameter in module.parameters()}
    is_foreign = tensor.is_floating_point() and tensor.dtype not in dtypes
    return tensor.float() if is_foreign and torch.float32 in dtypes else tensor


def _split(arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], object]:
    """The arrays, and all that an export takes for granted."""
    leaves, structure = pytree.tree_flatten(arguments)
    kinds = torch.Tensor, np.ndarray
    arrays = tuple(leaf for leaf in leaves if isinstance(leaf, kinds))
    return arrays, (structure, [... if isinstance(leaf, kinds) else leaf for leaf in leaves])
