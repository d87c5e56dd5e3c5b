"""Automatic mixed precision for MLIR: compile a function for this CPU, and call it."""

import importlib
from types import ModuleType

from ._formats import bits_per_value, fake_quant
from ._model import Model, ProfileEvent, compile
from ._native import Error

__all__ = ["Error", "Model", "ProfileEvent", "bits_per_value", "compile", "fake_quant"]


def __getattr__(name: str) -> ModuleType:
    # PyTorch is optional and slow to import, so its front end loads on first use.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
