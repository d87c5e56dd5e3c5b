//===- PanelMatmul.cpp - Matmul by weights that are held as panels --------===//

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
                    const AmpPostOps &postOps)
      : hasBias(layouts.size() == 4) {
    shapes.source = describe(layouts.front());
    shapes.result = describe(layouts.back());
    shapes.rows = foldIntoMatrix(layouts.front()).sizes[0];
    shapes.postOps = postOps;
  }

  const char *getName() const override {
    return shapes.source.type == AMP_BF16 ? "amp:matmul:bf16"
                                          : "amp:matmul:f32";
  }

  void run(BufferPool &pool, void *const *data) const override {
    PanelProduct product = shapes;
    product.source.data = static_cast<char *>(data[0]);
    product.weights = *static_cast<PackedWeights *>(data[1])->getPanels();
    product.bias = hasBias ? static_cast<float *>(data[2]) : nullptr;
    product.result.data = static_cast<char *>(data[hasBias ? 3 : 2]);
    multiplyPanels(product, pool);
  }

private:
  static Matrix describe(const Layout &layout) {
    int64_t bytes = getElementBytes(layout.type);
    return {nullptr, foldIntoMatrix(layout).strides[0] * bytes, bytes,
            layout.type};
  }

  bool hasBias;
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

  offerDenseRows(source, inPairs ? AMP_BF16 : AMP_F32);
  offerDenseRows(destination, destination.view.type);
  if (Operand *bias = problem.find(DNNL_ARG_BIAS))
    bias->offer(bias->view.rowMajor().withType(AMP_F32));
  // The weights need no format: their object reaches the kernel as it is.
  weights.role = Role::Input;
  problem.createOwnKernel =
      [postOps = problem.postOps](const std::vector<Layout> &layouts) {
        return std::make_unique<PanelMatmulKernel>(layouts, postOps);
      };
}

} // namespace mlir::amp::runtime
