//===- Linalg.cpp - Models of linalg ops ----------------------------------===//
//
// Every structured op, named or not, is described by its maps and its body.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/Models.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;
using linalg::LinalgOp;

//===----------------------------------------------------------------------===//
// Reading maps and bodies
//===----------------------------------------------------------------------===//

/// Whether the body is the user's, and so can convert between any types.
static bool hasFreeBody(Operation *op) {
  return isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(op);
}

/// The body's argument for `operand`, or null: a map has none for its `outs`.
static BlockArgument getBodyArgument(LinalgOp op, OpOperand &operand) {
  unsigned position = operand.getOperandNumber();
  Block *body = op.getBlock();
  return position < body->getNumArguments() ? body->getArgument(position)
                                            : BlockArgument();
}

/// Whether some loop comes back to the same element of an operand with `map`.
static bool revisitsElements(AffineMap map, ArrayRef<int64_t> loopSizes) {
  return llvm::any_of(llvm::seq(map.getNumDims()), [&](unsigned loop) {
    return loopSizes[loop] != 1 && !map.isFunctionOfDim(loop);
  });
}

/// Whether an op writes every element of `init` through `map`.
static bool coversElements(AffineMap map, Value init) {
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return false;
  ArrayRef<int64_t> shape = cast<ShapedType>(init.getType()).getShape();
  return llvm::all_of(llvm::zip_equal(map.getResults(), shape), [](auto pair) {
    return isa<AffineDimExpr>(std::get<0>(pair)) || std::get<1>(pair) == 1;
  });
}

static Value skipWidening(Value value) {
  auto widening = value.getDefiningOp<arith::ExtFOp>();
  return widening ? widening.getIn() : value;
}

/// Whether the body is `out + first * second`.
static bool isMultiplyAdd(Block &body) {
  Value accumulator = body.getArgument(2);
  Operation *product = body.getTerminator()->getOperand(0).getDefiningOp();
  if (auto add = dyn_cast_if_present<arith::AddFOp>(product)) {
    if (!llvm::is_contained(add->getOperands(), accumulator))
      return false;
    product = add->getOperand(add.getLhs() == accumulator ? 1 : 0)
                  .getDefiningOp<arith::MulFOp>();
  } else if (auto fma = dyn_cast_if_present<math::FmaOp>(product);
             !fma || fma.getC() != accumulator) {
    return false;
  }
  if (!product)
    return false;
  std::array<Value, 2> factors = {skipWidening(product->getOperand(0)),
                                  skipWidening(product->getOperand(1))};
  return llvm::is_contained(factors, body.getArgument(0)) &&
         llvm::is_contained(factors, body.getArgument(1));
}

/// Equal maps make a dot product or a variance, which reuses no operand and so
/// gains nothing from a narrow type.
static bool isContraction(LinalgOp op, ArrayRef<AffineMap> maps) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      maps[0] == maps[1])
    return false;
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  auto isSummedOver = [&](unsigned loop) {
    return maps[0].isFunctionOfDim(loop) && maps[1].isFunctionOfDim(loop);
  };
  return llvm::any_of(reductions, isSummedOver) &&
         isMultiplyAdd(*op.getBlock());
}

/// Whether `yielded` is `previous` or a rival of it, as in a maximum.
static bool picksElement(Value yielded, Value previous) {
  Operation *combiner = yielded.getDefiningOp();
  return isa_and_present<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
                         arith::MinNumFOp, arith::SelectOp>(combiner) &&
         llvm::is_contained(combiner->getOperands(), previous);
}

static bool isFloatCast(Operation &op) {
  return isa<arith::ExtFOp, arith::TruncFOp>(op);
}

/// Whether all that the op does is to cast, which is then the user's wish.
static bool isUserCast(LinalgOp op) {
  auto steps = op.getBlock()->without_terminator();
  return !steps.empty() && llvm::all_of(steps, isFloatCast);
}

//===----------------------------------------------------------------------===//
// Describing
//===----------------------------------------------------------------------===//

/// `outs` is the accumulator, so it and the result are tied to nothing.
static void describeContraction(LinalgOp op, OpDescriber &describer) {
  OpOperand &first = op->getOpOperand(0), &second = op->getOpOperand(1);
  Term product = describer.apply(
      OpKind::Contraction, {describer.read(first), describer.read(second)});
  describer.define(
      op->getResult(0),
      describer.apply(OpKind::Add,
                      {product, describer.read(op->getOpOperand(2))}));
  describer.tie({&first, &second});
}

namespace {

/// Connects the body of a structured op to its operands and results.
class BodyDescriber {
public:
  BodyDescriber(LinalgOp op, ArrayRef<AffineMap> maps, OpDescriber &describer)
      : op(op), maps(maps), loopSizes(op.getStaticLoopRanges()),
        describer(describer) {}

  void describe();

private:
  void describeInput(OpOperand &input);
  void describeOutput(OpOperand &init);
  void tieGroups();

  LinalgOp op;
  ArrayRef<AffineMap> maps;
  SmallVector<int64_t> loopSizes;
  OpDescriber &describer;
  /// The float ports that could be narrow if the op allowed it.
  SmallVector<SmallVector<Port, 2>> groups;
  bool accumulates = false;
};

} // namespace

void BodyDescriber::describeInput(OpOperand &input) {
  BlockArgument argument = getBodyArgument(op, input);
  if (argument.use_empty())
    return describer.markShapeOnly(input);
  Term term = describer.read(input);
  if (revisitsElements(maps[input.getOperandNumber()], loopSizes))
    term = describer.apply(OpKind::Broadcast, term);
  describer.define(argument, term);
  if (hasFloatElements(input.get()))
    groups.push_back({&input});
}

void BodyDescriber::describeOutput(OpOperand &init) {
  OpResult result = op.getTiedOpResult(&init);
  OpOperand &yielded =
      op.getBlock()->getTerminator()->getOpOperand(result.getResultNumber());
  AffineMap map = maps[init.getOperandNumber()];
  BlockArgument previous = getBodyArgument(op, init);
  bool readsPrevious = previous && !previous.use_empty();
  bool isCovered = coversElements(map, init.get());

  Term term = describer.read(yielded);
  if (readsPrevious)
    describer.define(previous, describer.read(init));
  else if (isCovered)
    describer.markDestination(init);
  if (!isCovered)
    term = describer.apply(OpKind::Move, {term, describer.read(init)});

  bool isSum = readsPrevious && !picksElement(yielded.get(), previous) &&
               (op.getNumReductionLoops() != 0 || !isCovered ||
                revisitsElements(map, loopSizes));
  accumulates |= isSum;
  if (isSum)
    term = describer.apply(OpKind::Sum, term);
  else if (hasFloatElements(result))
    groups.push_back({&init, result});
  if (isa<linalg::CopyOp>(op) && op.getBlock()->without_terminator().empty())
    term = describer.apply(OpKind::Clone, term);
  describer.define(result, term);
}

void BodyDescriber::tieGroups() {
  if (hasFreeBody(op)) {
    if (!isUserCast(op))
      for (ArrayRef<Port> group : groups)
        describer.tie(group);
    return;
  }
  // A named op computes in the type of its result.
  if (accumulates || llvm::any_of(*op.getBlock(), isFloatCast))
    return;
  SmallVector<Port> ports;
  for (ArrayRef<Port> group : groups)
    llvm::append_range(ports, group);
  describer.tie(ports);
}

void BodyDescriber::describe() {
  for (OpOperand &operand : op->getOpOperands()) {
    if (op.isDpsInit(&operand))
      describeOutput(operand);
    else
      describeInput(operand);
  }
  if (isa<linalg::FillOp>(op))
    describer.markRebuildable();
  else
    tieGroups();
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// Keeps the body's arithmetic in f32, by converting on the way in and out.
static void convertAtBorders(LinalgOp op, OpBuilder &builder) {
  Block *body = op.getBlock();
  Operation *yield = body->getTerminator();
  SmallVector<Operation *> widenings;
  builder.setInsertionPointToStart(body);
  for (auto [argument, operand] :
       llvm::zip(body->getArguments(), op->getOperands())) {
    Type wide = argument.getType();
    argument.setType(getElementTypeOrSelf(operand));
    if (argument.getType() == wide)
      continue;
    auto widening = builder.create<arith::ExtFOp>(op.getLoc(), wide, argument);
    argument.replaceAllUsesExcept(widening, widening);
    widenings.push_back(widening);
  }

  builder.setInsertionPoint(yield);
  for (auto [yielded, result] :
       llvm::zip_equal(yield->getOpOperands(), op->getResults())) {
    auto type = dyn_cast<FloatType>(getElementTypeOrSelf(result));
    if (!type || type == yielded.get().getType())
      continue;
    Operation *producer = yielded.get().getDefiningOp();
    yielded.set(
        llvm::is_contained(widenings, producer)
            ? producer->getOperand(0)
            : createArithCast(yielded.get(), type, op.getLoc(), builder));
  }
  for (Operation *widening : widenings)
    if (widening->use_empty())
      widening->erase();
}

/// Gives a named op the body that parsing it would.
static void rebuildBody(LinalgOp op, OpBuilder &builder) {
  Block *body = op.getBlock();
  body->clear();
  for (auto [argument, operand] :
       llvm::zip(body->getArguments(), op->getOperands()))
    argument.setType(getElementTypeOrSelf(operand));
  ImplicitLocOpBuilder bodyBuilder(op.getLoc(), builder);
  bodyBuilder.setInsertionPointToStart(body);
  op.getRegionBuilder()(bodyBuilder, *body, op->getAttrs(),
                        [&] { return op.emitError(); });
}

namespace {

struct StructuredModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    describer.markScalarBody();
    auto structured = cast<LinalgOp>(op);
    if (!structured.hasPureTensorSemantics())
      return;
    SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
    if (isContraction(structured, maps))
      describeContraction(structured, describer);
    else
      BodyDescriber(structured, maps, describer).describe();
  }

  std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const override {
    return cast<LinalgOp>(op).getStaticLoopRanges();
  }

  /// Blocks follow the last reduction that is a dimension of both factors,
  /// which a window is not. One of size 1 is the last resort.
  SmallVector<ProductFactor, 2> getFactors(Operation *op) const override {
    auto structured = cast<LinalgOp>(op);
    SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
    if (!isContraction(structured, maps))
      return {};
    bool mayBeWeights =
        maps[1].getNumResults() <= 2 || !maps[0].isProjectedPermutation(true);
    SmallVector<ProductFactor, 2> factors = {
        {&op->getOpOperand(0), std::nullopt},
        {&op->getOpOperand(1), std::nullopt, 1, mayBeWeights}};
    SmallVector<int64_t> sizes = structured.getStaticLoopRanges();
    SmallVector<unsigned> reductions;
    structured.getReductionDims(reductions);
    for (unsigned loop : reductions) {
      AffineExpr index = getAffineDimExpr(loop, op->getContext());
      std::optional<unsigned> left = maps[0].getResultPosition(index);
      std::optional<unsigned> right = maps[1].getResultPosition(index);
      if (left && right && (sizes[loop] != 1 || !factors[0].axis)) {
        factors[0].axis = left;
        factors[1].axis = right;
      }
    }
    return factors;
  }

  void updateTypes(Operation *op, OpBuilder &builder) const override {
    if (hasFreeBody(op))
      convertAtBorders(cast<LinalgOp>(op), builder);
    else
      rebuildBody(cast<LinalgOp>(op), builder);
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    auto fill = cast<linalg::FillOp>(op);
    Location location = op->getLoc();
    Value scalar = fill.value();
    if (scalar.getType().isF32())
      scalar = convertScalar(scalar, type, location, builder);
    Value init = createDestination(fill.output(), type, location, builder);
    return builder.create<linalg::FillOp>(location, scalar, init).result();
  }
};

/// It would sum in the type of its operands, so they stay f32.
struct SoftmaxModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto softmax = cast<linalg::SoftmaxOp>(op);
    describer.markDestination(softmax.getOutputMutable());
    for (Value result : op->getResults())
      describer.define(
          result, describer.apply(OpKind::Normalization,
                                  describer.read(softmax.getInputMutable())));
  }
};

} // namespace

void mlir::amp::addLinalgModels(ModelTable &models) {
  addModel<
#define GET_OP_LIST
#include "mlir/Dialect/Linalg/IR/LinalgStructuredOps.cpp.inc"
      >(models, std::make_shared<StructuredModel>());
  addModel<linalg::SoftmaxOp>(models, std::make_shared<SoftmaxModel>());
  addModel<linalg::PackOp, linalg::UnPackOp>(
      models, std::make_shared<UniformModel>(OpKind::Move));
  addModel<linalg::YieldOp>(models, std::make_shared<SilentModel>());
}
