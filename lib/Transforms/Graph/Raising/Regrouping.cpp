//===- Regrouping.cpp - From loops to a primitive's dimensions ------------===//

#include "Transforms/Graph/Raising/Regrouping.h"
#include "Transforms/Graph/Tensors.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::amp;

std::optional<IndexedTensor> IndexedTensor::get(OpOperand &operand) {
  AffineMap map = cast<linalg::LinalgOp>(operand.getOwner())
                      .getMatchingIndexingMap(&operand);
  if (!isa<RankedTensorType>(operand.get().getType()) ||
      !map.isProjectedPermutation())
    return std::nullopt;
  IndexedTensor indexed{operand.get(), {}};
  for (unsigned dimension : llvm::seq(map.getNumResults()))
    indexed.loops.push_back(map.getDimPosition(dimension));
  return indexed;
}

static SmallVector<int64_t>
concatenateMembers(ArrayRef<SmallVector<int64_t>> members) {
  SmallVector<int64_t> all;
  for (const SmallVector<int64_t> &each : members)
    all.append(each);
  return all;
}

/// Lists the groups as the tensor stores them. Empty groups keep their places.
static SmallVector<int64_t>
getStoredGroupOrder(ArrayRef<SmallVector<int64_t>> members) {
  auto order = llvm::to_vector(llvm::seq<int64_t>(members.size()));
  auto isPresent = [&](int64_t group) { return !members[group].empty(); };
  auto present = llvm::filter_to_vector(order, isPresent);
  llvm::sort(present, [&](int64_t lhs, int64_t rhs) {
    return members[lhs].front() < members[rhs].front();
  });
  const int64_t *next = present.begin();
  for (int64_t &group : order)
    if (isPresent(group))
      group = *next++;
  return order;
}

Regrouping::Regrouping(const IndexedTensor &indexed, ArrayRef<LoopList> groups,
                       bool mayPermute)
    : type(getTensorType(indexed.tensor)),
      positions(llvm::to_vector(llvm::seq<int64_t>(groups.size()))) {
  for (const LoopList &group : groups) {
    members.emplace_back();
    for (int64_t loop : group)
      if (indexed.uses(loop))
        members.back().push_back(llvm::find(indexed.loops, loop) -
                                 indexed.loops.begin());
  }
  if (mayPermute) {
    SmallVector<int64_t> order = getStoredGroupOrder(members);
    auto stored = applyPermutation(members, order);
    // oneDNN's kernels need rows or columns to be contiguous.
    bool isMatrixInnermost = order.back() + 2 >= std::ptrdiff_t(order.size());
    if (isMatrixInnermost && llvm::is_sorted(concatenateMembers(stored))) {
      members = stored;
      positions = invertPermutationVector(order);
    }
  }

  permutation = concatenateMembers(members);
  int64_t start = 0;
  for (const SmallVector<int64_t> &each : members) {
    int64_t end = start + static_cast<int64_t>(each.size());
    if (!each.empty())
      reassociation.push_back(llvm::to_vector<2>(llvm::seq(start, end)));
    start = end;
  }
}

std::optional<int64_t> Regrouping::getOriginalDimension(size_t group) const {
  const SmallVector<int64_t> &dimensions = members[positions[group]];
  if (dimensions.size() != 1)
    return std::nullopt;
  return dimensions.front();
}

bool Regrouping::canUndo() const {
  return llvm::all_of(members, [&](ArrayRef<int64_t> dimensions) {
    return llvm::count_if(dimensions, [&](int64_t dimension) {
             return type.isDynamicDim(dimension);
           }) <= 1;
  });
}

Value Regrouping::apply(OpBuilder &builder, Location location,
                        Value value) const {
  value = createTranspose(builder, location, value, permutation);
  if (reassociation.size() != permutation.size())
    value = builder.createOrFold<tensor::CollapseShapeOp>(location, value,
                                                          reassociation);
  const int64_t *size = getTensorType(value).getShape().begin();
  SmallVector<int64_t> shape;
  for (const SmallVector<int64_t> &each : members)
    shape.push_back(each.empty() ? 1 : *size++);
  return reshapeUnitDimensions(builder, location, value, shape);
}

Value Regrouping::undo(OpBuilder &builder, Location location,
                       Value value) const {
  SmallVector<int64_t> shape;
  for (auto [each, size] :
       llvm::zip_equal(members, getTensorType(value).getShape()))
    if (!each.empty())
      shape.push_back(size);
  value = reshapeUnitDimensions(builder, location, value, shape);
  if (reassociation.size() != permutation.size())
    value = tensor::ExpandShapeOp::create(
        builder, location,
        type.clone(applyPermutation(type.getShape(), permutation)), value,
        reassociation);
  return createTranspose(builder, location, value,
                         invertPermutationVector(permutation));
}
