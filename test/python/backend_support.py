"""What the tests of `torch.compile(backend="amp")` share."""

import torch
from torch import nn


def amp(model, dynamic=None, fullgraph=False, **options):
    """Compiles as written, with no op left to PyTorch, unless `options` say otherwise."""
    options = {"type": "f32", "strict": True, **options}
    return torch.compile(
        model, backend="amp", dynamic=dynamic, fullgraph=fullgraph, options=options
    )


def assert_same(actual, expected, tolerance=1e-4):
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


def small_network():
    layers = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(128, 5)]
    nn.init.uniform_(layers[1].running_var, 0.5, 2)
    return nn.Sequential(*layers).eval()


@torch.library.custom_op("amp_tests::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    """An op that will never have a translation."""
    return x * 2


twice.register_fake(torch.empty_like)
