//===- Spelling.cpp - What the user may have meant ------------------------===//

#include "Support/Spelling.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

using namespace mlir;

/// The distance takes quadratic time.
constexpr size_t kMaxComparedLength = 200;

std::string mlir::amp::suggestSpelling(StringRef word,
                                       ArrayRef<StringRef> candidates) {
  if (candidates.empty())
    return {};
  StringRef nearest;
  unsigned least = kMaxComparedLength + 1;
  for (StringRef candidate : candidates) {
    unsigned distance =
        word.take_back(kMaxComparedLength)
            .edit_distance_insensitive(candidate.take_back(kMaxComparedLength),
                                       /*AllowReplacements=*/true, least);
    if (distance < least)
      std::tie(nearest, least) = std::pair(candidate, distance);
    if (least == 0)
      break;
  }
  return ("; did you mean '" + nearest + "'?").str();
}
