//===- Checks.cpp - What is checked before a library's code runs ----------===//

#include "Library/Checks.h"
#include "Error.h"
#include "Library/Overlap.h"

#include <array>
#include <cstring>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace mlir::amp::runtime {

/// The compiler's limit, on which its arithmetic of sizes relies.
constexpr int64_t kMaxArgumentBytes = int64_t{1} << 48;

std::optional<std::string> findRuntimeMisfit(const AmpLibraryImage &image) {
  const char *remedy = ": use the libAmpRuntime that came with its "
                       "amp-compile, or compile the model again";
  if (image.format != AMP_LIBRARY_FORMAT)
    return concat("the model is stored in format ", image.format,
                  ", and this runtime reads format ", AMP_LIBRARY_FORMAT,
                  remedy);
  if (image.abi != AMP_RUNTIME_ABI)
    return concat("the model needs version ", image.abi,
                  " of the runtime's ABI, and this runtime has version ",
                  AMP_RUNTIME_ABI, remedy);
  for (int32_t index = 0; index < image.importCount; ++index)
    if (!image.imports[index].address)
      return concat("the model calls ", image.imports[index].name,
                    ", which this runtime lacks", remedy);
  return std::nullopt;
}

#ifdef __x86_64__
/// XCR0, or 0 where it cannot be read.
static uint32_t getSavedRegisterState() {
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
    return 0;
  __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  return eax;
}

static bool isPresent(const AmpCpuFeature &feature) {
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (!__get_cpuid_count(feature.leaf, feature.subleaf, &eax, &ebx, &ecx, &edx))
    return false;
  const std::array words = {eax, ebx, ecx, edx};
  return (words.at(feature.word) >> feature.bit & 1) &&
         (getSavedRegisterState() & feature.savedState) == feature.savedState;
}
#else
static bool isPresent(const AmpCpuFeature &) { return false; }
#endif

std::optional<std::string> findCpuMisfit(const AmpLibraryImage &image) {
  std::string missing;
  for (int32_t index = 0; index < image.featureCount; ++index)
    if (!isPresent(image.features[index]))
      missing.append(missing.empty() ? "" : ", ")
          .append(image.features[index].name);
  if (missing.empty())
    return std::nullopt;
  return concat("the model was compiled for ", image.signature->cpu,
                ", and this CPU lacks ", missing,
                ": compile it again with another --cpu");
}

static std::string describeValue(const AmpValueInfo &info,
                                 const AmpValue &value) {
  std::string text;
  for (int32_t axis = 0; axis < info.rank; ++axis)
    text += concat(value.sizes[axis], "x");
  const char *last = std::strrchr(info.text, 'x');
  return text + (last ? last + 1 : info.text);
}

/// Returns the bytes of the argument.
static int64_t checkArgument(int32_t index, const AmpValueInfo &info,
                             const AmpValue &value, bool isRead) {
  // An empty tensor's strides must not overflow either.
  int64_t bytes = info.elementBytes;
  bool isEmpty = false;
  for (int32_t axis = 0; axis < info.rank; ++axis) {
    int64_t size = value.sizes[axis];
    if (size < 0 || (info.sizes[axis] >= 0 && size != info.sizes[axis]))
      require(false, "argument ", index, " must be ", info.text, ", not ",
              describeValue(info, value));
    isEmpty = isEmpty || size == 0;
    if (size > kMaxArgumentBytes / bytes)
      require(false, "argument ", index, ", of ", describeValue(info, value),
              ", is too large: the limit is 2^48 bytes");
    bytes *= std::max<int64_t>(size, 1);
  }
  if (isEmpty || !isRead)
    return 0;
  require(value.data, "the data of argument ", index, " is missing");
  require(reinterpret_cast<uintptr_t>(value.data) % info.elementBytes == 0,
          "the data of argument ", index, " is not aligned to ",
          info.elementBytes, " bytes");
  return bytes;
}

void checkForPrepare(const AmpSignature &signature, const AmpValue *arguments) {
  for (int32_t index = 0; index < signature.argumentCount; ++index) {
    if (!signature.arguments[index].isFrozen)
      continue;
    require(arguments, "the arguments are null");
    checkArgument(index, signature.arguments[index], arguments[index],
                  /*isRead=*/true);
  }
}

void checkForRun(const AmpSignature &signature, const AmpValue *arguments) {
  require(arguments || signature.argumentCount == 0, "the arguments are null");
  ArgumentSpans spans;
  for (int32_t index = 0; index < signature.argumentCount; ++index) {
    const AmpValueInfo &info = signature.arguments[index];
    int64_t bytes =
        checkArgument(index, info, arguments[index], info.isReadByRun);
    spans.add(index, arguments[index].data, bytes, info.state >= 0);
  }
  if (std::optional<std::string> message = spans.findOverlap())
    require(false, *message);
}

} // namespace mlir::amp::runtime
