//===- OldSyntax.h - Telling IR from an older MLIR --------------*- C++ -*-===//

#ifndef AMP_SUPPORT_OLDSYNTAX_H
#define AMP_SUPPORT_OLDSYNTAX_H

#include "mlir/Support/LLVM.h"

#include <optional>
#include <string>

namespace mlir::amp {

/// A hint for IR that did not parse, if it has syntax that MLIR has dropped.
std::optional<std::string> explainOldSyntax(StringRef text);

} // namespace mlir::amp

#endif // AMP_SUPPORT_OLDSYNTAX_H
