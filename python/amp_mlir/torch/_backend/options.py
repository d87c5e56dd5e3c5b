"""Checks the arguments of `torch.compile`."""

import dataclasses
import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._type_names import type_name

_TYPES = ("auto", "bf16", "f16", "f32")


@dataclasses.dataclass(frozen=True)
class Options:
    type: str = "auto"
    policy: Path | None = None
    report: Path | None = None
    strict: bool = False


def parse_options(mode: str | None, given: Mapping[str, Any] | None) -> Options:
    names = [field.name for field in dataclasses.fields(Options)]
    if mode is not None:
        raise ValueError(
            f"the backend 'amp' has no modes, so leave out mode={mode!r}; "
            f"its options are {', '.join(names)}"
        )
    given = dict(given or {})
    for name in given:
        if name not in names:
            nearest = difflib.get_close_matches(str(name), names, 1)
            hint = f"did you mean {nearest[0]!r}?" if nearest else f"it has {', '.join(names)}"
            raise ValueError(f"the backend 'amp' has no option {name!r}; {hint}")
    for name in ("policy", "report"):
        given[name] = _parse_path(name, given.get(name))
    given["type"] = type_name(given.get("type", Options.type))

    options = Options(**given)
    if options.type not in _TYPES:
        raise ValueError(f"type must be 'auto', 'bf16', 'f16' or 'f32', not {options.type!r}")
    if not isinstance(options.strict, bool):
        raise TypeError(f"strict must be True or False, not {options.strict!r}")
    if options.report and options.report.is_dir():
        raise IsADirectoryError(f"cannot write the report '{options.report}': it is a folder")
    if options.report and not options.report.parent.is_dir():
        raise FileNotFoundError(
            f"cannot write the report '{options.report}': its folder does not exist"
        )
    return options


def _parse_path(name: str, path: object) -> Path | None:
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise TypeError(f"{name} must be a file's path, not {path!r}")
    return Path(path)
