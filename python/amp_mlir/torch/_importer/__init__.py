"""Translates a `torch.export` program to MLIR text.

The importer only translates. Folding, fusion, precision and layout are left to the
passes, so that IR from any other source gets the same treatment.

`graph` walks the program and looks each op up in `registry`, which the files in `ops`
fill. They emit IR through `ir` (functions), `scalar` (loop bodies) and `linalg` (loops).
"""

from .graph import ExportError, import_program

__all__ = ["ExportError", "import_program"]
