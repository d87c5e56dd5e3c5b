//===- Elements.cpp - The numbers in an array -----------------------------===//

#include "Engine/Elements.h"
#include "Support/NarrowFloats.h"

#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>
#include <cstdlib>

using namespace mlir;
using namespace mlir::amp;

/// A cache line, so that timings do not depend on where an input happens to be.
constexpr size_t kArrayAlignment = 64;

bool mlir::amp::isFloat(ElementType type) {
  return llvm::is_contained(
      {ElementType::F64, ElementType::F32, ElementType::BF16, ElementType::F16},
      type);
}

std::optional<int64_t> mlir::amp::getCheckedByteSize(ArrayRef<int64_t> shape,
                                                     int64_t byteWidth) {
  // Zeros are left out, so that no partial product overflows later either.
  std::optional<int64_t> size = byteWidth;
  for (int64_t extent : shape)
    if (size && extent != 0)
      size = llvm::checkedMul(*size, extent);
  return size && llvm::is_contained(shape, 0) ? 0 : size;
}

llvm::Expected<Array> mlir::amp::allocateArray(const ArrayType &type) {
  std::optional<int64_t> size =
      getCheckedByteSize(type.shape, getByteWidth(type.elementType));
  // Not `new`, for which LLVM's handler would end the process on failure.
  void *data = size ? std::aligned_alloc(
                          kArrayAlignment,
                          llvm::alignTo(uint64_t(*size) + 1, kArrayAlignment))
                    : nullptr;
  if (!data)
    return llvm::createStringError("not enough memory for an array of " +
                                   type.str());
  Array array;
  array.type = type;
  array.data = data;
  array.owner.reset(data, std::free);
  return array;
}

template <typename T>
static T &elementAt(const Array &array, int64_t index) {
  return static_cast<T *>(array.data)[index];
}

Number mlir::amp::loadNumber(const Array &array, int64_t index) {
  switch (array.type.elementType) {
  case ElementType::F64:
    return elementAt<double>(array, index);
  case ElementType::F32:
    return elementAt<float>(array, index);
  case ElementType::BF16:
    return BFloat16::decode(elementAt<uint16_t>(array, index));
  case ElementType::F16:
    return Float16::decode(elementAt<uint16_t>(array, index));
  case ElementType::I64:
    return elementAt<int64_t>(array, index);
  case ElementType::I32:
    return elementAt<int32_t>(array, index);
  case ElementType::I16:
    return elementAt<int16_t>(array, index);
  case ElementType::I8:
    return elementAt<int8_t>(array, index);
  case ElementType::U8:
    return elementAt<uint8_t>(array, index);
  case ElementType::Bool:
    return elementAt<uint8_t>(array, index) & 1;
  }
  llvm_unreachable("unknown element type");
}

template <typename T>
static LogicalResult storeInteger(Array &array, int64_t index, Number value) {
  if (value < std::numeric_limits<T>::min() ||
      value > std::numeric_limits<T>::max())
    return failure();
  elementAt<T>(array, index) = static_cast<T>(value);
  return success();
}

LogicalResult mlir::amp::storeNumber(Array &array, int64_t index,
                                     Number value) {
  auto real = static_cast<double>(value);
  switch (array.type.elementType) {
  case ElementType::F64:
    elementAt<double>(array, index) = real;
    break;
  case ElementType::F32:
    elementAt<float>(array, index) = static_cast<float>(real);
    break;
  case ElementType::BF16:
    elementAt<uint16_t>(array, index) = BFloat16::encode(real);
    break;
  case ElementType::F16:
    elementAt<uint16_t>(array, index) = Float16::encode(real);
    break;
  case ElementType::I64:
    return storeInteger<int64_t>(array, index, value);
  case ElementType::I32:
    return storeInteger<int32_t>(array, index, value);
  case ElementType::I16:
    return storeInteger<int16_t>(array, index, value);
  case ElementType::I8:
    return storeInteger<int8_t>(array, index, value);
  case ElementType::U8:
    return storeInteger<uint8_t>(array, index, value);
  case ElementType::Bool:
    return storeInteger<bool>(array, index, value);
  }
  return success(!std::isfinite(real) ||
                 std::isfinite(loadNumber(array, index)));
}

std::string mlir::amp::formatNumber(Number value, bool isFloat) {
  if (std::isnan(value))
    return "nan";
  std::string text;
  llvm::raw_string_ostream(text)
      << llvm::format(isFloat ? "%.6Lg" : "%.0Lf", value);
  return text;
}
