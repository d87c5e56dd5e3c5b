//===- Activations.cpp - Recognising activation functions -----------------===//
//
// Every activation has the form p(x) + q(x) * f(r(x)), for polynomials p, q and
// r and one nonlinear function f. Evaluating a program on such forms makes the
// order and grouping of its arithmetic irrelevant, so that each activation is
// described once, by its coefficients.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Graph/Activations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <array>
#include <cmath>
#include <limits>

using namespace mlir;
using namespace mlir::amp;
using dnn::PostOpAttr;
using dnn::PostOpKind;

namespace {
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// Coefficients from the constant term up.
using Polynomial = std::array<double, 4>;
constexpr Polynomial kZero{}, kOne{1}, kX{0, 1}, kHalfX{0, 0.5};

enum class Nonlinearity { None, Clamp, Leaky, Erf, Exp, Logistic, Tanh };

/// `offset + factor * function(argument)`.
struct Form {
  Polynomial offset{}, factor{}, argument{};
  Nonlinearity function = Nonlinearity::None;
  /// The bounds of `Clamp`, and the slope of `Leaky` below zero.
  double low = -kUnbounded, high = kUnbounded, slope = 0;

  bool isPolynomial() const { return function == Nonlinearity::None; }
  bool is(const Polynomial &other) const {
    return isPolynomial() && offset == other;
  }
  bool isConstant() const { return is({offset[0]}); }
  bool isMultipleOfX() const { return is({0, offset[1]}); }
  /// Whether this is `function(argument)` and no more.
  bool isBare(Nonlinearity other) const {
    return function == other && offset == kZero && factor == kOne;
  }
  bool operator==(const Form &other) const {
    auto tie = [](const Form &form) {
      return std::tie(form.offset, form.factor, form.argument, form.function,
                      form.low, form.high, form.slope);
    };
    return tie(*this) == tie(other);
  }
};

using MaybeForm = std::optional<Form>;
} // namespace

//===----------------------------------------------------------------------===//
// Arithmetic on forms
//===----------------------------------------------------------------------===//

static Form getConstantForm(double value) { return Form{{value}}; }

static MaybeForm applyFunction(Nonlinearity function, const Form &argument) {
  if (!argument.isPolynomial())
    return std::nullopt;
  return Form{kZero, kOne, argument.offset, function};
}

static Form getLeakyForm(double slope) {
  Form form{kZero, kOne, kX, Nonlinearity::Leaky};
  form.slope = slope;
  return form;
}

/// Fails if the product's degree is too high.
static LogicalResult multiplyBy(Polynomial &lhs, const Polynomial &rhs) {
  Polynomial product{};
  for (auto [i, left] : llvm::enumerate(lhs)) {
    for (auto [j, right] : llvm::enumerate(rhs)) {
      if (left == 0 || right == 0)
        continue;
      if (i + j >= product.size())
        return failure();
      product[i + j] += left * right;
    }
  }
  lhs = product;
  return success();
}

static MaybeForm multiplyForms(Form lhs, Form rhs) {
  if (!rhs.isPolynomial())
    std::swap(lhs, rhs);
  if (!rhs.isPolynomial() || failed(multiplyBy(lhs.offset, rhs.offset)) ||
      failed(multiplyBy(lhs.factor, rhs.offset)))
    return std::nullopt;
  return lhs;
}

static Form negateForm(Form form) {
  for (Polynomial *polynomial : {&form.offset, &form.factor})
    for (double &coefficient : *polynomial)
      coefficient = -coefficient;
  return form;
}

/// Matches `max(x, 0) + slope * min(x, 0)`.
static MaybeForm addRectifiedHalves(const Form &above, const Form &below) {
  auto isHalf = [](const Form &form, double scale, double low, double high) {
    return form == Form{kZero, {scale}, kX, Nonlinearity::Clamp, low, high};
  };
  double slope = below.factor[0];
  if (isHalf(above, 1, 0, kUnbounded) && isHalf(below, slope, -kUnbounded, 0))
    return getLeakyForm(slope);
  return std::nullopt;
}

static MaybeForm addForms(Form lhs, Form rhs) {
  if (!rhs.isPolynomial())
    std::swap(lhs, rhs);
  if (!rhs.isPolynomial())
    return lhs.low == 0 ? addRectifiedHalves(lhs, rhs)
                        : addRectifiedHalves(rhs, lhs);
  for (auto [left, right] : llvm::zip_equal(lhs.offset, rhs.offset)) {
    // Like terms may cancel, and (x + c) - c is a way to round x.
    if (left != 0 && right != 0)
      return std::nullopt;
    left += right;
  }
  return lhs;
}

static MaybeForm divideForms(const Form &lhs, const Form &rhs) {
  if (rhs.isConstant())
    return multiplyForms(lhs, getConstantForm(1 / rhs.offset[0]));
  if (rhs.function != Nonlinearity::Exp || rhs.offset != kOne ||
      rhs.factor != kOne)
    return std::nullopt;
  Polynomial argument = negateForm(Form{rhs.argument}).offset;
  return multiplyForms(lhs, {kZero, kOne, argument, Nonlinearity::Logistic});
}

static MaybeForm raiseForm(const Form &base, double exponent) {
  if (exponent != 2 && exponent != 3)
    return std::nullopt;
  MaybeForm square = multiplyForms(base, base);
  return square && exponent == 3 ? multiplyForms(*square, base) : square;
}

/// The larger of two forms, or else the smaller.
static MaybeForm chooseForm(Form lhs, Form rhs, bool larger) {
  if (lhs.isConstant() || rhs.is(kX))
    std::swap(lhs, rhs);
  if (!rhs.isConstant()) {
    if (lhs.is(kX) && rhs.isMultipleOfX() && larger == (rhs.offset[1] < 1))
      return getLeakyForm(rhs.offset[1]);
    return std::nullopt;
  }
  MaybeForm clamp = lhs.isBare(Nonlinearity::Clamp)
                        ? lhs
                        : applyFunction(Nonlinearity::Clamp, lhs);
  double bound = rhs.offset[0];
  if (!clamp || bound < clamp->low || bound > clamp->high)
    return std::nullopt;
  (larger ? clamp->low : clamp->high) = bound;
  return clamp;
}

/// `greater > less ? onTrue : onFalse`.
static MaybeForm selectForm(const Form &greater, const Form &less,
                            const Form &onTrue, const Form &onFalse) {
  if (onTrue == greater && onFalse == less)
    return chooseForm(greater, less, /*larger=*/true);
  if (onTrue == less && onFalse == greater)
    return chooseForm(greater, less, /*larger=*/false);
  if (greater.is(kX) && less.is(kZero) && onTrue.is(kX) &&
      onFalse.isMultipleOfX())
    return getLeakyForm(onFalse.offset[1]);
  if (greater.is(kZero) && less.is(kX) && onFalse.is(kX) &&
      onTrue.isMultipleOfX())
    return getLeakyForm(onTrue.offset[1]);
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Evaluating a program
//===----------------------------------------------------------------------===//

namespace {
class FormEvaluator {
public:
  FormEvaluator(const ScalarProgram &program, Value x) : program(program) {
    forms[x] = Form{kX};
  }

  /// Finds the form of `op`'s result from those of earlier ops.
  MaybeForm visit(Operation *op);

private:
  MaybeForm lookUp(Value value) const;
  MaybeForm evaluate(Operation *op) const;
  MaybeForm evaluateSelect(arith::SelectOp op) const;

  const ScalarProgram &program;
  DenseMap<Value, Form> forms;
};
} // namespace

MaybeForm FormEvaluator::visit(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !getElementTypeOrSelf(op->getResult(0)).isF32())
    return std::nullopt;
  MaybeForm form = evaluate(op);
  if (form)
    forms.try_emplace(op->getResult(0), *form);
  return form;
}

MaybeForm FormEvaluator::lookUp(Value value) const {
  value = program.resolve(value);
  if (auto found = forms.find(value); found != forms.end())
    return found->second;
  if (APInt integer; matchPattern(value, m_ConstantInt(&integer)))
    return getConstantForm(integer.signedRoundToDouble());
  std::optional<double> constant = evaluateUniformValue(value);
  if (!constant || std::isnan(*constant))
    return std::nullopt;
  return getConstantForm(*constant);
}

MaybeForm FormEvaluator::evaluate(Operation *op) const {
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return evaluateSelect(select);
  SmallVector<Form, 3> in;
  for (Value operand : op->getOperands()) {
    MaybeForm form = lookUp(operand);
    if (!form)
      return std::nullopt;
    in.push_back(*form);
  }
  return TypeSwitch<Operation *, MaybeForm>(op)
      .Case([&](arith::AddFOp) { return addForms(in[0], in[1]); })
      .Case([&](arith::SubFOp) { return addForms(in[0], negateForm(in[1])); })
      .Case([&](arith::MulFOp) { return multiplyForms(in[0], in[1]); })
      .Case([&](arith::DivFOp) { return divideForms(in[0], in[1]); })
      .Case([&](arith::NegFOp) { return negateForm(in[0]); })
      .Case<arith::MaximumFOp, arith::MaxNumFOp>(
          [&](auto) { return chooseForm(in[0], in[1], /*larger=*/true); })
      .Case<arith::MinimumFOp, arith::MinNumFOp>(
          [&](auto) { return chooseForm(in[0], in[1], /*larger=*/false); })
      .Case<math::PowFOp, math::FPowIOp>([&](auto) {
        return in[1].isConstant() ? raiseForm(in[0], in[1].offset[0])
                                  : std::nullopt;
      })
      .Case(
          [&](math::ExpOp) { return applyFunction(Nonlinearity::Exp, in[0]); })
      .Case([&](math::TanhOp) {
        return applyFunction(Nonlinearity::Tanh, in[0]);
      })
      .Case(
          [&](math::ErfOp) { return applyFunction(Nonlinearity::Erf, in[0]); })
      .Case([&](math::ErfcOp) {
        MaybeForm erf = applyFunction(Nonlinearity::Erf, negateForm(in[0]));
        return erf ? addForms(*erf, getConstantForm(1)) : std::nullopt;
      })
      .Default([](Operation *) { return std::nullopt; });
}

MaybeForm FormEvaluator::evaluateSelect(arith::SelectOp op) const {
  auto compare =
      program.resolve(op.getCondition()).getDefiningOp<arith::CmpFOp>();
  if (!compare)
    return std::nullopt;
  MaybeForm lhs = lookUp(compare.getLhs()), rhs = lookUp(compare.getRhs());
  MaybeForm onTrue = lookUp(op.getTrueValue());
  MaybeForm onFalse = lookUp(op.getFalseValue());
  if (!lhs || !rhs || !onTrue || !onFalse)
    return std::nullopt;
  switch (compare.getPredicate()) {
  case arith::CmpFPredicate::OGT:
  case arith::CmpFPredicate::OGE:
  case arith::CmpFPredicate::UGT:
  case arith::CmpFPredicate::UGE:
    return selectForm(*lhs, *rhs, *onTrue, *onFalse);
  case arith::CmpFPredicate::OLT:
  case arith::CmpFPredicate::OLE:
  case arith::CmpFPredicate::ULT:
  case arith::CmpFPredicate::ULE:
    return selectForm(*rhs, *lhs, *onTrue, *onFalse);
  default:
    return std::nullopt;
  }
}

//===----------------------------------------------------------------------===//
// The activations
//===----------------------------------------------------------------------===//

/// Compares coefficients that producers write with few digits: torch-mlir's
/// sqrt(2 / pi) is off by 2e-4.
static bool isNearPolynomial(const Polynomial &actual,
                             const Polynomial &expected) {
  return llvm::equal(actual, expected, [](double lhs, double rhs) {
    return std::abs(lhs - rhs) <= 1e-3 * std::abs(rhs);
  });
}

static bool isGelu(const Form &form, Nonlinearity function,
                   const Polynomial &argument) {
  return form.function == function && form.offset == kHalfX &&
         form.factor == kHalfX && isNearPolynomial(form.argument, argument);
}

/// The division by 6 may come before the clamp or after it.
static bool isHardswish(const Form &form) {
  double scale = form.factor[1];
  Polynomial argument = form.argument;
  return form.function == Nonlinearity::Clamp && form.offset == kZero &&
         form.factor == Polynomial{0, scale} && form.low == 0 &&
         isNearPolynomial({form.high * scale}, kOne) &&
         succeeded(multiplyBy(argument, {scale})) &&
         isNearPolynomial(argument, {0.5, 1.0 / 6});
}

static PostOpAttr getClampPostOp(MLIRContext *context, float low, float high) {
  // TOSA writes a missing upper bound as the largest float.
  if (low == 0 && high >= std::numeric_limits<float>::max())
    return PostOpAttr::get(context, PostOpKind::Relu);
  return PostOpAttr::get(context, PostOpKind::Clip, {low, high});
}

static PostOpAttr getPostOpFor(MLIRContext *context, const Form &form) {
  double tanhScale = std::sqrt(2 / llvm::numbers::pi);
  if (isGelu(form, Nonlinearity::Erf, {0, llvm::numbers::inv_sqrt2}))
    return PostOpAttr::get(context, PostOpKind::GeluErf);
  if (isGelu(form, Nonlinearity::Tanh, {0, tanhScale, 0, 0.044715 * tanhScale}))
    return PostOpAttr::get(context, PostOpKind::GeluTanh);
  if (isHardswish(form))
    return PostOpAttr::get(context, PostOpKind::Hardswish);
  if (form == Form{kZero, kX, kX, Nonlinearity::Logistic})
    return PostOpAttr::get(context, PostOpKind::Silu);
  if (form.argument != kX)
    return {};
  if (form.isBare(Nonlinearity::Logistic))
    return PostOpAttr::get(context, PostOpKind::Sigmoid);
  if (form.isBare(Nonlinearity::Tanh))
    return PostOpAttr::get(context, PostOpKind::Tanh);
  if (form.isBare(Nonlinearity::Clamp))
    return getClampPostOp(context, static_cast<float>(form.low),
                          static_cast<float>(form.high));
  if (form.isBare(Nonlinearity::Leaky) && std::isfinite(form.slope))
    return PostOpAttr::get(context, PostOpKind::Relu,
                           static_cast<float>(form.slope));
  return {};
}

DenseMap<Value, PostOpAttr>
mlir::amp::findActivations(const ScalarProgram &program, Value x) {
  DenseMap<Value, PostOpAttr> activations;
  FormEvaluator evaluator(program, x);
  for (Operation *op : program.getOps())
    if (MaybeForm form = evaluator.visit(op))
      if (PostOpAttr postOp = getPostOpFor(op->getContext(), *form))
        activations[op->getResult(0)] = postOp;
  return activations;
}

static std::optional<std::pair<float, float>> getClampRange(PostOpAttr postOp) {
  if (postOp.getKind() == PostOpKind::Clip)
    return {{postOp.getAlpha(), postOp.getBeta()}};
  if (postOp.getKind() == PostOpKind::Relu && postOp.getAlpha() == 0)
    return {{0, kUnbounded}};
  return std::nullopt;
}

PostOpAttr mlir::amp::mergeClamps(PostOpAttr first, PostOpAttr second) {
  auto inner = getClampRange(first), outer = getClampRange(second);
  if (!inner || !outer)
    return {};
  float low = std::max(inner->first, outer->first);
  float high = std::min(inner->second, outer->second);
  return low <= high ? getClampPostOp(first.getContext(), low, high) : nullptr;
}
