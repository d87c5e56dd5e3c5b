//===- Invocation.cpp - From an op's C arguments to its plan --------------===//

#include "Invocation.h"
#include "Parallel.h"
#include "Plan.h"

#include <cstring>

namespace mlir::amp::runtime {

Invocation::Invocation(AmpCall &call, const char *location, const char *op)
    : call(call), location(location), op(op) {
  addKey(op, std::strlen(op) + 1);
  // oneDNN partitions the work when it creates a primitive.
  int threads = getThreadCount();
  addKey(&threads);
}

void Invocation::addKeyBytes(const void *bytes, size_t count) {
  if (count > key.size() - keySize)
    throw Error(AMP_STATUS_INTERNAL, "the op's descriptor is too long");
  std::copy_n(static_cast<const char *>(bytes), count, key.begin() + keySize);
  keySize += count;
}

void Invocation::addKey(const AmpPostOps &postOps) {
  require(postOps.count >= 0 && postOps.count <= AMP_MAX_POST_OPS,
          "the number of post-ops, ", postOps.count, ", is not between 0 and ",
          AMP_MAX_POST_OPS);
  addKey(&postOps.count);
  addKey(postOps.ops, postOps.count);
}

void Invocation::add(int argument, Role role, const char *name,
                     const AmpTensor *given) {
  require(given != nullptr, "there is no ", name);
  AmpTensor tensor = *given;
  bool isPacked = role == Role::Weights && !tensor.strides;
  if (isPacked) {
    require(tensor.data != nullptr, "there is no ", name);
    const Layout &held = static_cast<PackedWeights *>(tensor.data)->getLayout();
    tensor = {tensor.data, held.sizes.data(), nullptr, held.rank, held.type};
  }
  require(tensor.rank >= 0 && tensor.rank <= AMP_MAX_RANK, "the ", name,
          " has rank ", tensor.rank, ", but the limit is ", AMP_MAX_RANK);
  require(tensor.rank == 0 || isPacked || (tensor.sizes && tensor.strides),
          "the ", name, " lacks sizes or strides");
  slots.at(slotCount++) = {argument, role, name, tensor};

  std::array<int32_t, 4> header = {argument, tensor.rank, tensor.type,
                                   isPacked};
  addKey(&header);
  addKey(tensor.sizes, tensor.rank);
  if (!isPacked)
    addKey(tensor.strides, tensor.rank);
}

void Invocation::addContraction(const AmpTensor *source,
                                const AmpTensor *weights, const AmpTensor *bias,
                                const AmpTensor *destination) {
  addSource(source);
  add(DNNL_ARG_WEIGHTS, Role::Weights, "weight tensor", weights);
  if (bias)
    add(DNNL_ARG_BIAS, Role::Parameter, "bias", bias);
  addDestination(destination);
}

Problem Invocation::createProblem() const {
  Problem problem;
  problem.name = op;
  for (int i = 0; i < slotCount; ++i) {
    const Slot &slot = slots[i];
    problem.operands.push_back(
        {slot.argument, slot.role, i, Layout::get(slot.tensor),
         /*isPacked=*/slot.role == Role::Weights && !slot.tensor.strides});
  }
  return problem;
}

void Invocation::act(const std::function<void(Problem &)> &describe,
                     Action action) {
  if (ampPoll() == AMP_STATUS_CANCELLED)
    throw Error(AMP_STATUS_CANCELLED, call.message);
  AmpContext &context = call.context;
  std::string_view descriptor(key.data(), keySize);
  std::shared_ptr<const Plan> plan = context.plans.lookup(descriptor);
  if (!plan) {
    plan = std::make_shared<Plan>(context, createProblem(), describe);
    context.plans.insert(descriptor, plan);
  }

  std::array<void *, maxOperands> data;
  for (int i = 0; i < slotCount; ++i) {
    data[i] = slots[i].tensor.data;
    if (!data[i] && action == Action::Run)
      require(Layout::get(slots[i].tensor).isEmpty(), "the ", slots[i].name,
              " has no data");
  }
  if (action == Action::Prepare)
    return plan->prepare(context, data.data());
  call.profile([&] { plan->run(context, data.data()); },
               [&] { return plan->getEvent(location); });
}

} // namespace mlir::amp::runtime
