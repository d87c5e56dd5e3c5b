"""Compiles what it can of a functional graph, and says what it leaves to PyTorch."""

import json
import logging
import operator
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from ... import _model
from ..._native import Error
from ..._tensors import TensorFunction
from .._importer import ExportError, describe, import_graph, why_unsupported
from .._importer.ir import join, quote
from .options import Options
from .partition import Function, Partition, Segment
from .report import Report
from .sizes import holds_tensors, is_arithmetic

_logger = logging.getLogger("amp_mlir")

_RESOURCES = b"\n{-#\n"


class GraphCompiler:
    def __init__(self, options: Options, report: Report | None, paths: list[str] | None) -> None:
        """`paths` has those of the whole model's modules, if they are known."""
        self._options = options
        self._report = report
        self._paths = paths

    def __call__(self, module: GraphModule, frozen: set[Node]) -> Callable[..., Any]:
        # Tracing has already checked what these assert.
        target = torch.ops.aten._assert_tensor_metadata.default
        for node in module.graph.find_nodes(op="call_function", target=target):
            module.graph.erase_node(node)

        # To ask about a node is to translate it, so first see if the graph translates whole.
        nodes = [node for node in module.graph.nodes if node.op == "call_function"]
        if not _find_refused(x for x in nodes if not holds_tensors(x) or not _is_on_cpu(x)):
            try:
                return Partition(module, frozen, ()).link(self._compile).forward
            except _Untranslated:
                pass
        refused = _find_refused(module.graph.nodes)
        self._announce(refused)
        return Partition(module, frozen, refused).link(self._compile_or_leave).forward

    def leave_to_pytorch(self, what: str, reason: str) -> None:
        if self._options.strict:
            raise ExportError(f"cannot compile {what}, and strict is set: {reason}") from None
        _logger.warning("PyTorch runs %s: %s", what, reason)
        if self._report:
            self._report.add_fallback(what, reason)

    def _announce(self, refused: dict[Node, str]) -> None:
        uses: dict[object, list[Node]] = {}
        for node in refused:
            if not is_arithmetic(node) and not _is_selection(node):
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
        try:
            imported = import_graph(segment.module, segment.frozen)
        except ExportError as error:
            raise _Untranslated(error) from None
        policy = self._options.policy
        try:
            model = self._compile_text(self._as_part(imported.text) if policy else imported.text)
        except Error as error:
            if policy and str(policy) in str(error):
                raise  # The fault is in the policy.
            return self._leave(segment, f"the compiler failed: {error}")
        return Function(TensorFunction(model), imported.inputs)

    def _compile_text(self, text: bytes) -> _model.Model:
        type, policy = self._options.type, self._options.policy
        if not self._report:
            return _model.compile(text, type, policy=policy, cache=True)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.json")
            model = _model.compile(text, type, policy=policy, report=path, cache=True)
            self._report.add_graph(json.loads(path.read_bytes()))
        return model

    def _as_part(self, text: bytes) -> bytes:
        """Tells the compiler that a policy may also be about the rest of the model."""
        paths = "" if self._paths is None else f" = [{join(map(quote, self._paths))}]"
        function, marker, resources = text.partition(_RESOURCES)
        header = f"module attributes {{amp.part_of{paths}}} {{\n".encode()
        return header + function + b"}\n" + marker + resources


class _Untranslated(Exception):
    pass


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
