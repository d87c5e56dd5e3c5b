//===- ValueAnalysis.cpp - What constants reveal about values -------------===//

#include "Precision/ValueAnalysis.h"
#include "Support/Constants.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

namespace {

/// What the elements of a node may be.
enum RangeFact : Facts {
  /// Finite, and beyond the narrow range.
  kTooHigh = 1 << 0,
  kTooLow = 1 << 1,
  /// Too low, but only in padding, which never wins a maximum.
  kLowBorder = 1 << 2,
  /// So small that they would become zero.
  kTiny = 1 << 3,
  /// Kept from zero by something tiny.
  kGuarded = 1 << 4,
  /// The reciprocal of something too large, or of something tiny or guarded.
  kInverseOfHuge = 1 << 5,
  kInverseOfSmall = 1 << 6,
  /// Infinite. That fits, but does not bound what it is compared with.
  kPlusInfinity = 1 << 7,
  kMinusInfinity = 1 << 8,
  /// The reciprocal of a constant, as a factor that is too large or too small.
  kHugeFactor = 1 << 9,
  kTinyFactor = 1 << 10,
};

/// Each includes the one before, so that a union is the least precise.
enum IntegerFact : Facts {
  kConstantIntegers = 0,
  kSmallIntegers = 1,
  kLargeIntegers = 3,
  kFractions = 7,
};

} // namespace

constexpr Facts kHuge = kTooHigh | kTooLow;
constexpr Facts kSmall = kTiny | kGuarded;
constexpr Facts kInverse =
    kInverseOfHuge | kInverseOfSmall | kHugeFactor | kTinyFactor;
constexpr Facts kInfinite = kPlusInfinity | kMinusInfinity;

/// Above this, every f32 is an integer, and says nothing by being one.
constexpr double kLargestCount = 1 << 24;

static APFloat roundTo(double value, const llvm::fltSemantics &semantics) {
  APFloat rounded(value);
  bool losesInfo = false;
  rounded.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
  return rounded;
}

ValueAnalysis::Findings
ValueAnalysis::inspect(Attribute constant, const llvm::fltSemantics &narrow) {
  if (auto scalar = dyn_cast<FloatAttr>(constant))
    constant = DenseElementsAttr::get(
        RankedTensorType::get({}, scalar.getType()), constant);
  std::optional<FloatConstant> data = FloatConstant::get(constant);
  if (!data)
    return {};

  Findings found;
  found.isWhole = true;
  double lowest = 0, highest = 0, smallest = INFINITY;
  for (int64_t index : llvm::seq(data->getNumStored())) {
    double value = (*data)[index];
    if (std::isinf(value)) {
      found.range |= value > 0 ? kPlusInfinity : kMinusInfinity;
    } else {
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
      if (value != 0)
        smallest = std::min(smallest, std::abs(value));
    }
    found.isWhole = found.isWhole && std::abs(value) <= kLargestCount &&
                    value == std::trunc(value);
    if (found.isWhole && !found.hasInexactIntegers && std::abs(value) > 1)
      found.hasInexactIntegers =
          roundTo(value, narrow).convertToDouble() != value;
  }

  if (roundTo(highest, narrow).isInfinity())
    found.range |= kTooHigh;
  if (roundTo(lowest, narrow).isInfinity())
    found.range |= kTooLow;
  // Weights may lose a few tiny elements: only the loss of all is a fault.
  double largest = std::max(highest, -lowest);
  if (largest != 0 && roundTo(largest, narrow).isZero())
    found.range |= kTiny;
  if (roundTo(1 / smallest, narrow).isInfinity())
    found.inverse = kHugeFactor;
  else if (largest != 0 && roundTo(1 / smallest, narrow).isZero())
    found.inverse = kTinyFactor;
  return found;
}

ValueAnalysis::ValueAnalysis(const FlowGraph &flow, FloatType narrowType)
    : flow(flow) {
  for (NodeId node : llvm::seq(flow.size())) {
    Attribute constant = flow[node].constant;
    if (constant && !findings.contains(constant))
      findings[constant] = inspect(constant, narrowType.getFloatSemantics());
  }
}

//===----------------------------------------------------------------------===//
// Range
//===----------------------------------------------------------------------===//

/// Arithmetic may flip a sign, and mixes a border in.
static Facts spreadHuge(Facts facts) {
  return facts & (kHuge | kLowBorder) ? kHuge : 0;
}

static Facts keepGuard(Facts facts) { return facts & kSmall ? kGuarded : 0; }

/// A maximum is too high if any input is, but too low only if all are.
static Facts getRangeOfExtremum(ArrayRef<NodeId> inputs, ArrayRef<Facts> facts,
                                Facts joined, bool isMaximum) {
  Facts losing =
      isMaximum ? kTooLow | kMinusInfinity : kTooHigh | kPlusInfinity;
  Facts result = joined & ~(losing | kSmall | (isMaximum ? kLowBorder : 0));
  if (llvm::all_of(inputs, [&](NodeId input) { return facts[input] & losing; }))
    result |= joined & losing;
  return result | keepGuard(joined);
}

/// Dividing by something huge bounds what is huge: that is a norm.
static Facts getRangeOfProduct(const FlowGraph &flow, NodeId node,
                               Facts joined) {
  if (llvm::any_of(flow.getInputs(node),
                   [&](NodeId input) { return flow.isSplat(input); }))
    return spreadHuge(joined) | (joined & (kSmall | kInverse));
  return (joined & kInverseOfHuge ? 0 : spreadHuge(joined)) |
         (joined & kInverseOfSmall ? 0 : joined & kTiny) |
         (joined & kHugeFactor && !(joined & kTiny) ? kHuge : 0) |
         (joined & kTinyFactor && !(joined & kHuge) ? kTiny : 0);
}

llvm::BitVector ValueAnalysis::findOutOfRange() const {
  std::vector<Facts> ranges =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (kind == OpKind::Constant)
          return getFindings(node).range;
        Facts joined = flow.joinInputs(node, facts);
        if (!joined && kind != OpKind::Reciprocal)
          return 0;

        ArrayRef<NodeId> inputs = flow.getInputs(node);
        if (kind == OpKind::Pad && joined & kTooLow &&
            !(facts[inputs.front()] & kTooLow))
          return (joined & ~kTooLow) | kLowBorder;
        if (isMovement(kind))
          return joined;

        switch (kind) {
        case OpKind::Minimum:
        case OpKind::Maximum:
          return getRangeOfExtremum(inputs, facts, joined,
                                    kind == OpKind::Maximum);
        case OpKind::Multiply:
          return getRangeOfProduct(flow, node, joined);
        case OpKind::Reciprocal:
          return (spreadHuge(joined) ? kInverseOfHuge : 0) |
                 (joined & kSmall ? kInverseOfSmall : 0) |
                 (inputs.empty()
                      ? 0
                      : getFindings(flow.getOrigin(inputs[0])).inverse);
        case OpKind::Add:
          return spreadHuge(joined) | keepGuard(joined);
        case OpKind::Contraction:
          return spreadHuge(joined) | (joined & kTiny);
        case OpKind::Elementwise:
        case OpKind::Power:
        case OpKind::Sum:
        case OpKind::Average:
        case OpKind::Unknown:
          return spreadHuge(joined) | (joined & kSmall);
        default:
          return 0;
        }
      });

  llvm::BitVector outOfRange(flow.size());
  for (auto [node, range] : llvm::enumerate(ranges))
    outOfRange[node] = range & ~kInfinite;
  return outOfRange;
}

llvm::BitVector ValueAnalysis::findWeakGuards() const {
  constexpr Facts kWeak = 1, kInverted = 2;
  auto keepsGuard = [](OpKind kind) {
    return isMovement(kind) || kind == OpKind::Add || kind == OpKind::Maximum ||
           kind == OpKind::Elementwise;
  };
  std::vector<Facts> guarded =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (kind == OpKind::Constant)
          return getFindings(node).inverse & kHugeFactor ? kWeak : 0;
        Facts joined = flow.joinInputs(node, facts);
        if (kind == OpKind::Reciprocal)
          return joined & kWeak ? kInverted : 0;
        // A tensor's reciprocal may be spelled as a splat of 1 over it.
        if (isMovement(kind) ||
            (kind == OpKind::Multiply && joined == kInverted &&
             llvm::any_of(flow.getInputs(node),
                          [&](NodeId input) { return flow.isSplat(input); })))
          return joined;
        return keepsGuard(kind) ? joined & kWeak : 0;
      });
  std::vector<Facts> needed = flow.propagateBackward(
      std::vector<Facts>(flow.size()), [&](NodeId node, Facts facts) -> Facts {
        OpKind kind = flow.getKind(node);
        return kind == OpKind::Reciprocal || kind == OpKind::Log ||
               (facts && keepsGuard(kind));
      });

  llvm::BitVector weak(flow.size());
  for (auto [node, facts] : llvm::enumerate(guarded))
    weak[node] = facts & kInverted || (facts && needed[node]);
  return weak;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

llvm::BitVector ValueAnalysis::findLargeIntegers() const {
  std::vector<Facts> integers =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        Facts joined = flow.joinInputs(node, facts);
        switch (flow.getKind(node)) {
        case OpKind::Constant: {
          Findings found = getFindings(node);
          if (!found.isWhole)
            return kFractions;
          return found.hasInexactIntegers ? kLargeIntegers : kConstantIntegers;
        }
        case OpKind::FromSmallInteger:
          return kSmallIntegers;
        case OpKind::FromInteger:
          return kLargeIntegers;
        case OpKind::Multiply:
          return joined == kSmallIntegers ? Facts{kLargeIntegers} : joined;
        case OpKind::Add:
        case OpKind::Minimum:
        case OpKind::Maximum:
        case OpKind::Elementwise: // It may be an absolute value.
          return joined;
        case OpKind::Power:
        case OpKind::Sum:
          return joined | kLargeIntegers;
        case OpKind::Contraction:
          return joined == kConstantIntegers ? joined : joined | kLargeIntegers;
        default:
          return isMovement(flow.getKind(node)) ? joined : Facts{kFractions};
        }
      });

  llvm::BitVector large(flow.size());
  for (auto [node, facts] : llvm::enumerate(integers))
    large[node] = facts == kLargeIntegers;
  return large;
}

bool ValueAnalysis::isIntegerTable(NodeId node) const {
  return flow[node].constant && getFindings(node).isWhole &&
         !flow.isSplat(node);
}
