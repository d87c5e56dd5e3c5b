//===- SharedPacks.cpp - One packed copy of equal weights -----------------===//

#include "Engine/SharedPacks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

#include <map>
#include <mutex>
#include <utility>
#include <vector>

using namespace mlir;
using namespace mlir::amp;

namespace {

/// The type, sizes and strides of weights, a 128-bit hash of all their bytes,
/// and how they are to be packed.
using PackKey = std::vector<uint64_t>;

/// The packed weights that are alive in the process.
class PackRegistry {
public:
  /// Never destroyed, since weights may be released during exit.
  static PackRegistry &get() {
    static auto *registry = new PackRegistry;
    return *registry;
  }

  std::shared_ptr<void> find(const PackKey &key) {
    std::scoped_lock lock(mutex);
    auto found = packs.find(key);
    return found == packs.end() ? nullptr : found->second.lock();
  }

  /// Takes `packed` over. Returns it, or what another thread added meanwhile.
  std::shared_ptr<void> add(const PackKey &key, void *packed) {
    std::shared_ptr<void> added(packed, [this, key](void *object) {
      ampDiscard(object);
      forget(key);
    });
    std::scoped_lock lock(mutex);
    std::weak_ptr<void> &entry = packs[key];
    if (std::shared_ptr<void> earlier = entry.lock())
      return earlier;
    entry = added;
    return added;
  }

private:
  void forget(const PackKey &key) {
    std::scoped_lock lock(mutex);
    auto found = packs.find(key);
    if (found != packs.end() && found->second.expired())
      packs.erase(found);
  }

  std::mutex mutex;
  std::map<PackKey, std::weak_ptr<void>> packs;
};

} // namespace

static std::optional<PackKey> identifyWeights(const AmpTensor &weights) {
  if (!weights.data || !weights.strides)
    return std::nullopt;
  PackKey key = {static_cast<uint64_t>(weights.type)};
  // The bytes in any gaps are hashed too, which can only prevent sharing.
  size_t span = 1;
  for (int32_t dimension = 0; dimension < weights.rank; ++dimension) {
    int64_t size = weights.sizes[dimension];
    int64_t stride = weights.strides[dimension];
    if (size <= 0 || stride < 0)
      return std::nullopt;
    span += (size - 1) * stride;
    llvm::append_values(key, size, stride);
  }
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits({static_cast<const uint8_t *>(weights.data),
                          span * (weights.type == AMP_F32 ? 4 : 2)});
  llvm::append_values(key, hash.low64, hash.high64);
  return key;
}

static thread_local PackSharing *currentSharing = nullptr;

PackSharing::PackSharing(AmpCall *call, Owners &owners)
    : call(call), owners(owners),
      enclosing(std::exchange(currentSharing, this)) {}

PackSharing::~PackSharing() { currentSharing = enclosing; }

void *PackSharing::pack(const char *location, const AmpTensor *weights) {
  return packAs(location, weights, weights->type);
}

void *PackSharing::packAs(const char *location, const AmpTensor *weights,
                          int32_t type) {
  std::optional<PackKey> key =
      currentSharing ? identifyWeights(*weights) : std::nullopt;
  if (!key)
    return ampPackAs(location, weights, type);
  // The variable chooses between two formats.
  llvm::append_values(*key, type,
                      llvm::xxh3_64bits(StringRef(std::getenv("AMP_MATMUL"))));
  std::shared_ptr<void> shared = PackRegistry::get().find(*key);
  if (!shared) {
    void *packed = ampPackAs(location, weights, type);
    if (!packed)
      return nullptr;
    ampCallDetach(currentSharing->call, packed);
    shared = PackRegistry::get().add(*key, packed);
  }
  currentSharing->owners[shared.get()] = shared;
  return shared.get();
}
