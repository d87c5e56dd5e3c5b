//===- InsertRuntimeChecks.cpp - Guard against bad input ------------------===//

#include "Conversion/IndexRange.h"
#include "Conversion/LoopSchedule.h"
#include "amp/Conversion/Passes.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::amp {
#define GEN_PASS_DEF_INSERTRUNTIMECHECKSPASS
#include "amp/Conversion/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;
using Predicate = arith::CmpIPredicate;

/// No machine holds this many elements, and their bytes cannot overflow.
constexpr int64_t kMaxElements = int64_t{1} << 56;

namespace {

/// Emits the checks of one op. Whatever folds to true leaves no assertion.
class CheckEmitter {
public:
  explicit CheckEmitter(Operation *op) : builder(op->getLoc(), op) {}

  void check(linalg::LinalgOp op);
  void check(memref::SubViewOp op);
  void check(memref::ExpandShapeOp op);
  void check(memref::ReshapeOp op);
  void check(memref::AllocOp op);
  void check(memref::DimOp op);
  void check(dnn::MatmulOp op);
  void check(dnn::AttentionOp op);
  void checkSameShape(Value left, Value right);
  void checkIndices(Value buffer, ValueRange indices);
  void checkDivision(Value dividend, Value divisor, bool isSigned);

private:
  Value index(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), value);
  }
  Value index(int64_t value) { return index(builder.getIndexAttr(value)); }
  Value size(Value buffer, int64_t dimension) {
    return index(
        memref::getMixedSize(builder, builder.getLoc(), buffer, dimension));
  }
  template <typename OpType>
  Value apply(Value left, Value right) {
    return builder.createOrFold<OpType>(left, right);
  }
  Value compare(Predicate predicate, Value left, Value right) {
    return builder.createOrFold<arith::CmpIOp>(predicate, left, right);
  }
  Value isZero(Value value) { return compare(Predicate::eq, value, index(0)); }

  /// Whether `value` lies in [0, end).
  Value isBelow(Value value, Value end) {
    return compare(Predicate::ult, value, end);
  }

  void require(Value condition, const Twine &message) {
    if (!matchPattern(condition, m_One()))
      builder.create<cf::AssertOp>(condition, message.str());
  }

  /// The runtime broadcasts every size of 1, but the IR only a static one. So
  /// `dimension` of `operand`, if it is dynamic, must be `otherDimension` of
  /// `other`.
  void forbidDynamicBroadcast(StringRef name, Value operand, int64_t dimension,
                              Value other, int64_t otherDimension);

  /// Evaluates `expression` for each iteration of the loops that it uses.
  void requireEachBelow(AffineExpr expression, ArrayRef<Value> loopSizes,
                        Value isEmpty, Value end, const Twine &message);

  /// The product of `factors`, which must not be negative or overflow.
  Value countElements(ValueRange factors);

  ImplicitLocOpBuilder builder;
};

} // namespace

void CheckEmitter::requireEachBelow(AffineExpr expression,
                                    ArrayRef<Value> loopSizes, Value isEmpty,
                                    Value end, const Twine &message) {
  OpBuilder::InsertionGuard guard(builder);
  SmallVector<Value> position(loopSizes.size(), index(0));
  builder.setInsertionPointToStart(
      builder.create<scf::IfOp>(isEmpty, /*withElseRegion=*/true).elseBlock());
  for (auto [loop, loopSize] : llvm::enumerate(loopSizes)) {
    if (!expression.isFunctionOfDim(loop))
      continue;
    auto each = builder.create<scf::ForOp>(index(0), loopSize, index(1));
    position[loop] = each.getInductionVar();
    builder.setInsertionPointToStart(each.getBody());
  }
  // There is no value for a division by a constant that is not positive.
  Value value = affine::expandAffineExpr(builder, builder.getLoc(), expression,
                                         position, {});
  require(isBelow(value ? value : end, end), message);
}

void CheckEmitter::check(linalg::LinalgOp op) {
  if (!op.hasPureBufferSemantics())
    return;
  // The verifier compares static sizes, but tries other indices at only two
  // corners of the loops.
  SmallVector<int64_t> staticSizes = op.getStaticLoopRanges();
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      builder, op.getLoc(), createLoopSizes(builder, op));
  Value isEmpty = builder.create<arith::ConstantIntOp>(0, 1);
  for (Value loopSize : sizes)
    isEmpty = apply<arith::OrIOp>(isEmpty, isZero(loopSize));

  // The lowest or the highest index that `expression` takes.
  auto getExtreme = [&](AffineExpr expression, bool highest) {
    SmallVector<Value> corner;
    for (auto [loop, loopSize] : llvm::enumerate(sizes)) {
      bool rises = getCoefficient(expression, loop).value_or(1) > 0;
      corner.push_back(rises == highest
                           ? apply<arith::SubIOp>(loopSize, index(1))
                           : index(0));
    }
    return affine::expandAffineExpr(builder, op.getLoc(), expression, corner,
                                    {});
  };

  for (OpOperand &operand : op->getOpOperands()) {
    for (auto [dimension, expression] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      IndexRange range = IndexRange::get(expression, staticSizes);
      auto loop = dyn_cast<AffineDimExpr>(expression);
      if (loop ? !op.hasDynamicShape()
               : range.lowest >= 0 &&
                     range.highest < double(op.getShape(&operand)[dimension]))
        continue;
      std::string message = ("dimension " + Twine(dimension) + " of operand " +
                             Twine(operand.getOperandNumber()) +
                             " does not match the other operands' sizes")
                                .str();
      Value actual = size(operand.get(), dimension);
      if (!loop && !hasExtremesAtCorners(expression, staticSizes)) {
        requireEachBelow(expression, sizes, isEmpty, actual, message);
        continue;
      }
      Value fits;
      if (loop)
        fits = compare(Predicate::eq, actual, sizes[loop.getPosition()]);
      else
        fits = apply<arith::OrIOp>(
            isEmpty, apply<arith::AndIOp>(
                         isBelow(getExtreme(expression, false), actual),
                         isBelow(getExtreme(expression, true), actual)));
      require(fits, message);
    }
  }
}

void CheckEmitter::check(memref::SubViewOp op) {
  for (auto [dimension, offset, length, stride] : llvm::enumerate(
           op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    Value end = size(op.getSource(), dimension);
    Value count = index(length);
    Value last = apply<arith::AddIOp>(
        index(offset),
        apply<arith::MulIOp>(apply<arith::SubIOp>(count, index(1)),
                             index(stride)));
    Value inside = apply<arith::AndIOp>(
        compare(Predicate::ule, count, end),
        apply<arith::AndIOp>(isBelow(index(offset), end), isBelow(last, end)));
    // A larger stride could make `last` wrap around into the range.
    constexpr int64_t safeStride = 64;
    std::optional<int64_t> fixed = getConstantIntValue(stride);
    if (!fixed || *fixed > safeStride || *fixed < -safeStride) {
      Value steps = apply<arith::SubIOp>(count, index(1));
      Value distance = apply<arith::MaxSIOp>(
          index(stride), apply<arith::SubIOp>(index(0), index(stride)));
      Value room =
          apply<arith::DivUIOp>(end, apply<arith::MaxUIOp>(steps, index(1)));
      inside = apply<arith::AndIOp>(
          inside, apply<arith::OrIOp>(isZero(steps),
                                      compare(Predicate::ule, distance, room)));
    }
    require(apply<arith::OrIOp>(isZero(count), inside),
            "a slice is out of range in dimension " + Twine(dimension));
  }
}

Value CheckEmitter::countElements(ValueRange factors) {
  // Strides are products too, so a size of 0 does not excuse the others.
  Value count = index(1), span = count;
  Value limit = index(kMaxElements);
  for (Value factor : factors) {
    require(compare(Predicate::ule, factor,
                    apply<arith::DivUIOp>(
                        limit, apply<arith::MaxUIOp>(span, index(1)))),
            "a tensor's size is negative or too large");
    span = apply<arith::MulIOp>(span, apply<arith::MaxUIOp>(factor, index(1)));
    count = apply<arith::MulIOp>(count, factor);
  }
  return count;
}

void CheckEmitter::check(memref::ExpandShapeOp op) {
  SmallVector<OpFoldResult> sizes = getMixedValues(
      op.getStaticOutputShape(), op.getOutputShape(), builder.getContext());
  for (auto [dimension, group] :
       llvm::enumerate(op.getReassociationIndices())) {
    SmallVector<Value> factors = llvm::map_to_vector(
        group, [&](int64_t member) { return index(sizes[member]); });
    require(compare(Predicate::eq, countElements(factors),
                    size(op.getSrc(), dimension)),
            "a reshape changes the number of elements");
  }
}

void CheckEmitter::check(memref::ReshapeOp op) {
  auto source = dyn_cast<MemRefType>(op.getSource().getType());
  auto result = dyn_cast<MemRefType>(op.getType());
  if (!source || !result)
    return;
  SmallVector<Value> before, after;
  for (int64_t dimension : llvm::seq(source.getRank()))
    before.push_back(size(op.getSource(), dimension));
  for (auto [dimension, length] : llvm::enumerate(result.getShape()))
    after.push_back(ShapedType::isDynamic(length)
                        ? getValueOrCreateCastToIndexLike(
                              builder, op.getLoc(), builder.getIndexType(),
                              builder.create<memref::LoadOp>(op.getShape(),
                                                             index(dimension)))
                        : index(length));
  Value count = countElements(before);
  require(compare(Predicate::eq, count, countElements(after)),
          "a reshape changes the number of elements");
}

void CheckEmitter::check(memref::AllocOp op) {
  countElements(getValueOrCreateConstantIndexOp(builder, op.getLoc(),
                                                op.getMixedSizes()));
}

void CheckEmitter::check(memref::DimOp op) {
  if (auto type = dyn_cast<MemRefType>(op.getSource().getType()))
    require(isBelow(op.getIndex(), index(type.getRank())),
            "a dimension is out of range");
}

void CheckEmitter::forbidDynamicBroadcast(StringRef name, Value operand,
                                          int64_t dimension, Value other,
                                          int64_t otherDimension) {
  auto type = dyn_cast<MemRefType>(operand.getType());
  if (!type || !type.isDynamicDim(dimension))
    return;
  Value actual = size(operand, dimension);
  require(compare(Predicate::eq, actual, size(other, otherDimension)),
          "dimension " + Twine(dimension) + " of the " + name +
              " does not match the other operands' sizes: only a static size "
              "of 1 is broadcast");
}

void CheckEmitter::check(dnn::MatmulOp op) {
  SmallVector<int64_t> weights = op.getWeightsOrder();
  SmallVector<int64_t> source = op.getSourceOrder();
  for (size_t batch : llvm::seq(weights.size() - 2))
    forbidDynamicBroadcast("weights", op.getWeights(), weights[batch],
                           op.getSource(), source[batch]);
}

void CheckEmitter::check(dnn::AttentionOp op) {
  SmallVector<int64_t> query = op.getQueryOrder();
  SmallVector<int64_t> key = op.getKeyOrder();
  SmallVector<int64_t> value = op.getValueOrder();
  int64_t rows = op.getQuery().getType().getRank() - 2;
  for (int64_t batch : llvm::seq(rows)) {
    forbidDynamicBroadcast("key", op.getKey(), key[batch], op.getQuery(),
                           query[batch]);
    forbidDynamicBroadcast("value", op.getValue(), value[batch], op.getQuery(),
                           query[batch]);
  }
  Value mask = op.getMask();
  if (!mask)
    return;
  for (int64_t dimension : llvm::seq(rows + 1))
    forbidDynamicBroadcast("mask", mask, dimension, op.getQuery(),
                           query[dimension]);
  forbidDynamicBroadcast("mask", mask, rows + 1, op.getKey(), key[rows]);
}

void CheckEmitter::checkSameShape(Value left, Value right) {
  auto type = dyn_cast<MemRefType>(left.getType());
  if (!type || !isa<MemRefType>(right.getType()))
    return;
  for (int64_t dimension : llvm::seq(type.getRank())) {
    int64_t expected = cast<MemRefType>(right.getType()).getDimSize(dimension);
    // A cast's result does not exist yet, and only its static sizes matter.
    bool isCast = right.getDefiningOp() == &*builder.getInsertionPoint();
    if (isCast && ShapedType::isDynamic(expected))
      continue;
    Value actual = size(left, dimension);
    require(compare(Predicate::eq, actual, size(right, dimension)),
            "sizes do not match in dimension " + Twine(dimension));
  }
}

void CheckEmitter::checkIndices(Value buffer, ValueRange indices) {
  for (auto [dimension, position] : llvm::enumerate(indices)) {
    Value end = size(buffer, dimension);
    Value inside;
    // Checking the loop's size instead leaves the loop free to vectorise.
    if (auto loop = position.getDefiningOp<linalg::IndexOp>()) {
      int64_t loopSize = loop->getParentOfType<linalg::LinalgOp>()
                             .getStaticLoopRanges()[loop.getDim()];
      if (!ShapedType::isDynamic(loopSize))
        inside = compare(Predicate::ule, index(loopSize), end);
    }
    if (!inside || !matchPattern(inside, m_One()))
      inside = isBelow(position, end);
    require(inside,
            "an index is out of range in dimension " + Twine(dimension));
  }
}

void CheckEmitter::checkDivision(Value dividend, Value divisor, bool isSigned) {
  Type type = divisor.getType();
  if (!type.isIntOrIndex())
    return;
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  auto differs = [&](Value value, const APInt &constant) {
    return compare(Predicate::ne, value,
                   builder.create<arith::ConstantOp>(
                       builder.getIntegerAttr(type, constant)));
  };
  require(differs(divisor, APInt::getZero(width)), "integer division by zero");
  if (isSigned)
    require(
        apply<arith::OrIOp>(differs(dividend, APInt::getSignedMinValue(width)),
                            differs(divisor, APInt::getAllOnes(width))),
        "integer division overflows");
}

static void insertChecks(Operation *op) {
  CheckEmitter emitter(op);
  TypeSwitch<Operation *>(op)
      .Case<linalg::LinalgOp, memref::SubViewOp, memref::ExpandShapeOp,
            memref::ReshapeOp, memref::AllocOp, memref::DimOp, dnn::MatmulOp,
            dnn::AttentionOp>([&](auto typed) { emitter.check(typed); })
      .Case([&](memref::CopyOp copy) {
        emitter.checkSameShape(copy.getSource(), copy.getTarget());
      })
      .Case([&](memref::CastOp cast) {
        emitter.checkSameShape(cast.getSource(), cast.getDest());
      })
      .Case<memref::LoadOp, memref::StoreOp, memref::AtomicRMWOp,
            memref::GenericAtomicRMWOp>([&](auto access) {
        emitter.checkIndices(access.getMemref(), access.getIndices());
      })
      .Case<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
            arith::FloorDivSIOp>([&](auto division) {
        emitter.checkDivision(division.getLhs(), division.getRhs(), true);
      })
      .Case<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(
          [&](auto division) {
            emitter.checkDivision(division.getLhs(), division.getRhs(), false);
          });
}

namespace {
struct InsertRuntimeChecks
    : amp::impl::InsertRuntimeChecksPassBase<InsertRuntimeChecks> {
  void runOnOperation() override {
    getOperation().walk(insertChecks);
    // Folding leaves constants and sizes that no check came to need.
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if (isOpTriviallyDead(op))
            op->erase();
        });
  }
};
} // namespace
