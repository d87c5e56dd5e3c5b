"""Steers a model, while it is traced, away from what a graph cannot hold."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.nn import Module
from torch.nn.modules import transformer
from torch.nn.modules.batchnorm import _BatchNorm
from torch.utils import checkpoint

from .._importer import ExportError


@contextmanager
def plain_paths(modules: Iterable[Module]) -> Iterator[None]:
    with ExitStack() as stack:

        def replace(owner: object, name: str, value: object) -> None:
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        # Libraries ask this before they take a short cut that depends on data.
        replace(torch.compiler, "_is_compiling_flag", True)
        replace(transformer, "_detect_is_causal_mask", _is_said_to_be_causal)
        replace(torch.distributions.Distribution, "_validate_args", False)
        # The trace would not see an assignment to `data`.
        stack.callback(delattr, FunctionalTensor, "data")
        data: Any = torch.Tensor.data
        FunctionalTensor.data = property(data.__get__, _refuse_data)  # type: ignore[assignment]
        # To run a checkpointed region again would draw other masks and update statistics twice.
        replace(checkpoint, "CheckpointFunction", _RunOnce)
        replace(checkpoint, "_checkpoint_without_reentrant_generator_impl", _do_nothing_around)
        # Else an LSTM is one opaque op.
        stack.callback(torch._C._set_mkldnn_enabled, torch._C._get_mkldnn_enabled())
        torch._C._set_mkldnn_enabled(False)
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        for module in modules:
            is_cumulative = isinstance(module, _BatchNorm) and module.momentum is None
            if is_cumulative and module.training and module.track_running_stats:
                stack.callback(vars(module).pop, "forward")
                module.forward = functools.partial(_average_batches, module, module.forward)
        yield


def _is_said_to_be_causal(mask: object, is_causal: bool | None = None, size: object = None) -> bool:
    return is_causal is True


def _refuse_data(tensor: torch.Tensor, value: object) -> None:
    raise ExportError(
        "cannot compile the step: it assigns to a tensor's `data`; use `data.copy_` instead"
    )


class _RunOnce:
    @staticmethod
    def apply(function: Callable[..., Any], preserve_rng_state: bool, *arguments: Any) -> Any:
        return function(*arguments)


def _do_nothing_around(*_: object, **__: object) -> Iterator[None]:
    yield


def _average_batches(norm: Any, forward: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Batch norm with `momentum=None`, whose own code makes a Python number of its count."""
    mean, variance = norm.running_mean, norm.running_var
    norm.running_mean, norm.running_var = torch.zeros_like(mean), torch.zeros_like(variance)
    norm.momentum = 1.0
    try:
        result = forward(*args, **kwargs)
    finally:
        norm.momentum = None
    norm.running_mean = mean + (norm.running_mean - mean) / norm.num_batches_tracked
    norm.running_var = variance + (norm.running_var - variance) / norm.num_batches_tracked
    return result
