//===- Dnn.cpp - Models of dnn ops ----------------------------------------===//
//
// A dnn op converts as it reads and writes, so its source and its result have a
// group each. Biases and statistics are in none.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/Models.h"
#include "amp/Dialect/Dnn/DnnOps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

static Term describePostOp(dnn::PostOpAttr postOp, Term input, OpOperand &init,
                           OpDescriber &describer) {
  ArrayRef<FloatAttr> parameters = postOp.getParameters();
  switch (postOp.getKind()) {
  case dnn::PostOpKind::Sum:
    return describer.apply(OpKind::Add, {input, describer.read(init)});
  case dnn::PostOpKind::Clip: {
    Term raised = describer.apply(OpKind::Maximum,
                                  {input, describer.constant(parameters[0])});
    return describer.apply(OpKind::Minimum,
                           {raised, describer.constant(parameters[1])});
  }
  case dnn::PostOpKind::Sigmoid:
  case dnn::PostOpKind::Tanh:
    return describer.apply(OpKind::Bounded, input);
  default:
    return describer.apply(OpKind::Elementwise, input);
  }
}

namespace {

class PrimitiveModel : public OpModel {
public:
  void describe(Operation *op, OpDescriber &describer) const final {
    if (op->getNumResults() == 0)
      return;
    OpOperand &init = op->getOpOperands().back();
    auto contraction = dyn_cast<dnn::ContractionOpInterface>(op);
    if (!contraction || !contraction.hasSum())
      describer.markDestination(init);
    Value result = op->getResult(0);
    describer.define(result, compute(op, describer));

    // A reorder that changes the type is a cast that the user wrote.
    OpOperand &source = op->getOpOperand(0);
    if (isa<dnn::ReorderOp>(op) && changesType(op))
      return;
    describer.tie({&init, result});
    if (contraction)
      describer.tie({&source, &contraction.getWeightsMutable()});
    else
      describer.tie({&source});
  }

  std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const final {
    auto sizes =
        llvm::to_vector(cast<ShapedType>(op->getResultTypes()[0]).getShape());
    if (auto convolution = dyn_cast<dnn::ConvolutionOp>(op))
      llvm::append_range(
          sizes, convolution.getWeights().getType().getShape().drop_front());
    else if (auto matmul = dyn_cast<dnn::MatmulOp>(op))
      sizes.push_back(matmul.getSource().getType().getDimSize(
          matmul.getSourceOrder().back()));
    else
      return std::nullopt;
    return sizes;
  }

  SmallVector<ProductFactor, 2> getFactors(Operation *op) const final {
    if (auto matmul = dyn_cast<dnn::MatmulOp>(op)) {
      SmallVector<int64_t> order = matmul.getWeightsOrder();
      return {{&matmul.getSourceMutable(), matmul.getSourceOrder().back()},
              {&matmul.getWeightsMutable(), order[order.size() - 2], 1,
               order.size() == 2}};
    }
    auto convolution = dyn_cast<dnn::ConvolutionOp>(op);
    if (!convolution)
      return {};
    return {{&convolution.getSourceMutable(), convolution.getBiasDimension(),
             static_cast<int64_t>(convolution.getGroups())},
            {&convolution.getWeightsMutable(), 1, 1, true}};
  }

private:
  static bool changesType(Operation *op) {
    return getElementTypeOrSelf(op->getOperand(0)) !=
           getElementTypeOrSelf(op->getResult(0));
  }

  static Term computeContraction(dnn::ContractionOpInterface op,
                                 OpDescriber &describer) {
    Term term = describer.apply(OpKind::Contraction,
                                {describer.read(op.getSourceMutable()),
                                 describer.read(op.getWeightsMutable())});
    for (OpOperand &bias : op.getBiasMutable()) {
      Term spread = describer.apply(OpKind::Broadcast, describer.read(bias));
      term = describer.apply(OpKind::Add, {term, spread});
    }
    for (dnn::PostOpAttr postOp : op.getPostOpList())
      term = describePostOp(postOp, term, op.getInitMutable(), describer);
    return term;
  }

  static Term compute(Operation *op, OpDescriber &describer) {
    if (auto contraction = dyn_cast<dnn::ContractionOpInterface>(op))
      return computeContraction(contraction, describer);

    SmallVector<Term> inputs;
    for (OpOperand &operand : op->getOpOperands().drop_back())
      inputs.push_back(describer.read(operand));
    if (auto pool = dyn_cast<dnn::PoolOp>(op))
      return describer.apply(pool.getKind() == dnn::PoolKind::Max
                                 ? OpKind::Maximum
                                 : OpKind::Average,
                             inputs);
    if (isa<dnn::ReorderOp>(op))
      return describer.apply(changesType(op) ? OpKind::Convert : OpKind::Move,
                             inputs);

    Term normalized = describer.apply(OpKind::Normalization, inputs);
    // A log-softmax is as unbounded as its source.
    if (auto softmax = dyn_cast<dnn::SoftmaxOp>(op);
        softmax && softmax.getLog())
      return describer.apply(OpKind::Elementwise, {normalized, inputs[0]});
    return normalized;
  }
};

/// The addend has a group too, so a residual stream may be wider than the rest.
struct LayerNormModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto norm = cast<dnn::LayerNormOp>(op);
    if (op->getNumResults() == 0)
      return;
    // The sum is no step of its own: it is never stored, so it cannot overflow.
    SmallVector<Term> inputs;
    for (OpOperand &summand :
         op->getOpOperands().take_front(norm.getAddend() ? 2 : 1)) {
      inputs.push_back(describer.read(summand));
      describer.tie({&summand});
    }
    Term term = describer.apply(OpKind::Normalization, inputs);
    auto applyPerColumn = [&](OpKind kind, MutableOperandRange optional) {
      for (OpOperand &vector : optional)
        term = describer.apply(
            kind,
            {term, describer.apply(OpKind::Broadcast, describer.read(vector))});
    };
    applyPerColumn(OpKind::Multiply, norm.getScaleMutable());
    applyPerColumn(OpKind::Add, norm.getShiftMutable());
    for (auto [init, result] :
         llvm::zip_equal(norm.getDpsInitsMutable(), op->getResults())) {
      describer.markDestination(init);
      describer.define(result, term);
      describer.tie({&init, Value(result)});
    }
  }
};

/// The mask is in no group. It meets only the scores, which are always f32.
struct AttentionModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    auto attention = cast<dnn::AttentionOp>(op);
    Value result = attention.getResult();
    if (!result)
      return;
    OpOperand &query = attention.getQueryMutable();
    OpOperand &key = attention.getKeyMutable();
    OpOperand &value = attention.getValueMutable();
    SmallVector<Term> scores = {describer.apply(
        OpKind::Contraction, {describer.read(query), describer.read(key)})};
    for (OpOperand &mask : attention.getMaskMutable())
      if (hasFloatElements(mask.get()))
        scores.push_back(describer.read(mask));
    Term probabilities = describer.apply(OpKind::Normalization, scores);
    describer.markDestination(attention.getInitMutable());
    describer.define(result,
                     describer.apply(OpKind::Contraction,
                                     {probabilities, describer.read(value)}));
    describer.tie({&attention.getInitMutable(), result});
    // A single query reads each key once, so casting a cache of them costs more
    // than it saves.
    SmallVector<int64_t> order = attention.getQueryOrder();
    if (attention.getQuery().getType().getDimSize(order[order.size() - 2]) != 1)
      describer.tie({&query, &key, &value});
  }

  /// Each score costs a row of the key and a row of the value.
  std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const override {
    auto attention = cast<dnn::AttentionOp>(op);
    SmallVector<int64_t> sizes = applyPermutation(
        attention.getQuery().getType().getShape(), attention.getQueryOrder());
    SmallVector<int64_t> value = applyPermutation(
        attention.getValue().getType().getShape(), attention.getValueOrder());
    sizes.back() = (SaturatedInteger::wrap(sizes.back()) +
                    SaturatedInteger::wrap(value.back()))
                       .asInteger();
    sizes.push_back(value[value.size() - 2]);
    return sizes;
  }
};

/// Packed weights keep their type, but what is known of their range is passed
/// on.
struct PackModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    describer.define(op->getResult(0), describer.read(op->getOpOperand(0)));
  }
};

} // namespace

void mlir::amp::addDnnModels(ModelTable &models) {
  using namespace dnn;
  addModel<dnn::ConvolutionOp, dnn::MatmulOp, PoolOp, BatchNormOp,
           dnn::SoftmaxOp, ReorderOp>(models,
                                      std::make_shared<PrimitiveModel>());
  addModel<LayerNormOp>(models, std::make_shared<LayerNormModel>());
  addModel<AttentionOp>(models, std::make_shared<AttentionModel>());
  addModel<dnn::PackOp>(models, std::make_shared<PackModel>());
}
