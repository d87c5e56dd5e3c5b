"""Input beyond a limit is refused under caps on memory and time, and input within it works."""

import resource
import subprocess
import threading

import numpy as np
import pytest

import amp_mlir
from amp_mlir.torch._training import checkpoint_file
from amp_mlir.torch._training.checkpoint import CheckpointError
from limits_support import failure, in_child, run_tool

TOO_DEEP = "nested more than 1024 levels deep"


def main(attribute="0", head="", body=""):
    return f"{head}\nfunc.func @main() attributes {{a = {attribute}}} {{ {body} return }}"


def aliases(sign, first, form, count):
    """`count` aliases, each of which uses the one before it."""
    lines = [f"{sign}a{i + 1} = {form.replace('$', f'{sign}a{i}')}" for i in range(count)]
    return "\n".join([f"{sign}a0 = {first}", *lines])


NESTED = {
    "regions": lambda n: main(body="scf.execute_region {" * n + "scf.yield }" * n),
    "arrays": lambda n: main("[" * n + "]" * n),
    "dictionaries": lambda n: main("{a = " * n + "1" + "}" * n),
    "types": lambda n: main("tuple<" * n + "f32" + ">" * n),
    "function types": lambda n: main("() -> (" * n + "f32" + ")" * n),
    "locations": lambda n: main("loc(" + '"a"(' * n + "unknown" + ")" * n + ")"),
    "sums": lambda n: main("affine_map<(i, j) -> (i" + " + j + i" * (n // 2) + ")>"),
    "quotients": lambda n: main("affine_map<(i)[s] -> (i" + " floordiv s" * n + ")>"),
    "attribute aliases": lambda n: main(f"#a{n}", aliases("#", "0", "[$]", n)),
    "type aliases": lambda n: main(f"!a{n}", aliases("!", "f32", "tuple<$>", n)),
}
ONLY_IN_TEXT = {
    "signs": lambda n: main("affine_map<(i) -> (" + "- " * n + "i)>"),
    "parentheses": lambda n: main("affine_map<(i) -> (" + "(" * n + "i" + ")" * n + ")>"),
    "elements": lambda n: main("dense<" + "[" * n + "1" + "]" * n + "> : tensor<1xi32>"),
    "open regions": lambda n: '"a.b"() ({' * n,
}


def to_bytecode(text, path):
    """By upstream's tool, which has no limit but its stack."""
    stack = resource.getrlimit(resource.RLIMIT_STACK)[1]
    subprocess.run(
        ["mlir-opt", "--emit-bytecode", "--mlir-disable-threading", "-o", path],
        input=text.encode(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (stack, stack)),
        check=True,
    )


def compile_on_a_small_stack(cases):
    outcomes = {}

    def work():
        for path in cases:
            try:
                outcomes[path] = f"returned {amp_mlir.compile(path, 'f32')()}"
            except amp_mlir.Error as error:
                outcomes[path] = str(error)

    threading.stack_size(256 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    for path, expected in cases.items():
        assert expected in outcomes[path], (path, outcomes[path][:300])


def refusal(*command):
    done = run_tool(*command)
    assert done.returncode == 1, (command, done.stderr[:300])
    return done.stderr


def check_refused(paths, message, *passes):
    for path in paths:
        for tool, options in ("amp-opt", passes), ("amp-run", ["--type=f32"]):
            assert message in refusal(tool, path, *options), (tool, path)
    in_child(compile_on_a_small_stack, dict.fromkeys(map(str, paths), message))


def save(folder, texts):
    for name, text in texts.items():
        (folder / f"{name}.mlir").write_text(text)
    return [folder / f"{name}.mlir" for name in texts]


def test_deep_text_is_refused(tmp_path):
    texts = {name: make(200_000) for name, make in (NESTED | ONLY_IN_TEXT).items()}
    check_refused(save(tmp_path, texts), TOO_DEEP)


def test_deep_bytecode_is_refused(tmp_path):
    for name, make in NESTED.items():
        to_bytecode(make(2000), tmp_path / f"{name}.mlirbc")
    check_refused(list(tmp_path.iterdir()), TOO_DEEP)


def test_nesting_within_the_limit_works(tmp_path):
    texts = {name: make(1000) for name, make in NESTED.items()}
    paths = save(tmp_path, texts)
    for name, text in texts.items():
        paths.append(tmp_path / f"{name}.mlirbc")
        to_bytecode(text, paths[-1])
    for path in paths:
        done = run_tool("amp-opt", path, "--amp-mixed-precision")
        assert done.returncode == 0, (path, done.stderr[:300])
    in_child(compile_on_a_small_stack, dict.fromkeys(map(str, paths), "returned ()"))


def test_strings_comments_and_lists_are_not_nesting():
    numbers = ", ".join(["-1"] * 5000)
    bounds = ", ".join(["i <= 5", "i - 1 >= 0"] * 2000)
    text = f'["{"[" * 5000}\\\\", "\\"{"(" * 5000}", {numbers}, affine_set<(i) : ({bounds})>]'
    assert amp_mlir.compile(main(text, "// " + "{" * 5000), "f32")() == ()


def test_aliases_that_double_are_refused(tmp_path):
    paths = save(tmp_path, {"text": main("#a60", aliases("#", "0", "[$, $]", 60))})
    to_bytecode(main("#a23", aliases("#", "0", "[$, $]", 23)), tmp_path / "code.mlirbc")
    check_refused([*paths, tmp_path / "code.mlirbc"], "has more than 4194304 parts")


def calls(depth, width):
    functions = ["func.func private @f0(%x0: f32) -> f32 { return %x0 : f32 }"]
    for i in range(1, depth + 1):
        body = [f"%x{j + 1} = call @f{i - 1}(%x{j}) : (f32) -> f32" for j in range(width)]
        name = "@main" if i == depth else f"private @f{i}"
        functions += [f"func.func {name}(%x0: f32) -> f32 {{", *body, f"return %x{width} : f32 }}"]
    return "\n".join(functions)


def identity(type):
    return f"func.func @main(%x: {type}) -> {type} {{ return %x : {type} }}"


BEYOND = {
    "calls are nested more than 1024 deep": calls(5000, 1),
    "calls expand to more than 4194304 ops": calls(60, 2),
    "has rank 5000, but the limit is 64": identity(f"tensor<{'1x' * 5000}f32>"),
    "4294967296xf32>' is too large": identity("tensor<4294967296x4294967296xf32>"),
    "4294967296xi8>' is too large": identity("tensor<0x?x4294967296x4294967296xi8>"),
    "is too wide: the limit is 1024 bits": """func.func @main(%x: i32) -> i32 {
        %0 = arith.extsi %x : i32 to i16000000
        %1 = arith.trunci %0 : i16000000 to i32
        return %1 : i32 }""",
    "is too large to expand": """func.func @main() -> tensor<100000000000xui8> {
        %0 = arith.constant dense<1> : tensor<100000000000xui8>
        return %0 : tensor<100000000000xui8> }""",
}


@pytest.mark.parametrize("message", BEYOND)
def test_a_module_beyond_a_limit_is_refused(tmp_path, message):
    check_refused(save(tmp_path, {"model": BEYOND[message]}), message, "--amp-to-llvm")


def test_a_module_within_the_limits_works():
    assert amp_mlir.compile(calls(1000, 1), "f32")(2.0) == 2
    x = np.float32([1, 2]).reshape([1] * 63 + [2])
    assert np.array_equal(amp_mlir.compile(identity(f"tensor<{'1x' * 63}2xf32>"), "f32")(x), x)


def splat_convolution(outputs, inputs):
    source, weights = f"tensor<1x{inputs}x1xf32>", f"tensor<{outputs}x{inputs}x1xf32>"
    result = f"tensor<1x{outputs}x1xf32>"
    return f"""func.func @main() -> {result} {{
      %one = arith.constant 1.0 : f32
      %x = tensor.splat %one : {source}
      %w = arith.constant dense<0.5> : {weights}
      %zero = arith.constant dense<0.0> : {result}
      %y = linalg.conv_1d_ncw_fcw ins(%x, %w : {source}, {weights})
          outs(%zero : {result}) -> {result}
      %s = arith.constant dense<2.0> : tensor<{outputs}xf32>
      %all = linalg.broadcast ins(%s : tensor<{outputs}xf32>)
          outs(%zero : {result}) dimensions = [0, 2]
      %z = linalg.mul ins(%y, %all : {result}, {result}) outs(%zero : {result}) -> {result}
      %b = linalg.add ins(%z, %all : {result}, {result}) outs(%zero : {result}) -> {result}
      return %b : {result}
    }}"""


@pytest.mark.parametrize("shape", [(1 << 20, 1 << 20), (1 << 40, 2)])
def test_folding_and_packing_expand_no_huge_splat(tmp_path, shape):
    (path,) = save(tmp_path, {"model": splat_convolution(*shape)})
    assert run_tool("amp-opt", path, "--amp-mixed-precision").returncode == 0
    for type in "f32", "bf16":
        assert "no memory for" in refusal("amp-run", path, f"--type={type}")


RECURSION = """
func.func @main(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %done = arith.cmpi eq, %n, %zero : i64
  %sum = scf.if %done -> i64 { scf.yield %zero : i64 } else {
    %less = arith.subi %n, %one : i64
    %rest = func.call @main(%less) : (i64) -> i64
    %all = arith.addi %rest, %n : i64
    scf.yield %all : i64
  }
  return %sum : i64
}"""


def test_endless_recursion_fails_the_call():
    def child(text):
        model, done = amp_mlir.compile(text, "f32"), []

        def work():
            assert "nested too deeply for this thread's stack" in failure(model, -1)
            done.append(model(1000))

        work()
        threading.stack_size(256 << 10)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        assert done == [500500] * 2

    in_child(child, RECURSION)


def test_a_deep_policy_is_refused_on_a_small_stack(tmp_path):
    def child(text, policy):
        done = []
        threading.stack_size(256 << 10)
        work = lambda: done.append(failure(amp_mlir.compile, text, policy=policy))  # noqa: E731
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        assert "nested too deeply" in done[0], done

    for index, deep in enumerate(["[" * 100_000, "{a: " * 100_000, "\n" + "- " * 100_000]):
        (tmp_path / f"{index}.yaml").write_text("version: 1\nf16: " + deep)
        in_child(child, main(), str(tmp_path / f"{index}.yaml"))


def test_huge_headers_are_refused(tmp_path):
    (model,) = save(tmp_path, {"model": identity("tensor<?xf32>")})
    with (tmp_path / "x.npy").open("wb") as file:
        file.write(b"\x93NUMPY\2\0" + (1_000_000_000).to_bytes(4, "little") + b"{")
        file.truncate(1_100_000_000)
    assert "65535" in refusal("amp-run", model, f"--input={tmp_path / 'x.npy'}")

    with (tmp_path / "step").open("wb") as file:
        file.write((1_000_000_000).to_bytes(8, "little") + b"{")
        file.truncate(1_100_000_000)
    with pytest.raises(CheckpointError, match="but the limit is 100000000"):
        checkpoint_file.read(tmp_path / "step")
