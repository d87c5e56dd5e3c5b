//===- Plugin.cpp - The dialects and passes, for mlir-opt to load ---------===//

#include "amp/Pipelines/Pipelines.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

/// A host may load the plugin in both ways, but can register a pipeline once.
static void registerPassesOnce() {
  [[maybe_unused]] static const bool done = (amp::registerPasses(), true);
}

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "AmpMlir", AMP_VERSION,
          [](DialectRegistry *registry) {
            amp::registerDialects(*registry);
            registerPassesOnce();
          }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "AmpMlir", AMP_VERSION, registerPassesOnce};
}
