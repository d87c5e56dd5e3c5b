"""Runs amp-opt with a policy, and reads its report."""

import json
import subprocess
from pathlib import Path

INPUTS = Path(__file__).parent
NETWORK = INPUTS / "network.mlir"
SUITE, COMPILER = "amp-mixed-precision", "amp-to-onednn"


def opt(*arguments, succeeds=True):
    run = subprocess.run(
        ["amp-opt", *arguments], capture_output=True, encoding="utf-8", errors="replace", timeout=60
    )
    assert run.returncode == (0 if succeeds else 1), (arguments, run.returncode, run.stderr)
    return run


def save(name, contents):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return name


def overrides(*entries):
    return "version: 1\noverrides:\n" + "".join(f"- {{{entry}}}\n" for entry in entries)


def report(policy, pipeline=SUITE, source=NETWORK, type="bf16"):
    """The report, with the output IR as `ir`."""
    flag = f"--{pipeline}=type={type} policy={save('policy.yaml', policy)} report=report.json"
    ir = opt(source, flag, "--mlir-print-debuginfo").stdout
    assert not any(mark in ir for mark in ("amp.override", "amp.policy", "amp.report")), ir
    return json.loads(Path("report.json").read_bytes()) | {"ir": ir}


def products(report):
    """For each contraction in order, the reason for its types."""
    return [op["reason"] for op in report["ops"] if "flops" in op]


def expect(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"
