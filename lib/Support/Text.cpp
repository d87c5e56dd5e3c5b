//===- Text.cpp - Text as editors and shells save it ----------------------===//

#include "Support/Text.h"
#include "Support/OldSyntax.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

using namespace mlir;

std::unique_ptr<llvm::MemoryBuffer>
mlir::amp::decodeText(std::unique_ptr<llvm::MemoryBuffer> file) {
  StringRef text = file->getBuffer();
  ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) && bytes.size() % 2 == 0 &&
      llvm::convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  else if (!text.consume_front("\xEF\xBB\xBF"))
    return file;
  auto decoded =
      llvm::MemoryBuffer::getMemBufferCopy(text, file->getBufferIdentifier());
  return decoded ? std::move(decoded) : std::move(file);
}

std::optional<size_t> mlir::amp::findNonText(StringRef bytes) {
  size_t position = bytes.find('\0');
  if (llvm::json::isUTF8(bytes.take_front(position), &position) &&
      position == StringRef::npos)
    return std::nullopt;
  return position;
}

/// Whether a line of IR has more than ASCII outside its strings and comment.
static bool hasBareNonAscii(StringRef line) {
  bool isQuoted = false;
  for (; !line.empty(); line = line.substr(line.front() == '\\' ? 2 : 1)) {
    isQuoted ^= line.front() == '"';
    if (!isQuoted && line.starts_with("//"))
      return false;
    if (!isQuoted && !llvm::isASCII(line.front()))
      return true;
  }
  return false;
}

std::optional<std::string> mlir::amp::explainUnparsedText(StringRef text) {
  if (std::optional<std::string> hint = explainOldSyntax(text))
    return hint;
  if (std::optional<size_t> position = findNonText(text))
    return "line " +
           std::to_string(text.take_front(*position).count('\n') + 1) +
           " is not UTF-8 text, and the file is not MLIR's bytecode";
  size_t number = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (hasBareNonAscii(line))
      return "line " + std::to_string(number) +
             " has a character that is not ASCII, which MLIR allows only in "
             "comments and in quotes, as in @\"name\"";
  }
  return std::nullopt;
}
