//===- Units.h - The ops that a policy can tell apart -----------*- C++ -*-===//

#ifndef AMP_ACCURACY_TUNING_UNITS_H
#define AMP_ACCURACY_TUNING_UNITS_H

#include "Accuracy/SwitchedModel.h"
#include "Accuracy/Tuning/PolicyWriter.h"
#include "Accuracy/Tuning/Source.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <set>

namespace mlir::amp {

/// Groups the ops that have a narrow version into units: those of one place
/// and, if they were written so, of one name. An op that only moves data is in
/// none, since it takes the type of its neighbours.
class TuningUnits {
public:
  /// `report` is the compiler's, and tells which norms were folded.
  TuningUnits(ArrayRef<SourceOp> source, ArrayRef<ProbedOp> ops,
              StringRef report);

  size_t size() const { return units.size(); }

  /// The positions of a unit's ops.
  ArrayRef<size_t> getOps(size_t unit) const { return units[unit].ops; }

  /// The ops of these units.
  llvm::BitVector expand(const llvm::BitVector &chosen) const;

  /// The overrides that keep all units but the `narrow` ones in f32. What was
  /// fused into such a unit is denied too, and so stays fused, unless a narrow
  /// unit has fused it as well. For the `overflowing` ones it always is.
  std::vector<Denial> deny(const llvm::BitVector &narrow,
                           const llvm::BitVector &overflowing) const;

  /// The places of the units that are not narrow.
  std::vector<std::string> listDenied(const llvm::BitVector &narrow) const;

private:
  using Names = std::set<std::string>;

  /// What the source has at a place. Ops without one are at the empty place.
  struct Place {
    /// The number of ops of each name, but for containers.
    std::map<std::string, size_t> counts;
    /// The other places of the ops whose first place this is.
    llvm::StringSet<> aliases;
    bool hasContainer = false;
  };

  struct Unit {
    std::string place;
    /// The names in the source that tell it from other units at its place.
    Names names;
    /// The places of what was fused or folded into its ops.
    Names fused;
    SmallVector<size_t> ops;
  };

  void indexSource(ArrayRef<SourceOp> source);
  void group(ArrayRef<ProbedOp> ops);
  void addFoldedNorms(StringRef report);
  void joinUnlocated();

  const Place &getPlace(StringRef place) const;
  Names listNames(StringRef place) const;
  std::string makePattern(StringRef place) const;

  size_t opCount;
  std::vector<Unit> units;
  llvm::StringMap<Place> places;
  /// How many places end in each `:line:column`, with and without a file name.
  llvm::StringMap<size_t> endings;
};

} // namespace mlir::amp

#endif // AMP_ACCURACY_TUNING_UNITS_H
