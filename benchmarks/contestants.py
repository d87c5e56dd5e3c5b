"""amp-mlir and its peers, each at its best settings, on PyTorch's number of threads."""

import copy
import importlib.util
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import amp_mlir
import amp_mlir.torch
from harness import Contestant, Workload


class UnavailableError(Exception):
    """A peer cannot take part. The message says why."""


def native_type() -> str:
    """The narrow type that this CPU has instructions for, or else f32."""
    return amp_mlir.compile("func.func @main() { return }").type


def amp(workload: Workload, type: str) -> Contestant:
    arrays = [tensor.numpy() for tensor in workload.inputs]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlirbc")
        amp_mlir.torch.export(workload.model, workload.inputs, path)
        start = time.perf_counter()
        model = amp_mlir.compile(path, type=type)
        model(*arrays)
        seconds = time.perf_counter() - start
    return Contestant("amp-mlir", model.type, lambda: model(*arrays), seconds)


def openvino(workload: Workload, type: str) -> Contestant:
    if importlib.util.find_spec("openvino") is None:
        raise UnavailableError("it is not installed")
    # Without this module, which would report usage, OpenVINO uses a stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino as ov

    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        model = ov.convert_model(
            workload.model,
            example_input=workload.inputs,
            input=[tuple(tensor.shape) for tensor in workload.inputs],
        )
    core = ov.Core()
    capability = {"bf16": "BF16", "f16": "FP16", "f32": "FP32"}[type]
    if capability not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        type = "f32"
    threads = torch.get_num_threads()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": type,
        "INFERENCE_NUM_THREADS": threads,
    }
    # The latency hint keeps to one thread per core, unless it is told otherwise.
    for hyper_threading in (False, True):
        start = time.perf_counter()
        compiled = core.compile_model(
            model, "CPU", {**settings, "ENABLE_HYPER_THREADING": hyper_threading}
        )
        if compiled.get_property("INFERENCE_NUM_THREADS") == threads:
            break
    else:
        raise UnavailableError(f"it does not run on {threads} threads here")

    request = compiled.create_infer_request()
    for index, tensor in enumerate(workload.inputs):
        request.set_input_tensor(index, ov.Tensor(tensor.numpy(), shared_memory=True))

    def run() -> Any:
        return request.infer(share_outputs=True)[0]

    run()
    version = ov.__version__.partition("-")[0]
    return Contestant(f"OpenVINO {version}", type, run, time.perf_counter() - start)


def eager(workload: Workload, type: str) -> Contestant:
    return Contestant("PyTorch eager", "f32", _pytorch(workload, None))


def autocast(workload: Workload, type: str) -> Contestant:
    if type == "f32":
        raise UnavailableError("this comparison is in f32")
    dtype = torch.float16 if type == "f16" else torch.bfloat16
    return Contestant("PyTorch autocast", type, _pytorch(workload, dtype))


def _pytorch(workload: Workload, dtype: torch.dtype | None) -> Callable[[], Any]:
    def channels_last(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(memory_format=torch.channels_last) if tensor.dim() == 4 else tensor

    model = copy.deepcopy(workload.model)
    for parameter in model.parameters():
        parameter.data = channels_last(parameter.data)
    inputs = list(map(channels_last, workload.inputs))

    def run() -> Any:
        with torch.inference_mode(), torch.autocast("cpu", dtype, enabled=dtype is not None):
            return model(*inputs)

    return run


# Each takes the type that amp-mlir computes in.
PEERS: dict[str, Callable[[Workload, str], Contestant]] = {
    "openvino": openvino,
    "eager": eager,
    "autocast": autocast,
}
