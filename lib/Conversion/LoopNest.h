//===- LoopNest.h - The loops of one linalg op ------------------*- C++ -*-===//

#ifndef AMP_LIB_CONVERSION_LOOPNEST_H
#define AMP_LIB_CONVERSION_LOOPNEST_H

#include "Conversion/LoopSchedule.h"

namespace mlir::amp {

/// Emits a linalg op on strided buffers as scf loops over a range of tasks.
class LoopNest {
public:
  /// Emits what all tasks share: sizes, strides and flat views of the operands.
  LoopNest(OpBuilder &builder, linalg::LinalgOp op);

  Value getNumTasks() const { return numTasks; }
  Value getNumIterations() const { return numIterations; }

  /// Emits the loops that run tasks `begin` up to `end`.
  void emitTasks(OpBuilder &builder, Value begin, Value end);

private:
  /// An operand as a run of elements. Merged loops index past the ends of a
  /// dimension, which a view of the operand's own rank would not allow.
  struct FlatView {
    Value buffer;
    SmallVector<Value> strides;
  };

  FlatView createFlatView(OpBuilder &builder, Value operand) const;
  Value createIndex(OpBuilder &builder, int64_t value) const;

  void emitTask(OpBuilder &builder, Value task);
  void emitSequentialLoops(OpBuilder &builder, Value chunk);
  void emitInnerLoop(OpBuilder &builder, Value chunk);
  SmallVector<Value> emitBody(OpBuilder &builder, ValueRange accumulators);
  Value emitAddress(OpBuilder &builder, OpOperand &operand);
  Value emitLoad(OpBuilder &builder, OpOperand &operand);
  SmallVector<Value> emitResultLoads(OpBuilder &builder);
  void emitResultStores(OpBuilder &builder, ValueRange values);

  linalg::LinalgOp op;
  Location loc;
  LoopSchedule schedule;
  DenseMap<Value, FlatView> views;
  /// By the op's loop: the trip count after merging, and the current index.
  SmallVector<Value> sizes, indices;
  Value numChunks, numTasks, numIterations;
  int64_t chunkSize = 1;
};

} // namespace mlir::amp

#endif // AMP_LIB_CONVERSION_LOOPNEST_H
