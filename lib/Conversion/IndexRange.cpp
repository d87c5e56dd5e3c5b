//===- IndexRange.cpp - The values of an indexing expression --------------===//

#include "Conversion/IndexRange.h"
#include "Support/Limits.h"

#include "mlir/IR/BuiltinTypes.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

constexpr double kMaxIndexMagnitude = 0x1p62;

IndexRange IndexRange::get(AffineExpr expression, ArrayRef<int64_t> loopSizes) {
  constexpr IndexRange unknown = {-HUGE_VAL, HUGE_VAL};
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return {double(constant.getValue()), double(constant.getValue())};
  if (auto loop = dyn_cast<AffineDimExpr>(expression)) {
    int64_t size = loopSizes[loop.getPosition()];
    return {0,
            double(ShapedType::isDynamic(size) ? kMaxTensorBytes
                                               : std::max<int64_t>(size, 1)) -
                1};
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!binary)
    return unknown;
  IndexRange left = get(binary.getLHS(), loopSizes);
  IndexRange right = get(binary.getRHS(), loopSizes);
  if (std::max({-left.lowest, left.highest, -right.lowest, right.highest}) >
      kMaxIndexMagnitude)
    return unknown;
  if (binary.getKind() == AffineExprKind::Add)
    return {left.lowest + right.lowest, left.highest + right.highest};
  if (!isa<AffineConstantExpr>(binary.getRHS()))
    return unknown;
  double number = right.lowest;
  if (binary.getKind() == AffineExprKind::Mul)
    return {std::min(left.lowest * number, left.highest * number),
            std::max(left.lowest * number, left.highest * number)};
  if (number <= 0)
    return unknown;
  if (binary.getKind() == AffineExprKind::Mod)
    return {0, number - 1};
  auto divide = [&](double value) {
    return binary.getKind() == AffineExprKind::FloorDiv
               ? std::floor(value / number)
               : std::ceil(value / number);
  };
  return {divide(left.lowest), divide(left.highest)};
}

bool mlir::amp::hasExtremesAtCorners(AffineExpr expression,
                                     ArrayRef<int64_t> loopSizes) {
  IndexRange range = IndexRange::get(expression, loopSizes);
  bool wraps = std::max(-range.lowest, range.highest) > kMaxIndexMagnitude;
  bool divides = false, negates = false;
  expression.walk([&](AffineExpr part) {
    AffineExprKind kind = part.getKind();
    wraps |= kind == AffineExprKind::Mod;
    divides |=
        kind == AffineExprKind::FloorDiv || kind == AffineExprKind::CeilDiv;
    negates |=
        kind == AffineExprKind::Mul &&
        IndexRange::get(cast<AffineBinaryOpExpr>(part).getRHS(), loopSizes)
                .lowest < 0;
  });
  return !wraps && !(divides && negates);
}
