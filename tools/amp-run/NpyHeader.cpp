//===- NpyHeader.cpp - The start of a .npy file ---------------------------===//
//
// A header is a magic string, a version, a length, and the text of a Python
// dictionary with the keys 'descr', 'fortran_order' and 'shape'.
//
//===----------------------------------------------------------------------===//

#include "NpyHeader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

constexpr StringLiteral kNpyMagic = "\x93NUMPY";

namespace {
/// Parses the dictionary. A method that fails leaves the parser at the fault.
class DictionaryParser {
public:
  explicit DictionaryParser(StringRef text) : rest(text) {}

  llvm::Expected<NpyHeader> parse() {
    bool isValid = take("{") && parseList("}", [&] { return parseEntry(); });
    if (hasRecords)
      return createStringError("holds records, not numbers");
    if (!isValid || !rest.trim().empty()) {
      std::string place;
      llvm::raw_string_ostream(place).write_escaped(rest.trim().take_front(20));
      return createStringError("has a malformed header, at " +
                               (place.empty() ? "its end" : '"' + place + '"'));
    }
    for (StringRef key : {"descr", "fortran_order", "shape"})
      if (!keys.contains(key))
        return createStringError("has no '" + key + "' in its header");
    return header;
  }

private:
  bool take(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  /// Parses items up to `close`. The last comma is optional.
  bool parseList(StringRef close, function_ref<bool()> parseItem) {
    while (!take(close)) {
      if (!parseItem())
        return false;
      if (!take(","))
        return take(close);
    }
    return true;
  }

  bool parseString(std::string &value) {
    for (StringRef quote : {"'", "\""}) {
      if (!take(quote))
        continue;
      value = rest.take_while(
          [&](char c) { return llvm::isPrint(c) && c != quote.front(); });
      rest = rest.drop_front(value.size());
      return rest.consume_front(quote);
    }
    return false;
  }

  bool parseSize() {
    int64_t size = 0;
    rest = rest.ltrim();
    if (rest.starts_with("-") || rest.consumeInteger(10, size))
      return false;
    rest.consume_front("L"); // Python 2 marked long integers.
    header.shape.push_back(size);
    return true;
  }

  bool parseEntry() {
    StringRef start = rest;
    std::string key;
    if (!parseString(key) || !take(":"))
      return false;
    bool isNew = keys.insert(key).second;
    if (isNew && key == "descr") {
      hasRecords = take("[");
      return !hasRecords && parseString(header.descr);
    }
    if (isNew && key == "fortran_order") {
      header.fortranOrder = take("True");
      return header.fortranOrder || take("False");
    }
    if (isNew && key == "shape")
      return take("(") && parseList(")", [&] { return parseSize(); });
    rest = start;
    return false;
  }

  StringRef rest;
  NpyHeader header;
  llvm::StringSet<> keys;
  bool hasRecords = false;
};
} // namespace

llvm::Expected<NpyHeader> NpyHeader::consume(StringRef &file) {
  if (file.empty())
    return createStringError("is empty");
  if (file.starts_with("PK"))
    return createStringError("is a zip archive, not a .npy file");
  if (file.starts_with("\x80"))
    return createStringError("is a pickle, which is never loaded: write it "
                             "with numpy.save");
  if (!file.consume_front(kNpyMagic))
    return createStringError("is not a .npy file: write it with numpy.save");

  auto truncated = [] {
    return createStringError("is truncated: it ends inside its header");
  };
  if (file.size() < 6)
    return truncated();
  unsigned major = file.bytes_begin()[0], minor = file.bytes_begin()[1];
  if (major < 1 || major > 3 || minor != 0)
    return createStringError(llvm::formatv(
        "has format version {0}.{1}, not 1.0, 2.0 or 3.0", major, minor));

  size_t size = major == 1 ? llvm::support::endian::read16le(file.data() + 2)
                           : llvm::support::endian::read32le(file.data() + 2);
  file = file.drop_front(major == 1 ? 4 : 6);
  if (size > kMaxTextSize)
    return createStringError(llvm::formatv(
        "has a header of {0} bytes, but the limit is {1}", size, kMaxTextSize));
  if (size > file.size())
    return truncated();
  DictionaryParser parser(file.take_front(size));
  file = file.drop_front(size);
  return parser.parse();
}

void NpyHeader::write(raw_ostream &stream) const {
  std::string text = "{'descr': '" + descr + "', 'fortran_order': " +
                     (fortranOrder ? "True" : "False") + ", 'shape': (";
  for (int64_t size : shape)
    text += std::to_string(size) + ", ";
  text += ")}";

  // The format wants the data on a multiple of 64 bytes, after a newline.
  size_t unpadded = kNpyMagic.size() + 4 + text.size() + 1;
  text.append(llvm::alignTo(unpadded, 64) - unpadded, ' ');
  text += '\n';

  stream << kNpyMagic << '\x01' << '\x00';
  llvm::support::endian::write<uint16_t>(stream, text.size(),
                                         llvm::endianness::little);
  stream << text;
}
