"""A compiled model under DistributedDataParallel. Run by torchrun, this file is each rank."""

import copy
import os
import socket
import subprocess
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from backend_support import amp, assert_same


def test_two_ranks_follow_one_process_on_the_whole_batch():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}", __file__]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("trained") == 2


class Network(nn.Sequential):
    # Dynamo would not start a trace in PyTorch's own `forward`.
    def forward(self, x):
        return super().forward(x)


def distribute(model):
    # A large layer fills a bucket, so Dynamo splits the graph.
    return DistributedDataParallel(model, bucket_cap_mb=1)


def train(wrap, graphs):
    from amp_mlir.torch._backend import compiler

    functions, make = [], compiler.TensorFunction
    compiler.TensorFunction = lambda model: functions.append(make(model)) or functions[-1]
    torch.compiler.reset()
    torch.manual_seed(0)
    layers = nn.Conv2d(2, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(16, 512), nn.ReLU()
    model = Network(*layers, nn.Linear(512, 600), nn.GELU(), nn.Linear(600, 3))
    eager, wrapped = copy.deepcopy(model), wrap(model)
    optimizers = [torch.optim.SGD(each.parameters(), 0.1) for each in (model, eager)]
    for step, size in enumerate((4, 4, 4, 3)):
        x = torch.randn(2, size, 2, 4, 4)
        wrapped(x[dist.get_rank()]).sin().mean().backward()
        eager(x.flatten(0, 1)).sin().mean().backward()
        assert_same(*([p.grad for p in each.parameters()] for each in (model, eager)), 1e-5)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        assert step or len(functions) // 2 in graphs, len(functions)
    with torch.no_grad():
        assert_same(wrapped(x[0]), eager(x[0]))
    compiler.TensorFunction = make


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train(lambda model: amp(distribute(model)), graphs=range(2, 5))
    train(lambda model: distribute(amp(model)), graphs=range(2, 5))
    with torch._dynamo.config.patch(optimize_ddp=False):
        train(lambda model: distribute(amp(model)), graphs=[1])
    dist.destroy_process_group()
    print("trained")
