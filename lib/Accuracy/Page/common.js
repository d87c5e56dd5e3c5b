"use strict";
// Elements, numbers, canvases, and the state that the views share.
// Names come from the user's model: they only ever become text nodes.

const byId = (id) => document.getElementById(id);

addEventListener("error", (event) => {
  byId("failure").textContent = `The page failed: ${event.message}`;
  byId("failure").hidden = false;
});

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const sumOf = (items, get) => items.reduce((sum, item) => sum + get(item), 0);
const maxOf = (items, get) => items.reduce((most, item) => Math.max(most, get(item)), -Infinity);

/** Keeps both ends, since names differ most at their end. */
function shorten(text, length) {
  if (text.length <= length) return text;
  const head = Math.floor(length / 4);
  return `${text.slice(0, head)}…${text.slice(head + 1 - length)}`;
}

function formatNumber(value) {
  if (value === undefined) return "–";
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "-∞";
  const size = Math.abs(value);
  if (size === 0 || (size >= 0.01 && size < 1e5)) {
    return String(size >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));
  }
  return value.toExponential(1).replace("+", "").replace(".0e", "e");
}

function formatPercent(value) {
  if (!Number.isFinite(value)) return formatNumber(value);
  if (value > 0 && value < 1e-5) return "<0.001%";
  return `${Number((100 * value).toFixed(value < 0.001 ? 3 : value < 0.01 ? 2 : 1))}%`;
}

function formatSeconds(value) {
  if (!value || !Number.isFinite(value)) return formatNumber(value);
  const [factor, unit] = value >= 1 ? [1, "s"] : value >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${formatNumber(value * factor)} ${unit}`;
}

const formatCount = (value) => value.toLocaleString("en");
const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The selected op, and the ops that the search found, or null without one. */
const state = { selected: null, matches: null };

/** Each may have `onSelect(op, origin)`, `onSearch()` and `redraw()`. */
const views = [];

function select(op, origin) {
  if (!op) return;
  state.selected = op;
  for (const view of views) view.onSelect?.(op, origin);
}

const isDimmed = (op) => state.matches !== null && !state.matches.has(op);

const colors = new Map();

function color(name) {
  if (!colors.has(name)) {
    colors.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  }
  return colors.get(name);
}

const font = (size, weight = 400) => `${weight} ${size}px system-ui, sans-serif`;

/** Returns a function that has `canvas` painted, in CSS pixels, in the next frame. */
function makePainter(canvas, paint) {
  let isPending = false;
  const paintNow = () => {
    isPending = false;
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    if (width > 0 && height > 0) paint(context, width, height);
  };
  const redraw = () => {
    if (!isPending) requestAnimationFrame(paintNow);
    isPending = true;
  };
  new ResizeObserver(redraw).observe(canvas);
  return redraw;
}

/** Shows beside the pointer what `describe` says of its event, if anything. */
function addTooltip(canvas, describe) {
  const tooltip = byId("tooltip");
  canvas.addEventListener("pointerleave", () => (tooltip.hidden = true));
  canvas.addEventListener("pointermove", (event) => {
    const text = event.buttons ? null : describe(event);
    tooltip.hidden = !text;
    if (!text) return;
    tooltip.textContent = text;
    tooltip.style.left = `${clamp(event.clientX + 14, 0, innerWidth - 350)}px`;
    tooltip.style.top = `${clamp(event.clientY + 14, 0, innerHeight - 90)}px`;
  });
}

/** `actions` maps the names of keys to functions of their event. */
function addKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key](event);
  });
}
