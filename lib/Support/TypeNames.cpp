//===- TypeNames.cpp - The names that users give to types -----------------===//

#include "Support/TypeNames.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

std::optional<StringRef> mlir::amp::getCanonicalTypeName(StringRef name) {
  return llvm::StringSwitch<std::optional<StringRef>>(name)
      .CasesLower("bf16", "bfloat16", "bf16")
      .CasesLower("f16", "fp16", "float16", "half", "f16")
      .CasesLower("f32", "fp32", "float32", "f32")
      .Default(std::nullopt);
}

FailureOr<FloatType> mlir::amp::parseTypeName(MLIRContext *context,
                                              StringRef name) {
  Builder builder(context);
  std::optional<StringRef> canonical = getCanonicalTypeName(name);
  if (!canonical)
    return emitError(builder.getUnknownLoc())
           << "unknown type '" << name << "': expected bf16, f16 or f32";
  if (*canonical == "bf16")
    return builder.getBF16Type();
  return *canonical == "f16" ? builder.getF16Type() : builder.getF32Type();
}
