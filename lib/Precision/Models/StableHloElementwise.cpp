//===- StableHloElementwise.cpp - Models of elementwise StableHLO ops -----===//
//
// These include the ops of CHLO, which an exported module wraps in composites.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/StableHlo.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

//===----------------------------------------------------------------------===//
// Comparisons that join the pieces of a function
//===----------------------------------------------------------------------===//

static bool isHloSelect(Operation *op) {
  return hlo::isNamed(op, "stablehlo.select") && hlo::hasSignature(op, 3) &&
         !hasFloatElements(op->getOperand(0)) &&
         hlo::haveSameElementType(
             {op->getOperand(1), op->getOperand(2), op->getResult(0)});
}

static bool isHloCompare(Operation *op) {
  return hlo::isNamed(op, "stablehlo.compare") && hlo::hasSignature(op, 2) &&
         op->hasAttr("comparison_direction") &&
         hlo::haveSameElementType(op->getOperands()) &&
         !hasFloatElements(op->getResult(0));
}

/// Whether `compare` is true if its first operand is the greater, or nothing if
/// it tests for equality.
static std::optional<bool> testsForGreater(Operation *compare) {
  std::string text = hlo::getText(compare->getAttr("comparison_direction"));
  StringRef direction = StringRef(text).rtrim("\"> ").take_back(2);
  if (direction == "GT" || direction == "GE")
    return true;
  if (direction == "LT" || direction == "LE")
    return false;
  return std::nullopt;
}

/// `Minimum` or `Maximum` if a choice by `compare` is one of its two operands.
static std::optional<OpKind> getHloExtremumKind(Operation *compare,
                                                Value ifTrue, Value ifFalse) {
  std::optional<bool> isGreater =
      isHloCompare(compare) ? testsForGreater(compare) : std::nullopt;
  if (!isGreater)
    return std::nullopt;
  auto isOperand = [&](Value value, unsigned position) {
    Value operand = compare->getOperand(position);
    SplatElementsAttr splat = hlo::getSplat(value),
                      other = hlo::getSplat(operand);
    return value == operand || (splat && other &&
                                splat.getSplatValue<Attribute>() ==
                                    other.getSplatValue<Attribute>());
  };
  if (isOperand(ifTrue, 0) && isOperand(ifFalse, 1))
    return *isGreater ? OpKind::Maximum : OpKind::Minimum;
  if (isOperand(ifTrue, 1) && isOperand(ifFalse, 0))
    return *isGreater ? OpKind::Minimum : OpKind::Maximum;
  return std::nullopt;
}

/// The select for which `use` of `compare` joins two pieces of a function of a
/// compared value, as in a leaky relu. Rounding then makes no discrete choice.
/// JAX puts the select in a function of its own, so this looks into a call.
static Operation *findJoiningSelect(Operation *compare, OpOperand &use) {
  Operation *user = use.getOwner(), *select = user;
  if (user->getBlock() != compare->getBlock())
    return nullptr;
  Block *callee = nullptr;
  if (isa<func::CallOp>(user)) {
    callee = hlo::getCalledBlock(user, "callee");
    Value condition =
        callee ? callee->getArgument(use.getOperandNumber()) : Value();
    if (!condition || !condition.hasOneUse())
      return nullptr;
    select = *condition.user_begin();
    if (select->getBlock() != callee)
      return nullptr;
  }
  if (!isHloSelect(select) ||
      !hlo::haveSameElementType({compare->getOperand(0), select->getResult(0)}))
    return nullptr;

  auto getPiece = [&](unsigned position) {
    Value piece = select->getOperand(position);
    auto argument = dyn_cast<BlockArgument>(piece);
    return argument && argument.getOwner() == callee
               ? user->getOperand(argument.getArgNumber())
               : piece;
  };
  Value variable = compare->getOperand(0), threshold = compare->getOperand(1);
  if (hlo::getSplat(variable))
    std::swap(variable, threshold);
  bool joins = getHloExtremumKind(compare, getPiece(1), getPiece(2)) ||
               (testsForGreater(compare) && hlo::getSplat(threshold) &&
                (variable == getPiece(1) || variable == getPiece(2)));
  return joins ? select : nullptr;
}

static SmallVector<Term> readHloOperands(MutableArrayRef<OpOperand> operands,
                                         OpDescriber &describer) {
  return llvm::map_to_vector(
      operands, [&](OpOperand &operand) { return describer.read(operand); });
}

namespace {

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// For an op whose operands and result have one element type.
class HloArithmeticModel : public hlo::Model {
public:
  HloArithmeticModel(OpKind kind, unsigned numOperands)
      : kind(kind), numOperands(numOperands) {}

  bool isWellFormed(Operation *op) const final {
    return hlo::hasSignature(op, numOperands) &&
           hlo::haveSameElementType(op->getOperands()) &&
           hlo::haveSameElementType({op->getOperand(0), op->getResult(0)});
  }

  void describeWellFormed(Operation *op, OpDescriber &describer) const final {
    Value result = op->getResult(0);
    SmallVector<Term> inputs = readHloOperands(op->getOpOperands(), describer);
    if (!hasFloatElements(result))
      return describer.define(result,
                              describer.apply(OpKind::Elementwise, inputs));
    describer.define(result, compute(op, inputs, describer));
    SmallVector<Port> ports = {result};
    for (OpOperand &operand : op->getOpOperands())
      ports.push_back(&operand);
    describer.tie(ports);
  }

protected:
  virtual Term compute(Operation *, ArrayRef<Term> inputs,
                       OpDescriber &describer) const {
    Term term = describer.apply(kind, inputs);
    // Rounding makes an integer, and holds it in a float.
    return kind == OpKind::ToInteger
               ? describer.apply(OpKind::FromInteger, term)
               : term;
  }

private:
  OpKind kind;
  unsigned numOperands;
};

struct HloDivideModel : HloArithmeticModel {
  HloDivideModel() : HloArithmeticModel(OpKind::Multiply, 2) {}

  Term compute(Operation *, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    Term inverse = describer.apply(OpKind::Reciprocal, inputs[1]);
    return describer.apply(OpKind::Multiply, {inputs[0], inverse});
  }
};

struct HloPowerModel : HloArithmeticModel {
  HloPowerModel() : HloArithmeticModel(OpKind::Power, 2) {}

  Term compute(Operation *op, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    SplatElementsAttr splat = hlo::getSplat(op->getOperand(1));
    if (!splat)
      return describer.apply(OpKind::Power, inputs);
    double exponent = splat.getSplatValue<FloatAttr>().getValueAsDouble();
    Term root = describer.apply(
        std::abs(exponent) > 1 ? OpKind::Power : OpKind::Elementwise, inputs);
    return exponent < 0 ? describer.apply(OpKind::Reciprocal, root) : root;
  }
};

struct HloClampModel : HloArithmeticModel {
  HloClampModel() : HloArithmeticModel(OpKind::Minimum, 3) {}

  Term compute(Operation *, ArrayRef<Term> inputs,
               OpDescriber &describer) const override {
    Term raised = describer.apply(OpKind::Maximum, inputs.take_front(2));
    return describer.apply(OpKind::Minimum, {raised, inputs[2]});
  }
};

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

struct HloCompareModel : hlo::Model {
  bool isWellFormed(Operation *op) const override { return isHloCompare(op); }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    Value result = op->getResult(0);
    SmallVector<Term> inputs = readHloOperands(op->getOpOperands(), describer);
    if (!hasFloatElements(op->getOperand(0)))
      return describer.define(result,
                              describer.apply(OpKind::Elementwise, inputs));

    SmallVector<Port> ports = {&op->getOpOperand(0), &op->getOpOperand(1)};
    for (OpOperand &use : result.getUses()) {
      Operation *select = findJoiningSelect(op, use);
      if (!select)
        return describer.define(result,
                                describer.apply(OpKind::Compare, inputs));
      ports.push_back(select->getResult(0));
    }
    describer.define(result, describer.apply(OpKind::Bounded, inputs));
    describer.tie(ports);
  }
};

struct HloSelectModel : hlo::Model {
  bool isWellFormed(Operation *op) const override { return isHloSelect(op); }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    MutableArrayRef<OpOperand> choices = op->getOpOperands().drop_front();
    OpKind kind = getHloExtremumKind(op->getOperand(0).getDefiningOp(),
                                     choices[0].get(), choices[1].get())
                      .value_or(OpKind::Move);
    Value result = op->getResult(0);
    describer.define(
        result, describer.apply(kind, readHloOperands(choices, describer)));
    describer.tie({&choices[0], &choices[1], result});
  }
};

struct HloTopKModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return hlo::hasSignature(op, 1, 2);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    Term scores = describer.read(op->getOpOperand(0));
    describer.define(op->getResult(0), describer.apply(OpKind::Gather, scores));
    describer.define(op->getResult(1),
                     describer.apply(OpKind::Compare, scores));
  }
};

//===----------------------------------------------------------------------===//
// Ops that keep their types
//===----------------------------------------------------------------------===//

class HloFixedModel : public hlo::Model {
public:
  HloFixedModel(OpKind kind, unsigned numOperands)
      : kind(kind), numOperands(numOperands) {}

  bool isWellFormed(Operation *op) const override {
    return hlo::hasSignature(op, numOperands);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    describer.define(
        op->getResult(0),
        describer.apply(kind, readHloOperands(op->getOpOperands(), describer)));
  }

private:
  OpKind kind;
  unsigned numOperands;
};

struct HloConvertModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return hlo::hasSignature(op, 1);
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    OpOperand &source = op->getOpOperand(0);
    Value result = op->getResult(0);
    Type from = getElementTypeOrSelf(source.get());
    Type to = getElementTypeOrSelf(result);
    // JAX emits this where only its own notion of the type changes.
    if (from == to)
      return describeEdge(source, result, describer);
    describer.define(
        result, describer.apply(getKind(from, to), describer.read(source)));
  }

  static OpKind getKind(Type from, Type to) {
    if (isa<FloatType>(from))
      return isa<FloatType>(to) ? OpKind::Convert : OpKind::ToInteger;
    if (!isa<FloatType>(to))
      return OpKind::Move;
    return from.isInteger() && from.getIntOrFloatBitWidth() <= 8
               ? OpKind::FromSmallInteger
               : OpKind::FromInteger;
  }
};

/// A back end may run the decomposition or a kernel of its own, so the types
/// stay, and the operands are read exactly.
struct HloCompositeModel : hlo::Model {
  bool isWellFormed(Operation *op) const override {
    return op->getNumRegions() == 0 && hlo::getCalledBlock(op, "decomposition");
  }

  void describeWellFormed(Operation *op,
                          OpDescriber &describer) const override {
    Block *body = hlo::getCalledBlock(op, "decomposition");
    auto name = op->getAttrOfType<StringAttr>("name");
    if (name && name == "chlo.top_k")
      return HloTopKModel().describe(op, describer);
    if (name && (name == "chlo.erf" || name == "chlo.erfc"))
      return HloFixedModel(OpKind::Bounded, 1).describe(op, describer);

    SmallVector<Term> inputs = readHloOperands(op->getOpOperands(), describer);
    describer.apply(OpKind::Unknown, inputs);
    for (auto [argument, input] :
         llvm::zip_equal(body->getArguments(), inputs)) {
      describer.define(argument, input);
      describer.define(argument, describer.apply(OpKind::Input, {}));
    }
    for (auto [result, returned] :
         llvm::zip_equal(op->getResults(), body->back().getOpOperands())) {
      Term term = describer.read(returned);
      describer.apply(OpKind::Unknown, term);
      describer.define(result, term);
    }
  }
};

} // namespace

void hlo::addElementwiseModels(ModelTable &models) {
  auto add = [&](OpKind kind, unsigned numOperands, ArrayRef<StringRef> names) {
    auto model = std::make_shared<HloArithmeticModel>(kind, numOperands);
    for (StringRef name : names)
      models[name] = model;
  };
  add(OpKind::Add, 1, {"stablehlo.negate"});
  add(OpKind::Add, 2, {"stablehlo.add", "stablehlo.subtract"});
  add(OpKind::Multiply, 2, {"stablehlo.multiply"});
  add(OpKind::Minimum, 2, {"stablehlo.minimum"});
  add(OpKind::Maximum, 2, {"stablehlo.maximum"});
  add(OpKind::Reciprocal, 1, {"stablehlo.rsqrt"});
  add(OpKind::Elementwise, 1,
      {"stablehlo.abs", "stablehlo.cbrt", "stablehlo.sqrt"});
  add(OpKind::Bounded, 1,
      {"stablehlo.logistic", "stablehlo.tanh", "chlo.atan", "chlo.bessel_i1e",
       "chlo.erf", "chlo.erfc"});
  add(OpKind::Bounded, 2, {"stablehlo.atan2"});
  add(OpKind::Periodic, 1,
      {"stablehlo.cosine", "stablehlo.sine", "stablehlo.tan", "chlo.tan"});
  add(OpKind::Periodic, 2, {"stablehlo.remainder"});
  add(OpKind::Exp, 1,
      {"stablehlo.exponential", "stablehlo.exponential_minus_one", "chlo.cosh",
       "chlo.sinh"});
  add(OpKind::Log, 1,
      {"stablehlo.log", "stablehlo.log_plus_one", "chlo.acos", "chlo.acosh",
       "chlo.asin", "chlo.asinh", "chlo.atanh", "chlo.digamma", "chlo.erf_inv",
       "chlo.lgamma"});
  add(OpKind::Power, 1, {"chlo.square"});
  add(OpKind::Compare, 1, {"stablehlo.sign"});
  add(OpKind::ToInteger, 1,
      {"stablehlo.ceil", "stablehlo.floor", "stablehlo.round_nearest_afz",
       "stablehlo.round_nearest_even"});
  models["stablehlo.clamp"] = std::make_shared<HloClampModel>();
  models["stablehlo.divide"] = std::make_shared<HloDivideModel>();
  models["stablehlo.power"] = std::make_shared<HloPowerModel>();

  models["stablehlo.compare"] = std::make_shared<HloCompareModel>();
  models["stablehlo.select"] = std::make_shared<HloSelectModel>();
  models["chlo.top_k"] = std::make_shared<HloTopKModel>();

  auto fixed = [](OpKind kind, unsigned numOperands) {
    return std::make_shared<HloFixedModel>(kind, numOperands);
  };
  // Its statistics would have to be as narrow as its data.
  models["stablehlo.batch_norm_inference"] = fixed(OpKind::Normalization, 5);
  models["stablehlo.bitcast_convert"] = fixed(OpKind::Unknown, 1);
  models["stablehlo.is_finite"] = fixed(OpKind::Compare, 1);
  models["stablehlo.reduce_precision"] = fixed(OpKind::Convert, 1);
  models["stablehlo.convert"] = std::make_shared<HloConvertModel>();
  models["stablehlo.composite"] = std::make_shared<HloCompositeModel>();
}
