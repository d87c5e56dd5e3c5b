from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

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
    def prepared_count(self) -> int: ...
    def preparations(self) -> int: ...

def to_bytecode(source: bytes, name: bytes, /) -> bytes: ...
