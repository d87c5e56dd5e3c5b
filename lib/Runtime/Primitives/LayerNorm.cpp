//===- LayerNorm.cpp - Layer and RMS normalization ------------------------===//
//
// oneDNN's layer norm takes no addend, so the kernel is our own.
//
//===----------------------------------------------------------------------===//

#include "Invocation.h"
#include "Parallel.h"
#include "Simd/Simd.h"

namespace mlir::amp::runtime {
namespace {

/// Matrices with dense rows. Those that are absent have no data.
struct NormOperands {
  Matrix source, addend, scale, shift, result, copy;
  int64_t width = 0;
  AmpLayerNormParams params = {};
  bool roundsNatively = false;
};

using NormFunction = void (*)(const NormOperands &, int64_t begin, int64_t end);

} // namespace
} // namespace mlir::amp::runtime

#define AMP_SIMD_BODY "Primitives/LayerNormRows.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp::runtime;

/// `layout`, with as many of its outer dimensions merged as strides allow.
static Layout mergeIntoRows(Layout layout) {
  if (layout.rank == 1)
    layout.insert(0);
  while (layout.rank > 2 && layout.canMerge(0))
    layout.merge(0);
  return layout;
}

static Matrix describeRows(const Layout &layout) {
  int64_t bytes = getElementBytes(layout.type);
  return {nullptr, mergeIntoRows(layout).strides[0] * bytes, bytes,
          layout.type};
}

namespace {

class LayerNormKernel final : public Kernel {
public:
  /// Where each optional operand is among all, or 0 if it is absent.
  struct Slots {
    int addend, scale, shift, copy;
  };

  LayerNormKernel(AmpLayerNormParams params, Slots slots,
                  const std::vector<Layout> &layouts)
      : slots(slots), resultSlot(layouts.size() - 1) {
    Layout source = mergeIntoRows(layouts.front());
    rows = source.sizes[0];
    shapes.width = source.sizes[1];
    shapes.params = params;
    shapes.source = describeRows(source);
    if (slots.addend)
      shapes.addend = describeRows(layouts[slots.addend]);
    shapes.result = describeRows(layouts.back());
    if (slots.copy)
      shapes.copy = describeRows(layouts[slots.copy]);
    shapes.roundsNatively = hasIsa(dnnl::cpu_isa::avx512_core_bf16);
    normalize = AMP_SELECT_TARGET(selectNorm)(shapes, slots.addend != 0);
  }

  const char *getName() const override { return "amp:layer_norm"; }

  void run(BufferPool &, void *const *data) const override {
    auto find = [&](int slot) {
      return slot ? static_cast<char *>(data[slot]) : nullptr;
    };
    NormOperands operands = shapes;
    operands.source.data = static_cast<char *>(data[0]);
    operands.addend.data = find(slots.addend);
    operands.scale.data = find(slots.scale);
    operands.shift.data = find(slots.shift);
    operands.copy.data = find(slots.copy);
    operands.result.data = static_cast<char *>(data[resultSlot]);
    parallelFor(rows, rows * operands.width, [&](int64_t begin, int64_t end) {
      normalize(operands, begin, end);
    });
  }

private:
  Slots slots;
  size_t resultSlot;
  /// All of a call's operands but their addresses.
  NormOperands shapes;
  int64_t rows;
  NormFunction normalize;
};

} // namespace

static void describeLayerNorm(AmpLayerNormParams params, Problem &problem) {
  const Layout &source = problem[DNNL_ARG_SRC].view;
  require(source.rank > 0, "the source has rank 0, and so has no rows");
  problem.requireSameSizes();
  if (Operand *addend = problem.find(DNNL_ARG_SRC_1))
    require(addend->view.hasSameSizes(source), "the source has shape ", source,
            ", but the addend has shape ", addend->view);
  if (Operand *copy = problem.find(DNNL_ARG_DST_1)) {
    require(copy->view.hasSameSizes(source), "the source has shape ", source,
            ", but the copy has shape ", copy->view);
    for (int dim = 0; dim < source.rank && !source.isEmpty(); ++dim)
      require(source.sizes[dim] == 1 || copy->view.strides[dim] != 0,
              "the copy has a stride of 0");
  }
  int64_t width = source.sizes[source.rank - 1];
  problem.offerVector(DNNL_ARG_SCALE, "scale", width);
  problem.offerVector(DNNL_ARG_SHIFT, "shift", width);
  if (params.rms)
    problem.name = "rms_norm";

  // What is not a matrix with contiguous rows is staged.
  for (Operand &operand : problem.operands) {
    Layout matrix = mergeIntoRows(operand.view);
    if (operand.role == Role::Parameter)
      operand.offer(operand.view.rowMajor().withType(AMP_F32));
    else if (matrix.rank > 2 || (width > 1 && matrix.strides[1] != 1))
      operand.offer(operand.view.rowMajor());
  }

  auto findSlot = [&](int argument) {
    Operand *operand = problem.find(argument);
    return operand ? operand->slot : 0;
  };
  LayerNormKernel::Slots slots = {
      findSlot(DNNL_ARG_SRC_1), findSlot(DNNL_ARG_SCALE),
      findSlot(DNNL_ARG_SHIFT), findSlot(DNNL_ARG_DST_1)};
  problem.createOwnKernel = [=](const std::vector<Layout> &layouts) {
    return std::make_unique<LayerNormKernel>(params, slots, layouts);
  };
}

AmpStatus ampLayerNorm(const char *location, const AmpLayerNormParams *params,
                       const AmpTensor *source, const AmpTensor *addend,
                       const AmpTensor *scale, const AmpTensor *shift,
                       const AmpTensor *destination) {
  return ampLayerNormWithCopy(location, params, source, addend, scale, shift,
                              destination, nullptr);
}

AmpStatus ampLayerNormWithCopy(const char *location,
                               const AmpLayerNormParams *params,
                               const AmpTensor *source, const AmpTensor *addend,
                               const AmpTensor *scale, const AmpTensor *shift,
                               const AmpTensor *destination,
                               const AmpTensor *copy) {
  return invoke(location, "layer_norm", [&](Invocation &op) {
    op.addSource(source);
    if (addend)
      op.add(DNNL_ARG_SRC_1, Role::Input, "addend", addend);
    if (scale)
      op.add(DNNL_ARG_SCALE, Role::Parameter, "scale", scale);
    if (shift)
      op.add(DNNL_ARG_SHIFT, Role::Parameter, "shift", shift);
    if (copy)
      op.add(DNNL_ARG_DST_1, Role::Output, "copy", copy);
    op.addDestination(destination);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) { describeLayerNorm(*params, problem); });
  });
}
