"""Keeps the traces of a step, and decides when sizes become symbolic."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import torch

from .._importer import import_graph
from .backward import Backward, Objective, trace_backward
from .batch import Batch
from .program import Program
from .view import ModelView

_logger = logging.getLogger("amp_mlir")

# Static code is faster, and is kept for a full batch, a last one, and one more.
_STATIC_SHAPES = 3
_MAX_KEPT = 16


_Entry = TypeVar("_Entry")


class Recent(Generic[_Entry]):
    """The most recently used entries, by whatever they depend on."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}

    def get(self, key: Hashable, make: Callable[[], _Entry]) -> _Entry:
        entry = self._entries[key] = self._entries.pop(key) if key in self._entries else make()
        if len(self._entries) > _MAX_KEPT:
            del self._entries[next(iter(self._entries))]
        return entry


@dataclass(frozen=True)
class Trace:
    backward: Backward
    programs: Recent[Program] = field(default_factory=Recent)


@dataclass
class _Family:
    """Traces that differ only in the sizes of the batch."""

    traces: list[Trace] = field(default_factory=list)
    shapes: list[Sequence[torch.Size]] = field(default_factory=list)
    can_vary: bool = True


class Traces:
    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._families = Recent[_Family]()
        self._count = 0

    def find(self, view: ModelView, trained: Sequence[str], batch: Batch) -> Trace:
        family = self._families.get((view.mode(), tuple(trained), batch.form), _Family)
        for trace in family.traces:
            if trace.backward.accepts(batch.shapes):
                return trace

        backward = None
        if family.can_vary and len(family.shapes) >= _STATIC_SHAPES:
            backward = self._trace_symbolic(family, view, trained, batch)
        trace = Trace(backward or trace_backward(self._objective, view, trained, batch))
        family.traces = [*family.traces[1 - _MAX_KEPT :], trace]
        family.shapes.append(batch.shapes)
        self._count += 1
        if self._count == _MAX_KEPT:
            _logger.warning(
                "the step has been compiled %d times; a number that changes from call to call, "
                "in the batch or in a module, should be a tensor",
                self._count,
            )
        return trace

    def _trace_symbolic(
        self, family: _Family, view: ModelView, trained: Sequence[str], batch: Batch
    ) -> Backward | None:
        varying = {
            (index, axis)
            for shapes in family.shapes
            for index, shape in enumerate(shapes)
            for axis, size in enumerate(shape)
            if size != batch.shapes[index][axis]
        }
        try:
            backward = trace_backward(self._objective, view, trained, batch, varying)
            import_graph(backward.piece.module)
        except Exception as error:
            # If the batch is at fault, this raises, and sizes may still vary later.
            backward = trace_backward(self._objective, view, trained, batch)
            family.can_vary = False
            _logger.warning("each new shape of batch is compiled apart: %s", error)
        return backward
