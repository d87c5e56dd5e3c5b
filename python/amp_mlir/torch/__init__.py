"""Brings PyTorch models to amp-mlir."""

from ._export import export
from ._importer import ExportError

__all__ = ["ExportError", "export"]
