"""Writes the inputs that a target starts from: seeds.py TARGET FOLDER."""

import io
import re
import struct
import sys
from pathlib import Path

import numpy as np

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
ARRAYS = [
    *(np.arange(6).reshape(2, 3).astype(code) for code in ("<f4", ">f8", "<f2", "i1", ">u8", "?")),
    np.asfortranarray(np.arange(-6, 6).reshape(2, 3, 2)),
    np.zeros((0, 2), "f4"),
    np.zeros(2, "V2"),
    np.array(1.5),
]


def texts(*patterns):
    return [path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def saved(save, *arguments, **keywords):
    stream = io.BytesIO()
    save(stream, *arguments, **keywords)
    return stream.getvalue()


def npy():
    for version in (1, 2, 3):
        for array in ARRAYS:
            yield saved(np.lib.format.write_array, array, (version, 0))


def npz():
    for save in (np.savez, np.savez_compressed):
        yield saved(save, ARRAYS[0])
        yield saved(save, x=ARRAYS[1], y=ARRAYS[2])


def cache():
    """An entry of each kind of field, in the order of CompiledCode.cpp."""

    def numbers(*values):
        return struct.pack(f"<{len(values)}q", *values)

    text = numbers(2) + b"ab"
    types = numbers(1, 1, 2, -1, 3)
    uses = numbers(1, 0, 0, 1, 0, 0, 0, 0, -1) + numbers(1, 0, 0, 1, 3)
    constants = numbers(1) + text + numbers(64, 1) + text
    yield text * 6 + numbers(1) + text + types * 3 + uses + numbers(-1) + constants


def dialects():
    """Each function of the dialects' tests, after the aliases of its file."""
    for text in texts(
        "test/Dialect/*/*.mlir",
        "test/Emulation/invalid.mlir",
        "test/Emulation/Inputs/*.mlir",
        "test/Transforms/Training/*-invalid.mlir",
    ):
        for part in text.split("// -----"):
            code = re.sub(r"(?m)^ *//.*\n", "", part)
            aliases = "".join(re.findall(r"(?m)^[!#]\w+ = .*\n", code))
            yield code
            for function in re.findall(r"(?ms)^func\.func @.*?^}\n", code):
                yield aliases + function


def nesting():
    yield '#a = [1, "\\"["] // (\n!t = tuple<i1>\n#b = [#a, #a, !t]\nmodule {\0"a.b"() ({'
    yield "#m = affine_map<(i) -> (i floordiv 2 <= -1\0 + i"
    # Bytecode with one attribute, in text: its size, and then its entry.
    yield b"ML\xefR\x0dMLIR\0" + b"\x03\x0b\x03\x01\x01\x03\x11" + b"\x82\x09\x05[[]]"


def old_syntax():
    yield "func @main() {\n  %0 = linalg.init_tensor [2] : tensor<2xf32>\n}"
    yield "%1 = tensor.expand_shape %0 [[0, 1]] : tensor<2xf32> into tensor<1x2xf32>"
    yield '%2 = "tosa.conv2d"(%0, %1, %b) // tosa.mul {shift = 0}'
    for encoding in ("utf-8-sig", "utf-16"):
        yield "func @main() // é\r\n".encode(encoding)


def policy():
    yield from texts("test/*/Inputs/*.yaml", "lib/Precision/*.yaml")
    for page in texts("docs/*.md"):
        yield from re.findall(r"(?s)```yaml\n(.*?)```", page)
    patterns = 'version: 1\r\noverrides:\r\n- {location: ["*.n*m$", "a\\\\*b*"], class: deny}'
    yield patterns
    yield patterns.encode("utf-16")


def stablehlo():
    for text in texts("test/Precision/StableHlo/*.mlir"):
        yield from re.findall(r"#stablehlo\.((?:dot|conv)<(?:->|[^>])*>)", text)


def checkpoint():
    """Whole files, and the JSON that gives a checkpoint its structure."""
    structure = '{"dict": [["a", {"tensor": "x"}], [1, {"list": [{"tuple": [null, 0.5]}]}]]}'
    yield structure
    header = (
        '{"__metadata__": {"contents": "amp-mlir.TrainStep", "version": "1", "crc32": "0"},'
        ' "x": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]}}'
    )
    yield struct.pack("<Q", len(header)) + header.encode() + bytes(8)
    yield header


SEEDS = {
    make.__name__.replace("_", "-"): make
    for make in (cache, checkpoint, dialects, nesting, npy, npz, old_syntax, policy, stablehlo)
}


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(dict.fromkeys(SEEDS[target]())):
        (folder / f"seed-{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)


if __name__ == "__main__":
    write_seeds(sys.argv[1], Path(sys.argv[2]))
