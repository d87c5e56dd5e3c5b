"""What the tests of amp-run that are written in Python share."""

import subprocess
from pathlib import Path

import numpy as np

IDENTITIES = Path(__file__).with_name("identities.mlir")
LAYER = Path(__file__).with_name("layer.mlir")


def run(*arguments, status=0, **options):
    done = subprocess.run(["amp-run", *arguments], capture_output=True, check=False, **options)
    assert done.returncode == status, (arguments, done.returncode, done.stderr)
    return done


def echo(entry, array=None):
    """What an identity function makes of `array`, or else of the file x.npy."""
    if array is not None:
        np.save("x.npy", array)
    run(IDENTITIES, f"--entry={entry}", "--input=x.npy", "--output=y.npy")
    return np.load("y.npy")


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def write_npy(header, data=b"", version=b"\x01\x00"):
    """Writes x.npy from the parts of the format."""
    length = len(header).to_bytes(2 if version[0] == 1 else 4, "little")
    Path("x.npy").write_bytes(b"\x93NUMPY" + version + length + header + data)
