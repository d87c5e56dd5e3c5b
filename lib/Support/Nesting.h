//===- Nesting.h - Refusing IR that is nested too deeply --------*- C++ -*-===//
//
// MLIR's parsers, verifiers and printers recurse without a limit, so input is
// measured before they see it.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_SUPPORT_NESTING_H
#define AMP_LIB_SUPPORT_NESTING_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::amp {

/// Fails if text or bytecode is beyond `kMaxNesting` or `kMaxExpansion`. Other
/// faults are left for the parser to report. `registry` has its dialects.
llvm::Error checkNesting(llvm::MemoryBufferRef source,
                         const DialectRegistry &registry);

/// The same for text alone. The message names the line.
llvm::Error checkTextNesting(StringRef text);

/// How deep an attribute or a type is, and how many parts it has.
struct Extent {
  /// Counts a part that lies `levels` below the top.
  void add(Extent part, int64_t levels) {
    depth = std::max(depth, levels + part.depth);
    parts += part.parts;
  }

  /// Fails if it is beyond a limit.
  llvm::Error check() const;

  int64_t depth = 0;
  int64_t parts = 1;
};

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_NESTING_H
