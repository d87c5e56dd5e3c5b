//===- InputSources.h - Which file or member is which argument --*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_INPUTSOURCES_H
#define TOOLS_AMP_RUN_INPUTSOURCES_H

#include "Npz.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::amp {

/// Where the values of one argument are.
struct InputSource {
  /// The path, and for a member ":" and its name.
  std::string name;
  /// All of the file. Null for a folder.
  std::shared_ptr<llvm::MemoryBuffer> contents;
  std::optional<NpzMember> member;
};

/// Opens a folder or a whole file.
llvm::Expected<InputSource> openSource(StringRef path);

/// The sources that one --input gives to the arguments from `first` on, of
/// which there is at least one among the function's `count`. A .npz file gives
/// its members, and "x.npz:name" one of them. `getNames` gives the arguments'
/// names, and is called only if they matter.
llvm::Expected<std::vector<InputSource>>
findSources(StringRef input, size_t first, size_t count,
            function_ref<ArrayRef<std::string>()> getNames);

/// Splits "path:name" at the colon that a file's path comes before.
std::pair<StringRef, std::optional<StringRef>> splitInput(StringRef input);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_INPUTSOURCES_H
