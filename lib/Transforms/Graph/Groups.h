//===- Groups.h - Convolutions that are split by group ----------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_GROUPS_H
#define AMP_TRANSFORMS_GRAPH_GROUPS_H

#include "amp/Dialect/Dnn/DnnOps.h"

namespace mlir::amp {

/// If `join` concatenates convolutions of consecutive channels of one image, by
/// consecutive filters of one tensor, replaces its result with one grouped
/// convolution and returns that. `join` is a concat, or the last of a chain of
/// inserted slices.
dnn::ConvolutionOp mergeConvolutionGroups(Operation *join);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_GROUPS_H
