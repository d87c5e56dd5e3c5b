//===- ChannelIndex.cpp - Positions as functions of a channel -------------===//

#include "Transforms/Folding/ChannelIndex.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::amp::folding;

/// Splits a row-major position in `shape` into one position per dimension.
static SmallVector<AffineExpr> splitPosition(AffineExpr position,
                                             ArrayRef<int64_t> shape) {
  SmallVector<AffineExpr> parts(shape.size());
  for (size_t dimension : llvm::reverse(llvm::seq(shape.size()))) {
    if (dimension == 0) {
      parts[dimension] = position;
    } else if (position && shape[dimension] > 0) {
      parts[dimension] = position % shape[dimension];
      position = position.floorDiv(shape[dimension]);
    } else {
      break;
    }
  }
  return parts;
}

/// The inverse of `splitPosition`.
static AffineExpr joinPositions(ArrayRef<AffineExpr> parts,
                                ArrayRef<int64_t> shape) {
  AffineExpr position = parts.front();
  for (auto [part, size] : llvm::drop_begin(llvm::zip_equal(parts, shape))) {
    if (!position || !part || ShapedType::isDynamic(size))
      return nullptr;
    position = position * size + part;
  }
  return position;
}

ChannelIndex ChannelIndex::get(ShapedType type, ArrayRef<int64_t> dimensions,
                               ArrayRef<int64_t> channelShape) {
  SmallVector<AffineExpr> positions(type.getRank());
  SmallVector<AffineExpr> parts =
      splitPosition(getAffineDimExpr(0, type.getContext()), channelShape);
  for (auto [dimension, part] : llvm::zip_equal(dimensions, parts))
    positions[dimension] = part;
  return ChannelIndex(positions).clampTo(type);
}

bool ChannelIndex::isFixed() const {
  return !llvm::is_contained(positions, AffineExpr());
}

bool ChannelIndex::dependsOnChannel() const {
  return llvm::any_of(positions, [](AffineExpr position) {
    return position && position.isFunctionOfDim(0);
  });
}

AffineExpr ChannelIndex::getOffset(ShapedType type) const {
  if (positions.empty())
    return getAffineConstantExpr(0, type.getContext());
  return simplifyAffineExpr(joinPositions(positions, type.getShape()),
                            /*numDims=*/1, /*numSymbols=*/0);
}

ChannelIndex ChannelIndex::clampTo(ShapedType type) const {
  ChannelIndex result = *this;
  for (auto [position, size] :
       llvm::zip_equal(result.positions, type.getShape()))
    if (size == 1)
      position = getAffineConstantExpr(0, type.getContext());
  return result;
}

ChannelIndex ChannelIndex::permute(ArrayRef<int64_t> permutation) const {
  return ChannelIndex(applyPermutation(positions, permutation));
}

ChannelIndex ChannelIndex::shift(ArrayRef<int64_t> offsets) const {
  ChannelIndex result = *this;
  for (auto [position, offset] : llvm::zip_equal(result.positions, offsets))
    if (position)
      position = position + offset;
  return result;
}

/// Pairs the shortest runs of dimensions that have equally many elements, from
/// the last ones up to a dynamic size. The positions before that are free.
ChannelIndex ChannelIndex::regroup(ArrayRef<int64_t> from,
                                   ArrayRef<int64_t> to) const {
  ChannelIndex result(SmallVector<AffineExpr>(to.size()));
  while (!from.empty() && !to.empty()) {
    size_t numFrom = 1, numTo = 1;
    int64_t fromSize = from.back(), toSize = to.back();
    while (fromSize != toSize || fromSize <= 0) {
      bool growsFrom = fromSize < toSize;
      ArrayRef<int64_t> rest =
          growsFrom ? from.drop_back(numFrom++) : to.drop_back(numTo++);
      if (fromSize <= 0 || toSize <= 0 || rest.empty() || rest.back() <= 0)
        return result;
      (growsFrom ? fromSize : toSize) *= rest.back();
    }
    AffineExpr joined =
        joinPositions(getPositions().slice(from.size() - numFrom, numFrom),
                      from.take_back(numFrom));
    llvm::copy(splitPosition(joined, to.take_back(numTo)),
               result.positions.begin() + (to.size() - numTo));
    from = from.drop_back(numFrom);
    to = to.drop_back(numTo);
  }
  return result;
}

ChannelIndex
ChannelIndex::reshape(ShapedType from, ShapedType to,
                      ArrayRef<ReassociationIndices> groups) const {
  if (groups.empty())
    return clampTo(from).regroup(from.getShape(), to.getShape()).clampTo(to);
  ChannelIndex result;
  for (auto [dimension, group] : llvm::enumerate(groups)) {
    if (from.getRank() > to.getRank())
      result.positions.push_back(
          joinPositions(getPositions().slice(group.front(), group.size()),
                        from.getShape().slice(group.front(), group.size())));
    else
      result.positions.append(
          splitPosition(positions[dimension],
                        to.getShape().slice(group.front(), group.size())));
  }
  return result.clampTo(to);
}

AffineMap ChannelIndex::getKey(MLIRContext *context) const {
  SmallVector<AffineExpr> results = positions;
  llvm::replace(results, AffineExpr(), getAffineSymbolExpr(0, context));
  return AffineMap::get(/*dimCount=*/1, /*symbolCount=*/1, results, context);
}

SmallVector<int64_t>
mlir::amp::folding::evaluateForChannels(AffineExpr expression,
                                        int64_t numChannels) {
  SmallVector<int64_t> values = llvm::to_vector(llvm::seq(numChannels));
  if (isa<AffineDimExpr>(expression))
    return values;
  auto map = AffineMap::get(/*dimCount=*/1, /*symbolCount=*/0, expression);
  for (int64_t &value : values)
    value = map.compose(ArrayRef(value)).front();
  return values;
}
