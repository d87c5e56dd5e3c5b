//===- Extremum.h - Float maxima and minima as integer ones -----*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_EXTREMUM_H
#define AMP_LIB_CONVERSION_EXTREMUM_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// A reduction by `arith.maximumf` or `arith.minimumf` of f32. Their handling
/// of NaNs and signed zeros makes each step wait several instructions for the
/// last. An integer key that sorts as the floats do needs one.
class Extremum {
public:
  static std::optional<Extremum> match(linalg::LinalgOp op);

  Value encode(OpBuilder &builder, Value number) const;
  Value decode(OpBuilder &builder, Value key) const;

  /// The next key, given what a copy of the op's body yields.
  Value update(OpBuilder &builder, Value key, Value yielded) const;

private:
  Extremum(bool isMaximum, unsigned rival)
      : isMaximum(isMaximum), rival(rival) {}

  bool isMaximum;
  /// Which operand of the combiner is not the accumulator.
  unsigned rival;
};

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_EXTREMUM_H
