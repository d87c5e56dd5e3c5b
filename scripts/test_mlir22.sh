#!/usr/bin/env bash
# Builds the C++ parts against Debian's MLIR 22, and runs lit.
# usage: ./dev run scripts/test_mlir22.sh [BUILD_FOLDER]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=${1:-$root/build-mlir22}

llvm=/usr/lib/llvm-22
if [[ ! -e $llvm/lib/cmake/mlir/MLIRConfig.cmake || ! -x $llvm/bin/FileCheck ]]; then
  echo "MLIR 22 is missing: apt-get install libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools" >&2
  exit 1
fi

# The compiler and oneDNN come from the toolchain. That compiler's default flags
# would put the toolchain's MLIR first, so its headers are named last instead.
toolchain=$(dirname "$(dirname "$(command -v clang++)")")
sysroot=$toolchain/$(clang++ -dumpmachine)/sysroot
link="-L$toolchain/lib -Wl,-rpath,$toolchain/lib"
cmake -S "$root" -B "$build" -G Ninja -DAMP_ENABLE_TESTS=ON \
  -DMLIR_DIR=$llvm/lib/cmake/mlir -DLLVM_DIR=$llvm/lib/cmake/llvm \
  "-DCMAKE_PREFIX_PATH=$toolchain" -DCMAKE_LINKER_TYPE=MOLD \
  -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
  "-DCMAKE_CXX_FLAGS=--no-default-config --sysroot=$sysroot -idirafter $toolchain/include" \
  -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS="$link"
ninja -C "$build" -j "${AMP_JOBS:-$(nproc)}" check-amp
