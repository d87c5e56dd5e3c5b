//===- BlockedProduct.cpp - Matrix products in block formats --------------===//

#include "amp/Runtime/BlockedProduct.h"
#include "Blocked/Codes.h"
#include "Blocked/IntegerDots.h"
#include "Formats/BlockFormat.h"
#include "Parallel.h"

#include <new>

#define AMP_SIMD_BODY "Formats/BlockRounding.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Blocked/PackCodes.h"
#include "Simd/ForEachTarget.h"

#define AMP_SIMD_BODY "Blocked/IntegerTiles.h"
#include "Simd/ForEachTarget.h"

using namespace mlir::amp;
using namespace mlir::amp::runtime;

struct AmpBlockedWeights {
  Codes codes;
  AmpBlockFormat activationFormat = {};
  double largestSum = 0;
};

/// Says why the values of a valid format are not 16-bit multiples of one step.
static const char *explainMissingCodes(const AmpBlockFormat &format) {
  CodeGrid grid(format);
  if (grid.largestCode > INT16_MAX)
    return "the elements of a block must be 16-bit integers times one scale, "
           "which rules out mxfp8_e4m3, mxfp8_e5m2 and mantissa_bits above 13";
  if (format.family != AMP_FORMAT_FBGEMM)
    return nullptr;
  double steps = double(grid.largest) / grid.greatestScale * grid.codeOfOne;
  return steps == std::floor(steps)
             ? nullptr
             : "maximum has more bits than mantissa_bits, so a saturated value "
               "is no multiple of its block's step";
}

static AmpStatus checkFormatPair(const AmpBlockFormat *activations,
                                 const AmpBlockFormat *weights,
                                 const char *&reason) {
  for (const AmpBlockFormat *format : {activations, weights}) {
    reason = "a format is missing or not valid";
    try {
      if (!format || formats::checkFormat(*format))
        return AMP_STATUS_INVALID_ARGUMENT;
    } catch (const std::bad_alloc &) {
      // Only a complaint takes memory.
      return AMP_STATUS_INVALID_ARGUMENT;
    }
    reason = explainMissingCodes(*format);
    if (reason)
      return AMP_STATUS_UNSUPPORTED;
  }
  if (activations->blockSize == weights->blockSize)
    return AMP_STATUS_OK;
  reason = "the block sizes differ";
  return AMP_STATUS_INVALID_ARGUMENT;
}

/// Whether `data` can be a matrix of these sizes.
static bool isFloatMatrix(const float *data, int64_t rows, int64_t columns) {
  // Beyond any memory, and low enough that no padded size overflows.
  constexpr int64_t limit = int64_t(1) << 48;
  if (rows < 0 || columns < 0 || rows > limit || columns > limit)
    return false;
  return rows == 0 || columns == 0 || (data && rows <= limit / columns);
}

/// Bytes halve the work, if no product of pairs can saturate and each half of
/// a block's sum fits 16 bits.
static bool fitsByteCodes(int64_t activation, int64_t weight,
                          int64_t blockSize) {
  int64_t terms = std::max<int64_t>(2 * divideUp(blockSize, 4), 4);
  return std::max(activation, weight) <= INT8_MAX &&
         terms * activation * weight <= INT16_MAX;
}

/// Lays out and fills `codes`, whose sizes and kind are set.
static AmpStatus convertToCodes(const CodeSource &source, int64_t groupMultiple,
                                Codes &codes) {
  codes.groupLines = AMP_SELECT_TARGET(lanes);
  codes.groups =
      roundUp(divideUp(codes.lines, codes.groupLines), groupMultiple);
  codes.blocks = divideUp(codes.depth, codes.blockSize);
  codes.headers = codes.hasOffsets ? 2 : 1;
  codes.steps = divideUp(codes.blockSize, codes.hasBytes ? 4 : 2);
  int64_t bytes = codes.groups * codes.blocks * codes.getBlockWords() * 4;
  if (bytes == 0)
    return AMP_STATUS_OK;
  try {
    codes.words.reset(
        static_cast<uint32_t *>(operator new(bytes, Codes::alignment)));
    codes.ranges.resize(codes.groups);
  } catch (const std::bad_alloc &) {
    return AMP_STATUS_OUT_OF_MEMORY;
  }

  auto pack = AMP_SELECT_TARGET(packCodes);
  parallelFor(codes.groups, codes.lines * codes.depth,
              [&](int64_t begin, int64_t end) {
                StandardArithmetic arithmetic;
                pack(source, codes, begin, end);
              });
  return AMP_STATUS_OK;
}

static void multiplyOnThreads(const CodeProduct &product) {
  const Codes &activations = product.activations, &weights = product.weights;
  // A chunk of a band of rows stays in the second-level cache.
  constexpr int64_t bandRows = 128;
  int64_t bands = divideUp(activations.lines, bandRows);
  int64_t strips = weights.groups / stripGroups;
  // Narrow weights have too few strips to share out.
  if (strips < getThreadCount())
    bands = std::min(bands * getThreadCount(), activations.groups);
  double work = double(activations.lines) * weights.lines * weights.depth / 8;

  auto multiply = AMP_SELECT_TARGET(multiplyCodes);
  parallelFor(bands * strips, int64_t(std::min(work, 1e18)),
              [&](int64_t begin, int64_t end) {
                StandardArithmetic arithmetic;
                for (int64_t band = begin / strips; band * strips < end; ++band)
                  multiply(product, band * activations.groups / bands,
                           (band + 1) * activations.groups / bands,
                           std::max<int64_t>(begin - band * strips, 0),
                           std::min(end - band * strips, strips));
              });
}

const char *ampCheckBlockedFormats(const AmpBlockFormat *activationFormat,
                                   const AmpBlockFormat *weightFormat) {
  const char *reason = nullptr;
  checkFormatPair(activationFormat, weightFormat, reason);
  return reason;
}

AmpStatus ampBlockedWeightsCreate(const AmpBlockFormat *activationFormat,
                                  const AmpBlockFormat *weightFormat,
                                  const float *weights, int64_t depth,
                                  int64_t columns, int32_t isTransposed,
                                  AmpBlockedWeights **packed) {
  if (!packed)
    return AMP_STATUS_INVALID_ARGUMENT;
  *packed = nullptr;
  const char *reason = nullptr;
  if (AmpStatus status =
          checkFormatPair(activationFormat, weightFormat, reason))
    return status;
  if (!isFloatMatrix(weights, depth, columns))
    return AMP_STATUS_INVALID_ARGUMENT;
  std::unique_ptr<AmpBlockedWeights> result(new (std::nothrow)
                                                AmpBlockedWeights);
  if (!result)
    return AMP_STATUS_OUT_OF_MEMORY;

  int64_t activationCode = CodeGrid(*activationFormat).largestCode;
  CodeSource source = {CodeGrid(*weightFormat), weights,
                       isTransposed ? depth : 1, isTransposed ? 1 : columns};
  int64_t weightCode = source.grid.largestCode;
  Codes &codes = result->codes;
  codes.lines = columns;
  codes.depth = depth;
  codes.blockSize = std::clamp<int64_t>(depth, 1, weightFormat->blockSize);
  codes.hasBytes = fitsByteCodes(activationCode, weightCode, codes.blockSize);
  codes.excess = codes.hasBytes ? int32_t(weightCode) : 0;
  result->activationFormat = *activationFormat;
  result->largestSum = double(activationCode * weightCode) * codes.blockSize;
  if (AmpStatus status = convertToCodes(source, stripGroups, codes))
    return status;
  *packed = result.release();
  return AMP_STATUS_OK;
}

void ampBlockedWeightsDestroy(AmpBlockedWeights *weights) { delete weights; }

AmpStatus ampBlockedProduct(const float *activations, int64_t rows,
                            const AmpBlockedWeights *weights, const float *bias,
                            float *result) {
  if (!weights)
    return AMP_STATUS_INVALID_ARGUMENT;
  int64_t depth = weights->codes.depth, columns = weights->codes.lines;
  if (!isFloatMatrix(activations, rows, depth) ||
      !isFloatMatrix(result, rows, columns))
    return AMP_STATUS_INVALID_ARGUMENT;
  if (rows == 0 || columns == 0 || depth == 0) {
    for (int64_t index = 0; index < rows * columns; ++index)
      result[index] = bias ? bias[index % columns] : 0;
    return AMP_STATUS_OK;
  }

  Codes codes;
  codes.lines = rows;
  codes.depth = depth;
  codes.blockSize = weights->codes.blockSize;
  codes.hasBytes = codes.hasOffsets = weights->codes.hasBytes;
  codes.excess = weights->codes.excess;
  CodeSource source = {CodeGrid(weights->activationFormat), activations, depth,
                       1};
  if (AmpStatus status = convertToCodes(source, 1, codes))
    return status;
  multiplyOnThreads({codes, weights->codes, weights->largestSum, bias, result});
  return AMP_STATUS_OK;
}
