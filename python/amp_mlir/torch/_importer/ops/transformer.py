"""The fused ops that `nn.MultiheadAttention` and `nn.TransformerEncoderLayer` use in inference."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..registry import aten, decomposes

_KEY_PADDING_MASK = 1


def _linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    # Nothing removes writes from a decomposition, and `linear` may add its bias in place.
    return torch.addmm(bias, x.flatten(0, 1), weight.T).view(*x.shape[:2], weight.shape[0])


@decomposes(aten._native_multi_head_attention.default)
def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor]:
    q, k, v = (
        _linear(*operands).unflatten(2, (heads, width // heads)).transpose(1, 2)
        for operands in zip(
            (query, key, value), qkv_weight.chunk(3), qkv_bias.chunk(3), strict=True
        )
    )
    if mask is not None:
        # The fused op hides a position whatever its mask is, unless that is 0.
        mask = mask[:, None, None, :] if mask_type == _KEY_PADDING_MASK else mask
        mask = torch.where(mask != 0, -math.inf, 0.0).to(query.dtype)

    if need_weights:
        scores = q @ k.transpose(2, 3) / math.sqrt(width // heads)
        weights = (scores if mask is None else scores + mask).softmax(-1)
        mixed = weights @ v
        weights = weights.mean(1) if average_weights else weights
    else:
        mixed = aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, attn_mask=mask)[0]
        weights = query.new_empty(0)
    return _linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias), weights


@decomposes(aten._transformer_encoder_layer_fwd.default)
def encoder_layer(
    x: Tensor,
    width: int,
    heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    epsilon: float,
    first_scale: Tensor,
    first_shift: Tensor,
    second_scale: Tensor,
    second_shift: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor:
    def attend(x: Tensor) -> Tensor:
        weights = qkv_weight, qkv_bias, out_weight, out_bias
        return multi_head_attention(x, x, x, width, heads, *weights, mask, False, False, mask_type)[
            0
        ]

    def feed_forward(x: Tensor) -> Tensor:
        activation = functional.gelu if use_gelu else torch.relu
        return _linear(activation(_linear(x, up_weight, up_bias)), down_weight, down_bias)

    norms = (first_scale, first_shift), (second_scale, second_shift)
    for block, (scale, shift) in zip((attend, feed_forward), norms, strict=True):
        if norm_first:
            x = x + block(torch.layer_norm(x, [width], scale, shift, epsilon))
        else:
            x = torch.layer_norm(x + block(x), [width], scale, shift, epsilon)
    return x
