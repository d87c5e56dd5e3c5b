//===- Npy.cpp - Arrays in NumPy's file format ----------------------------===//

#include "Npy.h"
#include "Engine/Elements.h"
#include "Support/NarrowFloats.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::amp;
using llvm::createStringError;

template <typename T>
static Number readPlain(const char *bytes, llvm::endianness order) {
  return llvm::support::endian::read<T>(bytes, order);
}

template <typename Format>
static Number readNarrow(const char *bytes, llvm::endianness order) {
  return Format::decode(llvm::support::endian::read16(bytes, order));
}

static Number readBool(const char *bytes, llvm::endianness) {
  return *bytes != 0;
}

namespace {
/// An element type that a file may have.
struct Dtype {
  /// NumPy's code: a letter for the kind, and a width in bytes.
  StringLiteral code;
  StringLiteral name;
  /// The element type with the same bits, if there is one.
  std::optional<ElementType> twin;
  Number (*read)(const char *, llvm::endianness);

  int64_t getWidth() const { return code.back() - '0'; }
  bool holdsFloats() const { return twin && isFloat(*twin); }
};
} // namespace

constexpr Dtype kDtypes[] = {
    {"f8", "float64", ElementType::F64, readPlain<double>},
    {"f4", "float32", ElementType::F32, readPlain<float>},
    {"f2", "float16", ElementType::F16, readNarrow<Float16>},
    // This is all that numpy.save records of the bfloat16 in ml_dtypes.
    {"V2", "void16", ElementType::BF16, readNarrow<BFloat16>},
    {"i8", "int64", ElementType::I64, readPlain<int64_t>},
    {"i4", "int32", ElementType::I32, readPlain<int32_t>},
    {"i2", "int16", ElementType::I16, readPlain<int16_t>},
    {"i1", "int8", ElementType::I8, readPlain<int8_t>},
    {"u8", "uint64", std::nullopt, readPlain<uint64_t>},
    {"u4", "uint32", std::nullopt, readPlain<uint32_t>},
    {"u2", "uint16", std::nullopt, readPlain<uint16_t>},
    {"u1", "uint8", ElementType::U8, readPlain<uint8_t>},
    {"b1", "bool", ElementType::Bool, readBool},
};

/// The file's element type, if it converts to `declared`.
static llvm::Expected<Dtype> getDtype(StringRef descr, ElementType declared) {
  StringRef code = descr.ltrim("<>|=");
  if (code.starts_with("O"))
    return createStringError("holds pickled Python objects, not numbers");
  const Dtype *dtype = llvm::find_if(
      kDtypes, [&](const Dtype &known) { return known.code == code; });
  if (dtype == std::end(kDtypes))
    return createStringError("has the unsupported element type '" + descr +
                             "'");
  if (dtype->twin == ElementType::BF16
          ? declared != ElementType::BF16
          : dtype->holdsFloats() != isFloat(declared))
    return createStringError("has " + dtype->name + " elements, not " +
                             getName(declared));
  return *dtype;
}

static llvm::endianness getByteOrder(StringRef descr) {
  if (descr.starts_with("<"))
    return llvm::endianness::little;
  return descr.starts_with(">") ? llvm::endianness::big
                                : llvm::endianness::native;
}

static std::string formatTuple(ArrayRef<int64_t> values) {
  return llvm::formatv("({0})", llvm::make_range(values.begin(), values.end()));
}

static llvm::Error checkDataSize(const NpyHeader &header, const Dtype &dtype,
                                 size_t dataSize) {
  std::optional<int64_t> size =
      getCheckedByteSize(header.shape, dtype.getWidth());
  if (!size)
    return createStringError("has the impossibly large shape " +
                             formatTuple(header.shape));
  auto actual = static_cast<int64_t>(dataSize);
  if (actual == *size)
    return llvm::Error::success();
  return createStringError(llvm::formatv(
      "is {0}: it has {1} bytes of data, but {2} of shape {3} takes {4}",
      actual < *size ? "truncated" : "too long", actual, dtype.name,
      formatTuple(header.shape), *size));
}

/// Where a column-major file keeps the element at a row-major position.
static int64_t getColumnMajorPosition(ArrayRef<int64_t> shape, int64_t index) {
  int64_t position = 0;
  for (int64_t size : llvm::reverse(shape)) {
    position = position * size + index % size;
    index /= size;
  }
  return position;
}

static llvm::Error convertElements(const NpyHeader &header, const Dtype &dtype,
                                   StringRef data, Array &array) {
  llvm::endianness order = getByteOrder(header.descr);
  ElementType type = array.type.elementType;
  // A file's booleans may be any byte, but compiled code reads only one bit.
  if (dtype.twin == type && type != ElementType::Bool &&
      order == llvm::endianness::native && !header.fortranOrder) {
    llvm::copy(data, static_cast<char *>(array.data));
    return llvm::Error::success();
  }
  for (int64_t index : llvm::seq(array.type.getNumElements())) {
    int64_t position = header.fortranOrder
                           ? getColumnMajorPosition(header.shape, index)
                           : index;
    Number value = dtype.read(data.data() + position * dtype.getWidth(), order);
    if (failed(storeNumber(array, index, value)))
      return createStringError(
          "has the value " + formatNumber(value, dtype.holdsFloats()) + " at " +
          formatTuple(delinearize(index, computeStrides(header.shape))) +
          ", which does not fit in " + getName(type));
  }
  return llvm::Error::success();
}

llvm::Expected<int64_t> mlir::amp::checkNpyData(const NpyHeader &header,
                                                size_t size,
                                                ElementType declared) {
  llvm::Expected<Dtype> dtype = getDtype(header.descr, declared);
  if (!dtype)
    return dtype.takeError();
  if (llvm::Error error = checkDataSize(header, *dtype, size))
    return error;
  return dtype->getWidth();
}

llvm::Error mlir::amp::checkNpyShape(const NpyHeader &header,
                                     const ArrayType &declared) {
  if (declared.accepts({declared.elementType, header.shape}))
    return llvm::Error::success();
  return createStringError("has the wrong shape, " + formatTuple(header.shape));
}

llvm::Expected<Array> mlir::amp::readNpyData(const NpyHeader &header,
                                             StringRef data,
                                             const ArrayType &declared) {
  llvm::Expected<Dtype> dtype = getDtype(header.descr, declared.elementType);
  if (!dtype)
    return dtype.takeError();
  if (llvm::Error error = checkDataSize(header, *dtype, data.size()))
    return error;
  if (llvm::Error error = checkNpyShape(header, declared))
    return error;

  llvm::Expected<Array> array =
      allocateArray({declared.elementType, header.shape});
  if (!array)
    return createStringError("cannot be read: " + toString(array.takeError()));
  if (llvm::Error error = convertElements(header, *dtype, data, *array))
    return error;
  return array;
}

void mlir::amp::writeNpy(raw_ostream &stream, const Array &array) {
  ElementType type = array.type.elementType;
  ElementType stored = type == ElementType::BF16 ? ElementType::F32 : type;
  const Dtype *dtype = llvm::find_if(
      kDtypes, [&](const Dtype &known) { return known.twin == stored; });
  StringRef order =
      llvm::endianness::native == llvm::endianness::little ? "<" : ">";
  NpyHeader{(order + dtype->code).str(), false, array.type.shape}.write(stream);

  auto indices = llvm::seq(array.type.getNumElements());
  if (type == ElementType::BF16) {
    for (int64_t index : indices)
      llvm::support::endian::write(stream,
                                   static_cast<float>(loadNumber(array, index)),
                                   llvm::endianness::native);
  } else if (type == ElementType::Bool) {
    for (int64_t index : indices)
      stream << static_cast<char>(loadNumber(array, index));
  } else {
    stream.write(static_cast<const char *>(array.data),
                 array.type.getByteSize());
  }
}
