"""Has PyTorch differentiate a graph when a backward pass is to be differentiated in turn.

Only the backward pass tells that, so the forward pass is then run again. A call refers to its
arguments weakly: it is rare that they are wanted, and then they are mostly still alive.
"""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import GraphModule

from .randomness import draw_keys, has_effects
from .sizes import holds_tensors

Gradients = Sequence[Tensor | None]


def can_run_again(forward: GraphModule) -> bool:
    """Whether a functional graph draws no random numbers and has no effects."""
    return not any(
        node.target is draw_keys or (holds_tensors(node) and has_effects(node))
        for node in forward.graph.nodes
        if node.op == "call_function"
    )


def allow_double_backward(
    compiled: Callable[..., Any], eager: Callable[..., Any] | None, announce: Callable[[], None]
) -> Callable[..., Any]:
    """`eager` does what `compiled` does, unless that cannot be done twice."""

    def call(*arguments: Any) -> Any:
        held = [(weakref.ref(x), _version(x)) if isinstance(x, Tensor) else x for x in arguments]
        start = torch._C._autograd._get_sequence_nr()
        results = compiled(*arguments)
        if node := _find_node(results, start):
            numbers = [x.output_nr if getattr(x, "grad_fn", None) is node else -1 for x in results]
            node.register_hook(functools.partial(hook, held, numbers))
        return results

    def replace_gradients(
        held: list[Any], numbers: list[int], gradients: Gradients, tangents: Gradients
    ) -> Gradients | None:
        if not torch.is_grad_enabled():
            return None
        arguments = [_recover(*each) if isinstance(each, tuple) else each for each in held]
        given = {number for number, tangent in enumerate(tangents) if tangent is not None}
        tensors = [each for each in arguments if isinstance(each, Tensor)]
        if eager is None or not given <= set(numbers) or len(tensors) != len(gradients):
            raise _refusal("it draws random numbers, is under autocast, or returns views")
        announce()
        # One argument may be computed from another, and that path is not this graph's.
        arguments = [x.view_as(x) if isinstance(x, Tensor) else x for x in arguments]
        tensors = [each for each in arguments if isinstance(each, Tensor)]
        results = dict(zip(numbers, eager(*arguments), strict=True))
        wanted = [index for index, gradient in enumerate(gradients) if gradient is not None]
        if not given or not wanted:
            return None
        found = torch.autograd.grad(
            [results[number] for number in given],
            [tensors[index] for index in wanted],
            [tangents[number] for number in given],
            create_graph=True,
            materialize_grads=True,
        )
        return tuple(map(dict(zip(wanted, found, strict=True)).get, range(len(gradients))))

    hook = torch.compiler.disable(replace_gradients)
    return call


def _version(tensor: Tensor) -> int:
    return 0 if tensor.is_inference() else tensor._version


def _recover(reference: Callable[[], Tensor | None], version: int) -> Tensor:
    tensor = reference()
    if tensor is None or _version(tensor) != version:
        raise _refusal("an argument or a buffer has been written or freed")
    return tensor


def _find_node(results: Sequence[Any], start: int) -> Any:
    """The autograd node of the call that began at the sequence number `start`."""
    for result in results:
        for tensor in (result, getattr(result, "_base", None)):
            node = getattr(tensor, "grad_fn", None)
            if node is not None and hasattr(node, "_forward_cls") and node._sequence_nr() >= start:
                return node
    return None


def _refusal(reason: str) -> RuntimeError:
    return RuntimeError(
        f"create_graph=True needs PyTorch to run a compiled graph again, but {reason}; call the "
        "model under torch.compiler.set_stance('force_eager') where double backward is needed"
    )
