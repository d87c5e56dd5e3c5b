//===- Fixture.h - An open call, and checks on what ran in it ---*- C++ -*-===//

#ifndef AMP_TEST_UNIT_RUNTIME_FIXTURE_H
#define AMP_TEST_UNIT_RUNTIME_FIXTURE_H

#include "Tensor.h"

#include <gtest/gtest.h>

namespace mlir::amp::test {

constexpr const char *here = "model.mlir:3:7";

struct Event {
  std::string op, location, types, shape, kernel;
  double flops;
};

/// A result in double precision, and the sum of the magnitudes that went into
/// it, which bounds the error of computing it in f32.
struct Exact {
  double value = 0;
  double scale = 1;
};

class RuntimeTest : public testing::Test {
protected:
  RuntimeTest();
  ~RuntimeTest() override;

  /// Ends the call and opens another.
  void nextCall();
  int64_t count(AmpCounter counter) {
    return ampContextCount(context, counter);
  }

  /// Checks the call's status, place and cause, and then opens another call.
  void expectFailure(AmpStatus returned, const std::string &cause);

  /// A view of the packed copy of `weights`, which the call owns.
  AmpTensor pack(Tensor &weights);

  /// Whether the call is sound, and no op of it ran reference code.
  testing::AssertionResult ranWell() const;
  bool hasNotice(const std::string &part) const;

  /// Other cases can be tried with --gtest_random_seed.
  Dice dice;
  AmpContext *context;
  AmpCall *call = nullptr;
  std::vector<Event> events;
  std::vector<std::string> notices;
};

/// Whether `actual` is `expected`, computed in f32 and rounded once.
testing::AssertionResult
matches(const Tensor &actual,
        const std::function<Exact(const Sizes &)> &expected);

/// Up to three post-ops, of which at most one is a sum.
AmpPostOps choosePostOps(Dice &dice);
Exact applyPostOps(const AmpPostOps &postOps, Exact sum, double previous);
std::string describePostOps(const AmpPostOps &postOps);

struct ConvolutionShape {
  AmpConvolutionParams params;
  Sizes source, weights;
};

/// Padding up to the window's size, around an image that may be a single pixel.
ConvolutionShape choosePaddedConvolution(Dice &dice);

constexpr AmpWindow unitWindow = {{1, 1, 1}, {1, 1, 1}, {}, {}};

/// The sizes that sliding a window over `source` gives.
Sizes getResultSizes(const Sizes &source, int64_t channels,
                     const AmpWindow &window, const Sizes &windowSizes);

/// Visits the window elements of one result that are not padding, with their
/// index in the window and their index in the source.
void forEachTap(const Sizes &source, const Sizes &result,
                const AmpWindow &window, const Sizes &windowSizes,
                const std::function<void(const Sizes &, Sizes &)> &visit);

/// Whether contractions are expected to run on `type` itself.
bool runsNarrow(AmpFloatType type);

} // namespace mlir::amp::test

#endif // AMP_TEST_UNIT_RUNTIME_FIXTURE_H
