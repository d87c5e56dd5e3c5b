//===- Emulate.cpp - Round the operands of products to block formats ------===//

#include "Emulation/Roles.h"
#include "Precision/Classification.h"
#include "Precision/ModelRegistry.h"
#include "Precision/PolicyFile.h"
#include "Support/Overrides.h"
#include "Support/TypeNames.h"
#include "Transforms/Folding/Decomposer.h"
#include "Transforms/Graph/Access.h"
#include "amp/Dialect/Amp/FormatOps.h"
#include "amp/Emulation/Passes.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::amp {
#define GEN_PASS_DEF_EMULATEPASS
#include "amp/Emulation/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// The value that `value` only rearranges or casts, or itself.
static Value skipRearrangements(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (std::optional<Move> move = Move::match(op))
      value = move->source.tensor;
    else if (isa<dnn::PackOp, dnn::ReorderOp, tensor::CastOp,
                 tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
      value = op->getOperand(0);
    else
      break;
  }
  return value;
}

/// What the prepare function gives for `value`, if that is a prepared argument.
static Value findPreparedSource(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = dyn_cast<func::FuncOp>(value.getParentBlock()->getParentOp());
  if (!argument || !function || !argument.getOwner()->isEntryBlock() ||
      !function.getArgAttr(argument.getArgNumber(), kPreparedAttrName))
    return {};
  auto prepare = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      function, function->getAttrOfType<FlatSymbolRefAttr>(kPrepareAttrName));
  if (!prepare || !prepare.getBody().hasOneBlock())
    return {};
  OperandRange results = prepare.front().getTerminator()->getOperands();
  return results.take_back(function.getNumArguments() - argument.getArgNumber())
      .front();
}

/// Also sees through what the later stages of the compiler do to weights.
static bool isQuantized(Value value) {
  Value origin = skipRearrangements(value);
  if (Value source = findPreparedSource(origin))
    origin = skipRearrangements(source);
  if (auto concat = origin.getDefiningOp<tensor::ConcatOp>())
    return llvm::all_of(concat.getInputs(), [](Value part) {
      return skipRearrangements(part).getDefiningOp<FakeQuantOp>() != nullptr;
    });
  return origin.getDefiningOp<FakeQuantOp>() != nullptr;
}

static bool canQuantize(const ProductFactor &factor) {
  auto type = dyn_cast<RankedTensorType>(factor.operand->get().getType());
  if (!type || !dnn::isSupportedElementType(type.getElementType()) ||
      type.getRank() > dnn::kMaxRank)
    return false;
  int64_t axis = factor.axis.value_or(0);
  return axis >= 0 && axis < type.getRank() && factor.groups > 0 &&
         (type.isDynamicDim(axis) ||
          type.getDimSize(axis) % factor.groups == 0);
}

/// The sum of an image over all but its channels, added to zeros like `init`.
static Value sumPerChannel(ImplicitLocOpBuilder &builder, Value image,
                           int64_t channels, Value init) {
  auto others =
      llvm::to_vector(llvm::seq(cast<ShapedType>(image.getType()).getRank()));
  llvm::erase(others, channels);
  Value zero = builder.create<arith::ConstantOp>(builder.getF32FloatAttr(0));
  Value zeros = builder.create<linalg::FillOp>(zero, init).result();
  auto accumulate = [](OpBuilder &body, Location location, ValueRange x) {
    ScalarMath math(body, location);
    body.create<linalg::YieldOp>(
        location, math.add(x[1], math.convert(x[0], body.getF32Type())));
  };
  return builder.create<linalg::ReduceOp>(image, zeros, others, accumulate)
      .getResult(0);
}

/// The gradient of a bias is no product, so it must not read a quantized
/// gradient. Returns the op that computes only that of the weights.
static Operation *
separateBiasGradient(dnn::ConvolutionBackwardWeightsOp gradients) {
  ImplicitLocOpBuilder builder(gradients.getLoc(), gradients);
  TypedValue<ShapedType> image = gradients.getGradient();
  Value bias =
      sumPerChannel(builder, image,
                    dnn::getChannelDimension(gradients.getLayout(),
                                             image.getType().getRank()),
                    gradients.getBiasInit());
  Operation *alone = builder.create<dnn::ConvolutionBackwardWeightsOp>(
      gradients.getInit().getType(), gradients->getOperands().drop_back(),
      gradients->getAttrs());
  gradients->replaceAllUsesWith(ValueRange{alone->getResult(0), bias});
  gradients.erase();
  return alone;
}

static void warnOfNoEmulation(Operation *op, const Twine &reason) {
  emitWarning(op->getLoc())
      << "'" << op->getName() << "' is not emulated, because " << reason;
}

namespace {

/// A factor, by position, and what it is to become.
struct PlannedFactor {
  unsigned position;
  NamedAttrList attributes;
};

class Emulator {
public:
  Emulator(ModuleOp module, const RoleFormats &defaults)
      : module(module), defaults(defaults), roles(module) {}

  /// Returns the number of operands that got a format.
  unsigned emulate(SmallVector<Operation *> products);

  /// Warns if `op`, which is left alone, would have had a format.
  void explainSkipping(Operation *op, const Twine &reason) const {
    if (hasFormatForAnyOperand(op))
      warnOfNoEmulation(op, reason);
  }

private:
  /// Null if values of `role` stay as they are in `op`.
  DictionaryAttr findFormat(Operation *op, TensorRole role) const;

  bool hasFormatForAnyOperand(Operation *op) const {
    return llvm::any_of(op->getOperands().take_front(3), [&](Value operand) {
      return findFormat(op, roles.get(operand)) != nullptr;
    });
  }

  SmallVector<Operation *> splitAttentions(ArrayRef<Operation *> products);
  SmallVector<PlannedFactor, 2> plan(Operation *op) const;

  ModuleOp module;
  RoleFormats defaults;
  TensorRoles roles;
};

} // namespace

DictionaryAttr Emulator::findFormat(Operation *op, TensorRole role) const {
  if (role == TensorRole::Update)
    return nullptr;
  auto index = static_cast<size_t>(role);
  auto format = dyn_cast_if_present<DictionaryAttr>(
      findSetting(op, kRoleNames[index], FusedParts::First));
  if (!format)
    format = defaults[index];
  return format && !format.empty() ? format : nullptr;
}

SmallVector<Operation *>
Emulator::splitAttentions(ArrayRef<Operation *> products) {
  SmallVector<Operation *> split;
  SmallVector<dnn::AttentionOp> attentions;
  for (Operation *op : products) {
    if (auto attention = dyn_cast<dnn::AttentionOp>(op); !attention)
      split.push_back(op);
    else if (hasFormatForAnyOperand(op))
      attentions.push_back(attention);
  }
  for (dnn::AttentionOp attention : attentions) {
    auto [scores, sums] = decomposition::Decomposer(attention).split(attention);
    attention->replaceAllUsesWith(sums);
    attention.erase();
    split.append({scores, sums});
  }
  if (!attentions.empty())
    roles = TensorRoles(module);
  return split;
}

SmallVector<PlannedFactor, 2> Emulator::plan(Operation *op) const {
  SmallVector<ProductFactor, 2> factors =
      lookupOpModel(op->getName())->getFactors(op);
  auto warn = [&](const Twine &reason) {
    warnOfNoEmulation(op, reason);
    return SmallVector<PlannedFactor, 2>();
  };
  if (factors.empty() && hasFormatForAnyOperand(op))
    return warn("its model gives no factors");

  SmallVector<PlannedFactor, 2> planned;
  Builder builder(op);
  for (const ProductFactor &factor : factors) {
    Value value = factor.operand->get();
    TensorRole role = roles.get(value);
    Value first = factors.front().operand->get();
    if (factor.mayBeWeights && roles.get(first) == TensorRole::Activations &&
        roles.isUndeclared(skipRearrangements(value)))
      role = TensorRole::Weights;
    DictionaryAttr format = findFormat(op, role);
    if (!format || isQuantized(value))
      continue;
    if (!canQuantize(factor))
      return warn("operand " + Twine(factor.operand->getOperandNumber()) +
                  " is no ranked tensor of f32, bf16 or f16 that fits it");

    NamedAttrList attributes(format);
    attributes.set(
        "role", builder.getStringAttr(kRoleNames[static_cast<size_t>(role)]));
    if (factor.axis)
      attributes.set("axis", builder.getI64IntegerAttr(*factor.axis));
    else
      attributes.set("block_size", builder.getI64IntegerAttr(1));
    if (factor.groups != 1)
      attributes.set("groups", builder.getI64IntegerAttr(factor.groups));
    planned.push_back({factor.operand->getOperandNumber(), attributes});
  }
  return planned;
}

unsigned Emulator::emulate(SmallVector<Operation *> products) {
  products = splitAttentions(products);
  // Roles are known only for the values that exist now.
  auto plans =
      llvm::map_to_vector(products, [&](Operation *op) { return plan(op); });
  unsigned count = 0;
  for (auto [op, factors] : llvm::zip_equal(products, plans)) {
    if (auto gradients = dyn_cast<dnn::ConvolutionBackwardWeightsOp>(op);
        gradients && gradients.getBiasInit() && !factors.empty() &&
        factors.front().position == 0)
      op = separateBiasGradient(gradients);
    OpBuilder builder(op);
    for (PlannedFactor &factor : factors) {
      Value value = op->getOperand(factor.position);
      // To quantize what was already rounded would round twice.
      Value wide = matchNarrowing(value);
      auto quantized = builder.create<FakeQuantOp>(
          op->getLoc(), value.getType(), wide ? wide : value,
          factor.attributes.getAttrs());
      op->setOperand(factor.position, quantized.getResult());
      ++count;
    }
  }
  return count;
}

/// The products that are neither pinned nor of another class than `allow`.
/// Warns of those that are left out although the user did not choose them.
static FailureOr<SmallVector<Operation *>>
findAllowedProducts(ModuleOp module, FloatType type, const Emulator &emulator) {
  // With f32 no port becomes narrow, so any narrow type will do for the graph.
  FloatType narrow = type.isF32() ? BFloat16Type::get(type.getContext()) : type;
  FailureOr<Policy> policy = Policy::get(module, narrow);
  if (failed(policy))
    return failure();
  PortGraph graph(module, narrow);
  SmallVector<Operation *> products;
  for (auto [info, summary] :
       llvm::zip_equal(graph.ops, classifyOps(graph, *policy))) {
    if (!summary.contracts && !isa<linalg::DotOp>(info.op))
      continue;
    OpClass chosen = policy->getOverride(info.op).value_or(OpClass::Allow);
    if (chosen != OpClass::Allow || isPinned(info.op))
      continue;
    if (!summary.contracts)
      emulator.explainSkipping(info.op, "a dot product of two vectors counts "
                                        "as a sum; write it as a matmul");
    else if (!type.isF32() && summary.opClass != OpClass::Allow)
      emulator.explainSkipping(
          info.op, "the policy's kinds for this type do not allow products");
    else
      products.push_back(info.op);
  }
  return products;
}

namespace {

struct Emulate : amp::impl::EmulatePassBase<Emulate> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(runAround(createApplyPolicyPass({policy}))) ||
        failed(emulate(getOperation())) ||
        failed(runAround(createStripPolicyPass())))
      signalPassFailure();
  }

  /// Runs one of the passes that bracket a policy of this pass's own.
  LogicalResult runAround(std::unique_ptr<Pass> pass) {
    if (policy.empty())
      return success();
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(std::move(pass));
    return runPipeline(passes, getOperation());
  }

  /// Puts the formats that the options name into `formats`.
  LogicalResult readOptions(RoleFormats &formats) {
    Builder builder(&getContext());
    NamedAttrList options;
    if (blockSize != 0)
      options.set("block_size", builder.getI64IntegerAttr(blockSize));
    if (!rounding.empty())
      options.set("rounding", builder.getStringAttr(rounding));
    if (!scaleRule.empty())
      options.set("scale_rule", builder.getStringAttr(scaleRule));
    auto fail = [&] {
      return emitError(builder.getUnknownLoc()) << "--amp-emulate: ";
    };
    bool areOptionsUsed = options.empty();
    std::array<StringRef, 3> names = {weights, activations, gradients};
    for (auto [own, chosen] : llvm::zip_equal(names, formats)) {
      StringRef name = own.empty() ? StringRef(format) : own;
      if (name == kNoFormat)
        chosen = builder.getDictionaryAttr({});
      if (name.empty() || name == kNoFormat)
        continue;
      options.set("format", builder.getStringAttr(name));
      chosen = options.getDictionary(&getContext());
      areOptionsUsed = true;
      AmpBlockFormat resolved;
      if (auto complaint = resolveFormatAttributes(chosen, resolved))
        return fail() << *complaint;
    }
    if (!areOptionsUsed)
      return fail() << "block-size, rounding and scale-rule need a format "
                       "among the options";
    return success();
  }

  LogicalResult emulate(ModuleOp module) {
    FailureOr<PolicyFile> file = PolicyFile();
    if (auto text = module->getAttrOfType<StringAttr>(kPolicyAttrName);
        text && !text.empty())
      file = parsePolicyFile(text,
                             StringAttr::get(&getContext(), kPolicyAttrName));
    if (failed(file) || failed(readOptions(file->formats)))
      return failure();
    if (!mentionsFormats(*file)) {
      markAllAnalysesPreserved();
      if (isOptional)
        return success();
      return emitError(UnknownLoc::get(&getContext()))
             << "--amp-emulate needs a format, as in format=mxfp4, or a policy "
                "with 'formats'";
    }

    FailureOr<FloatType> narrowType = parseTypeName(&getContext(), type);
    if (failed(narrowType))
      return failure();
    Emulator emulator(module, file->formats);
    FailureOr<SmallVector<Operation *>> products =
        findAllowedProducts(module, *narrowType, emulator);
    if (failed(products))
      return failure();
    numQuantized += emulator.emulate(*products);
    return success();
  }
};

} // namespace
