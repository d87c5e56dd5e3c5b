//===- Model.h - A compiled model, as the extension holds it ----*- C++ -*-===//

#ifndef AMP_PYTHON_MODEL_H
#define AMP_PYTHON_MODEL_H

#include "amp-c/Model.h"

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace mlir::amp::python {

namespace nb = nanobind;

inline AmpString wrap(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

inline AmpString wrap(const std::string &string) {
  return {string.data(), string.size()};
}

/// Messages quote the user's IR, which need not be UTF-8.
nb::str decode(AmpString string);

AmpStringHandler storeIn(std::string &target);

class Error : public std::runtime_error {
public:
  /// Needs the GIL.
  explicit Error(const std::string &message)
      : std::runtime_error(decode(wrap(message)).c_str()) {}
};

/// Notices wait for Python to fetch them: to take the GIL under one of the
/// engine's locks could deadlock.
class NoticeQueue {
public:
  AmpStringHandler getHandler();
  nb::list take();

private:
  std::mutex mutex;
  std::vector<std::string> notices;
};

using CompileOptionsOwner =
    std::unique_ptr<AmpCompileOptions, decltype(&ampCompileOptionsDestroy)>;

CompileOptionsOwner makeCompileOptions(const std::string &type,
                                       const std::string &entry, bool fold,
                                       const nb::bytes &policy,
                                       NoticeQueue &notices);

using ResultOwner = std::unique_ptr<AmpResult, decltype(&ampResultDestroy)>;

/// How to call a model.
struct RunOptions {
  /// If null, the engine keeps the prepared weights.
  const AmpPrepared *prepared = nullptr;
  bool profile = false;
  bool redo = true;
  /// Runs with the GIL. What it throws fails the call, which throws it again.
  std::function<void(const AmpFloats *, int64_t)> allReduce;
};

/// Its functions need the GIL, and release it while the engine works.
class Model {
public:
  Model(const nb::bytes &source, const nb::bytes &name, const std::string &type,
        const std::string &entry, bool fold, const nb::bytes &policy,
        const nb::bytes &report, bool cache);

  const AmpModel *get() const { return model.get(); }

  std::shared_ptr<AmpPrepared>
  prepare(const std::vector<AmpArgument> &arguments);

  /// Returns a list of the converted results other than state, and one of the
  /// profile's rows.
  nb::tuple run(const std::vector<AmpArgument> &arguments,
                const RunOptions &options,
                const std::function<nb::object(ResultOwner)> &convert);

  nb::list takeNotices() { return notices.take(); }

private:
  NoticeQueue notices;
  std::unique_ptr<AmpModel, decltype(&ampModelDestroy)> model{nullptr,
                                                              ampModelDestroy};
};

} // namespace mlir::amp::python

#endif // AMP_PYTHON_MODEL_H
