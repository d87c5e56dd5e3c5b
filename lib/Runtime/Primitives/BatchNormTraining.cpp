//===- BatchNormTraining.cpp - Batch norm in training, and its gradient ---===//
//
// Both take two passes over channels-last images. oneDNN's forward takes three,
// has no addend or gate on CPUs, and cannot mix types, so these are our own.
//
//===----------------------------------------------------------------------===//

#include "Invocation.h"
#include "Primitives/ColumnSums.h"
#include "Primitives/DenseOperands.h"
#include "Simd/Simd.h"
#include "amp/Runtime/Gradients.h"

namespace mlir::amp::runtime {
namespace {

/// A row holds whole pixels. Matrices that are absent have no data.
struct BatchOperands {
  Matrix source, addend, gradient, gate, result;
  /// These have an entry for each column.
  float *center, *factor, *offset, *slope;
  int64_t width;
  bool relu, roundsNatively;
};

struct BatchPasses {
  void (*centerOnFirstRow)(BatchOperands);
  void (*measure)(BatchOperands, RowBlock);
  void (*normalize)(BatchOperands, int64_t begin, int64_t end);
  void (*sumGradient)(BatchOperands, RowBlock);
  void (*projectGradient)(BatchOperands, int64_t begin, int64_t end);
};

} // namespace
} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Primitives/BatchNormRows.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp::runtime;

namespace {

constexpr int batchAddendArgument = DNNL_ARG_SRC_1;
constexpr int batchGateArgument = DNNL_ARG_SRC_2;

/// What both directions share.
class BatchKernel : public Kernel {
protected:
  BatchKernel(DenseOperands operands, const Layout &source)
      : operands(std::move(operands)), passes(AMP_SELECT_TARGET(batchPasses)),
        channels(source.sizes[1]),
        pixels(source.getElementCount() / std::max<int64_t>(channels, 1)),
        rows(pixels), width(channels) {
    // Several pixels in a row fill the vectors, and hide the sums' latency.
    while (rows > 0 && rows % 2 == 0 &&
           (width < 128 || (width % 16 != 0 && width < 1024))) {
      rows /= 2;
      width *= 2;
    }
  }

  BatchOperands gather(void *const *data,
                       const PaddedArrays<float> &columns) const {
    auto get = [&](int argument) {
      return operands.getRows(data, argument, width);
    };
    return {get(DNNL_ARG_SRC),
            get(batchAddendArgument),
            get(DNNL_ARG_DIFF_DST),
            get(batchGateArgument),
            get(DNNL_ARG_DST),
            columns[0],
            columns[1],
            columns[2],
            columns[3],
            width,
            /*relu=*/false,
            roundsNatively};
  }

  /// Gives all the columns of a channel one value.
  void spread(float *columns, int64_t channel, double value) const {
    for (int64_t column = channel; column < width; column += channels)
      columns[column] = float(value);
  }

  /// Sums over an empty batch are 0, and so are its means.
  double getShare() const { return 1 / double(std::max<int64_t>(pixels, 1)); }

  DenseOperands operands;
  BatchPasses passes;
  int64_t channels, pixels, rows, width;
  bool roundsNatively = hasIsa(dnnl::cpu_isa::avx512_core_bf16);
};

class BatchNormTrainingKernel final : public BatchKernel {
public:
  BatchNormTrainingKernel(AmpBatchNormTrainingParams params,
                          DenseOperands operands, const Layout &source)
      : BatchKernel(std::move(operands), source), params(params) {}

  const char *getName() const override { return "amp:batch_norm_training"; }

  void run(BufferPool &pool, void *const *data) const override {
    PaddedArrays<float> columns(pool, 4, width);
    BatchOperands op = gather(data, columns);
    op.relu = params.relu != 0;
    // Deviations from any one pixel stay exact beside a large mean.
    if (rows > 0)
      passes.centerOnFirstRow(op);
    for (int64_t column = channels; column < width; ++column)
      op.center[column] = op.center[column - channels];

    ColumnSums sums(pool, rows, width);
    sums.add</*AreMoments=*/true>(
        [&](RowBlock block) { passes.measure(op, block); });

    const float *scale = operands.getFloats(data, DNNL_ARG_SCALE);
    const float *shift = operands.getFloats(data, DNNL_ARG_SHIFT);
    float *means = operands.getFloats(data, DNNL_ARG_MEAN);
    float *variances = operands.getFloats(data, DNNL_ARG_VARIANCE);
    sums.finish(channels, [&](int64_t channel, ColumnSums::Pair total) {
      double drift = total.first * getShare();
      double mean = op.center[channel] + drift;
      double variance =
          std::max(total.second * getShare() - drift * drift, 0.0);
      // Squares beyond f32 would otherwise pass for a result of plain zeros.
      double factor =
          std::isinf(variance)
              ? NAN
              : scale[channel] / std::sqrt(variance + params.epsilon);
      means[channel] = float(mean);
      variances[channel] = float(variance);
      spread(op.center, channel, means[channel]);
      spread(op.factor, channel, factor);
      spread(op.offset, channel,
             shift[channel] + (means[channel] - mean) * factor);
    });
    parallelFor(rows, rows * width, [&](int64_t begin, int64_t end) {
      passes.normalize(op, begin, end);
    });
  }

private:
  AmpBatchNormTrainingParams params;
};

class BatchNormBackwardKernel final : public BatchKernel {
public:
  BatchNormBackwardKernel(AmpBatchNormBackwardParams params,
                          DenseOperands operands, const Layout &source)
      : BatchKernel(std::move(operands), source),
        isFixed(params.fixedStatistics != 0) {}

  const char *getName() const override { return "amp:batch_norm_backward"; }

  void run(BufferPool &pool, void *const *data) const override {
    PaddedArrays<float> columns(pool, 4, width);
    BatchOperands op = gather(data, columns);
    const float *scale = operands.getFloats(data, DNNL_ARG_SCALE);
    const float *means = operands.getFloats(data, DNNL_ARG_MEAN);
    const float *inverses = operands.getFloats(data, DNNL_ARG_VARIANCE);
    for (int64_t channel = 0; channel < channels; ++channel) {
      spread(op.center, channel, means[channel]);
      spread(op.factor, channel, scale[channel] * inverses[channel]);
    }

    // With fixed statistics the result needs no sum, so one pass does it all.
    BatchOperands summing = op;
    if (!isFixed)
      summing.result = {};
    ColumnSums sums(pool, rows, width);
    sums.add([&](RowBlock block) { passes.sumGradient(summing, block); });

    float *scaleGradient = operands.getFloats(data, DNNL_ARG_DIFF_SCALE);
    float *shiftGradient = operands.getFloats(data, DNNL_ARG_DIFF_SHIFT);
    sums.finish(channels, [&](int64_t channel, ColumnSums::Pair total) {
      double inverse = inverses[channel];
      shiftGradient[channel] = float(total.first);
      scaleGradient[channel] = float(total.second * inverse);
      spread(op.offset, channel, -total.first * getShare());
      spread(op.slope, channel, -total.second * inverse * inverse * getShare());
    });
    if (!isFixed)
      parallelFor(rows, rows * width, [&](int64_t begin, int64_t end) {
        passes.projectGradient(op, begin, end);
      });
  }

private:
  bool isFixed;
};

} // namespace

template <typename KernelType, typename Params>
static void describeBatchKernel(Params params, Problem &problem,
                                const char *spreadName) {
  Layout source = problem[DNNL_ARG_SRC].view;
  require(source.rank >= 2 && source.rank <= AMP_MAX_SPATIAL_RANK + 2,
          "the source has rank ", source.rank, ", but should have rank 2 to ",
          AMP_MAX_SPATIAL_RANK + 2);
  for (auto [argument, name] : {std::pair(DNNL_ARG_SRC, "source"),
                                {batchAddendArgument, "addend"},
                                {DNNL_ARG_DIFF_DST, "gradient"},
                                {batchGateArgument, "gate"},
                                {DNNL_ARG_DST, "destination"}})
    offerLike(problem, argument, name, source.channelsLast());
  for (auto [argument, name] : {std::pair(DNNL_ARG_SCALE, "scale"),
                                {DNNL_ARG_SHIFT, "shift"},
                                {DNNL_ARG_MEAN, "mean"},
                                {DNNL_ARG_VARIANCE, spreadName},
                                {DNNL_ARG_DIFF_SCALE, "scale's gradient"},
                                {DNNL_ARG_DIFF_SHIFT, "shift's gradient"}})
    offerLike(problem, argument, name, getVectorLayout(source.sizes[1]));
  problem.createOwnKernel =
      [=, operands = DenseOperands(problem)](const std::vector<Layout> &) {
        return std::make_unique<KernelType>(params, operands, source);
      };
}

AmpStatus ampBatchNormTraining(const char *location,
                               const AmpBatchNormTrainingParams *params,
                               const AmpTensor *source, const AmpTensor *addend,
                               const AmpTensor *scale, const AmpTensor *shift,
                               const AmpTensor *destination,
                               const AmpTensor *mean,
                               const AmpTensor *variance) {
  return invoke(location, "batch_norm_training", [&](Invocation &op) {
    op.addSource(source);
    if (addend)
      op.add(batchAddendArgument, Role::Input, "addend", addend);
    op.add(DNNL_ARG_SCALE, Role::Parameter, "scale", scale);
    op.add(DNNL_ARG_SHIFT, Role::Parameter, "shift", shift);
    op.addDestination(destination);
    op.add(DNNL_ARG_MEAN, Role::Sum, "mean", mean);
    op.add(DNNL_ARG_VARIANCE, Role::Sum, "variance", variance);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) {
      describeBatchKernel<BatchNormTrainingKernel>(*params, problem,
                                                   "variance");
      problem.name.append(addend ? "+sum" : "")
          .append(params->relu ? "+relu" : "");
    });
  });
}

AmpStatus ampBatchNormBackward(
    const char *location, const AmpBatchNormBackwardParams *params,
    const AmpTensor *gradient, const AmpTensor *source, const AmpTensor *gate,
    const AmpTensor *scale, const AmpTensor *mean,
    const AmpTensor *inverseDeviation, const AmpTensor *sourceGradient,
    const AmpTensor *scaleGradient, const AmpTensor *shiftGradient) {
  return invoke(location, "batch_norm_backward", [&](Invocation &op) {
    op.add(DNNL_ARG_DIFF_DST, Role::Input, "gradient", gradient);
    op.addSource(source);
    if (gate)
      op.add(batchGateArgument, Role::Input, "gate", gate);
    op.add(DNNL_ARG_SCALE, Role::Parameter, "scale", scale);
    op.add(DNNL_ARG_MEAN, Role::Parameter, "mean", mean);
    op.add(DNNL_ARG_VARIANCE, Role::Parameter, "inverse deviation",
           inverseDeviation);
    op.addDestination(sourceGradient);
    op.add(DNNL_ARG_DIFF_SCALE, Role::Sum, "scale's gradient", scaleGradient);
    op.add(DNNL_ARG_DIFF_SHIFT, Role::Sum, "shift's gradient", shiftGradient);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) {
      describeBatchKernel<BatchNormBackwardKernel>(*params, problem,
                                                   "inverse deviation");
    });
  });
}
