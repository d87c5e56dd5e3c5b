//===- NpyHeader.h - The start of a .npy file -------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_NPYHEADER_H
#define TOOLS_AMP_RUN_NPYHEADER_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::amp {

struct NpyHeader {
  /// Of the dictionary. Only arrays of records have longer ones.
  static constexpr size_t kMaxTextSize = 65535;
  /// With the magic string, the version and the length.
  static constexpr size_t kMaxSize = kMaxTextSize + 12;

  /// NumPy's spelling of the element type, such as "<f4".
  std::string descr;
  bool fortranOrder = false;
  SmallVector<int64_t> shape;

  /// Parses a header of version 1, 2 or 3, and removes it from `file`.
  static llvm::Expected<NpyHeader> consume(StringRef &file);

  /// Writes the header in version 1, which every reader takes.
  void write(raw_ostream &stream) const;
};

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_NPYHEADER_H
