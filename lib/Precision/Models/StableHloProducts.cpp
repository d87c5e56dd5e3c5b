//===- StableHloProducts.cpp - Models of StableHLO's contractions ---------===//
//
// A product may have narrow operands and an f32 result, which is then its
// accumulator. So the result is in no group.
//
//===----------------------------------------------------------------------===//

#include "Precision/Models/StableHlo.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::amp;

static ArrayRef<int64_t> getHloShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

/// The items of the first list in square brackets in `text`.
static SmallVector<StringRef> splitFirstList(StringRef text) {
  SmallVector<StringRef> items;
  text.split('[').second.split(']').first.split(items, ',', /*MaxSplit=*/-1,
                                                /*KeepEmpty=*/false);
  for (StringRef &item : items)
    item = item.trim();
  return items;
}

/// The dimension that a convolution's `numbers` give as `field` in their raw
/// form, or else as `letter` in the layout of `operand`.
static std::optional<size_t> findConvolutionDimension(StringRef numbers,
                                                      StringRef field,
                                                      unsigned operand,
                                                      StringRef letter) {
  size_t dimension = 0;
  if (!numbers.split(field).second.ltrim(" =").consumeInteger(10, dimension))
    return dimension;
  SmallVector<StringRef> layout =
      splitFirstList(operand == 0 ? numbers : numbers.split(']').second);
  if (!llvm::is_contained(layout, letter))
    return std::nullopt;
  return llvm::find(layout, letter) - layout.begin();
}

/// Whether the user has said how exact the product is to be.
static bool hasChosenPrecision(Operation *op) {
  if (op->hasAttr("algorithm"))
    return true;
  Attribute config = op->getAttr("precision_config");
  if (!config)
    return false;
  auto choices = dyn_cast<ArrayAttr>(config);
  return !choices || llvm::any_of(choices, [](Attribute choice) {
    return !StringRef(hlo::getText(choice)).contains("DEFAULT");
  });
}

namespace {

class HloProductModel : public hlo::Model {
public:
  explicit HloProductModel(unsigned numOperands = 2)
      : numOperands(numOperands) {}

  bool isWellFormed(Operation *op) const final {
    return getProductSizes(op).has_value();
  }

  std::optional<SmallVector<int64_t>>
  getProductSizes(Operation *op) const final {
    if (!hlo::hasSignature(op, numOperands))
      return std::nullopt;
    std::optional<SmallVector<int64_t>> sizes = getSummedSizes(op);
    if (sizes)
      llvm::append_range(*sizes, getHloShape(op->getResult(0)));
    return sizes;
  }

  void describeWellFormed(Operation *op, OpDescriber &describer) const final {
    OpOperand &left = op->getOpOperand(0), &right = op->getOpOperand(1);
    Value result = op->getResult(0);
    hlo::describeIndices(op->getOpOperands().drop_front(2), describer);

    OpKind kind = getKind(op);
    Term term = describer.apply(kind == OpKind::Sum ? OpKind::Multiply : kind,
                                {describer.read(left), describer.read(right)});
    describer.define(result,
                     kind == OpKind::Sum ? describer.apply(kind, term) : term);
    if (kind == OpKind::Contraction && hasFloatElements(result) &&
        !getElementTypeOrSelf(result).isF64() && !hasChosenPrecision(op))
      describer.tie({&left, &right});
  }

  SmallVector<ProductFactor, 2> getFactors(Operation *op) const final {
    if (!isWellFormed(op) || hasChosenPrecision(op))
      return {};
    return getWellFormedFactors(op);
  }

protected:
  virtual SmallVector<ProductFactor, 2>
  getWellFormedFactors(Operation *op) const = 0;

  /// The sizes that each result sums over, or nothing if `op` is malformed.
  virtual std::optional<SmallVector<int64_t>>
  getSummedSizes(Operation *op) const = 0;

  virtual OpKind getKind(Operation *) const { return OpKind::Contraction; }

private:
  unsigned numOperands;
};

struct HloDotGeneralModel : HloProductModel {
  std::optional<SmallVector<int64_t>>
  getSummedSizes(Operation *op) const override {
    Attribute numbers = op->getAttr("dot_dimension_numbers");
    if (!numbers)
      return std::nullopt;
    std::string text = hlo::getText(numbers);
    ArrayRef<int64_t> shape = getHloShape(op->getOperand(0));
    SmallVector<int64_t> sizes;
    for (StringRef item : splitFirstList(
             StringRef(text).split("lhs_contracting_dimensions").second)) {
      size_t dimension = 0;
      if (item.getAsInteger(10, dimension) || dimension >= shape.size())
        return std::nullopt;
      sizes.push_back(shape[dimension]);
    }
    return sizes;
  }

  SmallVector<ProductFactor, 2>
  getWellFormedFactors(Operation *op) const override {
    std::string text = hlo::getText(op->getAttr("dot_dimension_numbers"));
    SmallVector<ProductFactor, 2> factors;
    constexpr StringRef kKeys[] = {"lhs_contracting_dimensions",
                                   "rhs_contracting_dimensions"};
    for (auto [operand, key] : llvm::zip(op->getOpOperands(), kKeys)) {
      SmallVector<StringRef> summed =
          splitFirstList(StringRef(text).split(key).second);
      int64_t axis = 0;
      if (summed.empty() || summed.back().getAsInteger(10, axis))
        return {};
      factors.push_back({&operand, axis});
    }
    factors[1].mayBeWeights = getHloShape(op->getOperand(1)).size() <= 2;
    return factors;
  }

  /// An outer product sums nothing, and a row-by-row dot product, such as a
  /// variance, reuses nothing. Neither gains from narrow operands.
  OpKind getKind(Operation *op) const override {
    size_t numSummed =
        getSummedSizes(op).value_or(SmallVector<int64_t>()).size();
    if (numSummed == 0)
      return OpKind::Multiply;
    size_t rank = getHloShape(op->getResult(0)).size() + numSummed;
    bool reusesNothing = llvm::all_of(op->getOperands(), [&](Value operand) {
      return getHloShape(operand).size() == rank;
    });
    return reusesNothing ? OpKind::Sum : OpKind::Contraction;
  }
};

struct HloDotModel : HloDotGeneralModel {
  std::optional<SmallVector<int64_t>>
  getSummedSizes(Operation *op) const override {
    ArrayRef<int64_t> shape = getHloShape(op->getOperand(0));
    if (shape.empty())
      return std::nullopt;
    return SmallVector<int64_t>{shape.back()};
  }

  SmallVector<ProductFactor, 2>
  getWellFormedFactors(Operation *op) const override {
    return {{&op->getOpOperand(0), getHloShape(op->getOperand(0)).size() - 1},
            {&op->getOpOperand(1), 0, 1, true}};
  }
};

struct HloConvolutionModel : HloProductModel {
  using HloProductModel::HloProductModel;

  /// Reads the kernel's layout from `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`,
  /// or from the `raw` form, which names each field.
  std::optional<SmallVector<int64_t>>
  getSummedSizes(Operation *op) const override {
    Attribute numbers = op->getAttr("dimension_numbers");
    if (!numbers)
      return std::nullopt;
    std::optional<size_t> outputs = findConvolutionDimension(
        hlo::getText(numbers), "kernel_output_feature_dimension", 1, "o");
    SmallVector<int64_t> sizes(getHloShape(op->getOperand(1)));
    if (!outputs || *outputs >= sizes.size())
      return std::nullopt;
    sizes.erase(sizes.begin() + *outputs);
    return sizes;
  }

  SmallVector<ProductFactor, 2>
  getWellFormedFactors(Operation *op) const override {
    std::string text = hlo::getText(op->getAttr("dimension_numbers"));
    std::optional<size_t> source =
        findConvolutionDimension(text, " input_feature_dimension", 0, "f");
    std::optional<size_t> kernel = findConvolutionDimension(
        text, "kernel_input_feature_dimension", 1, "i");
    if (!source || !kernel)
      return {};
    auto groups = op->getAttrOfType<IntegerAttr>("feature_group_count");
    return {{&op->getOpOperand(0), source,
             groups ? groups.getValue().getSExtValue() : 1},
            {&op->getOpOperand(1), kernel, 1, true}};
  }
};

} // namespace

void hlo::addProductModels(ModelTable &models) {
  models["stablehlo.dot"] = std::make_shared<HloDotModel>();
  models["stablehlo.dot_general"] = std::make_shared<HloDotGeneralModel>();
  models["stablehlo.convolution"] = std::make_shared<HloConvolutionModel>();
  models["stablehlo.dynamic_conv"] = std::make_shared<HloConvolutionModel>(3);
}
