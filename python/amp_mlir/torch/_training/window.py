"""What the batches of an unfinished update have left behind."""

from collections.abc import Iterable

import torch

from .batch import Batch
from .pieces import WINDOW_LOSS, Tensors
from .view import ModelView


class Window:
    def __init__(self) -> None:
        self.count = 0
        self.loss = torch.zeros((), dtype=torch.float32, device="cpu")
        self.sums: dict[str, torch.Tensor] = {}
        # The new values of buffers, which the model sees only if the window commits.
        self.pending: dict[str, torch.Tensor] = {}
        # Kept only for a redo.
        self.batches: list[Batch] = []
        self._origins: dict[str, tuple[torch.Tensor, int]] = {}
        self._spare: dict[str, torch.Tensor] = {}

    def clear(self) -> None:
        self.count = 0
        self.loss.zero_()
        self._spare = self.sums or self._spare
        self.sums, self.pending, self.batches, self._origins = {}, {}, [], {}

    def hold(self, name: str, buffer: torch.Tensor, value: torch.Tensor) -> None:
        """Keeps a copy of `value` for `buffer`, unless the user changes that meanwhile."""
        self.pending[name] = value.detach().clone(memory_format=torch.contiguous_format)
        self._origins[name] = buffer, buffer._version

    def drop_overwritten(self, view: ModelView) -> None:
        for name, (buffer, version) in list(self._origins.items()):
            if view.buffers.get(name) is not buffer or buffer._version != version:
                del self.pending[name], self._origins[name]

    def open(self, view: ModelView, used: Iterable[str], written: Iterable[str]) -> None:
        """Makes room for a batch that has these gradients and writes these buffers."""
        self.drop_overwritten(view)
        for name in used:
            if name not in self.sums:
                shape, spare = view.parameters[name].shape, self._spare.pop(name, None)
                if spare is None or spare.shape != shape:
                    spare = torch.empty(shape, dtype=torch.float32, device="cpu")
                self.sums[name] = spare.zero_()
        for name in written:
            if name not in self.pending:
                self.hold(name, view.buffers[name], view.buffers[name])

    def values(self) -> Tensors:
        values: Tensors = {("sum", name): tensor for name, tensor in self.sums.items()}
        values |= {("model", name): tensor for name, tensor in self.pending.items()}
        return values | {WINDOW_LOSS: self.loss}

    def commit(self, view: ModelView) -> None:
        for name, value in self.pending.items():
            view.buffers[name].detach().copy_(value)
