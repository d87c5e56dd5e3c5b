//===- PackedWeights.h - Weights in a primitive's own layout ----*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_PACKEDWEIGHTS_H
#define AMP_LIB_RUNTIME_PACKEDWEIGHTS_H

#include "Context.h"
#include "Kernel.h"

#include "Panels/Panels.h"
#include <optional>

namespace mlir::amp::runtime {

/// One way to store weights. `plain` is row-major, with the type of `blocked`
/// and its sizes, which may regroup those of the weights.
struct WeightsFormat {
  Layout plain;
  dnnl::memory::desc blocked;
  /// If there is one, `plain` holds this view of the weights instead.
  std::optional<Layout> order = {};
};

/// What `ampPack` returns. Threads and contexts may share it.
class PackedWeights {
public:
  /// Returns a buffer that holds the object, and destroys it when released.
  static Buffer create(AmpContext &context, const AmpTensor &weights,
                       AmpFloatType type);

  /// The type that the weights are held in and their sizes, in row-major order.
  const Layout &getLayout() const { return layout; }

  /// A matrix that the runtime's own product takes is held only as panels.
  /// This is null for other weights, and only those have formats.
  const Panels *getPanels() const { return panels.data ? &panels : nullptr; }

  /// The weights in `format`, which is made if it is not held.
  std::shared_ptr<void> get(AmpContext &context, const WeightsFormat &format);

private:
  static constexpr size_t maxFormats = 4;

  struct Version {
    WeightsFormat format;
    std::shared_ptr<void> data;
  };

  PackedWeights(const Layout &layout, const Panels &panels, Buffer original)
      : layout(layout), panels(panels), original(std::move(original)) {}

  /// The weights in row-major order, as `type`.
  std::shared_ptr<void> getPlain(AmpContext &context, AmpFloatType type) const;

  const Layout layout;
  const Panels panels;
  std::mutex mutex;
  /// The memory of the panels, or else a plain copy. That is held only until
  /// there is a version: each has the exact values.
  std::shared_ptr<void> original;
  /// The most recently used comes first.
  std::list<Version> versions;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PACKEDWEIGHTS_H
