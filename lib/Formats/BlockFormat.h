//===- BlockFormat.h - Block formats by name --------------------*- C++ -*-===//
//
// The dialect and the runtime both use this, so it needs neither MLIR nor
// oneDNN.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_FORMATS_BLOCKFORMAT_H
#define AMP_FORMATS_BLOCKFORMAT_H

#include "amp/Runtime/Formats.h"

#include <optional>
#include <string>

namespace mlir::amp::formats {

/// A format as a user asks for it. What is unset comes from the name.
struct FormatRequest {
  /// `msfp11` to `msfp16`, an MX name, or `fbgemm`, in any case.
  std::string name;
  std::optional<int64_t> blockSize;
  /// `nearest-even`, `nearest-away` or `toward-zero`.
  std::optional<std::string> rounding;
  /// For MX: `floor`, `ceil`, `rceil` or `even`.
  std::optional<std::string> scaleRule;
  /// For `fbgemm`.
  std::optional<int64_t> exponentBits, mantissaBits, bias;
  std::optional<double> maximum;
};

/// Fills in `format`. Returns what is wrong with the request, or nothing.
std::optional<std::string> resolveFormat(const FormatRequest &request,
                                         AmpBlockFormat &format);

/// What is wrong with a format that a caller filled in, or nothing.
std::optional<std::string> checkFormat(const AmpBlockFormat &format);

/// The bits that a value takes, with its part of the shared exponent.
double getBitsPerValue(const AmpBlockFormat &format);

} // namespace mlir::amp::formats

#endif // AMP_FORMATS_BLOCKFORMAT_H
