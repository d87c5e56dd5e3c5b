//===- LossScaling.cpp - Scaling, checking and averaging gradients --------===//

#include "Call.h"
#include "Error.h"
#include "Parallel.h"
#include "amp/Runtime/Training.h"

#include <cmath>
#include <cstring>

using namespace mlir::amp::runtime;

/// Returns whether all the products are finite. Memory bounds these loops, so
/// wider vectors than the baseline's would gain nothing.
template <bool Stores>
static bool multiplyRun(float *data, int64_t size, float factor) {
  constexpr uint32_t exponent = 0x7f800000, lowestExponentBit = 0x00800000;
  uint32_t carries = 0;
#pragma omp simd reduction(| : carries)
  for (int64_t i = 0; i < size; ++i) {
    float product = Stores ? data[i] * factor : data[i];
    if constexpr (Stores)
      data[i] = product;
    uint32_t bits = 0;
    std::memcpy(&bits, &product, sizeof(bits));
    // Only an exponent of all ones carries into the sign.
    carries |= (bits & exponent) + lowestExponentBit;
  }
  return carries >> 31 == 0;
}

static int64_t countElements(const AmpFloats *arrays, int64_t count) {
  int64_t total = 0;
  for (int64_t index = 0; index < count; ++index)
    total += arrays[index].size;
  return total;
}

/// Threads share out the arrays as if they lay end to end, so many small ones
/// cost one fork. Returns the first with a product that is not finite, or -1.
static int64_t multiplyArrays(const AmpFloats *arrays, int64_t count,
                              float factor) {
  auto multiply = factor == 1 ? multiplyRun<false> : multiplyRun<true>;
  std::atomic<int64_t> culprit = count;
  int64_t total = countElements(arrays, count);
  parallelFor(total, total, [&](int64_t begin, int64_t end) {
    for (int64_t index = 0, start = 0; start < end;
         start += arrays[index++].size) {
      int64_t first = std::max<int64_t>(begin - start, 0);
      int64_t size = std::min(end - start, arrays[index].size) - first;
      if (size <= 0 || multiply(arrays[index].data + first, size, factor))
        continue;
      for (int64_t seen = culprit; index < seen;)
        if (culprit.compare_exchange_weak(seen, index))
          break;
    }
  });
  return culprit < count ? culprit.load() : -1;
}

void ampScale(const AmpFloats *arrays, int64_t count, float scale) {
  multiplyArrays(arrays, count, scale);
}

int64_t ampUnscale(const AmpFloats *arrays, int64_t count, float scale) {
  return multiplyArrays(arrays, count, static_cast<float>(1 / double(scale)));
}

int64_t ampUnscaleOp(const char *location, const AmpFloats *arrays,
                     int64_t count, float scale) {
  int64_t culprit = -1;
  guard(location, "unscale", [&](AmpCall &call) {
    require(scale > 0 && std::isfinite(scale), "the loss scale is ", scale,
            ", but must be positive and finite");
    call.profile([&] { culprit = ampUnscale(arrays, count, scale); },
                 [&] {
                   return AmpProfileEvent{"unscale",
                                          location,
                                          "f32->f32",
                                          "",
                                          "amp:unscale",
                                          0,
                                          double(countElements(arrays, count))};
                 });
  });
  return culprit;
}

void ampCallSetAllReduceHandler(AmpCall *call, AmpAllReduceHandler handler,
                                void *userData) {
  call->allReduceHandler = handler;
  call->allReduceUserData = userData;
}

AmpStatus ampAllReduceOp(const char *location, const AmpFloats *arrays,
                         int64_t count) {
  return guard(location, "all_reduce", [&](AmpCall &call) {
    require(!call.allReduceHandler ||
                call.allReduceHandler(arrays, count, call.allReduceUserData) ==
                    0,
            "the host could not average the gradients");
  });
}
