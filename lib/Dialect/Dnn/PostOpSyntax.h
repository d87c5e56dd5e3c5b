//===- PostOpSyntax.h - The list form of post-ops ---------------*- C++ -*-===//

#ifndef AMP_LIB_DIALECT_DNN_POSTOPSYNTAX_H
#define AMP_LIB_DIALECT_DNN_POSTOPSYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::dnn {

/// Parses a list such as `[sum, clip(0.0, 6.0)]`.
ParseResult parsePostOps(AsmParser &parser, ArrayAttr &postOps);
void printPostOps(AsmPrinter &printer, Operation *op, ArrayAttr postOps);

} // namespace mlir::dnn

#endif // AMP_LIB_DIALECT_DNN_POSTOPSYNTAX_H
