"""Installs the wheel in a plain virtual environment, and checks it without and with PyTorch."""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import wheel_venv
from wheel_venv import ROOT, Venv

LAYER = ROOT / "test/Tools/Inputs/layer.mlir"
HOST = r"""
#include "layer.h"
#include <amp/Runtime/Runtime.h>
#include <stdio.h>

int main(void) {
  static float x[32 * 64], w[64 * 48];
  for (int i = 0; i < 64 * 48; ++i)
    x[i % (32 * 64)] = 2, w[i] = 3;
  AmpValue arguments[] = {{x, {32, 64}}, {w, {64, 48}}}, result;
  AmpLibraryError error;
  layer_model *model;
  ampSetThreadCount(2);
  if (layer_load(&model, &error) || layer_prepare(model, arguments, &error) ||
      layer_run(model, arguments, &result, &error)) {
    puts(error.message);
    return 1;
  }
  printf("%g on %d threads\n", ((float *)result.data)[32 * 48 - 1], ampQueryThreadCount());
}
"""
DEMO_PACKAGES = ("pillow", "scikit-learn", "transformers")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev wheel check", description=__doc__)
    add = parser.add_argument
    add("--python", help="a Python from outside conda, to make the environment if it is missing")
    add("--installed", action="store_true", help="check what the environment has, not dist's wheel")
    add("--torch", metavar="VERSION", help="the version of PyTorch (default: pip's choice)")
    wheel_venv.add_options(parser)
    options = parser.parse_args()
    if not options.python and not (options.venv / "pyvenv.cfg").exists():
        parser.error(f"there is no environment in {options.venv}: name a Python with --python")
    return options


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"error: {problem}")


class Checks:
    def __init__(self, venv: Venv, scratch: Path) -> None:
        self.venv, self.scratch = venv, scratch
        found = list(venv.folder.glob("lib/python*/site-packages/amp_mlir"))
        require(found, f"amp-mlir is not installed in {venv.folder}")
        self.package = found[0]

    def run(self, *command: str | Path, **variables: str) -> str:
        return self.venv.run(*command, cwd=self.scratch, **variables)

    def files(self) -> None:
        """It has stubs, headers and licence notices, and its run paths are relative."""
        for name in ("py.typed", "_native.pyi", "include/amp/Runtime/Runtime.h"):
            require((self.package / name).is_file(), f"{name} is missing")
        notices = next(self.package.parent.glob("amp_mlir-*.dist-info")) / "licenses"
        index = dict(
            line.split(": ") for line in (notices / "BUNDLED.txt").read_text().splitlines()
        )
        index["libAmpRuntime.so"] = index["libamp-cxxabi.so"] = "LICENSE"
        libraries = list(self.package.glob("lib/*"))
        for library in libraries:
            names = index.get(library.name, "missing").split()
            require(all((notices / name).is_file() for name in names), f"{library} has no notice")
        for binary in [*libraries, *self.package.glob("bin/*"), *self.package.glob("*.so")]:
            dynamic = self.run(shutil.which("llvm-readelf") or "readelf", "-d", binary)
            paths = ":".join(re.findall(r"Library r\w*path: \[(.*)\]", dynamic)).split(":")
            require(all(each.startswith("$ORIGIN") for each in paths), f"{binary} has {paths}")

    def tools(self) -> None:
        """The tools are on PATH, and a C program loads what amp-compile writes."""
        mixed = self.run("amp-opt", LAYER, "--amp-mixed-precision=type=bf16")
        require("xbf16>" in mixed, "amp-opt narrowed nothing")
        random = np.random.default_rng(0)
        x, w = (random.standard_normal(shape, np.float32) for shape in [(32, 64), (64, 48)])
        np.save(self.scratch / "x.npy", x)
        np.save(self.scratch / "w.npy", w)
        self.run("amp-run", LAYER, "--type=f32", "--input=x.npy", "--input=w.npy", "--output=y.npy")
        np.testing.assert_allclose(np.load(self.scratch / "y.npy"), np.maximum(x @ w, 0), atol=1e-4)

        self.run("amp-compile", LAYER, "--type=f32", "-o", "layer.so")
        (self.scratch / "host.c").write_text(HOST)
        include, lib = self.package / "include", self.package / "lib"
        runtime = [f"-I{include}", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lAmpRuntime"]
        self.run("cc", "host.c", "./layer.so", *runtime, "-o", "host")
        require(self.run("./host") == "384 on 2 threads\n", "the C program's result is wrong")

    def probe(self, *modules: str) -> None:
        trace = Path(tempfile.mkdtemp(dir=self.scratch), "bindings")
        script = ROOT / "scripts/wheel_probe.py"
        debug = {"LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": str(trace)}
        loaded = self.run("python", "-I", script, LAYER, *modules, **debug).splitlines()
        for kind in (r"lib(gomp|iomp5|omp)\b", r"libstdc\+\+"):
            copies = [path for path in loaded if re.search(f"/{kind}", path)]
            require(len(copies) == 1, f"{modules} load {copies}, where one is wanted")
        outside = [path for path in loaded if path.startswith((sys.prefix, f"{ROOT}/build/lib"))]
        require(not outside, f"{modules} load {outside}")

        # PyTorch has a oneDNN of its own, and Triton an LLVM.
        binding = re.compile(r"binding file (.*) \[0\] to (.*) \[0\]: \w+ symbol `(\w+)'")
        for file in trace.parent.iterdir():
            for user, owner, symbol in binding.findall(file.read_text()):
                if re.search("dnnl|llvm|mlir", symbol, re.IGNORECASE):
                    ours = [each.startswith(str(self.package)) for each in (user, owner)]
                    require(ours[0] == ours[1], f"{user} takes {symbol} from {owner}")

    def alone(self) -> None:
        """The package runs a model with no PyTorch."""
        hidden = self.package.with_name("torch.hidden")
        torch = self.package.with_name("torch")
        if torch.exists():
            torch.rename(hidden)
        try:
            self.probe("amp_mlir")
        finally:
            if hidden.exists():
                hidden.rename(torch)

    def beside_torch(self) -> None:
        """In any order of imports, the backend works, on one OpenMP and with its own libraries."""
        others = ["triton"] if self.package.with_name("triton").exists() else []
        self.probe("torch", *others)
        self.probe("amp_mlir", "torch", *others)

    def demo(self) -> None:
        """The demo runs."""
        hub = {name: value for name, value in os.environ.items() if name.startswith("HF_")}
        output = self.run("python", "-B", ROOT / "examples/resnet50_demo.py", **hub)
        print(output)
        error = re.search(r"^  amp-mlir f32 +(\S+)", output, re.MULTILINE)
        require(error and float(error[1]) < 1e-4, "the demo's f32 results are not PyTorch's")


def main() -> None:
    options = parse_options()
    venv = Venv(options.venv)
    if not venv.python.exists():
        venv.create(options.python)
    base = Path(venv.run("python", "-c", "import sys; print(sys.base_prefix)").strip())
    require(not (base / "conda-meta").exists(), f"{venv.folder} has conda's Python")
    if not options.installed:
        wheels = sorted(ROOT.glob("dist/amp_mlir-*.whl"), key=os.path.getmtime)
        require(wheels, "there is no wheel in dist: run ./dev wheel")
        venv.pip("install", "--force-reinstall", "--no-deps", wheels[-1])
    venv.pip("install", "numpy")

    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(venv, Path(scratch))
        for check in (checks.files, checks.tools, checks.alone, checks.beside_torch, checks.demo):
            if check == checks.beside_torch:
                torch = f"torch=={options.torch}" if options.torch else "torch"
                venv.pip("install", "amp-mlir[torch]", torch, *DEMO_PACKAGES)
            check()
            print(f"passed: {check.__doc__}", flush=True)


if __name__ == "__main__":
    main()
