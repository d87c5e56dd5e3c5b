//===- Image.cpp - A library's description and exported functions ---------===//
//
// The records here follow amp/Runtime/Library.h field by field.
//
//===----------------------------------------------------------------------===//

#include "Engine/CodeGen.h"
#include "Library.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace mlir::amp;
using llvm::ArrayRef;
using llvm::Constant;
using llvm::GlobalValue;
using llvm::StringRef;

static_assert(static_cast<int>(ElementType::Bool) == AMP_VALUE_BOOL);

constexpr llvm::StringLiteral kNoLoaderMessage =
    "this libAmpRuntime is too old to load a compiled model: use the one that "
    "came with amp-compile";

namespace {
class ImageBuilder {
public:
  ImageBuilder(const Library &library, llvm::Module &unit)
      : library(library), code(library.code), unit(unit),
        builder(unit.getContext()) {}

  void build();

private:
  Constant *int32(int64_t value) {
    return builder.getInt32(static_cast<uint32_t>(value));
  }
  Constant *int32(size_t value) { return builder.getInt32(value); }
  Constant *int64(int64_t value) { return builder.getInt64(value); }
  Constant *null() { return Constant::getNullValue(builder.getPtrTy()); }
  Constant *record(ArrayRef<Constant *> fields) {
    return llvm::ConstantStruct::getAnon(unit.getContext(), fields);
  }
  Constant *text(StringRef value) {
    return store(llvm::ConstantDataArray::getString(unit.getContext(), value));
  }

  /// The address of a copy of `value`.
  Constant *store(Constant *value) {
    return new llvm::GlobalVariable(unit, value->getType(), /*isConstant=*/true,
                                    GlobalValue::PrivateLinkage, value);
  }

  /// The address of what `convert` makes of each of `values`.
  template <typename Range, typename Convert>
  Constant *table(Range &&values, Convert convert) {
    llvm::SmallVector<Constant *> elements;
    for (auto &&value : values)
      elements.push_back(convert(value));
    return elements.empty() ? null() : store(record(elements));
  }

  Constant *declare(StringRef name, GlobalValue::LinkageTypes linkage);
  Constant *describeValue(const ArrayType &type, const ArgumentUse &use,
                          int64_t state);
  Constant *describeSignature();
  Constant *describeImage(Constant *signature);

  llvm::Function *beginExport(StringRef name, llvm::Type *result,
                              unsigned parameterCount);
  void storeUnlessNull(llvm::Value *address, Constant *value);
  void forward(StringRef name, StringRef callee, llvm::Type *result,
               unsigned parameterCount, Constant *image);

  const Library &library;
  const CompiledCode &code;
  llvm::Module &unit;
  llvm::IRBuilder<> builder;
};
} // namespace

Constant *ImageBuilder::declare(StringRef name,
                                GlobalValue::LinkageTypes linkage) {
  if (name.empty())
    return null();
  return llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false), linkage,
      name, unit);
}

Constant *ImageBuilder::describeValue(const ArrayType &type,
                                      const ArgumentUse &use, int64_t state) {
  auto describeMember = [&](const FlatMember &member) {
    return record({int64(member.argument), int64(member.offset),
                   int64(ArrayType{{}, member.shape}.getNumElements())});
  };
  return record({text(type.str()),
                 table(type.shape, [&](int64_t size) { return int64(size); }),
                 use.hasInitial ? store(builder.getInt64(use.initial)) : null(),
                 table(use.members, describeMember), int32(type.shape.size()),
                 int32(static_cast<int64_t>(type.elementType)),
                 int32(getByteWidth(type.elementType)),
                 builder.getInt32(use.isFrozen),
                 // A scalar is loaded even if nothing uses it.
                 builder.getInt32(use.isReadByCall || type.shape.empty()),
                 int32(state), int32(use.members.size()), int32(use.copyOf)});
}

Constant *ImageBuilder::describeSignature() {
  std::vector<int64_t> stateOfResult(code.resultTypes.size(), -1);
  Constant *arguments =
      table(llvm::seq(code.argumentTypes.size()), [&](size_t index) {
        const ArgumentUse &use = code.argumentUses[index];
        if (use.isState())
          stateOfResult[use.stateResult] = static_cast<int64_t>(index);
        return describeValue(code.argumentTypes[index], use, use.stateResult);
      });
  Constant *results =
      table(llvm::seq(code.resultTypes.size()), [&](size_t index) {
        return describeValue(code.resultTypes[index], {}, stateOfResult[index]);
      });
  return store(
      record({text(code.name), text(library.type), text(library.target.cpu),
              arguments, results, int32(code.argumentTypes.size()),
              int32(code.resultTypes.size()), int32(code.statusResult)}));
}

Constant *ImageBuilder::describeImage(Constant *signature) {
  auto describeRank = [&](const ArrayType &type) {
    return int32(type.shape.size());
  };
  auto describeFeature = [&](const AmpCpuFeature &feature) {
    return record(
        {text(feature.name), builder.getInt32(feature.leaf),
         builder.getInt32(feature.subleaf), builder.getInt32(feature.word),
         builder.getInt32(feature.bit), builder.getInt32(feature.savedState)});
  };
  auto describeImport = [&](StringRef name) {
    return record(
        {text(name), declare(name, GlobalValue::ExternalWeakLinkage)});
  };
  return store(record(
      {builder.getInt32(AMP_LIBRARY_FORMAT), builder.getInt32(AMP_RUNTIME_ABI),
       signature, declare(code.entrySymbol, GlobalValue::ExternalLinkage),
       declare(code.prepareSymbol, GlobalValue::ExternalLinkage),
       table(code.preparedTypes, describeRank),
       table(library.target.features, describeFeature),
       table(code.imports, describeImport),
       unit.getOrInsertGlobal(kSourceWeightsSymbol, builder.getInt8Ty()),
       builder.getInt64(getSourceWeightBytes(code.constants)),
       int32(code.preparedTypes.size()), int32(library.target.features.size()),
       int32(code.imports.size())}));
}

/// All parameters are pointers.
llvm::Function *ImageBuilder::beginExport(StringRef name, llvm::Type *result,
                                          unsigned parameterCount) {
  std::vector<llvm::Type *> parameters(parameterCount, builder.getPtrTy());
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(result, parameters, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, library.prefix + "_" + name, unit);
  builder.SetInsertPoint(
      llvm::BasicBlock::Create(unit.getContext(), "", function));
  return function;
}

void ImageBuilder::storeUnlessNull(llvm::Value *address, Constant *value) {
  llvm::Function *function = builder.GetInsertBlock()->getParent();
  auto *write = llvm::BasicBlock::Create(unit.getContext(), "", function);
  auto *next = llvm::BasicBlock::Create(unit.getContext(), "", function);
  builder.CreateCondBr(builder.CreateIsNull(address), next, write);
  builder.SetInsertPoint(write);
  builder.CreateStore(value, address);
  builder.CreateBr(next);
  builder.SetInsertPoint(next);
}

/// Exports a function that passes `image` and its own arguments to `callee`.
/// One that returns a status takes an error last.
void ImageBuilder::forward(StringRef name, StringRef callee, llvm::Type *result,
                           unsigned parameterCount, Constant *image) {
  llvm::Function *function = beginExport(name, result, parameterCount);
  std::vector<llvm::Value *> operands = {image};
  for (llvm::Argument &argument : function->args())
    operands.push_back(&argument);
  std::vector<llvm::Type *> types(operands.size(), builder.getPtrTy());
  auto *target = llvm::Function::Create(
      llvm::FunctionType::get(result, types, /*isVarArg=*/false),
      GlobalValue::ExternalWeakLinkage, callee, unit);
  auto finish = [&](llvm::Value *value) {
    builder.CreateRet(result->isVoidTy() ? nullptr : value);
  };

  auto *present = llvm::BasicBlock::Create(unit.getContext(), "", function);
  auto *absent = llvm::BasicBlock::Create(unit.getContext(), "", function);
  builder.CreateCondBr(builder.CreateIsNull(target), absent, present);
  builder.SetInsertPoint(present);
  finish(builder.CreateCall(target, operands));

  builder.SetInsertPoint(absent);
  if (!result->isIntegerTy())
    return finish(null());
  if (name == "load")
    storeUnlessNull(function->getArg(0), null());
  storeUnlessNull(operands.back(), llvm::ConstantDataArray::getString(
                                       unit.getContext(), kNoLoaderMessage));
  finish(builder.getInt32(AMP_LIBRARY_WRONG_RUNTIME));
}

void ImageBuilder::build() {
  Constant *signature = describeSignature();
  Constant *image = describeImage(signature);
  beginExport("signature", builder.getPtrTy(), 0);
  builder.CreateRet(signature);

  llvm::Type *status = builder.getInt32Ty(), *nothing = builder.getVoidTy();
  forward("load", "ampLibraryLoad", status, 2, image);
  forward("prepare", "ampLibraryPrepare", status, 3, image);
  forward("run", "ampLibraryRun", status, 4, image);
  forward("run_with", "ampLibraryRunWith", status, 5, image);
  forward("release", "ampLibraryRelease", nothing, 1, image);
  forward("context", "ampLibraryContext", builder.getPtrTy(), 1, image);
  forward("unload", "ampLibraryUnload", nothing, 1, image);
}

llvm::Expected<std::string> mlir::amp::emitImage(const Library &library) {
  llvm::LLVMContext context;
  llvm::Module unit("image", context);
  ImageBuilder(library, unit).build();
  return emitObject(unit, Target());
}
