# RUN: %{script}
"""Output files are written all together or not at all."""

import io
import os
import resource
from pathlib import Path

import numpy as np
from amp_run import IDENTITIES, assert_same, run


def run_pair(first, second, **options):
    outputs = f"--output={first}", f"--output={second}"
    return run(IDENTITIES, "--entry=pair", "--input=x.npy", *outputs, **options)


def snapshot():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def expect_failure(cause, first, second, **options):
    before = snapshot()
    message = run_pair(first, second, status=1, **options).stderr.decode()
    assert f"result 1: cannot write '{second}': {cause}" in message, message
    assert snapshot() == before


def limit_file_size():
    # libomp needs 1024 bytes in /dev/shm. Under a lower limit it leaves an empty file there,
    # which crashes the next process that gets the same id.
    resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))


x = np.float32([1, 2])
np.save("x.npy", x)
old = Path("old.npy")
old.write_text("an earlier result")
Path("link.npy").symlink_to(old)
Path("50%").mkdir()

expect_failure("No such file or directory", old, "missing/y.npy")
expect_failure("No such file or directory", old, "")
expect_failure("Not a directory", old, "x.npy/y.npy")
expect_failure("Is a directory", old, "50%")
expect_failure("File name too long", old, "y" * 300)
expect_failure("an earlier result goes there", "new.npy", "50%/../new.npy")
expect_failure("an earlier result goes there", old, "link.npy")

# The first result fits, and the second fails halfway.
expect_failure("File too large", old, "new.npy", preexec_fn=limit_file_size)
expect_failure("File too large", "new.npy", old, preexec_fn=limit_file_size)

# A file is replaced through its link, keeps its mode, and leaves nothing beside it.
old.chmod(0o600)
assert run_pair("link.npy", "50%/y.npy").stdout == b""
assert_same(np.load(old), x)
assert np.load("50%/y.npy").shape == (1000,)
assert Path("link.npy").is_symlink()
assert old.stat().st_mode & 0o777 == 0o600
assert set(map(str, snapshot())) == {"x.npy", "old.npy", "link.npy", "50%/y.npy"}

# An input may be its own output.
run_pair("x.npy", old)
assert_same(np.load("x.npy"), x)

# Nothing else that is read is replaced.
Path("own.mlir").write_text(Path(IDENTITIES).read_text())
Path("own.yaml").write_text("version: 1")
reads = "own.mlir", "--entry=pair", "--policy=own.yaml", "--input=x.npy"
before = snapshot()
for flags, message in [
    (["--report=own.mlir"], "the report would overwrite the IR in 'own.mlir'"),
    (["--html=./own.yaml"], "the page would overwrite the policy"),
    (["--compare-json=x.npy"], "the comparison would overwrite an input"),
    (["--output=own.mlir", "--output=y.npy"], "result 0 would overwrite the IR"),
    (["--tune", "--max-error=1", "--tuned-policy=own.mlir"], "would overwrite the IR"),
]:
    assert message in run(*reads, *flags, status=1).stderr.decode()
assert snapshot() == before

# A link may lead to a file that is not there yet.
Path("50%/ahead.npy").symlink_to("../later.npy")
run_pair("50%/ahead.npy", old)
assert_same(np.load("later.npy"), x)

# Standard output and pipes are written in place.
os.mkfifo("pipe")
with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
    assert_same(np.load(io.BytesIO(run_pair("-", "pipe").stdout)), x)
    assert_same(np.load(io.BytesIO(pipe.read())), np.load(old))
