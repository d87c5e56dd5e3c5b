//===- Overrides.h - Settings that travel in locations ----------*- C++ -*-===//
//
// Inlining, conversions and fusion drop attributes but keep locations. So what
// a policy says about an op is the metadata of a location around its own:
//
//   loc(fused<{amp.override = {class = "deny", line = 12}}>["layer1.conv"])
//
//===----------------------------------------------------------------------===//

#ifndef AMP_SUPPORT_OVERRIDES_H
#define AMP_SUPPORT_OVERRIDES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

namespace mlir::amp {

/// The names of the settings. A safety rule's name is one too, with a bool.
namespace setting {
/// The name of a class, and the line of the override that gave it.
constexpr StringLiteral kClass = "class";
constexpr StringLiteral kLine = "line";
/// Whether a norm may be folded.
constexpr StringLiteral kFold = "fold";
/// Set on the ops under an `amp.precision` that the user wrote.
constexpr StringLiteral kPinned = "pinned";
} // namespace setting

/// Gives `op`, which has none yet, these settings.
void attachSettings(Operation *op, DictionaryAttr settings);

/// Removes the settings of `root` and the ops in it.
void eraseSettings(Operation *root);

/// The ops that count, of those that were fused into one.
enum class FusedParts : uint8_t { First, All };

/// The first setting called `name` in the location of `op`, or null. That of an
/// inlined op comes before that of its call.
Attribute findSetting(Operation *op, StringRef name,
                      FusedParts parts = FusedParts::All);

/// Whether a policy gave `op` the class `deny`.
bool isDeniedByPolicy(Operation *op);

} // namespace mlir::amp

#endif // AMP_SUPPORT_OVERRIDES_H
