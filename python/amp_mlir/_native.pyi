from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

__version__: str

class Error(RuntimeError): ...

class Model:
    def __init__(
        self,
        source: bytes,
        name: bytes,
        type: str,
        entry: str,
        fold: bool,
        policy: bytes,
        report: bytes,
        cache: bool,
        /,
    ) -> None: ...
    def parameters(self) -> list[tuple[str, list[int], bool, bool, bytes]]: ...
    def run(
        self, arguments: Sequence[tuple[NDArray[Any], int]], profile: bool, /
    ) -> tuple[list[NDArray[Any]], list[list[Any]]]: ...
    def groups(self) -> list[tuple[list[tuple[int, int, list[int]]], int, bool]]: ...
    def take_notices(self) -> list[str]: ...
    def counters(self) -> dict[str, int]: ...
    def is_from_cache(self) -> bool: ...
    def type(self) -> str: ...
    def ir(self) -> str: ...

class TensorFunction:
    def __init__(
        self, model: Model, tensor_class: type, convert: Callable[[int, Any], Any], /
    ) -> None: ...
    def run(
        self,
        arguments: tuple[Any, ...],
        threads: int,
        profile: bool,
        redo: bool,
        all_reduce: Callable[[list[Any]], None] | None,
        /,
    ) -> tuple[list[Any], list[list[Any]]]: ...
    def locate(self, values: list[Any], /) -> bytes | None: ...
    def prepared_count(self) -> int: ...
    def preparations(self) -> int: ...

class SignatureView:
    def parameters(self) -> list[tuple[str, list[int], bool, bool, bytes]]: ...
    def groups(self) -> list[tuple[list[tuple[int, int, list[int]]], int, bool]]: ...

class Study:
    def __init__(
        self,
        source: bytes,
        name: bytes,
        type: str,
        entry: str,
        fold: bool,
        policy: bytes,
        sample_count: int,
        host: object,
        /,
    ) -> None: ...
    def compare(self, page: bytes, top: int, /) -> tuple[str, str]: ...
    def tune(self, max_error: float, has_metric: bool, output: bytes, /) -> tuple[str, str]: ...

def canonical_type_name(type: bytes, /) -> str: ...
def to_bytecode(source: bytes, name: bytes, /) -> bytes: ...

class BlockedWeights:
    def __init__(
        self,
        activations: BlockFormat,
        weights: BlockFormat,
        w: NDArray[Any],
        is_transposed: bool,
        /,
    ) -> None: ...
    def multiply(
        self, a: NDArray[Any], bias: NDArray[Any] | None, result: NDArray[Any], /
    ) -> None: ...

def check_blocked_formats(activations: BlockFormat, weights: BlockFormat, /) -> str: ...

class BlockFormat:
    def __init__(
        self,
        name: str,
        block_size: int | None,
        rounding: str | None,
        scale_rule: str | None,
        exponent_bits: int | None,
        mantissa_bits: int | None,
        bias: int | None,
        maximum: float | None,
        /,
    ) -> None: ...
    def bits_per_value(self) -> float: ...

def fake_quant(
    format: BlockFormat, source: NDArray[Any], result: NDArray[Any], axis: int, /
) -> None: ...
