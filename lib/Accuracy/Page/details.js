
// The selected op, in words. docs/precision.md has the rules in full.

const REASONS = {
  allowed: "It is a contraction, or a policy allows it, and no safety rule holds it back.",
  cheaper: "Either type would do, and the narrow one moves fewer bytes.",
  "not-cheaper": "Narrowing it would cost as many bytes in casts as it saves, or more.",
  "no-allowed-op": "No path of following ops joins it to a narrowed contraction, so there is nothing to gain.",
  denied: "Its class keeps it in f32, as for exp, log, powers and sums, or as a policy says.",
  kept: "It keeps the type of the op that makes its operand.",
  pinned: "It is pinned to f32, in the IR or by a policy.",
  "unknown-op": "Nothing describes what this op computes, so it stays f32.",
  "fixed-type": "It has no narrow form, or its type is in a public signature.",
  "out-of-range": "It depends on a constant that would become infinite or zero in the narrow type.",
  integer: "It handles integers held in floats, which may be too large to be exact in the narrow type.",
  angle: "It is on the way from integers to a sine or a cosine, as in a rotary embedding.",
  index: "It computes a size, a position or a loop bound, which must be exact.",
  normalization: "It is part of a decomposed norm or softmax, between the square or exp and the division.",
  "loop-accumulator": "A loop updates this value from itself, so rounding errors would pile up.",
  "may-overflow": "It is on the way from a contraction to a norm, a softmax, a scale or a residual sum, where f16 may overflow.",
  residual: "It adds to the running sum that goes from norm to norm, which stays f32.",
  "exact-reader": "Its value goes on to a result, a discrete decision, a cast that you wrote or an unknown op, which reads it unrounded.",
  parameter: "It works on biases, norm parameters, statistics or weights, which are rounded at most once.",
  "wide-reader": "Another op reads its value in f32, and never gets a rounded copy.",
  "as-written": "There was nothing to decide: it has the types that it was written with.",
};

const CLASSES = {
  allow: "reads narrow operands and accumulates in f32",
  follow: "takes the cheaper type",
  deny: "reads and writes f32",
  keep: "has its producer's type",
};

/** For an op on which nothing was decided. */
const ROLES = {
  argument: "An argument of the function. It keeps its type.",
  result: "A result of the function. It keeps its type.",
  cast: "It converts a value between ops of different precisions.",
  reorder: "It changes a tensor's layout in memory, and its type in the same pass if that differs.",
  op: "No precision was chosen for it: it has the types of the values around it.",
};

const MAX_LISTED = 24;

/** Rows without a value are left out. */
const makeFacts = (rows) =>
  element("dl", {}, ...rows.flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : [])));

function makeLink(op, text = `${op.label} · ${op.name}`) {
  const link = element("button", { type: "button", class: "link" }, shorten(text, 42));
  link.title = shorten(text, 400);
  link.addEventListener("click", () => {
    // The link itself is about to go.
    byId("details").focus();
    select(op);
  });
  return link;
}

function listSome(items, make) {
  const rest = items.length - MAX_LISTED;
  const shown = items.slice(0, MAX_LISTED).flatMap(make);
  return rest > 0 ? [...shown, element("p", { class: "note" }, `and ${formatCount(rest)} more`)] : shown;
}

function explainDecisions(op) {
  const explained = new Map();
  for (const { reason, class: opClass, policy_line: line } of op.decisions) {
    const origin = line ? `, from line ${line} of the policy` : "";
    const about = `Class ${opClass}${CLASSES[opClass] ? `: ${CLASSES[opClass]}` : ""}${origin}.`;
    explained.set(reason + about, [element("b", {}, reason), `. ${REASONS[reason] ?? ""} ${about}`]);
  }
  const texts = explained.size ? [...explained.values()] : [[ROLES[op.kind] ?? ROLES.op]];
  if (op.kind === "absent") texts.push(["It is not in the graph: a later pass merged it into another op, or does it ahead of the call."]);
  return texts.map((text) => element("p", { class: "reason" }, ...text));
}

function describeFigures(part) {
  const counts = (operands, results) =>
    operands + results ? `${formatCount(operands)} in operands, ${formatCount(results)} in results` : "none";
  const wide = `${formatSeconds(part.wideSeconds)} in f32`;
  return makeFacts([
    ["Share", formatPercent(part.share) + (part.share && !part.shareMeasured ? " (from its group's)" : "")],
    ["Added error", `${formatNumber(part.addedError)} here, ${formatNumber(part.errorAtResults)} at the results`],
    ["Range", part.min <= part.max ? `${formatNumber(part.min)} to ${formatNumber(part.max)}` : "no finite values"],
    ["Operands", part.operandMagnitude && `up to ${formatNumber(part.operandMagnitude)} in magnitude`],
    ["Not finite", part.nonFinite && `${formatCount(part.nonFinite)} of ${formatCount(part.elements)}, in f32`],
    ["Overflows", counts(part.operandOverflows, part.resultOverflows)],
    ["Underflows", counts(part.operandUnderflows, part.resultUnderflows)],
    ["Time", part.switched ? `${formatSeconds(part.narrowSeconds)}, or ${wide}` : wide],
  ]);
}

function showDetails(op) {
  const section = (title, children) => (children.length ? [element("h3", {}, title), ...children] : []);
  const listTypes = (types) => shorten(types.map(briefType).join("\n"), 600);
  const describePart = (part) => [
    ...(op.parts.length > 1 ? [element("p", { class: "part" }, shorten(dropFolders(part.location), 200))] : []),
    describeFigures(part),
  ];
  const flops = sumOf(op.decisions, (decision) => decision.flops ?? 0);
  const places = listSome(op.places, (place) => element("p", {}, shorten(place, 2000)));
  byId("details").replaceChildren(
    element("h2", {}, `${shorten(op.label, 120)} `, makeChip(op)),
    element("p", { id: "location" }, shorten(op.name, 400)),
    ...explainDecisions(op),
    ...section(op.parts.length > 1 ? `Measured as ${op.parts.length} ops` : "Measured", listSome(op.parts, describePart)),
    ...section("Op", [
      makeFacts([
        ["Name", op.op],
        ["Operands", listTypes(op.operands)],
        ["Results", listTypes(op.results)],
        ["FLOPs", flops && formatNumber(flops)],
      ]),
    ]),
    ...section("Inside", op.parent === undefined ? [] : [makeLink(ops[op.parent])]),
    ...section("Reads", listSome(op.inputs, (input) => makeLink(input))),
    ...section("Read by", listSome(op.readers, (reader) => makeLink(reader))),
    ...(places.length ? [element("details", {}, element("summary", {}, "Locations, for a policy"), ...places)] : []),
  );
  byId("details").scrollTop = 0;
}
