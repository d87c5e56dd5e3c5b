# RUN: %{script}
"""Stacks, folders and random draws of samples, and the files that --compare writes."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from amp_run import LAYER, run


def compare(*flags, **options):
    return json.loads(run(LAYER, "--type=f16", "--compare-json=-", *flags, **options).stdout)


def expect(message, *flags):
    before = sorted(Path().iterdir())
    printed = run(LAYER, "--type=f16", *flags, status=1).stderr.decode()
    assert message in printed, printed
    assert sorted(Path().iterdir()) == before


rng = np.random.default_rng(0)
x, w = np.float32(rng.normal(size=(5, 32, 64))), np.float32(rng.normal(size=(5, 64, 48)))
np.save("x.npy", x)
np.save("w.npy", w[0])
np.save("ws.npy", w)
np.save("other.npy", np.asfortranarray(x.astype(">f8")))
Path("folder").mkdir()
Path("folder/notes.txt").touch()
for index in (3, 0, 4, 1, 2):
    np.save(f"folder/{index}.npy", x[index])


def check(found, x, w):
    exact = np.maximum(np.float64(x) @ w, 0)
    narrow = np.maximum(np.float64(np.float16(x)) @ np.float16(w), 0)
    assert found["samples"] == len(x)
    np.testing.assert_allclose(found["ops"][0]["max"], exact.max(), rtol=1e-5)
    error = np.linalg.norm(narrow - exact) / np.linalg.norm(exact)
    np.testing.assert_allclose(found["results"][0]["relative_error"], error, rtol=1e-3)


for name in ("x.npy", "other.npy", "folder"):
    check(compare(f"--input={name}", "--input=ws.npy"), x, w)
check(compare("--input=/dev/stdin", "--input=w.npy", input=Path("x.npy").read_bytes()), x, w[0])
check(compare("--input=folder", "--input=w.npy", "--samples=2", "--output=y.npy"), x[:2], w[0])
np.testing.assert_allclose(np.load("y.npy"), np.maximum(x[0] @ w[0], 0), atol=0.05)

# Random samples differ from each other, and the first is that of a plain run.
one, many = compare("--output=y.npy"), compare("--samples=6", "--output=z.npy")
assert (one["samples"], many["samples"]) == (1, 6)
assert one["results"][0]["relative_error"] != many["results"][0]["relative_error"]
np.testing.assert_array_equal(np.load("y.npy"), np.load("z.npy"))
assert compare("--input=folder/0.npy", "--samples=6")["samples"] == 1

# A policy in a pipe holds for each compilation.
policy = b"version: 1\noverrides:\n  - {location: dense, class: deny}\n"
assert not any(op["is_narrow"] for op in compare("--policy=/dev/stdin", input=policy)["ops"])

np.save("few.npy", w[:2])
np.save("none.npy", x[:0])
np.save("huge.npy", np.float64(x) * [[[1]], [[1]], [[1e300]], [[1]], [[1]]])
Path("short.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
Path("empty").mkdir()
np.save("folder/5.npy", w[0])
expect("'x.npy' holds 5, and 'few.npy' holds 2", "--compare", "--input=x.npy", "--input=few.npy")
expect("--samples is 6, but 'x.npy' holds only 5", "--compare", "--input=x.npy", "--samples=6")
expect("'none.npy' holds no samples", "--compare", "--input=none.npy")
expect("sample 2 of 'huge.npy' has the value", "--html=x.html", "--input=huge.npy")
expect("'short.npy' is truncated", "--compare", "--input=short.npy")
expect("the folder 'empty' has no .npy file", "--compare", "--input=empty")
expect("'folder/5.npy' has the wrong shape", "--compare-json=x.json", "--input=folder")
expect("only --compare and --tune take several samples", "--input=x.npy")
expect("--samples needs --compare or --tune", "--samples=2")
expect("--samples must be at least 1", "--compare", "--samples=0")
expect("--tune needs a budget", "--tune")
expect("--max-error must be a finite number", "--tune", "--max-error=nan")
expect("need --tune", "--max-error=1")
expect("--bench does not go with --tune", "--tune", "--max-error=1", "--bench")
expect("the page: cannot write 'no/x.html'", "--html=no/x.html", "--entry=missing")
expect("the tuned policy: cannot write 'no/x'", "--tune", "--max-error=1", "--tuned-policy=no/x")
expect("the comparison goes there", "--html=x", "--compare-json=./x")
expect("result 0 goes there", "--html=-", "--output=-")

# The policy alone goes to standard output.
done = run(LAYER, "--type=f16", "--tune", "--max-error=0")
Path("tuned.yaml").write_bytes(done.stdout)
assert b"Only f32" in done.stderr
assert compare("--policy=tuned.yaml")["results"][0]["relative_error"] == 0


def measure_peak(count):
    """The peak resident memory in bytes, with 128 KB in each sample."""
    np.lib.format.open_memmap("big.npy", "w+", np.float32, (count, 512, 64))
    command = "amp-run", "big.mlir", "--type=bf16", "--compare", "--input=big.npy"
    # AddressSanitizer otherwise holds on to what is freed.
    environment = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    Path("big.npy").unlink()
    assert status == 0
    return usage.ru_maxrss * 1024


Path("big.mlir").write_text(LAYER.read_text().replace("<32x", "<512x"))
small, large = measure_peak(10), measure_peak(1000)
print("peak memory:", small, large)
assert large - small < 16 << 20
