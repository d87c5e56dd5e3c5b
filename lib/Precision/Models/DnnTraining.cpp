//===- DnnTraining.cpp - Models of the dnn ops of training ----------------===//
//
// As in the forward ops, images have a group each, and vectors are in none.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/Models.h"
#include "amp/Dialect/Dnn/DnnOps.h"

using namespace mlir;
using namespace mlir::amp;

/// Reads an operand that may have any type.
static Term readAlone(OpOperand &operand, OpDescriber &describer) {
  describer.tie({&operand});
  return describer.read(operand);
}

static Term readSpread(OpOperand &vector, OpDescriber &describer) {
  return describer.apply(OpKind::Broadcast, describer.read(vector));
}

namespace {

/// The first result may be narrow. The others are f32 sums over the batch, in
/// which roundings average out. They count as new inputs, so that returning one
/// does not keep the images in f32.
class TrainingModel : public OpModel {
public:
  void describe(Operation *op, OpDescriber &describer) const final {
    if (op->getNumResults() == 0)
      return;
    auto inits = cast<DestinationStyleOpInterface>(op).getDpsInitsMutable();
    Value first = op->getResult(0);
    describer.define(first, compute(op, describer));
    describer.markDestination(inits[0]);
    describer.tie({&inits[0], first});
    for (OpOperand &init : llvm::drop_begin(inits))
      describer.markDestination(init);
  }

private:
  virtual Term compute(Operation *op, OpDescriber &describer) const = 0;
};

struct ConvolutionGradientModel : TrainingModel {
  Term compute(Operation *op, OpDescriber &describer) const override {
    OpOperand &gradient = op->getOpOperand(0), &other = op->getOpOperand(1);
    describer.tie({&gradient, &other});
    return describer.apply(OpKind::Contraction,
                           {describer.read(gradient), describer.read(other)});
  }

  /// Either gradient costs as much as the forward op.
  std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const override {
    Value weights =
        op->getOperand(isa<dnn::ConvolutionBackwardDataOp>(op) ? 1 : 2);
    auto sizes = llvm::to_vector(
        cast<ShapedType>(op->getOperand(0).getType()).getShape());
    llvm::append_range(
        sizes, cast<ShapedType>(weights.getType()).getShape().drop_front());
    return sizes;
  }

  /// One gradient sums over the filters of a group, the other over the batch.
  SmallVector<ProductFactor, 2> getFactors(Operation *op) const override {
    OpOperand *gradient = &op->getOpOperand(0), *other = &op->getOpOperand(1);
    auto data = dyn_cast<dnn::ConvolutionBackwardDataOp>(op);
    if (!data)
      return {{gradient, 0}, {other, 0}};
    auto groups = static_cast<int64_t>(data.getGroups());
    int64_t channels = dnn::getChannelDimension(
        data.getLayout(), data.getGradient().getType().getRank());
    return {{gradient, channels, groups}, {other, 0, groups, true}};
  }
};

struct PoolBackwardModel : TrainingModel {
  Term compute(Operation *op, OpDescriber &describer) const override {
    auto pool = cast<dnn::PoolBackwardOp>(op);
    SmallVector<Term> inputs = {
        readAlone(pool.getGradientMutable(), describer)};
    // The source only chooses a place, so its size does not reach the result.
    for (OpOperand &source : pool.getSourceMutable())
      inputs.push_back(
          describer.apply(OpKind::Bounded, readAlone(source, describer)));
    return describer.apply(OpKind::Average, inputs);
  }
};

struct BatchNormTrainingModel : TrainingModel {
  Term compute(Operation *op, OpDescriber &describer) const override {
    auto norm = cast<dnn::BatchNormTrainingOp>(op);
    Term term = describer.apply(OpKind::Normalization,
                                {readAlone(norm.getSourceMutable(), describer),
                                 describer.read(norm.getScaleMutable()),
                                 describer.read(norm.getShiftMutable())});
    for (OpOperand &addend : norm.getAddendMutable())
      term = describer.apply(OpKind::Add, {term, readAlone(addend, describer)});
    return norm.getRelu() ? describer.apply(OpKind::Elementwise, term) : term;
  }
};

/// The result grows with the gradient alone: the source is normalized first.
template <typename OpType>
struct NormBackwardModel : TrainingModel {
  Term compute(Operation *op, OpDescriber &describer) const override {
    auto norm = cast<OpType>(op);
    SmallVector<Term> inputs = {
        readAlone(norm.getGradientMutable(), describer),
        describer.apply(
            OpKind::Normalization,
            {readAlone(norm.getSourceMutable(), describer),
             readSpread(norm.getMeanMutable(), describer),
             readSpread(norm.getInverseDeviationMutable(), describer)})};
    if constexpr (std::is_same_v<OpType, dnn::BatchNormBackwardOp>)
      for (OpOperand &gate : norm.getGateMutable())
        inputs.push_back(
            describer.apply(OpKind::Bounded, readAlone(gate, describer)));
    return describer.apply(OpKind::Elementwise, inputs);
  }
};

} // namespace

void mlir::amp::addDnnTrainingModels(ModelTable &models) {
  using namespace dnn;
  addModel<ConvolutionBackwardDataOp, ConvolutionBackwardWeightsOp>(
      models, std::make_shared<ConvolutionGradientModel>());
  addModel<PoolBackwardOp>(models, std::make_shared<PoolBackwardModel>());
  addModel<BatchNormTrainingOp>(models,
                                std::make_shared<BatchNormTrainingModel>());
  addModel<BatchNormBackwardOp>(
      models, std::make_shared<NormBackwardModel<BatchNormBackwardOp>>());
  addModel<LayerNormBackwardOp>(
      models, std::make_shared<NormBackwardModel<LayerNormBackwardOp>>());
}
