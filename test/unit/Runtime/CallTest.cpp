//===- CallTest.cpp - Memory, failures, threads and caches ----------------===//

#include "Fixture.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <omp.h>
#include <thread>

using namespace mlir::amp::test;

using CallTest = RuntimeTest;

constexpr AmpLoopInfo loopInfo = {"add", here, "f32->f32", "100", 100};
constexpr int64_t muchWork = 1 << 30;

TEST_F(CallTest, BuffersAreAlignedAndDisjoint) {
  std::vector<std::pair<char *, int64_t>> buffers;
  for (int64_t bytes : {0, 0, 1, 256, 257, 5000, 3 << 20, 3 << 20, 9 << 20}) {
    auto *buffer = static_cast<char *>(ampAllocate(bytes));
    ASSERT_NE(buffer, nullptr);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer) % 64, 0U);
    std::memset(buffer, 0xff, bytes);
    for (auto [other, size] : buffers)
      EXPECT_TRUE(other + size < buffer || buffer + bytes < other);
    buffers.emplace_back(buffer, bytes);
  }
}

TEST_F(CallTest, TheLatestFreedBufferIsReusedFirst) {
  void *first = ampAllocate(4000), *second = ampAllocate(4000);
  ampFree(second);
  ampFree(first);
  EXPECT_EQ(ampAllocate(4000), first);
  EXPECT_EQ(ampAllocate(3990), second);
}

TEST_F(CallTest, ACallReleasesAllButWhatIsDetached) {
  void *leaked = ampAllocate(1000), *result = ampAllocate(1000);
  ampCallDetach(call, result);
  ampCallDetach(call, result);
  nextCall();
  EXPECT_EQ(ampAllocate(1000), leaked);
  EXPECT_NE(ampAllocate(1000), result);
  std::thread([&] { ampRelease(result); }).join();
  EXPECT_EQ(ampAllocate(1000), result);
}

TEST_F(CallTest, IdleMemoryIsKeptOnlyWhileCallsUseIt) {
  constexpr int64_t bytes = 300 << 20;
  for (int i = 0; i < 10; ++i) {
    ASSERT_NE(ampAllocate(bytes), nullptr);
    nextCall();
  }
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 1);
  for (int i = 0; i < 10; ++i)
    nextCall();
  ASSERT_NE(ampAllocate(bytes), nullptr);
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 2);
}

TEST_F(CallTest, MemoryCanBeGivenBack) {
  ampDiscard(ampAllocate(1 << 20));
  ampFree(ampAllocate(1 << 20));
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 2);
  ampContextTrim(context);
  ampFree(ampAllocate(1 << 20));
  ampFree(ampAllocate(1 << 20));
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 3);
}

TEST_F(CallTest, ContextsShareIdleBuffers) {
  AmpContext *other = ampContextCreate();
  AmpCall *otherCall = ampCallBegin(other);
  void *buffer = ampAllocate(1 << 20);
  ampCallEnd(otherCall);
  EXPECT_EQ(ampAllocate(1 << 20), buffer);
  nextCall();
  // It is this context's now.
  ampContextTrim(other);
  ampContextDestroy(other);
  std::memset(ampAllocate(1 << 20), 1, 1 << 20);
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 0);
}

TEST_F(CallTest, SmallerShapesUseTheBuffersOfLargerOnes) {
  for (int64_t kilobytes : {1024, 800, 600, 512, 700, 1024}) {
    EXPECT_NE(ampAllocate(kilobytes << 10), ampAllocate(kilobytes << 10));
    nextCall();
  }
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 2);
  ampAllocate(400 << 10);
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), 3);
}

TEST_F(CallTest, ARepeatedCallMapsNothing) {
  auto run = [&](unsigned seed) {
    Dice own(seed);
    std::vector<void *> live(5);
    for (int step = 0; step < 30; ++step) {
      void *&buffer = live[own.between(0, 4)];
      ampFree(buffer);
      buffer = ampAllocate(own.between(32, 400) << 10);
    }
    nextCall();
    return count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
  };
  for (unsigned seed = 0; seed < 100; ++seed) {
    ampContextTrim(context);
    run(seed + 1);
    int64_t mappings = run(seed);
    EXPECT_EQ(run(seed), mappings);
    EXPECT_EQ(run(seed), mappings);
  }
}

TEST_F(CallTest, ScratchBorrowsWhatTheCallHasReleased) {
  ampFree(ampAllocate(64 << 20));
  int64_t before = count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
  // A norm copies a source whose rows are not contiguous.
  std::vector<float> data(300 * 256, 1), result(data.size());
  const int64_t sizes[] = {300, 256}, columns[] = {1, 300}, rows[] = {256, 1};
  AmpTensor from = {data.data(), sizes, columns, 2, AMP_F32};
  AmpTensor to = {result.data(), sizes, rows, 2, AMP_F32};
  AmpLayerNormParams params = {0, /*rms=*/1};
  ampLayerNorm(here, &params, &from, nullptr, nullptr, nullptr, &to);
  EXPECT_NEAR(result.back(), 1, 1e-6);
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), before);
}

TEST_F(CallTest, PackingLeavesNoIdleCopies) {
  const AmpConvolutionParams params = {unitWindow, 1, {}};
  Tensor source(dice, AMP_F32, {1, 64, 3, 3}),
      result(dice, AMP_F32, {1, 64, 1, 1});
  Tensor weights(dice, AMP_F32, {64, 64, 3, 3});
  AmpTensor packed = pack(weights);
  ampCallDetach(call, packed.data);
  ampPrepareConvolution(here, &params, source.view(), &packed, nullptr,
                        result.view());
  nextCall();
  int64_t mappings = count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
  pack(weights);
  // One for the object, and one for the plain copy.
  EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), mappings + 2);
  ampRelease(packed.data);
}

TEST_F(CallTest, ImpossibleAllocationsFail) {
  for (int64_t bytes : {int64_t(1) << 55, INT64_MAX, int64_t(-1)}) {
    EXPECT_EQ(ampAllocate(bytes), nullptr);
    EXPECT_EQ(ampCurrentStatus(), bytes < 0 ? AMP_STATUS_INVALID_ARGUMENT
                                            : AMP_STATUS_OUT_OF_MEMORY);
    nextCall();
  }
}

TEST_F(CallTest, TheFirstFailureIsKept) {
  ampFail(here, "index out of bounds");
  ampFail("elsewhere", "a consequence");
  EXPECT_STREQ(ampCallMessage(call), "model.mlir:3:7: index out of bounds");
}

TEST_F(CallTest, CallsNest) {
  AmpCall *inner = ampCallBegin(context);
  ampFail(here, "inner");
  EXPECT_NE(ampCurrentStatus(), AMP_STATUS_OK);
  ampCallEnd(inner);
  EXPECT_EQ(ampCurrentStatus(), AMP_STATUS_OK);
}

TEST_F(CallTest, OpsOutsideACallFail) {
  std::thread([] {
    EXPECT_EQ(ampAllocate(8), nullptr);
    EXPECT_EQ(ampReorder(here, nullptr, nullptr), AMP_STATUS_INVALID_ARGUMENT);
  }).join();
}

TEST_F(CallTest, TasksCoverTheRangeOnce) {
  using Visits = std::vector<std::atomic<int>>;
  AmpTask visit = [](void *visits, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      ++static_cast<Visits *>(visits)->at(i);
  };
  for (int64_t size : {0, 1, 2, 7, 1001}) {
    for (int64_t work : {size, muchWork}) {
      Visits visits(size);
      EXPECT_EQ(ampParallelFor(&loopInfo, visit, &visits, size, work),
                AMP_STATUS_OK);
      EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), size);
    }
  }
  EXPECT_EQ(events.back().op, "add");
  EXPECT_EQ(events.back().kernel, "generated");
}

TEST_F(CallTest, AFailureOnAnotherThreadReachesTheCall) {
  int threads = ampQueryThreadCount();
  omp_set_num_threads(2);
  AmpTask failOnWorker = [](void *, int64_t, int64_t) {
    if (omp_get_thread_num() != 0)
      ampFail(here, "from a worker");
  };
  EXPECT_EQ(ampParallelFor(&loopInfo, failOnWorker, nullptr, 100, 100),
            AMP_STATUS_OK);
  expectFailure(ampParallelFor(&loopInfo, failOnWorker, nullptr, 100, muchWork),
                "from a worker");
  omp_set_num_threads(threads);
}

TEST_F(CallTest, PlansAreKeyedOnStridesAndThreads) {
  Tensor source(dice, AMP_F32, {4, 4}), rows(dice, AMP_F32, {4, 4});
  Tensor columns(dice, AMP_F32, {4, 4}, Storage::Transposed);
  int threads = ampQueryThreadCount();
  for (int team : {1, 2, 1}) {
    omp_set_num_threads(team);
    ampReorder(here, source.view(), rows.view());
    ampReorder(here, source.view(), columns.view());
  }
  omp_set_num_threads(threads);
  EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), 4);
}

TEST_F(CallTest, TheLeastRecentlyUsedPlanIsDropped) {
  constexpr int64_t shapes = 3000;
  Tensor source(dice, AMP_F32, {shapes}), result(dice, AMP_F32, {shapes});
  auto copy = [&](int64_t size) {
    source.sizes[0] = result.sizes[0] = size;
    ampReorder(here, source.view(), result.view());
  };
  for (int64_t size = 1; size <= shapes; ++size) {
    copy(size);
    copy(1);
  }
  EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), shapes);
  copy(2);
  EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), shapes + 1);
}

TEST_F(CallTest, PreparedCallsCreateAndPackNothing) {
  const AmpConvolutionParams params = {unitWindow, 1, {}};
  for (AmpFloatType type : {AMP_F32, AMP_BF16, AMP_F16}) {
    Tensor source(dice, type, {2, 16, 9, 9}), result(dice, type, {2, 32, 7, 7});
    Tensor weights(dice, type, {32, 16, 3, 3});
    AmpTensor packed = pack(weights);
    ampCallDetach(call, packed.data);
    AmpTensor noSource = *source.view(), noResult = *result.view();
    noSource.data = noResult.data = nullptr;
    int64_t packs = count(AMP_COUNTER_WEIGHTS_PACKED);
    ampPrepareConvolution(here, &params, &noSource, &packed, nullptr,
                          &noResult);
    int64_t primitives = count(AMP_COUNTER_PRIMITIVES_CREATED);
    int64_t allocations = 0;
    for (int round = 0; round < 3; ++round) {
      allocations = count(AMP_COUNTER_SYSTEM_ALLOCATIONS);
      nextCall();
      ampConvolution(here, &params, source.view(), &packed, nullptr,
                     result.view());
      ASSERT_TRUE(ranWell());
      if (round > 0)
        EXPECT_EQ(count(AMP_COUNTER_SYSTEM_ALLOCATIONS), allocations);
    }
    EXPECT_EQ(count(AMP_COUNTER_PRIMITIVES_CREATED), primitives);
    EXPECT_EQ(count(AMP_COUNTER_WEIGHTS_PACKED), packs + 1);
    ampRelease(packed.data);
  }
}

TEST_F(CallTest, ThreadsShareAContextAndWeights) {
  constexpr int64_t depth = 48;
  Tensor weights(dice, AMP_BF16, {depth, 40});
  const AmpTensor packed = pack(weights);
  auto work = [&](unsigned seed) {
    Dice own(seed);
    for (int round = 0; round < 25; ++round) {
      int64_t rows = own.between(1, 3);
      Tensor source(own, own.type(), {rows, depth});
      Tensor result(own, AMP_F32, {rows, 40}, Storage::Transposed);
      const AmpMatmulParams params = {};
      AmpCall *ownCall = ampCallBegin(context);
      ampMatmul(here, &params, source.view(), &packed, nullptr, result.view());
      ampCallEnd(ownCall);
      EXPECT_TRUE(matches(result, [&](const Sizes &at) {
        Exact sum = {0, depth / 4.0};
        for (int64_t k = 0; k < depth; ++k)
          sum.value += source.get({at[0], k}) * weights.get({k, at[1]});
        return sum;
      }));
    }
  };
  // The fixture's handler is not thread-safe.
  ampContextSetNoticeHandler(context, [](const char *, void *) {}, nullptr);
  std::thread first(work, 1), second(work, 2), third(work, 3);
  for (std::thread *thread : {&first, &second, &third})
    thread->join();
}

TEST(CapabilitiesTest, AgreeWithTheIsaLimit) {
  for (int kind = 0; kind <= AMP_PRIMITIVE_REORDER; ++kind)
    EXPECT_EQ(ampQuerySupport(AmpPrimitiveKind(kind), AMP_F32),
              AMP_SUPPORT_NATIVE);

  const char *reason = nullptr;
  AmpFloatType narrow = runsNarrow(AMP_BF16) ? AMP_BF16 : AMP_F16;
  EXPECT_EQ(ampQueryBestType(&reason), runsNarrow(narrow) ? narrow : AMP_F32);
  EXPECT_NE(reason, nullptr);

  const char *limit = std::getenv("ONEDNN_MAX_CPU_ISA");
  AmpSupport bf16 = ampQuerySupport(AMP_PRIMITIVE_MATMUL, AMP_BF16);
  if (limit && std::strcmp(limit, "AVX2") == 0)
    EXPECT_EQ(bf16, AMP_SUPPORT_NONE);
  if (limit && std::strcmp(limit, "AVX512_CORE") == 0)
    EXPECT_NE(bf16, AMP_SUPPORT_NATIVE);
}
