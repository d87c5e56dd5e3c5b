//===- Halves.h - Elementwise ops on rearranged halves of rows --*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_HALVES_H
#define AMP_TRANSFORMS_GRAPH_HALVES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::amp {

/// Replaces an elementwise op that reads a concatenation of two half rows, each
/// a slice and perhaps negated, with one that reads the slices. That makes a
/// rotary position embedding one pass over memory. `op` is left with no user.
bool absorbHalves(linalg::GenericOp op);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_HALVES_H
