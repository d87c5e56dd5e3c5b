//===- AttentionFormula.h - Recognising attention ---------------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_ATTENTIONFORMULA_H
#define AMP_TRANSFORMS_GRAPH_RAISING_ATTENTIONFORMULA_H

#include "Transforms/Graph/Raising/AttentionMask.h"

namespace mlir::amp {

/// `softmax(query * transpose(key) * scale + mask) * value`, for one element.
struct AttentionFormula {
  /// Matches two `dnn.matmul` around a `dnn.softmax`, at the expression's root.
  static std::optional<AttentionFormula> match(Expression &expression);

  Term query, key, value;
  AttentionMask mask;
  double scale = 1;
  bool zeroesMaskedRows = false;

  /// The query is `[queries, depth]`, the key `[keys, depth]`, and the value
  /// `[keys, features]`.
  Axis queries = 0, keys = 0, depth = 0, features = 0;
  /// The dimensions of the second product other than `features`.
  AxisList outer;
};

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_ATTENTIONFORMULA_H
