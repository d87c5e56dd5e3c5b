//===- Origin.h - What a value is computed from -----------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_ORIGIN_H
#define AMP_LIB_TRANSFORMS_FOLDING_ORIGIN_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::amp::folding {

/// When a value is known, from best to worst. A computed value has the worst
/// origin of its operands.
enum class Origin {
  Constant,
  /// Fixed between calls, but not readable by the compiler.
  Frozen,
  Elided,
  Runtime,
};

Origin getOrigin(Value value);

/// Moves the ops that compute `value`, which is constant or frozen, so that
/// `op` can use it. Those that do not yet dominate `op` must be in its block.
void makeAvailable(RewriterBase &rewriter, Value value, Operation *op);

/// Whether `op` has no effect, other than asserting that its divisors are not
/// zero, as torch-mlir's reciprocal does.
bool isPureArithmetic(Operation *op);

/// The values that `op` and the ops nested in it take from outside.
SmallVector<Value> getUsedValues(Operation *op);

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_ORIGIN_H
