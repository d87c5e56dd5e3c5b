"""Splits a functional graph into compiled segments and what PyTorch runs between them.

Each node gets a stage. PyTorch runs the even stages, and each odd stage is a segment. A node
takes the earliest stage that its operands allow, which gives the fewest segments.

A view has no stage of its own: whichever side reads it makes it. So only whole tensors cross,
and on PyTorch's side a view has the strides and the storage that it has in eager mode.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_arg

from .layouts import inverse, is_broadcast, memory_order, permute
from .sizes import define_symbols, is_arithmetic, symbols_of


@dataclass
class Segment:
    module: GraphModule
    frozen: set[int]
    """The positions of the inputs that are weights."""
    saved_inputs: dict[int, int]
    saved_outputs: dict[int, int]
    """By position, the numbers of the tensors whose type and layout the compiler chooses."""


@dataclass
class Function:
    """What runs a segment."""

    call: Callable[[Sequence[Any]], Sequence[Any]]
    inputs: Sequence[int]
    """The positions of the segment's inputs that `call` takes."""


def is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return is_view(node.all_input_nodes[0])
    return isinstance(node.target, OpOverload) and node.target.is_view


class Partition:
    def __init__(
        self, module: GraphModule, frozen: Collection[Node], refused: Collection[Node]
    ) -> None:
        self._module = module
        self._frozen = frozen
        self._symbols = define_symbols(module.graph)
        self._positions = {node: index for index, node in enumerate(module.graph.nodes)}
        self._stages: dict[Node, int] = {}
        self._in_pytorch: set[Node] = set()
        # Views, sizes and what follows from weights: each segment makes those that it needs.
        self._repeatable: set[Node] = set()
        # Assertions, which must run although nothing reads them.
        self._checks: defaultdict[int, list[Node]] = defaultdict(list)
        self._saved: Mapping[Node, int] = {}
        self._assign_stages(refused)

    def find_unread(self) -> list[Node]:
        """The inputs and outputs that PyTorch only hands to a segment, or on from one."""
        steps, graph = self._find_steps()[0], self._module.graph
        returned: Counter[Node] = Counter()
        map_arg(graph.output_node().args, lambda node: returned.update([node]))
        nodes = [x for x in graph.find_nodes(op="placeholder") if x.users and not returned[x]]
        nodes += [x for x in returned if returned[x] == 1 and self._is_computed(x)]
        return [node for node in nodes if steps.isdisjoint(node.users)]

    def link(
        self,
        compile_segment: Callable[[Segment], Function],
        saved: Mapping[Node, int] | None = None,
    ) -> GraphModule:
        """A module that does the graph's work by calling its segments.

        `saved` numbers those of `find_unread` that may have any type and layout.
        """
        self._saved = saved or {}
        steps, results = self._find_steps()
        segments = {}
        # A segment's arguments are results of earlier ones, so go backwards.
        for stage in range(max(self._stages.values(), default=0) | 1, 0, -2):
            if roots := [*results[stage], *self._checks[stage]]:
                segments[stage] = nodes, arguments = self._collect(stage, roots)
                self._demand(arguments, steps, results)

        graph = Graph()
        values: dict[Node, Node] = {}
        ordered = sorted(steps, key=lambda node: (self._stage_in_pytorch(node), self._at(node)))
        pending = sorted(segments)
        for node in [*ordered, None]:
            while pending and (node is None or pending[0] < self._stage_in_pytorch(node)):
                stage = pending.pop(0)
                nodes, arguments = segments[stage]
                outputs = sorted(results[stage], key=self._at)
                function = compile_segment(self._extract(nodes, arguments, outputs))
                self._call(graph, function, arguments, outputs, values)
            if node is not None:
                values[node] = graph.node_copy(node, values.__getitem__)
        graph.output(map_arg(self._module.graph.output_node().args[0], values.__getitem__))
        for node in graph.nodes:
            node.meta = {}  # Example values would keep the tracer's state alive.
        return GraphModule(self._module, graph)

    def _at(self, node: Node) -> int:
        return self._positions[node]

    def _stage_in_pytorch(self, node: Node) -> int:
        return self._stages[node] + self._stages[node] % 2

    def _assign_stages(self, refused: Collection[Node]) -> None:
        of_weights = set(self._frozen)
        definitions = set(self._symbols.values())
        # PyTorch's ops stay in order, since they may have effects or draw random numbers.
        last_in_pytorch = 0
        for node in self._module.graph.nodes:
            operands = node.all_input_nodes
            earliest = max((self._stages[operand] for operand in operands), default=0)
            if node.op == "output":
                break
            if node in refused:
                earliest = last_in_pytorch = max(earliest + earliest % 2, last_in_pytorch)
            if node.op == "placeholder" or node in refused or node in definitions:
                self._in_pytorch.add(node)
                earliest += earliest % 2
            elif node.target is operator.getitem and operands[0] in self._in_pytorch:
                self._in_pytorch.add(node)
            elif node.op == "get_attr" or is_arithmetic(node):
                self._repeatable.add(node)
                of_weights.add(node)
            else:
                if all(operand in of_weights or operand in definitions for operand in operands):
                    of_weights.add(node)
                if is_view(node) or node in of_weights:
                    self._repeatable.add(node)
                if not is_view(node):
                    earliest |= 1
                    self._checks[earliest] += [] if node.users else [node]
            self._stages[node] = earliest

    def _is_computed(self, node: Node) -> bool:
        """Whether only compiled code makes the node's value."""
        return not (
            node in self._in_pytorch
            or node.op == "get_attr"
            or is_view(node)
            or is_arithmetic(node)
        )

    def _find_steps(self) -> tuple[set[Node], defaultdict[int, set[Node]]]:
        """The nodes that PyTorch runs, and for each stage those that its segment returns."""
        steps: set[Node] = set()
        results: defaultdict[int, set[Node]] = defaultdict(set)
        outputs = self._module.graph.output_node().all_input_nodes
        checks = [node for node in self._stages if is_arithmetic(node) and not node.users]
        self._demand([*self._in_pytorch, *checks], steps, results)

        sharers = Counter(map(base_of, outputs))
        for node in outputs:
            base = base_of(node)
            # A view that aliases nothing else need not be one, and its base need not be stored.
            if (
                sharers[base] == 1
                and self._is_computed(base)
                and self._stages[node] == self._stages[base]
                and base not in results[self._stages[base]]
                and not is_broadcast(node.meta["val"])
                and all(view in self._repeatable for view in _views_to(node))
            ):
                results[self._stages[node]].add(node)
            else:
                self._demand([node], steps, results)
        return steps, results

    def _demand(
        self, nodes: Iterable[Node], steps: set[Node], results: defaultdict[int, set[Node]]
    ) -> None:
        """Makes the values of `nodes` available to PyTorch."""
        work = list(nodes)
        while work:
            node = work.pop()
            if self._is_computed(node):
                results[self._stages[node]].add(node)
            elif node not in steps:
                steps.add(node)
                work += node.all_input_nodes

    def _collect(self, stage: int, outputs: Iterable[Node]) -> tuple[list[Node], list[Node]]:
        """The nodes of a segment, and its arguments."""
        nodes: set[Node] = set()
        arguments: set[Node] = set()
        work = list(outputs)
        while work:
            node = work.pop()
            if node in nodes or node in arguments:
                continue
            is_inside = node in self._repeatable or self._stages[node] == stage
            (nodes if is_inside else arguments).add(node)
            work += node.all_input_nodes if is_inside else []
            work += [self._symbols[s] for s in symbols_of(node) if s in self._symbols]
        return sorted(nodes, key=self._at), sorted(arguments, key=self._at)

    def _crossing_order(self, node: Node) -> list[int] | None:
        value = node.meta["val"]
        # A weight is copied once, when it is prepared, so a view on each call would cost more.
        if node in self._frozen or node in self._saved or not isinstance(value, torch.Tensor):
            return None
        return memory_order(value)

    def _extract(self, nodes: list[Node], arguments: list[Node], outputs: list[Node]) -> Segment:
        graph = Graph()
        values: dict[Node, Node] = {}
        for node in arguments:
            values[node] = graph.placeholder(node.name)
            values[node].meta = dict(node.meta)
        for node in arguments:
            if order := self._crossing_order(node):
                values[node].meta["val"] = node.meta["val"].permute(order)
                values[node] = permute(values[node], inverse(order))
        for node in nodes:
            values[node] = graph.node_copy(node, values.__getitem__)
        returned = []
        for node in outputs:
            order = self._crossing_order(node)
            returned.append(permute(values[node], order) if order else values[node])
        graph.output(returned)
        frozen = {index for index, node in enumerate(arguments) if node in self._frozen}
        saved_inputs, saved_outputs = (
            {index: self._saved[node] for index, node in enumerate(each) if node in self._saved}
            for each in (arguments, outputs)
        )
        return Segment(GraphModule(self._module, graph), frozen, saved_inputs, saved_outputs)

    def _call(
        self,
        graph: Graph,
        function: Function,
        arguments: list[Node],
        outputs: list[Node],
        values: dict[Node, Node],
    ) -> None:
        passed = []
        for node in map(arguments.__getitem__, function.inputs):
            order = self._crossing_order(node)
            value = values[node]
            passed.append(graph.call_method("permute", (value, order)) if order else value)

        def segment(arguments: Sequence[Any]) -> Sequence[Any]:
            return function.call(arguments)

        call = graph.call_function(segment, (tuple(passed),))
        for index, node in enumerate(outputs):
            value = graph.call_function(operator.getitem, (call, index))
            order = self._crossing_order(node)
            values[node] = graph.call_method("permute", (value, inverse(order))) if order else value


def _views_to(node: Node) -> list[Node]:
    """The chain of views that ends in `node`, from the last to the first."""
    chain = []
    while is_view(node):
        chain.append(node)
        node = node.all_input_nodes[0]
    return chain


def base_of(node: Node) -> Node:
    return _views_to(node)[-1].all_input_nodes[0] if is_view(node) else node
