//===- Verifiers.cpp - Checks that ops share with their gradients ---------===//

#include "Dialect/Dnn/Verifiers.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::dnn;

static ArrayRef<int64_t> getShapeOf(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

LogicalResult mlir::dnn::verifyOperands(Operation *op) {
  for (Type type : op->getOperandTypes())
    if (cast<ShapedType>(type).getRank() > kMaxRank)
      return op->emitOpError("takes at most ") << kMaxRank << " dimensions";
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
      llvm::any_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return op->emitOpError("cannot mix tensors and memrefs");
  return success();
}

LogicalResult mlir::dnn::verifyShapes(Operation *op, ArrayRef<int64_t> expected,
                                      ArrayRef<NamedOperand> operands) {
  for (auto [name, value] : operands) {
    if (!value || succeeded(verifyCompatibleShape(getShapeOf(value), expected)))
      continue;
    auto type = cast<ShapedType>(value.getType());
    return op->emitOpError("expects ")
           << name << " of type " << type.clone(expected) << ", not " << type;
  }
  return success();
}

/// The extent of a dilated window, unless it overflows.
static std::optional<int64_t> getSpan(int64_t window, int64_t dilation) {
  return llvm::checkedMulAdd<int64_t>(window - 1, dilation, 1);
}

/// Checks the attributes and the result's shape. `channels` is the result's, or
/// the source's if it is absent.
static LogicalResult verifyWindow(const Sliding &sliding,
                                  ArrayRef<int64_t> window, Value source,
                                  NamedOperand result,
                                  std::optional<int64_t> channels) {
  Operation *op = sliding.op;
  auto expected = llvm::to_vector(getShapeOf(source));
  auto rank = static_cast<int64_t>(expected.size());
  if (rank < 3 || rank > 5)
    return op->emitOpError("expects a source with 1 to 3 spatial dimensions");
  for (ArrayRef<int64_t> values : {window, sliding.strides, sliding.dilations,
                                   sliding.padsBegin, sliding.padsEnd})
    if (static_cast<int64_t>(values.size()) != rank - 2)
      return op->emitOpError("expects a window, strides, dilations and pads "
                             "for ")
             << rank - 2 << " spatial dimensions";

  SmallVector<int64_t> order = getImageOrder(sliding.layout, rank);
  expected[order[1]] = channels.value_or(expected[order[1]]);
  for (auto [index, dimension] : llvm::enumerate(llvm::drop_begin(order, 2))) {
    int64_t &size = expected[dimension];
    if (ShapedType::isDynamic(size) || ShapedType::isDynamic(window[index])) {
      size = ShapedType::kDynamic;
      continue;
    }
    std::optional<int64_t> span =
        getSpan(window[index], sliding.dilations[index]);
    std::optional<int64_t> padded =
        llvm::checkedAdd(size, sliding.padsBegin[index]);
    if (padded)
      padded = llvm::checkedAdd(*padded, sliding.padsEnd[index]);
    if (window[index] == 0 || !span || !padded || *span > *padded)
      return op->emitOpError(
                 "has a window that does not fit spatial dimension ")
             << index;
    size = (*padded - *span) / sliding.strides[index] + 1;
  }
  return verifyShapes(op, expected, result);
}

LogicalResult mlir::dnn::verifyConvolution(const Sliding &sliding,
                                           uint64_t groupCount, Value source,
                                           Value weights, NamedOperand result) {
  Operation *op = sliding.op;
  if (failed(verifyOperands(op)))
    return failure();
  ArrayRef<int64_t> image = getShapeOf(source), filter = getShapeOf(weights);
  if (filter.size() < 3 || filter.size() != image.size())
    return op->emitOpError(
        "expects a source and weights of one rank, at least 3");
  if (failed(verifyWindow(sliding, filter.drop_front(2), source, result,
                          filter[0])))
    return failure();

  auto groups = static_cast<int64_t>(groupCount);
  int64_t channels = image[getChannelDimension(
      sliding.layout, static_cast<int64_t>(image.size()))];
  for (int64_t count : {channels, filter[0]})
    if (!ShapedType::isDynamic(count) && count % groups != 0)
      return op->emitOpError("cannot split ")
             << count << " channels into " << groups << " groups";
  if (!ShapedType::isDynamic(channels) && !ShapedType::isDynamic(filter[1]) &&
      channels / groups != filter[1])
    return op->emitOpError("has ")
           << channels / groups
           << " source channels per group, but weights for " << filter[1];
  return success();
}

LogicalResult mlir::dnn::verifyPooling(const Sliding &sliding,
                                       ArrayRef<int64_t> window, Value source,
                                       NamedOperand result) {
  if (failed(verifyOperands(sliding.op)) ||
      failed(verifyWindow(sliding, window, source, result, std::nullopt)))
    return failure();
  for (auto [size, dilation, begin, end] : llvm::zip_equal(
           window, sliding.dilations, sliding.padsBegin, sliding.padsEnd))
    if (std::max(begin, end) >= getSpan(size, dilation).value_or(0))
      return sliding.op->emitOpError(
          "expects each pad to be smaller than the window");
  return success();
}

LogicalResult mlir::dnn::verifyBatchNorm(Operation *op, Layout layout,
                                         Value source,
                                         ArrayRef<NamedOperand> vectors,
                                         ArrayRef<NamedOperand> images) {
  ArrayRef<int64_t> shape = getShapeOf(source);
  auto rank = static_cast<int64_t>(shape.size());
  if (rank < 2 || rank > 5)
    return op->emitOpError("expects a source of rank 2 to 5");
  int64_t channels = shape[getChannelDimension(layout, rank)];
  return success(succeeded(verifyOperands(op)) &&
                 succeeded(verifyShapes(op, channels, vectors)) &&
                 succeeded(verifyShapes(op, shape, images)));
}
