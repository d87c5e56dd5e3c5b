
// The summary, the search, the theme, and the start.

function addTile(name, value, note, isBad = false) {
  const shown = element("dd", { class: isBad ? "value danger" : "value" }, value);
  const below = element("dd", { class: "note" }, note);
  byId("summary").append(element("div", { class: "tile" }, element("dt", {}, name), shown, below));
}

/** NaN counts as the worst. */
function addResultsTile() {
  const errors = data.results.map((result) => readNumber(result.relative));
  const worst = maxOf(errors, (error) => error);
  const nonFinite = sumOf(data.results, (result) => result.nonFinite);
  const absolute = maxOf(data.results, (result) => readNumber(result.maxAbsolute));
  let note = `at most ${formatNumber(absolute)} in an element`;
  if (errors.length > 1) note = `by result: ${errors.slice(0, MAX_LISTED).map(formatNumber).join(", ")}`;
  if (nonFinite) note = `${plural(nonFinite, "element")} not finite`;
  if (!errors.length) addTile("Relative error", "–", "no results");
  else addTile("Relative error", formatNumber(worst), note, !Number.isFinite(worst));
}

function showSummary() {
  const countKind = (kind) => sumOf(nodes, (node) => node.kind === kind);
  const computing = nodes.filter((node) => !isBorder(node) && !isMove(node));
  const narrow = sumOf(computing, (node) => node.precision === "narrow" || node.precision === "mixed");
  const total = data.flops?.total ?? 0;
  byId("title").textContent = shorten(data.title, 200);
  document.title = `${shorten(data.title, 200)} · amp-mlir`;
  byId("subtitle").textContent = `${data.type} compared with f32 on ${plural(data.samples, "sample")}`;

  addTile("Type", data.type, `${formatCount(narrow)} of ${plural(computing.length, "op")} use ${NARROW}`);
  addResultsTile();
  addTile("Narrow FLOPs", total ? formatPercent(data.flops.narrow_share) : "–", `of ${formatNumber(total)} in contractions`);
  addTile("Casts", formatCount(countKind("cast")), `and ${plural(countKind("reorder"), "reorder")}`);
  if (worstOp) addTile("Largest share of the error", formatPercent(worstOp.share), makeLink(worstOp, shorten(worstOp.name, 30)));
  if (firstOverflow) addTile("First overflow", shorten(firstOverflow.label, 60), makeLink(firstOverflow, shorten(firstOverflow.name, 30)), true);
  else if (data.whyNoOps) addTile("First overflow", "unknown", "the ops were not measured");
  else addTile("First overflow", "none", "in any op");
}

function addSearch() {
  const input = byId("search");
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = ops.filter((op) => words.every((word) => op.text.includes(word)));
    state.matches = words.length ? new Set(found) : null;
    byId("matches").textContent = words.length ? `${formatCount(found.length)} found` : "";
    for (const view of views) view.onSearch?.();
    if (words.length) select(found[0]);
  });
  addKeys(input, {
    Enter: (event) => {
      const found = [...(state.matches ?? [])];
      select(found.at((found.indexOf(state.selected) + (event.shiftKey ? -1 : 1)) % found.length));
    },
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

function addTheme() {
  const setDark = (isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    colors.clear();
    for (const view of views) view.redraw?.();
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.addEventListener("change", () => setDark(system.matches));
  byId("theme").addEventListener("click", () => setDark(!document.documentElement.classList.contains("dark")));
  setDark(system.matches);
}

addTheme();
showSummary();
views.push(makeLegend(), new GraphView(), new TableView(), { onSelect: showDetails });
if (measuredOps.length) views.push(...listCharts().map((chart) => new ChartView(chart)));
else byId("charts").append(element("p", { class: "reason" }, `No op was measured. ${shorten(data.whyNoOps, 1000)}`));
addSearch();
select(firstOverflow ?? worstOp ?? ops[0]);
