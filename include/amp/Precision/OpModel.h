//===- OpModel.h - Teaching the passes about an op --------------*- C++ -*-===//
//
// The precision passes know an op only through its model, which says what the
// op computes and which of its operands and results may become narrow.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_PRECISION_OPMODEL_H
#define AMP_PRECISION_OPMODEL_H

#include "amp/Dialect/Amp/AmpDialect.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/PointerUnion.h"

#include <memory>

namespace mlir::amp {

/// What one step of a computation does. The policy maps kinds to classes, and
/// the safety analyses reason about nothing else.
enum class OpKind : uint8_t {
  /// Data that the program does not compute, such as an argument.
  Input,
  /// Made by `OpDescriber::constant`.
  Constant,

  /// Each element is an element of one of the inputs: reshape, concat, select.
  Move,
  /// A move that takes a part of its input.
  Slice,
  /// A move that takes elements at positions that depend on data.
  Gather,
  /// A move that repeats its input.
  Broadcast,
  /// A move that puts its second input around its first.
  Pad,
  /// An exact copy.
  Clone,
  /// A cast between float types.
  Convert,

  /// Addition, subtraction or negation.
  Add,
  Multiply,
  /// `1 / x` or `1 / sqrt(x)`. Division is a product with a reciprocal.
  Reciprocal,
  /// The least or greatest of the inputs, or of a window of one input.
  Minimum,
  Maximum,
  /// Any other function that grows no faster than its inputs: GELU, sqrt.
  Elementwise,
  /// A function whose results are small whatever it reads: tanh, sigmoid.
  Bounded,
  /// A function of an angle.
  Periodic,
  Exp,
  Log,
  /// A power above 1. The product of a term with itself counts as one.
  Power,

  /// A reduction that rounds as it goes.
  Sum,
  /// A mean that is accumulated in f32 whatever the op's types.
  Average,
  /// A sum of products of the inputs. A bias is a separate `Add`.
  Contraction,
  /// A whole norm or softmax.
  Normalization,

  /// A discrete result that depends on the order of floats.
  Compare,
  ToInteger,
  FromInteger,
  /// A conversion from integers of at most 8 bits, which is always exact.
  FromSmallInteger,
  /// A size, position or loop bound that is not of `index` type.
  Index,
  Unknown,
};

/// A place that has a type: an operand, a result or a block argument.
using Port = llvm::PointerUnion<OpOperand *, Value>;

/// Collects what a model says about an op.
///
/// Whatever is left unsaid is safe: a port that is not tied stays f32, an
/// operand that is not mentioned is read exactly, and a value that is not
/// defined is an `Input`. A model may speak for other ops, as that of a loop
/// does for its terminator.
class OpDescriber {
public:
  /// An intermediate result of the computation.
  enum class Term : unsigned {};

  virtual ~OpDescriber();

  /// The data of `operand`.
  virtual Term read(OpOperand &operand) = 0;

  /// Data that is fixed ahead of time. `value` is null if it is not at hand.
  virtual Term constant(Attribute value) = 0;

  virtual Term apply(OpKind kind, ArrayRef<Term> inputs) = 0;

  /// Says that `value` holds `term`, or one of several if called again.
  virtual void define(Value value, Term term) = 0;

  /// Lets `ports` become narrow, all together. Ties that share a port merge. A
  /// port that is already narrow is ignored, and one that cannot change, such
  /// as a memref, holds the others.
  virtual void tie(ArrayRef<Port> ports) = 0;

  /// Says that only the shape of `operand` matters, and any type will do.
  virtual void markShapeOnly(OpOperand &operand) = 0;

  /// Says that `operand` is overwritten unread. It gets the type of its tie
  /// without affecting the other users of its value.
  virtual void markDestination(OpOperand &operand) = 0;

  /// Says that the op's regions compute its elements. The ops in them count as
  /// steps of this op and keep their types. Call this first.
  virtual void markScalarBody() = 0;

  /// Says that `OpModel::rebuild` gives the op's result in any type for free.
  virtual void markRebuildable() = 0;

  /// Every op that refers to a symbol called `name`, in any symbol table.
  virtual ArrayRef<Operation *> getSymbolUsers(StringAttr name) = 0;
};

/// One of the two operands that a contraction multiplies.
struct ProductFactor {
  OpOperand *operand;
  /// The dimension that is summed over. Without one, as in a depthwise
  /// convolution, each value is a block by itself.
  std::optional<int64_t> axis;
  /// The number of equal parts of that dimension, each with its own sum.
  int64_t groups = 1;
  /// Whether it stands where weights would: a filter, or the right matrix of a
  /// product without a batch.
  bool mayBeWeights = false;
};

/// Describes and rewrites the ops of one name. Threads share a model.
class OpModel {
public:
  virtual ~OpModel();

  virtual void describe(Operation *op, OpDescriber &describer) const = 0;

  /// For a contraction, sizes whose product is its number of multiply-adds,
  /// such as M, N and K. They may be dynamic. Only reports use them.
  virtual std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const {
    return std::nullopt;
  }

  /// For a contraction, what `--amp-emulate` is to quantize. With no factors it
  /// warns, and leaves the op alone.
  virtual SmallVector<ProductFactor, 2> getFactors(Operation *op) const {
    return {};
  }

  /// Whether the regions of `op` run many times, which makes a cast in them
  /// dearer. An op with `LoopLikeOpInterface` need not say so.
  virtual bool isLoop(Operation *op) const { return false; }

  /// The value from outside that `argument` of the op's region always holds, or
  /// null. The region may then be given a cast of that value, from above.
  virtual Value getInvariantSource(BlockArgument argument) const { return {}; }

  /// Mends the regions and attributes of `op` after its ports changed type. If
  /// it gives all the op's uses to another op, the pass erases `op`.
  virtual void updateTypes(Operation *op, OpBuilder &builder) const {}

  /// The result of a rebuildable `op`, with elements of `type`.
  virtual Value rebuild(Operation *op, FloatType type,
                        OpBuilder &builder) const;

  /// Casts `value` to or from a port that this model tied. The default is a
  /// `linalg.generic` for a tensor, and an `arith` op for a scalar.
  virtual Value createCast(Value value, FloatType type, Location location,
                           OpBuilder &builder) const;

  /// Whether the op serves every dialect, as a call does. Its ports are then
  /// cast by the model of the nearest narrow op that does not.
  virtual bool castsLikeNeighbors() const { return false; }

  /// A destination with the shape of `like`. The default is a `tensor.empty`.
  virtual Value createDestination(Value like, FloatType type, Location location,
                                  OpBuilder &builder) const;
};

/// Sets the model of the ops called `name` in the context of `dialect`, in
/// place of any built-in one. The ops need not be registered.
///
///   registry.addExtension(+[](MLIRContext *, AmpDialect *dialect) {
///     registerOpModel(dialect, "my.op", std::make_unique<MyModel>());
///   });
void registerOpModel(AmpDialect *dialect, StringRef name,
                     std::shared_ptr<const OpModel> model);

} // namespace mlir::amp

#endif // AMP_PRECISION_OPMODEL_H
