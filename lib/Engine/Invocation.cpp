//===- Invocation.cpp - One call of compiled code -------------------------===//

#include "Engine/Invocation.h"
#include "Engine/SharedPacks.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::amp;

llvm::Expected<SmallVector<Array>>
CompiledFunction::invoke(ArrayRef<Array> arguments, ArrayRef<Array> prepared,
                         Model::ProfileHandler profile,
                         const StepOptions &step) const {
  // Compiled code only reads the sizes of its arguments.
  SmallVector<AmpArray> inputs, outputs;
  inputs.reserve(arguments.size() + prepared.size());
  for (ArrayRef<Array> arrays : {arguments, prepared})
    for (const Array &array : arrays)
      inputs.push_back(
          {array.data, const_cast<int64_t *>(array.type.shape.data())});
  SmallVector<Array> results(resultTypes.size());
  for (auto [result, type] : llvm::zip_equal(results, resultTypes)) {
    result.type = type;
    outputs.push_back({nullptr, result.type.shape.data()});
  }

  std::unique_ptr<AmpCall, decltype(&ampCallEnd)> call(ampCallBegin(context),
                                                       ampCallEnd);
  if (!call)
    return llvm::createStringError("out of memory");
  if (profile)
    ampCallSetProfileHandler(
        call.get(),
        [](const AmpProfileEvent *event, void *handler) {
          (*static_cast<Model::ProfileHandler *>(handler))(*event);
        },
        &profile);
  ampCallSetAllReduceHandler(call.get(), step.allReduce, step.allReduceData);
  Owners owners;
  std::optional<PackSharing> sharing;
  if (isPrepare)
    sharing.emplace(call.get(), owners);
  entryPoint(inputs.data(), outputs.data());
  if (ampCallStatus(call.get()) != AMP_STATUS_OK)
    return llvm::createStringError(Twine(ampCallMessage(call.get())));

  // One packed weight may be returned twice.
  for (auto [result, output] : llvm::zip_equal(results, outputs)) {
    std::shared_ptr<void> &owner = owners[output.data];
    if (!owner) {
      ampCallDetach(call.get(), output.data);
      owner.reset(output.data, isPrepare ? ampDiscard : ampRelease);
    }
    result.data = output.data;
    result.owner = owner;
  }
  return results;
}

static StringRef getContents(const Array &array) {
  return {static_cast<const char *>(array.data),
          static_cast<size_t>(array.type.getByteSize())};
}

bool LatestPrepared::Snapshot::matches(const Array &array) const {
  if (!type.accepts(array.type) || version != array.version)
    return false;
  return version ? address == array.data
                 : contents->getBuffer() == getContents(array);
}

std::shared_ptr<const LatestPrepared::State>
LatestPrepared::getStateFor(ArrayRef<Array> sources) const {
  std::shared_ptr<const State> current = std::atomic_load(&state);
  auto matches = [](const Snapshot &snapshot, const Array &array) {
    return snapshot.matches(array);
  };
  return current && llvm::all_of_zip(current->snapshots, sources, matches)
             ? current
             : nullptr;
}

llvm::Expected<LatestPrepared::Values>
LatestPrepared::get(ArrayRef<Array> sources,
                    function_ref<llvm::Expected<Values>()> prepare) {
  if (std::shared_ptr<const State> current = getStateFor(sources))
    return current->values;
  std::scoped_lock lock(preparing);
  if (std::shared_ptr<const State> current = getStateFor(sources))
    return current->values;

  // Drop the stale values first, so that the new ones can take their memory.
  std::atomic_store(&state, std::shared_ptr<const State>());
  auto next = std::make_shared<State>();
  if (llvm::Error error = prepare().moveInto(next->values))
    return error;
  for (const Array &array : sources) {
    Snapshot snapshot{array.type, array.data, array.version, nullptr};
    if (!array.version) {
      snapshot.contents =
          llvm::MemoryBuffer::getMemBufferCopy(getContents(array));
      if (!snapshot.contents)
        return llvm::createStringError(
            "no memory for a copy of a frozen argument");
    }
    next->snapshots.push_back(std::move(snapshot));
  }
  std::atomic_store(&state, std::shared_ptr<const State>(next));
  return next->values;
}
