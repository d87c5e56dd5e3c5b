//===- Table.cpp - Text for a terminal ------------------------------------===//

#include "Support/Table.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::amp;

std::string mlir::amp::escapeForTerminal(StringRef text) {
  std::string escaped;
  for (const llvm::UTF8 *next = text.bytes_begin(); next != text.bytes_end();) {
    const llvm::UTF8 *end = next;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&end, text.bytes_end(), &code,
                                  llvm::strictConversion) ==
            llvm::conversionOK &&
        llvm::sys::unicode::isPrintable(static_cast<int>(code))) {
      escaped.append(next, end);
      next = end;
    } else {
      escaped += "\\x" + llvm::toHex(ArrayRef(next++, 1), /*LowerCase=*/true);
    }
  }
  return escaped;
}

void mlir::amp::printTable(raw_ostream &stream, ArrayRef<TableRow> rows,
                           size_t numericColumns) {
  SmallVector<size_t> widths(rows.front().size());
  for (const TableRow &row : rows)
    for (auto [width, cell] : llvm::zip_equal(widths, row))
      width = std::max(width, escapeForTerminal(cell).size());
  for (const TableRow &row : rows) {
    std::string line;
    for (auto [column, width, raw] : llvm::enumerate(widths, row)) {
      std::string cell = escapeForTerminal(raw);
      std::string padding(width - cell.size(), ' ');
      line += "  ";
      line += column < numericColumns ? padding + cell : cell + padding;
    }
    stream << StringRef(line).rtrim() << "\n";
  }
}
