//===- WeightStates.h - Prepared weights, for as long as they are right -*- C++
//-*-===//

#ifndef AMP_PYTHON_WEIGHTSTATES_H
#define AMP_PYTHON_WEIGHTSTATES_H

#include "Fingerprint.h"
#include "Model.h"

namespace mlir::amp::python {

/// What a weight was when it was seen.
struct WeightKey {
  /// The version of an inference tensor, which has none.
  static constexpr int64_t kNoVersion = -1;

  /// Whether both are views of the same elements.
  bool isSameView(const WeightKey &other) const {
    return samples.data == other.samples.data && layout == other.layout;
  }

  bool operator==(const WeightKey &other) const {
    return isSameView(other) && version == other.version &&
           contents == other.contents;
  }

  /// The memory that it spans. A Python number has none.
  Samples samples;
  /// A hash of its sizes and strides.
  uint64_t layout = 0;
  int64_t version = kNoVersion;
  /// The hash of its samples, or a number's value.
  uint64_t contents = 0;
};

/// The sets of prepared weights of one function: one for each instance of a
/// model that calls it. All of it needs the GIL.
class WeightStates {
public:
  using Keys = std::vector<WeightKey>;

  WeightStates() = default;
  WeightStates(const WeightStates &) = delete;
  WeightStates &operator=(const WeightStates &) = delete;
  ~WeightStates();

  /// The weights that were prepared from `keys`, or null.
  std::shared_ptr<AmpPrepared> find(const Keys &keys) const;

  /// Drops the sets, of any function, that `keys` show to be out of date, and
  /// those of this one that another would be too many for.
  void makeRoomFor(const Keys &keys) const;

  /// Keeps `prepared` until one of `storages` dies. Until then no other tensor
  /// can come to lie at the addresses in `keys`.
  void add(Keys keys, const std::vector<nb::object> &storages,
           std::shared_ptr<AmpPrepared> prepared) const;

  size_t size() const;
};

} // namespace mlir::amp::python

#endif // AMP_PYTHON_WEIGHTSTATES_H
