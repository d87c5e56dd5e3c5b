
// The table of ops. Only the rows in sight exist.

const makeChip = (op) =>
  element("span", { class: `chip ${getTone(op)}` }, isMove(op) ? op.kind : PRECISIONS[op.precision]);

const COLUMNS = [
  { title: "#", key: "index", format: String, ascends: true },
  { title: "Op", key: "label", ascends: true },
  { title: "Location", key: "name", ascends: true },
  { title: "Precision", key: "precision", format: (_, op) => makeChip(op), ascends: true },
  { title: "Reason", key: "reason", ascends: true },
  { title: "Share", key: "share", format: formatPercent },
  { title: "Error", key: "addedError", format: formatNumber },
  { title: "Largest", key: "largest", format: formatNumber },
  { title: "Overflow", key: "overflows", format: formatNumber },
  { title: "Time", key: "seconds", format: formatSeconds },
];
const ROW_HEIGHT = 24;

/** NaN sorts as infinity, and what is missing comes last either way. */
function compareCells(a, b, sign) {
  if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
  const [x, y] = [a, b].map((value) => (Number.isNaN(value) ? Infinity : value));
  return sign * ((x > y) - (x < y));
}

class TableView {
  constructor() {
    this.scroller = byId("scroller");
    this.headers = COLUMNS.map((column) => {
      const button = element("button", { type: "button" }, column.title);
      button.addEventListener("click", () => this.sortBy(column, column === this.column ? !this.ascends : column.ascends));
      return element("span", { role: "columnheader" }, button);
    });
    byId("columns").append(...this.headers);
    this.scroller.addEventListener("scroll", () => this.showRows());
    new ResizeObserver(() => this.showRows()).observe(this.scroller);
    const step = (count) => () =>
      select(this.rows[clamp(this.rows.indexOf(state.selected) + count, 0, this.rows.length - 1)]);
    addKeys(this.scroller, {
      ArrowDown: step(1), ArrowUp: step(-1), PageDown: step(10), PageUp: step(-10),
      Home: step(-Infinity), End: step(Infinity),
    });
    this.sortBy(COLUMNS.find((column) => column.key === "share"), false);
  }

  sortBy(column, ascends) {
    Object.assign(this, { column, ascends });
    this.headers.forEach((header, index) => {
      header.setAttribute("aria-sort", COLUMNS[index] !== column ? "none" : ascends ? "ascending" : "descending");
    });
    this.onSearch();
  }

  onSearch() {
    const { key } = this.column;
    this.rows = ops.filter((op) => !isDimmed(op)).sort((a, b) => compareCells(a[key], b[key], this.ascends ? 1 : -1));
    byId("table").setAttribute("aria-rowcount", this.rows.length + 1);
    byId("rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.scroller.scrollTop = 0;
    this.showRows();
  }

  onSelect(op) {
    const top = this.rows.indexOf(op) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    if (top >= 0) this.scroller.scrollTop = clamp(scrollTop, top + ROW_HEIGHT - clientHeight, top);
    this.showRows();
  }

  makeRow(op, position) {
    const cells = COLUMNS.map(({ key, format }) => {
      const isBad = key === "overflows" && op.overflows > 0;
      const content = format ? format(op[key], op) : shorten(op[key], key === "name" ? 100 : 60);
      if (key === "name") return element("span", { role: "gridcell", class: "tail" }, element("bdi", {}, content));
      return element("span", { role: "gridcell", class: isBad ? "danger" : "" }, content);
    });
    const attributes = { class: "row", role: "row", "aria-rowindex": position + 2, "aria-selected": op === state.selected };
    const row = element("div", attributes, ...cells);
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.addEventListener("click", () => select(op));
    return row;
  }

  showRows() {
    const first = Math.max(0, Math.floor(this.scroller.scrollTop / ROW_HEIGHT) - 4);
    const shown = this.rows.slice(first, first + Math.ceil(this.scroller.clientHeight / ROW_HEIGHT) + 9);
    byId("rows").replaceChildren(...shown.map((op, offset) => this.makeRow(op, first + offset)));
  }
}
