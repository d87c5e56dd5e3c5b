"""Prints long chains of ops into a convolution's weights, a norm's scale and a result."""

DEPTH = 5000


def chain(name, type_):
    for n in range(DEPTH):
        print(f"%{name}{n + 1} = linalg.abs ins(%{name}{n} : {type_})")
        print(f"    outs(%{name}0 : {type_}) -> {type_}")


print("""
    !x = tensor<1x2x4xf32>
    !w = tensor<2x2x1xf32>
    !s = tensor<2xf32>
    func.func @main(%x: !x, %w0: !w {amp.frozen}) -> !x {
      %s0 = arith.constant dense<[0.5, 1.5]> : !s
      %zeros = arith.constant dense<0.0> : !x""")
chain("w", "!w")
chain("s", "!s")
print(f"""
      %c = linalg.conv_1d_ncw_fcw ins(%x, %w{DEPTH} : !x, !w) outs(%zeros : !x) -> !x
      %scale = linalg.broadcast ins(%s{DEPTH} : !s) outs(%zeros : !x) dimensions = [0, 2]
      %y0 = linalg.mul ins(%c, %scale : !x, !x) outs(%zeros : !x) -> !x""")
chain("y", "!x")
print(f"%z = call @f0(%y{DEPTH}) : (!x) -> !x\n return %z : !x }}")
for n in range(DEPTH):
    print(f"func.func private @f{n}(%x: !x) -> !x {{")
    print(f"%y = call @f{n + 1}(%x) : (!x) -> !x\n return %y : !x }}")
print(f"func.func private @f{DEPTH}(%x: !x) -> !x {{ return %x : !x }}")
