//===- TypeNames.h - The names that users give to types ---------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_TYPENAMES_H
#define AMP_LIB_SUPPORT_TYPENAMES_H

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::amp {

/// "bf16", "f16" or "f32" for any usual spelling of these, in any case.
std::optional<StringRef> getCanonicalTypeName(StringRef name);

/// The type that `name` spells. Reports an error if it spells none of the
/// three.
FailureOr<FloatType> parseTypeName(MLIRContext *context, StringRef name);

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_TYPENAMES_H
