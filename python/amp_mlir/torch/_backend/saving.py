"""Splits a joint graph into its forward and backward passes, and chooses what one saves.

The backward pass repeats views, what needs no data (such as a dropout mask), checkpointed
regions, and elementwise ops on what is saved anyway. No op moves to the forward pass, so the
compiler still finds the patterns that it fuses.
"""

import operator
from collections.abc import Collection, Iterable

import torch
from torch._functorch import partitioners
from torch._functorch._aot_autograd.descriptors import InputMutationAOTOutput
from torch._functorch._aot_autograd.utils import _is_primal
from torch._ops import OpOverload
from torch.fx import Graph, GraphModule, Node
from torch.utils.checkpoint import CheckpointPolicy

from .partition import is_view
from .randomness import draw_keys, has_effects
from .sizes import SYMBOLIC, is_arithmetic, is_query

aten = torch.ops.aten

# The key in `Node.meta` of a saved tensor's number, which is the same in both passes.
SAVED = "amp_saved"


def split(joint: GraphModule, output_count: int) -> tuple[GraphModule, GraphModule]:
    """The first `output_count` of the graph's outputs are those of the forward pass."""
    graph = joint.graph
    remove_metadata_checks(graph)
    graph.eliminate_dead_code()
    for node in graph.nodes:
        # A policy or a message about a module is about its backward ops too.
        if stack := node.meta.get("fwd_nn_module_stack"):
            node.meta["nn_module_stack"] = stack
    partitioners.cleanup_recompute_tags(joint, is_default_partition=False)

    saved = _choose_saved(joint, output_count)
    # AOTAutograd overwrites these before the backward pass runs.
    if overwritten := find_mutated(graph).intersection(saved):
        for node in overwritten:
            _read_through_copy(node)
        saved = _choose_saved(joint, output_count)

    tensors = [node for node in saved if not isinstance(node.meta["val"], SYMBOLIC)]
    numbers = [node for node in saved if isinstance(node.meta["val"], SYMBOLIC)]
    for number, node in enumerate(tensors):
        if not isinstance(node.meta["val"], torch.Tensor):
            raise TypeError(f"the backward pass needs {node.name}, which is no tensor")
        node.meta[SAVED] = number
    forward, backward = partitioners._extract_fwd_bwd_modules(
        joint, tensors, numbers, num_fwd_outputs=output_count
    )
    # What is repeated then comes just before its use, and lives no longer than it must.
    return forward, partitioners.reordering_to_mimic_autograd_engine(backward)


def remove_metadata_checks(graph: Graph) -> None:
    """Tracing has already checked what these assert."""
    for node in graph.find_nodes(op="call_function", target=aten._assert_tensor_metadata.default):
        graph.erase_node(node)


def find_mutated(graph: Graph) -> set[Node]:
    """The inputs to which AOTAutograd writes one of the graph's outputs."""
    sources = {
        output.mutated_input
        for output in graph.output_node().meta["desc"]
        if isinstance(output, InputMutationAOTOutput)
    }
    return {node for node in graph.find_nodes(op="placeholder") if node.meta.get("desc") in sources}


def _read_through_copy(node: Node) -> None:
    graph, value = node.graph, node.meta["val"]
    with graph.inserting_after(graph.find_nodes(op="placeholder")[-1]), value.fake_mode:
        copy = graph.call_function(aten.clone.default, (node,))
        copy.meta = {"val": value.clone(), "partitioner_tag": "is_forward"}
    node.replace_all_uses_with(copy, lambda user: user is not copy and user.op != "output")


def _choose_saved(joint: GraphModule, output_count: int) -> list[Node]:
    outputs, gradients, *_ = partitioners._extract_fwd_bwd_outputs(
        joint, num_fwd_outputs=output_count
    )
    nodes = list(joint.graph.nodes)
    forward = _find_forward(nodes, outputs)
    roots = [*gradients, *filter(partitioners._must_be_in_backward, nodes)]
    for node in forward:
        if node.op == "call_function" and has_effects(node):
            node.meta["partitioner_tag"] = "must_be_in_forward"

    repeated: set[Node] = set()
    without_data: set[Node] = set()
    for node in forward:
        is_key = node.target is draw_keys
        if is_key or (_may_repeat(node, without_data) and not _data_of(node, without_data)):
            without_data.add(node)
        if _may_repeat(node, repeated) and (
            node in without_data
            or is_view(node)
            or is_arithmetic(node)
            or partitioners.must_recompute(node)
        ):
            repeated.add(node)

    unrepeated = forward.keys() - repeated
    at_hand = (_find_reached(roots, unrepeated) & unrepeated) | without_data
    for node in forward:
        is_cheap = is_view(node) or torch.Tag.pointwise in getattr(node.target, "tags", ())
        if is_cheap and _may_repeat(node, repeated) and not _data_of(node, at_hand):
            at_hand.add(node)
            repeated.add(node)
    reached = _find_reached(roots, forward.keys() - repeated)
    return [node for node in forward if node in reached and node not in repeated]


def _find_forward(nodes: list[Node], outputs: Iterable[object]) -> dict[Node, None]:
    """The nodes of the forward pass, in order."""
    tagged = [
        node
        for node in nodes
        if _is_primal(node)
        or (node.op == "call_function" and partitioners._has_tag_is_forward(node))
    ]
    found = _find_reached([*outputs, *tagged], ())
    for node in nodes:
        # To learn a size later would keep a whole tensor.
        if (node.target is operator.getitem or is_query(node)) and node.args[0] in found:
            found.add(node)
    return {node: None for node in nodes if node in found}


def _find_reached(roots: Iterable[object], ends: Collection[Node]) -> set[Node]:
    """`roots` and all that they read, but not what `ends` read."""
    reached: set[Node] = set()
    work = [root for root in roots if isinstance(root, Node)]
    while work:
        node = work.pop()
        if node not in reached:
            reached.add(node)
            work += [] if node in ends else node.all_input_nodes
    return reached


def _data_of(node: Node, known: Collection[Node]) -> list[Node]:
    """What `node` reads, apart from numbers and `known`."""
    return [
        each
        for each in node.all_input_nodes
        if each not in known and not isinstance(each.meta.get("val"), SYMBOLIC)
    ]


def _may_repeat(node: Node, repeated: Collection[Node]) -> bool:
    if node.target is operator.getitem:
        return node.args[0] in repeated or is_view(node)
    if node.op != "call_function":
        return node.op == "get_attr"
    if has_effects(node) or is_query(node) or node.meta.get("unbacked_bindings"):
        return False
    if not isinstance(node.target, OpOverload):
        return is_arithmetic(node)
    # Nothing says that a custom op gives the same result twice, unless a checkpoint does.
    is_known = node.target.namespace in ("aten", "amp") or partitioners.must_recompute(node)
    return is_known and node.meta.get("recompute") != CheckpointPolicy.MUST_SAVE
