//===- Problem.h - What one op asks of the runtime --------------*- C++ -*-===//
//
// A primitive's file checks sizes and fills in a Problem. Choosing types and
// layouts, staging, packing, caching and profiling are common to all.
//
//===----------------------------------------------------------------------===//

#ifndef AMP_LIB_RUNTIME_PROBLEM_H
#define AMP_LIB_RUNTIME_PROBLEM_H

#include "Kernel.h"

#include <functional>
#include <optional>

namespace mlir::amp::runtime {

enum class Role {
  Input,
  /// A contraction's second input, which may be packed.
  Weights,
  /// An input that kernels read in f32, such as a bias.
  Parameter,
  Output,
  /// An output that kernels write in f32, such as a sum over the batch.
  Sum,
};

struct Operand {
  bool isOutput() const { return role == Role::Output || role == Role::Sum; }

  /// Sets both layouts that a kernel may be offered.
  void offer(const Layout &preferredLayout, const Layout &denseLayout) {
    preferred = preferredLayout;
    fallback = denseLayout;
  }
  void offer(const Layout &denseLayout) { offer(denseLayout, denseLayout); }

  /// Ignores the caller's data, and reads zeros of the given sizes.
  void replaceWithZeros(const Layout &shape) {
    view = Layout::splat(view.type, shape.rank, shape.sizes.data());
    isZeros = true;
    isPacked = false;
  }

  /// Its DNNL_ARG_* constant.
  int argument;
  Role role;
  /// Which of the caller's tensors it is.
  int slot;
  /// Where the caller's elements are. A primitive may renumber the dimensions.
  Layout view;
  bool isPacked = false;
  bool isZeros = false;
  /// Whether the kernel must read a copy, since it overwrites the original.
  bool needsCopy = false;
  /// Whether the primitive picks the layout even if the operand is not packed,
  /// so that it is reordered on every run.
  bool needsBlocking = false;
  /// The layout to offer a kernel first, and a dense one that it is sure to
  /// like. The operand is staged if the one taken is not the view's.
  Layout preferred = {}, fallback = {};
  /// Optional. It stages an input that `view` does not describe as it lies.
  std::function<std::unique_ptr<Kernel>(const Layout &to)> createCopyIn = {};
  /// For packed weights: how a kernel of our own wants them, and the view of
  /// the original whose row-major copy `view` regroups.
  std::optional<dnnl::memory::desc> ownFormat = {};
  std::optional<Layout> packingOrder = {};
};

/// The memory descriptor of the operand with a given DNNL_ARG_*, which is zero
/// if there is no such operand.
using DescriptorLookup = std::function<dnnl::memory::desc(int argument)>;

struct Problem {
  Operand *find(int argument);
  Operand &operator[](int argument) { return *find(argument); }

  /// Checks that a parameter, if it is present, is a vector of `size` elements.
  void offerVector(int argument, const char *name, int64_t size);

  /// Checks that the source and the destination have equal sizes.
  void requireSameSizes();

  /// Offers the source and the destination channels-last, unless both are
  /// row-major: an op that does little arithmetic cannot repay two transposes.
  void offerImages();

  /// Drops the inputs, and has every output filled with zeros. oneDNN would
  /// leave the result of an empty sum unwritten.
  void solveWithZeros();

  void setPostOps(const AmpPostOps &ops);

  /// Whether a sum post-op reads the destination.
  bool readsOutput() const;

  /// Makes the sum post-op add a copy of the destination instead.
  void separateAddend();

  dnnl::primitive_attr getAttributes(const DescriptorLookup &get) const;

  /// The op and its post-ops, as a profile shows them.
  std::string name;
  std::vector<Operand> operands;
  AmpPostOps postOps = {};
  double flops = 0;
  /// Whether narrow weights beat widened ones beside an f32 source.
  bool prefersNarrowWeights = false;

  /// Asks oneDNN for the primitive, and gives an empty one if there is none.
  /// Without this, `createOwnKernel` runs on each operand in its preferred
  /// layout and type, or as it is if none was offered.
  std::function<dnnl::primitive_desc(const DescriptorLookup &,
                                     const dnnl::primitive_attr &)>
      describe;

  /// Optional. It stands in for oneDNN's reference code, on f32 operands in
  /// their fallback layouts.
  std::function<std::unique_ptr<Kernel>(const std::vector<Layout> &)>
      createOwnKernel;

private:
  /// The DNNL_ARG_* that the addend of the sum post-op has or would have, or 0.
  int addendArgument = 0;
  bool hasSeparateAddend = false;
};

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_PROBLEM_H
