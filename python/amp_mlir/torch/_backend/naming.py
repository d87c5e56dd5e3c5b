"""Names a graph's nodes after their modules, as the whole model's `named_modules` does.

After a graph break, Dynamo traces a submodule as if it were the model, so the paths that it
records start there. It also records each module's identity, which is what is used here.
"""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from torch._dynamo import eval_frame
from torch._dynamo.guards import GuardBuilder, install_guard
from torch._dynamo.source import LocalSource
from torch._dynamo.symbolic_convert import InstructionTranslator
from torch.fx import Graph
from torch.nn import Module


class ModuleNames:
    """The modules around the frame that Dynamo is compiling."""

    def __init__(self) -> None:
        self._paths: dict[int, str] = {}
        self._locals: dict[str, Any] = {}
        self._owner: Module | None = None
        self._model: Module | None = None
        try:
            frame = InstructionTranslator.current_tx()
        except AttributeError:
            return  # The backend was called directly.
        self._locals = frame.f_locals
        entry, scopes = _callers()
        self._model = _module_of(entry)
        scopes.append(self._locals)

        owners = [scope["self"] for scope in scopes if isinstance(scope.get("self"), Module)]
        self._owner = _unwrap(owners[-1]) if owners else self._model
        roots = [self._model] if self._model is not None else []
        for scope in [*scopes, frame.f_globals]:
            roots += [value for value in scope.values() if issubclass(type(value), Module)]
        for root in map(_unwrap, roots):
            if id(root) not in self._paths:
                for path, module in root.named_modules():
                    self._paths.setdefault(id(module), path)

    @property
    def in_model(self) -> list[str] | None:
        """The paths of all the model's modules, if what was compiled is a module."""
        if self._model is None:
            return None
        return [path for path, _ in self._model.named_modules() if path]

    def apply(self, graph: Graph) -> None:
        """Leaves each node only its innermost module, in the form that `torch.export` gives."""
        for node in graph.nodes:
            stack = node.meta.get("nn_module_stack")
            if stack:
                key, (source, kind) = next(reversed(stack.items()))
                identity = key.partition("@")[0]
                path = self._paths.get(int(identity)) if identity.isdigit() else None
                if path is None:
                    path = re.sub(r"^[LG]\['[^']*'\]\.?", "", source)
            elif self._owner is not None:
                path, kind = self._paths.get(id(self._owner), ""), type(self._owner)
            else:
                continue
            node.meta["nn_module_stack"] = {path: (path, getattr(kind, "__name__", kind))}

    def guard(self) -> None:
        """Keeps Dynamo from reusing the graph for a like submodule that has another path."""
        for name, value in self._locals.items():
            if issubclass(type(value), Module) and self._paths.get(id(value)):
                install_guard(LocalSource(name, is_input=True).make_guard(GuardBuilder.ID_MATCH))


def _callers() -> tuple[object, list[dict[str, Any]]]:
    """What the user compiled, and the variables of the frames from there on, outermost first."""
    scopes: list[dict[str, Any]] = []
    for frame in _frames():
        if frame.f_globals is vars(eval_frame) and frame.f_code.co_name == "compile_wrapper":
            return frame.f_locals.get("fn"), scopes[::-1]
        if frame.f_globals is not globals():
            scopes.append(frame.f_locals)
    return None, []


def _frames() -> Iterator[Any]:
    frame = inspect.currentframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def _module_of(function: object) -> Module | None:
    while function is not None:
        for candidate in (function, getattr(function, "__self__", None)):
            if isinstance(candidate, Module):
                return _unwrap(candidate)
        function = getattr(function, "__wrapped__", None)
    return None


def _unwrap(module: Module) -> Module:
    return module._orig_mod if isinstance(module, eval_frame.OptimizedModule) else module
