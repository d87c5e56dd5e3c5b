"""Walks an exported program and translates it node by node."""

import operator
import re
import warnings
from typing import Any

import torch
from torch._ops import OpOverload
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind, InputSpec, OutputKind
from torch.fx import Node
from torch.fx.node import map_arg

from . import ops  # noqa: F401  (fills the registry)
from .ir import Builder, TensorType, UnsupportedError, Value
from .registry import TRANSLATIONS

# What these keywords say is in the result's type, or means nothing for values.
_RESULT_KEYWORDS = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}


class ExportError(RuntimeError):
    """A model uses something that cannot be translated. The message says what and where."""

    __module__ = "amp_mlir.torch"


def import_program(program: ExportedProgram) -> Builder:
    """Translates `program`, with its weights as constants."""
    decompositions = torch.export.default_decompositions()
    for op in TRANSLATIONS:
        if op in decompositions:
            del decompositions[op]
    with warnings.catch_warnings():
        # PyTorch warns of its own use of a deprecated class.
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        program = program.run_decompositions(decompositions)
    return _Walker(program).run()


class _Walker:
    def __init__(self, program: ExportedProgram) -> None:
        self._program = program
        self._inputs = {spec.arg.name: spec for spec in program.graph_signature.input_specs}
        self._builder = Builder()
        self._values: dict[Node, Any] = {}

    def run(self) -> Builder:
        for node in self._program.graph.nodes:
            try:
                self._values[node] = self._translate(node)
            except UnsupportedError as reason:
                raise ExportError(f"cannot export {self._describe(node)}: {reason}") from None
        return self._builder

    def _translate(self, node: Node) -> Any:
        if node.op == "placeholder":
            return self._translate_input(node, self._inputs[node.name])
        if node.op == "get_attr":
            return None  # The body of a control-flow op, which is reported when it is reached.
        self._builder.locate(_module_of(node)[0] or node.name)
        args: Any = map_arg(node.args, self._values.__getitem__)
        kwargs: Any = map_arg(node.kwargs, self._values.__getitem__)
        if node.op == "output":
            return self._translate_output(args[0])
        if node.target is operator.getitem:
            if args[0][args[1]] is None and node.users:
                raise UnsupportedError(f"its result {args[1]} is not supported")
            return args[0][args[1]]
        if not isinstance(node.target, OpOverload) or node.target not in TRANSLATIONS:
            raise UnsupportedError("the op is not supported")

        out = _result_types(node.meta.get("val"))
        if isinstance(out, TensorType) and 0 in out.shape:
            return self._builder.empty(out)
        args, kwargs = _bind(node.target, args, kwargs)
        return TRANSLATIONS[node.target](self._builder, out, *args, **kwargs)

    def _translate_input(self, node: Node, spec: InputSpec) -> Any:
        example = node.meta.get("val")
        if not isinstance(example, torch.Tensor):
            return example  # Tracing has fixed its value.
        self._builder.locate(spec.target or node.name)
        if spec.kind == InputKind.USER_INPUT or spec.target is None:
            return self._builder.argument(TensorType.of(example))
        if not node.users:
            return None
        state = self._program.state_dict
        weight = (state if spec.target in state else self._program.constants)[spec.target]
        return self._builder.constant(weight, spec.target)

    def _translate_output(self, results: list[Any]) -> None:
        specs = self._program.graph_signature.output_specs
        for spec, result in zip(specs, results, strict=True):
            if spec.kind != OutputKind.USER_OUTPUT:
                raise UnsupportedError(f"it writes to '{spec.target}', which must stay unchanged")
            if result is not None and not isinstance(result, Value):
                raise UnsupportedError(f"it returns {result!r}, which is not a tensor")
        self._builder.finish([result for result in results if result is not None])

    def _describe(self, node: Node) -> str:
        if node.op == "placeholder":
            return f"'{self._inputs[node.name].target or node.name}'"
        if node.op == "output":
            return "the model"
        if node.target is operator.getitem:
            node = node.all_input_nodes[0]
        path, kind = _module_of(node)
        module = f"module '{path}'" if path else "the top module"
        frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
        own = [f"{file}:{line}" for file, line in frames if not file.startswith(torch.__path__[0])]
        details = ", ".join(filter(None, [kind, *own[-1:]]))
        return f"{node.target} in {module}" + (f" ({details})" if details else "")


def _module_of(node: Node) -> tuple[str, str]:
    """The path and the class name of the innermost module that ran `node`."""
    path, kind = next(reversed((node.meta.get("nn_module_stack") or {}).values()), ("", ""))
    return path, kind.rpartition(".")[2]


def _result_types(example: Any) -> TensorType | list[Any] | None:
    if isinstance(example, list | tuple):
        return [_result_types(each) for each in example]
    return TensorType.of(example) if isinstance(example, torch.Tensor) else None


def _bind(op: OpOverload, args: Any, kwargs: Any) -> tuple[list[Any], dict[str, Any]]:
    """Every argument in the schema of `op`: by position unless it is keyword-only."""
    positional, keywords = list(args), {}
    for parameter in op._schema.arguments[len(args) :]:
        value = kwargs.get(parameter.name, parameter.default_value)
        if not parameter.kwarg_only:
            positional.append(value)
        elif parameter.name not in _RESULT_KEYWORDS:
            keywords[parameter.name] = value
    return positional, keywords
