"""Brings PyTorch models to amp-mlir."""

from ._backend import backend
from ._export import export
from ._fake_quantize import FakeQuantize
from ._importer import ExportError
from ._quantize import quantize
from ._training import CheckpointError, StepResult, TrainStep

__all__ = [
    "CheckpointError",
    "ExportError",
    "FakeQuantize",
    "StepResult",
    "TrainStep",
    "backend",
    "export",
    "quantize",
]
