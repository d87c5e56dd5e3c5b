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

# Standard output and pipes are written in place.
os.mkfifo("pipe")
with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
    assert_same(np.load(io.BytesIO(run_pair("-", "pipe").stdout)), x)
    assert_same(np.load(io.BytesIO(pipe.read())), np.load(old))
