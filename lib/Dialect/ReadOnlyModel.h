//===- ReadOnlyModel.h - Bufferization of ops that only read ----*- C++ -*-===//

#ifndef AMP_DIALECT_READONLYMODEL_H
#define AMP_DIALECT_READONLYMODEL_H

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"

namespace mlir::amp {

/// For an op that reads its operands, and whose results alias none of them.
template <typename Model, typename OpType>
struct ReadOnlyModel
    : bufferization::BufferizableOpInterface::ExternalModel<Model, OpType> {
  bool bufferizesToMemoryRead(Operation *, OpOperand &,
                              const bufferization::AnalysisState &) const {
    return true;
  }

  bool bufferizesToMemoryWrite(Operation *, OpOperand &,
                               const bufferization::AnalysisState &) const {
    return false;
  }

  bufferization::AliasingValueList
  getAliasingValues(Operation *, OpOperand &,
                    const bufferization::AnalysisState &) const {
    return {};
  }
};

} // namespace mlir::amp

#endif // AMP_DIALECT_READONLYMODEL_H
