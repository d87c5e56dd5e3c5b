"""Walks a functional graph of ATen ops and translates it node by node."""

import functools
import operator
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import GraphModule, Node
from torch.fx.node import map_arg
from torch.utils._python_dispatch import _disable_current_modes

from . import ops  # noqa: F401  (fills the registry)
from .arguments import bind_symbols
from .errors import ExportError, UnsupportedError
from .ir import Builder, TensorType, Value
from .linalg import fill
from .registry import TRANSLATIONS
from .symbolic import Symbolic, from_traced

# What these keywords say is in the result's type, or means nothing for values.
_RESULT_KEYWORDS = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}


@dataclass(frozen=True)
class ImportedGraph:
    """The IR of a graph. A Python number crosses as an i64, f64 or i1 tensor of rank 0."""

    text: bytes
    # For each argument of `@main`, its position among the graph's inputs. Numbers that are
    # fixed, or are the size of an argument, are left out.
    inputs: list[int]
    # For each result, its position among the graph's outputs. None and fixed numbers are
    # left out.
    outputs: list[int]


def import_graph(
    module: GraphModule,
    frozen: Collection[int] = (),
    names: Mapping[int, str] | None = None,
    *,
    argument_attributes: Mapping[int, str] | None = None,
    result_attributes: Mapping[int, str] | None = None,
    attributes: str = "",
    name: str = "main",
) -> ImportedGraph:
    """Translates a graph whose nodes have `meta["val"]`, or raises `ExportError`.

    `frozen` has the positions of the inputs that are weights, and `names` their locations.
    Attributes are MLIR text without the braces, such as `amp.state = 0 : i64`. Those of
    arguments and results are keyed by position among the graph's inputs and outputs.
    """
    with _disable_current_modes():
        walker = Walker(module)
        walker.declare_inputs(frozen, names, attributes=argument_attributes)
        outputs = walker.finish(walker.translate_body(), result_attributes)
        text = b"".join(walker.builder.serialize(name, attributes))
        return ImportedGraph(text, walker.inputs, outputs)


def why_unsupported(node: Node) -> str | None:
    """Why `node` cannot be translated, or None if it can. It finds out by translating it.

    A `getitem` has the answer of the op that it reads, so that the two stay together.
    """
    if _is_selection(node):
        return why_unsupported(node.all_input_nodes[0])
    if node.op != "call_function":
        return None
    b = Builder()

    def stand_in(type: Any) -> Any:
        if isinstance(type, list):
            return [stand_in(each) for each in type]
        for size in type.shape if isinstance(type, TensorType) else [type]:
            if isinstance(size, Symbolic):
                b.expressions.assume(size.expression.free_symbols)
        return b.argument(type) if isinstance(type, TensorType) else type

    try:
        with _disable_current_modes():
            _translate_call(
                b, node, {each: stand_in(_type_of(each)) for each in node.all_input_nodes}
            )
    except UnsupportedError as reason:
        return str(reason)
    return None


class Walker:
    """Translates a graph in three steps: its inputs, its body and its results."""

    def __init__(self, module: GraphModule) -> None:
        self.builder = Builder()
        self.inputs: list[int] = []
        self._module = module
        self._values: dict[Node, Any] = {}

    def declare_inputs(
        self,
        frozen: Collection[int] = (),
        names: Mapping[int, str] | None = None,
        constants: Mapping[str, tuple[str, Any]] | None = None,
        keep_numbers: bool = False,
        attributes: Mapping[int, str] | None = None,
    ) -> dict[Any, str]:
        """Makes arguments, but `constants` of the inputs whose name and data they give.

        Returns where each symbol was found, in words.
        """
        b, types = self.builder, {}
        for position, node in enumerate(self._module.graph.find_nodes(op="placeholder")):
            name, data = (constants or {}).get(node.name, (None, None))
            with _blaming(f"'{name or node.name}'"):
                if name is None:
                    types[node] = position, _type_of(node)
                elif node.users and isinstance(data, torch.Tensor):
                    b.locate(name)
                    self._values[node] = b.constant(data, name)
                else:
                    self._values[node] = None

        sizes = {
            s for _, type in types.values() if isinstance(type, TensorType) for s in type.shape
        }
        tensors, numbers = [], []
        for node, (position, type) in types.items():
            b.locate((names or {}).get(position, node.name))
            self._values[node] = type
            marks = ["amp.frozen" * (position in frozen), (attributes or {}).get(position, "")]
            if isinstance(type, TensorType):
                self._values[node] = b.argument(type, ", ".join(filter(None, marks)))
                tensors.append(self._values[node])
            elif isinstance(type, Symbolic) and (keep_numbers or type not in sizes):
                numbers.append((b.argument(TensorType((), type.dtype)), type))
            else:
                continue
            self.inputs.append(position)
        b.locate("arguments")
        with _blaming("the arguments"):
            return bind_symbols(b, tensors, numbers)

    def translate_body(self) -> Sequence[Any]:
        """Returns the graph's outputs."""
        for node in self._module.graph.nodes:
            if node.op not in ("placeholder", "output"):
                try:
                    self._values[node] = self._translate(node)
                except UnsupportedError as reason:
                    raise ExportError(f"cannot export {describe(node)}: {reason}") from None
        outputs = map_arg(self._module.graph.output_node().args[0], self._values.__getitem__)
        return outputs if isinstance(outputs, list | tuple) else [outputs]

    def finish(
        self, outputs: Sequence[Any], attributes: Mapping[int, str] | None = None
    ) -> list[int]:
        """Returns the positions of the outputs that become results."""
        b = self.builder
        b.locate("output")
        with _blaming("the results"):
            results = {
                position: each
                if isinstance(each, Value)
                else fill(b, TensorType((), each.dtype), each)
                for position, each in enumerate(outputs)
                if isinstance(each, Value | Symbolic)
            }
        b.finish(list(results.values()), [(attributes or {}).get(each, "") for each in results])
        return list(results)

    def _translate(self, node: Node) -> Any:
        self.builder.locate(_module_of(node)[0] or node.name)
        if node.op == "get_attr":
            data = operator.attrgetter(str(node.target))(self._module)
            # The body of a control-flow op is reported when the op is reached.
            return self.builder.constant(data, node.name) if torch.is_tensor(data) else None
        return _translate_call(self.builder, node, self._values)


@contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as reason:
        raise ExportError(f"cannot export {culprit}: {reason}") from None


def _is_selection(node: Node) -> bool:
    """Whether `node` picks one of an op's results."""
    source = node.args[0] if node.target is operator.getitem else None
    return isinstance(source, Node) and source.op == "call_function"


def _translate_call(b: Builder, node: Node, values: Mapping[Node, Any]) -> Any:
    args: Any = map_arg(node.args, values.__getitem__)
    if node.target is operator.getitem and isinstance(args[0], list | tuple):
        return args[0][args[1]]
    if not isinstance(node.target, OpOverload) or node.target not in TRANSLATIONS:
        # Arithmetic on sizes needs no translation: tracing has left its expression.
        number = from_traced(node.meta.get("val"))
        if isinstance(number, Symbolic) and b.expressions.can_compute(number.expression):
            b.expressions.value(number.expression)
            return number
        if isinstance(number, int | float):
            return number
        raise UnsupportedError("the op is not supported")

    out = _type_of(node)
    if isinstance(out, TensorType) and 0 in out.shape:
        return b.empty(out)
    args, kwargs = _bind(node.target, args, map_arg(node.kwargs, values.__getitem__))
    if node.target is torch.ops.aten.as_strided.default:
        kwargs["examples"] = map_arg(node.args, lambda each: each.meta["val"])
    result = TRANSLATIONS[node.target](b, out, *args, **kwargs)
    if isinstance(result, Value):
        return _conform(b, result, out)
    if result is None:
        return out if isinstance(out, int | float | Symbolic) else None
    used = {user.args[1] for user in node.users if _is_selection(user) and user.users}
    if not all(map(_is_selection, node.users)):
        used = set(range(len(result)))
    results: list[Value | None] = []
    for index, (each, type) in enumerate(zip(result, out, strict=False)):
        if index not in used:
            results.append(None)
        elif each is None:
            raise UnsupportedError(f"its result {index} is not supported")
        else:
            results.append(_conform(b, each() if callable(each) else each, type))
    return results


def _conform(b: Builder, result: Value, out: TensorType) -> Value:
    """Spells the result's sizes as PyTorch does, which is how its users will."""
    for size in out.shape:
        if isinstance(size, Symbolic) and not b.expressions.can_compute(size.expression):
            raise UnsupportedError(f"no input gives the size {size} of its result")
    return result if result.type == out else b.retype(result, out)


def describe(node: Node) -> str:
    """The op, its module and the line of the model that ran it."""
    if _is_selection(node):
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
    return _module_path(path), getattr(kind, "__name__", kind).rpartition(".")[2]


@functools.lru_cache(maxsize=4096)
def _module_path(source: str) -> str:
    """Turns Dynamo's `L['self']._modules['layers'][0].norm` into `layers.0.norm`."""
    while (plain := re.sub(r"getattr\(([^()]*), '([^']*)'\)", r"\1.\2", source)) != source:
        source = plain
    if not re.match(r"[LG]\['", source):
        return source
    path = re.sub(r"(?:\._modules)?\['?([^\]']*)'?\]", r".\1", source)[2:]
    return re.sub(r"^(self|fn\.__self__|fn)(\.|$)", "", path)


def _type_of(node: Node) -> Any:
    """The type of a tensor, the value of a number, or a list of those."""

    def convert(example: Any) -> Any:
        if isinstance(example, list | tuple):
            return [convert(each) for each in example]
        return TensorType.of(example) if torch.is_tensor(example) else from_traced(example)

    if node.op == "get_attr" and "val" not in node.meta:
        return convert(operator.attrgetter(str(node.target))(node.graph.owning_module))
    return convert(node.meta.get("val"))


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
