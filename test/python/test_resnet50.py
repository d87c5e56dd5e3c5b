"""ResNet-50 from PyTorch to oneDNN, through `amp-run`."""

import os
import subprocess

import numpy as np
import pytest
import torch

import amp_mlir
import resnet50_assets as assets


def run_in_bf16(model, folder, **environment):
    """Returns the logits for the photograph, and what `amp-run` printed."""
    image = assets.load_photograph()
    amp_mlir.torch.export(model, (image,), folder / "model.mlirbc")
    np.save(folder / "x.npy", image.numpy())
    output = subprocess.check_output(
        ["amp-run", "model.mlirbc", "--type=bf16", "--input=x.npy", "--output=y.npy"],
        cwd=folder,
        env={**os.environ, **environment},
        text=True,
    )
    return np.load(folder / "y.npy"), output


def pytorch_logits(model, autocast=False):
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        return model(assets.load_photograph()).float().numpy()


def test_every_convolution_runs_on_a_bf16_kernel(tmp_path):
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        pytest.skip("oneDNN has no bf16 kernels for this CPU, not even emulated ones")
    model = assets.load_seeded()
    logits, log = run_in_bf16(model, tmp_path, ONEDNN_VERBOSE="profile_exec", AMP_FORCE_NARROW="1")

    marker = ",primitive,exec,cpu,"
    rows = [line.split(marker)[1].split(",") for line in log.splitlines() if marker in line]
    convolutions = [tensors for kind, _, _, tensors, *_ in rows if kind == "convolution"]
    assert len(convolutions) == 53
    assert all("src:bf16" in tensors and "wei:bf16" in tensors for tensors in convolutions)
    assert "batch_normalization" not in [kind for kind, *_ in rows]
    assert [kernel for _, kernel, *_ in rows if "ref" in kernel] == []

    expected = pytorch_logits(model)
    assert np.linalg.norm(logits - expected) < 0.02 * np.linalg.norm(expected)


def test_logits_are_no_further_from_f32_than_those_of_autocast(tmp_path):
    try:
        model = assets.load_pretrained()
    except assets.DownloadError as reason:
        pytest.skip(str(reason))
    logits, _ = run_in_bf16(model, tmp_path)
    expected = pytorch_logits(model)
    autocast = pytorch_logits(model, autocast=True)
    assert 0 < np.linalg.norm(logits - expected) <= np.linalg.norm(autocast - expected)
    assert logits.argmax() == expected.argmax()
