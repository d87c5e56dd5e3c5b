"""Steps that the compiler turns into primitives, and near misses of them.

A step takes the builder and a value, and returns a value. Weights are scaled to keep
magnitudes near 1.
"""

import math

import spellings as s
from builder import Formula as F
from builder import is_static, typed

MULTIPLY_ADD = "%p = arith.mulf %a0, %a1 : f32\n%r = arith.addf %out, %p : f32"
NAMED_PRODUCTS = {
    "ak,kn,an": "matmul",
    "abk,akn,abn": "batch_matmul",
    "ak,k,a": "matvec",
    "k,kn,n": "vecmat",
    "abk,ak,ab": "batch_matvec",
}
# The layouts in each name say all there is to know about the op.
CONVOLUTIONS = {
    "first": """conv_1d_ncw_fcw depthwise_conv_1d_ncw_cw conv_2d_nchw_fchw conv_2d_nchw_fchw
        conv_2d_nchw_fchw depthwise_conv_2d_nchw_chw conv_2d_ngchw_gfchw conv_2d_ngchw_fgchw
        conv_3d_ncdhw_fcdhw depthwise_conv_3d_ncdhw_cdhw""",
    "last": """conv_1d_nwc_wcf depthwise_conv_1d_nwc_wc conv_2d_nhwc_hwcf conv_2d_nhwc_fhwc
        conv_2d_nhwc_hwcf depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwcm
        conv_2d_nhwgc_gfhwc conv_3d_ndhwc_dhwcf depthwise_conv_3d_ndhwc_dhwc""",
}


def divisor(b, size):
    b.require(is_static([size]))
    return b.pick(*(d for d in range(1, size + 1) if size % d == 0))


def scaled_weights(b, shape, terms):
    return b.weights(shape, -math.sqrt(3 / terms), math.sqrt(3 / terms))


def accumulator(b, shape, channels):
    """What a product starts from: zero, a bias, another number or a whole tensor."""
    kind = b.pick("zero", "zero", "zero", "bias", "bias", "number", "tensor")
    if kind == "bias" and shape:
        axes = channels if b.chance(0.8) else [b.random.randrange(len(shape))]
        return s.broadcast(b, s.along(b, shape, axes), shape)
    return b.operand(shape) if kind == "tensor" else b.fill(0.5 * (kind == "number"), shape)


def contract(b, formula, x, y, has_bias=False):
    """A product by a formula such as `ak,kn,an`."""
    left, right, index = formula.split(",")
    sizes = dict(zip(left + right, x.shape + y.shape, strict=True))
    b.charge(*sizes.values())
    shape = [sizes[loop] for loop in index]
    if formula == "abk,akn,abn" and s.is_tosa(b, x, y):
        return s.tosa(b, "matmul", [x, y, s.tosa_number(b, 0.0), s.tosa_number(b, 0.0)], shape)
    channels = [index.index("n")] if "n" in index else []
    out = accumulator(b, shape, channels) if has_bias else b.fill(0.0, shape)
    operands = f"ins({typed(x, y)}) outs({typed(out)}) -> $T"
    if formula in NAMED_PRODUCTS and b.chance(0.7):
        return b.op(f"linalg.{NAMED_PRODUCTS[formula]} {operands}", shape)
    loops = [*index, *(loop for loop in sizes if loop not in index)]
    if b.chance(0.3):
        b.random.shuffle(loops)
    if len(loops) > len(index) and b.chance(0.2):
        maps = s.affine_maps(loops, [left, right, index])
        return b.op(f"linalg.contract indexing_maps = {maps} {operands}", shape)
    return s.generic(b, loops, [(x, left), (y, right)], out, list(index), MULTIPLY_ADD)


def linear(b, x, columns=None):
    b.require(x.rank >= 1)
    rows, terms, columns = "abcde"[: x.rank - 1], x.shape[-1], columns or b.size(x.shape[-1])
    b.require(len(rows) == x.rank - 1)
    form = b.pick("kn", "kn", "nk", "transposed", "batched")
    shape = [terms, columns] if form in ("kn", "batched") else [columns, terms]
    w = scaled_weights(b, shape, terms)
    if form == "transposed":
        w = s.transpose(b, w, [1, 0])
    right = "nk" if form == "nk" else "kn"
    if form == "batched" and x.rank == 3:
        w, right = s.broadcast(b, s.unsqueeze(b, w, [0]), [x.shape[0], *shape]), "akn"
    elif x.rank == 3 and is_static(x.shape) and b.chance(0.4):
        y = contract(b, f"ak,{right},an", s.merge(b, x, 0), w, has_bias=True)
        return s.split(b, y, 0, *x.shape[:2])
    return contract(b, f"{rows}k,{right},{rows}n", x, w, has_bias=True)


def product(b, x):
    """Any contraction: each dimension is a row, a batch or summed, in any order."""
    b.require(1 <= x.rank <= 5)
    left = "abcde"[: x.rank]
    sizes = dict(zip(left, x.shape, strict=True), n=b.size(), m=b.pick(1, 2, 3))
    roles = {loop: b.pick("row", "row", "batch", "sum", "sum") for loop in left}
    columns = b.pick("n", "n", "n", "nm", "")
    right = [*(loop for loop in left if roles[loop] != "row"), *columns]
    index = [*(loop for loop in left if roles[loop] != "sum"), *columns]
    for loops in (right, index):
        if b.chance(0.5):
            b.random.shuffle(loops)
    shape = [sizes[loop] for loop in right]
    terms = math.prod(sizes[loop] for loop in left if roles[loop] == "sum")
    y = scaled_weights(b, shape, terms) if b.chance(0.5) else b.operand(shape)
    operands = [(left, x), ("".join(right), y)][:: b.pick(1, -1)]
    formula = f"{operands[0][0]},{operands[1][0]},{''.join(index)}"
    result = contract(b, formula, operands[0][1], operands[1][1], has_bias=True)
    return s.compute(b, result * (1 / terms)) if terms > 64 else result


def gated(b, x):
    columns = b.size()
    return s.compute(b, activation(b, linear(b, x, columns)) * linear(b, x, columns))


class Window:
    """A window that slides over the dimensions `axes`."""

    def __init__(self, b, x, axes):
        self.axes, self.low, self.high = axes, [0] * x.rank, [0] * x.rank
        self.sizes, self.strides, self.dilations, self.counts = [], [], [], []
        is_square = b.chance(0.6)
        for axis in axes:
            if not is_square or axis == axes[0]:
                size, dilation = b.pick(1, 1, 2, 3, 3, 3, 4, 5, 7), b.pick(1, 1, 1, 1, 2, 3)
                span, stride = (size - 1) * dilation, b.pick(1, 1, 1, 2, 2, 3)
                same = span // 2, span - span // 2
                ends = b.pick(same, same, (0, 0), (b.pick(0, 1, 2, 3), b.pick(0, 1, 2, 3)))
                if b.keeps_shape:
                    stride, ends = 1, same
            self.low[axis], self.high[axis] = ends
            self.sizes.append(size)
            self.strides.append(stride)
            self.dilations.append(dilation)
            self.counts.append(
                b.derive("({}+{})//{}+1", x.shape[axis], sum(ends) - span - 1, stride)
            )

    def attributes(self):
        pairs = ("strides", self.strides), ("dilations", self.dilations)
        return ", ".join(f"{name} = dense<{v}> : tensor<{len(v)}xi64>" for name, v in pairs)

    def for_tosa(self, b, x, **more):
        """TOSA wants every element to be reached, so this cuts the others off."""
        pads = []
        for i, axis in enumerate(self.axes):
            reach = (self.counts[i] - 1) * self.strides[i] + (self.sizes[i] - 1) * self.dilations[i]
            high = reach + 1 - self.low[axis] - x.shape[axis]
            if high < 0:
                b.require(x.shape[axis] + high > 0)
                x = s.cut_along(b, x, axis, 0, x.shape[axis] + high)
            pads += [self.low[axis], max(high, 0)]
        arrays = {"pad": pads, "stride": self.strides, **more}
        return x, ", ".join(f"{name} = array<i64: {str(v)[1:-1]}>" for name, v in arrays.items())


def convolution(b, x):
    b.require(3 <= x.rank <= 5)
    layout = b.layout if b.chance(0.85) else b.pick("first", "last")
    if x.rank == 4 and s.is_tosa(b, x) and b.chance(0.8):
        return in_channels_last(b, x, layout, tosa_convolution)
    name = b.pick(*(name for name in CONVOLUTIONS[layout].split() if f"{x.rank - 2}d_" in name))
    source, filter_ = name.split("_")[-2:]
    channel = 1 if layout == "first" else x.rank - 1
    channels = x.shape[channel]
    if "g" in source:
        groups = divisor(b, channels)
        x = s.split(b, x, channel, groups, channels // groups)
    spatial = [letter for letter in source if letter in "dhw"]
    window = Window(b, x, [source.index(letter) for letter in spatial])
    sizes = dict(zip(source, x.shape, strict=True), m=b.pick(1, 2, 3))
    sizes["f"] = b.size(sizes["c"]) if "g" not in source else b.pick(sizes["c"], 1, 2, 3, 8)
    kernel = sizes | dict(zip(spatial, window.sizes, strict=True))
    sizes |= dict(zip(spatial, window.counts, strict=True))
    index = source.replace("c", "f") if "f" in filter_ else source + "m" * ("m" in filter_)
    shape = [sizes[letter] for letter in index]
    terms = math.prod(window.sizes) * (sizes["c"] if "f" in filter_ else 1)
    b.charge(*shape, terms)
    x = s.pad(b, x, window.low, window.high, 0.0 if b.chance(0.9) else 0.25)
    w = scaled_weights(b, [kernel[letter] for letter in filter_], terms)
    out = accumulator(b, shape, [i for i, letter in enumerate(index) if letter in "gfcm"])
    operands = f"ins({typed(x, w)}) outs({typed(out)})"
    y = b.op(f"linalg.{name} {{{window.attributes()}}} {operands} -> $T", shape)
    y = s.merge(b, y, channel) if "g" in index or "m" in index else y
    return batch_norm(b, y, channel) if b.chance(0.4) else y


def in_channels_last(b, x, layout, step):
    if layout == "last":
        return step(b, x)
    return s.transpose(b, step(b, s.transpose(b, x, [0, 2, 3, 1])), [0, 3, 1, 2])


def tosa_convolution(b, x):
    window, channels, zero = Window(b, x, [1, 2]), x.shape[3], s.tosa_number(b, 0.0)
    x, attributes = window.for_tosa(b, x, dilation=window.dilations)
    area = math.prod(window.sizes)

    def apply(name, x, w, bias):
        shape = [x.shape[0], *window.counts, bias.shape[0]]
        return s.tosa(b, name, [x, w, bias, zero, zero], shape, f"{attributes}, acc_type = f32")

    if b.chance(0.3):
        copies = b.pick(1, 1, 2)
        b.charge(x.shape[0], *window.counts, area, channels, copies)
        w = scaled_weights(b, [*window.sizes, channels, copies], area)
        y = apply("depthwise_conv2d", x, w, b.weights([channels * copies]))
    else:
        groups = b.pick(*(count for count in (1, 1, 1, 2, 3) if channels % count == 0))
        width, filters = channels // groups, b.size(channels // groups)
        b.charge(x.shape[0], *window.counts, area, channels, filters)
        w = scaled_weights(b, [groups * filters, *window.sizes, width], area * width)
        bias, parts = b.weights([groups * filters]), []
        for group in range(groups):
            # Now and then the groups take their filters in another order.
            first = (group if b.chance(0.9) else groups - 1 - group) * filters
            weights = (s.cut_along(b, whole, 0, first, filters) for whole in (w, bias))
            parts.append(apply("conv2d", s.cut_along(b, x, 3, group * width, width), *weights))
        y = s.concatenate(b, parts, 3) if groups > 1 else parts[0]
    return batch_norm(b, y, 3) if b.chance(0.4) else y


def pool(b, x):
    b.require(x.rank in (3, 4))
    if x.rank == 4 and s.is_tosa(b, x):
        return in_channels_last(b, x, b.layout, tosa_pool)
    layout = {"first": "nchw", "last": "nhwc"}[b.layout].replace("h", "h" * (x.rank - 3))
    window = Window(b, x, [i for i, letter in enumerate(layout) if letter in "hw"])
    shape = list(x.shape)
    for axis, count in zip(window.axes, window.counts, strict=True):
        shape[axis] = count
    b.charge(*shape, *window.sizes)

    def slide(kind, x, start, border):
        x = s.pad(b, x, window.low, window.high, border)
        operands = f"ins({typed(x, b.empty(window.sizes))}) outs({typed(b.fill(start, shape))})"
        text = f"linalg.pooling_{layout}_{kind} {{{window.attributes()}}} {operands} -> $T"
        return b.op(text, shape)

    # A window of padding alone would give an infinity, or divide by zero.
    meets_image = all(
        any(0 <= at * stride + i * dilation - window.low[axis] < x.shape[axis] for i in range(size))
        for axis, size, stride, dilation in zip(
            window.axes, window.sizes, window.strides, window.dilations, strict=True
        )
        for at in range(shape[axis])
    )
    if b.chance(0.5):
        start = b.pick(-math.inf, -math.inf, -3.4028234e38, 0.0)
        return slide("max", x, start, start if meets_image and b.chance(0.8) else 0.0)
    total, area = slide("sum", x, 0.0, b.pick(0.0, 0.0, 0.0, 0.5)), float(math.prod(window.sizes))
    if meets_image and b.chance(0.3):
        return s.compute(b, total / slide("sum", b.fill(1.0, x.shape), 0.0, 0.0))
    return s.compute(b, b.pick(total / area, total * (1 / area), total / (area + 1)))


def tosa_pool(b, x):
    window = Window(b, x, [1, 2])
    b.require(window.dilations == [1, 1])
    b.require(max(window.low + window.high) < min(window.sizes))
    x, attributes = window.for_tosa(b, x, kernel=window.sizes)
    shape, zero = [x.shape[0], *window.counts, x.shape[3]], s.tosa_number(b, 0.0)
    b.charge(*shape, *window.sizes)
    if b.chance(0.5):
        return s.tosa(b, "max_pool2d", [x], shape, attributes)
    return s.tosa(b, "avg_pool2d", [x, zero, zero], shape, f"{attributes}, acc_type = f32")


def batch_norm(b, x, channel=None):
    b.require(x.rank >= 1)
    if channel is None or b.chance(0.15):
        channel = b.random.randrange(x.rank)
    mean, scale, shift = (s.along(b, x.shape, [channel]) for _ in range(3))
    variance = s.along(b, x.shape, [channel], 0.3, 1.5) + b.pick(1e-5, 1e-3, 0.1)
    formula = b.pick(
        (x - mean) / F("sqrt", variance) * scale + shift,
        (x - mean) * F("rsqrt", variance) * scale + shift,
        (mean - x) / variance - shift,
        x * scale + shift,
        (x + mean) * scale,
    )
    return s.compute(b, formula)


def activation(b, x):
    def clamp(value, low, high):
        return F("min", F("max", value, low), high)

    if s.is_tosa(b, x) and b.chance(0.3):
        bounds = f"min_val = {b.pick(0.0, -0.5)} : f32, max_val = {b.pick(6.0, 0.5)} : f32"
        return (
            s.tosa(b, "clamp", [x], x.shape, bounds)
            if b.chance(0.7)
            else s.tosa(b, "sigmoid", [x], x.shape)
        )
    # Constants that are this far off must not be taken for the usual ones.
    off = 1.0 if b.chance(0.8) else b.pick(1.02, 0.9, -1.0)
    logistic = F("div", 1.0, F("exp", F("negf", x)) + abs(off))
    cubic = (x + x * x * x * (0.044715 * off)) * math.sqrt(2 / math.pi)
    formula = b.pick(
        F("max", x, 1.0 - off),
        F("where", x, x, 0.0),
        F("where", x, x, x * b.pick(0.01, 0.2, 1.5, -1.0)),
        F("where", x, x, (F("exp", F("min", x, 0.0)) - 1.0) * off),
        F("max", x, x * b.pick(0.1, 2.0)),
        clamp(x, b.pick(0.0, -1.0, 0.75), b.pick(6.0, 0.5)),
        x * 0.5 * (F("erf", x * (off / math.sqrt(2))) + 1.0),
        x * (F("tanh", cubic) + 1.0) * 0.5,
        x * clamp(x + 3.0 * off, 0.0, 6.0) / 6.0,
        clamp(x / 6.0 + 0.5 * off, 0.0, 1.0),
        logistic,
        x * logistic,
        F(b.pick("tanh", "abs", "negf", "erf"), x),
        F(b.pick("log", "sqrt", "rsqrt"), F("abs", x) + 0.5),
        x * b.pick(0.5, -1.5) + b.pick(0.0, 0.25),
    )
    return s.compute(b, formula)


def share(b, value):
    """Now and then, offers a value from inside a formula to later steps and the results."""
    if b.chance(0.08):
        b.values.append(value)
    return value


def softmax(b, x, axis=None):
    b.require(x.rank >= 1)
    is_free = axis is None
    if is_free:
        axis = b.pick(x.rank - 1, b.random.randrange(x.rank))
    if b.style == "named" and x.rank > 1 and b.chance(0.4):
        operands = f"ins({typed(x)}) outs({typed(b.empty(x.shape))})"
        return b.op(f"linalg.softmax dimension({axis}) {operands} -> $T", x.shape)

    def axes():
        return [b.random.randrange(x.rank) if is_free and b.chance(0.1) else axis]

    if is_free and b.chance(0.2):
        z = s.compute(b, F("tanh", x) * 3.0)
    else:
        z = s.compute(b, x - s.reduce(b, x, "max", axes()))
    powers = share(b, s.compute(b, F("exp", z)))
    total = s.reduce(b, powers, "add", axes())
    if is_free and b.chance(0.3):
        return s.compute(b, b.pick(z - F("log", total), powers / (total + 1.0)))
    return s.compute(b, b.pick(powers / total, powers * F("div", 1.0, total)))


def layer_norm(b, x):
    b.require(x.rank >= 1)
    axes = list(range(x.rank))[-b.pick(1, 1, 1, 2) :]
    if b.chance(0.1):
        axes = [b.random.randrange(x.rank)]
    count = float(math.prod(x.shape[axis] for axis in axes))

    def mean(formula):
        total = s.reduce(b, s.compute(b, formula), "add", axes)
        size = count if b.chance(0.93) else count + 1
        return share(b, s.compute(b, b.pick(total / size, total * (1 / size))))

    if b.chance(0.3):
        x = share(b, s.compute(b, x + b.operand(x.shape)))
    kind, epsilon = b.pick("centred", "centred", "moments", "rms"), b.pick(1e-5, 1e-3, 0.1)
    if kind == "rms":
        centred, variance = x, mean(x * x)
    else:
        centre = mean(x)
        centred = share(b, s.compute(b, x - centre))
        variance = mean(centred * centred) if kind == "centred" else mean(x * x) - centre * centre
        # The difference of moments may round to less than zero.
        epsilon = epsilon if kind == "centred" else 0.1
    y = b.pick(centred / F("sqrt", variance + epsilon), centred * F("rsqrt", variance + epsilon))
    if b.chance(0.1):
        y = centred / (F("sqrt", F("abs", variance)) + 0.1)
    for op in ("mul", "add"):
        if b.chance(0.7):
            y = F(op, y, s.along(b, x.shape, axes if b.chance(0.9) else [0]))
    return s.compute(b, y)


def attention(b, x):
    b.require(2 <= x.rank <= 4)
    has_heads = x.rank == 3 and b.chance(0.6)
    if has_heads:
        heads, width = b.pick(1, 2, 3, 4), b.pick(1, 3, 4, 8, 16, 17)
        parts = [linear(b, x, heads * width) for _ in range(3)]
        q, k, v = (s.transpose(b, s.split(b, p, 2, heads, width), [0, 2, 1, 3]) for p in parts)
    else:
        q, k = x, b.operand(s.resized(x.shape, x.rank - 2, b.pick(x.shape[-2], b.size())))
        v = b.operand(s.resized(k.shape, x.rank - 1, b.size(x.shape[-1])))
    batch, last = "ad"[: q.rank - 2], q.rank - 1
    if b.chance(0.6):
        k = s.transpose(b, k, [*range(last - 1), last, last - 1])
        scores = contract(b, f"{batch}bk,{batch}kn,{batch}bn", q, k)
    else:
        scores = contract(b, f"{batch}bk,{batch}nk,{batch}bn", q, k)
    root = math.sqrt(q.shape[-1])
    scores = share(b, s.compute(b, b.pick(scores, scores / root, scores * (b.pick(1, -1) / root))))
    for _ in range(b.pick(0, 1, 1, 2)):
        scores = mask(b, scores)
    weights = share(b, softmax(b, scores, last))
    y = contract(b, f"{batch}bk,{batch}kn,{batch}bn", weights, v, has_bias=b.chance(0.15))
    return linear(b, s.merge(b, s.transpose(b, y, [0, 2, 1, 3]), 2), x.shape[2]) if has_heads else y


def mask(b, scores):
    """Every query still sees the first key."""
    shape = [b.pick(1, size) for size in scores.shape[:-1]] + [scores.shape[-1]]
    kind, hidden = b.pick("bias", "data", "causal"), b.pick(-math.inf, -3.4028234e38, -1e9, -5.0)
    if kind == "bias":
        return s.compute(b, scores + b.weights(shape))
    if kind == "data":
        array = b.uniform(shape) > -0.3
        array[..., 0] = True
        seen = b.argument(array, shape, "i1")
    else:
        shape[-2] = scores.shape[-2]
        loops = s.loops_of(shape)
        body = f"""%query = linalg.index {len(shape) - 2} : index
            %key = linalg.index {len(shape) - 1} : index
            %last = arith.addi %query, {b.number(b.pick(0, 0, 0, 1, 100), "index")} : index
            %r = arith.cmpi {b.pick("sle", "ule")}, %key, %last : index"""
        seen = s.generic(b, loops, [], b.empty(shape, "i1"), loops, body)
    # Two of the lowest f32 may add up to -inf, which is as good.
    return s.compute(
        b, b.pick(F("where", seen, scores, hidden), scores + F("where", seen, 0.0, hidden))
    )
