//===- Locations.h - Locations as plain text --------------------*- C++ -*-===//

#ifndef AMP_LIB_SUPPORT_LOCATIONS_H
#define AMP_LIB_SUPPORT_LOCATIONS_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::amp {

/// A short form for messages and profiles: the outermost name in `location`,
/// such as a module's path, or else its first `file:line:column`.
std::string describeLocation(Location location);

/// Every name and `file:line:column` in `location`, also in its fused parts and
/// call sites.
SmallVector<std::string> listPlaces(Location location);

/// Leaves only the last part of each file's path, in all that `root` holds.
void removeFoldersFromLocations(Operation *root);

} // namespace mlir::amp

#endif // AMP_LIB_SUPPORT_LOCATIONS_H
