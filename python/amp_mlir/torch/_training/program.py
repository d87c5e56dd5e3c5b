"""Compiles a chain of pieces, and calls it with the values in its slots."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import torch

from ... import _model
from ..._tensors import TensorFunction
from .._backend.options import Options
from .._backend.roles import warn_of_vector_products
from .._importer import import_graph
from .pieces import Piece, Slot, Tensors, chain
from .scaler import Scaler

STATUS: Slot = "status", ""
COMMITTED, SKIPPED, REDO, FORWARD_OVERFLOW = range(4)


class Program:
    def __init__(
        self,
        pieces: Sequence[Piece],
        results: Sequence[Slot],
        frozen: Collection[Slot],
        options: Options,
        scaler: Scaler,
        all_reduce: Callable[[list[torch.Tensor]], None] | None,
        groups: bool,
    ) -> None:
        whole = chain(pieces, results)
        positions = {slot: position for position, slot in enumerate(whole.inputs)}
        self._inputs = whole.inputs
        state = [positions[slot] for slot in whole.outputs if slot in positions]
        attributes = {position: f"amp.state = {at} : i64" for at, position in enumerate(state)}
        if options.policy:
            warn_of_vector_products(whole.module.graph, options.policy)
            # For its formats: a micro-batch reads weights that are neither state nor frozen.
            for (role, _), position in positions.items():
                if role == "model":
                    attributes.setdefault(position, 'amp.role = "weights"')
        imported = import_graph(
            whole.module,
            {positions[slot] for slot in frozen},
            {position: _describe(slot) for slot, position in positions.items()},
            argument_attributes=attributes,
            attributes=f"amp.group, {scaler.attribute}" if groups else scaler.attribute,
        )
        self.model = _model.compile(
            imported.text, options.type, policy=options.policy, report=options.report, cache=True
        )
        self._function = TensorFunction(self.model, all_reduce=all_reduce, adopts_state=True)
        # What `--amp-loss-scale` appends.
        marks = whole.module.graph.find_nodes(
            op="call_function", target=torch.ops.amp.gradients.default
        )
        self._appended = [scaler.scale, scaler.counters] if marks else [scaler.scale]
        self._results = [*results, STATUS] if marks else results

    def narrow_parameters(self) -> set[str]:
        """The names of the model's tensors that the step reads rounded."""
        narrow = self._function.narrow_arguments
        slots = [slot for position, slot in enumerate(self._inputs) if position in narrow]
        return {str(name) for role, name in slots if role == "model"}

    def __call__(self, values: Mapping[Slot, Any], redo: bool = True) -> Tensors:
        """Updates the state in place, and returns the other results."""
        arguments = [*map(values.__getitem__, self._inputs), *self._appended]
        return dict(zip(self._results, self._function(arguments, redo=redo), strict=True))


def _describe(slot: Slot) -> str:
    role, name = slot
    return str(name) if role == "model" else f"{role} {name}".rstrip()
