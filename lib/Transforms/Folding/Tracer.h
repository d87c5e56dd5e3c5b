//===- Tracer.h - From IR values to formulas --------------------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_TRACER_H
#define AMP_LIB_TRANSFORMS_FOLDING_TRACER_H

#include "Transforms/Folding/ChannelIndex.h"
#include "Transforms/Folding/Formula.h"

namespace mlir::amp::folding {

/// Expresses values as terms, if they depend on nothing but the channel.
class Tracer {
public:
  explicit Tracer(Formula &formula) : formula(formula) {}

  Formula &getFormula() { return formula; }

  /// The term for the elements of `value` at `index`. For a scalar in the body
  /// of a loop nest, `index` gives the iterations.
  std::optional<Term> trace(Value value, const ChannelIndex &index);

  /// The same for an operand of a scalar op, which may come from outside the
  /// body that `loops` describes.
  std::optional<Term> traceOperand(OpOperand &operand,
                                   const ChannelIndex &loops);

private:
  std::optional<Term> traceTensor(Value value, const ChannelIndex &index);
  std::optional<Term> traceScalar(Value value, const ChannelIndex &loops);
  std::optional<Term> traceProducer(Value value, const ChannelIndex &index);
  std::optional<Term> traceArithmetic(Operation *op, const ChannelIndex &index);
  std::optional<Term> readTensor(Value value, const ChannelIndex &index,
                                 Origin origin);

  Formula &formula;
  DenseMap<std::pair<Value, AffineMap>, std::optional<Term>> known;
  unsigned depth = 0;
};

/// The operator that an arith or math op applies.
std::optional<Operator> matchOperator(Operation *op);

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_TRACER_H
