"""Starts the programs inside amp_mlir. It lies outside that package, which is slow to import."""

import os
import signal
import sys


def _start(tool: str) -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    path = os.path.join(os.path.dirname(__file__), "amp_mlir", "bin", tool)
    os.execv(path, [path, *sys.argv[1:]])


def amp_compile() -> None:
    _start("amp-compile")


def amp_opt() -> None:
    _start("amp-opt")


def amp_run() -> None:
    _start("amp-run")
