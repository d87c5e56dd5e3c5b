//===- Overrides.cpp - Settings that travel in locations ------------------===//

#include "Support/Overrides.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/DenseSet.h"

using namespace mlir;
using namespace mlir::amp;

constexpr StringLiteral kOverrideKey = "amp.override";

static DictionaryAttr getSettings(FusedLoc location) {
  auto metadata = dyn_cast_if_present<DictionaryAttr>(location.getMetadata());
  return metadata ? metadata.getAs<DictionaryAttr>(kOverrideKey) : nullptr;
}

void mlir::amp::attachSettings(Operation *op, DictionaryAttr settings) {
  Builder builder(op);
  op->setLoc(builder.getFusedLoc(
      op->getLoc(),
      builder.getDictionaryAttr(builder.getNamedAttr(kOverrideKey, settings))));
}

void mlir::amp::eraseSettings(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](FusedLoc location) -> std::optional<Attribute> {
    if (!getSettings(location))
      return std::nullopt;
    return LocationAttr(
        FusedLoc::get(location.getContext(), location.getLocations()));
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/true);
}

Attribute mlir::amp::findSetting(Operation *op, StringRef name,
                                 FusedParts parts) {
  SmallVector<Location> pending = {op->getLoc()};
  llvm::SmallDenseSet<Location, 8> seen;
  while (!pending.empty()) {
    Location location = pending.pop_back_val();
    if (!seen.insert(location).second)
      continue;
    if (auto named = dyn_cast<NameLoc>(location)) {
      pending.push_back(named.getChildLoc());
    } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
      pending.append({call.getCaller(), call.getCallee()});
    } else if (auto fused = dyn_cast<FusedLoc>(location)) {
      ArrayRef<Location> inner = fused.getLocations();
      if (DictionaryAttr settings = getSettings(fused)) {
        if (Attribute value = settings.get(name))
          return value;
      } else {
        llvm::append_range(pending, llvm::reverse(parts == FusedParts::First
                                                      ? inner.take_front()
                                                      : inner));
      }
    }
  }
  return nullptr;
}

bool mlir::amp::isDeniedByPolicy(Operation *op) {
  auto name = dyn_cast_if_present<StringAttr>(findSetting(op, setting::kClass));
  return name && name == "deny";
}
