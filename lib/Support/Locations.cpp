//===- Locations.cpp - Locations as plain text ----------------------------===//

#include "Support/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

std::string mlir::amp::describeLocation(Location location) {
  if (auto name = location->findInstanceOf<NameLoc>())
    return name.getName().str();
  if (auto place = location->findInstanceOf<FileLineColRange>())
    return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                         place.getStartLine(), place.getStartColumn());
  return "unknown location";
}
