# RUN: %{script}
"""The facts in a report, and how it gets to its file."""

import json
import os
import re
from pathlib import Path

from policies import (
    COMPILER,
    INPUTS,
    NETWORK,
    SUITE,
    expect,
    opt,
    overrides,
    products,
    report,
    save,
)


def contains(actual, stored):
    """Keys may be added within a version, but none may change."""
    if isinstance(stored, dict):
        return all(key in actual and contains(actual[key], stored[key]) for key in stored)
    if isinstance(stored, list):
        return len(actual) == len(stored) and all(map(contains, actual, stored))
    return actual == stored


sample = report((INPUTS / "policy-v1.yaml").read_bytes())
assert contains(sample, json.loads((INPUTS / "report-v1.json").read_bytes())), sample

# The convolution makes 8 sums of 2 products, and each of three matmuls 8 of 4.
CONVOLUTION, MATMUL = 2 * 8 * 2, 2 * 8 * 4
for pipeline in SUITE, COMPILER, "amp-to-llvm":
    flops = report(overrides("location: tête, class: deny"), pipeline)["flops"]
    total, narrow = CONVOLUTION + 3 * MATMUL, CONVOLUTION + 2 * MATMUL
    expect(
        flops,
        {"total": total, "narrow": narrow, "narrow_share": narrow / total, "uncounted_ops": 0},
    )

# The types and the casts are those of the output.
plain = report(overrides())
lines = opt(NETWORK, f"--{SUITE}").stdout.splitlines()
written = [re.findall(r"tensor<.*?>", line) for line in lines if re.search("matmul|conv_1d", line)]
expect([op["operands"] + op["results"] for op in plain["ops"] if "flops" in op], written)
casts = sum("arith.truncf" in line for line in lines)
expect(plain["casts"]["count"] + plain["casts"]["of_weights"], casts)
expect(plain["bytes_saved"]["weights"], 2 * (4 + 16))

# IR that stays as it is has a report too, and a second run finds its products narrow.
wide = report(overrides(), type="f32")
expect((wide["type"], wide["flops"]["narrow"], products(wide)), ("f32", 0, ["as-written"] * 3))
expect(report(overrides(), source=save("once.mlir", plain["ir"]))["flops"], plain["flops"])

run = opt(
    NETWORK, f"--{SUITE}=remarks policy={save('p.yaml', overrides('location: tête, class: deny'))}"
)
for remark in [
    "batch norm folded",
    "'linalg.conv_1d_ncw_fcw' is narrow: allowed; (tensor<1x2x4xbf16>, ",
    "'linalg.matmul' is not narrow: pinned, with the class from line 3 of the policy",
    "71.4% of 224 FLOPs are narrow",
]:
    assert remark in run.stderr, (remark, run.stderr)
assert "amp.report" not in run.stdout
expect(opt(NETWORK, f"--{SUITE}=report=report.json").stderr, "")

# Names are the user's bytes.
text = NETWORK.read_text(encoding="utf-8")
odd = report(overrides(), source=save("odd.mlir", text.replace("tête", r"a\22\0A\FF")))
expect(odd["ops"][-2]["location"], 'a"\n\ufffd')

# A failure, however late, leaves the earlier file and no other.
os.mkdir("100% full")
save("100% full/r.json", "earlier")
save("late.mlir", text.replace("  return %head", '  "acme.op"() : () -> ()\n  return %head'))
flags = ["late.mlir", "--allow-unregistered-dialect"]
opt(*flags, "--amp-to-llvm=report='100% full/r.json'", succeeds=False)
expect((os.listdir("100% full"), Path("100% full/r.json").read_text()), (["r.json"], "earlier"))
opt(NETWORK, f"--{SUITE}=report='100% full/r.json'")
expect(os.listdir("100% full"), ["r.json"])
expect(json.loads(Path("100% full/r.json").read_bytes())["version"], 1)
errors = opt(NETWORK, f"--{SUITE}=report=missing/r.json", succeeds=False).stderr
assert "cannot write the report 'missing/r.json': No such file" in errors

# Modules that are compiled side by side share nothing.
head, body = text.split("func.func", 1)
modules = "".join(
    f"module @m{index} {{ func.func {body.replace('tête', f'head{index % 2}')} }}\n"
    for index in range(8)
)
save("p.yaml", overrides("location: head1, optional: true, class: deny"))
nested = f"builtin.module(builtin.module({SUITE}{{policy=p.yaml report=%m.json}}))"
opt(save("modules.mlir", head + modules), f"--pass-pipeline={nested}")
for index in range(8):
    last = products(json.loads(Path(f"m{index}.json").read_bytes()))[-1]
    expect(last, "pinned" if index % 2 else "allowed")

# A printed pipeline does what the pipeline did.
save("my policy.yaml", overrides("location: stem.norm, fold: false", "location: tête, class: deny"))
for pipeline in SUITE, COMPILER:
    for options in "type=f16 policy='my policy.yaml' report=r.json", "remarks":
        run = opt(NETWORK, f"--{pipeline}={options}", "--dump-pass-pipeline")
        first = Path("r.json").read_bytes()
        dumped = re.search(r"builtin\.module\(.*?\)\n", run.stderr, re.DOTALL)[0].strip()
        if "report=" in options:
            os.remove("r.json")
        expect(opt(NETWORK, f"--pass-pipeline={dumped}").stdout, run.stdout)
        expect(Path("r.json").read_bytes(), first)
