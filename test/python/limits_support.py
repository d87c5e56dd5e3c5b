"""Runs tools and functions in a child process, under caps on memory and CPU time."""

import contextlib
import inspect
import os
import re
import resource
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import amp_mlir

TOOLS = Path(amp_mlir.__path__[0]).parents[1] / "bin"

_PRELUDE = f"""
import os, resource, signal, sys, threading
from pathlib import Path
import numpy as np
import amp_mlir
sys.path.append({str(Path(__file__).parent)!r})
from limits_support import failure, megabytes, spare_memory
"""


def megabytes(field):
    return int(re.search(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


@contextlib.contextmanager
def spare_memory(spare):
    """Lets the address space grow by only so many MiB."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (int((megabytes("VmSize") + spare) * 2**20), limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def failure(function, *args, kind=amp_mlir.Error, **options):
    try:
        function(*args, **options)
    except kind as error:
        return str(error)
    raise AssertionError("it succeeded")


def capped(command, seconds=60, gibibytes=3, threads=2):
    """The arguments of `subprocess.run` or `Popen` for `command` under the caps."""
    caps = {resource.RLIMIT_AS: gibibytes << 30, resource.RLIMIT_CPU: seconds}
    caps[resource.RLIMIT_CORE] = 0

    # Each thread reserves address space, so their number must not depend on the machine.
    settings = {"OMP_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    settings["MALLOC_ARENA_MAX"] = "1"

    def apply():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        for kind, cap in caps.items():
            resource.setrlimit(kind, (cap, cap))

    arguments = {"args": list(map(str, command)), "preexec_fn": apply, "text": True}
    return arguments | {"env": os.environ | settings, "stderr": subprocess.PIPE}


def run_tool(name, *arguments):
    options = ["--mlir-disable-threading"] if name == "amp-opt" else []
    command = capped([TOOLS / name, *options, *arguments], seconds=20)
    return subprocess.run(**command, stdout=subprocess.DEVNULL, timeout=600, check=False)


def in_child(function, *arguments, status=0, **caps):
    """Runs `function`, which may use only its arguments and the names of the prelude."""
    source = textwrap.dedent(inspect.getsource(function))
    script = f"{_PRELUDE}\n{source}\n{function.__name__}(*{arguments!r})"
    command = capped([sys.executable, "-"], **caps)
    done = subprocess.run(**command, input=script, timeout=600, check=False)
    assert done.returncode == status, done.stderr[-3000:]
