"""Checkpoints of `TrainStep`. As a script, this trains until it kills itself."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from amp_mlir.torch import CheckpointError, TrainStep
from training_support import assert_identical, make_batch, make_mlp, make_step

SAMPLE = Path(__file__).parent / "Inputs" / "step-v1.safetensors"
EMPTY_TENSOR = b'{"y": {"dtype": "F32", "shape": [0, %d], "data_offsets": [0, 0]}, '
# The scale moves both ways within a few steps.
OPTIONS = {"init_scale": 2.0**20, "growth_interval": 2, "max_grad_norm": 1.0}


def train(step, seeds):
    return [step(*make_batch(seed)) for seed in seeds]


def run_until_killed(path):
    step = make_step(**OPTIONS)[2]
    train(step, range(8))
    step.save(path)
    train(step, range(8, 10))
    # It dies with the next checkpoint written, but not yet in place.
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    step.save(path)


def test_a_killed_run_resumes_bit_for_bit(tmp_path):
    path = tmp_path / "run.safetensors"
    assert (
        subprocess.run([sys.executable, __file__, path], timeout=300).returncode == -signal.SIGKILL
    )
    whole, resumed = make_step(**OPTIONS)[2], make_step(seed=1, **OPTIONS)[2]
    expected = train(whole, range(20))[8:]
    assert {result.skipped for result in expected} == {False, True}
    resumed.load(path)
    assert [r.loss for r in train(resumed, range(8, 20))] == [r.loss for r in expected]
    assert_identical(resumed.state_dict(), whole.state_dict())


@pytest.mark.parametrize("on_overflow", ["skip", "redo"])
@pytest.mark.parametrize("stop", [2, 13])
def test_an_open_window_resumes(tmp_path, on_overflow, stop):
    options = {**OPTIONS, "accumulation_steps": 3, "on_overflow": on_overflow}
    _, optimizer, whole = make_step(**options)
    optimizer.param_groups[0].update(lr=0.02, betas=(0.8, 0.9))
    train(whole, range(stop))
    state = whole.state_dict()
    whole.save(tmp_path / "run")
    train(whole, range(stop, 18))
    expected = whole.state_dict()

    fresh = make_step(seed=1, **options)[2]
    fresh.load(tmp_path / "run")
    whole.load_state_dict(state)
    for step in (fresh, whole):
        train(step, range(stop, 18))
        assert_identical(step.state_dict(), expected)


def test_buffers_that_are_loaded_within_a_window_are_kept():
    model, _, step = make_step(type="f32", accumulation_steps=2)
    train(step, [0])
    model[1].num_batches_tracked.fill_(100)
    train(step, [1])
    assert model[1].num_batches_tracked == 101


def test_the_file_is_safetensors_in_precision_order(tmp_path):
    model, _, step = make_step(init_scale=64)
    train(step, [0])
    step.save(tmp_path / "run")
    assert os.listdir(tmp_path) == ["run"]
    with safetensors.safe_open(tmp_path / "run", "pt") as file:
        assert file.metadata()["version"] == "1"
        order = ["0.weight", "4.weight", "1.weight", "1.bias", "4.bias"]
        assert file.offset_keys()[:5] == [f"model.{name}" for name in order]
        for name, tensor in model.state_dict().items():
            assert torch.equal(file.get_tensor(f"model.{name}"), tensor)


def test_a_state_dict_goes_through_torch_save(tmp_path):
    step, other = make_step(init_scale=64)[2], make_step(seed=1)[2]
    train(step, [0])
    torch.save(step.state_dict(), tmp_path / "run")
    other.load_state_dict(torch.load(tmp_path / "run"))
    assert_identical(other.state_dict(), step.state_dict())


def test_the_scale_stays_behind_in_a_type_without_one():
    step, other = make_step(init_scale=64)[2], make_step(seed=1, type="bf16")[2]
    train(step, [0])
    other.load_state_dict(step.state_dict())
    assert other.scale == 1
    assert_identical(other.state_dict(), step.state_dict(), but=["scaler"])


def test_a_file_of_version_1_loads():
    """It was saved after seven calls of `make_step(accumulation_steps=2, ...)`, as below."""
    options = {"init_scale": 64, "accumulation_steps": 2, "on_overflow": "redo"}
    step = make_step(seed=1, **{**options, "init_scale": 8})[2]
    step.load(SAMPLE)
    state, stored = step.state_dict(), safetensors.torch.load_file(SAMPLE)
    for name, tensor in state["model"].items():
        assert torch.equal(tensor, stored[f"model.{name}"])
    moments = state["optimizer"]["state"]["4.bias"]
    assert torch.equal(moments["exp_avg"], stored["optimizer.state.4.bias.exp_avg"])
    assert (moments["step"], step.scale, state["random"][1]) == (3, 64, 6)
    assert torch.equal(state["window"]["batches"][0][0], stored["window.batches.0.0"])
    assert train(step, [7])[0].updated


def assert_refused(step, load, message):
    before = step.state_dict()
    with pytest.raises(CheckpointError, match=message):
        load()
    assert_identical(step.state_dict(), before)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data + b"\0", "corrupt"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "corrupt: its checksum"),
        (lambda data: data.replace(b"0.999", b"0.998"), "corrupt: its checksum"),
        (lambda data: data.replace(b'"F32"', b'"I32"', 1), "corrupt: its checksum"),
        (lambda data: data.replace(b'"shape":', b'"shape";', 1), "corrupt: its header"),
        (lambda data: data.replace(b'"version": "1"', b'"version": "2"'), "version 2.* newer"),
        (lambda data: json.dumps([1] * 9).encode(), "no safetensors file"),
        (lambda data: safetensors.torch.save({"x": torch.ones(1)}), "no checkpoint of a TrainStep"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    path, step = tmp_path / "run", make_step(accumulation_steps=2)[2]
    path.write_bytes(damage(SAMPLE.read_bytes()))
    assert_refused(step, lambda: step.load(path), f"cannot load '.*run': .*{message}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"shape":', b'"a": ' + b"[" * 100_000, "corrupt: its header"),
        (b'"version": "1"', b'"version": "' + b"1" * 5000 + b'"', "no checkpoint"),
        (b"{", EMPTY_TENSOR % 2**63, "'y' has an impossible shape"),
    ],
    ids=["nesting", "version", "shape"],
)
def test_an_extreme_header_is_refused(tmp_path, old, new, message):
    path, step, data = tmp_path / "run", make_step()[2], SAMPLE.read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    header = data[8:end].replace(old, new, 1)
    path.write_bytes(len(header).to_bytes(8, "little") + header + data[end:])
    assert_refused(step, lambda: step.load(path), message)


def test_a_mismatched_file_is_refused():
    def refuse(model, optimizer, message, **options):
        options = {"type": "f16", "accumulation_steps": 2, **options}
        step = TrainStep(model, functional.mse_loss, optimizer, **options)
        assert_refused(step, lambda: step.load(SAMPLE), message)

    model, optimizer, _ = make_step()
    refuse(model, optimizer, "window of accumulation of 2 steps, not 3", accumulation_steps=3)
    refuse(model, optimizer, "another kind of scaler", type="f32")
    refuse(model, torch.optim.SGD(model.parameters()), "its optimizer is AdamW, not SGD")
    refuse(model, torch.optim.AdamW(model[0].parameters()), "group 0 has other parameters")
    refuse(*make_step(make_mlp)[:2], "lacks the model's '0.bias'")
    model[4] = nn.Linear(8, 2)
    optimizer = torch.optim.AdamW(model.parameters())
    refuse(
        model, optimizer, r"'4.weight' is float32\[3, 8\] in the checkpoint, but float32\[2, 8\]"
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda state: state.pop("window"), "lacks the entry 'window'"),
        (lambda state: state["scaler"]["scale"].zero_(), "its scale is 0"),
        (lambda state: state["optimizer"]["param_groups"][0].update(lr=None), "malformed"),
        (lambda state: state["optimizer"]["state"]["4.bias"].pop("step"), "the step of '4.bias'"),
        (lambda state: state["window"]["batches"].clear(), "without the batches"),
    ],
)
def test_a_damaged_dict_is_refused(damage, message):
    source, step = (make_step(accumulation_steps=2, on_overflow="redo")[2] for _ in range(2))
    source.load(SAMPLE)
    state = source.state_dict()
    damage(state)
    assert_refused(step, lambda: step.load_state_dict(state), message)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("no space left")

    (tmp_path / "run").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="no space left"):
        make_step()[2].save(tmp_path / "run")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"run": "old"}


if __name__ == "__main__":
    run_until_killed(sys.argv[1])
