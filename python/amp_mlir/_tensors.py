"""Calls a compiled function with PyTorch's tensors."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from . import _native
from ._arrays import Parameter
from ._model import Model, ProfileEvent


class TensorFunction:
    """A model that takes and returns tensors. Threads may call it at the same time.

    It keeps a set of prepared weights for each set of frozen arguments, until they change or die.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        convert = functools.partial(_to_dense_tensor, model._parameters)
        self._native = _native.TensorFunction(model._native, torch.Tensor, convert)

    def __call__(self, arguments: Sequence[Any]) -> list[torch.Tensor]:
        """Takes tensors, and Python numbers for scalars. The results have no gradients."""
        return self._run(arguments, profile=False)[0]

    def profile(self, arguments: Sequence[Any]) -> list[ProfileEvent]:
        """Calls the function and times each op."""
        return [ProfileEvent(*row) for row in self._run(arguments, profile=True)[1]]

    @property
    def prepared_count(self) -> int:
        """How many sets of prepared weights are held."""
        return self._native.prepared_count()

    @property
    def preparations(self) -> int:
        """How many sets were ever made."""
        return self._native.preparations()

    def _run(self, arguments: Sequence[Any], profile: bool) -> tuple[list[Any], list[list[Any]]]:
        self.model._check_count(len(arguments))
        try:
            return self._native.run(tuple(arguments), torch.get_num_threads(), profile)
        finally:
            self.model._log_notices()


def _to_dense_tensor(parameters: list[Parameter], index: int, value: object) -> torch.Tensor:
    """Converts an argument that compiled code cannot read as it is, or says what is wrong."""
    parameter = parameters[index]
    dtype: torch.dtype = getattr(torch, parameter.dtype_name)
    if isinstance(value, int) or (isinstance(value, float) and dtype.is_floating_point):
        parameter.check_shape(())
        try:
            return torch.tensor(value, dtype=dtype, device="cpu")
        except (OverflowError, RuntimeError, ValueError):
            raise ValueError(f"argument {index} does not fit in {parameter.dtype_name}") from None
    if not isinstance(value, torch.Tensor):
        raise TypeError(f"argument {index} must be {parameter}, not {type(value).__name__}")
    if value.device.type != "cpu" or value.layout != torch.strided or value.is_nested:
        raise TypeError(f"argument {index} must be a dense tensor on the CPU")
    if value.dtype != dtype:
        given = str(value.dtype).removeprefix("torch.")
        raise TypeError(f"argument {index} must be {parameter.dtype_name}, not {given}")
    parameter.check_shape(tuple(value.shape))
    return value.detach().clone(memory_format=torch.contiguous_format)
