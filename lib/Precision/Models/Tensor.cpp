//===- Tensor.cpp - Models of tensor ops ----------------------------------===//

#include "Precision/Models/Models.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

struct EmptyModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    describer.define(op->getResult(0), describer.apply(OpKind::Move, {}));
    describer.markRebuildable();
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    return createDestination(op->getResult(0), type, op->getLoc(), builder);
  }
};

struct SplatModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    Term scalar = describer.read(cast<tensor::SplatOp>(op).getInputMutable());
    describer.define(op->getResult(0),
                     describer.apply(OpKind::Broadcast, scalar));
    describer.markRebuildable();
  }

  Value rebuild(Operation *op, FloatType type,
                OpBuilder &builder) const override {
    auto splat = cast<tensor::SplatOp>(op);
    return builder.create<tensor::SplatOp>(
        op->getLoc(),
        convertScalar(splat.getInput(), type, op->getLoc(), builder),
        splat.getType().clone(type), splat.getDynamicSizes());
  }
};

struct ShapeQueryModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    describer.markShapeOnly(op->getOpOperand(0));
  }
};

struct PadModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto pad = cast<tensor::PadOp>(op);
    OpOperand &source = pad.getSourceMutable();
    OpOperand &border = pad.getBody()->getTerminator()->getOpOperand(0);
    describer.define(
        pad, describer.apply(OpKind::Pad,
                             {describer.read(source), describer.read(border)}));
    describer.tie({&source, &border, pad.getResult()});
  }
};

struct GenerateModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    describer.markScalarBody();
    Operation *yield = op->getRegion(0).front().getTerminator();
    describer.define(op->getResult(0), describer.read(yield->getOpOperand(0)));
  }
};

} // namespace

void mlir::amp::addTensorModels(ModelTable &models) {
  using namespace tensor;
  auto uniform = [](OpKind kind) {
    return std::make_shared<UniformModel>(kind);
  };
  addModel<tensor::CastOp, CollapseShapeOp, ExpandShapeOp, ReshapeOp, ConcatOp,
           InsertOp, InsertSliceOp, ScatterOp, FromElementsOp>(
      models, uniform(OpKind::Move));
  addModel<ExtractSliceOp>(models, uniform(OpKind::Slice));
  addModel<ExtractOp, GatherOp>(models, uniform(OpKind::Gather));
  addModel<EmptyOp>(models, std::make_shared<EmptyModel>());
  addModel<SplatOp>(models, std::make_shared<SplatModel>());
  addModel<DimOp, RankOp>(models, std::make_shared<ShapeQueryModel>());
  addModel<PadOp>(models, std::make_shared<PadModel>());
  addModel<GenerateOp>(models, std::make_shared<GenerateModel>());
  addModel<tensor::YieldOp>(models, std::make_shared<SilentModel>());
}
