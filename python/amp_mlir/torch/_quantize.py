"""Puts fake quantization on the operands of a model's convolutions and linear layers."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from ._fake_quantize import FakeQuantize

_Model = TypeVar("_Model", bound=nn.Module)
_Arguments = tuple[tuple[Any, ...], dict[str, Any]]

_TRANSPOSED = (nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)
_LAYERS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d, *_TRANSPOSED)


def quantize(
    model: _Model,
    *sample: Any,
    weight_bits: int = 8,
    input_bits: int = 8,
    symmetric: bool = True,
    per_channel: bool = True,
    exclude: Collection[str] = (),
) -> _Model:
    """Quantizes, in place, each convolution and linear layer that `model(*sample)` calls.

    A weight gets a `FakeQuantize` as a parametrization, with a range for each output channel
    if `per_channel`. An input gets one as the layer's `input_quantizer`, which is unsigned if
    the sample gave it no negative value. Ranges start at the extremes of the data. `exclude`
    has the paths of modules to leave alone, with all that is in them.

    The ranges are new parameters, so make the optimizer afterwards. An error changes nothing.
    """
    layers = _find_layers(model, exclude)
    extremes = _observe_inputs(model, sample, list(layers))
    if not extremes:
        raise ValueError("the sample reaches no convolution or linear layer to quantize")

    quantizers = {}
    for layer, seen in extremes.items():
        weight = layer.weight
        assert isinstance(weight, Tensor)
        axis = int(isinstance(layer, _TRANSPOSED))
        on_weight = FakeQuantize(
            weight_bits,
            symmetric=symmetric,
            narrow_range=symmetric,
            channels=weight.shape[axis] if per_channel else None,
            axis=axis,
        )
        on_input = FakeQuantize(input_bits, symmetric=symmetric, signed=bool(seen.min() < 0))
        try:
            quantizers[layer] = on_weight.calibrate(weight), on_input.calibrate(seen)
        except ValueError as error:
            raise ValueError(f"cannot quantize '{layers[layer]}': {error}") from None

    for layer, (on_weight, on_input) in quantizers.items():
        parametrize.register_parametrization(layer, "weight", on_weight)
        layer.input_quantizer = on_input
        layer.register_forward_pre_hook(_quantize_input, with_kwargs=True)
    return model


def _quantize_input(layer: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Arguments:
    if args:
        return (layer.input_quantizer(args[0]), *args[1:]), kwargs
    return args, {**kwargs, "input": layer.input_quantizer(kwargs["input"])}


def _find_layers(model: nn.Module, exclude: Collection[str]) -> dict[nn.Module, str]:
    """The layers to quantize, and their paths."""
    modules = dict(model.named_modules(remove_duplicate=False))
    excluded: set[nn.Module] = set()
    for path in [exclude] if isinstance(exclude, str) else exclude:
        if path not in modules:
            raise ValueError(f"cannot exclude '{path}': the model has no such module")
        excluded.update(modules[path].modules())
    layers: dict[nn.Module, str] = {
        layer: path
        for path, layer in model.named_modules()
        if isinstance(layer, _LAYERS) and layer not in excluded
    }
    for layer, path in layers.items():
        if hasattr(layer, "input_quantizer"):
            raise ValueError(f"cannot quantize '{path}': it is quantized already")
    return layers


def _observe_inputs(
    model: nn.Module, sample: Sequence[Any], layers: Sequence[nn.Module]
) -> dict[nn.Module, Tensor]:
    """The least and the greatest input of each call, for the layers that are called."""
    extremes: dict[nn.Module, list[Tensor]] = {}

    def record(layer: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        x = args[0] if args else kwargs["input"]
        if x.numel():
            extremes.setdefault(layer, []).extend(x.aminmax())

    with contextlib.ExitStack() as hooks, torch.no_grad(), _leaving_no_trace(model):
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(record, with_kwargs=True))
        model(*sample)
    return {layer: torch.stack(values) for layer, values in extremes.items()}


@contextlib.contextmanager
def _leaving_no_trace(model: nn.Module) -> Iterator[None]:
    """Lets a model run in training mode, whose activations may be far from those of `eval`."""
    saved = [(buffer, buffer.clone()) for buffer in model.buffers()]
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        for buffer, value in saved:
            buffer.copy_(value)
