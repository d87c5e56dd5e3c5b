
// The data of Page.cpp, as one list of ops.

const data = JSON.parse(byId("data").textContent);

/** JSON has no NaN or infinity, so they come as words. */
const readNumber = (value) => ({ inf: Infinity, "-inf": -Infinity, nan: NaN })[value] ?? value;
const FIGURES = "min max squares operandMagnitude errorAtResults addedError share wideSeconds narrowSeconds".split(" ");

/** The largest value and the smallest normal one. */
const LIMITS = {
  f16: { largest: 65504, smallest: 2 ** -14 },
  bf16: { largest: (2 - 2 ** -7) * 2 ** 127, smallest: 2 ** -126 },
  f32: { largest: (2 - 2 ** -23) * 2 ** 127, smallest: 2 ** -126 },
}[data.type];

/** Under f32, a model may still hold narrow types of its own. */
const NARROW = data.type === "f32" ? "16-bit" : data.type;
const PRECISIONS = { narrow: NARROW, mixed: `${NARROW}+f32`, wide: "f32", none: "no floats" };

const isMove = (op) => op.kind === "cast" || op.kind === "reorder";
const isBorder = (op) => op.kind === "argument" || op.kind === "result";
const getTone = (op) => (isMove(op) ? "cast" : op.precision);

/** A position keeps its file's name, and loses the folders. */
const dropFolders = (place) => (/:\d+:\d+$/.test(place) ? place.slice(place.lastIndexOf("/") + 1) : place);

/** "tensor<2x3xf32>" as "2x3xf32". */
const briefType = (type) => type.replace(/^tensor<(.*)>$/, "$1");
const getElementType = (type = "") => /([a-wyz][a-wyz0-9]*)>?$/.exec(type)?.[1] ?? "";

function getLabel(op) {
  if (isMove(op)) {
    const [from, to] = [op.operands[0], op.results[0]].map(getElementType);
    return `${op.kind} ${from === to ? to : `${from} → ${to}`}`;
  }
  if (op.op === "linalg.generic" && op.steps.length) return op.steps.join(", ");
  const label = [op.op.replace(/^(dnn|linalg|tensor)\./, ""), ...op.steps].join("+");
  return op.parts.length > 1 ? `${label} ×${op.parts.length}` : label;
}

/** The figures of an op, from those of the ops that were merged into it. */
function combineFigures(parts) {
  if (!parts.length) return {};
  const finite = sumOf(parts, (part) => part.elements - part.nonFinite);
  const ranged = parts.filter((part) => part.min <= part.max);
  return {
    share: sumOf(parts, (part) => part.share),
    addedError: maxOf(parts, (part) => part.addedError),
    largest: ranged.length ? maxOf(ranged, (part) => Math.max(-part.min, part.max)) : undefined,
    rms: Math.sqrt(sumOf(parts, (part) => part.squares) / finite),
    overflows: sumOf(parts, (part) => part.operandOverflows + part.resultOverflows),
    wideSeconds: sumOf(parts, (part) => part.wideSeconds),
    seconds: sumOf(parts, (part) => (part.switched ? part.narrowSeconds : part.wideSeconds)),
  };
}

/** An op that was measured, but that later passes absorbed or hoisted. */
function makeAbsentOp(part) {
  const precision = part.switched ? "narrow" : "wide";
  return { ...part, kind: "absent", precision, steps: [], from: [], decisions: [], parts: [] };
}

/** The graph's nodes come first, each after those that it reads. */
function readOps() {
  const all = data.nodes.map((node) => ({ ...node, decisions: [], parts: [] }));
  for (const decision of data.decisions) all[decision.node].decisions.push(decision);
  for (const part of data.figures) {
    for (const key of FIGURES) part[key] = readNumber(part[key]);
    const matters = part.share !== 0 || part.addedError !== 0 || part.operandOverflows + part.resultOverflows > 0;
    if (part.node === null && matters) part.node = all.push(makeAbsentOp(part)) - 1;
    all[part.node]?.parts.push(part);
  }
  all.forEach((op, index) => {
    Object.assign(op, combineFigures(op.parts), { index, label: getLabel(op), name: dropFolders(op.location) });
    op.inputs = op.from.map((source) => all[source]);
    op.readers = [];
    for (const input of op.inputs) input.readers.push(op);
    if (!op.decisions.length) op.decisions = op.parts.filter((part) => part.reason);
    op.reason = [...new Set(op.decisions.map((decision) => decision.reason))].join(", ");
    op.text = [op.op, op.label, op.location, op.reason, ...op.places].join("\n").toLowerCase();
  });
  return all;
}

const ops = readOps();
const nodes = ops.slice(0, data.nodes.length);
const firstOverflow = ops[data.figures[data.firstOverflow]?.node];

/** The op with the largest share of the error, if any has one. */
const worstOp = ops.reduce((worst, op) => (op.share > (worst?.share ?? 0) ? op : worst), undefined);
