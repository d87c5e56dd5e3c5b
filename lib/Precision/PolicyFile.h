//===- PolicyFile.h - What a policy file says -------------------*- C++ -*-===//

#ifndef AMP_PRECISION_POLICYFILE_H
#define AMP_PRECISION_POLICYFILE_H

#include "Precision/Policy.h"

namespace mlir::amp {

/// Classes and rules for one narrow type.
struct PolicyLists {
  SmallVector<std::pair<OpKind, OpClass>> kinds;
  SmallVector<std::pair<Reason, bool>> rules;
};

/// What of an op a selector looks at.
enum class Subject : uint8_t { Op, Function, Location };

/// Selects the ops that match any of its patterns.
struct Selector {
  struct Pattern {
    std::string text;
    Location location;
  };

  Subject subject;
  SmallVector<Pattern, 1> patterns;
};

/// Settings for the ops that all the selectors select.
struct PolicyOverride {
  SmallVector<Selector, 1> selectors;
  /// See Support/Overrides.h.
  NamedAttrList settings;
  /// Whether a pattern may match nothing.
  bool isOptional = false;
};

/// For each of `kRoleNames`, the attributes of an `amp.fake_quant`. They are
/// null if nothing is said, and empty for `kNoFormat`. An override has each as
/// a setting with the role's name.
using RoleFormats = std::array<DictionaryAttr, 3>;
constexpr StringLiteral kNoFormat = "none";

struct PolicyFile {
  PolicyLists bf16, f16;
  RoleFormats formats;
  std::vector<PolicyOverride> overrides;
};

/// Reports the first error, at its place in the file called `name`.
FailureOr<PolicyFile> parsePolicyFile(StringRef bytes, StringAttr name);

bool mentionsFormats(const PolicyFile &file);

StringRef getClassName(OpClass opClass);
std::optional<OpClass> findClass(StringRef name);

/// The key of a selector.
StringRef getSubjectName(Subject subject);

} // namespace mlir::amp

#endif // AMP_PRECISION_POLICYFILE_H
