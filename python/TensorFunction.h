//===- TensorFunction.h - Calls with PyTorch's tensors ----------*- C++ -*-===//

#ifndef AMP_PYTHON_TENSORFUNCTION_H
#define AMP_PYTHON_TENSORFUNCTION_H

#include "Dlpack.h"
#include "WeightStates.h"

namespace mlir::amp::python {

/// Calls a model on tensors, which cross through DLPack's C functions, so
/// nothing links PyTorch. A model has hundreds of weights, so an argument that
/// is right as it stands runs no Python code.
class TensorFunction {
public:
  /// `convert(index, value)` is for the other arguments. It returns a dense
  /// tensor that fits the signature, or raises an error.
  TensorFunction(Model &model, nb::handle tensorClass, nb::object convert);

  /// Returns a list of tensors, and one of the profile's rows. `allReduce` is
  /// None, or takes a list of flat tensors to average in place.
  nb::tuple run(const nb::tuple &values, int32_t threads, bool profile,
                bool redo, nb::handle allReduce);

  /// Bytes that tell the address, type, sizes and strides of each tensor. None
  /// if a value is no tensor.
  nb::object locate(const nb::list &values) const;

  size_t getPreparedCount() const { return states.size(); }
  int64_t getPreparations() const { return preparations; }

private:
  struct Parameter {
    AmpTensorType type;
    bool isReadByPrepare;
    bool isReadByCall;
    bool isState;
    /// Where its sizes lie among those of all parameters.
    size_t firstSize;
    /// Whether its last tensor had a version.
    bool hadVersion = true;
  };
  struct Call;

  bool viewAnyType(nb::handle value, dlpack::Tensor &tensor) const;
  bool view(nb::handle value, const AmpTensorType &type,
            dlpack::Tensor &tensor) const;
  void bind(Call &call, size_t index, const dlpack::Tensor &tensor) const;
  void bindConverted(Call &call, size_t index, nb::handle value) const;
  void read(Call &call, size_t index, nb::handle value);
  int64_t readVersion(Parameter &parameter, nb::handle tensor) const;
  std::shared_ptr<AmpPrepared> prepare(Call &call, const nb::tuple &values);
  nb::object toTensor(AmpTensorType type, void *data, ResultOwner owner) const;
  void average(nb::handle allReduce, const AmpFloats *arrays,
               int64_t count) const;

  Model &model;
  nb::object tensorClass, convert;
  const dlpack::Exchange *exchange;
  nb::object versionName, isInferenceName, isNegName;
  std::vector<Parameter> parameters;
  size_t sizeCount = 0, weightCount = 0;
  WeightStates states;
  int64_t preparations = 0;
};

} // namespace mlir::amp::python

#endif // AMP_PYTHON_TENSORFUNCTION_H
