"""Brings PyTorch models to amp-mlir."""

from ._backend import backend
from ._export import export
from ._importer import ExportError

__all__ = ["ExportError", "backend", "export"]
