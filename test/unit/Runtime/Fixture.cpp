//===- Fixture.cpp - An open call, and checks on what ran in it -----------===//

#include "Fixture.h"

#include <algorithm>
#include <cmath>

namespace mlir::amp::test {

RuntimeTest::RuntimeTest()
    : dice(GTEST_FLAG_GET(random_seed)), context(ampContextCreate()) {
  ampContextSetNoticeHandler(
      context,
      [](const char *message, void *list) {
        static_cast<std::vector<std::string> *>(list)->emplace_back(message);
      },
      &notices);
  nextCall();
}

RuntimeTest::~RuntimeTest() {
  ampCallEnd(call);
  ampContextDestroy(context);
}

void RuntimeTest::nextCall() {
  ampCallEnd(call);
  events.clear();
  call = ampCallBegin(context);
  ampCallSetProfileHandler(
      call,
      [](const AmpProfileEvent *event, void *list) {
        static_cast<std::vector<Event> *>(list)->push_back(
            {event->op, event->location, event->types, event->shape,
             event->kernel, event->flops});
      },
      &events);
}

void RuntimeTest::expectFailure(AmpStatus returned, const std::string &cause) {
  std::string message = ampCallMessage(call);
  EXPECT_EQ(returned, AMP_STATUS_INVALID_ARGUMENT) << cause;
  EXPECT_EQ(ampCallStatus(call), returned);
  EXPECT_EQ(message.find(here), 0U) << message;
  EXPECT_NE(message.find(cause), std::string::npos) << message;
  nextCall();
}

AmpTensor RuntimeTest::pack(Tensor &weights) {
  AmpTensor packed = *weights.view();
  packed.data = ampPack(here, weights.view());
  packed.strides = nullptr;
  return packed;
}

testing::AssertionResult RuntimeTest::ranWell() const {
  if (ampCallStatus(call) != AMP_STATUS_OK)
    return testing::AssertionFailure() << ampCallMessage(call);
  for (const Event &event : events)
    if (event.kernel.find("ref") != std::string::npos ||
        event.kernel.find("simple_nchw") != std::string::npos)
      return testing::AssertionFailure() << event.op << " ran " << event.kernel;
  return testing::AssertionSuccess();
}

bool RuntimeTest::hasNotice(const std::string &part) const {
  return std::any_of(notices.begin(), notices.end(),
                     [&](const std::string &notice) {
                       return notice.find(part) != std::string::npos;
                     });
}

testing::AssertionResult
matches(const Tensor &actual,
        const std::function<Exact(const Sizes &)> &expected) {
  testing::AssertionResult result = testing::AssertionSuccess();
  forEachIndex(actual.sizes, [&](const Sizes &index) {
    if (!result)
      return;
    auto [value, scale] = expected(index);
    double found = actual.get(index);
    // A few f32 roundings, which leaves no room for a narrow intermediate.
    double slack = 2e-6 * scale;
    if ((std::isnan(value) && std::isnan(found)) ||
        (found >= roundTo(value - slack, actual.type) &&
         found <= roundTo(value + slack, actual.type)))
      return;
    result = testing::AssertionFailure()
             << "at " << testing::PrintToString(index) << ": " << found
             << " instead of " << value;
  });
  if (result && !actual.hasIntactGaps())
    return testing::AssertionFailure() << "wrote outside the destination";
  return result;
}

ConvolutionShape choosePaddedConvolution(Dice &dice) {
  AmpConvolutionParams params = {
      unitWindow, dice.pick<int64_t>({1, 1, 2, 16}), {}};
  int64_t inputs = dice.pick({1, 1, 3, 16});
  Sizes sourceSizes = {2, inputs * params.groups};
  Sizes weightSizes = {dice.pick({1, 4}) * params.groups, inputs};
  for (int i = 0, rank = dice.pick({1, 2, 3}); i < rank; ++i) {
    int64_t size = dice.between(1, 9 - 2 * rank);
    AmpWindow &window = params.window;
    window.strides[i] = dice.pick({1, 1, 2, 3});
    window.dilations[i] = dice.pick({1, 1, 1, 2});
    int64_t span = (size - 1) * window.dilations[i] + 1;
    window.padsBegin[i] = dice.between(0, span);
    window.padsEnd[i] =
        dice.flip() ? window.padsBegin[i] : dice.between(0, span);
    int64_t least = span - window.padsBegin[i] - window.padsEnd[i];
    weightSizes.push_back(size);
    sourceSizes.push_back(std::max<int64_t>(least, 1) +
                          dice.pick({0, 0, 1, 4}));
  }
  return {params, sourceSizes, weightSizes};
}

AmpPostOps choosePostOps(Dice &dice) {
  AmpPostOps postOps = {int32_t(dice.between(0, 3)), {}};
  for (AmpPostOp &op : postOps.ops) {
    op.kind = int32_t(dice.between(AMP_POST_OP_RELU, AMP_POST_OP_HARDSWISH));
    op.alpha = dice.pick({0.0F, 0.125F, -0.5F});
    op.beta = dice.pick({0.75F, 6.0F, INFINITY});
  }
  if (dice.flip())
    postOps.ops[dice.between(0, 2)].kind = AMP_POST_OP_SUM;
  return postOps;
}

static double applyPostOp(const AmpPostOp &op, double x, double previous) {
  switch (op.kind) {
  case AMP_POST_OP_SUM:
    return x + previous;
  case AMP_POST_OP_RELU:
    return x > 0 ? x : op.alpha * x;
  case AMP_POST_OP_CLIP:
    return std::clamp<double>(x, op.alpha, op.beta);
  case AMP_POST_OP_GELU_ERF:
    return x / 2 * std::erfc(-x / std::sqrt(2));
  case AMP_POST_OP_GELU_TANH:
    return x / 2 *
           (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  case AMP_POST_OP_SIGMOID:
    return 1 / (1 + std::exp(-x));
  case AMP_POST_OP_TANH:
    return std::tanh(x);
  case AMP_POST_OP_SILU:
    return x / (1 + std::exp(-x));
  default:
    return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
  }
}

Exact applyPostOps(const AmpPostOps &postOps, Exact sum, double previous) {
  for (int i = 0; i < postOps.count; ++i)
    sum = {applyPostOp(postOps.ops[i], sum.value, previous), sum.scale + 1};
  return sum;
}

std::string describePostOps(const AmpPostOps &postOps) {
  std::string text = "post-ops";
  for (int i = 0; i < postOps.count; ++i)
    text += " " + std::to_string(postOps.ops[i].kind);
  return text;
}

Sizes getResultSizes(const Sizes &source, int64_t channels,
                     const AmpWindow &window, const Sizes &windowSizes) {
  Sizes result = {source[0], channels};
  for (size_t i = 0; i < windowSizes.size(); ++i) {
    int64_t padded = window.padsBegin[i] + source[i + 2] + window.padsEnd[i];
    int64_t &positions = result.emplace_back(0);
    for (int64_t last = (windowSizes[i] - 1) * window.dilations[i];
         last < padded; last += window.strides[i])
      ++positions;
  }
  return result;
}

void forEachTap(const Sizes &source, const Sizes &result,
                const AmpWindow &window, const Sizes &windowSizes,
                const std::function<void(const Sizes &, Sizes &)> &visit) {
  Sizes index = result;
  forEachIndex(windowSizes, [&](const Sizes &tap) {
    for (size_t i = 0; i < tap.size(); ++i) {
      index[i + 2] = result[i + 2] * window.strides[i] +
                     tap[i] * window.dilations[i] - window.padsBegin[i];
      if (index[i + 2] < 0 || index[i + 2] >= source[i + 2])
        return;
    }
    visit(tap, index);
  });
}

bool runsNarrow(AmpFloatType type) {
  AmpSupport support = ampQuerySupport(AMP_PRIMITIVE_CONVOLUTION, type);
  const char *forced = std::getenv("AMP_FORCE_NARROW");
  return support == AMP_SUPPORT_NATIVE ||
         (support == AMP_SUPPORT_EMULATED && forced &&
          forced == std::string("1"));
}

} // namespace mlir::amp::test
