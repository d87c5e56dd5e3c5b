# RUN: %{script}
"""Policy files as people save them, and as they get them wrong."""

import codecs
from pathlib import Path

from policies import INPUTS, NETWORK, SUITE, expect, opt, overrides, report, save

sample = (INPUTS / "policy-v1.yaml").read_text(encoding="utf-8")
clean = report(sample)
for variant in [
    sample.replace("\n", "\r\n"),
    sample.replace("\n", "\r"),
    sample.rstrip(),
    sample.replace("\n  kinds: {", "\n\tkinds: {"),
    codecs.BOM_UTF8 + sample.encode(),
    sample.replace("\n", "\r\n").encode("utf-16"),
    "---" + sample.lstrip("#").replace(" Every", " # Ève", 1) + "...\n",
    sample.replace("tête", '"t\\xeate"'),
]:
    expect(report(variant), clean)


def refused(path):
    save("report.json", "earlier")
    run = opt(NETWORK, f"--{SUITE}=policy={path} report=report.json", succeeds=False)
    expect((run.stdout, Path("report.json").read_text()), ("", "earlier"))
    return run.stderr


V = "version: 1\n"
for policy, message in [
    ("", "1:1: error: a policy must start with 'version: 1'"),
    ("overrides: []", "1:1: error: a policy must start with 'version: 1'"),
    ("verison: 1", "1:1: error: unknown key 'verison'; did you mean 'version'?"),
    ("version: one", "1:10: error: expected the version of the format, which is 1"),
    ("new: 1\nversion: 2", "2:10: error: this policy has version 2, and needs a newer amp-mlir"),
    ("- version", "error: expected a mapping"),
    (V + "version: 1", "2:1: error: duplicate key 'version'"),
    (V + "f166:", "2:1: error: unknown key 'f166'; did you mean 'f16'?"),
    (V + "f16:\r\n  kind: {}", "3:3: error: unknown key 'kind'; did you mean 'kinds'?"),
    (V + "f16: {kinds: {expo: deny}}", "2:15: error: unknown kind 'expo'; did you mean 'exp'?"),
    (V + "f16: {kinds: {exp: Deny}}", "2:20: error: unknown class 'Deny'; did you mean 'deny'?"),
    (V + "f16:\n  kinds:\n    exp:\n\nbf16:", "4:5: error: expected a class: one of allow,"),
    (V + "f16: {kinds: [exp]}", "error: expected a mapping, with a kind such as"),
    (V + "f16: {rules: {angel: off}}", "2:15: error: unknown rule 'angel'; did you mean 'angle'?"),
    (
        V + "f16: {rules: {angle: flase}}",
        "2:22: error: unknown value 'flase'; did you mean 'false'?",
    ),
    (V + "overrides: {op: x}", "error: expected a list of overrides"),
    (V + "overrides:\n- op: *.conv", "3:7: error: YAML aliases are not supported"),
    (V + "f16:\n\tkinds:\n\t\texp: deny\n\trules: [", "indent with spaces, not tabs"),
    (V + "overrides: [", "error: invalid YAML"),
    (V + "---\nf16: {}", "error: expected the end of the file"),
    (V + "f16: " + "[" * 5000, "error: this is nested too deeply"),
    (V.encode() + b"# t\xeate", "2:4: error: this is not UTF-8 text"),
    (V + "\0f16:", "2:1: error: this is not UTF-8 text"),
    (overrides("op: x, clas: deny"), "3:11: error: unknown key 'clas'; did you mean 'class'?"),
    (overrides("location: te\u0302te, fold: no"), "note: names are compared byte by byte"),
    (overrides("class: deny"), "3:4: error: an override needs 'op', 'function' or 'location'"),
    (overrides("op: x"), "3:4: error: an override needs 'class', 'fold', 'rules' or 'formats'"),
    (overrides("op: [], fold: no"), "error: expected a pattern, or a list of them"),
    (
        overrides("op: linalg.matmull, fold: no"),
        "3:8: error: op 'linalg.matmull' matches nothing; did you mean 'linalg.matmul'?",
    ),
    (
        overrides("function: mian, fold: no"),
        "3:14: error: function 'mian' matches nothing; did you mean 'main'?",
    ),
    (
        overrides("op: '*', fold: no", "location: [stem, blokcs], fold: no"),
        "4:21: error: location 'blokcs' matches nothing; did you mean 'blocks'?",
    ),
    (
        overrides("op: linalg.matmul, location: [dense, stem], fold: no"),
        "3:41: error: location 'stem' matches nothing that the override's other selectors match",
    ),
]:
    errors = refused(save("règles.yaml", policy))
    assert errors.startswith("règles.yaml:"), (policy, errors)
    assert message in errors, (policy, errors)

assert "cannot read the policy 'missing': No such file" in refused("missing")
assert "cannot read the policy '.': Is a directory" in refused(".")
assert "it is larger than 16 MiB" in refused(save("large.yaml", "#" * (17 << 20)))
