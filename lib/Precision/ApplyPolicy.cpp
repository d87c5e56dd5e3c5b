//===- ApplyPolicy.cpp - Bring a policy into the IR, and out --------------===//

#include "Precision/Selection.h"
#include "Support/Overrides.h"
#include "amp/Precision/Passes.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::amp {
#define GEN_PASS_DEF_APPLYPOLICYPASS
#define GEN_PASS_DEF_RESTOREPINSPASS
#define GEN_PASS_DEF_STRIPPOLICYPASS
#include "amp/Precision/Passes.h.inc"
} // namespace mlir::amp

using namespace mlir;
using namespace mlir::amp;

/// Room for an override on each of 100,000 ops.
constexpr size_t kMaxPolicyMebibytes = 16;

/// The file may be a pipe, and need not end.
static FailureOr<std::string> readPolicyBytes(MLIRContext *context,
                                              const std::string &path) {
  auto fail = [&]() {
    return emitError(UnknownLoc::get(context))
           << "cannot read the policy '" << path << "': ";
  };
  llvm::Expected<llvm::sys::fs::file_t> file =
      llvm::sys::fs::openNativeFileForRead(path);
  if (!file)
    return fail() << llvm::toString(file.takeError());
  auto close = llvm::make_scope_exit(
      [&] { std::ignore = llvm::sys::fs::closeFile(*file); });

  std::string bytes;
  std::array<char, 4096> chunk{};
  while (bytes.size() <= kMaxPolicyMebibytes << 20) {
    llvm::Expected<size_t> size = llvm::sys::fs::readNativeFile(*file, chunk);
    if (!size)
      return fail() << llvm::toString(size.takeError());
    if (*size == 0)
      return bytes;
    bytes.append(chunk.data(), *size);
  }
  return fail() << "it is larger than " << kMaxPolicyMebibytes << " MiB";
}

/// Whether an op reads or computes a tensor. A pin on a constant would only
/// keep it from being shared or rebuilt.
static bool deservesPin(Operation *op) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  return op->getNumResults() != 0 && op->getNumOperands() != 0 &&
         !isa<tensor::EmptyOp, tensor::DimOp>(op) &&
         (hasTensor(op->getOperandTypes()) || hasTensor(op->getResultTypes()));
}

/// Pins the ops whose settings ask for it. A pin covers an op's regions, so an
/// op gets none if one in them is exempt.
static void pinSelectedOps(ModuleOp module) {
  auto wantsPin = [](Operation *op) {
    return findSetting(op, setting::kPinned) || isDeniedByPolicy(op);
  };
  auto checkNested = [&](Operation *op) {
    return deservesPin(op) && !wantsPin(op) &&
                   findSetting(op, setting::kClass) != nullptr
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  StringAttr pin = StringAttr::get(module.getContext(), "f32");
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getDiscardableAttr(kPrecisionAttrName))
      return WalkResult::skip();
    if (!deservesPin(op) || !wantsPin(op) ||
        op->walk(checkNested).wasInterrupted())
      return WalkResult::advance();
    op->setDiscardableAttr(kPrecisionAttrName, pin);
    return WalkResult::skip();
  });
}

/// A linalg op's body computes in f32 anyway, so to deny a step of it is to
/// deny the op.
static void denyOwnersOfSteps(ModuleOp module,
                              DenseMap<Operation *, NamedAttrList> &settings) {
  module.walk([&](Operation *op) {
    auto found = settings.find(op);
    if (found == settings.end() ||
        !isa_and_present<linalg::LinalgOp>(op->getParentOp()))
      return;
    auto name =
        dyn_cast_if_present<StringAttr>(found->second.get(setting::kClass));
    if (!name || findClass(name) != OpClass::Deny)
      return;
    auto line = cast<IntegerAttr>(found->second.get(setting::kLine));
    NamedAttrList &owner = settings[op->getParentOp()];
    auto ownLine = cast_if_present<IntegerAttr>(owner.get(setting::kLine));
    if (!ownLine || ownLine.getInt() <= line.getInt()) {
      owner.set(setting::kClass, name);
      owner.set(setting::kLine, line);
    }
  });
}

static void stripPolicy(ModuleOp module) {
  if (module->removeDiscardableAttr(kPolicyAttrName))
    eraseSettings(module);
}

namespace {

struct ApplyPolicy : amp::impl::ApplyPolicyPassBase<ApplyPolicy> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(apply(getOperation())))
      signalPassFailure();
  }

  LogicalResult apply(ModuleOp module) {
    MLIRContext *context = &getContext();
    FailureOr<std::string> text = std::string();
    FailureOr<PolicyFile> parsed = PolicyFile();
    if (!file.empty()) {
      text = readPolicyBytes(context, file);
      if (failed(text))
        return failure();
      parsed =
          parsePolicyFile(*text, StringAttr::get(context, file.getValue()));
      if (failed(parsed))
        return failure();
    }

    stripPolicy(module);
    auto settings = selectOps(module, parsed->overrides);
    if (failed(settings))
      return failure();
    denyOwnersOfSteps(module, *settings);
    module.getBodyRegion().walk([&](Operation *op) {
      if (isPinned(op))
        (*settings)[op].set(setting::kPinned, UnitAttr::get(context));
    });
    if (text->empty() && settings->empty())
      return success();

    module->setDiscardableAttr(kPolicyAttrName,
                               StringAttr::get(context, *text));
    module.walk([&](Operation *op) {
      if (auto found = settings->find(op); found != settings->end())
        attachSettings(op, found->second.getDictionary(context));
    });
    pinSelectedOps(module);
    return success();
  }
};

struct RestorePins : amp::impl::RestorePinsPassBase<RestorePins> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(kPolicyAttrName))
      return markAllAnalysesPreserved();
    pinSelectedOps(getOperation());
  }
};

struct StripPolicy : amp::impl::StripPolicyPassBase<StripPolicy> {
  void runOnOperation() override {
    if (!getOperation()->hasAttr(kPolicyAttrName))
      return markAllAnalysesPreserved();
    stripPolicy(getOperation());
  }
};

} // namespace
