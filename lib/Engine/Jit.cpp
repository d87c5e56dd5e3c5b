//===- Jit.cpp - Machine code in this process -----------------------------===//

#include "Engine/Jit.h"
#include "Engine/CodeGen.h"
#include "Engine/SharedPacks.h"
#include "amp/Runtime/Emulation.h"
#include "amp/Runtime/Gradients.h"
#include "amp/Runtime/Probe.h"
#include "amp/Runtime/Training.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace mlir;
using namespace mlir::amp;
namespace orc = llvm::orc;

Jit::Jit() = default;
Jit::~Jit() = default;

llvm::Error Jit::link(std::unique_ptr<llvm::MemoryBuffer> object) {
  if (llvm::Error error = orc::LLJITBuilder().create().moveInto(jit))
    return error;

  orc::SymbolMap symbols;
  auto define = [&](StringRef name, auto *address) {
    symbols[jit->mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                           llvm::JITSymbolFlags::Exported};
  };
  for (const ExternalConstant &constant : constants)
    define(constant.name, constant.data->getBufferStart());
  define("ampPack", &PackSharing::pack);
  define("ampPackAs", &PackSharing::packAs);
  // By address, since a host such as Python loads the runtime privately.
#define AMP_DEFINE(function) define(#function, &(function))
  AMP_DEFINE(ampAllocate);
  AMP_DEFINE(ampAllReduceOp);
  AMP_DEFINE(ampAttention);
  AMP_DEFINE(ampBatchNorm);
  AMP_DEFINE(ampBatchNormBackward);
  AMP_DEFINE(ampBatchNormTraining);
  AMP_DEFINE(ampBeginCommit);
  AMP_DEFINE(ampChooseBatchTile);
  AMP_DEFINE(ampConvolution);
  AMP_DEFINE(ampConvolutionBackwardData);
  AMP_DEFINE(ampConvolutionBackwardWeights);
  AMP_DEFINE(ampCurrentStatus);
  AMP_DEFINE(ampEnterFunction);
  AMP_DEFINE(ampFail);
  AMP_DEFINE(ampFakeQuantOp);
  AMP_DEFINE(ampFree);
  AMP_DEFINE(ampLayerNorm);
  AMP_DEFINE(ampLayerNormBackward);
  AMP_DEFINE(ampLayerNormWithCopy);
  AMP_DEFINE(ampMatmul);
  AMP_DEFINE(ampParallelFor);
  AMP_DEFINE(ampPoll);
  AMP_DEFINE(ampPooling);
  AMP_DEFINE(ampPoolingBackward);
  AMP_DEFINE(ampPrepareConvolution);
  AMP_DEFINE(ampPrepareMatmul);
  AMP_DEFINE(ampProbe);
  AMP_DEFINE(ampReorder);
  AMP_DEFINE(ampScale);
  AMP_DEFINE(ampSoftmax);
  AMP_DEFINE(ampUnscaleOp);
  AMP_DEFINE(ampUpdateScaleOp);
#undef AMP_DEFINE
  orc::JITDylib &library = jit->getMainJITDylib();
  if (llvm::Error error =
          library.define(orc::absoluteSymbols(std::move(symbols))))
    return error;

  // These have the math functions and the rarer float conversions. Where they
  // go by other names, the process's own symbols are all there is.
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    auto search = orc::DynamicLibrarySearchGenerator::Load(
        name, jit->getDataLayout().getGlobalPrefix());
    if (search)
      library.addGenerator(std::move(*search));
    else
      llvm::consumeError(search.takeError());
  }
  return jit->addObjectFile(std::move(object));
}

llvm::Expected<std::unique_ptr<Jit>> Jit::create(CompiledCode &code) {
  if (llvm::Error error = initializeHostTarget())
    return error;
  std::unique_ptr<Jit> result(new Jit);
  result->constants = std::move(code.constants);
  std::string object = std::move(code.object);
  if (llvm::Error error =
          result->link(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  return result;
}

llvm::Expected<AmpEntryPoint> Jit::lookUp(StringRef name) {
  llvm::Expected<orc::ExecutorAddr> address = jit->lookup(name);
  if (!address)
    return address.takeError();
  return address->toPtr<AmpEntryPoint>();
}

void Jit::dropConstantsOfPrepare() {
  llvm::erase_if(constants, [](const ExternalConstant &constant) {
    return !constant.isReadByCall;
  });
}
