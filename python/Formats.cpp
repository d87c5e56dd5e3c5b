//===- Formats.cpp - Block formats in amp_mlir._native --------------------===//

#include "Formats.h"
#include "Formats/BlockFormat.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <stdexcept>

namespace nb = nanobind;
using namespace mlir::amp;

template <typename Element>
using DenseArray = nb::ndarray<Element, nb::c_contig, nb::device::cpu>;

static void resolveBlockFormat(AmpBlockFormat *format, const std::string &name,
                               std::optional<int64_t> blockSize,
                               const std::optional<std::string> &rounding,
                               const std::optional<std::string> &scaleRule,
                               std::optional<int64_t> exponentBits,
                               std::optional<int64_t> mantissaBits,
                               std::optional<int64_t> bias,
                               std::optional<double> maximum) {
  if (std::optional<std::string> complaint =
          formats::resolveFormat({name, blockSize, rounding, scaleRule,
                                  exponentBits, mantissaBits, bias, maximum},
                                 *new (format) AmpBlockFormat))
    throw nb::value_error(complaint->c_str());
}

static void fakeQuantArray(const AmpBlockFormat &format,
                           const DenseArray<const float> &source,
                           const DenseArray<float> &result, size_t axis) {
  if (axis >= source.ndim() || source.size() != result.size())
    throw nb::value_error("the axis or the result does not suit the source");
  int64_t outer = 1, inner = 1;
  for (size_t index = 0; index < source.ndim(); ++index)
    if (index != axis)
      (index < axis ? outer : inner) *= source.shape_ptr()[index];
  nb::gil_scoped_release unlocked;
  if (ampFakeQuant(&format, source.data(), result.data(), outer,
                   source.shape_ptr()[axis], inner) != AMP_STATUS_OK)
    throw std::runtime_error("the runtime could not round the array");
}

void python::bindFormats(nb::module_ &module) {
  auto optional = nb::arg().none();
  nb::class_<AmpBlockFormat>(module, "BlockFormat")
      .def("__init__", resolveBlockFormat, nb::arg(), optional, optional,
           optional, optional, optional, optional, optional)
      .def("bits_per_value", formats::getBitsPerValue);
  module.def("fake_quant", fakeQuantArray, nb::arg(), nb::arg().noconvert(),
             nb::arg().noconvert(), nb::arg());
}
