"""Simple operations, each spelt in the builder's style, as different producers would."""

import math

from builder import Formula, Value, is_static, is_unit, listed, literal, typed

# `fused` puts a whole formula in one generic, and `arith` uses scalar ops on tensors.
STYLES = ["generic", "fused", "named", "arith", "tosa"]

# The scalar op and TOSA's, by the name of linalg's.
OPS = {
    "add": ("arith.addf", "add"),
    "sub": ("arith.subf", "sub"),
    "mul": ("arith.mulf", "mul"),
    "div": ("arith.divf", None),
    "max": ("arith.maximumf", "maximum"),
    "min": ("arith.minimumf", "minimum"),
    "negf": ("arith.negf", None),
    **{name: (f"math.{name}", name) for name in ("exp", "log", "tanh", "erf", "rsqrt")},
    "sqrt": ("math.sqrt", None),
    "abs": ("math.absf", "abs"),
}


def is_tosa(b, *values):
    return b.style == "tosa" and all(is_static(v.shape) and 1 <= v.rank <= 5 for v in values)


def tosa(b, name, operands, shape, attributes=""):
    names, types = typed(*operands).split(" : ")
    return b.op(f"tosa.{name} {names} {{{attributes}}} : ({types}) -> $T", shape)


def tosa_number(b, number, rank=1, element="f32"):
    text = f'"tosa.const"() {{values = dense<{literal(number, element)}> : $T}} : () -> $T'
    return b.op(text, [1] * rank, element)


class TosaShape:
    def __init__(self, b, sizes):
        self.type = f"!tosa.shape<{len(sizes)}>"
        self.name = b.fresh(self.type)
        values = f"values = dense<{listed(sizes)}> : tensor<{len(sizes)}xindex>"
        b.lines.append(f"{self.name} = tosa.const_shape {{{values}}} : () -> {self.type}")


def affine_maps(loops, indices):
    maps = (f"affine_map<({', '.join(loops)}) -> ({', '.join(index)})>" for index in indices)
    return f"[{', '.join(maps)}]"


def generic(b, loops, ins, out, index, body):
    """`ins` pairs values with their indices. `body` makes %r of %a0, %a1… and %out, or is empty."""
    kinds = ", ".join('"parallel"' if loop in index else '"reduction"' for loop in loops)
    maps = affine_maps(loops, [*(index for _, index in ins), index])
    block = "".join(f"%a{i}: {value.element}, " for i, (value, _) in enumerate(ins))
    operands = f"ins({typed(*(value for value, _ in ins))})" if ins else ""
    text = (
        f"linalg.generic {{indexing_maps = {maps}, iterator_types = [{kinds}]}} {operands}"
        f" outs({typed(out)}) {{\n^bb0({block}%out: {out.element}):\n{body}\n"
        f"linalg.yield {'%r' if body else '%a0'} : {out.element}\n}} -> $T"
    )
    return b.op(text, out.shape, out.element)


def loops_of(shape):
    return [f"d{axis}" for axis in range(len(shape))]


def collapse(b, x, groups):
    if len(groups) == x.rank:
        return x
    parts = [[x.shape[axis] for axis in group] for group in groups]
    b.require(all(sum(not is_static([size]) for size in part) <= 1 for part in parts))
    shape = [b.derive("*".join(["{}"] * len(part)), *part) for part in parts]
    if is_tosa(b, x) and shape and x.element == "f32":
        return tosa(b, "reshape", [x, TosaShape(b, shape)], shape)
    text = f"tensor.collapse_shape {x.name} {list(map(list, groups))} : {x.type} into $T"
    return b.op(text, shape, x.element)


def expand(b, x, groups, shape):
    if len(shape) == x.rank:
        return x
    if is_tosa(b, x) and len(shape) <= 5 and x.element == "f32":
        return tosa(b, "reshape", [x, TosaShape(b, shape)], shape)
    text = f"tensor.expand_shape {x.name} {list(map(list, groups))} output_shape {listed(shape)}"
    return b.op(f"{text} : {x.type} into $T", shape, x.element)


def split(b, x, axis, *sizes):
    kept = [i for i in range(x.rank + len(sizes) - 1) if not axis < i < axis + len(sizes)]
    shape = [*x.shape[:axis], *sizes, *x.shape[axis + 1 :]]
    return expand(b, x, groups_from(kept, len(shape)), shape)


def merge(b, x, axis):
    """Joins a dimension and the next."""
    return collapse(b, x, groups_from([i for i in range(x.rank) if i != axis + 1], x.rank))


def groups_from(kept, rank):
    """Groups each dimension that is not kept with the one before it."""
    bounds = [0, *kept[1:], rank]
    return [range(bounds[i], bounds[i + 1]) for i in range(len(kept))]


def squeeze(b, x, axes):
    return collapse(b, x, groups_from([i for i in range(x.rank) if i not in axes], x.rank))


def unsqueeze(b, x, axes):
    rank, sizes = x.rank + len(axes), iter(x.shape)
    shape = [1 if axis in axes else next(sizes) for axis in range(rank)]
    return expand(b, x, groups_from([i for i in range(rank) if i not in axes], rank), shape)


def transpose(b, x, order):
    order, shape = list(order), [x.shape[axis] for axis in order]
    if is_tosa(b, x):
        return tosa(b, "transpose", [x], shape, f"perms = array<i32: {str(order)[1:-1]}>")
    if b.style in ("generic", "fused"):
        loops = loops_of(shape)
        index = [loops[order.index(axis)] for axis in range(x.rank)]
        return copy(b, x, index, shape)
    out = typed(b.empty(shape))
    return b.op(f"linalg.transpose ins({typed(x)}) outs({out}) permutation = {order}", shape)


def copy(b, x, index, shape):
    loops = loops_of(shape)
    return generic(b, loops, [(x, index)], b.empty(shape), loops, "")


def stretched_axes(x, shape):
    return [i for i, size in enumerate(shape) if is_unit(x.shape[i]) and not is_unit(size)]


def read_as(b, x, shape):
    """A value, and the index that stretches its dimensions of size 1 to `shape`."""
    axes, loops = stretched_axes(x, shape), loops_of(shape)
    if b.chance(0.5):
        return x, ["0" if axis in axes else loop for axis, loop in enumerate(loops)]
    return squeeze(b, x, axes), [loop for axis, loop in enumerate(loops) if axis not in axes]


def broadcast(b, x, shape):
    if not (axes := stretched_axes(x, shape)):
        return x
    if b.style in ("generic", "fused"):
        return copy(b, *read_as(b, x, shape), shape)
    operands = f"ins({typed(squeeze(b, x, axes))}) outs({typed(b.empty(shape))})"
    return b.op(f"linalg.broadcast {operands} dimensions = {axes}", shape)


def along(b, shape, axes, low=-1.0, high=1.0):
    """Weights that vary along `axes`, and have size 1 elsewhere."""
    others = [axis for axis in range(len(shape)) if axis not in axes]
    return unsqueeze(b, b.weights([shape[axis] for axis in axes], low, high), others)


def cut(b, x, offsets, sizes, strides=None):
    strides = strides or [1] * x.rank
    if is_tosa(b, x) and set(strides) == {1}:
        return tosa(b, "slice", [x, TosaShape(b, offsets), TosaShape(b, sizes)], sizes)
    window = f"{listed(offsets)} {listed(sizes)} {listed(strides)}"
    return b.op(f"tensor.extract_slice {x.name}{window} : {x.type} to $T", sizes)


def cut_along(b, x, axis, offset, size):
    offsets = [offset if i == axis else 0 for i in range(x.rank)]
    return cut(b, x, offsets, resized(x.shape, axis, size))


def resized(shape, axis, size):
    return [size if i == axis else old for i, old in enumerate(shape)]


def concatenate(b, parts, axis):
    size = b.derive("+".join(["{}"] * len(parts)), *(part.shape[axis] for part in parts))
    shape = resized(parts[0].shape, axis, size)
    if is_tosa(b, *parts):
        return tosa(b, "concat", parts, shape, f"axis = {axis} : i32")
    names, types = typed(*parts).split(" : ")
    return b.op(f"tensor.concat dim({axis}) {names} : ({types}) -> $T", shape)


def pad(b, x, low, high, number):
    if not any(low + high):
        return x
    shape = [b.derive("{}+{}+{}", *sizes) for sizes in zip(x.shape, low, high, strict=True)]
    if is_tosa(b, x):
        amounts = TosaShape(b, [size for pair in zip(low, high, strict=True) for size in pair])
        return tosa(b, "pad", [x, amounts, tosa_number(b, number)], shape)
    block = ", ".join(f"%{loop}: index" for loop in loops_of(shape))
    body = f"^bb0({block}):\ntensor.yield {b.number(number)} : f32"
    return b.op(f"tensor.pad {x.name} low{low} high{high} {{\n{body}\n}} : {x.type} to $T", shape)


def reduce(b, x, kind, axes):
    """A sum, maximum or minimum, which leaves dimensions of size 1."""
    if is_tosa(b, x):
        for axis in axes:
            name = "reduce_sum" if kind == "add" else f"reduce_{kind}"
            x = tosa(b, name, [x], resized(x.shape, axis, 1), f"axis = {axis} : i32")
        return x
    start = {"add": 0.0, "max": -math.inf, "min": math.inf}[kind]
    loops, body = loops_of(x.shape), f"%r = {OPS[kind][0]} %a0, %out : f32"
    if b.chance(0.4):
        index = ["0" if axis in axes else loop for axis, loop in enumerate(loops)]
        out = b.fill(start, [1 if axis in axes else size for axis, size in enumerate(x.shape)])
        return generic(b, loops, [(x, loops)], out, index, body)
    kept = [axis for axis in range(x.rank) if axis not in axes]
    out = b.fill(start, [x.shape[axis] for axis in kept])
    if b.style == "named":
        text = f"linalg.reduce ins({typed(x)}) outs({typed(out)}) dimensions = {list(axes)}"
        result = b.op(
            f"{text} (%a0: f32, %out: f32) {{\n{body}\nlinalg.yield %r : f32\n}}", out.shape
        )
    else:
        result = generic(b, loops, [(x, loops)], out, [loops[axis] for axis in kept], body)
    return unsqueeze(b, result, axes)


def tensors_in(formula):
    if isinstance(formula, Formula):
        return list(dict.fromkeys(v for part in formula.operands for v in tensors_in(part)))
    return [formula] if isinstance(formula, Value) else []


def compute(b, formula):
    """Evaluates a formula of numbers and of tensors of one rank, which broadcast."""
    if not isinstance(formula, Formula):
        return formula
    if b.style != "fused":
        formula = Formula(formula.op, *(compute(b, part) for part in formula.operands))
    if formula.op in ("add", "mul", "max", "min") and b.chance(0.3):
        formula = Formula(formula.op, *reversed(formula.operands))
    tensors = tensors_in(formula)
    columns = zip(*(value.shape for value in tensors), strict=True)
    shape = [next((size for size in sizes if not is_unit(size)), 1) for sizes in columns]
    if formula.op in OPS and is_tosa(b, *tensors) and (OPS[formula.op][1] or formula.op == "div"):
        return compute_in_tosa(b, formula, shape)
    if formula.op not in OPS or b.style in ("generic", "fused"):
        return compute_in_generic(b, formula, tensors, shape)
    operands = [
        broadcast(b, part, shape) if isinstance(part, Value) else b.fill(part, shape)
        for part in formula.operands
    ]
    if b.style == "arith":
        return b.op(f"{OPS[formula.op][0]} {', '.join(v.name for v in operands)} : $T", shape)
    out = b.operand(shape) if b.chance(0.1) else b.empty(shape)
    return b.op(f"linalg.{formula.op} ins({typed(*operands)}) outs({typed(out)}) -> $T", shape)


def compute_in_tosa(b, formula, shape):
    name = OPS[formula.op][1]
    operands = [
        part if isinstance(part, Value) else tosa_number(b, part, len(shape))
        for part in formula.operands
    ]
    if formula.op == "div":
        name, operands[1] = "mul", tosa(b, "reciprocal", operands[1:], operands[1].shape)
    if name == "mul":
        operands.append(tosa_number(b, 0, element="i8"))
    return tosa(b, name, operands, shape)


def compute_in_generic(b, formula, tensors, shape):
    """Also knows `where(c, x, y)`, which is `x` where `c` is true or positive."""
    lines = []

    def write(part, name=None):
        if isinstance(part, Value):
            return f"%a{tensors.index(part)}"
        if not isinstance(part, Formula):
            return b.number(part)
        operands = list(map(write, part.operands))
        name = name or f"%s{len(lines)}"
        if part.op == "where" and getattr(part.operands[0], "element", "f32") == "f32":
            lines.append(f"{name}c = arith.cmpf ogt, {operands[0]}, {b.number(0.0)} : f32")
            operands[0] = f"{name}c"
        op = "arith.select" if part.op == "where" else OPS[part.op][0]
        lines.append(f"{name} = {op} {', '.join(operands)} : f32")
        return name

    write(formula, "%r")
    ins, loops = [read_as(b, value, shape) for value in tensors], loops_of(shape)
    return generic(b, loops, ins, b.empty(shape), loops, "\n".join(lines))
