//===- Safety.cpp - What must stay f32, whatever the lists say ------------===//
//
// Most analyses find a stretch of the flow graph: the nodes that are reached
// both forward from where a hazard arises and backward from where it does harm.
//
//===----------------------------------------------------------------------===//

#include "Precision/Safety.h"
#include "Precision/Gradients.h"
#include "Precision/ValueAnalysis.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::amp;

namespace {

class SafetyAnalysis {
public:
  SafetyAnalysis(const PortGraph &graph, const Policy &policy,
                 ArrayRef<OpSummary> summaries)
      : graph(graph), flow(graph.flow), policy(policy), summaries(summaries),
        values(flow, graph.narrowType), backward(graph),
        activations(findActivations()),
        reasons(graph.ports.size(), Reason::None) {}

  void holdUnfitValues();
  void holdAngles();
  void holdIndexArithmetic();
  void holdNormalizations();
  void holdLoopAccumulators();
  void holdOverflowingProducts();
  void holdResidualStreams();
  void holdResidualGradients();
  void holdExactReads();
  void holdParameters();
  void holdWeakGuards();

  std::vector<Reason> takeReasons() { return std::move(reasons); }

private:
  /// The nodes that vary from element to element and call to call, unlike
  /// weights, statistics and whatever is broadcast.
  std::vector<Facts> findActivations() const;

  /// The nodes from which a walk against the flow, through at most one
  /// contraction, starts or passes. It goes on past the nodes that `passes`.
  std::vector<Facts> findBehind(function_ref<bool(NodeId)> isStart,
                                function_ref<bool(OpKind)> passes) const;

  bool hasUser(NodeId node, ArrayRef<OpKind> kinds) const {
    return llvm::any_of(flow.getUsers(node), [&](NodeId user) {
      return llvm::is_contained(kinds, flow.getKind(user));
    });
  }

  bool joinsActivations(NodeId node) const {
    return llvm::count_if(flow.getInputs(node),
                          [&](NodeId input) { return activations[input]; }) > 1;
  }

  /// Whether `node` adds activations to each other, unlike a bias add.
  bool addsActivations(NodeId node) const {
    return flow.getKind(node) == OpKind::Add && joinsActivations(node);
  }

  bool isLinear(NodeId node) const {
    return isMovement(flow.getKind(node)) || flow.getKind(node) == OpKind::Add;
  }

  void holdPort(PortId port, Reason reason) {
    if (policy.enforces(reason, graph.ops[graph.ports[port].op].op))
      reasons[port] = std::min(reasons[port], reason);
  }

  /// Holds the ports that store or read a node for which `isUnsafe`.
  void hold(Reason reason, function_ref<bool(NodeId)> isUnsafe);

  const PortGraph &graph;
  const FlowGraph &flow;
  const Policy &policy;
  ArrayRef<OpSummary> summaries;
  ValueAnalysis values;
  BackwardPass backward;
  std::vector<Facts> activations;
  std::vector<Reason> reasons;
};

} // namespace

void SafetyAnalysis::hold(Reason reason, function_ref<bool(NodeId)> isUnsafe) {
  for (auto [id, port] : llvm::enumerate(graph.ports))
    if ((port.role == PortRole::Definition || port.role == PortRole::Read) &&
        isUnsafe(port.node))
      holdPort(id, reason);
}

std::vector<Facts> SafetyAnalysis::findActivations() const {
  return flow.propagateForward(
      [&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        switch (flow.getKind(node)) {
        case OpKind::Input:
        case OpKind::Gather:
        case OpKind::Contraction:
        case OpKind::Unknown:
          return true;
        case OpKind::Broadcast:
        case OpKind::Sum:
          return false;
        default:
          return flow.joinInputs(node, facts);
        }
      });
}

std::vector<Facts>
SafetyAnalysis::findBehind(function_ref<bool(NodeId)> isStart,
                           function_ref<bool(OpKind)> passes) const {
  constexpr Facts kReached = 1, kMayCross = 2;
  std::vector<Facts> starts(flow.size());
  for (NodeId node : llvm::seq(flow.size()))
    starts[node] = isStart(node) ? kReached | kMayCross : 0;
  return flow.propagateBackward(
      std::move(starts), [&](NodeId node, Facts facts) -> Facts {
        if (flow.getKind(node) == OpKind::Contraction)
          return facts & kMayCross ? kReached : 0;
        return facts && passes(flow.getKind(node)) ? facts : 0;
      });
}

/// Values that would become infinite or zero, and integers that would merge.
void SafetyAnalysis::holdUnfitValues() {
  llvm::BitVector outOfRange = values.findOutOfRange();
  hold(Reason::OutOfRange, [&](NodeId node) { return outOfRange.test(node); });
  llvm::BitVector integers = values.findLargeIntegers();
  hold(Reason::Integer, [&](NodeId node) { return integers.test(node); });
}

/// From integers to the sine or cosine of an angle that is made from them. Both
/// factors of a contraction on the way share a group, so one holds the other.
void SafetyAnalysis::holdAngles() {
  auto keepsMagnitude = [](OpKind kind) {
    return !llvm::is_contained(
        {OpKind::Bounded, OpKind::Periodic, OpKind::Normalization}, kind);
  };
  std::vector<Facts> fromIntegers =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        OpKind kind = flow.getKind(node);
        return kind == OpKind::FromInteger ||
               kind == OpKind::FromSmallInteger ||
               values.isIntegerTable(node) ||
               (keepsMagnitude(kind) && flow.joinInputs(node, facts));
      });
  std::vector<Facts> toAngle = findBehind(
      [&](NodeId node) {
        return fromIntegers[node] && hasUser(node, OpKind::Periodic);
      },
      keepsMagnitude);
  hold(Reason::Angle,
       [&](NodeId node) { return fromIntegers[node] && toAngle[node]; });
}

/// All the float arithmetic behind a size, a position or a loop bound. An
/// argmax is no such arithmetic: it needs only an exact last step.
void SafetyAnalysis::holdIndexArithmetic() {
  constexpr Facts kIndex = 1, kFloat = 2;
  std::vector<Facts> starts(flow.size());
  for (NodeId node : graph.indices)
    starts[node] = kIndex;
  std::vector<Facts> behind = flow.propagateBackward(
      std::move(starts), [&](NodeId node, Facts facts) -> Facts {
        switch (flow.getKind(node)) {
        case OpKind::Index:
          return kIndex;
        case OpKind::ToInteger:
          return facts ? kFloat : 0;
        case OpKind::Compare:
        case OpKind::Unknown:
          return 0;
        default:
          return facts;
        }
      });
  hold(Reason::Index, [&](NodeId node) { return behind[node] & kFloat; });
}

/// From a square or an exp to the division, or the log, that undoes it.
void SafetyAnalysis::holdNormalizations() {
  constexpr Facts kSquare = 1, kExp = 2, kSummed = 4, kDivisor = 8;
  auto bounds = [](OpKind kind) {
    return llvm::is_contained({OpKind::Bounded, OpKind::Periodic, OpKind::Log,
                               OpKind::Normalization, OpKind::Compare},
                              kind);
  };
  std::vector<Facts> grown =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (kind == OpKind::Power || kind == OpKind::Exp)
          return kind == OpKind::Exp ? kExp : kSquare;
        Facts joined = flow.joinInputs(node, facts);
        if (!joined || bounds(kind))
          return 0;
        if (kind == OpKind::Reciprocal)
          return joined & kSummed ? kDivisor | (joined & kExp) : 0;
        if (joined & kDivisor)
          return isMovement(kind) ? joined : 0;
        bool sums = kind == OpKind::Sum || kind == OpKind::Average ||
                    kind == OpKind::Contraction;
        return joined | (sums ? kSummed : 0);
      });

  // The numerator of a softmax has grown too, unlike that of a norm.
  auto isSoftmaxDivision = [&](NodeId node) {
    constexpr Facts kExpDivisor = kExp | kDivisor;
    return flow.getKind(node) == OpKind::Multiply &&
           llvm::any_of(flow.getInputs(node), [&](NodeId input) {
             return (grown[input] & kExpDivisor) == kExpDivisor;
           });
  };
  std::vector<Facts> divided = findBehind(
      [&](NodeId node) {
        return grown[node] &&
               (hasUser(node, {OpKind::Reciprocal, OpKind::Log}) ||
                (grown[node] & kExp &&
                 llvm::any_of(flow.getUsers(node), isSoftmaxDivision)));
      },
      [&](OpKind kind) {
        return !bounds(kind) && kind != OpKind::Power && kind != OpKind::Exp &&
               kind != OpKind::Reciprocal;
      });
  hold(Reason::Normalization, [&](NodeId node) {
    return grown[node] & kDivisor || (grown[node] && divided[node]);
  });
}

/// Values that are updated from themselves, where small updates would vanish. A
/// recurrent state that comes back only through a contraction is not one.
void SafetyAnalysis::holdLoopAccumulators() {
  std::vector<unsigned> components = flow.findComponents(OpKind::Contraction);
  // Two calls of one function, such as a relu, look like a cycle too. That can
  // be a real one only if the function makes calls itself.
  DenseSet<Operation *> callers;
  for (const auto &[name, users] : graph.symbolUsers)
    for (Operation *user : users)
      callers.insert(user->getParentOfType<FunctionOpInterface>());
  auto mayRepeat = [&](Operation *op) {
    return op && (op->getNumRegions() != 0 || op->getNumSuccessors() != 0) &&
           (!isa<FunctionOpInterface>(op) || callers.contains(op));
  };

  llvm::BitVector accumulates(flow.size()), repeats(flow.size());
  for (NodeId node : llvm::seq(flow.size())) {
    if (mayRepeat(flow[node].op))
      repeats.set(components[node]);
    OpKind kind = flow.getKind(node);
    if (!isMovement(kind) && kind != OpKind::Minimum &&
        kind != OpKind::Maximum &&
        llvm::any_of(flow.getInputs(node), [&](NodeId input) {
          return components[input] == components[node];
        }))
      accumulates.set(components[node]);
  }
  accumulates &= repeats;
  hold(Reason::LoopAccumulator,
       [&](NodeId node) { return accumulates.test(components[node]); });
}

/// From a contraction to a norm, softmax, scale or residual sum, which are
/// there because its results are large. Gradients are the scaler's business.
void SafetyAnalysis::holdOverflowingProducts() {
  // A maximum leaves large values large. Sums do not look
  // through one, or little of a residual network could be narrow.
  constexpr Facts kLinear = 1, kRectified = 2, kEither = kLinear | kRectified;
  auto getPassed = [](OpKind kind) -> Facts {
    if (isMovement(kind) || kind == OpKind::Add)
      return kEither;
    return kind == OpKind::Maximum || kind == OpKind::Elementwise ? kRectified
                                                                  : 0;
  };
  std::vector<Facts> products =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (backward.isGradient(node))
          return 0;
        if (kind == OpKind::Contraction)
          return kEither;
        return getPassed(kind) & flow.joinInputs(node, facts);
      });
  auto isResidualSum = [&](NodeId node) {
    return products[node] & kLinear && addsActivations(node);
  };
  std::vector<Facts> needed = flow.propagateBackward(
      std::vector<Facts>(flow.size()), [&](NodeId node, Facts facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (backward.isGradient(node))
          return 0;
        if (llvm::is_contained({OpKind::Normalization, OpKind::Multiply,
                                OpKind::Power, OpKind::Exp},
                               kind))
          return kEither;
        return (facts & getPassed(kind)) |
               (kind == OpKind::Sum || isResidualSum(node) ? kLinear : 0);
      });
  hold(Reason::MayOverflow,
       [&](NodeId node) { return products[node] & needed[node]; });

  // The sum is as large as its terms, even if the same op goes on to a relu.
  for (NodeId node :
       llvm::make_filter_range(llvm::seq(flow.size()), isResidualSum))
    for (PortId port : graph.ops[graph.opIds.at(flow[node].owner)].ports)
      if (graph.ports[port].role == PortRole::Definition &&
          !backward.isGradient(graph.ports[port].node))
        holdPort(port, Reason::MayOverflow);
}

/// The running sum that goes from norm to norm, as in a transformer. It is an
/// accumulator: rounding it in every layer costs more than all the products do.
void SafetyAnalysis::holdResidualStreams() {
  std::vector<Facts> carried =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        return flow.getKind(node) == OpKind::Normalization ||
               addsActivations(node) ||
               (isLinear(node) && flow.joinInputs(node, facts));
      });
  constexpr Facts kNormalized = 1, kSummed = 2;
  auto pass = [&](NodeId node, Facts facts) -> Facts {
    if (flow.getKind(node) == OpKind::Normalization)
      return kNormalized;
    if (!facts || !isLinear(node))
      return 0;
    return facts |
           (addsActivations(node) && flow.joinInputs(node, carried) ? kSummed
                                                                    : 0);
  };
  // A norm with an addend continues the stream by itself. It stores no sum, so
  // only the term that carries the stream is held.
  auto hasAddend = [&](NodeId node) {
    // The softmax inside an attention joins its own scores with a mask.
    return flow.getKind(node) == OpKind::Normalization &&
           joinsActivations(node) &&
           llvm::none_of(flow.getInputs(node), [&](NodeId input) {
             return flow.getKind(input) == OpKind::Contraction;
           });
  };
  std::vector<Facts> starts(flow.size());
  for (NodeId node : llvm::seq(flow.size()))
    if (hasAddend(node))
      for (NodeId input : flow.getInputs(node))
        starts[input] = carried[input] ? kSummed : 0;
  std::vector<Facts> behind = flow.propagateBackward(std::move(starts), pass);
  std::vector<Facts> summed =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        return pass(node, behind[node]) & kSummed ||
               (behind[node] && isLinear(node) && flow.joinInputs(node, facts));
      });
  hold(Reason::Residual, [&](NodeId node) {
    return activations[node] && (summed[node] || behind[node] & kSummed);
  });
}

/// The gradient of such a stream is a running sum too. Its terms come from the
/// ops of the backward pass that read the stream.
void SafetyAnalysis::holdResidualGradients() {
  DenseSet<Operation *> readers;
  for (auto [id, port] : llvm::enumerate(graph.ports))
    if (port.role == PortRole::Read &&
        reasons[port.definition] == Reason::Residual)
      readers.insert(graph.ops[port.op].op);
  constexpr Facts kTerm = 1, kSummed = 2;
  std::vector<Facts> stream =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        if (!backward.isGradient(node))
          return 0;
        Facts joined = isLinear(node) ? flow.joinInputs(node, facts) : 0;
        return joined | (readers.contains(flow[node].owner) ? kTerm : 0) |
               (joined && addsActivations(node) ? kSummed : 0);
      });
  std::vector<Facts> isAddedTo = flow.propagateBackward(
      std::vector<Facts>(flow.size()), [&](NodeId node, Facts facts) -> Facts {
        return stream[node] && isLinear(node) &&
               (facts || addsActivations(node));
      });
  hold(Reason::Residual,
       [&](NodeId node) { return stream[node] & kSummed && isAddedTo[node]; });
}

/// From the nearest allowed op to a result, a discrete decision, a cast that
/// the user wrote or an unknown op.
void SafetyAnalysis::holdExactReads() {
  llvm::BitVector isAllowedRead(flow.size());
  for (auto [id, port] : llvm::enumerate(graph.ports))
    isAllowedRead[port.node] = isAllowedOperand(graph, summaries, id);
  std::vector<Facts> exact = flow.propagateBackward(
      std::vector<Facts>(flow.size()), [&](NodeId node, Facts facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (backward.toleratesRounding(node))
          return 0;
        return llvm::is_contained({OpKind::Compare, OpKind::ToInteger,
                                   OpKind::Convert, OpKind::Unknown},
                                  kind) ||
               (facts && kind != OpKind::Contraction && !isAllowedRead[node]);
      });
  hold(Reason::ExactReader,
       [&](NodeId node) { return exact[node] && !isAllowedRead[node]; });
}

/// Biases, norm parameters and statistics, where the op that reads them has a
/// choice, and arithmetic on weights, so that they are rounded once.
void SafetyAnalysis::holdParameters() {
  // Where a broadcast is an op of its own, its readers choose by staying f32.
  std::vector<Facts> spread =
      flow.propagateForward([&](NodeId node, ArrayRef<Facts> facts) -> Facts {
        OpKind kind = flow.getKind(node);
        if (kind == OpKind::Broadcast)
          return !flow.isSplat(node);
        return isMovement(kind) && flow.joinInputs(node, facts);
      });
  // So does an op that broadcasts by itself, unless it repeats a computed gate.
  auto isSpreadByReader = [&](NodeId node) {
    return hasUser(node, OpKind::Broadcast) && !flow.isSplat(node) &&
           (!activations[node] ||
            flow.getKind(flow.getOrigin(node)) == OpKind::Input);
  };
  auto sharesTypeWithData = [&](const PortInfo &port) {
    return llvm::any_of(graph.groups[port.group].ports, [&](PortId id) {
      const PortInfo &other = graph.ports[id];
      return other.role == PortRole::Definition ||
             (&other != &port && activations[other.node]);
    });
  };
  for (auto [id, port] : llvm::enumerate(graph.ports)) {
    const OpSummary &summary = summaries[port.op];
    if (summary.opClass != OpClass::Follow || summary.onlyMoves)
      continue;
    bool isParameter =
        !activations[port.node] || hasUser(port.node, OpKind::Broadcast);
    if (port.role == PortRole::Read && isParameter &&
        (spread[port.node] || isSpreadByReader(port.node) ||
         !sharesTypeWithData(port)))
      holdPort(id, Reason::Parameter);
    if (port.role == PortRole::Definition && !activations[port.node] &&
        graph.hasRole(port.group, PortRole::Read))
      holdPort(id, Reason::Parameter);
  }
}

/// Guards that fit, but whose reciprocals do not. The usual epsilon of a norm
/// is one, so this goes last and leaves other reasons as they are.
void SafetyAnalysis::holdWeakGuards() {
  llvm::BitVector weak = values.findWeakGuards();
  for (auto [id, port] : llvm::enumerate(graph.ports))
    if ((port.role == PortRole::Definition || port.role == PortRole::Read) &&
        weak.test(port.node) && reasons[id] == Reason::None)
      holdPort(id, Reason::OutOfRange);
}

std::vector<Reason> mlir::amp::findUnsafePorts(const PortGraph &graph,
                                               const Policy &policy,
                                               ArrayRef<OpSummary> summaries) {
  SafetyAnalysis analysis(graph, policy, summaries);
  analysis.holdUnfitValues();
  analysis.holdAngles();
  analysis.holdIndexArithmetic();
  analysis.holdNormalizations();
  analysis.holdLoopAccumulators();
  if (policy.mayEnforce(Reason::MayOverflow))
    analysis.holdOverflowingProducts();
  analysis.holdResidualStreams();
  analysis.holdResidualGradients();
  analysis.holdExactReads();
  analysis.holdParameters();
  analysis.holdWeakGuards();
  return analysis.takeReasons();
}
