//===- Extremum.cpp - Float maxima and minima as integer ones -------------===//

#include "Conversion/Extremum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::amp;

std::optional<Extremum> Extremum::match(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1 || op.getRegionOutputArgs().size() != 1)
    return std::nullopt;
  BlockArgument accumulator = op.getRegionOutputArgs().front();
  if (!accumulator.getType().isF32() || !accumulator.hasOneUse())
    return std::nullopt;
  OpOperand &use = *accumulator.use_begin();
  Operation *combiner = use.getOwner();
  if (!isa<arith::MaximumFOp, arith::MinimumFOp>(combiner) ||
      !combiner->hasOneUse() ||
      *combiner->user_begin() != op.getBlock()->getTerminator())
    return std::nullopt;
  return Extremum(isa<arith::MaximumFOp>(combiner), 1 - use.getOperandNumber());
}

/// Flips the magnitude of a negative number. It is its own inverse.
static Value flipNegativeBits(ImplicitLocOpBuilder &builder, Value bits) {
  Value sign = builder.create<arith::ShRSIOp>(
      bits, builder.create<arith::ConstantIntOp>(31, 32));
  Value mask = builder.create<arith::ShRUIOp>(
      sign, builder.create<arith::ConstantIntOp>(1, 32));
  return builder.create<arith::XOrIOp>(bits, mask);
}

Value Extremum::encode(OpBuilder &outer, Value number) const {
  ImplicitLocOpBuilder builder(number.getLoc(), outer);
  Value key = flipNegativeBits(
      builder, builder.create<arith::BitcastOp>(builder.getI32Type(), number));
  // A NaN of either sign must win. Both of these keys decode to one.
  Value winner = builder.create<arith::ConstantIntOp>(
      isMaximum ? INT32_MAX : INT32_MIN, 32);
  Value isNan =
      builder.create<arith::CmpFOp>(arith::CmpFPredicate::UNO, number, number);
  return builder.create<arith::SelectOp>(isNan, winner, key);
}

Value Extremum::decode(OpBuilder &outer, Value key) const {
  ImplicitLocOpBuilder builder(key.getLoc(), outer);
  return builder.create<arith::BitcastOp>(builder.getF32Type(),
                                          flipNegativeBits(builder, key));
}

Value Extremum::update(OpBuilder &builder, Value key, Value yielded) const {
  Value other = encode(builder, yielded.getDefiningOp()->getOperand(rival));
  if (isMaximum)
    return builder.create<arith::MaxSIOp>(yielded.getLoc(), key, other);
  return builder.create<arith::MinSIOp>(yielded.getLoc(), key, other);
}
