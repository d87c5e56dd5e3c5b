//===- Pooling.h - What pooling and its gradient share ----------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PRIMITIVES_POOLING_H
#define AMP_LIB_RUNTIME_PRIMITIVES_POOLING_H

#include "Primitives/Window.h"

namespace mlir::amp::runtime {

AmpPoolingKind toPoolingKind(int64_t kind);

void addPoolingKey(Invocation &invocation, const AmpPoolingParams *params,
                   int sourceRank);

/// The elements of a window that are not padding, along one axis.
struct WindowTaps {
  int64_t start, count;
};

/// The taps at the window's position `place`, on an axis of `length` elements.
WindowTaps findTaps(const Window &window, size_t axis, int64_t place,
                    int64_t length);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PRIMITIVES_POOLING_H
