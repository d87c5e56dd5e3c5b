//===- Problem.cpp - What one op asks of the runtime ----------------------===//

#include "Problem.h"
#include "Error.h"

#include <algorithm>

namespace mlir::amp::runtime {
namespace {

class ZeroFill final : public Kernel {
public:
  explicit ZeroFill(const std::vector<Layout> &outputs) {
    for (const Layout &output : outputs)
      copies.push_back(createCopy(
          Layout::splat(AMP_F32, output.rank, output.sizes.data()), output));
  }

  const char *getName() const override { return "amp:copy"; }

  void run(BufferPool &pool, void *const *data) const override {
    const float zero = 0;
    for (size_t i = 0; i < copies.size(); ++i)
      copies[i]->copy(pool, &zero, data[i]);
  }

private:
  std::vector<std::unique_ptr<Kernel>> copies;
};

} // namespace

Operand *Problem::find(int argument) {
  for (Operand &operand : operands)
    if (operand.argument == argument)
      return &operand;
  return nullptr;
}

void Problem::offerVector(int argument, const char *name, int64_t size) {
  Operand *vector = find(argument);
  if (!vector)
    return;
  require(vector->view.rank == 1 && vector->view.sizes[0] == size, "the ", name,
          " has shape ", vector->view, ", but should have shape ", size);
  vector->offer(vector->view.rowMajor());
}

void Problem::requireSameSizes() {
  const Layout &source = (*this)[DNNL_ARG_SRC].view;
  const Layout &destination = (*this)[DNNL_ARG_DST].view;
  require(source.hasSameSizes(destination), "the source has shape ", source,
          ", but the destination has shape ", destination);
}

void Problem::offerImages() {
  std::array<Operand *, 2> images = {find(DNNL_ARG_SRC), find(DNNL_ARG_DST)};
  auto allMatch = [&](Layout (Layout::*arrange)() const) {
    return std::all_of(images.begin(), images.end(), [&](Operand *image) {
      return image->view.hasSameStrides((image->view.*arrange)());
    });
  };
  bool isPlanar =
      allMatch(&Layout::rowMajor) && !allMatch(&Layout::channelsLast);
  for (Operand *image : images) {
    Layout channelsLast = image->view.channelsLast();
    image->offer(isPlanar ? image->view.rowMajor() : channelsLast,
                 channelsLast);
  }
}

void Problem::solveWithZeros() {
  auto isInput = [](const Operand &operand) { return !operand.isOutput(); };
  operands.erase(std::remove_if(operands.begin(), operands.end(), isInput),
                 operands.end());
  for (Operand &output : operands)
    output.offer(output.view);
  describe = nullptr;
  createOwnKernel = [](const std::vector<Layout> &layouts) {
    return std::make_unique<ZeroFill>(layouts);
  };
}

/// Appends an activation to `chain`, and returns its name.
static const char *appendActivation(dnnl::post_ops &chain,
                                    const AmpPostOp &op) {
  using Algorithm = dnnl::algorithm;
  auto append = [&](const char *name, Algorithm algorithm, float alpha = 0,
                    float beta = 0) {
    chain.append_eltwise(algorithm, alpha, beta);
    return name;
  };
  switch (op.kind) {
  case AMP_POST_OP_RELU:
    return append("relu", Algorithm::eltwise_relu, op.alpha);
  case AMP_POST_OP_CLIP:
    require(op.alpha <= op.beta, "cannot clip to [", op.alpha, ", ", op.beta,
            "]");
    return append("clip", Algorithm::eltwise_clip, op.alpha, op.beta);
  case AMP_POST_OP_GELU_ERF:
    return append("gelu_erf", Algorithm::eltwise_gelu_erf);
  case AMP_POST_OP_GELU_TANH:
    return append("gelu_tanh", Algorithm::eltwise_gelu_tanh);
  case AMP_POST_OP_SIGMOID:
    return append("sigmoid", Algorithm::eltwise_logistic);
  case AMP_POST_OP_TANH:
    return append("tanh", Algorithm::eltwise_tanh);
  case AMP_POST_OP_SILU:
    return append("silu", Algorithm::eltwise_swish, 1);
  case AMP_POST_OP_HARDSWISH:
    return append("hardswish", Algorithm::eltwise_hardswish, 1.0F / 6, 0.5F);
  default:
    throw Error(AMP_STATUS_INVALID_ARGUMENT,
                concat("unknown post-op ", op.kind));
  }
}

void Problem::setPostOps(const AmpPostOps &ops) {
  postOps = ops;
  dnnl::post_ops unused;
  for (int i = 0; i < ops.count; ++i) {
    if (ops.ops[i].kind != AMP_POST_OP_SUM) {
      name.append("+").append(appendActivation(unused, ops.ops[i]));
      continue;
    }
    require(!readsOutput(), "there is more than one sum post-op");
    addendArgument = DNNL_ARG_ATTR_MULTIPLE_POST_OP(i) | DNNL_ARG_SRC_1;
    name += "+sum";
  }
}

bool Problem::readsOutput() const {
  return addendArgument && !hasSeparateAddend;
}

void Problem::separateAddend() {
  Operand addend = (*this)[DNNL_ARG_DST];
  addend.argument = addendArgument;
  addend.role = Role::Parameter;
  addend.needsCopy = true;
  addend.offer(addend.fallback);
  operands.push_back(addend);
  hasSeparateAddend = true;
}

dnnl::primitive_attr Problem::getAttributes(const DescriptorLookup &get) const {
  dnnl::post_ops chain;
  for (int i = 0; i < postOps.count; ++i) {
    if (postOps.ops[i].kind != AMP_POST_OP_SUM)
      appendActivation(chain, postOps.ops[i]);
    else if (hasSeparateAddend)
      chain.append_binary(dnnl::algorithm::binary_add, get(addendArgument));
    else
      chain.append_sum();
  }
  dnnl::primitive_attr attributes = getBaseAttributes();
  attributes.set_post_ops(chain);
  return attributes;
}

} // namespace mlir::amp::runtime
