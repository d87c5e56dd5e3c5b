//===- SharedPacks.h - One packed copy of equal weights ---------*- C++ -*-===//

#ifndef AMP_ENGINE_SHAREDPACKS_H
#define AMP_ENGINE_SHAREDPACKS_H

#include "amp/Runtime/Ops.h"

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/DenseMap.h"

#include <memory>

namespace mlir::amp {

/// The owners of buffers and packed weights, by address.
using Owners = llvm::SmallDenseMap<void *, std::shared_ptr<void>>;

/// While this lives, weights that its thread packs in `call` are shared with
/// all equal ones in the process, and belong to `owners` instead of the call.
/// One model often compiles to several functions, which then cost one copy.
class PackSharing {
public:
  PackSharing(AmpCall *call, Owners &owners);
  PackSharing(const PackSharing &) = delete;
  PackSharing &operator=(const PackSharing &) = delete;
  ~PackSharing();

  /// What compiled code calls in place of `ampPack` and `ampPackAs`.
  static void *pack(const char *location, const AmpTensor *weights);
  static void *packAs(const char *location, const AmpTensor *weights,
                      int32_t type);

private:
  AmpCall *call;
  Owners &owners;
  PackSharing *enclosing;
};

} // namespace mlir::amp

#endif // AMP_ENGINE_SHAREDPACKS_H
