//===- InputFile.cpp - The values of one argument -------------------------===//

#include "InputFile.h"
#include "Npy.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;
namespace fs = llvm::sys::fs;

/// How much of a column-major file is in memory at a time.
constexpr size_t kGatherBytes = 1 << 18;
constexpr StringLiteral kSamplesHint =
    "; only --compare and --tune take several samples";

namespace {
struct NpyFile {
  static llvm::Expected<NpyFile> open(const InputSource &source,
                                      const ArrayType &declared,
                                      bool allowsSamples);

  llvm::Error blame(llvm::Error phrase) const {
    return createStringError("'" + path + "' " + toString(std::move(phrase)));
  }

  llvm::Expected<Array> readWhole(const ArrayType &declared) const;

  /// Reads what lies at `index` of the first axis.
  llvm::Expected<Array> readSample(size_t index, size_t width,
                                   const ArrayType &declared) const;

  /// Appends `count` runs of `length` bytes of the data, `stride` apart.
  llvm::Error gather(size_t offset, size_t count, size_t length, size_t stride,
                     std::string &bytes) const;

  std::string path;
  NpyHeader header;
  size_t dataOffset, dataSize;
  /// A mapping, whose pages stay resident once they are read, all that a pipe
  /// held, or a member. Without an owner, `gather` reads the file.
  NpzBytes contents;
};
} // namespace

static llvm::Error cannotRead(StringRef path, const Twine &cause) {
  return createStringError("cannot read '" + path + "': " + cause);
}

static bool isStackOf(const NpyHeader &header, const ArrayType &declared) {
  ArrayRef<int64_t> shape = header.shape;
  return !shape.empty() &&
         declared.accepts(
             {declared.elementType, llvm::to_vector(shape.drop_front())});
}

/// A small archive may hold a huge member, so its header must fit first.
static llvm::Expected<NpzBytes> extractMember(const NpzMember &member,
                                              const ArrayType &declared,
                                              bool allowsSamples) {
  llvm::Expected<NpzBytes> start = member.peek(NpyHeader::kMaxSize);
  if (!start)
    return start;
  StringRef rest = start->bytes;
  llvm::Expected<NpyHeader> header = NpyHeader::consume(rest);
  if (!header)
    return header.takeError();
  size_t dataSize = member.size - (start->bytes.size() - rest.size());
  if (llvm::Error error =
          checkNpyData(*header, dataSize, declared.elementType).takeError())
    return error;
  bool isStack = isStackOf(*header, declared);
  if (!isStack || !allowsSamples)
    if (llvm::Error error = checkNpyShape(*header, declared))
      return createStringError(toString(std::move(error)) +
                               (isStack ? StringRef(kSamplesHint) : ""));
  return member.extract();
}

llvm::Expected<NpyFile> NpyFile::open(const InputSource &source,
                                      const ArrayType &declared,
                                      bool allowsSamples) {
  if (!source.contents)
    return cannotRead(source.name, "Is a directory");
  NpyFile file{source.name, {}, 0, 0, {source.contents->getBuffer(), nullptr}};
  if (source.member)
    if (llvm::Error error =
            extractMember(*source.member, declared, allowsSamples)
                .moveInto(file.contents))
      return file.blame(std::move(error));
  if (!file.contents.owner)
    file.contents.owner = source.contents;
  StringRef data = file.contents.bytes;
  if (llvm::Error error = NpyHeader::consume(data).moveInto(file.header))
    return file.blame(std::move(error));
  file.dataSize = data.size();
  file.dataOffset = file.contents.bytes.size() - data.size();
  return file;
}

llvm::Expected<Array> NpyFile::readWhole(const ArrayType &declared) const {
  auto array = readNpyData(header, contents.bytes.substr(dataOffset), declared);
  if (!array)
    return blame(array.takeError());
  return array;
}

llvm::Error NpyFile::gather(size_t offset, size_t count, size_t length,
                            size_t stride, std::string &bytes) const {
  size_t span = (count - 1) * stride + length;
  std::unique_ptr<llvm::MemoryBuffer> slice;
  if (!contents.owner) {
    uint64_t size = 0;
    if (!fs::file_size(path, size) && size != dataOffset + dataSize)
      return cannotRead(path, "it has changed meanwhile");
    auto read = llvm::MemoryBuffer::getFileSlice(
        path, span, dataOffset + offset, /*IsVolatile=*/true);
    if (!read)
      return cannotRead(path, read.getError().message());
    slice = std::move(*read);
  }
  StringRef data =
      slice ? slice->getBuffer() : contents.bytes.substr(dataOffset + offset);
  for (size_t run = 0; run < count; ++run)
    bytes += data.substr(run * stride, length);
  return llvm::Error::success();
}

llvm::Expected<Array> NpyFile::readSample(size_t index, size_t width,
                                          const ArrayType &declared) const {
  size_t samples = header.shape.front(), size = dataSize / samples;
  // In column-major order, the samples take turns element by element.
  size_t length = header.fortranOrder ? width : size, stride = length * samples;
  std::string bytes;
  while (bytes.size() < size) {
    size_t count = std::clamp<size_t>(kGatherBytes / stride, 1,
                                      (size - bytes.size()) / length);
    if (llvm::Error error = gather(bytes.size() * samples + index * length,
                                   count, length, stride, bytes))
      return error;
  }
  NpyHeader part = header;
  part.shape.erase(part.shape.begin());
  auto array = readNpyData(part, bytes, declared);
  if (!array)
    return createStringError("sample " + Twine(index) + " of " +
                             toString(blame(array.takeError())));
  return array;
}

InputValues mlir::amp::repeatInput(Array array) {
  // It never changes, which spares each call a look at it if it is frozen.
  array.version = 0;
  return {std::nullopt, [array](size_t) { return array; }};
}

static llvm::Expected<InputValues> openFolder(StringRef path,
                                              const ArrayType &declared) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    StringRef name = llvm::sys::path::filename(entry->path());
    if (name.ends_with_insensitive(".npy") && !name.starts_with("."))
      paths.push_back(entry->path());
  }
  if (error)
    return cannotRead(path, error.message());
  if (paths.empty())
    return createStringError("the folder '" + path + "' has no .npy file");
  llvm::sort(paths);
  return InputValues{
      paths.size(), [paths, declared](size_t sample) -> llvm::Expected<Array> {
        auto source = openSource(paths[sample]);
        if (!source)
          return source.takeError();
        auto file = NpyFile::open(*source, declared, /*allowsSamples=*/false);
        if (!file)
          return file.takeError();
        return file->readWhole(declared);
      }};
}

static llvm::Expected<InputValues> openStack(NpyFile file,
                                             const ArrayType &declared) {
  auto width = checkNpyData(file.header, file.dataSize, declared.elementType);
  if (!width)
    return file.blame(width.takeError());
  if (file.header.shape.front() == 0)
    return createStringError("'" + file.path + "' holds no samples");
  return InputValues{file.header.shape.front(),
                     [file, width = *width, declared](size_t sample) {
                       return file.readSample(sample, width, declared);
                     }};
}

llvm::Expected<InputValues> mlir::amp::openInput(const InputSource &source,
                                                 const ArrayType &declared,
                                                 bool allowsSamples) {
  if (!source.contents) {
    if (!allowsSamples)
      return cannotRead(source.name, "Is a directory" + kSamplesHint);
    return openFolder(source.name, declared);
  }
  auto file = NpyFile::open(source, declared, allowsSamples);
  if (!file)
    return file.takeError();
  bool isStack = isStackOf(file->header, declared);
  if (isStack && allowsSamples) {
    if (!source.member && fs::is_regular_file(source.name))
      file->contents = {};
    return openStack(std::move(*file), declared);
  }
  auto array = file->readWhole(declared);
  if (!array)
    return createStringError(toString(array.takeError()) +
                             (isStack ? StringRef(kSamplesHint) : ""));
  return repeatInput(std::move(*array));
}
