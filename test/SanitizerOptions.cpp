//===- SanitizerOptions.cpp - How sanitized programs run ------------------===//

// NOLINTBEGIN(readability-identifier-naming)

extern "C" const char *__asan_default_options() {
  return
      // A test may expect the exit code 1, which is a finding's by default.
      "abort_on_error=1:detect_leaks=1:"
      // Failed allocations are errors that the product reports.
      "allocator_may_return_null=1:"
      // LLVM's inline allocators poison a slab in our code, and libMLIR, which
      // is not instrumented, hands out parts of it without unpoisoning them.
      "allow_user_poisoning=0";
}

// LLVM's OpenMP loses a buffer of its own for each thread when a team grows.
extern "C" const char *__lsan_default_suppressions() {
  return "leak:___kmp_allocate_align";
}

extern "C" const char *__ubsan_default_options() {
  return "abort_on_error=1:print_stacktrace=1";
}

// NOLINTEND(readability-identifier-naming)
