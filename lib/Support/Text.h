//===- Text.h - Text as editors and shells save it --------------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_TEXT_H
#define AMP_LIB_SUPPORT_TEXT_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>
#include <string>

namespace mlir::amp {

/// `file` in UTF-8 and without a byte-order mark. One that has no such mark,
/// bytecode for example, is returned as it is.
std::unique_ptr<llvm::MemoryBuffer>
decodeText(std::unique_ptr<llvm::MemoryBuffer> file);

/// The position of the first byte that is zero or not UTF-8, if there is one.
std::optional<size_t> findNonText(StringRef bytes);

/// What the parser's own message does not say about IR that it has refused.
std::optional<std::string> explainUnparsedText(StringRef text);

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_TEXT_H
