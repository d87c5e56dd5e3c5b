//===- TimedTuningTest.cpp - Tuning by measured times, on any CPU ---------===//

#include "Accuracy/Tuning.h"
#include "Engine/Elements.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace mlir::amp;

/// The second product has more FLOPs, and adds less error.
constexpr llvm::StringLiteral kTimedProducts = R"(
!s = tensor<32x32xf32>
!a = tensor<32x64xf32>
!b = tensor<64x32xf32>
func.func @main(%s: !s, %a: !a, %b: !b) -> !s {
  %zero = arith.constant dense<0.0> : !s
  %x = linalg.matmul ins(%s, %s : !s, !s) outs(%zero : !s) -> !s loc("small")
  %y = linalg.matmul ins(%a, %b : !a, !b) outs(%zero : !s) -> !s loc("large")
  %z = linalg.div ins(%x, %y : !s, !s) outs(%zero : !s) -> !s loc("ratio")
  return %z : !s
})";

static SmallVector<Array> drawTimedSample(size_t index) {
  std::mt19937 random(index);
  SmallVector<Array> arguments;
  for (auto [rows, columns] : {std::pair(32, 32), {32, 64}, {64, 32}}) {
    Array array =
        llvm::cantFail(allocateArray({ElementType::F32, {rows, columns}}));
    std::generate_n(static_cast<float *>(array.data), rows * columns, [&] {
      return std::uniform_real_distribution<float>(1, 2)(random);
    });
    arguments.push_back(std::move(array));
  }
  return arguments;
}

/// Tunes on a CPU on which only the op at `quickened` gains by being narrow.
static Tuning tuneWithTimes(double budget, StringRef quickened) {
  CompileOptions compileOptions;
  compileOptions.type = "bf16";
  compileOptions.onNotice = [](StringRef) {};
  TuningOptions options;
  options.maxError = budget;
  options.timer = [&](SwitchedModel &model, ArrayRef<Array> arguments) {
    std::vector<OpSeconds> times = llvm::cantFail(model.time(arguments));
    for (auto [op, seconds] : llvm::zip_equal(model.getOps(), times)) {
      if (op.flops == 0)
        seconds = {0, 0};
      else
        seconds = {2, op.places.front() == quickened ? 1.0 : 2.0};
    }
    return times;
  };
  return llvm::ExitOnError()(tune({kTimedProducts, "timed.mlir"},
                                  compileOptions, {1, drawTimedSample},
                                  options));
}

TEST(TimedTuning, KeepsNarrowWhatWasMeasuredToGain) {
  double budget = 0.95 * tuneWithTimes(1, "").initialError;
  for (auto [quickened, denied] :
       {std::pair("small", "large"), {"large", "small"}}) {
    Tuning tuning = tuneWithTimes(budget, quickened);
    EXPECT_TRUE(tuning.isWithinBudget);
    EXPECT_TRUE(llvm::is_contained(tuning.denied, denied));
    EXPECT_FALSE(llvm::is_contained(tuning.denied, quickened));
    EXPECT_DOUBLE_EQ(tuning.speedup, 4.0 / 3);
    EXPECT_TRUE(StringRef(tuning.describe()).contains("measured times"));
  }
}
