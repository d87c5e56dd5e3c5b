"""Reads a model afresh for each call, since its owner may have changed anything."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn import Module
from torch.nn.parameter import is_lazy

_SETTINGS = frozenset([bool, int, float, str, type(None)])


class ModelView:
    """The modules, parameters and buffers of a model and its loss, each under its first name."""

    def __init__(self, model: Module, loss_fn: object) -> None:
        self.modules: dict[str, Module] = dict(model.named_modules())
        if isinstance(loss_fn, Module):
            prefix = "loss_fn"
            while hasattr(model, prefix):
                prefix += "_"
            self.modules.update(loss_fn.named_modules(set(self.modules.values()), prefix))
        self.parameters: dict[str, torch.Tensor] = {}
        self.buffers: dict[str, torch.Tensor] = {}
        self.names: dict[int, str] = {}
        # Where each tensor is registered. One that is tied has several places.
        self._places: list[tuple[dict[str, Any], str, str]] = []
        for path, module in self.modules.items():
            self._add(path, module._parameters, self.parameters)
            self._add(path, module._buffers, self.buffers)
        self.tensors = self.parameters | self.buffers

    def _add(self, path: str, table: dict[str, Any], found: dict[str, torch.Tensor]) -> None:
        for key, tensor in table.items():
            if tensor is not None:
                if id(tensor) not in self.names:
                    name = self.names[id(tensor)] = f"{path}.{key}" if path else key
                    found[name] = tensor
                self._places.append((table, key, self.names[id(tensor)]))

    def check(self) -> None:
        """Refuses what a compiled step would get wrong."""
        for name, tensor in self.tensors.items():
            if is_lazy(tensor):
                raise ValueError(f"'{name}' has no shape yet; call the model once first")
            if not tensor.is_cpu or tensor.layout != torch.strided:
                raise TypeError(f"'{name}' must be a dense tensor on the CPU")
            if tensor._backward_hooks or tensor._post_accumulate_grad_hooks:
                raise ValueError(f"'{name}' has a gradient hook, which a TrainStep cannot call")
        for name, tensor in self.parameters.items():
            if tensor.requires_grad and tensor.dtype != torch.float32:
                raise TypeError(
                    f"'{name}' is {tensor.dtype}, but parameters are the master weights and must "
                    "be torch.float32; call model.float(), and choose the precision with `type`"
                )
        for path, module in self.modules.items():
            where = f"module '{path}'" if path else "the model"
            if isinstance(module, torch.jit.ScriptModule):
                raise TypeError(f"{where} is TorchScript, which a TrainStep cannot trace")
            if module._backward_hooks or module._backward_pre_hooks:
                raise ValueError(f"{where} has a backward hook, which a TrainStep cannot call")

    def mode(self) -> Hashable:
        """What a trace depends on: the types of tensors, and settings such as `training`."""
        settings: list[object] = []
        for module in self.modules.values():
            settings += [type(module), *module._forward_pre_hooks, *module._forward_hooks]
            for value in vars(module).values():
                if type(value) in _SETTINGS:
                    # NaN would never equal itself.
                    settings.append(value if value == value else "nan")
                elif type(value) is torch.Tensor:
                    settings += [value.shape, value.dtype]
        types = [(tensor.shape, tensor.dtype) for tensor in self.tensors.values()]
        names = [name for _, _, name in self._places]
        return tuple(self.modules), tuple(settings), tuple(types), tuple(names)

    def attributes(self) -> Iterator[tuple[str, str, torch.Tensor]]:
        """The tensors that modules hold without registering them, by module and key."""
        for path, module in self.modules.items():
            yield from ((path, k, x) for k, x in vars(module).items() if torch.is_tensor(x))

    def read_loose_state(self) -> dict[str, object]:
        """The modules' numbers and unregistered tensors, by path."""
        return {
            f"{path}.{key}" if path else key: value
            for path, module in self.modules.items()
            for key, value in vars(module).items()
            if key != "training" and isinstance(value, int | float | torch.Tensor)
        }

    @contextmanager
    def replaced(self, tensors: Mapping[str, torch.Tensor]) -> Iterator[None]:
        """Lends the modules other tensors, and then undoes all that was assigned to them."""
        tables: list[dict[str, Any]] = []
        for module in self.modules.values():
            tables += [vars(module), module._parameters, module._buffers]
        originals = [dict(table) for table in tables]
        try:
            for table, key, name in self._places:
                table[key] = tensors[name]
            yield
        finally:
            for table, original in zip(tables, originals, strict=True):
                table.clear()
                table.update(original)

    def assigned(self, tensors: Mapping[str, torch.Tensor]) -> dict[str, Any]:
        """While `tensors` are lent: what has been assigned in place of them."""
        now = [(name, table.get(key)) for table, key, name in self._places]
        return {name: value for name, value in now if value is not tensors[name]}
