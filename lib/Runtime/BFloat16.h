//===- BFloat16.h - bf16 conversions that vectorise -------------*- C++ -*-===//

#ifndef AMP_RUNTIME_BFLOAT16_H
#define AMP_RUNTIME_BFLOAT16_H

#include <cstdint>
#include <cstring>

namespace mlir::amp::runtime {

struct BFloat16 {
  explicit BFloat16(float value) {
    uint32_t wide;
    std::memcpy(&wide, &value, sizeof wide);
    uint32_t nearestEven = wide + 0x7fff + (wide >> 16 & 1);
    // Rounding could carry a NaN into infinity, so make it quiet instead.
    bool isNan = (wide & 0x7fffffff) > 0x7f800000;
    bits = uint16_t((isNan ? wide | 0x400000 : nearestEven) >> 16);
  }

  explicit operator float() const {
    uint32_t wide = uint32_t(bits) << 16;
    float value;
    std::memcpy(&value, &wide, sizeof value);
    return value;
  }

  uint16_t bits;
};

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_BFLOAT16_H
