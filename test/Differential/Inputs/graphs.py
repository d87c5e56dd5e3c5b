"""Makes a random graph from a seed, out of layers, moves of data and control flow."""

import math
from dataclasses import dataclass

import layers
import numpy as np
import spellings as s
from builder import Builder, Formula, Value, is_static, listed, typed


def some_axis(b, x):
    b.require(x.rank >= 1)
    return b.random.randrange(x.rank)


def some_axes(b, x):
    return [axis for axis in range(x.rank) if b.chance(0.4)]


def binary(b, x):
    other = b.operand(x.shape) if b.chance(0.6) else s.along(b, x.shape, some_axes(b, x))
    return s.compute(b, Formula(b.pick("add", "add", "sub", "mul", "max", "min"), x, other))


def reduction(b, x):
    axes, kind = some_axes(b, x) or [some_axis(b, x)], b.pick("add", "add", "max", "min")
    y = s.reduce(b, x, kind, axes)
    if kind == "add":
        y = s.compute(b, y / float(math.prod(x.shape[axis] for axis in axes)))
    if b.chance(0.5):
        return s.compute(b, Formula(b.pick("sub", "mul"), x, layers.activation(b, y)))
    return s.squeeze(b, y, axes) if b.chance(0.5) else y


def transpose(b, x):
    b.require(x.rank >= 2)
    return s.transpose(b, x, b.random.sample(range(x.rank), x.rank))


def reshape(b, x):
    axis = some_axis(b, x)
    if axis + 1 < x.rank and b.chance(0.6):
        x = s.merge(b, x, axis)
        if b.chance(0.6):
            return x
    b.require(x.rank < 5)
    outer = layers.divisor(b, x.shape[axis])
    if is_static(x.shape) and b.chance(0.2):
        shape = b.random.sample(x.shape, x.rank)
        sizes = b.constant(np.array(shape, np.int64), "i64")
        return b.op(
            f"tensor.reshape {x.name}({sizes.name}) : ({x.type}, {sizes.type}) -> $T", shape
        )
    return s.split(b, x, axis, outer, x.shape[axis] // outer)


def broadcast(b, x):
    b.require(x.rank < 5)
    axis = b.random.randrange(x.rank + 1)
    x = s.unsqueeze(b, x, [axis])
    return s.broadcast(b, x, s.resized(x.shape, axis, b.size()))


def some_window(b, x):
    offsets, sizes, strides = [0] * x.rank, list(x.shape), [1] * x.rank
    for axis in some_axes(b, x) or [some_axis(b, x)]:
        offsets[axis], strides[axis] = b.random.randrange(x.shape[axis]) // 2, b.pick(1, 1, 2, 3)
        unused = offsets[axis] + b.pick(0, 0, 1, 2)
        sizes[axis] = b.derive("({}-{}-1)//{}+1", x.shape[axis], unused, strides[axis])
    return offsets, sizes, strides


def extract(b, x):
    return s.cut(b, x, *some_window(b, x))


def insert(b, x):
    window = some_window(b, x)
    part = layers.activation(b, s.cut(b, x, *window)) if b.chance(0.5) else b.operand(window[1])
    whole = x if b.chance(0.7) else b.operand(x.shape)
    place = " ".join(map(listed, window))
    text = f"tensor.insert_slice {part.name} into {whole.name}{place} : {part.type} into $T"
    return b.op(text, x.shape)


def concatenate(b, x):
    axis = some_axis(b, x)
    sizes = [b.pick(x.shape[axis], b.size()) for _ in range(b.pick(1, 1, 2))]
    parts = [x, *(b.operand(s.resized(x.shape, axis, size)) for size in sizes)]
    return s.concatenate(b, b.random.sample(parts, len(parts)), axis)


def rotate(b, x):
    """Swaps two parts, as a rotary embedding does with halves."""
    axis = b.pick(x.rank - 1, some_axis(b, x))
    size = x.shape[axis]
    b.require(is_static([size]) and size > 1)
    first = b.pick(size // 2, size // 2, 1)
    low, high = s.cut_along(b, x, axis, 0, first), s.cut_along(b, x, axis, first, size - first)
    turned = s.concatenate(b, [s.compute(b, b.pick(high, Formula("negf", high))), low], axis)
    return s.compute(b, x * s.along(b, x.shape, [axis]) + turned * s.along(b, x.shape, [axis]))


def pad(b, x):
    b.require(x.rank >= 1)
    low, high = ([b.pick(0, 0, 0, 1, 2) for _ in x.shape] for _ in range(2))
    return s.pad(b, x, low, high, b.pick(0.0, 0.0, -1.5))


def gather(b, x):
    axis = some_axis(b, x)
    count = b.size(x.shape[axis])
    array = b.numbers.integers(0, int(x.shape[axis]), count)
    indices = b.constant(array, "i64") if b.chance(0.3) else b.argument(array, [count], "i64")
    shape, loops = s.resized(x.shape, axis, count), s.loops_of(x.shape)
    body = [
        f"%{loop} = "
        + ("arith.index_cast %a0 : i64 to index" if i == axis else f"linalg.index {i} : index")
        for i, loop in enumerate(loops)
    ]
    body.append(
        f"%r = tensor.extract {x.name}[{', '.join(f'%{loop}' for loop in loops)}] : {x.type}"
    )
    return s.generic(b, loops, [(indices, [loops[axis]])], b.empty(shape), loops, "\n".join(body))


def residual(b, x):
    outer, b.keeps_shape = b.keeps_shape, True
    try:
        return s.compute(b, x + chain(b, x, b.pick(1, 2)))
    finally:
        b.keeps_shape = outer


def loop(b, x):
    b.require(b.depth < 2)
    starts = [x, b.operand(x.shape)][: b.pick(1, 1, 2)]
    states = [Value(b.fresh(x.type), x.shape) for _ in starts]
    with b.region(keeps_shape=True) as lines:
        b.values += states
        result = chain(b, states[0], b.pick(1, 2))
        # The second state trails the first.
        lines.append(f"scf.yield {typed(*[result, states[0]][: len(states)])}")
    zero, count, one = (b.number(n, "index") for n in (0, b.pick(0, 1, 2, 2, 3), 1))
    pairs = ", ".join(f"{v.name} = {start.name}" for v, start in zip(states, starts, strict=True))
    results = [Value(b.fresh(x.type), x.shape) for _ in starts]
    b.lines += [
        f"{', '.join(v.name for v in results)} = scf.for {b.fresh('index')} = {zero} to {count}"
        f" step {one} iter_args({pairs}) -> ({', '.join(v.type for v in results)}) {{",
        *lines,
        "}",
    ]
    b.values += results[1:]
    return results[0]


def branch(b, x):
    b.require(b.depth < 2)
    flag = b.argument(np.array(b.chance(0.5)), [], "i1")
    condition, arms = b.scalar(f"tensor.extract {flag.name}[] : {flag.type}", "i1"), []
    for _ in range(2):
        with b.region(keeps_shape=True) as lines:
            lines.append(f"scf.yield {typed(chain(b, x, b.pick(0, 1, 1, 2)))}")
        arms.append("\n".join(["{", *lines, "}"]))
    return b.op(f"scf.if {condition} -> $T {arms[0]} else {arms[1]}", x.shape)


def call(b, x):
    b.require(b.depth < 2)
    with b.region(b.keeps_shape) as lines:
        result = chain(b, x, b.pick(1, 2))
    return b.outline(lines, result)


COMMON_STEPS = [
    *[layers.activation, binary] * 3,
    *[reduction, transpose, reshape, broadcast, extract, insert, concatenate, pad, gather],
    *[residual, loop, branch, call, layers.product, layers.softmax, layers.batch_norm],
]
STEPS = {
    "image": [*COMMON_STEPS, *[layers.convolution] * 20, *[layers.pool] * 7],
    "sequence": [
        *COMMON_STEPS,
        *[layers.linear] * 7,
        *[layers.attention, layers.layer_norm] * 4,
        *[layers.gated, rotate],
    ],
    "any": [*COMMON_STEPS, layers.linear, layers.product, layers.layer_norm, layers.convolution],
}


def chain(b, x, count):
    while count:
        if b.chance(0.05):
            b.style = b.pick(*s.STYLES)
        source = b.pick(*b.values) if b.chance(0.1) and not b.keeps_shape else x
        if result := b.attempt(b.pick(*STEPS[b.theme]), source):
            b.values.append(x := result)
            count -= 1
    return x


def first_input(b):
    while True:
        if b.theme == "image":
            spatial = [
                b.pick(1, 2, 3, 4, 5, 7, 8, 9, 14, 17) for _ in range(b.pick(1, 2, 2, 2, 2, 3))
            ]
            channels = [b.size()]
            shape = [
                b.pick(1, 1, 2, 3),
                *(channels + spatial if b.layout == "first" else spatial + channels),
            ]
        elif b.theme == "sequence":
            shape = [*(b.pick(1, 2, 3) for _ in range(b.pick(0, 1, 1, 1, 2))), b.size(), b.size()]
        else:
            shape = [b.size() for _ in range(b.pick(1, 2, 2, 3, 3, 4))]
        if math.prod(shape) * 50 <= b.max_work:
            break
    name = b.fresh(None)
    if b.chance(0.25):
        axes = [axis for axis in range(len(shape)) if b.chance(0.6 if axis == 0 else 0.25)]
        sizes = "".join("?x" if axis in axes else f"{size}x" for axis, size in enumerate(shape))
        for axis in axes:
            text = f"tensor.dim {name}, {b.number(axis, 'index')} : tensor<{sizes}f32>"
            shape[axis] = b.dynamic(shape[axis], text)
    x = Value(name, tuple(shape))
    b.types[name] = x.type
    b.arguments.append((x, "", b.uniform(shape)))
    return x


@dataclass
class Graph:
    seed: int
    name: str
    text: str
    arguments: list  # Arrays.
    types: tuple  # The arguments' and the results', as text.


def make_graph(seed, max_steps=None):
    """With `max_steps`, the graph ends early, which helps to find the step at fault."""
    b = Builder(seed)
    b.theme, b.style = b.pick("image", "image", "sequence", "sequence", "any"), b.pick(*s.STYLES)
    b.layout = b.pick("first", "last")
    # A few are large enough for threads and for the kernels of large products.
    if b.chance(0.02):
        b.max_work = 4_000_000
    b.values.append(first_input(b))
    count = b.random.randint(1, 5)
    results = [chain(b, b.values[0], min(count, max_steps or count))]
    results += [b.pick(*b.values) for _ in range(b.pick(0, 0, 1, 2))]
    values, _, arrays = zip(*b.arguments, strict=True)
    return Graph(seed, b.name, b.finish(results), list(arrays), (typed(*values), typed(*results)))
