//===- TensorModel.cpp - Folding across tensor ops ------------------------===//

#include "Transforms/Folding/FoldingModel.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::amp::folding;

namespace {
struct TensorFoldingModel final : FoldingModel {
  std::optional<Rearrangement>
  matchRearrangement(Operation *op) const override {
    using Match = std::optional<Rearrangement>;
    return TypeSwitch<Operation *, Match>(op)
        .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([](auto reshape) {
          Rearrangement match{reshape.getSrc(), std::nullopt, {}};
          llvm::append_range(match.groups, reshape.getReassociationIndices());
          return match;
        })
        .Case([](tensor::CastOp cast) -> Match {
          TensorType type = cast.getType();
          if (!type.hasRank() || !cast.getSource().getType().hasRank())
            return std::nullopt;
          return Rearrangement{
              cast.getSource(), llvm::to_vector(llvm::seq(type.getRank())), {}};
        })
        .Default([](Operation *) { return std::nullopt; });
  }

  bool readsElements(OpOperand &use) const override {
    return !isa<tensor::DimOp>(use.getOwner());
  }
};
} // namespace

const FoldingModel &mlir::amp::folding::getTensorFoldingModel() {
  static const TensorFoldingModel model;
  return model;
}
