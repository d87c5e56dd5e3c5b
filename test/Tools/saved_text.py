# RUN: %{script}
"""IR and policies as editors save them, and type names as people spell them."""

import json
import subprocess
from pathlib import Path

from amp_run import LAYER, run

STEP = Path(__file__).parents[2] / "examples/regression_step.mlir"


def opt(*arguments, status=0):
    done = subprocess.run(["amp-opt", *arguments], capture_output=True, check=False)
    assert done.returncode == status, (arguments, done.stderr)
    return done.stderr.decode(errors="replace") if status else done.stdout


def save(name, text, encoding="utf-8"):
    Path(name).write_text(text, encoding=encoding, newline="\r\n")
    return name


text = LAYER.read_text().replace("@main", '@"tête"').replace('"dense"', '"层 1"')
denial = "version: 1\noverrides:\n- location: 层 1\n  class: deny\n"
clean = run(LAYER, "--type=f32").stdout
Path("mes modèles").mkdir()
for encoding, mark in [("utf-8", ""), *((f"utf-{n}", "\ufeff") for n in (8, "16-le", "16-be"))]:
    source = save("mes modèles/层.mlir", mark + text, encoding)
    policy = save("mes modèles/règle 1.yaml", mark + denial, encoding)
    assert run(source, "--type=bf16", "--entry=tête", f"--policy={policy}").stdout == clean
    assert run("-", "--type=f32", input=Path(source).read_bytes()).stdout == clean
    assert b"bf16" in opt(source, "--amp-mixed-precision")
    for quoted in (f'"{policy}"', f"'{policy}'", f"{{{policy}}}"):
        assert b"bf16" not in opt(source, f"--amp-mixed-precision=policy={quoted} type=bf16")

source = save("no-mark.mlir", text, "utf-16-le")
assert "line 1 is not UTF-8 text" in opt(source, status=1)
assert b"line 1 is not UTF-8 text" in run(source, status=1).stderr
source = save("bare.mlir", text.replace("%y", "%é"))
assert "line 8 has a character that is not ASCII" in opt(source, status=1)
policy = save("p.yaml", "version: 1\nbf16:\xa0{}:\n")
assert "no-break space" in opt(LAYER, f"--amp-mixed-precision=policy={policy}", status=1)
policy = save("p.yaml", "version: 1\nformats: {weights: MXFP4, activations: None}\n")
assert opt(LAYER, f"--amp-mixed-precision=policy={policy}").count(b"amp.fake_quant") == 1

# Only f16 gets a loss scale, however it is spelled.
SPELLINGS = {
    "f16": ["F16", "fp16", "Float16", "HALF"],
    "bf16": ["BF16", "bfloat16"],
    "f32": ["FP32", "float32"],
}
for name, others in SPELLINGS.items():
    for flag in ("mixed-precision", "to-onednn", "loss-scale", "assign-precision"):
        expected = opt(STEP, f"--amp-{flag}=type={name}")
        for other in others:
            assert opt(STEP, f"--amp-{flag}=type={other}") == expected, (flag, other)
    assert run(STEP, f"--type={others[-1]}").stdout == run(STEP, f"--type={name}").stdout
    opt(LAYER, f"--amp-mixed-precision=type={others[-1]} report=report.json")
    assert json.loads(Path("report.json").read_bytes())["type"] == name
assert "unknown type 'float'" in opt(STEP, "--amp-loss-scale=type=float", status=1)

for name in ("f16", "bf16"):
    for key in SPELLINGS[name]:
        policy = save("p.yaml", f"version: 1\n{key}:\n  kinds: {{contraction: deny}}\n")
        assert opt(LAYER, f"--amp-mixed-precision=type={name} policy={policy}") == opt(LAYER)
policy = save("p.yaml", "version: 1\nf16:\nhalf:\n")
error = opt(LAYER, f"--amp-mixed-precision=policy={policy}", status=1)
assert "p.yaml:3:1: error: duplicate key: 'half' is the same type as 'f16'" in error, error

for pin in SPELLINGS["f32"]:
    pinned = text.replace("xf32> {\n", f'xf32> attributes {{amp.precision = "{pin}"}} {{\n')
    assert b"bf16" not in opt(save("pinned.mlir", pinned), "--amp-mixed-precision")
