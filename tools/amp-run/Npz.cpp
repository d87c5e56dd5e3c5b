//===- Npz.cpp - NumPy's archives of arrays -------------------------------===//
//
// A .npz file is a zip archive of .npy files: each member after a local header,
// then a directory of them, then a record that says where that is. A field too
// narrow for its value is all ones, and a ZIP64 record has the value.
//
//===----------------------------------------------------------------------===//

#include "Npz.h"
#include "Engine/Elements.h"
#include "Npy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/EndianStream.h"

#define ZLIB_CONST
#include <zlib.h>

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;
using llvm::support::endian::read16le;
using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

namespace {
/// The fixed part of a record.
struct ZipRecord {
  /// Where it starts, if it lies whole at `offset` of `file`.
  const char *find(StringRef file, uint64_t offset) const {
    StringRef rest = file.substr(offset);
    return rest.size() >= size && rest.starts_with(magic) ? rest.data()
                                                          : nullptr;
  }

  StringLiteral magic;
  size_t size;
};
} // namespace

constexpr ZipRecord kLocalHeader{"PK\3\4", 30}, kDirectoryEntry{"PK\1\2", 46},
    kZipEnd{"PK\5\6", 22}, kZip64End{"PK\6\6", 56}, kZip64Locator{"PK\6\7", 20};
constexpr uint16_t kZip64Tag = 1, kZip64Version = 45;

/// Deflate cannot shrink anything further.
constexpr uint64_t kMaxDeflateRatio = 1032;

static llvm::Error damaged(const Twine &cause) {
  return createStringError("is damaged: " + cause);
}

static uint32_t updateChecksum(uint32_t checksum, StringRef bytes) {
  return bytes.empty() ? checksum
                       : crc32_z(checksum, bytes.bytes_begin(), bytes.size());
}

llvm::Expected<NpzBytes> NpzMember::peek(uint64_t count) const {
  count = std::min(count, size);
  if (!isCompressed)
    return NpzBytes{packed.take_front(count), nullptr};

  // Pages that no data reaches are never touched, whatever size is claimed.
  llvm::Expected<Array> buffer =
      allocateArray({ElementType::U8, {static_cast<int64_t>(count)}});
  z_stream stream{};
  if (!buffer || inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    llvm::consumeError(buffer.takeError());
    return createStringError("cannot be read: not enough memory for its " +
                             Twine(count) + " bytes");
  }
  stream.next_in = packed.bytes_begin();
  stream.next_out = static_cast<Bytef *>(buffer->data);
  for (int status = Z_OK; status == Z_OK && stream.total_out < count;) {
    stream.avail_in = std::min<uint64_t>(packed.size() - stream.total_in, ~0U);
    stream.avail_out = std::min<uint64_t>(count - stream.total_out, ~0U);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  bool isComplete = stream.total_out == count;
  inflateEnd(&stream);
  if (!isComplete)
    return damaged("it does not decompress to its " + Twine(size) + " bytes");
  return NpzBytes{{static_cast<char *>(buffer->data), count}, buffer->owner};
}

llvm::Expected<NpzBytes> NpzMember::extract() const {
  llvm::Expected<NpzBytes> file = peek(size);
  if (file && updateChecksum(0, file->bytes) != checksum)
    return damaged("its checksum does not match");
  return file;
}

bool mlir::amp::isZipArchive(StringRef file) {
  return file.starts_with(kLocalHeader.magic) ||
         file.starts_with(kZipEnd.magic);
}

static llvm::Expected<StringRef> findZipDirectory(StringRef file) {
  // Only a comment may follow the last record.
  StringRef tail = file.take_back(kZipEnd.size + UINT16_MAX);
  size_t place = tail.size() < kZipEnd.size
                     ? StringRef::npos
                     : tail.drop_back(kZipEnd.size - kZipEnd.magic.size())
                           .rfind(kZipEnd.magic);
  if (place == StringRef::npos)
    return createStringError("is truncated: it lacks the end of a zip archive");
  place += file.size() - tail.size();
  uint64_t size = read32le(file.data() + place + 12);
  uint64_t offset = read32le(file.data() + place + 16);
  if (const char *locator =
          kZip64Locator.find(file, place - kZip64Locator.size)) {
    const char *end = kZip64End.find(file, read64le(locator + 8));
    if (!end)
      return damaged("its ZIP64 record is missing");
    size = read64le(end + 40);
    offset = read64le(end + 48);
  }
  if (offset > place || size > place - offset)
    return damaged("its directory lies outside it");
  return file.substr(offset, size);
}

/// Replaces those of `fields` that are all ones by their values in `extra`.
static void widenZipFields(StringRef extra, ArrayRef<uint64_t *> fields) {
  while (extra.size() >= 4 && read16le(extra.data()) != kZip64Tag)
    extra = extra.substr(4 + read16le(extra.data() + 2));
  if (extra.size() < 4)
    return;
  StringRef values = extra.substr(4, read16le(extra.data() + 2));
  for (uint64_t *field : fields) {
    if (*field != UINT32_MAX || values.size() < sizeof(uint64_t))
      continue;
    *field = read64le(values.data());
    values = values.drop_front(sizeof(uint64_t));
  }
}

/// Reads the first entry of `directory`, and removes it.
static llvm::Expected<NpzMember> consumeZipEntry(StringRef file,
                                                 StringRef &directory) {
  const char *entry = kDirectoryEntry.find(directory, 0);
  if (!entry)
    return damaged("its directory is malformed");
  size_t nameSize = read16le(entry + 28), extraSize = read16le(entry + 30);
  StringRef rest = directory.drop_front(kDirectoryEntry.size);
  directory = rest.substr(nameSize + extraSize + read16le(entry + 32));

  NpzMember member;
  member.name = rest.take_front(nameSize);
  member.checksum = read32le(entry + 16);
  member.size = read32le(entry + 24);
  uint64_t packedSize = read32le(entry + 20), offset = read32le(entry + 42);
  widenZipFields(rest.substr(nameSize, extraSize),
                 {&member.size, &packedSize, &offset});

  if (read16le(entry + 8) & 1)
    return createStringError("is encrypted");
  unsigned method = read16le(entry + 10);
  member.isCompressed = method == Z_DEFLATED;
  if (method != 0 && !member.isCompressed)
    return createStringError("is compressed by zip's method " + Twine(method) +
                             ", not deflate: save it with numpy.savez");

  if (const char *local = kLocalHeader.find(file, offset))
    member.packed = file.substr(offset + kLocalHeader.size +
                                    read16le(local + 26) + read16le(local + 28),
                                packedSize);
  if (member.packed.size() != packedSize)
    return damaged("'" + member.name + "' is not where its directory says");
  if (member.isCompressed ? member.size > packedSize * kMaxDeflateRatio
                          : member.size != packedSize)
    return damaged("'" + member.name + "' claims " + Twine(member.size) +
                   " bytes, which its " + Twine(packedSize) + " cannot hold");
  return member;
}

llvm::Expected<std::vector<NpzMember>>
mlir::amp::readNpzMembers(StringRef file) {
  llvm::Expected<StringRef> directory = findZipDirectory(file);
  if (!directory)
    return directory.takeError();
  std::vector<NpzMember> members;
  llvm::StringSet<> names;
  uint64_t packedSize = 0;
  while (!directory->empty()) {
    llvm::Expected<NpzMember> member = consumeZipEntry(file, *directory);
    if (!member)
      return member.takeError();
    StringRef name = member->name;
    if (name.ends_with(".pkl"))
      return createStringError("holds pickled data, as torch.save writes it: "
                               "save the arrays with numpy.savez");
    if (!name.consume_back(".npy"))
      return createStringError("is a zip archive, but not a .npz file: '" +
                               name + "' is not a .npy file");
    if (!names.insert(name).second)
      return createStringError("has two arrays named '" + name + "'");
    // Members that share their data would multiply the limit on the ratio.
    packedSize += member->packed.size();
    if (packedSize > file.size())
      return damaged("its members overlap");
    member->name.resize(name.size());
    members.push_back(std::move(*member));
  }
  if (members.empty())
    return createStringError("holds no arrays");
  return members;
}

namespace {
/// Measures what is written, as a header comes first and a pipe cannot seek.
class ChecksumStream : public raw_ostream {
public:
  ChecksumStream() : raw_ostream(/*unbuffered=*/true) {}

  uint64_t size = 0;
  uint32_t checksum = 0;

private:
  void write_impl(const char *bytes, size_t count) override {
    checksum = updateChecksum(checksum, {bytes, count});
    size += count;
  }
  uint64_t current_pos() const override { return size; }
};
} // namespace

template <typename... Fields>
static void writeZipFields(raw_ostream &stream, Fields... fields) {
  (llvm::support::endian::write(stream, fields, llvm::endianness::little), ...);
}

void mlir::amp::writeNpz(raw_ostream &stream, ArrayRef<Array> arrays) {
  using U16 = uint16_t;
  using U32 = uint32_t;
  using U64 = uint64_t;
  // All sizes are in ZIP64's form, so that large arrays take no other path.
  const U64 start = stream.tell();
  std::string entries;
  llvm::raw_string_ostream directory(entries);
  for (auto [index, array] : llvm::enumerate(arrays)) {
    ChecksumStream npy;
    writeNpy(npy, array);
    std::string name = "arr_" + std::to_string(index) + ".npy";
    auto writeCommonFields = [&](raw_ostream &record, U16 extraSize) {
      const U16 firstDayOf1980 = 0x21;
      writeZipFields(record, kZip64Version, /*flags*/ U16{0}, /*method*/ U16{0},
                     /*time*/ U16{0}, firstDayOf1980, npy.checksum, UINT32_MAX,
                     UINT32_MAX, static_cast<U16>(name.size()), extraSize);
    };
    writeZipFields(directory << kDirectoryEntry.magic, kZip64Version);
    writeCommonFields(directory, 28);
    writeZipFields(directory, /*comment*/ U16{0}, /*disk*/ U16{0},
                   /*attributes*/ U16{0}, U32{0}, /*offset*/ UINT32_MAX);
    writeZipFields(directory << name, kZip64Tag, U16{24}, npy.size, npy.size,
                   stream.tell() - start);

    writeCommonFields(stream << kLocalHeader.magic, 20);
    writeZipFields(stream << name, kZip64Tag, U16{16}, npy.size, npy.size);
    writeNpy(stream, array);
  }

  const U64 offset = stream.tell() - start, count = arrays.size();
  writeZipFields(stream << entries << kZip64End.magic, U64{kZip64End.size - 12},
                 kZip64Version, kZip64Version, /*disks*/ U64{0}, count, count,
                 U64{entries.size()}, offset);
  writeZipFields(stream << kZip64Locator.magic, /*disk*/ U32{0},
                 offset + entries.size(), /*disks*/ U32{1});
  writeZipFields(stream << kZipEnd.magic, /*disks*/ U32{0},
                 /*counts*/ UINT32_MAX, /*size and offset*/ UINT64_MAX,
                 /*comment*/ U16{0});
}
