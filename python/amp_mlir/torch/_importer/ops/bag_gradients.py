"""The gradients of `embedding_bag`. Each finds an index's bag from the offsets."""

from typing import Any

import torch
from torch import Tensor

from ..registry import aten, decomposes

_MEAN, _MAX = 1, 2


def _find_bags(indices: Tensor, offsets: Tensor, count: int) -> Tensor:
    positions = torch.arange(indices.shape[0])
    return torch.searchsorted(offsets[:count].long(), positions, right=True) - 1


@decomposes(aten._embedding_bag, in_training=True)
def with_winners(table: Tensor, indices: Tensor, offsets: Tensor, *options: Any) -> tuple[Any, ...]:
    """Adds the result that a maximum's gradient needs: the row that won, or -1."""
    result, *others = aten._embedding_bag_forward_only(table, indices, offsets, *options)
    if len(options) > 1 and options[1] == _MAX:
        count, padding = indices.shape[0], options[5] if len(options) > 5 else -1
        bags = _find_bags(indices, offsets, result.shape[0])
        wins = (table[indices] == result[bags]) & (indices != padding)[:, None]
        places = torch.where(wins, torch.arange(count)[:, None], count)
        first = torch.full(result.shape, count).scatter_reduce(
            0, bags[:, None].expand_as(places), places, "amin"
        )
        others[2] = torch.cat([indices, indices.new_full([1], -1)])[first]
    return result, *others


@decomposes(aten._embedding_bag_backward)
def table_gradient(gradient: Tensor, indices: Tensor, offsets: Tensor, *options: Any) -> Any:
    _, _, winners, rows, by_frequency, mode, sparse, weights, padding = (*options, -1)[:9]
    if sparse or by_frequency:
        return NotImplemented
    if mode == _MAX:
        zeros = gradient.new_zeros(rows, gradient.shape[1])
        return zeros.scatter_add(0, winners.clamp(min=0).long(), gradient.where(winners >= 0, 0))
    bags = _find_bags(indices, offsets, gradient.shape[0])
    if mode == _MEAN:
        sizes = bags.new_zeros(gradient.shape[0]).index_add(0, bags, (indices != padding).long())
        gradient = gradient / sizes.clamp(min=1)[:, None]
    shares = gradient[bags] if weights is None else gradient[bags] * weights[:, None]
    result: Tensor = aten.embedding_dense_backward(shares, indices, rows, padding, False)
    return result


@decomposes(aten._embedding_bag_per_sample_weights_backward)
def weights_gradient(
    gradient: Tensor, table: Tensor, indices: Tensor, offsets: Tensor, *options: Any
) -> Tensor:
    _, _, padding = (*options, -1)[:3]
    bags = _find_bags(indices, offsets, gradient.shape[0])
    return (gradient[bags] * table[indices]).sum(1).where(indices != padding, 0)
