//===- TensorFunction.cpp - Calls with PyTorch's tensors ------------------===//

#include "TensorFunction.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace mlir::amp::python {

/// The cache lines of all weights that a call samples, and the fewest of one.
/// Without a version, samples are all that shows a change.
constexpr size_t sampledLines = 1024, minSampledLines = 4;
constexpr size_t unversionedFactor = 8;

static constexpr dlpack::DataType makeDataType(nb::dlpack::dtype_code code,
                                               uint8_t bits) {
  return {static_cast<uint8_t>(code), bits, 1};
}

/// Indexed by `AmpElementType`.
static constexpr std::array<dlpack::DataType, 10> kDataTypes = {
    nb::dtype<double>(),
    nb::dtype<float>(),
    makeDataType(nb::dlpack::dtype_code::Bfloat, 16),
    makeDataType(nb::dlpack::dtype_code::Float, 16),
    nb::dtype<int64_t>(),
    nb::dtype<int32_t>(),
    nb::dtype<int16_t>(),
    nb::dtype<int8_t>(),
    nb::dtype<uint8_t>(),
    nb::dtype<bool>()};

static const char *getData(const dlpack::Tensor &tensor) {
  return static_cast<const char *>(tensor.data) + tensor.byte_offset;
}

/// Whether compiled code can read `tensor` where it lies. Any address will do,
/// which matters for weights that are mapped from a file with an odd header.
static bool isDense(const dlpack::Tensor &tensor) {
  int64_t stride = 1;
  for (int32_t dimension = tensor.ndim - 1; dimension >= 0; --dimension) {
    if (tensor.shape[dimension] != 1 && tensor.strides[dimension] != stride)
      return false;
    stride *= tensor.shape[dimension];
  }
  return true;
}

static WeightKey identifyView(const dlpack::Tensor &tensor) {
  WeightKey key;
  int64_t span = 1;
  bool isEmpty = !tensor.data;
  for (int32_t dimension = 0; dimension < tensor.ndim; ++dimension) {
    int64_t size = tensor.shape[dimension], stride = tensor.strides[dimension];
    key.layout = mixWords(key.layout, mixWords(size, stride));
    span += (size - 1) * stride;
    isEmpty = isEmpty || size == 0;
  }
  if (!isEmpty)
    key.samples = {getData(tensor),
                   static_cast<size_t>(span * (tensor.dtype.bits / 8))};
  return key;
}

/// Stores the commonest kinds of Python number in `word`, as `type`.
static bool readNumber(nb::handle value, const AmpTensorType &type,
                       uint64_t &word) {
  auto store = [&](auto number) {
    std::memcpy(&word, &number, sizeof(number));
    return true;
  };
  if (type.rank != 0)
    return false;
  if (type.elementType == AMP_ELEMENT_I64 && PyLong_CheckExact(value.ptr())) {
    int overflow = 0;
    store(PyLong_AsLongLongAndOverflow(value.ptr(), &overflow));
    return overflow == 0;
  }
  if (!PyFloat_CheckExact(value.ptr()))
    return false;
  double number = PyFloat_AsDouble(value.ptr());
  if (type.elementType == AMP_ELEMENT_F32)
    return store(static_cast<float>(number));
  return type.elementType == AMP_ELEMENT_F64 && store(number);
}

static bool callPredicate(nb::handle object, nb::handle name) {
  nb::object answer =
      nb::steal(PyObject_CallMethodNoArgs(object.ptr(), name.ptr()));
  if (!answer.is_valid())
    throw nb::python_error();
  return answer.is(Py_True);
}

static nb::object intern(const char *name) {
  return nb::steal(PyUnicode_InternFromString(name));
}

namespace {
/// Gives this thread's calls a number of threads for a while.
class ThreadCountScope {
public:
  explicit ThreadCountScope(int32_t count) : before(ampQueryThreadCount()) {
    if (count != before)
      ampSetThreadCount(count);
  }
  ThreadCountScope(const ThreadCountScope &) = delete;
  ThreadCountScope &operator=(const ThreadCountScope &) = delete;
  ~ThreadCountScope() {
    if (ampQueryThreadCount() != before)
      ampSetThreadCount(before);
  }

private:
  int32_t before;
};
} // namespace

/// The arguments of one call, and what they point to.
struct TensorFunction::Call {
  std::vector<AmpArgument> arguments;
  /// Copied, since another thread may reshape a tensor during the call.
  std::vector<int64_t> sizes;
  std::vector<uint64_t> numbers;
  std::vector<nb::object> copies;
  WeightStates::Keys keys;
  /// Strided weights that only the prepare function reads, so far not copied.
  std::vector<size_t> deferred;
  /// Strided state, and the dense copies that the call updates.
  std::vector<std::pair<nb::handle, nb::handle>> stateCopies;
};

TensorFunction::TensorFunction(Model &model, nb::handle tensorClass,
                               nb::object convert)
    : model(model), tensorClass(nb::borrow(tensorClass)),
      convert(std::move(convert)), versionName(intern("_version")),
      isInferenceName(intern("is_inference")), isNegName(intern("is_neg")) {
  nb::object capsule =
      nb::getattr(tensorClass, "__dlpack_c_exchange_api__", nb::none());
  exchange = static_cast<const dlpack::Exchange *>(
      PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  PyErr_Clear();
  while (exchange && exchange->version.major != dlpack::kMajorVersion)
    exchange = exchange->olderVersion;
  if (!exchange || !exchange->view)
    throw Error("this PyTorch is too old: it lacks DLPack's C exchange API");

  for (size_t index = 0; index < ampModelGetNumArguments(model.get());
       ++index) {
    parameters.push_back({ampModelGetArgumentType(model.get(), index),
                          ampModelIsReadByPrepare(model.get(), index),
                          ampModelIsReadByCall(model.get(), index),
                          ampModelGetStateResult(model.get(), index) >= 0,
                          sizeCount});
    sizeCount += parameters.back().type.rank;
    weightCount += parameters.back().isReadByPrepare ? 1 : 0;
  }
}

/// Whether `value` is a tensor on the CPU, with any strides.
bool TensorFunction::viewAnyType(nb::handle value,
                                 dlpack::Tensor &tensor) const {
  if (!PyObject_TypeCheck(value.ptr(),
                          reinterpret_cast<PyTypeObject *>(tensorClass.ptr())))
    return false;
  if (exchange->view(value.ptr(), &tensor) != 0) {
    PyErr_Clear();
    return false;
  }
  return tensor.device.device_type == nb::device::cpu::value;
}

bool TensorFunction::view(nb::handle value, const AmpTensorType &type,
                          dlpack::Tensor &tensor) const {
  return viewAnyType(value, tensor) &&
         tensor.dtype == kDataTypes[type.elementType] &&
         std::equal(type.sizes, type.sizes + type.rank, tensor.shape,
                    tensor.shape + tensor.ndim,
                    [](int64_t declared, int64_t size) {
                      return declared < 0 || declared == size;
                    });
}

nb::object TensorFunction::locate(const nb::list &values) const {
  std::vector<int64_t> words;
  for (nb::handle value : values) {
    dlpack::Tensor tensor;
    if (!viewAnyType(value, tensor))
      return nb::none();
    words.insert(words.end(),
                 {reinterpret_cast<int64_t>(getData(tensor)), tensor.dtype.code,
                  tensor.dtype.bits, tensor.ndim});
    words.insert(words.end(), tensor.shape, tensor.shape + tensor.ndim);
    words.insert(words.end(), tensor.strides, tensor.strides + tensor.ndim);
  }
  return nb::bytes(words.data(), words.size() * sizeof(int64_t));
}

void TensorFunction::bind(Call &call, size_t index,
                          const dlpack::Tensor &tensor) const {
  int64_t *sizes = call.sizes.data() + parameters[index].firstSize;
  std::copy_n(tensor.shape, tensor.ndim, sizes);
  call.arguments[index] = {parameters[index].type, getData(tensor), 0};
  call.arguments[index].type.sizes = sizes;
}

void TensorFunction::bindConverted(Call &call, size_t index,
                                   nb::handle value) const {
  dlpack::Tensor tensor;
  call.copies.push_back(convert(index, value));
  if (!view(call.copies.back(), parameters[index].type, tensor))
    throw nb::type_error(
        ("argument " + std::to_string(index) + " has no data on the CPU")
            .c_str());
  bind(call, index, tensor);
}

int64_t TensorFunction::readVersion(Parameter &parameter,
                                    nb::handle tensor) const {
  // To ask an inference tensor for its version raises an error, which is slow.
  if (!parameter.hadVersion && callPredicate(tensor, isInferenceName))
    return WeightKey::kNoVersion;
  nb::object version =
      nb::steal(PyObject_GetAttr(tensor.ptr(), versionName.ptr()));
  parameter.hadVersion = version.is_valid();
  if (parameter.hadVersion)
    return nb::cast<int64_t>(version);
  if (!PyErr_ExceptionMatches(PyExc_RuntimeError))
    throw nb::python_error();
  PyErr_Clear();
  return WeightKey::kNoVersion;
}

void TensorFunction::read(Call &call, size_t index, nb::handle value) {
  Parameter &parameter = parameters[index];
  dlpack::Tensor tensor;
  if (!view(value, parameter.type, tensor)) {
    // It is a Python number, or else `convert` says what is wrong with it.
    uint64_t &number = call.numbers[index];
    if (parameter.isState || !readNumber(value, parameter.type, number)) {
      bindConverted(call, index, value);
      if (parameter.isState || parameter.type.rank != 0)
        throw nb::type_error(
            ("argument " + std::to_string(index) + " is not a plain tensor")
                .c_str());
      std::memcpy(&number, call.arguments[index].data,
                  kDataTypes[parameter.type.elementType].bits / 8);
    }
    call.arguments[index] = {parameter.type, &number, 0};
    if (parameter.isReadByPrepare)
      call.keys.emplace_back().contents = number;
    return;
  }

  bind(call, index, tensor);
  bool needsCopy = !isDense(tensor);
  if (parameter.isReadByPrepare) {
    WeightKey &key = call.keys.emplace_back(identifyView(tensor));
    key.version = readVersion(parameter, value);
    key.samples.lineCount =
        std::max(minSampledLines, sampledLines / weightCount) *
        (key.version == WeightKey::kNoVersion ? unversionedFactor : 1);
    key.samples.prefetch();
  }
  // DLPack does not show that a view is lazily negated.
  needsCopy = needsCopy || callPredicate(value, isNegName);
  if (needsCopy && parameter.isReadByCall) {
    bindConverted(call, index, value);
    if (parameter.isState)
      call.stateCopies.emplace_back(value, call.copies.back());
  } else if (needsCopy) {
    // The call wants an address, though it reads nothing there.
    call.arguments[index].data = &call.numbers[index];
    call.deferred.push_back(index);
  }
}

std::shared_ptr<AmpPrepared> TensorFunction::prepare(Call &call,
                                                     const nb::tuple &values) {
  states.makeRoomFor(call.keys);
  for (size_t index : call.deferred)
    bindConverted(call, index, values[index]);
  // A storage, unlike a tensor, tells when `weight.data = ...` frees memory.
  std::vector<nb::object> storages;
  for (size_t index = 0; index < parameters.size(); ++index)
    if (parameters[index].isReadByPrepare &&
        nb::isinstance(values[index], tensorClass))
      storages.push_back(values[index].attr("untyped_storage")());
  std::shared_ptr<AmpPrepared> prepared = model.prepare(call.arguments);
  ++preparations;
  states.add(std::move(call.keys), storages, prepared);
  return prepared;
}

nb::object TensorFunction::toTensor(AmpTensorType type, void *data,
                                    ResultOwner owner) const {
  struct Holder {
    dlpack::OwnedTensor owned;
    ResultOwner result;
    std::vector<int64_t> sizes, strides;
  };
  auto *holder = new Holder{{},
                            std::move(owner),
                            {type.sizes, type.sizes + type.rank},
                            std::vector<int64_t>(type.rank, 1)};
  for (size_t dimension = type.rank; dimension > 1; --dimension)
    holder->strides[dimension - 2] =
        holder->strides[dimension - 1] *
        std::max<int64_t>(type.sizes[dimension - 1], 1);
  holder->owned.owner = holder;
  holder->owned.destroy = [](dlpack::OwnedTensor *owned) {
    delete static_cast<Holder *>(owned->owner);
  };
  dlpack::Tensor &tensor = holder->owned.tensor;
  tensor.data = data;
  tensor.device.device_type = nb::device::cpu::value;
  tensor.ndim = static_cast<int32_t>(type.rank);
  tensor.dtype = kDataTypes[type.elementType];
  tensor.shape = holder->sizes.data();
  tensor.strides = holder->strides.data();
  PyObject *object = nullptr;
  if (exchange->adopt(&holder->owned, &object) != 0)
    throw nb::python_error();
  return nb::steal(object);
}

void TensorFunction::average(nb::handle allReduce, const AmpFloats *arrays,
                             int64_t count) const {
  nb::list tensors;
  for (int64_t index = 0; index < count; ++index)
    tensors.append(toTensor({AMP_ELEMENT_F32, 1, &arrays[index].size},
                            arrays[index].data, {nullptr, ampResultDestroy}));
  allReduce(tensors);
}

nb::tuple TensorFunction::run(const nb::tuple &values, int32_t threads,
                              bool profile, bool redo, nb::handle allReduce) {
  if (values.size() != parameters.size())
    throw nb::type_error("the number of arguments is wrong");
  Call call;
  call.arguments.resize(parameters.size());
  call.numbers.resize(parameters.size());
  call.sizes.resize(sizeCount);
  call.keys.reserve(weightCount);
  for (size_t index = 0; index < parameters.size(); ++index)
    read(call, index, values[index]);
  for (WeightKey &key : call.keys)
    if (key.samples.data)
      key.contents = key.samples.hash();

  ThreadCountScope threadCount(threads);
  std::shared_ptr<AmpPrepared> prepared = states.find(call.keys);
  if (!prepared)
    prepared = prepare(call, values);
  RunOptions options{prepared.get(), profile, redo, nullptr};
  if (!allReduce.is_none())
    options.allReduce = [&](const AmpFloats *arrays, int64_t count) {
      average(allReduce, arrays, count);
    };
  nb::tuple outcome =
      model.run(call.arguments, options, [&](ResultOwner result) {
        AmpTensorType type = ampResultGetType(result.get());
        void *data = ampResultGetData(result.get());
        return toTensor(type, data, std::move(result));
      });
  for (auto [state, copy] : call.stateCopies)
    state.attr("data").attr("copy_")(copy);
  return outcome;
}

} // namespace mlir::amp::python
