"""Short runs of the training examples, which must learn as plain PyTorch does in f32."""

import functools
import math
import statistics
import sys
from xml.etree import ElementTree

import pytest
import torch
import transformers

import finetune_gpt2
import train_digits
import train_formats
import train_segmentation
from training_loop import History, plot


@functools.cache
def digits_accuracy(type):
    return statistics.mean(train_digits.run(type, seed, epochs=5)[0] for seed in range(3))


@pytest.mark.parametrize("type", ["bf16", "f16"])
def test_digits_come_within_a_point_of_f32(type):
    assert digits_accuracy(None) > 97
    assert digits_accuracy(type) == pytest.approx(digits_accuracy(None), abs=1)


def test_segmentation_with_fake_quantization_learns_in_f16():
    iou, history = train_segmentation.run("f16", steps=200)
    # To find the shapes and not tell them apart gives about 0.5.
    assert min(iou) > 0.65
    assert history.skipped < 10


def test_a_small_gpt2_follows_f32_in_bf16():
    sizes = {"n_layer": 1, "n_head": 2, "n_embd": 32, "n_positions": 16, "vocab_size": 128}
    config = transformers.GPT2Config(
        **sizes, **finetune_gpt2.NO_DROPOUT, bos_token_id=0, eos_token_id=0
    )
    model = transformers.GPT2LMHeadModel(config)
    tokens = torch.tensor(list(b"the quick brown fox jumps over the lazy dog. " * 4))
    batches = finetune_gpt2.make_batches(tokens, steps=30, size=4, length=16)
    ours, reference = (finetune_gpt2.run(model, batches, type, 3e-3) for type in ("bf16", None))
    assert reference.losses[-1] < 0.7 * reference.losses[0]
    assert 0 < max(finetune_gpt2.measure_gaps(ours, reference)) < 0.01


def test_a_plot_escapes_text_and_leaves_out_what_is_not_finite(tmp_path):
    runs = {"a < b": History([2, math.nan, 1], [4, 2, 2]), "c": History([1])}
    plot(tmp_path / "plot.svg", "<b> & more", runs)
    svg = ElementTree.parse(tmp_path / "plot.svg")
    assert {"<b> & more", "a < b"} <= {each.text for each in svg.findall("{*}text")}
    curves = [each.get("points").split() for each in svg.findall("{*}polyline")]
    assert list(map(len, curves)) == [2, 1, 3, 0]


def test_formats_are_plotted_against_their_size(monkeypatch, capsys, tmp_path):
    options = ["--seeds=1", "--epochs=2", f"--plot={tmp_path / 'plot.svg'}"]
    formats = ["--formats", "msfp11", "mxint8"]
    monkeypatch.setattr(sys, "argv", ["train_formats.py", *options, *formats])
    train_formats.main()
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[1:4]]
    plain, narrow, wide = (float(row[-3].rstrip("%")) for row in rows)
    assert wide == pytest.approx(plain, abs=2)
    assert 50 < narrow < wide
    left, right = ElementTree.parse(tmp_path / "plot.svg").findall("{*}circle")
    assert float(left.get("cx")) < float(right.get("cx"))
    assert float(left.get("cy")) > float(right.get("cy"))


def test_the_command_line(monkeypatch, capsys, tmp_path):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["train_digits.py", *map(str, arguments)])
        train_digits.main()

    run("--seeds=1", "--epochs=1", "--plot", tmp_path / "plot.svg")
    assert "amp-mlir f16" in capsys.readouterr().out
    assert "Loss scale" in (tmp_path / "plot.svg").read_text()
    for bad, message in (("--seeds=0", "at least 1"), (f"--plot={tmp_path}", "not a file")):
        with pytest.raises(SystemExit):
            run(bad)
        assert message in capsys.readouterr().err
