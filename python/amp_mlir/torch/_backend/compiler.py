"""Compiles what it can of a functional graph, and says what it leaves to PyTorch."""

import contextlib
import functools
import json
import logging
import operator
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from ... import _model
from ..._native import Error
from ..._tensors import TensorFunction
from .._importer import ExportError, ImportedGraph, describe, import_graph, why_unsupported
from .._importer.ir import join, quote
from .options import Options
from .partition import Function, Partition, Segment
from .randomness import draw_keys
from .report import Report
from .roles import mark_roles, role_attributes, warn_of_vector_products
from .saving import SAVED, remove_metadata_checks
from .sizes import holds_tensors, is_arithmetic

_logger = logging.getLogger("amp_mlir")

_RESOURCES = b"\n{-#\n"


class GraphCompiler:
    def __init__(self, options: Options, report: Report | None, paths: list[str] | None) -> None:
        """`paths` has those of the whole model's modules, if they are known."""
        self._options = options
        self._report = report
        self._paths = paths
        self._announced: set[tuple[str, str]] = set()

    def __call__(self, module: GraphModule, frozen: set[Node]) -> Callable[..., Any]:
        remove_metadata_checks(module.graph)
        # To ask about a node is to translate it, so first see if the graph translates whole.
        with contextlib.suppress(_Untranslated):
            return _as_one_segment(module, frozen).link(self._compile).forward
        refused = _find_refused(module.graph.nodes)
        self._announce(refused)
        return Partition(module, frozen, refused).link(self._compile_or_leave).forward

    def compile_passes(
        self, forward: GraphModule, backward: GraphModule, frozen: set[Node]
    ) -> Sequence[Callable[..., Any]]:
        """Compiles the two together if each translates whole, so that saved tensors stay narrow."""
        passes = {"forward": forward, "backward": backward}
        try:
            linked, texts, functions = _import_passes(passes, frozen)
        except _Untranslated:
            return [self(module, frozen) for module in passes.values()]
        try:
            for index, (name, function) in enumerate(functions.items()):
                # The report on either function covers both.
                model = self._compile_texts(texts, name, is_reported=index == 0)
                function.call = TensorFunction(model)
        except _CompilerFailed as error:
            self.leave_to_pytorch("a graph that needs gradients", str(error))
            return [GraphModule(module, module.graph).forward for module in passes.values()]
        return [module.forward for module in linked]

    def note_weights(self, whole: GraphModule, weights: set[Node]) -> None:
        """Call this before a graph is split into passes or segments."""
        if self._options.policy:
            mark_roles(whole.graph, weights)
            warn_of_vector_products(whole.graph, self._options.policy)

    def leave_to_pytorch(self, what: str, reason: str) -> None:
        if self._options.strict:
            raise ExportError(f"cannot compile {what}, and strict is set: {reason}") from None
        if (what, reason) in self._announced:
            return
        self._announced.add((what, reason))
        _logger.warning("PyTorch runs %s: %s", what, reason)
        if self._report:
            self._report.add_fallback(what, reason)

    def _announce(self, refused: dict[Node, str]) -> None:
        uses: dict[object, list[Node]] = {}
        for node in refused:
            if not is_arithmetic(node) and not _is_selection(node) and node.target is not draw_keys:
                uses.setdefault(node.target, []).append(node)
        for first, *others in uses.values():
            more = f" and {len(others)} more like it" if others else ""
            self.leave_to_pytorch(describe(first) + more, refused[first])

    def _compile_or_leave(self, segment: Segment) -> Function:
        try:
            return self._compile(segment)
        except _Untranslated as error:
            return self._leave(segment, str(error))

    def _leave(self, segment: Segment, reason: str) -> Function:
        graph, forward = segment.module.graph, segment.module.forward
        count = sum(node.op == "call_function" for node in graph.nodes)
        self.leave_to_pytorch(f"a graph of {count} op{'' if count == 1 else 's'}", reason)
        inputs = range(len(graph.find_nodes(op="placeholder")))
        return Function(lambda arguments: forward(*arguments), inputs)

    def _compile(self, segment: Segment) -> Function:
        imported = _import(segment, "main")
        try:
            return Function(TensorFunction(self._compile_texts([imported.text])), imported.inputs)
        except _CompilerFailed as error:
            return self._leave(segment, str(error))

    def _compile_texts(
        self, texts: Sequence[bytes], entry: str | None = None, is_reported: bool = True
    ) -> _model.Model:
        type, policy = self._options.type, self._options.policy
        text = self._as_part(texts) if policy else b"".join(texts)
        try:
            if not self._report or not is_reported:
                return _model.compile(text, type, entry, policy=policy, cache=True)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "report.json")
                model = _model.compile(text, type, entry, policy=policy, report=path, cache=True)
                self._report.add_graph(json.loads(path.read_bytes()))
            return model
        except Error as error:
            if policy and str(policy) in str(error):
                raise  # The fault is in the policy.
            raise _CompilerFailed(f"the compiler failed: {error}") from None

    def _as_part(self, texts: Sequence[bytes]) -> bytes:
        """Tells the compiler that a policy may also be about the rest of the model."""
        paths = "" if self._paths is None else f" = [{join(map(quote, self._paths))}]"
        header = f"module attributes {{amp.part_of{paths}}} {{\n".encode()
        parts = [text.partition(_RESOURCES) for text in texts]
        resources = [marker + data for _, marker, data in parts]
        return b"".join([header, *(function for function, _, _ in parts), b"}\n", *resources])


class _Untranslated(Exception):
    pass


class _CompilerFailed(Exception):
    pass


def _as_one_segment(module: GraphModule, frozen: set[Node]) -> Partition:
    nodes = [node for node in module.graph.nodes if node.op == "call_function"]
    if _find_refused(x for x in nodes if not holds_tensors(x) or not _is_on_cpu(x)):
        raise _Untranslated
    return Partition(module, frozen, [node for node in nodes if node.target is draw_keys])


def _import(segment: Segment, name: str) -> ImportedGraph:
    def mark(numbers: Mapping[int, int]) -> dict[int, str]:
        return {position: f"amp.saved = {number} : i64" for position, number in numbers.items()}

    attributes = role_attributes(segment.module.graph)
    for position, saved in mark(segment.saved_inputs).items():
        attributes[position] = join(filter(None, [attributes.get(position), saved]))
    try:
        return import_graph(
            segment.module,
            segment.frozen,
            argument_attributes=attributes,
            result_attributes=mark(segment.saved_outputs),
            name=name,
        )
    except ExportError as error:
        raise _Untranslated(error) from None


def _import_passes(
    passes: Mapping[str, GraphModule], frozen: set[Node]
) -> tuple[list[GraphModule], list[bytes], dict[str, Function]]:
    """The linked passes, their IR, and the functions that they call, which are yet to be bound."""
    texts: list[bytes] = []
    functions: dict[str, Function] = {}

    def declare(name: str, segment: Segment) -> Function:
        imported = _import(segment, name)
        texts.append(imported.text)
        functions[name] = Function(segment.module, imported.inputs)
        return functions[name]

    forward, backward = (_as_one_segment(module, frozen) for module in passes.values())
    given = {x.meta.get(SAVED): x for x in forward.find_unread() if x.op != "placeholder"}
    taken = {x.meta.get(SAVED): x for x in backward.find_unread() if x.op == "placeholder"}
    numbers = [number for number in given if number is not None and number in taken]
    linked = [
        partition.link(functools.partial(declare, name), {nodes[each]: each for each in numbers})
        for name, partition, nodes in zip(passes, (forward, backward), (given, taken), strict=True)
    ]
    return linked, texts, functions


def _is_selection(node: Node) -> bool:
    return node.target is operator.getitem


def _is_on_cpu(node: Node) -> bool:
    values = tree_leaves([each.meta.get("val") for each in (node, *node.all_input_nodes)])
    return all(value.is_cpu for value in values if isinstance(value, torch.Tensor))


def _find_refused(nodes: Iterable[Node]) -> dict[Node, str]:
    refused = {}
    for node in nodes:
        if node.op == "call_function":
            reason = why_unsupported(node) if _is_on_cpu(node) else "it is not on the CPU"
            if reason:
                refused[node] = reason
    return refused
