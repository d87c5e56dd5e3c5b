//===- Axes.cpp - Symbolic indices that survive reshapes ------------------===//

#include "Transforms/Graph/Raising/Axes.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::amp;

Axis AxisTable::create(int64_t size, bool isVariable) {
  entries.push_back({size, isVariable, {}});
  return entries.size() - 1;
}

SmallVector<int64_t> AxisTable::getShape(ArrayRef<Axis> axes) const {
  return llvm::map_to_vector(axes, [&](Axis axis) { return getSize(axis); });
}

AxisList AxisTable::getAtoms(ArrayRef<Axis> axes) const {
  AxisList atoms;
  AxisList pending(llvm::reverse(axes));
  while (!pending.empty()) {
    Axis axis = pending.pop_back_val();
    const Entry &entry = entries[axis];
    if (!entry.parts.empty())
      llvm::append_range(pending, llvm::reverse(entry.parts));
    else if (entry.size != 1)
      atoms.push_back(axis);
  }
  return atoms;
}

bool AxisTable::isPermutation(ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) const {
  AxisList left = getAtoms(lhs), right = getAtoms(rhs);
  llvm::sort(left);
  llvm::sort(right);
  return left == right && llvm::unique(left) == left.end();
}

bool AxisTable::overlaps(ArrayRef<Axis> lhs, ArrayRef<Axis> rhs) const {
  AxisList right = getAtoms(rhs);
  return llvm::any_of(getAtoms(lhs), [&](Axis atom) {
    return llvm::is_contained(right, atom);
  });
}

std::optional<Axis> AxisTable::join(ArrayRef<Axis> axes) {
  SmallVector<int64_t> shape = getShape(axes);
  auto numDynamic = llvm::count(shape, ShapedType::kDynamic);
  if (numDynamic > 1)
    return std::nullopt;
  Axis joined = create(numDynamic == 1 ? ShapedType::kDynamic
                                       : ShapedType::getNumElements(shape));
  entries[joined].parts.assign(axes.begin(), axes.end());
  return joined;
}

/// Removes a static `size` from one end of `atoms`, and may cut one in two.
std::optional<Axis> AxisTable::take(AxisList &atoms, int64_t size,
                                    bool fromFront) {
  AxisList taken;
  while (size != 1) {
    if (atoms.empty() || size == 0)
      return std::nullopt;
    Axis *end = fromFront ? atoms.begin() : &atoms.back();
    Axis atom = *end;
    int64_t whole = getSize(atom);
    bool isDynamic = ShapedType::isDynamic(whole);
    if (!isDynamic && size % whole == 0) {
      atoms.erase(end);
    } else if (isDynamic ? atoms.size() == 1 : whole % size == 0) {
      bool isVariable = entries[atom].isVariable;
      Axis piece = create(size, isVariable);
      *end = create(isDynamic ? whole : whole / size, isVariable);
      entries[atom].parts =
          fromFront ? AxisList{piece, *end} : AxisList{*end, piece};
      atom = piece;
    } else {
      return std::nullopt;
    }
    taken.insert(fromFront ? taken.end() : taken.begin(), atom);
    size /= getSize(atom);
  }
  return join(taken);
}

std::optional<AxisList> AxisTable::split(Axis axis, ArrayRef<int64_t> sizes) {
  if (llvm::count(sizes, ShapedType::kDynamic) !=
      (ShapedType::isDynamic(getSize(axis)) ? 1 : 0))
    return std::nullopt;
  // Static sizes come off both ends, and a dynamic one is what is left.
  AxisList atoms = getAtoms(axis), pieces(sizes.size());
  size_t middle = llvm::find(sizes, ShapedType::kDynamic) - sizes.begin();
  for (size_t step = 0; step < sizes.size(); ++step) {
    size_t index = step < middle ? step : sizes.size() - 1 - (step - middle);
    std::optional<Axis> piece = index == middle
                                    ? join(std::exchange(atoms, {}))
                                    : take(atoms, sizes[index], step < middle);
    if (!piece)
      return std::nullopt;
    pieces[index] = *piece;
  }
  if (!atoms.empty())
    return std::nullopt;
  return pieces;
}

bool AxisTable::unify(Axis inner, Axis outer) {
  auto isVariable = [&](Axis atom) { return entries[atom].isVariable; };
  AxisList atoms = getAtoms(inner);
  std::optional<AxisList> pieces = split(outer, getShape(atoms));
  if (!pieces)
    return false;
  for (auto [atom, piece] : llvm::zip_equal(atoms, *pieces))
    if (isVariable(atom) && entries[atom].parts.empty() &&
        llvm::none_of(getAtoms(piece), isVariable))
      entries[atom].parts = {piece};
  return getAtoms(inner) == getAtoms(outer);
}

/// Which atoms make up each of `axes` that has any.
static SmallVector<ReassociationIndices> groupAtoms(const AxisTable &table,
                                                    ArrayRef<Axis> axes) {
  SmallVector<ReassociationIndices> groups;
  int64_t start = 0;
  for (Axis axis : axes) {
    int64_t end = start + static_cast<int64_t>(table.getAtoms(axis).size());
    if (end != start)
      groups.push_back(llvm::to_vector<2>(llvm::seq(start, end)));
    start = end;
  }
  return groups;
}

/// One reshape to a static `shape`, or null if it would take two.
static Value reshapeInOneStep(OpBuilder &builder, Location location,
                              Value tensor, ArrayRef<int64_t> shape) {
  RankedTensorType from = getTensorType(tensor), to = from.clone(shape);
  auto groups = getReassociationIndicesForReshape(from, to);
  if (!groups)
    return {};
  if (to.getRank() < from.getRank())
    return builder.createOrFold<tensor::CollapseShapeOp>(location, to, tensor,
                                                         *groups);
  return builder.createOrFold<tensor::ExpandShapeOp>(location, to, tensor,
                                                     *groups);
}

Value AxisTable::rearrange(OpBuilder &builder, Location location, Value tensor,
                           ArrayRef<Axis> from, ArrayRef<Axis> to) const {
  RankedTensorType type = getTensorType(tensor);
  SmallVector<int64_t> shape = getShape(to);
  AxisList stored = getAtoms(from), wanted = getAtoms(to);
  if (stored == wanted && llvm::equal(type.getShape(), shape))
    return tensor;
  if (stored == wanted && type.hasStaticShape())
    if (Value reshaped = reshapeInOneStep(builder, location, tensor, shape))
      return reshaped;

  SmallVector<int64_t> withoutUnits = getShape(from);
  llvm::erase(withoutUnits, 1);
  tensor = reshapeUnitDimensions(builder, location, tensor, withoutUnits);
  if (stored.size() != withoutUnits.size())
    tensor = builder.createOrFold<tensor::ExpandShapeOp>(
        location, type.clone(getShape(stored)), tensor,
        groupAtoms(*this, from));
  SmallVector<int64_t> permutation;
  for (Axis atom : wanted)
    permutation.push_back(llvm::find(stored, atom) - stored.begin());
  tensor = createTranspose(builder, location, tensor, permutation);
  SmallVector<ReassociationIndices> groups = groupAtoms(*this, to);
  if (groups.size() != wanted.size())
    tensor =
        builder.createOrFold<tensor::CollapseShapeOp>(location, tensor, groups);
  return reshapeUnitDimensions(builder, location, tensor, shape);
}
