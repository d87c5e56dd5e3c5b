"""Spares a model the recompilations that only PyTorch's own convolution kernels call for."""

from typing import Any

import torch
from torch._guards import TracingContext
from torch.fx import GraphModule

# PyTorch gives a single image to oneDNN only if it has more elements than this.
_SMALL_IMAGE = 20480


def drop_kernel_guards(module: GraphModule) -> None:
    """Removes the guards on which side of `_SMALL_IMAGE` each convolution's input lies.

    Tracing asks for PyTorch's kernel to learn the result's strides, so a deep network would get
    a graph for each layer that crosses the line. Only in three dimensions do the strides differ.
    """
    context = TracingContext.try_get()
    sizes = context.fake_mode.shape_env if context and context.fake_mode else None
    values = (node.meta.get("example_value") for node in module.graph.nodes)
    if sizes and not any(isinstance(value, torch.Tensor) and value.dim() == 5 for value in values):
        sizes.guards[:] = [guard for guard in sizes.guards if not _chooses_kernel(guard)]


def _chooses_kernel(guard: Any) -> bool:
    frame = guard.sloc.framework_loc
    return (
        getattr(frame, "name", None) == "conv"
        and frame.filename.endswith("fake_impls.py")
        and getattr(guard.expr, "rel_op", None) in ("<=", ">")
        and guard.expr.rhs == _SMALL_IMAGE
    )
