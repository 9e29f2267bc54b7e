// Building the page. A string only ever becomes a text node, so no name can become markup.
"use strict";

const MAX_TABLE_ROWS = 1000;
const COLOURS = ["#3b7dd8", "#e8892b", "#b04fc4", "#d64545", "#2a9d8f", "#9aa0a6", "#c9b22c", "#8c5a3c", "#e98bb5", "#5fb7e5", "#6b9b37", "#565c9e", "#444b52", "#a5d66f", "#8e2440", "#c7b3f0"];

const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en-US", { maximumFractionDigits: 3 });
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function fill(node, { onclick, style, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (onclick) node.addEventListener("click", onclick);
  Object.assign(node.style, style);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Each entry is a name, the style of its swatch, and perhaps what it means.
function legend(entries) {
  const key = ([name, style, title = name]) => html("span", { title }, html("i", { style }), name);
  return html("div", { class: "legend" }, entries.map(key));
}

// `parts` are pairs of a name and its meaning. A bar has a label, an amount for each part,
// a figure to end with, and attributes. A part that no bar has gets no key.
function stackedBars(parts, bars, format) {
  const colour = (n) => ({ background: COLOURS[n % COLOURS.length] });
  const longest = Math.max(...bars.map((bar) => sum(bar.amounts))) || 1;
  const segment = (amount, n) =>
    html("span", { title: `${parts[n][0]}: ${format(amount)}`, style: { ...colour(n), width: `${(100 * amount) / longest}%` } });
  const line = (bar) =>
    html("div", bar.attributes,
      html("span", { title: bar.label }, bar.label),
      html("span", { class: "stack" }, bar.amounts.map(segment)),
      html("span", { class: "number" }, bar.figure));
  const keys = parts.map(([name, meaning], n) => [name, colour(n), meaning]).filter((_, n) => bars.some((bar) => bar.amounts[n]));
  return [legend(keys), html("div", { class: "bars" }, bars.map(line))];
}

// The order of each table, which outlasts its redrawing.
const sortings = {};

// A row has cells, of which null is empty, and perhaps attributes. Empty cells sort last.
function drawTable(id, columns, rows) {
  const { column, sign } = sortings[id] ?? {};
  const isEmpty = (cell) => cell === null || cell === "";
  const compare = ({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
    isEmpty(a) - isEmpty(b) || sign * ((a > b) - (a < b));
  const shown = (sign ? [...rows].sort(compare) : rows).slice(0, MAX_TABLE_ROWS);

  const isNumber = columns.map((_, n) => rows.some((row) => typeof row.cells[n] === "number"));
  const isFraction = columns.map((_, n) => isNumber[n] && rows.some((row) => row.cells[n] % 1));
  const kind = (n) => (isNumber[n] ? "number" : "");
  const text = (cell, n) => (cell === null ? "" : isFraction[n] ? cell.toFixed(3) : isNumber[n] ? grouped(cell) : String(cell));
  const heading = (name, n) => {
    const onclick = () => {
      sortings[id] = { column: n, sign: n === column ? -sign : 1 };
      drawTable(id, columns, rows);
      byId(id).querySelectorAll("th button")[n].focus({ preventScroll: true });
    };
    const order = n !== column ? "none" : sign > 0 ? "ascending" : "descending";
    return html("th", { class: kind(n), "aria-sort": order, onclick }, html("button", {}, name));
  };
  const line = (row) => html("tr", row.attributes, row.cells.map((cell, n) => html("td", { class: kind(n) }, text(cell, n))));
  byId(id).replaceChildren(html("table", {},
    shown.length < rows.length && html("caption", {}, `The first ${grouped(shown.length)} of ${grouped(rows.length)} rows, in this order.`),
    html("thead", {}, html("tr", {}, columns.map(heading))),
    html("tbody", {}, shown.map(line))));
}
