//===- Codes.h - An operand as integers and shared scales -------*- C++ -*-===//
//
// A line is a row of the activations or a column of the weights. Lines are
// stored in groups, one line to a 32-bit lane, and a group is its blocks one
// after the other. A block is these vectors:
//
//   the scales     the value of code 1; 0 for a block of zeros, and NaN for one
//                  with a NaN or an infinity
//   the offsets    only in activations of bytes; see `Codes::excess`
//   the steps      two codes of 16 bits, or four of 8, in each lane
//
// Lines and terms beyond the operand's end are zeros.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_RUNTIME_BLOCKED_CODES_H
#define AMP_RUNTIME_BLOCKED_CODES_H

#include "Formats/Grid.h"
#include "Simd/Matrix.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>
#include <vector>

namespace mlir::amp::runtime {

/// The groups of columns that a tile takes. Weights are padded to whole strips.
constexpr int stripGroups = 2;

/// A format whose elements are integers, the codes, times its finest step.
struct CodeGrid : Grid {
  explicit CodeGrid(const AmpBlockFormat &format)
      : Grid(format),
        finestStep(spacing == Spacing::Floating ? std::ldexp(step, minExponent)
                                                : step),
        codeOfOne(1 / finestStep),
        largestCode(
            int64_t((spacing == Spacing::Fbgemm ? 2.0 : largest) * codeOfOne)),
        greatestScale(std::ldexp(1.0F, std::max(std::ilogb(largest), -127))) {}

  float finestStep, codeOfOne;
  int64_t largestCode;
  /// Under FBGEMM, a block that saturates takes the scale of the largest value.
  float greatestScale;
};

/// Floats to convert. One of the strides is 1.
struct CodeSource {
  CodeGrid grid;
  const float *data;
  int64_t lineStride, termStride;
};

/// The least and the greatest of some scales, without 0 and NaN.
struct ScaleRange {
  float least = INFINITY, greatest = 0;
};

struct Codes {
  static constexpr std::align_val_t alignment{64};
  struct Deleter {
    void operator()(uint32_t *words) const {
      operator delete(words, alignment);
    }
  };

  int64_t getBlockWords() const { return (headers + steps) * groupLines; }
  uint32_t *at(int64_t group, int64_t block) const {
    return words.get() + (group * blocks + block) * getBlockWords();
  }

  int64_t lines = 0, depth = 0;
  int64_t groupLines = 0, groups = 0;
  /// The terms of a block, and the blocks of a line.
  int64_t blockSize = 0, blocks = 0;
  /// The vectors of a block.
  int64_t headers = 0, steps = 0;
  bool hasBytes = false;
  /// x86 multiplies signed bytes by unsigned ones, so this is added to each
  /// byte of the weights. The activations' offsets take it out of the sums.
  int32_t excess = 0;
  bool hasOffsets = false;

  std::unique_ptr<uint32_t, Deleter> words;
  /// For each group.
  std::vector<ScaleRange> ranges;
};

/// No size is 0, except perhaps the depth.
struct CodeProduct {
  const Codes &activations, &weights;
  /// No dot product of two blocks has a greater magnitude.
  double largestSum;
  /// May be null.
  const float *bias;
  float *result;
};

} // namespace mlir::amp::runtime

#endif // AMP_RUNTIME_BLOCKED_CODES_H
