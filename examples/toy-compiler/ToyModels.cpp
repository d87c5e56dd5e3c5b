//===- ToyModels.cpp - What amp-mlir knows of toy ops ---------------------===//

#include "ToyModels.h"
#include "ToyDialect.h"

#include "amp/Precision/OpModel.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

/// For an op that is one step, and has one type for its operands and result.
struct ToyModel : OpModel {
  explicit ToyModel(OpKind kind) : kind(kind) {}

  void describe(Operation *op, OpDescriber &describer) const override {
    SmallVector<OpDescriber::Term> inputs;
    SmallVector<Port> ports = {op->getResult(0)};
    for (OpOperand &operand : op->getOpOperands()) {
      inputs.push_back(describer.read(operand));
      ports.push_back(&operand);
    }
    describer.define(op->getResult(0), describer.apply(kind, inputs));
    describer.tie(ports);
  }

  Value createCast(Value value, FloatType type, Location location,
                   OpBuilder &builder) const override {
    Type result = cast<TensorType>(value.getType()).clone(type);
    return toy::CastOp::create(builder, location, result, value);
  }

  OpKind kind;
};

/// Ties nothing, so a cast keeps the types that it has.
struct ToyCastModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    OpDescriber::Term input = describer.read(op->getOpOperand(0));
    describer.define(op->getResult(0), describer.apply(OpKind::Convert, input));
  }
};

} // namespace

void toy::registerOpModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, AmpDialect *dialect) {
    auto add = [&](StringRef name, OpKind kind) {
      registerOpModel(dialect, name, std::make_unique<ToyModel>(kind));
    };
    add("toy.dense", OpKind::Contraction);
    add("toy.relu", OpKind::Elementwise);
    add("toy.exp", OpKind::Exp);
    registerOpModel(dialect, "toy.cast", std::make_unique<ToyCastModel>());
  });
}
