//===- FoldingModel.h - What folding asks of a dialect ----------*- C++ -*-===//
//
// Folding knows a dialect's tensor ops only through a FoldingModel. To support
// another dialect, write its model and list it in FoldingModel.cpp.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_FOLDINGMODEL_H
#define AMP_LIB_TRANSFORMS_FOLDING_FOLDINGMODEL_H

#include "Transforms/Folding/ChannelIndex.h"
#include "Transforms/Folding/Formula.h"

namespace mlir::amp::folding {

class Tracer;

/// A convolution, whose first result is linear in its weights and its bias.
/// The lists of dimensions correspond, and count channels in row-major order:
/// there are two where groups or a depth multiplier have a dimension. The bias
/// and the result may have one for both.
struct Convolution {
  Operation *op = nullptr;
  Value source;
  OpOperand *weights = nullptr;
  /// Null if there is none.
  Value bias;
  SmallVector<int64_t> weightDimensions;
  SmallVector<int64_t> biasDimensions;
  SmallVector<int64_t> resultDimensions;
};

/// An op whose result holds just the elements of `source`, in another order or
/// shape. It is a reshape unless it has a permutation. A reshape needs no
/// groups if its sizes tell them.
struct Rearrangement {
  Value source;
  std::optional<SmallVector<int64_t>> permutation;
  SmallVector<ReassociationIndices> groups;
};

/// One operation, `x <kind> coefficient`, on the convolution's result.
struct Step {
  Operator kind;
  Term coefficient;
  /// What holds the outcome: a result of the op, or a value in its body. Null
  /// if the op cannot be split after this step.
  Value outcome;
  /// Whether the step works in a type other than the convolution's.
  bool changesType = false;

  bool isScaling() const {
    return kind == Operator::Multiply || kind == Operator::Divide;
  }
};

class FoldingModel {
public:
  virtual ~FoldingModel() = default;

  /// The model for the dialect of `op`. For an unknown one, it matches nothing.
  static const FoldingModel &get(Operation *op);

  virtual std::optional<Convolution> matchConvolution(Operation *op) const {
    return std::nullopt;
  }

  /// Replaces the bias by one that has just the channel dimensions.
  virtual void setBias(RewriterBase &rewriter, const Convolution &convolution,
                       Value bias) const {}

  virtual Value buildConstant(OpBuilder &builder, Location loc,
                              TypedAttr value) const;

  /// Computes a constant or frozen term as a tensor of `type`, at the insertion
  /// point, which is just before `user`. The default is in linalg.
  virtual Value buildTerm(RewriterBase &rewriter, Operation *user,
                          const Formula &formula, Term term,
                          RankedTensorType type) const;

  /// Multiplies `weights` by `scales`, which has just their channel
  /// `dimensions`. The default is in linalg.
  virtual Value buildScaledWeights(OpBuilder &builder, Location loc,
                                   Value weights, ArrayRef<int64_t> dimensions,
                                   Value scales) const;

  virtual std::optional<Rearrangement> matchRearrangement(Operation *op) const {
    return std::nullopt;
  }

  /// The offsets, if the op takes a static block from its first operand.
  virtual std::optional<SmallVector<int64_t>> matchSlice(Operation *op) const {
    return std::nullopt;
  }

  /// The dimension, if the op joins its operands along one.
  virtual std::optional<int64_t> matchConcatenation(Operation *op) const {
    return std::nullopt;
  }

  /// Whether the op reads more than the shape of the operand.
  virtual bool readsElements(OpOperand &use) const { return true; }

  /// Expresses a result of the op, or an argument of its body, in its operands.
  virtual std::optional<Term> trace(Value value, const ChannelIndex &index,
                                    Tracer &tracer) const {
    return std::nullopt;
  }

  /// Appends the first steps that the op applies to `use`. If its result is
  /// their outcome, returns the result's index.
  virtual std::optional<ChannelIndex>
  follow(OpOperand &use, const ChannelIndex &index, Tracer &tracer,
         SmallVectorImpl<Step> &steps) const {
    return std::nullopt;
  }

  /// Removes from the op the steps that lead from `use` to `outcome`.
  virtual void bypass(RewriterBase &rewriter, OpOperand &use,
                      Value outcome) const;
};

const FoldingModel &getDnnFoldingModel();
const FoldingModel &getLinalgFoldingModel();
const FoldingModel &getTensorFoldingModel();
const FoldingModel &getTosaFoldingModel();

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_FOLDINGMODEL_H
