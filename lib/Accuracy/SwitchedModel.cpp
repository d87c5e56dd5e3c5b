//===- SwitchedModel.cpp - Each op in both precisions ---------------------===//

#include "Accuracy/SwitchedModel.h"
#include "Accuracy/OpObserver.h"
#include "Dialect/Amp/Probe.h"
#include "Engine/StateCopies.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <chrono>

using namespace mlir;
using namespace mlir::amp;

/// The first call also creates primitives and touches memory.
constexpr int kTimedCalls = 3;

static ProbedOp readProbedOp(const llvm::json::Object &entry) {
  auto getText = [&](StringRef key) {
    return entry.getString(key).value_or("").str();
  };
  auto getTexts = [&](StringRef key) {
    std::vector<std::string> texts;
    for (const llvm::json::Value &text : *entry.getArray(key))
      texts.push_back(text.getAsString().value_or("").str());
    return texts;
  };
  ProbedOp op;
  op.op = getText("op");
  op.function = getText("function");
  op.location = getText("location");
  op.opClass = getText("class");
  op.reason = getText("reason");
  op.places = getTexts("places");
  op.operands = getTexts("operands");
  op.results = getTexts("results");
  op.isSwitched = entry.getBoolean("switched").value_or(false);
  op.flops = entry.getNumber("flops").value_or(0);
  op.wideBytes = entry.getNumber("wide_bytes").value_or(0);
  op.narrowBytes = entry.getNumber("narrow_bytes").value_or(0);
  return op;
}

struct SwitchedModel::Impl {
  /// Hears of a step of an op. Returns whether a version asked about is to run.
  using Handler = function_ref<bool(size_t, AmpProbeStep, ArrayRef<AmpProbed>)>;

  /// Does `work`, in which compiled code may run. Weights are counted whenever
  /// they are prepared, and `handler` hears of all other steps.
  llvm::Error listen(Handler handler, function_ref<llvm::Error()> work);

  llvm::Expected<SmallVector<Array>> call(ArrayRef<Array> arguments,
                                          Handler handler);
  llvm::Error checkCount(size_t count, StringRef what) const;

  std::unique_ptr<Model> model;
  std::vector<ProbedOp> ops;
  WeightLosses weightLosses;
};

llvm::Error SwitchedModel::Impl::listen(Handler handler,
                                        function_ref<llvm::Error()> work) {
  size_t latest = 0;
  auto dispatch = [&](size_t op, AmpProbeStep step,
                      ArrayRef<AmpProbed> values) {
    latest = op;
    if (step == AMP_PROBE_WEIGHTS) {
      weightLosses[op] = OperandLosses::count(values);
      return false;
    }
    return handler(op, step, values);
  };
  ampSetProbeHandler(
      [](int64_t op, AmpProbeStep step, const AmpProbed *values, int64_t count,
         void *target) -> int32_t {
        return (*static_cast<decltype(dispatch) *>(target))(
            op, step, ArrayRef(values, count));
      },
      &dispatch);
  llvm::Error error = work();
  ampSetProbeHandler(nullptr, nullptr);
  if (!error || latest >= ops.size())
    return error;
  std::string message = llvm::toString(std::move(error));
  if (size_t at = message.find(kSwitchedOpPlace); at != std::string::npos)
    message.replace(at, kSwitchedOpPlace.size(), ops[latest].location);
  return llvm::createStringError(Twine(message));
}

llvm::Expected<SmallVector<Array>>
SwitchedModel::Impl::call(ArrayRef<Array> arguments, Handler handler) {
  SmallVector<Array> results;
  if (llvm::Error error = listen(handler, [&] {
        return runOnStateCopy(*model, arguments).moveInto(results);
      }))
    return error;
  return results;
}

llvm::Error SwitchedModel::Impl::checkCount(size_t count,
                                            StringRef what) const {
  if (count == ops.size())
    return llvm::Error::success();
  return llvm::createStringError(
      llvm::formatv("there are {0} {1} for {2} ops", count, what, ops.size()));
}

SwitchedModel::SwitchedModel(std::unique_ptr<Impl> impl)
    : impl(std::move(impl)) {}

SwitchedModel::~SwitchedModel() = default;

llvm::Expected<std::unique_ptr<SwitchedModel>>
SwitchedModel::compile(llvm::MemoryBufferRef source, CompileOptions options) {
  options.withSwitches = options.makeReport = true;
  auto impl = std::make_unique<Impl>();
  // Constant weights are prepared as the model is loaded.
  if (llvm::Error error = impl->listen(nullptr, [&] {
        return Model::compile(llvm::MemoryBuffer::getMemBuffer(
                                  source, /*RequiresNullTerminator=*/false),
                              std::move(options))
            .moveInto(impl->model);
      }))
    return error;
  llvm::Expected<llvm::json::Value> report =
      llvm::json::parse(impl->model->getReport());
  if (!report)
    return report.takeError();
  for (const llvm::json::Value &entry :
       *report->getAsObject()->getArray("probes"))
    impl->ops.push_back(readProbedOp(*entry.getAsObject()));
  return std::unique_ptr<SwitchedModel>(new SwitchedModel(std::move(impl)));
}

ArrayRef<ProbedOp> SwitchedModel::getOps() const { return impl->ops; }

StringRef SwitchedModel::getTypeName() const {
  return impl->model->getTypeName();
}

llvm::Expected<SmallVector<Array>>
SwitchedModel::run(ArrayRef<Array> arguments, const llvm::BitVector &narrow) {
  if (llvm::Error error = impl->checkCount(narrow.size(), "switches"))
    return error;
  return impl->call(arguments,
                    [&](size_t op, AmpProbeStep step, ArrayRef<AmpProbed>) {
                      return narrow[op] == (step == AMP_PROBE_ASK_NARROW);
                    });
}

llvm::Expected<SmallVector<Array>>
SwitchedModel::observe(ArrayRef<Array> arguments,
                       MutableArrayRef<OpStatistics> statistics) {
  if (llvm::Error error = impl->checkCount(statistics.size(), "statistics"))
    return error;
  OpObserver observer(statistics, impl->weightLosses);
  return impl->call(
      arguments, [&](size_t op, AmpProbeStep step, ArrayRef<AmpProbed> values) {
        observer.observe(op, step, values);
        return true;
      });
}

llvm::Expected<std::vector<OpSeconds>>
SwitchedModel::time(ArrayRef<Array> arguments) {
  using Clock = std::chrono::steady_clock;
  std::vector<OpSeconds> least(impl->ops.size(), {INFINITY, INFINITY});
  for (int repeat = 0; repeat < kTimedCalls; ++repeat) {
    std::vector<OpSeconds> spent(least.size());
    Clock::time_point start;
    auto handler = [&](size_t op, AmpProbeStep step, ArrayRef<AmpProbed>) {
      Clock::time_point now = Clock::now();
      double seconds = std::chrono::duration<double>(now - start).count();
      if (step == AMP_PROBE_NARROW_DONE)
        spent[op].narrow += seconds;
      else if (step == AMP_PROBE_WIDE_DONE)
        spent[op].wide += seconds;
      start = now;
      return true;
    };
    if (llvm::Error error = impl->call(arguments, handler).takeError())
      return error;
    for (auto [op, best, latest] : llvm::zip_equal(impl->ops, least, spent)) {
      best.wide = std::min(best.wide, latest.wide);
      best.narrow =
          op.isSwitched ? std::min(best.narrow, latest.narrow) : best.wide;
    }
  }
  return least;
}
