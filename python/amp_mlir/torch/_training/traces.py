"""Keeps the traces of a step, and decides when sizes become symbolic."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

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


class Programs:
    """The most recently used programs, by whatever they depend on."""

    def __init__(self) -> None:
        self._programs: dict[Hashable, Program] = {}

    def get(self, key: Hashable, make: Callable[[], Program]) -> Program:
        program = self._programs[key] = self._programs.pop(key, None) or make()
        if len(self._programs) > _MAX_KEPT:
            del self._programs[next(iter(self._programs))]
        return program


@dataclass(frozen=True)
class Trace:
    backward: Backward
    programs: Programs = field(default_factory=Programs)


@dataclass
class _Family:
    """Traces that differ only in the sizes of the batch."""

    traces: list[Trace] = field(default_factory=list)
    shapes: list[Sequence[torch.Size]] = field(default_factory=list)
    can_vary: bool = True


class Traces:
    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._families: dict[Hashable, _Family] = {}
        self._count = 0

    def find(self, view: ModelView, trained: Sequence[str], batch: Batch) -> Trace:
        key = view.mode(), tuple(trained), batch.form
        family = self._families[key] = self._families.pop(key, None) or _Family()
        if len(self._families) > _MAX_KEPT:
            del self._families[next(iter(self._families))]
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
