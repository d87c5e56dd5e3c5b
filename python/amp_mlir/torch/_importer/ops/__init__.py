"""The translations, a file for each family of ops. Importing a file registers its ops."""

from . import (  # noqa: F401
    attention,
    contraction,
    creation,
    elementwise,
    indexing,
    movement,
    normalization,
    numbers,
    pooling,
    reduction,
    training,
)
