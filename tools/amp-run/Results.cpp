//===- Results.cpp - Results, described in text ---------------------------===//

#include "Results.h"
#include "Engine/Elements.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

using namespace mlir;
using namespace mlir::amp;

constexpr int64_t kElementsShown = 8;
constexpr Number kInfiniteNumber = std::numeric_limits<Number>::infinity();

static void printStatistics(raw_ostream &stream, const Array &array) {
  Number low = kInfiniteNumber, high = -kInfiniteNumber, sum = 0;
  int64_t size = array.type.getNumElements(), finite = 0;
  for (int64_t index : llvm::seq(size)) {
    Number value = loadNumber(array, index);
    if (!std::isfinite(value))
      continue;
    low = std::min(low, value);
    high = std::max(high, value);
    sum += value;
    ++finite;
  }
  bool holdsFloats = isFloat(array.type.elementType);
  stream << "  ";
  if (finite > 0)
    stream << "min " << formatNumber(low, holdsFloats) << ", max "
           << formatNumber(high, holdsFloats) << ", mean "
           << formatNumber(sum / finite, /*isFloat=*/true) << ", ";
  stream << "non-finite " << size - finite << "\n";
}

void mlir::amp::printSummary(raw_ostream &stream, ArrayRef<Array> results) {
  for (size_t index : llvm::seq(results.size())) {
    const Array &result = results[index];
    int64_t size = result.type.getNumElements();
    stream << "result " << index << ": " << result.type.str() << " = [";
    llvm::interleaveComma(
        llvm::seq(std::min(size, kElementsShown)), stream, [&](int64_t i) {
          stream << formatNumber(loadNumber(result, i),
                                 isFloat(result.type.elementType));
        });
    stream << (size > kElementsShown ? ", ...]\n" : "]\n");
    if (size > kElementsShown)
      printStatistics(stream, result);
  }
}
