//===- ServerTest.cpp - A host with threads and deadlines -----------------===//

#include "amp-c/Model.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr const char *servedProduct = R"mlir(
!x = tensor<?x64xf32>
!w = tensor<64x64xf32>
func.func @main(%x: !x, %w: !w {amp.frozen}) -> !x {
  %product = linalg.matmul ins(%x, %w : !x, !w) outs(%x : !x) -> !x
  %y = math.tanh %product : !x
  return %y : !x
})mlir";

/// Each state has its own loop, and the product comes before both.
constexpr const char *servedStep = R"mlir(
!v = tensor<2x64xf32>
!w = tensor<64x64xf32>
func.func @main(%v: !v {amp.state = 0}, %w: !w {amp.state = 1}) -> (!v, !w) {
  %product = linalg.matmul ins(%v, %w : !v, !w) outs(%v : !v) -> !v
  %v2 = math.cos %product : !v
  %w2 = math.sin %w : !w
  return %v2, %w2 : !v, !w
})mlir";

using Matrix = std::vector<float>;

Matrix makeMatrix(int rows, int seed) {
  Matrix matrix(size_t(rows) * 64);
  for (size_t i = 0; i < matrix.size(); ++i)
    matrix[i] = std::sin(float(i * seed)) / 8;
  return matrix;
}

/// Cancels this thread's work at a given poll, for as long as it lives.
struct Countdown {
  explicit Countdown(int polls) : left(polls) {
    ampSetCancelHandler(
        {[](void *left) -> int32_t { return --*static_cast<int *>(left) < 0; },
         &left});
  }
  Countdown(const Countdown &) = delete;
  Countdown &operator=(const Countdown &) = delete;
  ~Countdown() { ampSetCancelHandler({}); }

  int left;
};

class ServerApiTest : public testing::Test {
protected:
  bool compile(const char *text) {
    AmpCompileOptions *settings = ampCompileOptionsCreate();
    ampCompileOptionsSetType(settings, {"bf16", 4});
    ampCompileOptionsSetNoticeHandler(settings,
                                      {[](AmpString, void *) {}, nullptr});
    model.reset(ampModelCompile({text, std::strlen(text)}, {"model", 5},
                                settings, onError));
    ampCompileOptionsDestroy(settings);
    return model != nullptr;
  }

  bool call(Matrix &x, int64_t rows, Matrix &w, AmpResult **results) {
    const int64_t sizes[] = {rows, 64, 64};
    AmpArgument arguments[] = {{{AMP_ELEMENT_F32, 2, sizes}, x.data(), 0},
                               {{AMP_ELEMENT_F32, 2, sizes + 1}, w.data(), 0}};
    return ampModelRun(model.get(), arguments, 2, results, nullptr, nullptr,
                       onError);
  }

  /// Jobs differ in their shapes and in their weights.
  Matrix serve(int job) {
    int rows = 1 + job * 7;
    Matrix x = makeMatrix(rows, 1), w = makeMatrix(64, 2 + job % 3);
    AmpResult *result = nullptr;
    if (!call(x, rows, w, &result))
      return {};
    std::memcpy(x.data(), ampResultGetData(result), x.size() * sizeof(float));
    ampResultDestroy(result);
    return x;
  }

  std::unique_ptr<AmpModel, decltype(&ampModelDestroy)> model{nullptr,
                                                              ampModelDestroy};
  std::string error;
  AmpStringHandler onError = {[](AmpString text, void *error) {
                                static_cast<std::string *>(error)->assign(
                                    text.data, text.size);
                              },
                              &error};
};

TEST_F(ServerApiTest, ThreadsGetTheBitsOfSerialCalls) {
  ASSERT_TRUE(compile(servedProduct)) << error;
  constexpr int jobs = 8;
  std::vector<std::vector<Matrix>> results(jobs);
  std::vector<std::thread> threads;
  threads.reserve(jobs);
  for (int thread = 0; thread < jobs; ++thread)
    threads.emplace_back([&, thread] {
      for (int turn = 0; turn < jobs; ++turn)
        results[thread].push_back(serve((thread + turn) % jobs));
    });
  for (std::thread &thread : threads)
    thread.join();
  for (int job = 0; job < jobs; ++job) {
    Matrix expected = serve(job);
    ASSERT_FALSE(expected.empty()) << error;
    for (int thread = 0; thread < jobs; ++thread)
      EXPECT_EQ(results[thread][(job + jobs - thread) % jobs], expected);
  }
}

TEST_F(ServerApiTest, ACompilationCanBeCancelled) {
  {
    Countdown countdown(0);
    EXPECT_FALSE(compile(servedProduct));
  }
  EXPECT_EQ(error, "the compilation was cancelled");
  EXPECT_TRUE(compile(servedProduct)) << error;
}

TEST_F(ServerApiTest, ACallCanBeCancelledAtAnyPoll) {
  ASSERT_TRUE(compile(servedProduct)) << error;
  Matrix expected = serve(1), result;
  int polls = 0;
  for (; result.empty() && polls < 100; ++polls) {
    // Other weights, so that the next call prepares again.
    ASSERT_FALSE(serve(0).empty()) << error;
    Countdown countdown(polls);
    result = serve(1);
    EXPECT_EQ(error, "the call was cancelled");
  }
  EXPECT_GT(polls, 2);
  EXPECT_EQ(result, expected);
}

TEST_F(ServerApiTest, ACancelledStepWritesNoState) {
  ASSERT_TRUE(compile(servedStep)) << error;
  const Matrix oldV = makeMatrix(2, 1), oldW = makeMatrix(64, 2);
  Matrix v = oldV, w = oldW;
  AmpResult *results[2];
  int polls = 0;
  for (; polls < 100; ++polls) {
    Countdown countdown(polls);
    if (call(v, 2, w, results))
      break;
    ASSERT_EQ(v, oldV);
    ASSERT_EQ(w, oldW);
  }
  EXPECT_GT(polls, 0);
  EXPECT_NE(v, oldV);
  EXPECT_FLOAT_EQ(w[1], std::sin(oldW[1]));
}

TEST_F(ServerApiTest, ASizeThatOverflowsIsRefused) {
  ASSERT_TRUE(compile(servedProduct)) << error;
  Matrix x = makeMatrix(1, 1), w = makeMatrix(64, 2);
  AmpResult *result = nullptr;
  EXPECT_FALSE(call(x, int64_t{1} << 58, w, &result));
  EXPECT_NE(error.find("is too large"), std::string::npos) << error;
}

} // namespace
