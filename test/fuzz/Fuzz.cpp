//===- Fuzz.cpp - libFuzzer's entry points --------------------------------===//
//
// All targets are in one program, since each link takes long.
//
//===----------------------------------------------------------------------===//

#include "Fuzz.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdio>
#include <cstdlib>

using namespace mlir;
using namespace mlir::amp;

namespace {
struct FuzzTarget {
  StringLiteral name;
  bool (*read)(StringRef);
  bool takesIR = false;
};
} // namespace

constexpr FuzzTarget kFuzzTargets[] = {
    {"cache", fuzz::readCacheEntry},
    {"dialects", fuzz::readDialects, /*takesIR=*/true},
    {"nesting", fuzz::readNesting},
    {"npy", fuzz::readNpy},
    {"npz", fuzz::readNpz},
    {"old-syntax", fuzz::readOldSyntax},
    {"policy", fuzz::readPolicy},
    {"stablehlo", fuzz::readStableHloAttribute},
};

static const FuzzTarget *chosenTarget;
static size_t numAccepted;

void fuzz::require(bool condition, const Twine &expectation) {
  if (condition)
    return;
  llvm::errs() << "amp-fuzz: expected " << expectation << '\n';
  std::abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  for (StringRef argument : ArrayRef(*argv, *argc))
    if (argument.consume_front("--target="))
      for (const FuzzTarget &target : kFuzzTargets)
        if (target.name == argument)
          chosenTarget = &target;
  if (!chosenTarget) {
    llvm::errs() << "usage: amp-fuzz --target=NAME FILE...\nThe names are:";
    for (const FuzzTarget &target : kFuzzTargets)
      llvm::errs() << ' ' << target.name;
    llvm::errs() << '\n';
    std::exit(EXIT_FAILURE);
  }
  // This shows whether inputs get past the parser's first checks.
  std::atexit([] { std::fprintf(stderr, "accepted: %zu\n", numAccepted); });
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (chosenTarget->read(llvm::toStringRef(ArrayRef(data, size))))
    ++numAccepted;
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed) {
  if (!chosenTarget->takesIR || seed % 3 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  std::string text =
      fuzz::mutateIR(llvm::toStringRef(ArrayRef(data, size)), seed);
  return llvm::copy(StringRef(text).take_front(maxSize), data) - data;
}
