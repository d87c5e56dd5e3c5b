//===- PanelMatmul.cpp - Matmul on the panel kernel -----------------------===//

#include "Primitives/PanelMatmul.h"
#include "Call.h"
#include "PackedWeights.h"
#include "Selection.h"

namespace mlir::amp::runtime {

/// Merges as many of the outer dimensions as strides allow.
static Layout foldIntoMatrix(Layout layout) {
  while (layout.rank > 2 && layout.canMerge(0))
    layout.merge(0);
  return layout;
}

/// Has `operand` staged unless it is a matrix of `type` with dense rows.
static void offerDenseRows(Operand &operand, AmpFloatType type) {
  Layout matrix = foldIntoMatrix(operand.view);
  if (type != matrix.type || matrix.rank > 2 ||
      (matrix.sizes[1] > 1 && matrix.strides[1] != 1))
    operand.offer(operand.view.rowMajor().withType(type));
}

namespace {

class PanelMatmulKernel final : public Kernel {
public:
  /// The operands are the source, the weights, perhaps a bias, and the result.
  PanelMatmulKernel(const std::vector<Layout> &layouts,
                    const AmpPostOps &postOps, bool isPacked)
      : hasBias(layouts.size() == 4), isPacked(isPacked) {
    shapes.source = describe(layouts.front());
    shapes.result = describe(layouts.back());
    shapes.rows = foldIntoMatrix(layouts.front()).sizes[0];
    shapes.postOps = postOps;
    const Layout &weights = layouts[1];
    inPairs = multipliesPairs(shapes.source.type, weights.type);
    if (isPacked)
      return;
    shapes.unpacked = describe(weights);
    shapes.weights = {nullptr, weights.sizes[0], weights.sizes[1],
                      inPairs ? AMP_BF16 : AMP_F32};
  }

  const char *getName() const override {
    return inPairs ? "amp:matmul:bf16" : "amp:matmul:f32";
  }

  void run(BufferPool &pool, void *const *data) const override {
    PanelProduct product = shapes;
    product.source.data = static_cast<char *>(data[0]);
    product.bias = hasBias ? static_cast<float *>(data[2]) : nullptr;
    product.result.data = static_cast<char *>(data[hasBias ? 3 : 2]);
    if (isPacked) {
      product.weights = *static_cast<PackedWeights *>(data[1])->getPanels();
      return multiplyPanels(product, pool);
    }
    product.unpacked.data = static_cast<char *>(data[1]);
    multiplyUnpacked(product, pool);
  }

private:
  static Matrix describe(const Layout &layout) {
    int64_t bytes = getElementBytes(layout.type);
    Layout matrix = foldIntoMatrix(layout);
    return {nullptr, matrix.strides[0] * bytes,
            (matrix.sizes[1] > 1 ? matrix.strides[1] : 1) * bytes, layout.type};
  }

  bool hasBias, isPacked, inPairs;
  /// All of a call's operands but their addresses.
  PanelProduct shapes;
};

} // namespace

void describePanelMatmul(Problem &problem) {
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &weights = problem[DNNL_ARG_WEIGHTS];
  Operand &destination = problem[DNNL_ARG_DST];
  AmpFloatType type = source.view.type;
  bool inPairs = multipliesPairs(type, weights.view.type);
  if (!inPairs && type != AMP_F32 && type == weights.view.type)
    notifyOfWidening(AmpCall::getCurrent()->context, type);

  const bool isPacked = weights.isPacked;
  if (isPacked)
    offerDenseRows(source, inPairs ? AMP_BF16 : AMP_F32);
  offerDenseRows(destination, destination.view.type);
  if (Operand *bias = problem.find(DNNL_ARG_BIAS))
    bias->offer(bias->view.rowMajor().withType(AMP_F32));
  // The weights need no format: they reach the kernel as they are.
  weights.role = Role::Input;
  problem.createOwnKernel =
      [=, postOps = problem.postOps](const std::vector<Layout> &layouts) {
        return std::make_unique<PanelMatmulKernel>(layouts, postOps, isPacked);
      };
}

/// Computes the transpose of the result, from the transposes of the factors.
static void transposeProduct(Problem &problem) {
  Operand &source = problem[DNNL_ARG_SRC];
  Operand &weights = problem[DNNL_ARG_WEIGHTS];
  std::swap(source.view, weights.view);
  std::swap(source.slot, weights.slot);
  for (Operand &operand : problem.operands) {
    std::swap(operand.view.sizes[0], operand.view.sizes[1]);
    std::swap(operand.view.strides[0], operand.view.strides[1]);
  }
}

bool offerUnpackedPanels(Problem &problem) {
  // Smaller products do not repay the packing.
  constexpr int64_t minRows = 32, minSize = 48;
  constexpr double minFlops = 1 << 22;
  const Operand &weights = problem[DNNL_ARG_WEIGHTS];
  const Layout &result = problem[DNNL_ARG_DST].view;
  if (weights.isPacked || result.rank != 2 || problem.flops < minFlops ||
      result.sizes[0] < minRows ||
      std::min(result.sizes[1], weights.view.sizes[0]) < minSize)
    return false;
  const bool isForced = AmpCall::getCurrent()->context.forceNarrow;
  if (!prefersPanels(weights.view.type, isForced))
    return false;
  if (result.strides[0] == 1 && !problem.find(DNNL_ARG_BIAS))
    transposeProduct(problem);
  describePanelMatmul(problem);
  return true;
}

} // namespace mlir::amp::runtime
