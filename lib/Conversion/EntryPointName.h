//===- EntryPointName.h - The symbol that a host calls ----------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_ENTRYPOINTNAME_H
#define AMP_LIB_CONVERSION_ENTRYPOINTNAME_H

#include "llvm/ADT/Twine.h"

namespace mlir::amp {

/// The name of the `AmpEntryPoint` that stands for a function.
inline std::string getEntryPointName(llvm::StringRef function) {
  return ("amp_entry_" + function).str();
}

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_ENTRYPOINTNAME_H
