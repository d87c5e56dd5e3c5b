//===- NarrowWeights.cpp - Store weights in bf16, and compute in f32 ------===//

#include "Precision/NarrowWeights.h"
#include "Dialect/Amp/WeightOnly.h"
#include "Precision/Assignment.h"
#include "Precision/ModelRegistry.h"
#include "Support/Report.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::amp {
#define GEN_PASS_DEF_NARROWWEIGHTSPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// With more rows, arithmetic takes longer than reading the weights.
constexpr int64_t kMaxBoundRows = 32;

/// Fewer cost so little to read that rounding them would gain nothing.
constexpr int64_t kMinBoundWeights = 16384;

/// Whether `root` is a step of a decoder: its attention has a single query.
static bool decodesOneToken(Operation *root) {
  bool hasAttention = false;
  WalkResult result = root->walk([&](dnn::AttentionOp attention) {
    hasAttention = true;
    SmallVector<int64_t> query = applyPermutation(
        attention.getQuery().getType().getShape(), attention.getQueryOrder());
    return WalkResult(success(query[query.size() - 2] == 1));
  });
  return hasAttention && !result.wasInterrupted();
}

/// Whether few rows meet each weight. One token of each of a batch counts.
static bool hasFewRows(dnn::MatmulOp matmul, bool isDecoderStep) {
  SmallVector<int64_t> rows = applyPermutation(
      matmul.getSource().getType().getShape(), matmul.getSourceOrder());
  rows.pop_back();
  SmallVector<int64_t> weights = applyPermutation(
      matmul.getWeights().getType().getShape(), matmul.getWeightsOrder());
  for (auto [size, batch] : llvm::zip(rows, ArrayRef(weights).drop_back(2)))
    if (batch != 1)
      size = 1;
  if (!ShapedType::isDynamicShape(rows))
    return ShapedType::getNumElements(rows) <= kMaxBoundRows;

  auto collapse = matmul.getSource().getDefiningOp<tensor::CollapseShapeOp>();
  if (collapse && rows.size() == 1 && !matmul.getSourcePermutation())
    rows = SmallVector<int64_t>(collapse.getSrcType().getShape().take_front(
        collapse.getReassociationIndices().front().size()));
  if (rows.size() == 1)
    return isDecoderStep;
  return llvm::all_of(llvm::drop_begin(rows),
                      [](int64_t size) { return size == 1; });
}

static SmallVector<dnn::MatmulOp> findBoundMatmuls(ModuleOp module) {
  SmallVector<dnn::MatmulOp> found;
  for (auto function : module.getOps<FunctionOpInterface>()) {
    bool isDecoderStep = decodesOneToken(function);
    DenseSet<Operation *> known;
    auto isKnown = [&](Operation *op) { return known.contains(op); };
    function.getFunctionBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (dependsOnWeightsAlone(op, isKnown)) {
        known.insert(op);
        return WalkResult::skip();
      }
      auto matmul = dyn_cast<dnn::MatmulOp>(op);
      if (!matmul)
        return WalkResult::advance();
      Value weights = matmul.getWeights();
      auto type = dyn_cast<RankedTensorType>(weights.getType());
      if (type && type.getElementType().isF32() && type.hasStaticShape() &&
          type.getNumElements() >= kMinBoundWeights &&
          (isFrozenArgument(weights) || isKnown(weights.getDefiningOp())) &&
          hasFewRows(matmul, isDecoderStep))
        found.push_back(matmul);
      return WalkResult::advance();
    });
  }
  return found;
}

FailureOr<SmallVector<OpOperand *>>
mlir::amp::findWeightsToNarrow(ModuleOp module) {
  SmallVector<OpOperand *> found;
  SmallVector<dnn::MatmulOp> matmuls = findBoundMatmuls(module);
  if (matmuls.empty())
    return found;
  auto type = BFloat16Type::get(module.getContext());
  FailureOr<Policy> policy = Policy::get(module, type);
  if (failed(policy))
    return failure();

  // Pins, the policy and the safety rules all speak through the assignment.
  PortGraph graph(module, type);
  Assignment assignment = assignPrecision(graph, *policy);
  for (dnn::MatmulOp matmul : matmuls) {
    OpOperand &weights = matmul.getWeightsMutable();
    auto port = graph.portIds.find(&weights);
    if (port != graph.portIds.end() &&
        assignment.narrow[graph.ports[port->second].group])
      found.push_back(&weights);
  }
  return found;
}

namespace {

struct NarrowWeights : amp::impl::NarrowWeightsPassBase<NarrowWeights> {
  void runOnOperation() override {
    FailureOr<SmallVector<OpOperand *>> found =
        findWeightsToNarrow(getOperation());
    if (failed(found))
      return signalPassFailure();
    if (found->empty())
      return markAllAnalysesPreserved();

    llvm::json::Array narrowed;
    DenseMap<Value, Value> casts;
    OpBuilder builder(&getContext());
    for (OpOperand *weights : *found) {
      Operation *matmul = weights->getOwner();
      Value &cast = casts[weights->get()];
      if (!cast) {
        builder.setInsertionPointAfterValue(weights->get());
        cast = lookupOpModel(matmul->getName())
                   ->createCast(weights->get(), builder.getBF16Type(),
                                matmul->getLoc(), builder);
      }
      weights->set(cast);
      narrowed.push_back(identifyOp(matmul));
    }
    numNarrowed += narrowed.size();
    Reporter(getOperation()).set("bf16_weights", std::move(narrowed));
  }
};

} // namespace
