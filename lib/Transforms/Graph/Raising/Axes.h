//===- Axes.h - Symbolic indices that survive reshapes ----------*- C++ -*-===//

#ifndef AMP_TRANSFORMS_GRAPH_RAISING_AXES_H
#define AMP_TRANSFORMS_GRAPH_RAISING_AXES_H

#include "mlir/IR/Builders.h"

namespace mlir::amp {

/// An index that runs over a range. An `AxisTable` says which.
using Axis = unsigned;

/// Axes, from the outermost to the innermost.
using AxisList = SmallVector<Axis, 6>;

/// An axis is an atom, or the row-major combination of other axes. A reshape
/// only joins axes or splits them, so two ways to one element give the same
/// atoms. Axes of size 1 have none, and no axis has two of dynamic size.
class AxisTable {
public:
  /// A variable is an axis that is reduced, and so may be renamed by `unify`.
  Axis create(int64_t size, bool isVariable = false);

  int64_t getSize(Axis axis) const { return entries[axis].size; }
  SmallVector<int64_t> getShape(ArrayRef<Axis> axes) const;

  /// The atoms as of now: a later `split` or `unify` may refine them.
  AxisList getAtoms(ArrayRef<Axis> axes) const;

  /// Whether both have the same atoms, in any order, and none of them twice.
  bool isPermutation(ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) const;

  /// Whether they have an atom in common.
  bool overlaps(ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) const;

  std::optional<Axis> join(ArrayRef<Axis> axes);

  /// The axes of `sizes` that join to `axis`. Nothing if they cut across atoms.
  std::optional<AxisList> split(Axis axis, ArrayRef<int64_t> sizes);

  /// Makes `inner` the same as `outer` by renaming its variables, if that can
  /// be done. A failure may leave some of them renamed.
  bool unify(Axis inner, Axis outer);

  /// Reshapes and transposes a tensor whose dimensions are `from`, so that they
  /// are `to`. One must be a permutation of the other.
  Value rearrange(OpBuilder &builder, Location location, Value tensor,
                  ArrayRef<Axis> from, ArrayRef<Axis> to) const;

private:
  struct Entry {
    int64_t size;
    bool isVariable;
    AxisList parts;
  };

  std::optional<Axis> take(AxisList &atoms, int64_t size, bool fromFront);

  SmallVector<Entry, 16> entries;
};

} // namespace mlir::amp

#endif // AMP_TRANSFORMS_GRAPH_RAISING_AXES_H
