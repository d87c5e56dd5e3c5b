//===- TuningSummaryTest.cpp - The stored form of a tuning ----------------===//

#include "Accuracy/Tuning.h"

#include "llvm/Support/JSON.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace mlir::amp;

TEST(TuningSummary, KeepsEveryKeyOfVersion1) {
  Tuning tuning;
  tuning.policy = "version: 1\noverrides:\n  - class: deny\n    location:\n"
                  "      - fc1$\n      - fc2$\n";
  tuning.type = "f16";
  tuning.maxError = 0.125;
  tuning.initialError = INFINITY;
  tuning.error = 0.0625;
  tuning.heldOutError = 0.09375;
  tuning.searchSamples = 6;
  tuning.heldOutSamples = 2;
  tuning.isWithinBudget = true;
  tuning.denied = {"fc1", "fc2"};
  tuning.overflowing = {"fc2"};
  tuning.totalFlops = 4096;
  tuning.narrowFlops = 2048;
  tuning.speedup = 1.5;

  auto file = llvm::MemoryBuffer::getFile(AMP_TEST_INPUTS "/tuning-v1.json");
  ASSERT_TRUE(file);
  auto stored = llvm::cantFail(llvm::json::parse((*file)->getBuffer()));
  auto written = llvm::cantFail(llvm::json::parse(tuning.toJson()));
  for (const auto &[key, value] : *stored.getAsObject()) {
    const llvm::json::Value *found = written.getAsObject()->get(key);
    EXPECT_TRUE(found && *found == value) << key.str();
  }
}
