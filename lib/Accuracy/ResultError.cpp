//===- ResultError.cpp - A result's distance from f32 ---------------------===//

#include "Accuracy/ResultError.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

constexpr double kInfiniteError = std::numeric_limits<double>::infinity();

/// `Real` must hold the square of any element.
template <typename Real, typename Load>
static void addElements(ResultError &error, const Array &result,
                        const Array &reference, Load load) {
  Real largest = 0, errorSquares = 0, referenceSquares = 0;
  for (int64_t i = 0, size = result.type.getNumElements(); i < size; ++i) {
    Real value = load(result, i), expected = load(reference, i);
    Real distance = std::abs(value - expected);
    if (!std::isfinite(distance)) {
      error.nonFinite += !std::isfinite(value);
      error.referenceNonFinite += !std::isfinite(expected);
      error.newNonFinite += !std::isfinite(value) && std::isfinite(expected);
      bool isSame =
          value == expected || (std::isnan(value) && std::isnan(expected));
      distance = isSame ? 0 : kInfiniteError;
      expected = std::isfinite(expected) ? expected : 0;
    }
    largest = std::max(largest, distance);
    errorSquares += distance * distance;
    referenceSquares += expected * expected;
  }
  error.maxAbsolute = std::max(error.maxAbsolute, static_cast<double>(largest));
  error.errorSquares += errorSquares;
  error.referenceSquares += referenceSquares;
}

void ResultError::add(const Array &result, const Array &reference) {
  if (type.shape == referenceType.shape) {
    type = result.type;
    referenceType = reference.type;
  }
  if (result.type.shape != reference.type.shape)
    errorSquares = maxAbsolute = kInfiniteError;
  else if (result.type.elementType == ElementType::F32 &&
           reference.type.elementType == ElementType::F32)
    addElements<double>(*this, result, reference,
                        [](const Array &array, int64_t index) {
                          return static_cast<const float *>(array.data)[index];
                        });
  else
    addElements<Number>(*this, result, reference, loadNumber);
}

double ResultError::getRelative() const {
  return errorSquares == 0
             ? 0
             : static_cast<double>(std::sqrt(errorSquares / referenceSquares));
}

double ResultError::getDistance() const {
  bool lacksScale =
      referenceSquares == 0 && errorSquares > 0 && std::isfinite(errorSquares);
  return lacksScale ? 1 : getRelative();
}
