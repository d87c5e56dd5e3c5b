"""Runs clang-tidy on one file per CMake target, and remembers what passed.

Nearly all of clang-tidy's time goes to MLIR's headers, so a target's sources are
joined and pay for them once. They are joined as text, not by `#include`, because
some checks look only at the main file.
"""

import bisect
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Unit:
    """Sources of one target that are compiled by the same command."""

    target: str
    command: tuple[str, ...]
    sources: tuple[Path, ...]

    def halves(self) -> list["Unit"]:
        middle = len(self.sources) // 2
        parts = self.sources[:middle], self.sources[middle:]
        return [Unit(self.target, self.command, part) for part in parts]


def find_units(build: Path, sources: Sequence[Path]) -> list[Unit]:
    groups = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source in sources:
            target = entry["output"].split("CMakeFiles/")[-1].split(".dir/")[0]
            # A folder with a CMakeLists.txt of its own has names of its own.
            owner = next(each for each in source.parents if (each / "CMakeLists.txt").exists())
            groups[target, strip_command(entry["command"]), owner].append(source)
    return [Unit(*key[:2], tuple(sorted(files))) for key, files in groups.items()]


def strip_command(command: str) -> tuple[str, ...]:
    """A compile command without its input, output and precompiled header."""
    kept = []
    words = iter(shlex.split(command))
    for word in words:
        if word in ("-o", "-c", "-Xclang"):
            next(words)
        elif word not in ("-Werror", "-Winvalid-pch"):
            kept.append(word)
    return tuple(kept)


def read_movable(source: Path) -> str:
    """The text of `source`, with its neighbours included by their full paths."""

    def resolve(include: re.Match[str]) -> str:
        neighbour = source.parent / include[1]
        return f'#include "{neighbour}"' if neighbour.exists() else include[0]

    text = source.read_text(encoding="utf-8")
    return re.sub(r'#include "(.+?)"', resolve, text) + "\n"


def restore_places(output: str, joined: Path, texts: dict[Path, str]) -> str:
    """Turns each place in the joined file into the place in its source."""
    sources = list(texts)
    starts = [0, *itertools.accumulate(text.count("\n") for text in texts.values())]

    def restore(place: re.Match[str]) -> str:
        line = int(place[1])
        index = bisect.bisect_left(starts, line, hi=len(sources)) - 1
        return f"{sources[index]}:{line - starts[index]}"

    output = re.sub(rf"{re.escape(str(joined))}:(\d+)", restore, output)
    # The line numbers in the margin of a quoted line are the joined file's.
    return re.sub(r"^ *\d* \|", "  |", output, flags=re.MULTILINE)


def capture(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


@dataclass(frozen=True)
class Tidy:
    root: Path
    build: Path
    cache: Path

    def check(self, sources: Sequence[Path]) -> bool:
        units = find_units(self.build, sources)
        unbuilt = set(sources).difference(*(unit.sources for unit in units))
        for source in sorted(unbuilt):
            print(f"{source}: error: no CMake target compiles this file", flush=True)

        self.cache.mkdir(parents=True, exist_ok=True)
        units.sort(key=lambda unit: len(unit.sources), reverse=True)
        jobs = int(os.environ.get("AMP_JOBS") or len(os.sched_getaffinity(0)))
        with ThreadPoolExecutor(jobs) as pool:
            passed = list(pool.map(self.check_unit, units))
        return all(passed) and not unbuilt

    def check_unit(self, unit: Unit) -> bool:
        texts = {source: read_movable(source) for source in unit.sources}
        with tempfile.TemporaryDirectory() as folder:
            joined = Path(folder) / "joined.cpp"
            joined.write_text("".join(texts.values()), encoding="utf-8")
            stamp = self.cache / self.hash_inputs(unit, joined)
            if stamp.exists():
                return True
            start = time.monotonic()
            done = capture(self.get_command(unit, joined))

        output = restore_places(done.stdout, joined, texts)
        conflict = re.search(r".*:\d+: error: .*\[clang-diagnostic-error\]", output)
        if conflict and len(unit.sources) > 1:
            print(
                f"clang-tidy: {unit.target} does not compile as one file, so it is "
                f"checked in parts, which is slower:\n  {conflict[0]}",
                flush=True,
            )
            passed = all(list(map(self.check_unit, unit.halves())))
        else:
            passed = done.returncode == 0
            seconds = time.monotonic() - start
            findings = "" if passed else f"\n{output or done.stderr}"
            print(f"clang-tidy: {unit.target}, {seconds:.0f} s{findings}", flush=True)
        if passed:
            stamp.touch()
        return passed

    def get_command(self, unit: Unit, joined: Path) -> list[str]:
        return [
            "clang-tidy",
            "--quiet",
            f"--config-file={self.root / '.clang-tidy'}",
            # Upstream's headers and generated ones are system headers.
            "--header-filter=.*",
            str(joined),
            "--",
            *unit.command[1:],
        ]

    def hash_inputs(self, unit: Unit, joined: Path) -> str:
        """A digest of all that decides the result, wherever the project lies."""
        # This inlines headers verbatim, with their comments and macros.
        expanded = capture([*unit.command, "-E", "-frewrite-includes", joined])
        inputs = "\0".join(
            [
                capture(["clang-tidy", "--version"]).stdout,
                (self.root / ".clang-tidy").read_text(encoding="utf-8"),
                *self.get_command(unit, joined),
                expanded.stdout,
            ]
        )
        for path in (joined, self.build, self.root):
            inputs = inputs.replace(str(path), "")
        return hashlib.sha256(inputs.encode()).hexdigest()
