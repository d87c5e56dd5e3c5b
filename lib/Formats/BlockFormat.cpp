//===- BlockFormat.cpp - Block formats by name ----------------------------===//

#include "Formats/BlockFormat.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <string_view>

using namespace mlir::amp;
using formats::FormatRequest;

namespace {
using Complaint = std::optional<std::string>;

struct MxElement {
  std::string_view name;
  int32_t exponentBits, mantissaBits, bias;
  float maximum;
};
} // namespace

constexpr std::array<MxElement, 6> mxElements = {{
    {"mxfp8_e4m3", 4, 3, 7, 448},
    {"mxfp8_e5m2", 5, 2, 15, 57344},
    {"mxfp6_e2m3", 2, 3, 1, 7.5},
    {"mxfp6_e3m2", 3, 2, 3, 28},
    {"mxfp4", 2, 1, 1, 6},
    {"mxint8", 0, 6, 0, 127.0F / 64},
}};

// In the order of their enums.
constexpr std::array<std::string_view, 3> roundingNames = {
    "nearest-even", "nearest-away", "toward-zero"};
constexpr std::array<std::string_view, 4> scaleRuleNames = {"floor", "ceil",
                                                            "rceil", "even"};

/// MSFP-N has a shared exponent, a sign and N - 9 bits of magnitude.
constexpr int sharedExponentBits = 8, narrowestMsfp = 11, widestMsfp = 16;

static Complaint checkRange(const std::string &what, int64_t value,
                            int64_t least, int64_t most) {
  if (value >= least && value <= most)
    return std::nullopt;
  return what + " must be from " + std::to_string(least) + " to " +
         std::to_string(most) + ", not " + std::to_string(value);
}

static Complaint checkBlockSize(int64_t size) {
  return checkRange("block_size", size, 1, std::numeric_limits<int32_t>::max());
}

static Complaint checkFbgemmFields(int64_t exponentBits, int64_t mantissaBits,
                                   int64_t bias) {
  if (Complaint complaint = checkRange("exponent_bits", exponentBits, 1, 8))
    return complaint;
  if (Complaint complaint = checkRange("mantissa_bits", mantissaBits, 1, 23))
    return complaint;
  return checkRange("bias", bias, -126, 255);
}

/// Sets `choice` to the index of `word` among `names`, if there is a word.
template <size_t Count>
static Complaint chooseByName(const std::string &what,
                              const std::optional<std::string> &word,
                              const std::array<std::string_view, Count> &names,
                              int32_t &choice) {
  if (!word)
    return std::nullopt;
  std::string known;
  for (size_t index = 0; index < Count; ++index) {
    if (names[index] == *word) {
      choice = static_cast<int32_t>(index);
      return std::nullopt;
    }
    known += index == 0 ? "" : index + 1 == Count ? " or " : ", ";
    known += names[index];
  }
  return "unknown " + what + " '" + *word + "'; expected " + known;
}

static bool hasFbgemmParameters(const FormatRequest &request) {
  return request.exponentBits || request.mantissaBits || request.bias ||
         request.maximum;
}

static Complaint lookUpFormat(const FormatRequest &request,
                              AmpBlockFormat &format) {
  std::string name = request.name;
  for (char &letter : name)
    letter = char(std::tolower(static_cast<unsigned char>(letter)));

  format = {};
  format.blockSize = 16;
  // FBGEMM's own name for its format is MSFP.
  if (name == "fbgemm" ||
      ((name.empty() || name == "msfp") && hasFbgemmParameters(request))) {
    format.family = AMP_FORMAT_FBGEMM;
    format.mantissaBits = 7;
    return std::nullopt;
  }

  std::string known;
  for (int width = narrowestMsfp; width <= widestMsfp; ++width) {
    std::string candidate = "msfp" + std::to_string(width);
    known += candidate + ", ";
    if (name != candidate)
      continue;
    format.family = AMP_FORMAT_MSFP;
    format.rounding = AMP_ROUND_TOWARD_ZERO;
    format.mantissaBits = width - sharedExponentBits - 1;
    return std::nullopt;
  }
  for (const MxElement &element : mxElements) {
    known += std::string(element.name) + ", ";
    if (name != element.name)
      continue;
    format.family = AMP_FORMAT_MX;
    format.blockSize = 32;
    format.exponentBits = element.exponentBits;
    format.mantissaBits = element.mantissaBits;
    format.bias = element.bias;
    format.maximum = element.maximum;
    return std::nullopt;
  }
  return (name.empty() ? "the format has no name"
                       : "unknown format '" + request.name + "'") +
         "; expected " + known + "or fbgemm";
}

static Complaint applyFbgemmParameters(const FormatRequest &request,
                                       AmpBlockFormat &format) {
  if (format.family == AMP_FORMAT_MX)
    return "exponent_bits, mantissa_bits, bias and maximum are FBGEMM's "
           "parameters, which '" +
           request.name + "' does not take";
  if (format.family == AMP_FORMAT_MSFP) {
    // FBGEMM does not count the leading bit.
    format.family = AMP_FORMAT_FBGEMM;
    --format.mantissaBits;
    if (request.mantissaBits && *request.mantissaBits != format.mantissaBits)
      return "'" + request.name + "' has mantissa_bits " +
             std::to_string(format.mantissaBits) + ", not " +
             std::to_string(*request.mantissaBits) +
             "; use the format 'fbgemm' to choose the width";
  }

  int64_t exponentBits = request.exponentBits.value_or(sharedExponentBits);
  int64_t mantissaBits = request.mantissaBits.value_or(format.mantissaBits);
  if (Complaint complaint = checkFbgemmFields(exponentBits, mantissaBits,
                                              request.bias.value_or(0)))
    return complaint;
  format.exponentBits = int32_t(exponentBits);
  format.mantissaBits = int32_t(mantissaBits);
  int32_t exponents = 1 << format.exponentBits;
  format.bias = int32_t(request.bias.value_or(exponents / 2 - 1));

  // By default, the largest value of an IEEE type with these fields.
  double maximum = request.maximum.value_or(
      std::ldexp(2 - std::ldexp(1.0, -format.mantissaBits),
                 std::min(exponents - 2 - format.bias, 127)));
  format.maximum =
      float(std::clamp<double>(maximum, 0, std::numeric_limits<float>::max()));
  return std::nullopt;
}

Complaint formats::resolveFormat(const FormatRequest &request,
                                 AmpBlockFormat &format) {
  if (Complaint complaint = lookUpFormat(request, format))
    return complaint;
  if (format.family == AMP_FORMAT_FBGEMM || hasFbgemmParameters(request))
    if (Complaint complaint = applyFbgemmParameters(request, format))
      return complaint;

  int64_t blockSize = request.blockSize.value_or(format.blockSize);
  if (Complaint complaint = checkBlockSize(blockSize))
    return complaint;
  format.blockSize = int32_t(blockSize);
  if (Complaint complaint = chooseByName("rounding", request.rounding,
                                         roundingNames, format.rounding))
    return complaint;
  if (Complaint complaint = chooseByName("scale_rule", request.scaleRule,
                                         scaleRuleNames, format.scaleRule))
    return complaint;
  return checkFormat(format);
}

Complaint formats::checkFormat(const AmpBlockFormat &format) {
  if (Complaint complaint = checkBlockSize(format.blockSize))
    return complaint;
  if (Complaint complaint =
          checkRange("rounding", format.rounding, 0, AMP_ROUND_TOWARD_ZERO))
    return complaint;
  if (Complaint complaint =
          checkRange("scale_rule", format.scaleRule, 0, AMP_SCALE_EVEN))
    return complaint;
  if (format.family != AMP_FORMAT_MX && format.scaleRule != AMP_SCALE_FLOOR)
    return "only the MX formats have a scale_rule other than floor";

  switch (format.family) {
  case AMP_FORMAT_MSFP:
    return checkRange("mantissa_bits", format.mantissaBits,
                      narrowestMsfp - sharedExponentBits - 1,
                      widestMsfp - sharedExponentBits - 1);
  case AMP_FORMAT_MX:
    for (const MxElement &element : mxElements)
      if (format.exponentBits == element.exponentBits &&
          format.mantissaBits == element.mantissaBits &&
          format.bias == element.bias && format.maximum == element.maximum)
        return std::nullopt;
    return "no MX element has these bits, bias and maximum";
  case AMP_FORMAT_FBGEMM:
    if (!std::isfinite(format.maximum) || format.maximum <= 0)
      return "maximum must be a positive f32 value";
    return checkFbgemmFields(format.exponentBits, format.mantissaBits,
                             format.bias);
  default:
    return "unknown format family " + std::to_string(format.family);
  }
}

double formats::getBitsPerValue(const AmpBlockFormat &format) {
  int own = 1 + format.mantissaBits, shared = sharedExponentBits;
  if (format.family == AMP_FORMAT_MX) {
    // An integer has one bit before the point.
    own += std::max(format.exponentBits, 1);
  } else if (format.family == AMP_FORMAT_FBGEMM) {
    own += 1;
    shared = format.exponentBits;
  }
  return own + double(shared) / format.blockSize;
}
