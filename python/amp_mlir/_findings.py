"""What `compare` and `tune` return. The fields are those of their JSON."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class ResultError:
    """A result's distance from f32, over all samples."""

    type: str
    max_absolute_error: float
    relative_error: float
    """The L2 norm of the difference, over that of the f32 value."""
    non_finite: int
    non_finite_in_f32: int


@dataclass(frozen=True)
class OpComparison:
    """An op after fusion, and what it did over all samples."""

    op: str
    function: str
    location: str
    places: list[str]
    """Every name and position by which a policy can pick the op."""
    reason: str
    is_narrow: bool
    flops: float
    elements: int
    min: float | None
    """The range of its finite f32 results, if there are any."""
    max: float | None
    non_finite_in_f32: int
    operand_overflows: int
    result_overflows: int
    operand_underflows: int
    result_underflows: int
    added_error: float
    """The relative error that it adds to its own result."""
    error_at_results: float
    """The relative error of the function's results if it alone is narrow."""
    share: float
    """Its part of the squared error at the function's results, from 0 to 1."""
    is_share_measured: bool
    """If false, the last two were measured for a group of ops, and then divided."""
    f32_seconds: float
    narrow_seconds: float


@dataclass(frozen=True)
class Overflow:
    """The first op to overflow."""

    index: int
    """Its position in `Comparison.ops`."""
    op: str
    location: str
    sample: int
    where: Literal["operand", "result"]
    magnitude: float
    limit: float
    is_hidden: bool
    """Whether the function's results are finite wherever those of f32 are."""


@dataclass(frozen=True)
class Comparison:
    """Where a model's error comes from. `str()` gives the table."""

    type: str
    samples: int
    share_samples: list[int]
    """The samples on which shares were measured."""
    results: list[ResultError]
    ops: list[OpComparison] = field(repr=False)
    """In the order of the IR."""
    first_overflow: Overflow | None
    first_non_finite_in_f32: int | None
    """A position in `ops`."""
    why_no_ops: str | None
    """What kept the ops from being analysed, if anything did."""
    json: str = field(repr=False, compare=False)
    """What `amp-run --compare-json` writes."""
    text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Tuning:
    """The fastest policy that was found within a budget. `str()` gives a summary."""

    policy: str = field(repr=False)
    """The text of a policy file."""
    type: str
    max_error: float
    initial_error: float
    """With the policy that tuning started from."""
    error: float
    held_out_error: float | None
    """On samples that the search did not use, if there were any."""
    search_samples: int
    held_out_samples: int
    non_finite_samples: int
    """How many samples have f32 results that are not all finite."""
    is_within_budget: bool
    is_only_f32: bool
    """Whether no narrow op fits the budget."""
    is_unchanged: bool
    """Whether the starting policy needed no change."""
    denied: list[str]
    """The locations that the policy keeps in f32."""
    overflowing: list[str]
    """Those of them that overflow in the narrow type."""
    total_flops: float
    narrow_flops: float
    is_time_measured: bool
    """Whether times were measured, or else modelled from FLOPs and bytes."""
    speedup: float
    json: str = field(repr=False, compare=False)
    text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text


def _build(kind: type[_Record], entries: dict[str, Any]) -> _Record:
    def read(each: dataclasses.Field[Any]) -> Any:
        value = entries[each.name]
        # JSON spells what is not finite as a string.
        return float(value) if each.type in (float, float | None) and value is not None else value

    return kind(*map(read, dataclasses.fields(kind)))  # type: ignore[arg-type]


def read_comparison(document: str, text: str) -> Comparison:
    entries = json.loads(document) | {"json": document, "text": text.rstrip()}
    entries["results"] = [_build(ResultError, each) for each in entries["results"]]
    entries["ops"] = [_build(OpComparison, each) for each in entries["ops"]]
    if entries["first_overflow"]:
        entries["first_overflow"] = _build(Overflow, entries["first_overflow"])
    return _build(Comparison, entries)


def read_tuning(document: str, text: str) -> Tuning:
    return _build(Tuning, json.loads(document) | {"json": document, "text": text.rstrip()})
