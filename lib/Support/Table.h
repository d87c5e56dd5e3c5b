//===- Table.h - Text for a terminal ----------------------------*- C++ -*-===//

#ifndef AMP_SUPPORT_TABLE_H
#define AMP_SUPPORT_TABLE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace mlir::amp {

/// `text`, with `\xNN` for the bytes of all that a terminal would not just
/// show: control and formatting characters, and what is not UTF-8.
std::string escapeForTerminal(StringRef text);

using TableRow = SmallVector<std::string, 10>;

/// Prints rows of equal length, indented and escaped. The first
/// `numericColumns` are aligned to the right.
void printTable(raw_ostream &stream, ArrayRef<TableRow> rows,
                size_t numericColumns);

} // namespace mlir::amp

#endif // AMP_SUPPORT_TABLE_H
