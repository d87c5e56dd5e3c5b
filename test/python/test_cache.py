"""The disk cache of compiled code."""

import os
import subprocess
import sys

import numpy as np
import pytest

import amp_mlir

WEIGHTS = np.arange(64, dtype=np.float32).reshape(8, 8)
BIAS = np.arange(8, dtype=np.float32)
X = np.eye(2, 8, dtype=np.float32)
IR = f"""
func.func @main(%x: tensor<2x8xf32>, %b: tensor<8xf32> {{amp.frozen}}) -> tensor<2x8xf32> {{
  %w = arith.constant dense<{WEIGHTS.tolist()}> : tensor<8x8xf32>
  %y = dnn.matmul ins(%x, %w : tensor<2x8xf32>, tensor<8x8xf32>) bias(%b : tensor<8xf32>)
      outs(%x : tensor<2x8xf32>) -> tensor<2x8xf32> loc("layer")
  return %y : tensor<2x8xf32>
}}"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AMP_CODE_CACHE", str(tmp_path / "code"))
    return tmp_path / "code"


def is_hit(ir=IR, **options):
    model = amp_mlir.compile(ir, **{"type": "f32", "cache": True, **options})
    np.testing.assert_array_equal(model(X, BIAS), X @ WEIGHTS + BIAS)
    return model.from_cache


def start_process(**environment):
    code = f"import amp_mlir; print(amp_mlir.compile({IR!r}, 'f32', cache=True).from_cache)"
    return subprocess.Popen(
        [sys.executable, "-c", code], env=os.environ | environment, stdout=subprocess.PIPE
    )


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.strip() == b"True"


def test_a_hit_gives_all_that_a_miss_does(tmp_path):
    reports = [tmp_path / "first.json", tmp_path / "second.json"]
    first, second = (amp_mlir.compile(IR, "bf16", report=path, cache=True) for path in reports)
    assert (first.from_cache, second.from_cache) == (False, True)
    assert (second.ir, second.type, repr(second)) == (first.ir, first.type, repr(first))
    assert reports[1].read_text() == reports[0].read_text() != ""
    assert "layer" in [event.location for event in second.profile(X, BIAS)]
    np.testing.assert_array_equal(second(X, BIAS), first(X, BIAS))


def test_a_hit_repeats_notices(caplog):
    ir = """
func.func @main(%x: tensor<1x1x2x2xf32>, %w: tensor<1x1x1x1xf32>, %c: tensor<1xf32>)
    -> (tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>) {
  %y = dnn.convolution <channels_first>
      ins(%x, %w : tensor<1x1x2x2xf32>, tensor<1x1x1x1xf32>)
      outs(%x : tensor<1x1x2x2xf32>)
      {strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>, pads_begin = array<i64: 0, 0>,
       pads_end = array<i64: 0, 0>} -> tensor<1x1x2x2xf32>
  %z = dnn.batch_norm <channels_first> ins(%y : tensor<1x1x2x2xf32>)
      affine(%c, %c : tensor<1xf32>, tensor<1xf32>)
      statistics(%c, %c : tensor<1xf32>, tensor<1xf32>) outs(%x : tensor<1x1x2x2xf32>)
      {epsilon = 0.1 : f32} -> tensor<1x1x2x2xf32>
  return %y, %z : tensor<1x1x2x2xf32>, tensor<1x1x2x2xf32>
}"""
    assert [amp_mlir.compile(ir, "f32", cache=True).from_cache for _ in range(2)] == [False, True]
    first, second = caplog.messages
    assert first == second
    assert "batch norm not folded" in first


def test_the_source_and_each_option_count(tmp_path):
    variants = [{}, {"type": "bf16"}, {"fold": False}, {"entry": "main"}, {"ir": IR + " "}]
    variants.append({"report": tmp_path / "report.json"})
    assert not any(is_hit(**options) for options in variants)
    assert all(is_hit(**options) for options in variants)


def test_a_policy_counts_by_its_contents(tmp_path):
    policy = tmp_path / "policy.yaml"
    for name, is_narrow in (("deny", False), ("allow", True)):
        policy.write_text(f"version: 1\noverrides:\n  - {{location: layer, class: {name}}}\n")
        model = amp_mlir.compile(IR, "bf16", policy=policy, cache=True)
        assert (model.from_cache, "bf16" in model.ir) == (False, is_narrow)
    policy.unlink()
    with pytest.raises(amp_mlir.Error, match=r"policy\.yaml"):
        is_hit(type="bf16", policy=policy)


def test_processes_share_entries_unless_their_instructions_differ(folder):
    for process in [start_process() for _ in range(3)]:
        finish(process)
    assert len(list(folder.iterdir())) == 1
    assert is_hit()
    assert not finish(start_process(ONEDNN_MAX_CPU_ISA="SSE41"))


def flip(data, index):
    return data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:20],
        lambda data: data[:-1],
        lambda data: data + b"\0",
        lambda data: bytes(len(data)),
        lambda data: data.replace(b"code 1", b"code 2", 1),
        lambda data: flip(data, 30),
        lambda data: flip(data, len(data) // 2),
        lambda data: flip(data, len(data) - 1),
    ],
)
def test_a_damaged_entry_is_rebuilt(folder, damage, caplog):
    is_hit()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [is_hit(), is_hit()] == [False, True]
    assert not caplog.messages


def test_an_entry_under_another_name_is_rebuilt(folder):
    is_hit()
    (entry,) = folder.iterdir()
    is_hit(fold=False)
    (other,) = set(folder.iterdir()) - {entry}
    other.replace(entry)
    assert [is_hit(), is_hit()] == [False, True]


@pytest.mark.parametrize("create", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("absent")])
def test_an_entry_that_is_no_file_is_a_miss(folder, create):
    is_hit()
    (entry,) = folder.iterdir()
    entry.unlink()
    create(entry)
    assert not is_hit()
    assert list(folder.iterdir()) == [entry]


def test_entries_are_private(folder):
    is_hit()
    (entry,) = folder.iterdir()
    assert [path.stat().st_mode & 0o777 for path in (folder, entry)] == [0o700, 0o600]
    entry.chmod(0o666)
    assert [is_hit(), is_hit()] == [False, True]


def test_a_folder_that_cannot_be_made_is_no_error(folder, caplog):
    folder.write_text("a file")
    assert [is_hit(), is_hit()] == [False, False]
    assert not caplog.messages


def test_the_least_recently_used_go_first(folder, monkeypatch):
    monkeypatch.setenv("AMP_CODE_CACHE_MB", "1")
    is_hit()
    (used,) = folder.iterdir()
    old, recent = (folder / f"{digit * 64}.ampcode" for digit in "01")
    draft, foreign = folder / f"{'2' * 64}.ampcode.abcdef", folder / "notes.ampcode"
    for age, path in enumerate([recent, old, draft, foreign]):
        path.write_bytes(bytes(600_000))
        os.utime(path, (1000 - age, 1000 - age))
    os.utime(used, (1, 1))
    assert is_hit()
    assert used.stat().st_mtime > 1000
    is_hit(fold=False)
    kept = [path.exists() for path in (used, recent, old, draft, foreign)]
    assert kept == [True, True, False, False, True]


def test_where_it_lies(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert not is_hit(cache=False)
    monkeypatch.setenv("AMP_CODE_CACHE", "")
    assert [is_hit(), is_hit()] == [False, False]
    assert not list(tmp_path.iterdir())

    monkeypatch.delenv("AMP_CODE_CACHE")
    is_hit()
    monkeypatch.delenv("XDG_CACHE_HOME")
    is_hit()
    folders = sorted(str(path.parent.relative_to(tmp_path)) for path in tmp_path.rglob("*.ampcode"))
    assert folders == ["home/.cache/amp-mlir/code", "xdg/amp-mlir/code"]
