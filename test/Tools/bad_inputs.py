# RUN: %{script}
"""A bad array gets a message with its argument, file and cause, and no output."""

from pathlib import Path

import numpy as np
from amp_run import IDENTITIES, run, write_npy

path = Path("x.npy")


def expect(cause, array=None, entry="f32"):
    if array is not None:
        np.save(path, array)
    flags = "--type=f32", f"--entry={entry}", f"--input={path}", "--output=y.npy"
    message = run(IDENTITIES, *flags, status=1).stderr.decode()
    assert message.startswith("amp-run: error: argument 0 ("), message
    assert f"'x.npy'{'' if cause[0] == ':' else ' '}{cause}" in message, message
    assert [file for file in Path().iterdir() if file != path] == []


def header(shape):
    return b"{'descr': '<f4', 'fortran_order': False, 'shape': %s}" % shape


expect(": No such file or directory")
path.mkdir()
expect(": Is a directory")
path.rmdir()

# Other formats.
path.write_bytes(b"")
expect("is empty")
path.write_text("1.0,2.0\n")
expect("is not a .npy file")

# The wrong shape or type.
expect("has the wrong shape, (2, 2)", np.zeros((2, 2), np.float32))
expect("has the wrong shape, ()", np.float32(1))
expect("has the wrong shape, (2, 4, 3)", np.zeros((2, 4, 3), np.float32), "cube")
expect("has int64 elements, not f32", np.int64([1]))
expect("has float32 elements, not i64", np.float32([1]), "i64")
expect("has void16 elements, not f32", np.zeros(1, "V2"))
expect("has the unsupported element type '<c8'", np.complex64([1]))
expect("has the unsupported element type '<U1'", np.array(["a"]))
expect("holds pickled Python objects", np.array([{}]))
expect("holds records", np.zeros(1, [("a", "f4")]))

# Values that a conversion would change.
cube = np.zeros((2, 3, 4), order="F")
cube[1, 0, 2] = 1e300
expect("has the value 1e+300 at (1, 0, 2), which does not fit in f32", cube, "cube")
expect("has the value 70000 at (0)", np.float32([7e4]), "f16")
expect("has the value 2147483648 at (1)", np.int64([0, 2**31]), "i32")
expect("has the value 9223372036854775808 at (0)", np.uint64([2**63]), "i64")
expect("has the value -1 at (0)", np.int8([-1]), "ui8")
expect("has the value 2 at (0)", np.int8([2]), "i1")

# Damaged files.
np.save(path, np.zeros(4, np.float32))
whole = path.read_bytes()
for size in (6, 9, 40):
    path.write_bytes(whole[:size])
    expect("is truncated: it ends inside its header")
path.write_bytes(whole[:-1])
expect("is truncated: it has 15 bytes of data, but float32 of shape (4) takes 16")
path.write_bytes(whole + whole)
expect("is too long")
path.write_bytes(b"\x93NUMPY\x02\x00\xff\xff\xff\xff")
expect("has a header of 4294967295 bytes")
write_npy(header(b"(0,)"), version=b"\x04\x00")
expect("has format version 4.0")
write_npy(header(b"(1000000000000000,)"))
expect("is truncated: it has 0 bytes")
write_npy(header(b"(0, 4294967296, 4294967296)"))
expect("has the impossibly large shape")
write_npy(b"{'descr': '<f4', 'shape': (0,)}")
expect("has no 'fortran_order' in its header")
for text, place in (
    (header(b"(-1,)"), '"-1,)}"'),
    (header(b"(99999999999999999999,)"), '"9999'),
    (header(b"(0,), 'shape': (0,)"), "\"'shape'"),
    (header(b"(0,)") + b"\xff", '"\\377"'),
    (b"{'descr': '<f4", "its end"),
):
    write_npy(text)
    expect(f"has a malformed header, at {place}")
