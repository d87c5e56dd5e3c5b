//===- CompilerFlags.cpp - Flags of amp-run and amp-compile ---------------===//

#include "Support/CompilerFlags.h"

#include "llvm/Support/Process.h"

using namespace mlir;
using namespace mlir::amp;

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
CompilerFlags::readSource() const {
  if (source.getNumOccurrences() == 0 &&
      llvm::sys::Process::StandardInIsUserInput())
    return llvm::createStringError("no IR file was given: see --help");
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(source);
  if (!buffer)
    return llvm::createStringError("cannot read '" + source +
                                   "': " + buffer.getError().message());
  return std::move(*buffer);
}

std::vector<InputPath> CompilerFlags::listInputs() const {
  return {{"the IR", source}, {"the policy", policy}};
}
