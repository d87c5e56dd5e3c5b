"""Has PyTorch differentiate a graph when a backward pass is to be differentiated in turn.

Only the backward pass tells that, so the forward pass is then run again, as the first call found
it. What runs is Dynamo's graph: a functional one has lost `no_grad` and custom gradients.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._functorch._aot_autograd.descriptors import PlainAOTInput
from torch._functorch.partitioners import is_rng_op
from torch.fx import GraphModule

from .randomness import count_keys, drawing_again, has_effects
from .saving import find_mutated
from .sizes import holds_tensors

Gradients = Sequence[Tensor | None]


class _Alias(torch.autograd.Function):
    """Shares a tensor's data and its history so far. A view would also get its later history."""

    @staticmethod
    def forward(context: Any, tensor: Tensor) -> Tensor:
        return tensor.detach()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        return gradients


class _Kept:
    """An argument of a call. It has no way to the call's node, which would be a cycle."""

    def __init__(self, tensor: Tensor, is_written: bool, weakly: bool) -> None:
        self._owned = None
        if is_written:
            tensor = self._owned = tensor.clone()
        elif not weakly:
            if not tensor.requires_grad:
                tensor = tensor.detach()
            elif not tensor.is_leaf:
                tensor = _Alias.apply(tensor)
            self._owned = tensor
        self._reference = weakref.ref(tensor)
        self._version = _version(tensor)

    def recover(self) -> Tensor:
        tensor = self._reference()
        if tensor is None:
            raise _refusal("an argument has been freed under saved-tensor hooks")
        if _version(tensor) != self._version:
            raise _refusal("an argument has been written since")
        # One argument may be computed from another, and that path is not this graph's.
        return tensor.view_as(tensor)


class DoubleBackward:
    """Keeps what a call began with, until a backward pass frees the call's saved tensors."""

    def __init__(
        self,
        module: GraphModule,
        forward: GraphModule,
        autocast: tuple[torch.dtype, bool],
        announce: Callable[[], None],
    ) -> None:
        """`forward` is the functional form of `module`."""
        self._eager, self._autocast, self._announce = module.forward, autocast, announce
        sources = [node.meta["desc"] for node in find_mutated(forward.graph)]
        self._written = sorted(each.idx for each in sources if isinstance(each, PlainAOTInput))
        self._writes_aliases = len(self._written) != len(sources)
        nodes = [node for node in forward.graph.nodes if node.op == "call_function"]
        self._keys = count_keys(forward)
        self._draws = self._keys > 0 or any(map(is_rng_op, nodes))
        self._has_effects = any(
            holds_tensors(node) and has_effects(node) and not is_rng_op(node) for node in nodes
        )

    def wrap(self, compiled: Callable[..., Any]) -> Callable[..., Any]:
        hook = torch.compiler.disable(self._replace_gradients)

        def call(*arguments: Any) -> Any:
            # Such hooks are there to save memory, as `torch.utils.checkpoint` does.
            weakly = torch._C._autograd._top_saved_tensors_default_hooks(True) is not None
            kept = [
                _Kept(x, index in self._written, weakly) if isinstance(x, Tensor) else x
                for index, x in enumerate(arguments)
            ]
            generator = torch.get_rng_state() if self._draws else None
            start = torch._C._autograd._get_sequence_nr()
            results = compiled(*arguments)
            if node := _find_node(results, start):
                node.register_hook(functools.partial(hook, kept, generator, _locate(node, results)))
            return results

        return call

    def _replace_gradients(
        self,
        kept: list[Any],
        generator: Tensor | None,
        places: dict[int, tuple[int, bool]],
        gradients: Gradients,
        tangents: Gradients,
    ) -> Gradients | None:
        try:
            if not torch.is_grad_enabled():
                return None
            arguments = [each.recover() if isinstance(each, _Kept) else each for each in kept]
        finally:
            if not torch._C._autograd._get_current_graph_task_keep_graph():
                kept.clear()
        given = [number for number, tangent in enumerate(tangents) if tangent is not None]
        wanted = [index for index, gradient in enumerate(gradients) if gradient is not None]
        if not given or not wanted:
            return None
        if self._has_effects:
            raise _refusal("it has an op with effects")
        tensors = [each for each in arguments if isinstance(each, Tensor)]
        known = {*range(len(self._written)), *places}
        if self._writes_aliases or len(tensors) != len(gradients) or not known >= set(given):
            raise _refusal("its arguments or results alias each other")
        self._announce()
        outputs = self._run_again(arguments, generator, places)
        found = torch.autograd.grad(
            [outputs[number] for number in given],
            [tensors[index] for index in wanted],
            [tangents[number] for number in given],
            create_graph=True,
            materialize_grads=True,
        )
        return tuple(map(dict(zip(wanted, found, strict=True)).get, range(len(gradients))))

    def _run_again(
        self,
        arguments: Sequence[Any],
        generator: Tensor | None,
        places: dict[int, tuple[int, bool]],
    ) -> dict[int, Tensor]:
        """The outputs of the call's node, of which the written arguments come first."""
        copies = [x.clone() if i in self._written else x for i, x in enumerate(arguments)]
        with (
            contextlib.nullcontext() if generator is None else drawing_again(generator, self._keys),
            torch.autocast("cpu", *self._autocast),
        ):
            results = self._eager(*copies)
        outputs = dict(enumerate(copies[index] for index in self._written))
        for number, (index, is_base) in places.items():
            outputs[number] = results[index]._base if is_base else results[index]
        return outputs


def _version(tensor: Tensor) -> int:
    return 0 if tensor.is_inference() else tensor._version


def _find_node(results: Sequence[Any], start: int) -> Any:
    """The autograd node of the call that began at the sequence number `start`."""
    for result in results:
        for tensor in (result, getattr(result, "_base", None)):
            node = getattr(tensor, "grad_fn", None)
            if node is not None and hasattr(node, "_forward_cls") and node._sequence_nr() >= start:
                return node
    return None


def _locate(node: Any, results: Sequence[Any]) -> dict[int, tuple[int, bool]]:
    """For each output of `node`: the index of a result, and whether it is that result's base."""
    places = {}
    for is_base in (True, False):
        for index, result in enumerate(results):
            tensor: Any = getattr(result, "_base", None) if is_base else result
            if getattr(tensor, "grad_fn", None) is node:
                places[tensor.output_nr] = index, is_base
    return places


def _refusal(reason: str) -> RuntimeError:
    return RuntimeError(
        f"create_graph=True needs PyTorch to run a compiled graph again, but {reason}; call the "
        "model under torch.compiler.set_stance('force_eager') where double backward is needed"
    )
