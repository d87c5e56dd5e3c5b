
// The graph, its overview and its legend. Only what is in sight is painted.

/** Traces a node around the origin. Its shape tells its kind. */
function traceNode(context, kind, width, height) {
  const [x, y] = [width / 2, height / 2];
  const slant = Math.min(12, width / 5);
  const corners = {
    cast: [[-x, 0], [slant - x, -y], [x - slant, -y], [x, 0], [x - slant, y], [slant - x, y]],
    reorder: [[slant - x, -y], [x, -y], [x - slant, y], [-x, y]],
  }[kind];
  context.beginPath();
  if (corners) for (const corner of corners) context.lineTo(...corner);
  else context.roundRect(-x, -y, width, height, kind === "op" ? height / 8 : y);
  context.closePath();
}

/** The outline tells the precision without its colour: thick, dashed, thin or dotted. */
function paintShape(context, op, width, height) {
  const tone = getTone(op);
  traceNode(context, op.kind, width, height);
  context.fillStyle = color(`${tone}-fill`);
  context.fill();
  context.strokeStyle = color(tone);
  context.lineWidth = { narrow: 2.5, mixed: 2 }[tone] ?? 1;
  context.setLineDash({ mixed: [6, 3], none: [1, 2] }[tone] ?? []);
  context.stroke();
  context.setLineDash([]);
}

function paintWarning(context, x, y, size) {
  context.beginPath();
  for (const [dx, dy] of [[0, -1], [1.1, 0.8], [-1.1, 0.8]]) context.lineTo(x + dx * size, y + dy * size);
  context.fillStyle = color("danger");
  context.fill();
  if (size < 6) return;
  context.fillStyle = color("panel");
  context.fillRect(x - 1, y - size * 0.4, 2, size * 0.6);
  context.fillRect(x - 1, y + size * 0.35, 2, 2);
}

/** As much of `text` as fits `width` in the current font, from its start or its end. */
function fitText(context, text, width, keepsEnd) {
  for (let length = Math.min(text.length, 48); ; --length) {
    const cut = keepsEnd ? `…${text.slice(-length)}` : `${text.slice(0, length)}…`;
    const shown = length === text.length ? text : cut;
    if (length <= 1 || context.measureText(shown).width <= width) return shown;
  }
}

function paintCaption(context, node) {
  const x = NODE.width / 2 - (node.kind === "op" ? 8 : 15);
  const tag = isMove(node) || node.precision === "none" ? "" : PRECISIONS[node.precision];
  context.font = font(9.5);
  context.fillStyle = color("muted");
  context.textAlign = "right";
  context.fillText(tag, x, -3);
  const room = 2 * x - context.measureText(tag).width - 4;
  context.textAlign = "left";
  context.fillText((node.shownName ??= fitText(context, node.name, 2 * x, true)), -x, 12);
  context.font = font(11, 600);
  context.fillStyle = color("text");
  context.fillText((node.shownLabel ??= fitText(context, node.label, room, false)), -x, -3);
}

function paintNode(context, node, scale) {
  const { width, height } = NODE;
  context.globalAlpha = isDimmed(node) ? 0.25 : 1;
  if (scale < 0.2) {
    context.fillStyle = color(node.overflows ? "danger" : getTone(node));
    context.fillRect(node.x - width / 2, node.y - height / 2, Math.max(width, 2 / scale), Math.max(height, 1 / scale));
    return;
  }
  context.translate(node.x, node.y);
  paintShape(context, node, width, height);
  if (scale > 0.5) paintCaption(context, node);
  if (node.overflows) paintWarning(context, width / 2 - 2, 1 - height / 2, 9);
  context.translate(-node.x, -node.y);
}

/** Adds the edges from `source` to `readers` to the current path. */
function traceEdges(context, source, readers) {
  const half = NODE.height / 2;
  const bend = (fromX, fromY, x, y) => {
    context.moveTo(fromX, fromY);
    context.bezierCurveTo(fromX, y - 4, x, fromY + 2, x, y);
  };
  let laneEnd;
  for (const reader of readers) {
    const isNext = reader.layer === source.layer + 1;
    const fromX = isNext ? source.x : source.lane;
    const [fromY, y] = [reader.y - NODE.row + half, reader.y - half - 1];
    const x = reader.x + clamp((fromX - reader.x) / 3, -60, 60);
    bend(fromX, fromY, x, y);
    context.moveTo(x - 3, y - 4);
    context.lineTo(x, y);
    context.lineTo(x + 3, y - 4);
    if (!isNext) laneEnd = Math.max(laneEnd ?? 0, fromY);
  }
  if (laneEnd === undefined) return;
  const x = source.x + clamp((source.lane - source.x) / 3, -60, 60);
  bend(x, source.y + half, source.lane, source.y + NODE.row - half);
  context.lineTo(source.lane, laneEnd);
}

class GraphView {
  constructor() {
    this.layout = layOut();
    this.canvas = byId("graph");
    this.overview = byId("overview");
    /** The point of the layout that is in the middle of the canvas. */
    this.camera = { x: 0, y: this.canvas.clientHeight / 2 - NODE.row, scale: 1 };
    this.painters = [
      makePainter(this.canvas, (...area) => this.paint(...area)),
      makePainter(this.overview, (...area) => this.paintOverview(...area)),
    ];
    this.addPointer();
    this.addControls();
    const edges = sumOf(nodes, (node) => node.inputs.length);
    byId("graph-size").textContent = `${plural(nodes.length, "node")}, ${plural(edges, "edge")}`;
  }

  redraw() {
    for (const redraw of this.painters) redraw();
  }

  onSearch() {
    this.redraw();
  }

  onSelect(op, origin) {
    if (op.kind === "absent" || origin === "pointer") return this.redraw();
    const { x, y, scale } = this.camera;
    if (scale <= 0.5) return this.moveTo(op.x, op.y, 1);
    const [reachX, reachY] = [this.canvas.clientWidth, this.canvas.clientHeight].map((size) => size / 2 / scale);
    const slack = Math.max(0, reachX - NODE.column / 2);
    const wantedX = origin === "keys" ? x : 0;
    this.moveTo(clamp(wantedX, op.x - slack, op.x + slack), Math.abs(op.y - y) < reachY - NODE.row ? y : op.y);
  }

  getFittingScale() {
    const { width, height } = this.layout;
    return Math.min(1, 0.95 * Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height));
  }

  moveTo(x, y, scale = this.camera.scale) {
    const { width, height } = this.layout;
    this.camera = { x: clamp(x, -width / 2, width / 2), y: clamp(y, 0, height), scale };
    this.redraw();
  }

  panBy(dx, dy) {
    const { x, y, scale } = this.camera;
    this.moveTo(x + dx / scale, y + dy / scale);
  }

  /** The point `fixed` stays where it is on the screen. */
  zoomBy(factor, fixed = this.camera) {
    const { x, y, scale: old } = this.camera;
    const scale = clamp(old * factor, Math.min(0.5, this.getFittingScale()), 3);
    this.moveTo(fixed.x + ((x - fixed.x) * old) / scale, fixed.y + ((y - fixed.y) * old) / scale, scale);
  }

  locate(event) {
    const { x, y, scale } = this.camera;
    return {
      x: x + (event.offsetX - this.canvas.clientWidth / 2) / scale,
      y: y + (event.offsetY - this.canvas.clientHeight / 2) / scale,
    };
  }

  findNode(event) {
    const { x, y } = this.locate(event);
    const slack = 2 / this.camera.scale;
    return this.layout.layers[Math.round(y / NODE.row)]?.find(
      (node) => Math.abs(node.x - x) <= NODE.width / 2 + slack && Math.abs(node.y - y) <= NODE.height / 2 + slack,
    );
  }

  addPointer() {
    const { canvas, overview } = this;
    let last, travel;
    for (const target of [canvas, overview]) {
      target.addEventListener("pointerdown", (event) => {
        target.setPointerCapture(event.pointerId);
        [last, travel] = [event, 0];
      });
    }
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const [dx, dy] = [last.clientX - event.clientX, last.clientY - event.clientY];
      [last, travel] = [event, travel + Math.hypot(dx, dy)];
      this.panBy(dx, dy);
    });
    canvas.addEventListener("click", (event) => travel < 5 && select(this.findNode(event), "pointer"));
    const onWheel = (event) => {
      event.preventDefault();
      const unit = event.deltaMode ? 20 : 1;
      if (event.ctrlKey || event.metaKey) this.zoomBy(2 ** ((-event.deltaY * unit) / 250), this.locate(event));
      else this.panBy(event.deltaX * unit, event.deltaY * unit);
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    for (const type of ["pointerdown", "pointermove"]) {
      overview.addEventListener(type, (event) => {
        if (event.buttons) this.moveTo(this.camera.x, (event.offsetY / overview.clientHeight) * this.layout.height);
      });
    }
    addTooltip(canvas, (event) => {
      const node = this.findNode(event);
      return node && `${shorten(node.label, 80)}\n${shorten(node.name, 160)}\n${node.reason}`.trim();
    });
  }

  /** Down and up follow the shortest edge. Left and right stay in the layer. */
  step(dx, dy) {
    const node = state.selected;
    if (node?.layer === undefined) return select(nodes[0], "keys");
    const layer = this.layout.layers[node.layer];
    const getDistance = (other) => Math.abs(other.y - node.y) * 1e6 + Math.abs(other.x - node.x);
    const linked = [...(dy > 0 ? node.readers : node.inputs)].sort((a, b) => getDistance(a) - getDistance(b));
    select(dx ? layer[layer.indexOf(node) + dx] : linked[0], "keys");
  }

  addControls() {
    const arrow = (dx, dy) => (event) => (event.shiftKey ? this.panBy(120 * dx, 120 * dy) : this.step(dx, dy));
    const zoomIn = () => this.zoomBy(1.4);
    const zoomOut = () => this.zoomBy(1 / 1.4);
    const fit = () => this.moveTo(0, (this.layout.height - NODE.row) / 2, this.getFittingScale());
    addKeys(this.canvas, {
      ArrowDown: arrow(0, 1), ArrowUp: arrow(0, -1), ArrowLeft: arrow(-1, 0), ArrowRight: arrow(1, 0),
      Home: () => select(nodes[0], "keys"), End: () => select(nodes.at(-1), "keys"),
      "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit,
    });
    byId("zoom-in").addEventListener("click", zoomIn);
    byId("zoom-out").addEventListener("click", zoomOut);
    byId("zoom-fit").addEventListener("click", fit);
  }

  paint(context, width, height) {
    const { x, y, scale } = this.camera;
    const [reachX, reachY] = [width / 2 / scale + NODE.column, height / 2 / scale + NODE.row];
    context.translate(width / 2 - x * scale, height / 2 - y * scale);
    context.scale(scale, scale);

    context.strokeStyle = color("edge");
    context.lineWidth = Math.max(1.2, 0.5 / scale);
    // From afar, edges are thinner than a pixel and cost the most.
    for (const node of scale < 0.08 ? [] : nodes) {
      if (node.y > y + reachY || node.lastLayer * NODE.row < y - reachY) continue;
      const isInSight = (reader) =>
        reader.layer === node.lastLayer && node.lane !== undefined
          ? true
          : Math.abs(reader.y - y) <= reachY &&
            Math.min(node.lane ?? node.x, node.x, reader.x) <= x + reachX &&
            Math.max(node.lane ?? node.x, node.x, reader.x) >= x - reachX;
      context.beginPath();
      traceEdges(context, node, node.readers.filter(isInSight));
      context.stroke();
    }
    const chosen = state.selected?.layer === undefined ? null : state.selected;
    if (chosen) {
      context.beginPath();
      traceEdges(context, chosen, chosen.readers);
      for (const input of chosen.inputs) traceEdges(context, input, [chosen]);
      context.strokeStyle = color("accent");
      context.lineWidth = Math.max(1.8, 1 / scale);
      context.stroke();
    }
    for (const node of nodes) {
      if (Math.abs(node.y - y) <= reachY && Math.abs(node.x - x) <= reachX) paintNode(context, node, scale);
    }
    if (!chosen) return;
    const margin = Math.max(10, 8 / scale);
    context.globalAlpha = 1;
    context.translate(chosen.x, chosen.y);
    traceNode(context, chosen.kind, NODE.width + margin, NODE.height + margin);
    context.strokeStyle = color("accent");
    context.lineWidth = Math.max(2, 1.5 / scale);
    context.stroke();
  }

  /** The whole model as a strip, with each row of pixels divided among its nodes' colours. */
  paintOverview(context, width, height) {
    const { layers } = this.layout;
    const rowCount = Math.min(layers.length, Math.floor(height));
    const rows = Array.from({ length: rowCount }, () => []);
    for (const node of nodes) rows[Math.floor((node.layer * rowCount) / layers.length)].push(node);
    const rowHeight = height / rowCount;
    rows.forEach((row, index) => {
      let x = 10;
      for (const tone of ["narrow", "mixed", "cast", "wide", "none"]) {
        const part = (14 * sumOf(row, (node) => getTone(node) === tone && !isDimmed(node))) / row.length;
        context.fillStyle = color(tone);
        if (part > 0) context.fillRect(x, Math.floor(index * rowHeight), part, Math.ceil(rowHeight));
        x += part;
      }
      if (row.some((node) => node.overflows)) paintWarning(context, 5, (index + 0.5) * rowHeight, 4);
    });
    const factor = height / this.layout.height;
    const size = clamp((this.canvas.clientHeight / this.camera.scale) * factor, 4, height - 2);
    context.strokeStyle = color("accent");
    context.lineWidth = 1.5;
    context.strokeRect(7, clamp(this.camera.y * factor - size / 2, 1, height - size - 1), width - 10, size);
  }
}

function makeLegend() {
  const shape = (kind, precision) => (context) => paintShape(context, { kind, precision }, 21, 13);
  const entries = [
    ...Object.entries(PRECISIONS).map(([precision, name]) => [name, shape("op", precision)]),
    ["cast", shape("cast")],
    ["reorder", shape("reorder")],
    ["overflows", (context) => paintWarning(context, 4, 0, 7.5)],
  ];
  const painters = entries.map(([name, paint]) => {
    const canvas = element("canvas", { "aria-hidden": true });
    byId("legend").append(element("li", {}, canvas, name));
    return makePainter(canvas, (context, width, height) => {
      context.translate(width / 2, height / 2);
      paint(context);
    });
  });
  return { redraw: () => painters.forEach((redraw) => redraw()) };
}
