"""Indexing by tensors against PyTorch."""

import pytest
import torch
import torch.nn.functional as F
from torch import randint, randn

import amp_mlir
from amp_mlir.torch import ExportError


def test_indexing_by_tensors(check):
    def model(x, i, j, k):
        return (
            (x[i], x[:, i], x[..., i], x[i, j], x[:, i, j], x[i, :, j], x[:, i, :, j], x[i, j, i]),
            (x[k.view(1)], x[1:, None, j.int()], (x > 0)[i], x.bfloat16()[:, j], j[k.view(1)]),
        )

    check(model, randn(4, 5, 6, 7), randint(-4, 4, (2, 1)), randint(-4, 4, (3,)), torch.tensor(-1))


def test_embedding_select_and_gather(check):
    def model(x, ids, zero):
        one = x[0, 0]
        return (
            (F.embedding(ids, x), F.embedding(ids.int(), x, padding_idx=0), F.embedding(zero, x)),
            (x.index_select(0, ids[0]), x.index_select(-1, zero), one.index_select(0, zero)),
            (x.gather(0, ids), x.gather(-1, ids), x[0].gather(0, zero), one.gather(0, zero[None])),
            (x.abs().to(torch.uint8).gather(1, ids), x[ids[:0]]),
        )

    check(model, randn(5, 19), randint(5, (2, 3)), torch.tensor(0))


@pytest.mark.parametrize(
    ("function", "lowest"),
    [
        (lambda x, i: x[i], -4),
        (lambda x, i: F.embedding(i, x), 0),
        (lambda x, i: x.index_select(1, i), 0),
        (lambda x, i: x.gather(1, i[None]), 0),
    ],
    ids=["index", "embedding", "index_select", "gather"],
)
def test_an_index_out_of_range_is_an_error(export, function, lowest):
    x = randn(4, 4)
    model = amp_mlir.compile(export(function, x, torch.tensor([0, 1])), type="f32")
    for bad in (lowest - 1, 4, 2**32, -(2**63)):
        with pytest.raises(amp_mlir.Error, match="index is out of range"):
            model(x, torch.tensor([0, bad]))
    edges = torch.tensor([lowest, 3])
    assert model(x, edges).tolist() == function(x, edges).tolist()


def test_a_mask_is_refused(export):
    with pytest.raises(ExportError, match=r"aten\.index.*depends on data"):
        export(lambda x: x[x > 0], randn(4))
