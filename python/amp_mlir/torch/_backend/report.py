"""Gathers the reports of a model's graphs in one file."""

import json
from pathlib import Path
from typing import Any

from .._export import _write_atomically

_TOTALS = {
    "flops": ("total", "narrow", "uncounted_ops"),
    "casts": ("count", "bytes", "of_weights"),
    "bytes_saved": ("tensors", "weights"),
}


class Report:
    """Has the keys of the compiler's report, over all graphs so far, and is always on disk."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._data: dict[str, Any] = {
            "version": 1,
            "type": "f32",
            **{group: dict.fromkeys(keys, 0) for group, keys in _TOTALS.items()},
            **{key: [] for key in ("folds", "ops", "graphs", "in_pytorch")},
        }

    def add_graph(self, report: dict[str, Any]) -> None:
        index = len(self._data["graphs"])
        self._data["graphs"].append({group: report[group] for group in _TOTALS})
        self._data["type"] = report["type"]
        for key in ("folds", "ops"):
            self._data[key] += [{**entry, "graph": index} for entry in report.get(key, [])]
        for group, keys in _TOTALS.items():
            for key in keys:
                self._data[group][key] += report[group][key]

    def add_fallback(self, what: str, reason: str) -> None:
        self._data["in_pytorch"].append({"what": what, "reason": reason})

    def write(self) -> None:
        flops = self._data["flops"]
        flops["narrow_share"] = flops["narrow"] / flops["total"] if flops["total"] else 0
        _write_atomically(self._path, [json.dumps(self._data, indent=1).encode(), b"\n"])
