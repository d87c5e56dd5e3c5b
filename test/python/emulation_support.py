"""Layers that emulate MX formats in plain PyTorch, as microxcaling's do."""

import json
import math

import torch
from torch import nn
from torch.nn import functional as F
from torch.nn import grad

from format_support import MX

BLOCK = 8
ALL_ROLES = {"weights": "mxfp4", "activations": "mxfp6_e2m3", "gradients": "mxfp8_e5m2"}
ROLE_SETS = [*({role: name} for role, name in ALL_ROLES.items()), ALL_ROLES]


def quantize(x, name, axis, groups=1):
    if name is None:
        return x
    bits, min_exponent, top = MX[name]

    def convert(block):
        largest = block.abs().amax(axis, keepdim=True).clamp(min=1e-30)
        scale = 2 ** (largest.log2().floor() - math.floor(math.log2(top)))
        step = 2 ** ((block / scale).abs().log2().floor().clamp(min=min_exponent) - bits)
        return ((block / scale / step).round() * step).clamp(-top, top) * scale

    blocks = [block for part in x.double().chunk(groups, axis) for block in part.split(BLOCK, axis)]
    return torch.cat(list(map(convert, blocks)), axis).float()


class Product(torch.autograd.Function):
    """`x @ y`, where `x` holds activations and `y` has the given role."""

    @staticmethod
    def forward(ctx, x, y, formats, role):
        ctx.save_for_backward(x, y)
        ctx.names = a, b, _ = [formats.get(each) for each in ("activations", role, "gradients")]
        return quantize(x, a, -1) @ quantize(y, b, -2)

    @staticmethod
    def backward(ctx, dz):
        (x, y), (a, b, g) = ctx.saved_tensors, ctx.names
        dx = quantize(dz, g, -1) @ quantize(y, b, -1).mT
        return dx, quantize(x, a, -2).mT @ quantize(dz, g, -2), None, None


class Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weights, formats, window):
        ctx.save_for_backward(x, weights)
        ctx.window, ctx.names = window, [formats.get(role) for role in ALL_ROLES]
        w, a, _ = ctx.names
        return F.conv2d(quantize(x, a, 1, window["groups"]), quantize(weights, w, 1), **window)

    @staticmethod
    def backward(ctx, dy):
        (x, weights), (w, a, g), window = ctx.saved_tensors, ctx.names, ctx.window
        by_filters = quantize(weights, w, 0, window["groups"]), quantize(dy, g, 1, window["groups"])
        dx = grad.conv2d_input(x.shape, *by_filters, **window)
        dw = grad.conv2d_weight(quantize(x, a, 0), weights.shape, quantize(dy, g, 0), **window)
        return dx, dw, None, None


def run_emulated(model, x, formats, overrides=()):
    """Runs a `Sequential`. `overrides` has other formats, by the name of a layer."""
    for name, layer in model.named_children():
        own = {**formats, **dict(overrides).get(name, {})}
        if isinstance(layer, nn.Linear):
            x = Product.apply(x, layer.weight.T, own, "weights") + layer.bias
        elif isinstance(layer, nn.Conv2d):
            window = {key: getattr(layer, key) for key in ("stride", "padding", "groups")}
            x = Convolution.apply(x, layer.weight, own, window) + layer.bias[:, None, None]
        else:
            x = layer(x)
    return x


def write_policy(folder, formats, overrides=()):
    def spell(names):
        return {
            role: {"name": name, "block_size": BLOCK} if name else "none"
            for role, name in names.items()
        }

    entries = [{"location": at, "formats": spell(own)} for at, own in dict(overrides).items()]
    path = folder / "formats.yaml"
    path.write_text(json.dumps({"version": 1, "formats": spell(formats), "overrides": entries}))
    return path
