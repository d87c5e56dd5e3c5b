//===- FormatOps.h - The op that emulates block formats ---------*- C++ -*-===//

#ifndef AMP_DIALECT_AMP_FORMATOPS_H
#define AMP_DIALECT_AMP_FORMATOPS_H

#include "amp/Dialect/Amp/AmpDialect.h"
#include "amp/Runtime/Formats.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::amp {

/// On an argument: one of `kRoleNames`.
constexpr StringLiteral kRoleAttrName = "amp.role";

/// What a product's operands may be. Each can have a format of its own.
constexpr StringRef kRoleNames[] = {"weights", "activations", "gradients"};

/// Fills in `format` from the attributes that an `amp.fake_quant` would have.
/// Returns what is wrong with them, or nothing.
std::optional<std::string> resolveFormatAttributes(DictionaryAttr attributes,
                                                   AmpBlockFormat &format);

} // namespace mlir::amp

#define GET_OP_CLASSES
#include "amp/Dialect/Amp/FormatOps.h.inc"

#endif // AMP_DIALECT_AMP_FORMATOPS_H
