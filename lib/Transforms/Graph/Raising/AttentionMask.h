//===- AttentionMask.h - What attention does to its scores ------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_ATTENTIONMASK_H
#define AMP_TRANSFORMS_GRAPH_RAISING_ATTENTIONMASK_H

#include "Transforms/Graph/Raising/Layer.h"

namespace mlir::amp {

/// The additions and selects between the scores and their softmax, which become
/// the one mask of a `dnn.attention`.
struct AttentionMask {
  struct Step {
    enum class Kind { Add, KeepIfTrue, KeepIfFalse };

    Kind kind;
    /// What is added, or the condition.
    Term term;
    /// What multiplies the addend, or replaces the scores that are not kept.
    /// It includes each scale that is applied later.
    double constant;
  };

  /// Whether adding one mask does the same as the steps.
  bool canBeMerged() const;

  /// The mask, or null if there are no steps. `tensors` has the term of each
  /// step, in the rank of the scores.
  Value create(OpBuilder &builder, Location location,
               ArrayRef<Value> tensors) const;

  /// In the order in which they are applied.
  SmallVector<Step, 2> steps;
};

/// Matches the test of a "safe" softmax, and says whether `condition` is true
/// or false for a `row` of `scores` that are all -inf.
std::optional<bool> matchMaskedRowTest(Expression &expression, Term condition,
                                       const Term &scores, ArrayRef<Axis> row);

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_ATTENTIONMASK_H
