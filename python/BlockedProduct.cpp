//===- BlockedProduct.cpp - The blocked product in amp_mlir._native -------===//

#include "BlockedProduct.h"
#include "amp/Runtime/BlockedProduct.h"

#include <nanobind/ndarray.h>

#include <memory>
#include <new>

namespace nb = nanobind;
using namespace mlir::amp;

static void checkProductStatus(AmpStatus status) {
  if (status == AMP_STATUS_OUT_OF_MEMORY)
    throw std::bad_alloc();
  if (status != AMP_STATUS_OK)
    throw nb::value_error("the runtime refused the blocked product's operands");
}

namespace {

template <typename Element, size_t Rank>
using Operand =
    nb::ndarray<Element, nb::ndim<Rank>, nb::c_contig, nb::device::cpu>;

class BlockedWeights {
public:
  BlockedWeights(const AmpBlockFormat &activationFormat,
                 const AmpBlockFormat &weightFormat,
                 const Operand<const float, 2> &weights, bool isTransposed)
      : depth(weights.shape_ptr()[isTransposed ? 1 : 0]),
        columns(weights.shape_ptr()[isTransposed ? 0 : 1]) {
    nb::gil_scoped_release unlocked;
    AmpBlockedWeights *created = nullptr;
    checkProductStatus(ampBlockedWeightsCreate(&activationFormat, &weightFormat,
                                               weights.data(), depth, columns,
                                               isTransposed, &created));
    packed.reset(created);
  }

  void multiply(const Operand<const float, 2> &activations,
                const Operand<const float, 1> &bias,
                const Operand<float, 2> &result) const {
    int64_t rows = activations.shape_ptr()[0];
    if (activations.shape_ptr()[1] != depth || result.shape_ptr()[0] != rows ||
        result.shape_ptr()[1] != columns ||
        (bias.is_valid() && bias.shape_ptr()[0] != columns))
      throw nb::value_error("an operand does not suit the weights");
    nb::gil_scoped_release unlocked;
    checkProductStatus(ampBlockedProduct(
        activations.data(), rows, packed.get(),
        bias.is_valid() ? bias.data() : nullptr, result.data()));
  }

private:
  int64_t depth, columns;
  std::unique_ptr<AmpBlockedWeights, decltype(&ampBlockedWeightsDestroy)>
      packed{nullptr, ampBlockedWeightsDestroy};
};

} // namespace

void python::bindBlockedProduct(nb::module_ &module) {
  nb::class_<BlockedWeights>(module, "BlockedWeights")
      .def(nb::init<const AmpBlockFormat &, const AmpBlockFormat &,
                    const Operand<const float, 2> &, bool>())
      .def("multiply", &BlockedWeights::multiply, nb::arg(), nb::arg().none(),
           nb::arg().noconvert());
  module.def("check_blocked_formats", [](const AmpBlockFormat &activations,
                                         const AmpBlockFormat &weights) {
    const char *why = ampCheckBlockedFormats(&activations, &weights);
    return why ? why : "";
  });
}
