//===- LoopSchedule.h - How a linalg op's loops are run ---------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_LOOPSCHEDULE_H
#define AMP_LIB_CONVERSION_LOOPSCHEDULE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// How much `expression` grows when `loop` advances by one, if that is fixed.
std::optional<int64_t> getCoefficient(AffineExpr expression, unsigned loop);

/// The size of each loop: a constant wherever any operand makes it one.
SmallVector<OpFoldResult> createLoopSizes(OpBuilder &builder,
                                          linalg::LinalgOp op);

/// The order in which a linalg op on buffers runs its loops. A task is one
/// iteration of the `outer` loops and one chunk of the `inner` loop.
struct LoopSchedule {
  struct Loop {
    /// The op's loop whose index this one supplies.
    unsigned position;
    /// The op's enclosing loops that were merged into it. Their indices stay 0,
    /// while this one runs over the product of all the sizes.
    SmallVector<unsigned> merged;
  };

  static LoopSchedule compute(linalg::LinalgOp op);

  /// Loops whose iterations write disjoint elements.
  SmallVector<Loop> outer;
  /// Loops that one task runs in order.
  SmallVector<Loop> sequential;
  /// A loop like the outer ones, but run inside the sequential ones.
  std::optional<Loop> inner;
  /// Whether the results can stay in registers during the sequential loops.
  bool accumulatesInRegisters = false;
};

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_LOOPSCHEDULE_H
