//===- Array.cpp - Arguments and results of a model -----------------------===//

#include "Engine/Array.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

using namespace mlir;
using namespace mlir::amp;

static std::pair<StringRef, int64_t> getNameAndWidth(ElementType type) {
  switch (type) {
  case ElementType::F64:
    return {"f64", 8};
  case ElementType::F32:
    return {"f32", 4};
  case ElementType::BF16:
    return {"bf16", 2};
  case ElementType::F16:
    return {"f16", 2};
  case ElementType::I64:
    return {"i64", 8};
  case ElementType::I32:
    return {"i32", 4};
  case ElementType::I16:
    return {"i16", 2};
  case ElementType::I8:
    return {"i8", 1};
  case ElementType::U8:
    return {"ui8", 1};
  case ElementType::Bool:
    return {"i1", 1};
  }
  llvm_unreachable("unknown element type");
}

StringRef mlir::amp::getName(ElementType type) {
  return getNameAndWidth(type).first;
}

int64_t mlir::amp::getByteWidth(ElementType type) {
  return getNameAndWidth(type).second;
}

int64_t ArrayType::getNumElements() const {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  return count;
}

int64_t ArrayType::getByteSize() const {
  return getNumElements() * getByteWidth(elementType);
}

bool ArrayType::accepts(const ArrayType &actual) const {
  return elementType == actual.elementType &&
         llvm::all_of_zip(shape, actual.shape, [](int64_t size, int64_t given) {
           return given >= 0 && (size == kDynamic || size == given);
         });
}

std::string ArrayType::str() const {
  std::string text;
  for (int64_t size : shape)
    text += (size == kDynamic ? "?" : std::to_string(size)) + "x";
  return text + getName(elementType).str();
}
