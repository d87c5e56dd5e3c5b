//===- HoistCasts.h - Moving casts out of loops -----------------*- C++ -*-===//

#ifndef AMP_PRECISION_HOISTCASTS_H
#define AMP_PRECISION_HOISTCASTS_H

#include "Precision/PortGraph.h"

namespace mlir::amp {

/// A narrow copy of a value, and the model that built it.
struct Narrowing {
  Value source;
  Value result;
  const OpModel *model;
};

/// Moves each of `casts` out of the loops in which its source does not change.
/// A private function that such a loop calls gets the narrow copy as one more
/// argument. Returns by how much the number of casts has grown.
///
/// This invalidates the ports of `graph`.
int hoistCasts(const PortGraph &graph, ArrayRef<Narrowing> casts);

} // namespace mlir::amp

#endif // AMP_PRECISION_HOISTCASTS_H
