"""The benchmark's check of a generated sequence."""

import pytest
import torch
import transformers

import harness
from workloads import Generation


def test_generation_gives_the_logits_of_every_step():
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=50, n_embd=16, n_layer=1, n_head=2)
    decoder = transformers.GPT2LMHeadModel(config).eval()
    tokens = torch.randint(50, (1, 7))
    with torch.no_grad():
        torch.testing.assert_close(Generation(decoder, 4)(tokens), decoder(tokens).logits[:, 3:])


def test_an_early_step_counts():
    reference = torch.ones(1, 3, 4)
    result = reference * torch.tensor([1.5, 1.25, 1.0])[:, None]
    field = [harness.Contestant("peer", "bf16", result.numpy)]
    with pytest.raises(harness.WrongResultError, match=r"peer is off by 0\.32"):
        harness.check(field, reference)
    steps = harness.report_steps(field, reference)
    assert steps.endswith("0.0e+00 to 5.0e-01, median 2.5e-01, last 0.0e+00")
