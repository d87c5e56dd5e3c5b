"""Prints functions that are seeded random graphs: random_graphs.py DIALECT FIRST_SEED COUNT.

Every op keeps magnitudes near 1, so that a result's error measures rounding and not the
graph's conditioning.
"""

import random
import re
import sys

# Each `$` stands for some earlier value.
OPS = {
    "linalg": [
        "linalg.batch_matmul ins($, %w : !t, !t) outs(%zeros : !t) -> !t",
        "linalg.batch_matmul ins(%w, $ : !t, !t) outs($ : !t) -> !t",
        "linalg.batch_matmul ins($, %w : !t, !t) outs(%x : !t) -> !t",
        "linalg.add ins($, $ : !t, !t) outs(%out : !t) -> !t",
        "linalg.mul ins($, %y : !t, !t) outs(%out : !t) -> !t",
        "linalg.max ins($, %zeros : !t, !t) outs($ : !t) -> !t",
        "linalg.min ins($, $ : !t, !t) outs(%out : !t) -> !t",
        "linalg.copy ins($ : !t) outs(%out : !t) -> !t",
        "linalg.tanh ins($ : !t) outs(%out : !t) -> !t",
        'linalg.abs {amp.precision = "f32"} ins($ : !t) outs(%out : !t) -> !t',
        "linalg.transpose ins($ : !t) outs(%out : !t) permutation = [0, 2, 1]",
        "linalg.map { math.cos } ins($ : !t) outs(%out : !t)",
        "arith.select %flag, $, $ : !t",
        "func.call @layer($, %w) : (!t, !t) -> !t",
    ],
    "tosa": [
        "tosa.matmul $, %w, %zp, %zp : (!t, !t, !z, !z) -> !t",
        "tosa.matmul %w, $, %zp, %zp : (!t, !t, !z, !z) -> !t",
        "tosa.add $, $ : (!t, !t) -> !t",
        "tosa.mul $, %y, %shift : (!t, !t, tensor<1xi8>) -> !t",
        "tosa.maximum $, $ : (!t, !t) -> !t",
        "tosa.clamp $ {min_val = 0.0 : f32, max_val = 3.4028234e38 : f32} : (!t) -> !t",
        "tosa.sigmoid $ : (!t) -> !t",
        "tosa.identity $ : (!t) -> !t",
        "tosa.transpose $ {perms = array<i32: 0, 2, 1>} : (!t) -> !t",
        "tosa.reverse $ {axis = 2 : i32} : (!t) -> !t",
        "func.call @layer($, %w) : (!t, !t) -> !t",
    ],
}
PROLOGUES = {
    "linalg": """
        %zero = arith.constant 0.0 : f32
        %out = tensor.empty() : !t
        %zeros = linalg.fill ins(%zero : f32) outs(%out : !t) -> !t""",
    "tosa": """
        %zp = "tosa.const"() {values = dense<0.0> : !z} : () -> !z
        %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>""",
}


class Writer:
    def __init__(self, dialect, seed):
        self.dialect = dialect
        self.random = random.Random(seed)
        self.values = ["%y", "%x"]
        self.names = 0

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def fill(self, text):
        # Mostly a recent value, so that paths are long.
        return re.sub(r"\$", lambda _: self.random.choice(self.values[-3:]), text)

    def region(self, *arguments):
        outside = list(self.values)
        self.values += arguments
        text = "{\n" + self.ops(self.random.randint(1, 3), nested=True)
        text += f"scf.yield {self.values[-1]} : !t }}"
        self.values = outside
        return text

    def op(self, nested):
        choice = 2 if nested else self.random.randrange(10)
        if choice == 0:
            state = self.name()
            head = f"scf.for {self.name()} = %c0 to %c2 step %c1 iter_args({state} = $) -> !t"
            return self.fill(head) + self.region(state)
        if choice == 1:
            return f"scf.if %flag -> !t {self.region()} else {self.region()}"
        return self.fill(self.random.choice(OPS[self.dialect]))

    def ops(self, count, nested=False):
        text = ""
        for _ in range(count):
            op = self.op(nested)
            self.values.append(self.name())
            text += f"{self.values[-1]} = {op}\n"
        return text

    def function(self, name):
        weights = [[[round(self.random.gauss(0, 0.3), 4) for _ in range(8)] for _ in range(8)]]
        body = self.ops(self.random.randint(4, 12))
        return f"""
            func.func @{name}(%x: !t, %y: !t, %choice: tensor<i1>) -> (!t, !t) {{
              %flag = tensor.extract %choice[] : tensor<i1>
              %c0 = arith.constant 0 : index
              %c1 = arith.constant 1 : index
              %c2 = arith.constant 2 : index
              %w = arith.constant dense<{weights}> : !t {PROLOGUES[self.dialect]}
              {body}
              return {self.values[-1]}, {self.random.choice(self.values)} : !t, !t
            }}"""


dialect, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
print(f"""
    !t = tensor<1x8x8xf32>
    !z = tensor<1xf32>
    func.func private @layer(%x: !t, %w: !t) -> !t {{ {PROLOGUES[dialect]}
      %y = {OPS[dialect][0].replace("$", "%x")}
      return %y : !t
    }}""")
for seed in range(first, first + count):
    print(Writer(dialect, seed).function(f"seed{seed}"))
