//===- InsertSwitches.cpp - Two versions of each op -----------------------===//
//
// Both versions write the same buffers, so the branches leave no choice of
// buffer behind, and memory is planned as it is without them.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Amp/Probe.h"
#include "Dialect/Amp/WeightOnly.h"
#include "Precision/ModelRegistry.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_INSERTSWITCHESPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The `amp.fake_quant` that emulation put on `value`, and the changes of
/// layout that have since come after it. Empty if there is none.
static SmallVector<Operation *> findEmulation(Value value) {
  SmallVector<Operation *> chain;
  while (Operation *op = value.getDefiningOp()) {
    chain.push_back(op);
    if (isEmulation(op))
      return llvm::to_vector(llvm::reverse(chain));
    if (!isa<dnn::ReorderOp, linalg::TransposeOp, tensor::CollapseShapeOp,
             tensor::ExpandShapeOp>(op))
      break;
    value = op->getOperand(0);
  }
  return {};
}

namespace {

/// The values of the probes that come before a narrow version.
struct ShownOperands {
  SmallVector<Value> weights, others;
};

/// Rewrites one marked op.
class SwitchBuilder {
public:
  SwitchBuilder(DestinationStyleOpInterface op, int64_t number,
                const DenseSet<Operation *> &weightOnly)
      : op(op), weightOnly(weightOnly), builder(op.getLoc(), op),
        number(builder.create<arith::ConstantOp>(
            builder.getI64IntegerAttr(number))) {}

  /// Only shows the op's results.
  void watch();

  /// Replaces the op by its two versions.
  void split(DictionaryAttr record);

private:
  Value probe(AmpProbeStep step, ValueRange values = {}) {
    return builder.create<ProbeOp>(builder.getI1Type(), number,
                                   getProbeStepName(step), values);
  }

  void showResults(AmpProbeStep step, Operation *version);

  /// `buffers`, after `build` has written them if the host wants that.
  SmallVector<Value>
  writeIf(AmpProbeStep question, ValueRange buffers,
          function_ref<SmallVector<Value>(ValueRange)> build);

  /// `buffer`, made to stand for the destination `init`.
  Value initialize(Value buffer, Value init);

  /// `operand` as the narrow version reads it, in `type` unless that is null.
  /// Adds what tells of its losses to `shown`.
  Value narrowOperand(OpOperand &operand, FloatType type, ShownOperands &shown);

  SmallVector<Value> buildNarrow(DictionaryAttr record, ValueRange buffers);
  SmallVector<Value> buildWide(ValueRange buffers);

  DestinationStyleOpInterface op;
  const DenseSet<Operation *> &weightOnly;
  ImplicitLocOpBuilder builder;
  Value number;
};

} // namespace

void SwitchBuilder::showResults(AmpProbeStep step, Operation *version) {
  SmallVector<Value> floats;
  for (Value result : version->getResults())
    if (getProbedType(result.getType()))
      floats.push_back(result);
  probe(step, floats);
}

void SwitchBuilder::watch() {
  probe(AMP_PROBE_START);
  builder.setInsertionPointAfter(op);
  showResults(AMP_PROBE_WIDE_DONE, op);
}

SmallVector<Value>
SwitchBuilder::writeIf(AmpProbeStep question, ValueRange buffers,
                       function_ref<SmallVector<Value>(ValueRange)> build) {
  auto branch = builder.create<scf::IfOp>(buffers.getTypes(), probe(question),
                                          /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  builder.create<scf::YieldOp>(build(buffers));
  builder.setInsertionPointToStart(branch.elseBlock());
  builder.create<scf::YieldOp>(buffers);
  return branch.getResults();
}

Value SwitchBuilder::initialize(Value buffer, Value init) {
  if (init.getDefiningOp<tensor::EmptyOp>())
    return buffer;
  return builder.create<linalg::CopyOp>(init, buffer).getResult(0);
}

Value SwitchBuilder::narrowOperand(OpOperand &operand, FloatType type,
                                   ShownOperands &shown) {
  const OpModel *model = lookupOpModel(op->getName());
  Value source = operand.get();
  bool isWeight =
      isFrozenArgument(source) || weightOnly.contains(source.getDefiningOp());
  SmallVector<Operation *> emulation = findEmulation(source);
  IRMapping mapping;
  for (Operation *step : emulation)
    source = builder.clone(*step, mapping)->getResult(0);
  if (!emulation.empty()) {
    // The f32 version goes without it.
    Operation *rounding = emulation.front();
    Value plain = rounding->getOperand(0), rounded = rounding->getResult(0);
    OpBuilder outside(rounding);
    if (plain.getType() != rounded.getType())
      plain = model->createCast(plain,
                                cast<FloatType>(getElementTypeOrSelf(rounded)),
                                op.getLoc(), outside);
    rounded.replaceAllUsesWith(plain);
  }

  Value wide = operand.get();
  Value narrow =
      type ? model->createCast(source, type, op.getLoc(), builder) : source;
  if (narrow == wide || !getProbedType(wide.getType()))
    return narrow;
  // A constant tells the type of weights, which only packing needs to cast.
  auto scalar = RankedTensorType::get({}, getElementTypeOrSelf(narrow));
  if (isWeight)
    llvm::append_values(
        shown.weights, wide, source,
        builder.create<arith::ConstantOp>(builder.getZeroAttr(scalar)));
  else
    llvm::append_values(shown.others, wide, source, narrow);
  return narrow;
}

SmallVector<Value> SwitchBuilder::buildNarrow(DictionaryAttr record,
                                              ValueRange buffers) {
  auto type = cast<FloatType>(record.getAs<TypeAttr>("type").getValue());
  auto isListed = [&](StringRef key, unsigned position) {
    auto positions = record.getAs<DenseI32ArrayAttr>(key);
    return positions && llvm::is_contained(positions.asArrayRef(),
                                           static_cast<int32_t>(position));
  };
  const OpModel *model = lookupOpModel(op->getName());
  SmallVector<Value> operands;
  ShownOperands shown;
  for (OpOperand &operand : op->getOpOperands()) {
    bool isCast = isListed("operands", operand.getOperandNumber());
    if (isCast || !op.isDpsInit(&operand)) {
      operands.push_back(
          narrowOperand(operand, isCast ? type : FloatType(), shown));
      continue;
    }
    unsigned result = op.getTiedOpResult(&operand).getResultNumber();
    operands.push_back(isListed("results", result)
                           ? model->createDestination(operand.get(), type,
                                                      op.getLoc(), builder)
                           : initialize(buffers[result], operand.get()));
  }

  if (!shown.weights.empty())
    probe(AMP_PROBE_WEIGHTS, shown.weights);
  probe(AMP_PROBE_START, shown.others);
  auto version = cast<DestinationStyleOpInterface>(builder.clone(*op));
  version->setOperands(operands);
  for (auto [result, init] :
       llvm::zip_equal(version->getResults(), version.getDpsInits()))
    result.setType(init.getType());
  {
    OpBuilder::InsertionGuard guard(builder);
    model->updateTypes(version, builder);
  }
  showResults(AMP_PROBE_NARROW_DONE, version);

  SmallVector<Value> results = version->getResults();
  for (auto [result, buffer] : llvm::zip_equal(results, buffers))
    if (result.getType() != buffer.getType())
      result = builder.create<linalg::CopyOp>(result, buffer).getResult(0);
  return results;
}

SmallVector<Value> SwitchBuilder::buildWide(ValueRange buffers) {
  SmallVector<Value> inits;
  for (auto [buffer, init] : llvm::zip_equal(buffers, op.getDpsInits()))
    inits.push_back(initialize(buffer, init));
  probe(AMP_PROBE_START);
  auto version = cast<DestinationStyleOpInterface>(builder.clone(*op));
  for (auto [operand, init] :
       llvm::zip_equal(version.getDpsInitsMutable(), inits))
    operand.set(init);
  showResults(AMP_PROBE_WIDE_DONE, version);
  return version->getResults();
}

void SwitchBuilder::split(DictionaryAttr record) {
  // Unlike a `tensor.empty`, this is never given a copy for each of its users.
  SmallVector<Value> buffers;
  for (Value init : op.getDpsInits())
    buffers.push_back(builder.create<bufferization::AllocTensorOp>(
        cast<RankedTensorType>(init.getType()),
        tensor::createDynamicDimValues(builder, op.getLoc(), init)));
  buffers = writeIf(AMP_PROBE_ASK_NARROW, buffers, [&](ValueRange targets) {
    return buildNarrow(record, targets);
  });
  op->replaceAllUsesWith(
      writeIf(AMP_PROBE_ASK_WIDE, buffers,
              [&](ValueRange targets) { return buildWide(targets); }));
  op.erase();
}

/// Checks that the marks of `op` are such as `--amp-mark-probes` leaves.
static LogicalResult checkProbeMarks(Operation *op) {
  auto structured = dyn_cast<DestinationStyleOpInterface>(op);
  if (!structured || !structured.hasPureTensorSemantics() ||
      structured.getNumDpsInits() != op->getNumResults() ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>) ||
      !lookupOpModel(op->getName()))
    return op->emitOpError("cannot have '")
           << kProbedAttrName
           << "': it must be a known op with ranked tensors as destinations";
  return success();
}

namespace {

struct InsertSwitches : amp::impl::InsertSwitchesPassBase<InsertSwitches> {
  void runOnOperation() override {
    SmallVector<Operation *> marked;
    DenseSet<Operation *> weightOnly;
    auto isKnown = [&](Operation *op) { return weightOnly.contains(op); };
    getOperation().getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->getDiscardableAttr(kProbedAttrName)) {
        marked.push_back(op);
        return WalkResult::skip();
      }
      if (!isa<SymbolOpInterface>(op) && dependsOnWeightsAlone(op, isKnown))
        weightOnly.insert(op);
      return WalkResult::advance();
    });

    for (Operation *op : marked) {
      if (failed(checkProbeMarks(op)))
        return signalPassFailure();
      auto number =
          cast<IntegerAttr>(op->removeDiscardableAttr(kProbedAttrName));
      SwitchBuilder builder(cast<DestinationStyleOpInterface>(op),
                            number.getInt(), weightOnly);
      if (Attribute record = op->removeDiscardableAttr(kNarrowAttrName))
        builder.split(cast<DictionaryAttr>(record));
      else
        builder.watch();
    }
  }
};

} // namespace
