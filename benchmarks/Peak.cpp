//===- Peak.cpp - The arithmetic peak of OpenMP's threads -----------------===//
//
// Prints a line such as "f32 431.5" for each type that the CPU multiplies in
// vector registers. The figure is GFLOP/s, the median of short runs. AMX is not
// measured. It heeds ONEDNN_MAX_CPU_ISA.
//
//===----------------------------------------------------------------------===//

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <dnnl.hpp>
#include <vector>

#ifdef __x86_64__
constexpr long iterations = 500000;
/// Enough independent sums to hide the latency of any of the instructions.
constexpr int sums = 14;

#define AMP_EACH_SUM(text)                                                     \
  ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13\n" text "\n.endr\n"

/// Defines a function that repeats an instruction on registers full of zeros.
#define AMP_DEFINE_LOOP(name, instruction, width)                              \
  static void name() {                                                         \
    long count = iterations;                                                   \
    asm volatile("vzeroall\n1:\n" AMP_EACH_SUM(                                \
                     instruction " %%" width "14, %%" width "15, %%" width     \
                                 "\\n") "dec %0\njnz 1b\nvzeroupper"           \
                 : "+r"(count)                                                 \
                 :                                                             \
                 : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",       \
                   "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12",  \
                   "xmm13", "xmm14", "xmm15");                                 \
  }

AMP_DEFINE_LOOP(multiplyAvx2, "vfmadd231ps", "ymm")
AMP_DEFINE_LOOP(multiplyAvx512, "vfmadd231ps", "zmm")
AMP_DEFINE_LOOP(multiplyBf16, "vdpbf16ps", "zmm")

static bool mayUse(dnnl::cpu_isa isa) {
  auto wanted = unsigned(isa);
  return (unsigned(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

static void report(const char *type, void (*loop)(), int flopsPerInstruction) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> rates(41);
  for (double &rate : rates) {
#pragma omp parallel reduction(+ : rate)
    {
      Clock::time_point start = Clock::now();
      loop();
      std::chrono::duration<double, std::nano> time = Clock::now() - start;
      rate += double(iterations * sums * flopsPerInstruction) / time.count();
    }
  }
  std::sort(rates.begin(), rates.end());
  std::printf("%s %.1f\n", type, rates[rates.size() / 2]);
}
#endif

int main() {
#ifdef __x86_64__
  if (mayUse(dnnl::cpu_isa::avx512_core)) {
    report("f32", multiplyAvx512, 32);
    if (mayUse(dnnl::cpu_isa::avx512_core_bf16))
      report("bf16", multiplyBf16, 64);
    return 0;
  }
  if (mayUse(dnnl::cpu_isa::avx2)) {
    report("f32", multiplyAvx2, 16);
    return 0;
  }
#endif
  std::fputs("amp-peak: error: it needs an x86-64 CPU with AVX2\n", stderr);
  return 1;
}
