"""Translates a graph of ATen ops, or a `torch.export` program, to MLIR text.

The importer only translates. Folding, fusion, precision and layout are left to the
passes, so that IR from any other source gets the same treatment.

`graph` walks the graph and looks each op up in `registry`, which the files in `ops`
fill. They emit IR through `ir` (functions), `scalar` (loop bodies) and `linalg` (loops).
A dynamic size is a `symbolic` number, which `expressions` computes from the `arguments`.
"""

from .decompositions import decomposition_table, training_decomposition_table
from .errors import ExportError
from .graph import ImportedGraph, describe, import_graph, why_unsupported
from .program import import_program
from .seeding import seed_random_ops

__all__ = [
    "ExportError",
    "ImportedGraph",
    "decomposition_table",
    "describe",
    "import_graph",
    "import_program",
    "seed_random_ops",
    "training_decomposition_table",
    "why_unsupported",
]
