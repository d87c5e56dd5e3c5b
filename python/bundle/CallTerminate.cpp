//===- CallTerminate.cpp - What GCC 14's code needs of libstdc++ ----------===//
//
// Code from GCC 14 or later calls this when an exception leaves a noexcept
// function, and earlier versions of libstdc++ do not export it. Bundling a
// newer libstdc++ is no way out: NumPy and PyTorch load the system's, and two
// copies in one process share some of their state and corrupt it.
//
//===----------------------------------------------------------------------===//

#include <cxxabi.h>
#include <exception>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[noreturn]] void __cxa_call_terminate(void *exception) noexcept {
  // The handler can then report the exception.
  if (exception)
    abi::__cxa_begin_catch(exception);
  std::terminate();
}
