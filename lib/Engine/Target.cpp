//===- Target.cpp - The CPU that a library is compiled for ----------------===//

#include "Engine/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace mlir;
using namespace mlir::amp;

constexpr uint32_t kExtendedLeaf = 0x80000001;
constexpr uint32_t kEax = 0, kEbx = 1, kEcx = 2, kEdx = 3;
constexpr uint32_t kYmmState = 0x06, kZmmState = 0xE6;

/// The features that arithmetic gains from. Others, which virtual machines
/// often hide, are neither used nor asked for.
constexpr AmpCpuFeature kUsefulFeatures[] = {
    {"sse3", 1, 0, kEcx, 0, 0},
    {"ssse3", 1, 0, kEcx, 9, 0},
    {"sse4.1", 1, 0, kEcx, 19, 0},
    {"sse4.2", 1, 0, kEcx, 20, 0},
    {"movbe", 1, 0, kEcx, 22, 0},
    {"popcnt", 1, 0, kEcx, 23, 0},
    {"avx", 1, 0, kEcx, 28, kYmmState},
    {"fma", 1, 0, kEcx, 12, kYmmState},
    {"f16c", 1, 0, kEcx, 29, kYmmState},
    {"lzcnt", kExtendedLeaf, 0, kEcx, 5, 0},
    {"sse4a", kExtendedLeaf, 0, kEcx, 6, 0},
    {"xop", kExtendedLeaf, 0, kEcx, 11, kYmmState},
    {"fma4", kExtendedLeaf, 0, kEcx, 16, kYmmState},
    {"bmi", 7, 0, kEbx, 3, 0},
    {"bmi2", 7, 0, kEbx, 8, 0},
    {"avx2", 7, 0, kEbx, 5, kYmmState},
    {"avx512f", 7, 0, kEbx, 16, kZmmState},
    {"avx512dq", 7, 0, kEbx, 17, kZmmState},
    {"avx512cd", 7, 0, kEbx, 28, kZmmState},
    {"avx512bw", 7, 0, kEbx, 30, kZmmState},
    {"avx512vl", 7, 0, kEbx, 31, kZmmState},
    {"avx512vbmi", 7, 0, kEcx, 1, kZmmState},
    {"avx512vbmi2", 7, 0, kEcx, 6, kZmmState},
    {"avx512vnni", 7, 0, kEcx, 11, kZmmState},
    {"avx512fp16", 7, 0, kEdx, 23, kZmmState},
    {"avx512bf16", 7, 1, kEax, 5, kZmmState},
    {"avxneconvert", 7, 1, kEdx, 5, kYmmState},
};

llvm::Expected<Target> Target::find(StringRef name) {
  llvm::Triple host(llvm::sys::getProcessTriple());
  if (host.getArch() != llvm::Triple::x86_64 || !host.isOSBinFormatELF())
    return llvm::createStringError("libraries are made on x86-64 Linux only");

  Target target;
  llvm::StringMap<bool> present;
  if (name == "native") {
    target.cpu = llvm::sys::getHostCPUName();
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
      present[feature.getKey()] = feature.getValue();
  } else {
    SmallVector<StringRef> known, features;
    llvm::X86::fillValidCPUArchList(known, /*Only64Bit=*/true);
    if (!llvm::is_contained(known, name))
      return llvm::createStringError("unknown CPU '" + name +
                                     "': expected native, " +
                                     llvm::join(known, ", "));
    target.cpu = name;
    llvm::X86::getFeaturesForCPU(name, features);
    for (StringRef feature : features)
      present[feature] = true;
  }
  // LLVM uses what a feature implies, so that is checked too.
  for (const AmpCpuFeature &feature : kUsefulFeatures)
    if (present.lookup(feature.name))
      llvm::X86::updateImpliedFeatures(feature.name, true, present);
  for (const AmpCpuFeature &feature : kUsefulFeatures)
    if (present.lookup(feature.name))
      target.features.push_back(feature);
  return target;
}

bool Target::has(StringRef feature) const {
  return llvm::any_of(features, [&](const AmpCpuFeature &candidate) {
    return feature == candidate.name;
  });
}

AmpFloatType Target::getBestType() const {
  // Every CPU with native f16 has one of these as well.
  return has("avx512bf16") || has("avxneconvert") ? AMP_BF16 : AMP_F32;
}
