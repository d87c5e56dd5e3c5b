//===- Formula.h - Arithmetic with one value per channel --------*- C++ -*-===//

#ifndef AMP_LIB_TRANSFORMS_FOLDING_FORMULA_H
#define AMP_LIB_TRANSFORMS_FOLDING_FORMULA_H

#include "Transforms/Folding/Origin.h"

#include "mlir/IR/AffineExpr.h"
#include "mlir/IR/PatternMatch.h"

#include <variant>

namespace mlir::amp::folding {

enum class Operator { Add, Subtract, Multiply, Divide, Power, Sqrt, Rsqrt };

/// A handle to an expression of a `Formula`.
struct Term {
  unsigned node = 0;
  Origin origin = Origin::Constant;
  /// Whether it reads a tensor with an element for each channel, equal or not.
  bool perChannel = false;
};

/// Expressions that have one value for each channel. They can be evaluated now
/// if they are constant, and otherwise be turned into ops.
class Formula {
public:
  explicit Formula(int64_t numChannels) : numChannels(numChannels) {}

  int64_t getNumChannels() const { return numChannels; }

  Term addLiteral(double value);

  /// A scalar, or the element of a static tensor at a row-major `offset`, which
  /// is a function of the channel.
  Term addInput(Value value, AffineExpr offset, Origin origin);

  Term apply(Operator kind, ArrayRef<Term> operands);

  /// The values of a constant term, unless a step on the way is not finite.
  std::optional<SmallVector<double>> evaluate(Term term) const;

  /// Computes a constant or frozen term as a vector, just before `user`.
  Value emit(RewriterBase &rewriter, Operation *user, Term term,
             Type elementType) const;

  /// Builds a term from its leaves up. An input comes with each channel's
  /// offset in it.
  Value build(Term term, function_ref<Value(double)> buildLiteral,
              function_ref<Value(Value, ArrayRef<int64_t>)> buildInput,
              function_ref<Value(Operator, Value, Value)> buildOperator) const;

private:
  struct Input {
    Value value;
    AffineExpr offset;
  };
  struct Application {
    Operator kind;
    SmallVector<unsigned, 2> operands;
  };
  using Node = std::variant<double, Input, Application>;

  unsigned addNode(Node node);

  /// The nodes that `term` needs, each after its operands.
  SmallVector<unsigned> getSchedule(Term term) const;

  int64_t numChannels;
  SmallVector<Node, 0> nodes;
};

/// Keeps `op` in f32, so that a folded weight is rounded only once.
void pinToF32(Operation *op);

/// Reshapes a static tensor to or from rank 1.
Value reshapeVector(OpBuilder &builder, Location loc, Value value,
                    ArrayRef<int64_t> shape);

} // namespace mlir::amp::folding

#endif // AMP_LIB_TRANSFORMS_FOLDING_FORMULA_H
