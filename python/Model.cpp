//===- Model.cpp - A compiled model, as the extension holds it ------------===//

#include "Model.h"
#include "Interruption.h"

#include <array>

namespace mlir::amp::python {

nb::str decode(AmpString string) {
  PyObject *text = PyUnicode_DecodeUTF8(
      string.data, static_cast<Py_ssize_t>(string.size), "backslashreplace");
  if (!text)
    throw nb::python_error();
  return nb::steal<nb::str>(text);
}

AmpStringHandler storeIn(std::string &target) {
  return {[](AmpString string, void *userData) {
            static_cast<std::string *>(userData)->assign(string.data,
                                                         string.size);
          },
          &target};
}

AmpStringHandler NoticeQueue::getHandler() {
  return {[](AmpString notice, void *userData) {
            auto *self = static_cast<NoticeQueue *>(userData);
            std::scoped_lock lock(self->mutex);
            self->notices.emplace_back(notice.data, notice.size);
          },
          this};
}

nb::list NoticeQueue::take() {
  std::vector<std::string> taken;
  {
    std::scoped_lock lock(mutex);
    taken.swap(notices);
  }
  nb::list texts;
  for (const std::string &notice : taken)
    texts.append(decode(wrap(notice)));
  return texts;
}

CompileOptionsOwner makeCompileOptions(const std::string &type,
                                       const std::string &entry, bool fold,
                                       const nb::bytes &policy,
                                       NoticeQueue &notices) {
  CompileOptionsOwner options(ampCompileOptionsCreate(),
                              ampCompileOptionsDestroy);
  if (!options)
    throw std::bad_alloc();
  ampCompileOptionsSetType(options.get(), wrap(type));
  ampCompileOptionsSetEntry(options.get(), wrap(entry));
  ampCompileOptionsSetFold(options.get(), fold);
  ampCompileOptionsSetPolicyFile(options.get(), wrap(policy));
  ampCompileOptionsSetNoticeHandler(options.get(), notices.getHandler());
  return options;
}

namespace {
struct ProfileEvent {
  std::array<std::string, 5> texts;
  double seconds;
  double flops;
};

struct AllReduceCall {
  const RunOptions &options;
  std::exception_ptr exception;
};
} // namespace

static int32_t callAllReduce(const AmpFloats *arrays, int64_t count,
                             void *userData) {
  auto *call = static_cast<AllReduceCall *>(userData);
  nb::gil_scoped_acquire acquire;
  try {
    call->options.allReduce(arrays, count);
    return 0;
  } catch (...) {
    call->exception = std::current_exception();
    return 1;
  }
}

static void recordEvent(const AmpProfileEvent *event, void *events) {
  static_cast<std::vector<ProfileEvent> *>(events)->push_back(
      {{event->op, event->location, event->types, event->shape, event->kernel},
       event->seconds,
       event->flops});
}

static nb::list toRow(const ProfileEvent &event) {
  nb::list row;
  for (const std::string &text : event.texts)
    row.append(decode(wrap(text)));
  row.append(event.seconds);
  row.append(event.flops);
  return row;
}

Model::Model(const nb::bytes &source, const nb::bytes &name,
             const std::string &type, const std::string &entry, bool fold,
             const nb::bytes &policy, const nb::bytes &report, bool cache) {
  CompileOptionsOwner options =
      makeCompileOptions(type, entry, fold, policy, notices);
  ampCompileOptionsSetReportFile(options.get(), wrap(report));
  ampCompileOptionsSetCache(options.get(), cache);
  AmpString sourceBytes = wrap(source);
  AmpString nameBytes = wrap(name);
  std::string error;
  runInterruptibly([&] {
    model.reset(
        ampModelCompile(sourceBytes, nameBytes, options.get(), storeIn(error)));
  });
  if (!model)
    throw Error(error);
}

std::shared_ptr<AmpPrepared>
Model::prepare(const std::vector<AmpArgument> &arguments) {
  std::shared_ptr<AmpPrepared> prepared;
  std::string error;
  runInterruptibly([&] {
    prepared.reset(ampModelPrepare(model.get(), arguments.data(),
                                   arguments.size(), storeIn(error)),
                   ampPreparedDestroy);
  });
  if (!prepared)
    throw Error(error);
  return prepared;
}

nb::tuple Model::run(const std::vector<AmpArgument> &arguments,
                     const RunOptions &options,
                     const std::function<nb::object(ResultOwner)> &convert) {
  std::vector<AmpResult *> results(ampModelGetNumResults(get()));
  std::vector<ResultOwner> owners;
  owners.reserve(results.size());
  std::vector<ProfileEvent> events;
  AllReduceCall allReduce{options, nullptr};
  std::unique_ptr<AmpRunOptions, decltype(&ampRunOptionsDestroy)> native(
      ampRunOptionsCreate(), ampRunOptionsDestroy);
  if (!native)
    throw std::bad_alloc();
  ampRunOptionsSetPrepared(native.get(), options.prepared);
  ampRunOptionsSetRedo(native.get(), options.redo);
  if (options.profile)
    ampRunOptionsSetProfileHandler(native.get(), recordEvent, &events);
  if (options.allReduce)
    ampRunOptionsSetAllReduceHandler(native.get(), callAllReduce, &allReduce);
  std::string error;
  bool succeeded = false;
  runInterruptibly([&] {
    succeeded =
        ampModelRunWithOptions(model.get(), arguments.data(), arguments.size(),
                               results.data(), native.get(), storeIn(error));
    for (AmpResult *result : results)
      if (result)
        owners.emplace_back(result, ampResultDestroy);
  });
  if (allReduce.exception)
    std::rethrow_exception(allReduce.exception);
  if (!succeeded)
    throw Error(error);

  nb::list converted;
  for (ResultOwner &owner : owners)
    converted.append(convert(std::move(owner)));
  nb::list rows;
  for (const ProfileEvent &event : events)
    rows.append(toRow(event));
  return nb::make_tuple(converted, rows);
}

} // namespace mlir::amp::python
