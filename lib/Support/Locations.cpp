//===- Locations.cpp - Locations as plain text ----------------------------===//

#include "Support/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;

static std::string describePosition(FileLineColRange place) {
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getStartLine(), place.getStartColumn());
}

std::string mlir::amp::describeLocation(Location location) {
  if (auto name = location->findInstanceOf<NameLoc>())
    return name.getName().str();
  if (auto place = location->findInstanceOf<FileLineColRange>())
    return describePosition(place);
  return "unknown location";
}

SmallVector<std::string> mlir::amp::listPlaces(Location location) {
  SmallVector<std::string> places;
  location->walk([&](Location part) {
    std::string place;
    if (auto name = dyn_cast<NameLoc>(part))
      place = name.getName().str();
    else if (auto position = dyn_cast<FileLineColRange>(part))
      place = describePosition(position);
    if (!place.empty() && !llvm::is_contained(places, place))
      places.push_back(std::move(place));
    return WalkResult::advance();
  });
  return places;
}

void mlir::amp::removeFoldersFromLocations(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](FileLineColRange place) -> Attribute {
    StringRef file = llvm::sys::path::filename(place.getFilename().getValue());
    return FileLineColRange::get(StringAttr::get(place.getContext(), file),
                                 place.getStartLine(), place.getStartColumn());
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/true);
}
