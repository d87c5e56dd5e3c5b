//===- OpModelTest.cpp - Models that an embedder registers ----------------===//

#include "amp/Precision/OpModel.h"
#include "Fixture.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

/// A product that reads any one type, and writes f32.
struct ProductModel : OpModel {
  void describe(Operation *op, OpDescriber &describer) const override {
    OpOperand &left = op->getOpOperand(0), &right = op->getOpOperand(1);
    describer.define(
        op->getResult(0),
        describer.apply(OpKind::Contraction,
                        {describer.read(left), describer.read(right)}));
    describer.tie({&left, &right});
  }

  void updateTypes(Operation *op, OpBuilder &builder) const override {
    op->setAttr("mixed", builder.getUnitAttr());
  }

  Value createCast(Value value, FloatType type, Location location,
                   OpBuilder &builder) const override {
    Type result = cast<ShapedType>(value.getType()).clone(type);
    return builder
        .create(location, builder.getStringAttr("my.cast"), value, result)
        ->getResult(0);
  }
};

/// Ties nothing, so the op stays as it is.
struct UntouchedModel : OpModel {
  void describe(Operation *, OpDescriber &describer) const override {
    describer.markScalarBody();
  }
};

struct OpModelTest : PrecisionTest {
  template <typename Model>
  void add(StringRef name) {
    registerOpModel(context.getLoadedDialect<AmpDialect>(), name,
                    std::make_shared<Model>());
  }
};

} // namespace

constexpr StringLiteral kForeignProduct = R"(
  !t = tensor<4x4xf32>
  func.func @main(%x: !t) -> !t {
    %y = "my.product"(%x, %x) : (!t, !t) -> !t
    return %y : !t
  })";

TEST_F(OpModelTest, NarrowsAnUnregisteredOp) {
  add<ProductModel>("my.product");
  std::string result = narrow(kForeignProduct);
  EXPECT_TRUE(StringRef(result).contains(
      R"(%0 = "my.cast"(%arg0) : (tensor<4x4xf32>) -> tensor<4x4xbf16>)"))
      << result;
  EXPECT_TRUE(StringRef(result).contains(R"("my.product"(%0, %0) {mixed})"))
      << result;
}

TEST_F(OpModelTest, BelongsToOneContext) {
  MLIRContext other(MLIRContext::Threading::DISABLED);
  registerOpModel(other.getOrLoadDialect<AmpDialect>(), "my.product",
                  std::make_shared<ProductModel>());
  EXPECT_TRUE(StringRef(narrow(kForeignProduct))
                  .contains(R"("my.product"(%arg0, %arg0))"));
}

TEST_F(OpModelTest, IsAddedByADialectExtension) {
  DialectRegistry registry;
  registry.addExtension(+[](MLIRContext *, AmpDialect *dialect) {
    registerOpModel(dialect, "my.product", std::make_unique<ProductModel>());
  });
  context.appendDialectRegistry(registry);
  EXPECT_TRUE(StringRef(narrow(kForeignProduct)).contains("my.cast"));
}

TEST_F(OpModelTest, GetsTheSafetyRules) {
  add<ProductModel>("my.product");
  constexpr StringLiteral kLargeWeights = R"(
    !t = tensor<4x4xf32>
    func.func @main(%x: !t) -> !t {
      %w = arith.constant dense<70000.5> : !t
      %y = "my.product"(%x, %w) : (!t, !t) -> !t
      return %y : !t
    })";
  EXPECT_TRUE(StringRef(narrow(kLargeWeights, "bf16")).contains("my.cast"));
  EXPECT_TRUE(StringRef(narrow(kLargeWeights, "f16"))
                  .contains(R"("my.product"(%arg0, %cst))"));
}

TEST_F(OpModelTest, ReplacesABuiltInModel) {
  constexpr StringLiteral kMatmul = R"(
    !t = tensor<4x4xf32>
    func.func @main(%x: !t) -> !t {
      %y = linalg.matmul ins(%x, %x : !t, !t) outs(%x : !t) -> !t
      return %y : !t
    })";
  EXPECT_TRUE(StringRef(narrow(kMatmul)).contains("bf16"));
  add<UntouchedModel>("linalg.matmul");
  EXPECT_TRUE(StringRef(narrow(kMatmul)).contains("ins(%arg0, %arg0 :"));
}
