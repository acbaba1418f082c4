// Builds the page's elements and writes its numbers. Text only ever becomes a text node.

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"];

function fillElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

function refill(node, ...children) {
  node.replaceChildren();
  fillElement(node, {}, children);
}

const html = (tag, attributes = {}, ...children) => fillElement(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);
const section = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);
const swatch = (color) => html("span", { class: "swatch", style: `background: ${color}` });

function choice(label, options, onChange, selected = 0) {
  const select = html("select", { onchange: () => onChange(select.selectedIndex) },
    options.map((option) => html("option", {}, option)));
  select.selectedIndex = selected;
  return html("label", {}, `${label} `, select);
}

// The first row is the heading. A column of numbers is aligned to the right.
function table([heading, ...rows]) {
  const classes = heading.map((_, column) =>
    rows.every((row) => /^[-+~<>. ]*(\d|$)/.test(row[column] ?? "")) ? "number" : "");
  const line = (tag) => (row) => html("tr", {}, row.map((cell, i) => html(tag, { class: classes[i] ?? "" }, cell)));
  return html("div", { class: rows.length > 30 ? "scroll" : "wide" }, html("table", {}, line("th")(heading), rows.map(line("td"))));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const TIME_UNITS = [["us", 1e-6, 0], ["ms", 1e-3, 1e-3], ["s", 1, 1], ["min", 60, 120], ["h", 3600, 7200], ["d", 86400, 172800]];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"].map((name, i) => [name, 1024 ** i, i && 1024 ** i]);

const orDash = (write) => (value) => (value == null ? "-" : write(value));
const unitFor = (units, value) => units.findLast(([, , from]) => Math.abs(value) >= from);
const count = orDash((value) => (Math.abs(value) >= 100 ? WHOLE : SHORT).format(value));
const inUnits = (units) => orDash((value) => {
  const [name, size] = unitFor(units, value);
  return value === 0 ? "0" : `${count(value / size)} ${name}`;
});
const seconds = inUnits(TIME_UNITS);
const bytes = inUnits(BYTE_UNITS);
const milliseconds = orDash((value) => seconds(value / 1000));
const rate = orDash((value) => `${count(value)}/s`);
const ratio = orDash((value) => value.toFixed(2));
