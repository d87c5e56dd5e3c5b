//===- Inputs.cpp - Arguments from files or at random ---------------------===//

#include "Inputs.h"
#include "Engine/Elements.h"
#include "Npy.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

#include <cstring>
#include <random>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

/// One size for all dynamic dimensions, so that those which must agree do.
constexpr int64_t kDefaultDynamicSize = 8;

static llvm::Expected<Array> readInput(StringRef path, const ArrayType &type) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return createStringError("cannot read '" + path +
                             "': " + file.getError().message());
  llvm::Expected<Array> array = readNpy((*file)->getBuffer(), type);
  if (!array)
    return createStringError("'" + path + "' " + toString(array.takeError()));
  return array;
}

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
  if (type.shape != types[argument].shape)
    llvm::WithColor::note(llvm::errs(), "amp-run")
        << "argument " << argument << " (" << types[argument].str()
        << ") has no --input, so it is a random " << type.str() << "\n";
  return type;
}

/// Each argument has its own stream, so that giving one changes no other.
static llvm::Expected<Array> makeRandomInput(const ArrayType &type,
                                             uint64_t seed, uint64_t argument) {
  llvm::Expected<Array> array = allocateArray(type);
  if (!array)
    return array;
  std::seed_seq seeds{seed, seed >> 32, argument};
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

llvm::Expected<SmallVector<Array>>
mlir::amp::getInputs(const Model &model, ArrayRef<std::string> paths,
                     uint64_t seed) {
  ArrayRef<ArrayType> types = model.getArgumentTypes();
  if (paths.size() > types.size())
    return createStringError(llvm::formatv(
        "too many inputs: the function takes {0}, so '{1}' has no argument",
        types.size(), paths[types.size()]));

  SmallVector<Array> inputs;
  auto makeInput = [&](size_t index) {
    ArrayType type =
        guessType(index, types, ArrayRef(inputs).take_front(paths.size()));
    const ArgumentUse &use = model.getArgumentUse(index);
    return use.hasInitial ? makeInitialInput(type, use.initial)
                          : makeRandomInput(type, seed, index);
  };
  for (auto [index, type] : llvm::enumerate(types)) {
    llvm::Expected<Array> input =
        index < paths.size() ? readInput(paths[index], type) : makeInput(index);
    if (!input)
      return createStringError(llvm::formatv("argument {0} ({1}): {2}", index,
                                             type.str(),
                                             toString(input.takeError())));
    // Frozen inputs never change, which spares each call a look at them.
    input->version = 0;
    inputs.push_back(std::move(*input));
  }
  return inputs;
}
