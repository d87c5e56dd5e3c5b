//===- Plan.cpp - All that it takes to run one op -------------------------===//

#include "Plan.h"
#include "Error.h"
#include "Selection.h"

namespace mlir::amp::runtime {

static std::string joinTypes(const Problem &problem, bool ofOutputs) {
  std::string types;
  for (const Operand &operand : problem.operands)
    if (operand.role != Role::Parameter &&
        (operand.role == Role::Output) == ofOutputs)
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
  if (operand.createCopyIn) {
    route.stagingBytes = layout.getDenseBytes();
    route.copyIn = operand.createCopyIn(layout);
    return route;
  }
  if (isBlocked(problem, operand)) {
    route.format = {
        layout.rowMajor(),
        operand.ownFormat
            ? *operand.ownFormat
            : primitive.query_md(dnnl::query::exec_arg_md, operand.argument)};
    route.format->order = operand.packingOrder;
    if (operand.isPacked)
      return route;
    route.reorder = createReorder(toDnnl(layout), route.format->blocked);
  }
  if (!operand.needsCopy && layout.type == operand.view.type &&
      layout.hasSameStrides(operand.view))
    return route;
  route.stagingBytes = layout.getDenseBytes();
  if (operand.role != Role::Output || problem.readsOutput())
    route.copyIn = createCopy(operand.view, layout);
  if (operand.role == Role::Output)
    route.copyOut = createCopy(layout, operand.view);
  return route;
}

Plan::Plan(AmpContext &context, Problem problem,
           const std::function<void(Problem &)> &describe) {
  const Layout result = problem.operands.back().view;
  shape = concat(result);
  types = joinTypes(problem, false) + "->" + joinTypes(problem, true);
  describe(problem);
  name = problem.name;
  if (result.isEmpty())
    return;
  for (int dim = 0; dim < result.rank; ++dim)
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
  std::array<void *, maxOperands> operands;
  std::array<Buffer, maxOperands> staged;
  std::array<std::shared_ptr<void>, maxOperands> packed;

  for (size_t i = 0; i < routes.size(); ++i) {
    const Route &route = routes[i];
    operands[i] = route.isZeros ? &zero : data[route.slot];
    auto stage = [&](const Kernel *copy, int64_t bytes) {
      Buffer buffer = pool.allocate(bytes);
      if (copy)
        copy->copy(pool, operands[i], buffer.get());
      operands[i] = buffer.get();
      staged[i] = std::move(buffer);
    };
    if (route.copyIn || route.copyOut)
      stage(route.copyIn.get(), route.stagingBytes);
    if (!route.format)
      continue;
    if (route.reorder) {
      stage(route.reorder.get(), int64_t(route.format->blocked.get_size()));
      continue;
    }
    packed[i] =
        static_cast<PackedWeights *>(operands[i])->get(context, *route.format);
    operands[i] = packed[i].get();
  }

  kernel->run(pool, operands.data());
  for (size_t i = 0; i < routes.size(); ++i)
    if (routes[i].copyOut)
      routes[i].copyOut->copy(pool, operands[i], data[routes[i].slot]);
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
