//===- Matmul.cpp - Raising contractions ----------------------------------===//

#include "Transforms/Graph/Access.h"
#include "Transforms/Graph/Raising/Accumulation.h"
#include "Transforms/Graph/Raising/Matchers.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::amp;

/// Reads `operand` from the source of the transposes that make it. A broadcast
/// along `droppable` loops is skipped too.
static IndexedTensor skipMoves(OpBuilder &builder, IndexedTensor operand,
                               ArrayRef<int64_t> droppable) {
  Operation *producer = operand.tensor.getDefiningOp();
  for (std::optional<Move> move; (move = Move::match(producer)) &&
                                 !move->isCast() && !isCloneOp(producer);
       producer = move->source.tensor.getDefiningOp()) {
    Value source = move->source.tensor;
    if (auto permutation = move->getPermutation()) {
      operand = {source,
                 applyPermutation(operand.loops,
                                  invertPermutationVector(*permutation))};
      continue;
    }

    IndexedTensor kept;
    SmallVector<int64_t> shape;
    for (auto [dimension, size] : llvm::zip_equal(
             move->source.dimensions, getTensorType(source).getShape())) {
      if (dimension == Access::kUnit)
        continue;
      if (kept.uses(operand.loops[dimension]))
        return operand;
      kept.loops.push_back(operand.loops[dimension]);
      shape.push_back(size);
    }
    if (!llvm::all_of(operand.loops, [&](int64_t loop) {
          return kept.uses(loop) || llvm::is_contained(droppable, loop);
        }))
      break;
    kept.tensor =
        reshapeUnitDimensions(builder, producer->getLoc(), source, shape);
    operand = kept;
    if (kept.tensor != source)
      break;
  }
  return operand;
}

static LoopList getSharedLoops(ArrayRef<int64_t> loops,
                               const IndexedTensor &other) {
  return llvm::filter_to_vector(loops,
                                [&](int64_t loop) { return other.uses(loop); });
}

/// Whether each loop is a batch, a row, a column or summed over, and there are
/// rows or columns. Without them the op is a dot product or a variance.
static bool isMatrixProduct(linalg::LinalgOp op, const IndexedTensor &lhs,
                            const IndexedTensor &rhs,
                            const IndexedTensor &result) {
  auto loops = llvm::seq<int64_t>(op.getNumLoops());
  return llvm::all_of(loops,
                      [&](int64_t loop) {
                        return result.uses(loop)
                                   ? lhs.uses(loop) || rhs.uses(loop)
                                   : lhs.uses(loop) && rhs.uses(loop);
                      }) &&
         llvm::any_of(loops, [&](int64_t loop) {
           return lhs.uses(loop) != rhs.uses(loop);
         });
}

static DenseI64ArrayAttr getPermutationAttr(Builder &builder,
                                            const Regrouping &regrouping) {
  ArrayRef<int64_t> positions = regrouping.getPositions();
  return isIdentityPermutation(positions)
             ? nullptr
             : builder.getDenseI64ArrayAttr(positions);
}

namespace {
/// The loops that make up each dimension of a `dnn.matmul`.
struct MatmulDimensions {
  MatmulDimensions(const IndexedTensor &source, const IndexedTensor &weights,
                   const IndexedTensor &result) {
    for (int64_t loop : result.loops)
      (source.uses(loop) ? batch : columns).push_back(loop);
    for (int64_t loop : source.loops)
      if (!result.uses(loop))
        depth.push_back(loop);
    // Other loops over rows are batch dimensions that share their weights.
    auto row = llvm::find_if(llvm::reverse(batch),
                             [&](int64_t loop) { return !weights.uses(loop); });
    if (row != batch.rend()) {
      rows.push_back(*row);
      llvm::erase(batch, rows.front());
    }
  }

  SmallVector<LoopList> getBatched(const LoopList &first,
                                   const LoopList &second) const {
    SmallVector<LoopList> groups;
    for (int64_t loop : batch)
      groups.push_back({loop});
    groups.append({first, second});
    return groups;
  }

  LoopList batch, rows, columns, depth;
};
} // namespace

bool mlir::amp::raiseMatmul(OpBuilder &builder, Operation *op) {
  std::optional<Accumulation> body = Accumulation::match(op);
  if (!body || !body->isSumOfProducts() ||
      body->op.getNumLoops() >= dnn::kMaxRank)
    return false;
  const IndexedTensor &result = body->init;
  std::optional<IndexedTensor> source = IndexedTensor::get(op->getOpOperand(0));
  std::optional<IndexedTensor> weights =
      IndexedTensor::get(op->getOpOperand(1));
  if (!source || !weights ||
      !isMatrixProduct(body->op, *source, *weights, result))
    return false;

  // oneDNN is slow to write a transposed result, so the weights are the operand
  // that has the result's innermost dimension.
  if (!weights->uses(result.loops.back()))
    std::swap(source, weights);
  source = skipMoves(builder, *source, {});
  weights = skipMoves(builder, *weights, getSharedLoops(result.loops, *source));

  MatmulDimensions loops(*source, *weights, result);
  SmallVector<LoopList> resultGroups =
      loops.getBatched(loops.rows, loops.columns);
  SmallVector<LoopList> weightsGroups{loops.depth, loops.columns};
  if (!getSharedLoops(loops.batch, *weights).empty())
    weightsGroups = loops.getBatched(loops.depth, loops.columns);
  Regrouping ofSource(*source, loops.getBatched(loops.rows, loops.depth),
                      /*mayPermute=*/true);
  Regrouping ofWeights(*weights, weightsGroups, /*mayPermute=*/true);
  Regrouping ofResult(result, resultGroups, /*mayPermute=*/true);
  if (!ofResult.canUndo())
    return false;

  Location location = op->getLoc();
  Value matrix = ofSource.apply(builder, location, source->tensor);
  Value factor = ofWeights.apply(builder, location, weights->tensor);
  auto [bias, init, postOps] = Accumulator::create(
      builder, location, result.tensor, ofResult, resultGroups.size() - 1);
  auto raised =
      dnn::MatmulOp::create(builder, location, init.getType(), matrix, factor,
                            bias, init, getPermutationAttr(builder, ofSource),
                            getPermutationAttr(builder, ofWeights),
                            getPermutationAttr(builder, ofResult), postOps);
  copyPin(op, raised);
  op->getResult(0).replaceAllUsesWith(
      ofResult.undo(builder, location, raised.getResult()));
  return true;
}
