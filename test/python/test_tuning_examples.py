"""Tuning on transformers: the T5 example, and the benchmark's contestants."""

import math

import pytest
import torch
import transformers

import resnet50_assets as assets
import t5_overflow
import tuning as benchmark
from workloads import Output

FLAN_T5 = "google/flan-t5-small"


def tiny_t5():
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4}
    config = transformers.T5Config(**sizes, vocab_size=64, feed_forward_proj="gated-gelu")
    model = t5_overflow.Logits(transformers.T5ForConditionalGeneration(config)).eval()
    mask = torch.tensor([[1] * 6 + [0] * 2])
    return model, [(torch.randint(64, (1, 8)), mask, torch.randint(64, (1, 4))) for _ in range(4)]


def pretrained_t5():
    if not assets.is_available(FLAN_T5):
        pytest.skip(f"cannot download {FLAN_T5}")
    model, samples = t5_overflow.load(FLAN_T5)
    # The first blocks overflow already, and compile much sooner than all.
    del model.t5.encoder.block[4:], model.t5.decoder.block[1:]
    # The rest of the vocabulary would be most of the weights.
    words = torch.cat([each.flatten() for sample in samples for each in sample[::2]]).unique()
    for name in ("shared", "encoder.embed_tokens", "decoder.embed_tokens", "lm_head"):
        table = model.t5.get_submodule(name)
        if len(table.weight) > len(words):
            table.weight = torch.nn.Parameter(table.weight.detach()[words])
    samples = [
        (torch.searchsorted(words, question), mask, torch.searchsorted(words, answer))
        for question, mask, answer in samples
    ]
    return model, samples


@pytest.mark.parametrize("load", [tiny_t5, pretrained_t5])
def test_the_overflow_of_t5_is_named_and_mended(load, tmp_path):
    model, samples = load()
    with torch.no_grad():
        before = model(*samples[0])
        t5_overflow.make_overflow(model, samples)
        torch.testing.assert_close(model(*samples[0]), before)
    peaks = t5_overflow.measure_stream(model, samples)
    # The last sum of a stack is never stored: the final norm computes it in f32.
    last = {name.split(".")[1]: name for name in peaks}.values()
    sublayer = next(
        name for name, peak in peaks.items() if peak > t5_overflow.F16_MAX and name not in last
    )

    findings = t5_overflow.study(model, samples, 0.01, tmp_path)
    comparison = findings.comparison
    assert sublayer in comparison.ops[comparison.first_overflow.index].places
    assert findings.tuning.initial_error == math.inf
    assert findings.tuning.is_within_budget
    assert findings.tuning.narrow_flops > findings.tuning.total_flops / 2
    assert findings.error <= 0.01


def test_the_benchmarks_bisection_meets_its_budget(export):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.BertConfig(**sizes, num_hidden_layers=1, vocab_size=64)
    samples = [torch.randint(64, (1, 8)) for _ in range(2)]
    path = export(Output(transformers.BertModel(config), "last_hidden_state").eval(), samples[0])
    problem = benchmark.Problem(path, samples, "bf16")
    untuned = problem.judge(benchmark.deny([]))
    outcome = problem.judge(benchmark.bisect(problem, untuned, untuned.error * 0.8)[0])
    assert 0 < outcome.error <= untuned.error * 0.8
    assert 0 < outcome.report["flops"]["narrow_share"] < 1
