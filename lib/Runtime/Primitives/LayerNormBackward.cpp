//===- LayerNormBackward.cpp - The gradients of layer and RMS norm --------===//
//
// oneDNN takes one pass for the source and another for the scale and shift,
// and wants the variance. This kernel takes one pass for all three.
//
//===----------------------------------------------------------------------===//

#include "Invocation.h"
#include "Primitives/ColumnSums.h"
#include "Primitives/DenseOperands.h"
#include "Simd/Simd.h"
#include "amp/Runtime/Gradients.h"

namespace mlir::amp::runtime {
namespace {

struct RowGradientOperands {
  Matrix gradient, source, result;
  /// The scale has room for whole vectors. An RMS norm has no means.
  const float *scale, *means, *inverses;
  int64_t width;
  bool roundsNatively;
};

} // namespace
} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Primitives/LayerNormBackwardRows.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp::runtime;

namespace {

class LayerNormBackwardKernel final : public Kernel {
public:
  LayerNormBackwardKernel(DenseOperands operands, bool isRms, int64_t rows,
                          int64_t width)
      : operands(std::move(operands)), isRms(isRms), rows(rows), width(width) {}

  const char *getName() const override { return "amp:layer_norm_backward"; }

  void run(BufferPool &pool, void *const *data) const override {
    PaddedArrays<float> scale(pool, 1, width);
    if (const float *given = operands.getFloats(data, DNNL_ARG_SCALE))
      std::copy_n(given, width, scale[0]);
    else
      std::fill_n(scale[0], width, 1.0F);
    RowGradientOperands op = {operands.getRows(data, DNNL_ARG_DIFF_DST, width),
                              operands.getRows(data, DNNL_ARG_SRC, width),
                              operands.getRows(data, DNNL_ARG_DST, width),
                              scale[0],
                              isRms ? nullptr
                                    : operands.getFloats(data, DNNL_ARG_MEAN),
                              operands.getFloats(data, DNNL_ARG_VARIANCE),
                              width,
                              roundsNatively};

    ColumnSums sums(pool, rows, width);
    sums.add([&](RowBlock block) { differentiate(op, block); });
    float *scaleGradient = operands.getFloats(data, DNNL_ARG_DIFF_SCALE);
    float *shiftGradient = operands.getFloats(data, DNNL_ARG_DIFF_SHIFT);
    sums.finish(width, [&](int64_t column, ColumnSums::Pair total) {
      shiftGradient[column] = float(total.first);
      scaleGradient[column] = float(total.second);
    });
  }

private:
  DenseOperands operands;
  bool isRms;
  int64_t rows, width;
  void (*differentiate)(RowGradientOperands,
                        RowBlock) = AMP_SELECT_TARGET(differentiateRows);
  bool roundsNatively = hasIsa(dnnl::cpu_isa::avx512_core_bf16);
};

} // namespace

static void describeLayerNormBackward(bool isRms, Problem &problem) {
  Layout source = problem[DNNL_ARG_SRC].view, statistics = source;
  require(source.rank > 0, "the source has rank 0, and so has no rows");
  int64_t width = source.sizes[source.rank - 1];
  statistics.erase(source.rank - 1);
  for (auto [argument, name] : {std::pair(DNNL_ARG_SRC, "source"),
                                {DNNL_ARG_DIFF_DST, "gradient"},
                                {DNNL_ARG_DST, "destination"}})
    offerLike(problem, argument, name, source.rowMajor());
  for (auto [argument, name] : {std::pair(DNNL_ARG_MEAN, "mean"),
                                {DNNL_ARG_VARIANCE, "inverse deviation"}})
    offerLike(problem, argument, name, statistics.rowMajor());
  for (auto [argument, name] : {std::pair(DNNL_ARG_SCALE, "scale"),
                                {DNNL_ARG_DIFF_SCALE, "scale's gradient"},
                                {DNNL_ARG_DIFF_SHIFT, "shift's gradient"}})
    offerLike(problem, argument, name, getVectorLayout(width));
  if (isRms)
    problem.name = "rms_norm_backward";
  problem.createOwnKernel =
      [=, operands = DenseOperands(problem)](const std::vector<Layout> &) {
        return std::make_unique<LayerNormBackwardKernel>(
            operands, isRms, statistics.getElementCount(), width);
      };
}

AmpStatus ampLayerNormBackward(
    const char *location, const AmpLayerNormBackwardParams *params,
    const AmpTensor *gradient, const AmpTensor *source, const AmpTensor *scale,
    const AmpTensor *mean, const AmpTensor *inverseDeviation,
    const AmpTensor *sourceGradient, const AmpTensor *scaleGradient,
    const AmpTensor *shiftGradient) {
  return invoke(location, "layer_norm_backward", [&](Invocation &op) {
    op.add(DNNL_ARG_DIFF_DST, Role::Input, "gradient", gradient);
    op.addSource(source);
    if (scale)
      op.add(DNNL_ARG_SCALE, Role::Parameter, "scale", scale);
    op.add(DNNL_ARG_MEAN, Role::Parameter, "mean", mean);
    op.add(DNNL_ARG_VARIANCE, Role::Parameter, "inverse deviation",
           inverseDeviation);
    op.addDestination(sourceGradient);
    op.add(DNNL_ARG_DIFF_SCALE, Role::Sum, "scale's gradient", scaleGradient);
    op.add(DNNL_ARG_DIFF_SHIFT, Role::Sum, "shift's gradient", shiftGradient);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) {
      describeLayerNormBackward(params->rms != 0, problem);
    });
  });
}
