# RUN: %{script}
"""Archives as NumPy writes them, and which array becomes which argument."""

import io
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
from amp_run import IDENTITIES, LAYER, assert_same, run

TYPES = ", ".join(["tensor<2xf32>"] * 3)
THREE = f"""func.func @main(%a: tensor<2xf32>, %b: tensor<2xf32>,
    %arg2: tensor<2xf32> loc("côté")) -> ({TYPES}) {{
  return %a, %b, %arg2 : {TYPES}
}}"""
Path("three.mlir").write_text(THREE, encoding="utf-16")
A, B, C = np.arange(6, dtype=np.float32).reshape(3, 2)
path = Path("x.npz")


def expect_all(*inputs, **options):
    """The three arguments must be A, B and C. Gives the notes."""
    flags = (f"--input={each}" for each in inputs)
    done = run("three.mlir", "--type=f32", *flags, "--output=y.npz", **options)
    with np.load("y.npz") as results:
        assert list(results) == ["arr_0", "arr_1", "arr_2"]
        assert_same(np.array(list(results.values())), np.array([A, B, C]))
    return done.stderr.decode()


def refuse(message, input="x.npz", source=("three.mlir",)):
    error = run(*source, f"--input={input}", status=1).stderr.decode()
    assert message in error, (message, error)


def to_npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def write_zip(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        archive.comment = b"a comment"
        for name, contents in members.items():
            archive.writestr(name, contents)


for save in (np.savez, np.savez_compressed):
    save(path, A.astype(">f8"), B.astype("f2"), C)
    assert expect_all(path) == ""
    save(path, côté=C, labels=np.zeros(9), b=B, a=A)
    assert expect_all(path) == ""
expect_all("/dev/stdin", input=path.read_bytes())
expect_all("x.npz:a", "x.npz:b", "x.npz:côté")
Path("y.npz").rename("a: b.npz")
expect_all("a: b.npz")
np.savez(path, côté=C, b=B)
expect_all("a: b.npz:arr_0", path)
np.savez(path, z=A, y=B, x=C)
assert "go in its order: 'z', 'y', 'x'" in expect_all(path)
np.savez(path, arr_2=C, arr_1=B, arr_0=A)
expect_all(path)

# With these limits, a small archive has the records of one above 4 GiB.
limits = zipfile.ZIP64_LIMIT, zipfile.ZIP_FILECOUNT_LIMIT
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
np.savez_compressed(path, A, B, C)
zipfile.ZIP64_LIMIT, zipfile.ZIP_FILECOUNT_LIMIT = limits
assert b"PK\6\6" in path.read_bytes()
expect_all(path)

run("three.mlir", "--input=x.npz", "--output=a.npy", "--output=b.NPZ", "--output=c.npy")
assert_same(np.load("b.NPZ")["arr_0"], B)

# A member may be a stack of samples.
random = np.random.default_rng(0)
x, w = random.normal(size=(9, 32, 64)), random.normal(size=(64, 48))
np.save("x.npy", x)
np.save("w.npy", w)
flags = LAYER, "--type=bf16", "--compare"
expected = run(*flags, "--input=x.npy", "--input=w.npy").stdout
assert b"9 samples" in expected, expected
for save, stack in ((np.savez, x), (np.savez_compressed, np.asfortranarray(x))):
    save(path, w=w, x=stack)
    assert run(*flags, "--input=x.npz").stdout == expected
refuse("only --compare and --tune take several samples", source=[LAYER])

# What is ambiguous.
np.savez(path, A, B, other=C)
refuse("with and without names ('other', 'arr_0', 'arr_1'), so their order is ambiguous")
np.savez(path, arr_0=A, arr_2=C)
refuse("has 'arr_2' in the place of 'arr_1'")
np.savez(path, arr_1=B)
refuse("has 'arr_1' in the place of 'arr_0'")
np.savez(path, a=A, label=B)
refuse("only some of its arrays ('a', 'label') are named after arguments")
np.savez(path, b=B, other=A)
refuse("'b' is argument 1 by its name and 0 by its place: pick each array, as in --input=x.npz:b")
refuse("has no array 'c', but 'b', 'other'", "x.npz:c")
refuse("'x.npy' is not a .npz file, so it has no array 'a'", "x.npy:a")
np.savez(path, A, A, A, A)
refuse("holds 4 arrays ('arr_0', 'arr_1', 'arr_2', 'arr_3'), but there is room for only 3")

# What is no array of numbers.
np.savez(path)
refuse("holds no arrays")
np.savez_compressed(path, a=np.array([{}, {}]))
refuse("'x.npz:a' holds pickled Python objects")
write_zip({"model/data.pkl": pickle.dumps(A)})
refuse("holds pickled data, as torch.save writes it")
path.write_bytes(pickle.dumps(A))
refuse("is a pickle")
write_zip({"notes.txt": b""})
refuse("'notes.txt' is not a .npy file")
np.savez(path, np.int64([2**31]))
refuse("value 2147483648 at (0), which does not fit in i32", source=[IDENTITIES, "--entry=i32"])

# Damage, at offsets from the member's entry in the directory.
for method, offset, patch, message in [
    (zipfile.ZIP_STORED, -1, b"\x55", "its checksum does not match"),
    (zipfile.ZIP_DEFLATED, 16, bytes(4), "its checksum does not match"),
    (zipfile.ZIP_DEFLATED, 24, struct.pack("<I", 2**31), "claims 2147483648 bytes"),
    (zipfile.ZIP_DEFLATED, 24, struct.pack("<I", 999), "does not decompress to its 999 bytes"),
    (zipfile.ZIP_STORED, 42, struct.pack("<I", 2**31), "is not where its directory says"),
    (zipfile.ZIP_STORED, 8, b"\1", "is encrypted"),
    (zipfile.ZIP_STORED, 10, b"\14", "method 12, not deflate"),
    (zipfile.ZIP_STORED, 0, b"?", "its directory is malformed"),
]:
    write_zip({"a.npy": to_npy(A)}, method)
    whole = path.read_bytes()
    start = whole.index(b"PK\1\2") + offset
    path.write_bytes(whole[:start] + patch + whole[start + len(patch) :])
    refuse(message)
path.write_bytes(whole[:100])
refuse("is truncated")

# A large member's header is judged before the rest, whose checksum is wrong here.
write_zip({"a.npy": to_npy(np.zeros(10**6, np.float32))}, zipfile.ZIP_DEFLATED)
damaged = bytearray(path.read_bytes())
damaged[damaged.index(b"PK\1\2") + 16] ^= 1
path.write_bytes(damaged)
refuse("has the wrong shape, (1000000)")
