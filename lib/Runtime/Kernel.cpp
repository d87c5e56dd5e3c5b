//===- Kernel.cpp - oneDNN primitives as kernels --------------------------===//

#include "Kernel.h"

namespace mlir::amp::runtime {
namespace {

class DnnlKernel final : public Kernel {
public:
  DnnlKernel(const dnnl::primitive_desc_base &description,
             std::vector<int> operands)
      : description(description), primitive(description.get()),
        arguments(std::move(operands)),
        scratchBytes(int64_t(description.scratchpad_desc().get_size())) {
    if (scratchBytes > 0)
      arguments.push_back(DNNL_ARG_SCRATCHPAD);
  }

  const char *getName() const override { return description.impl_info_str(); }

  void run(BufferPool &pool, void *const *data) const override {
    Buffer scratch = scratchBytes > 0 ? pool.allocate(scratchBytes) : nullptr;
    std::unique_ptr<Binding> binding = takeBinding();
    // The C++ interface would want a hash map of arguments on every run.
    std::array<dnnl_exec_arg_t, maxOperands + 1> bound;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const dnnl::memory &memory = binding->memories[i];
      memory.set_data_handle(arguments[i] == DNNL_ARG_SCRATCHPAD ? scratch.get()
                                                                 : data[i]);
      bound[i] = {arguments[i], memory.get()};
    }
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive.get(), binding->stream.get(),
                               int(arguments.size()), bound.data()),
        "oneDNN could not run the primitive");
    binding->stream.wait();
    std::lock_guard lock(mutex);
    spareBindings.push_back(std::move(binding));
  }

private:
  /// The mutable objects of one run. Each concurrent run has its own.
  struct Binding {
    dnnl::stream stream{getEngine()};
    std::vector<dnnl::memory> memories;
  };

  std::unique_ptr<Binding> takeBinding() const {
    std::lock_guard lock(mutex);
    if (!spareBindings.empty()) {
      std::unique_ptr<Binding> binding = std::move(spareBindings.back());
      spareBindings.pop_back();
      return binding;
    }
    auto binding = std::make_unique<Binding>();
    for (int argument : arguments)
      binding->memories.emplace_back(
          description.query_md(dnnl::query::exec_arg_md, argument), getEngine(),
          nullptr);
    return binding;
  }

  dnnl::primitive_desc_base description;
  dnnl::primitive primitive;
  std::vector<int> arguments;
  int64_t scratchBytes;
  mutable std::mutex mutex;
  mutable std::vector<std::unique_ptr<Binding>> spareBindings;
};

} // namespace

const dnnl::engine &getEngine() {
  // Never destroyed: a host may release a model while the process exits.
  static const auto *engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

dnnl::memory::data_type toDnnl(AmpFloatType type) {
  using Type = dnnl::memory::data_type;
  if (type == AMP_F32)
    return Type::f32;
  return type == AMP_BF16 ? Type::bf16 : Type::f16;
}

static dnnl::memory::dims getSizes(const Layout &layout) {
  return {layout.sizes.begin(), layout.sizes.begin() + layout.rank};
}

dnnl::memory::desc toDnnl(const Layout &layout) {
  dnnl::memory::dims strides(layout.strides.begin(),
                             layout.strides.begin() + layout.rank);
  return {getSizes(layout), toDnnl(layout.type), strides};
}

dnnl::memory::desc toDnnlAny(const Layout &layout) {
  return {getSizes(layout), toDnnl(layout.type), dnnl::memory::format_tag::any};
}

dnnl::primitive_attr getBaseAttributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // ONEDNN_DEFAULT_FPMATH_MODE must not narrow what the passes kept in f32.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

dnnl::primitive_desc skipKernels(dnnl::primitive_desc primitive,
                                 std::string_view prefix) {
  while (primitive &&
         std::string_view(primitive.impl_info_str()).rfind(prefix, 0) == 0)
    if (!primitive.next_impl())
      return {};
  return primitive;
}

std::unique_ptr<Kernel> createKernel(const dnnl::primitive_desc_base &primitive,
                                     std::vector<int> arguments) {
  return std::make_unique<DnnlKernel>(primitive, std::move(arguments));
}

dnnl::reorder::primitive_desc describeReorder(const dnnl::memory::desc &from,
                                              const dnnl::memory::desc &to,
                                              bool allowEmpty) {
  return {getEngine(), from, getEngine(), to, getBaseAttributes(), allowEmpty};
}

std::unique_ptr<Kernel> createReorder(const dnnl::memory::desc &from,
                                      const dnnl::memory::desc &to) {
  return createKernel(describeReorder(from, to, /*allowEmpty=*/false),
                      {DNNL_ARG_FROM, DNNL_ARG_TO});
}

} // namespace mlir::amp::runtime
