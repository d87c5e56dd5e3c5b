"""Checks formatting, lint rules, types and the generated reference pages."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import reference
import tidy

ROOT = Path(__file__).resolve().parent.parent
TYPED_FOLDERS = ("benchmarks", "examples", "python", "scripts")
CODE_FOLDERS = (*TYPED_FOLDERS, "include", "lib", "test", "tools")


def select(paths: Sequence[Path], folders: Sequence[str], *suffixes: str) -> list[Path]:
    """The files in `folders` that have one of `suffixes` and lie in `paths`."""
    return sorted(
        file
        for folder in folders
        for file in (ROOT / folder).rglob("*")
        if file.suffix in suffixes and any(map(file.is_relative_to, paths))
    )


def run_on(files: Sequence[Path], *command: str) -> bool:
    if not files:
        return True
    names = [file.relative_to(ROOT) for file in files]
    return subprocess.run([*command, *names], cwd=ROOT, check=False).returncode == 0


def get_checks(paths: Sequence[Path], build: Path, fix: bool) -> dict[str, Callable[[], bool]]:
    """Each check by its name, the quickest first."""
    cpp = select(paths, CODE_FOLDERS, ".cpp", ".h")
    python = select(paths, CODE_FOLDERS, ".py", ".pyi")
    typed = select(paths, TYPED_FOLDERS, ".py", ".pyi")
    cache = Path(os.environ.get("AMP_CACHE_DIR", build)) / "clang-tidy"
    pages = ROOT / "docs" / "reference"
    return {
        "clang-format": lambda: run_on(
            cpp, "clang-format", "--Werror", "-i" if fix else "--dry-run"
        ),
        "ruff check": lambda: run_on(
            python, "ruff", "check", "--quiet", "--fix" if fix else "--no-fix"
        ),
        "ruff format": lambda: run_on(
            python, "ruff", "format", "--quiet", *([] if fix else ["--diff"])
        ),
        "reference": lambda: (
            not any(map(pages.is_relative_to, paths)) or reference.check_pages(pages, build, fix)
        ),
        "mypy": lambda: run_on(typed, "mypy", "--no-error-summary"),
        "clang-tidy": lambda: tidy.Tidy(ROOT, build, cache).check(
            [file for file in cpp if file.suffix == ".cpp"]
        ),
    }


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        default=[ROOT],
        metavar="PATH",
        help="files or folders to check (default: all)",
    )
    parser.add_argument(
        "--fix",
        action="store_true",
        help="reformat, apply ruff's fixes and rewrite the reference pages",
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="FOLDER")
    arguments = parser.parse_args()

    paths = [path.resolve() for path in arguments.paths]
    for path in paths:
        if not (path.exists() and path.is_relative_to(ROOT)):
            parser.error(f"{path} is not a file or folder of the project")

    checks = get_checks(paths, arguments.build.resolve(), arguments.fix)
    failed = [name for name, check in checks.items() if not check()]
    print(f"lint: failed: {', '.join(failed)}" if failed else "lint: passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
