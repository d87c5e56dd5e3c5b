//===- Plan.cpp - All that it takes to run one op -------------------------===//

#include "Plan.h"
#include "Error.h"
#include "Selection.h"

#include <algorithm>

namespace mlir::amp::runtime {

static std::string joinTypes(const Problem &problem, bool ofOutputs) {
  std::string types;
  for (const Operand &operand : problem.operands)
    if (operand.role != Role::Parameter && operand.isOutput() == ofOutputs)
      types.append(types.empty() ? "" : ",")
          .append(getTypeName(operand.view.type));
  return types;
}

Plan::Route Plan::createRoute(const Problem &problem, const Operand &operand,
                              const Layout &layout,
                              const dnnl::primitive_desc &primitive) {
  Route route;
  route.slot = operand.slot;
  route.isZeros = operand.isZeros;
  route.isOutput = operand.isOutput();
  if (isBlocked(operand)) {
    route.format = {
        layout.rowMajor(),
        operand.ownFormat
            ? *operand.ownFormat
            : primitive.query_md(dnnl::query::exec_arg_md, operand.argument)};
    route.format->order = operand.packingOrder;
    if (operand.isPacked)
      return route;
    const dnnl::memory::desc plain = toDnnl(layout);
    const dnnl::memory::desc &blocked = route.format->blocked;
    route.reorder = route.isOutput ? createReorder(blocked, plain)
                                   : createReorder(plain, blocked);
  }
  if (operand.createCopyIn) {
    route.stagingBytes = layout.getDenseBytes();
    route.copyIn = operand.createCopyIn(layout);
    return route;
  }
  if (!operand.needsCopy && layout.type == operand.view.type &&
      layout.hasSameStrides(operand.view))
    return route;
  route.stagingBytes = layout.getDenseBytes();
  if (!route.isOutput || problem.readsOutput())
    route.copyIn = createCopy(operand.view, layout);
  if (route.isOutput)
    route.copyOut = createCopy(layout, operand.view);
  return route;
}

Plan::Plan(AmpContext &context, Problem problem,
           const std::function<void(Problem &)> &describe) {
  std::vector<Layout> results;
  for (const Operand &operand : problem.operands)
    if (operand.isOutput())
      results.push_back(operand.view);
  shape = concat(results.at(0));
  types = joinTypes(problem, false) + "->" + joinTypes(problem, true);
  describe(problem);
  name = problem.name;
  if (std::all_of(results.begin(), results.end(),
                  std::mem_fn(&Layout::isEmpty)))
    return;
  for (const Layout &result : results)
    for (int dim = 0; dim < result.rank && !result.isEmpty(); ++dim)
      require(result.sizes[dim] == 1 || result.strides[dim] != 0,
              "the destination has a stride of 0");

  auto [primitive, layouts] = select(context, problem);
  std::vector<int> arguments;
  for (size_t i = 0; i < layouts.size(); ++i) {
    const Operand &operand = problem.operands[i];
    arguments.push_back(operand.argument);
    routes.push_back(createRoute(problem, operand, layouts[i], primitive));
  }
  kernel = primitive ? createKernel(primitive, std::move(arguments))
                     : problem.createOwnKernel(layouts);
  ++context.primitivesCreated;
  flops = problem.flops;
  kernelName = kernel->getName();
  if (layouts.front().type != problem.operands.front().view.type)
    kernelName += "(f32)";
}

void Plan::run(AmpContext &context, void *const *data) const {
  if (!kernel)
    return;
  // All bits clear is zero in every type. It is never written.
  alignas(64) static float zero = 0;
  BufferPool &pool = *context.pool;
  // Where each operand is for the kernel, and before it is reordered.
  std::array<void *, maxOperands> operands, plain;
  std::array<Buffer, maxOperands> staged, blocked;
  std::array<std::shared_ptr<void>, maxOperands> packed;

  for (size_t i = 0; i < routes.size(); ++i) {
    const Route &route = routes[i];
    operands[i] = route.isZeros ? &zero : data[route.slot];
    auto stage = [&](const Kernel *copy, int64_t bytes) {
      Buffer buffer = pool.allocate(bytes);
      if (copy)
        copy->copy(pool, operands[i], buffer.get());
      operands[i] = buffer.get();
      return buffer;
    };
    if (route.copyIn || route.copyOut)
      staged[i] = stage(route.copyIn.get(), route.stagingBytes);
    plain[i] = operands[i];
    if (!route.format)
      continue;
    if (route.reorder) {
      blocked[i] = stage(route.isOutput ? nullptr : route.reorder.get(),
                         int64_t(route.format->blocked.get_size()));
      if (!route.isOutput)
        staged[i] = nullptr;
      continue;
    }
    packed[i] =
        static_cast<PackedWeights *>(operands[i])->get(context, *route.format);
    operands[i] = packed[i].get();
  }

  kernel->run(pool, operands.data());
  for (size_t i = 0; i < routes.size(); ++i) {
    const Route &route = routes[i];
    if (route.isOutput && route.reorder)
      route.reorder->copy(pool, operands[i], plain[i]);
    if (route.copyOut)
      route.copyOut->copy(pool, plain[i], data[route.slot]);
  }
}

void Plan::prepare(AmpContext &context, void *const *data) const {
  for (const Route &route : routes)
    if (route.format && !route.reorder)
      static_cast<PackedWeights *>(data[route.slot])
          ->get(context, *route.format);
}

AmpProfileEvent Plan::getEvent(const char *location) const {
  return {name.c_str(),  location ? location : "", types.c_str(),
          shape.c_str(), kernelName.c_str(),       0,
          flops};
}

} // namespace mlir::amp::runtime
