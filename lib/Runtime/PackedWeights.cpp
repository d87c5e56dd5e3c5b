//===- PackedWeights.cpp - Weights in a primitive's own layout ------------===//

#include "PackedWeights.h"
#include "Call.h"
#include "Error.h"

namespace mlir::amp::runtime {

static Buffer copyToNewBuffer(AmpContext &context, const Kernel &kernel,
                              const void *from, int64_t bytes,
                              Lifetime lifetime = Lifetime::Passing) {
  ++context.primitivesCreated;
  Buffer to = context.pool->allocate(bytes, lifetime);
  kernel.copy(*context.pool, from, to.get());
  return to;
}

Buffer PackedWeights::create(AmpContext &context, const AmpTensor &weights,
                             AmpFloatType type) {
  Layout given = Layout::get(weights);
  require(weights.strides || weights.rank == 0,
          "the weights are packed already");
  require(weights.data || given.isEmpty(), "the weights have no data");
  Layout layout = given.rowMajor().withType(type);
  Buffer original;
  Panels panels;
  if (given.rank == 2 && !given.isEmpty() &&
      prefersPanels(type, context.forceNarrow)) {
    panels = {nullptr, given.sizes[0], given.sizes[1], type};
    original = context.pool->allocate(panels.getBytes(), Lifetime::Lasting);
    panels.data = static_cast<char *>(original.get());
    int64_t bytes = getElementBytes(given.type);
    packPanels({static_cast<char *>(weights.data), given.strides[0] * bytes,
                given.strides[1] * bytes, given.type},
               panels);
    ++context.weightsPacked;
  } else {
    original = copyToNewBuffer(context, *createCopy(given, layout),
                               weights.data, layout.getDenseBytes());
  }
  Buffer object =
      context.pool->allocate(sizeof(PackedWeights), Lifetime::Lasting);
  new (object.get()) PackedWeights(layout, panels, std::move(original));
  Block::of(object.get())->finalize = [](void *buffer) {
    static_cast<PackedWeights *>(buffer)->~PackedWeights();
  };
  return object;
}

std::shared_ptr<void> PackedWeights::getPlain(AmpContext &context,
                                              AmpFloatType type) const {
  std::shared_ptr<void> data = original;
  Layout held = layout;
  if (!data) {
    const auto &[format, blockedData] = versions.front();
    held = format.plain;
    data =
        copyToNewBuffer(context, *createReorder(format.blocked, toDnnl(held)),
                        blockedData.get(), held.getDenseBytes());
    if (format.order) {
      Layout order = format.order->withType(held.type);
      data = copyToNewBuffer(context, *createCopy(order.rowMajor(), order),
                             data.get(), held.getDenseBytes());
    }
  }
  if (held.type == type)
    return data;
  Layout wanted = held.withType(type);
  return copyToNewBuffer(context, *createCopy(held, wanted), data.get(),
                         wanted.getDenseBytes());
}

std::shared_ptr<void> PackedWeights::get(AmpContext &context,
                                         const WeightsFormat &format) {
  std::lock_guard lock(mutex);
  for (auto version = versions.begin(); version != versions.end(); ++version) {
    if (version->format.blocked == format.blocked &&
        version->format.order.has_value() == format.order.has_value()) {
      versions.splice(versions.begin(), versions, version);
      return version->data;
    }
  }

  std::shared_ptr<void> plain = getPlain(context, format.plain.type);
  if (format.order) {
    Layout order = format.order->withType(format.plain.type);
    plain = copyToNewBuffer(context, *createCopy(order, order.rowMajor()),
                            plain.get(), order.getDenseBytes());
  }
  Buffer data = copyToNewBuffer(
      context, *createReorder(toDnnl(format.plain), format.blocked),
      plain.get(), int64_t(format.blocked.get_size()), Lifetime::Lasting);
  versions.push_front({format, std::move(data)});
  ++context.weightsPacked;
  original.reset();
  if (versions.size() > maxFormats)
    versions.pop_back();
  return versions.front().data;
}

} // namespace mlir::amp::runtime

using namespace mlir::amp::runtime;

void *ampPack(const char *location, const AmpTensor *weights) {
  return ampPackAs(location, weights, weights ? weights->type : AMP_F32);
}

void *ampPackAs(const char *location, const AmpTensor *weights, int32_t type) {
  void *packed = nullptr;
  guard(location, "pack", [&](AmpCall &call) {
    require(weights != nullptr, "there are no weights");
    packed = call.own(
        PackedWeights::create(call.context, *weights, toFloatType(type)));
  });
  return packed;
}
