//===- Library.h - The parts of a compiled library --------------*- C++ -*-===//

#ifndef TOOLS_AMP_COMPILE_LIBRARY_H
#define TOOLS_AMP_COMPILE_LIBRARY_H

#include "Engine/CompiledCode.h"
#include "Engine/Target.h"

namespace mlir::amp {

struct Library {
  CompiledCode code;
  Target target;
  /// "bf16", "f16" or "f32".
  std::string type;
  /// What the C names start with.
  std::string prefix;
};

/// Marks the start of the weights that only the prepare function reads.
constexpr llvm::StringLiteral kSourceWeightsSymbol = "amp.source_weights";

/// An object with the `AmpLibraryImage` and the exported functions, which are
/// baseline x86-64.
llvm::Expected<std::string> emitImage(const Library &library);

/// Writes an object that defines the constants.
void writeWeights(raw_ostream &stream, ArrayRef<ExternalConstant> constants);

/// The bytes from `kSourceWeightsSymbol` to the last such weight's end.
uint64_t getSourceWeightBytes(ArrayRef<ExternalConstant> constants);

void writeHeader(raw_ostream &stream, const Library &library);

/// What each header starts with.
constexpr llvm::StringLiteral kHeaderMark = "// Written by amp-compile";

} // namespace mlir::amp

#endif // TOOLS_AMP_COMPILE_LIBRARY_H
