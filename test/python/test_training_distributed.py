"""`TrainStep` on two ranks. As a script, this is one of them."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.nn import functional

from amp_mlir.torch import TrainStep
from training_support import (
    assert_identical,
    fragile_loss,
    make_batch,
    make_fragile_batch,
    make_step,
)


def make_wide():
    """Its middle weight is too large for a bucket."""
    return nn.Sequential(nn.Linear(6, 256), nn.Tanh(), nn.Linear(256, 256), nn.Linear(256, 3))


def train_on(rows, seed, steps, wrap=lambda model: model):
    torch.manual_seed(seed)
    model = make_wide()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    options = {"max_grad_norm": 2.0, "accumulation_steps": steps}
    step = TrainStep(wrap(model), functional.mse_loss, optimizer, "f32", **options)
    for batch in range(4):
        result = step(*(each[rows] for each in make_batch(batch)))
    return {"model": step.state_dict()["model"], "norm": result.grad_norm}


def run_rank(folder):
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    rows = slice(4 * rank, 4 * rank + 4)
    found = {
        "joined 1": train_on(rows, rank, 1),
        "joined 2": train_on(rows, rank, 2, nn.parallel.DistributedDataParallel),
    }

    step = make_step(seed=rank, loss_fn=fragile_loss, init_scale=64)[2]
    found["initial"] = step.state_dict()
    found["first loss"] = float(step(*make_fragile_batch(0, False)).loss)
    found["before"] = step.state_dict()
    result = step(*make_fragile_batch(rank, rank == 1))
    found["gradient"] = result.skipped, result.forward_overflow, result.scale
    x, (y, guard) = make_fragile_batch(rank, False)
    result = step(x, (y * 1e30 if rank == 0 else y, guard))
    found["forward"] = result.skipped, result.forward_overflow, result.scale
    found["after"] = step.state_dict()
    step(*make_fragile_batch(rank, False))
    found["last"] = step.state_dict()

    step = make_step(init_scale=2.0**14, on_overflow="redo")[2]
    x, y = make_batch(rank)
    result = step(x, y * 1000**rank)
    found["redo"] = result.updated, result.scale
    torch.save(found, Path(folder, f"{rank}.pt"))
    dist.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    subprocess.run(
        [*torchrun, "--master-addr=127.0.0.1", f"--master-port={port}", __file__, folder],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        check=True,
        timeout=600,
    )
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("steps", [1, 2])
def test_ranks_equal_one_process_on_the_joined_batch(ranks, steps):
    first, second = (found[f"joined {steps}"] for found in ranks)
    assert_identical(first, second)
    torch.testing.assert_close(first, train_on(slice(None), 0, steps), rtol=1e-4, atol=1e-6)


def test_ranks_keep_the_state_of_the_first(ranks):
    assert_identical(ranks[1]["initial"], make_step(init_scale=64)[2].state_dict())
    assert_identical(ranks[0]["last"], ranks[1]["last"])


def test_each_rank_has_its_own_masks(ranks):
    assert ranks[0]["first loss"] != ranks[1]["first loss"]


def test_overflow_on_one_rank_skips_on_both(ranks):
    for found in ranks:
        assert found["gradient"] == (True, False, 32)
        assert found["forward"] == (True, True, 32)
        assert_identical(found["after"], found["before"], but=["scaler"])


def test_overflow_on_one_rank_is_redone_on_both(ranks):
    updated, scale = ranks[0]["redo"]
    assert updated
    assert scale < 2.0**14
    assert ranks[1]["redo"] == (updated, scale)


if __name__ == "__main__":
    run_rank(sys.argv[1])
