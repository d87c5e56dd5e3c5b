"""Upstream's plain loops, and how far rounding alone can move their results.

No fixed tolerance suits random graphs: it fails the ill-conditioned ones or hides faults
in the rest. So the loops can also run with a random error, as large as one rounding of the
type under test, on each value that an op reads or computes. A result may differ from the
undisturbed loops by MARGIN times the largest change that such trials cause.
"""

import ctypes
import re
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "Integration" / "Inputs"))
from loops import BUFFER_PASSES, LOOP_PASSES, TOSA_PASSES, Function, Loops, TensorType, run_tool

# Each type's largest rounding error: relative, and absolute among the subnormals.
ROUNDING = {"f32": (2.0**-23, 0.0), "bf16": (2.0**-8, 0.0), "f16": (2.0**-11, 2.0**-25)}

# The largest of 32 trials is about two standard deviations, so the bound is about eight.
TRIALS = 32
MARGIN = 4


def build_noise(folder):
    source, target = Path(__file__).with_name("noise.c"), folder / "noise.o"
    run_tool("clang", "-O2", "-fPIC", "-c", source, "-o", target)
    return target


def add_noise(ir):
    """Sends the inputs and the arithmetic of each linalg.generic through noise.c."""

    def call(function, name):
        return f"\n{name} = func.call @{function}(%exact{name[1:]}) : (f32) -> f32"

    def on_block(match):
        names = re.findall(r"(%in\w*): f32", match[0])
        header = re.sub(r"%(in\w*: f32)", r"%exact\1", match[0])
        return header + "".join(call("rounded", name) for name in names)

    def on_op(match):
        name, op = match.groups()
        function = "accumulated" if "%out" in op else "rounded"
        if re.match(r"math\.(exp|log|tanh|erf)", op):
            function = "approximated"
        return f"%exact{name[1:]} = {op}{call(function, name)}"

    ir = re.sub(r"\^bb0\(%in.*", on_block, ir)
    ir = re.sub(r"(%\w+) = ((?:arith\.(?:add|sub|mul|div)f|math\.\w+) .* : f32)", on_op, ir)
    functions = ("rounded", "accumulated", "approximated")
    declarations = "".join(f"llvm.func @{name}(f32) -> f32\n" for name in functions)
    ir = re.sub(r"func\.call (@(?:rounded|accumulated|approximated))", r"llvm.call \1", ir)
    return ir.replace("module {\n", "module {\n" + declarations, 1)


class Reference(Loops):
    """Some graphs, compiled together by upstream's passes alone."""

    def __init__(self, graphs, library, noise):
        ir = "".join(graph.text for graph in graphs).encode()
        ir = run_tool("mlir-opt", TOSA_PASSES, stdin=ir)
        ir = run_tool("mlir-opt", *BUFFER_PASSES, "--linalg-generalize-named-ops", stdin=ir)
        ir = run_tool("mlir-opt", *LOOP_PASSES, stdin=add_noise(ir.decode()).encode())
        self.link(ir, library, noise)
        self.library.beginTrial.argtypes = ctypes.c_uint64, ctypes.c_double, ctypes.c_double

    def results(self, graph, type_name, trial=0):
        self.library.beginTrial(trial, *ROUNDING[type_name])
        function = Function(graph.name, *map(TensorType.parse_all, graph.types))
        return self.run(function, graph.arguments)

    def judge(self, graph, type_name, results):
        """Returns what is wrong, if anything, and whether rounding swamps a result."""
        expected = self.results(graph, type_name)
        errors, bounds, sizes = [], [], []
        for index, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
            if actual.shape != wanted.shape:
                return f"result {index} has the shape {actual.shape}, not {wanted.shape}", False
            if not np.isfinite(wanted).all():
                return None, True
            errors.append(distance(actual, wanted))
            sizes.append(np.abs(wanted).max())
            # The result's own rounding.
            bounds.append(ROUNDING[type_name][0] * sizes[-1])
        errors, bounds = np.array(errors), MARGIN * np.array(bounds, float)
        # The bounds only grow, so the trials stop once they are met.
        for trial in range(1, TRIALS + 1):
            if (errors <= bounds).all():
                break
            moves = map(distance, self.results(graph, type_name, trial), expected)
            bounds = np.maximum(bounds, MARGIN * np.array(list(moves)))
        for index in np.flatnonzero(errors > bounds):
            figures = f"{errors[index]:.3g}, above the bound of {bounds[index]:.3g}"
            return f"result {index}, of size {sizes[index]:.3g}, is off by {figures}", False
        return None, bool((errors > 0.1 * np.array(sizes)).any())


def distance(actual, expected):
    return np.nan_to_num(np.abs(actual.astype(float) - expected).max(), nan=np.inf, posinf=np.inf)
