"""The contestants that run inside PyTorch: amp-mlir, Inductor, autocast and eager."""

import copy
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._dynamo.utils import clear_compilation_metrics, get_compilation_metrics
from torch._inductor import config as inductor_config

import amp_mlir.torch
from harness import Contestant, UnavailableError
from workloads import Generation, Workload

_DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": None}


def amp(workload: Workload, type: str) -> Contestant:
    model = _compile(workload.model, backend="amp", options={"type": type, "strict": True})
    run = _bind(model, workload.inputs, None)
    return Contestant("amp-mlir", type, run, _time_compilation(run))


def exported(workload: Workload, type: str) -> Contestant:
    """The same code without Dynamo, which checks its guards on every call."""
    if isinstance(workload.model, Generation):
        raise UnavailableError("a cache object cannot be exported")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlirbc")
        amp_mlir.torch.export(workload.model, workload.inputs, path)
        model = amp_mlir.compile(path, type=type)
    arrays = [tensor.numpy() for tensor in workload.inputs]
    return Contestant("amp-mlir", type, lambda: model(*arrays))


def inductor(workload: Workload, type: str) -> Contestant:
    workload = _in_channels_last(workload)
    run = _bind(_compile(workload.model), workload.inputs, _DTYPES[type])
    with inductor_config.patch(freezing=True):
        return Contestant("Inductor", type, run, _time_compilation(run))


def autocast(workload: Workload, type: str) -> Contestant:
    if type == "f32":
        raise UnavailableError("this comparison is in f32")
    workload = _in_channels_last(workload)
    return Contestant("autocast", type, _bind(workload.model, workload.inputs, _DTYPES[type]))


def eager(workload: Workload, type: str) -> Contestant:
    workload = _in_channels_last(workload)
    return Contestant("eager", "f32", _bind(workload.model, workload.inputs, None))


def _compile(model: torch.nn.Module, **options: Any) -> Any:
    if isinstance(model, Generation):
        return Generation(_compile(model.decoder, **options), model.prompt_length)
    return torch.compile(model, **options)


def _time_compilation(run: Callable[[], Any]) -> float:
    """What a first call takes beyond a later one, less the time of Dynamo's tracing."""
    clear_compilation_metrics()
    start = time.perf_counter()
    run()
    middle = time.perf_counter()
    run()
    end = time.perf_counter()
    tracing = sum(
        (frame.entire_frame_compile_time_s or 0) - (frame.backend_compile_time_s or 0)
        for frame in get_compilation_metrics()
    )
    return (middle - start) - (end - middle) - tracing


def _in_channels_last(workload: Workload) -> Workload:
    def convert(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(memory_format=torch.channels_last) if tensor.dim() == 4 else tensor

    model = copy.deepcopy(workload.model)
    for parameter in model.parameters():
        parameter.data = convert(parameter.data)
    return Workload(model, tuple(map(convert, workload.inputs)), workload.pretrained)


def _bind(
    model: Any, inputs: tuple[torch.Tensor, ...], dtype: torch.dtype | None
) -> Callable[[], Any]:
    def run() -> Any:
        with torch.no_grad(), torch.autocast("cpu", dtype, enabled=dtype is not None):
            return model(*inputs)

    return run
