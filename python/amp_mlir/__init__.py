"""Automatic mixed precision for MLIR: compile a function for this CPU, and call it."""

import importlib
from types import ModuleType

from ._accuracy import compare, tune
from ._blocked import BlockedWeights, blocked_matmul
from ._findings import Comparison, OpComparison, Overflow, ResultError, Tuning
from ._formats import bits_per_value, fake_quant
from ._model import Model, ProfileEvent, compile
from ._native import Error, __version__
from ._type_names import type_name

__all__ = [
    "BlockedWeights",
    "Comparison",
    "Error",
    "Model",
    "OpComparison",
    "Overflow",
    "ProfileEvent",
    "ResultError",
    "Tuning",
    "__version__",
    "bits_per_value",
    "blocked_matmul",
    "compare",
    "compile",
    "fake_quant",
    "tune",
    "type_name",
]


def __getattr__(name: str) -> ModuleType:
    # PyTorch is optional and slow to import, so its front end loads on first use.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
