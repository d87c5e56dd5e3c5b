//===- Mutation.cpp - Changes to IR that tend to keep it parsable ---------===//

#include "Fuzz.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace mlir;
using namespace mlir::amp;

constexpr StringRef kEdgeNumbers[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "-1",
                                      "-9",
                                      "64",
                                      "2147483648",
                                      "4294967297",
                                      "4611686018427387904",
                                      "9223372036854775807",
                                      "-9223372036854775808"};
constexpr StringRef kElementTypes[] = {"f32", "bf16", "f16",  "f64",
                                       "f80", "i0",   "i1",   "ui8",
                                       "i32", "i128", "index"};

static StringRef pickOne(ArrayRef<StringRef> choices, std::mt19937 &random) {
  return choices[random() % choices.size()];
}

/// Another type for "tensor<2x3xf32>".
static std::string mutateType(StringRef type, std::mt19937 &random) {
  auto [container, contents] = type.drop_back().split('<');
  SmallVector<StringRef> parts;
  contents.split(parts, 'x');
  auto *part = parts.begin() + random() % parts.size();
  switch (random() % 8) {
  case 0:
    container = pickOne({"tensor", "memref", "vector", "!dnn.packed"}, random);
    break;
  case 1:
    parts.back() = pickOne(kElementTypes, random);
    break;
  case 2:
    parts.erase(parts.begin(), part);
    break;
  case 3:
    parts = {"*", parts.back()};
    break;
  case 4:
    parts.insert(part, pickOne(kEdgeNumbers, random));
    break;
  default:
    if (parts.size() > 1)
      parts[random() % (parts.size() - 1)] =
          random() % 3 == 0 ? "?" : pickOne(kEdgeNumbers, random);
  }
  return (container + "<" + llvm::join(parts, "x") + ">").str();
}

std::string fuzz::mutateIR(StringRef text, unsigned seed) {
  SmallVector<StringRef> types, numbers;
  for (size_t start = 0; start < text.size(); ++start) {
    StringRef rest = text.substr(start);
    if (size_t end = rest.find('>');
        end != StringRef::npos &&
        (rest.starts_with("tensor<") || rest.starts_with("memref<")))
      types.push_back(rest.take_front(end + 1));
    else if (start > 0 && llvm::isDigit(rest.front()) &&
             StringRef(" [(").contains(text[start - 1]))
      numbers.push_back(rest.take_while(llvm::isDigit));
  }

  std::mt19937 random(seed);
  if (!types.empty() && (numbers.empty() || random() % 2 == 0)) {
    StringRef type = pickOne(types, random);
    return llvm::join(llvm::split(text, type), mutateType(type, random));
  }
  if (numbers.empty())
    return text.str();
  StringRef number = pickOne(numbers, random);
  return text.str().replace(number.data() - text.data(), number.size(),
                            pickOne(kEdgeNumbers, random).str());
}
