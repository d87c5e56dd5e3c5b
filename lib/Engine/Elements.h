//===- Elements.h - The numbers in an array ---------------------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_ELEMENTS_H
#define AMP_LIB_ENGINE_ELEMENTS_H

#include "Engine/Array.h"

#include "llvm/Support/Error.h"

#include <limits>

namespace mlir::amp {

/// Holds a value of any element type exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

bool isFloat(ElementType type);

/// The size of a dense array, unless it overflows.
std::optional<int64_t> getCheckedByteSize(ArrayRef<int64_t> shape,
                                          int64_t byteWidth);

/// An array that owns its uninitialized data. The shape must be static.
llvm::Expected<Array> allocateArray(const ArrayType &type);

/// The element at a row-major position.
Number loadNumber(const Array &array, int64_t index);

/// Stores `value`, rounded if the elements are floats. Fails if it is beyond
/// their range.
LogicalResult storeNumber(Array &array, int64_t index, Number value);

/// Integers in full, and floats to six digits.
std::string formatNumber(Number value, bool isFloat);

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_ELEMENTS_H
