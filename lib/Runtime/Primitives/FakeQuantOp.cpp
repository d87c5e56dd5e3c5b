//===- FakeQuantOp.cpp - Block formats on any strides and types -----------===//

#include "Formats/BlockFormat.h"
#include "Invocation.h"
#include "amp/Runtime/Emulation.h"

using namespace mlir::amp::runtime;

namespace {
/// Runs on two dense f32 arrays that both have the layout `dense`.
class FakeQuantOpKernel final : public Kernel {
public:
  FakeQuantOpKernel(const AmpFakeQuantParams &params, const Layout &dense)
      : format(params.format), length(dense.sizes[params.axis] / params.groups),
        inner(dense.sizes[params.axis] == 1 ? 1 : dense.strides[params.axis]),
        outer(dense.getElementCount() / (length * inner)) {}

  const char *getName() const override { return "amp:fake_quant"; }

  void run(BufferPool &, void *const *data) const override {
    AmpStatus status =
        ampFakeQuant(&format, static_cast<const float *>(data[0]),
                     static_cast<float *>(data[1]), outer, length, inner);
    if (status != AMP_STATUS_OK)
      throw Error(status, "the values could not be quantized");
  }

private:
  AmpBlockFormat format;
  int64_t length, inner, outer;
};
} // namespace

static void describeFakeQuant(AmpFakeQuantParams params, Problem &problem) {
  const Layout &source = problem[DNNL_ARG_SRC].view;
  std::optional<std::string> complaint =
      mlir::amp::formats::checkFormat(params.format);
  require(!complaint, complaint.value_or(""));
  require(params.axis >= 0 && params.axis < source.rank, "a source of shape ",
          source, " has no axis ", params.axis);
  require(params.groups > 0 && source.sizes[params.axis] % params.groups == 0,
          "an axis of size ", source.sizes[params.axis],
          " cannot be split into ", params.groups, " groups");
  problem.requireSameSizes();

  Layout dense = problem[DNNL_ARG_DST].view.dense().withType(AMP_F32);
  for (Operand &operand : problem.operands)
    operand.offer(dense);
  problem.createOwnKernel = [params, dense](const std::vector<Layout> &) {
    return std::make_unique<FakeQuantOpKernel>(params, dense);
  };
}

AmpStatus ampFakeQuantOp(const char *location, const AmpFakeQuantParams *params,
                         const AmpTensor *source,
                         const AmpTensor *destination) {
  return invoke(location, "fake_quant", [&](Invocation &op) {
    op.addSource(source);
    op.addDestination(destination);
    op.addKey(&requireParams(params));
    op.finish([&](Problem &problem) { describeFakeQuant(*params, problem); });
  });
}
