# RUN: %{script}
"""What each selector selects and each setting does, in both uses."""

from policies import COMPILER, NETWORK, SUITE, expect, opt, overrides, products, report, save

A, P = "allowed", "pinned"

# The suite sees the layer, the convolution and the head. The compiler sees the
# convolution, two copies of the layer and the head.
for entries, in_suite, in_compiler in [
    ([], [A, A, A], [A, A, A, A]),
    (["op: linalg.matmul, class: deny"], [P, A, P], [A, P, P, P]),
    (["op: 'linalg.conv*', class: deny"], [A, P, A], [P, A, A, A]),
    (["function: layer, class: deny"], [P, A, A], [A, P, P, A]),
    (["function: main, class: deny"], [P, P, P], [P, P, P, P]),
    (["function: layer, op: linalg.matmul, class: deny"], [P, A, A], [A, P, P, A]),
    (["location: stem, class: deny"], [A, P, A], [P, A, A, A]),
    (["location: '*.conv', class: deny"], [A, P, A], [P, A, A, A]),
    (["location: blocks, class: deny"], [P, A, A], [A, P, P, A]),
    (["location: blocks.10, class: deny"], None, [A, A, P, A]),
    (["location: blocks.1, class: deny"], None, [A, P, A, A]),
    (["location: tête, class: deny"], [A, A, P], [A, A, A, P]),
    (["location: classify$, class: deny"], [A, A, P], [A, A, A, P]),
    (["location: 'net.py:7', class: deny"], [A, A, P], [A, A, A, P]),
    (["location: [stem, classify], class: deny"], [A, P, P], [P, A, A, P]),
    (["location: [stem$, 'st\\*m', ste], optional: true, class: deny"], [A, A, A], [A, A, A, A]),
    (["op: '*', class: deny", "location: tête, class: allow"], [P, P, A], [P, P, P, A]),
    (["location: tête, class: allow", "op: '*', class: deny"], [P, P, P], [P, P, P, P]),
    # The convolution absorbs the relu, but not its class.
    (["location: stem.relu, class: follow"], [A, A, A], [A, A, A, A]),
]:
    print(entries)
    if in_suite:
        expect(products(report(overrides(*entries))), in_suite)
    expect(products(report(overrides(*entries), COMPILER)), in_compiler)

following = report(overrides("location: stem.conv, class: follow"), COMPILER)
expect([op["class"] for op in following["ops"] if "flops" in op], ["follow"] + ["allow"] * 3)

# Nothing fuses across a pin.
assert "post_ops [relu]" in report(overrides(), COMPILER)["ir"]
assert "post_ops" not in report(overrides("location: stem.relu, class: deny"), COMPILER)["ir"]
assert "post_ops [relu]" in report(overrides("location: stem, class: deny"), COMPILER)["ir"]

for pipeline in SUITE, COMPILER:
    for entry, reason in [
        ("location: stem.relu, fold: false", None),
        ("location: stem, class: deny", None),
        ("location: stem.conv, fold: false", "the policy turns it off"),
        ("location: stem.norm, fold: false", "the policy turns it off"),
        ("location: stem.conv, class: deny", "the policy denies the convolution, but not all"),
        ("op: arith.mulf, class: deny", "the policy denies the norm, but not all"),
    ]:
        print(pipeline, entry)
        (fold,) = report(overrides(entry), pipeline)["folds"]
        expect(fold["folded"], reason is None)
        assert reason is None or fold["reason"].startswith(reason), fold

# A pin that the user wrote outlasts inlining, and no policy lifts it.
text = NETWORK.read_text(encoding="utf-8")
PIN = '{amp.precision = "f32"}'
for old, new, expected in [
    ("-> !matrix {\n  %zeros", f"-> !matrix attributes {PIN} {{\n  %zeros", [A, P, P, A]),
    ("@layer(%flat, %w)", f"@layer(%flat, %w) {PIN}", [A, P, A, A]),
]:
    source = save("pinned.mlir", text.replace(old, new))
    for policy in overrides(), overrides("op: linalg.matmul, class: allow"):
        expect(products(report(policy, COMPILER, source)), expected)
    ir = opt(source, f"--{COMPILER}", "--mlir-print-debuginfo").stdout
    expect(
        sum("dnn.matmul" in line and PIN[1:-1] in line for line in ir.splitlines()),
        expected.count(P),
    )
    assert "amp.override" not in ir

# Names from TOSA still hold after its conversion.
source = save(
    "tosa.mlir",
    """
!t = tensor<1x4x4xf32>
func.func @main(%x: !t, %w: !t) -> !t {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %a = tosa.matmul %x, %w, %z, %z : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t loc("a")
  %e = tosa.exp %a : (!t) -> !t loc("e")
  %b = tosa.matmul %e, %w, %z, %z : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t loc("b")
  return %b : !t
}
""",
)
for pipeline in SUITE, COMPILER:
    policy = overrides("op: tosa.matmul, location: a, class: deny")
    expect(products(report(policy, pipeline, source, "f16"))[0], P)
    for entries, expected in ([], "deny"), (["op: tosa.exp, class: follow"], "follow"):
        ops = report(overrides(*entries), pipeline, source)["ops"]
        expect([op["class"] for op in ops if op["location"] == "e"], [expected])
