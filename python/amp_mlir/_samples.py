"""The samples that a model is judged on, by index."""

import array
import contextlib
import pickle
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, Protocol


class Indexed(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


class _Spool:
    """Samples that came only once, kept in a file so that memory does not grow."""

    def __init__(self, samples: Iterable[Any], file: IO[bytes]) -> None:
        self._file = file
        self._offsets = array.array("q")
        for sample in samples:
            self._offsets.append(file.tell())
            pickle.dump(tuple(map(_detach, to_arguments(sample))), file)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int, /) -> Any:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)


def _detach(value: Any) -> Any:
    """A view of a tensor would be pickled with all of its storage."""
    torch = sys.modules.get("torch")
    return value.detach().clone() if torch and isinstance(value, torch.Tensor) else value


def _is_indexed(samples: object) -> bool:
    # PyTorch's streams inherit a `__getitem__` that only raises.
    data = sys.modules.get("torch.utils.data")
    if data is not None and isinstance(samples, data.IterableDataset):
        return False
    return hasattr(samples, "__len__") and hasattr(samples, "__getitem__")


def to_arguments(sample: Any) -> tuple[Any, ...]:
    """A list of arrays, as a `DataLoader` gives, counts as a tuple. One of numbers does not."""
    if isinstance(sample, tuple) or (
        isinstance(sample, list) and any(getattr(each, "ndim", 0) > 0 for each in sample)
    ):
        return tuple(sample)
    return (sample,)


@contextlib.contextmanager
def open_samples(samples: Any) -> Iterator[Indexed]:
    if isinstance(samples, str | bytes | Mapping) or not (
        _is_indexed(samples) or isinstance(samples, Iterable)
    ):
        raise TypeError(f"samples must be a sequence or an iterable, not {type(samples).__name__}")
    with contextlib.ExitStack() as stack:
        if not _is_indexed(samples):
            samples = _Spool(samples, stack.enter_context(tempfile.TemporaryFile()))
        if len(samples) == 0:
            raise ValueError("there are no samples")
        yield samples
