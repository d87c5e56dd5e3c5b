//===- Groups.h - The attributes of grouped parameters ----------*- C++ -*-===//

#ifndef AMP_DIALECT_AMP_GROUPS_H
#define AMP_DIALECT_AMP_GROUPS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::amp {

/// On a function: the compiling pipelines group its parameters.
constexpr StringLiteral kGroupAttrName = "amp.group";
/// On an argument that is a flat buffer: what lies in it.
constexpr StringLiteral kMembersAttrName = "amp.members";
/// On a narrow flat buffer: the position of the one that it is a cast of.
constexpr StringLiteral kCopyOfAttrName = "amp.copy_of";

/// A former argument that now lies in a flat buffer.
struct GroupMember {
  /// Nothing if `attribute` is malformed.
  static std::optional<GroupMember> parse(Attribute attribute);

  DictionaryAttr toAttribute() const;

  /// Its position before grouping.
  int64_t argument;
  /// In elements.
  int64_t offset;
  RankedTensorType type;
};

/// The members of an argument of a valid function. None unless it is flat.
SmallVector<GroupMember> getGroupMembers(FunctionOpInterface function,
                                         unsigned argument);

/// Checks an argument's attribute, if it is one of those above.
std::optional<LogicalResult> verifyGroupArgument(FunctionOpInterface function,
                                                 unsigned argument,
                                                 NamedAttribute attribute);

} // namespace mlir::amp

#endif // AMP_DIALECT_AMP_GROUPS_H
