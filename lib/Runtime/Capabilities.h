//===- Capabilities.h - What oneDNN has on this CPU -------------*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_CAPABILITIES_H
#define AMP_LIB_RUNTIME_CAPABILITIES_H

#include "amp/Runtime/Runtime.h"

#include <dnnl.hpp>

namespace mlir::amp::runtime {

/// Whether oneDNN may use `isa`. It heeds ONEDNN_MAX_CPU_ISA.
bool hasIsa(dnnl::cpu_isa isa);

/// The one emulation that oneDNN has, and its kernels' names do not show it.
bool isEmulated(AmpFloatType type);

/// Whether AMP_FORCE_NARROW asks for emulated primitives too.
bool isNarrowForced();

/// Rates a primitive that computes on `type`. `primitive` may be empty.
AmpSupport rate(const dnnl::primitive_desc_base &primitive, AmpFloatType type);

bool isGeneratedReorder(const dnnl::primitive_desc_base &reorder);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_CAPABILITIES_H
