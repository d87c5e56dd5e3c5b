"""Why something cannot be translated."""


class UnsupportedError(Exception):
    """Says why something has no translation. The graph's walker adds where it is."""


class ExportError(RuntimeError):
    """A model uses something that cannot be translated. The message says what and where."""

    __module__ = "amp_mlir.torch"
