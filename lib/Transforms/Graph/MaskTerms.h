//===- MaskTerms.h - What an attention mask is made of ----------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_MASKTERMS_H
#define AMP_TRANSFORMS_GRAPH_MASKTERMS_H

#include "Transforms/Graph/Access.h"

namespace mlir::amp {

/// The smallest tensor of which `tensor` is only a broadcast or a reshape of
/// unit dimensions, which may be `tensor` itself.
Access skipBroadcasts(Value tensor);

/// `access.tensor` in a result's `rank`, with size 1 where it is broadcast. Its
/// dimensions must be in the result's order.
Value alignForBroadcast(OpBuilder &builder, Location location,
                        const Access &access, int64_t rank);

/// A mask over `[batch…, queries, keys]`, as the masks that must all be
/// applied.
struct MaskTerms {
  static MaskTerms get(Value mask);

  /// Whether one of them hides the keys that come after each query.
  bool isCausal = false;
  /// The rest, without those that hide nothing. Each is in the mask's order.
  SmallVector<Access> tensors;
};

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_MASKTERMS_H
