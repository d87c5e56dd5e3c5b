//===- HoistPrepare.cpp - Do work on weights once -------------------------===//

#include "Dialect/Amp/WeightOnly.h"
#include "Transforms/Graph/Access.h"
#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Dialect/Dnn/DnnOps.h"
#include "amp/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::amp {
#define GEN_PASS_DEF_HOISTPREPAREPASS
#include "amp/Transforms/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// Whether reading a stored copy of `value` would beat computing it.
static bool isWorthStoring(OpResult value) {
  Operation *op = value.getOwner();
  if (!isa<RankedTensorType, dnn::PackedType>(value.getType()) ||
      op->hasTrait<OpTrait::ConstantLike>() ||
      isa<tensor::EmptyOp, tensor::SplatOp, tensor::CastOp, linalg::FillOp,
          tensor::CollapseShapeOp, tensor::ExpandShapeOp,
          tensor::ExtractSliceOp>(op))
    return false;
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (std::optional<Move> move = Move::match(op); move && move->isCast())
    return move->getPermutation().has_value();
  if (!linalgOp || !llvm::hasSingleElement(*linalgOp.getBlock()))
    return true;
  // It only moves data: a transpose is worth storing, and a broadcast is not.
  return linalgOp.getNumDpsInputs() > 0 &&
         llvm::all_of(linalgOp.getIndexingMapsArray(),
                      [](AffineMap map) { return map.isPermutation(); });
}

namespace {

/// Splits one function into what depends on weights alone, and the rest.
class PrepareHoister {
public:
  explicit PrepareHoister(func::FuncOp function) : function(function) {
    function.getBody().walk<WalkOrder::PreOrder>(
        [&](Operation *op) { return classify(op); });
  }

  /// Returns the number of weights packed.
  unsigned packWeights();

  /// Returns the number of values that the prepare function gives.
  unsigned hoist(SymbolTable &symbols);

private:
  bool isInvariant(Value value) const {
    return isFrozenArgument(value) || invariant.contains(value.getDefiningOp());
  }

  WalkResult classify(Operation *op);
  SmallVector<Value> findPreparedValues() const;
  func::FuncOp createPrepare(ArrayRef<Value> prepared) const;

  func::FuncOp function;
  /// Definitions come before their uses.
  SetVector<Operation *> invariant;
  SmallVector<Operation *> varying;
};

struct HoistPrepare : amp::impl::HoistPreparePassBase<HoistPrepare> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (!function.isPublic() || function.isExternal() ||
          function->hasAttr(kPrepareAttrName) ||
          !function.symbolKnownUseEmpty(module))
        continue;
      PrepareHoister hoister(function);
      numPacked += hoister.packWeights();
      numPrepared += hoister.hoist(symbols);
    }
  }
};

} // namespace

WalkResult PrepareHoister::classify(Operation *op) {
  if (dependsOnWeightsAlone(
          op, [&](Operation *each) { return invariant.contains(each); })) {
    invariant.insert(op);
    return WalkResult::skip();
  }
  varying.push_back(op);
  return WalkResult::advance();
}

unsigned PrepareHoister::packWeights() {
  OpBuilder builder(function.getContext());
  DenseMap<std::tuple<Value, Attribute, Type>, dnn::PackOp> packs;
  for (Operation *op : varying) {
    auto contraction = dyn_cast<dnn::ContractionOpInterface>(op);
    if (!contraction)
      continue;
    Value weights = contraction.getWeightsMutable().get();
    auto type = dyn_cast<RankedTensorType>(weights.getType());
    if (!type || !type.hasStaticShape() || !isInvariant(weights))
      continue;

    DenseI64ArrayAttr permutation;
    if (auto matmul = dyn_cast<dnn::MatmulOp>(op)) {
      permutation = matmul.getWeightsPermutationAttr();
      matmul.setWeightsPermutationAttr(nullptr);
    }
    // Packing rounds as it copies.
    if (Value wide = matchNarrowing(weights))
      weights = wide;
    dnn::PackOp &pack = packs[{weights, permutation, type.getElementType()}];
    if (!pack) {
      auto shape = llvm::to_vector(type.getShape());
      if (permutation)
        applyPermutationToVector(shape, permutation.asArrayRef());
      builder.setInsertionPointAfterValue(weights);
      pack = builder.create<dnn::PackOp>(
          op->getLoc(),
          builder.getType<dnn::PackedType>(ArrayRef(shape),
                                           type.getElementType()),
          weights, permutation);
      invariant.insert(pack);
    }
    contraction.getWeightsMutable().set(pack);
  }
  return packs.size();
}

SmallVector<Value> PrepareHoister::findPreparedValues() const {
  SetVector<Value> needed;
  for (Operation *op : varying)
    needed.insert_range(op->getOperands());

  SmallVector<Value> prepared;
  for (size_t index = 0; index < needed.size(); ++index) {
    auto value = dyn_cast<OpResult>(needed[index]);
    if (!value || !invariant.contains(value.getOwner()))
      continue;
    if (isWorthStoring(value))
      prepared.push_back(value);
    else
      needed.insert_range(getValuesRead(value.getOwner()));
  }
  return prepared;
}

/// Erases those of `ops` that have no use, and then those that only they used.
static void eraseUnused(ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty())
      op->erase();
}

func::FuncOp PrepareHoister::createPrepare(ArrayRef<Value> prepared) const {
  func::FuncOp main = function;
  SmallVector<Value> frozen;
  llvm::copy_if(main.getArguments(), std::back_inserter(frozen),
                isFrozenArgument);

  OpBuilder builder(main.getContext());
  auto prepare = builder.create<func::FuncOp>(
      main.getLoc(), (main.getName() + "_prepare").str(),
      builder.getFunctionType(ValueRange(frozen).getTypes(),
                              ValueRange(prepared).getTypes()));
  prepare.setPrivate();
  builder.setInsertionPointToStart(prepare.addEntryBlock());

  IRMapping mapping;
  mapping.map(frozen, prepare.getArguments());
  SmallVector<Operation *> clones;
  for (Operation *op : invariant) {
    // A pack follows its weights at once, so that they can be freed early.
    OpBuilder::InsertionGuard guard(builder);
    if (auto pack = dyn_cast<dnn::PackOp>(op))
      builder.setInsertionPointAfterValue(mapping.lookup(pack.getSource()));
    Operation *clone = builder.clone(*op, mapping);
    // A check stays even if nothing uses its result.
    if (isMemoryEffectFree(clone))
      clones.push_back(clone);
  }
  builder.create<func::ReturnOp>(
      main.getLoc(), llvm::map_to_vector(prepared, [&](Value value) {
        return mapping.lookup(value);
      }));
  eraseUnused(clones);
  return prepare;
}

unsigned PrepareHoister::hoist(SymbolTable &symbols) {
  SmallVector<Value> prepared = findPreparedValues();
  if (prepared.empty())
    return 0;
  StringAttr name =
      symbols.insert(createPrepare(prepared), function->getIterator());
  function->setAttr(kPrepareAttrName, FlatSymbolRefAttr::get(name));

  Builder builder(function.getContext());
  unsigned first = function.getNumArguments();
  DictionaryAttr mark = builder.getDictionaryAttr(
      builder.getNamedAttr(kPreparedAttrName, builder.getUnitAttr()));
  // This fails only for function types that cannot be extended.
  (void)function.insertArguments(
      SmallVector<unsigned>(prepared.size(), first),
      ValueRange(prepared).getTypes(),
      SmallVector<DictionaryAttr>(prepared.size(), mark),
      llvm::map_to_vector(prepared,
                          [](Value value) { return value.getLoc(); }));
  for (auto [index, value] : llvm::enumerate(prepared))
    value.replaceAllUsesWith(function.getArgument(first + index));
  eraseUnused(invariant.getArrayRef());
  return prepared.size();
}
