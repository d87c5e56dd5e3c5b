//===- ModelRegistry.cpp - Finding the model of an op ---------------------===//

#include "Precision/ModelRegistry.h"
#include "Precision/Models/Models.h"

#include "mlir/IR/DialectInterface.h"

using namespace mlir;
using namespace mlir::amp;

OpDescriber::~OpDescriber() = default;
OpModel::~OpModel() = default;

namespace {

/// Holds the models of embedders. As an interface of the amp dialect, it lives
/// as long as its context.
struct RegisteredModels : DialectInterface::Base<RegisteredModels> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RegisteredModels)

  explicit RegisteredModels(Dialect *dialect) : Base(dialect) {}

  ModelTable models;
};

} // namespace

void mlir::amp::registerOpModel(AmpDialect *dialect, StringRef name,
                                std::shared_ptr<const OpModel> model) {
  auto *registered = dialect->getRegisteredInterface<RegisteredModels>();
  if (!registered)
    registered = &dialect->addInterface<RegisteredModels>();
  registered->models[name] = std::move(model);
}

const OpModel *mlir::amp::lookupOpModel(OperationName name) {
  static const ModelTable builtIn = [] {
    ModelTable models;
    addAmpModels(models);
    addArithModels(models);
    addControlFlowModels(models);
    addDnnModels(models);
    addDnnTrainingModels(models);
    addFuncModels(models);
    addLinalgModels(models);
    addMathModels(models);
    addScfModels(models);
    addStableHloModels(models);
    addTensorModels(models);
    addTosaModels(models);
    return models;
  }();

  auto *dialect = name.getContext()->getLoadedDialect<AmpDialect>();
  if (auto *registered =
          dialect ? dialect->getRegisteredInterface<RegisteredModels>()
                  : nullptr)
    if (auto model = registered->models.lookup(name.getStringRef()))
      return model.get();
  return builtIn.lookup(name.getStringRef()).get();
}
