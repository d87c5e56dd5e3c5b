//===- SwitchedModelTest.cpp - Both versions of each op -------------------===//

#include "Accuracy/SwitchedModel.h"
#include "Engine/Elements.h"
#include "Engine/StateCopies.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileUtilities.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace mlir::amp;

namespace {

using Numbers = std::vector<double>;

template <typename T>
T orDie(llvm::Expected<T> value) {
  return llvm::ExitOnError()(std::move(value));
}

double roundToHalf(double value) {
  APFloat number(value);
  bool isInexact = false;
  number.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &isInexact);
  return number.convertToDouble();
}

Array makeFloats(ArrayRef<int64_t> shape, const Numbers &values) {
  Array array =
      orDie(allocateArray({ElementType::F32, llvm::to_vector(shape)}));
  llvm::transform(values, static_cast<float *>(array.data),
                  [](double value) { return static_cast<float>(value); });
  return array;
}

Array makeScalar(ElementType type, int value) {
  Array array = orDie(allocateArray({type, {}}));
  EXPECT_TRUE(succeeded(storeNumber(array, 0, value)));
  return array;
}

Numbers listNumbers(ArrayRef<Array> arrays) {
  Numbers values;
  for (const Array &array : arrays)
    for (int64_t index : llvm::seq(array.type.getNumElements()))
      values.push_back(static_cast<double>(loadNumber(array, index)));
  return values;
}

double measureDistance(const Numbers &left, const Numbers &right) {
  double squares = 0;
  for (auto [first, second] : llvm::zip_equal(left, right))
    squares += (first - second) * (first - second);
  return std::sqrt(squares);
}

class SwitchedModelTest : public testing::Test {
protected:
  void compile(std::string text, std::string type) {
    source = std::move(text);
    options.type = std::move(type);
    options.onNotice = [](StringRef) {};
    model = orDie(SwitchedModel::compile({source, "test.mlir"}, options));
    statistics.assign(model->getOps().size(), {});
  }

  Array draw(ArrayRef<int64_t> shape) {
    Numbers values(
        ArrayType{ElementType::F32, llvm::to_vector(shape)}.getNumElements());
    for (double &value : values)
      value = std::normal_distribution<double>()(random);
    return makeFloats(shape, values);
  }

  Numbers runAll(ArrayRef<Array> arguments, bool narrow) {
    return listNumbers(orDie(
        model->run(arguments, llvm::BitVector(statistics.size(), narrow))));
  }

  Numbers observe(ArrayRef<Array> arguments) {
    return listNumbers(orDie(model->observe(arguments, statistics)));
  }

  Numbers runOrdinary(ArrayRef<Array> arguments, const CompileOptions &how) {
    auto ordinary =
        orDie(Model::compile(llvm::MemoryBuffer::getMemBuffer(source), how));
    return listNumbers(orDie(runOnStateCopy(*ordinary, arguments)));
  }

  /// Each setting of all switches gives what an ordinary model does.
  void expectBothModels(ArrayRef<Array> arguments) {
    CompileOptions asWritten;
    asWritten.type = "f32";
    Numbers wide = runOrdinary(arguments, asWritten);
    Numbers mixed = runOrdinary(arguments, options);
    double error = measureDistance(wide, mixed);
    ASSERT_GT(error, 0);
    EXPECT_LT(measureDistance(runAll(arguments, true), mixed), error / 20);
    EXPECT_LT(measureDistance(runAll(arguments, false), wide), error / 100);
    EXPECT_LT(measureDistance(observe(arguments), wide), error / 100);
  }

  std::string source;
  CompileOptions options;
  std::unique_ptr<SwitchedModel> model;
  std::vector<OpStatistics> statistics;
  std::mt19937 random{7};
};

/// `tanh(x @ w @ v)`, where `w` has `attributes`.
std::string writeTwoProducts(StringRef attributes) {
  return R"mlir(
!t = tensor<2x2xf32>
func.func @main(%x: !t, %w: !t )mlir" +
         attributes.str() + R"mlir(, %v: !t) -> !t {
  %e = tensor.empty() : !t
  %h = dnn.matmul ins(%x, %w : !t, !t) outs(%e : !t) -> !t loc("first")
  %y = dnn.matmul ins(%h, %v : !t, !t) outs(%e : !t) post_ops [tanh]
      -> !t loc("second")
  return %y : !t
})mlir";
}

TEST_F(SwitchedModelTest, DescribesItsOps) {
  compile(writeTwoProducts(""), "bf16");
  ASSERT_EQ(model->getOps().size(), 2U);
  const ProbedOp &op = model->getOps()[1];
  EXPECT_EQ(op.op, "dnn.matmul+tanh");
  EXPECT_EQ(op.function, "main");
  EXPECT_EQ(op.location, "second");
  EXPECT_EQ(op.opClass, "allow");
  EXPECT_EQ(op.reason, "allowed");
  EXPECT_EQ(op.operands[0], "tensor<2x2xbf16>");
  EXPECT_TRUE(op.isSwitched);
  EXPECT_EQ(op.flops, 16);
  EXPECT_EQ(op.wideBytes, 3 * 16);
  EXPECT_EQ(op.narrowBytes, 2 * 8 + 16);
  for (OpSeconds seconds :
       orDie(model->time({draw({2, 2}), draw({2, 2}), draw({2, 2})})))
    EXPECT_TRUE(std::isnormal(seconds.wide) && std::isnormal(seconds.narrow));
}

TEST_F(SwitchedModelTest, MeasuresAndSwitchesOneOp) {
  compile(writeTwoProducts(""), "f16");
  SmallVector<Array> arguments = {draw({2, 2}), draw({2, 2}),
                                  makeFloats({2, 2}, {1, 0, 0, 1})};
  Numbers x = listNumbers(arguments[0]), w = listNumbers(arguments[1]);
  Numbers wide(4), narrow(4);
  for (size_t at = 0; at < 4; ++at) {
    for (size_t k = 0; k < 2; ++k) {
      double left = x[at / 2 * 2 + k], right = w[2 * k + at % 2];
      wide[at] += left * right;
      narrow[at] += roundToHalf(left) * roundToHalf(right);
    }
    narrow[at] = roundToHalf(narrow[at]);
  }

  observe(arguments);
  observe(arguments);
  const OpStatistics &first = statistics[0];
  EXPECT_EQ(first.elements, 8);
  EXPECT_NEAR(first.min, *llvm::min_element(wide), 1e-6);
  EXPECT_NEAR(first.max, *llvm::max_element(wide), 1e-6);
  EXPECT_NEAR(std::sqrt(first.squares / 2), measureDistance(wide, Numbers(4)),
              1e-6);
  EXPECT_NEAR(std::sqrt(first.errorSquares / 2), measureDistance(wide, narrow),
              1e-6);

  llvm::BitVector switches(2);
  Numbers results = listNumbers(orDie(model->run(arguments, switches.set(0))));
  for (auto [result, product] : llvm::zip_equal(results, narrow))
    EXPECT_NEAR(result, std::tanh(product), 1e-6);
}

TEST_F(SwitchedModelTest, BlamesTheOpWhoseOverflowIsHidden) {
  compile(writeTwoProducts(""), "f16");
  SmallVector<Array> arguments = {makeFloats({2, 2}, {300, 0, 0, 1e-4}),
                                  makeFloats({2, 2}, {300, 0, 0, 1e-4}),
                                  makeFloats({2, 2}, {1, 1, 1, 1})};
  EXPECT_NEAR(runAll(arguments, true)[0], 1, 1e-6);
  observe(arguments);
  EXPECT_EQ(statistics[0].operandOverflows, 0);
  EXPECT_EQ(statistics[0].resultOverflows, 1);
  EXPECT_EQ(statistics[0].resultUnderflows, 1);
  EXPECT_EQ(statistics[0].max, 90000);
  EXPECT_EQ(statistics[1].resultOverflows, 0);
}

TEST_F(SwitchedModelTest, CountsWhatCastsLoseAtTheirExactLimits) {
  for (StringRef attributes : {"", "{amp.frozen}"}) {
    compile(writeTwoProducts(attributes), "f16");
    for (const Numbers &weights : {Numbers{65519, -65520, 0x1p-25, 0x1.1p-25},
                                   Numbers{INFINITY, NAN, 0, -0x1p-26}})
      observe({makeFloats({2, 2}, {1, 1, 1, 1}), makeFloats({2, 2}, weights),
               draw({2, 2})});
    EXPECT_EQ(statistics[0].operandOverflows, 1);
    EXPECT_EQ(statistics[0].operandUnderflows, 2);
    EXPECT_EQ(statistics[0].operandMagnitude, 65520);
    EXPECT_EQ(statistics[0].nonFinite, 4);
  }
}

TEST_F(SwitchedModelTest, OnlyWatchesInF32) {
  compile(writeTwoProducts(""), "f32");
  Array x = makeFloats({2, 2}, {1, 2, 3, 4});
  observe({x, x, x});
  EXPECT_FALSE(model->getOps()[0].isSwitched);
  EXPECT_EQ(statistics[0].min, 7);
  EXPECT_EQ(statistics[0].max, 22);
  EXPECT_EQ(statistics[0].errorSquares, 0);
}

TEST_F(SwitchedModelTest, RejectsWrongCounts) {
  compile(writeTwoProducts(""), "bf16");
  EXPECT_EQ(llvm::toString(model->run({}, llvm::BitVector(3)).takeError()),
            "there are 3 switches for 2 ops");
  EXPECT_EQ(llvm::toString(model->observe({}, statistics).takeError()),
            "the function takes 3 arguments, not 0");
}

TEST_F(SwitchedModelTest, FollowsLoopsBranchesCallsAndDynamicShapes) {
  compile(R"mlir(
!x = tensor<?x8xf32>
!w = tensor<8x8xf32>
func.func private @layer(%x: !x, %w: !w) -> !x {
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%x : !x) -> !x
  return %y : !x
}
func.func @main(%x: !x, %w: !w {amp.frozen}, %n: index, %more: i1) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = scf.for %i = %c0 to %n step %c1 iter_args(%h = %x) -> !x {
    %y = func.call @layer(%h, %w) : (!x, !w) -> !x
    scf.yield %y : !x
  }
  %b:2 = scf.while (%h = %a, %i = %c0) : (!x, index) -> (!x, index) {
    %go = arith.cmpi slt, %i, %n : index
    scf.condition(%go) %h, %i : !x, index
  } do {
  ^bb0(%h: !x, %i: index):
    %y = func.call @layer(%h, %w) : (!x, !w) -> !x
    %next = arith.addi %i, %c1 : index
    scf.yield %y, %next : !x, index
  }
  %c = scf.if %more -> !x {
    %y = func.call @layer(%b#0, %w) : (!x, !w) -> !x
    scf.yield %y : !x
  } else {
    scf.yield %b#0 : !x
  }
  return %c : !x
})mlir",
          "f16");
  Array weights = draw({8, 8});
  static_cast<float *>(weights.data)[5] = 1e-9F;
  expectBothModels({draw({5, 8}), weights, makeScalar(ElementType::I64, 2),
                    makeScalar(ElementType::Bool, 0)});
  ASSERT_EQ(statistics.size(), 3U);
  EXPECT_EQ(statistics[0].elements, 2 * 40);
  EXPECT_EQ(statistics[0].operandUnderflows, 1);
  EXPECT_EQ(statistics[1].elements, 2 * 40);
  EXPECT_EQ(statistics[2].elements, 0);
}

constexpr const char *convolutions = R"mlir(
!x = tensor<1x4x6x6xf32>
!w = tensor<4x4x1x1xf32>
func.func @main(%x: !x, %w: !w {amp.frozen}) -> !x {
  %zero = arith.constant dense<0.0> : !x
  %a = linalg.conv_2d_nchw_fchw ins(%x, %w : !x, !w) outs(%zero : !x) -> !x
  %b = linalg.mul ins(%a, %x : !x, !x) outs(%zero : !x) -> !x
  %c = linalg.conv_2d_nchw_fchw ins(%b, %w : !x, !w) outs(%a : !x) -> !x
  return %c : !x
})mlir";

TEST_F(SwitchedModelTest, KeepsItsOpsThroughLayouts) {
  compile(convolutions, "bf16");
  expectBothModels({draw({1, 4, 6, 6}), draw({4, 4, 1, 1})});
  ASSERT_EQ(statistics.size(), 3U);
  for (const OpStatistics &op : statistics) {
    EXPECT_EQ(op.elements, 144);
    EXPECT_GT(op.errorSquares, 0);
  }
}

TEST_F(SwitchedModelTest, TakesTosaMixedTypesAndSeveralResults) {
  compile(R"mlir(
!t = tensor<1x4x4xf32>
!h = tensor<1x4x4xf16>
#id = affine_map<(b, i, j) -> (b, i, j)>
func.func @main(%x: !t, %w: !t) -> (!t, !h) {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %a = tosa.matmul %x, %w, %z, %z : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t
  %e = tensor.empty() : !t
  %f = tensor.empty() : !h
  %p:2 = linalg.generic {indexing_maps = [#id, #id, #id, #id],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%a, %x : !t, !t) outs(%e, %f : !t, !h) {
  ^bb0(%u: f32, %v: f32, %o: f32, %q: f16):
    %m = arith.mulf %u, %v : f32
    %n = arith.truncf %v : f32 to f16
    linalg.yield %m, %n : f32, f16
  } -> (!t, !h)
  %b = tosa.matmul %p#0, %w, %z, %z : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t
  return %b, %p#1 : !t, !h
})mlir",
          "bf16");
  expectBothModels({draw({1, 4, 4}), draw({1, 4, 4})});
  ASSERT_EQ(statistics.size(), 3U);
  EXPECT_EQ(statistics[1].elements, 32);
}

TEST_F(SwitchedModelTest, LeavesStateAlone) {
  compile(R"mlir(
!t = tensor<4x4xf32>
func.func @main(%x: !t, %w: !t {amp.state = 0}) -> !t {
  %e = tensor.empty() : !t
  %g = dnn.matmul ins(%x, %w : !t, !t) outs(%e : !t) -> !t
  %next = linalg.sub ins(%w, %g : !t, !t) outs(%w : !t) -> !t
  return %next : !t
})mlir",
          "bf16");
  SmallVector<Array> arguments = {draw({4, 4}), draw({4, 4})};
  Numbers before = listNumbers(arguments);
  expectBothModels(arguments);
  EXPECT_EQ(listNumbers(arguments), before);
}

TEST_F(SwitchedModelTest, SwitchesWhateverAutoNarrows) {
  compile(R"mlir(
!x = tensor<1x128xf32>
!w = tensor<128x128xf32>
func.func @main(%x: !x, %w: !w {amp.frozen}) -> !x {
  %e = tensor.empty() : !x
  %y = dnn.matmul ins(%x, %w : !x, !w) outs(%e : !x) -> !x
  return %y : !x
})mlir",
          "auto");
  expectBothModels({draw({1, 128}), draw({128, 128})});
}

TEST_F(SwitchedModelTest, TellsApartOpsThatShareTheirCode) {
  compile(R"mlir(
!t = tensor<?x?xf32>
func.func @main(%x: !t, %w: !t, %v: !t) -> (!t, !t) {
  %a = dnn.matmul ins(%x, %w : !t, !t) outs(%x : !t) -> !t loc("first")
  %b = dnn.matmul ins(%x, %v : !t, !t) outs(%x : !t) -> !t loc("second")
  return %a, %b : !t, !t
})mlir",
          "bf16");
  Array x = makeFloats({1, 1}, {2});
  observe({x, makeFloats({1, 1}, {3}), makeFloats({1, 1}, {5})});
  EXPECT_EQ(statistics[0].max, 6);
  EXPECT_EQ(statistics[1].max, 10);
  std::string message = llvm::toString(
      model->observe({x, x, draw({3, 1})}, statistics).takeError());
  EXPECT_NE(message.find("second"), std::string::npos) << message;
}

TEST_F(SwitchedModelTest, TakesThousandsOfOps) {
  constexpr int kLength = 5000;
  std::string text = R"mlir(
!t = tensor<4x4xf32>
func.func @main(%v0: !t, %w: !t {amp.frozen}) -> !t {
  %e = tensor.empty() : !t
)mlir";
  llvm::raw_string_ostream stream(text);
  for (int index = 0; index < kLength; ++index)
    stream << "%v" << index + 1 << " = dnn.matmul ins(%v" << index
           << ", %w : !t, !t) outs(%e : !t) -> !t\n";
  stream << "return %v" << kLength << " : !t }";
  compile(text, "f16");
  // Each product moves the columns on by one.
  Numbers shift(16);
  shift[1] = shift[6] = shift[11] = shift[12] = 1;
  SmallVector<Array> arguments = {draw({4, 4}), makeFloats({4, 4}, shift)};
  Numbers x = listNumbers(arguments[0]);
  EXPECT_EQ(observe(arguments), x);
  ASSERT_EQ(statistics.size(), size_t{kLength});
  EXPECT_EQ(statistics.back().max, *llvm::max_element(x));
  llvm::transform(x, x.begin(), roundToHalf);
  EXPECT_EQ(runAll(arguments, true), x);
}

TEST_F(SwitchedModelTest, EmulatesFormatsInTheNarrowVersionAlone) {
  int descriptor = -1;
  SmallString<128> path;
  ASSERT_FALSE(
      llvm::sys::fs::createTemporaryFile("policy", "yaml", descriptor, path));
  llvm::FileRemover remover(path);
  llvm::raw_fd_ostream(descriptor, /*shouldClose=*/true)
      << "version: 1\nformats: {weights: mxfp4, activations: mxfp4}\n";
  options.policyFile = path.str();
  for (const char *type : {"f32", "bf16"}) {
    compile(convolutions, type);
    // Beside 4, the least that the format holds is 0.5.
    Numbers weights(16, 4);
    weights[1] = weights[6] = 0.125;
    expectBothModels({makeFloats({1, 4, 6, 6}, Numbers(144, 1.125)),
                      makeFloats({4, 4, 1, 1}, weights)});
    EXPECT_TRUE(model->getOps()[0].isSwitched);
    EXPECT_EQ(statistics[0].operandUnderflows, 2);
    EXPECT_NEAR(statistics[0].errorSquares,
                72 * (std::pow(18 - 16, 2) + std::pow(12.125 * 1.125 - 12, 2)),
                1e-3);
  }
}

} // namespace
