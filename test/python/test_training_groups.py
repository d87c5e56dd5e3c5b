"""A TrainStep with grouped parameters behaves as one without."""

import copy
import json

import pytest
import torch
from torch import nn
from torch.nn import functional

from amp_mlir.torch import TrainStep

OPTIMIZERS = {
    "sgd": lambda parameters: torch.optim.SGD(parameters, lr=0.05, momentum=0.9, nesterov=True),
    "adamw": lambda parameters: torch.optim.AdamW(parameters, lr=0.01, amsgrad=True),
}


def make_step(is_grouped, optimizer="adamw", type="bf16", **options):
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 8, 3),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(128, 33),
        nn.LayerNorm(33),
        nn.Linear(33, 5),
    )
    optimizer = OPTIMIZERS[optimizer](model.parameters())
    options |= {"type": type, "init_scale": 256.0, "group_parameters": is_grouped}
    return model, TrainStep(model, functional.cross_entropy, optimizer, **options)


def make_batch(size=16):
    generator = torch.Generator().manual_seed(size)
    x = torch.randn(size, 3, 6, 6, generator=generator)
    return x, torch.randint(5, (size,), generator=generator)


def assert_same_step(grouped, plain, size=16):
    assert float(grouped(*make_batch(size)).loss) == float(plain(*make_batch(size)).loss)
    for key in ("model", "optimizer"):
        ours, theirs = (step.state_dict()[key] for step in (grouped, plain))
        torch.testing.assert_close(
            ours.get("state", ours), theirs.get("state", theirs), rtol=0, atol=0
        )


def are_neighbours(first, second):
    return 0 <= second.data_ptr() - first.data_ptr() - first.nbytes < 128


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "sgd", "type": "f16", "max_grad_norm": 0.5},
        {"type": "f32", "accumulation_steps": 2},
    ],
    ids=["clipped", "accumulated"],
)
def test_grouping_changes_no_bit(options):
    (model, grouped), (_, plain) = make_step(True, **options), make_step(False, **options)
    for _ in range(4):
        assert_same_step(grouped, plain)
    assert are_neighbours(model[5].weight, model[5].bias)


def test_a_grouped_run_follows_the_host(tmp_path):
    (model, grouped), (other, plain) = make_step(True), make_step(False)
    weights = copy.deepcopy(model.state_dict())
    assert_same_step(grouped, plain)
    assert are_neighbours(model[4].weight, model[6].weight)
    state, address = grouped.state_dict(), model[4].weight.data_ptr()

    assert_same_step(grouped, plain, size=12)
    for each in (model, other):
        each.load_state_dict(weights)
    assert_same_step(grouped, plain)
    for step in (grouped, plain):
        step.load_state_dict(state)
    assert_same_step(grouped, plain)
    assert model[4].weight.data_ptr() == address

    for step in (grouped, plain):
        step.save(path := tmp_path / "step.safetensors")
        data = path.read_bytes()
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        names = [name for name in header if name.startswith("model.") and "weight" in name]
        names.sort(key=lambda name: header[name]["data_offsets"])
        assert [name.split(".")[1] for name in names] == ["0", "4", "6", "1", "5"]


def test_an_alias_of_a_parameter_stays_one():
    model, step = make_step(True, type="f32")
    aliases = model.state_dict()
    before = aliases["4.weight"].clone()
    step(*make_batch())
    assert not torch.equal(aliases["4.weight"], before)
    torch.testing.assert_close(aliases, model.state_dict(), rtol=0, atol=0)
