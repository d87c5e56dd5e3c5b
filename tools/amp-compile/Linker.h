//===- Linker.h - From objects to a shared library --------------*- C++ -*-===//

#ifndef TOOLS_AMP_COMPILE_LINKER_H
#define TOOLS_AMP_COMPILE_LINKER_H

#include "Library.h"

namespace mlir::amp {

/// The path of the linker called `name`, or of the system's if that is empty.
llvm::Expected<std::string> findLinker(StringRef name);

/// The folder of the runtime that this tool uses.
std::string getRuntimeFolder();

/// The contents of the shared library. It looks for the runtime in
/// `runtimePath`, unless that is empty.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkLibrary(const Library &library, StringRef linker, StringRef runtimePath);

} // namespace mlir::amp

#endif // TOOLS_AMP_COMPILE_LINKER_H
