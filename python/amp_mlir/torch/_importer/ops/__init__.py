"""The translations, a file for each family of ops. Importing a file registers its ops."""

from . import (  # noqa: F401
    attention,
    composite,
    contraction,
    creation,
    division,
    elementwise,
    indexing,
    movement,
    normalization,
    numbers,
    pooling,
    rearrange,
    reduction,
    resampling,
    scan,
    scatter,
    sorting,
    special,
    training,
    windows,
)
