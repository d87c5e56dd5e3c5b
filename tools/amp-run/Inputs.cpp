//===- Inputs.cpp - Arguments from files or at random ---------------------===//

#include "Inputs.h"
#include "ArgumentNames.h"
#include "Engine/Elements.h"
#include "InputFile.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

#include <cstring>
#include <map>
#include <random>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

/// One size for all dynamic dimensions, so that those which must agree do.
constexpr int64_t kDefaultDynamicSize = 8;

/// The size of a dynamic dimension at the same position in a given input, as a
/// batch or a sequence usually has. An input of the same rank is preferred.
static int64_t guessSize(size_t dimension, size_t rank,
                         ArrayRef<ArrayType> types, ArrayRef<Array> given) {
  for (bool anyRank : {false, true})
    for (auto [array, type] : llvm::zip_first(given, types))
      if ((anyRank || type.shape.size() == rank) &&
          dimension < type.shape.size() &&
          type.shape[dimension] == ArrayType::kDynamic)
        return array.type.shape[dimension];
  return kDefaultDynamicSize;
}

static ArrayType guessType(size_t argument, ArrayRef<ArrayType> types,
                           ArrayRef<Array> given) {
  ArrayType type = types[argument];
  for (auto [dimension, size] : llvm::enumerate(type.shape))
    if (size == ArrayType::kDynamic)
      size = guessSize(dimension, type.shape.size(), types, given);
  return type;
}

/// Each argument has its own stream, so that giving one changes no other.
static llvm::Expected<Array> makeRandomInput(const ArrayType &type,
                                             uint64_t seed, uint64_t argument,
                                             uint64_t sample) {
  llvm::Expected<Array> array = allocateArray(type);
  if (!array)
    return array;
  SmallVector<uint64_t> keys{seed, seed >> 32, argument};
  // The first sample is what a run without samples gets.
  if (sample > 0)
    keys.push_back(sample);
  std::seed_seq seeds(keys.begin(), keys.end());
  std::mt19937_64 engine(seeds);
  std::normal_distribution<double> normal;
  bool holdsFloats = isFloat(type.elementType);
  // An integer may be a mask or an index, so it is 0 or 1. All of these fit.
  for (int64_t index : llvm::seq(type.getNumElements()))
    (void)storeNumber(*array, index,
                      holdsFloats ? normal(engine)
                                  : static_cast<double>(engine() & 1));
  return array;
}

static llvm::Expected<Array> makeInitialInput(const ArrayType &type,
                                              uint64_t bits) {
  llvm::Expected<Array> array = allocateArray(type);
  if (!array)
    return array;
  int64_t width = getByteWidth(type.elementType);
  for (int64_t index : llvm::seq(type.getNumElements()))
    std::memcpy(static_cast<char *>(array->data) + index * width, &bits, width);
  return array;
}

namespace {
struct SampleMaker {
  llvm::Error blame(size_t argument, llvm::Error error) const {
    return createStringError(llvm::formatv("argument {0} ({1}): {2}", argument,
                                           types[argument].str(),
                                           toString(std::move(error))));
  }

  /// Whether an argument without a file is the same in each sample.
  bool isFixed(size_t argument) const {
    const ArgumentUse &use = model.getArgumentUse(argument);
    return use.hasInitial || use.isFrozen || use.isState();
  }

  llvm::Error openFiles(const Flags &flags, llvm::MemoryBufferRef source);
  llvm::Expected<Array> makeMissing(size_t sample, ArrayRef<Array> earlier);
  llvm::Expected<SmallVector<Array>> operator()(size_t sample);
  llvm::Expected<size_t> count(const Flags &flags, size_t randomCount) const;

  const Model &model;
  ArrayRef<ArrayType> types;
  uint64_t seed;
  std::vector<InputValues> files = {};
  /// What messages call each of them.
  std::vector<std::string> fileNames = {};
  /// The latest value of each argument that has no file and is fixed.
  std::map<size_t, Array> kept = {};
  uint64_t lastVersion = 0;
  bool hasNotedSizes = false;
};
} // namespace

llvm::Error SampleMaker::openFiles(const Flags &flags,
                                   llvm::MemoryBufferRef source) {
  std::vector<std::string> names;
  auto getNames = [&]() -> ArrayRef<std::string> {
    if (names.empty())
      names = readArgumentNames(source, flags.entry);
    // Loss scaling adds arguments.
    names.resize(types.size());
    return names;
  };
  for (auto [index, input] : llvm::enumerate(flags.inputs)) {
    // Each input takes at least one argument.
    size_t surplus = index + types.size() - files.size();
    if (surplus < flags.inputs.size())
      return createStringError(llvm::formatv(
          "too many inputs: the function takes {0}, so '{1}' has no argument",
          types.size(), flags.inputs[surplus]));
    auto sources = findSources(input, files.size(), types.size(), getNames);
    if (!sources)
      return blame(files.size(), sources.takeError());
    for (const InputSource &each : *sources) {
      auto values =
          openInput(each, types[files.size()], flags.tune || flags.compares());
      if (!values)
        return blame(files.size(), values.takeError());
      files.push_back(std::move(*values));
      fileNames.push_back(each.name);
    }
  }
  return llvm::Error::success();
}

llvm::Expected<Array> SampleMaker::makeMissing(size_t sample,
                                               ArrayRef<Array> earlier) {
  size_t index = earlier.size();
  ArrayType type = guessType(index, types, earlier.take_front(files.size()));
  if (!hasNotedSizes && type.shape != types[index].shape)
    llvm::WithColor::note(llvm::errs(), "amp-run")
        << "argument " << index << " (" << types[index].str()
        << ") has no --input, so it is a random " << type.str() << "\n";
  if (!isFixed(index))
    return makeRandomInput(type, seed, index, sample);

  Array &array = kept[index];
  if (array.data && array.type.shape == type.shape)
    return array;
  const ArgumentUse &use = model.getArgumentUse(index);
  if (llvm::Error error =
          (use.hasInitial ? makeInitialInput(type, use.initial)
                          : makeRandomInput(type, seed, index, /*sample=*/0))
              .moveInto(array))
    return error;
  // This spares each call a look at a frozen input.
  array.version = ++lastVersion;
  return array;
}

llvm::Expected<SmallVector<Array>> SampleMaker::operator()(size_t sample) {
  SmallVector<Array> inputs;
  for (size_t index : llvm::seq(types.size())) {
    llvm::Expected<Array> input = index < files.size()
                                      ? files[index].get(sample)
                                      : makeMissing(sample, inputs);
    if (!input)
      return blame(index, input.takeError());
    inputs.push_back(std::move(*input));
  }
  hasNotedSizes = true;
  return inputs;
}

llvm::Expected<size_t> SampleMaker::count(const Flags &flags,
                                          size_t randomCount) const {
  size_t wanted = flags.samples, held = 0;
  StringRef holder;
  for (auto [file, path] : llvm::zip_equal(files, fileNames)) {
    if (!file.count)
      continue;
    if (held > 0 && *file.count != held)
      return createStringError(llvm::formatv(
          "the numbers of samples differ: '{0}' holds {1}, and '{2}' holds {3}",
          holder, held, path, *file.count));
    held = *file.count;
    holder = path;
  }
  if (held > 0 && wanted > held)
    return createStringError(llvm::formatv(
        "--samples is {0}, but '{1}' holds only {2}", wanted, holder, held));
  if (held > 0)
    return wanted > 0 ? wanted : held;

  for (size_t index : llvm::seq(files.size(), types.size()))
    if (!isFixed(index))
      return wanted > 0 ? wanted : randomCount;
  if (wanted > 1)
    llvm::WithColor::note(llvm::errs(), "amp-run")
        << "no argument differs between samples, so there is only one\n";
  return 1;
}

llvm::Expected<Samples> mlir::amp::getSamples(const Model &model,
                                              const Flags &flags,
                                              llvm::MemoryBufferRef source,
                                              size_t randomCount) {
  auto maker = std::make_shared<SampleMaker>(
      SampleMaker{model, model.getArgumentTypes(), flags.seed});
  if (llvm::Error error = maker->openFiles(flags, source))
    return error;
  llvm::Expected<size_t> count = maker->count(flags, randomCount);
  if (!count)
    return count.takeError();
  return Samples{*count, [maker](size_t sample) { return (*maker)(sample); }};
}
