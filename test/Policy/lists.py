# RUN: %{script}
"""The built-in policy as a file, and changes to its kinds and rules."""

import re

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

builtin = opt("--print-policy").stdout
opt("--print-policy", "-o", "builtin.yaml")
for pipeline in SUITE, COMPILER:
    for type in "bf16", "f16":
        plain = opt(NETWORK, f"--{pipeline}=type={type}").stdout
        expect(opt(NETWORK, f"--{pipeline}=type={type} policy=builtin.yaml").stdout, plain)

# Each type has lists of its own.
edited = builtin.replace("contraction: allow", "contraction: deny", 1)
expect(products(report(edited)), ["denied"] * 3)
expect(products(report(edited, type="f16")), ["allowed"] * 3)

# The examples in its comments are valid.
examples = re.sub(r"(?m)^#(  - .*)$", r"\1\n    optional: true", builtin).replace("#    ", "    ")
expect(examples.count("optional"), 4)
examples, roles = re.subn(r"(?m)^#(  \w+: .*mx)", r"\1", examples)
expect(roles, 3)
report(examples)

# Each rule can be turned off for a type, or for some ops. Its own tests have
# the graphs in which it applies.
SAFETY = INPUTS.parents[1] / "Precision" / "Safety"
for rule, file in {
    "out-of-range": "range",
    "integer": "integers",
    "angle": "integers",
    "index": "integers",
    "normalization": "normalization",
    "loop-accumulator": "loop-accumulators",
    "may-overflow": "overflow",
    "exact-reader": "exact-readers",
    "parameter": "constants",
}.items():

    def holds(policy, type="f16", rule=rule, file=file):
        flags = [SAFETY / f"{file}.mlir", "--allow-unregistered-dialect"]
        flags += [f"--amp-apply-policy=file={save('policy.yaml', policy)}"]
        flags += [f"--amp-assign-precision=type={type}"]
        opt(*flags, "--amp-insert-casts")
        return f'amp.reason = "{rule}"' in opt(*flags).stdout

    print(rule)
    assert holds(f"version: 1\nbf16: {{rules: {{{rule}: off}}}}")
    assert not holds(f"version: 1\nf16: {{rules: {{{rule}: off}}}}")
    assert not holds(overrides(f"function: '*', rules: {{{rule}: off}}"))
    assert holds(overrides(f"op: tensor.empty, optional: true, rules: {{{rule}: off}}"))
    assert holds(
        overrides(f"function: '*', rules: {{{rule}: on}}") + f"f16: {{rules: {{{rule}: off}}}}"
    )
    if rule == "may-overflow":
        assert not holds(builtin, "bf16")
        assert holds("version: 1\nbf16: {rules: {may-overflow: on}}", "bf16")

# No class makes valid IR invalid.
for name in "allow", "follow", "deny", "keep":
    kinds = re.sub(r": (allow|follow|deny|keep)\b", f": {name}", builtin)
    for policy in kinds, overrides(f"op: '*', class: {name}"):
        for file in "classes", "control-flow", "calls", "named-ops", "shapes":
            flag = f"--{SUITE}=policy={save('policy.yaml', policy)}"
            opt(SAFETY.parent / f"{file}.mlir", "--allow-unregistered-dialect", flag)
        report(policy, COMPILER)
