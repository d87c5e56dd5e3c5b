//===- Verifiers.h - Checks that ops share with their gradients -*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_DNN_VERIFIERS_H
#define AMP_LIB_DIALECT_DNN_VERIFIERS_H

#include "amp/Dialect/Dnn/DnnOps.h"

namespace mlir::dnn {

/// An operand, which is null if it is absent, and what messages call it.
struct NamedOperand {
  StringRef name;
  Value value;
};

/// The attributes of an op that slides a window over an image.
struct Sliding {
  template <typename OpType>
  Sliding(OpType typed)
      : op(typed), layout(typed.getLayout()), strides(typed.getStrides()),
        dilations(typed.getDilations()), padsBegin(typed.getPadsBegin()),
        padsEnd(typed.getPadsEnd()) {}

  Operation *op;
  Layout layout;
  ArrayRef<int64_t> strides, dilations, padsBegin, padsEnd;
};

LogicalResult verifyOperands(Operation *op);

LogicalResult verifyShapes(Operation *op, ArrayRef<int64_t> expected,
                           ArrayRef<NamedOperand> operands);

/// These take operands with the shapes of the forward op's.
LogicalResult verifyConvolution(const Sliding &sliding, uint64_t groupCount,
                                Value source, Value weights,
                                NamedOperand result);
LogicalResult verifyPooling(const Sliding &sliding, ArrayRef<int64_t> window,
                            Value source, NamedOperand result);
LogicalResult verifyBatchNorm(Operation *op, Layout layout, Value source,
                              ArrayRef<NamedOperand> vectors,
                              ArrayRef<NamedOperand> images);

} // namespace mlir::dnn

#endif // AMP_LIB_DIALECT_DNN_VERIFIERS_H
