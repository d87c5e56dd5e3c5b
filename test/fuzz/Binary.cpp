//===- Binary.cpp - Targets that read binary files ------------------------===//

#include "Engine/CompiledCode.h"
#include "Engine/Elements.h"
#include "Fuzz.h"
#include "Npy.h"
#include "Npz.h"

using namespace mlir;
using namespace mlir::amp;

static StringRef getArrayBytes(const Array &array) {
  return {static_cast<const char *>(array.data),
          static_cast<size_t>(array.type.getByteSize())};
}

/// The array in `file`, with any shape, if it converts to `element`.
static std::optional<Array> readNpyAs(StringRef file, ElementType element) {
  std::optional<NpyHeader> header =
      llvm::expectedToOptional(NpyHeader::consume(file));
  if (!header)
    return std::nullopt;
  ArrayType declared{element, {}};
  declared.shape.assign(header->shape.size(), ArrayType::kDynamic);
  return llvm::expectedToOptional(readNpyData(*header, file, declared));
}

bool fuzz::readNpy(StringRef bytes) {
  bool isAccepted = false;
  for (ElementType element :
       {ElementType::F64, ElementType::F32, ElementType::BF16, ElementType::F16,
        ElementType::I64, ElementType::I32, ElementType::I16, ElementType::I8,
        ElementType::U8, ElementType::Bool}) {
    std::optional<Array> array = readNpyAs(bytes, element);
    if (!array)
      continue;
    isAccepted = true;
    std::string written;
    llvm::raw_string_ostream stream(written);
    writeNpy(stream, *array);
    std::optional<Array> again = readNpyAs(written, element);
    require(again && again->type.shape == array->type.shape,
            "a written array to be read again");
    // bf16 is written as f32, and the conversions may change a NaN's bits.
    require(element == ElementType::BF16 ||
                getArrayBytes(*again) == getArrayBytes(*array),
            "a written array to keep its values");
  }
  return isAccepted;
}

bool fuzz::readNpz(StringRef bytes) {
  std::optional<std::vector<NpzMember>> members =
      llvm::expectedToOptional(readNpzMembers(bytes));
  if (!members)
    return false;
  bool isAccepted = true;
  for (const NpzMember &member : *members) {
    constexpr uint64_t kStart = 64;
    auto start = llvm::expectedToOptional(member.peek(kStart));
    auto whole = llvm::expectedToOptional(member.extract());
    isAccepted &= whole.has_value();
    if (!whole)
      continue;
    require(whole->bytes.size() == member.size, "the size that is stated");
    require(start && start->bytes == whole->bytes.take_front(kStart),
            "a member to start with what a peek gives");
  }
  return isAccepted;
}

bool fuzz::readCacheEntry(StringRef bytes) {
  std::optional<CompiledCode> code = CompiledCode::deserialize(bytes);
  if (!code)
    return false;
  require(code->serialize() == bytes, "only what serialize gives to be read");
  for (const ArrayType &type : llvm::concat<ArrayType>(
           code->argumentTypes, code->resultTypes, code->preparedTypes))
    require(getByteWidth(type.elementType) > 0, "known element types");
  return true;
}
