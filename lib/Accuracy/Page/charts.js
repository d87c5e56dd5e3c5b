
// Charts with a bar for each measured op, in the order of the graph.

const measuredOps = ops.filter((op) => op.parts.length);
const PLOT = { left: 52, top: 9, bottom: 6 };

/** A scale has `ticks`, and places a value between 0 and 1. */
function makeLinearScale(values) {
  const most = Math.max(0, maxOf(values.filter(Number.isFinite), (value) => value)) || 1;
  const unit = 10 ** Math.floor(Math.log10(most));
  const top = unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= most) ?? 10);
  return { ticks: [0, top / 2, top], place: (value) => value / top };
}

function makeLogScale(values) {
  const powers = values.filter((value) => value > 0 && value < Infinity).map(Math.log10);
  const high = powers.length ? Math.floor(maxOf(powers, (power) => power)) + 1 : 0;
  const least = powers.length ? Math.ceil(-maxOf(powers, (power) => -power)) - 1 : -2;
  const step = Math.ceil((high - least) / 2);
  return {
    ticks: [2, 1, 0].map((steps) => Number(`1e${high - steps * step}`)),
    place: (value) => 1 + (Math.log10(value) - high) / (2 * step),
  };
}

/** The limits of the type that are near enough to the values to share their scale. */
function findNearLimits() {
  const limits = [];
  if (measuredOps.some((op) => op.largest > LIMITS.largest / 1e6)) {
    limits.push({ value: LIMITS.largest, name: `largest ${data.type}` });
  }
  if (measuredOps.some((op) => op.rms > 0 && op.rms < LIMITS.smallest * 1e4)) {
    limits.push({ value: LIMITS.smallest, name: `smallest normal ${data.type}` });
  }
  return limits;
}

/** A bar goes from `low` or the axis to `high`, with a dash at `mark`. */
function listCharts() {
  const limits = findNearLimits();
  const farNote = limits.length ? "" : `; ${data.type} goes up to ${formatNumber(LIMITS.largest)}`;
  return [
    { title: "Share of the error", note: "at the results", high: "share", format: formatPercent },
    { title: "Added error", note: "relative, in the op's own result", high: "addedError", isLog: true },
    { title: "Range", note: `from RMS to largest magnitude${farNote}`, high: "largest", low: "rms", isLog: true, limits },
    { title: "Time", note: "on this CPU; a dash marks f32", high: "seconds", mark: "wideSeconds", format: formatSeconds },
  ].map((chart) => ({ format: formatNumber, limits: [], ...chart }));
}

class ChartView {
  constructor(chart) {
    this.chart = chart;
    const values = [chart.high, chart.low, chart.mark].flatMap((key) => measuredOps.map((op) => op[key]));
    this.scale = (chart.isLog ? makeLogScale : makeLinearScale)(values.concat(chart.limits.map((limit) => limit.value)));

    const label = `${chart.title}, by op. Left and right go from op to op.`;
    this.canvas = element("canvas", { tabindex: 0, role: "application", "aria-label": label });
    this.cursor = element("div", { class: "cursor", hidden: "" });
    const caption = element("figcaption", {}, element("h2", {}, chart.title), element("span", { class: "note" }, chart.note));
    byId("charts").append(element("figure", {}, caption, element("div", { class: "stage" }, this.canvas, this.cursor)));
    this.redraw = this.onSearch = makePainter(this.canvas, (...area) => this.paint(...area));

    this.canvas.addEventListener("click", (event) => select(this.findOp(event)));
    addTooltip(this.canvas, (event) => {
      const op = this.findOp(event);
      return op && `${chart.format(op[chart.high])}: ${shorten(op.label, 80)}\n${shorten(op.name, 160)}`;
    });
    addKeys(this.canvas, {
      ArrowRight: () => select(measuredOps.find((op) => op.index > (state.selected?.index ?? -1))),
      ArrowLeft: () => select(measuredOps.findLast((op) => op.index < (state.selected?.index ?? Infinity))),
    });
  }

  /** The cursor is an element, so that thousands of bars need not be painted again. */
  onSelect(op) {
    const position = measuredOps.indexOf(op);
    this.cursor.hidden = position < 0;
    this.cursor.style.left = `calc(${PLOT.left}px + (100% - ${PLOT.left}px) * ${(position + 0.5) / measuredOps.length})`;
  }

  /** NaN is as bad as infinity, and both go to the top. */
  getHeight(op, key = this.chart.high) {
    if (op[key] === undefined) return 0;
    return Number.isNaN(op[key]) ? 1 : clamp(this.scale.place(op[key]), 0, 1);
  }

  /** The tallest bar near the pointer, since many may share a pixel. */
  findOp(event) {
    const step = (this.canvas.clientWidth - PLOT.left) / measuredOps.length;
    const slack = step < 4 ? 2 : 0;
    const [first, last] = [-slack, slack].map((dx) => Math.floor((event.offsetX + dx - PLOT.left) / step));
    const near = measuredOps.slice(Math.max(0, first), Math.max(0, last + 1));
    return near.sort((a, b) => this.getHeight(b) - this.getHeight(a))[0];
  }

  paint(context, width, height) {
    const { chart, scale } = this;
    const getY = (part) => height - PLOT.bottom - part * (height - PLOT.top - PLOT.bottom);
    const step = (width - PLOT.left) / measuredOps.length;
    const barWidth = clamp(step * 0.75, 1, 28);
    const getX = (position) => PLOT.left + (position + 0.5) * step;
    const fill = (name, ...box) => {
      context.fillStyle = color(name);
      context.fillRect(...box);
    };
    const paintBar = (name, position, low, high) =>
      fill(name, getX(position) - barWidth / 2, getY(high), barWidth, Math.max(1.5, getY(low) - getY(high)));

    context.font = font(10);
    context.textAlign = "right";
    for (const tick of scale.ticks) {
      const y = Math.round(getY(scale.place(tick)));
      fill("rule", PLOT.left, y, width, 1);
      context.fillStyle = color("muted");
      context.fillText(chart.format(tick), PLOT.left - 5, y + 4);
    }
    measuredOps.forEach((op, position) => {
      const [value, high] = [op[chart.high], this.getHeight(op)];
      if (value === undefined || value === 0) return;
      context.globalAlpha = isDimmed(op) ? clamp(0.15 * step, 0.015, 0.15) : 1;
      const isBad = !Number.isFinite(value) || (chart.low && op.overflows);
      paintBar(isBad ? "danger" : getTone(op), position, chart.low ? this.getHeight(op, chart.low) : 0, high);
      if (chart.mark) paintBar("accent", position, ...Array(2).fill(this.getHeight(op, chart.mark)));
      if (isBad) paintWarning(context, getX(position), getY(high) - 4, 4);
    });
    context.globalAlpha = 1;
    context.textAlign = "left";
    for (const { value, name } of chart.limits) {
      const y = Math.round(getY(scale.place(value)));
      for (let x = PLOT.left; x < width; x += 7) fill("danger", x, y, 4, 1);
      context.fillText(`${name}: ${formatNumber(value)}`, PLOT.left + 3, y < 12 ? y + 11 : y - 3);
    }
  }
}
