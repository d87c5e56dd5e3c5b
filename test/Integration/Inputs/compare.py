"""Checks each public function of an IR file against plain loops, on seeded inputs.

Floats are uniform in [-1, 1) and integers in [0, 8). An argument marked
`test.positive` is in [0.5, 1.5), and one marked `test.special` begins with NaN,
infinities and zeros. The f32 constants `dense_resource<random>` and
`dense_resource<positive>` are filled in the same way.

Integers, shapes, NaNs and infinities must be equal. For other floats the largest
error, relative to the result's largest magnitude, must be within TOLERANCES for
both the type under test and the result's own.
"""

import argparse
import re
import shlex
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from loops import DTYPES, Function, Loops, TensorType, run_tool

# A narrow type gets 8 roundings' worth. f32 gets 84, for long sums in another
# order and for polynomial approximations.
TOLERANCES = {"f64": 1e-13, "f32": 5e-6, "f16": 8 * 2.0**-11, "bf16": 8 * 2.0**-8}


def make_array(rng, type_, dynamic_size):
    shape = [dynamic_size if size is None else size for size in type_.shape]
    dtype = DTYPES[type_.element]
    if type_.element not in TOLERANCES:
        return np.array(rng.integers(0, 2 if type_.element == "i1" else 8, shape), dtype)
    low, high = (0.5, 1.5) if "positive" in type_.attributes else (-1, 1)
    array = np.array(rng.uniform(low, high, shape), dtype)
    if "special" in type_.attributes:
        array.flat[:5] = [np.nan, np.inf, -np.inf, 0.0, -0.0]
    if type_.element == "bf16":
        array.view(np.uint32)[...] &= 0xFFFF0000
    return array


def fill_constants(printed_ir):
    rng = np.random.default_rng(0)

    def fill(match):
        kind, written_type = match.groups()
        (type_,) = TensorType.parse_all(f"{written_type} {{{kind}}}")
        return f'dense<"0x{make_array(rng, type_, None).tobytes().hex()}"> : {written_type}'

    return re.sub(r"dense_resource<(random|positive)> : (tensor<\w+>)", fill, printed_ir)


class AmpRun:
    def __init__(self, source, type_name):
        self.source = source
        self.type_name = type_name

    def run(self, function, arguments):
        folder = self.source.parent
        command = ["amp-run", self.source, f"--type={self.type_name}", f"--entry={function.name}"]
        for index, array in enumerate(arguments):
            np.save(folder / f"input{index}.npy", array)
            command.append(f"--input={folder}/input{index}.npy")
        outputs = [folder / f"output{index}.npy" for index in range(len(function.results))]
        run_tool(*command, *(f"--output={path}" for path in outputs))
        return [np.load(path) for path in outputs]


def find_mismatch(actual, expected, element, type_name):
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return f"is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    if element not in TOLERANCES:
        return None if np.array_equal(actual, expected) else f"is\n{actual}\nnot\n{expected}"
    finite = np.isfinite(expected)
    if not np.array_equal(actual[~finite], expected[~finite], equal_nan=True):
        return f"has {actual[~finite]} in place of {expected[~finite]}"
    actual, expected = actual[finite].astype(np.float64), expected[finite].astype(np.float64)
    error = np.abs(actual - expected).max(initial=0)
    tolerance = TOLERANCES[element]
    if type_name != "f32":
        tolerance = max(tolerance, TOLERANCES[type_name])
    bound = tolerance * np.abs(expected).max(initial=0)
    return None if error <= bound else f"is off by {error:.3g}, above the bound of {bound:.3g}"


def check_function(function, subject, reference, type_name, dynamic_size):
    """Yields a message for each result that is wrong."""
    rng = np.random.default_rng(zlib.crc32(function.name.encode()))
    arguments = [make_array(rng, type_, dynamic_size) for type_ in function.arguments]
    expected = reference.run(function, arguments)
    try:
        actual = subject.run(function, arguments)
    except RuntimeError as error:
        yield str(error)
        return
    for index, type_ in enumerate(function.results):
        if mismatch := find_mismatch(actual[index], expected[index], type_.element, type_name):
            yield f"result {index} {mismatch}"


def make_subject(options, source, type_name):
    if options.via:
        flags = shlex.split(options.via.replace("TYPE", type_name))
        transformed = source.with_name(f"{type_name}.mlir")
        run_tool("amp-opt", source, *flags, "-o", transformed)
        source = transformed
    return Loops(source, source.with_suffix(".so")) if options.loops else AmpRun(source, type_name)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--types", nargs="+", default=["f32", "bf16", "f16"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[3], help="of dynamic dimensions")
    parser.add_argument("--via", help="amp-opt's flags for a first step; TYPE stands for the type")
    parser.add_argument("--loops", action="store_true", help="run by plain loops, not by amp-run")
    parser.add_argument("--only", default=".*", help="a pattern for the functions' names")
    options = parser.parse_args()
    if options.loops and not options.via:
        parser.error("--loops without --via would compare the reference with itself")
    return options


def main(options, folder):
    printed = fill_constants(run_tool("amp-opt", options.file).decode())
    functions = [f for f in Function.parse_public(printed) if re.fullmatch(options.only, f.name)]
    if not functions:
        return f"{options.file} has no function to check"
    source = folder / "source.mlir"
    source.write_text(printed)
    reference = Loops(source, folder / "reference.so")

    failures = []
    for type_name in options.types:
        subject = make_subject(options, source, type_name)
        for function in functions:
            is_dynamic = any(None in type_.shape for type_ in function.arguments)
            for size in options.sizes if is_dynamic else [None]:
                case = f"@{function.name} in {type_name}" + (f", size {size}" if is_dynamic else "")
                messages = check_function(function, subject, reference, type_name, size)
                failures += [f"{case}: {message}" for message in messages]
    return "\n".join(failures) or 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(parse_options(), Path(scratch)))
