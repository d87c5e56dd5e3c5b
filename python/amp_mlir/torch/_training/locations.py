"""Names the nodes of both passes after their modules, for policies, reports and errors."""

import bisect
import functools
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.fx import Graph
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.nn import Module


class Locations:
    """Notes, during a trace, from which node on each module was running."""

    def __init__(self, modules: Mapping[str, Module]) -> None:
        self._modules = modules
        self._stack = [""]
        self._by_node = {0: ""}
        # Autograd numbers its functions in the order of the forward pass.
        self._by_function = [(-1, "")]

    @contextmanager
    def following_forward(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for path, module in self._modules.items():
                enter = functools.partial(self._enter, path)
                hooks.enter_context(module.register_forward_pre_hook(enter, prepend=True))
                hooks.enter_context(module.register_forward_hook(self._leave, always_call=True))
            yield

    def follow_backward(self, loss: torch.Tensor) -> None:
        pending: list[Any] = [loss.grad_fn]
        seen = {None}
        while pending:
            function = pending.pop()
            if function not in seen and not hasattr(function, "variable"):
                seen.add(function)
                pending += [each for each, _ in function.next_functions]
                number = function._sequence_nr()
                after = bisect.bisect_right(self._by_function, number, key=lambda each: each[0])
                path = self._by_function[after - 1][1]
                function.register_prehook(functools.partial(self._switch, path))

    def apply(self, graph: Graph) -> None:
        path = ""
        for index, node in enumerate(graph.nodes):
            path = self._by_node.get(index, path)
            node.meta["nn_module_stack"] = {path: (path, type(self._modules[path]).__name__)}

    def _enter(self, path: str, *_: object) -> None:
        self._stack.append(path)
        self._note()

    def _leave(self, *_: object) -> None:
        self._stack.pop()
        self._note()

    def _note(self) -> None:
        self._by_function.append((torch._C._autograd._get_sequence_nr(), self._stack[-1]))
        self._switch(self._stack[-1])

    def _switch(self, path: str, *_: object) -> None:
        mode: Any = get_proxy_mode()
        self._by_node[len(mode.tracer.graph.nodes)] = path
