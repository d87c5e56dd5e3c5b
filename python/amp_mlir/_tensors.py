"""Calls a compiled function with PyTorch's tensors."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import _native
from ._arrays import Parameter
from ._flat_state import Arguments, FlatState
from ._model import Model, ProfileEvent


class TensorFunction:
    """A model that takes and returns tensors. Threads may call it at the same time.

    It keeps a set of prepared weights for each set of frozen arguments, until they change or die.
    `all_reduce` gets a step's gradients as flat f32 tensors, to be replaced in place by their mean
    over all ranks. Their memory is only lent until it returns.

    Grouped state is updated where it lies if `place_state` has put it there, and else in a copy.
    With `adopts_state`, a call itself gives such tensors their place, as their `data`.
    """

    def __init__(
        self,
        model: Model,
        all_reduce: Callable[[list[torch.Tensor]], object] | None = None,
        adopts_state: bool = False,
    ) -> None:
        self.model = model
        self._state = model.state
        self._all_reduce = all_reduce and functools.partial(_lend, all_reduce)
        convert = functools.partial(_to_dense_tensor, model._parameters)
        signature = model._signature
        self._is_grouped = bool(signature.flat)
        # The flat buffers come first, and need no conversion.
        positions = [-1] * len(signature.flat) + signature.plain
        self._native = _native.TensorFunction(
            model._native, torch.Tensor, lambda index, value: convert(positions[index], value)
        )
        self._flat = FlatState(signature, convert, self._native.locate, adopts_state)

    def __call__(self, arguments: Sequence[Any], redo: bool = True) -> list[torch.Tensor]:
        """Takes tensors, and Python numbers for scalars. The results have no gradients.

        State is updated in place, and is not among the results. With `redo`, a step whose status
        asks for that is taken again.
        """
        return self._run(arguments, profile=False, redo=redo)[0]

    def profile(self, arguments: Sequence[Any]) -> list[ProfileEvent]:
        """Calls the function and times each op."""
        return [ProfileEvent(*row) for row in self._run(arguments, profile=True)[1]]

    def place_state(self, arguments: Arguments) -> dict[int, torch.Tensor]:
        """Copies of the grouped arguments that lie in the flat buffers, for the host to adopt.

        Those that lie there already are left out.
        """
        return self._flat.place(arguments)

    @property
    def narrow_arguments(self) -> set[int]:
        """The positions of the f32 arguments that a call reads rounded to the narrow type."""
        return self.model._signature.narrow

    @property
    def prepared_count(self) -> int:
        """How many sets of prepared weights are held."""
        return self._native.prepared_count()

    @property
    def preparations(self) -> int:
        """How many sets were ever made."""
        return self._native.preparations()

    def _run(
        self, arguments: Sequence[Any], profile: bool, redo: bool = True
    ) -> tuple[list[Any], list[list[Any]]]:
        self.model._signature.check_count(len(arguments))

        def run(values: tuple[Any, ...]) -> tuple[list[Any], list[list[Any]]]:
            try:
                outcome = self._native.run(
                    values, torch.get_num_threads(), profile, redo, self._all_reduce
                )
            finally:
                self.model._log_notices()
            if self._state:
                torch.autograd.graph.increment_version([arguments[index] for index in self._state])
            return outcome

        return self._flat.call(arguments, run) if self._is_grouped else run(tuple(arguments))


def _lend(all_reduce: Callable[[list[torch.Tensor]], object], tensors: list[torch.Tensor]) -> None:
    """Empties the tensors afterwards, as a traceback may keep them longer than their memory."""
    try:
        all_reduce(list(tensors))
    finally:
        for tensor in tensors:
            tensor.data = torch.empty(0, dtype=tensor.dtype, device="cpu")


def _to_dense_tensor(parameters: list[Parameter], index: int, value: object) -> torch.Tensor:
    """Converts an argument that compiled code cannot read as it is, or says what is wrong."""
    parameter = parameters[index]
    dtype: torch.dtype = getattr(torch, parameter.dtype_name)
    if parameter.is_state and not isinstance(value, torch.Tensor):
        raise TypeError(f"argument {index} is state, so it must be a tensor")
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
    if parameter.is_state and any(
        size > 1 and stride == 0 for size, stride in zip(value.shape, value.stride(), strict=True)
    ):
        raise ValueError(f"argument {index} is state, so its elements cannot share memory")
    return value.detach().clone(memory_format=torch.contiguous_format)
