//===- FusePostOps.cpp - Fusing bias, activations and sums ----------------===//

#include "Transforms/Graph/Activations.h"
#include "Transforms/Graph/Tensors.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::amp {
#define GEN_PASS_DEF_FUSEPOSTOPSPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The most ops over which one step may be spread.
constexpr unsigned kMaxEpilogueOps = 24;

namespace {
/// The order of ops in their blocks. `isBeforeInBlock` would number a block
/// again after every move.
using OpPositions = DenseMap<Operation *, unsigned>;

/// What a contraction does after its product, once it has absorbed some ops.
struct Epilogue {
  SmallVector<dnn::PostOpAttr> postOps;
  /// A new bias: a tensor with one dimension that is not 1, or a constant.
  Value bias;
  std::optional<double> uniformBias;
  /// A new operand for `sum`.
  Value addend;
};

/// One attempt to make a contraction absorb the ops that follow it.
class PostOpFusion {
public:
  PostOpFusion(dnn::ContractionOpInterface op, OpPositions &positions);

  /// Absorbs the fewest ops that amount to whole steps, and returns how many.
  unsigned run();

private:
  bool canJoin(Operation *user);
  std::optional<int64_t> getBiasDimensionInView();
  bool isDeadAndOwned(Value addend);

  std::optional<Epilogue> match(const ScalarProgram &program);
  Value matchStep(const ScalarProgram &program, Value x, Epilogue &epilogue);
  bool matchBias(const ScalarProgram &program, Value term, Epilogue &epilogue);
  bool matchSum(const ScalarProgram &program, Value term, Epilogue &epilogue);
  bool canAbsorbNarrowing(Value result);

  void rewrite(const Epilogue &epilogue);
  Value undoMoves(OpBuilder &builder, Value value);

  dnn::ContractionOpInterface op;
  OpPositions &positions;
  /// The reshapes and transposes that lead from the op's result to `view`.
  SmallVector<Operation *> moves;
  Value view;
  /// The elementwise ops that follow, in order.
  SmallVector<Operation *> absorbed;
};
} // namespace

static bool isReshapeOp(Operation *op) {
  return isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op);
}

PostOpFusion::PostOpFusion(dnn::ContractionOpInterface op,
                           OpPositions &positions)
    : op(op), positions(positions), view(op->getResult(0)) {
  while (view.hasOneUse()) {
    Operation *user = *view.user_begin();
    if (!(isReshapeOp(user) || matchTranspose(user)) ||
        user->getOperand(0) != view || !canJoin(user) ||
        !isOnPlainTensors(user))
      break;
    moves.push_back(user);
    view = user->getResult(0);
  }
}

bool PostOpFusion::canJoin(Operation *user) {
  return user->getBlock() == op->getBlock() && isPinned(user) == isPinned(op) &&
         !isCloneOp(user);
}

unsigned PostOpFusion::run() {
  // A narrow result is rounded, and post-ops would come before the rounding.
  if (!getElementTypeOrSelf(view).isF32())
    return 0;

  ScalarProgram program(view);
  SetVector<Operation *> pending;
  for (Value value = view; absorbed.size() < kMaxEpilogueOps;
       value = absorbed.back()->getResult(0)) {
    if (llvm::hasNItemsOrMore(value.getUses(), kMaxEpilogueOps))
      break;
    pending.insert(value.user_begin(), value.user_end());
    if (pending.empty())
      break;
    Operation *next =
        *llvm::min_element(pending, [&](Operation *lhs, Operation *rhs) {
          return positions.lookup(lhs) < positions.lookup(rhs);
        });
    if (!canJoin(next) || failed(program.append(next)))
      break;
    pending.remove(next);
    absorbed.push_back(next);
    // While a user is pending, some intermediate value is still needed.
    if (!pending.empty())
      continue;
    if (std::optional<Epilogue> epilogue = match(program)) {
      rewrite(*epilogue);
      return absorbed.size();
    }
  }
  return 0;
}

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

std::optional<Epilogue> PostOpFusion::match(const ScalarProgram &program) {
  Value result = absorbed.back()->getResult(0);
  Value last = program.resolve(result);
  if (auto narrowing = last.getDefiningOp<arith::TruncFOp>()) {
    if (!isPlainFloatCast(narrowing) || !canAbsorbNarrowing(result))
      return std::nullopt;
    last = program.resolve(narrowing.getIn());
  }

  Epilogue epilogue;
  epilogue.postOps = op.getPostOpList();
  for (Value x = program.getRoot(); x != last;) {
    x = matchStep(program, x, epilogue);
    if (!x || epilogue.postOps.size() > dnn::kMaxPostOps)
      return std::nullopt;
  }
  return epilogue;
}

/// Whether `term` is read from what a layer norm reads or gives. With a single
/// row it would pass for a bias, and lose the precision that a residual gets.
static bool isResidual(const ScalarProgram &program, Value term) {
  std::optional<Access> read = program.getRead(term);
  return read && (read->tensor.getDefiningOp<dnn::LayerNormOp>() ||
                  llvm::any_of(read->tensor.getUsers(),
                               llvm::IsaPred<dnn::LayerNormOp>));
}

/// Adds the step that follows `x` to `epilogue`, and returns its result.
Value PostOpFusion::matchStep(const ScalarProgram &program, Value x,
                              Epilogue &epilogue) {
  DenseMap<Value, dnn::PostOpAttr> activations = findActivations(program, x);
  // Later ops go first, since a silu contains a sigmoid.
  for (Operation *scalar : llvm::reverse(program.getOps())) {
    if (scalar->getNumResults() != 1)
      continue;
    Value result = scalar->getResult(0);
    if (dnn::PostOpAttr activation = activations.lookup(result)) {
      SmallVector<dnn::PostOpAttr> &postOps = epilogue.postOps;
      dnn::PostOpAttr merged =
          postOps.empty() ? nullptr : mergeClamps(postOps.back(), activation);
      if (merged)
        postOps.back() = merged;
      else
        postOps.push_back(activation);
      return result;
    }
    if (!isa<arith::AddFOp>(scalar))
      continue;
    for (unsigned side : {0, 1}) {
      Value term = scalar->getOperand(1 - side);
      if (program.resolve(scalar->getOperand(side)) == x &&
          ((isResidual(program, term) && matchSum(program, term, epilogue)) ||
           matchBias(program, term, epilogue) ||
           matchSum(program, term, epilogue)))
        return result;
    }
  }
  return {};
}

static bool isSumPostOp(dnn::PostOpAttr postOp) {
  return postOp.getKind() == dnn::PostOpKind::Sum;
}

bool PostOpFusion::matchBias(const ScalarProgram &program, Value term,
                             Epilogue &epilogue) {
  // The bias comes before the post-ops, and commutes only with a sum.
  if (op.getBias() || epilogue.bias || epilogue.uniformBias ||
      !llvm::all_of(epilogue.postOps, isSumPostOp))
    return false;

  std::optional<Access> read = program.getRead(term);
  std::optional<int64_t> dimension = getBiasDimensionInView();
  if (read && dimension)
    read = findVectorAlong(*read, getTensorType(view).getShape(), *dimension);
  if (read && dimension &&
      dnn::isSupportedElementType(getElementTypeOrSelf(read->tensor))) {
    epilogue.bias = read->tensor;
    return true;
  }
  if (!getTensorType(op->getResult(0)).isDynamicDim(op.getBiasDimension()))
    epilogue.uniformBias = getUniformValue(program.resolve(term));
  return epilogue.uniformBias.has_value();
}

/// The dimension of `to`, a reshape of `from`, that has the size and stride of
/// `dimension`.
static std::optional<int64_t> findReshapedDimension(Value from, Value to,
                                                    int64_t dimension) {
  if (from == to)
    return dimension;
  ArrayRef<int64_t> inner =
      getTensorType(from).getShape().drop_front(dimension);
  if (ShapedType::isDynamicShape(inner))
    return std::nullopt;
  ArrayRef<int64_t> shape = getTensorType(to).getShape();
  for (int64_t index : llvm::seq<int64_t>(shape.size())) {
    ArrayRef<int64_t> rest = shape.drop_front(index);
    if (rest[0] == inner[0] && !ShapedType::isDynamicShape(rest) &&
        ShapedType::getNumElements(rest) == ShapedType::getNumElements(inner))
      return index;
  }
  return std::nullopt;
}

std::optional<int64_t> PostOpFusion::getBiasDimensionInView() {
  Value from = op->getResult(0);
  int64_t dimension = op.getBiasDimension();
  for (Operation *move : moves) {
    std::optional<SmallVector<int64_t>> permutation = matchTranspose(move);
    if (!permutation)
      continue;
    std::optional<int64_t> reshaped =
        findReshapedDimension(from, move->getOperand(0), dimension);
    if (!reshaped)
      return std::nullopt;
    dimension = invertPermutationVector(*permutation)[*reshaped];
    from = move->getResult(0);
  }
  return findReshapedDimension(from, view, dimension);
}

bool PostOpFusion::matchSum(const ScalarProgram &program, Value term,
                            Epilogue &epilogue) {
  auto canUndo = [&](Operation *move) {
    // Around a convolution, transposes cancel once layouts are assigned.
    if (!isReshapeOp(move))
      return isa<dnn::ConvolutionOp>(op);
    return isa<tensor::ExpandShapeOp>(move) ||
           getTensorType(move->getOperand(0)).hasStaticShape();
  };
  std::optional<Access> read = program.getRead(term);
  if (!read || !read->isIdentity(getTensorType(view).getShape()) ||
      read->tensor.getType() != absorbed.back()->getResult(0).getType() ||
      llvm::any_of(epilogue.postOps, isSumPostOp) ||
      !llvm::all_of(moves, canUndo) || !isDeadAndOwned(read->tensor))
    return false;
  epilogue.addend = read->tensor;
  epilogue.postOps.push_back(
      dnn::PostOpAttr::get(op->getContext(), dnn::PostOpKind::Sum));
  return true;
}

/// Whether the fused op could overwrite `addend`. Bufferization has the last
/// word, and copies an addend that has a live alias.
bool PostOpFusion::isDeadAndOwned(Value addend) {
  Block *block = op->getBlock();
  unsigned end = positions.lookup(absorbed.back());
  auto isDone = [&](Operation *user) {
    Operation *ancestor = block->findAncestorOpInBlock(*user);
    return isa<tensor::DimOp>(user) ||
           (ancestor && ancestor != op && positions.lookup(ancestor) <= end);
  };
  while (true) {
    Operation *producer = addend.getDefiningOp();
    if (!producer || producer->getBlock() != block ||
        matchPattern(producer, m_Constant()) ||
        !llvm::all_of(addend.getUsers(), isDone))
      return false;
    if (!isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp>(producer))
      return true;
    addend = producer->getOperand(0);
  }
}

bool PostOpFusion::canAbsorbNarrowing(Value result) {
  auto isCast = [](Operation *user) {
    std::optional<Move> move = Move::match(user);
    return isPlainFloatCast(user) || (move && move->isCast());
  };
  // A transpose merges with the cast later. oneDNN has tuned kernels only for a
  // narrow result of its operands' type. A round trip is left as the user wrote
  // it.
  return getElementTypeOrSelf(result) ==
             getElementTypeOrSelf(op.getSourceMutable().get()) &&
         !op.hasSum() && !isPinned(op) && llvm::all_of(moves, isReshapeOp) &&
         llvm::none_of(result.getUsers(), isCast);
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// Takes a value in the shape of `view` to the shape of the op's result.
Value PostOpFusion::undoMoves(OpBuilder &builder, Value value) {
  for (Operation *move : llvm::reverse(moves)) {
    Type type =
        getTensorType(move->getOperand(0)).clone(getElementTypeOrSelf(value));
    if (auto expand = dyn_cast<tensor::ExpandShapeOp>(move))
      value = builder.createOrFold<tensor::CollapseShapeOp>(
          move->getLoc(), type, value, expand.getReassociationIndices());
    else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(move))
      value = builder.createOrFold<tensor::ExpandShapeOp>(
          move->getLoc(), type, value, collapse.getReassociationIndices());
    else
      value = createTranspose(builder, move->getLoc(), value,
                              invertPermutationVector(*matchTranspose(move)));
  }
  return value;
}

void PostOpFusion::rewrite(const Epilogue &epilogue) {
  // The bias and the addend may be defined anywhere above the last op.
  Operation *last = absorbed.back();
  Type elementType = getElementTypeOrSelf(last->getResult(0));
  OpBuilder builder(last);
  Operation *previous = last->getPrevNode();
  Location location = op.getLoc();
  RankedTensorType type = getTensorType(op->getResult(0));
  if (epilogue.bias)
    op.getBiasMutable().assign(createVector(builder, location, epilogue.bias));
  if (epilogue.uniformBias)
    op.getBiasMutable().assign(createUniformVector(
        builder, location, type.getDimSize(op.getBiasDimension()),
        *epilogue.uniformBias));
  OpOperand &init = op.getInitMutable();
  if (epilogue.addend)
    init.set(undoMoves(builder, epilogue.addend));
  else if (elementType != type.getElementType())
    init.set(createEmptyLike(builder, location, init.get(), elementType));
  op.setPostOpList(epilogue.postOps);

  unsigned position = positions.lookup(last);
  for (Operation *created = last->getPrevNode(); created != previous;
       created = created->getPrevNode())
    positions[created] = position;
  SmallVector<Operation *> moved{op};
  moved.append(moves);
  for (Operation *each : moved) {
    each->moveBefore(last);
    positions[each] = position;
    Value result = each->getResult(0);
    result.setType(getTensorType(result).clone(elementType));
  }

  SmallVector<Location> locations{location};
  for (Operation *each : absorbed)
    locations.push_back(each->getLoc());
  op->setLoc(builder.getFusedLoc(locations));
  last->getResult(0).replaceAllUsesWith(view);
  for (Operation *each : llvm::reverse(absorbed)) {
    positions.erase(each);
    each->erase();
  }
}

namespace {
struct FusePostOps : amp::impl::FusePostOpsPassBase<FusePostOps> {
  void runOnOperation() override {
    bypassDimensionQueries(getOperation());
    OpPositions positions;
    SmallVector<dnn::ContractionOpInterface> contractions;
    getOperation().walk([&](Operation *op) {
      positions.try_emplace(op, positions.size());
      auto contraction = dyn_cast<dnn::ContractionOpInterface>(op);
      if (contraction && isOnPlainTensors(op) &&
          !mayBeGraphRegion(*op->getParentRegion()))
        contractions.push_back(contraction);
    });
    for (dnn::ContractionOpInterface op : contractions)
      while (unsigned count = PostOpFusion(op, positions).run())
        numFused += count;
    eraseDeadOps(getOperation());
  }
};
} // namespace
