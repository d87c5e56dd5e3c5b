"""A plain virtual environment, in which commands see nothing of the toolchain or the checkout."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--venv",
        type=Path,
        default=Path(os.environ.get("AMP_CACHE_DIR", ROOT / "build"), "wheel-venv"),
        metavar="FOLDER",
        help="the virtual environment, which is kept (default: %(default)s)",
    )


class Venv:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.python = self.folder / "bin/python"

    def create(self, python: str) -> None:
        subprocess.run([python, "-I", "-m", "venv", self.folder], check=True)

    def pip(self, *arguments: str | Path) -> None:
        # It keeps the caller's variables, which may name an index or a proxy.
        if subprocess.run([self.python, "-I", "-m", "pip", "--quiet", *arguments]).returncode:
            sys.exit("error: pip failed")

    def run(self, *command: str | Path, cwd: Path | None = None, **variables: str) -> str:
        """Returns the output of a command that has no variables but PATH and those given."""
        variables["PATH"] = f"{self.folder}/bin:/usr/bin:/bin"
        result = subprocess.run(
            command, cwd=cwd or self.folder, env=variables, capture_output=True, text=True
        )
        if result.returncode:
            words = " ".join(map(str, command))
            sys.exit(f"{result.stdout}{result.stderr}error: status {result.returncode}: {words}")
        return result.stdout
