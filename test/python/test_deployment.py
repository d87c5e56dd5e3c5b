"""The C example and its benchmark, on a small ResNet."""

import platform

import pytest
import torch
import transformers

import deployment
import resnet50_assets as assets


@pytest.mark.skipif(platform.machine() != "x86_64", reason="amp-compile is for x86-64")
def test_the_c_program_agrees_with_pytorch(tmp_path):
    torch.manual_seed(0)
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1], num_labels=10
    )
    network = transformers.ResNetForImageClassification(config)
    assets.randomize(network)
    model = assets.Classifier(network)

    lines = deployment.measure(model, tmp_path, "f32", rounds=1, runs=1).splitlines()
    with torch.no_grad():
        logits, indices = model(assets.load_photograph())[0].topk(5)
    rows = [line.split() for line in lines[:5]]
    assert [row[2] for row in rows] == [model.labels[index] for index in indices.tolist()]
    assert [float(row[1]) for row in rows] == pytest.approx(logits.tolist(), abs=1e-4)
    assert "x the speed" in lines[-1]
