//===- OpGraph.h - The ops of a call, and their edges -----------*- C++ -*-===//

#ifndef AMP_LIB_ENGINE_OPGRAPH_H
#define AMP_LIB_ENGINE_OPGRAPH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::amp {

/// What a call of `entry` does, as a JSON array with a node for each argument,
/// op and result. Weights, constants, sizes and reshapes have none.
///
/// A node has a report's `op`, `function`, `location`, `places`, `operands` and
/// `results`, and:
///   kind       argument, result, op, cast or reorder
///   precision  narrow, mixed, wide or none
///   steps      its post-ops, or the arithmetic in its body
///   from       the earlier nodes whose values it reads
///   parent     the loop or branch around it, if there is one
std::string describeOpGraph(func::FuncOp entry);

} // namespace mlir::amp

#endif // AMP_LIB_ENGINE_OPGRAPH_H
