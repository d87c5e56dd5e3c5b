//===- Divisor.cpp - The divisor of an average ----------------------------===//
//
// Each producer has its own formula for the number of real elements in a
// window. Evaluating it at every position recognises them all.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Graph/Raising/Divisor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::amp;

/// Bounds the time that one pool takes.
constexpr int64_t kMaxDivisorPositions = 1 << 18;

namespace {
/// Runs the integer arithmetic of a body, as far as it stays within 32 bits,
/// where the types make no difference.
class IndexInterpreter {
public:
  using Number = std::optional<int64_t>;

  /// `position` has the index of each loop, where that is known.
  void run(Block &body, ArrayRef<Number> position);
  Number lookUp(Value value) const;

private:
  Number evaluate(Operation *op) const;

  DenseMap<Value, Number> numbers;
};
} // namespace

void IndexInterpreter::run(Block &body, ArrayRef<Number> position) {
  for (Operation &op : body) {
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      numbers[index] = position[index.getDim()];
    else if (op.getNumResults() == 1 && op.getNumOperands() != 0)
      numbers[op.getResult(0)] = evaluate(&op);
  }
}

IndexInterpreter::Number IndexInterpreter::lookUp(Value value) const {
  Type type = value.getType();
  if (!type.isIndex() && !type.isInteger(32) && !type.isInteger(64))
    return std::nullopt;
  APInt constant;
  Number number = matchPattern(value, m_ConstantInt(&constant))
                      ? constant.getSExtValue()
                      : numbers.lookup(value);
  return number && llvm::isInt<32>(*number) ? number : std::nullopt;
}

IndexInterpreter::Number IndexInterpreter::evaluate(Operation *op) const {
  SmallVector<int64_t, 2> in;
  for (Value operand : op->getOperands()) {
    Number number = lookUp(operand);
    if (!number)
      return std::nullopt;
    in.push_back(*number);
  }
  return TypeSwitch<Operation *, Number>(op)
      .Case([&](arith::AddIOp) { return in[0] + in[1]; })
      .Case([&](arith::SubIOp) { return in[0] - in[1]; })
      .Case([&](arith::MulIOp) { return in[0] * in[1]; })
      .Case([&](arith::MinSIOp) { return std::min(in[0], in[1]); })
      .Case([&](arith::MaxSIOp) { return std::max(in[0], in[1]); })
      .Case<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
          [&](auto) { return in[0]; })
      .Default([](Operation *) { return std::nullopt; });
}

bool mlir::amp::isProductOfFactors(linalg::LinalgOp op, Value divisor,
                                   ArrayRef<SmallVector<int64_t>> factors) {
  auto conversion = divisor.getDefiningOp<arith::SIToFPOp>();
  if (!conversion || !divisor.getType().isF32())
    return false;
  int64_t numPositions = 1;
  for (const SmallVector<int64_t> &each : factors) {
    numPositions *= std::max<int64_t>(std::ptrdiff_t(each.size()), 1);
    if (numPositions > kMaxDivisorPositions)
      return false;
  }

  AffineMap resultMap = op.getIndexingMapsArray().back();
  IndexInterpreter interpreter;
  SmallVector<IndexInterpreter::Number> position(factors.size());
  for (int64_t flat : llvm::seq(numPositions)) {
    int64_t product = 1;
    for (auto [dimension, each] : llvm::enumerate(factors)) {
      if (each.empty())
        continue;
      int64_t size = std::ptrdiff_t(each.size());
      position[resultMap.getDimPosition(dimension)] = flat % size;
      product *= each[flat % size];
      flat /= size;
    }
    interpreter.run(*op.getBlock(), position);
    if (product == 0 || interpreter.lookUp(conversion.getIn()) != product)
      return false;
  }
  return true;
}
