//===- Groups.cpp - The attributes of grouped parameters ------------------===//

#include "amp/Dialect/Amp/Groups.h"
#include "Support/Limits.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::amp;

/// The value of an i64 attribute, or -1.
static int64_t readGroupNumber(Attribute attribute) {
  auto number = dyn_cast_if_present<IntegerAttr>(attribute);
  return number && number.getType().isSignlessInteger(64) ? number.getInt()
                                                          : -1;
}

std::optional<GroupMember> GroupMember::parse(Attribute attribute) {
  auto fields = dyn_cast<DictionaryAttr>(attribute);
  auto type = fields ? fields.getAs<TypeAttr>("type") : nullptr;
  if (!type || fields.size() != 3)
    return std::nullopt;
  GroupMember member{readGroupNumber(fields.get("argument")),
                     readGroupNumber(fields.get("offset")),
                     dyn_cast<RankedTensorType>(type.getValue())};
  if (member.argument < 0 || member.offset < 0 || !member.type ||
      !member.type.hasStaticShape() ||
      !isWithinSizeLimit(member.type.getShape(), sizeof(float)))
    return std::nullopt;
  return member;
}

DictionaryAttr GroupMember::toAttribute() const {
  Builder builder(type.getContext());
  return builder.getDictionaryAttr(
      {{"argument", builder.getI64IntegerAttr(argument)},
       {"offset", builder.getI64IntegerAttr(offset)},
       {"type", TypeAttr::get(type)}});
}

SmallVector<GroupMember>
mlir::amp::getGroupMembers(FunctionOpInterface function, unsigned argument) {
  SmallVector<GroupMember> members;
  if (auto list =
          function.getArgAttrOfType<ArrayAttr>(argument, kMembersAttrName))
    for (Attribute entry : list)
      if (std::optional<GroupMember> member = GroupMember::parse(entry))
        members.push_back(*member);
  return members;
}

static bool membersFit(Attribute value, ShapedType flat) {
  auto list = dyn_cast<ArrayAttr>(value);
  if (!list || list.empty() || !flat.getElementType().isF32())
    return false;
  int64_t end = 0;
  for (Attribute entry : list) {
    std::optional<GroupMember> member = GroupMember::parse(entry);
    if (!member || member->offset < end ||
        member->type.getElementType() != flat.getElementType() ||
        member->type.getNumElements() > flat.getNumElements() - member->offset)
      return false;
    end = member->offset + member->type.getNumElements();
  }
  return true;
}

static bool isCopyOfGroup(FunctionOpInterface function, unsigned argument,
                          int64_t master) {
  auto flat = cast<ShapedType>(function.getArgumentTypes()[argument]);
  if (master < 0 || master >= argument ||
      !function.getArgAttr(master, kMembersAttrName))
    return false;
  auto type = dyn_cast<ShapedType>(function.getArgumentTypes()[master]);
  return type && type.hasRank() && type.getShape() == flat.getShape() &&
         isa<BFloat16Type, Float16Type>(flat.getElementType());
}

std::optional<LogicalResult>
mlir::amp::verifyGroupArgument(FunctionOpInterface function, unsigned argument,
                               NamedAttribute attribute) {
  StringAttr name = attribute.getName();
  if (name != kMembersAttrName && name != kCopyOfAttrName)
    return std::nullopt;
  auto fail = [&](StringRef problem) -> LogicalResult {
    return function.emitError() << "'" << name.getValue() << "' on argument "
                                << argument << " " << problem;
  };
  auto flat = dyn_cast<ShapedType>(function.getArgumentTypes()[argument]);
  if (!flat || !flat.hasStaticShape() || flat.getRank() != 1)
    return fail("needs a vector of static size");
  if (name == kMembersAttrName && !membersFit(attribute.getValue(), flat))
    return fail(
        "must list {argument, offset, type} for f32 tensors that lie in "
        "it one after another");
  if (name == kCopyOfAttrName &&
      !isCopyOfGroup(function, argument, readGroupNumber(attribute.getValue())))
    return fail(
        "must be the position of an earlier argument with members, of which "
        "it is a cast to bf16 or f16");
  if (argument > 0 && !function.getArgAttr(argument - 1, kMembersAttrName) &&
      !function.getArgAttr(argument - 1, kCopyOfAttrName))
    return fail("marks a flat buffer, and those must come first");
  return success();
}
