"""Fills a wheel's package with a build's programs, and with the libraries that they load.

auditwheel does much the same, but `pip install` does not run it, and it would rename OpenMP.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import notices

# A process can hold only one of each of these, so they are the system's.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|dl|gcc_s|m|mvec|pthread|rt|stdc\+\+|util))\.so\.\d+")
OPENMP = re.compile(r"lib(gomp|iomp5|omp)\.so.*")
LIBSTDCXX = "libstdc++.so.6"
ADAPTER = "libamp-cxxabi.so"
MANYLINUX_2_35 = {"GLIBC": (2, 35), "GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13), "GCC": (12, 0, 0)}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "package", "notices", "cmake", "compiler", "patchelf", "readelf"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--portable", action="store_true")
    return parser.parse_args()


def run(*command: str | Path) -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.check_output(command, text=True, env=environment)


def find_dependencies(binaries: list[Path]) -> dict[str, Path]:
    """The libraries to bundle, by the names that they are loaded under."""
    found = {}
    for name, path in re.findall(r"\t(\S+) => (.*?)(?: \(0x\w+\))?$", run("ldd", *binaries), re.M):
        if path == "not found":
            sys.exit(f"error: the build needs {name}, which the loader does not find")
        if not SYSTEM.fullmatch(Path(name).name):
            found[name] = Path(path)
    return found


def make_private(name: str) -> str:
    """A name under which no other package's LLVM or oneDNN is taken for ours, nor ours for it."""
    # The loader shares a library of one name, which is how OpenMP stays single.
    return name if OPENMP.fullmatch(name) else name.replace(".so", "-amp.so", 1)


class Assembler:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.package: Path = options.package
        self.lib = self.package / "lib"
        self.renamed: dict[str, str] = {}

    def list_binaries(self) -> list[Path]:
        return sorted([*self.package.glob("bin/*"), *self.package.rglob("*.so*")])

    def read_versions(self, binary: Path) -> dict[str, list[str]]:
        """The symbol versions that a binary needs of each library."""
        needs = run(self.options.readelf, "-W", "-V", binary).split("File: ")[1:]
        return {need.split()[0]: re.findall(r"Name: (\S+)", need) for need in needs}

    def copy_build(self) -> dict[str, Path]:
        """Returns the libraries that are still missing."""
        build = self.options.build
        for component in ("Runtime", "Tools"):
            install = ["--install", build, "--prefix", self.package, "--component", component]
            run(self.options.cmake, *install)
        module = build / f"python/amp_mlir/_native{sysconfig.get_config_var('EXT_SUFFIX')}"
        shutil.copy(module, self.package)
        tools = [build / "bin" / tool.name for tool in self.package.glob("bin/*")]
        needed = find_dependencies([module, *tools])
        return {name: path for name, path in needed.items() if not (self.lib / name).exists()}

    def copy_libraries(self, libraries: dict[str, Path]) -> None:
        for name, path in libraries.items():
            self.renamed[name] = make_private(name)
            shutil.copyfile(path, self.lib / self.renamed[name])

    def copy_notices(self, libraries: dict[str, Path]) -> None:
        owners = {self.renamed[name]: notices.of_library(path) for name, path in libraries.items()}
        owners["_native"] = notices.of_distribution("nanobind")
        index = []
        for owner, files in sorted(owners.items()):
            if not files and self.options.portable:
                sys.exit(
                    f"error: found no licence notice for {owner}. If conda's cache of "
                    "packages was cleaned, delete the toolchain so that it is set up again."
                )
            for name, file in files.items():
                (self.options.notices / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, self.options.notices / name)
            where = " ".join(sorted(map(str, files))) or "none found; do not distribute this wheel"
            index.append(f"{owner}: {where}\n")
        (self.options.notices / "BUNDLED.txt").write_text("".join(index))

    def adapt_to_old_libstdcxx(self) -> None:
        """Puts CallTerminate.cpp between libstdc++ and the binaries that need it."""
        symbol, version = "__cxa_call_terminate", "CXXABI_1.3.15"
        needs = {each: self.read_versions(each).get(LIBSTDCXX, []) for each in self.list_binaries()}
        users = [binary for binary, versions in needs.items() if version in versions]
        if not users:
            return
        # The loader wants the adapter to name each version, but takes symbols from any library.
        others = sorted({each for user in users for each in needs[user]} - {version})
        self.check_versions(ADAPTER, others)
        with tempfile.NamedTemporaryFile("w") as script:
            script.writelines(f"{each} {{}};\n" for each in others)
            script.write(f"{version} {{ global: {symbol}; local: *; }};\n")
            script.flush()
            source = Path(__file__).with_name("CallTerminate.cpp")
            flags = ["-shared", "-fPIC", f"-Wl,-soname,{ADAPTER},--version-script,{script.name}"]
            run(self.options.compiler, source, *flags, "-o", self.lib / ADAPTER)
        for user in users:
            run(self.options.patchelf, "--replace-needed", LIBSTDCXX, ADAPTER, user)

    def relink(self, binary: Path) -> None:
        patchelf = self.options.patchelf
        needed = run(patchelf, "--print-needed", binary).split()
        folders = [self.lib]
        if any(map(OPENMP.fullmatch, needed)):
            # PyTorch then runs on its own OpenMP, whichever package is imported first.
            folders.insert(0, self.package.parent / "torch/lib")
        paths = (Path("$ORIGIN", os.path.relpath(each, binary.parent)) for each in folders)
        changes = ["--set-rpath", ":".join(map(str, paths))]
        for name in needed:
            if self.renamed.get(name, name) != name:
                changes += ["--replace-needed", name, self.renamed[name]]
        if binary.name in self.renamed.values() and not OPENMP.fullmatch(binary.name):
            changes += ["--set-soname", binary.name]
        # Each call adds a copy of the file's symbol names.
        run(patchelf, *changes, binary)

    def check_versions(self, name: str, versions: list[str]) -> None:
        if not self.options.portable:
            return
        for version in versions:
            family, _, number = version.partition("_")
            numbers = tuple(map(int, re.findall(r"\d+", number)))
            if not numbers or numbers > MANYLINUX_2_35.get(family, ()):
                sys.exit(f"error: {name} needs {version}, which manylinux_2_35 does not promise")

    def check(self) -> None:
        for binary in self.list_binaries():
            for library, versions in self.read_versions(binary).items():
                if SYSTEM.fullmatch(library):
                    self.check_versions(binary.name, versions)
        command = [f"{self.package}/bin/amp-run", "--version"]
        result = subprocess.run(command, env={"LD_BIND_NOW": "1"}, capture_output=True, text=True)
        if result.returncode:
            sys.exit(
                f"error: amp-run does not start on this system's libraries:\n{result.stderr}"
                "Use a compiler, an MLIR and a oneDNN that need no newer libstdc++ or glibc."
            )


def main() -> None:
    assembler = Assembler(parse_options())
    libraries = assembler.copy_build()
    assembler.copy_libraries(libraries)
    assembler.copy_notices(libraries)
    assembler.adapt_to_old_libstdcxx()
    for binary in assembler.list_binaries():
        assembler.relink(binary)
    assembler.check()


if __name__ == "__main__":
    main()
