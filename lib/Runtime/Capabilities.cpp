//===- Capabilities.cpp - What oneDNN has on this CPU ---------------------===//

#include "Capabilities.h"
#include "Kernel.h"

#include <cstdlib>
#include <cstring>

namespace mlir::amp::runtime {

bool hasIsa(dnnl::cpu_isa isa) {
  // Each ISA's value includes the bits of those that it extends.
  auto wanted = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) ==
         wanted;
}

bool isNarrowForced() {
  const char *value = std::getenv("AMP_FORCE_NARROW");
  return value && std::strcmp(value, "1") == 0;
}

bool isEmulated(AmpFloatType type) {
  return type == AMP_BF16 && hasIsa(dnnl::cpu_isa::avx512_core) &&
         !hasIsa(dnnl::cpu_isa::avx512_core_bf16);
}

AmpSupport rate(const dnnl::primitive_desc_base &primitive, AmpFloatType type) {
  // Planar pooling has scalar loops under a name of their own.
  if (!primitive || std::strstr(primitive.impl_info_str(), "ref") ||
      std::strstr(primitive.impl_info_str(), "simple_nchw"))
    return AMP_SUPPORT_NONE;
  return isEmulated(type) ? AMP_SUPPORT_EMULATED : AMP_SUPPORT_NATIVE;
}

bool isGeneratedReorder(const dnnl::primitive_desc_base &reorder) {
  // The reference reorder goes by the name of "simple".
  return reorder && std::strstr(reorder.impl_info_str(), "jit");
}

/// Describes a typical instance of a primitive, or gives an empty description.
static dnnl::primitive_desc_base probe(AmpPrimitiveKind kind,
                                       AmpFloatType type) {
  using Desc = dnnl::memory::desc;
  using Tag = dnnl::memory::format_tag;
  const dnnl::engine &engine = getEngine();
  const dnnl::prop_kind inference = dnnl::prop_kind::forward_inference;
  const dnnl::primitive_attr attributes = getBaseAttributes();
  const dnnl::memory::dims ones = {1, 1}, zeros = {0, 0};
  const Desc image({1, 64, 16, 16}, toDnnl(type), Tag::nhwc);
  const Desc matrix({64, 64}, toDnnl(type), Tag::ab);
  const bool allowEmpty = true;

  switch (kind) {
  case AMP_PRIMITIVE_CONVOLUTION:
    return dnnl::convolution_forward::primitive_desc(
        engine, inference, dnnl::algorithm::convolution_direct, image,
        Desc({64, 64, 3, 3}, toDnnl(type), Tag::any), image, ones, ones, ones,
        attributes, allowEmpty);
  case AMP_PRIMITIVE_MATMUL:
    return dnnl::matmul::primitive_desc(engine, matrix, matrix, matrix,
                                        attributes, allowEmpty);
  case AMP_PRIMITIVE_POOLING:
    return dnnl::pooling_forward::primitive_desc(
        engine, inference, dnnl::algorithm::pooling_max, image, image, ones,
        {3, 3}, zeros, ones, ones, attributes, allowEmpty);
  case AMP_PRIMITIVE_BATCH_NORM:
    return dnnl::batch_normalization_forward::primitive_desc(
        engine, inference, image, image, 0,
        dnnl::normalization_flags::use_global_stats, attributes, allowEmpty);
  case AMP_PRIMITIVE_SOFTMAX:
    return dnnl::softmax_forward::primitive_desc(
        engine, inference, dnnl::algorithm::softmax_accurate, matrix, matrix, 1,
        attributes, allowEmpty);
  case AMP_PRIMITIVE_REORDER: {
    Desc planar(image.get_dims(), toDnnl(AMP_F32), Tag::nchw);
    dnnl::primitive_desc_base reorder =
        describeReorder(planar, image, allowEmpty);
    if (isGeneratedReorder(reorder))
      return reorder;
    break;
  }
  }
  return {};
}

static AmpSupport queryContractions(AmpFloatType type) {
  return std::min(ampQuerySupport(AMP_PRIMITIVE_CONVOLUTION, type),
                  ampQuerySupport(AMP_PRIMITIVE_MATMUL, type));
}

static std::pair<AmpFloatType, const char *> findBestType() {
  AmpSupport bf16 = queryContractions(AMP_BF16);
  if (bf16 == AMP_SUPPORT_NATIVE)
    return {AMP_BF16, "oneDNN has native bf16 kernels on this CPU"};
  if (queryContractions(AMP_F16) == AMP_SUPPORT_NATIVE)
    return {AMP_F16, "oneDNN has native f16 kernels on this CPU, but not bf16"};
  if (bf16 == AMP_SUPPORT_NONE)
    return {AMP_F32, "oneDNN has neither bf16 nor f16 kernels on this CPU"};
  if (isNarrowForced())
    return {AMP_BF16,
            "AMP_FORCE_NARROW=1 takes oneDNN's emulated bf16 kernels"};
  return {AMP_F32,
          "oneDNN only emulates bf16 on this CPU, which is slower than f32"};
}

} // namespace mlir::amp::runtime

using namespace mlir::amp::runtime;

AmpSupport ampQuerySupport(AmpPrimitiveKind primitive, AmpFloatType type) {
  try {
    return rate(probe(primitive, toFloatType(type)), type);
  } catch (const std::exception &) {
    return AMP_SUPPORT_NONE;
  }
}

AmpFloatType ampQueryBestType(const char **reason) {
  auto [type, why] = findBestType();
  if (reason)
    *reason = why;
  return type;
}
