"""GPT-2's decoding step as a function of tensors, for the peers that export a model."""

from typing import Any

import torch
from torch.nn import functional


class DecoderStep(torch.nn.Module):
    """Maps tokens, positions, a mask and the cache to the last logits and the new cache.

    It has no Python branch on a length, so one trace serves the prompt and every step.
    """

    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.decoder = decoder
        self.heads = decoder.config.n_head
        self.width = decoder.config.n_embd
        self.eval()

    def forward(
        self, tokens: torch.Tensor, positions: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        layers = self.decoder.transformer
        x = layers.wte(tokens) + layers.wpe(positions)
        present = []
        for block, keys, values in zip(layers.h, past[::2], past[1::2], strict=True):
            query, key, value = (
                part.reshape(1, -1, self.heads, self.width // self.heads).transpose(1, 2)
                for part in block.attn.c_attn(block.ln_1(x)).split(self.width, dim=2)
            )
            present += [torch.cat([keys, key], 2), torch.cat([values, value], 2)]
            mixed = functional.scaled_dot_product_attention(query, present[-2], present[-1], mask)
            x = x + block.attn.c_proj(mixed.transpose(1, 2).reshape(1, -1, self.width))
            x = x + block.mlp(block.ln_2(x))
        return self.decoder.lm_head(layers.ln_f(x[:, -1:])), *present

    def empty_cache(self, length: int = 0) -> list[torch.Tensor]:
        shape = (1, self.heads, length, self.width // self.heads)
        return [torch.zeros(shape) for _ in range(2 * self.decoder.config.n_layer)]

    def example(self) -> tuple[torch.Tensor, ...]:
        tokens = torch.arange(2)[None]
        return tokens, tokens + 3, torch.zeros(1, 1, 2, 5), *self.empty_cache(3)

    def dynamic_axes(self) -> list[list[int]]:
        return [[1], [1], [2, 3], *([2] for _ in self.empty_cache())]

    @staticmethod
    def schedule(parts: list[torch.Tensor]) -> list[list[Any]]:
        """The tokens, positions and mask of each call."""
        calls, start = [], 0
        for part in parts:
            end = start + part.shape[1]
            mask = torch.full((1, 1, end - start, end), -torch.inf).triu(start + 1)
            calls.append([part.numpy(), torch.arange(start, end)[None].numpy(), mask.numpy()])
            start = end
        return calls
