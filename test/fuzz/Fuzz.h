//===- Fuzz.h - The fuzz targets --------------------------------*- C++ -*-===//
//
// A target gives bytes to a parser, and checks what it makes of them. It
// returns whether the parser accepted them.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_TEST_FUZZ_FUZZ_H
#define AMP_TEST_FUZZ_FUZZ_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <cstdint>
#include <string>

namespace mlir::amp::fuzz {

bool readNpy(StringRef bytes);
bool readNpz(StringRef bytes);
bool readCacheEntry(StringRef bytes);
bool readDialects(StringRef bytes);
bool readNesting(StringRef bytes);
bool readOldSyntax(StringRef encoded);
bool readPolicy(StringRef bytes);
bool readStableHloAttribute(StringRef bytes);

/// Ends the process, as a finding, unless `condition` holds.
void require(bool condition, const Twine &expectation);

/// Changes a number in `text`, or all the uses of one type at once, which a
/// change of bytes hardly ever does.
std::string mutateIR(StringRef text, unsigned seed);

} // namespace mlir::amp::fuzz

// NOLINTBEGIN(readability-identifier-naming): these are libFuzzer's names.
extern "C" {
/// Chooses the target that the argument `--target=NAME` names.
int LLVMFuzzerInitialize(int *argc, char ***argv);
/// Returns 0, as libFuzzer wants.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
/// Only libFuzzer defines this, and only it calls the mutator.
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size,
                                              size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

#endif // AMP_TEST_FUZZ_FUZZ_H
