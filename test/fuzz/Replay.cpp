//===- Replay.cpp - Runs a target on files, without libFuzzer -------------===//

#include "Fuzz.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;

int main(int argc, char **argv) {
  LLVMFuzzerInitialize(&argc, &argv);
  for (StringRef path : ArrayRef(argv, argc).drop_front()) {
    if (path.starts_with("-"))
      continue;
    llvm::errs() << "Running: " << path << '\n';
    auto file = llvm::MemoryBuffer::getFile(path);
    amp::fuzz::require(bool(file), "a file that can be read");
    StringRef bytes = (*file)->getBuffer();
    LLVMFuzzerTestOneInput(bytes.bytes_begin(), bytes.size());
  }
}
