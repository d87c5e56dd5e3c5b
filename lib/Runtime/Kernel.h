//===- Kernel.h - Code that runs on operands of fixed layouts ---*- C++ -*-===//

#ifndef AMP_LIB_RUNTIME_KERNEL_H
#define AMP_LIB_RUNTIME_KERNEL_H

#include "BufferPool.h"
#include "Layout.h"

#include <dnnl.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace mlir::amp::runtime {

/// The most operands that one op may have.
constexpr int maxOperands = 9;

/// A oneDNN primitive, or a loop of our own. Threads may share it.
class Kernel {
public:
  virtual ~Kernel() = default;
  virtual const char *getName() const = 0;

  /// `data` has the address of each operand. Scratch memory comes from `pool`.
  virtual void run(BufferPool &pool, void *const *data) const = 0;

  void copy(BufferPool &pool, const void *from, void *to) const {
    std::array<void *, 2> data = {const_cast<void *>(from), to};
    run(pool, data.data());
  }
};

const dnnl::engine &getEngine();
dnnl::memory::data_type toDnnl(AmpFloatType type);
dnnl::memory::desc toDnnl(const Layout &layout);

/// The sizes and type of `layout`, for a primitive to lay out as it likes.
dnnl::memory::desc toDnnlAny(const Layout &layout);

/// Attributes that all primitives need: oneDNN's own scratchpad is not safe
/// across threads.
dnnl::primitive_attr getBaseAttributes();

/// oneDNN's first choice, from `primitive` on, whose name does not start with
/// `prefix`. Is empty if there is none.
dnnl::primitive_desc skipKernels(dnnl::primitive_desc primitive,
                                 std::string_view prefix);

/// `arguments` has the DNNL_ARG_* of each operand, in the order of `run`.
std::unique_ptr<Kernel> createKernel(const dnnl::primitive_desc_base &primitive,
                                     std::vector<int> arguments);

/// Is empty if oneDNN has no such reorder and `allowEmpty` is set.
dnnl::reorder::primitive_desc describeReorder(const dnnl::memory::desc &from,
                                              const dnnl::memory::desc &to,
                                              bool allowEmpty);

/// A copy to or from one of oneDNN's blocked layouts.
std::unique_ptr<Kernel> createReorder(const dnnl::memory::desc &from,
                                      const dnnl::memory::desc &to);

/// A copy between any strides and types, which never runs reference code.
std::unique_ptr<Kernel> createCopy(const Layout &from, const Layout &to);

} // namespace mlir::amp::runtime

#endif // AMP_LIB_RUNTIME_KERNEL_H
