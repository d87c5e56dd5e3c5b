//===- ResultError.h - A result's distance from f32 -------------*- C++ -*-===//

#ifndef AMP_ACCURACY_RESULTERROR_H
#define AMP_ACCURACY_RESULTERROR_H

#include "Engine/Elements.h"

namespace mlir::amp {

/// The distance of a result from its f32 value, summed over samples.
struct ResultError {
  /// An element that is NaN in both, or the same infinity, has no error. Any
  /// other that is not finite has an infinite one, as has another shape.
  void add(const Array &result, const Array &reference);

  /// The L2 norm of the difference, over that of the f32 value.
  double getRelative() const;

  /// The same, but 1 for a finite result that should be all zeros and is not,
  /// so that infinity means an overflow.
  double getDistance() const;

  double maxAbsolute = 0;
  Number errorSquares = 0, referenceSquares = 0;
  int64_t nonFinite = 0, referenceNonFinite = 0;
  /// The elements that are finite in f32 only.
  int64_t newNonFinite = 0;
  /// The types of the first sample whose shapes differ, or else of the last.
  ArrayType type, referenceType;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_RESULTERROR_H
