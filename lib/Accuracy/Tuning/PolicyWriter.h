//===- PolicyWriter.h - A policy with more ops denied -----------*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_POLICYWRITER_H
#define AMP_ACCURACY_TUNING_POLICYWRITER_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace mlir::amp {

/// An override of the class `deny`. An empty list of patterns is left out.
struct Denial {
  std::vector<std::string> locations, ops;
};

/// The pattern that matches `name`, and what is below it if it is a place.
std::string escapePattern(StringRef name);

/// All that the valid policy `start` says, followed by `denials`.
std::string writePolicy(StringRef start, ArrayRef<Denial> denials);

/// The same for no denials, and without the block formats.
std::string writePolicyWithoutFormats(StringRef start);

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_POLICYWRITER_H
