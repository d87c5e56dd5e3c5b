//===- Checks.h - What is checked before a library's code runs --*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_LIBRARY_CHECKS_H
#define AMP_LIB_RUNTIME_LIBRARY_CHECKS_H

#include "amp/Runtime/Library.h"

#include <optional>
#include <string>

namespace mlir::amp::runtime {

/// Why this runtime cannot run the library, if it cannot.
std::optional<std::string> findRuntimeMisfit(const AmpLibraryImage &image);

/// Why this CPU cannot.
std::optional<std::string> findCpuMisfit(const AmpLibraryImage &image);

/// These throw unless `arguments` are fit for the function in question.
void checkForPrepare(const AmpSignature &signature, const AmpValue *arguments);
void checkForRun(const AmpSignature &signature, const AmpValue *arguments);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_LIBRARY_CHECKS_H
