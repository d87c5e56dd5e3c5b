//===- Error.h - Failures inside the runtime --------------------*- C++ -*-===//
//
// oneDNN and the standard library throw, so the runtime does too. Every
// exception stops at `guard`, which turns it into the call's status.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_RUNTIME_ERROR_H
#define AMP_LIB_RUNTIME_ERROR_H

#include "amp/Runtime/Runtime.h"

#include <sstream>
#include <stdexcept>

namespace mlir::amp::runtime {

struct Error : std::runtime_error {
  Error(AmpStatus status, const std::string &message)
      : std::runtime_error(message), status(status) {}

  AmpStatus status;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Throws an invalid-argument error unless `condition` holds.
template <typename... Parts>
void require(bool condition, const Parts &...message) {
  if (!condition)
    throw Error(AMP_STATUS_INVALID_ARGUMENT, concat(message...));
}

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_ERROR_H
