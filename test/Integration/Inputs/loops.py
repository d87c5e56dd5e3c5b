"""Runs IR as plain scalar loops, lowered by upstream MLIR and compiled by llc.

Of amp-mlir, only --amp-decompose-dnn takes part.
"""

import ctypes
import math
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# NumPy has no bf16, so such values are held in f32.
DTYPES = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": np.float32,
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
}

TOSA_PASSES = (
    "--pass-pipeline=builtin.module(func.func(tosa-optional-decompositions, tosa-to-scf,"
    " tosa-to-linalg-named, tosa-to-linalg, tosa-to-tensor, tosa-to-arith, cse))"
)

BUFFER_PASSES = [
    f"--transform-preload-library=transform-library-paths={Path(__file__).with_name('softmax.mlir')}",
    "--transform-interpreter",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-bufferization-to-memref",
]

LOOP_PASSES = [
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--arith-expand=include-bf16",
    "--llvm-request-c-wrappers",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


@dataclass(frozen=True)
class TensorType:
    shape: tuple  # None stands for a dynamic size.
    element: str
    attributes: str = ""

    @staticmethod
    def parse_all(text):
        return [
            TensorType(
                tuple(None if size == "?" else int(size) for size in sizes.split("x")[:-1]),
                element,
                attributes,
            )
            for sizes, element, attributes in re.findall(
                r"tensor<((?:[\d?]+x)*)(\w+)>(?: \{([^}]*)\})?", text
            )
        ]


@dataclass(frozen=True)
class Function:
    name: str
    arguments: list
    results: list

    @staticmethod
    def parse_public(printed_ir):
        headers = re.findall(r"func\.func @(\w+)\((.*?)\) -> (.*) \{$", printed_ir, re.MULTILINE)
        return [
            Function(name, TensorType.parse_all(arguments), TensorType.parse_all(results))
            for name, arguments, results in headers
        ]


def run_tool(*command, stdin=None):
    process = subprocess.run(command, input=stdin, capture_output=True, check=False)
    if process.returncode != 0:
        shown = " ".join(map(str, command))
        raise RuntimeError(f"{shown} ended with {process.returncode}:\n{process.stderr.decode()}")
    return process.stdout


def descriptor_type(rank):
    fields = [
        ("allocated", ctypes.c_void_p),
        ("aligned", ctypes.c_void_p),
        ("offset", ctypes.c_int64),
        ("sizes", ctypes.c_int64 * rank),
        ("strides", ctypes.c_int64 * rank),
    ]
    return type("Descriptor", (ctypes.Structure,), {"_fields_": fields})


def to_storage(array, element):
    if element == "bf16":
        return np.array(array.view(np.uint32) >> 16, np.uint16)
    return array.copy()


def describe(array):
    descriptor = descriptor_type(array.ndim)(array.ctypes.data, array.ctypes.data, 0)
    descriptor.sizes[:] = array.shape
    descriptor.strides[:] = [math.prod(array.shape[i + 1 :]) for i in range(array.ndim)]
    return descriptor


def read_result(descriptor, element):
    dtype = np.dtype(np.uint16 if element == "bf16" else DTYPES[element])
    shape = tuple(descriptor.sizes)
    # Upstream may return a view of dynamic strides as it is, whatever the result's type says.
    strides = [stride * dtype.itemsize for stride in descriptor.strides]
    last = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    start = (descriptor.aligned or 0) + descriptor.offset * dtype.itemsize
    data = ctypes.string_at(start, last + dtype.itemsize if math.prod(shape) else 0)
    array = np.ndarray(shape, dtype, data, strides=strides).copy()
    if element == "bf16":
        array = np.asarray(array.astype(np.uint32) << 16).view(np.float32)
    return array


class Loops:
    """The functions of an IR file, compiled into `library`."""

    def __init__(self, source, library):
        ir = run_tool("amp-opt", source, "--amp-decompose-dnn")
        if b"tosa." in ir:
            ir = run_tool("mlir-opt", TOSA_PASSES, stdin=ir)
        self.link(run_tool("mlir-opt", *BUFFER_PASSES, *LOOP_PASSES, stdin=ir), library)

    def link(self, ir, library, *objects):
        ir = run_tool("mlir-translate", "--mlir-to-llvmir", stdin=ir)
        # The llc beside mlir-translate reads its IR, as a clang of another version may not.
        code = f"{library}.o"
        run_tool("llc", "-O0", "--relocation-model=pic", "--filetype=obj", "-o", code, stdin=ir)
        # Strided copies call into this library.
        libraries = Path(shutil.which("mlir-opt")).resolve().parent.parent / "lib"
        support = min(libraries.glob("libmlir_c_runner_utils.so*"))
        flags = ["-w", "-shared", "-fPIC", "-Wl,-Bsymbolic", f"-Wl,-rpath,{libraries}"]
        run_tool("clang", *flags, "-o", library, code, *objects, support, "-lm")
        self.library = ctypes.CDLL(str(library))

    def run(self, function, arguments):
        stored = [
            to_storage(array, type_.element)
            for array, type_ in zip(arguments, function.arguments, strict=True)
        ]
        fields = [
            (f"result{index}", descriptor_type(len(type_.shape)))
            for index, type_ in enumerate(function.results)
        ]
        results = type("Results", (ctypes.Structure,), {"_fields_": fields})()
        self.library[f"_mlir_ciface_{function.name}"](
            ctypes.byref(results), *(ctypes.byref(describe(array)) for array in stored)
        )
        return [
            read_result(getattr(results, name), type_.element)
            for (name, _), type_ in zip(fields, function.results, strict=True)
        ]
