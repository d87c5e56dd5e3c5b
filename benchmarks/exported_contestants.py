"""The contestants that run an exported model: OpenVINO, ONNX Runtime and torch-mlir's IR."""

import copy
import importlib
import io
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import amp_mlir
import torch_mlir_models
from decoder_step import DecoderStep
from harness import Contestant, UnavailableError
from workloads import Generation, Workload


def _import(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise UnavailableError("it is not installed") from error


def _make_stateful(ov: Any, model: Any, step: DecoderStep) -> None:
    """Moves the KV cache into the model, in the form that OpenVINO fuses with attention."""
    from openvino import opset13 as ops
    from openvino._offline_transformations import apply_make_stateful_transformation

    beams = ops.parameter([-1], ov.Type.i32, name="beam_idx")
    model.add_parameters([beams])
    names = {}
    for index, (past, present) in enumerate(
        zip(model.inputs[3:-1], model.outputs[1:], strict=True)
    ):
        users = past.get_target_inputs()
        reordered = ops.gather(past, beams, ops.constant(0))
        for user in users:
            user.replace_source_output(reordered.output(0))
        past.tensor.set_names({f"past{index}"})
        present.tensor.set_names({f"present{index}"})
        names[f"past{index}"] = f"present{index}"
    model.validate_nodes_and_infer_types()
    apply_make_stateful_transformation(model, names)
    empty = np.array(step.empty_cache()[0].shape)
    for op in model.get_ops():
        if op.get_type_name() == "ReadValue":
            op.set_arguments([ops.broadcast(ops.constant(0.0, ov.Type.f32), ops.constant(empty))])
    model.validate_nodes_and_infer_types()


def _convert_for_openvino(ov: Any, workload: Workload) -> Any:
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        if not isinstance(workload.model, Generation):
            shapes = [tuple(tensor.shape) for tensor in workload.inputs]
            return ov.convert_model(workload.model, example_input=workload.inputs, input=shapes)
        step = DecoderStep(workload.model.decoder)
        example = step.example()
        shapes = [
            tuple(-1 if axis in axes else size for axis, size in enumerate(tensor.shape))
            for tensor, axes in zip(example, step.dynamic_axes(), strict=True)
        ]
        model = ov.convert_model(torch.jit.trace(step, example), input=shapes)
    _make_stateful(ov, model, step)
    return model


def openvino(workload: Workload, type: str) -> Contestant:
    # Without this module, which would report usage, OpenVINO uses a stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    ov = _import("openvino")
    model = _convert_for_openvino(ov, workload)
    core = ov.Core()
    capability = {"bf16": "BF16", "f16": "FP16", "f32": "FP32"}[type]
    if capability not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        type = "f32"
    threads = torch.get_num_threads()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": type,
        "KV_CACHE_PRECISION": type,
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
    if isinstance(workload.model, Generation):
        beams = np.zeros(1, np.int32)
        calls = [
            [*inputs, beams]
            for inputs in DecoderStep.schedule(workload.model.split(*workload.inputs))
        ]

        def run() -> Any:
            request.reset_state()
            logits = [request.infer(inputs, share_inputs=True)[0] for inputs in calls]
            return np.concatenate(logits, 1)

    else:
        for index, tensor in enumerate(workload.inputs):
            request.set_input_tensor(index, ov.Tensor(tensor.numpy(), shared_memory=True))

        def run() -> Any:
            return request.infer(share_outputs=True)[0]

    run()
    return Contestant("OpenVINO", type, run, time.perf_counter() - start)


def onnxruntime(workload: Workload, type: str) -> Contestant:
    """In f32, since its CPU provider has no narrow products on x86."""
    ort = _import("onnxruntime")
    _import("onnx")
    model, example, axes = workload.model, workload.inputs, [list[int]() for _ in workload.inputs]
    if isinstance(model, Generation):
        model = DecoderStep(model.decoder)
        example, axes = model.example(), model.dynamic_axes()
    names = [f"input{index}" for index in range(len(example))]
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        dynamic_axes = dict(zip(names, axes, strict=True))
        torch.onnx.export(
            model, example, file, input_names=names, dynamic_axes=dynamic_axes, dynamo=False
        )

    start = time.perf_counter()
    ort.disable_telemetry_events()
    options = ort.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    session = ort.InferenceSession(file.getvalue(), options, ["CPUExecutionProvider"])

    def call(*arrays: Any) -> Any:
        return session.run(None, dict(zip(names, arrays, strict=True)))

    run: Callable[[], Any]
    if isinstance(model, DecoderStep) and isinstance(workload.model, Generation):
        empty = [tensor.numpy() for tensor in model.empty_cache()]
        calls = DecoderStep.schedule(workload.model.split(*workload.inputs))

        def run() -> Any:
            cache, logits = empty, []
            for inputs in calls:
                step, *cache = call(*inputs, *cache)
                logits.append(step)
            return np.concatenate(logits, 1)

    else:
        arrays = [tensor.numpy() for tensor in example]

        def run() -> Any:
            return call(*arrays)[0]

    run()
    return Contestant("ONNX Runtime", "f32", run, time.perf_counter() - start)


def torch_mlir(workload: Workload, type: str) -> Contestant:
    """torch-mlir's linalg, compiled by the engine of amp-run."""
    _import("torch_mlir")
    if isinstance(workload.model, Generation):
        raise UnavailableError("a cache object cannot be exported")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.mlir")
        torch_mlir_models.convert(copy.deepcopy(workload.model), workload.inputs, "linalg", path)
        start = time.perf_counter()
        model = amp_mlir.compile(path, type=type)
    arrays = [tensor.numpy() for tensor in workload.inputs]
    model(*arrays)
    return Contestant("torch-mlir", type, lambda: model(*arrays), time.perf_counter() - start)
