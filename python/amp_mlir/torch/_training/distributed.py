"""Keeps the ranks of `torch.distributed` in step."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
import torch.distributed as dist

# Smaller tensors travel together, since each message costs a round trip.
_SMALL_BYTES = 1 << 18
_BUCKET_BYTES = 1 << 24


class Ranks:
    def __init__(self, group: Any) -> None:
        self._group = group
        self.rank = dist.get_rank(group)
        self.size = dist.get_world_size(group)
        if self.rank < 0:
            raise ValueError("this process is not in process_group")

    @staticmethod
    def find(group: Any) -> "Ranks | None":
        """None if the process trains alone."""
        if group is False or (
            group is None and not (dist.is_available() and dist.is_initialized())
        ):
            return None
        if group is not None and not isinstance(group, dist.ProcessGroup):
            raise TypeError(f"process_group must be a group, None or False, not {group!r}")
        ranks = Ranks(group)
        return ranks if ranks.size > 1 else None

    def average(self, tensors: list[torch.Tensor]) -> None:
        # To divide first keeps a finite mean from overflowing in the sum.
        self._exchange(
            tensors, lambda x: dist.all_reduce(x.div_(self.size), group=self._group, async_op=True)
        )

    def broadcast(self, tensors: Iterable[torch.Tensor]) -> None:
        """Gives all ranks the values of the first."""
        self._exchange(
            tensors, lambda x: dist.broadcast(x, group=self._group, group_src=0, async_op=True)
        )

    def broadcast_object(self, value: Any) -> Any:
        box = [value]
        dist.broadcast_object_list(box, group=self._group, group_src=0)
        return box[0]

    def _exchange(
        self, tensors: Iterable[torch.Tensor], start: Callable[[torch.Tensor], Any]
    ) -> None:
        running = []
        for bucket in _fill_buckets(tensor.detach() for tensor in tensors):
            is_alone = len(bucket) == 1 and bucket[0].is_contiguous()
            flat = bucket[0] if is_alone else torch.cat([each.reshape(-1) for each in bucket])
            running.append((start(flat), flat, [] if is_alone else bucket))
        for work, flat, bucket in running:
            work.wait()
            offset = 0
            for tensor in bucket:
                tensor.copy_(flat[offset : offset + tensor.numel()].view(tensor.shape))
                offset += tensor.numel()


def _fill_buckets(tensors: Iterable[torch.Tensor]) -> list[list[torch.Tensor]]:
    buckets: list[list[torch.Tensor]] = []
    filling: dict[torch.dtype, tuple[list[torch.Tensor], int]] = {}
    for tensor in tensors:
        if tensor.nbytes >= _SMALL_BYTES:
            buckets.append([tensor])
            continue
        bucket, size = filling.get(tensor.dtype, ([], _BUCKET_BYTES))
        if size >= _BUCKET_BYTES:
            bucket, size = [], 0
            buckets.append(bucket)
        bucket.append(tensor)
        filling[tensor.dtype] = bucket, size + tensor.nbytes
    return buckets
