//===- ConstantsTest.cpp - FloatConstant on each kind of data -------------===//

#include "Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::amp;

namespace {
class FloatConstantTest : public testing::Test {
protected:
  FloatConstantTest() { context.loadDialect<arith::ArithDialect>(); }

  /// The attribute that `text` spells. `blob` defines the resource `weights`.
  Attribute parse(StringRef text, StringRef blob = "") {
    std::string source =
        ("module attributes {test.value = " + text + "} {}").str();
    if (!blob.empty())
      source += ("{-# dialect_resources: {builtin: {weights: \"0x04000000" +
                 blob + "\"}} #-}")
                    .str();
    return parseSourceString<ModuleOp>(source, &context)
        .get()
        ->getAttr("test.value");
  }

  FloatConstant view(StringRef text, StringRef blob = "") {
    return FloatConstant::get(parse(text, blob)).value();
  }

  static std::vector<double> getElements(const FloatConstant &constant) {
    std::vector<double> elements;
    for (int64_t index : llvm::seq(constant.getType().getNumElements()))
      elements.push_back(constant[index]);
    return elements;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  Builder builder{&context};
};
} // namespace

/// 1.5 and -2, as f32.
constexpr StringLiteral kTwoFloats = "0000C03F000000C0";

TEST_F(FloatConstantTest, ReadsDenseDataOfEachType) {
  for (std::string type : {"f64", "f32", "bf16", "f16"}) {
    FloatConstant constant =
        view("dense<[[1.5, -2.0], [0.0, 96.0]]> : tensor<2x2x" + type + ">");
    EXPECT_FALSE(constant.isSplat());
    EXPECT_EQ(constant.getNumStored(), 4);
    EXPECT_EQ(getElements(constant), (std::vector{1.5, -2.0, 0.0, 96.0}));
  }
}

TEST_F(FloatConstantTest, ReadsASplatAtAnyPosition) {
  FloatConstant constant = view("dense<0.25> : tensor<1000000x1000000xf16>");
  EXPECT_TRUE(constant.isSplat());
  EXPECT_EQ(constant.getNumStored(), 1);
  EXPECT_EQ(constant[999999999999], 0.25);
}

TEST_F(FloatConstantTest, ReadsAResource) {
  FloatConstant constant =
      view("dense_resource<weights> : tensor<2xf32>", kTwoFloats);
  EXPECT_FALSE(constant.isSplat());
  EXPECT_EQ(getElements(constant), (std::vector{1.5, -2.0}));
}

TEST_F(FloatConstantTest, ReadsOnlyTheResultOfAConstantOp) {
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      "%0 = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>\n"
      "%1 = arith.negf %0 : tensor<2xf32>",
      &context);
  Block *body = module->getBody();
  EXPECT_EQ(getElements(FloatConstant::get(body->front().getResult(0)).value()),
            (std::vector{1.0, 2.0}));
  EXPECT_FALSE(FloatConstant::get(body->back().getResult(0)));
}

TEST_F(FloatConstantTest, RefusesElidedData) {
  Attribute elided = parse("dense_resource<__elided__> : tensor<2xf32>");
  EXPECT_FALSE(getConstantBytes(elided));
  EXPECT_FALSE(FloatConstant::get(elided));
}

TEST_F(FloatConstantTest, RefusesAResourceOfTheWrongSize) {
  for (std::string size : {"1", "3"})
    EXPECT_FALSE(FloatConstant::get(parse(
        "dense_resource<weights> : tensor<" + size + "xf32>", kTwoFloats)));
}

TEST_F(FloatConstantTest, RefusesOtherAttributes) {
  EXPECT_FALSE(FloatConstant::get(Attribute()));
  for (StringRef text : {"1.0 : f32", "dense<1> : tensor<2xi32>",
                         "dense<1.0> : tensor<2xf8E5M2>",
                         "sparse<[[0]], [1.0]> : tensor<2xf32>"})
    EXPECT_FALSE(FloatConstant::get(parse(text))) << text.str();
}

// bf16 has steps of 2 here, so both odd numbers are ties.
TEST_F(FloatConstantTest, ConvertsToNearestEven) {
  EXPECT_EQ(view("dense<[257.0, 259.0, 257.5]> : tensor<3xf32>")
                .convert(builder.getBF16Type()),
            parse("dense<[256.0, 260.0, 258.0]> : tensor<3xbf16>"));
}

TEST_F(FloatConstantTest, ConvertsASplatToASplat) {
  EXPECT_EQ(view("dense<0.25> : tensor<1000000x1000000xf32>")
                .convert(builder.getF16Type()),
            parse("dense<0.25> : tensor<1000000x1000000xf16>"));
}

TEST_F(FloatConstantTest, ConvertsAnEmptyConstant) {
  EXPECT_EQ(view("dense<> : tensor<0x2xf32>").convert(builder.getF16Type()),
            parse("dense<> : tensor<0x2xf16>"));
}

TEST_F(FloatConstantTest, DerivesANewResourceFromAResource) {
  FloatConstant original =
      view("dense_resource<weights> : tensor<2xf32>", kTwoFloats);
  auto type = RankedTensorType::get({2, 2}, builder.getF16Type());
  Attribute derived =
      original.derive(type, [&](int64_t i) { return 2 * original[i / 2]; });
  EXPECT_TRUE(isa<DenseResourceElementsAttr>(derived));
  FloatConstant result = FloatConstant::get(derived).value();
  EXPECT_EQ(result.getType(), type);
  EXPECT_EQ(getElements(result), (std::vector{3.0, 3.0, -4.0, -4.0}));
  EXPECT_EQ(getElements(original), (std::vector{1.5, -2.0}));
}
