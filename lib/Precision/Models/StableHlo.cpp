//===- StableHlo.cpp - Models of StableHLO's constants and moves ----------===//

#include "Precision/Models/StableHlo.h"
#include "Precision/ModelRegistry.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

constexpr StringLiteral kHloConstant = "stablehlo.constant";
constexpr StringLiteral kHloValueKey = "value";

/// A bound, since values may form a cycle in the region of an unregistered op.
constexpr int kLongestBroadcastChain = 4;

//===----------------------------------------------------------------------===//
// What the models share
//===----------------------------------------------------------------------===//

void hlo::Model::describe(Operation *op, OpDescriber &describer) const {
  if (op->getNumSuccessors() == 0 && isWellFormed(op))
    describeWellFormed(op, describer);
  else
    describeUnknownOp(op, describer);
}

Value hlo::Model::createCast(Value value, FloatType type, Location location,
                             OpBuilder &builder) const {
  OperationState state(location, "stablehlo.convert");
  state.addOperands(value);
  state.addTypes(cast<TensorType>(value.getType()).clone(type));
  return builder.create(state)->getResult(0);
}

bool hlo::isNamed(Operation *op, StringRef name) {
  return op && op->getName().getStringRef() == name;
}

bool hlo::isOnTensors(Operation *op) {
  auto isTensor = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.getElementType().isIntOrIndexOrFloat();
  };
  return llvm::all_of(op->getOperandTypes(), isTensor) &&
         llvm::all_of(op->getResultTypes(), isTensor);
}

bool hlo::hasSignature(Operation *op, unsigned numOperands,
                       unsigned numResults) {
  return op->getNumOperands() == numOperands &&
         op->getNumResults() == numResults && op->getNumRegions() == 0 &&
         isOnTensors(op);
}

bool hlo::haveSameElementType(ValueRange values) {
  return llvm::all_of(values, [&](Value value) {
    return getElementTypeOrSelf(value) == getElementTypeOrSelf(values.front());
  });
}

std::string hlo::getText(Attribute attribute) {
  std::string text;
  llvm::raw_string_ostream(text) << attribute;
  return text;
}

/// The data of `op`, if it is a well-formed constant.
static ElementsAttr getHloConstant(Operation *op) {
  if (!hlo::isNamed(op, kHloConstant) || !hlo::hasSignature(op, 0))
    return {};
  auto data = op->getAttrOfType<ElementsAttr>(kHloValueKey);
  return data && data.getType() == op->getResult(0).getType() ? data
                                                              : ElementsAttr();
}

SplatElementsAttr hlo::getSplat(Value value) {
  Operation *op = value.getDefiningOp();
  for (int step = 0; step < kLongestBroadcastChain; ++step) {
    if (!(isNamed(op, "stablehlo.broadcast_in_dim") ||
          isNamed(op, "stablehlo.dynamic_broadcast_in_dim") ||
          isNamed(op, "stablehlo.broadcast")) ||
        op->getNumOperands() == 0)
      break;
    op = op->getOperand(0).getDefiningOp();
  }
  auto splat = dyn_cast_if_present<SplatElementsAttr>(getHloConstant(op));
  return splat && splat.getElementType() == getElementTypeOrSelf(value)
             ? splat
             : SplatElementsAttr();
}

void hlo::describeIndices(MutableArrayRef<OpOperand> operands,
                          OpDescriber &describer) {
  for (OpOperand &operand : operands)
    describer.apply(OpKind::Index, describer.read(operand));
}

Block *hlo::getCalledBlock(Operation *op, StringRef name) {
  // SymbolTable's own search gives up at an unregistered op with a region.
  auto module = op->getParentOfType<ModuleOp>();
  auto symbol = op->getAttrOfType<FlatSymbolRefAttr>(name);
  auto function = module && symbol
                      ? module.lookupSymbol<func::FuncOp>(symbol.getAttr())
                      : func::FuncOp();
  if (!function || !function.getBody().hasOneBlock())
    return nullptr;
  Block &body = function.front();
  bool matches =
      isa<func::ReturnOp>(body.back()) &&
      llvm::equal(body.getArgumentTypes(), op->getOperandTypes()) &&
      llvm::equal(body.back().getOperandTypes(), op->getResultTypes());
  return matches ? &body : nullptr;
}

namespace {

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

struct HloConstantModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return static_cast<bool>(getHloConstant(op));
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    ElementsAttr data = getHloConstant(op);
    describer.define(op->getResult(0), describer.constant(data));
    if (FloatConstant::get(data))
      describer.markRebuildable();
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    std::optional<FloatConstant> data = FloatConstant::get(getHloConstant(op));
    if (!data)
      return Model::rebuild(op, type, builder);
    TypedAttr rounded = data->convert(type);
    // A clone keeps the value where it was, in the properties or beside them.
    Operation *constant = builder.clone(*op);
    constant->setAttr(kHloValueKey, rounded);
    constant->getResult(0).setType(rounded.getType());
    return constant->getResult(0);
  }
};

class HloIotaModel : public hlo::Model {
public:
  explicit HloIotaModel(unsigned numOperands) : numOperands(numOperands) {}

  bool isWellFormed(Operation *op) const override {
    return hlo::hasSignature(op, numOperands);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    hlo::describeIndices(op->getOpOperands(), describer);
    Value result = op->getResult(0);
    Term positions = describer.apply(OpKind::Index, {});
    describer.define(result,
                     hasFloatElements(result)
                         ? describer.apply(OpKind::FromInteger, positions)
                         : positions);
  }

private:
  unsigned numOperands;
};

struct HloSizeModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return hlo::hasSignature(op, 1) && !hasFloatElements(op->getResult(0));
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    describer.markShapeOnly(op->getOpOperand(0));
    describer.define(op->getResult(0), describer.apply(OpKind::Index, {}));
  }
};

//===----------------------------------------------------------------------===//
// Moves
//===----------------------------------------------------------------------===//

/// The operands of a move are its data, and then its sizes or positions.
struct HloMove {
  static constexpr int kAny = -1;

  OpKind kind;
  int numData;
  int numIndices;
  /// An attribute that the op needs, if any.
  StringRef attribute = {};
};

class HloMoveModel : public hlo::Model {
public:
  explicit HloMoveModel(HloMove move) : move(move) {}

  bool isWellFormed(Operation *op) const override {
    unsigned numOperands = op->getNumOperands(), numData = countData(op);
    if (numData == 0 || numData > numOperands ||
        !hlo::hasSignature(op, move.numIndices == HloMove::kAny
                                   ? numOperands
                                   : numData + move.numIndices))
      return false;
    OperandRange operands = op->getOperands();
    return (move.attribute.empty() || op->hasAttr(move.attribute)) &&
           hlo::haveSameElementType(operands.take_front(numData)) &&
           hlo::haveSameElementType({operands[0], op->getResult(0)}) &&
           llvm::none_of(operands.drop_front(numData), hasFloatElements);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    Value result = op->getResult(0);
    SmallVector<Term> inputs;
    SmallVector<Port> ports = {result};
    for (OpOperand &operand : op->getOpOperands().take_front(countData(op))) {
      inputs.push_back(describer.read(operand));
      ports.push_back(&operand);
    }
    hlo::describeIndices(op->getOpOperands().drop_front(countData(op)),
                         describer);
    describer.define(result, describer.apply(getKind(op), inputs));
    if (move.kind == OpKind::Broadcast && getSplatSource(op))
      describer.markRebuildable();
    else
      describer.tie(ports);
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    std::optional<FloatConstant> splat = getSplatSource(op);
    if (!splat)
      return Model::rebuild(op, type, builder);
    TypedAttr rounded = splat->convert(type);
    OperationState state(op->getLoc(), kHloConstant);
    state.addAttribute(kHloValueKey, rounded);
    state.addTypes(rounded.getType());
    Value source = builder.create(state)->getResult(0);

    Operation *broadcast = builder.clone(*op);
    broadcast->setOperand(0, source);
    Value result = broadcast->getResult(0);
    result.setType(cast<TensorType>(result.getType()).clone(type));
    return result;
  }

private:
  unsigned countData(Operation *op) const {
    return move.numData == HloMove::kAny ? op->getNumOperands() : move.numData;
  }

  /// The first operand of `op` as one constant, if it is a float splat.
  static std::optional<FloatConstant> getSplatSource(Operation *op) {
    SplatElementsAttr splat = hlo::getSplat(op->getOperand(0));
    auto type = cast<ShapedType>(op->getOperand(0).getType());
    if (!splat || !type.hasStaticShape())
      return std::nullopt;
    return FloatConstant::get(splat.resizeSplat(type));
  }

  /// JAX adds unit dimensions by a broadcast or by a reshape. That repeats
  /// nothing, but is how a vector becomes the bias of a batch of one.
  OpKind getKind(Operation *op) const {
    if (move.kind != OpKind::Broadcast &&
        !hlo::isNamed(op, "stablehlo.reshape"))
      return move.kind;
    auto getLongSizes = [](ShapedType type) {
      return llvm::filter_to_vector(type.getShape(),
                                    [](int64_t size) { return size != 1; });
    };
    auto from = cast<ShapedType>(op->getOperand(0).getType());
    auto to = cast<ShapedType>(op->getResult(0).getType());
    if (getLongSizes(from) != getLongSizes(to))
      return move.kind;
    return from.getRank() <= 1 && to.getRank() > from.getRank()
               ? OpKind::Broadcast
               : OpKind::Move;
  }

  HloMove move;
};

struct HloBarrierModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return op->getNumRegions() == 0 &&
           llvm::equal(op->getOperandTypes(), op->getResultTypes());
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    for (auto [operand, result] :
         llvm::zip_equal(op->getOpOperands(), op->getResults()))
      describeEdge(operand, result, describer);
  }
};

} // namespace

void mlir::amp::addStableHloModels(ModelTable &models) {
  constexpr int kAny = HloMove::kAny;
  const std::pair<StringRef, HloMove> moves[] = {
      {"broadcast", {OpKind::Broadcast, 1, 0, "broadcast_sizes"}},
      {"broadcast_in_dim", {OpKind::Broadcast, 1, 0, "broadcast_dimensions"}},
      {"concatenate", {OpKind::Move, kAny, 0, "dimension"}},
      {"dynamic_broadcast_in_dim",
       {OpKind::Broadcast, 1, 1, "broadcast_dimensions"}},
      {"dynamic_gather", {OpKind::Gather, 1, 2, "dimension_numbers"}},
      {"dynamic_pad", {OpKind::Pad, 2, 3}},
      {"dynamic_reshape", {OpKind::Move, 1, 1}},
      {"dynamic_slice", {OpKind::Slice, 1, kAny, "slice_sizes"}},
      {"dynamic_update_slice", {OpKind::Move, 2, kAny}},
      {"gather", {OpKind::Gather, 1, 1, "dimension_numbers"}},
      {"pad", {OpKind::Pad, 2, 0, "edge_padding_low"}},
      {"real_dynamic_slice", {OpKind::Slice, 1, 3}},
      {"reshape", {OpKind::Move, 1, 0}},
      {"reverse", {OpKind::Move, 1, 0, "dimensions"}},
      {"slice", {OpKind::Slice, 1, 0, "start_indices"}},
      {"transpose", {OpKind::Move, 1, 0, "permutation"}}};
  for (const auto &[name, move] : moves)
    models[("stablehlo." + name).str()] = std::make_shared<HloMoveModel>(move);

  models[kHloConstant] = std::make_shared<HloConstantModel>();
  models["stablehlo.iota"] = std::make_shared<HloIotaModel>(0);
  models["stablehlo.dynamic_iota"] = std::make_shared<HloIotaModel>(1);
  models["stablehlo.get_dimension_size"] = std::make_shared<HloSizeModel>();
  models["stablehlo.optimization_barrier"] =
      std::make_shared<HloBarrierModel>();
  hlo::addElementwiseModels(models);
  hlo::addProductModels(models);
  hlo::addRegionModels(models);
}
