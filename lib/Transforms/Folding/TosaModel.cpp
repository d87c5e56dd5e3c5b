//===- TosaModel.cpp - Folding in the TOSA dialect ------------------------===//

#include "Transforms/Folding/FoldingModel.h"
#include "Transforms/Folding/Tracer.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::amp::folding;

static bool hasOnlyRankedTensors(Operation *op) {
  auto isUnranked = llvm::IsaPred<UnrankedTensorType>;
  return llvm::none_of(op->getOperandTypes(), isUnranked) &&
         llvm::none_of(op->getResultTypes(), isUnranked);
}

static std::optional<Operator> matchTosaOperator(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Operator>>(op)
      .Case([](tosa::AddOp) { return Operator::Add; })
      .Case([](tosa::SubOp) { return Operator::Subtract; })
      .Case([](tosa::MulOp) { return Operator::Multiply; })
      .Case([](tosa::PowOp) { return Operator::Power; })
      .Default([](Operation *) { return std::nullopt; });
}

/// Whether an elementwise op on `value` and `other` cannot repeat `value`.
static bool coversOther(Value value, Value other) {
  for (auto [size, otherSize] :
       llvm::zip(cast<ShapedType>(value.getType()).getShape(),
                 cast<ShapedType>(other.getType()).getShape()))
    if (otherSize != 1 && (size != otherSize || ShapedType::isDynamic(size)))
      return false;
  return true;
}

namespace {
/// Builds TOSA ops on static tensors. Its arithmetic is pinned to f32.
class TosaBuilder {
public:
  TosaBuilder(OpBuilder &builder, Location loc) : builder(loc, builder) {}

  Value constant(Attribute value) {
    auto elements = cast<ElementsAttr>(value);
    return builder.create<tosa::ConstOp>(elements.getType(), elements);
  }

  Value splat(ShapedType type, double value) {
    return constant(DenseElementsAttr::get(
        type, builder.getFloatAttr(type.getElementType(), value)));
  }

  Value reshape(Value value, ArrayRef<int64_t> shape) {
    auto type = cast<RankedTensorType>(value.getType());
    if (type.getShape() == shape)
      return value;
    Value sizes = builder.create<tosa::ConstShapeOp>(
        tosa::shapeType::get(builder.getContext(), shape.size()),
        builder.getIndexTensorAttr(shape));
    return builder.create<tosa::ReshapeOp>(type.clone(shape), value, sizes);
  }

  /// The elements of `value` at row-major `offsets`, as a vector of `type`.
  Value select(Value value, ArrayRef<int64_t> offsets, ShapedType type) {
    if (!isa<TensorType>(value.getType()))
      value = builder.create<tensor::FromElementsOp>(value);
    auto from = cast<RankedTensorType>(value.getType());
    int64_t count = type.getNumElements();
    if (!llvm::equal(offsets, llvm::seq(from.getNumElements()))) {
      Value positions = constant(DenseIntElementsAttr::get(
          RankedTensorType::get({1, count}, builder.getI32Type()),
          llvm::to_vector_of<int32_t>(offsets)));
      value = builder.create<tosa::GatherOp>(
          from.clone({1, count, 1}),
          reshape(value, {1, from.getNumElements(), 1}), positions);
    }
    value = reshape(value, count);
    return value.getType() == type ? value
                                   : builder.create<tosa::CastOp>(type, value);
  }

  /// The result has the type of `lhs`. A unary operator ignores `rhs`.
  Value apply(Operator kind, Value lhs, Value rhs) {
    switch (kind) {
    case Operator::Add:
      return compute<tosa::AddOp>(lhs, rhs);
    case Operator::Subtract:
      return compute<tosa::SubOp>(lhs, rhs);
    case Operator::Multiply:
      return multiply(lhs, rhs);
    case Operator::Divide:
      return multiply(lhs, compute<tosa::ReciprocalOp>(rhs));
    case Operator::Power:
      return compute<tosa::PowOp>(lhs, rhs);
    case Operator::Sqrt:
      return compute<tosa::PowOp>(lhs,
                                  splat(cast<ShapedType>(lhs.getType()), 0.5));
    case Operator::Rsqrt:
      return compute<tosa::RsqrtOp>(lhs);
    }
    llvm_unreachable("unknown operator");
  }

private:
  template <typename OpType, typename... Others>
  Value compute(Value first, Others... others) {
    auto op = builder.create<OpType>(first.getType(), first, others...);
    pinToF32(op);
    return op;
  }

  Value multiply(Value lhs, Value rhs) {
    Value noShift = constant(
        builder.getZeroAttr(RankedTensorType::get({1}, builder.getI8Type())));
    return compute<tosa::MulOp>(lhs, rhs, noShift);
  }

  ImplicitLocOpBuilder builder;
};

struct TosaFoldingModel final : FoldingModel {
  std::optional<Convolution> matchConvolution(Operation *op) const override {
    if (!isa<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp,
             tosa::TransposeConv2DOp>(op) ||
        !hasOnlyRankedTensors(op))
      return std::nullopt;
    Convolution match{op,
                      op->getOperand(0),
                      &op->getOpOperand(1),
                      op->getOperand(2),
                      /*weightDimensions=*/{0},
                      /*biasDimensions=*/{0},
                      /*resultDimensions=*/{isa<tosa::Conv3DOp>(op) ? 4 : 3}};
    if (isa<tosa::DepthwiseConv2DOp>(op))
      match.weightDimensions = {2, 3};
    return match;
  }

  void setBias(RewriterBase &rewriter, const Convolution &convolution,
               Value bias) const override {
    rewriter.modifyOpInPlace(convolution.op,
                             [&] { convolution.op->setOperand(2, bias); });
  }

  Value buildConstant(OpBuilder &builder, Location loc,
                      TypedAttr value) const override {
    return TosaBuilder(builder, loc).constant(value);
  }

  Value buildTerm(RewriterBase &rewriter, Operation *user,
                  const Formula &formula, Term term,
                  RankedTensorType type) const override {
    TosaBuilder tosa(rewriter, user->getLoc());
    RankedTensorType vector = type.clone(formula.getNumChannels());
    Value result = formula.build(
        term, [&](double literal) { return tosa.splat(vector, literal); },
        [&](Value input, ArrayRef<int64_t> offsets) {
          makeAvailable(rewriter, input, user);
          return tosa.select(input, offsets, vector);
        },
        [&](Operator kind, Value lhs, Value rhs) {
          return tosa.apply(kind, lhs, rhs);
        });
    return tosa.reshape(result, type.getShape());
  }

  Value buildScaledWeights(OpBuilder &builder, Location loc, Value weights,
                           ArrayRef<int64_t> dimensions,
                           Value scales) const override {
    auto type = cast<ShapedType>(weights.getType());
    SmallVector<int64_t> shape(type.getRank(), 1);
    for (int64_t dimension : dimensions)
      shape[dimension] = type.getDimSize(dimension);
    TosaBuilder tosa(builder, loc);
    return tosa.apply(Operator::Multiply, weights, tosa.reshape(scales, shape));
  }

  std::optional<Rearrangement>
  matchRearrangement(Operation *op) const override {
    if (!isa<tosa::TransposeOp, tosa::ReshapeOp, tosa::IdentityOp,
             tosa::CastOp>(op) ||
        !hasOnlyRankedTensors(op))
      return std::nullopt;
    Value source = op->getOperand(0);
    auto type = cast<ShapedType>(op->getResultTypes().front());
    if (getElementTypeOrSelf(source) != type.getElementType())
      return std::nullopt;
    Rearrangement match{source, std::nullopt, {}};
    if (auto transpose = dyn_cast<tosa::TransposeOp>(op))
      match.permutation = llvm::to_vector_of<int64_t>(transpose.getPerms());
    else if (!isa<tosa::ReshapeOp>(op))
      match.permutation = llvm::to_vector(llvm::seq(type.getRank()));
    return match;
  }

  std::optional<SmallVector<int64_t>> matchSlice(Operation *op) const override {
    auto slice = dyn_cast<tosa::SliceOp>(op);
    DenseIntElementsAttr start;
    if (!slice || !matchPattern(slice.getStart(), m_Constant(&start)))
      return std::nullopt;
    TensorType from = slice.getInput1().getType(), to = slice.getType();
    if (!from.hasStaticShape() || !to.hasStaticShape())
      return std::nullopt;
    auto offsets = llvm::to_vector(start.getValues<int64_t>());
    for (auto [offset, size, limit] :
         llvm::zip_equal(offsets, to.getShape(), from.getShape()))
      if (offset < 0 || offset > limit - size)
        return std::nullopt;
    return offsets;
  }

  std::optional<int64_t> matchConcatenation(Operation *op) const override {
    auto concat = dyn_cast<tosa::ConcatOp>(op);
    if (!concat || !hasOnlyRankedTensors(op))
      return std::nullopt;
    return concat.getAxis();
  }

  std::optional<Term> trace(Value value, const ChannelIndex &index,
                            Tracer &tracer) const override {
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumOperands() == 0 || !hasOnlyRankedTensors(op))
      return std::nullopt;
    Value first = op->getOperand(0);
    if (std::optional<SmallVector<int64_t>> offsets = matchSlice(op))
      return tracer.trace(first, index.shift(*offsets));
    if (isa<tosa::TileOp>(op))
      return repeatsOnlyUnitDimensions(op) ? tracer.trace(first, index)
                                           : std::nullopt;
    // Rounding to f32 can be left to the end, but a narrower cast is
    // observable.
    if (isa<tosa::CastOp>(op))
      return isa<Float32Type, Float64Type>(getElementTypeOrSelf(value))
                 ? tracer.trace(first, index)
                 : std::nullopt;

    std::optional<Operator> kind = matchTosaOperator(op);
    if (!kind && !isa<tosa::RsqrtOp, tosa::ReciprocalOp, tosa::NegateOp>(op))
      return std::nullopt;
    std::optional<Term> lhs = tracer.trace(first, index);
    std::optional<Term> rhs =
        kind && lhs ? tracer.trace(op->getOperand(1), index) : lhs;
    if (!lhs || !rhs)
      return std::nullopt;
    Formula &formula = tracer.getFormula();
    if (kind)
      return formula.apply(*kind, {*lhs, *rhs});
    if (isa<tosa::RsqrtOp>(op))
      return formula.apply(Operator::Rsqrt, *lhs);
    if (isa<tosa::ReciprocalOp>(op))
      return formula.apply(Operator::Divide, {formula.addLiteral(1), *lhs});
    return formula.apply(Operator::Multiply, {*lhs, formula.addLiteral(-1)});
  }

  std::optional<ChannelIndex>
  follow(OpOperand &use, const ChannelIndex &index, Tracer &tracer,
         SmallVectorImpl<Step> &steps) const override {
    Operation *op = use.getOwner();
    if (op->getNumResults() != 1 || !hasOnlyRankedTensors(op))
      return std::nullopt;
    Value result = op->getResult(0);
    Formula &formula = tracer.getFormula();
    if (isa<tosa::CastOp>(op) && isa<FloatType>(getElementTypeOrSelf(result))) {
      steps.push_back(
          {Operator::Add, formula.addLiteral(0), result, /*changesType=*/true});
      return index;
    }
    // Another type would need a cast that TOSA lacks.
    if (result.getType() != use.get().getType())
      return std::nullopt;
    bool isLhs = use.getOperandNumber() == 0;
    if (isa<tosa::NegateOp>(op) && isLhs) {
      steps.push_back({Operator::Multiply, formula.addLiteral(-1), result});
      return index;
    }

    std::optional<Operator> kind = matchTosaOperator(op);
    if (!kind || kind == Operator::Power)
      return std::nullopt;
    Value other = op->getOperand(isLhs ? 1 : 0);
    std::optional<Term> coefficient = coversOther(use.get(), other)
                                          ? tracer.trace(other, index)
                                          : std::nullopt;
    if (!coefficient)
      return std::nullopt;
    if (kind == Operator::Subtract && !isLhs) {
      steps.push_back({Operator::Multiply, formula.addLiteral(-1), nullptr});
      kind = Operator::Add;
    }
    steps.push_back({*kind, *coefficient, result});
    return index;
  }

private:
  static bool repeatsOnlyUnitDimensions(Operation *tile) {
    return coversOther(tile->getResult(0), tile->getOperand(0));
  }
};
} // namespace

const FoldingModel &mlir::amp::folding::getTosaFoldingModel() {
  static const TosaFoldingModel model;
  return model;
}
