//===- Formula.cpp - Arithmetic with one value per channel ----------------===//

#include "Transforms/Folding/Formula.h"
#include "Support/Constants.h"
#include "Transforms/Folding/ChannelIndex.h"
#include "amp/Dialect/Amp/AmpDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;
using namespace mlir::amp::folding;

/// A unary operator ignores `rhs`.
static double evaluateOperator(Operator kind, double lhs, double rhs) {
  switch (kind) {
  case Operator::Add:
    return lhs + rhs;
  case Operator::Subtract:
    return lhs - rhs;
  case Operator::Multiply:
    return lhs * rhs;
  case Operator::Divide:
    return lhs / rhs;
  case Operator::Power:
    return std::pow(lhs, rhs);
  case Operator::Sqrt:
    return std::sqrt(lhs);
  case Operator::Rsqrt:
    return 1 / std::sqrt(lhs);
  }
  llvm_unreachable("unknown operator");
}

static Value emitOperator(OpBuilder &builder, Location loc, Operator kind,
                          Value lhs, Value rhs) {
  switch (kind) {
  case Operator::Add:
    return builder.create<arith::AddFOp>(loc, lhs, rhs);
  case Operator::Subtract:
    return builder.create<arith::SubFOp>(loc, lhs, rhs);
  case Operator::Multiply:
    return builder.create<arith::MulFOp>(loc, lhs, rhs);
  case Operator::Divide:
    return builder.create<arith::DivFOp>(loc, lhs, rhs);
  case Operator::Power:
    return builder.create<math::PowFOp>(loc, lhs, rhs);
  case Operator::Sqrt:
    return builder.create<math::SqrtOp>(loc, lhs);
  case Operator::Rsqrt:
    return builder.create<math::RsqrtOp>(loc, lhs);
  }
  llvm_unreachable("unknown operator");
}

unsigned Formula::addNode(Node node) {
  nodes.push_back(std::move(node));
  return nodes.size() - 1;
}

Term Formula::addLiteral(double value) { return {addNode(value)}; }

Term Formula::addInput(Value value, AffineExpr offset, Origin origin) {
  return {addNode(Input{value, offset}), origin};
}

Term Formula::apply(Operator kind, ArrayRef<Term> operands) {
  Term result;
  Application application{kind, {}};
  for (Term operand : operands) {
    application.operands.push_back(operand.node);
    result.origin = std::max(result.origin, operand.origin);
    result.perChannel |= operand.perChannel;
  }
  result.node = addNode(application);
  return result;
}

SmallVector<unsigned> Formula::getSchedule(Term term) const {
  BitVector needed(nodes.size());
  needed.set(term.node);
  for (int node = needed.find_last(); node >= 0; node = needed.find_prev(node))
    if (const auto *application = std::get_if<Application>(&nodes[node]))
      for (unsigned operand : application->operands)
        needed.set(operand);
  return llvm::to_vector(needed.set_bits());
}

std::optional<SmallVector<double>> Formula::evaluate(Term term) const {
  SmallVector<SmallVector<double>, 0> values(nodes.size());
  for (unsigned node : getSchedule(term)) {
    SmallVector<double> &result = values[node];
    if (const auto *literal = std::get_if<double>(&nodes[node])) {
      result.assign(numChannels, *literal);
    } else if (const auto *input = std::get_if<Input>(&nodes[node])) {
      std::optional<FloatConstant> constant = FloatConstant::get(input->value);
      if (!constant)
        return std::nullopt;
      for (int64_t offset : evaluateForChannels(input->offset, numChannels))
        result.push_back((*constant)[offset]);
    } else {
      const auto &[kind, operands] = std::get<Application>(nodes[node]);
      for (auto [lhs, rhs] :
           llvm::zip_equal(values[operands.front()], values[operands.back()]))
        result.push_back(evaluateOperator(kind, lhs, rhs));
    }
    if (!llvm::all_of(result, [](double x) { return std::isfinite(x); }))
      return std::nullopt;
  }
  return values[term.node];
}

Value Formula::emit(RewriterBase &rewriter, Operation *user, Term term,
                    Type elementType) const {
  Location loc = user->getLoc();
  rewriter.setInsertionPoint(user);
  SmallVector<unsigned> schedule = getSchedule(term);
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (unsigned node : schedule) {
    const auto *input = std::get_if<Input>(&nodes[node]);
    if (!input)
      continue;
    makeAvailable(rewriter, input->value, user);
    auto type = dyn_cast<RankedTensorType>(input->value.getType());
    inputs.push_back(
        type ? reshapeVector(rewriter, loc, input->value, type.getNumElements())
             : input->value);
    maps.push_back(type ? AffineMap::get(1, 0, input->offset)
                        : AffineMap::get(1, 0, rewriter.getContext()));
  }
  maps.push_back(rewriter.getDimIdentityMap());

  auto buildBody = [&](OpBuilder &builder, Location, ValueRange arguments) {
    SmallVector<Value> values(nodes.size());
    auto nextArgument = arguments.begin();
    for (unsigned node : schedule) {
      if (const auto *literal = std::get_if<double>(&nodes[node]))
        values[node] = builder.create<arith::ConstantOp>(
            loc, builder.getFloatAttr(elementType, *literal));
      else if (const auto *applied = std::get_if<Application>(&nodes[node]))
        values[node] = emitOperator(builder, loc, applied->kind,
                                    values[applied->operands.front()],
                                    values[applied->operands.back()]);
      else
        values[node] = convertScalarToDtype(builder, loc, *nextArgument++,
                                            elementType, false);
    }
    builder.create<linalg::YieldOp>(loc, values[term.node]);
  };
  Value init =
      rewriter.create<tensor::EmptyOp>(loc, ArrayRef(numChannels), elementType);
  auto generic = rewriter.create<linalg::GenericOp>(
      loc, init.getType(), inputs, init, maps, utils::IteratorType::parallel,
      buildBody);
  pinToF32(generic);
  return generic.getResult(0);
}

Value Formula::build(
    Term term, function_ref<Value(double)> buildLiteral,
    function_ref<Value(Value, ArrayRef<int64_t>)> buildInput,
    function_ref<Value(Operator, Value, Value)> buildOperator) const {
  SmallVector<Value> values(nodes.size());
  for (unsigned node : getSchedule(term)) {
    if (const auto *literal = std::get_if<double>(&nodes[node])) {
      values[node] = buildLiteral(*literal);
    } else if (const auto *input = std::get_if<Input>(&nodes[node])) {
      values[node] = buildInput(
          input->value, input->offset
                            ? evaluateForChannels(input->offset, numChannels)
                            : SmallVector<int64_t>(numChannels, 0));
    } else {
      const auto &[kind, operands] = std::get<Application>(nodes[node]);
      values[node] = buildOperator(kind, values[operands.front()],
                                   values[operands.back()]);
    }
  }
  return values[term.node];
}

void folding::pinToF32(Operation *op) {
  op->setDiscardableAttr(kPrecisionAttrName,
                         StringAttr::get(op->getContext(), "f32"));
}

Value folding::reshapeVector(OpBuilder &builder, Location loc, Value value,
                             ArrayRef<int64_t> shape) {
  auto from = cast<RankedTensorType>(value.getType());
  RankedTensorType to = from.clone(shape);
  if (from == to)
    return value;
  auto [low, high] = std::minmax({from.getRank(), to.getRank()});
  SmallVector<ReassociationIndices> groups(
      low, llvm::to_vector_of<int64_t, 2>(llvm::seq(high)));
  if (from.getRank() > to.getRank())
    return builder.create<tensor::CollapseShapeOp>(loc, to, value, groups);
  return builder.create<tensor::ExpandShapeOp>(loc, to, value, groups);
}
